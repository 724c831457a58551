//! The native keys that a dbt or DDL export carries along, so that `cvc import` gives the contract back.
//!
//! They are what the target has no word for, and the rules whose SQL no longer shows how they were written.

use serde_json::Value;

use super::native;
use super::sql::Dialect;
use super::yaml::write::Keys;
use crate::contract::checklist::{RuleKind, TableRule};
use crate::contract::domain::ValueRule;
use crate::contract::{CheckKind, Column, Contract, Table, Type};

/// What starts each line of the comment in which DDL carries the keys.
pub const COMMENT_MARK: &str = " cvc: ";

/// The keys of a column that the target states in its own way, or else names as left out.
const STATED_KEYS: &str = "name type nullable unique references minimum exclusive_minimum maximum exclusive_maximum \
    multiple_of allowed_values forbidden_values pattern min_length max_length min_items max_items unique_items";

pub struct Carried {
    pub contract: Keys,
    /// In the order of the table's columns.
    pub columns: Vec<Keys>,
}

/// `conditions` are the rules that the export has written as SQL.
pub fn carried(contract: &Contract, table: &Table, dialect: Dialect, conditions: &[&TableRule]) -> Carried {
    let mut whole = native::write::keys(contract, table, &mut Vec::new());
    let mut top = Keys::default();
    top.put("dialect", dialect.to_string().to_lowercase()).put("version", whole.take("contract_version"));
    top.0.extend(map(whole.take("semantics")).0.into_iter().filter(|(key, _)| key != "primary_key"));
    let is_carried = |written: &Value| {
        let name = written.as_str().or(written["name"].as_str()).unwrap_or_default();
        table.checks.iter().any(|check| check.name == name && matches!(check.kind, CheckKind::Prose(_)))
            || conditions.iter().any(|rule| rule.name == name && matches!(rule.kind, RuleKind::Row(..)))
    };
    let checks: Value = list(whole.take("quality_checks")).into_iter().filter(is_carried).collect();
    let written_columns = list(whole.take("schema"));
    whole.0.retain(|key, _| !["dataset", "unique", "references"].contains(&key.as_str()));
    top.0.extend(whole.0);
    top.put("quality_checks", checks);

    let mut columns = Vec::new();
    for (position, (column, written)) in table.columns.iter().zip(written_columns).enumerate() {
        let mut kept: Vec<&str> = Vec::from_iter((!has_own_type(column, dialect)).then_some("type"));
        for rule in conditions {
            match rule.kind {
                RuleKind::Value(slot, rule) if slot.index() == position && !reads_back(rule, column.domain.ty) => {
                    kept.push(rule.key());
                    kept.extend(matches!(rule, ValueRule::ItemCount(..)).then_some("max_items"));
                }
                _ => {}
            }
        }
        let is_stated = |key: &str| {
            STATED_KEYS.split_whitespace().any(|stated| stated == key)
                || key == "format" && column.domain.format.is_some()
        };
        let mut keys = map(Some(written));
        keys.0.retain(|key, _| !is_stated(key) || kept.contains(&key.as_str()));
        columns.push(keys);
    }
    Carried { contract: top, columns }
}

/// Whether the engine's name for the column's type stands for no other type.
fn has_own_type(column: &Column, dialect: Dialect) -> bool {
    match column.domain.ty {
        Type::Any | Type::Number | Type::Decimal(None) | Type::Time | Type::Duration => false,
        ty => !ty.is_nested() && column.timestamp_kind.is_none() && dialect.stand_in(ty) == ty,
    }
}

/// Whether the rule's SQL is a plain comparison of the column with the contract's own values.
fn reads_back(rule: ValueRule, ty: Type) -> bool {
    match rule {
        ValueRule::Length(..) => true,
        ValueRule::Pattern(_) | ValueRule::Format(_) | ValueRule::MultipleOf(_) => false,
        _ => matches!(ty, Type::String | Type::Boolean | Type::Integer { .. } | Type::Decimal(Some(_)) | Type::Date),
    }
}

fn map(value: Option<Value>) -> Keys {
    if let Some(Value::Object(keys)) = value { Keys(keys) } else { Keys::default() }
}

fn list(value: Option<Value>) -> Vec<Value> {
    if let Some(Value::Array(items)) = value { items } else { Vec::new() }
}
