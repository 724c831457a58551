//! `cvc check`: lints a repository's contracts, and judges each against what git has.

mod baseline;
mod commits;
mod dependents;
mod fix;
mod judge;
mod next_version;
mod other_versions;
mod pairing;
mod report;
mod scope;
mod snapshot;
mod verdict;

use std::path::PathBuf;

pub use scope::Scope;
pub use verdict::CheckReport;

use self::snapshot::Snapshot;
use super::git::Origin;
use crate::contract::Contract;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::Finding;
use crate::interchange::load;

pub struct Settings {
    /// Where the files that are judged come from.
    pub subject: Origin,
    pub base: Option<String>,
    /// The base where neither `base` nor cvc.toml gives an earlier commit.
    pub fallback_base: Option<String>,
    pub fix: bool,
}

/// `protect` is told the contracts' files before any is changed.
pub fn run(scope: &Scope, settings: &Settings, protect: impl FnOnce(&[PathBuf]) -> Result<()>) -> Result<CheckReport> {
    let snapshot = Snapshot::take(scope, settings)?;
    require_matches(scope, &snapshot)?;
    protect(&files_read(scope, &snapshot))?;
    let staged = settings.subject == Origin::Index;
    let mut contracts = judge::all(scope, &snapshot)?;
    let mut fixes = Vec::new();
    if settings.fix {
        for checked in &contracts {
            fixes.extend(fix::apply(scope, &snapshot, checked, staged)?.map(|fix| (checked.file.clone(), fix)));
        }
    }
    if !fixes.is_empty() {
        contracts = judge::all(scope, &Snapshot::take(scope, settings)?)?;
    }
    for (file, fix) in fixes {
        if let Some(checked) = contracts.iter_mut().find(|checked| checked.file == file) {
            checked.findings.push(fix);
        }
    }
    let gate = &scope.policy;
    Ok(CheckReport {
        staged,
        contracts,
        findings: unused_waivers(scope, &snapshot),
        baseline: snapshot.baseline,
        // Under `changed_only`, the waiver that one team left behind must not block the next.
        fail_on_warning: gate.for_repository().fails_on_warning()
            && (!gate.config.changed_only || snapshot.after.is_empty()),
    })
}

fn files_read(scope: &Scope, snapshot: &Snapshot) -> Vec<PathBuf> {
    let mut files = Vec::from_iter(scope.policy.config.file.clone());
    for file in &snapshot.after {
        files.push(scope.repository.top.join(&file.path));
        files.extend(file.definitions.iter().map(|shared| scope.repository.top.join(&shared.path)));
    }
    files
}

/// The warnings for unused waivers. A check of some PATHs says nothing about the waivers of other contracts.
fn unused_waivers(scope: &Scope, snapshot: &Snapshot) -> Vec<Finding> {
    if scope.paths.is_empty() {
        return scope.policy.unused_waivers(None);
    }
    let covered = snapshot.before.iter().chain(&snapshot.after).filter(|file| scope.covers(file));
    let contracts: Vec<&Contract> = covered.filter_map(|file| file.contract()).collect();
    scope.policy.unused_waivers(Some(&contracts))
}

/// Refuses PATHs that hold no contract, so that a mistyped one does not pass as unchanged. Some of them may be other
/// YAML, as from a glob.
fn require_matches(scope: &Scope, snapshot: &Snapshot) -> Result<()> {
    let files = || snapshot.before.iter().chain(&snapshot.after);
    let empty = scope.paths.iter().filter(|path| !files().any(|file| path.covers(file)));
    let empty: Vec<&PathBuf> = empty.map(|path| &path.given).collect();
    if let Some(missing) = empty.iter().find(|given| !given.exists()) {
        return Err(Error::cannot_read(missing.display(), &std::io::ErrorKind::NotFound.into()));
    }
    if empty.is_empty() || empty.len() < scope.paths.len() {
        return Ok(());
    }
    load::refuse_other_format(empty[0])?;
    let help =
        "a contract is YAML with `dataset:` and `schema:`, which git does not ignore; --staged sees it after `git add`";
    Err(Error::usage(format!("{}: no contract found", empty[0].display())).help(help))
}
