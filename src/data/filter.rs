//! Leaves out the rows that `--where` does not choose, before any rule sees them.

use arrow_array::BooleanArray;
use arrow_buffer::BooleanBuffer;
use arrow_schema::ArrowError;
use arrow_select::filter::FilterBuilder;

use super::formats::file::reader_failed;
use super::grid::Grid;
use super::{Batch, BoundFile, RawBatch};
use crate::diagnostics::error::Result;

/// A condition on rows. An engine implements it, since only an engine runs SQL on batches.
pub trait RowFilter: Sync {
    /// For each of the table's own columns, whether the condition reads it.
    fn reads(&self) -> &[bool];

    /// The rows to keep, in a batch that has the columns which it reads.
    fn choose(&self, file: &BoundFile, batch: &Batch) -> Result<BooleanBuffer>;
}

/// Where the rows that a filter kept were, so that reports can still give their places in the file.
pub struct Selection {
    /// For each row that was kept, its position among those that were read.
    pub positions: Vec<u32>,
    pub rows_read: usize,
}

impl BoundFile<'_> {
    /// As [`Self::typed`], with only the rows that `filter` chooses. `raw` must hold the columns that it reads.
    pub(super) fn typed_where(&self, filter: &dyn RowFilter, raw: RawBatch, roots: &[bool]) -> Result<Batch> {
        let whole = self.typed(raw, filter.reads())?;
        let kept = filter.choose(self, &whole)?;
        if kept.count_set_bits() == kept.len() {
            return self.typed(whole.raw, roots);
        }
        let raw = whole.raw.retain(&kept).map_err(|cause| reader_failed(&self.file.name, &cause.to_string()))?;
        let mut batch = self.typed(raw, roots)?;
        batch.selection = Some(Selection { positions: kept.set_indices_u32().collect(), rows_read: kept.len() });
        Ok(batch)
    }
}

impl RawBatch {
    /// Only the rows that are set in `kept`.
    fn retain(self, kept: &BooleanBuffer) -> Result<RawBatch, ArrowError> {
        match self {
            RawBatch::Text(mut grid) => {
                retain_in_grid(&mut grid, kept);
                Ok(RawBatch::Text(grid))
            }
            RawBatch::Stored { arrays, .. } => {
                let keep = FilterBuilder::new(&BooleanArray::new(kept.clone(), None)).optimize().build();
                let arrays = arrays.into_iter().map(|array| array.map(|array| keep.filter(&array)).transpose());
                Ok(RawBatch::Stored { rows: keep.count(), arrays: arrays.collect::<Result<_, _>>()? })
            }
        }
    }
}

fn retain_in_grid(grid: &mut Grid, kept: &BooleanBuffer) {
    let rows: Vec<usize> = kept.set_indices().collect();
    let width = grid.width;
    grid.cells = rows.iter().flat_map(|row| &grid.cells[row * width..(row + 1) * width]).copied().collect();
    grid.lines = rows.iter().map(|&row| grid.lines[row]).collect();
    grid.malformed.retain_mut(|malformed| match rows.binary_search(&malformed.row) {
        Ok(row) => {
            malformed.row = row;
            true
        }
        Err(_) => false,
    });
}
