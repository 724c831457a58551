//! The arguments of `cvc validate`, in two parts: those that cvc.toml gives `cvc run`, and those that both commands take.

use std::path::PathBuf;

use clap::ValueEnum;

use crate::cli::clock;
use crate::cli::lineage::LineageArgs;
use crate::cli::output::OutputArgs;
use crate::cli::reading::{ReadArgs, named_source};
use crate::contract::Table;
use crate::contract::sql::RowExpression;

/// What belongs to one contract and its data.
#[derive(Debug, Default, clap::Args)]
pub struct DatasetArgs {
    /// The contract, in cvc's format or ODCS
    pub contract: PathBuf,
    /// Files, folders, globs, URLs, `-` for standard input, tables of --remote, or TABLE=FILE [default: the contract's server]
    pub data: Vec<PathBuf>,
    /// The table of the contract that the data is
    #[arg(long, value_name = "NAME")]
    pub table: Option<String>,
    /// The ODCS server to take the data from
    #[arg(long, value_name = "NAME", conflicts_with = "data")]
    pub server: Option<String>,
    /// What their own contracts say of the datasets in `references`. Only `cvc run` knows that.
    #[arg(skip)]
    pub declared_tables: Vec<(String, Table)>,
    /// Check only the rows that meet this condition, and skip the partitions that it rules out
    #[arg(long = "where", value_name = "SQL", value_parser = condition)]
    pub filter: Option<RowExpression>,
    /// Check each file on its own, so that keys and row counts do not span files
    #[arg(long, conflicts_with_all = ["valid_out", "quarantine_out"])]
    pub each: bool,
    /// Check names and stored types, and read no rows
    #[arg(long, conflicts_with_all = ["valid_out", "quarantine_out"])]
    pub schema_only: bool,
    /// Stop after the first batch of rows that fails
    #[arg(long, conflicts_with_all = ["valid_out", "quarantine_out"])]
    pub fail_fast: bool,
    /// Write every failure case to a .csv, .jsonl or .parquet file
    #[arg(long, value_name = "FILE", help_heading = "Report")]
    pub failures_out: Option<PathBuf>,

    /// Write the rows that may be published to a .parquet, .csv or .jsonl file
    #[arg(long, value_name = "FILE", help_heading = "Publication")]
    pub valid_out: Option<PathBuf>,
    /// Write the failing rows, with the rules that they broke
    #[arg(long, value_name = "FILE", help_heading = "Publication")]
    pub quarantine_out: Option<PathBuf>,

    /// Compare the data with earlier profiles: a file, or the last 30 of a folder by name
    #[arg(long, value_name = "PATH", help_heading = "Drift")]
    pub baseline: Vec<PathBuf>,
    /// Write a profile of the data, as JSON, for later runs' --baseline
    #[arg(long, value_name = "FILE", conflicts_with_all = ["each", "schema_only", "fail_fast"], help_heading = "Drift")]
    pub profile_out: Option<PathBuf>,

    /// Where the rules run [default: in --remote if they can, and otherwise on this machine]
    #[arg(long, value_enum, requires_ifs([("spark", "remote"), ("database", "remote")]), help_heading = "Engine")]
    pub engine: Option<EngineName>,
}

/// What holds for every dataset of a run.
#[derive(Debug, clap::Args)]
pub struct SharedArgs {
    /// The data of a dataset that `references` points at
    #[arg(long = "ref", value_name = "NAME=FILE", value_parser = named_source)]
    pub references: Vec<(String, String)>,
    /// The time at which freshness is judged [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = clock::instant)]
    pub now: Option<i128>,
    /// When the data arrived, for freshness without a freshness_column
    #[arg(long, value_name = "TIME", value_parser = clock::instant)]
    pub delivered_at: Option<i128>,
    /// With `unchecked`, a rule that did not run also exits 1. With `warning`, so does any warning
    #[arg(long, value_parser = ["warning", "unchecked", "error"], value_name = "LEVEL")]
    pub fail_on: Option<String>,

    #[command(flatten, next_help_heading = "Report")]
    pub output: OutputArgs,
    /// The failure cases to list for each check [default: 5 as text, else 100]
    #[arg(long, value_name = "N")]
    pub max_cases: Option<usize>,
    /// Show the values of pii and confidential columns
    #[arg(long)]
    pub show_sensitive: bool,

    #[command(flatten, next_help_heading = "Reading")]
    pub reading: ReadArgs,

    /// The memory that keys may take before they spill to disk
    #[arg(long, value_name = "SIZE", default_value = "256MiB", value_parser = size, help_heading = "Engine")]
    pub memory_limit: u64,
    /// The number of worker threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Engine")]
    pub threads: Option<u16>,
    #[cfg(feature = "spark")]
    #[command(flatten, next_help_heading = "Engine")]
    pub spark: super::pushdown::SparkArgs,
    #[command(flatten, next_help_heading = "Lineage")]
    pub lineage: LineageArgs,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum EngineName {
    #[value(alias = "polars")]
    Local,
    Database,
    Spark,
}

fn condition(text: &str) -> Result<RowExpression, String> {
    RowExpression::parse(text).map_err(|invalid| invalid.message)
}

/// Parses a number of bytes. `MB` counts in thousands, and `MiB` and `M` in 1024s.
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
