//! The top-level keys `references`, `drift` and `quarantine_limit` into the model.

use super::reader::Reader;
use crate::contract::diagnostics::Invalid;
use crate::contract::{DriftPolicy, ForeignKey, Metadata, OnViolation, Reference, Severity, Table, Tolerance};
use crate::diagnostics::rules::Rule;
use crate::interchange::native::raw::{RawDrift, RawReference, Scalar, TextOr};

pub fn references(reader: &mut Reader, raw: Vec<RawReference>) -> Vec<ForeignKey> {
    let entries = raw.into_iter().enumerate();
    entries.filter_map(|(index, raw)| reference(&mut reader.item("references", index), raw)).collect()
}

fn reference(reader: &mut Reader, RawReference { from, to, rest }: RawReference) -> Option<ForeignKey> {
    const EXAMPLE: &str = "write `{from: [a, b], to: [other.x, other.y]}`";
    reader.free_keys::<RawReference>(&rest);
    let [columns, ends] = [from, to].map(|names| names.map(TextOr::into_list).unwrap_or_default());
    if columns.is_empty() || ends.is_empty() {
        reader.error(Rule::MissingKey, "from", "a reference needs `from` and `to`", EXAMPLE);
        return None;
    }
    let parse = |end: String| {
        let parse = |end: &str| Reference::parse(end).map_err(|invalid| Invalid::new(invalid.message, EXAMPLE));
        reader.parse("to", Some(Scalar(end)), parse)
    };
    let ends: Vec<Reference> = ends.into_iter().map(parse).collect::<Option<_>>()?;
    let dataset = ends[0].dataset.clone();
    if columns.len() != ends.len() || ends.iter().any(|end| end.dataset != dataset) {
        let help = "list as many columns in each, those of `to` in one dataset";
        reader.error(Rule::InvalidValue, "to", "`from` and `to` do not pair up", help);
        return None;
    }
    let target = Reference { dataset, columns: ends.into_iter().flat_map(|end| end.columns).collect() };
    Some(ForeignKey { columns, target })
}

pub fn drift(reader: &mut Reader, raw: TextOr<RawDrift>, table: &Table, metadata: &mut Metadata) -> DriftPolicy {
    let mut policy = DriftPolicy::default();
    let RawDrift { severity, ignore, row_count, rest } = match raw {
        TextOr::Full(raw) => raw,
        TextOr::Text(severity) => {
            policy.severity = reader.parse("", Some(Scalar(severity)), Severity::parse).unwrap_or(policy.severity);
            return policy;
        }
    };
    reader.section_keys::<RawDrift>("drift", &rest, metadata);
    policy.severity = reader.parse("severity", severity, Severity::parse).unwrap_or(policy.severity);
    policy.row_count = reader.parse("row_count", row_count, DriftPolicy::parse_row_count);
    policy.ignore = ignore.map(TextOr::into_list).unwrap_or_default();
    let columns = table.walk();
    let paths: Vec<&str> = columns.iter().map(|(path, _)| path.as_str()).collect();
    for name in policy.ignore.iter().filter(|name| !paths.contains(&name.as_str())) {
        let message = format!("drift ignores `{name}`, which is not a column");
        reader.error(Rule::UnknownColumn, "ignore", message, Invalid::not_among("column", name, &paths).help);
    }
    policy
}

pub fn quarantine_limit(reader: &mut Reader, raw: Option<Scalar>, on_violation: OnViolation) -> Option<Tolerance> {
    let limit = reader.parse("quarantine_limit", raw, |text| match Tolerance::parse(text) {
        Ok(limit) => Ok(limit.unwrap_or(Tolerance::Rows(0))),
        Err(invalid) => Err(Invalid::new(format!("`{text}` is not a limit"), invalid.help)),
    })?;
    if on_violation != OnViolation::Quarantine {
        let message = format!(
            "`quarantine_limit` is for a contract that quarantines, and this one says `{}`",
            on_violation.name()
        );
        reader.warning(Rule::NearlyAValue, "quarantine_limit", message, "add `on_violation: quarantine`");
    }
    Some(limit)
}
