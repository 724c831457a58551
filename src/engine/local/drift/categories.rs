//! Drift in the shares of a column's common values.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Findings;
use super::usual::{Shares, median};
use crate::diagnostics::text::percent;
use crate::engine::local::profile::ColumnProfile;
use crate::engine::outcome::Comparison;

const MOST_FINDINGS: usize = 5;
const MOST_DRAWN: usize = 10;

/// The share of each common value. One that is not listed counts as absent.
fn shares(column: &ColumnProfile) -> HashMap<&str, f64> {
    column
        .common
        .iter()
        .flatten()
        .map(|(value, count)| (value.as_str(), *count as f64 / column.values as f64))
        .collect()
}

/// For each day, the greatest share of a value that no day before it had. Some columns, such as the name of a batch,
/// have new values all the time.
fn shares_of_new_values(days: &[HashMap<&str, f64>]) -> Vec<f64> {
    let mut seen: HashSet<&str> = days[0].keys().copied().collect();
    let greatest = |day: &HashMap<&'_ str, f64>, seen: &HashSet<&str>| {
        day.iter().filter(|(value, _)| !seen.contains(*value)).map(|(_, share)| *share).fold(0.0, f64::max)
    };
    let mut shares = Vec::new();
    for day in days {
        shares.push(greatest(day, &seen));
        seen.extend(day.keys());
    }
    shares
}

/// `None` if no day of the baseline has common values to compare with.
pub(super) fn compare(today: &ColumnProfile, days: &[&ColumnProfile]) -> Option<Findings> {
    let days: Vec<&ColumnProfile> = days.iter().copied().filter(|day| day.common.is_some()).collect();
    if days.is_empty() {
        return None;
    }
    let sizes: Vec<f64> = days.iter().map(|day| day.values as f64).collect();
    let judge = Shares::of_values(&sizes, today.values);
    let (found, days) = (shares(today), days.into_iter().map(shares).collect::<Vec<_>>());
    let room_for_new = judge.allowed(&shares_of_new_values(&days)).high;
    let values: BTreeSet<&str> = days.iter().chain([&found]).flat_map(HashMap::keys).copied().collect();
    let (mut drifted, mut steady) = (Vec::new(), Vec::new());
    for value in values {
        let share = |day: &HashMap<&str, f64>| day.get(value).copied().unwrap_or(0.0);
        let earlier: Vec<f64> = days.iter().map(share).collect();
        let mut allowed = judge.allowed(&earlier);
        allowed.high = allowed.high.max(room_for_new);
        let comparison = Comparison { label: format!("\"{value}\""), usual: median(&earlier), found: share(&found) };
        if allowed.contains(comparison.found) { &mut steady } else { &mut drifted }.push(comparison);
    }
    if drifted.is_empty() {
        return Some(Findings::default());
    }
    let change = |value: &Comparison| (value.found - value.usual).abs();
    drifted.sort_by(|one, other| change(other).total_cmp(&change(one)));
    steady.sort_by(|one, other| other.usual.total_cmp(&one.usual));
    let sentences = drifted.iter().take(MOST_FINDINGS).map(|value| sentence(&today.column, value, &drifted)).collect();
    let shares = drifted.into_iter().chain(steady.into_iter().filter(|value| value.usual > 0.0));
    Some(Findings { sentences, shares: shares.take(MOST_DRAWN).collect() })
}

fn sentence(column: &str, value: &Comparison, drifted: &[Comparison]) -> String {
    let Comparison { label, usual, found } = value;
    let said = format!("{label} is {} of {column}, where {} is usual", percent(*found), percent(*usual));
    let took_its_place = |new: &&Comparison| new.usual == 0.0 && (0.5..2.0).contains(&(new.found / usual));
    match drifted.iter().filter(took_its_place).collect::<Vec<_>>()[..] {
        [new] if *found == 0.0 => format!("{said}: has it been renamed to {}?", new.label),
        _ => said,
    }
}
