//! What a comparison of two versions found. `report/diff.rs` writes it out.

use super::change::Change;
use super::reach::{Consumer, Impact};
use crate::diagnostics::finding::{Finding, Location};
use crate::diagnostics::rules::{Bump, Rule};

#[derive(Debug)]
pub struct DiffReport {
    pub dataset: String,
    pub owner: Option<String>,
    pub old_file: String,
    pub new_file: String,
    pub old_version: String,
    pub new_version: String,
    /// The least version that the changes allow.
    pub suggested_version: String,
    pub version_ok: bool,
    pub bump: Bump,
    pub changes: Vec<Change>,
    pub violations: Vec<Finding>,
    pub warnings: Vec<Finding>,
    /// Findings that a waiver or a draft keeps from counting. The help of each says why.
    pub excused: Vec<Finding>,
    pub fail_on_warning: bool,
    /// The new contract's version.
    pub location: Location,
    pub impact: Option<Impact>,
    pub consumers: Option<Vec<Consumer>>,
}

impl DiffReport {
    /// Whether the two say the same, in whatever words.
    pub fn is_equivalent(&self) -> bool {
        self.changes.iter().all(|change| change.rule == Rule::EquivalentRewrite)
    }

    pub fn backward(&self) -> bool {
        self.changes.iter().all(|change| change.backward)
    }

    pub fn forward(&self) -> bool {
        self.changes.iter().all(|change| change.forward)
    }
}
