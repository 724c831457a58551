//! A few of a rule's failing values, spelt as the local engine spells them.

use super::connection::Row;
use super::measure::Run;
use crate::contract::checklist::{RuleKind, SlotId, TableRule};
use crate::contract::{Type, Value, Zone};
use crate::diagnostics::error::Result;
use crate::diagnostics::text::REDACTED;
use crate::engine::outcome::{Case, Tally};
use crate::interchange::sql::plan::{Compiler, Count, CountKind, DATA, key_name};
use crate::interchange::sql::scans::{lookup, none_null};

impl Run<'_> {
    /// The tally of a rule that has so many failures. `bad_cell` is what to show in place of the values that it reads.
    pub fn failures(&self, rule: &TableRule, count: &Count, failures: u64, bad_cell: Option<&str>) -> Result<Tally> {
        let (compiler, slots) = (self.compiler, rule.kind.reads());
        let wanted = failures.min(self.options.max_cases as u64);
        let cases = if matches!(rule.kind, RuleKind::NotNull(slot) if compiler.is_nan(slot).is_none()) {
            vec![Case::default(); wanted as usize]
        } else if wanted == 0 || (rule.sensitive && !self.options.show_sensitive) {
            // Classified values stay where they are.
            vec![Case::of(REDACTED); wanted as usize]
        } else if slots.is_empty() {
            vec![Case::of("{}"); wanted as usize]
        } else {
            let shown: Vec<String> = match bad_cell {
                Some(cell) => vec![cell.into()],
                None => slots.iter().map(|&slot| printable(compiler, slot)).collect(),
            };
            let rows = self.ask(&query(compiler, &shown, count, wanted))?;
            let case = |mut cells: Row| match bad_cell {
                Some(_) => Case { value: cells.pop().flatten(), ..Case::default() },
                None => case(compiler, rule, cells),
            };
            rows.map_err(|refusal| self.stopped(Some(rule), refusal))?.into_iter().map(case).collect()
        };
        Ok(Tally { failures, cases, ..Tally::default() })
    }
}

/// A table has no first rows, so the examples are the least by their text. That makes every run alike.
fn query(compiler: &Compiler, shown: &[String], count: &Count, wanted: u64) -> String {
    let (dialect, limit) = (compiler.dialect, wanted.min(i32::MAX as u64));
    let names: Vec<String> = (0..shown.len()).map(|position| format!("cvc_shown_{position}")).collect();
    let shown = shown.iter().zip(&names).map(|(value, name)| format!("{} AS {name}", dialect.exact_text(value)));
    let from = dialect.unnested(DATA, &count.lists);
    let failing = match &count.kind {
        CountKind::Where(condition) => format!("WHERE {condition}"),
        CountKind::Orphans { key, target } => {
            let (join, orphaned) = lookup(key, target, 0);
            format!("{join} WHERE {orphaned}")
        }
        CountKind::Copies(key) | CountKind::Surplus(key) | CountKind::SurplusWithNulls(key) => {
            let parts = key.iter().enumerate().map(|(position, part)| format!("{part} AS {}", key_name(position)));
            let parts = format!("SELECT {} FROM {from} WHERE {}", parts.collect::<Vec<_>>().join(", "), none_null(key));
            let keys = (0..key.len()).map(key_name).collect::<Vec<_>>().join(", ");
            let repeated = format!(
                "SELECT {keys} FROM ({parts}) AS cvc_parts GROUP BY {keys} HAVING count(*) > 1 ORDER BY {keys} LIMIT {limit}"
            );
            let (join, is_single) = lookup(key, &repeated, 0);
            format!("{join} WHERE {} AND NOT ({is_single})", none_null(key))
        }
    };
    let order: Vec<String> = names.iter().map(|name| format!("{name} NULLS LAST")).collect();
    let shown = shown.collect::<Vec<_>>().join(", ");
    format!("SELECT {shown} FROM {from} {failing} ORDER BY {} LIMIT {limit}", order.join(", "))
}

fn case(compiler: &Compiler, rule: &TableRule, cells: Row) -> Case {
    let slots = rule.kind.reads();
    let mut values = slots.iter().zip(cells).map(|(&slot, text)| text.map(|text| read(&text, compiler.type_at(slot))));
    if slots.len() == 1 && !matches!(rule.kind, RuleKind::Row(..)) {
        return Case { value: values.next().flatten().map(|value| value.to_string()), ..Case::default() };
    }
    let paths = slots.iter().map(|&slot| serde_json::Value::from(compiler.list.slots[slot].path.as_str()));
    let entries: Vec<String> = paths.zip(values).map(|(path, value)| format!("{path}:{}", json(value))).collect();
    Case::of(format!("{{{}}}", entries.join(",")))
}

/// A slot's value, in a form whose text [`read`] understands.
fn printable(compiler: &Compiler, slot: SlotId) -> String {
    let (dialect, value) = (compiler.dialect, compiler.value(slot));
    match compiler.type_at(slot) {
        Type::Duration => dialect.micros_of_interval(&value),
        Type::Binary => dialect.hex(&value),
        Type::List | Type::Struct | Type::Map => dialect.json_text(&value),
        _ => value,
    }
}

/// Reads an engine's text for a value. Binary data is hexadecimal, and a duration is in microseconds.
pub fn read(text: &str, ty: Type) -> Value {
    let byte = |pair: &[u8]| u8::from_str_radix(std::str::from_utf8(pair).ok()?, 16).ok();
    match (ty, Value::parse(text, ty, Zone::UTC)) {
        (Type::Binary, _) => Value::Binary(text.as_bytes().chunks(2).filter_map(byte).collect()),
        (Type::Duration, _) if let Ok(micros) = text.parse::<i128>() => Value::Duration(micros * 1000),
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
