//! Whether a column may be null, whether it may be absent, and what then fills it.

use super::change::{ChangeSet, ChangeTarget, text};
use super::rows::{self, Claim};
use super::witness::{self, Cell};
use crate::contract::Column;
use crate::diagnostics::rules::Rule;

pub fn compare(changes: &mut ChangeSet, target: &ChangeTarget, old_cell: Cell, new_cell: Cell) {
    let (old, new) = (old_cell.column, new_cell.column);
    let is_reported = old.nullable != new.nullable && nullable(changes, target, old_cell, new_cell);
    if old.default != new.default {
        let shown = |column: &Column| column.default.as_ref().map(|default| default.text.clone());
        let respelt = shown(old) == shown(new) && old.domain.ty != new.domain.ty;
        if !respelt {
            changes.add(Rule::DefaultChanged, target, "default", shown(old), shown(new));
        }
    }
    let (could, may) = (old.may_be_absent(), new.may_be_absent());
    if could == may || (old.default.is_some(), new.default.is_some()) == (could, may) {
        return;
    }
    let follows_nullable = (old.nullable, new.nullable) == (could, may);
    // To a check, a field that its struct lacks is null.
    let is_field = new_cell.rows.chain(new_cell.path).len() > 1;
    if follows_nullable && (is_reported || is_field) {
        return;
    }
    let (rule, detail) = match may {
        true => (Rule::OptionalAdded, "may now be absent"),
        false => (Rule::OptionalRemoved, "may no longer be absent"),
    };
    let change = changes.add(rule, target, "optional", text(Some(could)), text(Some(may))).says(detail);
    if follows_nullable {
        change.adds(format!(
            "a check does not run on an absent column, so write `optional: {could}` to keep that as it was"
        ));
    }
}

/// Returns false if a check says what `nullable` does, so that no value is judged differently.
fn nullable(changes: &mut ChangeSet, target: &ChangeTarget, old: Cell, new: Cell) -> bool {
    let (before, after) = (text(Some(old.column.nullable)), text(Some(new.column.nullable)));
    let lenient = if new.column.nullable { new } else { old };
    let refuses_null = lenient.has_checks() && lenient.rules_out(Claim::null(lenient.path));
    let is_nan = Claim::all([!Claim::null(lenient.path), rows::is_nan(lenient.path, lenient.column)]);
    if refuses_null && lenient.rules_out(is_nan) {
        changes.add(Rule::EquivalentRewrite, target, "nullable", before, after).adds("a check says the same");
        return false;
    }
    let (rule, how) = match new.column.nullable {
        true => (Rule::NullableAdded, "may now be"),
        false => (Rule::NullableRemoved, "may no longer be"),
    };
    let (what, example) = match refuses_null {
        true => ("NaN, which `IS NOT NULL` lets through", Some("NaN".into())),
        false => ("null", witness::null_text(old, new)),
    };
    let change = changes.add(rule, target, "nullable", before, after).says(format!("{how} {what}"));
    change.witness = witness::first(old, new, example);
    true
}
