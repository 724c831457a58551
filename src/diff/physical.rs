//! An ODCS `physicalType`, where it says more than the type that it loads as.

use super::change::{ChangeSet, ChangeTarget};
use crate::contract::Column;
use crate::diagnostics::rules::Rule;
use crate::interchange::odcs::{PHYSICAL_TYPE, stored_type, written_physical_type};

/// Names that the model takes as one, and whose width depends on the database.
const VAGUE: [&str; 2] = ["int", "float"];

fn plain(written: &str) -> String {
    match written.to_lowercase().split_whitespace().collect::<String>().as_str() {
        "integer" => "int".into(),
        "timestampwithtimezone" | "timestamp_tz" => "timestamptz".into(),
        "timestampwithouttimezone" => "timestamp".into(),
        other => other.into(),
    }
}

/// `was` is the old column's table and path. The column's changes of metadata start at `first`.
/// Only two stated types are compared: a first one documents what was already so.
pub fn compare(
    changes: &mut ChangeSet,
    target: &ChangeTarget,
    was: (&str, &str),
    (old, new): (&Column, &Column),
    first: usize,
) {
    let written = written_physical_type(changes.old, was.0, was.1).zip(written_physical_type(
        changes.new,
        &target.table,
        &target.path,
    ));
    let Some((before, after)) = written.filter(|_| changes.follows_renames) else { return };
    let (from, to) = (plain(before), plain(after));
    let is_loaded = |text: &str, column: &Column| stored_type(text) == Some(column.domain.ty);
    let says_more = |name: &str, column: &Column| {
        VAGUE.contains(&name) || column.timestamp_kind.is_some() || column.metadata.contains_key(PHYSICAL_TYPE)
    };
    let other_length = from.split('(').next() == to.split('(').next()
        && old.domain.max_length.zip(new.domain.max_length).is_some_and(|(old, new)| old != new);
    let other_type = old.domain.ty != new.domain.ty && is_loaded(before, old) && is_loaded(after, new);
    let other_kind = old.timestamp_kind.zip(new.timestamp_kind).is_some_and(|(old, new)| old != new);
    if from == to || other_type || other_kind || other_length || !(says_more(&from, old) || says_more(&to, new)) {
        return;
    }
    changes.list.extract_if(first.., |change| change.key == PHYSICAL_TYPE).for_each(drop);
    let is_wider = matches!((from.as_str(), to.as_str()), ("int", "bigint") | ("float", "double" | "doubleprecision"));
    let rule = if is_wider { Rule::TypeWidened } else { Rule::Undecided };
    let change = changes.add(rule, target, PHYSICAL_TYPE, Some(before.into()), Some(after.into()));
    if !is_wider {
        change.adds("undecided, as what each holds depends on the database, so it counts as MAJOR");
    }
}
