//! `validate --engine spark`: the rules run on a cluster, and only counts and a few examples come back.

// The client's error type is large, and passes through the closures that call it.
#![allow(clippy::result_large_err)]

mod cluster;
mod examples;
mod measure;
mod source;
mod stored;
mod view;

use crate::contract::Table;
use crate::contract::checklist::Checklist;
use crate::diagnostics::error::Result;
use crate::engine::outcome::{Evidence, RunOptions};

pub struct Job<'a> {
    /// `sc://HOST:PORT`, perhaps with a token.
    pub remote: &'a str,
    /// A table's name, or a path as the cluster sees it.
    pub source: &'a str,
    pub input_format: Option<&'a str>,
    /// The name and source of each dataset that a reference or a query may read.
    pub references: &'a [(String, String)],
    /// All of the contract's tables.
    pub tables: &'a [Table],
    /// How long the server may stay silent.
    pub timeout: std::time::Duration,
}

pub fn validate(job: &Job, list: &Checklist, terms: &RunOptions) -> Result<Evidence> {
    let hides_values = !terms.show_sensitive && list.slots.iter().any(|slot| slot.classified);
    let cluster = cluster::Cluster::connect(job, hides_values)?;
    let view = view::View::create(&cluster, job, list)?;
    measure::run(&cluster, &view, list, job.tables, terms)
}
