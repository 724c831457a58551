//! `servicelevels`. Freshness and latency become rules where they name timestamps, and the rest are kept as text.

use serde_json::Value;

use super::{custom_properties, entries};
use crate::contract::temporal::SECOND;
use crate::contract::{Contract, Type, duration};
use crate::interchange::import::builder::{LeaveOut, Strictness, add_row_check, sql_name};
use crate::interchange::odcs::LATENCY;
use crate::interchange::odcs::element::{is_set, text};
use crate::interchange::yaml::write::Keys;
use crate::interchange::yaml::{Entry, Node};

/// The keys that may hold what a service level promises, the most exact first.
const PROMISES: [&str; 7] = ["percentage", "threshold", "period", "interval", "cron", "time", "description"];

pub fn add(root: &Node, contract: &mut Contract) {
    let mut in_words = Vec::new();
    for Entry { key, value: level, .. } in entries(root, "servicelevels") {
        let (added, name) = match key.as_str() {
            // ODCS would read either name as a freshness that can be checked.
            "freshness" => (freshness(level, contract), "dataFreshness"),
            "latency" => (latency(level, contract), "processingTime"),
            "availability" => {
                in_words.push(as_odcs("generalAvailability", level));
                continue;
            }
            other => {
                in_words.push(as_odcs(other, level));
                continue;
            }
        };
        if let Err(why) = added {
            contract.leave_out(format!("the {key} as a rule"), format!("{why}, so it is kept as text"));
            in_words.push(as_odcs(name, level));
        }
    }
    if !in_words.is_empty() {
        contract.metadata.insert("slaProperties".into(), in_words.into());
    }
}

fn threshold(level: &Node) -> Result<i128, String> {
    let length = text(level, "threshold").and_then(duration::parse).filter(|length| *length > 0);
    length.ok_or_else(|| "its `threshold` is no fixed length of time".into())
}

/// The position of the table, and the name of the column, that `key` names as `model.field` or `field`.
fn timestamp(level: &Node, key: &str, contract: &Contract) -> Result<(usize, String), String> {
    let written = text(level, key).ok_or_else(|| format!("it has no `{key}`"))?;
    let found = contract.tables.iter().enumerate().find_map(|(position, table)| {
        let qualified = written.strip_prefix(&format!("{}.", table.name));
        let column = table.column(qualified.or((contract.tables.len() == 1).then_some(written))?)?;
        matches!(column.domain.ty, Type::Date | Type::Timestamp).then(|| (position, column.name.clone()))
    });
    found.ok_or_else(|| format!("`{written}` is no date or timestamp of a model"))
}

fn freshness(level: &Node, contract: &mut Contract) -> Result<(), String> {
    let (max_age, (position, column)) = (threshold(level)?, timestamp(level, "timestampField", contract)?);
    let table = &mut contract.tables[position];
    (table.sla.freshness, table.sla.freshness_column) = (Some(max_age), Some(column));
    if let Some(description) = text(level, "description") {
        table.metadata.insert(LATENCY.into(), Keys::default().put("description", description).done());
    }
    Ok(())
}

/// Latency is the time from a row's event to its processing, which says nothing about the age of the newest row.
fn latency(level: &Node, contract: &mut Contract) -> Result<(), String> {
    let seconds = threshold(level)? / SECOND;
    let (position, source) = timestamp(level, "sourceTimestampField", contract)?;
    let (same, processed) = timestamp(level, "processedTimestampField", contract)?;
    if position != same {
        return Err("its two timestamps are in different models".into());
    }
    let table = &mut contract.tables[position];
    let interval = if seconds % 3600 == 0 { format!("{} hours", seconds / 3600) } else { format!("{seconds} seconds") };
    let condition = format!("{} <= {} + INTERVAL '{interval}'", sql_name(&processed), sql_name(&source));
    add_row_check(table, "latency", &condition, &Strictness::default());
    if let Some(check) = table.checks.last_mut().filter(|check| check.name == "latency") {
        check.description = text(level, "description").map(Into::into);
    }
    Ok(())
}

/// An entry of ODCS's `slaProperties`.
fn as_odcs(property: &str, level: &Node) -> Value {
    let promise = PROMISES.into_iter().find(|key| text(level, key).is_some()).unwrap_or_default();
    let value = if is_set(level, "unlimited") { Some("unlimited") } else { text(level, promise).or(level.text()) };
    let rest = level.entries().iter().filter(|entry| entry.key != promise && entry.key != "description");
    Keys::default()
        .put("property", property)
        .put("value", value.unwrap_or("not stated"))
        .put("description", text(level, "description").filter(|description| Some(*description) != value))
        .put("customProperties", custom_properties(rest))
        .done()
}
