//! One map of an ODCS document, and the native map that it is restated as.

use serde_json::Value;

use super::shape::{self, Shape};
use crate::contract::Metadata;
use crate::contract::diagnostics::{Diagnostics, Invalid};
use crate::diagnostics::finding::Span;
use crate::diagnostics::rules::Rule;
use crate::interchange::yaml::{Entry, Node, NodeKind};

/// The custom property that holds, under their native names, the keys that ODCS has no word for.
pub const OWN_PROPERTY: &str = "cvc";

/// Whether a key of the model's metadata is a native one (`metadata`, `x-team`, `sla.x-team`), and in which section.
pub fn native_key(key: &str) -> Option<(&str, &str)> {
    const SECTIONS: &str =
        "sla.row_count sla owner semantics csv compatibility versioning deprecation_policy deprecated drift";
    let is_free = |key: &str| key == "metadata" || key.starts_with("x-");
    let inside = |section| Some((section, key.strip_prefix(section)?.strip_prefix('.').filter(|key| is_free(key))?));
    if is_free(key) { Some(("", key)) } else { SECTIONS.split(' ').find_map(inside) }
}

pub fn given<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    node.get(key).filter(|value| !matches!(value.kind, NodeKind::Null { .. }))
}

pub fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.get(key)?.text().map(str::trim).filter(|text| !text.is_empty())
}

pub fn is_set(node: &Node, key: &str) -> bool {
    node.get(key).and_then(shape::truth) == Some(true)
}

pub fn list<'a>(node: &'a Node, key: &str) -> &'a [Node] {
    node.get(key).map_or(&[], Node::items)
}

pub fn custom<'a>(node: &'a Node, name: &str) -> Option<&'a Node> {
    given(list(node, "customProperties").iter().find(|entry| text(entry, "property") == Some(name))?, "value")
}

/// The value under `key`, which becomes `missing` if the map has none. An empty `node` becomes a map.
pub fn child<'a>(node: &'a mut Node, key: &str, missing: Node) -> &'a mut Node {
    if !matches!(node.kind, NodeKind::Map(_)) {
        node.kind = NodeKind::Map(Vec::new());
    }
    let NodeKind::Map(entries) = &mut node.kind else { unreachable!("it was just made a map") };
    entries.retain(|entry| entry.key != key || !matches!(entry.value.kind, NodeKind::Null { .. }));
    match entries.iter().position(|entry| entry.key == key) {
        Some(position) => &mut entries[position].value,
        None => &mut entries.push_mut(Entry { key: key.into(), key_span: missing.span, value: missing }).value,
    }
}

/// What `node` says beyond the `read` keys and the `read_custom` properties. A key at its default says nothing.
pub fn remainder(node: &Node, shape: &Shape, read: &str, read_custom: &[&str]) -> Metadata {
    let unread = node.entries().iter().filter(|entry| !read.split(' ').any(|key| key == entry.key));
    let pairs = unread.filter_map(|entry| {
        let Some(shape) = shape.of(&entry.key) else { return Some((entry.key.clone(), entry.value.to_json())) };
        let mut value = shape.json(&entry.value);
        if let ("customProperties", Value::Array(properties)) = (entry.key.as_str(), &mut value) {
            for name in read_custom {
                if let Some(first) = properties.iter().position(|property| property["property"] == *name) {
                    properties.remove(first);
                }
            }
        }
        let is_default = match (entry.key.as_str(), &value) {
            (_, Value::Null) => true,
            (_, Value::Array(items)) => items.is_empty(),
            (_, Value::Object(entries)) => entries.is_empty(),
            ("partitioned" | "criticalDataElement", flag) => flag == false,
            ("partitionKeyPosition", position) => position == -1,
            ("semanticType", role) => role == "column",
            _ => false,
        };
        (!is_default).then(|| (entry.key.clone(), value))
    });
    pairs.collect()
}

/// A map in the native format. Its values keep their places in the ODCS text, so findings point there.
pub struct Native {
    entries: Vec<Entry>,
    pub span: Span,
}

impl Native {
    pub fn at(span: Span) -> Self {
        Self { entries: Vec::new(), span }
    }

    pub fn has(&self, key: &str) -> bool {
        self.entries.iter().any(|entry| entry.key == key)
    }

    pub fn take(&mut self, key: &str) -> Option<Node> {
        let position = self.entries.iter().position(|entry| entry.key == key)?;
        Some(self.entries.remove(position).value)
    }

    pub fn put(&mut self, key: &str, value: Node) {
        self.take(key);
        self.entries.push(Entry { key: key.into(), key_span: value.span, value });
    }

    pub fn copy(&mut self, key: &str, value: Option<&Node>) {
        value.into_iter().for_each(|value| self.put(key, value.clone()));
    }

    pub fn say(&mut self, key: &str, text: impl ToString, span: Span) {
        self.put(key, scalar(text, span));
    }

    /// Moves `keys` down into a section of their own.
    pub fn group(&mut self, section: &str, keys: &[&str]) {
        let entries: Vec<Entry> = self.entries.extract_if(.., |entry| keys.contains(&entry.key.as_str())).collect();
        if let Some(span) = entries.first().map(|entry| entry.value.span) {
            self.put(section, Node { kind: NodeKind::Map(entries), span });
        }
    }

    /// Adds the `allowed` keys of the `cvc` custom property. Its free-form keys go to `metadata`.
    pub fn extend_with_own(
        &mut self,
        element: &Node,
        allowed: &str,
        metadata: &mut Metadata,
        diagnostics: &mut Diagnostics,
    ) {
        let properties = list(element, "customProperties").iter();
        if let Some(second) = properties.filter(|entry| text(entry, "property") == Some(OWN_PROPERTY)).nth(1) {
            diagnostics.error(
                Rule::DuplicateKey,
                second.span,
                "the custom property `cvc` is repeated",
                "merge them into one",
            );
        }
        let Some(own) = custom(element, OWN_PROPERTY) else { return };
        if !matches!(own.kind, NodeKind::Map(_)) {
            let help = "write native keys, such as `value: {strict: true}`";
            return diagnostics.error(
                Rule::InvalidValue,
                own.span,
                "the custom property `cvc` must be a map of keys",
                help,
            );
        }
        let allowed: Vec<&str> = allowed.split(' ').collect();
        for Entry { key, key_span, value } in own.entries() {
            if native_key(key).is_some() {
                metadata.insert(key.clone(), value.to_json());
            } else if !allowed.contains(&key.as_str()) {
                let invalid = Invalid::not_among("key of the custom property `cvc` here:", key, &allowed);
                diagnostics.error(Rule::UnknownKey, *key_span, invalid.message, invalid.help);
            } else if self.has(key) && key != "deprecated" {
                let message = format!("`{key}` is stated both in ODCS's own words and in the custom property `cvc`");
                diagnostics.error(Rule::DuplicateKey, *key_span, message, "keep one of them");
            } else {
                self.put(key, value.clone());
            }
        }
    }

    pub fn source_map(&self) -> Vec<(String, Span)> {
        self.entries.iter().map(|entry| (entry.key.clone(), entry.value.span)).collect()
    }

    pub fn into_node(self) -> Node {
        Node { kind: NodeKind::Map(self.entries), span: self.span }
    }
}

pub fn scalar(text: impl ToString, span: Span) -> Node {
    Node { kind: NodeKind::Scalar { text: text.to_string(), quoted: true }, span }
}

pub fn sequence(items: Vec<Node>, span: Span) -> Node {
    Node { kind: NodeKind::List(items), span }
}
