//! Skips the files in which `--where` can choose no row, going by their partitions alone. No file is opened, and no
//! statistics are read.

use arrow_array::ArrayRef;

use super::inputs::{DataInput, Inputs};
use crate::contract::checklist::{Checklist, SlotId};
use crate::contract::sql::{ColumnId, Comparison, Datum, Expr, ExprKind, Field, Schema, SqlType};
use crate::contract::{Table, Type};
use crate::data::grid::{CellKind, CellWriter};
use crate::data::{Faults, Spelling, Typer, values};

impl Inputs {
    /// Moves to `skipped` the files whose partitions rule `condition` out. It is bound to the columns of `table`.
    pub fn skip_partitions(&mut self, table: &Table, condition: &Expr, now: i128) {
        let (list, schema, read) = (Checklist::new(table), Schema::of(table), condition.columns());
        let may_have_rows = |file: &DataInput| {
            let extent = |(root, field): (SlotId, &Field)| {
                if !read.contains(&ColumnId(root.index())) {
                    return Extent::Unknown;
                }
                extent_in(file, &list, root, &field.ty).unwrap_or(Extent::Unknown)
            };
            PartitionValues { columns: list.roots().zip(&schema.columns).map(extent).collect(), now }
                .may_hold(condition)
        };
        (self.files, self.skipped) = std::mem::take(&mut self.files).into_iter().partition(may_have_rows);
        // One file stays, so that the names and types of the columns are still checked.
        if self.files.is_empty() {
            self.files.extend(self.skipped.pop());
        }
    }
}

/// What a file's partition says about the values of one column.
enum Extent {
    Unknown,
    Exactly(Datum<'static>),
    /// From the first to the last, both included, as under Iceberg's `day(sent_at)`.
    Between(Datum<'static>, Datum<'static>),
}

/// `None` if the partition says nothing, or has a value that is not of the column's type, which a rule must report.
fn extent_in(file: &DataInput, list: &Checklist, root: SlotId, ty: &SqlType) -> Option<Extent> {
    let column = list.slots[root].column;
    if matches!(column.domain.ty, Type::Any | Type::Binary) {
        return None;
    }
    // The value is typed as a cell is, so that the column's format and timezone apply.
    let typed = |kind: CellKind, text: Option<&str>| {
        let Some(text) = text else { return Some(Datum::Null) };
        let (mut cells, mut faults) = (CellWriter::default(), Faults::default());
        cells.push(kind, Some(text));
        let mut typer =
            Typer { slots: &list.slots, spelling: &Spelling::default(), lenient: false, faults: &mut faults };
        Datum::from_value(&values::value(&typer.array(root, cells.finish().column(0)), 0)?, ty)
    };
    let Some(snapshot) = &file.snapshot else {
        let folder = file.partitions.iter().rfind(|partition| partition.key == column.data_name())?;
        return typed(CellKind::Text, folder.value.as_deref()).map(Extent::Exactly);
    };
    let stored = |value: &ArrayRef| {
        let kind = if value.data_type().is_string() { CellKind::Text } else { CellKind::Native };
        typed(kind, values::text(value, 0).as_deref())
    };
    let position = snapshot.table.columns.iter().position(|stored| stored.name == column.data_name())?;
    if let Some(value) = &snapshot.partition.constants[position] {
        return stored(value).map(Extent::Exactly);
    }
    let period = snapshot.partition.periods.iter().find(|period| period.column == position)?;
    is_time(ty).then_some(Extent::Between(stored(&period.first)?, stored(&period.last)?))
}

fn is_time(ty: &SqlType) -> bool {
    matches!(ty, SqlType::Date | SqlType::Timestamp(_))
}

struct PartitionValues {
    /// For each of the table's own columns.
    columns: Vec<Extent>,
    now: i128,
}

impl PartitionValues {
    /// False only if `condition` is true of no row of the file.
    fn may_hold(&self, condition: &Expr) -> bool {
        if self.is_constant(condition) {
            return self.may_hold_at(condition, End::First);
        }
        match &condition.kind {
            ExprKind::And(left, right) => self.may_hold(left) && self.may_hold(right),
            ExprKind::Or(left, right) => self.may_hold(left) || self.may_hold(right),
            ExprKind::Compare(comparison, left, right) => {
                self.may_compare(left, *comparison, right) && self.may_compare(right, comparison.swapped(), left)
            }
            ExprKind::Between { value, low, high } => {
                self.may_compare(value, Comparison::AtLeast, low) && self.may_compare(value, Comparison::AtMost, high)
            }
            ExprKind::In { value, members } => {
                members.iter().any(|member| self.may_compare(value, Comparison::Equal, member))
            }
            _ => true,
        }
    }

    /// A value that rises with its column is least at the period's first end, and greatest at its last.
    fn may_compare(&self, value: &Expr, comparison: Comparison, bound: &Expr) -> bool {
        if !self.rises_with_period(value) || !self.is_constant(bound) {
            return true;
        }
        let holds = |comparison: Comparison, end: End| {
            let test = ExprKind::Compare(comparison, value.clone().into(), bound.clone().into());
            self.may_hold_at(&Expr::new(test, SqlType::Boolean), end)
        };
        match comparison {
            Comparison::Less | Comparison::AtMost => holds(comparison, End::First),
            Comparison::Greater | Comparison::AtLeast => holds(comparison, End::Last),
            Comparison::Equal => holds(Comparison::AtMost, End::First) && holds(Comparison::AtLeast, End::Last),
            Comparison::NotEqual | Comparison::Same => true,
        }
    }

    /// Whether it is a column whose period is known, or a cast of one between date and timestamp.
    fn rises_with_period(&self, value: &Expr) -> bool {
        match &value.kind {
            ExprKind::Column(column) => matches!(self.columns[column.0], Extent::Between(..)),
            ExprKind::Cast { value: inner, .. } => is_time(&value.ty) && self.rises_with_period(inner),
            _ => false,
        }
    }

    /// Whether it has one value in every row of the file.
    fn is_constant(&self, value: &Expr) -> bool {
        value.columns().iter().all(|column| matches!(self.columns[column.0], Extent::Exactly(_)))
    }

    /// A condition that cannot be evaluated rules nothing out: it fails again on the rows, with a message.
    fn may_hold_at(&self, condition: &Expr, end: End) -> bool {
        let row = |column: ColumnId| match (&self.columns[column.0], end) {
            (Extent::Exactly(value), _)
            | (Extent::Between(value, _), End::First)
            | (Extent::Between(_, value), End::Last) => value.clone(),
            (Extent::Unknown, _) => Datum::Null,
        };
        !matches!(condition.evaluate(&row, self.now), Ok(Datum::Boolean(false) | Datum::Null))
    }
}

#[derive(Clone, Copy)]
enum End {
    First,
    Last,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::sql::RowExpression;
    use crate::contract::temporal::DAY;

    /// For a file of the region `eu` whose `sent` lies within 2 January 1970.
    fn may_hold(text: &str) -> bool {
        let types = [("region", SqlType::Text), ("sent", SqlType::Timestamp(None)), ("n", SqlType::Integer)];
        let columns = types.map(|(name, ty)| Field::new(name, ty)).into();
        let schema = Schema { columns, ..Schema::of(&Table::default()) };
        let day = Extent::Between(Datum::Whole(DAY), Datum::Whole(2 * DAY - 1));
        let values =
            PartitionValues { columns: vec![Extent::Exactly(Datum::text("eu")), day, Extent::Unknown], now: 0 };
        values.may_hold(&RowExpression::parse(text).unwrap().bind(&schema).unwrap())
    }

    #[test]
    fn a_file_is_ruled_out_only_if_no_row_could_be_chosen() {
        for text in [
            "upper(region) = 'EU'",
            "region = 'us' OR n > 0",
            "NOT (region = 'us' AND n > 0)",
            "n IS NULL",
            "CAST(region AS int) = 1",
            "sent = '1970-01-02 12:00:00'",
            "sent <= '1970-01-02'",
            "sent <> '1970-01-02'",
            "sent NOT BETWEEN '1970-01-02 00:00:00' AND '1970-01-02 23:00:00'",
            "CAST(sent AS date) IN ('1970-01-01', '1970-01-02')",
            "extract(hour FROM sent) = 5",
        ] {
            assert!(may_hold(text), "{text}");
        }
        for text in [
            "region = 'us' AND n > 0",
            "region IS NULL",
            "region = NULL",
            "sent < '1970-01-02'",
            "'1970-01-03' <= sent OR region = 'us'",
            "sent BETWEEN '1970-01-03' AND '1970-01-04'",
            "CAST(sent AS date) = '1970-01-01'",
            "sent <= now()",
        ] {
            assert!(!may_hold(text), "{text}");
        }
    }
}
