//! A quality check that names a `metric`, and the bounds that it shares with a `query`.

use bigdecimal::BigDecimal;

use super::reader::Reader;
use crate::contract::diagnostics::Invalid;
use crate::contract::sql::RowExpression;
use crate::contract::value::parse_exact;
use crate::contract::{CheckKind, Condition, MetricColumn, MetricDefinition, MetricFunction, NamedMetric, Table};
use crate::diagnostics::rules::Rule;
use crate::interchange::native::raw::Scalar;

/// The key of a bound, its text if it is given, and the condition that it states.
pub type RawBound = (&'static str, Option<Scalar>, fn(BigDecimal) -> Condition);

/// The keys of a check that only a metric has, and its `where`.
pub struct MetricKeys {
    pub metric: Scalar,
    pub column: Option<Scalar>,
    pub quantile: Option<Scalar>,
    pub group_by: Vec<String>,
    pub filter: Option<RowExpression>,
}

pub fn number(text: &str) -> Result<BigDecimal, Invalid> {
    parse_exact(&text.replace('_', ""))
        .ok_or_else(|| Invalid::new(format!("`{text}` is not a number"), "write one such as 0.1"))
}

/// A share, which is written as `5%` or as `0.05`, in percent.
fn percentage(text: &str) -> Result<BigDecimal, Invalid> {
    let percent = match text.trim().strip_suffix('%') {
        Some(percent) => parse_exact(percent.trim()),
        None => parse_exact(text.trim()).map(|share| (share * BigDecimal::from(100)).normalized()),
    };
    percent
        .filter(|percent| (BigDecimal::from(0)..=BigDecimal::from(100)).contains(percent))
        .ok_or_else(|| Invalid::new(format!("`{text}` is not a share"), "write a percentage such as 5%, or 0.05"))
}

pub fn conditions(
    reader: &mut Reader,
    bounds: [RawBound; 4],
    parse: fn(&str) -> Result<BigDecimal, Invalid>,
) -> Vec<Condition> {
    bounds.into_iter().filter_map(|(key, raw, condition)| reader.parse(key, raw, parse).map(condition)).collect()
}

pub fn read(reader: &mut Reader, keys: MetricKeys, bounds: [RawBound; 4], table: &Table) -> Option<CheckKind> {
    let MetricKeys { metric, column, quantile, group_by, filter } = keys;
    let function = reader.parse("metric", Some(metric), MetricFunction::parse)?;
    let is_share = function == MetricFunction::NullShare;
    if is_share && reader.node.get("maximum").and_then(|maximum| maximum.text()) == Some("1") {
        let message = "`maximum: 1` is 100%, so this check can never fail";
        reader.warning(Rule::NearlyAValue, "maximum", message, "for one row in a hundred, write 1%");
    }
    let conditions = conditions(reader, bounds, if is_share { percentage } else { number });
    let quantile = match quantile {
        Some(_) if function != MetricFunction::Quantile => {
            let message = format!("`{}` takes no `quantile`", function.name());
            reader.error(Rule::Contradiction, "quantile", message, "write `metric: quantile`, or remove this key");
            return None;
        }
        Some(share) => Some((reader.parse("quantile", Some(share), percentage)? / BigDecimal::from(100)).normalized()),
        None => None,
    };
    let column = match column {
        Some(name) => Some(declared_path(reader, "column", &name.0, table)?),
        None => None,
    };
    let mut keys = Vec::new();
    for name in &group_by {
        let path = declared_path(reader, "group_by", name, table)?;
        if keys.contains(&path) {
            let message = format!("group_by names `{name}` twice");
            reader.error(Rule::DuplicateColumn, "group_by", message, "name each column once");
        }
        keys.push(path);
    }
    let definition = MetricDefinition { function, column, quantile, group_by: keys, filter };
    let metric = reader.diagnostics.accept(reader.node.at("metric").span, NamedMetric::new(definition, table))?;
    Some(CheckKind::NamedMetric { metric: Box::new(metric), conditions })
}

fn declared_path(reader: &mut Reader, key: &str, name: &str, table: &Table) -> Option<String> {
    match MetricColumn::find(name, table) {
        Ok(column) => Some(column.path),
        Err(invalid) => {
            reader.error(
                Rule::UnknownColumn,
                key,
                format!("{key} names `{name}`, which is not a column"),
                invalid.help,
            );
            None
        }
    }
}
