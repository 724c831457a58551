//! The report of `cvc validate`.

mod charts;
mod digest;
pub mod html;
mod markdown;
mod terminal;

use self::digest::{CheckSummary, Digest};
use super::Report;
use crate::diagnostics::finding::{Finding, Level, Location, Span};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::counted;
use crate::engine::outcome::{CheckStatus, Outcome, Status};

/// The failure cases to show for each check where there is room for only a few.
const FEW_CASES: usize = 5;
/// More notes than this that differ only in a name are folded into one.
const FEW_LINES: usize = 4;

impl Report for Outcome {
    fn holds(&self) -> bool {
        self.holds
    }

    fn summary(&self) -> String {
        format!("{}  {}", verdict(self), headline(self))
    }

    fn text(&self) -> String {
        terminal::render(&Digest::new(self), usize::MAX)
    }

    fn brief(&self) -> String {
        terminal::render(&Digest::new(self), FEW_CASES)
    }

    fn unchecked(&self) -> Vec<String> {
        Digest::new(self).not_checked().into_iter().map(|(_, line)| line).collect()
    }

    fn json(&self) -> serde_json::Value {
        let mut json = serde_json::json!(self);
        json["failure_cases"] = serde_json::json!(self.failure_cases().collect::<Vec<_>>());
        json
    }

    fn findings(&self) -> Vec<Finding> {
        let digest = Digest::new(self);
        let top = self.checks.first().map(|check| Location { span: Span::START, ..check.location.clone() });
        let warnings = digest.warnings().into_iter().map(|warning| Finding {
            location: top.clone(),
            ..Finding::new(Level::Warning, Rule::RunWarning, warning)
        });
        digest.summaries.iter().map(|summary| finding(&digest, summary)).chain(warnings).collect()
    }

    fn markdown(&self) -> Option<String> {
        Some(markdown::render(&Digest::new(self)))
    }

    fn html(&self) -> Option<String> {
        Some(html::render(self))
    }
}

fn verdict(outcome: &Outcome) -> &'static str {
    match outcome.status {
        Status::Passed => "PASSED",
        Status::Warned => "WARNED",
        Status::Quarantined => "QUARANTINED",
        Status::Failed => "FAILED",
    }
}

/// `orders 1.0.0: 4 failures and 2 warnings in 12 rows`, where a warning is a failure that only warns.
fn headline(outcome: &Outcome) -> String {
    let version = outcome.contract_version.as_ref().map(|version| format!(" {version}")).unwrap_or_default();
    let warned = outcome.checks.iter().filter(|check| check.status == CheckStatus::Warned);
    let warned: u64 = warned.map(|check| check.failures).sum();
    let failures = match outcome.failure_count - warned {
        0 => "no failures".into(),
        count => counted(count, "failure"),
    };
    let warnings = if warned > 0 { format!(" and {}", counted(warned, "warning")) } else { String::new() };
    let filter = outcome.filter.as_ref().map(|filter| format!(" where {filter}")).unwrap_or_default();
    format!("{}{version}: {failures}{warnings} in {}{filter}", outcome.dataset, counted(outcome.rows, "row"))
}

fn finding(digest: &Digest, summary: &CheckSummary) -> Finding {
    let reason = summary.check.reason.as_deref();
    let (level, message) = match summary.check.status {
        CheckStatus::Passed => (Level::Pass, "passed".into()),
        CheckStatus::Documented => {
            (Level::Note, format!("documented, and not run: {}", reason.unwrap_or(&summary.check.check)))
        }
        CheckStatus::NotChecked => (Level::Skipped, format!("not checked: {}", reason.unwrap_or("no reason given"))),
        CheckStatus::Failed | CheckStatus::Warned => {
            let examples = summary.examples(FEW_CASES);
            let examples = if examples.is_empty() { examples } else { format!(": {examples}") };
            (digest.level(summary), format!("{}{examples}", summary.extent()))
        }
    };
    let mut finding = Finding::of_check(level, &summary.check.check, message).at(summary.check.location.clone());
    finding.subject = summary.subject.clone();
    if summary.failures > 0 {
        finding.help = Some(summary.explanation().join("; ")).filter(|help| !help.is_empty());
    }
    finding
}
