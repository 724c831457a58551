//! A contract together with the text that it was read from.

use std::sync::Arc;

use super::diagnostics::SourceMap;
use super::model::Contract;
use crate::diagnostics::finding::{Finding, Location, Source};

/// The key under which [`SourceMap`] records the `kind` that only an ODCS document has.
pub const ODCS_KIND: &str = "kind";

/// A contract without errors.
#[derive(Debug, Clone)]
pub struct ContractDocument {
    pub contract: Contract,
    pub source: Arc<Source>,
    pub source_map: SourceMap,
    pub warnings: Vec<Finding>,
}

impl ContractDocument {
    /// See [`SourceMap`] for how a part is named.
    pub fn locate(&self, table: &str, path: &str, key: &str) -> Location {
        Location { source: self.source.clone(), span: self.source_map.span(table, path, key) }
    }
}
