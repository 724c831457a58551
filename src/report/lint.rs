//! The report of `cvc lint`.

use std::sync::Arc;

use serde_json::json;

use super::style::{BAD, DOUBT, GOOD, paint};
use super::{Report, diagnostic};
use crate::diagnostics::finding::{Finding, Level, Location, Source, Span};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::counted;

#[derive(Default)]
pub struct LintReport {
    /// Each file's name and findings.
    pub files: Vec<(String, Vec<Finding>)>,
    pub fail_on_warning: bool,
}

impl LintReport {
    fn all(&self) -> impl Iterator<Item = &Finding> {
        self.files.iter().flat_map(|(_, findings)| findings)
    }

    fn count(&self, level: Level) -> u64 {
        self.all().filter(|finding| finding.level == level).count() as u64
    }

    fn status(&self) -> (&'static str, anstyle::Style) {
        match (self.count(Level::Error), self.count(Level::Warning)) {
            (0, 0) => ("passed", GOOD),
            (0, _) => ("warned", DOUBT),
            _ => ("failed", BAD),
        }
    }
}

impl Report for LintReport {
    fn holds(&self) -> bool {
        self.count(Level::Error) == 0 && !(self.fail_on_warning && self.count(Level::Warning) > 0)
    }

    fn summary(&self) -> String {
        let (errors, warnings) =
            (counted(self.count(Level::Error), "error"), counted(self.count(Level::Warning), "warning"));
        format!(
            "{}  {}: {errors}, {warnings}",
            self.status().0.to_uppercase(),
            counted(self.files.len() as u64, "contract")
        )
    }

    fn text(&self) -> String {
        let diagnostics: String = self.all().map(|finding| format!("\n{}", diagnostic::render(finding))).collect();
        format!("{}\n{diagnostics}", paint(self.status().1, self.summary()))
    }

    fn json(&self) -> serde_json::Value {
        let files: Vec<&str> = self.files.iter().map(|(name, _)| name.as_str()).collect();
        json!({"status": self.status().0, "files": files, "findings": self.all().collect::<Vec<_>>()})
    }

    fn findings(&self) -> Vec<Finding> {
        let clean = self.files.iter().filter(|(_, findings)| findings.is_empty());
        // A file that could not be read has no line to point at.
        let located = self.files.iter().flat_map(|(name, findings)| {
            let source = Arc::new(Source { name: name.clone(), text: String::new() });
            let top = Location { source, span: Span::START };
            findings.iter().cloned().map(move |mut finding| {
                finding.location.get_or_insert_with(|| top.clone());
                finding
            })
        });
        located
            .chain(clean.map(|(name, _)| {
                Finding::new(Level::Pass, Rule::LintPassed, "the contract has no mistakes").about(name)
            }))
            .collect()
    }
}
