//! Across contracts: the consumers that read a dataset, and the references that point at it.

use std::rc::Rc;

use super::snapshot::Snapshot;
use crate::commands::compat;
use crate::commands::git::ContractFile;
use crate::contract::{Contract, ContractDocument, Reference};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diff::DiffReport;
use crate::diff::version::as_semver;

/// The present contracts that depend on others.
pub struct Dependents<'a> {
    snapshot: &'a Snapshot,
    consumers: Vec<&'a ContractFile>,
    references: Vec<OutgoingReference<'a>>,
}

struct OutgoingReference<'a> {
    file: &'a ContractFile,
    /// The columns that refer.
    from: String,
    to: &'a Reference,
}

impl<'a> Dependents<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        let present = || snapshot.after.iter().map(Rc::as_ref);
        let mut references = Vec::new();
        for file in present() {
            for table in file.contract().into_iter().flat_map(|contract| &contract.tables) {
                for (from, column) in table.walk() {
                    references.extend(column.references.as_ref().map(|to| OutgoingReference { file, from, to }));
                }
                let keys = table.foreign_keys.iter();
                references.extend(keys.map(|key| OutgoingReference {
                    file,
                    from: key.columns.join(", "),
                    to: &key.target,
                }));
            }
        }
        Self { snapshot, consumers: present().filter(|file| file.is_consumer()).collect(), references }
    }

    /// Adds to the report what the step from `old` to `new` does to the consumers that will take it.
    pub fn add_consumers(&self, report: &mut DiffReport, old: &ContractFile, new: &ContractFile) {
        let Some((earlier, later)) = old.document().zip(new.document()) else { return };
        let takes_step = |consumer: &&ContractFile| {
            (accepts(consumer, new) && reads(consumer, new)) || !self.is_served_beside(consumer, old)
        };
        let consumers: Vec<&ContractDocument> =
            self.readers_of(old).filter(takes_step).filter_map(ContractFile::document).collect();
        if !consumers.is_empty() {
            compat::add_consumers(report, earlier, later, &consumers);
        }
    }

    /// The consumers that `deleted` leaves without a version that they accept.
    pub fn stranded_consumers(&self, deleted: &ContractFile) -> Vec<Finding> {
        let readers = self.readers_of(deleted).filter(|consumer| accepts(consumer, deleted));
        let warn = |consumer: &ContractFile| {
            let message = format!("this breaks {}: no version that it requires is left", with_owner(consumer));
            Finding::new(Level::Warning, Rule::ConsumerBroken, message).about(&consumer.name)
        };
        readers.filter(|consumer| !self.is_served_beside(consumer, deleted)).map(warn).collect()
    }

    /// What a new or edited consumer needs, and its producer in this repository does not promise.
    pub fn unmet_needs(&self, consumer: &ContractFile) -> Vec<Finding> {
        let producers = self.snapshot.after.iter().filter(|producer| reads(consumer, producer));
        let producer = producers.max_by_key(|producer| (accepts(consumer, producer), producer.rank()));
        let Some((producer, needs)) = producer.zip(consumer.document()) else { return Vec::new() };
        let Some(promises) = producer.document() else { return Vec::new() };
        let warn = |finding: Finding| {
            let message = format!("{} does not meet this need: {}", with_owner(producer), finding.message);
            Finding { level: Level::Warning, message, ..finding }
        };
        compat::judge(promises, needs).unmet.into_iter().map(|need| warn(need.finding)).collect()
    }

    /// The references that `old` had the target of, and that no present version of it has.
    pub fn lost_references(&self, old: &ContractFile) -> Vec<Finding> {
        let is_lost = |reference: &&OutgoingReference| {
            // A name without a namespace means the dataset in the referrer's own namespace, if there is one.
            let is_at_home = |file: &ContractFile| namespace(file) == namespace(reference.file);
            let has_target = |file: &ContractFile| file.contract().is_some_and(|it| has_columns(it, reference.to));
            let was_at_home = || self.snapshot.before.iter().any(|file| is_at_home(file) && has_target(file));
            let is_meant = |file: &ContractFile| has_target(file) && (is_at_home(file) || !was_at_home());
            reference.file.path != old.path
                && is_meant(old)
                && !self.snapshot.after.iter().any(|file| is_meant(file) && self.may_stand_in(file, old))
        };
        let warn = |OutgoingReference { file, from, to }: &OutgoingReference| {
            let target = format!("{}.{}", to.dataset, to.columns.join(", "));
            let message = format!("`{target}` is gone, and `{from}` in {} references it", with_owner(file));
            let warning = Finding::new(Level::Warning, Rule::ReferenceBroken, message).about(&file.name);
            warning.help("have its owner change or remove the reference first")
        };
        self.references.iter().filter(is_lost).map(warn).collect()
    }

    fn readers_of<'b>(&'b self, producer: &'b ContractFile) -> impl Iterator<Item = &'b ContractFile> {
        self.consumers.iter().copied().filter(move |consumer| reads(consumer, producer))
    }

    /// Whether some present version of `old` is one that the consumer accepts.
    fn is_served_beside(&self, consumer: &ContractFile, old: &ContractFile) -> bool {
        let mut present = self.snapshot.after.iter();
        present.any(|file| reads(consumer, file) && accepts(consumer, file) && self.may_stand_in(file, old))
    }

    /// Whether `present` can replace `old` for those who read it. A copy that another folder already had, such as that
    /// of another environment, cannot.
    fn may_stand_in(&self, present: &ContractFile, old: &ContractFile) -> bool {
        present.home() == old.home() || self.snapshot.has_arrived(present)
    }
}

fn reads(consumer: &ContractFile, producer: &ContractFile) -> bool {
    consumer.is_consumer()
        && !producer.is_consumer()
        && consumer.contract().zip(producer.contract()).is_some_and(|(own, theirs)| compat::reads(own, theirs))
}

/// Whether the producer's version is in the consumer's `requires`.
fn accepts(consumer: &ContractFile, producer: &ContractFile) -> bool {
    let range = consumer.contract().and_then(|contract| contract.requires.as_ref());
    range.zip(producer.version()).is_some_and(|(range, version)| range.matches(&as_semver(version)))
}

fn namespace(file: &ContractFile) -> Option<&str> {
    file.contract()?.namespace.as_deref()
}

/// Whether a producer has the table and all the columns that `reference` names.
fn has_columns(contract: &Contract, reference: &Reference) -> bool {
    let qualified = contract
        .namespace
        .as_ref()
        .and_then(|namespace| reference.dataset.strip_prefix(namespace.as_str())?.strip_prefix('.'));
    let bare = match (&contract.namespace, reference.dataset.rsplit_once('.')) {
        (None, Some((_, name))) => Some(name),
        _ => qualified,
    };
    let names = [Some(reference.dataset.as_str()), bare];
    let mut tables = contract.tables.iter().filter(|table| names.iter().flatten().any(|name| table.is_called(name)));
    contract.requires.is_none() && tables.any(|table| reference.columns.iter().all(|name| table.column(name).is_some()))
}

/// A contract's file with its owner, as in `finance/orders.yaml (finance)`.
fn with_owner(file: &ContractFile) -> String {
    match file.contract().and_then(|contract| contract.owner.contact()) {
        Some(owner) => format!("{} ({owner})", file.name),
        None => file.name.clone(),
    }
}
