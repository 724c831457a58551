//! What a contract's earlier commits say about it.

use std::collections::HashMap;
use std::ops::ControlFlow;

use chrono::{Days, NaiveDate};

use super::Scope;
use crate::commands::git::{ContractFile, Past};
use crate::contract::Contract;
use crate::contract::temporal::DAY;
use crate::diagnostics::error::Result;
use crate::diff::{self, Part};

/// The last committed state that has a version and no errors, so that a broken commit in between hides no change.
pub fn last_valid_version(scope: &Scope, broken: &ContractFile) -> Result<Option<ContractFile>> {
    let mut valid = None;
    walk(scope, broken, "its last valid version", |_, earlier| {
        if earlier.version().is_none() {
            return ControlFlow::Continue(());
        }
        valid = Some(earlier);
        ControlFlow::Break(())
    })?;
    Ok(valid)
}

/// The committed states, newest first, for as long as `wanted` holds of those that are valid.
pub fn states_while(
    scope: &Scope,
    published: &ContractFile,
    wanted: impl Fn(&Contract) -> bool,
) -> Result<Vec<ContractFile>> {
    let mut states = Vec::new();
    walk(scope, published, "its earlier versions", |_, earlier| {
        if earlier.contract().is_some_and(|contract| !wanted(contract)) {
            return ControlFlow::Break(());
        }
        states.push(earlier);
        ControlFlow::Continue(())
    })?;
    Ok(states)
}

/// Moves the date of each part back to the commit since which it has been deprecated without a break, or at least far
/// enough back for `notice` to have run by `today`. A later `since` that was once published stands.
pub fn date_deprecations(
    scope: &Scope,
    published: &ContractFile,
    dates: &mut HashMap<Part, NaiveDate>,
    notice: i128,
    today: NaiveDate,
) -> Result<()> {
    let early_enough = u64::try_from(notice / DAY + 1).ok().and_then(|days| today.checked_sub_days(Days::new(days)));
    let mut unbroken: HashMap<Part, NaiveDate> = dates.keys().map(|part| (part.clone(), NaiveDate::MIN)).collect();
    walk(scope, published, "when its deprecation was committed", |date, earlier| {
        let Some(contract) = earlier.contract() else { return ControlFlow::Continue(()) };
        let deprecated = diff::deprecations(contract);
        unbroken.retain(|part, latest_since| {
            let Some((_, deprecation)) = deprecated.iter().find(|(other, _)| other == part) else { return false };
            *latest_since = deprecation.since.unwrap_or(NaiveDate::MIN).max(*latest_since);
            dates.entry(part.clone()).and_modify(|start| *start = date.max(*latest_since).min(*start));
            true
        });
        if unbroken.is_empty() || Some(date) <= early_enough {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    })
}

fn walk(
    scope: &Scope,
    latest: &ContractFile,
    question: &str,
    mut visit: impl FnMut(NaiveDate, ContractFile) -> ControlFlow<()>,
) -> Result<()> {
    let past = Past { repository: &scope.repository, reads: &|path| scope.reads(path) };
    past.walk(latest, question, |date, earlier| visit(date, earlier.in_place_of(latest)))
}
