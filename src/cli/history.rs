//! `cvc history`.

use std::path::PathBuf;

use super::diff::GateArgs;
use super::output::OutputArgs;
use crate::commands::history;
use crate::diagnostics::error::Result;

const EXAMPLES: &str = "\
Examples:
  cvc history contracts/orders
  cvc history contracts/orders --compat backward-transitive
  cvc history contracts/orders --output CHANGELOG.md";

/// Put a contract's versions in order, check each step, and print the changelog
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder with one file for each version, or the files themselves
    #[arg(required = true, value_name = "DIR")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<bool> {
    let found: Vec<_> = args.paths.iter().map(|path| history::contracts_in(path)).collect::<Result<_>>()?;
    let (files, contracts): (Vec<_>, Vec<_>) = found.into_iter().flatten().unzip();
    args.output.protect(files.iter().map(PathBuf::as_path))?;
    args.output.emit(&history::trace(&contracts, &args.gate.options())?)
}
