//! Later passes over a table that has been checked, now that the verdict on each key is known.
//!
//! The first pass keeps no rows. So the examples of a duplicate key, the whole list of failures and the
//! rows to publish all come from reading again, and only the pieces that hold them.

use std::collections::{BTreeMap, HashSet};
use std::ops::ControlFlow;

use arrow_buffer::BooleanBuffer;

use super::measure::ValidatedTable;
use super::value_counts::ValueCounts;
use super::view::View;
use crate::contract::checklist::{RuleKind, SlotId};
use crate::data::scan::{BatchId, Event, Holding, Scan};
use crate::diagnostics::error::{Error, Result};
use crate::engine::outcome::Case;

/// With more duplicates than this, finding the commonest is not worth reading them all again.
const MOST_DUPLICATES_COUNTED: u64 = 100_000;

/// What a report shows of one key rule's failures.
#[derive(Default)]
pub(super) struct KeyExamples {
    pub cases: Vec<Case>,
    pub values: ValueCounts,
}

pub struct Revisit<'a> {
    /// The rules whose failures are wanted.
    pub rules: &'a [usize],
    /// The slots to read besides those rules'.
    pub slots: &'a [SlotId],
    /// Only the pieces that hold these batches; `None` for all.
    pub only: Option<&'a [BatchId]>,
    /// Decode undeclared columns too.
    pub everything: bool,
    pub holding: Holding<'a>,
    pub label: &'static str,
}

pub struct Revisited<'a> {
    pub view: View<'a>,
    pub id: BatchId,
    /// The index of the batch's first row in its file.
    pub first_index: u64,
    /// Each wanted rule that fails here, and where.
    pub failing: Vec<(usize, BooleanBuffer)>,
}

impl Revisited<'_> {
    /// Each failing rule with its first cases here, which do not name their file.
    pub fn cases(&self, most: usize) -> Vec<(usize, Vec<Case>)> {
        let cases = |rule: usize, failing: &BooleanBuffer| {
            failing
                .set_indices()
                .take(most)
                .map(|position| self.view.case(&self.view.file.list.rules[rule].kind, position, self.first_index, &[]))
                .collect()
        };
        self.failing.iter().map(|(rule, failing)| (*rule, cases(*rule, failing))).collect()
    }
}

impl ValidatedTable<'_> {
    pub fn revisit<T: Send>(
        &self,
        plan: &Revisit,
        work: impl Fn(Revisited) -> Result<T> + Sync,
        mut consume: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let mut roots = vec![plan.everything; self.list.table.columns.len()];
        plan.rules
            .iter()
            .flat_map(|&rule| self.list.rules[rule].kind.reads())
            .chain(plan.slots)
            .for_each(|&slot| roots[self.list.slots[slot].root] = true);
        let wanted: Vec<BatchId> =
            plan.only.map_or_else(|| self.ledger.batches.keys().copied().collect(), <[_]>::to_vec);
        let Some(&last) = wanted.iter().max() else { return Ok(()) };
        let visited: HashSet<_> = wanted.iter().flat_map(|id| [(id.file, None), (id.file, Some(id.piece))]).collect();
        let visits = |file, piece| visited.contains(&(file, piece)) || (file == last.file && piece > Some(last.piece));
        let label = self.options.label(plan.label);
        let holding = || plan.holding;
        let scan = Scan {
            roots,
            holding: &holding,
            everything: plan.everything,
            visits: &visits,
            label,
            filter: self.filter.as_ref().map(|filter| filter as _),
            ..Scan::new(self.inputs, self.list, &self.read, self.options.threads)
        };
        let changed = |file: usize| {
            Error::engine(format!("{}: it changed while cvc was reading it", self.inputs[file].input.name))
                .help("run again once it is complete")
        };
        let (batches, key_failures, judge) = (&self.ledger.batches, &self.key_failures, &self.judge);
        let mut finished = false;
        scan.run(
            |file, id, batch| {
                if id > last {
                    return Ok(None);
                }
                let place =
                    batches.get(&id).filter(|place| place.rows == batch.rows()).ok_or_else(|| changed(id.file))?;
                let (view, mut failing) = (View::new(file, &batch), Vec::new());
                for &rule in plan.rules.iter().filter(|_| place.has_failures) {
                    failing.extend(
                        judge
                            .failing(&view, rule)?
                            .or_else(|| key_failures.get(&(rule, id)).cloned())
                            .map(|mask| (rule, mask)),
                    );
                }
                work(Revisited { view, id, first_index: place.index, failing }).map(Some)
            },
            |event| {
                if let Event::Batch(id, Some(result)) = event {
                    consume(result)?;
                    finished = id == last;
                }
                Ok(if finished { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
            },
        )?;
        if finished { Ok(()) } else { Err(changed(last.file)) }
    }

    /// Calls `visit` with every failure of a row: its rule, its file's place among the inputs, and its case.
    /// They come in the order of their batches, and within a batch by rule.
    pub fn each_failure(&self, mut visit: impl FnMut(usize, usize, Vec<Case>) -> Result<()>) -> Result<()> {
        let only: Vec<BatchId> =
            self.ledger.batches.iter().filter(|(_, place)| place.has_failures).map(|(id, _)| *id).collect();
        let plan = Revisit {
            rules: &self.ledger.broken_row_rules(),
            slots: &[],
            only: Some(&only),
            everything: false,
            holding: Holding::Rows,
            label: "listing failures",
        };
        self.revisit(
            &plan,
            |batch| Ok((batch.id.file, batch.cases(usize::MAX))),
            |(file, rules)| rules.into_iter().try_for_each(|(rule, cases)| visit(rule, file, cases)),
        )
    }

    /// The first cases and the commonest values of each key rule that failed.
    pub(super) fn key_examples(&self) -> Result<BTreeMap<usize, KeyExamples>> {
        let most = self.options.run.max_cases;
        let counts_values = |rule: usize| {
            let failures = self.ledger.evidence.tallies[rule].as_ref().map_or(0, |tally| tally.failures);
            matches!(self.list.rules[rule].kind, RuleKind::References(..)) || failures <= MOST_DUPLICATES_COUNTED
        };
        // For each rule, the failures before each batch.
        let (mut so_far, mut earlier, mut only) = (BTreeMap::<usize, usize>::new(), BTreeMap::new(), Vec::new());
        for (&(rule, id), failing) in &self.key_failures {
            if self.list.rules[rule].kind.is_per_row() {
                let so_far = so_far.entry(rule).or_default();
                only.extend((*so_far < most || counts_values(rule)).then_some(id));
                earlier.insert((rule, id), *so_far);
                *so_far += failing.count_set_bits();
            }
        }
        let rules: Vec<usize> = so_far.into_keys().collect();
        let label = "finding examples";
        let plan = Revisit {
            rules: &rules,
            slots: &self.row_key,
            only: Some(&only),
            everything: false,
            holding: Holding::Little,
            label,
        };
        let of_batch = |batch: &Revisited, rule: usize, failing: &BooleanBuffer| {
            let (kind, file) = (&self.list.rules[rule].kind, &self.inputs[batch.id.file].input.name);
            let case = |position| Case {
                file: Some(file.clone()),
                ..batch.view.case(kind, position, batch.first_index, &self.row_key)
            };
            let wanted = earlier.get(&(rule, batch.id)).map_or(0, |earlier| most.saturating_sub(*earlier));
            KeyExamples {
                cases: failing.set_indices().take(wanted).map(case).collect(),
                values: if counts_values(rule) {
                    batch.view.failing_values(kind, failing)
                } else {
                    ValueCounts::default()
                },
            }
        };
        let mut all = BTreeMap::<usize, KeyExamples>::new();
        self.revisit(
            &plan,
            |batch| Ok(batch.failing.iter().map(|(rule, failing)| (*rule, of_batch(&batch, *rule, failing))).collect()),
            |found: Vec<(usize, KeyExamples)>| {
                for (rule, examples) in found {
                    let known = all.entry(rule).or_default();
                    known.cases.extend(examples.cases);
                    known.values.merge(examples.values);
                }
                Ok(())
            },
        )?;
        Ok(all)
    }
}
