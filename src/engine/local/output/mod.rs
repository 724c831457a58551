//! The files that a run writes: valid rows, quarantined rows, the list of failures, and the profile.

mod columns;
mod draft;
mod failures;
mod picker;
mod rows;
mod schemas;

use std::path::{Path, PathBuf};

pub use crate::data::write::layout::{as_declared, layout_of, widen};
pub use crate::data::write::spell::TextStyle;
pub use crate::data::write::writer::{OutputFormat, TableWriter};
use crate::diagnostics::error::Error;
pub use columns::Columns;
pub use draft::Draft;
pub use failures::write_failures;
pub use rows::{RowFiles, split_rows};
pub use schemas::Split;

#[derive(Debug, Clone, Default)]
pub struct Outputs {
    pub valid: Option<PathBuf>,
    pub quarantine: Option<PathBuf>,
    pub failures: Option<PathBuf>,
    pub profile: Option<PathBuf>,
}

impl Outputs {
    /// Those that hold rows.
    pub fn paths(&self) -> Vec<&Path> {
        [&self.valid, &self.quarantine, &self.failures].into_iter().filter_map(Option::as_deref).collect()
    }

    pub fn splits_rows(&self) -> bool {
        self.valid.is_some() || self.quarantine.is_some()
    }
}

fn internal(cause: impl std::fmt::Display) -> Error {
    Error::internal(format!("internal error while splitting rows: {cause}"))
}
