//! A contract together with the text that it was read from.

use std::sync::Arc;

use super::diagnostics::SourceMap;
use super::model::Contract;
use super::variables::Variables;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::{Finding, Location, Source};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::counted;

/// The key under which [`SourceMap`] records the `kind` that only an ODCS document has.
pub const ODCS_KIND: &str = "kind";

/// A contract without errors.
#[derive(Debug, Clone)]
pub struct ContractDocument {
    pub contract: Contract,
    pub source: Arc<Source>,
    pub source_map: SourceMap,
    /// These include mistakes in SQL, which stop only the commands that would run it.
    pub warnings: Vec<Finding>,
    /// What its variables took from the environment, if it was loaded for validation.
    pub variables: Variables,
}

impl ContractDocument {
    /// For commands that run the contract's checks.
    pub fn refuse_sql_mistakes(&self) -> Result<()> {
        let findings: Vec<Finding> =
            self.warnings.iter().filter(|found| found.rule == Rule::SqlMistake).cloned().collect();
        if findings.is_empty() {
            return Ok(());
        }
        let message = format!("{}: the contract has {}", self.source.name, counted(findings.len() as u64, "error"));
        Err(Error { findings, ..Error::contract(message) })
    }

    /// See [`SourceMap`] for how a part is named.
    pub fn locate(&self, table: &str, path: &str, key: &str) -> Location {
        Location { source: self.source.clone(), span: self.source_map.span(table, path, key) }
    }
}
