//! The report of `cvc check`.

use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};

use super::document::Document;
use crate::contract::Version;
use crate::diagnostics::finding::{Finding, Level, Location, Source, Span};
use crate::diagnostics::rules::{Rule, RuleGroup};
use crate::diagnostics::text::{counted, grouped};
use crate::diff::DiffReport;
use crate::report::changes::{self, beneath, labelled, section};
use crate::report::layout::{clip, hanging};
use crate::report::markdown::{COMMENT_BYTES, code, findings_table, heading, icon, table, text};
use crate::report::style::{BAD, DOUBT, GOOD, STRONG, paint};
use crate::report::{Report, diagnostic};

/// How many contracts that simply pass are named on a terminal.
const PLAIN_LINES: usize = 20;

pub struct CheckReport {
    /// What the contracts were compared with; `None` before the first commit.
    pub baseline: Option<String>,
    pub staged: bool,
    pub fail_on_warning: bool,
    pub contracts: Vec<Checked>,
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

const STATES: [(State, &str); 5] = [
    (State::Changed, "changed"),
    (State::Moved, "moved"),
    (State::New, "new"),
    (State::Deleted, "deleted"),
    (State::Unchanged, "unchanged"),
];

pub struct Checked {
    pub file: String,
    pub state: State,
    pub moved_from: Option<String>,
    pub dataset: Option<String>,
    pub version: Option<String>,
    /// Lint's findings and the gate's own.
    pub findings: Vec<Finding>,
    pub comparisons: Vec<Comparison>,
}

pub struct Comparison {
    /// The earlier version, as `cvc diff` would be given it.
    pub against: String,
    pub report: DiffReport,
}

impl Comparison {
    /// For versions that nobody can depend on yet, what would be an error is a warning.
    pub fn into_advice(self) -> impl Iterator<Item = Finding> {
        let errors = self.report.findings().into_iter().filter(|finding| finding.level == Level::Error);
        errors.map(move |finding| Finding {
            level: Level::Warning,
            rule: Rule::UnpublishedHistory.into(),
            message: format!("after `{}`, which is also new: {}", self.against, finding.message),
            ..finding
        })
    }
}

impl Checked {
    pub(super) fn new(document: &Document, state: State) -> Self {
        Checked {
            file: document.name.clone(),
            state,
            moved_from: None,
            dataset: document.contract().map(|contract| contract.name.clone()),
            version: document.version().map(ToString::to_string),
            findings: Vec::new(),
            comparisons: Vec::new(),
        }
    }

    /// The lowest version that every comparison accepts, if the declared one is too low.
    pub fn needed_version(&self) -> Option<Version> {
        let refusals = self.comparisons.iter().filter(|comparison| !comparison.report.version_ok);
        let suggested = refusals.filter_map(|comparison| Version::parse(&comparison.report.suggested_version).ok());
        suggested.max_by(|this, other| this.number.cmp(&other.number))
    }

    fn all_findings(&self) -> Vec<Finding> {
        let changes = self.comparisons.iter().flat_map(|comparison| comparison.report.findings());
        self.findings.iter().cloned().chain(changes).collect()
    }

    fn level(&self) -> Level {
        let of_diff = |comparison: &Comparison| match (comparison.report.holds(), comparison.report.warnings.is_empty())
        {
            (false, _) => Level::Error,
            (true, false) => Level::Warning,
            (true, true) => Level::Pass,
        };
        let levels = self.findings.iter().map(|finding| finding.level).chain(self.comparisons.iter().map(of_diff));
        match levels.max() {
            Some(Level::Error) => Level::Error,
            Some(Level::Warning | Level::Skipped) => Level::Warning,
            _ => Level::Pass,
        }
    }

    /// `changed, moved from old/orders.yaml`.
    fn event(&self) -> String {
        match (self.state, &self.moved_from) {
            (State::Moved, Some(from)) => format!("moved from `{from}`"),
            (_, Some(from)) => format!("changed, and moved from `{from}`"),
            (state, None) => STATES[state as usize].1.into(),
        }
    }

    fn is_news(&self) -> bool {
        self.state != State::Unchanged || !self.findings.is_empty()
    }

    fn has_details(&self) -> bool {
        !self.findings.is_empty() || !self.comparisons.is_empty()
    }

    fn headline(&self) -> String {
        let (mark, style) = match self.level() {
            Level::Error => ("✗ ", BAD),
            Level::Warning => ("! ", DOUBT),
            _ => ("✓ ", GOOD),
        };
        let line = hanging("", 2, &format!("{}: {}", self.file, self.event()));
        format!("{}{}\n", paint(style, mark), paint(STRONG, line.trim_end()))
    }

    fn text(&self) -> String {
        let mut out = format!("\n{}", self.headline());
        for Comparison { against, report } in &self.comparisons {
            let DiffReport { old_version, new_version, bump, violations, warnings, .. } = report;
            out += &hanging("  ", 2, &format!("{old_version} → {new_version} against {against}: {bump}"));
            out += &section([report.changes_text()]);
            out += &section(violations.iter().chain(warnings).map(changes::finding));
        }
        let own = |finding: &Finding| match finding.level {
            Level::Note => {
                let label = if finding.rule == Rule::VersionFixed { "fixed" } else { "note" };
                labelled(GOOD, label, &finding.message)
                    + &finding.help.as_ref().map(|help| beneath(STRONG, help)).unwrap_or_default()
            }
            // The gate's findings are about the file as a whole, and a deleted one has no line to show.
            _ if self.state == State::Deleted || finding.rule.group() == RuleGroup::Repository => {
                changes::finding(finding)
            }
            _ => diagnostic::render(finding),
        };
        out.extend(self.findings.iter().map(|finding| section([own(finding)])));
        out
    }

    fn json(&self) -> Value {
        let diff = |comparison: &Comparison| {
            let mut json = comparison.report.json();
            json["against"] = comparison.against.as_str().into();
            json
        };
        json!({
            "file": self.file, "dataset": self.dataset, "version": self.version, "state": self.state,
            "moved_from": self.moved_from, "status": status(self.level()).0, "findings": self.findings,
            "diffs": self.comparisons.iter().map(diff).collect::<Vec<_>>(),
        })
    }
}

fn status(level: Level) -> (&'static str, anstyle::Style) {
    match level {
        Level::Error => ("failed", BAD),
        Level::Warning => ("warned", DOUBT),
        _ => ("passed", GOOD),
    }
}

impl CheckReport {
    fn level(&self) -> Level {
        match self.contracts.iter().map(Checked::level).max() {
            Some(Level::Warning) if self.fail_on_warning => Level::Error,
            Some(level) => level,
            None if self.fail_on_warning => Level::Error,
            None => Level::Warning,
        }
    }

    /// The contracts that there is something to say about, the worst first.
    fn news(&self) -> Vec<&Checked> {
        let mut news: Vec<&Checked> = self.contracts.iter().filter(|checked| checked.is_news()).collect();
        news.sort_by_key(|checked| std::cmp::Reverse(checked.level()));
        news
    }

    /// `12 contracts against HEAD: 1 changed, 11 unchanged; 1 fails`.
    fn headline(&self) -> String {
        let noun = if self.staged { "staged contract" } else { "contract" };
        if self.contracts.is_empty() {
            return format!("no {noun}s found, so nothing was checked");
        }
        let count =
            |holds: &dyn Fn(&Checked) -> bool| self.contracts.iter().filter(|checked| holds(checked)).count() as u64;
        let states = STATES.iter().map(|(state, word)| (count(&|checked| checked.state == *state), word));
        let states: Vec<String> =
            states.filter(|(count, _)| *count > 0).map(|(count, word)| format!("{} {word}", grouped(count))).collect();
        let against =
            self.baseline.as_ref().map(|baseline| format!(" against {}", clip(baseline, 40))).unwrap_or_default();
        let faults = match (
            count(&|checked| checked.level() == Level::Error),
            count(&|checked| checked.level() == Level::Warning),
        ) {
            (0, 0) => String::new(),
            (0, warned) => format!("; {} with warnings", grouped(warned)),
            (failed, _) => format!("; {} failed", grouped(failed)),
        };
        format!("{}{against}: {}{faults}", counted(self.contracts.len() as u64, noun), states.join(", "))
    }

    fn advice(&self) -> Option<&'static str> {
        let tried = |checked: &Checked| {
            checked.findings.iter().any(|finding| finding.rule == Rule::VersionFixed || finding.rule == Rule::NotFixed)
        };
        let fixable = self.contracts.iter().any(|checked| checked.needed_version().is_some() && !tried(checked));
        fixable.then_some("`cvc check --fix` writes the versions that are needed.")
    }
}

impl Report for CheckReport {
    fn holds(&self) -> bool {
        self.level() != Level::Error
    }

    fn summary(&self) -> String {
        format!("{}  {}", status(self.level()).0.to_uppercase(), self.headline())
    }

    fn text(&self) -> String {
        let (verdict, style) = status(self.level());
        let mut out =
            hanging(&paint(style, format!("{}  ", verdict.to_uppercase())), verdict.len() + 2, &self.headline());
        let (detailed, plain): (Vec<&Checked>, _) = self.news().into_iter().partition(|checked| checked.has_details());
        out.extend(detailed.iter().map(|checked| checked.text()));
        if !plain.is_empty() {
            out.push('\n');
        }
        out.extend(plain.iter().take(PLAIN_LINES).map(|checked| checked.headline()));
        if plain.len() > PLAIN_LINES {
            out += &format!("  … and {} more that pass\n", grouped((plain.len() - PLAIN_LINES) as u64));
        }
        out + &self.advice().map(|advice| format!("\n{advice}\n")).unwrap_or_default()
    }

    fn json(&self) -> Value {
        let contracts: Vec<Value> = self.contracts.iter().map(Checked::json).collect();
        json!({"status": status(self.level()).0, "base": self.baseline, "staged": self.staged, "contracts": contracts})
    }

    fn findings(&self) -> Vec<Finding> {
        let of_contract = |checked: &Checked| {
            let mut findings = checked.all_findings();
            if checked.level() == Level::Pass {
                findings.push(Finding::new(Level::Pass, Rule::CheckPassed, checked.event()).at(top_of(&checked.file)));
            }
            findings
        };
        self.contracts.iter().flat_map(of_contract).collect()
    }

    fn markdown(&self) -> Option<String> {
        let news = self.news();
        let row = |checked: &&Checked| {
            let bump = checked.comparisons.iter().map(|comparison| comparison.report.bump).max();
            let needed = checked.needed_version().map(|needed| format!(", needs {}", code(&needed.text)));
            vec![
                icon(checked.level()).into(),
                code(&checked.file),
                text(&checked.event()),
                bump.map(|bump| bump.to_string()).unwrap_or_default(),
                code(checked.version.as_deref().unwrap_or_default()) + &needed.unwrap_or_default(),
            ]
        };
        let opening = heading(self, self.level() == Level::Warning)
            + &table(&["", "Contract", "State", "Bump", "Version"], news.iter().map(row), COMMENT_BYTES / 4);
        let findings =
            news.iter().flat_map(|checked| checked.all_findings()).filter(|finding| finding.level != Level::Pass);
        let advice = self.advice().map(|advice| format!("\n{advice}\n")).unwrap_or_default();
        let findings = findings_table(findings.collect(), COMMENT_BYTES - opening.len());
        Some(opening + &findings + &advice)
    }
}

pub fn top_of(file: &str) -> Location {
    Location { source: Arc::new(Source { name: file.into(), text: String::new() }), span: Span::START }
}
