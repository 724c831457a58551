//! `cvc compat`: whether a producer's guarantees meet its consumers' needs.

mod meaning;
mod needs;
mod report;

use std::collections::HashSet;

pub use needs::judge;
pub use report::CompatReport;

use crate::contract::{Contract, ContractDocument};
use crate::diagnostics::finding::{Finding, Level};
use crate::diff::reach::{Consumer, ConsumerStatus};
use crate::diff::{Change, DiffReport, Rule};

/// Whether the consumer's contract bears the name of this dataset, or of one of its tables. Namespaces tell two
/// datasets apart where both are stated.
pub fn reads(consumer: &Contract, producer: &Contract) -> bool {
    let is_named = |name: &str| {
        name == producer.name
            || producer.id.as_deref() == Some(name)
            || producer.tables.iter().any(|table| table.is_called(name))
    };
    let tables = consumer.tables.iter().map(|table| &table.name);
    let names_it = [&consumer.name].into_iter().chain(&consumer.id).chain(tables).any(|name| is_named(name));
    names_it && consumer.namespace.as_ref().zip(producer.namespace.as_ref()).is_none_or(|(own, theirs)| own == theirs)
}

/// Adds to a diff what its changes do to each of `consumers`.
pub fn add_consumers(
    report: &mut DiffReport,
    old: &ContractDocument,
    new: &ContractDocument,
    consumers: &[&ContractDocument],
) {
    let judged: Vec<Consumer> =
        consumers.iter().map(|consumer| judge_change(old, new, &report.changes, consumer)).collect();
    for consumer in judged.iter().filter(|consumer| consumer.status == ConsumerStatus::Broken) {
        let reasons: Vec<&str> = consumer.reasons.iter().map(|reason| reason.message.as_str()).collect();
        let message = format!("this breaks {}: {}", consumer.name(), reasons.join("; "));
        let warning = Finding::new(Level::Warning, Rule::ConsumerBroken, message);
        report.warnings.push(warning.about(&consumer.file).at(report.location.clone()));
    }
    report.consumers = Some(judged);
}

fn judge_change(
    old: &ContractDocument,
    new: &ContractDocument,
    changes: &[Change],
    consumer: &ContractDocument,
) -> Consumer {
    let (before, after) = (judge(old, consumer), judge(new, consumer));
    let known: HashSet<_> = before.unmet.iter().map(|need| &need.about).collect();
    let mut reasons: Vec<Finding> =
        after.unmet.iter().filter(|need| !known.contains(&need.about)).map(|need| need.finding.clone()).collect();
    let is_told = |change: &&Change| {
        after.unmet.iter().any(|need| need.about.1 == change.key && need.about.0.ends_with(&change.target.path))
    };
    let shifts = meaning::shifts(changes, new, consumer).into_iter().filter(|change| !is_told(change));
    reasons.extend(shifts.map(|change| change.finding(Level::Error, change.rule, change.message())));
    let is_related = reads(&consumer.contract, &old.contract) || reads(&consumer.contract, &new.contract);
    let status = match (reasons.is_empty(), after.unmet.is_empty()) {
        _ if !is_related => ConsumerStatus::Unrelated,
        (false, _) => ConsumerStatus::Broken,
        (true, false) => ConsumerStatus::AlreadyBroken,
        (true, true) => ConsumerStatus::Unaffected,
    };
    reasons.retain(|_| status == ConsumerStatus::Broken);
    Consumer { file: after.file, owner: after.owner, status, reasons }
}
