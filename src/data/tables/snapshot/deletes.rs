//! The rows of a file that its table has deleted: by their positions, or by the values of their keys.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray};
use arrow_buffer::BooleanBufferBuilder;
use arrow_row::{RowConverter, SortField};
use arrow_schema::{ArrowError, DataType};

use super::columns::cast;
use crate::diagnostics::error::Result;

pub type LoadDeletes = Box<dyn Fn() -> Result<Deletes> + Send + Sync>;

#[derive(Default)]
pub struct Deletes {
    /// Sorted. The file's first row is 0.
    pub positions: Vec<u64>,
    pub keys: Vec<Arc<DeletedKeys>>,
}

impl Deletes {
    /// The table's columns that [`Self::live_rows`] reads.
    pub fn key_columns(&self) -> impl Iterator<Item = usize> {
        self.keys.iter().flat_map(|keys| keys.columns.iter().copied())
    }

    /// Which rows of a batch are live, or `None` if all are. `arrays` has a place for each of the table's columns.
    pub fn live_rows(
        &self,
        first_row: u64,
        rows: usize,
        arrays: &[Option<ArrayRef>],
    ) -> Result<Option<BooleanArray>, ArrowError> {
        let from = |row: u64| self.positions.partition_point(|position| *position < row);
        let positions = &self.positions[from(first_row)..from(first_row + rows as u64)];
        if positions.is_empty() && self.keys.is_empty() {
            return Ok(None);
        }
        let mut live = BooleanBufferBuilder::new(rows);
        live.append_n(rows, true);
        positions.iter().for_each(|position| live.set_bit((position - first_row) as usize, false));
        for keys in &self.keys {
            let columns: Vec<ArrayRef> = keys.columns.iter().filter_map(|&column| arrays[column].clone()).collect();
            for (row, key) in keys.encode(&columns)?.iter().enumerate() {
                if keys.values.contains(key.data()) {
                    live.set_bit(row, false);
                }
            }
        }
        Ok(Some(BooleanArray::new(live.finish(), None)))
    }
}

/// Iceberg's equality deletes. A null equals a null.
pub struct DeletedKeys {
    /// Positions among the table's columns.
    columns: Vec<usize>,
    types: Vec<DataType>,
    converter: RowConverter,
    values: HashSet<Box<[u8]>>,
}

#[cfg_attr(not(feature = "iceberg"), allow(dead_code))]
impl DeletedKeys {
    pub fn new(columns: Vec<usize>, types: Vec<DataType>) -> Result<Self, ArrowError> {
        let converter = RowConverter::new(types.iter().cloned().map(SortField::new).collect())?;
        Ok(DeletedKeys { columns, types, converter, values: HashSet::new() })
    }

    /// `keys` has an array for each key column.
    pub fn add(&mut self, keys: &[ArrayRef]) -> Result<(), ArrowError> {
        let encoded = self.encode(keys)?;
        self.values.extend(encoded.iter().map(|key| key.data().into()));
        Ok(())
    }

    fn encode(&self, keys: &[ArrayRef]) -> Result<arrow_row::Rows, ArrowError> {
        let arrays = keys.iter().zip(&self.types).map(|(array, ty)| cast(array, ty));
        self.converter.convert_columns(&arrays.collect::<Result<Vec<_>, _>>()?)
    }
}

#[cfg(test)]
mod tests {
    use arrow_array::{Int32Array, Int64Array};

    use super::*;

    fn live(deletes: &Deletes, first_row: u64, values: Vec<Option<i64>>) -> Option<Vec<bool>> {
        let (rows, array) = (values.len(), Arc::new(Int64Array::from(values)) as ArrayRef);
        deletes.live_rows(first_row, rows, &[Some(array)]).unwrap().map(|live| live.values().iter().collect())
    }

    #[test]
    fn positions_count_from_the_start_of_the_file() {
        let deletes = Deletes { positions: vec![2, 3, 5, 9], keys: Vec::new() };
        assert_eq!(live(&deletes, 3, vec![None; 3]), Some(vec![false, true, false]));
        assert_eq!(live(&deletes, 6, vec![None; 3]), None);
    }

    #[test]
    fn a_deleted_null_key_matches_nulls() {
        let mut keys = DeletedKeys::new(vec![0], vec![DataType::Int64]).unwrap();
        keys.add(&[Arc::new(Int32Array::from(vec![Some(7), None]))]).unwrap();
        let deletes = Deletes { positions: Vec::new(), keys: vec![Arc::new(keys)] };
        assert_eq!(live(&deletes, 0, vec![Some(7), Some(8), None]), Some(vec![false, true, false]));
    }
}
