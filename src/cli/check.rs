//! `cvc check`.

use std::path::{Path, PathBuf};

use clap::builder::NonEmptyStringValueParser;

use super::gate_flags::GateArgs;
use super::output::OutputArgs;
use crate::commands::check::{self, Scope, Settings};
use crate::commands::git::{FileReader, Origin};
use crate::diagnostics::error::Result;

const EXAMPLES: &str = "\
Examples:
  cvc check                              the working files against HEAD
  cvc check --staged                     what is about to be committed
  cvc check --base origin/main           a branch, against the commit where it left main
  cvc check --base main --head work      the same for a branch that is not checked out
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
    /// Check this commit, and not the working files
    #[arg(long, value_name = "REF", value_parser = NonEmptyStringValueParser::new(), conflicts_with_all = ["staged", "fix"])]
    head: Option<String>,
    /// Compare with the commit where the branch left REF [default: `base` in cvc.toml, or else HEAD]
    #[arg(long, value_name = "REF", value_parser = NonEmptyStringValueParser::new())]
    base: Option<String>,
    /// The base where cvc.toml gives none, or gives the commit that is checked; for a pre-push hook
    #[arg(long, value_name = "REF", value_parser = NonEmptyStringValueParser::new())]
    fallback_base: Option<String>,
    /// Write the version that each contract's changes need
    #[arg(long)]
    fix: bool,
    /// Leave out these files or folders, named from the top of the repository
    #[arg(long, value_name = "GLOB", value_parser = pattern)]
    exclude: Vec<glob::Pattern>,
    #[command(flatten)]
    gate: GateArgs,
    #[command(flatten)]
    output: OutputArgs,
}

fn pattern(text: &str) -> Result<glob::Pattern, glob::PatternError> {
    glob::Pattern::new(text.trim_start_matches("./").trim_end_matches('/'))
}

pub fn run(args: Args) -> Result<bool> {
    args.output.refuse_html()?;
    let repository = Scope::repository_of(&args.paths)?;
    let subject = match &args.head {
        Some(head) => Origin::Commit(repository.commit(head)?),
        None if args.staged => Origin::Index,
        None => Origin::WorkingTree,
    };
    let config = args.gate.config.load_with(|file: &Path| match file.strip_prefix(&repository.top) {
        Ok(path) if subject != Origin::WorkingTree => {
            Ok(FileReader::new(&repository, subject.clone()).read(path)?.map(|bytes| bytes.to_vec()))
        }
        _ => Ok(None),
    })?;
    let scope = Scope::new(repository, args.gate.policy(config), &args.paths, args.exclude)?;
    let settings = Settings { subject, base: args.base, fallback_base: args.fallback_base, fix: args.fix };
    let report = check::run(&scope, &settings, |files| args.output.protect(files.iter().map(PathBuf::as_path)))?;
    args.output.emit(&report)
}
