//! `cvc compat`.

use std::path::PathBuf;

use super::output::OutputArgs;
use crate::commands::compat::{self, CompatReport};
use crate::commands::config::Config;
use crate::commands::{discover, git};
use crate::diagnostics::error::Result;

const EXAMPLES: &str = "\
Examples:
  cvc compat orders.yaml consumers/finance.yaml
  cvc compat orders.yaml consumers/";

/// Say whether a producer's contract meets the needs of each consumer's contract
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The producer's contract: a file, or REF:path in git
    producer: PathBuf,
    /// The consumers' contracts, or folders of them
    #[arg(required = true, value_name = "CONSUMER")]
    consumers: Vec<PathBuf>,
    /// Exit 1 on warnings too
    #[arg(long, value_parser = ["warning"], value_name = "LEVEL")]
    fail_on: Option<String>,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<bool> {
    let producer = git::load_argument(&args.producer)?;
    let mut consumers = Vec::new();
    for path in &args.consumers {
        if path.is_dir() {
            consumers.extend(discover::contracts_in(path, &Config::default())?);
        } else {
            consumers.push((path.clone(), git::load_argument(path)?));
        }
    }
    args.output.protect(consumers.iter().map(|(path, _)| path.as_path()).chain([args.producer.as_path()]))?;
    let verdicts = consumers.iter().map(|(_, consumer)| compat::judge(&producer, consumer)).collect();
    args.output.emit(&CompatReport { producer: &producer, verdicts, fail_on_warning: args.fail_on.is_some() })
}
