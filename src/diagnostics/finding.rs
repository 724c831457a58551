//! One statement about a contract, tied to its place. Every report format is written from these.

use std::sync::Arc;

use serde::Serialize;

use super::rules::Rule;

/// The text of a contract, under the name that the user knows it by.
#[derive(Debug, PartialEq, Eq)]
pub struct Source {
    pub name: String,
    /// Decoded, and without a byte-order mark.
    pub text: String,
}

/// A stretch of a [`Source`]: byte offsets, and the 1-based line and character where it starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Span {
    pub start: usize,
    pub end: usize,
    pub line: usize,
    pub column: usize,
}

impl Span {
    pub const START: Span = Span { start: 0, end: 0, line: 1, column: 1 };
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub source: Arc<Source>,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// Checked, and it holds.
    Pass,
    /// Worth knowing, and no fault.
    Note,
    /// Declared, but not checked.
    Skipped,
    Warning,
    Error,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Finding {
    pub level: Level,
    pub rule: Rule,
    /// The name of a check of validation, such as `greater_than(0)`, which reports show in place of the rule's id.
    pub check: Option<String>,
    /// The column or table that it is about, if any.
    pub subject: Option<String>,
    pub message: String,
    pub help: Option<String>,
    pub location: Option<Location>,
}

impl Finding {
    pub fn new(level: Level, rule: Rule, message: impl Into<String>) -> Self {
        Self { level, rule, check: None, subject: None, message: message.into(), help: None, location: None }
    }

    pub fn of_check(level: Level, name: &str, message: impl Into<String>) -> Self {
        Self { check: Some(name.into()), ..Self::new(level, Rule::of_check(name), message) }
    }

    /// What reports print as its rule.
    pub fn id(&self) -> &str {
        self.check.as_deref().unwrap_or(self.rule.id())
    }

    pub fn about(mut self, subject: impl Into<String>) -> Self {
        self.subject = Some(subject.into());
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn at(mut self, location: Location) -> Self {
        self.location = Some(location);
        self
    }
}

impl Serialize for Finding {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let at = self.location.as_ref();
        let json = serde_json::json!({
            "level": self.level, "rule": self.id(), "subject": self.subject, "message": self.message, "help": self.help,
            "file": at.map(|at| &at.source.name), "line": at.map(|at| at.span.line), "column": at.map(|at| at.span.column),
        });
        json.serialize(serializer)
    }
}
