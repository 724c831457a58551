//! An Avro schema (`.avsc`). Each record at the top of the file is a table, unless another record holds it.

use std::collections::{HashMap, HashSet};

use super::Input;
use super::builder::{self, LeaveOut, Nesting, Restriction, prose, restrict, set_default};
use crate::contract::{Column, Contract, StringFormat, Table, Type};
use crate::diagnostics::error::Result;
use crate::interchange::formats::{ContractFormat, Reader};
use crate::interchange::recognise::Outline;
use crate::interchange::yaml::{Node, NodeKind};

pub const FORMAT: ContractFormat =
    ContractFormat { name: "avro", title: "an Avro schema", recognises, reader: Reader::Import(read) };

/// The keys that the specification defines. Any other is an attribute of some tool's own.
const KNOWN_KEYS: &str =
    "name namespace type doc fields default aliases order symbols items values size logicalType precision scale";

/// Attributes that only choose the classes of generated Java code.
const JAVA_KEYS: [&str; 4] = ["avro.java.string", "java-class", "java-key-class", "java-element-class"];

fn recognises(outline: &Outline) -> bool {
    outline.has_extension("avsc") || outline.word("type") == Some("record") && outline.has("fields")
}

fn read(input: &Input) -> Result<Vec<Contract>> {
    let root = input.tree()?;
    let mut schema = Schema { input, named: HashMap::new(), used: HashSet::new(), nesting: Nesting::new(input.name()) };
    schema.define(&root, "");
    let tops = if root.items().is_empty() { std::slice::from_ref(&root) } else { root.items() };
    let mut contracts = Vec::new();
    // A type is defined before its uses, so going backwards meets each record after those that hold it.
    for top in tops.iter().rev().filter(|top| matches!(text(top, "type"), Some("record" | "error"))) {
        let full_name = full_name(top, "");
        if schema.used.contains(&full_name) && !input.asks_for(text(top, "name").unwrap_or_default()) {
            continue;
        }
        let mut record = builder::column("", Type::Any);
        schema.fill(&mut record, top, "")?;
        let (namespace, name) = full_name.rsplit_once('.').unwrap_or(("", &full_name));
        let Column { fields: columns, description, metadata, .. } = record;
        let name = if name.is_empty() { input.stem() } else { name };
        let table = Table { name: name.into(), columns, description, metadata, ..Table::default() };
        contracts.insert(0, Contract { namespace: prose(Some(namespace)), ..builder::contract(table) });
    }
    Ok(contracts)
}

fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.get(key)?.text()
}

fn full_name(definition: &Node, outer_namespace: &str) -> String {
    qualified(text(definition, "name").unwrap_or_default(), text(definition, "namespace").unwrap_or(outer_namespace))
}

fn qualified(name: &str, namespace: &str) -> String {
    if name.contains('.') || namespace.is_empty() { name.into() } else { format!("{namespace}.{name}") }
}

fn namespace_of(full_name: &str) -> &str {
    full_name.rsplit_once('.').map_or("", |(namespace, _)| namespace)
}

fn is_null(ty: &Node) -> bool {
    matches!(ty.kind, NodeKind::Null { .. }) || ty.text().or(text(ty, "type")) == Some("null")
}

struct Schema<'a> {
    input: &'a Input,
    /// Records, enums and fixed types, by their full names.
    named: HashMap<String, &'a Node>,
    /// The full names that a field has referred to.
    used: HashSet<String>,
    nesting: Nesting<'a>,
}

impl<'a> Schema<'a> {
    fn define(&mut self, ty: &'a Node, namespace: &str) {
        let mut namespace = namespace.to_owned();
        if matches!(text(ty, "type"), Some("record" | "error" | "enum" | "fixed")) {
            let name = full_name(ty, &namespace);
            namespace = namespace_of(&name).into();
            self.named.insert(name, ty);
        }
        let fields = ty.get("fields").map_or(&[][..], Node::items).iter().filter_map(|field| field.get("type"));
        let inside = ["type", "items", "values"].into_iter().filter_map(|key| ty.get(key));
        for inner in ty.items().iter().chain(fields).chain(inside) {
            self.define(inner, &namespace);
        }
    }

    /// A column of the type `ty`, which is null only where the type has a null branch.
    fn column(&mut self, name: &str, ty: &'a Node, namespace: &str) -> Result<Column> {
        let mut column = Column { nullable: false, ..builder::column(name, Type::Any) };
        self.nesting.enter(None, &mut column)?;
        self.fill(&mut column, ty, namespace)?;
        self.nesting.leave();
        Ok(column)
    }

    fn fill(&mut self, column: &mut Column, ty: &'a Node, namespace: &str) -> Result<()> {
        match &ty.kind {
            _ if is_null(ty) => self.union(column, std::slice::from_ref(ty), namespace),
            NodeKind::List(branches) => self.union(column, branches, namespace),
            NodeKind::Scalar { text: name, .. } => self.by_name(column, name, namespace),
            _ => {
                let name = text(ty, "name").map(|_| full_name(ty, namespace));
                if !self.nesting.enter(name.as_deref(), column)? {
                    column.domain.ty = Type::Struct;
                    return Ok(());
                }
                self.complex(column, ty, name.as_deref().map_or(namespace, namespace_of))?;
                self.nesting.leave();
                Ok(())
            }
        }
    }

    fn union(&mut self, column: &mut Column, branches: &'a [Node], namespace: &str) -> Result<()> {
        column.nullable = branches.iter().any(is_null);
        let others: Vec<&Node> = branches.iter().filter(|branch| !is_null(branch)).collect();
        if let [only] = others[..] {
            return self.fill(column, only, namespace);
        }
        let name = |branch: &'a Node| branch.text().or(text(branch, "name")).or(text(branch, "type")).unwrap_or("?");
        let names: Vec<&str> = others.into_iter().map(name).collect();
        self.used.extend(names.iter().map(|name| qualified(name, namespace)));
        let all_among = |family: &[&str]| names.iter().all(|name| family.contains(name));
        if names.is_empty() {
            column.leave_out("the type `null`", "a contract has no type whose only value is null");
        } else if all_among(&["int", "long"]) {
            column.domain.ty = Type::INT64;
        } else if all_among(&["int", "long", "float", "double"]) {
            column.domain.ty = Type::Number;
        } else {
            column
                .leave_out(format!("the union of {}", names.join(", ")), "a column has one type, so any value passes");
        }
        Ok(())
    }

    fn by_name(&mut self, column: &mut Column, name: &str, namespace: &str) -> Result<()> {
        column.domain.ty = match name {
            "boolean" => Type::Boolean,
            "int" => Type::Integer { signed: true, bits: 32 },
            "long" => Type::INT64,
            "float" => Type::Float { bits: 32 },
            "double" => Type::FLOAT64,
            "bytes" => Type::Binary,
            "string" => Type::String,
            _ => {
                let known = self.named.get_key_value(&qualified(name, namespace)).or(self.named.get_key_value(name));
                let Some((full_name, definition)) = known.map(|(name, definition)| (name.clone(), *definition)) else {
                    column.leave_out(format!("the type `{name}`"), "this file does not define it");
                    return Ok(());
                };
                self.fill(column, definition, namespace_of(&full_name))?;
                self.used.insert(full_name);
                return Ok(());
            }
        };
        Ok(())
    }

    fn complex(&mut self, column: &mut Column, ty: &'a Node, namespace: &str) -> Result<()> {
        let input = self.input;
        let needed = |node: &'a Node, key: &str| {
            let missing = || input.error(node.span.line, format!("`{key}` is missing here"), "Avro requires it");
            node.get(key).ok_or_else(missing)
        };
        match text(ty, "type") {
            Some("record" | "error") => {
                column.domain.ty = Type::Struct;
                for field in needed(ty, "fields")?.items() {
                    let name = needed(field, "name")?.text().unwrap_or_default();
                    let inner = self.column(name, needed(field, "type")?, namespace)?;
                    column.fields.push(with_field_keys(inner, field));
                }
            }
            Some("enum") => {
                column.domain.ty = Type::String;
                let symbols = needed(ty, "symbols")?.items().iter().filter_map(Node::text);
                restrict(column, Restriction::Allowed(symbols.map(Into::into).collect()));
            }
            Some("array") => {
                column.domain.ty = Type::List;
                column.items = Some(self.column("", needed(ty, "items")?, namespace)?.into());
            }
            Some("map") => {
                column.domain.ty = Type::Map;
                column.keys = Some(builder::column("", Type::String).into());
                column.items = Some(self.column("", needed(ty, "values")?, namespace)?.into());
            }
            Some("fixed") => column.domain.ty = Type::Binary,
            _ => self.fill(column, needed(ty, "type")?, namespace)?,
        }
        if let Some(logical) = text(ty, "logicalType") {
            apply_logical_type(column, logical, ty);
        }
        if let (Type::Binary, Some(size)) = (column.domain.ty, text(ty, "size").and_then(|size| size.parse().ok())) {
            restrict(column, Restriction::MinLength(size));
            restrict(column, Restriction::MaxLength(size));
        }
        for key in ["aliases", "default"].into_iter().filter(|key| ty.get(key).is_some()) {
            column.leave_out(format!("the type's own `{key}`"), "it only guides a reader with another schema");
        }
        describe(column, ty);
        Ok(())
    }
}

/// Avro ignores a logical type that does not suit the type under it.
fn apply_logical_type(column: &mut Column, logical: &str, ty: &Node) {
    let unit_free = logical.trim_end_matches("-millis").trim_end_matches("-micros").trim_end_matches("-nanos");
    match (unit_free, column.domain.ty) {
        ("decimal", Type::Binary) => {
            let digits = format!("{},{}", text(ty, "precision").unwrap_or("?"), text(ty, "scale").unwrap_or("0"));
            column.domain.ty = match Type::parse(&format!("decimal({digits})")) {
                Ok((decimal, _)) => decimal,
                Err(invalid) => {
                    column.leave_out(format!("the digits of decimal({digits})"), invalid.help);
                    Type::Decimal(None)
                }
            };
        }
        ("big-decimal", Type::Binary) => column.domain.ty = Type::Decimal(None),
        ("uuid", Type::String) => restrict(column, Restriction::Format(StringFormat::Uuid)),
        ("date", Type::Integer { bits: 32, .. }) => column.domain.ty = Type::Date,
        ("time", Type::Integer { .. }) if unit_free != logical => column.domain.ty = Type::Time,
        ("timestamp" | "local-timestamp", Type::INT64) if unit_free != logical => column.domain.ty = Type::Timestamp,
        (_, plain) => column.leave_out(format!("the logical type `{logical}`"), format!("it is read as {plain}")),
    }
}

fn describe(column: &mut Column, node: &Node) {
    column.description = prose(text(node, "doc")).or(column.description.take());
    for entry in node.entries() {
        let key = entry.key.as_str();
        if !KNOWN_KEYS.split(' ').chain(JAVA_KEYS).any(|known| known == key) {
            column.metadata.insert(format!("x-{}", key.trim_start_matches("x-")), entry.value.to_json());
        }
    }
}

fn with_field_keys(mut column: Column, field: &Node) -> Column {
    describe(&mut column, field);
    let aliases = field.get("aliases").map_or(&[][..], Node::items);
    column.renamed_from = aliases.iter().filter_map(Node::text).map(Into::into).collect();
    if let Some(logical) = text(field, "logicalType") {
        column.leave_out(format!("the logical type `{logical}`"), "Avro ignores one that is not inside `type`");
    }
    let Some(default) = field.get("default").filter(|default| !matches!(default.kind, NodeKind::Null { .. })) else {
        return column;
    };
    // The default of a logical type is written in the type under it, such as days for a date.
    let is_encoded = column.domain.ty.is_temporal() || matches!(column.domain.ty, Type::Decimal(_) | Type::Binary);
    let written = default.text().map_or_else(|| default.to_json().to_string(), Into::into);
    if is_encoded && !(column.domain.ty == Type::Binary && written.is_ascii()) {
        column.leave_out(format!("the default `{written}`"), "it is in Avro's encoding; write it out by hand");
        column.optional = Some(true);
    } else {
        set_default(&mut column, &written);
    }
    column
}
