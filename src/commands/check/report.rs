//! The report of `cvc check`, in each format.

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::verdict::{CheckReport, CheckedContract, Comparison, State, top_of};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::{counted, grouped};
use crate::diff::DiffReport;
use crate::report::changes::{self, beneath, labelled, section};
use crate::report::diff::breaking_changes;
use crate::report::layout::{clip, hanging};
use crate::report::markdown::{COMMENT_BYTES, code, findings_table, heading, icon, table, text};
use crate::report::style::{BAD, DOUBT, GOOD, STRONG, paint};
use crate::report::{Report, diagnostic};

/// How many contracts that simply pass are named on a terminal.
const PLAIN_LINES: usize = 20;

impl CheckedContract {
    fn all_findings(&self) -> Vec<Finding> {
        let changes = self.comparisons.iter().flat_map(|comparison| comparison.report.findings());
        self.findings.iter().cloned().chain(changes).collect()
    }

    /// What happened to the file, as in `changed, and moved from old/orders.yaml`.
    fn event(&self) -> String {
        match (self.state, &self.moved_from) {
            (State::Moved, Some(from)) => format!("moved from `{from}`"),
            (_, Some(from)) => format!("changed, and moved from `{from}`"),
            (state, None) if self.changed_definitions.is_empty() => state.word().into(),
            (_, None) => format!("changed through `{}`", self.changed_definitions.join("`, `")),
        }
    }

    fn is_worth_showing(&self) -> bool {
        self.state != State::Unchanged || !self.findings.is_empty()
    }

    fn has_details(&self) -> bool {
        !self.findings.is_empty() || !self.comparisons.is_empty()
    }

    /// Says that it breaks, whom, and who owns it, since under the right version a MAJOR change is no fault.
    fn breaking_notice(&self) -> Option<String> {
        self.comparisons.iter().find_map(|comparison| comparison.report.breaking_notice())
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
            let DiffReport { old_version, new_version, bump, violations, warnings, excused, .. } = report;
            out += &hanging("  ", 2, &format!("{old_version} → {new_version} against {against}: {bump}"));
            out += &section([report.changes_text()]);
            out += &section(violations.iter().chain(warnings).chain(excused).map(changes::finding));
        }
        out.extend(self.findings.iter().map(|finding| section([finding_text(finding)])));
        out
    }

    fn json(&self) -> Value {
        let diff = |comparison: &Comparison| {
            let mut json = comparison.report.json();
            json["against"] = comparison.against.as_str().into();
            json
        };
        json!({
            "file": self.file, "dataset": self.dataset, "version": self.version, "owner": self.owner,
            "state": self.state, "moved_from": self.moved_from, "changed_definitions": self.changed_definitions,
            "status": status(self.level()).0, "findings": self.findings,
            "diffs": self.comparisons.iter().map(diff).collect::<Vec<_>>(),
        })
    }

    fn markdown_row(&self) -> Vec<String> {
        let is_breaking = self.breaking_notice().is_some();
        let bump = self.comparisons.iter().map(|comparison| comparison.report.bump).max();
        let needed = self.needed_version.as_ref().map(|needed| format!(", needs {}", code(&needed.text)));
        vec![
            icon(if is_breaking { self.level().max(Level::Warning) } else { self.level() }).into(),
            code(&self.file),
            text(&self.event()),
            bump.map(|bump| bump.to_string()).unwrap_or_default(),
            code(self.version.as_deref().unwrap_or_default()) + &needed.unwrap_or_default(),
            text(self.owner.as_deref().unwrap_or_default()),
        ]
    }
}

fn finding_text(finding: &Finding) -> String {
    if matches!(finding.rule, Rule::VersionFixed | Rule::VersionRetired) && finding.level == Level::Note {
        let label = if finding.rule == Rule::VersionFixed { "fixed" } else { "note" };
        let help = finding.help.as_ref().map(|help| beneath(STRONG, help));
        return labelled(GOOD, label, &finding.message) + &help.unwrap_or_default();
    }
    // Lint points at a line. The gate's own findings are about the file as a whole.
    if finding.level > Level::Note && finding.rule.group().is_lint() {
        diagnostic::render(finding)
    } else {
        changes::finding(finding)
    }
}

fn status(level: Level) -> (&'static str, anstyle::Style) {
    changes::verdict(level != Level::Error, level == Level::Warning)
}

impl CheckReport {
    /// The contracts that there is something to say about, the worst first.
    fn shown(&self) -> Vec<&CheckedContract> {
        let mut shown: Vec<_> = self.contracts.iter().filter(|checked| checked.is_worth_showing()).collect();
        shown.sort_by_key(|checked| Reverse(checked.level()));
        shown
    }

    fn count(&self, holds: impl Fn(&CheckedContract) -> bool) -> u64 {
        self.contracts.iter().filter(|checked| holds(checked)).count() as u64
    }

    /// `12 contracts against HEAD: 1 changed, 11 unchanged; 1 failed`.
    fn headline(&self) -> String {
        let noun = if self.staged { "staged contract" } else { "contract" };
        if self.contracts.is_empty() {
            return format!("no {noun}s found, so nothing was checked");
        }
        let mut line = counted(self.contracts.len() as u64, noun);
        if let Some(baseline) = &self.baseline {
            line += &format!(" against {}", clip(baseline, 40));
        }
        let states = State::ALL.map(|state| (self.count(|checked| checked.state == state), state.word()));
        let states = states.iter().filter(|(count, _)| *count > 0);
        let states: Vec<String> = states.map(|(count, word)| format!("{} {word}", grouped(*count))).collect();
        line += &format!(": {}", states.join(", "));
        match [Level::Error, Level::Warning].map(|level| self.count(|checked| checked.level() == level)) {
            [0, 0] => {}
            [0, warned] => line += &format!("; {} with warnings", grouped(warned)),
            [failed, _] => line += &format!("; {} failed", grouped(failed)),
        }
        if !self.findings.is_empty() {
            line += &format!("; {}", counted(self.findings.len() as u64, "unused waiver"));
        }
        line
    }

    /// A paragraph that points to `--fix`, if that would help.
    fn advice(&self) -> &'static str {
        let is_fix = |finding: &Finding| finding.rule == Rule::VersionFixed || finding.rule == Rule::NotFixed;
        let fixable = self.count(|checked| checked.needed_version.is_some() && !checked.findings.iter().any(is_fix));
        if fixable > 0 { "\n`cvc check --fix` writes the versions that are needed.\n" } else { "" }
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
        let (detailed, plain): (Vec<_>, Vec<_>) = self.shown().into_iter().partition(|checked| checked.has_details());
        out.extend(detailed.iter().map(|checked| checked.text()));
        out += &section(plain.iter().take(PLAIN_LINES).map(|checked| checked.headline()));
        if plain.len() > PLAIN_LINES {
            out += &format!("  … and {} more that pass\n", grouped((plain.len() - PLAIN_LINES) as u64));
        }
        out + &section(self.findings.iter().map(changes::finding)) + self.advice()
    }

    fn json(&self) -> Value {
        let contracts: Vec<Value> = self.contracts.iter().map(CheckedContract::json).collect();
        json!({
            "status": status(self.level()).0, "base": self.baseline, "staged": self.staged, "contracts": contracts,
            "findings": self.findings,
        })
    }

    fn findings(&self) -> Vec<Finding> {
        let of_contract = |checked: &CheckedContract| {
            let mut findings = checked.all_findings();
            if checked.level() == Level::Pass {
                findings.push(Finding::new(Level::Pass, Rule::CheckPassed, checked.event()).at(top_of(&checked.file)));
            }
            findings
        };
        self.contracts.iter().flat_map(of_contract).chain(self.findings.iter().cloned()).collect()
    }

    fn markdown(&self) -> Option<String> {
        let shown = self.shown();
        let notices: Vec<String> = shown.iter().filter_map(|checked| checked.breaking_notice()).collect();
        let header = ["", "Contract", "State", "Bump", "Version", "Owner"];
        let opening = heading(self, self.level() == Level::Warning || !notices.is_empty())
            + &breaking_changes(&notices)
            + &table(&header, shown.iter().map(|checked| checked.markdown_row()), COMMENT_BYTES / 4);
        let findings = shown.iter().flat_map(|checked| checked.all_findings()).chain(self.findings.iter().cloned());
        let findings = findings.filter(|finding| finding.level != Level::Pass).collect();
        let findings = findings_table(findings, COMMENT_BYTES.saturating_sub(opening.len()));
        Some(opening + &findings + self.advice())
    }
}
