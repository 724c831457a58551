//! What an engine measured, before it is judged.

use bigdecimal::BigDecimal;
use serde::Serialize;

use super::Chart;
use crate::contract::temporal::SECOND;
use crate::contract::{Condition, duration};

/// The number of equal stretches of rows in [`Tally::spread`].
pub const SPREAD_BINS: usize = 50;

/// One table, measured.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    pub rows: u64,
    /// `rows` is of those that were read, and there may be more.
    pub stopped_early: bool,
    pub files: Vec<FileSummary>,
    /// One for each rule of the checklist. `None` where the rule is not for this kind of input,
    /// as `dtype` is not for CSV.
    pub tallies: Vec<Option<Tally>>,
    pub warnings: Vec<String>,
    /// Settings that may mend its failures.
    pub hints: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct FileSummary {
    pub file: String,
    pub format: String,
    pub rows: u64,
    /// What the contract left open and cvc worked out, such as the delimiter.
    pub detected: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Tally {
    pub failures: u64,
    /// The first few, in row order, and not yet redacted.
    pub cases: Vec<Case>,
    /// Why some or all of the data was not checked against this rule.
    pub unchecked: Option<String>,
    /// What a rule about the whole table measured.
    pub measure: Option<String>,
    /// The failures in each of [`SPREAD_BINS`] stretches of the rows; empty where that is unknown.
    pub spread: Vec<u64>,
    /// Not yet redacted.
    pub failing_values: FailingValues,
    /// What a drift rule compared.
    pub chart: Option<Chart>,
}

/// Which values fail a rule most often.
#[derive(Debug, Clone, Default, Serialize)]
pub struct FailingValues {
    /// Empty if no value fails twice.
    #[serde(rename = "common_values", skip_serializing_if = "Vec::is_empty")]
    pub commonest: Vec<CountedValue>,
    /// How many different values fail. `None` if there were too many to count, and then each count is a lower bound.
    #[serde(rename = "distinct_values", skip_serializing_if = "Option::is_none")]
    pub distinct: Option<usize>,
}

impl FailingValues {
    pub const MOST_VALUES: usize = 10;
    /// A longer value is cut short.
    pub const LONGEST_VALUE: usize = 200;
}

#[derive(Debug, Clone, Serialize)]
pub struct CountedValue {
    pub value: String,
    pub count: u64,
}

/// The values of a row's key, by column. It is empty if there is no key to add, or if that is classified.
pub type RowKey = serde_json::Map<String, serde_json::Value>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Case {
    pub value: Option<String>,
    pub index: Option<u64>,
    pub file: Option<String>,
    pub line: Option<u64>,
    pub key: RowKey,
}

impl Case {
    /// A case that is no row's.
    pub fn of(value: impl Into<String>) -> Self {
        Case { value: Some(value.into()), ..Case::default() }
    }
}

impl Tally {
    pub fn unchecked(reason: impl Into<String>) -> Self {
        Tally { unchecked: Some(reason.into()), ..Tally::default() }
    }

    pub fn fail(&mut self, case: Case) {
        self.failures += 1;
        self.cases.push(case);
    }

    pub fn measured(measure: impl Into<String>, holds: bool) -> Self {
        let measure = measure.into();
        let mut tally = Tally { measure: Some(measure.clone()), ..Tally::default() };
        if !holds {
            tally.fail(Case::of(measure));
        }
        tally
    }

    pub fn row_count(rows: u64, min: Option<u64>, max: Option<u64>) -> Self {
        Tally::measured(rows.to_string(), (min.unwrap_or(0)..=max.unwrap_or(u64::MAX)).contains(&rows))
    }

    /// `newest` is the latest instant that is not after `now`.
    pub fn freshness(newest: Option<i128>, now: i128, max_age: i128) -> Self {
        let Some(age) = newest.map(|newest| now - newest) else { return Tally::measured("no value up to now", false) };
        Tally::measured(duration::display((age + SECOND - 1) / SECOND * SECOND), age <= max_age)
    }

    pub fn number(measure: &BigDecimal, conditions: &[Condition]) -> Self {
        Tally::measured(
            measure.normalized().to_plain_string(),
            conditions.iter().all(|condition| condition.holds(measure)),
        )
    }

    /// A metric of which only part could be counted. The rest could only add to it, so too many is still too many.
    pub fn metric_so_far(count: u64, rows: u64, percent: bool, conditions: &[Condition], reason: String) -> Self {
        let ceiling = |condition: &Condition| match condition {
            Condition::AtMost(most) | Condition::Equal(most) => Some(Condition::AtMost(most.clone())),
            Condition::Below(_) => Some(condition.clone()),
            _ => None,
        };
        match Tally::metric(count, rows, percent, &conditions.iter().filter_map(ceiling).collect::<Vec<_>>()) {
            Tally { failures: 0, .. } => Tally::unchecked(reason),
            exceeded => Tally { unchecked: Some(reason), ..exceeded },
        }
    }

    pub fn metric(count: u64, rows: u64, percent: bool, conditions: &[Condition]) -> Self {
        if !percent {
            return Tally::number(&count.into(), conditions);
        }
        let share = BigDecimal::from(count) * BigDecimal::from(100) / BigDecimal::from(rows.max(1));
        Tally::measured(
            format!("{}%", share.round(6).normalized().to_plain_string()),
            conditions.iter().all(|condition| condition.holds(&share)),
        )
    }
}
