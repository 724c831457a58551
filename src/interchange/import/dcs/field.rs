//! A field as a column.

use serde_json::{Value, json};

use super::definitions::{Definitions, REF_KEYS};
use super::{add_tags_and_links, custom_properties, entries, note_unknown_keys, rules_of};
use crate::contract::{Classification, Column, DateFormat, Reference, Step, StringFormat, Type};
use crate::diagnostics::error::Result;
use crate::interchange::import::Input;
use crate::interchange::import::builder::{self, LeaveOut, Nesting, Restriction, prose, restrict};
use crate::interchange::odcs::element::{given, is_set, list, text};
use crate::interchange::odcs::physical_type::Database;
use crate::interchange::odcs::shape::truth;
use crate::interchange::odcs::types::{self, Declared};
use crate::interchange::odcs::{classification_of, java_time};
use crate::interchange::yaml::write::Keys;
use crate::interchange::yaml::{Entry, Node, NodeKind};

/// `name` and `domain` say which definition a field came from.
const FIELD_KEYS: &str = "type title description required unique primary primaryKey references enum format pattern \
    minLength maxLength minimum maximum exclusiveMinimum exclusiveMaximum precision scale fields items keys values pii \
    classification example examples tags links quality lineage config name domain";

/// Each logical type of ODCS, with the types of the specification that it stands for.
const LOGICAL_TYPES: [(&str, &str); 9] = [
    ("string", "string text varchar"),
    ("integer", "int integer long bigint"),
    ("number", "number decimal numeric float double"),
    ("boolean", "boolean"),
    ("date", "date"),
    ("time", "time"),
    ("timestamp", "timestamp timestamp_tz timestamp_ntz"),
    ("array", "array"),
    ("map", "map"),
];

/// Reads the fields of one model after another.
pub struct Fields<'a> {
    definitions: Definitions<'a>,
    nesting: Nesting<'a>,
    /// The model's fields that are marked as part of its key.
    pub primary_key: Vec<String>,
    /// Its fields' quality rules, by path. They wait for the whole table, whose other columns they may name.
    pub rules: Vec<(String, Node)>,
}

impl<'a> Fields<'a> {
    pub fn new(input: &'a Input, root: &'a Node) -> Self {
        let (definitions, nesting) = (Definitions::new(input, root), Nesting::new(input.name()));
        Self { definitions, nesting, primary_key: Vec::new(), rules: Vec::new() }
    }

    /// The `fields` of a model, or of the field at `parent`.
    pub fn read_all(&mut self, node: &Node, parent: &str) -> Result<Vec<Column>> {
        let fields = node.get("fields").map_or(&[][..], Node::entries).iter();
        fields.map(|Entry { key, value, .. }| self.read(key, value, Step::Field, parent)).collect()
    }

    fn read(&mut self, name: &str, node: &Node, step: Step, parent: &str) -> Result<Column> {
        let mut column = builder::column(name, Type::Any);
        if let Some(written) = node.text() {
            column.leave_out(format!("`{written}`"), "a field is a map of keys, such as `type: string`");
        }
        let path = step.path(parent, name);
        if self.nesting.enter(None, &mut column)? {
            self.fill(&mut column, node.clone(), &path)?;
            self.nesting.leave();
        }
        Ok(column)
    }

    /// Follows the field's `$ref`, whose keys the field's own overrule, and then reads it.
    fn fill(&mut self, column: &mut Column, mut node: Node, path: &str) -> Result<()> {
        let NodeKind::Map(own) = &mut node.kind else { return Ok(()) };
        own.retain(|entry| !matches!(entry.value.kind, NodeKind::Null { .. }));
        let Some(position) = own.iter().position(|entry| REF_KEYS.contains(&entry.key.as_str())) else {
            return self.fill_from_keys(column, &node, path);
        };
        let reference = own.remove(position).value.text().unwrap_or_default().to_owned();
        let mut inherited = match self.definitions.find(&reference) {
            Ok(definition) => definition.entries().to_vec(),
            Err(why) => {
                column.leave_out(format!("the definition `{reference}`"), why);
                Vec::new()
            }
        };
        let is_new = self.nesting.enter(Some(&reference), column)?;
        inherited.retain(|entry| (is_new || entry.key == "type") && own.iter().all(|own| own.key != entry.key));
        own.append(&mut inherited);
        self.fill(column, node, path)?;
        if is_new {
            self.nesting.leave();
        }
        Ok(())
    }

    fn fill_from_keys(&mut self, column: &mut Column, node: &Node, path: &str) -> Result<()> {
        set_type(column, node);
        column.nullable = !is_set(node, "required");
        column.unique = is_set(node, "unique");
        if is_set(node, "primaryKey") || is_set(node, "primary") {
            if path == column.name {
                self.primary_key.push(path.into());
            } else {
                column.leave_out("the primary key", "a key is made of a table's own columns");
            }
        }
        let ty = column.domain.ty;
        for key in ["fields", "items", "keys", "values"] {
            let Some(inside) = given(node, key) else { continue };
            match (key, ty) {
                ("fields", Type::Struct) => column.fields = self.read_all(node, path)?,
                ("items", Type::List) | ("values", Type::Map) => {
                    column.items = Some(self.read("", inside, Step::Items, path)?.into());
                }
                ("keys", Type::Map) => column.keys = Some(self.read("", inside, Step::Keys, path)?.into()),
                _ => column.leave_out(format!("`{key}`"), format!("it does not apply to the type {ty}")),
            }
        }
        add_restrictions(column, node);
        text(node, "format").into_iter().for_each(|format| set_format(column, format));
        text(node, "references").into_iter().for_each(|target| set_reference(column, target));
        describe(column, node);
        note_unknown_keys(node, FIELD_KEYS, column);
        self.rules.extend(rules_of(node).iter().map(|rule| (path.into(), rule.clone())));
        Ok(())
    }
}

/// A type under `config`, such as `postgresType`, refines the field's own as a physical type does in ODCS.
fn set_type(column: &mut Column, node: &Node) {
    let own = text(node, "type");
    let lower = own.unwrap_or_default().to_lowercase();
    let logical = LOGICAL_TYPES.iter().find(|(_, names)| names.split(' ').any(|name| name == lower));
    let in_database = entries(node, "config").find_map(|entry| {
        let database = entry.key.strip_suffix("Type")?;
        let databases = Vec::from_iter(Database::of(database));
        (!databases.is_empty() || database == "physical").then_some((entry.value.text(), databases))
    });
    for (physical, databases) in in_database.into_iter().chain([(own, Vec::new())]) {
        let resolved = types::resolve(&Declared {
            logical: logical.map(|(logical, _)| *logical),
            physical,
            format: None,
            precision: text(node, "precision"),
            scale: text(node, "scale"),
            has_fields: entries(node, "fields").next().is_some(),
            has_items: given(node, "items").is_some(),
            databases: &databases,
        });
        let resolved = resolved.unwrap_or_default();
        column.domain.ty = resolved.ty;
        if let Some(why) = resolved.unchecked {
            let why = why.message.replace("the physical type", "the type");
            column.leave_out(format!("`{}`", physical.unwrap_or("precision")), why);
            continue;
        }
        column.timestamp_kind = resolved.timestamp_kind;
        column.domain.max_length = resolved.max_length;
        column.domain.format = resolved.is_uuid.then_some(StringFormat::Uuid);
        if let Some((least, most)) = resolved.range {
            restrict(column, Restriction::Minimum(least.to_string()));
            restrict(column, Restriction::Maximum(most.to_string()));
        }
        break;
    }
    let has_digits = matches!(column.domain.ty, Type::Decimal(_) | Type::Number);
    for key in ["precision", "scale"].into_iter().filter(|key| !has_digits && given(node, key).is_some()) {
        column.leave_out(format!("`{key}`"), "only a decimal has a number of digits");
    }
}

fn add_restrictions(column: &mut Column, node: &Node) {
    for Entry { key, value, .. } in node.entries() {
        let (written, length) = (value.text().map(String::from), value.text().and_then(|text| text.parse().ok()));
        let restriction = match key.as_str() {
            "minimum" => written.map(Restriction::Minimum),
            "maximum" => written.map(Restriction::Maximum),
            "exclusiveMinimum" => written.map(Restriction::ExclusiveMinimum),
            "exclusiveMaximum" => written.map(Restriction::ExclusiveMaximum),
            "pattern" => written.map(Restriction::Pattern),
            "minLength" => length.map(Restriction::MinLength),
            "maxLength" => length.map(Restriction::MaxLength),
            "required" | "unique" | "primary" | "primaryKey" | "pii" if truth(value).is_none() => None,
            "fields" if !matches!(value.kind, NodeKind::Map(_)) => None,
            "enum" if !matches!(value.kind, NodeKind::List(_)) => None,
            "enum" if !value.items().is_empty() => {
                Some(Restriction::Allowed(value.items().iter().filter_map(Node::text).map(Into::into).collect()))
            }
            _ => continue,
        };
        match restriction {
            Some(restriction) => restrict(column, restriction),
            None => column.leave_out(format!("`{key}: {}`", value.to_json()), "the key takes no such value"),
        }
    }
}

fn set_format(column: &mut Column, format: &str) {
    let ty = column.domain.ty;
    if !ty.is_temporal() {
        match StringFormat::parse(if format == "url" { "uri" } else { format }) {
            Ok(known) => restrict(column, Restriction::Format(known)),
            Err(invalid) => column.leave_out(format!("`format: {format}`"), invalid.help),
        }
    } else if !java_time::names_iso_8601(format) {
        column.date_format = java_time::to_strftime(format).ok().and_then(|pattern| DateFormat::new(&pattern, ty).ok());
        if column.date_format.is_none() {
            column.leave_out(format!("`format: {format}`"), format!("it is no Java pattern that spells a whole {ty}"));
        }
    }
}

fn set_reference(column: &mut Column, target: &str) {
    match Reference::parse(target) {
        // It is each element of a list that refers to something.
        Ok(_) if column.domain.ty == Type::List => {
            set_reference(column.items.get_or_insert_with(|| builder::column("", Type::Any).into()), target);
        }
        Ok(reference) if !column.domain.ty.is_nested() && !reference.dataset.contains('.') => {
            column.references = Some(reference);
        }
        _ => column.leave_out(format!("`references: {target}`"), "a reference leads from a value to `model.field`"),
    }
}

fn describe(column: &mut Column, node: &Node) {
    column.description = prose(text(node, "description"));
    column.examples = list(node, "examples").iter().chain(given(node, "example")).map(Node::to_json).collect();
    let word = text(node, "classification");
    column.classification = if is_set(node, "pii") { Some(Classification::Pii) } else { word.map(classification_of) };
    let mut custom = custom_properties(entries(node, "config"));
    if word.is_some_and(|word| Classification::parse(word).ok() != column.classification) {
        custom.push(json!({"property": "classification", "value": word}));
    }
    let mut described = Keys::default();
    described.put("businessName", text(node, "title"));
    if let Some(lineage) = given(node, "lineage") {
        let source = |field: &Node| {
            ["namespace", "name", "field"].iter().filter_map(|key| text(field, key)).collect::<Vec<_>>().join(".")
        };
        let inputs = list(lineage, "inputFields");
        described
            .put("transformSourceObjects", inputs.iter().map(source).collect::<Value>())
            .put("transformLogic", text(lineage, "transformationType"))
            .put("transformDescription", text(lineage, "transformationDescription"));
        if inputs.iter().any(|field| given(field, "transformations").is_some()) {
            column.leave_out(
                "the `transformations` of its lineage",
                "a contract keeps only the fields that it comes from",
            );
        }
    }
    described.put("customProperties", custom);
    column.metadata.extend(described.0);
    add_tags_and_links(node, &mut column.metadata);
}
