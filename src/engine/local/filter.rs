//! `--where` on this machine: which rows of a batch are to be checked.

use arrow_buffer::BooleanBuffer;

use super::sql::{Expression, GUARD_HELP};
use super::view::{View, mask_of};
use crate::contract::checklist::{Checklist, RuleKind};
use crate::contract::sql::ColumnId;
use crate::data::binding::Origin;
use crate::data::filter::RowFilter;
use crate::data::{Batch, BoundFile};
use crate::diagnostics::error::{Error, Result};
use crate::engine::outcome::RunOptions;

pub struct Filter<'a> {
    condition: Expression<'a>,
    reads: Vec<bool>,
    hides_values: bool,
}

impl<'a> Filter<'a> {
    /// `None` without `--where`.
    pub fn new(list: &Checklist<'a>, run_options: &'a RunOptions) -> Result<Option<Self>> {
        let bound = run_options.filter_for(list.table)?;
        let (Some(source), Some(Ok(tree))) = (&run_options.filter, bound.as_ref().map(|bound| bound.tree())) else {
            return Ok(None);
        };
        let columns = tree.columns();
        Ok(Some(Filter {
            condition: Expression::condition(source, list.table, run_options.now),
            reads: list.roots().map(|root| columns.contains(&ColumnId(root.index()))).collect(),
            hides_values: tree.sensitive && !run_options.show_sensitive,
        }))
    }

    /// The rows in which the condition cannot read a value that it needs. They are kept, since leaving them out would
    /// hide their faults. `None` if there are none.
    fn unreadable_rows(&self, file: &BoundFile, batch: &Batch) -> Option<BooleanBuffer> {
        let view = View::new(file, batch);
        let mut rows: Vec<usize> = batch.malformed().iter().map(|malformed| malformed.row).collect();
        for slot in file.list.slot_ids().filter(|&slot| self.reads[file.list.slots[slot].root]) {
            if matches!(file.binding.origins[slot], Origin::WrongType(_)) {
                return Some(BooleanBuffer::new_set(batch.rows()));
            }
            rows.extend(batch.bad_cells(slot).iter().map(|bad| view.row(&RuleKind::CellType(slot), bad.position)));
        }
        mask_of(batch.rows(), rows.into_iter())
    }
}

impl RowFilter for Filter<'_> {
    fn reads(&self) -> &[bool] {
        &self.reads
    }

    fn choose(&self, file: &BoundFile, batch: &Batch) -> Result<BooleanBuffer> {
        let cannot_run = |line: Option<u64>, cause: &str| {
            let line = line.map(|line| format!(":{line}")).unwrap_or_default();
            Error::engine(format!("--where cannot run on {}{line}: {cause}", file.file.name)).help(GUARD_HELP)
        };
        let unreadable = self.unreadable_rows(file, batch);
        let readable = unreadable.as_ref().map(|rows| !rows);
        let chosen = self
            .condition
            .rows_where(true, file, batch, readable.as_ref())
            .map_err(|stop| cannot_run(stop.row.and_then(|row| batch.line(row)), &stop.describe(self.hides_values)))?;
        if let Some(cause) = self.condition.unchecked() {
            return Err(cannot_run(None, cause));
        }
        let none = BooleanBuffer::new_unset(batch.rows());
        Ok(chosen.into_iter().chain(unreadable).fold(none, |kept, rows| &kept | &rows))
    }
}
