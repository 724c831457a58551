//! Reports: each command's result implements [`Report`], and every format is written from that.

pub mod changes;
pub mod contract_page;
pub mod diagnostic;
pub mod diff;
pub mod github;
pub mod junit;
pub mod layout;
pub mod lineage;
pub mod lint;
pub mod markdown;
pub mod sarif;
pub mod style;
pub mod validation;

use std::path::{Component, Path, PathBuf};

use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;

pub trait Report {
    /// Whether the exit code is 0.
    fn holds(&self) -> bool;

    /// The verdict, as one line of plain text.
    fn summary(&self) -> String;

    /// The report for a terminal: the verdict first, at most 100 columns, coloured with [`style`].
    /// Text from data or contracts goes through [`crate::diagnostics::text::printable`].
    fn text(&self) -> String;

    /// What stays on the terminal when the report goes to a file.
    fn brief(&self) -> String {
        self.text()
    }

    /// The rules that did not run, a line for each reason. Even `--quiet` shows these.
    fn unchecked(&self) -> Vec<String> {
        Vec::new()
    }

    /// The JSON report, as an object. `schema_version` is added when it is written.
    fn json(&self) -> serde_json::Value;

    /// The findings that JUnit, SARIF, GitHub annotations and Markdown are written from. Passes are included.
    fn findings(&self) -> Vec<Finding>;

    /// The report's own Markdown, where it has a better shape than a table of its findings.
    fn markdown(&self) -> Option<String> {
        None
    }

    fn html(&self) -> Option<String> {
        None
    }
}

/// The report's findings, with an error among them whenever it fails. A CI system that reads only
/// the findings would otherwise show `--fail-on warning` as a pass.
fn decisive_findings(report: &dyn Report) -> Vec<Finding> {
    let mut findings = report.findings();
    if !report.holds() && findings.iter().all(|finding| finding.level != Level::Error) {
        let location = findings.iter().max_by_key(|finding| finding.level).and_then(|worst| worst.location.clone());
        let verdict = Finding::new(Level::Error, Rule::FailOn, format!("refused by --fail-on: {}", report.summary()));
        findings.push(Finding { location, ..verdict });
    }
    findings
}

/// A finding's subject and rule, as in `quantity: greater_than(0)`.
fn title(finding: &Finding) -> String {
    match &finding.subject {
        Some(subject) if !subject.is_empty() => format!("{subject}: {}", finding.id()),
        _ => finding.id().into(),
    }
}

/// A file's name as a code host knows it: from the top of the checkout, with `/` between its parts.
fn checkout_path(name: &str) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let mut absolute = PathBuf::new();
    for part in here.join(name).components() {
        if part == Component::ParentDir {
            absolute.pop();
        } else {
            absolute.push(part);
        }
    }
    let top = here.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&here);
    let path = absolute.strip_prefix(top).unwrap_or(Path::new(name));
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}
