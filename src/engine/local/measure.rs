//! The pass that checks a table: every rule on every batch, and then the rules about all of them.

use std::ops::ControlFlow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::filter::Filter;
use super::freshness::newest;
use super::judge::Judge;
use super::keys::{KeyFailures, KeyStore, Question, Side};
use super::ledger::{BatchResult, Hit, Ledger};
use super::output::Draft;
use super::profile::{Profiler, TableProfile};
use super::references::Target;
use super::sql::{ColumnBatch, EarlyAnswers, Listeners, answer_during};
use super::view::View;
use super::{Options, Subject};
use crate::contract::checklist::{Checklist, RuleKind, SlotId};
use crate::contract::{ContractDocument, Metric, OnViolation, Severity, Watched};
use crate::data::scan::{BatchId, Event, Holding, Scan};
use crate::data::tables::inputs::DataInput;
use crate::data::{BoundFile, ReadOptions, notices};
use crate::diagnostics::error::Result;
use crate::diagnostics::text::counted;
use crate::engine::outcome::Tally;

/// A table that has been checked, with what it takes to look at its rows again.
pub struct ValidatedTable<'a> {
    pub list: &'a Checklist<'a>,
    pub inputs: &'a [DataInput],
    pub options: &'a Options,
    pub read: ReadOptions,
    pub filter: Option<Filter<'a>>,
    pub judge: Judge<'a>,
    pub ledger: Ledger<'a>,
    pub key_failures: KeyFailures,
    /// The columns that name a failing row.
    pub row_key: Vec<SlotId>,
    /// `None` unless the run needs one and has read every row.
    pub profile: Option<TableProfile>,
    /// The output rows, if the first pass tried to write them.
    pub draft: Option<Draft<'a>>,
    pub early_answers: EarlyAnswers,
    /// Not every row was read.
    pub partial: bool,
}

/// Checks `subject`, one of `subjects`, against all of `list` but its queries, which it may answer but does not judge.
pub fn validate_table<'a>(
    document: &'a ContractDocument,
    list: &'a Checklist<'a>,
    subject: &'a Subject,
    subjects: &[Subject],
    options: &'a Options,
) -> Result<ValidatedTable<'a>> {
    let (judge, ledger) = (Judge::new(document, list, options.run.now), Ledger::new(list, options.run.max_cases));
    let (inputs, read) = (subject.inputs.files.as_slice(), options.read_for(list.table));
    let mut row_key = list.row_key();
    if !options.run.show_sensitive && row_key.iter().any(|&slot| list.slots[slot].is_sensitive()) {
        row_key.clear();
    }
    let mut table = ValidatedTable {
        list,
        inputs,
        options,
        read,
        filter: Filter::new(list, &options.run)?,
        judge,
        ledger,
        key_failures: KeyFailures::new(),
        row_key,
        profile: None,
        draft: None,
        early_answers: EarlyAnswers::default(),
        partial: options.run.schema_only,
    };
    table.ledger.evidence.warnings.clone_from(&subject.inputs.warnings);
    if options.run.schema_only {
        for input in inputs {
            table.ledger.open_file(&BoundFile::open(input, list, &table.read)?);
        }
    } else {
        let store = KeyStore::new(options.memory_limit);
        let questions = table.questions(&store, document, subject, subjects)?;
        let scan = |listeners: &Listeners| table.scan(&store, &questions, document.contract.on_violation, listeners);
        table.early_answers = answer_during(list, options, scan)?;
        if !table.partial {
            table.settle_keys(store, &questions)?;
            let Ledger { profiler, evidence, .. } = &table.ledger;
            table.profile = options.needs_profile().then(|| profiler.finish(list, evidence.rows));
        }
    }
    table.conclude();
    Ok(table)
}

impl ValidatedTable<'_> {
    /// The rules about keys. The keys that references point at are read here, before the data.
    fn questions(
        &mut self,
        store: &KeyStore,
        document: &ContractDocument,
        own: &Subject,
        subjects: &[Subject],
    ) -> Result<Vec<(usize, Question)>> {
        let (list, mut questions) = (self.list, Vec::new());
        for (index, rule) in list.rules.iter().enumerate() {
            match &rule.kind {
                RuleKind::Unique(_) | RuleKind::UniqueKey(_) => questions.push((index, Question::Repeated)),
                RuleKind::Metric { metric: Metric::Duplicates { .. } | Metric::RepeatedRows { .. }, .. } => {
                    questions.push((index, Question::Surplus))
                }
                RuleKind::References(slots, reference) => match Target::find(
                    reference,
                    [own].into_iter().chain(subjects),
                    &document.contract.tables,
                    self.options,
                ) {
                    Some(target) => {
                        let warnings = target.load(
                            index,
                            reference,
                            &slots.iter().map(|&slot| list.slots[slot].column).collect::<Vec<_>>(),
                            store,
                            self.options,
                        )?;
                        self.ledger.evidence.warnings.extend(warnings);
                        questions.push((index, Question::Dangling));
                    }
                    None => {
                        *self.ledger.tally(index) =
                            Tally::unchecked(format!("it needs --ref {}=FILE", reference.dataset))
                    }
                },
                _ => {}
            }
        }
        Ok(questions)
    }

    fn scan(
        &mut self,
        store: &KeyStore,
        questions: &[(usize, Question)],
        on_violation: OnViolation,
        listeners: &Listeners,
    ) -> Result<()> {
        let ValidatedTable { list, options, judge, ledger, partial, row_key, .. } = self;
        // Any row may yet turn out to repeat a key, so a table that has one is written after its verdict.
        let (may_draft, draft) = (options.outputs.splits_rows() && questions.is_empty(), OnceLock::new());
        let watched: Option<Vec<Watched>> =
            options.needs_profile().then(|| list.slots.iter().map(|slot| Watched::of(slot, list.table)).collect());
        let has_its_cases: Vec<AtomicBool> =
            list.rules.iter().map(|rule| AtomicBool::new(!rule.kind.is_per_row())).collect();
        let stops_run = |rule: &usize| {
            options.fail_fast && list.rules[*rule].severity == Severity::Error && list.rules[*rule].tolerance.is_none()
        };
        let work = |file: &BoundFile, id: BatchId, batch| {
            let view = View::new(file, &batch);
            questions
                .iter()
                .try_for_each(|&(rule, _)| store.add(rule, Side::Checked, id, &view, list.rules[rule].kind.reads()))?;
            let mut result = BatchResult {
                rows: batch.rows(),
                rows_read: batch.rows_read(),
                key_stats: batch.key_stats().clone(),
                profile: watched.as_ref().map(|watched| Profiler::of(&view, watched)).unwrap_or_default(),
                ..BatchResult::default()
            };
            let mut all_failing = Vec::new();
            for (index, rule) in list.rules.iter().enumerate() {
                if let RuleKind::Freshness { column: Some(slot), .. } = rule.kind {
                    (result.newest, result.future) = newest(&view, slot, options.run.now);
                }
                let Some(failing) = judge.failing(&view, index)? else { continue };
                let wanted = if has_its_cases[index].load(Relaxed) { 0 } else { options.run.max_cases };
                let cases = failing
                    .set_indices()
                    .take(wanted)
                    .map(|position| view.case(&rule.kind, position, 0, row_key))
                    .collect();
                result.hits.push(Hit {
                    rule: index,
                    failures: failing.count_set_bits() as u64,
                    rows: view.rows(&rule.kind, &failing),
                    cases,
                    values: view.failing_values(&rule.kind, &failing),
                });
                all_failing.push((index, failing));
            }
            if let Some(grid) = batch.raw.grid() {
                (result.blank_rows, result.doubtful_rows) = (grid.blank_rows, grid.doubtful_rows);
                result.late_encoding = grid.late_encoding;
            }
            result.notices = notices::of_batch(file, &batch, |row| result.hits.iter().any(|hit| hit.rows.value(row)));
            result.layouts =
                batch.columns.iter().map(|array| array.as_ref().map(|array| array.data_type().clone())).collect();
            let draft = draft.get_or_init(|| may_draft.then(|| Draft::start(file, on_violation, options)).flatten());
            let sides = draft.as_ref().and_then(|draft| draft.split(&view, &all_failing));
            Ok((result, sides, listeners.columns().map(|wanted| ColumnBatch::of(&batch, wanted))))
        };
        let is_drafting = || may_draft && draft.get().is_none_or(|draft| draft.as_ref().is_some_and(Draft::is_alive));
        let holding = || match listeners.columns() {
            _ if is_drafting() => Holding::Rows,
            Some(columns) => Holding::Columns(columns),
            None => Holding::Little,
        };
        let scan = Scan {
            holding: &holding,
            label: options.label("checking"),
            filter: self.filter.as_ref().map(|filter| filter as _),
            ..Scan::new(self.inputs, list, &self.read, options.threads)
        };
        scan.run(work, |event| {
            match event {
                Event::File(file) => {
                    ledger.open_file(&file);
                    let has_failed = |rule: usize| {
                        ledger.evidence.tallies[rule].as_ref().is_some_and(|tally| {
                            tally.failures > 0 && !matches!(list.rules[rule].kind, RuleKind::Metric { .. })
                        })
                    };
                    *partial = (0..list.rules.len()).filter(stops_run).any(has_failed);
                }
                Event::Batch(id, (result, sides, columns)) => {
                    let hit: Vec<usize> = result
                        .hits
                        .iter()
                        .map(|hit| hit.rule)
                        .filter(|&rule| list.rules[rule].kind.is_per_row())
                        .collect();
                    ledger.add_batch(id, result)?;
                    if let Some(columns) = columns {
                        listeners.hear(columns, ledger);
                    }
                    if let Some(Some(draft)) = draft.get() {
                        draft.write(sides, ledger, id);
                    }
                    hit.iter().for_each(|&rule| {
                        has_its_cases[rule].store(ledger.tally(rule).cases.len() >= options.run.max_cases, Relaxed)
                    });
                    *partial = hit.iter().any(stops_run);
                }
            }
            Ok(if *partial { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        self.draft = draft.into_inner().flatten().filter(|_| !self.partial);
        Ok(())
    }

    fn settle_keys(&mut self, store: KeyStore, questions: &[(usize, Question)]) -> Result<()> {
        if questions.is_empty() {
            return Ok(());
        }
        self.key_failures = store.settle(questions, self.options.threads)?;
        for (&(rule, id), failing) in &self.key_failures {
            self.ledger.tally(rule).failures += failing.count_set_bits() as u64;
            if let Some(place) = self.ledger.batches.get_mut(&id) {
                place.has_failures = true;
                if self.list.rules[rule].kind.reads().iter().all(|&slot| self.list.slots[slot].parent.is_none()) {
                    self.ledger.spreads[rule].add(place.overall, failing);
                }
            }
        }
        for (rule, examples) in self.key_examples()? {
            self.ledger.tally(rule).cases = examples.cases;
            self.ledger.failing_values[rule] = examples.values;
        }
        Ok(())
    }

    /// The rules about the table as a whole, and what is left unchecked when rows were not read.
    fn conclude(&mut self) {
        self.ledger.close();
        self.ledger.evidence.stopped_early = self.partial;
        let (run_options, rows) = (&self.options.run, self.ledger.evidence.rows);
        let unread =
            if run_options.schema_only { "--schema-only reads no rows" } else { "--fail-fast stopped the run" };
        for (index, rule) in self.list.rules.iter().enumerate() {
            let Some(mut tally) = self.ledger.evidence.tallies[index].take() else { continue };
            tally.unchecked = tally.unchecked.or_else(|| self.judge.unchecked(index));
            let is_of_header = matches!(
                rule.kind,
                RuleKind::NamesUnique
                    | RuleKind::NoUndeclared
                    | RuleKind::Ordered
                    | RuleKind::Present
                    | RuleKind::StoredType(_)
            );
            let saw_every_header = self.ledger.evidence.files.len() == self.inputs.len();
            tally.spread = if rule.kind.is_per_row() { self.ledger.spreads[index].finish(rows) } else { Vec::new() };
            tally.failing_values = self.ledger.failing_values[index].summary();
            self.ledger.evidence.tallies[index] = Some(match rule.kind {
                RuleKind::Metric { .. } if self.partial => Tally::unchecked(tally.unchecked.unwrap_or(unread.into())),
                RuleKind::Metric { percent, conditions, .. } if let Some(reason) = tally.unchecked.clone() => {
                    Tally::metric_so_far(tally.failures, rows, percent, conditions, reason)
                }
                _ if self.partial && !(is_of_header && saw_every_header) => {
                    Tally { unchecked: Some(unread.into()), ..tally }
                }
                RuleKind::Metric { metric, percent, conditions, .. } => Tally::metric(
                    if *metric == Metric::Rows { rows } else { tally.failures },
                    rows,
                    percent,
                    conditions,
                ),
                RuleKind::Drift(_) if self.options.baseline.is_empty() => Tally::unchecked("it needs --baseline"),
                RuleKind::RowCount { min, max } => Tally::row_count(rows, min, max),
                RuleKind::Freshness { max_age, column } => self.freshness(max_age, column, tally),
                _ => tally,
            });
        }
        if let [only] = self.inputs {
            let cases = self.ledger.evidence.tallies.iter_mut().flatten().flat_map(|tally| &mut tally.cases);
            cases.for_each(|case| _ = case.file.get_or_insert_with(|| only.input.name.clone()));
        }
        if rows == 0 && !self.partial && self.list.table.sla.min_rows.is_none() {
            let cause = if self.filter.is_some() { "--where chose no rows" } else { "the data has no rows" };
            self.ledger.evidence.warnings.push(cause.to_owned() + "; `sla: {row_count: {min: 0}}` allows that");
        }
    }

    fn freshness(&mut self, max_age: i128, column: Option<SlotId>, tally: Tally) -> Tally {
        let (run_options, warnings) = (&self.options.run, &mut self.ledger.evidence.warnings);
        match (column.filter(|_| tally.unchecked.is_none()), run_options.delivered_at) {
            (Some(slot), _) => {
                if self.ledger.future > 0 {
                    warnings.push(format!(
                        "`{}` has {} later than now, which freshness leaves out",
                        self.list.slots[slot].path,
                        counted(self.ledger.future, "value")
                    ));
                }
                Tally::freshness(self.ledger.newest, run_options.now, max_age)
            }
            (None, Some(delivered)) => {
                warnings.extend(
                    (delivered > run_options.now)
                        .then(|| "--delivered-at is later than now, so it does not count".into()),
                );
                Tally::freshness(
                    Some(delivered).filter(|delivered| *delivered <= run_options.now),
                    run_options.now,
                    max_age,
                )
            }
            (None, None) => {
                Tally::unchecked(tally.unchecked.unwrap_or("it needs `sla.freshness_column` or --delivered-at".into()))
            }
        }
    }
}
