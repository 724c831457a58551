//! The report of `cvc run`: a verdict for each dataset, and then the reports of those that did not simply pass.

use serde_json::{Value, json};

use super::page;
use super::verdict::{DatasetVerdict, RunReport, Verdict};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::report::changes::{self, section};
use crate::report::layout::{clip, hanging, pad, width};
use crate::report::markdown::{self, COMMENT_BYTES, code, findings_table, heading, icon, table, text};
use crate::report::style::{BAD, DOUBT, GOOD, STRONG, paint};
use crate::report::{Report, diagnostic};

const LONGEST_NAME: usize = 32;

fn style(verdict: Verdict) -> anstyle::Style {
    match verdict.level() {
        Level::Error => BAD,
        Level::Warning => DOUBT,
        _ => GOOD,
    }
}

/// `FAILED  ` and a line beside it.
fn opening(verdict: Verdict, line: &str) -> String {
    let label = verdict.label();
    hanging(&format!("{}  ", paint(style(verdict), &label)), label.len() + 2, line)
}

impl DatasetVerdict {
    fn text(&self, brief: bool) -> String {
        let error = match &self.outcome {
            Ok(outcome) if brief => return outcome.brief(),
            Ok(outcome) => return outcome.text(),
            Err(error) => error,
        };
        let mut out = opening(Verdict::Error, &format!("{}: {}", self.name, error.message));
        let indent = Verdict::Error.label().len() + 2;
        out.extend(error.help.iter().map(|help| hanging(&" ".repeat(indent), indent, help)));
        out + &section(error.findings.iter().map(diagnostic::render))
    }

    fn json(&self) -> Value {
        let details = match &self.outcome {
            Ok(outcome) => outcome.json(),
            Err(error) => json!({"error": {"message": error.message, "help": error.help, "findings": error.findings}}),
        };
        let mut json = json!({"name": self.name});
        for (key, value) in details.as_object().into_iter().flatten() {
            json[key] = value.clone();
        }
        json["status"] = self.verdict().word().into();
        json["withheld"] = json!(self.withheld);
        json
    }

    /// Its verdict, at its place in cvc.toml, and then its own findings.
    fn findings(&self) -> Vec<Finding> {
        let (message, help, own) = match &self.outcome {
            Ok(outcome) => (format!("{}: {}", self.verdict().word(), self.gist()), None, outcome.findings()),
            Err(error) => (format!("{}: {}", self.gist(), error.message), error.help.clone(), error.findings.clone()),
        };
        let verdict = Finding::new(self.verdict().level(), Rule::Verdict, message);
        [Finding { help, ..verdict.about(&self.name).at(self.location.clone()) }].into_iter().chain(own).collect()
    }

    /// Its own Markdown if that fits in `budget` bytes, and otherwise as many of its findings as do.
    fn markdown(&self, budget: usize) -> String {
        let whole = self.outcome.as_ref().ok().map(|outcome| markdown::render(outcome));
        if let Some(whole) = whole.filter(|whole| whole.len() <= budget) {
            return format!("\n#{whole}");
        }
        let mut findings = self.findings();
        findings.retain(|finding| finding.level != Level::Pass);
        let verdict = self.verdict();
        let title = format!("\n#### {} {}  {}\n", icon(verdict.level()), verdict.label(), code(&self.name));
        title + &findings_table(findings, budget)
    }
}

impl RunReport {
    fn terminal(&self, brief: bool) -> String {
        let mut out = opening(self.verdict(), &self.headline());
        let indent = self.verdict().label().len() + 2;
        out.extend(self.consequences().iter().map(|sentence| hanging(&" ".repeat(indent), indent, sentence)));
        out += &section(self.overview());
        out += &section(self.warning_findings().iter().map(changes::finding));
        out.extend(self.with_details().into_iter().map(|dataset| section([dataset.text(brief)])));
        out
    }

    /// A line for each dataset.
    fn overview(&self) -> Vec<String> {
        let name = |dataset: &DatasetVerdict| clip(&dataset.name, LONGEST_NAME);
        let name_width = self.datasets.iter().map(|dataset| width(&name(dataset))).max().unwrap_or(0);
        let word_width = self.datasets.iter().map(|dataset| dataset.verdict().word().len()).max().unwrap_or(0);
        let line = |dataset: &DatasetVerdict| {
            let name = paint(STRONG, pad(&name(dataset), name_width));
            let word = paint(style(dataset.verdict()), pad(dataset.verdict().word(), word_width));
            let published = dataset.published().map(|file| format!("; published {file}")).unwrap_or_default();
            hanging(&format!("  {name}  {word}  "), name_width + word_width + 6, &(dataset.gist() + &published))
        };
        self.datasets.iter().map(line).collect()
    }

    fn warning_findings(&self) -> Vec<Finding> {
        let finding = |warning| Finding {
            location: self.datasets.first().map(|dataset| dataset.location.clone()),
            ..Finding::new(Level::Warning, Rule::RunWarning, warning)
        };
        self.warnings.iter().map(finding).collect()
    }
}

impl Report for RunReport {
    fn holds(&self) -> bool {
        self.holds
    }

    fn summary(&self) -> String {
        format!("{}  {}", self.verdict().label(), self.headline())
    }

    fn text(&self) -> String {
        self.terminal(false)
    }

    fn brief(&self) -> String {
        self.terminal(true)
    }

    fn json(&self) -> Value {
        let datasets: Vec<Value> = self.datasets.iter().map(DatasetVerdict::json).collect();
        json!({"status": self.verdict().word(), "datasets": datasets, "warnings": self.warnings})
    }

    fn findings(&self) -> Vec<Finding> {
        self.datasets.iter().flat_map(DatasetVerdict::findings).chain(self.warning_findings()).collect()
    }

    fn markdown(&self) -> Option<String> {
        let row = |dataset: &DatasetVerdict| {
            vec![
                icon(dataset.verdict().level()).into(),
                code(&dataset.name),
                dataset.verdict().word().into(),
                text(&dataset.gist()),
                code(dataset.published().unwrap_or_default()),
            ]
        };
        let mut out = heading(self, self.verdict() != Verdict::Passed);
        out.extend(self.consequences().iter().map(|sentence| format!("\n{}\n", text(sentence))));
        let header = ["", "Dataset", "Verdict", "Found", "Published"];
        out += &table(&header, self.datasets.iter().map(row), COMMENT_BYTES / 4);
        out += &findings_table(self.warning_findings(), COMMENT_BYTES / 8);
        let shown = self.with_details();
        for (position, dataset) in shown.iter().enumerate() {
            let Some(room) = COMMENT_BYTES.checked_sub(out.len()) else { break };
            out += &dataset.markdown(room / (shown.len() - position));
        }
        Some(out)
    }

    fn html(&self) -> Option<String> {
        Some(page::render(self))
    }
}
