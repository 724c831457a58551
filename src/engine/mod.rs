//! Checks data against a contract. An engine measures, and [`outcome`] judges what it measured.

mod header;
#[cfg(feature = "data")]
pub mod local;
pub mod outcome;
#[cfg(any(feature = "data", feature = "spark"))]
pub mod sql;
pub mod staged;

use std::path::Path;

use self::staged::Staged;
use crate::contract::ContractDocument;
use crate::diagnostics::error::Result;

/// A place where rules run, together with the data that it has been given. Each engine measures a table's
/// [`Checklist`](crate::contract::checklist::Checklist) into [`outcome::Evidence`], and leaves the judging to [`outcome`].
pub trait Engine {
    /// The files on this machine that it reads, none of which an output may replace.
    fn files(&self) -> Vec<&Path>;

    fn validate(&self, document: &ContractDocument) -> Result<Staged>;
}
