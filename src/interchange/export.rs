//! A contract in other tools' words. The same contract gives the same bytes, and what is lost is named.

use crate::contract::checklist::{Rule, RuleKind};
use crate::contract::{Contract, CsvOptions, OnViolation, Table};

pub struct Export {
    pub text: String,
    /// Each thing that the target cannot express.
    pub left_out: Vec<String>,
}

pub fn left_out_rule(rule: &Rule) -> String {
    match (&rule.column, &rule.kind) {
        (Some(column), _) => format!("`{column}`: {}", rule.name),
        (_, RuleKind::Prose(_)) => format!("the documented rule `{}`", rule.name),
        _ => format!("the check `{}`", rule.name),
    }
}

/// What tells cvc how to read data and what to do with it, which a checker of tables has no place for.
pub fn reading_options(contract: &Contract, table: &Table) -> impl Iterator<Item = String> {
    let on_violation = (contract.on_violation != OnViolation::Reject)
        .then(|| format!("on_violation: {}", contract.on_violation.name()));
    on_violation.into_iter().chain((table.csv != CsvOptions::default()).then(|| "the `csv` options".into()))
}
