//! A dataset that has been checked, and whose files and last lineage event wait for the word to go out.

use crate::diagnostics::error::Result;
use crate::engine::outcome::Outcome;
use crate::engine::staged::Staged;
use crate::report::lineage;

pub struct Pending {
    pub staged: Staged,
    lineage: lineage::Run,
}

impl Pending {
    /// A check that ended in an error ends its lineage run at once.
    pub fn new(checked: Result<Staged>, lineage: lineage::Run) -> Result<Self> {
        match checked {
            Ok(staged) => Ok(Pending { staged, lineage }),
            Err(error) => {
                lineage.fail(&error);
                Err(error)
            }
        }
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
