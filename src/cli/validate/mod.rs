//! `cvc validate`.

pub mod datasets;
#[cfg(feature = "data")]
mod local;
#[cfg(any(feature = "data", feature = "spark"))]
mod pushdown;
mod sources;

use std::path::{Path, PathBuf};

use clap::ValueEnum;

use self::sources::Assignment;
use super::clock;
use super::output::{self, Format, OutputArgs};
use super::reading::{ReadArgs, named_source};
use crate::commands::run::Pending;
use crate::contract::sql::RowExpression;
use crate::contract::{ContractDocument, Table};
use crate::diagnostics::error::Result;
use crate::diagnostics::rules::Rule;
use crate::engine::Engine;
use crate::engine::outcome::RunOptions;
use crate::interchange::load;
use crate::report::{diagnostic, lineage};

const EXAMPLES: &str = "\
Examples:
  cvc validate orders.yaml orders.parquet
  cvc validate orders.yaml exports/ --ref customers=customers.csv --format json
  cvc validate orders.yaml orders.csv --valid-out good.parquet --quarantine-out bad.csv
  cvc validate orders.yaml orders.csv --baseline profiles --profile-out profiles/2026-03-01.json
  cvc validate orders.yaml s3://lake/orders --where \"day = '2026-03-01'\"
  cvc validate orders.yaml sales.orders --remote postgresql://reader@db/shop
  gunzip -c orders.csv.gz | cvc validate orders.yaml -
  cvc validate shop.odcs.yaml orders=orders.csv customers=customers.csv";

/// Check data against a contract
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The contract, in cvc's format or ODCS
    contract: PathBuf,
    /// Files, folders, globs, URLs, `-` for standard input, tables of --remote, or TABLE=FILE [default: the contract's server]
    data: Vec<PathBuf>,
    /// The table of the contract that the data is
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// The ODCS server to take the data from
    #[arg(long, value_name = "NAME", conflicts_with = "data")]
    server: Option<String>,
    /// The data of a dataset that `references` points at
    #[arg(long = "ref", value_name = "NAME=FILE", value_parser = named_source)]
    references: Vec<(String, String)>,
    /// What their own contracts say of the datasets in `references`. Only `cvc run` knows that.
    #[arg(skip)]
    declared_tables: Vec<(String, Table)>,
    /// The time at which freshness is judged [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = clock::instant)]
    now: Option<i128>,
    /// When the data arrived, for freshness without a freshness_column
    #[arg(long, value_name = "TIME", value_parser = clock::instant)]
    delivered_at: Option<i128>,
    /// Check only the rows that meet this condition, and skip the partitions that it rules out
    #[arg(long = "where", value_name = "SQL", value_parser = condition)]
    filter: Option<RowExpression>,
    /// Check each file on its own, so that keys and row counts do not span files
    #[arg(long, conflicts_with_all = ["valid_out", "quarantine_out"])]
    each: bool,
    /// Check names and stored types, and read no rows
    #[arg(long, conflicts_with_all = ["valid_out", "quarantine_out"])]
    schema_only: bool,
    /// Stop after the first batch of rows that fails
    #[arg(long, conflicts_with_all = ["valid_out", "quarantine_out"])]
    fail_fast: bool,
    /// With `unchecked`, a rule that did not run also exits 1. With `warning`, so does any warning
    #[arg(long, value_parser = ["warning", "unchecked", "error"], value_name = "LEVEL")]
    fail_on: Option<String>,

    #[command(flatten, next_help_heading = "Report")]
    output: OutputArgs,
    /// The failure cases to list for each check [default: 5 as text, else 100]
    #[arg(long, value_name = "N")]
    max_cases: Option<usize>,
    /// Show the values of pii and confidential columns
    #[arg(long)]
    show_sensitive: bool,
    /// Write every failure case to a .csv, .jsonl or .parquet file
    #[arg(long, value_name = "FILE")]
    failures_out: Option<PathBuf>,

    /// Write the rows that may be published to a .parquet, .csv or .jsonl file
    #[arg(long, value_name = "FILE", help_heading = "Publication")]
    valid_out: Option<PathBuf>,
    /// Write the failing rows, with the rules that they broke
    #[arg(long, value_name = "FILE", help_heading = "Publication")]
    quarantine_out: Option<PathBuf>,

    /// Compare the data with earlier profiles: a file, or the last 30 of a folder by name
    #[arg(long, value_name = "PATH", help_heading = "Drift")]
    baseline: Vec<PathBuf>,
    /// Write a profile of the data, as JSON, for later runs' --baseline
    #[arg(long, value_name = "FILE", conflicts_with_all = ["each", "schema_only", "fail_fast"], help_heading = "Drift")]
    profile_out: Option<PathBuf>,

    #[command(flatten, next_help_heading = "Reading")]
    reading: ReadArgs,

    /// Where the rules run [default: in --remote if they can, and otherwise on this machine]
    #[arg(long, value_enum, requires_ifs([("spark", "remote"), ("database", "remote")]), help_heading = "Engine")]
    engine: Option<EngineName>,
    /// The memory that keys may take before they spill to disk
    #[arg(long, value_name = "SIZE", default_value = "256MiB", value_parser = size, help_heading = "Engine")]
    memory_limit: u64,
    /// The number of worker threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Engine")]
    pub threads: Option<u16>,
    #[cfg(feature = "spark")]
    #[command(flatten, next_help_heading = "Engine")]
    spark: pushdown::SparkArgs,
    #[command(flatten, next_help_heading = "Lineage")]
    lineage: crate::cli::lineage::LineageArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum EngineName {
    #[value(alias = "polars")]
    Local,
    Database,
    Spark,
}

fn condition(text: &str) -> Result<RowExpression, String> {
    RowExpression::parse(text).map_err(|invalid| invalid.message)
}

fn size(text: &str) -> Result<u64, String> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_alphabetic() || c == ' ').unwrap_or(text.len()));
    let unit = unit.trim().to_ascii_lowercase();
    let base: f64 = if unit.len() == 2 && unit.ends_with('b') { 1000.0 } else { 1024.0 };
    let power =
        ["", "k", "m", "g", "t"].iter().position(|prefix| *prefix == unit.trim_end_matches('b').trim_end_matches('i'));
    let bytes = number.parse::<f64>().ok().zip(power).map(|(number, power)| number * base.powi(power as i32));
    bytes
        .filter(|bytes| *bytes >= 1.0)
        .map(|bytes| bytes as u64)
        .ok_or_else(|| "write a size such as 64MiB or 2GiB".into())
}

impl Args {
    fn terms(&self) -> RunOptions {
        let is_brief = self.output.format == Format::Text;
        RunOptions {
            now: self.now.unwrap_or_else(clock::now),
            delivered_at: self.delivered_at,
            max_cases: self.max_cases.unwrap_or(if is_brief { 5 } else { 100 }),
            show_sensitive: self.show_sensitive,
            schema_only: self.schema_only,
            fail_on_warning: self.fail_on.as_deref() == Some("warning"),
            filter: self.filter.clone(),
            fail_on_unchecked: self.fail_on.as_deref() == Some("unchecked"),
        }
    }

    /// Every argument that names data, whether it is under test or referred to.
    fn sources<'a>(&'a self, assignment: &'a Assignment) -> impl Iterator<Item = &'a Path> {
        let under_test = assignment.tables.iter().flat_map(|(_, sources)| sources).map(PathBuf::as_path);
        under_test.chain(self.references.iter().map(|(_, source)| Path::new(source)))
    }

    fn data_outputs(&self) -> Vec<&Path> {
        [&self.valid_out, &self.quarantine_out, &self.failures_out, &self.profile_out]
            .into_iter()
            .filter_map(Option::as_deref)
            .collect()
    }

    /// The engine that the arguments choose, with the data that they name.
    #[cfg_attr(not(feature = "spark"), allow(unused_variables))]
    fn engine<'a>(
        &'a self,
        document: &'a ContractDocument,
        assignment: &Assignment<'a>,
    ) -> Result<Box<dyn Engine + 'a>> {
        match self.engine.or(self.reading.database.is_spark().then_some(EngineName::Spark)) {
            #[cfg(feature = "spark")]
            Some(EngineName::Spark) => pushdown::on_spark(self, document, assignment),
            #[cfg(not(feature = "spark"))]
            Some(EngineName::Spark) => {
                Err(crate::diagnostics::error::Error::needs_feature("`--engine spark`", "spark"))
            }
            #[cfg(feature = "data")]
            Some(EngineName::Database) => pushdown::in_database(self, document, assignment),
            #[cfg(feature = "data")]
            None if pushdown::database_dialect(self, assignment).is_ok() => {
                pushdown::in_database(self, document, assignment)
            }
            #[cfg(feature = "data")]
            Some(EngineName::Local) | None => Ok(Box::new(local::engine(self, assignment)?)),
            #[cfg(not(feature = "data"))]
            _ => Err(crate::diagnostics::error::Error::needs_feature("`cvc validate`", "data")),
        }
    }

    /// Runs the engine as a lineage job, once it is sure that no output replaces an input or another output.
    /// Data that never arrived is a failed run in the lineage too.
    fn checked(
        &self,
        document: &ContractDocument,
        assignment: &Assignment,
        engine: Result<Box<dyn Engine + '_>>,
    ) -> Result<Pending> {
        let mut inputs = engine.as_ref().map_or_else(|_| self.sources(assignment).collect(), |engine| engine.files());
        inputs.push(&self.contract);
        inputs.extend(self.baseline.iter().map(PathBuf::as_path));
        let outputs: Vec<&Path> = self.data_outputs().into_iter().chain(self.output.file.as_deref()).collect();
        crate::data::write::atomic::refuse_overwrite(&outputs, inputs.iter().copied())?;
        self.output.protect(inputs.iter().copied())?;
        let tables: Vec<_> = assignment.tables.iter().map(|(table, _)| *table).collect();
        let run = self
            .lineage
            .settings()
            .start(lineage::Job::validate(&document.contract, &tables), inputs.iter().copied().chain(outputs))?;
        let inputs = inputs.into_iter().map(PathBuf::from).collect();
        Pending::new(engine.and_then(|engine| engine.validate(document)), inputs, run)
    }
}

pub fn run(args: Args) -> Result<bool> {
    let document = load::load_for_validation(&args.contract)?;
    show_warnings(&document);
    let outcome = check(&args, &document)?.publish()?;
    args.output.emit(&outcome)
}

fn show_warnings(document: &ContractDocument) {
    // Only a diff needs a version, and the report itself names the types that go unchecked.
    for warning in document
        .warnings
        .iter()
        .filter(|warning| !matches!(warning.rule, Rule::MissingVersion | Rule::UncheckedType) && !output::is_quiet())
    {
        output::tell(&diagnostic::render(warning));
    }
}

/// Checks one contract's data on the chosen engine. `validate` does this once, and `run` for each dataset.
fn check(args: &Args, document: &ContractDocument) -> Result<Pending> {
    document.refuse_sql_mistakes()?;
    let checked = Assignment::new(args, document)
        .and_then(|assignment| args.checked(document, &assignment, args.engine(document, &assignment)));
    let mut pending = checked.map_err(|error| document.variables.conceal_in_error(error))?;
    pending.staged.outcome.conceal_variables(document);
    Ok(pending)
}
