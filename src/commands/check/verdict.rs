//! What `cvc check` found. `report.rs` writes it out.

use std::sync::Arc;

use serde::Serialize;

use crate::commands::git::{ContractFile, same_text};
use crate::contract::Version;
use crate::diagnostics::finding::{Finding, Level, Location, Source, Span};
use crate::diagnostics::rules::Rule;
use crate::diff::DiffReport;

pub struct CheckReport {
    /// What the contracts were compared with; `None` before the first commit.
    pub baseline: Option<String>,
    pub staged: bool,
    pub contracts: Vec<CheckedContract>,
    /// What is about no contract's file, such as an unused waiver.
    pub findings: Vec<Finding>,
    /// Whether a warning among `findings` fails the run, as does finding no contract.
    pub fail_on_warning: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Changed,
    Moved,
    New,
    Deleted,
    Unchanged,
}

impl State {
    pub const ALL: [State; 5] = [State::Changed, State::Moved, State::New, State::Deleted, State::Unchanged];

    pub fn word(self) -> &'static str {
        match self {
            State::Changed => "changed",
            State::Moved => "moved",
            State::New => "new",
            State::Deleted => "deleted",
            State::Unchanged => "unchanged",
        }
    }
}

pub struct CheckedContract {
    pub file: String,
    pub state: State,
    pub moved_from: Option<String>,
    /// The files of shared definitions that have changed under it, from the top of the repository.
    pub changed_definitions: Vec<String>,
    pub dataset: Option<String>,
    pub version: Option<String>,
    pub owner: Option<String>,
    /// What `--fix` would write, if the version is too low or missing.
    pub needed_version: Option<Version>,
    /// Lint's findings and the gate's own.
    pub findings: Vec<Finding>,
    pub comparisons: Vec<Comparison>,
    pub fail_on_warning: bool,
}

pub struct Comparison {
    /// The earlier version, as `cvc diff` would be given it.
    pub against: String,
    pub report: DiffReport,
}

impl Comparison {
    /// For versions that nobody can depend on yet, what would be an error is a warning.
    pub fn into_advice(self) -> impl Iterator<Item = Finding> {
        let Comparison { against, report } = self;
        report.violations.into_iter().map(move |finding| Finding {
            level: Level::Warning,
            rule: Rule::UnpublishedHistory,
            message: format!("after `{against}`, which is also new: {}", finding.message),
            ..finding
        })
    }
}

impl CheckedContract {
    pub fn new(file: &ContractFile, state: State, fail_on_warning: bool) -> Self {
        CheckedContract {
            file: file.name.clone(),
            state,
            moved_from: None,
            changed_definitions: Vec::new(),
            dataset: file.contract().map(|contract| contract.name.clone()),
            version: file.version().map(ToString::to_string),
            owner: file.contract().and_then(|contract| contract.owner.contact()),
            needed_version: None,
            findings: Vec::new(),
            comparisons: Vec::new(),
            fail_on_warning,
        }
    }

    /// A contract that is there now, and was `old` before.
    pub fn present(old: Option<&ContractFile>, new: &ContractFile, fail_on_warning: bool) -> Self {
        let Some(old) = old else { return Self::new(new, State::New, fail_on_warning) };
        let has_moved = old.path != new.path;
        let state = match (old.has_text_of(new), has_moved) {
            (false, _) => State::Changed,
            (true, true) => State::Moved,
            (true, false) => State::Unchanged,
        };
        let mut checked = Self::new(new, state, fail_on_warning);
        if has_moved {
            checked.moved_from = Some(old.name.clone());
        }
        if same_text(&old.bytes, &new.bytes) {
            let is_kept = |path, bytes| old.definitions.iter().any(|was| was.path == path && was.has_text(bytes));
            let changed = new.definitions.iter().filter(|is| !is_kept(is.path.as_path(), is.bytes.as_deref()));
            checked.changed_definitions = changed.map(|shared| shared.path.display().to_string()).collect();
        }
        checked
    }

    /// `Error`, `Warning` or `Pass`.
    pub fn level(&self) -> Level {
        let reports = self.comparisons.iter().map(|comparison| &comparison.report);
        let of_diffs = reports.flat_map(|report| report.violations.iter().chain(&report.warnings));
        worst(self.findings.iter().chain(of_diffs), self.fail_on_warning)
    }
}

impl CheckReport {
    /// `Error`, `Warning` or `Pass`.
    pub fn level(&self) -> Level {
        let without_contracts = if self.fail_on_warning { Level::Error } else { Level::Warning };
        let of_contracts = self.contracts.iter().map(CheckedContract::level).max().unwrap_or(without_contracts);
        of_contracts.max(worst(self.findings.iter(), self.fail_on_warning))
    }
}

fn worst<'a>(findings: impl Iterator<Item = &'a Finding>, fail_on_warning: bool) -> Level {
    match findings.map(|finding| finding.level).max() {
        Some(Level::Error) => Level::Error,
        Some(Level::Warning | Level::Skipped) if fail_on_warning => Level::Error,
        Some(Level::Warning | Level::Skipped) => Level::Warning,
        _ => Level::Pass,
    }
}

/// A place for what is about a whole file, which may be gone.
pub fn top_of(file: &str) -> Location {
    Location { source: Arc::new(Source { name: file.into(), text: String::new() }), span: Span::START }
}
