//! Makes what an importer built into a contract that lints clean. What is taken out for that becomes a note.

use std::collections::HashSet;

use super::builder::LeaveOut;
use crate::contract::domain::{self, Domain, ValueRule};
use crate::contract::sql::{self, Problem, ProblemKind};
use crate::contract::{CheckKind, Column, Contract, QualityCheck, Table, Version};

pub fn settle(contract: &mut Contract) {
    if contract.version.is_none() {
        contract.version = Version::parse("1.0.0").ok();
    }
    sql::bind_checks(contract);
    for table in &mut contract.tables {
        table.columns.iter_mut().for_each(settle_column);
        for column in table.columns.iter_mut().filter(|column| table.primary_key.contains(&column.name)) {
            (column.nullable, column.optional) = (false, None);
        }
        settle_checks(table);
    }
}

fn settle_column(column: &mut Column) {
    // An allowed value that another rule refuses can go without changing any verdict.
    if let Some(mut allowed) = column.domain.allowed.take() {
        allowed.retain(|member| column.domain.admits(&member.value));
        column.domain.allowed = Some(allowed);
    }
    if domain::is_provably_empty(&column.domain) {
        let rules: Vec<String> = column.domain.rules().iter().map(ValueRule::describe).collect();
        column.leave_out(format!("`{}`", rules.join("`, `")), "no value meets these rules together");
        column.domain = Domain { ty: column.domain.ty, ..Domain::default() };
    }
    let is_refused = |value| !column.domain.admits(value) || (!column.nullable && value.is_nan());
    if let Some(default) = column.default.clone()
        && is_refused(&default.value)
    {
        column.default = None;
        column.leave_out(format!("the default `{}`", default.text), "it breaks the column's own rules");
    }
    let inside = column.items.as_deref_mut().into_iter().chain(column.keys.as_deref_mut());
    inside.chain(&mut column.fields).for_each(settle_column);
}

fn settle_checks(table: &mut Table) {
    let mut names = HashSet::new();
    for mut check in std::mem::take(&mut table.checks) {
        if let Some((text, problem)) = problem(&check) {
            table.leave_out(format!("the check `{}`, {text}", check.name), &problem.message);
            continue;
        }
        let name = check.name.clone();
        for copy in 2.. {
            if names.insert(check.name.clone()) {
                break;
            }
            check.name = format!("{name}_{copy}");
        }
        table.checks.push(check);
    }
}

/// The check's SQL, and why cvc could never run it.
fn problem(check: &QualityCheck) -> Option<(&str, &Problem)> {
    let (text, problem) = match &check.kind {
        CheckKind::Row(expression) => (&expression.text, expression.tree().err()?),
        CheckKind::Query { query, .. } => (&query.text, query.tree().err()?),
        _ => return None,
    };
    (problem.kind != ProblemKind::NeedsData).then_some((text, problem))
}
