//! What validation cannot see: units, timezones and grain.

use super::change::{ChangeSet, ChangeTarget, text};
use super::rows::RowCheck;
use super::witness::{self, Cell};
use super::{checks, wording};
use crate::contract::temporal::{DAY, SECOND};
use crate::contract::{CheckKind, QualityCheck, TimestampKind, Timezone, Type, Value, Zone};
use crate::diagnostics::rules::Rule;

/// The days since 1970 on which two zones are compared: from about 1850, before any had a rule, to about 2060.
const COMPARED_DAYS: std::ops::Range<i128> = -44_000..33_000;

/// Stating it for the first time documents what was already so. Changing or removing it is `rule`.
pub fn stated(
    changes: &mut ChangeSet,
    rule: Rule,
    (target, key): (&ChangeTarget, &str),
    (old, new): (&Option<String>, &Option<String>),
    same: fn(&str, &str) -> bool,
) {
    match (old, new) {
        (Some(before), Some(after)) if before != after && same(before, after) => {
            changes.equivalent(target, key, old.clone(), new.clone());
        }
        (None, _) => changes.differing(Rule::MeaningStated, target, key, old, new),
        _ => changes.differing(rule, target, key, old, new),
    }
}

pub fn same_timezone(old: &Timezone, new: &Timezone) -> bool {
    match (old.zone, new.zone) {
        (Some(old), Some(new)) => same_clock(old, new),
        (None, None) => wording::same_words(&old.text, &new.text),
        _ => false,
    }
}

/// Whether two zones show the same time at every instant, as `Europe/Kiev` and `Europe/Kyiv` do.
fn same_clock(one: Zone, other: Zone) -> bool {
    const QUARTER_HOUR: i128 = 15 * 60 * SECOND;
    let agree = |instant: i128| one.offset_at(instant) == other.offset_at(instant);
    let agree_on = |day: i128| {
        let (start, end) = (day * DAY, (day + 1) * DAY);
        let is_clock_reset = one.offset_at(start) != one.offset_at(end);
        agree(start)
            && (!is_clock_reset || (0..DAY / QUARTER_HOUR).all(|quarter| agree(start + quarter * QUARTER_HOUR)))
    };
    one == other || COMPARED_DAYS.rev().all(agree_on)
}

/// A plain `timestamp` may be either kind, so only two stated kinds can differ.
pub fn timestamp_kind(
    changes: &mut ChangeSet,
    target: &ChangeTarget,
    old: Option<TimestampKind>,
    new: Option<TimestampKind>,
) {
    if let Some((old, new)) = old.zip(new).filter(|(old, new)| old != new) {
        let change =
            changes.add(Rule::TypeChanged, target, "type", text(Some(old.type_name())), text(Some(new.type_name())));
        change.adds("one is an instant, and the other is what a clock reads");
    }
}

/// Compares the timezones in force, whether declared here or around.
pub fn timezone(
    changes: &mut ChangeSet,
    target: &ChangeTarget,
    key: &str,
    old: Option<&Timezone>,
    new: Option<&Timezone>,
) {
    let (before, after) = (text(old.map(|old| &old.text)), text(new.map(|new| &new.text)));
    match (old, new) {
        (None, None) => {}
        (None, Some(_)) => drop(changes.add(Rule::MeaningStated, target, key, before, after)),
        (Some(old), Some(new)) if same_timezone(old, new) => {
            let is_sentence = old.text.contains(' ') || new.text.contains(' ');
            if is_sentence && !wording::same_words(&old.text, &new.text) {
                changes.prose(Rule::ProseChanged, target, key, before.as_deref(), after.as_deref());
            } else {
                changes.equivalent(target, key, before, after);
            }
        }
        _ => drop(changes.add(Rule::TimezoneChanged, target, key, before, after)),
    }
}

/// Reports a column whose times without an offset were read as UTC and are now read in `first`, if a rule compares them
/// with anything. Returns whether it did.
pub fn first_timezone(changes: &mut ChangeSet, target: &ChangeTarget, first: &Timezone, old: Cell, new: Cell) -> bool {
    let (table, domain) = (new.rows.table, &new.column.domain);
    if domain.ty != Type::Timestamp || old.column.domain.ty != Type::Timestamp || same_clock(old.zone, new.zone) {
        return false;
    }
    let reads_it = |check: &QualityCheck| match &check.kind {
        CheckKind::Row(expression) => RowCheck::new(expression, table).reads_value_at(new.path),
        CheckKind::NamedMetric { metric, .. } => {
            let definition = &metric.definition;
            let filters =
                definition.filter.as_ref().is_some_and(|filter| RowCheck::new(filter, table).reads_value_at(new.path));
            filters || definition.group_by.iter().any(|key| key == new.path)
        }
        CheckKind::Query { query, .. } => checks::columns_read(query, table).iter().any(|name| name == new.path),
        CheckKind::Metric { .. } | CheckKind::Prose(_) | CheckKind::Foreign { .. } => false,
    };
    let decides_freshness = table.sla.freshness.is_some() && table.sla.freshness_column.as_deref() == Some(new.path);
    if domain.rules().is_empty() && !decides_freshness && !table.checks.iter().any(reads_it) {
        return false;
    }
    // A clock reading on or beside a limit is the likeliest to change sides.
    let bounds = [&domain.minimum, &domain.exclusive_minimum, &domain.maximum, &domain.exclusive_maximum];
    let limits = bounds.into_iter().flatten().chain(domain.allowed.iter().flatten()).chain(&domain.forbidden);
    let constants = new.rows.checks_on(new.path).into_iter().flat_map(RowCheck::constants);
    let instants = limits.map(|limit| limit.value.clone()).chain(constants).flat_map(witness::neighbours);
    let spellings = |instant: Value| {
        let with_offset = old.spell(&instant)?;
        Some([with_offset.trim_end_matches('Z').to_owned(), with_offset])
    };
    let change = changes.add(Rule::TimezoneShiftsRules, target, "timezone", None, Some(first.text.clone()));
    change.adds("times without an offset were read as UTC, so its rules now accept other data");
    change.witness = witness::first(old, new, instants.filter_map(spellings).flatten());
    true
}
