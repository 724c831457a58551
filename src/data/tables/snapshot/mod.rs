//! One snapshot of a lakehouse table, in terms that Delta and Iceberg share: what the columns of its Parquet files
//! mean, and which of their rows are deleted. The files are then read by the same decoder as any other.

mod columns;
mod deletes;

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Field, Schema};
use parquet::arrow::{ArrowWriter, PARQUET_FIELD_ID_META_KEY};
use parquet::errors::ParquetError;

pub use self::columns::{Matching, TableColumn, repeated};
#[cfg(feature = "iceberg")]
pub use self::deletes::DeletedKeys;
pub use self::deletes::{Deletes, LoadDeletes};
use super::inputs::DataInput;
use crate::data::storage::blob::{Input, Spooled};
use crate::data::storage::store::Store;
use crate::diagnostics::error::{Error, Result};

pub struct Snapshot {
    /// For the report, such as "Delta table, version 3".
    pub description: String,
    pub columns: Vec<TableColumn>,
    pub matching: Matching,
    /// The columns whose values may show in the names of its folders.
    pub partitioned_by: Vec<String>,
}

/// One of a snapshot's files.
pub struct SnapshotFile {
    pub table: Arc<Snapshot>,
    pub partition: FilePartition,
    /// Called each time that the file is opened, so that only the open files' deletes are in memory.
    pub deletes: Option<LoadDeletes>,
}

/// What the table's metadata says about every row of one file. Each array holds one value.
pub struct FilePartition {
    /// For each of the table's columns: its one value here, if the table is partitioned by it.
    pub constants: Vec<Option<ArrayRef>>,
    pub periods: Vec<Period>,
}

/// The stretch of time within which a column lies, where the table is partitioned by its day, say.
pub struct Period {
    /// A position among the table's columns.
    pub column: usize,
    pub first: ArrayRef,
    pub last: ArrayRef,
}

impl FilePartition {
    pub(super) fn new(constants: Vec<Option<ArrayRef>>) -> Self {
        FilePartition { constants, periods: Vec::new() }
    }
}

impl Snapshot {
    pub(super) fn part(
        self: &Arc<Self>,
        store: &Store,
        input: Input,
        partition: FilePartition,
        deletes: Option<LoadDeletes>,
    ) -> DataInput {
        let path = if matches!(store, Store::Disk) { Some(input.name.clone().into()) } else { None };
        let snapshot = Some(Arc::new(SnapshotFile { table: self.clone(), partition, deletes }));
        DataInput { path, snapshot, ..DataInput::plain(input) }
    }

    /// The one part of a snapshot that has no files: a Parquet file without rows or any of the table's columns.
    pub(super) fn empty_part(self: &Arc<Self>, name: String) -> Result<DataInput> {
        let write = || -> Result<_, ParquetError> {
            let id = [(PARQUET_FIELD_ID_META_KEY.to_owned(), i32::MAX.to_string())];
            let unused = Field::new("", DataType::Int32, true).with_metadata(HashMap::from(id));
            let bytes = ArrowWriter::try_new(Vec::new(), Arc::new(Schema::new(vec![unused])), None)?.into_inner()?;
            Ok(Spooled::new(bytes.as_slice())?)
        };
        let blob = write().map_err(|cause| Error::cannot_write("a temporary file", cause))?;
        let partition = FilePartition::new(vec![None; self.columns.len()]);
        let file = SnapshotFile { table: self.clone(), partition, deletes: None };
        Ok(DataInput { snapshot: Some(Arc::new(file)), ..DataInput::plain(Input { name, blob: Arc::new(blob) }) })
    }
}

/// The error for metadata that names a file which is not beside it.
pub(super) fn file_elsewhere(table: &str, location: &str) -> Error {
    let place =
        url::Url::parse(location).map(|url| format!("{}://{}", url.scheme(), url.host_str().unwrap_or_default()));
    Error::data(format!(
        "{table}: its metadata names a file in another store: {}",
        place.as_deref().unwrap_or(location)
    ))
    .help("cvc reads a table's files only from the disk or the bucket that holds its metadata")
}
