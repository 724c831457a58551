//! The running account of a table: what its files' headers and batches have shown so far, in row order.

use std::collections::{BTreeMap, HashMap};

use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;

use super::output::{Columns, widen};
use super::profile::Profiler;
use super::spread::Spread;
use super::value_counts::ValueCounts;
use crate::contract::checklist::{Checklist, RuleKind, SlotId};
use crate::data::notices::{self, Notice, NoticeLog};
use crate::data::scan::BatchId;
use crate::data::typing::json_key_stats::{Absence, JsonKeyStats};
use crate::data::{BoundFile, Format};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::counted;
use crate::engine::outcome::{Case, Evidence, FileSummary, Tally};

/// What a worker found in one batch.
#[derive(Default)]
pub struct BatchResult {
    pub rows: usize,
    /// With those that `--where` left out.
    pub rows_read: usize,
    pub hits: Vec<Hit>,
    pub profile: Profiler,
    /// The latest instant of the freshness column that is not after now, and how many are after it.
    pub newest: Option<i128>,
    pub future: u64,
    pub key_stats: JsonKeyStats,
    pub doubtful_rows: u64,
    pub blank_rows: u64,
    pub late_encoding: Option<&'static str>,
    pub notices: Vec<Notice>,
    /// The layout of each of the table's own columns.
    pub layouts: Vec<Option<DataType>>,
}

/// One rule's failures in one batch.
pub struct Hit {
    pub rule: usize,
    pub failures: u64,
    pub rows: BooleanBuffer,
    /// Their `index` counts from the start of the batch.
    pub cases: Vec<Case>,
    pub values: ValueCounts,
}

#[derive(Debug, Clone, Copy)]
pub struct BatchPlace {
    /// The first row's index in its file, and among all the files.
    pub index: u64,
    pub overall: u64,
    pub rows: usize,
    pub has_failures: bool,
}

pub struct Ledger<'a> {
    pub list: &'a Checklist<'a>,
    max_cases: usize,
    pub evidence: Evidence,
    /// By rule: where its failures fall, and which values they are.
    pub spreads: Vec<Spread>,
    pub failing_values: Vec<ValueCounts>,
    pub profiler: Profiler,
    pub batches: BTreeMap<BatchId, BatchPlace>,
    pub newest: Option<i128>,
    pub future: u64,
    /// For each of the table's own columns, a layout that holds every batch's values.
    pub layouts: Vec<Option<DataType>>,
    pub has_only_typed_files: bool,
    /// Every column that any file has, for outputs.
    pub columns: Columns,
    /// Why a slot has no values in some file.
    pub gaps: HashMap<SlotId, String>,
    /// A JSON field inside a struct that the contract does not declare.
    pub undeclared_field: Option<String>,
    current: CurrentFile,
    notices: NoticeLog,
    /// Each warning, with the first file that gave it and how many did.
    warnings: Vec<(String, String, u64)>,
    warning_places: HashMap<String, usize>,
}

#[derive(Default)]
struct CurrentFile {
    rows_read: u64,
    blank_rows: u64,
    encoding: Option<&'static str>,
    doubtful_rows: u64,
    key_stats: JsonKeyStats,
}

impl<'a> Ledger<'a> {
    pub fn new(list: &'a Checklist<'a>, max_cases: usize) -> Self {
        Ledger {
            list,
            max_cases,
            evidence: Evidence { tallies: vec![None; list.rules.len()], ..Evidence::default() },
            spreads: vec![Spread::default(); list.rules.len()],
            failing_values: vec![ValueCounts::default(); list.rules.len()],
            profiler: Profiler::default(),
            batches: BTreeMap::new(),
            newest: None,
            future: 0,
            layouts: vec![None; list.table.columns.len()],
            has_only_typed_files: true,
            columns: Columns::default(),
            gaps: HashMap::new(),
            undeclared_field: None,
            current: CurrentFile::default(),
            notices: NoticeLog::default(),
            warnings: Vec::new(),
            warning_places: HashMap::new(),
        }
    }

    pub fn tally(&mut self, rule: usize) -> &mut Tally {
        self.evidence.tallies[rule].get_or_insert_default()
    }

    /// The rules that rows have failed.
    pub fn broken_row_rules(&self) -> Vec<usize> {
        let is_broken = |rule: &usize| {
            let has_failures = self.evidence.tallies[*rule].as_ref().is_some_and(|tally| tally.failures > 0);
            has_failures && self.list.rules[*rule].kind.is_per_row()
        };
        (0..self.list.rules.len()).filter(is_broken).collect()
    }

    pub fn open_file(&mut self, file: &BoundFile) {
        self.close_file();
        let (list, binding, name) = (self.list, &file.binding, &file.file.name);
        let mut detected = file.file.detected.clone();
        self.notices.add(name, &mut detected, notices::of_header(file));
        self.evidence.files.push(FileSummary {
            file: name.clone(),
            format: file.file.format.name().into(),
            rows: 0,
            detected,
        });
        self.columns.add(file);
        self.has_only_typed_files &= file.file.format.is_typed();
        binding.warnings.iter().for_each(|warning| self.warn(name, warning.clone()));
        for slot in list.slot_ids().filter(|&slot| !binding.has_values(slot)) {
            self.gaps.entry(slot).or_insert_with(|| binding.gap(list, name, slot));
        }
        crate::engine::header::record(binding, list, name, file.file.format.is_typed(), &mut self.evidence.tallies);
    }

    pub fn add_batch(&mut self, id: BatchId, result: BatchResult) -> Result<()> {
        let Some(file) = self.evidence.files.last_mut() else { return Ok(()) };
        let place = BatchPlace {
            index: self.current.rows_read,
            overall: self.evidence.rows,
            rows: result.rows,
            has_failures: !result.hits.is_empty(),
        };
        self.current.rows_read += result.rows_read as u64;
        file.rows += result.rows as u64;
        let name = file.file.clone();
        self.notices.add(&name, &mut file.detected, result.notices);
        self.evidence.rows += result.rows as u64;
        self.batches.insert(id, place);
        self.profiler.merge(result.profile);
        for hit in result.hits {
            self.failing_values[hit.rule].merge(hit.values);
            self.spreads[hit.rule].add(place.overall, &hit.rows);
            let tally = self.evidence.tallies[hit.rule].get_or_insert_default();
            tally.failures += hit.failures;
            let cases = hit.cases.into_iter().take(self.max_cases.saturating_sub(tally.cases.len()));
            tally.cases.extend(cases.map(|case| Case {
                index: case.index.map(|row| place.index + row),
                file: Some(name.clone()),
                ..case
            }));
        }
        (self.newest, self.future) = (self.newest.max(result.newest), self.future + result.future);
        self.layouts.iter_mut().zip(result.layouts).for_each(|(known, layout)| widen(known, layout));
        self.current.key_stats.merge(result.key_stats);
        self.current.doubtful_rows += result.doubtful_rows;
        self.current.blank_rows += result.blank_rows;
        match (self.current.encoding, result.late_encoding) {
            (Some(one), Some(other)) if one != other => {
                Err(Error::engine(format!("{name}: one part of it is {one} and another is {other}"))
                    .help("save it in one encoding, or pin `csv.encoding` to see the rows that differ"))
            }
            (known, found) => {
                self.current.encoding = known.or(found);
                Ok(())
            }
        }
    }

    fn close_file(&mut self) {
        let CurrentFile { blank_rows, doubtful_rows, encoding, key_stats, rows_read: _ } =
            std::mem::take(&mut self.current);
        let Some(file) = self.evidence.files.last_mut() else { return };
        file.detected.extend(encoding.map(|encoding| format!("encoding {}", encoding.to_lowercase())));
        let what = if file.format == Format::Json.name() { "blank line" } else { "blank row" };
        file.detected.extend((blank_rows > 0).then(|| format!("{} skipped", counted(blank_rows, what))));
        let name = file.file.clone();
        if doubtful_rows > 0 && self.list.table.columns.iter().any(|column| !column.nullable) {
            self.warn(
                &name,
                "it ends in rows of bare delimiters, which were taken for padding and not for rows of nulls".into(),
            );
        }
        self.record_json_keys(&name, &key_stats);
    }

    fn record_json_keys(&mut self, file: &str, key_stats: &JsonKeyStats) {
        let list = self.list;
        let fail = |ledger: &mut Self, rule: Option<usize>, name: &str| {
            rule.into_iter()
                .for_each(|rule| ledger.tally(rule).fail(Case { file: Some(file.into()), ..Case::of(name) }));
        };
        for path in key_stats.undeclared_fields(&list.slots) {
            fail(self, list.rules.iter().position(|rule| matches!(rule.kind, RuleKind::NoUndeclared)), &path);
            self.undeclared_field.get_or_insert(path);
        }
        for (slot, absence) in key_stats.absences(list) {
            let path = &list.slots[slot].path;
            let reason = match absence {
                Absence::Missing => {
                    fail(self, list.rules.iter().position(|rule| matches!(rule.kind, RuleKind::Present)), path);
                    format!("`{path}` is absent")
                }
                Absence::Unchecked(reason) => {
                    self.warn(file, reason.clone());
                    reason
                }
            };
            let is_within = |&inner: &SlotId| {
                std::iter::successors(Some(inner), |&at| list.slots[at].parent.map(|(parent, _)| parent))
                    .any(|at| at == slot)
            };
            for (rule, tally) in list.rules.iter().zip(&mut self.evidence.tallies) {
                if let Some(tally) = tally.as_mut().filter(|_| rule.kind.reads().iter().any(is_within)) {
                    tally.unchecked.get_or_insert_with(|| format!("in {file}, {reason}"));
                }
            }
        }
    }

    fn warn(&mut self, file: &str, warning: String) {
        let place = *self.warning_places.entry(warning.clone()).or_insert(self.warnings.len());
        match self.warnings.get_mut(place) {
            Some(known) => known.2 += 1,
            None => self.warnings.push((warning, file.into(), 1)),
        }
    }

    pub fn close(&mut self) {
        self.close_file();
        for (warning, file, files) in std::mem::take(&mut self.warnings) {
            let others = if files > 1 { format!(" and {}", counted(files - 1, "other file")) } else { String::new() };
            self.evidence.warnings.push(format!("{file}{others}: {warning}"));
        }
        self.evidence.warnings.append(&mut self.notices.warnings);
        self.evidence.hints.append(&mut self.notices.hints);
    }
}
