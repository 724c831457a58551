//! The `constraints` of a model or a column. Each is a rule, whether or not the warehouse would enforce it.

use super::test::{column_named, translate};
use super::{jinja, list, text};
use crate::contract::{Reference, Table};
use crate::interchange::import::builder::{LeaveOut, Strictness, add_condition, add_key, add_reference};
use crate::interchange::import::sql::SourceDialect;
use crate::interchange::yaml::Node;

pub fn add(table: &mut Table, constraint: &Node, column: Option<&str>, dialect: SourceDialect) {
    if let Err(why) = try_add(table, constraint, column, dialect) {
        let parts = ["type", "name", "expression"].into_iter().filter_map(|key| text(constraint, key));
        let on = column.map(|column| format!(" on `{column}`")).unwrap_or_default();
        table.leave_out(format!("the constraint `{}`{on}", parts.collect::<Vec<_>>().join(" ")), why);
    }
}

fn names(list: &[Node]) -> Vec<String> {
    list.iter()
        .filter_map(Node::text)
        .map(|name| jinja::unquoted(&jinja::literal(name).unwrap_or(name.into())))
        .collect()
}

fn try_add(table: &mut Table, constraint: &Node, column: Option<&str>, dialect: SourceDialect) -> Result<(), String> {
    let columns = column.map_or_else(|| names(list(constraint, "columns")), |column| vec![column.into()]);
    let strict = Strictness::default();
    match text(constraint, "type").unwrap_or_default() {
        "not_null" => {
            for name in &columns {
                column_named(table, name).ok_or("it names no column")?.nullable = false;
            }
        }
        "unique" => add_key(table, &columns, false, &strict),
        "primary_key" => add_key(table, &columns, true, &strict),
        "foreign_key" => add_reference(table, &columns, target(constraint).ok_or("its target is not clear")?, &strict),
        "check" => {
            let condition = translate(table, text(constraint, "expression").ok_or("it has no expression")?, dialect)?;
            let unnamed = format!("{}_check", column.unwrap_or(&table.name));
            add_condition(table, text(constraint, "name").unwrap_or(&unnamed), &condition, &strict);
        }
        _ => return Err("a contract has no counterpart".into()),
    }
    Ok(())
}

/// From `to` and `to_columns`, or from the older `expression: schema.table (column)`.
fn target(constraint: &Node) -> Option<Reference> {
    if let Some(to) = text(constraint, "to") {
        return Some(Reference { dataset: jinja::relation(to)?, columns: names(list(constraint, "to_columns")) });
    }
    let (table, columns) = text(constraint, "expression")?.trim().strip_suffix(')')?.rsplit_once('(')?;
    let dataset = jinja::relation(table).or_else(|| jinja::relation(table.rsplit('.').next()?))?;
    Some(Reference { dataset, columns: columns.split(',').map(jinja::unquoted).collect() })
}
