//! `cvc export`.

use std::path::PathBuf;

use clap::ValueEnum;

use super::{clock, output};
use crate::contract::diagnostics::Invalid;
use crate::contract::{Contract, Table};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::printable;
use crate::interchange;
use crate::interchange::export::Export;
use crate::interchange::sql::{self, Dialect, Script};
use crate::report::style::{DOUBT, paint};

const EXAMPLES: &str = "\
Examples:
  cvc export orders.yaml --to odcs > orders.odcs.yaml
  cvc export shop.odcs.yaml --to pandera --table orders
  cvc export orders.yaml --to dbt > models/orders.yml
  cvc export orders.yaml --to sql --dialect postgres --relation sales.orders

What the target cannot express is named on standard error.";

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Target {
    /// The Open Data Contract Standard, 3.2
    Odcs,
    /// cvc's own format
    Native,
    /// A schema for `DataFrameSchema.from_yaml`
    Pandera,
    /// A model's properties, with an enforced contract and tests
    Dbt,
    /// A page for the contract's consumers
    Markdown,
    /// A dataset event with the schema, version and ownership facets
    Openlineage,
    /// A query that counts each rule's failures
    Sql,
    /// CREATE TABLE, with constraints
    Ddl,
}

/// Write a contract in another tool's format
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The contract: a file, or REF:PATH in git
    contract: PathBuf,
    /// What to write
    #[arg(long, value_enum, value_name = "TARGET")]
    to: Target,
    /// The one table to export, of a contract that has several
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// For sql, ddl and dbt: the engine [default: duckdb]
    #[arg(long, value_enum)]
    dialect: Option<DialectName>,
    /// For sql and ddl: the table's name in the engine [default: its name in the contract]
    #[arg(long, value_name = "[SCHEMA.]TABLE")]
    relation: Option<String>,
    /// For openlineage: the event's time [default: 1970-01-01, so that runs are alike]
    #[arg(long, value_parser = clock::instant, value_name = "TIME")]
    now: Option<i128>,
}

pub fn run(args: Args) -> Result<bool> {
    refuse_unused_flags(&args)?;
    let document = crate::commands::git::load_argument(&args.contract)?;
    let (contract, file) = (&document.contract, document.source.name.as_str());
    let tables = chosen(contract, args.table.as_deref(), file)?;
    let only_table = || match tables.as_slice() {
        [table] if !table.columns.is_empty() || matches!(args.to, Target::Openlineage | Target::Sql) => Ok(*table),
        [table] => {
            Err(Error::usage(format!("{file}: `{}` has no columns to export", table.name)).help("add `properties`"))
        }
        [] => Err(Error::usage(format!("{file}: the contract has no table to export")).help("add a `schema`")),
        _ => Err(Error::usage(format!("{file}: this target holds one table, and the contract has {}", tables.len()))
            .help(format!("choose one with `--table`: {}", crate::report::layout::some_of(&names(contract), 200)))),
    };
    let (dialect, relation) = (args.dialect.unwrap_or(DialectName::Duckdb).dialect(), args.relation.as_deref());
    let script = |Script { text, left_out }| Export { text, left_out };
    let Export { text, left_out } = match args.to {
        Target::Odcs if tables.len() == contract.tables.len() => interchange::odcs::write::export(contract),
        Target::Odcs => interchange::odcs::write::export(&Contract {
            tables: tables.into_iter().cloned().collect(),
            ..contract.clone()
        }),
        Target::Native => interchange::native::write::export(contract, only_table()?),
        Target::Pandera => interchange::pandera::export(contract, only_table()?),
        Target::Dbt => interchange::dbt::export(contract, only_table()?, dialect),
        Target::Markdown => crate::report::contract_page::export(contract, &tables),
        Target::Openlineage => interchange::openlineage::export(contract, only_table()?, args.now),
        Target::Sql => script(sql::checks(contract, only_table()?, dialect, relation)?),
        Target::Ddl => script(sql::ddl(contract, only_table()?, dialect, relation)?),
    };
    output::print(&text)?;
    let lead = match args.to {
        Target::Sql => "not checked:",
        Target::Ddl => "not enforced:",
        _ => "not expressed:",
    };
    left_out.iter().for_each(|loss| output::tell(&format!("{} {}", paint(DOUBT, lead), printable(loss))));
    Ok(true)
}

fn refuse_unused_flags(args: &Args) -> Result<()> {
    let is_sql = matches!(args.to, Target::Sql | Target::Ddl);
    let flags = [
        ("--dialect", args.dialect.is_some() && !is_sql && args.to != Target::Dbt, "sql, ddl and dbt"),
        ("--relation", args.relation.is_some() && !is_sql, "sql and ddl"),
        ("--now", args.now.is_some() && args.to != Target::Openlineage, "openlineage"),
    ];
    match flags.into_iter().find(|(_, is_unused, _)| *is_unused) {
        Some((flag, _, targets)) => Err(Error::usage(format!("`{flag}` is only for {targets}")).help("remove it")),
        None => Ok(()),
    }
}

fn names(contract: &Contract) -> Vec<&str> {
    contract.tables.iter().map(|table| table.name.as_str()).collect()
}

fn chosen<'a>(contract: &'a Contract, name: Option<&str>, file: &str) -> Result<Vec<&'a Table>> {
    let Some(name) = name else { return Ok(contract.tables.iter().collect()) };
    let exact = contract.tables.iter().find(|table| table.name == name);
    let table = exact.or_else(|| contract.tables.iter().find(|table| table.is_called(name)));
    table.map(|table| vec![table]).ok_or_else(|| {
        let Invalid { message, help } = Invalid::not_among("table", name, &names(contract));
        Error::usage(format!("{file}: {message}")).help(help)
    })
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum DialectName {
    Duckdb,
    #[value(alias = "postgresql")]
    Postgres,
    Spark,
}

impl DialectName {
    fn dialect(self) -> Dialect {
        match self {
            DialectName::Duckdb => sql::DUCKDB,
            DialectName::Postgres => sql::POSTGRES,
            DialectName::Spark => sql::SPARK,
        }
    }
}
