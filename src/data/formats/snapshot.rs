//! A Parquet file of a Delta or Iceberg table, read as that table's columns and live rows.

use std::sync::Arc;

use arrow_array::{ArrayRef, new_empty_array};
use arrow_schema::{ArrowError, Field, Schema};

use super::content::Content;
use super::file::{Piece, Pieces, RawBatch};
use super::parquet::ParquetFile;
use crate::data::tables::snapshot::{Deletes, Matching, SnapshotFile, TableColumn, repeated};
use crate::diagnostics::error::{Error, Result};

#[derive(Clone)]
pub struct SnapshotReader {
    name: String,
    parquet: ParquetFile,
    file: Arc<SnapshotFile>,
    matching: Matching,
    /// For each of the table's columns, the file's column that holds its values.
    sources: Vec<Option<usize>>,
    stored_columns: usize,
    /// The types of the arrays that its batches have.
    pub schema: Schema,
}

impl SnapshotReader {
    pub fn open(content: &Content, file: Arc<SnapshotFile>, threads: usize) -> Result<Self> {
        let (name, parquet) = (&content.name, ParquetFile::open(content, &[], threads)?);
        let (stored, columns) = (parquet.schema.fields().clone(), &file.table.columns);
        let matching = file.table.matching.in_file(&stored, columns).ok_or_else(|| {
            Error::data(format!("{name}: this file has no field ids, by which its table finds the columns"))
                .help("write the file again through the table, or give the table a name mapping")
        })?;
        let source = |(column, constant): (&TableColumn, &Option<ArrayRef>)| {
            if constant.is_some() { None } else { column.position_in(&stored, matching) }
        };
        let sources = columns.iter().zip(&file.partition.constants).map(source).collect();
        let (name, stored_columns, schema) = (name.into(), stored.len(), Schema::empty());
        let mut reader =
            SnapshotReader { name, parquet, file: file.clone(), matching, sources, stored_columns, schema };
        // Reading no rows shows the types, and refuses a file that does not fit its table before any work is done.
        let no_rows: Vec<_> = stored.iter().map(|field| Some(new_empty_array(field.data_type()))).collect();
        let fields = columns.iter().enumerate().map(|(index, column)| {
            Ok(Field::new(&column.name, reader.column(index, &no_rows, 0)?.data_type().clone(), true))
        });
        let fields: Result<Vec<Field>, ArrowError> = fields.collect();
        reader.schema = Schema::new(fields.map_err(|cause| reader.misfit(cause))?);
        Ok(reader)
    }

    /// `wanted` has a flag for each of the table's columns.
    pub fn pieces(&self, wanted: &[bool]) -> Result<Pieces> {
        let deletes = self.file.deletes.as_ref().map_or(Ok(Deletes::default()), |load| load())?;
        let mut wanted = wanted.to_vec();
        deletes.key_columns().for_each(|column| wanted[column] = true);
        let mut decoded = vec![false; self.stored_columns];
        for (source, _) in self.sources.iter().zip(&wanted).filter(|(_, is_wanted)| **is_wanted) {
            source.iter().for_each(|&source| decoded[source] = true);
        }
        let shared = Arc::new((self.clone(), wanted, deletes));
        Ok(Box::new(self.parquet.numbered_pieces(&decoded)?.map(move |(mut next_row, piece)| {
            let shared = shared.clone();
            let batches = piece.batches.map(move |batch| {
                let (batch, (reader, wanted, deletes)) = (batch?, &*shared);
                let first_row = next_row;
                next_row += batch.rows() as u64;
                reader.live_batch(batch, first_row, wanted, deletes).map_err(|cause| reader.misfit(cause))
            });
            let has_rows = |batch: &Result<RawBatch>| !batch.as_ref().is_ok_and(|batch| batch.rows() == 0);
            Ok(Piece { batches: Box::new(batches.filter(has_rows)), ..piece })
        })))
    }

    fn live_batch(
        &self,
        batch: RawBatch,
        first_row: u64,
        wanted: &[bool],
        deletes: &Deletes,
    ) -> Result<RawBatch, ArrowError> {
        let RawBatch::Stored { rows, arrays: stored } = batch else { return Ok(batch) };
        let column = |index: usize| wanted[index].then(|| self.column(index, &stored, rows)).transpose();
        let arrays = (0..self.sources.len()).map(column).collect::<Result<Vec<_>, _>>()?;
        let Some(live) = deletes.live_rows(first_row, rows, &arrays)? else {
            return Ok(RawBatch::Stored { rows, arrays });
        };
        let keep = arrow_select::filter::FilterBuilder::new(&live).optimize().build();
        let arrays = arrays.into_iter().map(|array| array.map(|array| keep.filter(&array)).transpose());
        Ok(RawBatch::Stored { rows: keep.count(), arrays: arrays.collect::<Result<_, _>>()? })
    }

    fn column(&self, index: usize, stored: &[Option<ArrayRef>], rows: usize) -> Result<ArrayRef, ArrowError> {
        let column = &self.file.table.columns[index];
        match (&self.file.partition.constants[index], self.sources[index].and_then(|source| stored[source].as_ref())) {
            (Some(value), _) => repeated(value, rows),
            (None, Some(array)) => column.conform(array, self.matching),
            (None, None) => column.absent(rows),
        }
    }

    fn misfit(&self, cause: ArrowError) -> Error {
        // A cast's own message quotes the value, which may be sensitive.
        let cause = match cause {
            ArrowError::SchemaError(cause) => cause,
            _ => "a value is not of its column's type".into(),
        };
        Error::data(format!("{}: this file does not fit its table's schema: {cause}", self.name))
            .help("write the file again through the table")
    }
}
