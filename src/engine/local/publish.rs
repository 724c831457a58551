//! `on_violation`: which files a verdict allows, written so that all of them appear or none does.

use std::path::Path;

use super::measure::ValidatedTable;
use super::output::{self, TableWriter};
use crate::contract::OnViolation;
use crate::contract::checklist::RuleKind;
use crate::data::write::atomic::AtomicFile;
use crate::diagnostics::error::Result;
use crate::engine::outcome::{CheckStatus, Outcome, Status, Written, judge_rule};

/// Writes the outputs that were asked for, and gives the outcome its status.
pub fn conclude(outcome: &mut Outcome, tables: &[ValidatedTable], on_violation: OnViolation) -> Result<()> {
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
    outcome.conclude(on_violation, can_quarantine, &options.terms);
    let has_one_file = outputs.valid.is_some() != outputs.quarantine.is_some();
    if on_violation == OnViolation::Quarantine && outcome.status == Status::Failed && has_one_file {
        outcome.warnings.push("nothing was published: quarantine needs both --valid-out and --quarantine-out".into());
    }
    // Under `warn` every row goes on, but for those that could not even be split into cells.
    let splits = |rule: &usize| {
        on_violation != OnViolation::Warn
            || (outputs.quarantine.is_some() && matches!(table.list.rules[*rule].kind, RuleKind::WellFormed))
    };
    let split_by: Vec<usize> = row_rules.into_iter().filter(splits).collect();
    let valid_path = outputs.valid.as_deref().filter(|_| outcome.holds);
    let quarantine_path = outputs.quarantine.as_deref().filter(|_| outcome.holds || !split_by.is_empty());
    let (mut valid, quarantine) = if valid_path.or(quarantine_path).is_some() {
        output::split_rows(table, &split_by, valid_path, quarantine_path)?
    } else {
        (None, None)
    };

    let least = table.list.table.sla.min_rows.unwrap_or(0).max(1);
    if let Some(survivors) = valid.take_if(|valid| outcome.status == Status::Quarantined && valid.rows < least) {
        let why = if survivors.rows == 0 {
            "no row is valid".into()
        } else {
            format!("only {} rows are valid, and row_count.min is {least}", survivors.rows)
        };
        outcome.warnings.push(format!("nothing was published: {why}"));
        outcome.conclude(on_violation, false, &options.terms);
    }

    let about_all_rows = table.list.rules.iter().filter(|rule| match &rule.kind {
        RuleKind::References(_, target) => table.list.table.is_called(&target.dataset),
        kind => {
            matches!(kind, RuleKind::Query(..) | RuleKind::Metric { .. } | RuleKind::Freshness { column: Some(_), .. })
        }
    });
    let judged_before: Vec<&str> = about_all_rows.map(|rule| rule.name.as_str()).collect();
    if outcome.status == Status::Quarantined && !judged_before.is_empty() {
        outcome
            .warnings
            .push(format!("judged on all the rows, and not again on the valid ones: {}", judged_before.join(", ")));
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
    let finished = written
        .into_iter()
        .filter_map(|(kind, writer, path)| Some(finish(kind, writer?, path.as_deref()?)))
        .collect::<Result<Vec<(Written, AtomicFile)>>>()?;
    for (written, file) in finished {
        file.commit()?;
        outcome.outputs.insert(0, written);
    }
    Ok(())
}
