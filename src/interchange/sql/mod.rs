//! A contract's rules as SQL, for an engine that already holds the data.
//!
//! [`plan`] says what to measure for each rule, and [`scans`] packs the measures into few passes over the table.
//! The exported query, the DDL, dbt's tests and the SQL engine are all built on those. `print/` writes a contract's
//! own SQL, and `dialect/` has all that differs between engines.

mod bounds;
mod checks;
mod ddl;
mod dialect;
mod jsonb;
mod literal;
mod open_numbers;
mod pattern;
pub mod plan;
mod print;
mod reach;
pub mod scans;
mod shape;
mod stored;
mod types;
mod value_rules;

pub use checks::checks;
pub use ddl::ddl;
pub use dialect::{DUCKDB, Dialect, POSTGRES, SPARK, SqlDialect};
pub use print::PrintedQuery;

use crate::contract::checklist::TableRule;
use crate::contract::sql::Schema;
use crate::contract::{Contract, Table};
use crate::diagnostics::error::{Error, Result};

pub struct Script {
    pub text: String,
    /// Each rule that the text does not check, with the reason.
    pub left_out: Vec<String>,
}

/// Where a dataset is.
#[derive(Clone)]
pub struct Relation {
    /// Already quoted.
    pub name: String,
    /// Its columns, if the contract or the engine has described them.
    pub schema: Option<Schema>,
}

impl Relation {
    /// The quoted name in the data of the column that a reference calls `declared`.
    fn column(&self, declared: &str, dialect: Dialect) -> Compiled {
        let fields = || self.schema.iter().flat_map(|schema| &schema.columns);
        let alike = || fields().find(|field| field.name.eq_ignore_ascii_case(declared));
        let found = fields().find(|field| field.name == declared).or_else(alike);
        dialect.safe_name(found.map_or(declared, |field| &field.data_name))
    }
}

/// SQL, or why a rule cannot be put into it.
pub type Compiled<T = String> = std::result::Result<T, String>;

fn left_out(rule: &TableRule, reason: &str) -> String {
    format!("{}: {reason}", rule.label())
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
    Ok(Relation { name: quoted, schema: table.map(Schema::of) })
}

fn heading(contract: &Contract, table: &Table) -> String {
    contract.version.as_ref().map_or(table.name.clone(), |version| format!("{} {version}", table.name))
}

/// One line that no engine reads on from: Spark continues a comment after a backslash, and expands `${…}` in it.
fn comment(sentence: &str) -> String {
    format!("-- {}.\n", crate::diagnostics::text::printable(sentence.trim_end_matches('.')).replace("${", "$ {"))
}
