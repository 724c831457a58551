//! A verdict whose files are written but not yet in place, so that several datasets can appear together or not at all.

use super::outcome::{Outcome, Written};
use crate::data::write::atomic::AtomicFile;
use crate::diagnostics::error::Result;

/// Dropping it removes its files.
pub struct Staged {
    pub outcome: Outcome,
    /// In the order in which they are to appear.
    pub files: Vec<(Written, AtomicFile)>,
}

impl From<Outcome> for Staged {
    fn from(outcome: Outcome) -> Self {
        Staged { outcome, files: Vec::new() }
    }
}

impl Staged {
    /// Gives each file its name, and lists it in the outcome.
    pub fn publish(self) -> Result<Outcome> {
        let Staged { mut outcome, files } = self;
        for (written, file) in files {
            file.commit()?;
            outcome.outputs.insert(0, written);
        }
        Ok(outcome)
    }
}
