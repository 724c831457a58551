//! A contract's rules as SQL, for an engine that already holds the data.
//!
//! [`plan`] says what to measure for each rule, and [`scans`] packs the measures into few passes over the table.
//! The exported query, the DDL and the Spark engine are all built on those.

mod casts;
mod checks;
mod ddl;
mod dialect;
mod expression;
mod functions;
mod jsonb;
mod literal;
mod pattern;
pub mod plan;
mod query;
mod reach;
pub mod scans;
mod shape;
mod stored;
mod types;
mod value_rules;

pub use checks::checks;
pub use ddl::ddl;
pub use dialect::{DUCKDB, Dialect, POSTGRES, SPARK, SqlDialect};
#[cfg(feature = "spark")]
pub use query::projection;

use crate::contract::checklist::TableRule;
use crate::contract::{Contract, Table};
use crate::diagnostics::error::{Error, Result};

/// The places to which a contract's SQL works out a product or quotient of decimals.
pub const DECIMAL_PLACES: u32 = 12;

pub struct Script {
    pub text: String,
    /// Each rule that the text does not check, with the reason.
    pub left_out: Vec<String>,
}

/// Where a dataset is.
pub struct Relation {
    /// Already quoted.
    pub name: String,
    /// The declared name and the name in the data of each column, if the contract has the table.
    columns: Vec<(String, String)>,
}

impl Relation {
    pub fn new(name: String, table: Option<&Table>) -> Self {
        let columns = table.iter().flat_map(|table| &table.columns);
        Relation { name, columns: columns.map(|column| (column.name.clone(), column.data_name().into())).collect() }
    }

    /// The name in the data of a column that the contract has.
    fn data_name(&self, declared: &str) -> Option<&str> {
        let alike = || self.columns.iter().find(|(name, _)| name.eq_ignore_ascii_case(declared));
        self.columns.iter().find(|(name, _)| name == declared).or_else(alike).map(|(_, in_data)| in_data.as_str())
    }

    fn column(&self, declared: &str, dialect: Dialect) -> Compiled {
        dialect.safe_name(self.data_name(declared).unwrap_or(declared))
    }
}

/// SQL, or why a rule cannot be put into it.
pub type Compiled<T = String> = std::result::Result<T, String>;

fn left_out(rule: &TableRule, reason: &str) -> String {
    match &rule.column {
        Some(column) => format!("{column}: {}: {reason}", rule.name),
        None => format!("{}: {reason}", rule.name),
    }
}

/// The quoted name of the table under test, once it is known that the dialect can tell its columns apart.
fn own_relation(table: &Table, dialect: Dialect, relation: Option<&str>) -> Result<String> {
    let refuse =
        |problem: String| Error::usage(format!("`{}` cannot be written as {dialect} SQL: {problem}", table.name));
    dialect
        .tells_columns_apart(table)
        .map_err(|problem| refuse(problem).help("rename the column, or check the data with `cvc validate`"))?;
    let name = match (relation, &table.physical_name) {
        (Some(name), _) => dialect.relation(name),
        (None, Some(physical)) => dialect.relation(physical),
        (None, None) => dialect.relation(&table.name),
    };
    name.map_err(|problem| refuse(problem).help("name the table with `--relation SCHEMA.TABLE`"))
}

/// What a reference or a query means by `name`, when it is not the table under test.
pub fn other_relation(contract: &Contract, name: &str, dialect: Dialect) -> Compiled<Relation> {
    let table = contract.tables.iter().find(|table| table.is_called(name));
    let quoted = dialect.relation(table.map_or(name, |table| table.physical_name.as_ref().unwrap_or(&table.name)))?;
    Ok(Relation::new(quoted, table))
}

fn heading(contract: &Contract, table: &Table) -> String {
    contract.version.as_ref().map_or(table.name.clone(), |version| format!("{} {version}", table.name))
}

/// One line that no engine reads on from: Spark continues a comment after a backslash, and expands `${…}` in it.
fn comment(sentence: &str) -> String {
    format!("-- {}.\n", crate::diagnostics::text::printable(sentence.trim_end_matches('.')).replace("${", "$ {"))
}
