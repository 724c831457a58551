//! Why a piece of SQL has no typed tree.

use super::tree::SqlSpan;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub kind: ProblemKind,
    pub message: String,
    pub help: String,
    pub span: SqlSpan,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ProblemKind {
    /// It names a column that is not there.
    UnknownColumn,
    /// It is wrong in any engine.
    Mistake,
    /// It may be valid SQL, and cvc cannot run it. The rule is not checked.
    Unsupported,
    /// It reads a dataset or a field that only the data can describe, so it binds again once that is known.
    NeedsData,
}

impl Problem {
    pub fn mistake(span: SqlSpan, message: impl Into<String>, help: impl Into<String>) -> Self {
        Problem { kind: ProblemKind::Mistake, message: message.into(), help: help.into(), span }
    }

    /// `what` completes "cvc cannot run".
    pub fn unsupported(span: SqlSpan, what: impl std::fmt::Display) -> Self {
        let help = "`cvc explain sql` lists the functions and clauses that it can".into();
        Problem { kind: ProblemKind::Unsupported, message: format!("cvc cannot run {what}"), help, span }
    }

    pub fn needs_data(span: SqlSpan, message: impl Into<String>, help: impl Into<String>) -> Self {
        Problem { kind: ProblemKind::NeedsData, ..Problem::mistake(span, message, help) }
    }

    /// Whether the contract is at fault, and not cvc or the data at hand.
    pub fn is_mistake(&self) -> bool {
        matches!(self.kind, ProblemKind::UnknownColumn | ProblemKind::Mistake)
    }
}
