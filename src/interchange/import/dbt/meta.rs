//! dbt's `meta`. Its key `contract` holds keys of a native contract, and the rest is kept as it is.

use super::jinja;
use crate::contract::Metadata;
use crate::interchange::yaml::{Entry, Node, NodeKind};

pub fn native_keys(meta: Option<&Node>) -> Vec<Entry> {
    let mut keys = meta.and_then(|meta| meta.get("contract")).map_or(&[][..], Node::entries).to_vec();
    keys.iter_mut().for_each(|entry| unescape(&mut entry.value));
    keys
}

fn unescape(node: &mut Node) {
    match &mut node.kind {
        NodeKind::Scalar { text, .. } => *text = jinja::literal(text).unwrap_or_else(|| text.clone()),
        NodeKind::List(items) => items.iter_mut().for_each(unescape),
        NodeKind::Map(entries) => entries.iter_mut().for_each(|entry| unescape(&mut entry.value)),
        NodeKind::Null { .. } => {}
    }
}

/// Keeps tags, and the rest of `meta`, as free-form keys.
pub fn keep_free_keys(metadata: &mut Metadata, meta: Option<&Node>, tags: Option<&Node>) {
    let others = meta.map_or(&[][..], Node::entries).iter().filter(|entry| entry.key != "contract");
    let others: serde_json::Map<_, _> = others.map(|entry| (entry.key.clone(), entry.value.to_json())).collect();
    if !others.is_empty() {
        metadata.insert("x-meta".into(), others.into());
    }
    if let Some(tags) = tags.filter(|tags| tags.text().is_some() || !tags.items().is_empty()) {
        metadata.insert("x-tags".into(), tags.to_json());
    }
}
