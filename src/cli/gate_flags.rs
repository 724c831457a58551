//! The flags that `diff`, `history` and `check` share.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use super::clock;
use super::config::ConfigArgs;
use crate::commands::config::{Config, GateFlags, GatePolicy};
use crate::contract::Compatibility;
use crate::diff::FailOn;
use crate::interchange::native::compatibility_mode;

#[derive(Debug, clap::Args)]
pub struct GateArgs {
    /// Require this, whatever the contract promises: backward, forward or full, or one of them with -transitive
    #[arg(long, value_name = "MODE", value_parser = parse_compat)]
    compat: Option<Compatibility>,
    /// Also exit 1 on these
    #[arg(long, value_enum, value_name = "LEVEL", value_delimiter = ',', ignore_case = true)]
    fail_on: Option<Vec<FailOn>>,
    /// The date on which deprecation notices and waivers are judged [default: today]
    #[arg(long, value_name = "TIME", value_parser = clock::instant)]
    now: Option<i128>,
    #[command(flatten)]
    pub config: ConfigArgs,
}

impl GateArgs {
    pub fn policy(&self, config: Config) -> GatePolicy {
        let now = self.now.unwrap_or_else(clock::now);
        GatePolicy::new(config, GateFlags { now, compat: self.compat, fail_on: self.fail_on.clone() })
    }
}

impl ValueEnum for FailOn {
    fn value_variants<'a>() -> &'a [Self] {
        &[FailOn::Major, FailOn::Minor, FailOn::Warning]
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(match self {
            FailOn::Major => PossibleValue::new("major").help("Any MAJOR change, even under the right version"),
            FailOn::Minor => PossibleValue::new("minor").help("Any MINOR or MAJOR change"),
            FailOn::Warning => PossibleValue::new("warning").help("Any warning"),
        })
    }
}

fn parse_compat(text: &str) -> Result<Compatibility, String> {
    compatibility_mode(text).map_err(|invalid| invalid.help)
}
