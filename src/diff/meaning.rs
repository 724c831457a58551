//! What validation cannot see: units, timezones and grain.

use super::change::{ChangeSet, ChangeTarget, text};
use super::wording;
use crate::contract::{Column, Table, Timezone, Type};
use crate::diagnostics::rules::Rule;

/// Stating it for the first time documents what was already so. Changing or removing it is `rule`.
pub fn stated(
    log: &mut ChangeSet,
    rule: Rule,
    (spot, key): (&ChangeTarget, &str),
    (old, new): (&Option<String>, &Option<String>),
    same: fn(&str, &str) -> bool,
) {
    match (old, new) {
        (Some(before), Some(after)) if before != after && same(before, after) => {
            log.equivalent(spot, key, old.clone(), new.clone());
        }
        (None, _) => log.differing(Rule::MeaningStated, spot, key, old, new),
        _ => log.differing(rule, spot, key, old, new),
    }
}

pub fn same_timezone(old: &Timezone, new: &Timezone) -> bool {
    old.zone == new.zone && (old.zone.is_some() || wording::same_words(&old.text, &new.text))
}

/// Compares the timezones in force, whether declared here or around.
pub fn timezone(log: &mut ChangeSet, spot: &ChangeTarget, key: &str, old: Option<&Timezone>, new: Option<&Timezone>) {
    let (before, after) = (text(old.map(|old| &old.text)), text(new.map(|new| &new.text)));
    match (old, new) {
        (None, None) => {}
        (None, Some(_)) => drop(log.add(Rule::MeaningStated, spot, key, before, after)),
        (Some(old), Some(new)) if same_timezone(old, new) => {
            let is_sentence = old.text.contains(' ') || new.text.contains(' ');
            if is_sentence && !wording::same_words(&old.text, &new.text) {
                log.prose(Rule::ProseChanged, spot, key, before.as_deref(), after.as_deref());
            } else {
                log.equivalent(spot, key, before, after);
            }
        }
        _ => drop(log.add(Rule::TimezoneChanged, spot, key, before, after)),
    }
}

/// Warns if the timezone just stated for `columns`, which were read as UTC, can change what passes.
pub fn first_timezone<'a>(log: &mut ChangeSet, table: &Table, columns: impl IntoIterator<Item = (String, &'a Column)>) {
    let is_judged = |(path, column): &(String, &Column)| {
        let domain = &column.domain;
        let bounds = [&domain.minimum, &domain.exclusive_minimum, &domain.maximum, &domain.exclusive_maximum];
        let drives_freshness = table.sla.freshness.is_some() && table.sla.freshness_column.as_ref() == Some(path);
        domain.ty == Type::Timestamp && (drives_freshness || bounds.iter().any(|bound| bound.is_some()))
    };
    if let Some((path, _)) = columns.into_iter().find(is_judged) {
        let concern = format!("times without an offset were read as UTC, so `{path}` may now pass or fail differently");
        log.caution(Rule::TimezoneShiftsRules, &concern, "try it on real rows with `cvc diff OLD NEW --data FILE`");
    }
}
