//! Library metrics. One that says the same as a plainer rule becomes that rule, and so names its failing rows.

use bigdecimal::{BigDecimal, RoundingMode, ToPrimitive, Zero};

use super::element::{given, text};
use super::object::{Object, column_at};
use crate::contract::diagnostics::{Invalid, choose};
use crate::contract::{CheckKind, Condition, Literal, Metadata, Metric, Pattern, Severity, Type};
use crate::diagnostics::finding::Span;
use crate::diagnostics::rules::Rule;
use crate::interchange::yaml::{Node, NodeKind};

/// The prefix, in metadata, of the descriptive keys of a metric that became a plainer rule.
pub const ABSORBED: &str = "quality.";

pub enum Refusal {
    /// It breaks the standard: a lint rule, a place and what to say.
    Mistake(Rule, Span, Invalid),
    /// It is valid, and cvc cannot run it.
    Unsupported(String),
    /// It has a variable, and this is no validation.
    Unresolved(String),
}

impl Refusal {
    pub fn missing(rule: &Node, message: &str, help: &str) -> Self {
        Refusal::Mistake(Rule::MissingKey, rule.span, Invalid::new(message, help))
    }

    fn invalid(node: &Node) -> impl FnOnce(Invalid) -> Self {
        |invalid| Refusal::Mistake(Rule::InvalidValue, node.span, invalid)
    }
}

/// Each metric with the arguments that it takes.
const METRICS: [(&str, &str); 5] = [
    ("nullValues", "properties"),
    ("missingValues", "properties missingValues"),
    ("invalidValues", "properties validValues pattern"),
    ("duplicateValues", "properties"),
    ("rowCount", ""),
];

const OLDER_NAMES: [(&str, &str); 4] = [
    ("nullCheck", "nullValues"),
    ("nullCount", "nullValues"),
    ("validValues", "invalidValues"),
    ("duplicateCount", "duplicateValues"),
];

pub fn name(metric: &Metric) -> &'static str {
    match metric {
        Metric::Nulls { .. } => "nullValues",
        Metric::Missing { .. } => "missingValues",
        Metric::Invalid { .. } => "invalidValues",
        Metric::Duplicates { .. } | Metric::RepeatedRows { .. } => "duplicateValues",
        Metric::Rows => "rowCount",
    }
}

/// `nullValues(email)`.
pub fn label(metric: &Metric) -> String {
    match metric.columns() {
        [] => name(metric).into(),
        columns => format!("{}({})", name(metric), columns.join(", ")),
    }
}

pub fn read(
    object: &Object,
    rule: &Node,
    path: Option<&str>,
    mut conditions: Vec<Condition>,
) -> Result<CheckKind, Refusal> {
    let key = if text(rule, "metric").is_some() { "metric" } else { "rule" };
    let written =
        text(rule, key).ok_or_else(|| Refusal::missing(rule, "this library rule names no metric", "add `metric:`"))?;
    let current = OLDER_NAMES.iter().find(|(older, _)| *older == written).map_or(written, |(_, current)| current);
    let (name, takes) = match choose("metric", current, &METRICS.map(|metric| (metric.0, metric))) {
        Ok(metric) => metric,
        Err(invalid) if key == "metric" => return Err(Refusal::invalid(rule.at(key))(invalid)),
        Err(_) => return Err(Refusal::Unsupported(format!("`{written}` is not a metric of the ODCS library"))),
    };
    match (conditions.is_empty(), key, name) {
        (false, ..) => {}
        (_, "metric", _) | (.., "rowCount") => return Err(object.no_operator(rule)),
        _ => conditions.push(Condition::Equal(0.into())),
    }
    let units = [("rows", false), ("row", false), ("percent", true), ("percentage", true), ("%", true)];
    let percent =
        choose("unit", text(rule, "unit").unwrap_or("rows"), &units).map_err(Refusal::invalid(rule.at("unit")))?;
    let arguments = given(rule, "arguments");
    if let Some(node) = arguments.filter(|node| !matches!(node.kind, NodeKind::Map(_))) {
        return Err(Refusal::invalid(node)(Invalid::new(
            "`arguments` must be a map of keys",
            "write `key: value` pairs",
        )));
    }
    let mut stated = arguments.map_or(&[][..], Node::entries).iter();
    if let Some(other) = stated.find(|entry| !takes.split(' ').any(|known| known == entry.key)) {
        return Err(Refusal::Unsupported(format!("{name} takes no argument `{}`", other.key)));
    }
    let argument = |key: &str| arguments.and_then(|arguments| given(arguments, key)).or(given(rule, key));
    let columns = match (argument("properties"), path) {
        (Some(names), _) => items(names)?.iter().map(|name| column_named(object, name)).collect::<Result<_, _>>()?,
        (None, path) => Vec::from_iter(path.map(String::from)),
    };
    let metric = match (name, columns.as_slice()) {
        ("rowCount", _) if percent => return Err(Refusal::Unsupported("a row count has no percentage".into())),
        ("rowCount", _) => Metric::Rows,
        ("duplicateValues", []) if !object.table.columns.is_empty() => {
            let columns = object.table.columns.iter().map(|column| column.name.clone()).collect();
            // Without nulls, whole rows are a key like any other, whose copies a report can list.
            match object.table.columns.iter().any(|column| column.nullable) {
                true => Metric::RepeatedRows { columns },
                false => Metric::Duplicates { columns },
            }
        }
        ("duplicateValues", [_, ..]) => Metric::Duplicates { columns },
        ("nullValues", [column]) => Metric::Nulls { column: column.clone() },
        ("missingValues", [column]) => {
            let values = argument("missingValues").map(|list| literals(object, column, list)).transpose()?;
            Metric::Missing { column: column.clone(), values: values.unwrap_or_default(), nulls: true }
        }
        ("invalidValues", [column]) => {
            let valid = argument("validValues").map(|list| literals(object, column, list)).transpose()?;
            let pattern = argument("pattern").map(|node| pattern(object, column, node)).transpose()?;
            if valid.is_none() && pattern.is_none() {
                return Err(Refusal::Unsupported("invalidValues needs the argument `validValues` or `pattern`".into()));
            }
            Metric::Invalid { column: column.clone(), valid, pattern }
        }
        _ => {
            return Err(Refusal::Unsupported(format!(
                "{name} measures one property, so it belongs under that property"
            )));
        }
    };
    Ok(CheckKind::Metric { metric, percent, conditions })
}

fn items(list: &Node) -> Result<&[Node], Refusal> {
    match &list.kind {
        NodeKind::List(items)
            if items.iter().all(|item| !matches!(item.kind, NodeKind::List(_) | NodeKind::Map(_))) =>
        {
            Ok(items)
        }
        _ => {
            Err(Refusal::invalid(list)(Invalid::new("this argument must be a list of single values", "write `[a, b]`")))
        }
    }
}

fn column_named(object: &Object, name: &Node) -> Result<String, Refusal> {
    let (columns, wanted) = (&object.table.columns, name.text().unwrap_or_default());
    let found = crate::contract::sql::resolve(wanted, columns).map(|position| columns[position].name.clone());
    found.ok_or_else(|| {
        let names: Vec<&str> = columns.iter().map(|column| column.name.as_str()).collect();
        Refusal::Mistake(Rule::UnknownColumn, name.span, Invalid::not_among("property", wanted, &names))
    })
}

/// A listed value that is not of the column's type, such as `N/A` among integers, can match nothing.
fn literals(object: &Object, path: &str, list: &Node) -> Result<Vec<Literal>, Refusal> {
    let (ty, zone) = object.type_at(path);
    if ty.is_nested() {
        return Err(Refusal::Unsupported(format!("`{path}` is a {ty}, and only single values can be listed")));
    }
    Ok(items(list)?.iter().filter_map(|item| Literal::member(item.text()?, ty, zone).ok()).collect())
}

fn pattern(object: &Object, path: &str, node: &Node) -> Result<Pattern, Refusal> {
    match (node.text(), object.type_at(path).0) {
        (None, _) => Err(Refusal::invalid(node)(Invalid::new("`pattern` must be a single value", "quote the pattern"))),
        (Some(text), _) if Pattern::needs_backtracking(text) => {
            Err(Refusal::Unsupported("look-around and backreferences are not supported".into()))
        }
        (Some(text), Type::String) => Pattern::new(text).map_err(Refusal::invalid(node)),
        (_, ty) => Err(Refusal::Unsupported(format!("a pattern needs a string, and `{path}` has type {ty}"))),
    }
}

/// The whole numbers that meet every condition, where those are one range.
fn whole_range(conditions: &[Condition]) -> Option<(Option<u64>, Option<u64>)> {
    let round = |number: &BigDecimal, mode| number.with_scale_round(0, mode).to_u64();
    let (mut min, mut max): (Option<u64>, Option<u64>) = (None, None);
    for condition in conditions {
        let (low, high) = match condition {
            Condition::AtLeast(bound) => (Some(round(bound, RoundingMode::Ceiling)?), None),
            Condition::Above(bound) => (Some(round(bound, RoundingMode::Floor)?.checked_add(1)?), None),
            Condition::AtMost(bound) => (None, Some(round(bound, RoundingMode::Floor)?)),
            Condition::Below(bound) => (None, Some(round(bound, RoundingMode::Ceiling)?.checked_sub(1)?)),
            Condition::Equal(bound) if bound.is_integer() => (Some(bound.to_u64()?), Some(bound.to_u64()?)),
            Condition::Equal(_) | Condition::NotEqual(_) | Condition::Outside(..) => return None,
        };
        (min, max) = (min.max(low), max.into_iter().chain(high).min());
    }
    Some((min, max))
}

/// Restates the metric as a plainer rule where that means the same, and says whether it did.
pub fn absorb(object: &mut Object, kind: &CheckKind, severity: Severity, described: &Metadata, span: Span) -> bool {
    let CheckKind::Metric { metric, percent, conditions } = kind else { return false };
    let allows_none = match conditions.as_slice() {
        [Condition::Equal(bound) | Condition::AtMost(bound)] if *percent => bound.is_zero(),
        _ => !percent && matches!(whole_range(conditions), Some((None | Some(0), Some(0)))),
    };
    let table = &mut object.table;
    let is_free = |metadata: &Metadata, key: &str| described.is_empty() || !metadata.contains_key(key);
    let key = format!("{ABSORBED}{}", if metric.columns().len() == 1 { name(metric).into() } else { label(metric) });
    let (metadata, path, native_keys) = match (metric, metric.columns()) {
        (Metric::RepeatedRows { .. }, _) => return false,
        (_, [path]) => {
            let Some(column) = column_at(&mut table.columns, path) else { return false };
            let is_alike = column.severity == severity && column.tolerance.is_none();
            if !(allows_none && is_alike && is_free(&column.metadata, &key)) {
                return false;
            }
            let domain = &mut column.domain;
            let native_keys = match metric {
                Metric::Nulls { .. } => {
                    column.nullable = false;
                    vec!["nullable"]
                }
                Metric::Missing { values, .. } if domain.forbidden.is_empty() => {
                    (column.nullable, domain.forbidden) = (false, values.clone());
                    vec!["nullable", "forbidden_values"]
                }
                Metric::Invalid { valid, pattern, .. }
                    if (valid.is_none() || domain.allowed.is_none() || *valid == domain.allowed)
                        && (pattern.is_none() || domain.pattern.is_none() || *pattern == domain.pattern) =>
                {
                    domain.allowed = domain.allowed.take().or(valid.clone());
                    domain.pattern = domain.pattern.take().or(pattern.clone());
                    valid.iter().map(|_| "allowed_values").chain(pattern.iter().map(|_| "pattern")).collect()
                }
                Metric::Duplicates { .. } => {
                    column.unique = true;
                    vec!["unique"]
                }
                _ => return false,
            };
            (&mut column.metadata, path.as_str(), native_keys)
        }
        _ if severity != Severity::Error || !is_free(&table.metadata, &key) => return false,
        (Metric::Rows, _) => {
            let Some((min, max)) = whole_range(conditions) else { return false };
            table.sla.min_rows = table.sla.min_rows.max(min);
            table.sla.max_rows = table.sla.max_rows.into_iter().chain(max).min();
            (&mut table.metadata, "", vec!["row_count"])
        }
        (_, columns) if allows_none => {
            table.unique.push(columns.to_vec());
            (&mut table.metadata, "", vec!["unique"])
        }
        _ => return false,
    };
    if !described.is_empty() {
        metadata.insert(key, described.clone().into_iter().collect());
    }
    object.diagnostics.source_map.record(&table.name, path, native_keys.into_iter().map(|key| (key.into(), span)));
    true
}
