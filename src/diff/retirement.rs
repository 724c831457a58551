//! Deprecation: its changes, and when it lets something go.

use std::collections::HashMap;

use chrono::NaiveDate;

use super::Options;
use super::change::{ChangeSet, ChangeTarget, text};
use super::version::precedence;
use crate::contract::temporal::{DAY, date_of, days_of};
use crate::contract::{Column, Contract, ContractDocument, Deprecation, Version, duration};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;

/// Something that can be deprecated: a column, a table (no path) or the contract (no table either).
#[derive(Debug, Clone, PartialEq, Eq, Hash, Default)]
pub struct Part {
    pub table: String,
    pub path: String,
}

pub type StartDates = HashMap<Part, NaiveDate>;

pub fn deprecations(contract: &Contract) -> Vec<(Part, &Deprecation)> {
    let mut found: Vec<_> = contract.deprecated.iter().map(|deprecation| (Part::default(), deprecation)).collect();
    for table in &contract.tables {
        let columns = table.walk().into_iter().map(|(path, column)| (path, &column.deprecated));
        for (path, deprecated) in [(String::new(), &table.deprecated)].into_iter().chain(columns) {
            found
                .extend(deprecated.iter().map(|found| (Part { table: table.name.clone(), path: path.clone() }, found)));
        }
    }
    found
}

/// The deprecations in force inside `part`: its own, then those around it.
pub fn in_force(part: Part, own: &Option<Deprecation>, around: &[(Part, Deprecation)]) -> Vec<(Part, Deprecation)> {
    own.clone().map(|own| (part, own)).into_iter().chain(around.iter().cloned()).collect()
}

/// The deprecations that bear on something that is gone.
#[derive(Debug, Clone, Default)]
pub struct Retired {
    /// See [`in_force`].
    pub in_force: Vec<(Part, Deprecation)>,
    /// Those of the columns that went with it, by path.
    pub inside: Vec<(String, Deprecation)>,
}

impl Retired {
    /// `contents` is empty for a rename, where what is inside stays.
    pub fn new(in_force: Vec<(Part, Deprecation)>, contents: Vec<(String, &Column)>) -> Self {
        let inside = contents.into_iter().filter_map(|(path, column)| Some((path, column.deprecated.clone()?)));
        Retired { in_force, inside: inside.collect() }
    }
}

fn summary(deprecation: &Deprecation) -> String {
    let Deprecation { since, replacement, removal_version, guidance } = deprecation;
    let parts = [
        since.map(|date| format!("since {date}")),
        removal_version.as_ref().map(|version| format!("to go in {version}")),
        replacement.as_ref().map(|name| format!("replaced by {name}")),
        guidance.clone(),
    ];
    Some(parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
        .filter(|all| !all.is_empty())
        .unwrap_or("true".into())
}

pub fn compare(changes: &mut ChangeSet, target: &ChangeTarget, old: &Option<Deprecation>, new: &Option<Deprecation>) {
    let (before, after) = (old.as_ref().map(summary), new.as_ref().map(summary));
    match (old, new) {
        _ if old == new => {}
        (None, Some(new)) if *new == Deprecation::default() => {
            changes.add(Rule::Deprecated, target, "deprecated", before, after).says("deprecated");
        }
        (None, Some(new)) => {
            changes
                .add(Rule::Deprecated, target, "deprecated", before, after)
                .says(format!("deprecated: {}", summary(new)));
        }
        (Some(old), Some(new)) => {
            let backdated = new.since < old.since;
            let hastened = old
                .removal_version
                .as_ref()
                .is_some_and(|old| new.removal_version.as_ref().is_none_or(|new| precedence(new, old).is_lt()));
            if backdated || hastened {
                changes
                    .add(Rule::PromiseWeakened, target, "deprecated", before, after)
                    .adds("it could go sooner than promised");
            } else {
                changes.add(Rule::DeprecationChanged, target, "deprecated", before, after);
            }
        }
        (_, None) => {
            changes.add(Rule::DeprecationWithdrawn, target, "deprecated", before, after).says("no longer deprecated");
        }
    }
}

/// How a removal stands with the old contract's promises.
#[derive(Debug, Clone)]
pub enum Standing {
    /// It was deprecated, and its notice has run.
    Due,
    /// It was not deprecated, and no notice was promised.
    Unannounced,
    /// The rule that it breaks, why, and what to do.
    Refused(Rule, String, String),
}

/// Any one deprecation whose notice has run is enough, unless the nearest names a later version or day, or one
/// inside names a later version.
/// `version` is the one in which it is gone.
pub fn standing(
    Retired { in_force: retired, inside }: &Retired,
    old: &Contract,
    version: Option<&Version>,
    options: &Options,
) -> Standing {
    let notice = old.deprecation_notice.filter(|notice| *notice > 0);
    let judge = |(part, deprecation): &(Part, Deprecation)| {
        let since = deprecation.since.max(options.deprecated_on.get(part).copied());
        let ends = since.map(|since| i128::from(days_of(since)) * DAY + notice.unwrap_or(0));
        match (since.zip(ends), later_version(deprecation, version)) {
            (None, _) if notice.is_some() => Standing::Refused(
                Rule::RemovedWithoutDeprecation,
                "its deprecation has no date, so the notice never started".into(),
                "put it back, and add `since:` to its deprecation".into(),
            ),
            (Some((since, ends)), _) if options.now < ends => {
                let day = text(i64::try_from((ends + DAY - 1).div_euclid(DAY)).ok().and_then(date_of));
                let day = day.unwrap_or_else(|| "a later date".into());
                let why = format!("it is deprecated since {since}, and the notice runs until {day}");
                Standing::Refused(Rule::RemovedTooEarly, why, format!("keep it until {day}"))
            }
            (_, Some(promised)) => stays_until("its deprecation", promised),
            _ => Standing::Due,
        }
    };
    let unannounced = || match notice {
        None => Standing::Unannounced,
        Some(notice) => Standing::Refused(
            Rule::RemovedWithoutDeprecation,
            format!("it was not deprecated, and the contract promises a notice of {}", duration::display(notice)),
            "put it back with `deprecated: {since: DATE}`, and remove it when the notice ends".into(),
        ),
    };
    let names_later = |(_, nearest): &&(Part, Deprecation)| {
        later_version(nearest, version).is_some()
            || nearest.since.is_some_and(|since| options.now < i128::from(days_of(since)) * DAY)
    };
    if let Some(nearest) = retired.first().filter(names_later) {
        return judge(nearest);
    }
    if let Some((path, promised)) = inside.iter().find_map(|(path, own)| Some((path, later_version(own, version)?))) {
        return stays_until(&format!("the deprecation of `{path}`"), promised);
    }
    retired.iter().map(judge).min_by_key(|standing| !matches!(standing, Standing::Due)).unwrap_or_else(unannounced)
}

/// The version until which something was promised to stay, if `version` is before it.
fn later_version<'a>(deprecation: &'a Deprecation, version: Option<&Version>) -> Option<&'a Version> {
    let promised = deprecation.removal_version.as_ref()?;
    precedence(&released(version?), promised).is_lt().then_some(promised)
}

fn stays_until(promiser: &str, version: &Version) -> Standing {
    let why = format!("{promiser} says that it stays until version {version}");
    Standing::Refused(Rule::RemovedTooEarly, why, format!("keep it until version {version}"))
}

/// A release candidate of 3.0.0 may lack what goes in 3.0.0.
fn released(version: &Version) -> Version {
    version.text.split(['-', '+']).next().and_then(|text| Version::parse(text).ok()).unwrap_or_else(|| version.clone())
}

/// The violation in deleting a whole contract, unless it was deprecated and its notice has run.
pub fn contract_removal(old: &ContractDocument, options: &Options) -> Option<Finding> {
    let contract = &old.contract;
    let retired = Retired::new(in_force(Part::default(), &contract.deprecated, &[]), Vec::new());
    let (rule, why, help) = match standing(&retired, contract, None, options) {
        Standing::Due => return None,
        Standing::Refused(rule, why, help) => (rule, why, help),
        Standing::Unannounced => (
            Rule::RemovedWithoutDeprecation,
            "it was not deprecated".into(),
            "put it back with `deprecated: {since: DATE}`, and delete it in a later commit".into(),
        ),
    };
    let message = format!("the contract `{}` was deleted, but {why}", contract.name);
    Some(Finding::new(Level::Error, rule, message).about(&contract.name).help(help).at(old.locate("", "", "dataset")))
}
