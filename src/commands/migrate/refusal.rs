//! A question that a migration cannot answer by itself, and the line that would answer it.

use crate::contract::{ContractDocument, Table};
use crate::diagnostics::error::Error;
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::text::counted;
use crate::diff::Rule;

#[derive(Clone)]
pub struct Refusal {
    pub rule: Rule,
    /// The column of the new version that it is about, and the key to point at. Either may be empty.
    pub path: String,
    pub key: &'static str,
    pub message: String,
    /// What to add to the column's entry, or else what to do.
    pub help: String,
}

impl Refusal {
    pub fn new(rule: Rule, path: &str, message: impl Into<String>, help: impl Into<String>) -> Self {
        Refusal { rule, path: path.into(), key: "", message: message.into(), help: help.into() }
    }

    pub fn at_key(self, key: &'static str) -> Self {
        Refusal { key, ..self }
    }

    /// The old column `old_name` may be the new one at `path`, and nothing says whether it is.
    pub fn unconfirmed_rename(old_name: &str, path: &str, message: String) -> Self {
        let help = format!(
            "add `renamed_from: {old_name}` to `{path}`; if the two are unrelated, add `migrate: \"NULL\"` or another value"
        );
        Refusal::new(Rule::ColumnLikelyRenamed, path, message, help)
    }
}

pub fn refuse(contract: &ContractDocument, table: &Table, refusals: Vec<Refusal>) -> Error {
    let message = format!(
        "{}: cannot migrate: {}; nothing was written",
        contract.source.name,
        counted(refusals.len() as u64, "open question")
    );
    let finding = |Refusal { rule, path, key, message, help }| {
        Finding::new(Level::Error, rule, message).help(help).at(contract.locate(&table.name, &path, key))
    };
    Error { findings: refusals.into_iter().map(finding).collect(), ..Error::contract(message) }
}

/// A column's name as it has to stand in SQL that is a YAML value.
pub fn sql_name(name: &str) -> String {
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_plain { name.into() } else { format!("(\"{name}\")") }
}
