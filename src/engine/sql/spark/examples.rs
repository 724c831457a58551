//! A few of a rule's failing values, spelt as the local engine spells them.

use super::cluster::Cluster;
use crate::contract::checklist::{RuleKind, SlotId, TableRule};
use crate::contract::{Type, Value, Zone};
use crate::diagnostics::error::Result;
use crate::diagnostics::text::REDACTED;
use crate::engine::outcome::{Case, RunOptions};
use crate::interchange::sql::plan::{Compiler, Count, CountKind, DATA, key_name};
use crate::interchange::sql::scans::{lookup, none_null};

/// A table has no first rows, so the examples are the least by their text. That makes every run alike.
pub fn fetch(
    cluster: &Cluster,
    compiler: &Compiler,
    rule: &TableRule,
    count: &Count,
    wanted: u64,
    terms: &RunOptions,
) -> Result<Vec<Case>> {
    let slots = rule.kind.reads();
    let is_one_value = slots.len() == 1 && !matches!(rule.kind, RuleKind::Row(..));
    let can_be_only_null = matches!(rule.kind, RuleKind::NotNull(slot) if compiler.is_nan(slot).is_none());
    let without_asking = match () {
        _ if can_be_only_null => Some(Case::default()),
        // Classified values stay on the cluster.
        _ if wanted == 0 || (rule.sensitive && !terms.show_sensitive) => Some(Case::of(REDACTED)),
        _ if slots.is_empty() => Some(Case::of("{}")),
        _ => None,
    };
    if let Some(case) = without_asking {
        return Ok(vec![case; wanted as usize]);
    }
    let case = |cells: Vec<Option<String>>| {
        let mut values =
            slots.iter().zip(cells).map(|(&slot, text)| text.map(|text| read(&text, compiler.type_at(slot))));
        if is_one_value {
            return Case { value: values.next().flatten().map(|value| value.to_string()), ..Case::default() };
        }
        let paths = slots.iter().map(|&slot| serde_json::Value::from(compiler.list.slots[slot].path.as_str()));
        let entries: Vec<String> = paths.zip(values).map(|(path, value)| format!("{path}:{}", json(value))).collect();
        Case::of(format!("{{{}}}", entries.join(",")))
    };
    Ok(cluster.rows(query(compiler, slots, count, wanted))?.into_iter().map(case).collect())
}

fn query(compiler: &Compiler, slots: &[SlotId], count: &Count, wanted: u64) -> String {
    let names: Vec<String> = (0..slots.len()).map(|position| format!("cvc_shown_{position}")).collect();
    let texts = || slots.iter().map(|&slot| as_text(compiler, slot)).zip(&names);
    let shown = texts().map(|(text, name)| format!("{text} AS {name}")).collect::<Vec<_>>().join(", ");
    let (names_listed, from) = (names.join(", "), compiler.dialect.unnested(DATA, &count.lists));
    let failing = match &count.kind {
        CountKind::Where(condition) => format!("SELECT {shown} FROM {from} WHERE {condition}"),
        CountKind::Orphans { key, target } => {
            let (join, orphaned) = lookup(key, target, 0);
            format!("SELECT {shown} FROM {from} {join} WHERE {orphaned}")
        }
        // Only the repeated keys are spelt out, and each is then shown once for each copy.
        CountKind::Copies(key) | CountKind::Surplus(key) | CountKind::SurplusWithNulls(key) => {
            let stored = key.iter().enumerate().map(|(position, part)| format!("{part} AS {}", key_name(position)));
            let keys: Vec<String> = (0..key.len()).map(key_name).collect();
            let repeated = format!(
                "SELECT {}, count(*) AS copies FROM {from} WHERE {} GROUP BY {} HAVING count(*) > 1",
                stored.collect::<Vec<_>>().join(", "),
                none_null(key),
                keys.join(", ")
            );
            let spelt = slots
                .iter()
                .zip(keys)
                .zip(&names)
                .map(|((&slot, key), name)| format!("{} AS {name}", spell(compiler, slot, &key)));
            format!(
                "SELECT {}, explode(sequence(1, least(copies, {wanted}))) FROM ({repeated})",
                spelt.collect::<Vec<_>>().join(", ")
            )
        }
    };
    format!("SELECT {names_listed} FROM ({failing}) ORDER BY {names_listed} LIMIT {}", wanted.min(i32::MAX as u64))
}

fn as_text(compiler: &Compiler, slot: SlotId) -> String {
    spell(compiler, slot, &compiler.reach(slot).stored)
}

/// Text that [`read`] understands.
fn spell(compiler: &Compiler, slot: SlotId, stored: &str) -> String {
    let dialect = compiler.dialect;
    match compiler.type_at(slot) {
        Type::Timestamp => dialect.cast_to_text(&dialect.utc(stored, compiler.list.slots[slot].zone)),
        Type::Duration => format!("CAST(CAST(CAST({stored} AS INTERVAL SECOND) AS DECIMAL(38,6)) AS STRING) || 's'"),
        Type::Binary => format!("hex({stored})"),
        Type::List | Type::Struct | Type::Map => format!("to_json({stored}, map('ignoreNullFields', 'false'))"),
        _ => dialect.cast_to_text(stored),
    }
}

fn read(text: &str, ty: Type) -> Value {
    let byte = |pair: &[u8]| u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok();
    match (ty, Value::parse(text, ty, Zone::UTC)) {
        (Type::Binary, _) => Value::Binary(text.as_bytes().chunks(2).filter_map(byte).collect()),
        (Type::Decimal(Some(digits)), Some(Value::Exact(number))) => {
            Value::Exact(number.with_scale(digits.scale.into()))
        }
        (Type::Decimal(None) | Type::Number, Some(Value::Exact(number))) => Value::Exact(number.normalized()),
        (_, value) => value.unwrap_or_else(|| Value::Text(text.into())),
    }
}

/// JSON has no NaN or infinity, so those are strings.
fn json(value: Option<Value>) -> String {
    match value {
        None => "null".into(),
        Some(Value::Float(float)) if float.is_finite() => Value::Float(float).to_string(),
        Some(value @ (Value::Boolean(_) | Value::Exact(_) | Value::Nested(_))) => value.to_string(),
        Some(value) => serde_json::Value::from(value.to_string()).to_string(),
    }
}
