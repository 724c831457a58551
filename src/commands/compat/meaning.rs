//! A change of meaning breaks whoever reads what it touches, though no rule of theirs fails.

use crate::contract::{Column, ContractDocument, Table, Timezone};
use crate::diff::{self, Change, Rule};

/// Those of `changes`, which lead to `new`, that alter what `consumer` reads and that it does not already expect.
pub fn shifts<'a>(changes: &'a [Change], new: &ContractDocument, consumer: &ContractDocument) -> Vec<&'a Change> {
    let (theirs, own) = (&new.contract.tables, &consumer.contract.tables);
    let readers: Vec<(&Table, &Table)> = diff::pair_tables(theirs, own, false)
        .into_iter()
        .zip(own)
        .filter_map(|(position, own)| Some((&theirs[position?], own)))
        .collect();
    let is_shift = |change: &&Change| match readers.iter().find(|(table, _)| table.name == change.target.table) {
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

/// `table` is the producer's, in its new version. A reader that states what it now says already expects the change.
fn alters_table(change: &Change, table: &Table, reader: &Table) -> bool {
    let (produced, read) = (table.walk(), reader.walk());
    let expects = |own: &Option<String>, stated: &Option<String>| own.is_some() && own == stated;
    let expects_zone = |own: &Column, stated: &Column| {
        timezone_of(own, reader)
            .zip(timezone_of(stated, table))
            .is_some_and(|(own, stated)| diff::same_timezone(own, stated))
    };
    match (change.rule, column_at(&read, &change.target.path).zip(column_at(&produced, &change.target.path))) {
        (Rule::UnitChanged, Some((own, stated))) => {
            !own.unit.as_ref().zip(stated.unit.as_ref()).is_some_and(|(own, stated)| diff::same_unit(own, stated))
        }
        (Rule::DefaultChanged, Some((own, stated))) => own.default.is_none() || own.default != stated.default,
        (Rule::TimezoneChanged | Rule::TimezoneShiftsRules, Some((own, stated))) => !expects_zone(own, stated),
        (Rule::TimezoneChanged, None) if change.target.path.is_empty() => {
            let mut clocks = produced.iter().filter(|(_, it)| it.domain.ty.is_temporal() && it.timezone.is_none());
            clocks.any(|(path, stated)| column_at(&read, path).is_some_and(|own| !expects_zone(own, stated)))
        }
        (Rule::TypeChanged, Some((own, stated))) if stated.timestamp_kind.is_some() => {
            own.timestamp_kind != stated.timestamp_kind
        }
        (Rule::GrainChanged, _) => !expects(&reader.grain, &table.grain),
        (Rule::LateArrivalChanged, _) => !expects(&reader.late_arrival, &table.late_arrival),
        (Rule::CsvChanged, _) => reader.csv != table.csv || reader.csv == Default::default(),
        (Rule::FreshnessColumnChanged, _) => {
            reader.sla.freshness.is_some() && !expects(&reader.sla.freshness_column, &table.sla.freshness_column)
        }
        (Rule::TableRenamed, _) => !reader.is_called(table.physical_name.as_ref().unwrap_or(&table.name)),
        _ => false,
    }
}

fn column_at<'a>(columns: &[(String, &'a Column)], wanted: &str) -> Option<&'a Column> {
    columns.iter().find(|(path, _)| path == wanted).map(|(_, column)| *column)
}

fn timezone_of<'a>(column: &'a Column, table: &'a Table) -> Option<&'a Timezone> {
    column.timezone.as_ref().or(table.timezone.as_ref())
}
