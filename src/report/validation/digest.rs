//! An outcome arranged for people to read. The terminal, Markdown and HTML all say these words.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use crate::diagnostics::finding::Level;
use crate::diagnostics::text::{counted, grouped, percent};
use crate::engine::outcome::{Chart, CheckOutcome, CheckStatus, FailingValues, FailureCase, Outcome, Status};
use crate::report::layout::{clip, clip_start, some_of};

/// A case that has no place may be a sentence, as a finding of drift is.
pub const LONGEST_SENTENCE: usize = 300;
/// The failing values to name for each check.
const FEW_VALUES: usize = 5;

pub struct Digest<'a> {
    pub outcome: &'a Outcome,
    pub summaries: Vec<CheckSummary<'a>>,
}

/// A check, summed over the files where each was checked on its own.
pub struct CheckSummary<'a> {
    /// The first file's outcome, among those with the worst status.
    pub check: &'a CheckOutcome,
    /// How many files it stands for.
    file_count: usize,
    /// The column, and the table too where the contract has several.
    pub subject: Option<String>,
    pub failures: u64,
    pub out_of: Option<u64>,
    pub cases: Vec<&'a FailureCase>,
    /// Empty where the failures' places in the data are unknown.
    pub spread: &'a [u64],
    /// What a check on the whole table measured. `None` where several files each gave a measure.
    measure: Option<&'a str>,
    /// These two are also `None` where it stands for several files.
    failing_values: Option<&'a FailingValues>,
    pub chart: Option<&'a Chart>,
}

/// Groups by key, in the order in which the keys first come.
pub fn group<K: Hash + Eq + Clone, V>(pairs: impl IntoIterator<Item = (K, V)>) -> Vec<(K, Vec<V>)> {
    let (mut positions, mut groups) = (HashMap::new(), Vec::<(K, Vec<V>)>::new());
    for (key, value) in pairs {
        let position = *positions.entry(key.clone()).or_insert(groups.len());
        if position == groups.len() {
            groups.push((key, Vec::new()));
        }
        groups[position].1.push(value);
    }
    groups
}

impl<'a> Digest<'a> {
    pub fn new(outcome: &'a Outcome) -> Self {
        let several_tables = outcome.checks.iter().any(|check| check.table != outcome.checks[0].table);
        let alike = group(outcome.checks.iter().map(|check| {
            let identity = (&check.table, &check.column, &check.check, &check.expected, check.location.span.start);
            ((identity, check.status == CheckStatus::NotChecked), check)
        }));
        let summaries = alike.into_iter().map(|(_, checks)| {
            let first = |status| checks.iter().copied().find(|check| check.status == status);
            let check = first(CheckStatus::Failed).or(first(CheckStatus::Warned)).unwrap_or(checks[0]);
            let alone = checks.len() == 1;
            let subject = match (several_tables, &check.column) {
                (true, Some(column)) => Some(format!("{}.{column}", check.table)),
                (true, None) => Some(check.table.clone()),
                (false, column) => column.clone(),
            };
            CheckSummary {
                check,
                file_count: checks.len(),
                subject,
                failures: checks.iter().map(|check| check.failures).sum(),
                out_of: checks.iter().map(|check| check.out_of).sum(),
                cases: checks.iter().flat_map(|check| &check.cases).collect(),
                spread: if alone { &check.spread } else { &[] },
                measure: if alone { check.measure.as_deref() } else { None },
                failing_values: alone.then_some(&check.failing_values),
                chart: if alone { check.chart.as_ref() } else { None },
            }
        });
        Digest { outcome, summaries: summaries.collect() }
    }

    pub fn with(&self, status: CheckStatus) -> impl Iterator<Item = &CheckSummary<'a>> {
        self.summaries.iter().filter(move |summary| summary.check.status == status)
    }

    /// The checks that have failures, those that only warn last.
    pub fn with_failures(&self) -> Vec<&CheckSummary<'a>> {
        self.with(CheckStatus::Failed).chain(self.with(CheckStatus::Warned)).collect()
    }

    /// The level of a check that has failures: an error only where they fail the run.
    pub fn level(&self, summary: &CheckSummary) -> Level {
        let stops = summary.check.status == CheckStatus::Failed && !self.outcome.holds;
        if stops { Level::Error } else { Level::Warning }
    }

    /// `24 checks: 3 failed, 1 not checked, 20 passed`.
    pub fn tally(&self) -> String {
        let words = [
            (CheckStatus::Failed, "failed"),
            (CheckStatus::Warned, "warned"),
            (CheckStatus::NotChecked, "not checked"),
            (CheckStatus::Passed, "passed"),
            (CheckStatus::Documented, "documented"),
        ];
        let counts = words.into_iter().map(|(status, word)| (self.with(status).count() as u64, word));
        let counts: Vec<String> =
            counts.filter(|(count, _)| *count > 0).map(|(count, word)| format!("{} {word}", grouped(count))).collect();
        format!("{}: {}", counted(self.summaries.len() as u64, "check"), counts.join(", "))
    }

    /// The data, in a few words.
    pub fn data(&self) -> String {
        let skipped = self.outcome.skipped_files.unwrap_or(0);
        match self.outcome.files.as_slice() {
            files if skipped > 0 => {
                format!("{} of {}", grouped(files.len() as u64), counted((files.len() + skipped) as u64, "file"))
            }
            [] => "the data".into(),
            [only] => only.file.clone(),
            files => counted(files.len() as u64, "file"),
        }
    }

    /// Why the exit code is not what the failures alone suggest.
    pub fn exit_reason(&self) -> Option<String> {
        if let Some((first, rest)) = self.outcome.reason.as_ref().and_then(|reason| reason.split_at_checked(1)) {
            return Some(format!("{}{rest}.", first.to_uppercase()));
        }
        let reason = match self.outcome.status {
            Status::Failed | Status::Passed => None,
            _ if self.outcome.refused_by == Some("unchecked") => {
                Some("The run fails because of `--fail-on unchecked`.")
            }
            _ if !self.outcome.holds => Some("The run fails because of `--fail-on warning`."),
            Status::Quarantined => Some("The failing rows were set aside, and the rest meet the contract."),
            Status::Warned if self.outcome.has(CheckStatus::Failed) => {
                Some("The run passes because the contract says `on_violation: warn`.")
            }
            Status::Warned => None,
        };
        reason.map(String::from)
    }

    pub fn warnings(&self) -> Vec<&'a str> {
        let distinct = group(self.outcome.warnings.iter().map(|warning| (warning.as_str(), ())));
        distinct.into_iter().map(|(warning, _)| warning).collect()
    }

    /// The lists that follow the failures, by title. Empty ones are left out. Where more than `alike`
    /// lines differ only in a name, the first stands for them all.
    pub fn notes(&self, alike: usize) -> Vec<(&'static str, Vec<String>)> {
        let files: HashSet<&str> = self.outcome.files.iter().map(|file| file.file.as_str()).collect();
        // The reason for a failure stands under the verdict.
        let warnings = self.warnings().into_iter().filter(|warning| self.outcome.reason.as_deref() != Some(warning));
        let warnings = warnings.map(|warning| {
            let said =
                warning.split_once(": ").filter(|(file, _)| files.contains(file)).map_or(warning, |(_, said)| said);
            (said, warning.to_owned())
        });
        let hints = self
            .outcome
            .hints
            .iter()
            .map(|hint| (hint.split_once(": ").map_or(hint.as_str(), |said| said.1), hint.clone()));
        let lists = [
            ("Hints", fold(hints.collect(), alike)),
            ("Not checked", fold(self.not_checked(), alike)),
            ("Warnings", fold(warnings.collect(), alike)),
            ("Documented, for people to check", self.with(CheckStatus::Documented).map(documented).collect()),
            ("Detected", self.detected()),
            ("Written", self.written()),
        ];
        lists.into_iter().filter(|(_, lines)| !lines.is_empty()).collect()
    }

    /// Each reason, and a line about the checks that it kept from running.
    pub fn not_checked(&self) -> Vec<(&str, String)> {
        let summaries = self.with(CheckStatus::NotChecked);
        let by_reason = group(summaries.map(|summary| (summary.check.reason.as_deref().unwrap_or_default(), summary)));
        let line = |reason: &str, summaries: &[&CheckSummary]| {
            let subjects = group(summaries.iter().map(|summary| (summary.subject.as_deref(), summary.kind())));
            let reason = match summaries[0].file_count as u64 - 1 {
                0 => reason.to_owned(),
                others => format!("{reason} (and likewise in {})", counted(others, "other file")),
            };
            match subjects.as_slice() {
                [(Some(subject), kinds)] if reason.contains(&format!("`{subject}`")) => {
                    format!("{reason}: {}", some_of(kinds, 80))
                }
                [(Some(subject), kinds)] => format!("`{subject}` {}: {reason}", some_of(kinds, 80)),
                _ => format!(
                    "{}: {reason}",
                    some_of(&summaries.iter().map(|summary| summary.name()).collect::<Vec<_>>(), 120)
                ),
            }
        };
        by_reason.into_iter().map(|(reason, summaries)| (reason, line(reason, &summaries))).collect()
    }

    fn detected(&self) -> Vec<String> {
        let files = self.outcome.files.iter().filter(|file| !file.detected.is_empty());
        let line = |(detected, files): (&Vec<String>, Vec<&str>)| {
            let others = match files.len() as u64 - 1 {
                0 => String::new(),
                others => format!(" and {}", counted(others, "other file")),
            };
            format!("{}{others}: {}", clip_start(files[0], 60), detected.join(", "))
        };
        group(files.map(|file| (&file.detected, file.file.as_str()))).into_iter().map(line).collect()
    }

    fn written(&self) -> Vec<String> {
        let line = |written: &crate::engine::outcome::Written| {
            let noun = match written.kind {
                "valid" => "valid row",
                "quarantine" => "quarantined row",
                "failures" => "failure case",
                _ => "profiled row",
            };
            format!("{}: {}", written.file, counted(written.rows, noun))
        };
        self.outcome.outputs.iter().map(line).collect()
    }
}

/// Folds more than `alike` lines into one, where their gists differ only in the names between backticks.
/// Each of `lines` is a gist and the line to show.
fn fold(lines: Vec<(&str, String)>, alike: usize) -> Vec<String> {
    let kinds = group(lines.into_iter().map(|(gist, line)| (gist.split('`').step_by(2).collect::<String>(), line)));
    let folded = |(_, lines): (String, Vec<String>)| match lines.len() {
        count if count > alike => vec![format!("{}; and {} more like it", lines[0], grouped(count as u64 - 1))],
        _ => lines,
    };
    kinds.into_iter().flat_map(folded).collect()
}

fn documented(summary: &CheckSummary) -> String {
    summary.check.reason.as_ref().map_or_else(|| summary.name(), |prose| format!("{}: {prose}", summary.name()))
}

impl CheckSummary<'_> {
    /// `quantity greater_than(0)`.
    pub fn name(&self) -> String {
        self.subject
            .as_ref()
            .map_or_else(|| self.check.check.clone(), |subject| format!("{subject} {}", self.check.check))
    }

    /// `greater_than`.
    pub fn kind(&self) -> &str {
        self.check.check.split('(').next().unwrap_or_default()
    }

    /// The part of the rows that fail, from 0 to 1. A list's elements can fail more often than there are rows.
    pub fn share(&self) -> Option<f64> {
        self.out_of.filter(|&rows| rows > 0).map(|rows| (self.failures as f64 / rows as f64).min(1.0))
    }

    /// `2 of 12 rows (16.7%)`.
    pub fn extent(&self) -> String {
        let in_a_list = self.check.column.as_ref().is_some_and(|column| column.contains("[]") || column.contains("{}"));
        match (self.out_of, self.share()) {
            (Some(rows), Some(share)) if !in_a_list && self.failures <= rows => {
                format!("{} of {} ({})", grouped(self.failures), counted(rows, "row"), percent(share))
            }
            _ if self.check.status == CheckStatus::Warned => counted(self.failures, "warning"),
            _ => counted(self.failures, "failure"),
        }
    }

    /// What to say under the check's name, a line for each: what it is for, what was expected, and which values fail.
    pub fn explanation(&self) -> Vec<String> {
        let description =
            self.check.description.as_ref().map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "));
        [description, self.remark(), self.commonest()].into_iter().flatten().collect()
    }

    /// `4 values: SJU (5,819), BQN (896), STT (522), PSE (365)`. A few failures speak for themselves.
    fn commonest(&self) -> Option<String> {
        let FailingValues { commonest, distinct } = self.failing_values?;
        if commonest.is_empty() || self.failures <= FEW_VALUES as u64 {
            return None;
        }
        let (opening, bound) = match *distinct {
            Some(distinct @ ..=FEW_VALUES) => (counted(distinct as u64, "value"), ""),
            Some(distinct) => (format!("commonest of {}", counted(distinct as u64, "value")), ""),
            None => ("commonest of many values".into(), " or more"),
        };
        let values = commonest.iter().take(FEW_VALUES);
        let values = values.map(|counted| format!("{} ({}{bound})", shown(&counted.value, 60), grouped(counted.count)));
        Some(format!("{opening}: {}", values.collect::<Vec<_>>().join(", ")))
    }

    /// What the check's name leaves unsaid: what was expected, and why it only warns.
    fn remark(&self) -> Option<String> {
        let expected = self.check.expected.as_ref().map(|expected| match self.measure {
            Some(measure) => format!("found {measure}, expected {expected}"),
            None => format!("expected {}", expected.split_whitespace().collect::<Vec<_>>().join(" ")),
        });
        // Drift warns unless a contract says otherwise, which is not worth a line under each column.
        let reason = self.check.reason.as_ref().filter(|_| self.check.chart.is_none());
        let reason = reason.map(|reason| match self.check.status {
            CheckStatus::Warned => format!("only a warning: {reason}"),
            _ => reason.clone(),
        });
        Some(expected.into_iter().chain(reason).collect::<Vec<_>>().join("; ")).filter(|remark| !remark.is_empty())
    }

    /// Whether [`Self::remark`] already says all that the cases would.
    pub fn is_one_measure(&self) -> bool {
        self.measure.is_some() && self.check.expected.is_some()
    }

    /// `-1 at orders.csv:8, 0 at orders.csv:11, …`.
    pub fn examples(&self, most: usize) -> String {
        let example = |case: &&FailureCase| match (place(case), case.line, case.index) {
            (Some(place), None, Some(index)) => format!("{} at {place} index {index}", value(case, 80)),
            (Some(place), None, None) => format!("{} in {place}", value(case, 80)),
            (Some(place), ..) => format!("{} at {place}", value(case, 80)),
            (None, _, Some(index)) => format!("{} at index {index}", value(case, 80)),
            (None, _, None) => value(case, LONGEST_SENTENCE),
        };
        let with_key = |case| example(case) + &named_key(case).map(|key| format!(" ({key})")).unwrap_or_default();
        let mut examples: Vec<String> = self.cases.iter().take(most).map(with_key).collect();
        if !examples.is_empty() && self.failures > examples.len() as u64 {
            examples.push("…".into());
        }
        examples.join(", ")
    }
}

/// `orders.csv:8`.
pub fn place(case: &FailureCase) -> Option<String> {
    let file = case.file.as_ref()?;
    Some(case.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}")))
}

/// The values of a failing row's key: `ORD-7, 2`.
pub fn key(case: &FailureCase) -> String {
    case.key.values().map(|value| shown(value.as_str().unwrap_or_default(), 80)).collect::<Vec<_>>().join(", ")
}

/// `order_id=ORD-7, line=2`.
pub fn named_key(case: &FailureCase) -> Option<String> {
    let part = |(name, value): (&String, &serde_json::Value)| {
        format!("{}={}", clip(name, 40), shown(value.as_str().unwrap_or_default(), 80))
    };
    (!case.key.is_empty()).then(|| case.key.iter().map(part).collect::<Vec<_>>().join(", "))
}

pub fn value(case: &FailureCase, room: usize) -> String {
    case.failure_case.as_deref().map_or("null".into(), |text| shown(text, room))
}

/// A value, made printable, and quoted where it could be taken for a null or would hide its spaces.
fn shown(text: &str, room: usize) -> String {
    if text.is_empty() || text == "null" || text.trim() != text {
        return format!("\"{}\"", clip(text, room.saturating_sub(2)));
    }
    clip(text, room)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_keep_the_order_of_their_first_members() {
        assert_eq!(group([("b", 1), ("a", 2), ("b", 3)]), [("b", vec![1, 3]), ("a", vec![2])]);
    }

    #[test]
    fn a_percentage_never_hides_one_row() {
        let shares = [1e-7, 0.1, 1.0 / 6.0, 0.999_999, 1.0];
        assert_eq!(shares.map(percent), ["<0.1%", "10%", "16.7%", ">99.9%", "100%"]);
    }

    #[test]
    fn lines_that_differ_only_in_a_name_are_folded() {
        let lines = || ["`a` is absent", "no rows", "`b` is absent"].map(|line| (line, line.to_owned())).to_vec();
        assert_eq!(fold(lines(), 1), ["`a` is absent; and 1 more like it", "no rows"]);
        assert_eq!(fold(lines(), 2).len(), 3);
    }
}
