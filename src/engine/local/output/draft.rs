//! Writes the valid and the quarantined rows during the pass that checks them, which saves reading the data again.
//!
//! The files' types, and the rules that split the rows, are certain only once every row is checked. So this is a guess
//! from the first header, and the draft is used only if the guess proves right. Any error just drops the draft: the
//! later pass then meets it again, or the verdict turns out to need no file.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::rows::{Failing, RowFiles, Sides, Splitter};
use super::schemas::{Schemas, Split};
use crate::contract::checklist::Checklist;
use crate::contract::{OnViolation, Severity};
use crate::data::BoundFile;
use crate::data::scan::BatchId;
use crate::engine::local::Options;
use crate::engine::local::ledger::Ledger;
use crate::engine::local::view::View;

pub struct Draft<'a> {
    options: &'a Options,
    /// The rules that are expected to quarantine the rows that fail them, in order.
    rules: Vec<usize>,
    /// Whether a row that fails one of them ends all hope of publishing.
    is_all_or_nothing: bool,
    schemas: Schemas,
    splitter: Splitter,
    files: Mutex<Option<RowFiles>>,
    /// For the workers, which must not wait for `files`.
    is_dropped: AtomicBool,
}

/// Whether the pass that checks a file decodes all its columns.
fn is_read_whole(file: &BoundFile) -> bool {
    let read = file.list.roots().zip(&file.binding.positions);
    read.filter(|(root, position)| position.is_some() && file.binding.has_values(*root)).count()
        == file.file.header.len()
}

fn expected_rules(list: &Checklist, on_violation: OnViolation, options: &Options) -> Vec<usize> {
    let splits = |index: &usize| match &list.rules[*index] {
        rule if rule.kind.is_about_reading() && options.outputs.quarantine.is_some() => true,
        _ if on_violation == OnViolation::Warn => false,
        rule => rule.kind.is_per_row() && rule.severity == Severity::Error && rule.tolerance.is_none(),
    };
    (0..list.rules.len()).filter(splits).collect()
}

fn split_by<'a>(rules: &'a [usize], options: &'a Options) -> Split<'a> {
    Split { rules, valid: options.outputs.valid.as_deref(), quarantine: options.outputs.quarantine.as_deref() }
}

impl<'a> Draft<'a> {
    /// `first` is the first file to be decoded, of a table whose rules each judge a row alone.
    pub fn start(first: &BoundFile, on_violation: OnViolation, options: &'a Options) -> Option<Self> {
        if !is_read_whole(first) {
            return None;
        }
        let (mut ledger, rules) = (Ledger::new(first.list, 0), expected_rules(first.list, on_violation, options));
        ledger.open_file(first);
        let split = split_by(&rules, options);
        let schemas = Schemas::of(&ledger, split).ok()?;
        let (splitter, files) = Splitter::open(&ledger, split, &schemas, options.threads).ok()?;
        let is_all_or_nothing = match on_violation {
            OnViolation::Warn => false,
            OnViolation::Quarantine => split.valid.is_none() || split.quarantine.is_none(),
            OnViolation::Reject => true,
        };
        let (files, is_dropped) = (Mutex::new(Some(files)), AtomicBool::new(false));
        Some(Draft { options, rules, is_all_or_nothing, schemas, splitter, files, is_dropped })
    }

    pub fn is_alive(&self) -> bool {
        !self.is_dropped.load(Relaxed)
    }

    /// A worker's part. `failing` has every rule that fails in the batch.
    pub fn split(&self, view: &View, failing: &Failing) -> Option<Sides> {
        let failing: Vec<_> = failing.iter().filter(|(rule, _)| self.splits_by(*rule)).cloned().collect();
        let is_hopeless = !self.is_alive() || (self.is_all_or_nothing && !failing.is_empty());
        if is_hopeless || !is_read_whole(view.file) { None } else { self.splitter.split(view, &failing).ok() }
    }

    /// Writes what [`Self::split`] gave for a batch that the ledger has just taken in.
    pub fn write(&self, sides: Option<Sides>, ledger: &Ledger, id: BatchId) {
        let mut files = self.files();
        let write = |files: &mut RowFiles| {
            let now = Schemas::of(ledger, split_by(&self.rules, self.options)).ok()?;
            let rows = self.splitter.encode(sides.filter(|_| now == self.schemas)?, ledger.batches.get(&id)?.index);
            files.write(rows.ok()?).ok()
        };
        if files.as_mut().and_then(write).is_none() {
            self.is_dropped.store(true, Relaxed);
            *files = None;
        }
    }

    /// The files, if they are just what reading the table again would write.
    pub fn take(&self, ledger: &Ledger, split: Split, schemas: &Schemas) -> Option<RowFiles> {
        let RowFiles { valid, quarantine } = self.files().take()?;
        let is_as_expected = |rule: &usize| self.splits_by(*rule) == split.rules.binary_search(rule).is_ok();
        let is_right = ledger.broken_row_rules().iter().all(is_as_expected)
            && ledger.columns.all == self.splitter.columns.all
            && (schemas.valid.is_none() || schemas.valid == self.schemas.valid)
            && (schemas.quarantine.is_none() || schemas.quarantine == self.schemas.quarantine);
        is_right.then(|| RowFiles { valid: split.valid.and(valid), quarantine: split.quarantine.and(quarantine) })
    }

    fn splits_by(&self, rule: usize) -> bool {
        self.rules.binary_search(&rule).is_ok()
    }

    fn files(&self) -> MutexGuard<'_, Option<RowFiles>> {
        self.files.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
