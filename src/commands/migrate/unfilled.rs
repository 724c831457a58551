//! New columns that would stay empty although values were probably meant for them.

use super::refusal::Refusal;
use crate::contract::{Column, Step, UndeclaredColumns, sql};
use crate::diagnostics::text::nearest;
use crate::diff::Rule;
use crate::diff::pairing::{Pairing, is_left_empty};

/// The refusal of a `renamed_from` that names none of the `old` columns, on a column that has no other source.
pub fn unknown_source(column: &Column, path: &str, old: &[Column]) -> Option<Refusal> {
    let name = column.renamed_from.last()?;
    if column.renamed_from.iter().any(|name| sql::resolve(name, old).is_some()) {
        return None;
    }
    let message = format!("`{path}` is renamed from `{name}`, which the old version does not have");
    let help = match nearest(name, old.iter().map(|column| column.name.as_str())) {
        Some(near) => format!("write `renamed_from: {near}`, or add `migrate: \"NULL\"` to leave `{path}` empty"),
        None => format!("name a column of the old version, or add `migrate: \"NULL\"` to leave `{path}` empty"),
    };
    Some(Refusal::new(Rule::UnknownColumn, path, message, help).at_key("renamed_from"))
}

/// Dropping `price` and leaving `price_cents` without its values is hardly ever what was meant.
pub fn lookalike(column: &Column, path: &str, dropped: &UndeclaredColumns) -> Option<Refusal> {
    let other = dropped.like(column)?;
    let message = format!("`{other}` would be dropped, and `{path}`, which looks like it, would not get its values");
    Some(Refusal::unconfirmed_rename(other, path, message))
}

/// The refusal of a column that would be all null while one of its type is dropped. That one is taken out of
/// `dropped`, so that the next such column is offered another.
pub fn of_a_dropped_type(column: &Column, path: &str, dropped: &mut Vec<&Column>) -> Option<Refusal> {
    let position = dropped.iter().position(|other| other.domain.ty.same_family(column.domain.ty))?;
    let other = dropped.remove(position);
    let message = format!("`{}` would be dropped, and `{path}`, which is of its type, would be all null", other.name);
    Some(Refusal::unconfirmed_rename(&other.name, path, message))
}

/// The same questions about the fields inside a column that stays. `path` is its new one.
pub fn inside(old: &Column, new: &Column, path: &str) -> Vec<Refusal> {
    let mut refusals = Vec::new();
    if let Some((old, new)) = old.items.as_deref().zip(new.items.as_deref()) {
        refusals.extend(inside(old, new, &Step::Items.path(path, "")));
    }
    let pairing = Pairing::new(&old.fields, &new.fields, true);
    let gone: Vec<&Column> = pairing.gone().map(|position| &old.fields[position]).collect();
    let mut dropped = gone.clone();
    for (field, source) in new.fields.iter().zip(&pairing.sources) {
        let path = Step::Field.path(path, &field.name);
        if let Some((position, _)) = source {
            refusals.extend(inside(&old.fields[*position], field, &path));
            refusals.extend(gone.iter().find(|gone| field.renamed_from.contains(&gone.name)).map(|gone| {
                let message = format!("`{path}` ends a dual write with `{}`, and fields cannot be merged", gone.name);
                let help = format!("fill `{path}` first, and then remove its `renamed_from` to drop `{}`", gone.name);
                Refusal::new(Rule::ColumnRemoved, &path, message, help).at_key("renamed_from")
            }));
        } else if !is_left_empty(field) {
            let all_null = || field.default.is_none().then(|| of_a_dropped_type(field, &path, &mut dropped)).flatten();
            refusals.extend(unknown_source(field, &path, &old.fields).or_else(all_null));
        }
    }
    refusals
}
