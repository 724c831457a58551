//! The rules on a single value. [`ValueRule::admits`] is their definition, which every engine must match.

use std::cmp::Ordering;
use std::collections::HashSet;

use bigdecimal::Zero;

use crate::contract::{Literal, Pattern, StringFormat, Value};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum ValueRule<'a> {
    Minimum(&'a Literal),
    ExclusiveMinimum(&'a Literal),
    Maximum(&'a Literal),
    ExclusiveMaximum(&'a Literal),
    MultipleOf(&'a Literal),
    Allowed(&'a [Literal]),
    Forbidden(&'a [Literal]),
    Pattern(&'a Pattern),
    Length(Option<u64>, Option<u64>),
    Format(StringFormat),
    ItemCount(Option<u64>, Option<u64>),
    UniqueItems,
}

impl ValueRule<'_> {
    pub fn admits(&self, value: &Value) -> bool {
        let order = |bound: &Literal| value.compare(&bound.value);
        let among = |members: &[Literal]| {
            members
                .iter()
                .any(|member| order(member) == Some(Ordering::Equal) || (value.is_nan() && member.value.is_nan()))
        };
        let within = |size: usize, min: Option<u64>, max: Option<u64>| {
            (min.unwrap_or(0)..=max.unwrap_or(u64::MAX)).contains(&(size as u64))
        };
        match (*self, value) {
            (Self::Minimum(bound), _) => order(bound).is_some_and(Ordering::is_ge),
            (Self::ExclusiveMinimum(bound), _) => order(bound).is_some_and(Ordering::is_gt),
            (Self::Maximum(bound), _) => order(bound).is_some_and(Ordering::is_le),
            (Self::ExclusiveMaximum(bound), _) => order(bound).is_some_and(Ordering::is_lt),
            (Self::MultipleOf(step), _) => value
                .as_exact()
                .zip(step.value.as_exact())
                .is_some_and(|(value, step)| !step.is_zero() && (value % step).is_zero()),
            (Self::Allowed(members), _) => among(members),
            (Self::Forbidden(members), _) => !among(members),
            (Self::Pattern(pattern), Value::Text(text)) => pattern.regex.is_match(text),
            (Self::Format(format), Value::Text(text)) => format.matches(text),
            (Self::Length(min, max), Value::Text(text)) => within(text.chars().count(), min, max),
            (Self::Length(min, max), Value::Binary(bytes)) => within(bytes.len(), min, max),
            (Self::ItemCount(min, max), Value::Nested(serde_json::Value::Array(items))) => {
                within(items.len(), min, max)
            }
            (Self::ItemCount(min, max), Value::Nested(serde_json::Value::Object(entries))) => {
                within(entries.len(), min, max)
            }
            (Self::UniqueItems, Value::Nested(serde_json::Value::Array(items))) => {
                let mut seen = HashSet::new();
                items.iter().all(|item| item.is_null() || seen.insert(by_value(item)))
            }
            (Self::Pattern(_) | Self::Format(_) | Self::Length(..) | Self::ItemCount(..) | Self::UniqueItems, _) => {
                false
            }
        }
    }

    /// The check's name in reports, which is Pandera's where Pandera has one.
    pub fn name(&self) -> String {
        let limit = |limit: &Option<u64>| limit.map_or("None".into(), |limit| limit.to_string());
        match self {
            Self::Minimum(bound) => format!("greater_than_or_equal_to({})", bound.text),
            Self::ExclusiveMinimum(bound) => format!("greater_than({})", bound.text),
            Self::Maximum(bound) => format!("less_than_or_equal_to({})", bound.text),
            Self::ExclusiveMaximum(bound) => format!("less_than({})", bound.text),
            Self::MultipleOf(step) => format!("multiple_of({})", step.text),
            Self::Allowed(members) => format!("isin({})", python_list(members)),
            Self::Forbidden(members) => format!("notin({})", python_list(members)),
            Self::Pattern(pattern) => format!("str_matches('{}')", pattern.text),
            Self::Length(min, max) => format!("str_length({}, {})", limit(min), limit(max)),
            Self::Format(format) => format!("format('{}')", format.name()),
            Self::ItemCount(min, max) => format!("list_length({}, {})", limit(min), limit(max)),
            Self::UniqueItems => "unique_items".into(),
        }
    }

    /// The contract key that declares it.
    pub fn key(&self) -> &'static str {
        match self {
            Self::Minimum(_) => "minimum",
            Self::ExclusiveMinimum(_) => "exclusive_minimum",
            Self::Maximum(_) => "maximum",
            Self::ExclusiveMaximum(_) => "exclusive_maximum",
            Self::MultipleOf(_) => "multiple_of",
            Self::Allowed(_) => "allowed_values",
            Self::Forbidden(_) => "forbidden_values",
            Self::Pattern(_) => "pattern",
            Self::Length(None, _) => "max_length",
            Self::Length(..) => "min_length",
            Self::Format(_) => "format",
            Self::ItemCount(None, _) => "max_items",
            Self::ItemCount(..) => "min_items",
            Self::UniqueItems => "unique_items",
        }
    }

    /// As a contract would say it: `minimum: 5`.
    pub fn describe(&self) -> String {
        let key = self.key();
        match self {
            Self::Minimum(at)
            | Self::ExclusiveMinimum(at)
            | Self::Maximum(at)
            | Self::ExclusiveMaximum(at)
            | Self::MultipleOf(at) => format!("{key}: {}", at.text),
            Self::Allowed(members) | Self::Forbidden(members) => format!("{key}: {}", python_list(members)),
            Self::Pattern(pattern) => format!("{key}: {}", pattern.text),
            Self::Format(format) => format!("{key}: {}", format.name()),
            Self::Length(Some(min), Some(max)) => format!("{key}: {min}, max_length: {max}"),
            Self::ItemCount(Some(min), Some(max)) => format!("{key}: {min}, max_items: {max}"),
            Self::Length(min, max) | Self::ItemCount(min, max) => format!("{key}: {}", min.or(*max).unwrap_or(0)),
            Self::UniqueItems => format!("{key}: true"),
        }
    }
}

/// JSON in which equal numbers are spelt alike, since serde_json tells 1 from 1.0.
fn by_value(json: &serde_json::Value) -> serde_json::Value {
    use serde_json::Value::{Array, Number, Object};
    match json {
        Number(number) => match number.as_f64() {
            Some(float) if number.is_f64() && float == (float as i64) as f64 => (float as i64).into(),
            _ => json.clone(),
        },
        Array(items) => items.iter().map(by_value).collect(),
        Object(entries) => Object(entries.iter().map(|(key, value)| (key.clone(), by_value(value))).collect()),
        _ => json.clone(),
    }
}

fn python_list(members: &[Literal]) -> String {
    let spell = |member: &Literal| match &member.value {
        Value::Exact(_) | Value::Float(_) => member.text.clone(),
        Value::Boolean(flag) => if *flag { "True" } else { "False" }.to_owned(),
        _ if member.text.contains('\'') && !member.text.contains('"') => {
            format!("\"{}\"", member.text.replace('\\', "\\\\"))
        }
        _ => format!("'{}'", member.text.replace('\\', "\\\\").replace('\'', "\\'")),
    };
    format!("[{}]", members.iter().map(spell).collect::<Vec<_>>().join(", "))
}
