//! `cvc history`.

use std::path::PathBuf;

use super::gate_flags::GateArgs;
use super::output::OutputArgs;
use crate::commands::{discover, history};
use crate::diagnostics::error::Result;

const EXAMPLES: &str = "\
Examples:
  cvc history contracts/orders
  cvc history orders.yaml --git          a file that is edited in place
  cvc history contracts/orders --compat backward-transitive
  cvc history contracts/orders --output CHANGELOG.md";

/// Put a contract's versions in order, check each step, and print the changelog
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A folder with one file for each version, or the files themselves
    #[arg(required = true, value_name = "DIR")]
    paths: Vec<PathBuf>,
    /// Also read the versions that each file had in earlier commits
    #[arg(long)]
    git: bool,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<bool> {
    let gate = args.gate.policy(args.gate.config.load()?);
    let mut found = Vec::new();
    for path in &args.paths {
        found.extend(discover::contracts_in(path, &gate.config)?);
    }
    args.output.protect(found.iter().map(|(file, _)| file).chain(&gate.config.file).map(PathBuf::as_path))?;
    args.output.emit(&history::run(&found, args.git, &gate)?)
}
