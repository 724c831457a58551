//! `cvc diff`.

use std::path::PathBuf;

use super::gate_flags::GateArgs;
use super::output::OutputArgs;
use super::two_versions::DataArgs;
use crate::commands::{compat, discover, git, paths};
use crate::contract::ContractDocument;
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::{Finding, Level};
use crate::diff::reach::Impact;
use crate::diff::{self, DiffReport, Rule};

const EXAMPLES: &str = "\
Examples:
  cvc diff orders-1.0.0.yaml orders-1.1.0.yaml
  cvc diff main:orders.yaml orders.yaml --compat backward
  cvc diff old.yaml new.yaml --data orders.parquet      count the rows that would start to fail
  cvc diff old.yaml new.yaml --consumers consumers/     name the consumers that would break";

/// Classify the changes between two versions of a contract, and check the new version number
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The earlier contract: a file, or REF:path in git
    old: PathBuf,
    /// The later contract, named in the same way
    new: PathBuf,
    /// Count the rows of this file, folder, glob or URL that pass today and would fail; may be repeated
    #[arg(long, value_name = "FILE")]
    data: Vec<PathBuf>,
    /// Name the consumers that the changes break, from their contracts in this folder
    #[arg(long, value_name = "DIR")]
    consumers: Vec<PathBuf>,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    output: OutputArgs,
    #[command(flatten, next_help_heading = "Reading --data")]
    reading: DataArgs,
}

#[cfg(feature = "data")]
fn impact(
    args: &Args,
    old: &ContractDocument,
    new: &ContractDocument,
    report: &DiffReport,
    now: i128,
) -> Result<Impact> {
    let tables = args.reading.tables(old, new)?;
    let (inputs, options) = (args.reading.inputs(&args.data, tables)?, args.reading.options(now)?);
    args.output.protect(inputs.paths().chain(options.references.iter().flat_map(|(_, inputs)| inputs.paths())))?;
    crate::commands::impact::measure((old, new), tables, &report.changes, &inputs, &options)
}

#[cfg(not(feature = "data"))]
fn impact(_: &Args, _: &ContractDocument, _: &ContractDocument, _: &DiffReport, _: i128) -> Result<Impact> {
    Err(crate::diagnostics::error::Error::needs_feature("`cvc diff --data`", "data"))
}

pub fn run(args: Args) -> Result<bool> {
    let gate = args.gate.policy(args.gate.config.load()?);
    let (old, new) = (git::load_argument(&args.old)?, git::load_argument(&args.new)?);
    let own_files = [git::file_of_argument(&args.old)?, git::file_of_argument(&args.new)?];
    let mut found = Vec::new();
    for folder in &args.consumers {
        found.extend(discover::contracts_in(folder, &gate.config)?);
    }
    let files = found.iter().map(|(file, _)| file).chain(&gate.config.file);
    args.output.protect([&args.old, &args.new].into_iter().chain(files).map(PathBuf::as_path))?;
    let policy = gate.for_file(&own_files[1]);
    let options = &policy.options;
    let mut report = diff::compare(&old, &new, options)?;
    if options.compat.transitive {
        let message = "only these two versions were compared, and a transitive mode is about all earlier ones";
        let warning = Finding::new(Level::Warning, Rule::TransitiveUnchecked, message);
        report.warnings.push(warning.help("run `cvc history DIR` with the same `--compat`"));
    }
    if !args.consumers.is_empty() {
        // The producer's own files may be in the same folder.
        let here = paths::working_folder()?;
        let others = found.iter().filter(|(file, _)| !own_files.contains(&paths::absolute(&here, file)));
        let consumers: Vec<&ContractDocument> = others.map(|(_, consumer)| consumer).collect();
        compat::add_consumers(&mut report, &old, &new, &consumers);
    }
    policy.apply_to_diff(&old, &new, &mut report);
    if !args.data.is_empty() {
        report.impact = Some(impact(&args, &old, &new, &report, options.now)?);
    }
    args.output.emit(&report)
}
