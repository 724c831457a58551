//! Which dataset of the run a `references` or a query means, so that neither needs `--ref`.

use super::Job;
use super::dataset::{Dataset, Settings};
use crate::contract::diagnostics::Invalid;
use crate::contract::{CheckKind, ContractDocument, Table};
use crate::diagnostics::error::{Error, Result};

/// The other data that one dataset's rules read.
#[derive(Default)]
pub struct Links<'a> {
    /// Names with their data, as `--ref` gives them.
    pub references: Vec<(String, String)>,
    /// Those of `references` that are datasets of cvc.toml.
    pub targets: Vec<Target<'a>>,
}

/// A table of another dataset, under the name that the rules use for it.
pub struct Target<'a> {
    pub name: &'a str,
    pub dataset: &'a Dataset,
    pub table: &'a Table,
}

impl<'a> Links<'a> {
    /// What `--ref` has `given` wins over the `datasets`.
    pub fn of(own: &'a Dataset, datasets: &'a [Dataset], given: &[(String, String)]) -> Result<Self> {
        let mut links = Links::default();
        for name in names_read(own) {
            let given: Vec<_> = given.iter().filter(|(known, _)| stands_for(known, name)).collect();
            if !given.is_empty() {
                links.references.extend(given.into_iter().map(|(_, place)| (name.into(), place.clone())));
            } else if !own.tables().any(|table| table.is_called(name))
                && let Some(target) = find(name, own, datasets)?
            {
                let settings = target.dataset.settings.as_ref().map_err(Clone::clone)?;
                let places = settings.data_of(target.table).map(|source| source.place.clone());
                links.references.extend(places.map(|place| (name.into(), place)));
                links.targets.push(target);
            }
        }
        Ok(links)
    }

    pub fn job(&self, document: &'a ContractDocument, settings: &'a Settings) -> Job<'a> {
        let remote = |target: &Target| target.dataset.settings.as_ref().ok()?.remote.clone();
        Job {
            document,
            settings,
            references: self.references.clone(),
            reference_remotes: self.targets.iter().map(|target| (target.name.into(), remote(target))).collect(),
            declared_tables: self.targets.iter().map(|target| (target.name.into(), target.table.clone())).collect(),
        }
    }
}

/// A misspelt `--ref` would otherwise leave its rule unchecked with only a warning.
pub fn refuse_unused(given: &[(String, String)], datasets: &[&Dataset]) -> Result<()> {
    let read: Vec<&str> = datasets.iter().flat_map(|dataset| names_read(dataset)).collect();
    let Some((unused, _)) = given.iter().find(|(known, _)| !read.iter().any(|name| stands_for(known, name))) else {
        return Ok(());
    };
    let invalid = Invalid::not_among("referenced dataset", unused, &read);
    let help = if read.is_empty() { "no contract of this run reads another dataset".into() } else { invalid.help };
    Err(Error::usage(invalid.message).help(help))
}

/// Whether the NAME of a `--ref` is for the dataset that a rule calls `name`. It may leave the namespace out.
fn stands_for(given: &str, name: &str) -> bool {
    given == name || given == split_namespace(name).1
}

/// The datasets that its references and queries name, each once.
fn names_read(dataset: &Dataset) -> Vec<&str> {
    let mut names = Vec::new();
    for table in dataset.tables() {
        let single = table.walk().into_iter().filter_map(|(_, column)| column.references.as_ref());
        let composite = table.foreign_keys.iter().map(|key| &key.target);
        names.extend(single.chain(composite).map(|reference| reference.dataset.as_str()));
        for check in &table.checks {
            if let CheckKind::Query { query, .. } = &check.kind {
                names.extend(query.tables.iter().map(String::as_str));
            }
        }
    }
    names.sort_unstable();
    names.dedup();
    names
}

fn split_namespace(name: &str) -> (Option<&str>, &str) {
    name.rsplit_once('.').map_or((None, name), |(namespace, name)| (Some(namespace), name))
}

fn namespace(dataset: &Dataset) -> Option<&str> {
    dataset.document.as_ref().ok()?.contract.namespace.as_deref()
}

/// Of several datasets with such a table, the nearest is meant: in the namespace, in the same contract, or so named.
fn find<'a>(name: &'a str, own: &Dataset, datasets: &'a [Dataset]) -> Result<Option<Target<'a>>> {
    let (wanted_namespace, bare_name) = split_namespace(name);
    let mut found = Vec::new();
    for dataset in datasets {
        if dataset.name.eq_ignore_ascii_case(bare_name) && dataset.document.is_err() {
            let message = format!("its rules read `{name}`, whose contract cannot be loaded");
            return Err(Error::contract(message).help(format!("`cvc run {}` says why", dataset.name)));
        }
        let is_in_namespace = wanted_namespace.zip(namespace(dataset)).is_none_or(|(wanted, stated)| wanted == stated);
        let is_meant = |table: &&Table| table.is_called(name) || (is_in_namespace && table.is_called(bare_name));
        found.extend(dataset.tables().find(is_meant).map(|table| Target { name, dataset, table }));
    }
    let file = |dataset: &Dataset| dataset.document.as_ref().ok().map(|document| document.source.name.clone());
    let nearness = |target: &Target| {
        (
            namespace(target.dataset) == wanted_namespace.or(namespace(own)),
            file(target.dataset) == file(own),
            target.dataset.name.eq_ignore_ascii_case(bare_name),
        )
    };
    let nearest = found.iter().map(nearness).max();
    found.retain(|target| Some(nearness(target)) == nearest);
    if let [first, second, ..] = found.as_slice() {
        let (first, second) = (&first.dataset.location, &second.dataset.location);
        let message = format!(
            "{}: `{name}` could be the dataset on line {} or the one on line {}",
            first.source.name, first.span.line, second.span.line
        );
        return Err(Error::usage(message).help(format!("leave only one of them with the `name` {bare_name}")));
    }
    Ok(found.pop())
}
