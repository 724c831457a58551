//! `cvc run`, which fills in the arguments of `cvc validate` for each dataset of cvc.toml.

use std::path::PathBuf;

use super::clock;
use super::validate::{self, DatasetArgs, SharedArgs};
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
    #[command(flatten)]
    pub shared: SharedArgs,
}

pub fn run(args: Args) -> Result<bool> {
    let Args { names, config, mut shared } = args;
    if shared.reading.database.remote.is_some() {
        return Err(Error::usage("--remote is not for `cvc run`").help("give the dataset a `remote` in cvc.toml"));
    }
    let config = match config {
        Some(file) => Config::load(&file)?,
        None => Config::find(|_| Ok(None))?,
    };
    let datasets = run::datasets(&config)?;
    let request = Request {
        names,
        references: shared.references.clone(),
        report_file: shared.output.file.clone(),
        fail_on_warning: shared.fail_on.as_deref() == Some("warning"),
    };
    // Every dataset is judged at one time, however long the run takes.
    shared.now.get_or_insert_with(clock::now);
    let mut args = validate::Args { dataset: DatasetArgs::default(), shared };
    let report = run::run(&datasets, &request, |job| {
        let document = job.document;
        validate::show_warnings(document);
        fill_in(&mut args, job);
        validate::check(&args, document)
    })?;
    let holds = args.shared.output.emit(&report)?;
    match report.unchecked().as_slice() {
        [] => Ok(holds),
        names => Err(Error::data(format!("could not check {}; the report says why", some_of(names, 200)))),
    }
}

fn fill_in(args: &mut validate::Args, job: Job) {
    let Job { document: _, settings, references, reference_remotes, declared_tables } = job;
    let Settings {
        contract,
        data,
        table,
        remote,
        filter,
        valid_out,
        quarantine_out,
        failures_out,
        baseline,
        profile_out,
    } = settings.clone();
    args.dataset = DatasetArgs {
        contract,
        data: data.iter().map(DataSource::argument).collect(),
        table,
        declared_tables,
        filter,
        valid_out,
        quarantine_out,
        failures_out,
        baseline,
        profile_out,
        ..DatasetArgs::default()
    };
    args.shared.references = references;
    args.shared.reading.database.remote = remote;
    args.shared.reading.database.reference_remotes = reference_remotes;
}
