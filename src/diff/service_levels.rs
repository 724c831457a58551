//! A table's `sla`: freshness, row count, and what is promised in words.

use std::cmp::Ordering;
use std::collections::BTreeSet;

use bigdecimal::BigDecimal;

use super::change::{ChangeSet, text};
use super::checks::keeps_row_count;
use super::table::Pair;
use crate::contract::{Sla, duration};
use crate::diagnostics::rules::Rule;

pub fn compare(changes: &mut ChangeSet, pair: &Pair, old: &Sla, new: &Sla) {
    let (target, Sla { freshness, freshness_column, min_rows, max_rows, prose }) = (&pair.target, old);
    let same_column = freshness_column.as_ref().map(|name| pair.renamed(name)) == new.freshness_column;
    // The column comes and goes with the limit that it serves.
    let with_the_limit = freshness.is_some() != new.freshness.is_some()
        && (if freshness.is_some() { &new.freshness_column } else { freshness_column }).is_none();
    if *freshness != new.freshness {
        let tighter = new.freshness.unwrap_or(i128::MAX) < freshness.unwrap_or(i128::MAX);
        let rule = if tighter { Rule::FreshnessTightened } else { Rule::FreshnessLoosened };
        let ages = (freshness.map(duration::display), new.freshness.map(duration::display));
        let change = changes.add(rule, target, "sla.freshness", ages.0, ages.1);
        if let Some(column) = freshness_column.as_ref().or(new.freshness_column.as_ref()).filter(|_| with_the_limit) {
            change.adds(format!("measured on `{column}`"));
        }
    }
    if !same_column && !with_the_limit {
        let columns = (freshness_column.clone(), new.freshness_column.clone());
        changes.add(Rule::FreshnessColumnChanged, target, "sla.freshness_column", columns.0, columns.1);
    }
    row_count(changes, pair, (*min_rows, *max_rows), (new.min_rows, new.max_rows));
    for key in prose.keys().chain(new.prose.keys()).collect::<BTreeSet<_>>() {
        let (before, after) = (prose.get(key).map(String::as_str), new.prose.get(key).map(String::as_str));
        let is_share = SHARES.contains(&key.to_lowercase().as_str());
        let shares = [before, after].map(|words| words.filter(|_| is_share).and_then(percentage));
        let is_retention = RETENTION.contains(&key.to_lowercase().as_str());
        let key = format!("sla.{key}");
        match shares[0].cmp(&shares[1]) {
            Ordering::Equal => changes.prose(Rule::ProseChanged, target, &key, before, after),
            Ordering::Less => drop(changes.add(Rule::ServiceLevelTightened, target, &key, text(before), text(after))),
            Ordering::Greater => drop(changes.add(Rule::ServiceLevelLoosened, target, &key, text(before), text(after))),
        }
        if is_retention && before != after && may_be_shorter(before, after) {
            let help = "tell those who read old rows before any are deleted";
            changes.caution(Rule::RetentionShortened, "rows may be deleted sooner than was promised", help);
        }
    }
}

/// The names that ODCS has for how long rows are kept.
const RETENTION: [&str; 2] = ["retention", "re"];

/// Whether a promised period went, or is not known to be at least as long as it was.
fn may_be_shorter(old: Option<&str>, new: Option<&str>) -> bool {
    match (old.map(duration::parse_period), new.map(duration::parse_period)) {
        (None, _) => false,
        (Some(Some(old)), Some(Some(new))) => new < old,
        _ => true,
    }
}

/// The service levels of which a higher percentage promises more. `av` is ODCS's short name.
const SHARES: [&str; 4] = ["availability", "av", "uptime", "completeness"];

/// The first one in the words, as in `at least 99.9% each month`.
fn percentage(words: &str) -> Option<BigDecimal> {
    let (head, _) = words.split_once('%').or(words.split_once("percent"))?;
    let number = head.trim_end().rsplit(|c: char| !c.is_ascii_digit() && c != '.' && c != ',').next()?;
    number.replace(',', ".").parse().ok()
}

type Range = (Option<u64>, Option<u64>);

fn row_count(changes: &mut ChangeSet, pair: &Pair, old: Range, new: Range) {
    if old == new {
        return;
    }
    let shown = |range: Range| match range {
        (Some(min), Some(max)) => Some(format!("{min}..{max}")),
        (Some(min), None) => Some(format!("at least {min}")),
        (None, max) => max.map(|max| format!("at most {max}")),
    };
    let rule = match (keeps_row_count(pair.old, pair.new), keeps_row_count(pair.new, pair.old)) {
        (true, true) => Rule::EquivalentRewrite,
        (true, false) => Rule::RowCountLoosened,
        (false, true) => Rule::RowCountTightened,
        (false, false) => Rule::RowCountChanged,
    };
    changes.add(rule, &pair.target, "sla.row_count", shown(old), shown(new));
}
