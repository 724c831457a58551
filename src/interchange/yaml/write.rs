//! Writes YAML that versions 1.1 and 1.2 read alike: `NO` and `007` are quoted, and numbers keep every digit.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Map, Value, json};

use crate::contract::{self, Literal};
use crate::diagnostics::text::is_unprintable;

/// The one key of a map that stands for an unquoted scalar, which JSON's numbers cannot always hold.
const BARE: &str = "\0bare";

/// The strings that need no quotes, unless they are keywords.
static PLAIN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^[\p{L}_]([\p{L}\p{N}_ ./()@+;-]*[\p{L}\p{N}_.)])?$").expect("the pattern is valid"));

/// A number or a date, written without quotes.
pub fn bare(text: impl Into<String>) -> Value {
    json!({BARE: text.into()})
}

/// The text of a value that [`bare`] made.
pub fn bare_text(value: &Value) -> Option<&str> {
    value.get(BARE)?.as_str().filter(|text| text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c)))
}

pub fn exact(number: &bigdecimal::BigDecimal) -> Value {
    bare(number.to_plain_string())
}

pub fn literal(literal: &Literal) -> Value {
    match (&literal.value, contract::value::parse_exact(&literal.text)) {
        (contract::Value::Exact(_) | contract::Value::Float(_), Some(written)) => exact(&written),
        (contract::Value::Float(float), None) if float.is_nan() => bare(".nan"),
        (contract::Value::Float(float), None) => bare(if *float > 0.0 { ".inf" } else { "-.inf" }),
        (contract::Value::Boolean(flag), _) => (*flag).into(),
        (contract::Value::Nested(json), _) => json.clone(),
        _ => literal.text.as_str().into(),
    }
}

pub fn literals(members: &[Literal]) -> Value {
    members.iter().map(literal).collect()
}

/// A map that leaves out what is absent or empty.
#[derive(Default, Clone)]
pub struct Keys(pub Map<String, Value>);

impl Keys {
    pub fn put(&mut self, key: &str, value: impl Into<Value>) -> &mut Self {
        let value = value.into();
        if !(value.is_null()
            || value.as_array().is_some_and(Vec::is_empty)
            || value.as_object().is_some_and(Map::is_empty))
        {
            self.0.insert(key.into(), value);
        }
        self
    }

    /// Puts `key: true`, or nothing.
    pub fn flag(&mut self, key: &str, is_set: bool) -> &mut Self {
        self.put(key, is_set.then_some(true))
    }

    pub fn take(&mut self, key: &str) -> Option<Value> {
        self.0.shift_remove(key)
    }

    pub fn done(&mut self) -> Value {
        std::mem::take(&mut self.0).into()
    }
}

/// A string as a scalar, also inside `[ ]` or `{ }`.
pub fn quoted(text: &str) -> String {
    let keywords = ["true", "false", "yes", "no", "y", "n", "on", "off", "null"];
    let needs_escape = |c: char| is_unprintable(c) || matches!(c, '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    if PLAIN.is_match(text) && !keywords.contains(&text.to_lowercase().as_str()) {
        return text.into();
    }
    // A GitHub runner obeys `##[command]` in a job's log, where a draft or an export may be printed.
    if !text.chars().any(needs_escape) && !text.contains("##[") {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let escape = |c: char| match c {
        '"' | '\\' | '\n' | '\t' | '\r' => c.escape_default().to_string(),
        _ if needs_escape(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>().replace("##[", "#\\u0023["))
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(quoted(text)),
        Value::Array(items) => items.is_empty().then(|| "[]".into()),
        Value::Object(map) if map.is_empty() => Some("{}".into()),
        Value::Object(_) => bare_text(value).map(Into::into),
        other => Some(other.to_string()),
    }
}

/// A scalar, or a short list of them.
fn on_one_line(value: &Value) -> Option<String> {
    scalar(value).or_else(|| {
        let items: Vec<String> = value.as_array()?.iter().map(scalar).collect::<Option<_>>()?;
        Some(format!("[{}]", items.join(", "))).filter(|line| line.len() <= 80)
    })
}

pub fn document(value: &Value) -> String {
    let mut out = String::new();
    block(value, 0, &mut out);
    out
}

/// Appends a value in block style. The caller has already written the indent of its first line.
fn block(value: &Value, depth: usize, out: &mut String) {
    if let Some(line) = on_one_line(value) {
        return out.push_str(&(line + "\n"));
    }
    let indent = "  ".repeat(depth);
    let items = value.as_array().into_iter().flatten().map(|item| (None, item));
    let entries = value.as_object().into_iter().flatten().map(|(key, item)| (Some(key), item));
    for (position, (key, item)) in items.chain(entries).enumerate() {
        out.push_str(if position > 0 { &indent } else { "" });
        match key {
            None => out.push_str("- "),
            Some(key) if on_one_line(item).is_some() => out.push_str(&format!("{}: ", quoted(key))),
            Some(key) => out.push_str(&format!("{}:\n{indent}  ", quoted(key))),
        }
        block(item, depth + 1, out);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_reads_back_as_itself(text in "(?s).{0,8}|[-:#'\" ~,0-9a-z]{0,5}") {
            let value = json!({"one": text, "many": [text, {"inner": [text]}]});
            prop_assert_eq!(serde_yaml::from_str::<Value>(&document(&value)).unwrap(), value);
        }
    }
}
