//! `cvc compat`: whether a producer's guarantees meet its consumers' needs.

mod meaning;
mod needs;
mod report;

use std::collections::HashSet;

pub use needs::judge;
pub use report::CompatReport;

use crate::contract::ContractDocument;
use crate::diagnostics::finding::{Finding, Level};
use crate::diff::reach::{Consumer, ConsumerStatus};
use crate::diff::{Change, DiffReport, Rule};

/// Adds to a diff what its changes do to each of `consumers`.
pub fn add_consumers(
    report: &mut DiffReport,
    old: &ContractDocument,
    new: &ContractDocument,
    consumers: &[ContractDocument],
) {
    let fates: Vec<Consumer> = consumers.iter().map(|consumer| fate(old, new, &report.changes, consumer)).collect();
    for consumer in fates.iter().filter(|consumer| consumer.status == ConsumerStatus::Broken) {
        let reasons: Vec<&str> = consumer.reasons.iter().map(|reason| reason.message.as_str()).collect();
        let message = format!("this breaks {}: {}", consumer.file, reasons.join("; "));
        let warning = Finding::new(Level::Warning, Rule::ConsumerBroken, message);
        report.warnings.push(warning.about(&consumer.file).at(report.location.clone()));
    }
    report.consumers = Some(fates);
}

fn fate(old: &ContractDocument, new: &ContractDocument, changes: &[Change], consumer: &ContractDocument) -> Consumer {
    let (before, after) = (judge(old, consumer), judge(new, consumer));
    let known: HashSet<_> = before.unmet.iter().map(|need| &need.about).collect();
    let mut reasons: Vec<Finding> =
        after.unmet.iter().filter(|need| !known.contains(&need.about)).map(|need| need.finding.clone()).collect();
    let is_told = |change: &&Change| {
        after.unmet.iter().any(|need| need.about.1 == change.key && need.about.0.ends_with(&change.spot.path))
    };
    let shifts = meaning::shifts(changes, new, consumer).into_iter().filter(|change| !is_told(change));
    reasons.extend(shifts.map(|change| change.finding(Level::Error, change.rule, change.message())));
    // A consumer's contract bears the name of the dataset that it reads, or else is known by its columns.
    let names_it = consumer.contract.name == old.contract.name
        || consumer
            .contract
            .tables
            .iter()
            .any(|own| old.contract.tables.iter().any(|table| table.is_called(&own.name)));
    let missing = before.unmet.iter().any(|need| need.finding.rule == Rule::ColumnMissing);
    let status = match (reasons.is_empty(), after.unmet.is_empty()) {
        _ if missing && !names_it => ConsumerStatus::Unrelated,
        (false, _) => ConsumerStatus::Broken,
        (true, false) => ConsumerStatus::AlreadyBroken,
        (true, true) => ConsumerStatus::Unaffected,
    };
    reasons.retain(|_| status == ConsumerStatus::Broken);
    Consumer { file: after.file, owner: after.owner, status, reasons }
}
