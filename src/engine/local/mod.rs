//! The local engine: checks data on this machine against a contract, on Polars.

mod drift;
mod filter;
mod frame;
mod freshness;
mod judge;
mod keys;
mod ledger;
pub mod measure;
pub mod output;
mod profile;
mod publish;
mod references;
pub mod revisit;
mod spread;
pub mod sql;
mod value_counts;
mod value_rule;
pub mod view;

use self::drift::baseline::Baseline;
use self::measure::validate_table;
use self::output::{OutputFormat, Outputs};
use super::outcome::conceal::conceal_in_rule_names;
use super::outcome::{Outcome, RunOptions};
use super::staged::Staged;
use crate::contract::checklist::Checklist;
use crate::contract::{ContractDocument, Table};
use crate::data::ReadOptions;
use crate::data::tables::inputs::Inputs;
use crate::data::write::atomic::AtomicFile;
use crate::diagnostics::error::{Error, Result};

pub const DEFAULT_MEMORY_LIMIT: u64 = 256 << 20;

#[derive(Clone)]
pub struct Options {
    pub run: RunOptions,
    /// Its `csv` holds flags, which override the contract.
    pub read: ReadOptions,
    /// The data of other datasets, by name.
    pub references: Vec<(String, Inputs)>,
    /// What their own contracts say of those among `references` that have one, under the same names.
    pub declared_tables: Vec<(String, Table)>,
    pub outputs: Outputs,
    /// The profiles to compare the data with, as files or folders.
    pub baseline: Vec<std::path::PathBuf>,
    pub fail_fast: bool,
    /// The bytes that keys may take before they spill.
    pub memory_limit: u64,
    pub threads: usize,
    pub shows_progress: bool,
}

impl Options {
    /// A plain run on all cores, which writes nothing.
    pub fn new(run_options: RunOptions) -> Self {
        let threads = std::thread::available_parallelism().map_or(1, usize::from);
        Options {
            run: run_options,
            read: ReadOptions::default(),
            references: Vec::new(),
            declared_tables: Vec::new(),
            outputs: Outputs::default(),
            baseline: Vec::new(),
            fail_fast: false,
            memory_limit: DEFAULT_MEMORY_LIMIT,
            threads,
            shows_progress: true,
        }
    }

    pub fn read_for(&self, table: &Table) -> ReadOptions {
        let whole_header = self.read.whole_header || self.outputs.splits_rows();
        ReadOptions { whole_header, threads: self.threads, ..self.read.for_table(table) }
    }

    /// What its own contract says of the dataset that [`Self::references`] calls `name`.
    pub fn declared_table(&self, name: &str) -> Option<&Table> {
        self.declared_tables.iter().find(|(known, _)| known == name).map(|(_, table)| table)
    }

    fn needs_profile(&self) -> bool {
        self.outputs.profile.is_some() || !self.baseline.is_empty()
    }

    fn label(&self, label: &'static str) -> Option<&'static str> {
        self.shows_progress.then_some(label)
    }
}

/// A table of the contract, with its data.
pub struct Subject<'a> {
    pub table: &'a Table,
    pub inputs: Inputs,
}

pub struct LocalEngine<'a> {
    pub subjects: Vec<Subject<'a>>,
    pub options: Options,
}

impl super::Engine for LocalEngine<'_> {
    fn files(&self) -> Vec<&std::path::Path> {
        let referenced = self.options.references.iter().map(|(_, inputs)| inputs);
        self.subjects.iter().map(|subject| &subject.inputs).chain(referenced).flat_map(Inputs::paths).collect()
    }

    fn validate(&self, document: &ContractDocument) -> Result<Staged> {
        run(document, &self.subjects, &self.options)
    }
}

/// `subjects` is not empty.
pub fn run(document: &ContractDocument, subjects: &[Subject], options: &Options) -> Result<Staged> {
    document.refuse_sql_mistakes()?;
    if subjects.len() > 1 && options.outputs.splits_rows() {
        return Err(Error::usage("--valid-out and --quarantine-out take the rows of one table")
            .help("validate one table at a time, and give the others with --ref"));
    }
    // An output that cannot be written should be known before the long part.
    for path in options.outputs.paths() {
        OutputFormat::of(path)?;
        AtomicFile::create(path)?;
    }
    let baseline = Baseline::open(&options.baseline, options.outputs.profile.as_deref(), &document.contract)?;
    if let Some(path) = &options.outputs.profile {
        AtomicFile::create(path)?;
    }
    let mut lists: Vec<Checklist> = subjects.iter().map(|subject| Checklist::new(subject.table)).collect();
    lists.iter_mut().for_each(|list| conceal_in_rule_names(list, document));
    if !options.baseline.is_empty() {
        lists.iter_mut().for_each(Checklist::add_drift);
    }
    let mut tables = lists
        .iter()
        .zip(subjects)
        .map(|(list, subject)| validate_table(document, list, subject, subjects, options))
        .collect::<Result<Vec<_>>>()?;
    sql::run_queries(document, &mut tables)?;
    if !options.baseline.is_empty() {
        tables.iter_mut().for_each(|table| drift::compare(table, &baseline));
    }
    let mut outcome = Outcome::new(document, &options.run);
    if options.run.filter.is_some() {
        outcome.skipped_files = Some(subjects.iter().map(|subject| subject.inputs.skipped.len()).sum());
    }
    tables
        .iter()
        .try_for_each(|table| outcome.add(document, table.list, table.ledger.evidence.clone(), &options.run))?;
    publish::conclude(outcome, &tables, &document.contract)
}
