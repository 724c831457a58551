//! Quality checks, keys and row counts as ODCS quality rules.

use serde_json::{Value, json};

use super::{Element, Writer};
use crate::contract::{CheckKind, Column, Condition, Metadata, Metric, QualityCheck, Severity, Table};
use crate::interchange::native::write::{named_metric, warning};
use crate::interchange::odcs::metric::{self, ABSORBED};
use crate::interchange::odcs::named_metric::{NAMED_METRIC, as_query};
use crate::interchange::odcs::quality::{OPERATORS, ROW_QUERY, STANDARD_ENGINE};
use crate::interchange::odcs::variables;
use crate::interchange::yaml::write::{Keys, exact, literals};

/// A rule takes one operator, so any further ones are carried.
fn add_conditions(rule: &mut Element, conditions: &[Condition]) {
    if let [Condition::AtLeast(low), Condition::AtMost(high)] = conditions
        && low < high
    {
        rule.keys.put("mustBeBetween", vec![exact(low), exact(high)]);
        return;
    }
    for (position, condition) in conditions.iter().enumerate() {
        let (operator, value) = match condition {
            Condition::AtLeast(bound) => ("mustBeGreaterOrEqualTo", exact(bound)),
            Condition::Above(bound) => ("mustBeGreaterThan", exact(bound)),
            Condition::AtMost(bound) => ("mustBeLessOrEqualTo", exact(bound)),
            Condition::Below(bound) => ("mustBeLessThan", exact(bound)),
            Condition::Equal(bound) => ("mustBe", exact(bound)),
            Condition::NotEqual(bound) => ("mustNotBe", exact(bound)),
            Condition::Outside(low, high) => ("mustNotBeBetween", json!([exact(low), exact(high)])),
        };
        if position == 0 { &mut rule.keys } else { &mut rule.own }.put(operator, value);
    }
}

fn add_metric(rule: &mut Element, metric: &Metric, percent: bool, conditions: &[Condition]) {
    let mut arguments = Keys::default();
    match metric {
        Metric::Missing { values, .. } => {
            let listed = [Value::Null].into_iter().chain(values.iter().map(crate::interchange::yaml::write::literal));
            arguments.put("missingValues", listed.collect::<Value>());
        }
        Metric::Invalid { valid, pattern, .. } => {
            arguments.0.extend(valid.as_deref().map(|valid| ("validValues".into(), literals(valid))));
            arguments.put("pattern", pattern.as_ref().map(|pattern| pattern.text.clone()));
        }
        Metric::Duplicates { columns } if columns.len() > 1 => drop(arguments.put("properties", columns.clone())),
        Metric::Duplicates { .. } | Metric::RepeatedRows { .. } | Metric::Nulls { .. } | Metric::Rows => {}
    }
    rule.keys.put("type", "library").put("metric", metric::name(metric)).put("arguments", arguments.done());
    add_conditions(rule, conditions);
    rule.keys.put("unit", percent.then_some("percent"));
}

/// The path of the property that a check is written under, if any.
fn home(check: &QualityCheck) -> Option<&str> {
    match &check.kind {
        CheckKind::Metric { metric: Metric::RepeatedRows { .. }, .. } => None,
        CheckKind::Metric { metric, .. } if metric.columns().len() == 1 => Some(&metric.columns()[0]),
        _ => check.metadata.get("property")?.as_str(),
    }
}

impl Writer {
    pub(super) fn table_rules(&mut self, table: &Table) -> Vec<Value> {
        let mut plain = Vec::new();
        let row_count = match (table.sla.min_rows, table.sla.max_rows) {
            (Some(min), Some(max)) if min == max => vec![Condition::Equal(min.into())],
            (min, max) => {
                let at_least = min.map(|min| Condition::AtLeast(min.into()));
                at_least.into_iter().chain(max.map(|max| Condition::AtMost(max.into()))).collect()
            }
        };
        plain.extend((!row_count.is_empty()).then_some((Metric::Rows, row_count)));
        let keys = table.unique.iter().filter(|key| key.len() > 1);
        plain.extend(keys.map(|key| (Metric::Duplicates { columns: key.clone() }, vec![Condition::Equal(0.into())])));
        let plain = plain.iter().map(|(metric, conditions)| {
            self.restated(metric, conditions, Severity::Error, &table.metadata, &metric::label(metric))
        });
        let mut rules: Vec<Value> = plain.collect();
        rules.extend(table.checks.iter().filter(|check| home(check).is_none()).filter_map(|check| self.check(check)));
        rules
    }

    /// With the metrics that loaded as plainer rules, where those have a description to bring back.
    pub(super) fn column_rules(&mut self, table: &Table, own: &Column, path: &str, carried: &mut Keys) -> Vec<Value> {
        let (column, domain) = (|| path.to_owned(), &own.domain);
        let restatable = [
            (!own.nullable, Metric::Nulls { column: column() }),
            (!own.nullable, Metric::Missing { column: column(), values: domain.forbidden.clone(), nulls: true }),
            (
                domain.allowed.is_some() || domain.pattern.is_some(),
                Metric::Invalid { column: column(), valid: domain.allowed.clone(), pattern: domain.pattern.clone() },
            ),
            (own.unique, Metric::Duplicates { columns: vec![column()] }),
        ];
        let mut rules = Vec::new();
        for (_, metric) in restatable.iter().filter(|(holds, _)| *holds) {
            let name = metric::name(metric);
            let says_forbidden = matches!(metric, Metric::Missing { .. })
                && own.tolerance.is_none()
                && carried.take("forbidden_values").is_some();
            if says_forbidden || own.metadata.contains_key(&format!("{ABSORBED}{name}")) {
                rules.push(self.restated(metric, &[Condition::Equal(0.into())], own.severity, &own.metadata, name));
            }
        }
        rules.extend(
            table.checks.iter().filter(|check| home(check) == Some(path)).filter_map(|check| self.check(check)),
        );
        rules
    }

    fn restated(
        &mut self,
        metric: &Metric,
        conditions: &[Condition],
        severity: Severity,
        metadata: &Metadata,
        key: &str,
    ) -> Value {
        let mut rule = Element::default();
        add_metric(&mut rule, metric, false, conditions);
        rule.keys.put("severity", warning(severity));
        rule.describe(metadata.get(&format!("{ABSORBED}{key}")).and_then(Value::as_object).into_iter().flatten());
        self.finish(rule)
    }

    /// `None` for a check that stands for an option or an SLA, which is written in its own place.
    fn check(&mut self, check: &QualityCheck) -> Option<Value> {
        let mut rule = Element::default();
        let is_its_text = matches!(&check.kind, CheckKind::Prose(text) if *text == check.name);
        rule.keys
            .put("name", (!is_its_text).then_some(check.name.as_str()))
            .put("description", check.description.clone());
        let mut metadata = check.metadata.clone();
        match &check.kind {
            CheckKind::Prose(text) => drop(rule.keys.put("type", "text").put("description", text.as_str())),
            CheckKind::Row(expression) => {
                let text = expression.text.trim();
                let after_comment = if text.contains("--") { "\n" } else { "" };
                let query = format!("{}{text}{after_comment}{}", ROW_QUERY.0, ROW_QUERY.1);
                rule.keys.put("type", "sql").put("query", query).put("mustBe", 0);
                rule.own.flag("each_row", true).put("tolerance", check.tolerance.as_ref().map(ToString::to_string));
            }
            CheckKind::Query { query, conditions } => {
                rule.keys.put("type", "sql").put("query", query.text.trim());
                add_conditions(&mut rule, conditions);
            }
            CheckKind::NamedMetric { metric, conditions } => {
                let (query, expected) = as_query(metric, conditions);
                rule.keys.put("type", "sql").put("query", query);
                rule.own.put(NAMED_METRIC, named_metric(&metric.definition, conditions).done());
                add_conditions(&mut rule, &expected);
            }
            CheckKind::Metric { metric, percent, conditions } => add_metric(&mut rule, metric, *percent, conditions),
            CheckKind::Foreign { .. } if metadata.contains_key("engine") => drop(rule.keys.put("type", "custom")),
            CheckKind::Foreign { reason } => {
                let body = metadata.get("implementation")?.as_object()?;
                let has_one_operator = OPERATORS.split(' ').filter(|key| body.contains_key(*key)).count() == 1;
                let is_standard_metric = body.contains_key("metric") && variables::is_reason(reason);
                if has_one_operator && (body.contains_key("query") || is_standard_metric) {
                    rule.keys.put("type", if is_standard_metric { "library" } else { "sql" }).0.extend(body.clone());
                    metadata.remove("implementation");
                } else {
                    rule.keys.put("type", "custom").put("engine", STANDARD_ENGINE);
                }
            }
        }
        rule.keys.put("severity", warning(check.severity));
        rule.describe(&metadata);
        Some(self.finish(rule))
    }
}
