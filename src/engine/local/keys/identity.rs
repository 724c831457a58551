//! Text that is the same for two values exactly when they are equal, however each was spelt or stored.
//!
//! A nested value becomes JSON with its keys sorted and its numbers in their shortest form.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringViewArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, Field};

use super::fingerprint::fingerprints;
use crate::contract::checklist::SlotId;
use crate::contract::value::parse_exact;
use crate::contract::{Step, Type, Value};
use crate::data::formats::json::object;
use crate::data::values;
use crate::engine::local::view::{View, both, mask_of};

/// JSON that is nested deeper than this is compared as text, so that no input can exhaust the stack.
const DEEPEST_JSON: usize = 64;

/// The identity of a single value: 0.0 is -0.0, and 1.5 is 1.50.
pub fn canonical(value: &Value) -> String {
    match value {
        Value::Exact(_) | Value::Float(_) => {
            value.as_exact().map_or_else(|| value.to_string(), |number| number.normalized().to_plain_string())
        }
        Value::Binary(bytes) => bytes.escape_ascii().to_string(),
        _ => value.to_string(),
    }
}

/// The keys of a column that is nested or of type `any`, as strings.
///
/// CSV cannot tell `1` from `"1"`, so neither does a key: a single value of type `any` is its text. With
/// `reads_numbers`, JSON's numbers are first put in their shortest form.
pub fn as_keys(view: &View, slot: SlotId, array: &ArrayRef, reads_numbers: bool) -> ArrayRef {
    let is_any = view.file.list.slots[slot].column.domain.ty == Type::Any;
    let key = |at: usize| {
        if !is_any || array.data_type().is_nested() {
            return array.is_valid(at).then(|| identity(view, slot, array, at));
        }
        Some(match values::value(array, at)? {
            Value::Text(text) if text.starts_with(['{', '[']) || (reads_numbers && view.batch.is_json(slot, at)) => {
                of_json(&text, 0)
            }
            value => canonical(&value),
        })
    };
    Arc::new((0..array.len()).map(key).collect::<StringViewArray>())
}

/// The lists of a slot that hold the same item twice. Nulls are not compared.
pub fn repeated_items(view: &View, slot: SlotId) -> Option<BooleanBuffer> {
    let values = view.slots[slot].as_ref()?;
    let lists = values.array.as_list_opt::<i32>()?;
    let DataType::List(field) = lists.data_type() else { return None };
    let (items, item_slot) = (lists.values(), child(view, slot, Step::Items, ""));
    let nulls = items.logical_nulls();
    let mut hashes = item_slot.map_or_else(|| vec![0; items.len()], |slot| fingerprints(view, slot, items));
    let has_repeat = |list: &usize| {
        let positions = lists.offsets()[*list] as usize..lists.offsets()[*list + 1] as usize;
        let hashes = &mut hashes[positions.clone()];
        hashes.sort_unstable();
        if hashes.windows(2).all(|pair| pair[0] != pair[1]) {
            return false;
        }
        let mut seen = HashSet::new();
        let mut present = positions.filter(|&at| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at)));
        !present.all(|at| seen.insert(member(view, item_slot, field, items, at)))
    };
    both(Some(mask_of(lists.len(), (0..lists.len()).filter(has_repeat))?), values.present())
}

/// The declared column that a step from `slot` leads to, if it has values here.
fn child(view: &View, slot: SlotId, step: Step, name: &str) -> Option<SlotId> {
    let slots = &view.file.list.slots;
    slots[slot].children.iter().copied().find(|&child| {
        view.slots[child].is_some()
            && slots[child].parent == Some((slot, step))
            && (step != Step::Field || slots[child].column.data_name() == name)
    })
}

/// The identity of the value at a position of a slot's array. A string is quoted, so `1` is not `"1"`.
fn identity(view: &View, slot: SlotId, array: &ArrayRef, at: usize) -> String {
    let ty = view.file.list.slots[slot].column.domain.ty;
    let inner = |step: Step, name: &str, field: &Field, values: &ArrayRef, at: usize| {
        member(view, child(view, slot, step, name), field, values, at)
    };
    match (ty, array.data_type()) {
        _ if array.is_null(at) => "null".into(),
        (Type::List, DataType::List(field)) => {
            let lists = array.as_list::<i32>();
            let positions = lists.offsets()[at] as usize..lists.offsets()[at + 1] as usize;
            list_of(positions.map(|at| inner(Step::Items, "", field, lists.values(), at)))
        }
        (Type::Struct, DataType::Struct(fields)) => {
            let columns = fields.iter().zip(array.as_struct().columns());
            object_of(
                columns
                    .map(|(field, values)| (quoted(field.name()), inner(Step::Field, field.name(), field, values, at))),
            )
        }
        (Type::Map, DataType::Map(..)) => {
            let maps = array.as_map();
            let (fields, positions) =
                (maps.entries().fields(), maps.offsets()[at] as usize..maps.offsets()[at + 1] as usize);
            object_of(positions.map(|at| {
                (
                    inner(Step::Keys, "", &fields[0], maps.keys(), at),
                    inner(Step::Items, "", &fields[1], maps.values(), at),
                )
            }))
        }
        (_, stored) if stored.is_nested() => of_json(&values::json(array, at), 0),
        _ => match values::declared_value(array, at, ty) {
            None => "null".into(),
            // A struct without declared fields is held as its JSON.
            Some(Value::Text(json)) if ty.is_nested() || view.batch.is_json(slot, at) => of_json(&json, 0),
            Some(value @ (Value::Exact(_) | Value::Float(_) | Value::Boolean(_))) => canonical(&value),
            Some(value) => quoted(&canonical(&value)),
        },
    }
}

/// The identity of an item, a key or a field, which the contract may or may not declare.
fn member(view: &View, slot: Option<SlotId>, field: &Field, array: &ArrayRef, at: usize) -> String {
    match (slot, array.data_type()) {
        (Some(slot), _) => identity(view, slot, array, at),
        (None, DataType::BinaryView | DataType::Binary | DataType::LargeBinary | DataType::FixedSizeBinary(_)) => {
            values::value(array, at).map_or_else(|| "null".into(), |bytes| quoted(&canonical(&bytes)))
        }
        (None, _) => of_json(&values::member_json(field, array, at), 0),
    }
}

/// The identity of a JSON value. Text that is not JSON is its own.
fn of_json(text: &str, depth: usize) -> String {
    let parsed = match text.as_bytes().first() {
        _ if depth > DEEPEST_JSON => None,
        Some(b'{') => object::parse(text.as_bytes())
            .ok()
            .map(|entries| object_of(entries.iter().map(|(key, value)| (quoted(key), of_json(value, depth + 1))))),
        Some(b'[') => {
            object::elements(text).map(|items| list_of(items.iter().map(|(_, item)| of_json(item, depth + 1))))
        }
        Some(b'"') => serde_json::from_str::<String>(text).ok().map(|string| quoted(&string)),
        _ if text.ends_with("Infinity") => text.parse().ok().map(|float| canonical(&Value::Float(float))),
        _ => parse_exact(text).map(|number| canonical(&Value::Exact(number))),
    };
    parsed.unwrap_or_else(|| text.into())
}

fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

fn list_of(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(","))
}

fn object_of(entries: impl Iterator<Item = (String, String)>) -> String {
    let mut entries: Vec<String> = entries.map(|(key, value)| format!("{key}:{value}")).collect();
    entries.sort_unstable();
    format!("{{{}}}", entries.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_json_has_one_identity() {
        let pairs = [
            (r#"{"a": 1, "b": [2.0, null]}"#, r#"{"b":[2,null],"\u0061":1e0}"#),
            (r#""\u00e9\/""#, r#""é/""#),
            ("-0.0", "0"),
            ("[NaN, -Infinity]", "[NaN,-Infinity]"),
        ];
        for (one, other) in pairs {
            assert_eq!(of_json(one, 0), of_json(other, 0));
        }
    }

    #[test]
    fn different_json_never_does() {
        let texts = [
            "1",
            r#""1""#,
            "true",
            "[1]",
            "[1,2]",
            "[2,1]",
            r#"["1,2"]"#,
            "{}",
            "[]",
            "9007199254740993",
            "9007199254740992",
        ];
        assert_eq!(texts.iter().map(|text| of_json(text, 0)).collect::<HashSet<_>>().len(), texts.len());
    }

    #[test]
    fn deep_nesting_ends() {
        let deep = "[".repeat(10_000) + &"]".repeat(10_000);
        assert_eq!(of_json(&deep, 0), deep);
    }
}
