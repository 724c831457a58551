//! Quality rules: text, library metrics, SQL, and other engines' rules.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use sqlparser::keywords::{ALL_KEYWORDS, ALL_KEYWORDS_INDEX, RESERVED_FOR_COLUMN_ALIAS, RESERVED_FOR_TABLE_ALIAS};

use super::Document;
use super::element::{Native, OWN_PROPERTY, given, is_set, remainder, text};
use super::metric::{self, Refusal};
use super::named_metric::NAMED_METRIC;
use super::object::Object;
use super::shape::{self, RULE};
use crate::contract::diagnostics::{Diagnostics, Invalid, choose};
use crate::contract::sql::{self, Query, RowExpression};
use crate::contract::{CheckKind, Condition, Metadata, QualityCheck, Severity, Table, Tolerance};
use crate::diagnostics::finding::Source;
use crate::diagnostics::rules::Rule;
use crate::interchange::yaml::Node;

pub const OPERATORS: &str = "mustBeGreaterOrEqualTo mustBeGreaterThan mustBeLessOrEqualTo mustBeLessThan mustBe \
    mustNotBe mustBeBetween mustNotBeBetween";

/// The `engine` under which a library or SQL rule that cvc cannot run is exported unchanged.
pub const STANDARD_ENGINE: &str = "odcs";

/// How a row expression is written as an ODCS query: before it, and after it.
pub const ROW_QUERY: (&str, &str) = ("SELECT COUNT(*) FROM {object} WHERE NOT (", ")");

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Text,
    Library,
    Sql,
    Custom,
}

fn class_of(rule: &Node) -> Result<Class, Invalid> {
    let classes = [("text", Class::Text), ("library", Class::Library), ("sql", Class::Sql), ("custom", Class::Custom)];
    let implied =
        [("metric", Class::Library), ("rule", Class::Library), ("query", Class::Sql), ("engine", Class::Custom)];
    let mut implied = implied.into_iter().filter(|(key, _)| given(rule, key).is_some());
    let class = match text(rule, "type") {
        Some(name) => choose("type of quality rule", name, &classes)?,
        None => implied.clone().next().map_or(Class::Text, |(_, class)| class),
    };
    let operator = OPERATORS.split(' ').find(|key| class == Class::Text && rule.get(key).is_some());
    match implied.find(|(_, other)| *other != class && class != Class::Custom).map(|(key, _)| key).or(operator) {
        Some(key) => Err(Invalid::new(
            format!("`{key}` would be ignored in a rule of type {}", classes[class as usize].0),
            "give the rule a `metric` (type library), a `query` (type sql) or an `engine` (type custom)",
        )),
        None => Ok(class),
    }
}

fn conditions(sources: [&Node; 2]) -> Result<Vec<Condition>, Refusal> {
    let mut conditions = Vec::new();
    for (key, node) in
        sources.iter().flat_map(|source| OPERATORS.split(' ').filter_map(|key| Some((key, source.get(key)?))))
    {
        let ends: Option<Vec<BigDecimal>> = node.items().iter().map(shape::number).collect();
        // A query's true is 1, and its false is 0.
        let truth = node.text().and_then(|text| text.to_lowercase().parse::<bool>().ok());
        let number = shape::number(node).or(truth.map(|truth| u8::from(truth).into()));
        conditions.extend(match (key, number, ends.as_deref()) {
            ("mustBeGreaterOrEqualTo", Some(bound), _) => vec![Condition::AtLeast(bound)],
            ("mustBeGreaterThan", Some(bound), _) => vec![Condition::Above(bound)],
            ("mustBeLessOrEqualTo", Some(bound), _) => vec![Condition::AtMost(bound)],
            ("mustBeLessThan", Some(bound), _) => vec![Condition::Below(bound)],
            ("mustBe", Some(bound), _) => vec![Condition::Equal(bound)],
            ("mustNotBe", Some(bound), _) => vec![Condition::NotEqual(bound)],
            ("mustBeBetween", _, Some([low, high])) if low <= high => {
                vec![Condition::AtLeast(low.clone()), Condition::AtMost(high.clone())]
            }
            ("mustNotBeBetween", _, Some([low, high])) if low <= high => {
                vec![Condition::Outside(low.clone(), high.clone())]
            }
            ("mustBeBetween" | "mustNotBeBetween", ..) => {
                let invalid = Invalid::new(format!("`{key}` takes two numbers, the smaller first"), "write [10, 20]");
                return Err(Refusal::Mistake(Rule::InvalidValue, node.span, invalid));
            }
            _ => return Err(Refusal::Unsupported(format!("`{key}` is no number, true or false"))),
        });
    }
    Ok(conditions)
}

/// A name as SQL, quoted only where it has to be, so that a query equals its native twin.
fn identifier(name: &str) -> String {
    let keyword = ALL_KEYWORDS.binary_search(&name.to_uppercase().as_str()).ok().map(|at| ALL_KEYWORDS_INDEX[at]);
    let reserved =
        keyword.is_some_and(|word| [RESERVED_FOR_COLUMN_ALIAS, RESERVED_FOR_TABLE_ALIAS].concat().contains(&word));
    let plain = name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if plain && !reserved { name.into() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

fn substitute(query: &str, placeholders: &[&str], name: &str, as_sql: &str) -> String {
    let spellings = placeholders.iter().flat_map(|word| [format!("${{{word}}}"), format!("{{{word}}}")]);
    spellings.fold(query.into(), |query: String, placeholder| {
        query
            .replace(&format!("\"{placeholder}\""), &format!("\"{}\"", name.replace('"', "\"\"")))
            .replace(&placeholder, as_sql)
    })
}

/// Adds a rule from outside an ODCS document to `table`, or to its column at `path`. An error says why it could not.
pub fn add_rule(table: &mut Table, rule: &Node, path: Option<&str>) -> Result<(), String> {
    let mut diagnostics = Diagnostics::new(Arc::new(Source { name: String::new(), text: String::new() }));
    let document = Document {
        root: rule,
        is_3_0: true,
        has_variables: false,
        databases: Vec::new(),
        other_files: Default::default(),
        keep_sla: Vec::new(),
    };
    let known_checks = table.checks.len();
    if RULE.check(rule, "a rule", false, &mut diagnostics) && diagnostics.findings.is_empty() {
        let mut object = Object::new(std::mem::take(table), &document, &mut diagnostics);
        object.rule(rule, path);
        *table = object.table;
    }
    let Some(finding) = diagnostics.findings.into_iter().next() else { return Ok(()) };
    table.checks.truncate(known_checks);
    Err(finding.message)
}

impl Object<'_> {
    /// Reads one rule of the table, or of the column at `path`.
    pub fn rule(&mut self, rule: &Node, path: Option<&str>) {
        let carried = text(rule, "engine") == Some(STANDARD_ENGINE);
        let body = given(rule, "implementation").filter(|_| carried).unwrap_or(rule);
        let Some(class) = self.diagnostics.accept(body.at("type").span, class_of(body)) else { return };
        let operative = match class {
            Class::Text => "type".into(),
            Class::Library => format!("type metric rule arguments validValues unit {OPERATORS}"),
            Class::Sql => format!("type query {OPERATORS}"),
            Class::Custom => "type".into(),
        };
        let carrier = if carried { "engine implementation" } else { "type" };
        let mut metadata = remainder(rule, &RULE, &format!("{operative} {carrier}"), &[OWN_PROPERTY]);
        let mut own = Native::at(rule.span);
        own.extend_with_own(
            rule,
            &format!("each_row tolerance {NAMED_METRIC} {OPERATORS}"),
            &mut metadata,
            self.diagnostics,
        );
        let own = own.into_node();
        let severity = severity(&mut metadata);
        let operative_values = operative.split(' ').filter_map(|key| body.get(key));
        let unresolved: Vec<String> = operative_values.filter_map(|value| self.document.unresolved(value)).collect();
        let kind = match class {
            _ if !unresolved.is_empty() => Err(Refusal::Unresolved(unresolved.join("; "))),
            Class::Text => match text(rule, "description").or(text(rule, "name")) {
                Some(prose) => Ok(CheckKind::Prose(prose.into())),
                None => Err(Refusal::missing(
                    rule,
                    "this rule says nothing",
                    "add a `metric`, a `query` or a `description`",
                )),
            },
            Class::Custom => match text(rule, "engine") {
                Some(engine) => {
                    Ok(CheckKind::Foreign { reason: format!("it is a rule for {engine}, which cvc does not run") })
                }
                None => Err(Refusal::missing(rule, "this custom rule names no engine", "add `engine:`")),
            },
            Class::Library => {
                conditions([body, &own]).and_then(|conditions| metric::read(self, body, path, conditions))
            }
            Class::Sql => conditions([body, &own]).and_then(|conditions| self.query(body, &own, path, conditions)),
        };
        let mut keep_whole = |reason| {
            let whole = remainder(body, &RULE, "", &[]).into_iter();
            let whole = whole.filter(|(key, _)| operative.split(' ').any(|known| known == key) && key != "type");
            metadata.insert("implementation".into(), whole.collect());
            CheckKind::Foreign { reason }
        };
        let kind = match kind {
            Ok(kind) => self.named_metric(&own, kind),
            Err(Refusal::Mistake(mistake, span, invalid)) if !carried => {
                return self.diagnostics.error(mistake, span, invalid.message, invalid.help);
            }
            Err(Refusal::Unresolved(reason)) => keep_whole(reason),
            Err(Refusal::Unsupported(reason) | Refusal::Mistake(_, _, Invalid { message: reason, .. })) => {
                self.warn_unchecked(rule.span, &reason);
                keep_whole(reason)
            }
        };
        if metric::absorb(self, &kind, severity, &metadata, rule.span) {
            return;
        }
        let mut take =
            |key: &str| Some(metadata.remove(key)?.as_str()?.trim().to_owned()).filter(|text| !text.is_empty());
        let (name, description) = (take("name"), take("description"));
        let name = name.or(text(rule, "id").map(Into::into)).unwrap_or_else(|| default_name(&kind, body, path));
        if let Some(path) = path.filter(|_| !matches!(kind, CheckKind::Metric { .. })) {
            metadata.insert("property".into(), path.into());
        }
        let tolerance = own.get("tolerance").and_then(|node| {
            let not_per_row = Invalid::new("only a rule about each row has a tolerance", "loosen its bound instead");
            let parsed = matches!(kind, CheckKind::Row(_)).then(|| Tolerance::parse(node.text().unwrap_or_default()));
            self.diagnostics.accept(node.span, parsed.unwrap_or(Err(not_per_row))).flatten()
        });
        let description = description.filter(|_| !matches!(kind, CheckKind::Prose(_)));
        let span =
            ["name", "id", "metric", "rule", "query", "engine", "description"].iter().find_map(|key| rule.get(key));
        self.add_check(
            QualityCheck { name, kind, severity, tolerance, description, metadata },
            span.unwrap_or(rule).span,
        );
    }

    fn query(
        &self,
        rule: &Node,
        own: &Node,
        path: Option<&str>,
        conditions: Vec<Condition>,
    ) -> Result<CheckKind, Refusal> {
        let written =
            text(rule, "query").ok_or_else(|| Refusal::missing(rule, "this SQL rule has no query", "add `query:`"))?;
        if conditions.is_empty() {
            return Err(self.no_operator(rule));
        }
        let expression = written.strip_prefix(ROW_QUERY.0).and_then(|rest| rest.strip_suffix(ROW_QUERY.1));
        let expression = expression.filter(|_| is_set(own, "each_row") && conditions == [Condition::Equal(0.into())]);
        if let Some(expression) = expression.and_then(|text| RowExpression::parse(text.trim_end()).ok())
            && expression.names().iter().all(|name| sql::resolve(name, &self.table.columns).is_some())
        {
            return Ok(CheckKind::Row(expression));
        }
        let table = self.table.physical_name.as_deref().unwrap_or(&self.table.name);
        let unqualified = written.replace("${schema}.", "").replace("{schema}.", "");
        let mut query = substitute(&unqualified, &["object", "table", "model"], table, &identifier(table));
        if let Some(path) = path {
            let (name, as_sql) = match self.table.column(path) {
                Some(column) => (column.data_name(), identifier(column.data_name())),
                None => (path, path.split('.').map(identifier).collect::<Vec<_>>().join(".")),
            };
            query = substitute(&query, &["property", "column", "field"], name, &as_sql);
        }
        let query = Query::parse(&query).map_err(|invalid| Refusal::Unsupported(invalid.message))?;
        Ok(CheckKind::Query { query, conditions })
    }

    /// ODCS 3.0 let a rule go without one.
    pub fn no_operator(&self, rule: &Node) -> Refusal {
        let message = "this rule has no operator, so it could never fail";
        if self.document.is_3_0 {
            return Refusal::Unsupported(message.into());
        }
        Refusal::missing(rule, message, "add one such as `mustBe: 0` or `mustBeLessThan: 10`")
    }
}

/// ODCS allows any word. One that is not plainly mild is an error.
fn severity(metadata: &mut Metadata) -> Severity {
    let word = metadata.get("severity").and_then(|word| word.as_str()).unwrap_or("error").to_lowercase();
    if let Ok(severity) = Severity::parse(&word) {
        metadata.remove("severity");
        return severity;
    }
    let mild = ["info", "information", "informational", "notice", "low", "minor"];
    if mild.contains(&word.as_str()) { Severity::Warning } else { Severity::Error }
}

fn default_name(kind: &CheckKind, rule: &Node, path: Option<&str>) -> String {
    let what = text(rule, "metric").or(text(rule, "rule")).or(text(rule, "engine")).unwrap_or("sql");
    match (kind, path) {
        (CheckKind::Prose(prose), _) => prose.clone(),
        (CheckKind::Row(expression), _) => expression.text.clone(),
        (CheckKind::Query { query, .. }, _) => query.text.clone(),
        (CheckKind::NamedMetric { metric, .. }, _) => metric.definition.to_string(),
        (CheckKind::Metric { metric, .. }, _) => metric::label(metric),
        (_, Some(path)) => format!("{what}({path})"),
        (_, None) => what.into(),
    }
}
