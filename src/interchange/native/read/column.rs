//! A native column into the model.

use bigdecimal::Signed;

use super::promises::deprecation;
use super::reader::{Reader, prose};
use crate::contract::diagnostics::Invalid;
use crate::contract::domain::Domain;
use crate::contract::{
    Classification, Column, DateFormat, Literal, Pattern, Reference, Severity, Step, StringFormat, TimestampKind,
    Timezone, Tolerance, Type, Zone,
};
use crate::diagnostics::rules::Rule;
use crate::interchange::native::raw::{RawColumn, Scalar, TextOr};
use crate::interchange::yaml::NodeKind;

/// What a column takes from what surrounds it.
#[derive(Clone, Copy)]
pub struct Outer<'a> {
    pub table: &'a str,
    pub path: &'a str,
    pub zone: Zone,
}

pub fn columns(reader: &mut Reader, key: &str, raw: Vec<RawColumn>, outer: Outer) -> Vec<Column> {
    raw.into_iter()
        .enumerate()
        .map(|(index, raw)| column(&mut reader.item(key, index), raw, Step::Field, outer))
        .collect()
}

fn column(reader: &mut Reader, mut raw: RawColumn, step: Step, outer: Outer) -> Column {
    let mut metadata = reader.free_keys::<RawColumn>(&raw.rest);
    let name = raw.name.take().filter(|_| step == Step::Field).map(|name| name.0).unwrap_or_default();
    if step == Step::Field && reader.node.get("name").is_none_or(|name| name.text().is_none()) {
        reader.error(
            Rule::MissingKey,
            "name",
            "this column has no name",
            "add `name:`, and quote a name such as 'null'",
        );
    }
    let path = step.path(outer.path, &name);
    reader.record(outer.table, &path);
    if raw.ty.is_none() {
        reader.error(
            Rule::MissingKey,
            "name",
            format!("the column `{path}` has no type"),
            "add `type:`; `type: any` accepts every type",
        );
    }
    let timestamp_kind = raw.ty.as_ref().and_then(|spelling| TimestampKind::of_spelling(&spelling.0));
    let declared = reader.parse("type", raw.ty.take(), Type::parse);
    let (ty, implied_length) = declared.unwrap_or_default();
    let timezone = reader.parse("timezone", raw.timezone.take(), Timezone::parse);
    let zone = timezone.as_ref().and_then(|timezone| timezone.zone).unwrap_or(outer.zone);
    let mut column = Column { name, timezone, timestamp_kind, ..Column::default() };
    // After a mistake in the type, the rules that are read by it would only repeat that mistake.
    if declared.is_some() && rules_suit_type(reader, ty, &path) {
        column.domain = domain(reader, &mut raw, ty, zone);
        column.domain.max_length = column.domain.max_length.into_iter().chain(implied_length).min();
        column.date_format = reader.parse("format", raw.format.take(), |text| DateFormat::new(text, ty));
        column.default = default(reader, ty, zone);
    }
    nested(reader, &mut raw, &mut column, Outer { path: &path, zone, ..outer });
    let RawColumn {
        id,
        nullable,
        required,
        optional,
        unique,
        unit,
        references,
        severity,
        tolerance,
        classification,
        description,
        added_in,
        deprecated,
        renamed_from,
        migrate,
        // These were taken above, or are read from the tree.
        name: _,
        ty: _,
        timezone: _,
        format: _,
        minimum: _,
        exclusive_minimum: _,
        maximum: _,
        exclusive_maximum: _,
        multiple_of: _,
        allowed_values: _,
        members: _,
        forbidden_values: _,
        pattern: _,
        min_length: _,
        max_length: _,
        min_items: _,
        max_items: _,
        unique_items: _,
        items: _,
        fields: _,
        rest: _,
        default: _,
        examples: _,
        metadata: _,
    } = raw;
    let nullable = reader.flag("nullable", nullable);
    let required = reader.flag("required", required);
    if nullable.is_some() && nullable == required {
        reader.error(
            Rule::Contradiction,
            "required",
            format!("`nullable` and `required` of `{path}` contradict each other"),
            "keep one of them",
        );
    }
    column.nullable = nullable.or(required.map(|required| !required)).unwrap_or(true);
    if !column.nullable
        && reader.node.get("default").is_some_and(|default| matches!(default.kind, NodeKind::Null { .. }))
    {
        reader.error(
            Rule::InvalidDefault,
            "default",
            format!("the default of `{path}` is null, and the column is not nullable"),
            "choose a default that the column admits",
        );
    }
    let examples = match reader.node.get("examples").map(|examples| examples.to_json()) {
        Some(serde_json::Value::Array(examples)) => examples,
        one => one.into_iter().filter(|example| !example.is_null()).collect(),
    };
    Column {
        id: prose(id),
        optional: reader.flag("optional", optional),
        unique: reader.flag("unique", unique).unwrap_or(false),
        references: reader.parse("references", references, Reference::parse),
        severity: reader.parse("severity", severity, Severity::parse).unwrap_or_default(),
        tolerance: reader.parse("tolerance", tolerance, Tolerance::parse).flatten(),
        unit: prose(unit),
        classification: reader.parse("classification", classification, Classification::parse),
        description: prose(description),
        examples,
        added_in: prose(added_in),
        deprecated: deprecation(reader, deprecated, &mut metadata),
        renamed_from: renamed_from.map(TextOr::into_list).unwrap_or_default(),
        migrate: reader.parse("migrate", migrate, |text| {
            crate::contract::sql::RowExpression::parse(text).map(|_| text.trim().to_owned())
        }),
        metadata,
        ..column
    }
}

fn rules_suit_type(reader: &mut Reader, ty: Type, path: &str) -> bool {
    let mut suit = true;
    for entry in reader.node.entries().iter().filter(|entry| !matches!(entry.value.kind, NodeKind::Null { .. })) {
        let (applies, types) = match entry.key.as_str() {
            "minimum" | "exclusive_minimum" | "maximum" | "exclusive_maximum" => {
                (ty.is_ordered(), "numbers, dates, times and durations")
            }
            "multiple_of" => (ty.is_numeric(), "numbers"),
            "allowed_values" | "enum" | "forbidden_values" | "references" => {
                (!ty.is_nested(), "single values; put it under `items` or `fields`")
            }
            "pattern" => (ty == Type::String, "strings"),
            "min_length" | "max_length" => (matches!(ty, Type::String | Type::Binary), "strings and binaries"),
            "format" => (ty == Type::String || ty.is_temporal(), "strings, dates and times"),
            "items" | "min_items" | "max_items" => (matches!(ty, Type::List | Type::Map), "lists and maps"),
            "unique_items" => (ty == Type::List, "lists"),
            "fields" => (matches!(ty, Type::Struct | Type::Map), "structs and maps"),
            _ => continue,
        };
        if !applies {
            suit = false;
            let message = format!("`{}` does not apply to `{path}`, whose type is {ty}", entry.key);
            reader.diagnostics.error(Rule::WrongTypeRule, entry.key_span, message, format!("it is for {types}"));
        }
    }
    suit
}

fn domain(reader: &mut Reader, raw: &mut RawColumn, ty: Type, zone: Zone) -> Domain {
    let bound = |text: &str| Literal::bound(text, ty, zone);
    let step = |text: &str| {
        let positive = bound(text).ok().filter(|step| step.value.as_exact().is_some_and(|step| step.is_positive()));
        positive.ok_or_else(|| Invalid::new(format!("`multiple_of` cannot be `{text}`"), "write a number above 0"))
    };
    let (allowed_key, allowed) =
        reader.either(("allowed_values", raw.allowed_values.take()), ("enum", raw.members.take()));
    Domain {
        ty,
        minimum: reader.parse("minimum", raw.minimum.take(), bound),
        exclusive_minimum: reader.parse("exclusive_minimum", raw.exclusive_minimum.take(), bound),
        maximum: reader.parse("maximum", raw.maximum.take(), bound),
        exclusive_maximum: reader.parse("exclusive_maximum", raw.exclusive_maximum.take(), bound),
        multiple_of: reader.parse("multiple_of", raw.multiple_of.take(), step),
        allowed: allowed.and_then(|raw| members(reader, allowed_key, raw, ty, zone)),
        forbidden: raw
            .forbidden_values
            .take()
            .and_then(|raw| members(reader, "forbidden_values", raw, ty, zone))
            .unwrap_or_default(),
        pattern: reader.parse("pattern", raw.pattern.take(), Pattern::new),
        min_length: reader.count("min_length", raw.min_length.take()),
        max_length: reader.count("max_length", raw.max_length.take()),
        format: reader.parse("format", raw.format.take_if(|_| ty == Type::String), StringFormat::parse),
        min_items: reader.count("min_items", raw.min_items.take()),
        max_items: reader.count("max_items", raw.max_items.take()),
        unique_items: reader.flag("unique_items", raw.unique_items.take()).unwrap_or(false),
    }
}

fn members(reader: &mut Reader, key: &str, raw: Vec<Option<Scalar>>, ty: Type, zone: Zone) -> Option<Vec<Literal>> {
    let mut read = Vec::new();
    for (index, member) in raw.into_iter().enumerate() {
        let mut item = reader.item(key, index);
        match member {
            Some(text) => read.push(item.parse("", Some(text), |text| Literal::member(text, ty, zone))),
            None if key == "forbidden_values" => item.error(
                Rule::InvalidValue,
                "",
                "null cannot be forbidden here",
                "write `nullable: false`, or quote the text 'null'",
            ),
            // `nullable` alone decides about null.
            None => {}
        }
    }
    read.into_iter().collect()
}

fn default(reader: &mut Reader, ty: Type, zone: Zone) -> Option<Literal> {
    let node = reader.node.get("default").filter(|node| !matches!(node.kind, NodeKind::Null { .. }))?;
    let parsed = match node.text() {
        Some(text) => Literal::member(text, ty, zone),
        None if ty.is_nested() => Literal::member(&node.to_json().to_string(), ty, zone),
        None => Err(Invalid::new(format!("the default is not a value of type {ty}"), "write a single value")),
    };
    reader.diagnostics.accept(node.span, parsed)
}

fn nested(reader: &mut Reader, raw: &mut RawColumn, parent: &mut Column, outer: Outer) {
    if let Some(items) = raw.items.take() {
        let items = match *items {
            TextOr::Text(ty) => RawColumn { ty: Some(Scalar(ty)), ..RawColumn::default() },
            TextOr::Full(items) => items,
        };
        parent.items = Some(Box::new(column(&mut reader.inside("items"), items, Step::Items, outer)));
    }
    let fields = raw.fields.take().unwrap_or_default();
    if parent.domain.ty != Type::Map {
        parent.fields = columns(reader, "fields", fields, outer);
        return;
    }
    for (index, field) in fields.into_iter().enumerate() {
        let mut item = reader.item("fields", index);
        match field.name.as_ref().map(|name| name.0.as_str()) {
            Some("key") if parent.keys.is_none() => {
                parent.keys = Some(Box::new(column(&mut item, field, Step::Keys, outer)))
            }
            Some("value") if parent.items.is_none() => {
                parent.items = Some(Box::new(column(&mut item, field, Step::Items, outer)))
            }
            _ => item.error(
                Rule::WrongTypeRule,
                "name",
                "a map's fields are one `key` and one `value`",
                "use `type: struct` for named fields",
            ),
        }
    }
}
