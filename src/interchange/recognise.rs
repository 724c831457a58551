//! Tells contracts from other YAML. It reads the text and not the tree, so that a contract whose
//! syntax is broken is still found.

use std::path::Path;

use crate::diagnostics::text::squash;

/// Top-level keys that hardly any other YAML has.
const TELLING_KEYS: [&str; 6] =
    ["quality_checks", "on_violation", "deprecation_policy", "semantics", "sla", "versioning"];

pub fn is_yaml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["yaml", "yml"].iter().any(|yaml| extension.eq_ignore_ascii_case(yaml)))
}

/// Such as `orders.odcs.json`, whatever it holds.
pub fn is_named_as_contract(path: &Path) -> bool {
    let kind = path.file_stem().and_then(|stem| Path::new(stem).extension());
    kind.is_some_and(|kind| ["odcs", "contract", "cvc"].iter().any(|mark| kind.eq_ignore_ascii_case(mark)))
        && (is_yaml(path) || path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json")))
}

pub fn is_contract(name: &str, bytes: &[u8]) -> bool {
    if is_named_as_contract(Path::new(name)) {
        return true;
    }
    let text = encoding_rs::UTF_8.decode(bytes).0;
    let outline = Outline::of(&text);
    if let Some(kind) = outline.value("kind") {
        let kind = kind.split(['#', '\n']).next().unwrap_or_default();
        if is_near(kind, "DataContract") {
            return true;
        }
        // A Kubernetes object, or the like.
        if outline.has("apiVersion") && !outline.has("schema") {
            return false;
        }
    }
    if outline.value("type").is_some_and(|kind| kind.contains("record")) {
        return false; // Avro
    }
    let lists = |keys: &[&str]| outline.near(keys).any(lists_columns);
    let telling = TELLING_KEYS.iter().any(|key| outline.has(key));
    let has_columns_key = outline.near(&["schema", "fields"]).any(|value| !is_one_word(value));
    let odcs_header =
        outline.value("apiVersion").is_some_and(|version| version.contains("v3.")) && outline.has("status");
    odcs_header
        || outline.near(&["contract_version"]).next().is_some()
        || outline.near(&["dataset"]).next().is_some() && (has_columns_key || telling || lists(&["columns"]))
        || lists(&["schema"])
        || lists(&["fields"]) && (telling || outline.has("version") || outline.near(&["name"]).next().is_some())
        || lists(&["columns"]) && outline.has("name") && outline.has("version")
        || has_columns_key && outline.has("name") && (telling || outline.has("version") && outline.has("owner"))
}

fn is_near(word: &str, wanted: &str) -> bool {
    if word.len() > 64 {
        return false;
    }
    let (word, wanted) = (squash(word), squash(wanted));
    // `datasets:` and `schemas:` are other tools' keys far more often than they are slips.
    strsim::osa_distance(&word, &wanted) <= 1 && word.strip_suffix('s') != Some(&wanted)
}

/// A list whose items have a name, and a type or a shared definition.
fn lists_columns(value: &str) -> bool {
    let has_key = |key| {
        value.match_indices(key).any(|(at, _)| value[at + 4..].trim_start_matches(['"', '\'', ' ']).starts_with(':'))
    };
    let mut words = content(value).flat_map(str::split_whitespace);
    let opening = words.find(|word| !word.starts_with(['&', '!']));
    opening.is_some_and(|word| word.starts_with(['-', '[']))
        && has_key("name")
        && (has_key("type") || has_key("$ref") || value.contains("Type"))
}

/// As a database's `schema: public` is.
fn is_one_word(value: &str) -> bool {
    let mut lines = content(value);
    lines.next().is_some_and(|line| !line.starts_with(['-', '[']) && !line.contains(':')) && lines.next().is_none()
}

fn content(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The top-level keys, each with the text of its value.
struct Outline<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Outline<'a> {
    fn of(text: &'a str) -> Self {
        let mut offset = 0;
        let lines = text.split_inclusive(['\n', '\r']).map(|line| {
            offset += line.len();
            (offset - line.len(), line.len() - line.trim_start().len(), line.trim())
        });
        let mut lines = lines
            .filter(|(_, _, line)| !line.is_empty() && !line.starts_with(['#', '%']) && !line.starts_with("---"))
            .peekable();
        let starts: Vec<usize> = match lines.peek() {
            None => Vec::new(),
            Some(&(start, indent, line)) if line.starts_with('{') && !line.starts_with("{{") => {
                flow_entries(text, start + indent)
            }
            Some(&(_, top, _)) => lines
                .filter(|(_, indent, line)| *indent <= top && !line.starts_with(['-', '[', ']', '{']))
                .map(|(start, ..)| start)
                .collect(),
        };
        let ends = starts.iter().copied().skip(1).chain([text.len()]);
        let entries = starts.iter().zip(ends).filter_map(|(&start, end)| text[start..end].split_once(':'));
        Outline(entries.map(|(key, value)| (key.trim().trim_matches(['"', '\'']), value)).collect())
    }

    fn value(&self, key: &str) -> Option<&'a str> {
        self.0.iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
    }

    fn has(&self, key: &str) -> bool {
        self.value(key).is_some()
    }

    /// The values of these keys, and of their misspellings.
    fn near(&self, keys: &[&str]) -> impl Iterator<Item = &'a str> {
        self.0.iter().filter(|(name, _)| keys.iter().any(|key| is_near(name, key))).map(|(_, value)| *value)
    }
}

/// Where each entry starts in the `{…}` that opens at `open`.
fn flow_entries(text: &str, open: usize) -> Vec<usize> {
    let (mut starts, mut depth, mut quoted, mut escaped) = (Vec::new(), 0_i64, false, false);
    for (at, byte) in text.bytes().enumerate().skip(open) {
        match byte {
            b'"' if !escaped => quoted = !quoted,
            b'{' | b'[' if !quoted => depth += 1,
            b'}' | b']' if !quoted => depth -= 1,
            _ => {}
        }
        escaped = byte == b'\\' && !escaped;
        if at == open || (byte == b',' && depth == 1 && !quoted) {
            starts.push(at + 1);
        }
    }
    starts
}
