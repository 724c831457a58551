//! Named metrics, such as a mean for each airport. Each is written out as a query, so every engine runs the same tree.

use std::fmt;

use bigdecimal::BigDecimal;

use super::diagnostics::{Invalid, choose};
use super::filter::bracketed;
use super::sql::{self, Query, RowExpression};
use super::{Column, Step, Table, Type};

/// The name of the last column of [`NamedMetric::query`].
pub const MEASURE: &str = "cvc_measure";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MetricFunction {
    RowCount,
    NullCount,
    /// In percent, as its bounds are.
    NullShare,
    DistinctCount,
    Min,
    Max,
    Sum,
    Mean,
    Stddev,
    Median,
    Quantile,
}

const FUNCTIONS: [(&str, MetricFunction); 11] = [
    ("row_count", MetricFunction::RowCount),
    ("null_count", MetricFunction::NullCount),
    ("null_share", MetricFunction::NullShare),
    ("distinct_count", MetricFunction::DistinctCount),
    ("min", MetricFunction::Min),
    ("max", MetricFunction::Max),
    ("sum", MetricFunction::Sum),
    ("mean", MetricFunction::Mean),
    ("stddev", MetricFunction::Stddev),
    ("median", MetricFunction::Median),
    ("quantile", MetricFunction::Quantile),
];

impl MetricFunction {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        choose("metric", text, &FUNCTIONS)
    }

    pub fn name(self) -> &'static str {
        FUNCTIONS[self as usize].0
    }

    /// Whether its measure is a whole number, 0 or more.
    pub fn is_count(self) -> bool {
        matches!(self, Self::RowCount | Self::NullCount | Self::DistinctCount)
    }

    /// Whether its measure is computed from the column's numbers, and so may give one of them away.
    pub fn reads_numbers(self) -> bool {
        !self.is_count() && self != Self::NullShare
    }

    /// What follows its measure and its bounds.
    pub fn unit(self) -> &'static str {
        if self == Self::NullShare { "%" } else { "" }
    }
}

/// A metric as a contract states it. Columns are named by their path.
#[derive(Debug, Clone, PartialEq)]
pub struct MetricDefinition {
    pub function: MetricFunction,
    /// Every function but `row_count` has one.
    pub column: Option<String>,
    /// From 0 to 1, for the function `quantile` alone.
    pub quantile: Option<BigDecimal>,
    pub group_by: Vec<String>,
    /// The `where`: only the rows for which it is true are measured.
    pub filter: Option<RowExpression>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct NamedMetric {
    pub definition: MetricDefinition,
    /// A row for each group: its keys, and then its measure. Without `group_by` there is exactly one row.
    pub query: Query,
    /// Whether a measure or a group's key would show a classified value.
    pub sensitive: bool,
}

/// A column of the table, or a field inside its structs.
pub struct MetricColumn<'a> {
    /// Its path, as the contract spells it.
    pub path: String,
    /// The same in the names that the data has.
    pub data_path: String,
    column: &'a Column,
    sql: String,
    sensitive: bool,
}

impl<'a> MetricColumn<'a> {
    pub fn find(path: &str, table: &'a Table) -> Result<Self, Invalid> {
        let Some(steps) = steps_to(path, &table.columns) else {
            let names: Vec<&str> = table.columns.iter().map(|column| column.name.as_str()).collect();
            return Err(Invalid::not_among("column", path, &names));
        };
        let join = |name: fn(&Column) -> &str| {
            steps.iter().fold(String::new(), |path, step| Step::Field.path(&path, name(step)))
        };
        let column = steps[steps.len() - 1];
        let is_classified = |step: &&Column| step.classification.is_some_and(|class| class.is_sensitive());
        Ok(MetricColumn {
            path: join(|step| &step.name),
            data_path: join(Column::data_name),
            column,
            sql: steps.iter().map(|step| quoted(step.data_name())).collect::<Vec<_>>().join("."),
            sensitive: column.holds_sensitive() || steps.iter().any(is_classified),
        })
    }

    /// The column as an operand of `function`, which needs a number.
    fn number(&self, function: MetricFunction) -> Result<String, Invalid> {
        match self.column.domain.ty {
            ty if ty.is_numeric() => Ok(self.sql.clone()),
            Type::Boolean => Ok(format!("CAST({} AS INTEGER)", self.sql)),
            Type::Any => Ok(format!("CAST({} AS DOUBLE)", self.sql)),
            ty => Err(Invalid::new(
                format!("`{}` measures numbers, and `{}` has type {ty}", function.name(), self.path),
                "name a numeric column, or write a `query` that gives a number",
            )),
        }
    }

    /// NaN counts as null, as it does for `nullable: false`.
    fn null_count(&self) -> String {
        let or_nan = match self.column.domain.ty {
            Type::Float { .. } | Type::Number => format!(" OR CAST({} AS DOUBLE) = CAST('NaN' AS DOUBLE)", self.sql),
            _ => String::new(),
        };
        format!("count(CASE WHEN {} IS NULL{or_nan} THEN 1 END)", self.sql)
    }
}

/// The columns along a path, the outermost first. A name may itself have a dot in it.
fn steps_to<'a>(path: &str, columns: &'a [Column]) -> Option<Vec<&'a Column>> {
    if let Some(position) = sql::resolve(path, columns) {
        return Some(vec![&columns[position]]);
    }
    path.match_indices('.').find_map(|(dot, _)| {
        let outer = &columns[sql::resolve(&path[..dot], columns)?];
        Some([vec![outer], steps_to(&path[dot + 1..], &outer.fields)?].concat())
    })
}

fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl NamedMetric {
    pub fn new(definition: MetricDefinition, table: &Table) -> Result<Self, Invalid> {
        let function = definition.function;
        let column = definition.column.as_deref().map(|path| MetricColumn::find(path, table)).transpose()?;
        let keys: Vec<MetricColumn> =
            definition.group_by.iter().map(|path| MetricColumn::find(path, table)).collect::<Result<_, _>>()?;
        if let Some(key) = keys.iter().find(|key| key.column.domain.ty.is_nested()) {
            return Err(Invalid::new(
                format!("`group_by` takes single values, and `{}` is a {}", key.path, key.column.domain.ty),
                "group by another column, or by a field such as address.city",
            ));
        }
        let key_list = keys.iter().map(|key| key.sql.as_str()).collect::<Vec<_>>().join(", ");
        let mut text = format!(
            "SELECT {key_list}{}{} AS {MEASURE} FROM {}",
            if keys.is_empty() { "" } else { ", " },
            aggregate(&definition, column.as_ref())?,
            quoted(table.physical_name.as_deref().unwrap_or(&table.name))
        );
        if let Some(filter) = &definition.filter {
            text += &format!(" WHERE {}", bracketed(&filter.text));
        }
        if !keys.is_empty() {
            text += &format!(" GROUP BY {key_list}");
        }
        let sensitive = keys.iter().any(|key| key.sensitive)
            || (function.reads_numbers() && column.is_some_and(|column| column.sensitive));
        Ok(NamedMetric { query: Query::parse(&text)?, definition, sensitive })
    }
}

fn aggregate(definition: &MetricDefinition, column: Option<&MetricColumn>) -> Result<String, Invalid> {
    use MetricFunction::*;
    let function = definition.function;
    let column = match (function, column) {
        (RowCount, None) => return Ok("count(*)".into()),
        (RowCount, Some(_)) => {
            return Err(Invalid::new("`row_count` takes no `column`", "remove it; `where` chooses the rows to count"));
        }
        (_, None) => return Err(Invalid::new(format!("`{}` needs a column", function.name()), "add `column:`")),
        (_, Some(column)) => column,
    };
    let call = |name: &str| Ok(format!("{name}({})", column.number(function)?));
    let quantile =
        |share: &str| Ok(format!("percentile_cont({share}) WITHIN GROUP (ORDER BY {})", column.number(function)?));
    match (function, &definition.quantile) {
        (RowCount | NullCount, _) => Ok(column.null_count()),
        (NullShare, _) => Ok(format!("100.0 * {} / greatest(count(*), 1)", column.null_count())),
        (DistinctCount, _) => Ok(format!("count(DISTINCT {})", column.sql)),
        (Min | Max | Sum, _) => call(function.name()),
        (Mean, _) => call("avg"),
        (Stddev, _) => call("stddev_samp"),
        (Median, _) => quantile("0.5"),
        (Quantile, Some(share)) => quantile(&share.to_plain_string()),
        (Quantile, None) => Err(Invalid::new("this metric does not say which quantile", "add `quantile: 0.95`")),
    }
}

/// `quantile(delay, 0.95) by origin where month = 1`.
impl fmt::Display for MetricDefinition {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.function.name())?;
        match (&self.column, &self.quantile) {
            (Some(column), Some(share)) => write!(out, "({column}, {})", share.to_plain_string())?,
            (Some(column), None) => write!(out, "({column})")?,
            (None, _) => {}
        }
        if !self.group_by.is_empty() {
            write!(out, " by {}", self.group_by.join(", "))?;
        }
        match &self.filter {
            Some(filter) => write!(out, " where {}", filter.text.trim()),
            None => Ok(()),
        }
    }
}
