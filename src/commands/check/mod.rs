//! `cvc check`: lints a repository's contracts, and judges each against what git has.

mod document;
mod fix;
mod history;
mod judge;
mod pairing;
mod report;
mod scope;
mod snapshot;

use std::path::PathBuf;

pub use report::CheckReport;
pub use scope::Scope;

use self::judge::Judge;
use self::snapshot::Snapshot;
use crate::diagnostics::error::{Error, Result};
use crate::diff;

pub struct Settings {
    /// Check the index, and not the working files.
    pub staged: bool,
    pub base: Option<String>,
    pub fix: bool,
    pub diff: diff::Options,
}

/// `protect` is told the contracts' files before any is changed.
pub fn run(scope: &Scope, settings: &Settings, protect: impl FnOnce(&[PathBuf]) -> Result<()>) -> Result<CheckReport> {
    let judge = |snapshot: &Snapshot| Judge { scope, snapshot, options: &settings.diff }.all();
    let snapshot = Snapshot::take(scope, settings)?;
    require_matches(scope, &snapshot)?;
    protect(&snapshot.after.iter().map(|document| scope.repository.top.join(&document.path)).collect::<Vec<_>>())?;
    let mut contracts = judge(&snapshot)?;
    let mut fixes = Vec::new();
    for checked in contracts.iter().filter(|checked| settings.fix && checked.needed_version().is_some()) {
        fixes.extend(fix::apply(scope, &snapshot, checked, settings.staged)?.map(|fix| (checked.file.clone(), fix)));
    }
    if !fixes.is_empty() {
        contracts = judge(&Snapshot::take(scope, settings)?)?;
    }
    for (file, fix) in fixes {
        if let Some(checked) = contracts.iter_mut().find(|checked| checked.file == file) {
            checked.findings.push(fix);
        }
    }
    Ok(CheckReport {
        baseline: snapshot.baseline,
        staged: settings.staged,
        fail_on_warning: settings.diff.fail_on.contains(&diff::FailOn::Warning),
        contracts,
    })
}

/// A mistyped PATH must not pass as a folder in which nothing changed. Other YAML may be among the PATHs, as from a glob.
fn require_matches(scope: &Scope, snapshot: &Snapshot) -> Result<()> {
    let has_contract =
        |path| snapshot.before.iter().chain(&snapshot.after).any(|document| document.path.starts_with(path));
    let bare: Vec<&PathBuf> =
        scope.paths.iter().filter(|(_, path)| !has_contract(path)).map(|(given, _)| given).collect();
    if let Some(missing) = bare.iter().find(|given| !given.exists()) {
        return Err(Error::cannot_read(missing.display(), &std::io::ErrorKind::NotFound.into()));
    }
    match bare.first() {
        Some(first) if bare.len() == scope.paths.len() => Err(Error::usage(format!("{}: no contract found", first.display()))
            .help("a contract is YAML with `dataset:` and `schema:`, which git does not ignore; --staged sees it after `git add`")),
        _ => Ok(()),
    }
}
