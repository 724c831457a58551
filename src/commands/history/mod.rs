//! `cvc history`: the versions of a contract in order, and what only shows across several of them.

mod folder;
mod report;

use std::collections::{BTreeMap, HashMap, HashSet};

pub use folder::contracts_in;
pub use report::HistoryReport;

use crate::contract::{Column, Compatibility, ContractDocument, Version};
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::{Finding, Level};
use crate::diff::{self, Change, DiffReport, FailOn, Options, Rule, gate, version};

/// One contract, from its first version to its last.
pub struct Line {
    pub dataset: String,
    pub first_version: String,
    pub first_file: String,
    pub steps: Vec<DiffReport>,
    /// The pairs that were compared beyond the steps, under a transitive promise.
    pub distant_pairs: u64,
    /// What no single step shows.
    pub findings: Vec<Finding>,
}

type Release<'a> = (&'a Version, &'a ContractDocument);

pub fn trace(contracts: &[ContractDocument], options: &Options) -> Result<HistoryReport> {
    let lines = families(contracts).into_iter().map(|family| line(&family, options)).collect::<Result<_>>()?;
    Ok(HistoryReport { lines, fail_on_warning: options.fail_on.contains(&FailOn::Warning) })
}

/// The files that are versions of one contract. A namespace or an id tells two apart only where they are stated.
fn families(contracts: &[ContractDocument]) -> Vec<Vec<&ContractDocument>> {
    let mut names_by_id = HashMap::new();
    let mut named: BTreeMap<_, Vec<&ContractDocument>> = BTreeMap::new();
    for document in contracts {
        let contract = &document.contract;
        let name = contract.id.as_ref().map_or(&contract.name, |id| *names_by_id.entry(id).or_insert(&contract.name));
        // Each consumer's contract bears the name of the dataset that it reads.
        let consumer = contract.requires.as_ref().map(|_| format!("{:?}", contract.owner));
        named.entry((name, consumer)).or_default().push(document);
    }
    let by_namespace = |family: Vec<_>| split(family, |document| &document.contract.namespace);
    named
        .into_values()
        .flat_map(by_namespace)
        .flat_map(|family| split(family, |document| &document.contract.id))
        .collect()
}

fn split<'a>(
    family: Vec<&'a ContractDocument>,
    key: impl Fn(&'a ContractDocument) -> &'a Option<String>,
) -> Vec<Vec<&'a ContractDocument>> {
    let mut parts: BTreeMap<_, Vec<&ContractDocument>> = BTreeMap::new();
    family.iter().for_each(|document| parts.entry(key(document)).or_default().push(document));
    if parts.keys().filter(|key| key.is_some()).count() > 1 { parts.into_values().collect() } else { vec![family] }
}

fn line(family: &[&ContractDocument], options: &Options) -> Result<Line> {
    let mut all: Vec<Release> =
        family.iter().map(|&document| Ok((version::declared(document)?, document))).collect::<Result<_>>()?;
    all.sort_by(|a, b| version::precedence(a.0, b.0));
    let (mut releases, mut findings) = (Vec::new(), Vec::new());
    for claimants in all.chunk_by(|a, b| version::precedence(a.0, b.0).is_eq()) {
        releases.push(claimants[0]);
        findings.extend(claimants[1..].iter().filter_map(|rival| reused_version(claimants[0], rival.1)));
    }
    let steps: Vec<DiffReport> =
        releases.windows(2).map(|pair| diff::compare(pair[0].1, pair[1].1, options)).collect::<Result<_>>()?;
    findings.extend(reused_columns(&releases));
    let distant_pairs =
        (2..releases.len()).map(|last| transitive(&releases[..=last], &steps, options, &mut findings)).sum();
    let ((first_version, first), (_, last)) = (releases[0], releases[releases.len() - 1]);
    Ok(Line {
        dataset: last.contract.name.clone(),
        first_version: first_version.text.clone(),
        first_file: first.source.name.clone(),
        steps,
        distant_pairs,
        findings,
    })
}

fn reused_version((version, first): Release, rival: &ContractDocument) -> Option<Finding> {
    let changes = diff::changes(first, rival);
    let difference = changes.iter().find(|change| change.rule != Rule::EquivalentRewrite)?;
    let (first, second) = (&first.source.name, &rival.source.name);
    let message = format!("{first} and {second} both claim version {version}, and differ: {}", difference.message());
    let finding =
        Finding::new(Level::Error, Rule::VersionReused, message).help("give one of them a version of its own");
    Some(finding.about(&rival.contract.name).at(rival.locate("", "", "contract_version")))
}

/// Stored data from before the gap still has the name, with its old type and unit.
fn reused_columns(releases: &[Release]) -> Vec<Finding> {
    let mut last_seen: HashMap<(&str, String), (usize, &Column)> = HashMap::new();
    let mut findings = Vec::new();
    for (place, (version, document)) in releases.iter().enumerate() {
        let columns =
            document.contract.tables.iter().flat_map(|table| table.walk().into_iter().map(move |found| (table, found)));
        for (table, (path, column)) in columns {
            let seen = last_seen.insert((&table.name, path.clone()), (place, column));
            let Some((then, before)) = seen.filter(|(then, _)| then + 1 < place) else { continue };
            let (key, was, is) = match (&before.unit, &column.unit) {
                _ if before.domain.ty != column.domain.ty => {
                    ("type", before.domain.ty.to_string(), column.domain.ty.to_string())
                }
                (Some(was), Some(is)) if !diff::same_unit(was, is) => ("unit", was.clone(), is.clone()),
                _ => continue,
            };
            let (had, dropped) = (releases[then].0, releases[then + 1].0);
            let message = format!(
                "`{path}` had {key} {was} in {had}, went in {dropped}, and is back in {version} with {key} {is}"
            );
            let finding = Finding::new(Level::Error, Rule::ColumnReused, message)
                .help("choose a new name: stored data and old readers still know this one");
            findings.push(finding.about(&path).at(document.locate(&table.name, &path, key)));
        }
    }
    findings
}

/// Compares the last release with each one before its predecessor, if the predecessor's promise or `--compat` is
/// transitive. Returns the number of pairs.
fn transitive(releases: &[Release], steps: &[DiffReport], options: &Options, findings: &mut Vec<Finding>) -> u64 {
    let [earlier @ .., (_, previous), (version, newest)] = releases else { return 0 };
    let when_transitive = |mode: Compatibility| if mode.transitive { mode } else { Compatibility::default() };
    let (asked, own) = (when_transitive(options.compat), when_transitive(previous.contract.compatibility));
    let own = gate::beyond(own, asked);
    if [asked, own].iter().all(|mode| !mode.backward && !mode.forward) {
        return 0;
    }
    let name = |change: &Change| (change.spot.table.clone(), change.spot.path.clone());
    let mut retired = HashSet::new();
    for (place, (old_version, old)) in releases[..releases.len() - 1].iter().enumerate().rev() {
        let due = |change: &&Change| gate::is_due_removal(change, old, releases[place + 1].1, options);
        retired.extend(steps[place].changes.iter().filter(due).map(name));
        if place == earlier.len() {
            continue;
        }
        let between = format!("from {old_version} to {version}");
        for change in diff::changes(old, newest) {
            let flag = format!("{between}, `--compat {}` asks for", diff::mode_name(asked));
            findings.extend(gate::directions(&change, asked, &flag, Level::Error));
            if change.retired.is_none() || !retired.contains(&name(&change)) {
                let level = gate::level_under_own_promise(&change);
                findings.extend(gate::directions(
                    &change,
                    own,
                    &format!("{between}, the contract promises transitive"),
                    level,
                ));
            }
        }
    }
    earlier.len() as u64
}
