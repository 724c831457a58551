//! Spells out what a nested `physicalType` says, so that `array<int>` reads as `items: {physicalType: int}` does.

use super::element::{child, given, list, scalar, text};
use super::physical_type::{self, Database, Inside};
use super::types::PHYSICAL_TYPE;
use crate::interchange::yaml::{Node, NodeKind};

/// Completes each property under `parent`, at any depth. What a property states itself is kept.
pub fn spell_out(parent: &mut Node, databases: &[Database]) {
    let NodeKind::Map(entries) = &mut parent.kind else { return };
    let parts = ["schema", "properties", "items", "map", "key", "value"];
    for entry in entries.iter_mut().filter(|entry| parts.contains(&entry.key.as_str())) {
        let elements = match &mut entry.value.kind {
            NodeKind::List(items) => items.as_mut_slice(),
            _ => std::slice::from_mut(&mut entry.value),
        };
        for element in elements {
            complete(element, databases);
            spell_out(element, databases);
        }
    }
}

fn complete(property: &mut Node, databases: &[Database]) {
    let Some(physical) = text(property, PHYSICAL_TYPE).and_then(|name| physical_type::parse(name, databases)) else {
        return;
    };
    let span = property.at(PHYSICAL_TYPE).span;
    let empty = |kind| Node { kind, span };
    let state_type = |part: &mut Node, name: &str| {
        child(part, PHYSICAL_TYPE, scalar(name, span));
    };
    let logical = text(property, "logicalType").map(str::to_lowercase);
    let may_be = |name: &str| logical.as_deref().is_none_or(|logical| logical == name || logical == "object");
    let (has_fields, has_items) = (!list(property, "properties").is_empty(), given(property, "items").is_some());
    match physical.inside {
        Inside::Items(items) if may_be("array") && !has_fields => {
            state_type(child(property, "items", empty(NodeKind::Map(Vec::new()))), &items);
        }
        Inside::KeysAndValues(keys, values) if may_be("map") && !has_fields && !has_items => {
            let map = child(property, "map", empty(NodeKind::Map(Vec::new())));
            state_type(child(map, "key", empty(NodeKind::Map(Vec::new()))), &keys);
            state_type(child(map, "value", empty(NodeKind::Map(Vec::new()))), &values);
        }
        Inside::Fields(fields) if may_be("object") && !has_items => {
            let NodeKind::List(listed) = &mut child(property, "properties", empty(NodeKind::List(Vec::new()))).kind
            else {
                return;
            };
            for (name, ty) in fields {
                let is_named = |field: &Node| {
                    text(field, "physicalName")
                        .or(text(field, "name"))
                        .is_some_and(|own| own.eq_ignore_ascii_case(&name))
                };
                let field = match listed.iter().position(is_named) {
                    Some(position) => &mut listed[position],
                    None => listed.push_mut(empty(NodeKind::Map(Vec::new()))),
                };
                child(field, "name", scalar(&name, span));
                state_type(field, &ty);
            }
        }
        Inside::Members(members) if may_be("string") => {
            child(property, "enum", empty(NodeKind::List(members.iter().map(|member| scalar(member, span)).collect())));
        }
        _ => {}
    }
}
