//! Reads a tree into typed structs with serde_yaml. Every scalar arrives as its text.

use serde::de::DeserializeOwned;
use serde_path_to_error::Segment;
use serde_yaml::Value;

use super::{Node, NodeKind};
use crate::contract::diagnostics::Diagnostics;
use crate::diagnostics::rules::Rule;

/// `None` if a value has the wrong shape, which is then in `diagnostics`.
pub fn deserialize<T: DeserializeOwned>(root: &Node, diagnostics: &mut Diagnostics) -> Option<T> {
    let error = match serde_path_to_error::deserialize(to_value(root)) {
        Ok(typed) => return Some(typed),
        Err(error) => error,
    };
    let (mut node, mut place) = (root, "the contract".to_owned());
    for segment in error.path() {
        match segment {
            Segment::Map { key } => (node, place) = (node.at(key), format!("`{key}`")),
            Segment::Seq { index } => (node, place) = (node.nth(*index), format!("item {} of {place}", index + 1)),
            Segment::Enum { .. } | Segment::Unknown => {}
        }
    }
    // serde says what it expected only in the text of its error.
    let cause = error.inner().to_string();
    let (wanted, help) = match cause.rsplit_once("expected ").map_or("", |(_, wanted)| wanted) {
        "a sequence" => ("a list", "write `[a, b]`, or one `- item` to a line"),
        "a string" => ("a single value", "quote a value that has `[`, `{` or `: ` in it"),
        _ => ("a map of keys", "write `key: value` pairs"),
    };
    let found = match node.kind {
        NodeKind::Null { .. } => "empty",
        NodeKind::Scalar { .. } => "a single value",
        NodeKind::List(_) => "a list",
        NodeKind::Map(_) => "a map",
    };
    diagnostics.error(Rule::InvalidValue, node.span, format!("{place} must be {wanted}, but it is {found}"), help);
    None
}

fn to_value(node: &Node) -> Value {
    match &node.kind {
        NodeKind::Null { .. } => Value::Null,
        NodeKind::Scalar { text, .. } => Value::String(text.clone()),
        NodeKind::List(items) => items.iter().map(to_value).collect(),
        NodeKind::Map(entries) => {
            Value::Mapping(entries.iter().map(|entry| (entry.key.as_str().into(), to_value(&entry.value))).collect())
        }
    }
}
