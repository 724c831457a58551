//! A column as an ODCS property. Each native key moves to ODCS's word for it, and the rest are carried.

use serde_json::{Value, json};

use super::{Element, Writer, is_id, is_shorthand, relationship, section};
use crate::contract::{Column, Digits, Step, Table, Type};
use crate::interchange::native;
use crate::interchange::odcs::{OPTION, java_time};
use crate::interchange::yaml::write::{Keys, literal};

/// The logical type, the physical one where that says more, and the number format.
fn types(column: &Column) -> (&'static str, Option<String>, Option<String>) {
    let ty = column.domain.ty;
    match ty {
        // The physical type that it came with will take the place of `decimal(38,0)`.
        Type::Decimal(Some(Digits { precision: 38, scale: 0 })) if column.metadata.contains_key("physicalType") => {
            ("integer", None, Some("i128".into()))
        }
        Type::Integer { signed, bits } => ("integer", None, Some(format!("{}{bits}", if signed { 'i' } else { 'u' }))),
        Type::Float { bits } => ("number", None, Some(format!("f{bits}"))),
        Type::Decimal(_) => ("number", Some(ty.to_string()), None),
        Type::Binary => ("string", Some(ty.to_string()), None),
        Type::Duration => ("string", Some("interval".into()), None),
        // The standard's JSON Schema refuses a property without a logical type.
        Type::Any => ("object", Some(ty.to_string()), None),
        Type::Number => ("number", None, None),
        Type::String => ("string", None, None),
        Type::Boolean => ("boolean", None, None),
        Type::Date => ("date", None, None),
        Type::Time => ("time", None, None),
        Type::Timestamp => ("timestamp", column.timestamp_kind.map(|kind| kind.type_name().into()), None),
        Type::List => ("array", None, None),
        Type::Struct => ("object", None, None),
        Type::Map => ("map", None, None),
    }
}

fn options(column: &Column, own: &mut Keys) -> Keys {
    let (ty, mut options) = (column.domain.ty, Keys::default());
    let bounds = ty.is_numeric() || ty.is_temporal();
    let moves = [
        ("minimum", "minimum", bounds),
        ("exclusive_minimum", "exclusiveMinimum", bounds),
        ("maximum", "maximum", bounds),
        ("exclusive_maximum", "exclusiveMaximum", bounds),
        ("multiple_of", "multipleOf", true),
        ("pattern", "pattern", true),
        ("min_length", "minLength", true),
        ("max_length", "maxLength", true),
        ("format", "format", ty == Type::String),
        ("min_items", "minItems", ty == Type::List),
        ("max_items", "maxItems", ty == Type::List),
        ("unique_items", "uniqueItems", true),
    ];
    for (native, odcs, _) in moves.into_iter().filter(|step| step.2) {
        options.put(odcs, own.take(native));
    }
    if let Some(java) = column
        .date_format
        .as_ref()
        .filter(|format| !format.is_epoch())
        .and_then(|format| java_time::from_strftime(&format.text))
    {
        own.take("format");
        options.put("format", java);
    }
    let is_a_name = column.timezone.as_ref().is_some_and(|timezone| !timezone.text.contains(' '));
    if is_a_name && matches!(ty, Type::Timestamp | Type::Time) {
        options.put("defaultTimezone", own.take("timezone"));
    }
    options.put("format", types(column).2);
    options
}

impl Writer {
    pub(super) fn property(&mut self, table: &Table, column: &Column, path: &str, is_named: bool) -> Value {
        let mut property = Element { own: native::write::column(column), ..Element::default() };
        let Element { keys, own, .. } = &mut property;
        let (logical, physical, _) = types(column);
        let is_vector = column.metadata.get("logicalType").is_some_and(|logical| logical == "vector");
        let mut options = options(column, own);
        if is_vector {
            options = Keys::default();
        }
        options.0.extend(section(&column.metadata, OPTION));
        let key_position = table.primary_key.iter().position(|name| name == path).map(|position| position + 1);
        for stated_below in ["type", "nullable"] {
            own.take(stated_below);
        }
        keys.put("name", is_named.then_some(column.name.as_str()))
            .put("id", column.id.as_deref().filter(|id| is_id(id)).and_then(|_| own.take("id")))
            .put("physicalName", column.physical_name.clone())
            .put("logicalType", logical)
            .put("physicalType", physical)
            .put("logicalTypeOptions", options.done())
            .flag("required", !column.nullable)
            .flag("primaryKey", key_position.is_some())
            .put("primaryKeyPosition", key_position);
        for same_word in ["unique", "classification", "description", "examples"] {
            keys.put(same_word, own.take(same_word));
        }
        keys.flag("deprecated", column.deprecated.is_some());
        own.0.retain(|key, value| key != "deprecated" || value != true);
        if let Some(members) = column.domain.allowed.as_ref().filter(|members| !members.is_empty()) {
            own.take("allowed_values");
            let mut seen = std::collections::HashSet::new();
            let members = members.iter().filter(|member| seen.insert(member.value.to_string())).map(|member| {
                let labels = column.metadata.get(&format!("enum.{}", member.text)).and_then(Value::as_object);
                let value = [("value".to_owned(), literal(member))].into_iter();
                Value::Object(value.chain(labels.cloned().unwrap_or_default()).collect())
            });
            keys.put("enum", members.collect::<Value>());
        }
        if let Some(target) = column.references.as_ref().filter(|target| is_shorthand(&target.to_string())) {
            own.take("references");
            keys.put("relationships", vec![relationship(table, &[path.into()], target, None)]);
        }
        property.describe(&column.metadata);
        for plain in ["unit", "timezone"] {
            let value = property.own.take(plain);
            property.add_custom(plain, value);
        }
        let rules = self.column_rules(table, column, path, &mut property.own);
        property.keys.put("quality", rules);
        if !is_vector {
            self.nested(table, column, path, &mut property.keys);
        }
        self.finish(property)
    }

    fn nested(&mut self, table: &Table, column: &Column, path: &str, keys: &mut Keys) {
        let mut part =
            |step: Step, part: &Column| self.property(table, part, &step.path(path, &part.name), step == Step::Field);
        keys.put("properties", column.fields.iter().map(|field| part(Step::Field, field)).collect::<Value>());
        let items = column.items.as_deref().map(|items| part(Step::Items, items));
        if column.domain.ty == Type::Map {
            let anything = || json!({"logicalType": "object", "physicalType": "any"});
            let key = column.keys.as_deref().map_or_else(anything, |key| part(Step::Keys, key));
            keys.put("map", json!({"key": key, "value": items.unwrap_or_else(anything)}));
        } else {
            keys.put("items", items);
        }
    }
}
