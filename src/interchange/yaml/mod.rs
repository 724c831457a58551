//! YAML as a tree that remembers each scalar's exact text and place.
//!
//! `007`, `NO` and `1.10` mean what the column's type says, so no scalar is interpreted here.

mod parse;
mod typed;
pub mod write;

pub use parse::parse;
pub use typed::deserialize;

use crate::diagnostics::finding::Span;

#[derive(Debug, Clone)]
pub struct Node {
    pub kind: NodeKind,
    pub span: Span,
}

#[derive(Debug, Clone)]
pub enum NodeKind {
    /// `null`, `~`, or no value at all (`blank`).
    Null {
        blank: bool,
    },
    Scalar {
        text: String,
        quoted: bool,
    },
    List(Vec<Node>),
    Map(Vec<Entry>),
}

#[derive(Debug, Clone)]
pub struct Entry {
    pub key: String,
    pub key_span: Span,
    pub value: Node,
}

impl Node {
    pub fn entries(&self) -> &[Entry] {
        match &self.kind {
            NodeKind::Map(entries) => entries,
            _ => &[],
        }
    }

    pub fn items(&self) -> &[Node] {
        match &self.kind {
            NodeKind::List(items) => items,
            _ => &[],
        }
    }

    pub fn text(&self) -> Option<&str> {
        match &self.kind {
            NodeKind::Scalar { text, .. } => Some(text),
            _ => None,
        }
    }

    pub fn get(&self, key: &str) -> Option<&Node> {
        self.entries().iter().find(|entry| entry.key == key).map(|entry| &entry.value)
    }

    /// The value under `key`, or this node, so that a finding always has somewhere to point.
    pub fn at(&self, key: &str) -> &Node {
        self.get(key).unwrap_or(self)
    }

    /// The item at `index`, or this node.
    pub fn nth(&self, index: usize) -> &Node {
        self.items().get(index).unwrap_or(self)
    }

    /// The node as JSON, for free-form content. A plain scalar is a number or boolean only where that keeps its text.
    pub fn to_json(&self) -> serde_json::Value {
        use serde_json::Value;
        match &self.kind {
            NodeKind::Null { .. } => Value::Null,
            NodeKind::Scalar { text, quoted } => match serde_json::from_str::<Value>(text) {
                Ok(value @ (Value::Number(_) | Value::Bool(_))) if !quoted && value.to_string().as_str() == text => {
                    value
                }
                _ => Value::String(text.clone()),
            },
            NodeKind::List(items) => items.iter().map(Node::to_json).collect(),
            NodeKind::Map(entries) => {
                Value::Object(entries.iter().map(|entry| (entry.key.clone(), entry.value.to_json())).collect())
            }
        }
    }
}
