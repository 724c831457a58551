//! A contract in other tools' words. The same contract gives the same bytes, and what is lost is named.

use crate::contract::checklist::{RuleKind, TableRule};
use crate::contract::{Contract, CsvOptions, OnViolation, Table};

pub struct Export {
    pub text: String,
    /// Each thing that the target cannot express.
    pub left_out: Vec<String>,
}

pub fn left_out_rule(rule: &TableRule) -> String {
    match (&rule.column, &rule.kind) {
        (Some(column), _) => format!("`{column}`: {}", rule.name),
        (_, RuleKind::Prose(_)) => format!("the documented rule `{}`", rule.name),
        _ => format!("the check `{}`", rule.name),
    }
}

/// What tells cvc how to read data and what to do with it, which a checker of tables has no place for.
pub fn reading_options(contract: &Contract, table: &Table) -> impl Iterator<Item = String> {
    // Without `..`, so that each new field is either a rule of the checklist or named here.
    let Table {
        csv,
        // The checklist has these as rules, and an export names each rule that it leaves out.
        columns: _,
        strict: _,
        ordered: _,
        primary_key: _,
        unique: _,
        foreign_keys: _,
        timezone: _,
        checks: _,
        sla: _,
        drift: _,
        // These only describe the data.
        name: _,
        physical_name: _,
        description: _,
        grain: _,
        late_arrival: _,
        deprecated: _,
        metadata: _,
    } = table;
    let mut left_out = Vec::new();
    if contract.on_violation != OnViolation::Reject {
        left_out.push(format!("on_violation: {}", contract.on_violation.name()));
    }
    left_out.extend(contract.quarantine_limit.as_ref().map(|limit| format!("quarantine_limit: {limit}")));
    if *csv != CsvOptions::default() {
        left_out.push("the `csv` options".into());
    }
    left_out.into_iter()
}
