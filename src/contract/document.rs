//! A contract together with the text that it was read from.

use std::sync::Arc;

use super::diagnostics::Places;
use super::model::Contract;
use crate::diagnostics::finding::{Finding, Location, Source};

/// The key under which [`Places`] records the `kind` that only an ODCS document has.
pub const ODCS_KIND: &str = "kind";

/// A contract without errors.
#[derive(Debug, Clone)]
pub struct Loaded {
    pub contract: Contract,
    pub source: Arc<Source>,
    pub places: Places,
    pub warnings: Vec<Finding>,
}

impl Loaded {
    /// See [`Places`] for how a part is named.
    pub fn locate(&self, table: &str, path: &str, key: &str) -> Location {
        Location { source: self.source.clone(), span: self.places.span(table, path, key) }
    }
}
