//! `quality_checks` and `sla` into the model.

use bigdecimal::BigDecimal;

use super::reader::{Reader, prose, whole_number};
use crate::contract::diagnostics::{Invalid, check_path};
use crate::contract::sql::{Query, RowExpression};
use crate::contract::value::parse_exact;
use crate::contract::{CheckKind, Condition, Metadata, QualityCheck, Severity, Sla, Tolerance, duration};
use crate::diagnostics::rules::Rule;
use crate::interchange::native::raw::{RawCheck, RawRange, RawSla, Scalar, TextOr};

pub fn check(reader: &mut Reader, raw: TextOr<RawCheck>, table: &str) -> Option<QualityCheck> {
    let check = match raw {
        TextOr::Full(raw) => full_check(reader, raw)?,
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
    reader.record(table, &check_path(&check.name));
    Some(check)
}

fn full_check(reader: &mut Reader, raw: RawCheck) -> Option<QualityCheck> {
    let RawCheck {
        name,
        expr,
        query,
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
    let name = prose(name).or_else(|| prose(expr.clone().or(query.clone()))).or(description.clone());
    let severity = reader.parse("severity", severity, Severity::parse).unwrap_or_default();
    let tolerance = reader.parse("tolerance", tolerance, Tolerance::parse).flatten();
    let bounds = [
        ("minimum", minimum, Condition::AtLeast as fn(BigDecimal) -> Condition),
        ("exclusive_minimum", exclusive_minimum, Condition::Above),
        ("maximum", maximum, Condition::AtMost),
        ("exclusive_maximum", exclusive_maximum, Condition::Below),
    ];
    let first_bound = bounds.iter().find(|bound| bound.1.is_some()).map(|bound| bound.0);
    let number = |text: &str| {
        parse_exact(&text.replace('_', ""))
            .ok_or_else(|| Invalid::new(format!("`{text}` is not a number"), "write one such as 0.1"))
    };
    let conditions: Vec<_> =
        bounds.into_iter().filter_map(|(key, raw, condition)| reader.parse(key, raw, number).map(condition)).collect();
    let mut refuse = |key: &str, message: &str, help: &str| {
        reader.error(Rule::Contradiction, key, message, help);
        None
    };
    let kind = match (expr, query, first_bound) {
        (Some(_), Some(_), _) => return refuse("query", "a check has either `expr` or `query`", "make it two checks"),
        (_, None, Some(key)) => {
            return refuse(
                key,
                &format!("`{key}` bounds the result of a `query`, and this check has none"),
                "add a `query`, or put the comparison in `expr`",
            );
        }
        (_, Some(_), None) => {
            return refuse("query", "this query has no bound, so it could never fail", "add `minimum` or `maximum`");
        }
        (_, Some(_), _) if tolerance.is_some() => {
            return refuse("tolerance", "a query has no failing rows to tolerate", "loosen its bound instead");
        }
        (None, query @ Some(_), _) => {
            CheckKind::Query { query: reader.parse("query", query, Query::parse)?, conditions }
        }
        (expr @ Some(_), None, None) => CheckKind::Row(reader.parse("expr", expr, RowExpression::parse)?),
        (None, None, None) => match &description {
            Some(text) => CheckKind::Prose(text.clone()),
            None if !rest.is_empty() && metadata.is_empty() => return None,
            None => {
                return refuse(
                    "name",
                    "this check has nothing to run",
                    "add `expr` or `query`, or a `description` if it is prose",
                );
            }
        },
    };
    let description = description.filter(|_| !matches!(kind, CheckKind::Prose(_)));
    Some(QualityCheck { name: name.unwrap_or_default(), kind, severity, tolerance, description, metadata })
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
        (key, Some(Scalar(text))) => match duration::parse(&text) {
            Some(..=0) => reader.error(
                Rule::InvalidValue,
                key,
                format!("no data can be as fresh as `{text}`"),
                "write a duration above 0, such as 24h",
            ),
            Some(nanos) => sla.freshness = Some(nanos),
            None => in_words(
                reader,
                &mut sla,
                key,
                &text,
                "to have it checked, write a duration such as 24h, 90m or 2 days",
            ),
        },
    }
    let mut completeness = completeness;
    if let Some(TextOr::Text(text)) = completeness.take_if(|raw| matches!(raw, TextOr::Text(_))) {
        in_words(reader, &mut sla, "completeness", &text, "to have it checked, write `{min: 5, max: 50}`");
    }
    match reader.either(("row_count", row_count), ("completeness", completeness)) {
        (_, None) => {}
        (key, Some(TextOr::Text(text))) => match whole_number(&text) {
            Some(exactly) => (sla.min_rows, sla.max_rows) = (Some(exactly), Some(exactly)),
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

fn in_words(reader: &mut Reader, sla: &mut Sla, key: &str, text: &str, help: &str) {
    let starts_with_number =
        text.trim_start_matches(['<', '>', '=', '~', ' ']).starts_with(|c: char| c.is_ascii_digit());
    if starts_with_number && text.split_whitespace().count() <= 3 && !text.contains('%') {
        reader.warning(Rule::NearlyAValue, key, format!("`{text}` is read as prose, so `{key}` is not checked"), help);
    }
    sla.prose.insert(key.into(), text.trim().into());
}
