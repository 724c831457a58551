//! The command line. Each command only wires the layers together, and says whether the contract holds.

mod check;
pub mod clock;
mod compat;
mod completions;
mod config;
mod database;
mod diff;
mod explain;
mod export;
mod gate_flags;
mod history;
mod import;
mod infer;
mod lineage;
mod lint;
mod migrate;
pub mod output;
mod process;
mod reading;
#[cfg(feature = "data")]
mod remote;
mod run;
mod schema;
mod two_versions;
mod validate;

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::diagnostics::error::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  cvc validate orders.yaml orders.parquet     check data against a contract
  cvc diff orders-1.0.0.yaml orders.yaml      classify the changes, and check the new version
  cvc check --base origin/main                lint and diff every contract in a repository
  cvc run                                     validate every dataset that cvc.toml lists
  cvc infer orders.csv > orders.yaml          start a contract from data

Exit codes:
  0  the contract holds
  1  the data or the change breaks it
  2  cvc could not check";

/// Data contracts: validate data against one, and judge changes to it
#[derive(Debug, Parser)]
#[command(name = "cvc", version, after_help = EXAMPLES, max_term_width = 100)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: output::GlobalArgs,
}

#[derive(Debug, Subcommand)]
enum Command {
    Validate(Box<validate::Args>),
    Run(Box<run::Args>),
    Diff(Box<diff::Args>),
    Lint(Box<lint::Args>),
    Check(Box<check::Args>),
    History(Box<history::Args>),
    Compat(Box<compat::Args>),
    Migrate(Box<migrate::Args>),
    Explain(Box<explain::Args>),
    Infer(Box<infer::Args>),
    Import(Box<import::Args>),
    Export(Box<export::Args>),
    Schema(Box<schema::Args>),
    Completions(Box<completions::Args>),
}

impl Command {
    /// The `--threads` that was given, if the command has the flag.
    fn threads(&self) -> Option<usize> {
        match self {
            Command::Validate(args) => args.shared.threads.map(usize::from),
            Command::Run(args) => args.shared.threads.map(usize::from),
            _ => None,
        }
    }
}

fn dispatch(command: Command) -> Result<bool> {
    match command {
        Command::Validate(args) => validate::run(*args),
        Command::Run(args) => run::run(*args),
        Command::Diff(args) => diff::run(*args),
        Command::Lint(args) => lint::run(*args),
        Command::Check(args) => check::run(*args),
        Command::History(args) => history::run(*args),
        Command::Compat(args) => compat::run(*args),
        Command::Migrate(args) => migrate::run(*args),
        Command::Explain(args) => explain::run(*args),
        Command::Infer(args) => infer::run(*args),
        Command::Import(args) => import::run(*args),
        Command::Export(args) => export::run(*args),
        Command::Schema(args) => schema::run(*args),
        Command::Completions(args) => completions::run(*args),
    }
}

pub fn run(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
        }
    };
    cli.global.apply();
    process::prepare(cli.command.threads());
    let finished = crate::diagnostics::panics::catch(|| dispatch(cli.command));
    match finished.unwrap_or_else(|cause| {
        Err(Error::internal(format!("internal error: {cause}")).help("nothing was checked; this is a bug in cvc"))
    }) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            output::print_error(&error);
            ExitCode::from(2)
        }
    }
}
