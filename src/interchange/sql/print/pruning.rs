//! Plain comparisons by which an engine can skip partitions and use an index.
//!
//! A printed condition wraps text in a collation and a timestamp in a conversion to UTC, and a planner sees through
//! neither. These repeat such comparisons on the bare column.

use super::term::listed;
use super::{Printer, operator};
use crate::contract::checklist::SlotId;
use crate::contract::sql::{Comparison, Expr, ExprKind, SqlType};
use crate::contract::{Type, Zone};
use crate::interchange::sql::plan::Compiler;

impl Compiler<'_> {
    /// Conditions that are true wherever `condition` is, in a session whose clock is in UTC.
    pub fn implied_comparisons(&self, condition: &Expr) -> Vec<String> {
        match &condition.kind {
            ExprKind::And(left, right) => {
                [left, right].into_iter().flat_map(|side| self.implied_comparisons(side)).collect()
            }
            _ => self.on_bare_column(condition).into_iter().collect(),
        }
    }

    fn on_bare_column(&self, comparison: &Expr) -> Option<String> {
        let operands = comparison.operands();
        let (column, constants) = operands.split_first()?;
        let ExprKind::Column(id) = column.kind else { return None };
        let slot = &self.list.slots[SlotId::new(id.0)];
        let is_equality = matches!(comparison.kind, ExprKind::Compare(Comparison::Equal, ..) | ExprKind::In { .. });
        let is_implied = match (&column.ty, slot.column.domain.ty) {
            // Equal bytes are equal in every collation, but are not sorted alike.
            (SqlType::Text, Type::String) => is_equality,
            (SqlType::Timestamp(_), Type::Timestamp) => slot.zone == Zone::UTC,
            _ => false,
        };
        if !is_implied || constants.iter().any(|constant| !constant.columns().is_empty()) {
            return None;
        }
        let name = self.dialect.name(slot.column.data_name());
        // DuckDB would take a constant for a value of the column's own type, such as an enum or a UUID.
        let name = if column.ty == SqlType::Text { self.dialect.cast_to_text(&name) } else { name };
        let constants = Printer::new(self).terms(constants.iter().copied()).ok()?;
        match (&comparison.kind, constants.as_slice()) {
            (ExprKind::Compare(kind, ..), [other]) => Some(format!("{name} {} {}", operator(*kind), other.sql)),
            (ExprKind::Between { .. }, [low, high]) => Some(format!("{name} BETWEEN {} AND {}", low.sql, high.sql)),
            (ExprKind::In { .. }, members) => Some(format!("{name} IN ({})", listed(members))),
            _ => None,
        }
    }
}
