//! A JSON Schema, of drafts 7 to 2020-12. It describes one row, or an array of rows.

mod flatten;
mod keywords;

use self::flatten::{Flat, Resolver};
use super::Input;
use super::builder::{self, LeaveOut, Restriction, Strictness, add_row_check, prose, restrict, sql_name};
use crate::contract::{Column, Contract, Table, Type};
use crate::diagnostics::error::Result;
use crate::interchange::formats::{ContractFormat, Reader};
use crate::interchange::recognise::Outline;
use crate::interchange::yaml::Node;

pub const FORMAT: ContractFormat =
    ContractFormat { name: "jsonschema", title: "a JSON Schema", recognises, reader: Reader::Import(read) };

/// The key in a struct's metadata that says it allows no other properties, until the table is known.
const CLOSED: &str = "\0closed";

fn recognises(outline: &Outline) -> bool {
    match outline.word("type") {
        _ if outline.value("$schema").is_some_and(|draft| draft.contains("json-schema.org")) => true,
        Some("object") => outline.has("properties"),
        Some("array") => outline.has("items"),
        _ => outline.has("$defs") || outline.has("properties") && outline.has("required"),
    }
}

fn read(input: &Input) -> Result<Vec<Contract>> {
    let root = input.tree()?;
    let mut resolver = Resolver::new(input, &root);
    let definitions = ["$defs", "definitions"].into_iter().filter_map(|key| root.get(key)).flat_map(Node::entries);
    let name = prose(root.get("title").and_then(Node::text)).unwrap_or_else(|| input.stem().into());
    let mut contracts = Vec::from_iter(table(&mut resolver, &name, &root)?);
    // A file of definitions alone has a table for each.
    let has_own_table = !contracts.is_empty();
    for entry in definitions.filter(|entry| !has_own_table || entry.key != name && input.asks_for(&entry.key)) {
        contracts.extend(table(&mut resolver, &entry.key, &entry.value)?);
    }
    Ok(contracts)
}

/// `None` if the schema lists no properties.
fn table<'a>(resolver: &mut Resolver<'a>, name: &str, schema: &'a Node) -> Result<Option<Contract>> {
    let mut row = column(resolver, name, &[schema], true)?;
    let mut table = Table { name: name.into(), description: row.description.take(), ..Table::default() };
    if let Some(items) = row.items.take().filter(|_| row.domain.ty == Type::List) {
        (table.sla.min_rows, table.sla.max_rows) = (row.domain.min_items, row.domain.max_items);
        if row.domain.unique_items {
            row.leave_out("`uniqueItems` of the rows", "declare a key under `unique`");
        }
        builder::take_notes(&mut row.metadata).into_iter().for_each(|note| table.add_note(note));
        row = *items;
    }
    if row.fields.is_empty() {
        return Ok(None);
    }
    if !row.examples.is_empty() || row.default.is_some() {
        row.leave_out("the examples or the default of a whole row", "only a column has them");
    }
    table.strict = row.metadata.remove(CLOSED).is_some();
    row.fields.iter_mut().for_each(|column| compare_strictness(column, table.strict));
    table.columns = row.fields;
    for (given, needed) in keywords::take_dependencies(&mut row.metadata) {
        let condition = format!("{} IS NULL OR {} IS NOT NULL", sql_name(&given), sql_name(&needed));
        add_row_check(&mut table, &format!("{given}_needs_{needed}"), &condition, &Strictness::default());
    }
    builder::take_notes(&mut row.metadata).into_iter().for_each(|note| table.add_note(note));
    table.description = table.description.or(row.description);
    Ok(Some(Contract { deprecated: row.deprecated, metadata: row.metadata, ..builder::contract(table) }))
}

/// A contract's `strict` holds at every depth or at none, so a struct that differs from its row gets a note.
fn compare_strictness(column: &mut Column, is_strict: bool) {
    let is_closed = column.metadata.remove(CLOSED).is_some();
    if is_closed && (!is_strict || column.fields.is_empty()) {
        column.leave_out("`additionalProperties: false`", "`strict` would close every object of the row");
    } else if !is_closed && is_strict && !column.fields.is_empty() {
        column.leave_out("that other properties may come", "`strict` closes every object of the row");
    }
    for (given, needed) in keywords::take_dependencies(&mut column.metadata) {
        column.leave_out(format!("that `{given}` needs `{needed}`"), "only a row's own properties get such a check");
    }
    let inside = column.items.as_deref_mut().into_iter().chain(column.keys.as_deref_mut());
    inside.chain(&mut column.fields).for_each(|inner| compare_strictness(inner, is_strict));
}

/// The column whose values meet all of `schemas`. It is nullable if they admit null.
fn column<'a>(resolver: &mut Resolver<'a>, name: &str, schemas: &[&'a Node], is_required: bool) -> Result<Column> {
    let mut column = builder::column(name, Type::Any);
    let flat = resolver.enter(schemas, &mut column)?;
    keywords::apply(&flat, &mut column, is_required);
    match column.domain.ty {
        Type::List => list(resolver, &flat, &mut column)?,
        Type::Struct => object(resolver, &flat, &mut column)?,
        _ => {}
    }
    resolver.leave(flat);
    Ok(column)
}

/// Whether a schema says anything, which `true` and `{}` do not.
fn has_keywords(schema: &&Node) -> bool {
    !schema.entries().is_empty()
}

fn list<'a>(resolver: &mut Resolver<'a>, flat: &Flat<'a>, list: &mut Column) -> Result<()> {
    let is_tuple = flat.has("prefixItems") || flat.all("items").any(|items| !items.items().is_empty());
    let items: Vec<&Node> = flat.all("items").filter(has_keywords).collect();
    if is_tuple {
        list.leave_out("the types of its items", "they go by position, and a list's items share one type");
    } else if flat.all("items").any(|items| items.text() == Some("false")) {
        restrict(list, Restriction::MaxItems(0));
    } else if !items.is_empty() {
        list.items = Some(column(resolver, "", &items, true)?.into());
    }
    Ok(())
}

fn object<'a>(resolver: &mut Resolver<'a>, flat: &Flat<'a>, object: &mut Column) -> Result<()> {
    let required: Vec<&str> = flat.all("required").flat_map(Node::items).filter_map(Node::text).collect();
    let declared = flat.all("properties").flat_map(Node::entries).map(|entry| entry.key.as_str());
    let mut seen = std::collections::HashSet::new();
    let names: Vec<&str> = declared.chain(required.iter().copied()).filter(|name| seen.insert(*name)).collect();
    let others = || flat.all("additionalProperties").chain(flat.all("unevaluatedProperties"));
    let has_patterns = flat.has("patternProperties");
    if others().any(|others| others.text() == Some("false")) {
        if has_patterns {
            object.leave_out("`additionalProperties: false`", "it would refuse what `patternProperties` allows");
        } else {
            object.metadata.insert(CLOSED.into(), true.into());
        }
    }
    let values: Vec<&Node> = others().filter(has_keywords).collect();
    let keys: Vec<&Node> = flat.all("propertyNames").filter(has_keywords).collect();
    let is_sized = flat.has("minProperties") || flat.has("maxProperties");
    if names.is_empty() && !has_patterns && (is_sized || !values.is_empty() || !keys.is_empty()) {
        object.domain.ty = Type::Map;
        let mut key = builder::column("", Type::String);
        let key_rules = resolver.enter(&keys, &mut key)?;
        keywords::apply_rules(&key_rules, &mut key);
        resolver.leave(key_rules);
        (object.keys, object.items) = (Some(key.into()), Some(column(resolver, "", &values, true)?.into()));
    } else if !values.is_empty() || !keys.is_empty() {
        object.leave_out("the rules on its other properties", "a struct has rules only for the fields that it names");
    }
    keywords::apply_property_counts(flat, object);

    let (mut null_refused, mut absence_refused) = (Vec::new(), Vec::new());
    for name in names {
        let schemas: Vec<&Node> = flat.all("properties").filter_map(|properties| properties.get(name)).collect();
        let is_required = required.contains(&name);
        let mut field = column(resolver, name, &schemas, is_required)?;
        match (is_required, field.nullable) {
            (false, false) => null_refused.push(name),
            (true, true) => {
                field.optional = Some(false);
                absence_refused.push(name);
            }
            _ => {}
        }
        field.nullable |= !is_required;
        object.fields.push(field);
    }
    for (names, rule) in [(null_refused, "may be absent but not null"), (absence_refused, "may be null but not absent")]
    {
        if !names.is_empty() {
            object.leave_out(format!("that `{}` {rule}", names.join("`, `")), "a row's missing key counts as null");
        }
    }
    Ok(())
}
