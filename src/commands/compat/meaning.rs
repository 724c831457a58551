//! A change of meaning breaks whoever reads what it touches, though no rule of theirs fails.

use crate::contract::{Column, ContractDocument, Table};
use crate::diff::{self, Change, Rule};

/// Those of `changes`, which lead to `new`, that alter what `consumer` reads and that it does not already expect.
pub fn shifts<'a>(changes: &'a [Change], new: &ContractDocument, consumer: &ContractDocument) -> Vec<&'a Change> {
    let (theirs, own) = (&new.contract.tables, &consumer.contract.tables);
    let readers: Vec<(&Table, &Table)> = diff::pair_tables(theirs, own, false)
        .into_iter()
        .zip(own)
        .filter_map(|(place, own)| Some((&theirs[place?], own)))
        .collect();
    let is_shift = |change: &&Change| match readers.iter().find(|(table, _)| table.name == change.spot.table) {
        Some(&(table, reader)) => alters_table(change, table, reader),
        None => alters_contract(change, new, consumer),
    };
    changes.iter().filter(is_shift).collect()
}

fn alters_contract(change: &Change, new: &ContractDocument, consumer: &ContractDocument) -> bool {
    let (new, own) = (&new.contract, &consumer.contract);
    match (change.rule, change.key.as_str()) {
        (Rule::IdentityChanged, "dataset") => own.name != new.name,
        (Rule::IdentityChanged, "namespace") => own.namespace.is_none() || own.namespace != new.namespace,
        (Rule::IdentityChanged, _) => own.id != new.id,
        (rule, _) => rule == Rule::OnViolationChanged,
    }
}

fn alters_table(change: &Change, table: &Table, reader: &Table) -> bool {
    let (produced, read) = (table.walk(), reader.walk());
    let is_new = |stated: Option<&String>| stated.is_some() && stated == change.new.as_ref();
    let is_new_zone =
        |column: &Column| is_new(column.timezone.as_ref().or(reader.timezone.as_ref()).map(|zone| &zone.text));
    let column = read.iter().find(|(path, _)| *path == change.spot.path).map(|(_, column)| *column);
    match (change.rule, column) {
        (Rule::UnitChanged, Some(column)) => {
            !column.unit.as_ref().zip(change.new.as_ref()).is_some_and(|(own, new)| diff::same_unit(own, new))
        }
        (Rule::DefaultChanged, Some(column)) => !is_new(column.default.as_ref().map(|default| &default.text)),
        (Rule::TimezoneChanged, Some(column)) => !is_new_zone(column),
        (Rule::TimezoneChanged, None) if change.spot.path.is_empty() => {
            let mut clocks = produced.iter().filter(|(_, it)| it.domain.ty.is_temporal() && it.timezone.is_none());
            clocks.any(|(clock, _)| read.iter().any(|(path, column)| path == clock && !is_new_zone(column)))
        }
        (Rule::GrainChanged, _) => !is_new(reader.grain.as_ref()),
        (Rule::LateArrivalChanged, _) => !is_new(reader.late_arrival.as_ref()),
        (Rule::CsvChanged, _) => reader.csv != table.csv || reader.csv == Default::default(),
        (Rule::FreshnessColumnChanged, _) => {
            reader.sla.freshness.is_some() && !is_new(reader.sla.freshness_column.as_ref())
        }
        (Rule::TableRenamed, _) => !change.new.as_ref().is_some_and(|name| reader.is_called(name)),
        _ => false,
    }
}
