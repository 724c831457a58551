//! `cvc explain`.

use super::output::OutputArgs;
use crate::diagnostics::error::Result;

const EXAMPLES: &str = "\
Examples:
  cvc explain                     list every rule
  cvc explain column-removed";

/// Say what a rule means, why it has its bump, and how to ship the change safely
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A rule's id, as any report prints it
    rule: Option<String>,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<bool> {
    args.output.emit(&crate::commands::explain::explain(args.rule.as_deref())?)
}
