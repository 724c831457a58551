//! One map of the document: reads its values, and notes each mistake at the value's own place.

use schemars::JsonSchema;

use crate::contract::Metadata;
use crate::contract::diagnostics::{Diagnostics, Invalid};
use crate::diagnostics::rules::Rule;
use crate::interchange::native::raw::{Flag, Rest, Scalar};
use crate::interchange::yaml::{Node, NodeKind};

pub struct Reader<'a> {
    pub node: &'a Node,
    pub diagnostics: &'a mut Diagnostics,
}

/// Aliases, with the key under which their place is recorded.
const CANONICAL_KEYS: [(&str, &str); 10] = [
    ("version", "contract_version"),
    ("name", "dataset"),
    ("fields", "schema"),
    ("enum", "allowed_values"),
    ("required", "nullable"),
    ("freshness_hours", "freshness"),
    ("completeness", "row_count"),
    ("removal_notice_minimum_days", "deprecation_notice"),
    ("query", "expr"),
    ("metric", "expr"),
];

impl Reader<'_> {
    pub fn inside(&mut self, key: &str) -> Reader<'_> {
        Reader { node: self.node.at(key), diagnostics: self.diagnostics }
    }

    pub fn item(&mut self, key: &str, index: usize) -> Reader<'_> {
        Reader { node: self.node.at(key).nth(index), diagnostics: self.diagnostics }
    }

    pub fn error(&mut self, rule: Rule, key: &str, message: impl Into<String>, help: impl Into<String>) {
        self.diagnostics.error(rule, self.node.at(key).span, message, help);
    }

    pub fn warning(&mut self, rule: Rule, key: &str, message: impl Into<String>, help: impl Into<String>) {
        self.diagnostics.warning(rule, self.node.at(key).span, message, help);
    }

    pub fn parse<T>(
        &mut self,
        key: &str,
        raw: Option<Scalar>,
        parse: impl FnOnce(&str) -> Result<T, Invalid>,
    ) -> Option<T> {
        self.diagnostics.accept(self.node.at(key).span, parse(&raw?.0))
    }

    pub fn flag(&mut self, key: &str, raw: Option<Flag>) -> Option<bool> {
        let invalid = |text: &str| Invalid::new(format!("`{key}` cannot be `{text}`"), "write true or false");
        self.parse(key, raw.map(|flag| Scalar(flag.0)), |text| truth(text).ok_or_else(|| invalid(text)))
    }

    pub fn count(&mut self, key: &str, raw: Option<Scalar>) -> Option<u64> {
        self.parse(key, raw, |text| {
            whole_number(text)
                .ok_or_else(|| Invalid::new(format!("`{key}` cannot be `{text}`"), "write a whole number, 0 or more"))
        })
    }

    /// The value of a key that has two names, and the name that was used.
    pub fn either<T>(
        &mut self,
        first: (&'static str, Option<T>),
        second: (&'static str, Option<T>),
    ) -> (&'static str, Option<T>) {
        if first.1.is_some() && second.1.is_some() {
            self.error(
                Rule::DuplicateKey,
                second.0,
                format!("`{}` and `{}` say the same thing", first.0, second.0),
                "keep one of them",
            );
        }
        if first.1.is_none() && second.1.is_some() { second } else { first }
    }

    /// Reports the keys that `T` does not have, and returns the free-form ones.
    pub fn free_keys<T: JsonSchema>(&mut self, rest: &Rest) -> Metadata {
        let mut metadata = Metadata::new();
        for entry in self.node.entries() {
            let key = entry.key.as_str();
            if key.starts_with("x-") || (key == "metadata" && !rest.contains_key(key)) {
                let value = entry.value.to_json();
                if let ("x-odcs", serde_json::Value::Object(odcs_keys)) = (key, &value) {
                    // What only ODCS has a word for, as `export --to native` keeps it.
                    metadata.extend(odcs_keys.clone());
                } else if key != "metadata"
                    || !(value.is_null() || value.as_object().is_some_and(serde_json::Map::is_empty))
                {
                    metadata.insert(key.into(), value);
                }
            } else if rest.contains_key(key) {
                let schema = schemars::schema_for!(T);
                let known: Vec<&str> = schema
                    .get("properties")
                    .and_then(|keys| keys.as_object())
                    .into_iter()
                    .flat_map(|keys| keys.keys())
                    .map(String::as_str)
                    .collect();
                let mut invalid = Invalid::not_among("key", key, &known);
                if let Some(section) = section_of(key) {
                    invalid.help = format!("it belongs under the contract's `{section}:`.");
                }
                self.diagnostics.error(
                    Rule::UnknownKey,
                    entry.key_span,
                    invalid.message,
                    invalid.help + " A key of your own starts with `x-`.",
                );
            } else if matches!(entry.value.kind, NodeKind::Null { blank: true }) && key != "description" {
                let help = "give it a value or remove it; quote a value that starts with `#`";
                self.diagnostics.error(Rule::InvalidValue, entry.key_span, format!("`{key}` has no value"), help);
            }
        }
        metadata
    }

    /// The same, for a section whose free-form keys are kept with its owner's, as `section.key`.
    pub fn section_keys<T: JsonSchema>(&mut self, section: &str, rest: &Rest, metadata: &mut Metadata) {
        metadata.extend(self.free_keys::<T>(rest).into_iter().map(|(key, value)| (format!("{section}.{key}"), value)));
    }

    pub fn record(&mut self, table: &str, path: &str) {
        let spans = self.node.entries().iter().flat_map(|entry| {
            // A block value starts on the next line, where the key is the better place to point at.
            let span = if entry.value.text().is_some() { entry.value.span } else { entry.key_span };
            let canonical = CANONICAL_KEYS
                .iter()
                .find(|(alias, _)| *alias == entry.key)
                .map(|(_, canonical)| ((*canonical).to_owned(), span));
            [(entry.key.clone(), span)].into_iter().chain(canonical)
        });
        let own = (!path.is_empty()).then(|| (String::new(), self.node.at("name").span));
        self.diagnostics.source_map.record(table, path, spans.chain(own));
    }
}

/// Prose, without the line break that a block scalar leaves at its end.
pub fn prose(raw: Option<Scalar>) -> Option<String> {
    raw.map(|text| text.0.trim().to_owned()).filter(|text| !text.is_empty())
}

pub fn truth(text: &str) -> Option<bool> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

pub fn whole_number(text: &str) -> Option<u64> {
    use bigdecimal::ToPrimitive;
    crate::contract::value::parse_exact(&text.replace('_', "")).filter(|number| number.is_integer())?.to_u64()
}

/// For the keys that are often put at the top, or on a column.
fn section_of(key: &str) -> Option<&'static str> {
    match key {
        "primary_key" | "grain" | "late_arrival" => Some("semantics"),
        "row_count" | "freshness" | "freshness_hours" | "freshness_column" => Some("sla"),
        _ => None,
    }
}
