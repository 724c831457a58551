//! The seam between the places where a table can live and the code that reads rows.

use super::inputs::DataInput;
use crate::diagnostics::error::Result;

/// A table, wherever it lives.
pub trait TableSource {
    /// The parts of one snapshot, in a fixed order. Each gives the same batches every time that it is read, because
    /// examples of duplicate keys and published rows come from a second pass. A table without rows still has one
    /// part, which holds its columns.
    fn into_parts(self) -> Result<Vec<DataInput>>;
}
