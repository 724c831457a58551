//! A version's number, or a column's name, that is used again for something else.

use std::collections::HashMap;

use super::Release;
use crate::contract::{Column, ContractDocument};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diff::{self, Change};

/// The largest change that is more than a way of writing.
pub fn real_difference(old: &ContractDocument, new: &ContractDocument) -> Option<Change> {
    diff::changes(old, new).into_iter().find(|change| change.rule != Rule::EquivalentRewrite)
}

pub(super) fn version(first: Release, rival: &ContractDocument) -> Option<Finding> {
    let difference = real_difference(first.document, rival)?.message();
    let files = format!("{} and {}", first.document.source.name, rival.source.name);
    let message = format!("{files} both claim version {}, and differ: {difference}", first.version);
    let finding =
        Finding::new(Level::Error, Rule::VersionReused, message).help("give one of them a version of its own");
    Some(finding.about(&rival.contract.name).at(rival.locate("", "", "contract_version")))
}

/// For each release, the columns that come back in it with another type or unit. Stored data from before the gap
/// still has the name, with its old meaning.
pub(super) fn columns(releases: &[Release]) -> Vec<Vec<Finding>> {
    let mut last_seen: HashMap<(&str, String), (usize, &Column)> = HashMap::new();
    let mut findings = vec![Vec::new(); releases.len()];
    for (position, Release { version, document }) in releases.iter().enumerate() {
        for table in &document.contract.tables {
            for (path, column) in table.walk() {
                let seen = last_seen.insert((&table.name, path.clone()), (position, column));
                let Some((then, before)) = seen.filter(|(then, _)| then + 1 < position) else { continue };
                let (key, was, is) = match (&before.unit, &column.unit) {
                    _ if before.domain.ty != column.domain.ty => {
                        ("type", before.domain.ty.to_string(), column.domain.ty.to_string())
                    }
                    (Some(was), Some(is)) if !diff::same_unit(was, is) => ("unit", was.clone(), is.clone()),
                    _ => continue,
                };
                let (had, dropped) = (releases[then].version, releases[then + 1].version);
                let message = format!(
                    "`{path}` had {key} {was} in {had}, went in {dropped}, and is back in {version} with {key} {is}"
                );
                let finding = Finding::new(Level::Error, Rule::ColumnReused, message)
                    .help("choose a new name: stored data and old readers still know this one");
                findings[position].push(finding.about(&path).at(document.locate(&table.name, &path, key)));
            }
        }
    }
    findings
}
