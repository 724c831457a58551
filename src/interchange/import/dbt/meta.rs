//! `meta.contract`, which holds keys of a native contract that dbt has no word for. The native reader reads them.

use std::sync::Arc;

use super::jinja;
use crate::contract::diagnostics::Diagnostics;
use crate::contract::{Column, Contract, Metadata, Owner, Table};
use crate::diagnostics::finding::{Level, Source, Span};
use crate::interchange::import::builder::{self, LeaveOut, prose};
use crate::interchange::native;
use crate::interchange::yaml::{Entry, Kind, Node};

/// The keys that a native contract has under `semantics`, and `meta.contract` at its top.
const SEMANTICS: [&str; 4] = ["grain", "late_arrival", "timezone", "primary_key"];

pub fn own_keys(meta: Option<&Node>) -> &[Entry] {
    meta.and_then(|meta| meta.get("contract")).map_or(&[], Node::entries)
}

/// The contract that a model's `meta` describes. Its one table has a column that only stands in for the real ones.
pub fn contract(name: &str, meta: Option<&Node>) -> Contract {
    let read = |keys: Vec<Entry>| {
        let (semantics, mut top): (Vec<_>, Vec<_>) =
            keys.into_iter().partition(|it| SEMANTICS.contains(&it.key.as_str()));
        if !semantics.is_empty() {
            top.push(entry("semantics", Kind::Map(semantics)));
        }
        read_native(name, top, vec![scalar("type", "any")])
    };
    let (contract, refused) = accepted(own_keys(meta), read);
    let mut contract = contract.unwrap_or_else(|| builder::contract(Table { name: name.into(), ..Table::default() }));
    refused.into_iter().for_each(|(what, why)| contract.leave_out(what, why));
    // dbt's own documentation suggests `meta.owner`.
    if contract.owner == Owner::default() {
        contract.owner.team = prose(meta.and_then(|meta| meta.get("owner")).and_then(Node::text));
    }
    contract
}

/// `typed`, which has what `data_type` says, with the keys of its `meta`.
pub fn column(typed: Column, meta: Option<&Node>) -> Column {
    let keys = own_keys(meta);
    if keys.is_empty() {
        return typed;
    }
    let has_own_type = keys.iter().any(|entry| entry.key == "type");
    let read = |mut keys: Vec<Entry>| {
        if keys.iter().all(|entry| entry.key != "type") {
            let own = own_keys(meta).iter().find(|entry| entry.key == "type");
            keys.push(own.cloned().unwrap_or_else(|| scalar("type", &typed.domain.ty.to_string())));
        }
        Ok(read_native("t", Vec::new(), keys)?.tables.swap_remove(0).columns.swap_remove(0))
    };
    let (described, refused) = accepted(keys, read);
    let mut column = match described {
        None => typed,
        Some(column) if has_own_type => Column { name: typed.name, ..column },
        Some(mut column) => {
            column.domain.max_length = column.domain.max_length.into_iter().chain(typed.domain.max_length).min();
            column.domain.format = column.domain.format.or(typed.domain.format);
            column.domain.allowed = column.domain.allowed.or(typed.domain.allowed);
            column.metadata.extend(typed.metadata);
            if column.children().next().is_none() {
                (column.items, column.keys, column.fields) = (typed.items, typed.keys, typed.fields);
            }
            Column { name: typed.name, ..column }
        }
    };
    refused.into_iter().for_each(|(what, why)| column.leave_out(what, why));
    column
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

/// What `read` makes of the keys that it accepts, and each other key with why it was refused.
fn accepted<T>(keys: &[Entry], read: impl Fn(Vec<Entry>) -> Result<T, String>) -> (Option<T>, Vec<(String, String)>) {
    let (mut kept, mut refused) = (Vec::new(), Vec::new());
    for key in keys {
        let mut key = key.clone();
        unescape(&mut key.value);
        match read([kept.clone(), vec![key.clone()]].concat()) {
            Ok(_) => kept.push(key),
            Err(why) => refused.push((format!("`meta.contract.{}`", key.key), why)),
        }
    }
    (read(kept).ok(), refused)
}

fn unescape(node: &mut Node) {
    match &mut node.kind {
        Kind::Scalar { text, .. } => *text = jinja::literal(text).unwrap_or_else(|| text.clone()),
        Kind::List(items) => items.iter_mut().for_each(unescape),
        Kind::Map(entries) => entries.iter_mut().for_each(|entry| unescape(&mut entry.value)),
        Kind::Null { .. } => {}
    }
    // The native reader would look a bare `NULL` up in the text, which it is not given.
    node.span = Span::START;
}

/// Reads a contract of one column, or gives its first mistake.
fn read_native(name: &str, mut top: Vec<Entry>, mut column: Vec<Entry>) -> Result<Contract, String> {
    column.insert(0, scalar("name", "\0"));
    let schema = Kind::List(vec![Node { kind: Kind::Map(column), span: Span::START }]);
    top.extend([scalar("dataset", name), entry("schema", schema)]);
    let mut diagnostics = Diagnostics::new(Arc::new(Source { name: String::new(), text: String::new() }));
    let contract = native::read(&Node { kind: Kind::Map(top), span: Span::START }, &mut diagnostics);
    match diagnostics.findings.into_iter().find(|finding| finding.level == Level::Error) {
        Some(mistake) => Err(mistake.message),
        None => contract.ok_or_else(String::new),
    }
}

fn entry(key: &str, kind: Kind) -> Entry {
    Entry { key: key.into(), key_span: Span::START, value: Node { kind, span: Span::START } }
}

fn scalar(key: &str, text: &str) -> Entry {
    entry(key, Kind::Scalar { text: text.into(), quoted: true })
}
