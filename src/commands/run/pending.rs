//! A dataset that has been checked, but whose files and last lineage event have not gone out yet.

use std::path::PathBuf;

use crate::diagnostics::error::Result;
use crate::engine::outcome::Outcome;
use crate::engine::staged::Staged;
use crate::report::lineage;

pub struct Pending {
    pub staged: Staged,
    /// The files on this machine that were read.
    pub inputs: Vec<PathBuf>,
    lineage: lineage::Run,
}

impl Pending {
    /// A check that ended in an error ends its lineage run at once.
    pub fn new(checked: Result<Staged>, inputs: Vec<PathBuf>, lineage: lineage::Run) -> Result<Self> {
        match checked {
            Ok(staged) => Ok(Pending { staged, inputs, lineage }),
            Err(error) => {
                lineage.fail(&error);
                Err(error)
            }
        }
    }

    /// Removes the staged files of this kind, and returns the names that they would have had.
    pub fn withhold(&mut self, kind: &str) -> Vec<String> {
        self.staged.files.extract_if(.., |(written, _)| written.kind == kind).map(|(written, _)| written.file).collect()
    }

    pub fn publish(self) -> Result<Outcome> {
        let published = self.staged.publish();
        match &published {
            Ok(outcome) => self.lineage.finish(outcome),
            Err(error) => self.lineage.fail(error),
        }
        published
    }
}
