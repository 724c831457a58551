//! `cvc migrate`.

use std::path::PathBuf;

use super::clock;
use super::output::OutputArgs;
use super::two_versions::DataArgs;
use crate::diagnostics::error::Result;
use crate::report::lineage;

const EXAMPLES: &str = "\
Examples:
  cvc migrate orders-1.1.0.yaml orders-2.0.0.yaml orders.csv --out orders-v2.parquet
  cvc migrate main:orders.yaml orders.yaml exports/ --out orders.jsonl";

/// Rewrite data for a new version of its contract, and publish it only if it validates
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The contract that the data follows: a file, or REF:path in git
    old: PathBuf,
    /// The contract that it is to follow
    new: PathBuf,
    /// Files, folders, globs, URLs, or `-` for standard input
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// The .parquet, .csv or .jsonl file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The time at which the output's freshness is judged [default: the clock]
    #[arg(long, value_name = "TIME", value_parser = clock::instant)]
    now: Option<i128>,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten, next_help_heading = "Reading")]
    reading: DataArgs,
    #[command(flatten, next_help_heading = "Lineage")]
    lineage: crate::cli::lineage::LineageArgs,
}

#[cfg(not(feature = "data"))]
pub fn run(_: Args) -> Result<bool> {
    Err(crate::diagnostics::error::Error::needs_feature("`cvc migrate`", "data"))
}

#[cfg(feature = "data")]
pub fn run(args: Args) -> Result<bool> {
    use std::path::Path;

    use crate::commands::{git, migrate};
    use crate::data::write::atomic;
    use crate::report::Report;

    args.output.refuse_html()?;
    let (old, new) = (git::load_argument(&args.old)?, git::load_argument(&args.new)?);
    let (before, after) = args.reading.tables(&old, &new)?;
    let plan = migrate::Plan::new((&old, &new), before, after)?;
    let inputs = args.reading.inputs(&args.data, (before, after))?;
    let options = args.reading.options(args.now.unwrap_or_else(clock::now))?;
    let referenced = options.references.iter().flat_map(|(_, inputs)| inputs.paths());
    let read: Vec<&Path> = inputs.paths().chain(referenced).chain([args.old.as_path(), &args.new]).collect();
    let written: Vec<&Path> = [args.out.as_path()].into_iter().chain(args.output.file.as_deref()).collect();
    atomic::refuse_overwrite(&written, read.iter().copied())?;
    args.output.protect(read.iter().copied())?;
    let job = lineage::Job::migrate((&old.contract, before), (&new.contract, after), &migrate::derivations(&plan));
    let run = args.lineage.settings().start(job, read.into_iter().chain(written))?;
    let migration = migrate::run(&plan, &new, &inputs, &args.out, &options);
    match &migration {
        Ok(migrate::Migration { validation: Some(outcome), .. }) => run.finish(outcome),
        Ok(migration) => run.end(migration.holds(), None),
        Err(error) => run.fail(error),
    }
    args.output.emit(&migration?)
}
