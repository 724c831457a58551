//! `on_violation`: which files a verdict allows, written so that all of them appear or none does.

use std::io::Write;
use std::path::Path;

use super::drift::baseline;
use super::measure::ValidatedTable;
use super::output::{self, RowFiles, Split, TableWriter};
use super::profile::Profile;
use crate::contract::checklist::RuleKind;
use crate::contract::{Contract, OnViolation};
use crate::data::write::atomic::AtomicFile;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::{counted, grouped};
use crate::engine::outcome::{CheckStatus, Outcome, Status, Written, judge_rule};
use crate::engine::staged::Staged;

/// Stages the outputs that were asked for, and gives the outcome its status.
pub fn conclude(mut outcome: Outcome, tables: &[ValidatedTable], contract: &Contract) -> Result<Staged> {
    let on_violation = contract.on_violation;
    let (table, options) = (&tables[0], tables[0].options);
    let (outputs, evidence) = (&options.outputs, &table.ledger.evidence);
    let has_failed = |rule: &usize| {
        evidence.tallies[*rule]
            .as_ref()
            .is_some_and(|tally| judge_rule(&table.list.rules[*rule], tally, evidence.rows).0 == CheckStatus::Failed)
    };
    let (row_rules, other_rules): (Vec<usize>, Vec<usize>) =
        (0..table.list.rules.len()).filter(has_failed).partition(|&rule| table.list.rules[rule].kind.is_per_row());

    let can_quarantine = outputs.valid.is_some() && outputs.quarantine.is_some() && other_rules.is_empty();
    outcome.conclude(on_violation, can_quarantine, &options.run);
    // Under `warn` a failing row is published all the same.
    let mut split_by = if on_violation == OnViolation::Warn { Vec::new() } else { row_rules };
    if outputs.quarantine.is_some() {
        // A typed table cannot hold these rows, so they go to quarantine even where the contract tolerates them.
        let is_unreadable = |rule: &usize| table.list.rules[*rule].kind.is_about_reading();
        split_by.extend(table.ledger.broken_row_rules().into_iter().filter(is_unreadable));
        split_by.sort_unstable();
        split_by.dedup();
    }
    let valid_path = if outcome.holds { outputs.valid.as_deref() } else { None };
    let quarantine_path = if outcome.holds || !split_by.is_empty() { outputs.quarantine.as_deref() } else { None };
    let RowFiles { mut valid, quarantine } = if valid_path.or(quarantine_path).is_some() {
        output::split_rows(table, Split { rules: &split_by, valid: valid_path, quarantine: quarantine_path })?
    } else {
        RowFiles { valid: None, quarantine: None }
    };

    let kept = valid.as_ref().map_or(evidence.rows, |valid| valid.rows);
    if on_violation != OnViolation::Warn && kept < evidence.rows {
        match too_few_rows(table, kept, contract) {
            Some(why) => {
                valid = None;
                outcome.refuse_publication(&why);
            }
            None => outcome.warnings.extend(judged_before_split(table, &split_by, kept)),
        }
    }

    let failures = outputs.failures.as_deref().map(|path| output::write_failures(path, tables)).transpose()?;
    // The valid file comes last, since it is the one that other jobs wait for.
    let written = [
        ("failures", failures, &outputs.failures),
        ("quarantine", quarantine, &outputs.quarantine),
        ("valid", valid, &outputs.valid),
    ];
    let finish = |kind: &'static str, writer: TableWriter, path: &Path| {
        Ok((Written { kind, file: path.display().to_string(), rows: writer.rows }, writer.finish()?))
    };
    let mut files = written
        .into_iter()
        .filter_map(|(kind, writer, path)| Some(finish(kind, writer?, path.as_deref()?)))
        .collect::<Result<Vec<(Written, AtomicFile)>>>()?;
    match &outputs.profile {
        Some(path) if outcome.status == Status::Failed && baseline::would_join(&options.baseline, path) => {
            outcome
                .warnings
                .push(format!("{} was not written, as a failed run does not join its baseline", path.display()));
        }
        Some(path) => files.insert(0, stage_profile(path, tables, contract)?),
        None => {}
    }
    Ok(Staged { outcome, files })
}

fn stage_profile(path: &Path, tables: &[ValidatedTable], contract: &Contract) -> Result<(Written, AtomicFile)> {
    let profile = Profile::new(contract, tables.iter().filter_map(|table| table.profile.clone()).collect());
    let mut file = AtomicFile::create(path)?;
    file.write_all(profile.to_json().as_bytes()).map_err(|cause| Error::cannot_write(path.display(), cause))?;
    let rows = profile.tables.iter().map(|table| table.rows).sum();
    Ok((Written { kind: "profile", file: path.display().to_string(), rows }, file))
}

/// Why the `kept` rows are too few to publish, if they are.
fn too_few_rows(table: &ValidatedTable, kept: u64, contract: &Contract) -> Option<String> {
    let rows = table.ledger.evidence.rows;
    if let Some(limit) = contract.quarantine_limit.as_ref().filter(|limit| !limit.allows(rows - kept, rows)) {
        let (failing, all) = (grouped(rows - kept), counted(rows, "row"));
        return Some(format!("{failing} of {all} would be quarantined, and quarantine_limit is {limit}"));
    }
    match table.list.table.sla.min_rows {
        _ if kept == 0 => Some("no row is valid".into()),
        Some(least) if kept < least => Some(format!("only {kept} rows are valid, and row_count.min is {least}")),
        _ => None,
    }
}

/// A warning that names the rules which held for all the rows, but may not for the `kept` ones alone.
fn judged_before_split(table: &ValidatedTable, split_by: &[usize], kept: u64) -> Option<String> {
    let mut names = Vec::new();
    for (index, (rule, tally)) in table.list.rules.iter().zip(&table.ledger.evidence.tallies).enumerate() {
        let is_about_all_rows = match &rule.kind {
            RuleKind::References(_, target) => table.list.table.is_called(&target.dataset),
            RuleKind::Query(..)
            | RuleKind::NamedMetric(..)
            | RuleKind::Metric { .. }
            | RuleKind::Freshness { column: Some(_), .. } => true,
            _ => false,
        };
        // The same failures are a larger share of fewer rows.
        let may_pass_tolerance = !split_by.contains(&index)
            && rule
                .tolerance
                .zip(tally.as_ref())
                .is_some_and(|(tolerance, tally)| !tolerance.allows(tally.failures, kept));
        if is_about_all_rows || may_pass_tolerance {
            names.push(rule.name.as_str());
        }
    }
    (!names.is_empty())
        .then(|| format!("judged on all the rows, and not again on the valid ones: {}", names.join(", ")))
}
