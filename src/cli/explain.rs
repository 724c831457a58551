//! `cvc explain`.

use super::output::OutputArgs;
use crate::commands::explain::{explain, sql_reference};
use crate::diagnostics::error::Result;

const EXAMPLES: &str = "\
Examples:
  cvc explain                     list every rule
  cvc explain column-removed
  cvc explain sql                 list the functions and clauses of a contract's SQL";

/// Say what a rule means, why it has its bump, and how to ship the change safely
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// A rule's id, as any report prints it, or `sql`
    rule: Option<String>,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<bool> {
    match args.rule.as_deref() {
        Some(topic) if topic.eq_ignore_ascii_case("sql") => args.output.emit(&sql_reference()?),
        rule => args.output.emit(&explain(rule)?),
    }
}
