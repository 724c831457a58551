//! Relationships as references.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use super::Document;
use super::element::{given, list, remainder, text};
use super::object::{Object, column_at};
use super::shape::RELATIONSHIP;
use crate::contract::diagnostics::Invalid;
use crate::contract::{Column, ForeignKey, Reference, Step, Type};
use crate::diagnostics::rules::Rule;
use crate::interchange::definitions::{ReadText, parse_file};
use crate::interchange::yaml::Node;

/// The key, in a table's metadata, of what a relationship says beyond its two ends.
pub fn metadata_key(columns: &[String], target: &Reference) -> String {
    format!("relationships.{} to {target}", columns.join(", "))
}

fn ends<'a>(relationship: &'a Node, key: &str) -> Vec<&'a str> {
    text(relationship, key).into_iter().chain(list(relationship, key).iter().filter_map(Node::text)).collect()
}

/// The element of `elements` with this id or name.
fn find<'a>(elements: &'a [Node], wanted: &str) -> Option<&'a Node> {
    let by = |key| elements.iter().find(|element| text(element, key) == Some(wanted));
    by("id").or_else(|| by("name")).or_else(|| by("physicalName"))
}

/// The documents that relationships lead into, by the path that they are written with. An error says why one is unread.
pub type OtherFiles = HashMap<String, Result<Rc<Node>, String>>;

/// Reads each local file that a relationship under `node` names, since a reference into it is made of ids.
pub fn read_other_files(node: &Node, read: ReadText, files: &mut OtherFiles) {
    let targets = list(node, "relationships").iter().flat_map(|relationship| ends(relationship, "to"));
    for (file, _) in targets.filter_map(|end| end.split_once('#')).filter(|(file, _)| !file.is_empty()) {
        files.entry(file.into()).or_insert_with(|| {
            if file.contains("://") || Path::new(file).has_root() {
                return Err(format!("{file} is no relative path, and only local files are read"));
            }
            parse_file(Path::new(file), read).map_err(|invalid| invalid.message)
        });
    }
    let parts = ["schema", "properties"].into_iter().flat_map(|key| list(node, key)).chain(node.get("items"));
    parts.for_each(|part| read_other_files(part, read, files));
}

/// One end of a relationship.
struct End {
    table: String,
    column: String,
    /// Why its ids are taken as names, if it is in another file.
    doubt: Option<String>,
}

/// Reads `users.id`, `schema/users_id/properties/id_id` or `other.yaml#/schema/…`.
fn resolve(reference: &str, document: &Document) -> Option<End> {
    let root = document.root;
    let (file, local) = reference.split_once('#').unwrap_or(("", reference));
    let (objects, mut doubt) = match document.other_files.get(file) {
        None if file.is_empty() => (list(root, "schema"), None),
        None => (&[][..], None),
        Some(Ok(other)) => (list(other, "schema"), None),
        Some(Err(cause)) => (&[][..], Some(cause.clone())),
    };
    let steps: Vec<&str> = match local.trim_start_matches('/').strip_prefix("schema/") {
        Some(path) => path.split('/').step_by(2).collect(),
        None => match local.split_once('.') {
            Some((table, _)) if find(objects, table).is_some() => local.split('.').collect(),
            _ => local.rsplit_once('.').map(|(table, column)| vec![table, column])?,
        },
    };
    let mut elements = objects;
    let mut names = steps.into_iter().enumerate().map(|(depth, step)| {
        let element = find(elements, step);
        elements = element.map_or(&[], |element| list(element, "properties"));
        if element.is_none() && !file.is_empty() {
            doubt.get_or_insert_with(|| format!("{file} has no `{step}`"));
        }
        // Validation sees only the other file's data, whose columns have their physical names.
        let keys = if file.is_empty() || depth == 0 { &["name"][..] } else { &["physicalName", "name"] };
        keys.iter().find_map(|key| text(element?, key)).unwrap_or(step)
    });
    let (table, column) = (names.next()?, names.collect::<Vec<_>>().join("."));
    // Another file's table must not be taken for this document's table of that name.
    let is_namesake = |object: &Node| {
        ["name", "physicalName"].iter().any(|key| text(object, key).is_some_and(|own| own.eq_ignore_ascii_case(table)))
    };
    let dataset = match file.rsplit('/').next().and_then(|name| name.split('.').next()) {
        Some(stem) if !file.is_empty() && list(root, "schema").iter().any(is_namesake) => format!("{stem}.{table}"),
        _ => table.into(),
    };
    (!table.is_empty() && !column.is_empty()).then_some(End { table: dataset, column, doubt })
}

impl Object<'_> {
    /// Reads one relationship of the table, or of the column at `path`.
    pub fn relationship(&mut self, node: &Node, path: Option<&str>) {
        let span = node.at("to").span;
        let mut path = path.map(String::from);
        if let Some(path) = &mut path
            && let Some(mut column) = column_at(&mut self.table.columns, path)
        {
            // It is each element of a list that refers to something.
            while column.domain.ty == Type::List {
                column = column.items.get_or_insert_with(|| Box::new(Column { nullable: true, ..Column::default() }));
                *path = Step::Items.path(path, "");
            }
            if column.domain.ty.is_nested() {
                let message = format!("a relationship does not apply to `{path}`, whose type is {}", column.domain.ty);
                return self.diagnostics.error(
                    Rule::WrongTypeRule,
                    span,
                    message,
                    "put it under one of its properties",
                );
            }
        }
        let path = path.as_deref();
        let is_by_id = |end: &&str| end.contains('#') && end.contains("schema/");
        for doubt in ends(node, "to").into_iter().filter(is_by_id).filter_map(|end| resolve(end, self.document)?.doubt)
        {
            let message = format!("the ids in this reference are taken as names: {doubt}");
            let help = "give the other contract's path from this file's folder, and the ids that it declares";
            self.diagnostics.warning(Rule::InvalidRef, span, message, help);
        }
        for key in self.diagnostics.accept(span, keys(node, path, &self.table.name, self.document)).unwrap_or_default()
        {
            let names_a_file = ends(node, "to").iter().any(|end| end.contains('#'));
            let described =
                remainder(node, &RELATIONSHIP, if names_a_file { "type from" } else { "type from to" }, &[]);
            if !described.is_empty() {
                self.table.metadata.insert(metadata_key(&key.columns, &key.target), described.into_iter().collect());
            }
            let column = match key.columns.as_slice() {
                [only] => column_at(&mut self.table.columns, only).filter(|column| column.references.is_none()),
                _ => None,
            };
            let place = if column.is_some() { &key.columns[0] } else { "" };
            self.diagnostics.source_map.record(&self.table.name, place, [("references".into(), span)]);
            match column {
                Some(column) => column.references = Some(key.target),
                None => self.table.foreign_keys.push(key),
            }
        }
    }
}

fn keys(node: &Node, path: Option<&str>, table: &str, document: &Document) -> Result<Vec<ForeignKey>, Invalid> {
    if let Some(other) = text(node, "type").filter(|kind| *kind != "foreignKey") {
        return Err(Invalid::not_among("type of relationship", other, &["foreignKey"]));
    }
    let not_a_reference =
        |end: &str| Invalid::new(format!("`{end}` does not name a table and a column"), "write users.id");
    let targets = ends(node, "to").into_iter().map(|end| resolve(end, document).ok_or_else(|| not_a_reference(end)));
    let targets = targets.map(|end| end.map(|end| (end.table, end.column)));
    let targets: Vec<(String, String)> = targets.collect::<Result<_, _>>()?;
    let Some((dataset, _)) = targets.first().cloned() else {
        return Err(Invalid::new("this relationship leads nowhere", "add `to: users.id`"));
    };
    if let Some(path) = path {
        if given(node, "from").is_some() {
            return Err(Invalid::new("a property's relationship starts at that property", "remove `from`"));
        }
        let key = |(dataset, column)| ForeignKey {
            columns: vec![path.into()],
            target: Reference { dataset, columns: vec![column] },
        };
        return Ok(targets.into_iter().map(key).collect());
    }
    let own = |end: &str| match resolve(end, document) {
        Some(end) if end.table == table => Ok(end.column),
        Some(_) => Err(Invalid::new(
            format!("`{end}` is not a column of `{table}`"),
            "put the relationship under its own table",
        )),
        None => Ok(end.to_owned()),
    };
    let columns: Vec<String> = ends(node, "from").into_iter().map(own).collect::<Result<_, _>>()?;
    if columns.len() != targets.len() || targets.iter().any(|(other, _)| *other != dataset) {
        return Err(Invalid::new(
            "`from` and `to` do not pair up",
            "list as many columns in each, those of `to` in one table",
        ));
    }
    let target = Reference { dataset, columns: targets.into_iter().map(|(_, column)| column).collect() };
    Ok(vec![ForeignKey { columns, target }])
}
