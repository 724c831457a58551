//! Quality checks, and how much a failure of any rule matters.

use std::fmt;

use bigdecimal::BigDecimal;

use super::diagnostics::{Invalid, choose};
use super::model::Metadata;
use super::named_metric::NamedMetric;
use super::pattern::Pattern;
use super::sql::{Query, RowExpression};
use super::value::{Literal, parse_exact};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Severity {
    Warning,
    #[default]
    Error,
}

impl Severity {
    /// Whether a single failure fails the run, under this severity and `tolerance`.
    pub fn forgives_nothing(self, tolerance: Option<&Tolerance>) -> bool {
        self == Severity::Error && tolerance.is_none()
    }

    pub fn parse(text: &str) -> Result<Self, Invalid> {
        choose(
            "severity",
            text,
            &[("error", Severity::Error), ("warning", Severity::Warning), ("warn", Severity::Warning)],
        )
    }

    pub fn name(self) -> &'static str {
        if self == Severity::Error { "error" } else { "warning" }
    }
}

/// How many failures a rule may have, and only warn.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Tolerance {
    Rows(u64),
    Percent(BigDecimal),
}

impl Tolerance {
    /// `None` for a tolerance of nothing.
    pub fn parse(text: &str) -> Result<Option<Self>, Invalid> {
        let percent = |number: &str| {
            parse_exact(number.trim()).filter(|share| (BigDecimal::from(0)..=BigDecimal::from(100)).contains(share))
        };
        let tolerance = match text.trim().strip_suffix('%') {
            Some(number) => percent(number).map(Tolerance::Percent),
            None => text.trim().trim_end_matches("rows").trim().parse().ok().map(Tolerance::Rows),
        };
        let tolerance = tolerance.ok_or_else(|| {
            Invalid::new(
                format!("`{text}` is not a tolerance"),
                "write a number of rows (10) or a share of them (0.5%)",
            )
        })?;
        Ok(Some(tolerance)
            .filter(|tolerance| *tolerance != Tolerance::Rows(0) && *tolerance != Tolerance::Percent(0.into())))
    }

    pub fn allows(&self, failures: u64, rows: u64) -> bool {
        match self {
            Tolerance::Rows(most) => failures <= *most,
            Tolerance::Percent(share) => {
                BigDecimal::from(failures) * BigDecimal::from(100) <= share * BigDecimal::from(rows)
            }
        }
    }
}

impl fmt::Display for Tolerance {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Tolerance::Rows(rows) => write!(out, "{rows}"),
            Tolerance::Percent(share) => write!(out, "{}%", share.to_plain_string()),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct QualityCheck {
    /// Unique in its table. An unnamed check goes by its text.
    pub name: String,
    pub kind: CheckKind,
    pub severity: Severity,
    pub tolerance: Option<Tolerance>,
    pub description: Option<String>,
    pub metadata: Metadata,
}

#[derive(Debug, Clone, PartialEq)]
pub enum CheckKind {
    /// True, or null, for each row.
    Row(RowExpression),
    /// One number, which must meet every condition.
    Query { query: Query, conditions: Vec<Condition> },
    /// One number for each group, each of which must meet every condition.
    NamedMetric { metric: Box<NamedMetric>, conditions: Vec<Condition> },
    /// An ODCS library metric that no plainer rule expresses: a count, or its percentage of the rows.
    Metric { metric: Metric, percent: bool, conditions: Vec<Condition> },
    /// Nothing could run it.
    Prose(String),
    /// Something else could run it, and cvc cannot.
    Foreign { reason: String },
}

/// What an ODCS library metric counts. Columns are named by their path.
#[derive(Debug, Clone, PartialEq)]
pub enum Metric {
    Rows,
    Nulls {
        column: String,
    },
    /// Values that are one of `values`, and nulls if `nulls`.
    Missing {
        column: String,
        values: Vec<Literal>,
        nulls: bool,
    },
    /// Values, other than null, that are outside `valid` or do not match `pattern`.
    Invalid {
        column: String,
        valid: Option<Vec<Literal>>,
        pattern: Option<Pattern>,
    },
    /// The rows beyond the first of each key that has no null in it.
    Duplicates {
        columns: Vec<String>,
    },
    /// The rows that repeat an earlier one in all of the table's columns, where a null repeats a null.
    RepeatedRows {
        columns: Vec<String>,
    },
}

impl Metric {
    pub fn columns(&self) -> &[String] {
        match self {
            Metric::Rows => &[],
            Metric::Nulls { column } | Metric::Missing { column, .. } | Metric::Invalid { column, .. } => {
                std::slice::from_ref(column)
            }
            Metric::Duplicates { columns } | Metric::RepeatedRows { columns } => columns,
        }
    }
}

/// What a measured number must be.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Condition {
    AtLeast(BigDecimal),
    Above(BigDecimal),
    AtMost(BigDecimal),
    Below(BigDecimal),
    Equal(BigDecimal),
    NotEqual(BigDecimal),
    /// Below the first or above the second.
    Outside(BigDecimal, BigDecimal),
}

impl Condition {
    pub fn holds(&self, measure: &BigDecimal) -> bool {
        match self {
            Condition::AtLeast(bound) => measure >= bound,
            Condition::Above(bound) => measure > bound,
            Condition::AtMost(bound) => measure <= bound,
            Condition::Below(bound) => measure < bound,
            Condition::Equal(bound) => measure == bound,
            Condition::NotEqual(bound) => measure != bound,
            Condition::Outside(low, high) => measure < low || measure > high,
        }
    }

    /// The condition in a contract's SQL.
    pub fn sql(&self, measure: &str) -> String {
        let (operator, bound) = match self {
            Condition::AtLeast(bound) => (">=".into(), bound),
            Condition::Above(bound) => (">".into(), bound),
            Condition::AtMost(bound) => ("<=".into(), bound),
            Condition::Below(bound) => ("<".into(), bound),
            Condition::Equal(bound) => ("=".into(), bound),
            Condition::NotEqual(bound) => ("<>".into(), bound),
            Condition::Outside(low, high) => (format!("NOT BETWEEN {} AND", low.to_plain_string()), high),
        };
        format!("{measure} {operator} {}", bound.to_plain_string())
    }

    /// `at least 1% and at most 5%`, where the unit is `%`.
    pub fn all_in_words(conditions: &[Condition], unit: &str) -> String {
        conditions.iter().map(|condition| format!("{condition}{unit}")).collect::<Vec<_>>().join(" and ")
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let (words, bound) = match self {
            Condition::AtLeast(bound) => ("at least".into(), bound),
            Condition::Above(bound) => ("above".into(), bound),
            Condition::AtMost(bound) => ("at most".into(), bound),
            Condition::Below(bound) => ("below".into(), bound),
            Condition::Equal(bound) => ("exactly".into(), bound),
            Condition::NotEqual(bound) => ("other than".into(), bound),
            Condition::Outside(low, high) => (format!("outside {} to", low.to_plain_string()), high),
        };
        write!(out, "{words} {}", bound.to_plain_string())
    }
}
