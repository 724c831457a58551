//! What a loader gathers beside the model: its findings, and where each part was written.

use std::collections::HashMap;
use std::sync::Arc;

use crate::diagnostics::finding::{Finding, Level, Location, Source, Span};
use crate::diagnostics::rules::Rule;

/// Where the parts of a contract stand in its file. The model itself has no spans.
///
/// A part is named by its table, its path and its native key. The path is a column's (`lines[].sku`),
/// a check's ([`check_path`]) or empty for the table; the table is empty for the contract as a whole.
#[derive(Debug, Clone, Default)]
pub struct SourceMap(HashMap<(String, String), Vec<(String, Span)>>);

/// The path under which a quality check is placed, which no column can be mistaken for.
pub fn check_path(name: &str) -> String {
    format!("\0{name}")
}

impl SourceMap {
    /// The empty key stands for the part itself.
    pub fn record(&mut self, table: &str, path: &str, keys: impl IntoIterator<Item = (String, Span)>) {
        self.0.entry((table.into(), path.into())).or_default().extend(keys);
    }

    /// The key's value, or else the nearest thing around it.
    pub fn span(&self, table: &str, path: &str, key: &str) -> Span {
        let find = |table: &str, path: &str, key: &str| {
            self.0.get(&(table.into(), path.into()))?.iter().rfind(|(name, _)| name == key).map(|(_, span)| *span)
        };
        find(table, path, key)
            .or_else(|| if path.is_empty() { find("", "", key) } else { find(table, path, "") })
            .or_else(|| find(table, "", ""))
            .unwrap_or(Span::START)
    }
}

pub struct Diagnostics {
    pub source: Arc<Source>,
    pub findings: Vec<Finding>,
    pub source_map: SourceMap,
}

impl Diagnostics {
    pub fn new(source: Arc<Source>) -> Self {
        Self { source, findings: Vec::new(), source_map: SourceMap::default() }
    }

    pub fn error(&mut self, rule: Rule, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.add(Finding::new(Level::Error, rule, message).help(help), span);
    }

    pub fn warning(&mut self, rule: Rule, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.add(Finding::new(Level::Warning, rule, message).help(help), span);
    }

    /// The parsed value, or `None` after noting why the text at `span` is not one.
    pub fn accept<T>(&mut self, span: Span, parsed: Result<T, Invalid>) -> Option<T> {
        parsed.map_err(|invalid| self.error(Rule::InvalidValue, span, invalid.message, invalid.help)).ok()
    }

    fn add(&mut self, finding: Finding, span: Span) {
        self.findings.push(finding.at(Location { source: self.source.clone(), span }));
    }
}

/// Why a piece of text is not the value that was wanted.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Invalid {
    pub message: String,
    pub help: String,
}

impl Invalid {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }

    /// For a word that is none of `choices`.
    pub fn not_among(what: &str, word: &str, choices: &[&str]) -> Self {
        let help = match crate::diagnostics::text::nearest(word, choices.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if choices.len() > 40 => format!("use one of: {}, …", choices[..40].join(", ")),
            None => format!("use one of: {}", choices.join(", ")),
        };
        Self::new(format!("unknown {what} `{word}`"), help)
    }
}

/// Looks a word up in any letter case, and with `-`, `_` or a space between its parts.
pub fn choose<T: Copy>(what: &str, word: &str, choices: &[(&str, T)]) -> Result<T, Invalid> {
    let wanted = crate::diagnostics::text::squash(word);
    let found = choices.iter().find(|(name, _)| crate::diagnostics::text::squash(name) == wanted);
    found
        .map(|choice| choice.1)
        .ok_or_else(|| Invalid::not_among(what, word, &choices.iter().map(|choice| choice.0).collect::<Vec<_>>()))
}
