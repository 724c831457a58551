//! The values of the flags that `diff` and `check` share.

use clap::ValueEnum;
use clap::builder::PossibleValue;

use crate::contract::Compatibility;
use crate::diff::FailOn;
use crate::interchange::native::compatibility_mode;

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

pub fn parse_compat(text: &str) -> Result<Compatibility, String> {
    compatibility_mode(text).map_err(|invalid| invalid.help)
}
