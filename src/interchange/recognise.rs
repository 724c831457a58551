//! Tells contracts from other YAML. It reads the text and not the tree, so that a contract whose
//! syntax is broken is still found.

use std::path::Path;

use super::formats::ContractFormat;
use crate::diagnostics::text::squash;

/// Top-level keys that hardly any other YAML has.
const DISTINCTIVE_KEYS: [&str; 6] =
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

/// Whether the file is native or ODCS. Another tool's schema is no contract until it is imported.
pub fn is_contract(name: &str, bytes: &[u8]) -> bool {
    is_named_as_contract(Path::new(name))
        || ContractFormat::of(name, &encoding_rs::UTF_8.decode(bytes).0).is_some_and(|format| !format.needs_import())
}

/// A Kubernetes object, or the like.
fn is_of_another_api(outline: &Outline) -> bool {
    outline.has("kind") && outline.has("apiVersion") && !outline.has("schema")
}

pub fn is_odcs(outline: &Outline) -> bool {
    let has_header =
        outline.value("apiVersion").is_some_and(|version| version.contains("v3.")) && outline.has("status");
    outline.word("kind").is_some_and(|kind| is_near(kind, "DataContract")) || has_header && !is_of_another_api(outline)
}

pub fn is_native(outline: &Outline) -> bool {
    if is_of_another_api(outline) {
        return false;
    }
    let lists = |keys: &[&str]| outline.near(keys).any(lists_columns);
    let distinctive = DISTINCTIVE_KEYS.iter().any(|key| outline.has(key));
    let has_columns_key = outline.near(&["schema", "fields"]).any(|value| !is_one_word(value));
    outline.near(&["contract_version"]).next().is_some()
        || outline.near(&["dataset"]).next().is_some() && (has_columns_key || distinctive || lists(&["columns"]))
        || lists(&["schema"])
        || lists(&["fields"]) && (distinctive || outline.has("version") || outline.near(&["name"]).next().is_some())
        || lists(&["columns"]) && outline.has("name") && outline.has("version")
        || has_columns_key && outline.has("name") && (distinctive || outline.has("version") && outline.has("owner"))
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

/// What a format is recognised by: a file's name, its text and its top-level keys.
pub struct Outline<'a> {
    file: &'a Path,
    pub text: &'a str,
    /// Each key with the text of its value.
    entries: Vec<(&'a str, &'a str)>,
}

impl<'a> Outline<'a> {
    pub fn of(file: &'a str, text: &'a str) -> Self {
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
        let entries = entries.map(|(key, value)| (key.trim().trim_matches(['"', '\'']), value)).collect();
        Outline { file: Path::new(file), text, entries }
    }

    pub fn has_extension(&self, wanted: &str) -> bool {
        self.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
    }

    /// A short value, without its quotes or what follows it.
    pub fn word(&self, key: &str) -> Option<&'a str> {
        let line = content(self.value(key)?).next()?;
        Some(line.split(['#', ',', '}']).next()?.trim().trim_matches(['"', '\'']))
    }

    pub fn value(&self, key: &str) -> Option<&'a str> {
        self.entries.iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
    }

    pub fn has(&self, key: &str) -> bool {
        self.value(key).is_some()
    }

    /// The values of these keys, and of their misspellings.
    fn near(&self, keys: &[&str]) -> impl Iterator<Item = &'a str> {
        self.entries.iter().filter(|(name, _)| keys.iter().any(|key| is_near(name, key))).map(|(_, value)| *value)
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
