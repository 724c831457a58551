//! `cvc check`.

use std::path::PathBuf;

use clap::builder::NonEmptyStringValueParser;

use super::clock;
use super::output::OutputArgs;
use crate::commands::check::{self, Scope, Settings};
use crate::contract::Compatibility;
use crate::diagnostics::error::Result;
use crate::diff::{self, FailOn};

const EXAMPLES: &str = "\
Examples:
  cvc check                              the working files against HEAD
  cvc check --staged                     what is about to be committed
  cvc check --base origin/main           a branch, against the commit where it left main
  cvc check --fix contracts/             write the versions that the changes need
  cvc check --base origin/main -o comment.md";

/// Lint a repository's contracts, and diff each against git
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// Contracts, or folders with contracts [default: the whole repository]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check the index, and not the working files
    #[arg(long)]
    staged: bool,
    /// Compare with the merge base of REF and HEAD, and not with HEAD
    #[arg(long, value_name = "REF", value_parser = NonEmptyStringValueParser::new())]
    base: Option<String>,
    /// Write the version that each contract's changes need
    #[arg(long)]
    fix: bool,
    /// Leave out these files or folders, named from the top of the repository
    #[arg(long, value_name = "GLOB", value_parser = pattern)]
    exclude: Vec<glob::Pattern>,
    /// Require backward, forward or full compatibility, whatever the contracts promise
    #[arg(long, value_name = "MODE", value_parser = super::gate_flags::parse_compat)]
    compat: Option<Compatibility>,
    /// Exit 1 on such changes even when the version is right, or on warnings
    #[arg(long, value_enum, value_name = "LEVEL", value_delimiter = ',')]
    fail_on: Vec<FailOn>,
    /// The time at which deprecation notices are measured [default: the present]
    #[arg(long, value_name = "TIME", value_parser = clock::instant)]
    now: Option<i128>,
    #[command(flatten)]
    output: OutputArgs,
}

fn pattern(text: &str) -> Result<glob::Pattern, glob::PatternError> {
    glob::Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
}

pub fn run(args: Args) -> Result<bool> {
    args.output.refuse_html()?;
    let now = args.now.unwrap_or_else(clock::now);
    let diff =
        diff::Options { compat: args.compat.unwrap_or_default(), fail_on: args.fail_on, ..diff::Options::at(now) };
    let settings = Settings { staged: args.staged, base: args.base, fix: args.fix, diff };
    let scope = Scope::new(&args.paths, &args.exclude)?;
    let report = check::run(&scope, &settings, |files| args.output.protect(files.iter().map(PathBuf::as_path)))?;
    args.output.emit(&report)
}
