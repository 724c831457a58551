//! Drift: how a table's profile differs from those of its earlier days.

pub mod baseline;
mod categories;
mod numbers;
mod scaling;
mod usual;

use bigdecimal::ToPrimitive;

use self::baseline::{Baseline, Day};
use self::usual::{Range, Shares, median};
use super::measure::ValidatedTable;
use super::profile::{ColumnProfile, TableProfile};
use crate::contract::DriftPolicy;
use crate::contract::checklist::{RuleKind, Slot};
use crate::diagnostics::text::{counted, grouped, percent};
use crate::engine::outcome::{Case, Chart, Comparison, Tally};

/// What one test of a column found: a sentence for each finding, and the shares to draw.
#[derive(Default)]
struct Findings {
    sentences: Vec<String>,
    shares: Vec<Comparison>,
}

/// Fills in the tallies of the table's drift rules.
pub fn compare(table: &mut ValidatedTable, baseline: &Baseline) {
    let Some(today) = &table.profile else { return };
    let days = &baseline.days_of(table.list.table);
    for (rule, entry) in table.list.rules.iter().zip(&mut table.ledger.evidence.tallies) {
        let (RuleKind::Drift(slot), Some(tally)) = (&rule.kind, entry.as_mut()) else { continue };
        let compared = match slot {
            None if days.is_empty() => Tally::unchecked("the baseline has no profile of this table yet"),
            None => row_count(today, days, table.list.table.drift.as_ref()),
            // The rule of the table says why for them all.
            Some(_) if days.is_empty() => {
                *entry = None;
                continue;
            }
            Some(slot) => column(&table.list.slots[*slot], today, days),
        };
        // A column that some file lacks stays partly unchecked.
        *tally = Tally { unchecked: tally.unchecked.take().or(compared.unchecked.clone()), ..compared };
    }
}

fn row_count(today: &TableProfile, days: &[Day], policy: Option<&DriftPolicy>) -> Tally {
    let counts: Vec<f64> = days.iter().map(|day| day.table.rows as f64).collect();
    let usual = median(&counts);
    let allowed = match policy.and_then(|policy| policy.row_count.as_ref()?.to_f64()) {
        Some(percent) => {
            let leeway = (usual * percent / 100.0).floor();
            vec![Range { low: (usual - leeway).max(0.0), high: usual + leeway }]
        }
        None => usual::allowed_rows(&counts),
    };
    let holds = allowed.iter().any(|range| range.contains(today.rows as f64));
    let allowed: Vec<(u64, u64)> = allowed.iter().map(|range| (range.low as u64, range.high as u64)).collect();
    let mut tally = Tally::default();
    if !holds {
        let ranges: Vec<String> =
            allowed.iter().map(|(low, high)| format!("{} to {}", grouped(*low), grouped(*high))).collect();
        tally.fail(Case::of(format!(
            "the row count is {}, where {} is usual; {} would pass, by a baseline of {}",
            grouped(today.rows),
            grouped(usual as u64),
            ranges.join(" or "),
            counted(days.len() as u64, "profile")
        )));
    }
    let days = days.iter().map(|day| (day.name.to_owned(), day.table.rows)).collect();
    Tally { chart: Some(Chart::RowCounts { days, allowed, found: today.rows }), ..tally }
}

fn column(slot: &Slot, today: &TableProfile, days: &[Day]) -> Tally {
    let has_cells = |column: &&ColumnProfile| column.values + column.nulls > 0;
    let find = |table: &'_ TableProfile, path: &str| table.columns.iter().position(|column| column.column == path);
    let Some(found) = find(today, &slot.path).map(|at| &today.columns[at]).filter(has_cells) else {
        return Tally::unchecked(format!("`{}` has no cells to compare with the baseline", slot.path));
    };
    let earlier_names = if slot.parent.is_none() { slot.column.renamed_from.as_slice() } else { &[] };
    let earlier = days.iter().filter_map(|day| {
        let at = [&slot.path].into_iter().chain(earlier_names).find_map(|path| find(day.table, path))?;
        Some(&day.table.columns[at])
    });
    let mut earlier: Vec<&ColumnProfile> = earlier.filter(has_cells).collect();
    if earlier.is_empty() {
        return Tally::unchecked(format!("the baseline has no profile of `{}` yet", slot.path));
    }
    let nulls = nulls(found, &earlier);
    // A change of unit that the contract declares is no drift, and the days before it are no guide.
    earlier
        .retain(|day| day.values > 0 && day.unit.as_ref().zip(found.unit.as_ref()).is_none_or(|(old, new)| old == new));
    let values = match (&found.percentiles, &found.common) {
        (Some(_), _) => numbers::compare(found, &earlier),
        (_, Some(_)) if found.values > 0 => categories::compare(found, &earlier),
        _ => Some(Findings::default()),
    };
    let unchecked = values.is_none().then(|| format!("the baseline has no values of `{}` to compare with", slot.path));
    let (mut tally, mut shares) = (Tally { unchecked, ..Tally::default() }, Vec::new());
    for findings in [nulls].into_iter().chain(values) {
        findings.sentences.into_iter().for_each(|sentence| tally.fail(Case::of(sentence)));
        shares.extend(findings.shares);
    }
    Tally { chart: (!shares.is_empty()).then_some(Chart::Shares(shares)), ..tally }
}

fn nulls(today: &ColumnProfile, days: &[&ColumnProfile]) -> Findings {
    let cells = |column: &ColumnProfile| column.values + column.nulls;
    let share = |column: &ColumnProfile| column.nulls as f64 / cells(column) as f64;
    let sizes: Vec<f64> = days.iter().map(|day| cells(day) as f64).collect();
    let shares: Vec<f64> = days.iter().map(|day| share(day)).collect();
    let (usual, found) = (median(&shares), share(today));
    if Shares::of_nulls(&sizes, cells(today)).allowed(&shares).contains(found) {
        return Findings::default();
    }
    Findings {
        sentences: vec![format!("{} of {} is null, where {} is usual", percent(found), today.column, percent(usual))],
        shares: vec![Comparison { label: "null".into(), usual, found }],
    }
}
