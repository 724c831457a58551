//! Keys that the standard does not define, in the maps where its JSON Schema lets them stand.
//!
//! Such a key warns and becomes a custom property, so that a diff sees it and an export to 3.2 is valid.

use super::element::{child, scalar};
use super::shape::{DOCUMENT, OPTIONS, Shape};
use crate::contract::diagnostics::Diagnostics;
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::squash;
use crate::interchange::yaml::{Entry, Node, NodeKind};

/// The maps that take any key in 3.0, by the key that they stand under. From 3.1 only `description` does.
const OPEN_IN_3_0: &str =
    "description servers properties quality authoritativeDefinitions support price team roles slaProperties";

/// A key that is nearly one of these is a misspelt rule, which stays an error.
const RULE_KEYS: &str = "required unique primaryKey primaryKeyPosition logicalType physicalType logicalTypeOptions \
    physicalName classification properties items quality relationships metric query arguments validValues severity element";

pub fn adopt(root: &mut Node, is_3_0: bool, diagnostics: &mut Diagnostics) {
    adopt_under("", &DOCUMENT, root, if is_3_0 { OPEN_IN_3_0 } else { "description" }, diagnostics);
}

fn adopt_under(key: &str, shape: &Shape, node: &mut Node, open: &str, diagnostics: &mut Diagnostics) {
    let shape = match shape {
        Shape::Either(first, second) => *if first.fits(node) { first } else { second },
        shape => shape,
    };
    let entries = match (shape, &mut node.kind) {
        (Shape::List(shape), NodeKind::List(items)) => {
            return items.iter_mut().for_each(|item| adopt_under(key, shape, item, open, diagnostics));
        }
        (Shape::Map(_), NodeKind::Map(entries)) => entries,
        _ => return,
    };
    for entry in entries.iter_mut() {
        if let Some(inner) = shape.of(&entry.key) {
            adopt_under(&entry.key, inner, &mut entry.value, open, diagnostics);
        }
    }
    if !open.split(' ').any(|open| open == key) {
        return;
    }
    let is_extra = |key: &str| shape.of(key).is_none() && !shape.takes_as_own(key) && !looks_like_a_rule(key, shape);
    let extra: Vec<Entry> = entries.extract_if(.., |entry| is_extra(&entry.key)).collect();
    for Entry { key, key_span: span, value } in extra {
        let help = "it states no rule; a key of your own goes under `customProperties`";
        diagnostics.warning(Rule::UnknownKey, span, format!("`{key}` is not a key of ODCS"), help);
        if shape.of("customProperties").is_none() {
            continue;
        }
        let mut property = Node { kind: NodeKind::Map(Vec::new()), span };
        child(&mut property, "property", scalar(key, span));
        child(&mut property, "value", value);
        if let NodeKind::List(all) =
            &mut child(node, "customProperties", Node { kind: NodeKind::List(Vec::new()), span }).kind
        {
            all.push(property);
        }
    }
}

fn looks_like_a_rule(key: &str, shape: &Shape) -> bool {
    let is_near = |known: &str| strsim::osa_distance(&squash(key), &squash(known)) <= known.len() / 5;
    RULE_KEYS.split(' ').any(|known| shape.of(known).is_some() && is_near(known))
        || (shape.of("logicalTypeOptions").is_some() && OPTIONS.of(key).is_some())
        || (shape.of("mustBe").is_some() && key.starts_with("must"))
}
