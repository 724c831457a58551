//! What a contract's earlier commits say about it.

use std::collections::HashMap;
use std::ops::ControlFlow;

use chrono::{Days, NaiveDate};

use super::Scope;
use super::document::Document;
use crate::contract::Contract;
use crate::contract::temporal::DAY;
use crate::diagnostics::error::Result;
use crate::diff::{self, Part};
use crate::interchange::recognise::is_contract;

/// The last committed state that has a version and no errors, so that a broken commit in between hides no change.
pub fn last_sound_version(scope: &Scope, broken: &Document) -> Result<Option<Document>> {
    let mut sound = None;
    walk(scope, broken, "its last valid version", |_, earlier| {
        if earlier.version().is_none() {
            return ControlFlow::Continue(());
        }
        sound = Some(earlier);
        ControlFlow::Break(())
    })?;
    Ok(sound)
}

/// The committed states, newest first, for as long as `wanted` holds of those that are valid.
pub fn states_while(scope: &Scope, published: &Document, wanted: impl Fn(&Contract) -> bool) -> Result<Vec<Document>> {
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

/// Moves the date of each part back to the commit since which it has been deprecated without a
/// break, or at least far enough back for `notice` to have run by `today`. A later `since` that was once published stands.
pub fn date_deprecations(
    scope: &Scope,
    published: &Document,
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

/// Visits each committed state, newest first, through moves and through the files of earlier versions.
fn walk(
    scope: &Scope,
    from: &Document,
    question: &str,
    mut visit: impl FnMut(NaiveDate, Document) -> ControlFlow<()>,
) -> Result<()> {
    let repository = &scope.repository;
    let mut next = from.commit.clone().map(|commit| (commit, from.path.clone()));
    while let Some((mut commit, path)) = next {
        for revision in repository.revisions(&commit, &path)? {
            commit = revision.commit;
            let label = format!("{commit:.7}:{}", path.display());
            let earlier =
                Document::read(from.path.clone(), from.name.clone(), &label, revision.content, Some(commit.clone()));
            if visit(revision.date, earlier).is_break() {
                return Ok(());
            }
        }
        let Some(parent) = repository.resolve(&format!("{commit}^"))? else {
            return repository.require_history(&format!("{question} ({})", from.name));
        };
        next = forerunner(scope, &parent, from)?.map(|earlier| (parent, earlier.path));
    }
    Ok(())
}

/// The newest version in `commit` that is not later than `of`.
fn forerunner(scope: &Scope, commit: &str, of: &Document) -> Result<Option<Document>> {
    let tree = scope.repository.tree(commit, &|path| scope.reads(path))?;
    let contents = scope.repository.blobs(&tree.values().map(String::as_str).collect::<Vec<_>>())?;
    let contracts = tree.into_keys().zip(contents).filter(|(path, bytes)| is_contract(&path.to_string_lossy(), bytes));
    let documents = contracts.map(|(path, bytes)| Document::read(path, String::new(), "", bytes, None));
    let earlier = documents.filter(|other| other.has_identity_of(of) && other.number() <= of.number());
    Ok(earlier.max_by(|this, other| this.number().cmp(&other.number())))
}
