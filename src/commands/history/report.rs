//! The report of `cvc history`: a changelog, newest first, and what is wrong with it.

use serde_json::{Value, json};

use crate::commands::series::Series;
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::text::counted;
use crate::diff::{Bump, DiffReport};
use crate::report::changes::{self, headline, section};
use crate::report::style::STRONG;
use crate::report::{Report, markdown};

pub struct HistoryReport {
    pub series: Vec<Series>,
}

impl Series {
    /// What the steps were found to break, excused or not, and then the series' own findings.
    fn judgements(&self) -> impl Iterator<Item = Finding> {
        let of_step = |step: &DiffReport| {
            let dated = |finding: &Finding| Finding {
                message: format!("in {}, {}", step.new_version, finding.message),
                ..finding.clone()
            };
            step.violations.iter().chain(&step.warnings).chain(&step.excused).map(dated).collect::<Vec<_>>()
        };
        self.steps.iter().flat_map(of_step).chain(self.findings.iter().cloned())
    }

    fn text(&self) -> String {
        let step = |step: &DiffReport| {
            let title = format!("{} {}: {}, {}", self.dataset, step.new_version, step.bump, step.directions());
            section([headline(STRONG, &title), step.changes_text()])
        };
        let first = headline(STRONG, &format!("{} {}: the first version", self.dataset, self.first_version));
        self.steps.iter().rev().map(step).chain([section([first])]).collect()
    }

    fn markdown(&self) -> String {
        let step = |step: &DiffReport| {
            let group = |(bump, title): (Bump, &str)| {
                let items = step.changes.iter().filter(|change| change.bump == bump).map(|change| {
                    let proof = step.proof(change).map(|proof| format!(" ({})", markdown::text(&proof)));
                    format!("- {}{}\n", markdown::text(&change.message()), proof.unwrap_or_default())
                });
                let items = section(items);
                if items.is_empty() { items } else { format!("\n### {title}\n{items}") }
            };
            let groups = [
                (Bump::Major, "Breaking changes"),
                (Bump::Minor, "Compatible changes"),
                (Bump::Patch, "Other changes"),
            ];
            let head = format!("\n## {}\n\n{}; {}.\n", markdown::text(&step.new_version), step.bump, step.directions());
            head + &groups.map(group).concat()
        };
        format!(
            "# Changelog of {}\n{}\n## {}\n\nThe first version.\n",
            markdown::text(&self.dataset),
            self.steps.iter().rev().map(step).collect::<String>(),
            markdown::text(&self.first_version)
        )
    }

    fn json(&self) -> Value {
        let first = json!({"version": self.first_version, "file": self.first_file});
        let later = self.steps.iter().map(|step| json!({"version": step.new_version, "file": step.new_file}));
        let versions: Vec<Value> = [first].into_iter().chain(later).collect();
        json!({
            "dataset": self.dataset, "versions": versions,
            "steps": self.steps.iter().map(Report::json).collect::<Vec<_>>(), "transitive_pairs": self.distant_pairs,
        })
    }
}

impl HistoryReport {
    fn at(&self, level: Level) -> Vec<Finding> {
        self.series.iter().flat_map(Series::judgements).filter(|finding| finding.level == level).collect()
    }

    fn judgements(&self) -> Vec<Finding> {
        [self.at(Level::Error), self.at(Level::Warning), self.at(Level::Note)].concat()
    }

    fn verdict(&self) -> (&'static str, anstyle::Style) {
        changes::verdict(self.holds(), !self.at(Level::Warning).is_empty())
    }
}

impl Report for HistoryReport {
    fn holds(&self) -> bool {
        self.series.iter().all(|series| {
            let failing = if series.fail_on_warning { Level::Warning } else { Level::Error };
            series.judgements().all(|finding| finding.level < failing)
        })
    }

    fn summary(&self) -> String {
        let subject = match self.series.as_slice() {
            [series] => series.dataset.clone(),
            all => counted(all.len() as u64, "contract"),
        };
        format!(
            "{}  {subject}: {}, {}, {}",
            self.verdict().0.to_uppercase(),
            counted(self.series.iter().map(|series| series.steps.len() as u64 + 1).sum(), "version"),
            counted(self.at(Level::Error).len() as u64, "violation"),
            counted(self.at(Level::Warning).len() as u64, "warning")
        )
    }

    fn text(&self) -> String {
        self.brief() + &self.series.iter().map(Series::text).collect::<String>()
    }

    fn brief(&self) -> String {
        headline(self.verdict().1, &self.summary()) + &section(self.judgements().iter().map(changes::finding))
    }

    fn json(&self) -> Value {
        let mut json = json!({
            "status": self.verdict().0, "contracts": self.series.iter().map(Series::json).collect::<Vec<_>>(),
            "violations": self.at(Level::Error), "warnings": self.at(Level::Warning),
        });
        let excused = self.at(Level::Note);
        if !excused.is_empty() {
            json["excused"] = json!(excused);
        }
        json
    }

    fn findings(&self) -> Vec<Finding> {
        let mut findings = self.judgements();
        for step in self.series.iter().flat_map(|series| &series.steps) {
            let is_listed = |finding: &Finding| finding.level > Level::Note || step.excused.contains(finding);
            findings.extend(step.findings().into_iter().filter(|finding| !is_listed(finding)));
        }
        findings
    }

    fn markdown(&self) -> Option<String> {
        let mut pages: Vec<String> = self.series.iter().map(Series::markdown).collect();
        let judgements = self.judgements();
        if !judgements.is_empty() {
            let table = markdown::findings_table(judgements, markdown::COMMENT_BYTES);
            pages.push(format!("# Problems\n\n{}\n{table}", markdown::text(&self.summary())));
        }
        Some(pages.join("\n"))
    }
}
