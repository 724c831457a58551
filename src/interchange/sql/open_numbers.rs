//! SQL over columns declared as `number`, or as `decimal` without digits.
//!
//! The local engine computes with such a column exactly if it is stored exactly, and in floats otherwise. An export
//! cannot know how it is stored, and PostgreSQL's `numeric` does not tell its places, so the SQL is written both ways.

use super::plan::Compiler;
use crate::contract::Type;
use crate::contract::checklist::SlotId;
use crate::contract::sql::{MAX_DIGITS, SqlType};

/// The decimal places with which such a column is exact. A value that has more counts as a float.
pub const PLACES: u8 = 9;
/// Likewise for the digits before the point.
pub const DIGITS: u8 = MAX_DIGITS - PLACES;

impl<'a> Compiler<'a> {
    /// Those of `roots` whose stored type decides their arithmetic, and is not known.
    pub fn open_numbers(&self, roots: &[SlotId]) -> Vec<SlotId> {
        let is_open = |root: &SlotId| {
            let is_declared_open = matches!(self.type_at(*root), Type::Number | Type::Decimal(None));
            is_declared_open && self.schema.columns[*root].ty == SqlType::Float && !self.known_floats.contains(root)
        };
        roots.iter().copied().filter(is_open).collect()
    }

    /// A compiler to which these columns are decimals.
    pub fn with_decimals(&self, roots: &[SlotId]) -> Compiler<'a> {
        let mut exact = Compiler { made_exact: roots.to_vec(), ..self.clone() };
        for &root in roots {
            exact.schema.columns[root].ty = SqlType::Decimal { scale: PLACES };
        }
        exact
    }

    /// The column as a decimal. It is null where it must count as a float.
    pub fn as_decimal(&self, root: SlotId) -> String {
        let (dialect, stored) = (self.dialect, self.reach(root).stored);
        let decimal = format!("CAST({stored} AS {})", dialect.decimal_type(DIGITS, PLACES));
        let is_small = format!("abs({}) < 1e{}", dialect.cast_to_double(&stored), DIGITS - 1);
        format!(
            "CASE WHEN {} THEN NULL WHEN {is_small} THEN CASE WHEN {decimal} = {stored} THEN {decimal} END END",
            dialect.is_float(&stored)
        )
    }

    /// Whether a row has a value in these columns that must count as a float.
    pub fn has_float(&self, roots: &[SlotId]) -> String {
        let is_float =
            |&root: &SlotId| format!("{} IS NOT NULL AND {} IS NULL", self.reach(root).stored, self.as_decimal(root));
        roots.iter().map(is_float).collect::<Vec<_>>().join(" OR ")
    }
}
