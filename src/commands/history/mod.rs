//! `cvc history`: each contract's versions in order, as a changelog with a verdict.

mod commits;
mod family;
mod report;

use std::path::PathBuf;

pub use report::HistoryReport;

use self::commits::CommittedVersions;
use super::config::GatePolicy;
use super::{paths, series};
use crate::contract::ContractDocument;
use crate::diagnostics::error::Result;

/// A contract's file as it was named, and what it holds.
type Found = (PathBuf, ContractDocument);

/// With `from_git`, the committed states of each file are versions too.
pub fn run(contracts: &[Found], from_git: bool, gate: &GatePolicy) -> Result<HistoryReport> {
    let here = paths::working_folder()?;
    let mut report = HistoryReport { series: Vec::new() };
    for family in family::group(contracts) {
        let files: Vec<PathBuf> = family.iter().map(|(path, _)| paths::absolute(&here, path)).collect();
        let Some(file) = files.last() else { continue };
        let policy = gate.for_file(file);
        let mut documents: Vec<&ContractDocument> = family.iter().map(|(_, document)| document).collect();
        let mut committed = CommittedVersions::default();
        if from_git {
            for (file, document) in files.iter().zip(&documents) {
                committed.add(file, document, &gate.config, &policy)?;
            }
            committed.remove_present(&documents);
            documents.extend(&committed.documents);
        }
        if let Some(mut series) = series::trace(&documents, &policy)? {
            series.findings.append(&mut committed.findings);
            report.series.push(series);
        }
    }
    Ok(report)
}
