//! `quality_checks` and `sla` into the model.

use super::leading_value;
use super::metric::{self, MetricKeys, RawBound};
use super::reader::{Reader, prose, whole_number};
use crate::contract::diagnostics::{Diagnostics, Invalid, check_path};
use crate::contract::sql::{Query, RowExpression};
use crate::contract::{
    CheckKind, Condition, Metadata, QualityCheck, Severity, Sla, Table, Tolerance, duration, filter,
};
use crate::diagnostics::rules::Rule;
use crate::interchange::native::raw::{RawCheck, RawRange, RawSla, Scalar, TextOr};
use crate::interchange::yaml::{self, Node};

/// What the keys of one check say to run, for a format that carries them inside its own.
pub fn check_kind(node: &Node, table: &Table, diagnostics: &mut Diagnostics) -> Option<CheckKind> {
    let raw = yaml::deserialize(node, diagnostics)?;
    Some(full_check(&mut Reader { node, diagnostics }, raw, table)?.kind)
}

pub fn check(reader: &mut Reader, raw: TextOr<RawCheck>, table: &Table) -> Option<QualityCheck> {
    let check = match raw {
        TextOr::Full(raw) => full_check(reader, raw, table)?,
        TextOr::Text(text) => {
            let text = text.trim().to_owned();
            if text.contains(['<', '>', '=']) && RowExpression::parse(&text).is_ok() {
                reader.warning(
                    Rule::NearlyAValue,
                    "",
                    format!("`{text}` is read as prose, so it is not checked"),
                    "to run it, write `{name: …, expr: …}`",
                );
            }
            let kind = CheckKind::Prose(text.clone());
            QualityCheck {
                name: text,
                kind,
                severity: Severity::Error,
                tolerance: None,
                description: None,
                metadata: Metadata::new(),
            }
        }
    };
    reader.record(&table.name, &check_path(&check.name));
    Some(check)
}

fn full_check(reader: &mut Reader, raw: RawCheck, table: &Table) -> Option<QualityCheck> {
    let RawCheck {
        name,
        expr,
        query,
        metric,
        column,
        quantile,
        group_by,
        filter,
        minimum,
        exclusive_minimum,
        maximum,
        exclusive_maximum,
        severity,
        tolerance,
        description,
        rest,
        // `free_keys` reads this from the tree.
        metadata: _,
    } = raw;
    let metadata = reader.free_keys::<RawCheck>(&rest);
    let description = prose(description);
    let severity = reader.parse("severity", severity, Severity::parse).unwrap_or_default();
    let tolerance = reader.parse("tolerance", tolerance, Tolerance::parse).flatten();
    let bounds: [RawBound; 4] = [
        ("minimum", minimum, Condition::AtLeast),
        ("exclusive_minimum", exclusive_minimum, Condition::Above),
        ("maximum", maximum, Condition::AtMost),
        ("exclusive_maximum", exclusive_maximum, Condition::Below),
    ];
    let has_mistyped_key = !rest.is_empty() && metadata.is_empty();
    if let Some((key, message, help)) = contradiction(reader.node, tolerance.is_some()) {
        reader.error(Rule::Contradiction, key, message, help);
        return None;
    }
    let filter = reader.parse("where", filter, RowExpression::parse);
    let kind = if let Some(metric) = metric {
        let group_by = group_by.map(TextOr::into_list).unwrap_or_default();
        metric::read(reader, MetricKeys { metric, column, quantile, group_by, filter }, bounds, table)?
    } else if query.is_some() {
        let conditions = metric::conditions(reader, bounds, metric::number);
        CheckKind::Query { query: reader.parse("query", query, Query::parse)?, conditions }
    } else if expr.is_some() {
        CheckKind::Row(reader.parse("expr", expr, |text| match &filter {
            Some(filter) => filter::apply(filter, &RowExpression::parse(text)?),
            None => RowExpression::parse(text),
        })?)
    } else if let Some(text) = &description {
        CheckKind::Prose(text.clone())
    } else {
        if !has_mistyped_key {
            let help = "add `expr`, `metric` or `query`, or a `description` if it is prose";
            reader.error(Rule::Contradiction, "name", "this check has nothing to run", help);
        }
        return None;
    };
    let name = prose(name).unwrap_or_else(|| match &kind {
        CheckKind::Row(expression) => filter::in_words(expression),
        CheckKind::Query { query, .. } => query.text.trim().into(),
        CheckKind::NamedMetric { metric, .. } => metric.definition.to_string(),
        _ => description.clone().unwrap_or_default(),
    });
    let description = description.filter(|_| !matches!(kind, CheckKind::Prose(_)));
    Some(QualityCheck { name, kind, severity, tolerance, description, metadata })
}

/// The first key of a check that does not go with its others, with a message and the fix.
fn contradiction(check: &Node, has_tolerance: bool) -> Option<(&'static str, String, &'static str)> {
    let given = |keys: &[&'static str]| -> Vec<&'static str> {
        let has = |key: &&str| check.get(key).is_some_and(|value| !matches!(value.kind, yaml::NodeKind::Null { .. }));
        keys.iter().copied().filter(has).collect()
    };
    let kind = match given(&["expr", "query", "metric"])[..] {
        [first, second, ..] => {
            return Some((second, format!("a check has either `{first}` or `{second}`"), "make it two checks"));
        }
        [only] => only,
        [] => "description",
    };
    if let (false, [key, ..]) = (kind == "metric", &given(&["column", "quantile", "group_by"])[..]) {
        let message = format!("`{key}` belongs to a `metric`, and this check has none");
        return Some((key, message, "add a `metric`, or remove this key"));
    }
    if !matches!(kind, "expr" | "metric") && !given(&["where"]).is_empty() {
        let message = "`where` chooses the rows of an `expr` or a `metric`, and this check has neither".into();
        return Some(("where", message, "in a `query`, write WHERE"));
    }
    match (kind, given(&["minimum", "exclusive_minimum", "maximum", "exclusive_maximum"]).first()) {
        ("expr" | "description", Some(key)) => {
            let message = format!("`{key}` bounds the result of a `query` or a `metric`, and this check has none");
            Some((key, message, "add a `query` or a `metric`, or put the comparison in `expr`"))
        }
        ("query" | "metric", None) => {
            Some((kind, format!("this {kind} has no bound, so it could never fail"), "add `minimum` or `maximum`"))
        }
        ("query" | "metric", _) if has_tolerance => {
            Some(("tolerance", format!("a {kind} has no failing rows to tolerate"), "loosen its bound instead"))
        }
        _ => None,
    }
}

pub fn sla(reader: &mut Reader, raw: RawSla, metadata: &mut Metadata) -> Sla {
    let RawSla { freshness_hours, freshness, freshness_column, row_count, completeness, availability, rest } = raw;
    reader.section_keys::<RawSla>("sla", &rest, metadata);
    reader.record("", "");
    let mut sla = Sla { freshness_column: freshness_column.map(|name| name.0), ..Sla::default() };
    match reader.either(("freshness_hours", freshness_hours), ("freshness", freshness)) {
        (_, None) => {}
        (key @ "freshness_hours", hours) => {
            let invalid = |text: &str| {
                Invalid::new(format!("`{text}` is not a number of hours"), "write one above 0, such as 24")
            };
            sla.freshness = reader.parse(key, hours, |text| {
                duration::scaled(text, duration::HOUR).filter(|nanos| *nanos > 0).ok_or_else(|| invalid(text))
            });
        }
        (key, Some(Scalar(text))) => match leading_value::period(&text, &leading_value::AT_MOST, duration::parse) {
            Some((..=0, _)) => reader.error(
                Rule::InvalidValue,
                key,
                format!("no data can be as fresh as `{text}`"),
                "write a duration above 0, such as 24h",
            ),
            Some((nanos, guidance)) => {
                sla.freshness = Some(nanos);
                add_guidance(&mut sla, key, guidance);
            }
            None => in_words(
                reader,
                &mut sla,
                key,
                &text,
                "to have it checked, write a duration such as 24h, 90m or 2 days, and any guidance after a `;`",
            ),
        },
    }
    let mut completeness = completeness;
    if let Some(TextOr::Text(text)) = completeness.take_if(|raw| matches!(raw, TextOr::Text(_))) {
        if row_count.is_some() {
            add_guidance(&mut sla, "completeness", text.trim());
        } else if !rows_in_words(&mut sla, &text) {
            let help = "to have it checked, write `5 to 50 rows`, and any guidance after a `;`";
            in_words(reader, &mut sla, "completeness", &text, help);
        }
    }
    match reader.either(("row_count", row_count), ("completeness", completeness)) {
        (_, None) => {}
        (key, Some(TextOr::Text(text))) => match whole_number(&text) {
            Some(exactly) => (sla.min_rows, sla.max_rows) = (Some(exactly), Some(exactly)),
            None if rows_in_words(&mut sla, &text) => {}
            None => reader.error(
                Rule::InvalidValue,
                key,
                format!("`{text}` is not a row count"),
                "write `{min: 5, max: 50}`; prose goes under `completeness`",
            ),
        },
        (key, Some(TextOr::Full(RawRange { min, max, rest }))) => {
            let mut reader = reader.inside(key);
            reader.section_keys::<RawRange>("sla.row_count", &rest, metadata);
            (sla.min_rows, sla.max_rows) = (reader.count("min", min), reader.count("max", max));
        }
    }
    sla.prose.extend(prose(availability).map(|text| ("availability".into(), text)));
    sla
}

/// Reads `1000 to 5000 rows`, and returns whether `text` starts like that.
fn rows_in_words(sla: &mut Sla, text: &str) -> bool {
    let Some((least, most, guidance)) = leading_value::rows(text) else { return false };
    (sla.min_rows, sla.max_rows) = (least, most);
    add_guidance(sla, "completeness", guidance);
    true
}

fn add_guidance(sla: &mut Sla, key: &str, guidance: &str) {
    if !guidance.is_empty() {
        sla.prose.insert(key.into(), guidance.into());
    }
}

fn in_words(reader: &mut Reader, sla: &mut Sla, key: &str, text: &str, help: &str) {
    let starts_with_number =
        text.trim_start_matches(['<', '>', '=', '~', ' ']).starts_with(|c: char| c.is_ascii_digit());
    if starts_with_number && !text.contains('%') {
        reader.warning(Rule::NearlyAValue, key, format!("`{text}` is read as prose, so `{key}` is not checked"), help);
    }
    sla.prose.insert(key.into(), text.trim().into());
}
