//! A JSON object as its keys and the untouched text of its values, so that no digit is lost.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;

pub type Entries<'a> = Vec<(Cow<'a, str>, &'a str)>;

/// The error quotes no data.
pub fn parse(text: &[u8]) -> Result<Entries<'_>, String> {
    let text = simdutf8::basic::from_utf8(text).map_err(|_| "bytes that are not UTF-8")?;
    with_non_finite(text, |text| {
        let mut parser = serde_json::Deserializer::from_str(text);
        parser.deserialize_map(ObjectVisitor).and_then(|entries| parser.end().map(|()| entries))
    })
    .map_err(|error| {
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        if error.is_data() { "not a JSON object".into() } else { format!("not valid JSON: {cause}") }
    })
}

/// An array's elements, with empty keys.
pub fn elements(text: &str) -> Option<Entries<'_>> {
    with_non_finite(text, |text| {
        Ok(serde_json::from_str::<Vec<&RawValue>>(text)?.into_iter().map(|raw| ("".into(), raw.get())).collect())
    })
    .ok()
}

/// Python, Spark and DuckDB write bare `NaN` and `Infinity`, which serde_json refuses. So a copy with
/// digits in their place is parsed, and the values are taken from the same places in the original.
fn with_non_finite(text: &str, parse: fn(&str) -> serde_json::Result<Entries<'_>>) -> serde_json::Result<Entries<'_>> {
    static STRING_OR_NON_FINITE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*"|\b(?:NaN|Infinity)\b"#).expect("a valid pattern"));
    parse(text).or_else(|error| {
        if !text.contains("NaN") && !text.contains("Infinity") {
            return Err(error);
        }
        let copy = STRING_OR_NON_FINITE.replace_all(text, |found: &Captures| {
            if found[0].starts_with('"') { found[0].to_owned() } else { "1".repeat(found[0].len()) }
        });
        let original = |raw: &str| &text[raw.as_ptr().addr() - copy.as_ptr().addr()..][..raw.len()];
        Ok(parse(&copy)?.into_iter().map(|(key, raw)| (key.into_owned().into(), original(raw))).collect())
    })
}

#[derive(Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

struct ObjectVisitor;

impl<'de> Visitor<'de> for ObjectVisitor {
    type Value = Entries<'de>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::with_capacity(16);
        while let Some((Key(key), value)) = map.next_entry::<Key, &RawValue>()? {
            entries.push((key, value.get()));
        }
        Ok(entries)
    }
}
