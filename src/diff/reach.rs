//! Whom a change reaches: real rows, and known consumers.

use serde::Serialize;

use crate::diagnostics::finding::Finding;

/// What `--data` found.
#[derive(Debug, Default, Serialize)]
pub struct Impact {
    pub rows: u64,
    /// The rows that break no rule of the old contract.
    pub passing_rows: u64,
    /// Those of them that break a rule of the new one. A row counts once, however many changes it meets.
    pub newly_failing_rows: u64,
    /// The rules of the new contract that could not run on this data.
    pub not_checked: Vec<String>,
    /// What now fails without a change of its own, such as a check that reads a changed column.
    pub unattributed: Vec<Hit>,
    /// One for each change, in the report's order. `None` where validation cannot see the change.
    #[serde(skip)]
    pub by_change: Vec<Option<Hit>>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Hit {
    pub rows: u64,
    /// The checks of the new contract that fail.
    pub checks: Vec<String>,
    /// Already redacted.
    pub examples: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ConsumerStatus {
    Broken,
    /// The old version did not meet its needs either, and the new one is no worse.
    AlreadyBroken,
    Unaffected,
    /// It reads another dataset.
    Unrelated,
}

/// What `--consumers` found for one of them.
#[derive(Debug, Serialize)]
pub struct Consumer {
    pub file: String,
    pub owner: Option<String>,
    pub status: ConsumerStatus,
    /// The needs that the old version met and the new one does not.
    pub reasons: Vec<Finding>,
}
