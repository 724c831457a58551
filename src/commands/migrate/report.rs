//! The report of `cvc migrate`.

use std::collections::BTreeMap;

use anstyle::Style;
use serde::Serialize;
use serde_json::{Value, json};

use super::plan::Step;
use super::rewrite::Loss;
use crate::diagnostics::finding::{Finding, Level, Location};
use crate::diagnostics::text::{REDACTED, counted};
use crate::diff::{Rule, brief};
use crate::engine::outcome::{Outcome, RunOptions, Status};
use crate::report::Report;
use crate::report::changes::{self, labelled, section};

const EXAMPLES: usize = 3;

pub struct Migration {
    pub out: String,
    /// The new version's table, which the steps and losses are reported on.
    pub location: Location,
    pub rows: u64,
    pub steps: Vec<Step>,
    pub losses: Losses,
    /// `None` if values would have been lost, so that there was nothing to validate.
    pub validation: Option<Outcome>,
}

/// By column and cause.
#[derive(Default)]
pub struct Losses(BTreeMap<(Option<String>, String), Tally>);

#[derive(Default, Serialize)]
struct Tally {
    count: u64,
    examples: Vec<String>,
}

impl Losses {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// The place is a file, the index of the batch's first row in it, and the value's line.
    pub fn add(&mut self, loss: Loss, (file, first_index, line): (&str, u64, Option<u64>), run_options: &RunOptions) {
        let tally = self.0.entry((loss.column, loss.why)).or_default();
        tally.count += 1;
        if tally.examples.len() < EXAMPLES {
            let value =
                if loss.sensitive && !run_options.show_sensitive { REDACTED.into() } else { brief(&loss.value) };
            tally.examples.push(match (line, loss.row) {
                (Some(line), _) => format!("`{value}` ({file}:{line})"),
                (_, Some(row)) => format!("`{value}` ({file}, index {})", first_index + row as u64),
                _ => format!("`{value}` ({file})"),
            });
        }
    }

    fn findings(&self) -> impl Iterator<Item = Finding> {
        self.0.iter().map(|((column, why), tally)| {
            let subject = column.as_ref().map(|column| format!(" of `{column}`")).unwrap_or_default();
            let message = format!(
                "{}{subject} would be lost, as {why}: {}",
                counted(tally.count, "value"),
                tally.examples.join(", ")
            );
            let help = "mend the data, or give the column a `migrate` expression that converts it, such as round(x)";
            Finding { subject: column.clone(), ..Finding::new(Level::Error, Rule::ValueLost, message).help(help) }
        })
    }
}

impl Migration {
    fn verdict(&self) -> (&'static str, Style) {
        changes::verdict(self.holds(), self.validation.as_ref().is_some_and(|outcome| outcome.status == Status::Warned))
    }
}

impl Step {
    fn text(&self) -> String {
        format!("`{}` {}", self.column, self.detail).trim_end().into()
    }
}

impl Report for Migration {
    fn holds(&self) -> bool {
        self.validation.as_ref().is_some_and(|outcome| outcome.holds)
    }

    fn summary(&self) -> String {
        let what = match &self.validation {
            None => format!("values would be lost, so {} was not written", self.out),
            Some(outcome) if outcome.holds => format!("migrated {} to {}", counted(self.rows, "row"), self.out),
            Some(_) => format!("the migrated rows break the new contract, so {} was not written", self.out),
        };
        format!("{}  {what}", self.verdict().0.to_uppercase())
    }

    fn text(&self) -> String {
        let validation = self.validation.as_ref().filter(|outcome| outcome.status != Status::Passed);
        changes::headline(self.verdict().1, &self.summary())
            + &section(self.steps.iter().map(|step| labelled(Style::new().bold(), step.action, &step.text())))
            + &section(self.losses.findings().map(|finding| changes::finding(&finding)))
            + &section(validation.map(Report::brief))
    }

    fn json(&self) -> Value {
        let loss = |((column, why), tally): (&(Option<String>, String), &Tally)| json!({"column": column, "reason": why, "count": tally.count, "examples": tally.examples});
        json!({
            "status": self.verdict().0, "rows": self.rows, "out": self.out, "written": self.holds(), "steps": self.steps,
            "losses": self.losses.0.iter().map(loss).collect::<Vec<_>>(),
            "validation": self.validation.as_ref().map(Report::json),
        })
    }

    fn findings(&self) -> Vec<Finding> {
        let step = |step: &Step| {
            Finding::new(Level::Note, Rule::MigrationStep, format!("{} {}", step.action, step.text()))
                .about(&step.column)
        };
        let validation = self.validation.iter().flat_map(Report::findings);
        let own = self.losses.findings().chain(self.steps.iter().map(step));
        own.map(|finding| finding.at(self.location.clone())).chain(validation).collect()
    }
}
