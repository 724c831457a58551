//! What a contract says about drift: how far data may move from the profiles of earlier data.

use std::fmt;

use bigdecimal::BigDecimal;

use super::check::Severity;
use super::diagnostics::Invalid;
use super::slot::Slot;
use super::value::parse_exact;
use super::{Table, Type};
use crate::diagnostics::text::words;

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

/// What a profile holds of a column, and so what drift compares. It always has the share of nulls.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Watched {
    NullsOnly,
    Numbers,
    Categories,
}

impl Watched {
    /// Keys and times are new each day by nature, and a profile must hold no classified value.
    pub fn of(slot: &Slot, table: &Table) -> Self {
        let (column, domain) = (slot.column, &slot.column.domain);
        let keys = || table.unique.iter().chain([&table.primary_key]);
        let is_key = column.unique
            || keys().any(|key| *key == [slot.path.as_str()])
            || (domain.allowed.is_none() && words(&column.name).last().is_some_and(|word| word == "id"));
        // Text in such a column is often a category, such as a country. A number there only names something.
        let is_part_of_key = column.references.is_some()
            || keys().chain(table.foreign_keys.iter().map(|key| &key.columns)).any(|key| key.contains(&slot.path));
        match domain.ty {
            _ if slot.is_sensitive() || is_key => Watched::NullsOnly,
            Type::String | Type::Boolean | Type::Any => Watched::Categories,
            ty if ty.is_numeric() && domain.allowed.is_some() => Watched::Categories,
            ty if ty.is_numeric() && !is_part_of_key => Watched::Numbers,
            _ => Watched::NullsOnly,
        }
    }
}
