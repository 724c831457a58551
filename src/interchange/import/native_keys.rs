//! Keys of a native contract inside another format, such as dbt's `meta.contract`. The native reader reads them.

use std::collections::HashSet;
use std::sync::Arc;

use super::builder::{self, LeaveOut};
use super::sql::SourceDialect;
use crate::contract::checklist::{Checklist, RuleKind};
use crate::contract::diagnostics::Diagnostics;
use crate::contract::domain::Domain;
use crate::contract::{Column, Contract, Step, Table};
use crate::diagnostics::finding::{Level, Source, Span};
use crate::interchange::native;
use crate::interchange::sql::plan::{Compiler, Count, CountKind, RulePlan};
use crate::interchange::sql::{self, Dialect};
use crate::interchange::yaml::{Entry, Node, NodeKind};

/// The keys that a native contract has under `semantics`, and that stand at the top here.
const SEMANTICS: [&str; 3] = ["grain", "late_arrival", "timezone"];

const OUT_OF_DATE: &str = "the SQL that `cvc export` wrote for it has been changed or removed, and the SQL counts";

/// The dialect that `cvc export` wrote these keys for. Keys that a person wrote have none.
pub fn exported_for(keys: &[Entry]) -> Option<SourceDialect> {
    SourceDialect::parse(keys.iter().find(|entry| entry.key == "dialect")?.value.text()?).ok()
}

/// The contract that the keys describe. Its one table has no columns yet.
pub fn contract(name: &str, keys: &[Entry]) -> Contract {
    let read = |keys: Vec<Entry>| {
        let (semantics, mut top): (Vec<_>, Vec<_>) =
            keys.into_iter().partition(|it| SEMANTICS.contains(&it.key.as_str()));
        if !semantics.is_empty() {
            top.push(entry("semantics", NodeKind::Map(semantics)));
        }
        read_native(name, top, vec![scalar("type", "any")])
    };
    let own = keys.iter().filter(|entry| !["dialect", "columns"].contains(&entry.key.as_str()));
    let (contract, refused) = accepted(own, read);
    let mut contract = contract.unwrap_or_else(|| builder::contract(Table { name: name.into(), ..Table::default() }));
    contract.tables.iter_mut().for_each(|table| table.columns.clear());
    refused.into_iter().for_each(|(what, why)| contract.leave_out(what, why));
    contract
}

/// `declared`, which has what the other format says of the column, with its native keys.
pub fn column(declared: Column, keys: &[Entry]) -> Column {
    if keys.is_empty() {
        return declared;
    }
    let own_type = keys.iter().find(|entry| entry.key == "type");
    let ty = own_type.cloned().unwrap_or_else(|| scalar("type", &declared.domain.ty.to_string()));
    let read = |keys: Vec<Entry>| {
        let mut contract = read_native("t", Vec::new(), [vec![ty.clone()], keys].concat())?;
        contract.tables.pop().and_then(|mut table| table.columns.pop()).ok_or_else(String::new)
    };
    let (described, refused) = accepted(keys.iter().filter(|entry| entry.key != "type"), read);
    let mut column = match described {
        None => declared,
        Some(mut column) => {
            if own_type.is_none() {
                keep_rules_of_type(&mut column, declared.clone());
            }
            column.nullable &= declared.nullable;
            column.description = declared.description.or(column.description);
            Column { name: declared.name, ..column }
        }
    };
    refused.into_iter().for_each(|(what, why)| column.leave_out(what, why));
    column
}

/// What a type such as `varchar(20)` or `enum('a')` says beyond its name.
fn keep_rules_of_type(column: &mut Column, declared: Column) {
    let Domain { max_length, format, allowed, minimum, maximum, .. } = declared.domain;
    let own = &mut column.domain;
    own.max_length = own.max_length.into_iter().chain(max_length).min();
    own.format = own.format.or(format);
    own.allowed = own.allowed.take().or(allowed);
    (own.minimum, own.maximum) = (own.minimum.take().or(minimum), own.maximum.take().or(maximum));
    column.default = declared.default.or(column.default.take());
    column.metadata.extend(declared.metadata);
    if column.children().next().is_none() {
        (column.items, column.keys, column.fields) = (declared.items, declared.keys, declared.fields);
    }
}

/// Compares the rules that an export carried with the `conditions` beside them, each of which a failing row meets.
/// A rule whose condition is gone is taken out. Gives the conditions that the remaining rules already state.
pub fn reconcile(table: &mut Table, dialect: SourceDialect, conditions: &HashSet<String>) -> HashSet<String> {
    for (owner, condition) in exported_conditions(table, dialect) {
        match owner {
            _ if conditions.contains(&condition) => {}
            Owner::Check(name) => {
                table.checks.retain(|check| check.name != name);
                table.leave_out(format!("the check `{name}` as it was written"), OUT_OF_DATE);
            }
            Owner::Column(path) => table.columns.iter_mut().for_each(|column| clear_rules(column, "", &path)),
            Owner::Type => {}
        }
    }
    exported_conditions(table, dialect).into_iter().map(|(_, condition)| condition).collect()
}

/// What a condition was written for.
enum Owner {
    Check(String),
    /// A rule on the values at this path.
    Column(String),
    Type,
}

/// Each as [`SourceDialect::respaced`] gives it.
fn exported_conditions(table: &Table, source: SourceDialect) -> Vec<(Owner, String)> {
    let dialect: Dialect = match source {
        SourceDialect::DuckDb => sql::DUCKDB,
        SourceDialect::Spark => sql::SPARK,
        _ => sql::POSTGRES,
    };
    let (list, no_relations) = (Checklist::new(table), |_: &str| Err(String::new()));
    let compiler = Compiler { stored_as_declared: true, ..Compiler::new(dialect, &list, &no_relations) };
    let mut conditions = Vec::new();
    for rule in &list.rules {
        if let Ok(RulePlan::Failures(count) | RulePlan::StoredType(_, Some(count))) = compiler.plan(rule)
            && let Count { lists, kind: CountKind::Where(fails) } = count
            && lists.is_empty()
        {
            let owner = match rule.kind {
                RuleKind::Row(..) => Owner::Check(rule.name.clone()),
                RuleKind::Value(slot, _) => Owner::Column(list.slots[slot].path.clone()),
                _ => Owner::Type,
            };
            conditions.push((owner, source.respaced(&fails)));
        }
    }
    conditions
}

fn clear_rules(column: &mut Column, parent: &str, wanted: &str) {
    let path = Step::Field.path(parent, &column.name);
    if path == wanted {
        column.domain = Domain { ty: column.domain.ty, ..Domain::default() };
        column.leave_out("its rules as they were written", OUT_OF_DATE);
    }
    column.fields.iter_mut().for_each(|field| clear_rules(field, &path, wanted));
}

/// What `read` makes of the keys that it accepts, and each other key with why it was refused.
fn accepted<'a, T>(
    keys: impl Iterator<Item = &'a Entry>,
    read: impl Fn(Vec<Entry>) -> Result<T, String>,
) -> (Option<T>, Vec<(String, String)>) {
    let (mut kept, mut refused) = (Vec::new(), Vec::new());
    for key in keys {
        let mut key = key.clone();
        forget_places(&mut key.value);
        match read([kept.clone(), vec![key.clone()]].concat()) {
            Ok(_) => kept.push(key),
            Err(why) => refused.push((format!("the contract key `{}`", key.key), why)),
        }
    }
    let whole = read(kept).map_err(|why| refused.push(("the contract keys".into(), why)));
    (whole.ok(), refused)
}

/// The native reader may look a place up in its text, and here it has none.
fn forget_places(node: &mut Node) {
    node.span = Span::START;
    match &mut node.kind {
        NodeKind::List(items) => items.iter_mut().for_each(forget_places),
        NodeKind::Map(entries) => entries.iter_mut().for_each(|entry| forget_places(&mut entry.value)),
        NodeKind::Scalar { .. } | NodeKind::Null { .. } => {}
    }
}

/// Reads a contract of one column, or gives its first mistake.
fn read_native(name: &str, mut top: Vec<Entry>, mut column: Vec<Entry>) -> Result<Contract, String> {
    column.insert(0, scalar("name", "\0"));
    let schema = NodeKind::List(vec![Node { kind: NodeKind::Map(column), span: Span::START }]);
    top.extend([scalar("dataset", name), entry("schema", schema)]);
    let mut diagnostics = Diagnostics::new(Arc::new(Source { name: String::new(), text: String::new() }));
    let contract = native::read(&Node { kind: NodeKind::Map(top), span: Span::START }, &mut diagnostics);
    match diagnostics.findings.into_iter().find(|finding| finding.level == Level::Error) {
        Some(mistake) => Err(mistake.message),
        None => contract.ok_or_else(String::new),
    }
}

fn entry(key: &str, kind: NodeKind) -> Entry {
    Entry { key: key.into(), key_span: Span::START, value: Node { kind, span: Span::START } }
}

fn scalar(key: &str, text: &str) -> Entry {
    entry(key, NodeKind::Scalar { text: text.into(), quoted: true })
}
