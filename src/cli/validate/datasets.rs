//! `cvc run`, which fills in the arguments of `cvc validate` for each dataset of cvc.toml.

use std::path::PathBuf;

use clap::{Args as _, Command, FromArgMatches};

use super::{check, show_warnings, size};
use crate::cli::clock;
use crate::cli::lineage::LineageArgs;
use crate::cli::output::OutputArgs;
use crate::cli::reading::{ReadArgs, named_source};
use crate::commands::config::Config;
use crate::commands::run::{self, DataSource, Job, Request, Settings};
use crate::diagnostics::error::{Error, Result};
use crate::report::layout::some_of;

const EXAMPLES: &str = "\
Examples:
  cvc run                                 every dataset of cvc.toml
  cvc run orders customers                only these
  DAY=2026-03-01 cvc run -o night.html    with ${DAY} in cvc.toml filled in";

/// Validate the datasets of cvc.toml together, and publish all of them or none
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("remote", |flag| flag.hide(true)), mut_arg("driver", |flag| flag.hide(true)))]
pub struct Args {
    /// The datasets to check [default: all]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Read this file [default: the nearest cvc.toml, from the working folder upward]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// The data of a dataset that `references` points at
    #[arg(long = "ref", value_name = "NAME=FILE", value_parser = named_source)]
    references: Vec<(String, String)>,
    /// The time at which freshness is judged [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = clock::instant)]
    now: Option<i128>,
    /// When the data arrived, for freshness without a freshness_column
    #[arg(long, value_name = "TIME", value_parser = clock::instant)]
    delivered_at: Option<i128>,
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
    #[command(flatten, next_help_heading = "Reading")]
    reading: ReadArgs,
    /// The memory that keys may take before they spill to disk
    #[arg(long, value_name = "SIZE", default_value = "256MiB", value_parser = size, help_heading = "Engine")]
    memory_limit: u64,
    /// The number of worker threads [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024), help_heading = "Engine")]
    pub threads: Option<u16>,
    #[command(flatten, next_help_heading = "Lineage")]
    lineage: LineageArgs,
}

pub fn run(args: Args) -> Result<bool> {
    if args.reading.database.remote.is_some() {
        return Err(Error::usage("--remote is not for `cvc run`").help("give the dataset a `remote` in cvc.toml"));
    }
    let config = match &args.config {
        Some(file) => Config::load(file)?,
        None => Config::find(|_| Ok(None))?,
    };
    let datasets = run::datasets(&config)?;
    let report_file = args.output.file.clone();
    let request = Request {
        names: &args.names,
        references: &args.references,
        report_file: report_file.as_deref(),
        fail_on_warning: args.fail_on.as_deref() == Some("warning"),
    };
    let mut validate = super::Args {
        now: Some(args.now.unwrap_or_else(clock::now)),
        delivered_at: args.delivered_at,
        fail_on: args.fail_on,
        output: args.output,
        max_cases: args.max_cases,
        show_sensitive: args.show_sensitive,
        reading: args.reading,
        memory_limit: args.memory_limit,
        threads: args.threads,
        lineage: args.lineage,
        ..super::Args::defaults()?
    };
    let report = run::run(&datasets, &request, |job| {
        let document = job.document;
        show_warnings(document);
        validate.set_dataset(job);
        check(&validate, document)
    })?;
    let holds = validate.output.emit(&report)?;
    match report.unchecked().as_slice() {
        [] => Ok(holds),
        names => Err(Error::data(format!("could not check {}; the report says why", some_of(names, 200)))),
    }
}

impl super::Args {
    fn defaults() -> Result<Self> {
        let matches = Self::augment_args(Command::new("validate")).try_get_matches_from(["validate", "CONTRACT"]);
        matches.and_then(|matches| Self::from_arg_matches(&matches)).map_err(|cause| Error::internal(cause.to_string()))
    }

    fn set_dataset(&mut self, job: Job) {
        let Settings { contract, data, table, remote, filter, valid_out, quarantine_out, failures_out } =
            job.settings.clone();
        self.contract = contract;
        self.data = data.iter().map(DataSource::argument).collect();
        self.table = table;
        self.reading.database.remote = remote;
        self.filter = filter;
        self.valid_out = valid_out;
        self.quarantine_out = quarantine_out;
        self.failures_out = failures_out;
        self.references = job.references;
        self.reading.database.reference_remotes = job.reference_remotes;
        self.declared_tables = job.declared_tables;
    }
}
