//! The keywords about a single value: its type, its rules and its description.

use super::flatten::{ANNOTATIONS, Flat, json_type};
use crate::contract::value::parse_exact;
use crate::contract::{Column, Deprecation, Metadata, StringFormat, Type};
use crate::diagnostics::text::squash;
use crate::interchange::import::builder::{LeaveOut, Restriction, prose, restrict, set_default};
use crate::interchange::yaml::Node;

/// The keywords that are imported, by the JSON type that they apply to. A value of another type meets them all.
const KEYWORDS: [(&str, &str); 4] = [
    ("number", "minimum maximum exclusiveMinimum exclusiveMaximum multipleOf"),
    ("string", "minLength maxLength pattern"),
    ("array", "items prefixItems additionalItems minItems maxItems uniqueItems"),
    (
        "object",
        "properties required additionalProperties unevaluatedProperties propertyNames minProperties maxProperties",
    ),
];

/// The key in a struct's metadata that has its `dependentRequired`, until it is known whether the struct is the row.
const DEPENDENCIES: &str = "\0dependencies";

pub fn apply(flat: &Flat, column: &mut Column, is_required: bool) {
    column.nullable = flat.types.contains(&"null");
    column.domain.ty = column_type(flat, column);
    apply_rules(flat, column);
    describe(flat, column);
    if let Some(default) = flat.all("default").next().filter(|default| json_type(default) != "null") {
        let text = default.text().map_or_else(|| default.to_json().to_string(), Into::into);
        if is_required {
            column.leave_out(format!("the default `{text}`"), "it would excuse the absence of a required value");
        } else {
            set_default(column, &text);
        }
    }
}

fn column_type(flat: &Flat, column: &mut Column) -> Type {
    let mut types: Vec<&str> = flat.types.iter().copied().filter(|ty| *ty != "null").collect();
    if flat.is_untyped() {
        let is_used = |keywords: &str| keywords.split(' ').any(|keyword| flat.has(keyword));
        types = KEYWORDS.iter().filter(|(_, keywords)| is_used(keywords)).map(|(ty, _)| *ty).collect();
        match types[..] {
            [] => return Type::Any,
            [implied] => {
                column.leave_out("that values of any type pass", format!("its keywords are for the type {implied}"))
            }
            _ => {}
        }
    }
    let format = flat.all("format").next().and_then(Node::text);
    let has_text_rules = !flat.members.is_empty() || KEYWORDS[1].1.split(' ').any(|keyword| flat.has(keyword));
    match (&types[..], format) {
        (["boolean"], _) => Type::Boolean,
        (["integer"], Some("int32")) => Type::Integer { signed: true, bits: 32 },
        (["integer"], _) => Type::INT64,
        (["integer", "number"] | ["number"], _) => Type::Number,
        (["string"], Some("date")) if !has_text_rules => Type::Date,
        (["string"], Some("date-time")) if !has_text_rules => Type::Timestamp,
        (["string"], _) => Type::String,
        (["array"], _) => Type::List,
        (["object"], _) => Type::Struct,
        ([], _) => {
            column.leave_out("that it can have no value", "a contract has no such type");
            Type::Any
        }
        (several, _) => {
            let what = format!("the choice of {}, and their rules", several.join(", "));
            column.leave_out(what, "a column has one type, so any value passes");
            Type::Any
        }
    }
}

/// A count, which JSON may also write as `2.0`.
fn count(value: &Node) -> Option<u64> {
    parse_exact(value.text()?)?.normalized().to_plain_string().parse().ok()
}

/// The members that are of the column's JSON type. No value could equal any other.
fn members_of_type(members: &[&Node], ty: Type) -> Vec<String> {
    let is_of_type = |member: &&&Node| match json_type(member) {
        "integer" => ty.is_numeric(),
        "number" => ty == Type::Number,
        "boolean" => ty == Type::Boolean,
        "string" => ty == Type::String || ty.is_temporal(),
        _ => false,
    };
    members.iter().filter(is_of_type).filter_map(|member| member.text()).map(Into::into).collect()
}

pub fn apply_rules(flat: &Flat, column: &mut Column) {
    let ty = column.domain.ty;
    for members in &flat.members {
        if ty == Type::Any || ty.is_nested() {
            column.leave_out("`enum` or `const`", "allowed values are single values of one type");
        } else {
            restrict(column, Restriction::Allowed(members_of_type(members, ty)));
        }
    }
    // Draft 4 makes a bound exclusive with `true` beside it.
    let is_exclusive = |keyword| flat.all(keyword).any(|flag| flag.text() == Some("true"));
    for &(keyword, value) in &flat.keywords {
        let text = value.text().unwrap_or_default().to_owned();
        let restriction = match keyword {
            "exclusiveMinimum" | "exclusiveMaximum" if json_type(value) == "boolean" => None,
            "minimum" if !is_exclusive("exclusiveMinimum") => Some(Restriction::Minimum(text)),
            "maximum" if !is_exclusive("exclusiveMaximum") => Some(Restriction::Maximum(text)),
            "minimum" | "exclusiveMinimum" => Some(Restriction::ExclusiveMinimum(text)),
            "maximum" | "exclusiveMaximum" => Some(Restriction::ExclusiveMaximum(text)),
            "multipleOf" => Some(Restriction::MultipleOf(text)),
            "pattern" => Some(Restriction::Pattern(text)),
            "minLength" => count(value).map(Restriction::MinLength),
            "maxLength" => count(value).map(Restriction::MaxLength),
            "minItems" => count(value).map(Restriction::MinItems),
            "maxItems" => count(value).map(Restriction::MaxItems),
            "uniqueItems" => (text == "true").then_some(Restriction::UniqueItems),
            _ => {
                apply_other(keyword, value, column);
                None
            }
        };
        // A bound is for numbers alone, though a contract could bound a date.
        if let Some(restriction) = restriction.filter(|restriction| restriction.suits(ty) && !ty.is_temporal()) {
            restrict(column, restriction);
        }
    }
}

fn apply_other(keyword: &str, value: &Node, column: &mut Column) {
    let ty = column.domain.ty;
    let is_read_elsewhere =
        ANNOTATIONS.contains(&keyword) || KEYWORDS.iter().any(|(_, known)| known.split(' ').any(|it| it == keyword));
    match (keyword, value.entries()) {
        _ if is_read_elsewhere => {}
        ("format", _) => match (value.text().unwrap_or_default(), ty) {
            ("date" | "date-time", Type::Date | Type::Timestamp) | ("int32" | "int64", Type::Integer { .. }) => {}
            ("float" | "double", Type::Number) => {}
            (name, _) => match StringFormat::parse(name) {
                Ok(format) => restrict(column, Restriction::Format(format)),
                Err(_) => {
                    column.leave_out(format!("`format: {name}`"), format!("a {ty} in a contract has no such format"))
                }
            },
        },
        ("not", [only]) if matches!(only.key.as_str(), "enum" | "const") && ty != Type::Any && !ty.is_nested() => {
            let members = if only.key == "enum" { only.value.items().iter().collect() } else { vec![&only.value] };
            column.nullable &= members.iter().all(|member| json_type(member) != "null");
            restrict(column, Restriction::Forbidden(members_of_type(&members, ty)));
        }
        ("not", [only]) if only.key == "type" && only.value.text() == Some("null") => column.nullable = false,
        ("dependentRequired" | "dependencies", entries) if entries.iter().all(|it| json_type(&it.value) == "array") => {
            let mut pairs = take_dependencies(&mut column.metadata);
            for entry in entries {
                pairs
                    .extend(entry.value.items().iter().filter_map(Node::text).map(|it| (entry.key.clone(), it.into())));
            }
            column.metadata.insert(DEPENDENCIES.into(), serde_json::json!(pairs));
        }
        _ if keyword.starts_with("x-") => drop(column.metadata.insert(keyword.into(), value.to_json())),
        _ => column.leave_out(format!("`{keyword}: {}`", value.to_json()), "a contract has no counterpart"),
    }
}

/// Each property that needs another, with that other.
pub fn take_dependencies(metadata: &mut Metadata) -> Vec<(String, String)> {
    metadata.remove(DEPENDENCIES).and_then(|pairs| serde_json::from_value(pairs).ok()).unwrap_or_default()
}

pub fn apply_property_counts(flat: &Flat, object: &mut Column) {
    type Limit = fn(u64) -> Restriction;
    let limits: [(&str, Limit); 2] =
        [("minProperties", Restriction::MinItems), ("maxProperties", Restriction::MaxItems)];
    for (keyword, restriction) in limits {
        for limit in flat.all(keyword).filter_map(count) {
            match object.domain.ty {
                Type::Map => restrict(object, restriction(limit)),
                _ => object.leave_out(format!("`{keyword}: {limit}`"), "only a map's entries are counted"),
            }
        }
    }
}

fn describe(flat: &Flat, column: &mut Column) {
    let first = |keyword| prose(flat.all(keyword).next().and_then(Node::text));
    // Generators give each property its own name as a title.
    let title = first("title").filter(|title| squash(title) != squash(&column.name));
    column.description = first("description").or(title).or(first("$comment"));
    column.examples = flat.all("examples").flat_map(Node::items).map(Node::to_json).collect();
    column.deprecated = flat.all("deprecated").any(|flag| flag.text() == Some("true")).then(Deprecation::default);
}
