//! `cvc run`: validates the datasets of `cvc.toml`, and publishes the valid rows of all of them or of none.

mod dataset;
mod links;
mod page;
mod pending;
mod report;
mod verdict;

use std::path::{Path, PathBuf};

pub use dataset::{DataSource, Dataset, Settings};
pub use pending::Pending;
pub use verdict::RunReport;

use self::links::Links;
use self::verdict::DatasetVerdict;
use super::config::Config;
use crate::contract::diagnostics::Invalid;
use crate::contract::{ContractDocument, Table};
use crate::data::write::atomic::refuse_overwrite;
use crate::diagnostics::error::{Error, Result};

/// What the command line asks of the whole run.
pub struct Request {
    /// The datasets to check. Without any, all are.
    pub names: Vec<String>,
    /// What `--ref` gives.
    pub references: Vec<(String, String)>,
    pub report_file: Option<PathBuf>,
    pub fail_on_warning: bool,
}

/// The validation of one dataset.
pub struct Job<'a> {
    pub document: &'a ContractDocument,
    pub settings: &'a Settings,
    /// The other data that its rules read, as `--ref` gives it.
    pub references: Vec<(String, String)>,
    /// The `remote` of each of those that is a dataset of cvc.toml.
    pub reference_remotes: Vec<(String, Option<String>)>,
    /// What their own contracts say of those, under the same names.
    pub declared_tables: Vec<(String, Table)>,
}

/// A dataset between its check and its publication.
struct Checked<'a> {
    dataset: &'a Dataset,
    /// The other datasets that its rules read.
    reads: Vec<&'a Dataset>,
    result: Result<Pending>,
}

pub fn datasets(config: &Config) -> Result<Vec<Dataset>> {
    let help = "list each under [[datasets]] in cvc.toml, with its `contract` and its `data`";
    match &config.file {
        None => Err(Error::usage("found no cvc.toml, so there is no dataset to check").help(help)),
        Some(file) if config.datasets.is_empty() => {
            Err(Error::usage(format!("{}: there is no dataset to check", file.display())).help(help))
        }
        Some(_) => Ok(config.datasets.iter().map(Dataset::load).collect()),
    }
}

/// A mistake in the request or in cvc.toml is an error before any data is read. A dataset that cannot be checked is
/// not: it has that as its verdict, and the others are still checked.
pub fn run(
    datasets: &[Dataset],
    request: &Request,
    mut validate: impl FnMut(Job) -> Result<Pending>,
) -> Result<RunReport> {
    let chosen = choose(datasets, &request.names)?;
    let settings = chosen.iter().map(|dataset| dataset.settings.as_ref().map_err(Clone::clone));
    let settings = settings.collect::<Result<Vec<_>>>()?;
    links::refuse_unused(&request.references, &chosen)?;
    let outputs: Vec<&Path> =
        settings.iter().flat_map(|its| its.outputs()).chain(request.report_file.as_deref()).collect();
    refuse_overwrite(&outputs, named_files(datasets))?;

    let mut checked = Vec::new();
    for (dataset, settings) in chosen.into_iter().zip(settings) {
        let mut reads = Vec::new();
        let result = Links::of(dataset, datasets, &request.references).and_then(|links| {
            reads.extend(links.targets.iter().map(|target| target.dataset));
            validate(links.job(dataset.document.as_ref().map_err(Clone::clone)?, settings))
        });
        checked.push(Checked { dataset, reads, result });
    }
    // Only now is it known which files the folders and globs hold.
    let inputs = checked.iter().flat_map(|checked| &checked.result).flat_map(|pending| &pending.inputs);
    refuse_overwrite(&outputs, inputs.map(PathBuf::as_path))?;
    Ok(publish(checked, request.fail_on_warning))
}

/// In the order of cvc.toml.
fn choose<'a>(datasets: &'a [Dataset], names: &[String]) -> Result<Vec<&'a Dataset>> {
    if let Some(name) = names.iter().find(|name| !datasets.iter().any(|dataset| dataset.is_called(name))) {
        // It may be the name in a contract that could not be read.
        if let Some(error) = datasets.iter().find_map(|dataset| dataset.document.as_ref().err()) {
            return Err(error.clone());
        }
        let known: Vec<&str> = datasets.iter().map(|dataset| dataset.name.as_str()).collect();
        let invalid = Invalid::not_among("dataset", name, &known);
        return Err(Error::usage(invalid.message).help(invalid.help));
    }
    let is_chosen = |dataset: &&Dataset| names.is_empty() || names.iter().any(|name| dataset.is_called(name));
    Ok(datasets.iter().filter(is_chosen).collect())
}

/// cvc.toml, and the contracts and the data that it names.
fn named_files(datasets: &[Dataset]) -> impl Iterator<Item = &Path> {
    let settings = || datasets.iter().flat_map(|dataset| &dataset.settings);
    let config = datasets.first().map(|dataset| Path::new(&dataset.location.source.name));
    let data = settings().flat_map(|settings| &settings.data).map(|source| Path::new(&source.place));
    settings().map(|settings| settings.contract.as_path()).chain(data).chain(config)
}

fn publish(checked: Vec<Checked>, fail_on_warning: bool) -> RunReport {
    let mut warnings = Vec::new();
    let mut all_hold = checked.iter().all(|own| own.result.as_ref().is_ok_and(|pending| pending.staged.outcome.holds));
    if all_hold {
        warnings.extend(checked.iter().flat_map(|own| reads_rows_set_aside(own, &checked)));
    }
    all_hold &= warnings.is_empty() || !fail_on_warning;

    let mut datasets = Vec::new();
    for Checked { dataset, mut result, .. } in checked {
        let mut withheld = Vec::new();
        if let Ok(pending) = &mut result {
            if !all_hold {
                withheld.extend(pending.withhold("valid"));
            }
            if !pending.staged.outcome.holds {
                withheld.extend(pending.withhold("profile"));
            }
        }
        let outcome = result.and_then(Pending::publish);
        all_hold &= outcome.is_ok();
        let (name, location) = (dataset.name.clone(), dataset.location.clone());
        datasets.push(DatasetVerdict { name, location, outcome, withheld });
    }
    RunReport { datasets, warnings, holds: all_hold }
}

/// Rules are judged against all the rows of another dataset, so published rows may point at rows that are not.
fn reads_rows_set_aside(own: &Checked, all: &[Checked]) -> Vec<String> {
    let loses_rows = |other: &Checked| {
        other.result.as_ref().is_ok_and(|Pending { staged, .. }| {
            staged.files.iter().any(|(written, _)| written.kind == "valid" && written.rows < staged.outcome.rows)
        })
    };
    let is_read = |other: &Checked| own.reads.iter().any(|read| std::ptr::eq(*read, other.dataset));
    let warn = |other: &Checked| {
        let (own, other) = (&own.dataset.name, &other.dataset.name);
        format!("`{own}` was judged against all the rows of `{other}`, some of which were quarantined")
    };
    all.iter().filter(|other| is_read(other) && loses_rows(other)).map(warn).collect()
}
