//! The SQL engine: the rules run where the data is, and only counts and a few examples come back.
//!
//! A [`Connection`] opens a source and runs queries, on Spark or through ADBC. `view` gives the source the contract's
//! names, `steps` says what each rule needs measured, and `measure` asks for all of that at once.

#[cfg(feature = "data")]
pub mod adbc;
mod connection;
mod examples;
mod measure;
mod queries;
#[cfg(feature = "spark")]
pub mod spark;
mod steps;
mod stored;
mod view;

use std::path::Path;

pub use self::connection::Connection;
use self::view::View;
use super::Engine;
use super::outcome::{Evidence, Outcome, RunOptions};
use super::staged::Staged;
use crate::contract::checklist::{Checklist, RuleKind};
use crate::contract::{ContractDocument, Table};
use crate::diagnostics::error::Result;

pub struct SqlEngine<'a> {
    pub connection: Box<dyn Connection>,
    /// The tables under test.
    pub subjects: Vec<Subject<'a>>,
    /// The other datasets that a reference or a query may read.
    pub references: Vec<Dataset<'a>>,
    pub options: RunOptions,
    /// For the report.
    pub warnings: Vec<String>,
}

/// A table of the contract, with its data.
pub struct Subject<'a> {
    pub table: &'a Table,
    /// A table's name or, on Spark, a path.
    pub source: String,
}

#[derive(Clone)]
pub struct Dataset<'a> {
    /// What the contract's rules call it.
    pub name: &'a str,
    pub source: &'a str,
    /// What a contract says of it, if any does.
    pub table: Option<&'a Table>,
}

impl Engine for SqlEngine<'_> {
    fn files(&self) -> Vec<&Path> {
        self.connection.file().into_iter().collect()
    }

    fn validate(&self, document: &ContractDocument) -> Result<Staged> {
        let mut outcome = Outcome::new(document, &self.options);
        outcome.warnings.extend(self.warnings.iter().cloned());
        for subject in &self.subjects {
            let list = Checklist::new(subject.table);
            outcome.add(document, &list, self.measure(&list, &subject.source)?, &self.options)?;
        }
        outcome.conclude(document.contract.on_violation, false, &self.options);
        Ok(outcome.into())
    }
}

impl SqlEngine<'_> {
    fn measure(&self, list: &Checklist, source: &str) -> Result<Evidence> {
        let connection = &*self.connection;
        let view = View::new(connection, connection.open(source, true)?, list)?;
        let siblings = self.subjects.iter().map(|subject| Dataset {
            name: &subject.table.name,
            source: &subject.source,
            table: Some(subject.table),
        });
        let datasets: Vec<Dataset> = self.references.iter().cloned().chain(siblings).collect();
        let mut others: Vec<(&str, View)> = Vec::new();
        for name in datasets_read(list) {
            let is_new = !list.table.is_called(name) && others.iter().all(|(known, _)| *known != name);
            if let Some(dataset) = datasets.iter().find(|dataset| is_new && dataset.is_called(name)) {
                others.push((name, View::of_dataset(connection, dataset)?));
            }
        }
        measure::run(connection, list, &view, &others, &self.options)
    }
}

impl Dataset<'_> {
    /// A namespace may be left out of `--ref`.
    fn is_called(&self, name: &str) -> bool {
        name.eq_ignore_ascii_case(self.name)
            || name.rsplit_once('.').is_some_and(|(_, last)| last == self.name)
            || self.table.is_some_and(|table| table.is_called(name))
    }
}

/// The name of each dataset that a reference or a query reads.
fn datasets_read<'a>(list: &Checklist<'a>) -> Vec<&'a str> {
    let mut names = Vec::new();
    for rule in &list.rules {
        match rule.kind {
            RuleKind::References(_, target) => names.push(target.dataset.as_str()),
            RuleKind::Query(query, _) => names.extend(query.tables.iter().map(String::as_str)),
            _ => {}
        }
    }
    names
}
