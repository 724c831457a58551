//! `cvc diff`.

use std::path::{Path, PathBuf};

use super::clock;
use super::output::OutputArgs;
use super::two_versions::DataArgs;
use crate::commands::{compat, git, history};
use crate::contract::{Compatibility, ContractDocument};
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::{Finding, Level};
use crate::diff::reach::Impact;
use crate::diff::{self, DiffReport, FailOn, Rule};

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

/// The flags of the gate, which `history` takes too.
#[derive(Debug, clap::Args)]
pub struct GateArgs {
    /// Require this, whatever the contract promises: backward, forward or full, or one of them with -transitive
    #[arg(long, value_name = "MODE", value_parser = super::gate_flags::parse_compat)]
    compat: Option<Compatibility>,
    /// Also exit 1 on these
    #[arg(long, value_enum, value_name = "LEVEL", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<FailOn>,
    /// The date on which deprecation notices are judged [default: today]
    #[arg(long, value_name = "TIME", value_parser = clock::instant)]
    now: Option<i128>,
}

impl GateArgs {
    pub fn options(&self) -> diff::Options {
        let now = diff::Options::at(self.now.unwrap_or_else(clock::now));
        diff::Options { compat: self.compat.unwrap_or_default(), fail_on: self.fail_on.clone(), ..now }
    }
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

/// Whether `argument`, a path or `REF:path`, is `file` or a revision of it.
fn names_file(argument: &Path, file: &Path) -> bool {
    let Ok(file) = file.canonicalize() else { return false };
    let is_file = |path: &Path| path.canonicalize().is_ok_and(|path| path == file);
    match argument.to_str().and_then(|text| text.rsplit_once(':')).filter(|_| !argument.exists()) {
        Some((_, path)) => is_file(path.as_ref()) || file.ends_with(path),
        None => is_file(argument),
    }
}

pub fn run(args: Args) -> Result<bool> {
    let (old, new) = (git::load_argument(&args.old)?, git::load_argument(&args.new)?);
    let found: Vec<_> = args.consumers.iter().map(|path| history::contracts_in(path)).collect::<Result<_>>()?;
    let files = found.iter().flatten().map(|(file, _)| file);
    args.output.protect([&args.old, &args.new].into_iter().chain(files).map(PathBuf::as_path))?;
    let options = args.gate.options();
    let mut report = diff::compare(&old, &new, &options)?;
    if options.compat.transitive {
        let message = "only these two versions were compared, and a transitive mode is about all earlier ones";
        let warning = Finding::new(Level::Warning, Rule::TransitiveUnchecked, message);
        report.warnings.push(warning.help("run `cvc history DIR` with the same `--compat`"));
    }
    if !args.consumers.is_empty() {
        // The producer's own files may be in the same folder.
        let is_own = |file: &Path| names_file(&args.old, file) || names_file(&args.new, file);
        let others = found.into_iter().flatten().filter(|(file, _)| !is_own(file));
        let consumers: Vec<ContractDocument> = others.map(|(_, consumer)| consumer).collect();
        compat::add_consumers(&mut report, &old, &new, &consumers);
    }
    if !args.data.is_empty() {
        report.impact = Some(impact(&args, &old, &new, &report, options.now)?);
    }
    args.output.emit(&report)
}
