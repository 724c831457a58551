//! A quality check in cvc's own format. What only ODCS has a word for becomes a query.

use serde_json::Value;

use super::{add_metadata, warning};
use crate::contract::{
    CheckKind, Condition, Literal, Metric, MetricDefinition, QualityCheck, Severity, Table, Type, filter,
};
use crate::interchange::yaml;
use crate::interchange::yaml::write::Keys;

pub fn quality_check(check: &QualityCheck, table: &Table, left_out: &mut Vec<String>) -> Option<Value> {
    let QualityCheck { name, kind, severity, tolerance, description, metadata } = check;
    let mut keys = Keys::default();
    keys.put("name", name.as_str());
    let measured = match kind {
        CheckKind::Prose(text) if text == name && *severity == Severity::Error && metadata.is_empty() => {
            return Some(text.as_str().into());
        }
        CheckKind::Prose(text) => Ok(keys.put("description", text.as_str())),
        CheckKind::Row(expression) => Ok(match filter::split(expression) {
            Some((filter, expression)) => keys.put("expr", expression).put("where", filter),
            None => keys.put("expr", expression.text.trim()),
        }),
        CheckKind::NamedMetric { metric, conditions } => {
            keys.0.extend(named_metric(&metric.definition, conditions).0);
            Ok(&mut keys)
        }
        CheckKind::Query { query, conditions } => Ok(bounded(&mut keys, query.text.trim(), conditions)),
        CheckKind::Metric { metric, percent, conditions } => match metric_query(metric, *percent, table) {
            Some(query) => Ok(bounded(&mut keys, &query, conditions)),
            None => Err("the native format has no such metric"),
        },
        CheckKind::Foreign { reason } => Err(reason.as_str()),
    };
    let keys = measured.map_err(|reason| left_out.push(format!("the check `{name}`: {reason}"))).ok()?;
    keys.put("severity", warning(*severity))
        .put("tolerance", tolerance.as_ref().map(ToString::to_string))
        .put("description", description.clone());
    add_metadata(keys, metadata);
    Some(keys.done())
}

/// The keys that state a metric and its bounds.
pub fn named_metric(definition: &MetricDefinition, conditions: &[Condition]) -> Keys {
    let MetricDefinition { function, column, quantile, group_by, filter } = definition;
    let mut keys = Keys::default();
    keys.put("metric", function.name())
        .put("column", column.clone())
        .put("quantile", quantile.as_ref().map(yaml::write::exact))
        .put("group_by", group_by.clone())
        .put("where", filter.as_ref().map(|filter| filter.text.trim()));
    keys.0.extend(bounds(conditions, function.unit()).unwrap_or_default().0);
    keys
}

/// `None` for conditions that the four bounds cannot state.
fn bounds(conditions: &[Condition], unit: &str) -> Option<Keys> {
    let mut keys = Keys::default();
    for condition in conditions {
        let (names, bound): (&[&str], _) = match condition {
            Condition::AtLeast(bound) => (&["minimum"], bound),
            Condition::Above(bound) => (&["exclusive_minimum"], bound),
            Condition::AtMost(bound) => (&["maximum"], bound),
            Condition::Below(bound) => (&["exclusive_maximum"], bound),
            Condition::Equal(bound) => (&["minimum", "maximum"], bound),
            Condition::NotEqual(_) | Condition::Outside(..) => return None,
        };
        let value = match unit {
            "" => yaml::write::exact(bound),
            unit => format!("{}{unit}", bound.to_plain_string()).into(),
        };
        for name in names {
            if keys.0.insert((*name).into(), value.clone()).is_some() {
                return None;
            }
        }
    }
    Some(keys)
}

/// Conditions that four bounds cannot state move into the query, which then gives 1 where they hold.
fn bounded<'k>(keys: &'k mut Keys, query: &str, conditions: &[Condition]) -> &'k mut Keys {
    if let Some(bounds) = bounds(conditions, "") {
        keys.put("query", query).0.extend(bounds.0);
        return keys;
    }
    let tests: Vec<String> = conditions.iter().map(|condition| condition.sql("measure")).collect();
    let inner = query.trim_end_matches(';');
    let whole =
        format!("SELECT CASE WHEN {} THEN 1 ELSE 0 END FROM ({inner}) AS measured(measure)", tests.join(" AND "));
    keys.put("query", whole).put("minimum", 1)
}

/// `None` for a nested column, or for values that have no plain SQL spelling.
fn metric_query(metric: &Metric, percent: bool, table: &Table) -> Option<String> {
    let quote = |name: &str| format!("\"{}\"", name.replace('"', "\"\""));
    let string = |text: &str| format!("'{}'", text.replace('\'', "''"));
    let columns: Vec<String> =
        metric.columns().iter().map(|name| table.column(name).map(|_| quote(name))).collect::<Option<_>>()?;
    let among = |members: &[Literal]| {
        let spelt = members.iter().map(|member| match &member.value {
            crate::contract::Value::Text(text) => Some(string(text)),
            crate::contract::Value::Boolean(flag) => Some(flag.to_string()),
            number @ (crate::contract::Value::Exact(_) | crate::contract::Value::Float(_)) => {
                Some(number.as_exact()?.to_plain_string())
            }
            _ => None,
        });
        let spelt: Vec<String> = spelt.collect::<Option<_>>()?;
        Some(if spelt.is_empty() { "FALSE".into() } else { format!("{} IN ({})", columns[0], spelt.join(", ")) })
    };
    let count = |test: String| format!("COUNT(CASE WHEN {test} THEN 1 END)");
    let is_null = |name: &str| match table.column(name).map(|column| column.domain.ty) {
        Some(Type::Float { .. } | Type::Number) => format!("{0} IS NULL OR {0} = CAST('NaN' AS DOUBLE)", columns[0]),
        _ => format!("{} IS NULL", columns[0]),
    };
    let measure = match metric {
        Metric::Rows => "COUNT(*)".into(),
        Metric::Nulls { column } => count(is_null(column)),
        Metric::Missing { column, values, nulls: true } => count(format!("{} OR {}", is_null(column), among(values)?)),
        Metric::Missing { values, .. } => count(among(values)?),
        Metric::Invalid { valid, pattern, .. } => {
            let listed = valid.as_deref().map(among).map_or(Some(None), |test| test.map(Some))?;
            let matches =
                pattern.as_ref().map(|pattern| format!("{} ~ {}", columns[0], string(pattern.regex.as_str())));
            let tests: Vec<String> = listed.into_iter().chain(matches).collect();
            count(format!("{} IS NOT NULL AND NOT ({})", columns[0], tests.join(" AND ")))
        }
        Metric::Duplicates { .. } if columns.len() == 1 => {
            format!("(COUNT({0}) - COUNT(DISTINCT {0}))", columns[0])
        }
        Metric::Duplicates { .. } | Metric::RepeatedRows { .. } => return None,
    };
    let measure = if percent {
        format!("CASE WHEN COUNT(*) = 0 THEN 0.0 ELSE 100.0 * {measure} / COUNT(*) END")
    } else {
        measure
    };
    Some(format!("SELECT {measure} FROM {}", quote(&table.name)))
}
