//! A table under the names that its data has, for targets that know only one name for each thing.

use crate::contract::sql::{self, Query, RowExpression};
use crate::contract::{CheckKind, Column, Contract, Metric, MetricColumn, NamedMetric, Reference, Table};

pub fn table(contract: &Contract, logical: &Table) -> Table {
    let mut table = logical.clone();
    table.name = table.physical_name.take().unwrap_or(table.name);
    table.columns.iter_mut().for_each(|inside| column(contract, inside));
    table.foreign_keys.iter_mut().for_each(|key| reference(contract, &mut key.target));
    let mut names: Vec<&mut String> = table.primary_key.iter_mut().chain(&mut table.sla.freshness_column).collect();
    names.extend(table.unique.iter_mut().chain(table.foreign_keys.iter_mut().map(|key| &mut key.columns)).flatten());
    table.drift.iter_mut().flat_map(|policy| &mut policy.ignore).for_each(|path| rename_path(path, logical));
    for check in &mut table.checks {
        match &mut check.kind {
            CheckKind::Row(expression) => rename_columns(expression, logical),
            CheckKind::Query { query, .. } => rename_table(query, logical),
            CheckKind::NamedMetric { metric, .. } => rename_metric(metric, logical),
            CheckKind::Metric { metric, .. } => match metric {
                Metric::Nulls { column } | Metric::Missing { column, .. } | Metric::Invalid { column, .. } => {
                    names.push(column)
                }
                Metric::Duplicates { columns } | Metric::RepeatedRows { columns } => names.extend(columns),
                Metric::Rows => {}
            },
            CheckKind::Prose(_) | CheckKind::Foreign { .. } => {}
        }
    }
    names.into_iter().for_each(|name| rename(name, logical));
    table
}

fn rename(name: &mut String, table: &Table) {
    if let Some(column) = table.column(name) {
        *name = column.data_name().into();
    }
}

fn rename_path(path: &mut String, table: &Table) {
    if let Ok(column) = MetricColumn::find(path, table) {
        *path = column.data_path;
    }
}

/// Its query has the data's names already, apart from those in its `where`.
fn rename_metric(metric: &mut NamedMetric, table: &Table) {
    let mut definition = metric.definition.clone();
    definition.filter.iter_mut().for_each(|filter| rename_columns(filter, table));
    definition.column.iter_mut().chain(&mut definition.group_by).for_each(|path| rename_path(path, table));
    if let Ok(renamed) = NamedMetric::new(definition, table) {
        *metric = renamed;
    }
}

fn column(contract: &Contract, own: &mut Column) {
    own.name = own.physical_name.take().unwrap_or(std::mem::take(&mut own.name));
    own.references.iter_mut().for_each(|target| reference(contract, target));
    let nested = own.items.as_deref_mut().into_iter().chain(own.keys.as_deref_mut());
    nested.chain(&mut own.fields).for_each(|inside| column(contract, inside));
}

fn reference(contract: &Contract, target: &mut Reference) {
    if let Some(table) = contract.tables.iter().find(|table| table.name == target.dataset) {
        target.dataset = table.physical_name.clone().unwrap_or(table.name.clone());
        target.columns.iter_mut().for_each(|name| rename(name, table));
    }
}

fn rename_columns(expression: &mut RowExpression, table: &Table) {
    expression.rename_columns(|name| table.columns[sql::resolve(name, &table.columns)?].physical_name.clone());
}

fn rename_table(query: &mut Query, table: &Table) {
    if let Some(physical) = &table.physical_name {
        query.rename_table(|name| table.is_called(name), physical);
    }
}
