//! A source, bound to a contract: a query whose columns have the declared names.

use std::collections::HashMap;

use super::Dataset;
use super::connection::{Connection, Source};
use super::stored::StoredType;
use crate::contract::checklist::{Checklist, SlotId};
use crate::contract::sql::Schema;
use crate::contract::{Column, Table, Type, Value};
use crate::data::binding::{Binding, Origin, Stored};
use crate::diagnostics::error::{Error, Result};
use crate::interchange::sql::Compiled;

pub struct View {
    /// For reports.
    pub name: String,
    pub format: &'static str,
    pub query: String,
    pub binding: Binding,
    /// The table as the contract's SQL sees it.
    pub schema: Schema,
    pub stored: HashMap<SlotId, StoredType>,
    /// Why a slot has no values to judge.
    pub gaps: HashMap<SlotId, String>,
    /// For each column that is cast cell by cell, the name of the query's column that has it as it is stored.
    /// A cell that is not of the declared type is null in the first, and not in the second.
    pub uncast: HashMap<SlotId, String>,
}

impl View {
    /// For a dataset that the table under test refers to. Without a contract, its columns are as they are stored.
    pub fn of_dataset(connection: &dyn Connection, dataset: &Dataset) -> Result<Self> {
        let source = connection.open(dataset.source, false)?;
        let mut table =
            dataset.table.cloned().unwrap_or_else(|| Table { name: dataset.name.into(), ..Table::default() });
        for found in &source.header {
            let is_it = |column: &Column| column.data_name().eq_ignore_ascii_case(found.name.trim());
            if !table.columns.iter().any(is_it) {
                table.columns.push(Column { name: found.name.clone(), ..Column::default() });
            }
        }
        View::new(connection, source, &Checklist::new(&table))
    }

    pub fn new(connection: &dyn Connection, source: Source, list: &Checklist) -> Result<Self> {
        connection.accept_names(list.table)?;
        let (dialect, binding) = (connection.dialect(), Binding::new(&source.header, list, false));
        let (mut narrowed, mut stored, mut uncast) = (list.table.clone(), HashMap::new(), HashMap::new());
        let mut selected = vec!["1 AS cvc_one".to_owned()];
        for root in list.roots() {
            let column = list.slots[root].column;
            let as_declared = |value: String| format!("CAST({value} AS {})", dialect.column_type(column));
            let found = binding.positions[root].map(|position| (&source.header[position], &source.values[position]));
            let value = match (&binding.origins[root], found) {
                (Origin::Default, _) => {
                    let default = column.default.as_ref().map(|default| dialect.literal(&default.value));
                    default.unwrap_or(Ok("NULL".into())).map(as_declared)
                }
                (_, None) => continue,
                (Origin::Text, Some((found, _))) if found.partition.is_none() && column.domain.ty.is_nested() => {
                    Ok(dialect.name(&found.name))
                }
                (Origin::Text, Some((_, value))) if matches!(column.domain.ty, Type::String | Type::Any) => {
                    narrowed.columns[root].domain.ty = Type::String;
                    Ok(value.clone())
                }
                (Origin::Text, Some((found, value))) => {
                    let name = uncast.entry(root).or_insert(format!("cvc_uncast_{}", root.index()));
                    selected.push(format!("{value} AS {name}"));
                    let cast = match found.partition {
                        Some(_) => partition_values(connection, &source, list, root, value)?,
                        None => Ok(dialect.if_within_type(value, column.domain.ty)),
                    };
                    cast.map(as_declared)
                }
                (_, Some((found, value))) => match &found.stored {
                    Some(ty) if ty.is_null => Ok(as_declared("NULL".into())),
                    Some(ty) => {
                        ty.narrow(&mut narrowed.columns[root]);
                        note_types(&mut stored, list, root, ty);
                        Ok(value.clone())
                    }
                    None => Ok(value.clone()),
                },
            };
            let value = value.map_err(|reason| {
                Error::engine(format!("{}: {dialect} cannot fill `{}`: {reason}", source.name, column.name))
                    .help("check it with `--engine local`")
            })?;
            selected.push(format!("{value} AS {}", dialect.name(column.data_name())));
        }
        let gaps = list.slot_ids().filter_map(|slot| Some((slot, gap(&binding, list, &source.name, slot)?))).collect();
        let query = format!("SELECT {} FROM {}", selected.join(", "), source.relation);
        let (name, format, schema) = (source.name, source.format, Schema::of(&narrowed));
        Ok(View { name, format, query, binding, schema, stored, gaps, uncast })
    }
}

fn note_types(types: &mut HashMap<SlotId, StoredType>, list: &Checklist, slot: SlotId, stored: &StoredType) {
    types.insert(slot, stored.clone());
    for &child in &list.slots[slot].children {
        let inner =
            list.slots[child].parent.and_then(|(_, step)| stored.child(step, list.slots[child].column.data_name()));
        inner.into_iter().for_each(|inner| note_types(types, list, child, inner));
    }
}

/// Why a slot has no values to judge, if so.
fn gap(binding: &Binding, list: &Checklist, source: &str, id: SlotId) -> Option<String> {
    let slot = &list.slots[id];
    let needs_reading = slot.column.default.is_some() || slot.column.date_format.is_some();
    // The view fills in and reads only the table's own columns.
    match binding.origins[id] {
        Origin::Text if slot.parent.is_some() && needs_reading => {
            Some(format!("`{}` has a default or a date format inside JSON, which needs `--engine local`", slot.path))
        }
        Origin::Default if slot.parent.is_some() => Some(binding.gap(list, source, id)),
        _ => (!binding.has_values(id)).then(|| binding.gap(list, source, id)),
    }
}

/// The values of a column that comes from `key=value` folders. Each folder's text is read here, as cvc reads a cell,
/// because the engine's own casts lose digits and offsets.
fn partition_values(
    connection: &dyn Connection,
    source: &Source,
    list: &Checklist,
    root: SlotId,
    text: &str,
) -> Result<Compiled> {
    let (dialect, column, zone) = (connection.dialect(), list.slots[root].column, list.slots[root].zone);
    let folders = connection.rows(&format!("SELECT DISTINCT {text} FROM {} ORDER BY 1", source.relation))?;
    let folders = folders.map_err(|refusal| {
        Error::engine(format!("{}: {dialect} cannot list its partitions: {}", source.name, refusal.message))
    })?;
    let branch = |folder: String| {
        let value = match &column.date_format {
            Some(format) => format.read(&folder, column.domain.ty, zone),
            None => Value::parse(&folder, column.domain.ty, zone),
        };
        Some(dialect.literal(&value?).map(|value| format!("WHEN {} THEN {value}", dialect.text(&folder))))
    };
    let branches = folders.into_iter().flatten().flatten().filter_map(branch).collect::<Compiled<Vec<_>>>();
    Ok(branches.map(|branches| {
        if branches.is_empty() { "NULL".into() } else { format!("CASE {text} {} END", branches.join(" ")) }
    }))
}
