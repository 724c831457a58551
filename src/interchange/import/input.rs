//! The file that an importer reads.

use std::fmt::Display;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use regex::{Captures, Regex};

use super::SourceDialect;
use crate::contract::diagnostics::Diagnostics;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::Source;
use crate::interchange::load;
use crate::interchange::yaml::{self, Node};

pub struct Input {
    source: Arc<Source>,
    /// The database whose SQL is in the file, if the user has named it.
    pub dialect: Option<SourceDialect>,
    /// The table that the user asked for. A type that only other types hold is a table only if it is this one.
    pub table: Option<String>,
}

impl Input {
    /// Decodes it as a contract is: in the same encodings, and up to the same size.
    pub fn new(path: &Path, bytes: &[u8]) -> Result<Self> {
        let name = path.display().to_string();
        let text = load::decode(&name, bytes)?;
        Ok(Self { source: Arc::new(Source { name, text }), dialect: None, table: None })
    }

    /// Another file, which the imported one refers to.
    pub fn read(path: &Path) -> Result<Self> {
        Self::new(path, &load::read_bytes(path)?)
    }

    pub fn name(&self) -> &str {
        &self.source.name
    }

    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// The file's name without its extensions, for a table that has no name of its own.
    pub fn stem(&self) -> &str {
        let file = Path::new(self.name()).file_name().and_then(|file| file.to_str()).unwrap_or_default();
        // In `HEAD:orders.avsc`, the name comes after the revision.
        let file = file.rsplit(':').next().unwrap_or(file);
        file.split('.').find(|part| !part.is_empty()).unwrap_or("dataset")
    }

    pub fn asks_for(&self, table: &str) -> bool {
        self.table.as_ref().is_some_and(|wanted| wanted.eq_ignore_ascii_case(table))
    }

    /// The file as YAML or JSON.
    pub fn tree(&self) -> Result<Node> {
        self.tree_of(join_surrogates(self.text()))
    }

    /// YAML that was taken out of the file.
    pub fn tree_of(&self, text: String) -> Result<Node> {
        let source = Source { name: self.name().into(), text };
        let mut diagnostics = Diagnostics::new(Arc::new(source));
        match yaml::parse(&mut diagnostics)? {
            Some(root) if diagnostics.findings.is_empty() => Ok(root),
            _ => Err(Error {
                findings: diagnostics.findings,
                ..Error::contract(format!("{}: not valid YAML or JSON", self.name()))
            }),
        }
    }

    /// A mistake in the file, on `line`.
    pub fn error(&self, line: impl Display, message: impl Display, help: impl Into<String>) -> Error {
        Error::contract(format!("{}:{line}: {message}", self.name())).help(help)
    }
}

/// JSON may escape an emoji as two halves, `\ud83d\ude00`, which YAML does not allow.
fn join_surrogates(text: &str) -> String {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2})")
            .expect("the pattern is valid")
    });
    if !text.trim_start().starts_with(['{', '[']) {
        return text.into();
    }
    let join = |found: &Captures| {
        let half = |group| u16::from_str_radix(found.get(group)?.as_str(), 16).ok();
        half(1).zip(half(2)).map_or_else(|| found[0].to_owned(), |(high, low)| String::from_utf16_lossy(&[high, low]))
    };
    ESCAPES.replace_all(text, join).into()
}
