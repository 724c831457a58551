//! The verdict on data. Engines measure; this judges, so that every engine judges alike.

mod chart;
pub mod conceal;
mod evidence;
mod filter;
mod groups;

pub use chart::{Chart, Comparison};
pub use evidence::*;
pub use groups::{Group, float_measure};
use serde::Serialize;

use crate::contract::checklist::{Checklist, RuleKind, TableRule};
use crate::contract::diagnostics::check_path;
use crate::contract::filter::in_words;
use crate::contract::sql::RowExpression;
use crate::contract::{Condition, ContractDocument, OnViolation, Severity};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::Location;
use crate::diagnostics::rules;
use crate::diagnostics::text::REDACTED;

/// What every engine is told about the run.
#[derive(Debug, Clone)]
pub struct RunOptions {
    /// Nanoseconds since 1970, as is `delivered_at`.
    pub now: i128,
    pub delivered_at: Option<i128>,
    /// The failure cases to list for each check.
    pub max_cases: usize,
    pub show_sensitive: bool,
    pub schema_only: bool,
    pub fail_on_warning: bool,
    /// The condition of `--where`, not yet bound. Engines use [`Self::filter_for`].
    pub filter: Option<RowExpression>,
    pub fail_on_unchecked: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Passed,
    Warned,
    Quarantined,
    Failed,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CheckStatus {
    Passed,
    Failed,
    Warned,
    NotChecked,
    Documented,
}

/// Serialises as the JSON report, apart from `schema_version` and `failure_cases`.
#[derive(Debug, Serialize)]
pub struct Outcome {
    pub status: Status,
    /// Why a contract that quarantines failed all the same. It is among the warnings too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// The contract's file.
    pub contract: String,
    pub dataset: String,
    pub contract_version: Option<String>,
    /// The condition of `--where`, and the number of files that it ruled out by their partitions.
    #[serde(rename = "where", skip_serializing_if = "Option::is_none")]
    pub filter: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skipped_files: Option<usize>,
    pub rows: u64,
    pub failure_count: u64,
    pub files: Vec<FileSummary>,
    pub checks: Vec<CheckOutcome>,
    pub warnings: Vec<String>,
    /// Settings that may mend the failures. They change no status.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<String>,
    /// The files that the run wrote.
    pub outputs: Vec<Written>,
    /// Whether the exit code is 0.
    #[serde(skip)]
    pub holds: bool,
    /// The level of `--fail-on` that makes the run fail.
    #[serde(skip)]
    pub refused_by: Option<&'static str>,
    /// As in [`Evidence`].
    #[serde(skip)]
    pub stopped_early: bool,
}

#[derive(Debug, Serialize)]
pub struct Written {
    /// `valid`, `quarantine`, `failures` or `profile`.
    pub kind: &'static str,
    pub file: String,
    pub rows: u64,
}

#[derive(Debug, Serialize)]
pub struct CheckOutcome {
    pub column: Option<String>,
    pub check: String,
    pub status: CheckStatus,
    pub failures: u64,
    /// Why it was not checked, or why its failures only warn, or the prose of a documented rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub measure: Option<String>,
    /// What `measure` had to be, or the columns or expression behind a check's name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expected: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub description: Option<String>,
    #[serde(flatten)]
    pub failing_values: FailingValues,
    pub table: String,
    /// The rows of its table, for a rule whose failures are rows.
    #[serde(skip)]
    pub out_of: Option<u64>,
    /// Already redacted.
    #[serde(skip)]
    pub cases: Vec<FailureCase>,
    #[serde(skip)]
    pub spread: Vec<u64>,
    #[serde(skip)]
    pub chart: Option<Chart>,
    #[serde(skip)]
    pub location: Location,
}

/// Pandera's six columns, in its order, and then the place.
#[derive(Debug, Clone, Serialize)]
pub struct FailureCase {
    pub failure_case: Option<String>,
    pub schema_context: &'static str,
    pub column: Option<String>,
    pub check: String,
    pub check_number: Option<usize>,
    pub index: Option<u64>,
    pub file: Option<String>,
    pub line: Option<u64>,
    #[serde(skip_serializing_if = "RowKey::is_empty")]
    pub key: RowKey,
}

impl FailureCase {
    pub fn new(rule: &TableRule, case: Case, run_options: &RunOptions) -> Self {
        FailureCase {
            failure_case: case.value.map(|value| redact(rule, value, run_options)),
            schema_context: if rule.column.is_some() { "Column" } else { "DataFrameSchema" },
            column: rule.column.clone(),
            check: rule.name.clone(),
            check_number: rule.number,
            index: case.index,
            file: case.file,
            line: case.line,
            key: case.key,
        }
    }
}

fn redact(rule: &TableRule, value: String, run_options: &RunOptions) -> String {
    match (run_options.show_sensitive, rule.sensitive) {
        (true, _) => value,
        (false, true) => REDACTED.into(),
        (false, false) => rule.classified_structs.redact(value),
    }
}

/// A rule's status, and the reason where one is owed.
pub fn judge_rule(rule: &TableRule, tally: &Tally, rows: u64) -> (CheckStatus, Option<String>) {
    match (&rule.kind, rule.tolerance) {
        (RuleKind::Prose(text), _) => {
            (CheckStatus::Documented, Some((*text).to_owned()).filter(|text| *text != rule.name))
        }
        (RuleKind::Foreign(reason), _) => (CheckStatus::NotChecked, Some(reason.clone())),
        _ if tally.failures == 0 && tally.unchecked.is_some() => (CheckStatus::NotChecked, tally.unchecked.clone()),
        _ if tally.failures == 0 => (CheckStatus::Passed, None),
        _ if rule.severity == Severity::Warning => (CheckStatus::Warned, Some("its severity is warning".into())),
        (_, Some(tolerance)) if tolerance.allows(tally.failures, rows) => {
            (CheckStatus::Warned, Some(format!("within the tolerance of {tolerance}")))
        }
        _ => (CheckStatus::Failed, tally.unchecked.as_ref().map(|reason| format!("and partly not checked: {reason}"))),
    }
}

/// What the contract says a quality check is for.
fn description(rule: &TableRule, list: &Checklist) -> Option<String> {
    let name = rule.declared.path.strip_prefix(&check_path(""))?;
    list.table.checks.iter().find(|check| check.name == name)?.description.clone()
}

fn expectation(rule: &TableRule, list: &Checklist) -> Option<String> {
    Some(match &rule.kind {
        RuleKind::UniqueKey(slots) => format!(
            "unique ({})",
            slots.iter().map(|&slot| list.slots[slot].path.as_str()).collect::<Vec<_>>().join(", ")
        ),
        RuleKind::Row(expression, _) => Some(in_words(expression)).filter(|text| *text != rule.name)?,
        RuleKind::Query(_, conditions) | RuleKind::Metric { conditions, .. } => Condition::all_in_words(conditions, ""),
        RuleKind::NamedMetric(metric, conditions) => {
            let bounds = Condition::all_in_words(conditions, metric.definition.function.unit());
            match metric.definition.to_string() {
                measured if measured == rule.name => bounds,
                measured => format!("{bounds} for {measured}"),
            }
        }
        RuleKind::RowCount { min: Some(min), max: Some(max) } => format!("{min} to {max}"),
        RuleKind::RowCount { min: Some(min), .. } => format!("at least {min}"),
        RuleKind::RowCount { max: Some(max), .. } => format!("at most {max}"),
        RuleKind::Freshness { max_age, .. } => format!("at most {} old", crate::contract::duration::display(*max_age)),
        _ => return None,
    })
}

impl Outcome {
    pub fn new(document: &ContractDocument, run_options: &RunOptions) -> Self {
        let contract = &document.contract;
        let deprecated = contract
            .deprecated
            .iter()
            .map(|deprecation| deprecation.notice(&format!("the contract `{}`", contract.name)));
        // A rule that was mistyped into prose is one that nothing checks, as is a physical type that cvc cannot read.
        let unchecked = document.warnings.iter().filter(|warning| {
            warning.rule == rules::Rule::UncheckedType
                || (run_options.fail_on_warning && warning.rule == rules::Rule::NearlyAValue)
        });
        Outcome {
            status: Status::Passed,
            reason: None,
            contract: document.source.name.clone(),
            dataset: contract.name.clone(),
            contract_version: contract.version.as_ref().map(ToString::to_string),
            filter: None,
            skipped_files: None,
            rows: 0,
            failure_count: 0,
            files: Vec::new(),
            checks: Vec::new(),
            warnings: deprecated.chain(unchecked.map(|warning| warning.message.clone())).collect(),
            hints: Vec::new(),
            outputs: Vec::new(),
            holds: true,
            refused_by: None,
            stopped_early: false,
        }
    }

    /// Judges one table's evidence. It is an error if none of the table's own rules could run.
    pub fn add(
        &mut self,
        document: &ContractDocument,
        list: &Checklist,
        evidence: Evidence,
        run_options: &RunOptions,
    ) -> Result<()> {
        let (table, mut ran) = (list.table, false);
        for (rule, tally) in list.rules.iter().zip(evidence.tallies) {
            let Some(tally) = tally else { continue };
            let (status, reason) = judge_rule(rule, &tally, evidence.rows);
            let declared = !matches!(rule.kind, RuleKind::NamesUnique | RuleKind::WellFormed)
                && (!table.columns.is_empty() || !matches!(rule.kind, RuleKind::Present));
            ran |= tally.failures > 0 || (declared && status == CheckStatus::Passed);
            self.failure_count += tally.failures;
            self.checks.push(CheckOutcome {
                column: rule.column.clone(),
                check: rule.name.clone(),
                status,
                failures: tally.failures,
                reason,
                measure: tally.measure.map(|measure| redact(rule, measure, run_options)),
                expected: expectation(rule, list),
                description: description(rule, list),
                failing_values: match rule.sensitive && !run_options.show_sensitive {
                    true => FailingValues::default(),
                    false => tally.failing_values,
                },
                table: table.name.clone(),
                out_of: rule.kind.is_per_row().then_some(evidence.rows),
                cases: tally
                    .cases
                    .into_iter()
                    .take(run_options.max_cases)
                    .map(|case| FailureCase::new(rule, case, run_options))
                    .collect(),
                spread: tally.spread,
                chart: tally.chart,
                location: document.locate(&table.name, &rule.declared.path, rule.declared.key),
            });
        }
        if !ran {
            let message = format!("{}: none of the rules of `{}` could run", self.contract, table.name);
            return Err(Error::engine(message).help("declare the table's columns, or a rule that cvc can check"));
        }
        self.rows += evidence.rows;
        self.stopped_early |= evidence.stopped_early;
        self.files.extend(evidence.files);
        self.warnings.extend(evidence.warnings);
        self.hints.extend(evidence.hints);
        self.note_filter(list, run_options)?;
        self.warnings.extend(
            table.deprecated.iter().map(|deprecation| deprecation.notice(&format!("the table `{}`", table.name))),
        );
        let deprecated = list
            .slots
            .iter()
            .filter_map(|slot| Some(slot.column.deprecated.as_ref()?.notice(&format!("the column `{}`", slot.path))));
        self.warnings.extend(deprecated);
        Ok(())
    }

    pub fn has(&self, status: CheckStatus) -> bool {
        self.checks.iter().any(|check| check.status == status)
    }

    /// Sets the status once every table is added. `quarantined` says that the failing rows were split off.
    pub fn conclude(&mut self, on_violation: OnViolation, quarantined: bool, run_options: &RunOptions) {
        let doubts = !self.warnings.is_empty() || self.has(CheckStatus::Warned) || self.has(CheckStatus::NotChecked);
        self.status = match (self.has(CheckStatus::Failed), on_violation) {
            (true, OnViolation::Quarantine) if quarantined => Status::Quarantined,
            (true, OnViolation::Warn) => Status::Warned,
            (true, _) => Status::Failed,
            (false, _) if doubts => Status::Warned,
            (false, _) => Status::Passed,
        };
        self.refused_by = if run_options.fail_on_warning && (doubts || self.status == Status::Warned) {
            Some("warning")
        } else {
            (run_options.fail_on_unchecked && self.has(CheckStatus::NotChecked)).then_some("unchecked")
        };
        self.holds = self.status != Status::Failed && self.refused_by.is_none();
        if self.status == Status::Failed && on_violation == OnViolation::Quarantine {
            let is_of_table = |check: &&CheckOutcome| check.status == CheckStatus::Failed && check.out_of.is_none();
            let why = match self.checks.iter().find(is_of_table) {
                Some(check) => format!("quarantine sets rows aside, and `{}` fails for the whole table", check.check),
                None => "quarantine needs both --valid-out and --quarantine-out".into(),
            };
            self.refuse_publication(&why);
        }
    }

    /// Fails the run although its contract quarantines, and says why.
    pub fn refuse_publication(&mut self, why: &str) {
        let reason = format!("nothing was published: {why}");
        self.warnings.push(reason.clone());
        (self.status, self.holds, self.reason) = (Status::Failed, false, Some(reason));
    }

    pub fn failure_cases(&self) -> impl Iterator<Item = &FailureCase> {
        self.checks.iter().flat_map(|check| &check.cases)
    }
}
