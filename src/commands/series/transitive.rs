//! A transitive promise holds between every two versions, and not only between neighbours.
//!
//! Compatible steps add up to a compatible whole, unless a step brings back what an earlier one took away. So a pair
//! that held is compared again only after a step that breaks a direction or brings something back. That makes a long
//! series of compatible versions linear and not quadratic.

use std::collections::HashSet;

use super::Release;
use crate::contract::Compatibility;
use crate::diagnostics::finding::{Finding, Level};
use crate::diff::{self, Change, Options, gate};

pub(super) struct TransitiveFindings {
    /// For each release, as the later one of a pair.
    pub findings: Vec<Vec<Finding>>,
    pub pairs: u64,
}

pub(super) fn check_all(releases: &[Release], options: &Options) -> TransitiveFindings {
    let mut found = TransitiveFindings { findings: vec![Vec::new(); releases.len()], pairs: 0 };
    if releases.iter().all(|release| Demands::after(release, options).is_none()) {
        return found;
    }
    let series = Steps::new(releases, options);
    let mut taken_away = TakenAway::default();
    // Whether each earlier release had nothing against the previous one, and under which demands.
    let (mut held, mut held_under) = (Vec::new(), None);
    for last in 1..releases.len() {
        let (step, demands) = (&series.changes[last - 1], Demands::after(&releases[last - 1], options));
        let brings_back = taken_away.record(step, &releases[last - 1], &releases[last]);
        let is_harmless = !brings_back && demands.is_some_and(|demands| demands.are_met_by(step));
        if !is_harmless || demands != held_under {
            held.fill(false);
        }
        held_under = demands;
        if let Some(demands) = demands {
            for first in (0..last - 1).rev() {
                if !held[first] {
                    let findings = series.between(first, last, demands);
                    held[first] = findings.is_empty();
                    found.findings[last].extend(findings);
                }
            }
            found.pairs += last as u64 - 1;
        }
        held.push(demands.is_some_and(|demands| demands.are_met_by(step)));
    }
    found
}

/// The findings of the last release alone, with no pair skipped.
pub(super) fn check_last(releases: &[Release], options: &Options) -> Vec<Finding> {
    let [earlier @ .., previous, _] = releases else { return Vec::new() };
    let Some(demands) = Demands::after(previous, options) else { return Vec::new() };
    let series = Steps::new(releases, options);
    (0..earlier.len()).rev().flat_map(|first| series.between(first, releases.len() - 1, demands)).collect()
}

/// The transitive compatibility that a release must have.
#[derive(Clone, Copy, PartialEq)]
struct Demands {
    /// By `--compat`, or by cvc.toml.
    asked: Compatibility,
    /// By its predecessor's promise, beyond what is asked.
    promised: Compatibility,
}

impl Demands {
    fn after(previous: &Release, options: &Options) -> Option<Demands> {
        let when_transitive = |mode: Compatibility| if mode.transitive { mode } else { Compatibility::default() };
        let asked = when_transitive(options.compat);
        let promised = gate::beyond(when_transitive(previous.document.contract.compatibility), asked);
        let demands_any = [asked, promised].iter().any(|mode| mode.backward || mode.forward);
        demands_any.then_some(Demands { asked, promised })
    }

    fn are_met_by(self, changes: &[Change]) -> bool {
        let backward = self.asked.backward || self.promised.backward;
        let forward = self.asked.forward || self.promised.forward;
        changes.iter().all(|change| (change.backward || !backward) && (change.forward || !forward))
    }
}

/// A table and a path in it.
type Place = (String, String);

fn place(change: &Change) -> Place {
    (change.target.table.clone(), change.target.path.clone())
}

/// The columns and keys that the steps so far have removed.
#[derive(Default)]
struct TakenAway {
    columns: HashSet<Place>,
    keys: HashSet<(Place, String)>,
}

impl TakenAway {
    /// Takes in one more step, and says whether it brings any of them back.
    fn record(&mut self, step: &[Change], old: &Release, new: &Release) -> bool {
        let [before, after] = [old, new].map(|release| {
            let tables = release.document.contract.tables.iter();
            let columns = tables.flat_map(|table| table.walk().into_iter().map(|(path, _)| (table.name.clone(), path)));
            columns.collect::<HashSet<Place>>()
        });
        let key = |change: &Change| (place(change), change.key.clone());
        let brings_back = after.difference(&before).any(|column| self.columns.contains(column))
            || step.iter().any(|change| self.keys.contains(&key(change)));
        self.columns.extend(before.difference(&after).cloned());
        self.keys.extend(step.iter().filter(|change| change.new.is_none() && change.old.is_some()).map(key));
        brings_back
    }
}

/// The releases, with the changes from each to the next.
struct Steps<'a> {
    releases: &'a [Release<'a>],
    changes: Vec<Vec<Change>>,
    /// What each step removed after a deprecation that had run its notice.
    retired: Vec<HashSet<Place>>,
    compat_setting: String,
}

impl<'a> Steps<'a> {
    fn new(releases: &'a [Release<'a>], options: &Options) -> Self {
        let (mut changes, mut retired) = (Vec::new(), Vec::new());
        for pair in releases.windows(2) {
            let (old, new) = (pair[0].document, pair[1].document);
            let step = diff::changes(old, new);
            retired.push(
                step.iter().filter(|change| gate::is_due_removal(change, old, new, options)).map(place).collect(),
            );
            changes.push(step);
        }
        Steps { releases, changes, retired, compat_setting: options.compat_setting() }
    }

    fn between(&self, first: usize, last: usize, Demands { asked, promised }: Demands) -> Vec<Finding> {
        let (old, new) = (self.releases[first], self.releases[last]);
        let span = format!("from {} to {}", old.version, new.version);
        let flag = format!("{span}, {} asks for", self.compat_setting);
        let promise = format!("{span}, the contract promises transitive");
        let mut findings = Vec::new();
        for change in diff::changes(old.document, new.document) {
            findings.extend(gate::directions(&change, asked, &flag, Level::Error));
            let was_retired = change.retired.is_some()
                && self.retired[first..last].iter().any(|step| !step.is_empty() && step.contains(&place(&change)));
            if !was_retired {
                findings.extend(gate::directions(&change, promised, &promise, gate::level_under_own_promise(&change)));
            }
        }
        findings
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::contract::ContractDocument;
    use crate::interchange::load::load_bytes;

    /// The states of a column. The empty one leaves it out.
    const COLUMNS: [&str; 10] = [
        "",
        "",
        "type: int32",
        "type: int64",
        "type: int64, maximum: 5",
        "type: int64, unit: cents",
        "type: int64, unit: USD",
        "type: int64, nullable: false",
        "type: int64, deprecated: true",
        "type: string",
    ];
    const MODES: [&str; 4] = ["backward-transitive", "forward-transitive", "full-transitive", "backward"];

    /// Each edit sets one of three columns, or else the promise.
    fn versions(mut mode: usize, edits: &[(usize, usize)]) -> Vec<ContractDocument> {
        let mut columns = [0; 3];
        let version = |(number, &(part, choice)): (usize, &(usize, usize))| {
            match columns.get_mut(part) {
                Some(column) => *column = choice,
                None => mode = choice % MODES.len(),
            }
            let mut text = format!("version: v{number}\ndataset: t\ncompatibility: {}\nschema:\n", MODES[mode]);
            text += "- {name: id, type: date}\n";
            for (name, choice) in ["alpha", "omega", "zulu"].iter().zip(columns) {
                if !COLUMNS[choice].is_empty() {
                    text += &format!("- {{name: {name}, description: {name}, {}}}\n", COLUMNS[choice]);
                }
            }
            load_bytes("t.yaml", text.as_bytes()).unwrap()
        };
        edits.iter().enumerate().map(version).collect()
    }

    proptest! {
        #![proptest_config(Config { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn skipping_pairs_hides_no_finding(mode in 0..3usize, edits in prop::collection::vec((0..4usize, 0..10usize), 3..9)) {
            let documents = versions(mode, &edits);
            let releases = super::super::in_order(&documents.iter().collect::<Vec<_>>()).unwrap();
            let options = Options::at(0);
            for (last, found) in check_all(&releases, &options).findings.into_iter().enumerate() {
                let messages = |findings: Vec<Finding>| findings.into_iter().map(|finding| finding.message).collect::<Vec<_>>();
                prop_assert_eq!(messages(found), messages(check_last(&releases[..=last], &options)));
            }
        }
    }
}
