//! What a contract says about drift: how far data may move from the profiles of earlier data.

use std::fmt;

use bigdecimal::BigDecimal;

use super::check::Severity;
use super::diagnostics::Invalid;
use super::value::parse_exact;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DriftPolicy {
    pub severity: Severity,
    /// The paths of the columns that are not compared.
    pub ignore: Vec<String>,
    /// How far the row count may be from the usual one, in percent. Without it, the baseline decides.
    pub row_count: Option<BigDecimal>,
}

/// What holds for a contract that says nothing: drift warns.
impl Default for DriftPolicy {
    fn default() -> Self {
        DriftPolicy { severity: Severity::Warning, ignore: Vec::new(), row_count: None }
    }
}

impl DriftPolicy {
    pub fn parse_row_count(text: &str) -> Result<BigDecimal, Invalid> {
        let percent = text.trim().strip_suffix('%').and_then(|number| parse_exact(number.trim()));
        percent.filter(|percent| *percent >= 0).ok_or_else(|| {
            Invalid::new(format!("`{text}` is not a percentage"), "write how far the row count may move, such as 30%")
        })
    }

    /// Whether it leaves out the column at `path`, or one around it.
    pub fn ignores(&self, path: &str) -> bool {
        let covers = |ignored: &String| {
            path.strip_prefix(ignored.as_str()).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', '{']))
        };
        self.ignore.iter().any(covers)
    }
}

/// `error, row_count 30%, ignoring month`.
impl fmt::Display for DriftPolicy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.severity.name())?;
        if let Some(percent) = &self.row_count {
            write!(out, ", row_count {}%", percent.to_plain_string())?;
        }
        if !self.ignore.is_empty() {
            write!(out, ", ignoring {}", self.ignore.join(", "))?;
        }
        Ok(())
    }
}
