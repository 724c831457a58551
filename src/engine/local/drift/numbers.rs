//! Drift in the distribution of a column's numbers: at some point, too many or too few of them lie below it.

use super::Findings;
use super::scaling::{self, Scaling};
use super::usual::{Range, Shares, median, slack};
use crate::diagnostics::text::{grouped, percent};
use crate::engine::local::profile::{ColumnProfile, PERCENTILES};
use crate::engine::outcome::Comparison;

const MIDDLE: usize = PERCENTILES / 2;
const RANGES_DRAWN: usize = 10;

/// The two tails of a distribution at some point.
#[derive(Clone, Copy, PartialEq)]
enum Side {
    Less,
    More,
}

pub(super) fn share_below(percentiles: &[f64], point: f64) -> f64 {
    percentiles.partition_point(|number| *number < point) as f64 / percentiles.len() as f64
}

pub(super) fn share_up_to(percentiles: &[f64], point: f64) -> f64 {
    percentiles.partition_point(|number| *number <= point) as f64 / percentiles.len() as f64
}

/// `None` if no day of the baseline has numbers to compare with.
pub(super) fn compare(today: &ColumnProfile, days: &[&ColumnProfile]) -> Option<Findings> {
    let found = today.percentiles.as_deref()?;
    let (sizes, days): (Vec<f64>, Vec<&[f64]>) =
        days.iter().filter_map(|day| Some((day.values as f64, day.percentiles.as_deref()?))).unzip();
    if days.is_empty() {
        return None;
    }
    let judge = Shares::of_values(&sizes, today.values);
    let usual: Vec<f64> = (0..PERCENTILES).map(|rank| median(&at_rank(&days, rank))).collect();
    let Some(tail) = most_unusual_tail(found, &usual, &days, &judge) else { return Some(Findings::default()) };
    let name = &today.column;
    let shares = format!("{} of {name} is {}, where {} is usual", percent(tail.found), tail.label, percent(tail.usual));
    let medians = format!("median is {}, where {} is usual", spell(found[MIDDLE]), spell(usual[MIDDLE]));
    let sentence = match scaling::find(found, &usual, &days, judge.sampling_distance()) {
        Some(Scaling { factor, part }) => {
            let question = format!("has its {} changed?", if factor < 0.0 { "sign" } else { "unit" });
            match part {
                None => format!("{name} is about {} its baseline: {question} Its {medians}", times(factor)),
                Some(part) => {
                    format!(
                        "some {} of {name} is about {} its baseline: {question} {shares}",
                        percent(part),
                        times(factor)
                    )
                }
            }
        }
        None => format!("{shares}; its {medians}"),
    };
    Some(Findings { sentences: vec![sentence], shares: ranges(found, &usual) })
}

fn at_rank(days: &[&[f64]], rank: usize) -> Vec<f64> {
    days.iter().map(|day| day[rank]).collect()
}

/// Of the points with more of today's numbers beyond them than is allowed, the one with the greatest excess.
fn most_unusual_tail(found: &[f64], usual: &[f64], days: &[&[f64]], judge: &Shares) -> Option<Comparison> {
    // A column that grows, or follows the seasons, moves all three of its quartiles from day to day.
    let quartiles = [MIDDLE / 2, MIDDLE, MIDDLE + MIDDLE / 2];
    let wander = quartiles.map(|rank| Range::of(&at_rank(days, rank), 1).width()).into_iter().fold(f64::MAX, f64::min);
    let mut points = found.to_vec();
    points.dedup();
    let mut worst: Option<(f64, Comparison)> = None;
    for point in points {
        let slack = slack(point, wander, days.len());
        for side in [Side::Less, Side::More] {
            let share = |numbers: &[f64], slack: f64| match side {
                Side::Less => share_up_to(numbers, point + slack),
                Side::More => 1.0 - share_below(numbers, point - slack),
            };
            let allowed = judge.allowed(&days.iter().map(|day| share(day, slack)).collect::<Vec<_>>());
            // Each percentile stands for a whole point, so a share may be that much too high.
            let excess = share(found, 0.0) - 1.0 / PERCENTILES as f64 - allowed.high;
            if excess > worst.as_ref().map_or(0.0, |(excess, _)| *excess) {
                let label = format!("{} or {}", spell(point), if side == Side::Less { "less" } else { "more" });
                worst = Some((excess, Comparison { label, usual: share(usual, 0.0), found: share(found, 0.0) }));
            }
        }
    }
    worst.map(|(_, tail)| tail)
}

/// Both distributions over about ten ranges, which hold equal parts of the two together.
fn ranges(found: &[f64], usual: &[f64]) -> Vec<Comparison> {
    let mut all = [found, usual].concat();
    all.sort_by(f64::total_cmp);
    let edges = |digits: usize| {
        let mut edges: Vec<f64> =
            (1..RANGES_DRAWN).map(|part| rounded(all[part * all.len() / RANGES_DRAWN], digits)).collect();
        edges.dedup();
        edges
    };
    let edges = Some(edges(2)).filter(|edges| edges.len() > RANGES_DRAWN / 2).unwrap_or_else(|| edges(3));
    let range = |position: usize| {
        let (from, to) = (position.checked_sub(1).map(|before| edges[before]), edges.get(position).copied());
        let share = |numbers: &[f64]| {
            to.map_or(1.0, |to| share_up_to(numbers, to)) - from.map_or(0.0, |from| share_up_to(numbers, from))
        };
        let label = match (from.map(spell), to.map(spell)) {
            (Some(from), Some(to)) => format!("over {from}, up to {to}"),
            (Some(from), None) => format!("over {from}"),
            (None, to) => format!("up to {}", to.unwrap_or_default()),
        };
        Comparison { label, usual: share(usual), found: share(found) }
    };
    (0..=edges.len()).map(range).filter(|range| range.usual + range.found > 0.0).collect()
}

fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

fn spell(number: f64) -> String {
    match number.abs() {
        0.0 | 1e-6..1e4 => number.to_string(),
        // With three digits at most, these are whole.
        size @ 1e4..1e15 => format!("{}{}", if number < 0.0 { "-" } else { "" }, grouped(size as u64)),
        _ => format!("{number:e}"),
    }
}

/// `100 times`, or `1/60 of`.
fn times(factor: f64) -> String {
    match factor {
        0.0..0.4 => format!("1/{} of", spell(rounded(1.0 / factor, 2))),
        _ => format!("{} times", spell(rounded(factor, 2))),
    }
}
