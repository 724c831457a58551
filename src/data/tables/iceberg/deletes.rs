//! Iceberg's three kinds of delete file, and the data files to which each applies.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, RecordBatch};
use arrow_schema::{ArrowError, DataType};
use iceberg::spec::{DataContentType, DataFileFormat, Struct, TableMetadata};
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use roaring::RoaringTreemap;

use super::{Entry, Files, unreadable, unsupported};
use crate::data::storage::blob::Input;
use crate::data::tables::snapshot::{DeletedKeys, Deletes, LoadDeletes, Matching, Snapshot};
use crate::diagnostics::error::{Error, Result};

/// What a deletion vector has between its length and its bitmap.
const VECTOR_MAGIC: [u8; 4] = [0xd1, 0xd3, 0x39, 0x64];

/// Which data files a delete file may be about.
#[derive(PartialEq, Eq, Hash)]
enum Scope {
    Table,
    Partition { spec: i32, values: Struct },
    File(String),
}

pub struct DeleteIndex(HashMap<Scope, Vec<Arc<DeleteFile>>>);

struct DeleteFile {
    input: Input,
    sequence_number: i64,
    records: u64,
    content: Content,
}

/// A Parquet file of deletes is read once, however many data files it is about.
enum Content {
    Vector { bytes: std::ops::Range<u64> },
    Positions { by_file: OnceLock<Result<HashMap<String, Vec<u64>>>> },
    Keys { table: Arc<Snapshot>, columns: Vec<usize>, keys: OnceLock<Result<Arc<DeletedKeys>>> },
}

impl DeleteIndex {
    pub fn new(entries: Vec<Entry>, files: &Files, table: &Arc<Snapshot>, metadata: &TableMetadata) -> Result<Self> {
        let mut index: HashMap<Scope, Vec<_>> = HashMap::new();
        for Entry { file, sequence_number, partition_spec: spec } in entries {
            let mut scope = Scope::Partition { spec, values: file.partition().clone() };
            let content = if file.content_type() == DataContentType::EqualityDeletes {
                if metadata.partition_spec_by_id(spec).is_some_and(|spec| spec.is_unpartitioned()) {
                    scope = Scope::Table;
                }
                let position = |id: i32| table.columns.iter().position(|column| column.id == Some(id.into()));
                let columns: Option<Vec<_>> =
                    file.equality_ids().unwrap_or_default().into_iter().map(position).collect();
                let columns = columns.filter(|columns| !columns.is_empty());
                let columns =
                    columns.ok_or_else(|| unsupported(&files.name, "deletes by a nested or dropped column"))?;
                Content::Keys { table: table.clone(), columns, keys: OnceLock::new() }
            } else if file.file_format() == DataFileFormat::Puffin {
                let (Some(about), Some(start @ 0..), Some(size @ 0..)) =
                    (file.referenced_data_file(), file.content_offset(), file.content_size_in_bytes())
                else {
                    return Err(unreadable(
                        &files.name,
                        "a deletion vector does not say where it is, or of which file",
                    ));
                };
                scope = Scope::File(about);
                Content::Vector { bytes: start as u64..start as u64 + size as u64 }
            } else {
                scope = file.referenced_data_file().map_or(scope, Scope::File);
                Content::Positions { by_file: OnceLock::new() }
            };
            let (input, records) = (files.open_entry(&file)?, file.record_count());
            index.entry(scope).or_default().push(Arc::new(DeleteFile { input, sequence_number, records, content }));
        }
        Ok(DeleteIndex(index))
    }

    pub fn deletes_of(&self, data: &Entry) -> Option<LoadDeletes> {
        let path = data.file.file_path().to_owned();
        let partition = Scope::Partition { spec: data.partition_spec, values: data.file.partition().clone() };
        let scopes = [Scope::Table, partition, Scope::File(path.clone())];
        let in_scope = scopes.iter().filter_map(|scope| self.0.get(scope)).flatten();
        // A commit may delete by position a row that it adds, but by key only the rows of earlier commits.
        let is_later = |file: &&Arc<DeleteFile>| match file.content {
            Content::Keys { .. } => file.sequence_number > data.sequence_number,
            _ => file.sequence_number >= data.sequence_number,
        };
        let mut files: Vec<Arc<DeleteFile>> = in_scope.filter(is_later).cloned().collect();
        // A vector replaces the files of positions that came before it.
        if files.iter().any(|file| matches!(file.content, Content::Vector { .. })) {
            files.retain(|file| !matches!(file.content, Content::Positions { .. }));
        }
        if files.is_empty() {
            return None;
        }
        Some(Box::new(move || {
            let mut deletes = Deletes::default();
            files.iter().try_for_each(|file| file.add_to(&mut deletes, &path))?;
            deletes.positions.sort_unstable();
            Ok(deletes)
        }))
    }
}

impl DeleteFile {
    fn add_to(&self, deletes: &mut Deletes, data_path: &str) -> Result<()> {
        match &self.content {
            Content::Vector { bytes } => {
                let vector = parse_vector(&self.read(bytes.clone())?).filter(|vector| vector.len() == self.records);
                deletes.positions.extend(vector.ok_or_else(|| self.damaged("a deletion vector is damaged"))?);
            }
            Content::Positions { by_file } => {
                let by_file = by_file.get_or_init(|| self.positions()).as_ref().map_err(Error::clone)?;
                deletes.positions.extend(by_file.get(data_path).into_iter().flatten());
            }
            Content::Keys { table, columns, keys } => {
                deletes.keys.push(keys.get_or_init(|| self.keys(table, columns)).clone()?);
            }
        }
        Ok(())
    }

    fn damaged(&self, cause: impl std::fmt::Display) -> Error {
        unreadable(&self.input.name, cause)
    }

    fn read(&self, range: std::ops::Range<u64>) -> Result<bytes::Bytes> {
        self.input.blob.read_range(range).map_err(|cause| Error::cannot_read(&self.input.name, &cause))
    }

    fn each_batch(&self, mut visit: impl FnMut(RecordBatch) -> Result<(), ArrowError>) -> Result<()> {
        let (bytes, options) =
            (self.read(0..self.input.blob.size())?, ArrowReaderOptions::new().with_skip_arrow_metadata(true));
        let reader =
            ParquetRecordBatchReaderBuilder::try_new_with_options(bytes, options).and_then(|file| file.build());
        let mut reader = reader.map_err(|cause| self.damaged(cause))?;
        reader.try_for_each(|batch| visit(batch?)).map_err(|cause| self.damaged(cause))
    }

    fn positions(&self) -> Result<HashMap<String, Vec<u64>>> {
        let mut by_file: HashMap<String, Vec<u64>> = HashMap::new();
        self.each_batch(|batch| {
            let column = |name: &str, ty: DataType| {
                let array = batch.column_by_name(name).filter(|array| array.null_count() == 0);
                let missing = || ArrowError::SchemaError(format!("a delete has no `{name}`"));
                arrow_cast::cast(array.ok_or_else(missing)?, &ty)
            };
            let (paths, positions) = (column("file_path", DataType::Utf8)?, column("pos", DataType::Int64)?);
            for (path, position) in paths.as_string::<i32>().iter().zip(positions.as_primitive::<Int64Type>().values())
            {
                by_file.entry(path.unwrap_or_default().into()).or_default().push(*position as u64);
            }
            Ok(())
        })?;
        Ok(by_file)
    }

    fn keys(&self, table: &Snapshot, positions: &[usize]) -> Result<Arc<DeletedKeys>> {
        let columns: Vec<_> = positions.iter().map(|&position| &table.columns[position]).collect();
        let types = columns.iter().map(|column| column.data_type.clone()).collect();
        let mut keys = DeletedKeys::new(positions.to_vec(), types).map_err(|cause| self.damaged(cause))?;
        self.each_batch(|batch| {
            let arrays = columns.iter().map(|column| {
                let missing = || ArrowError::SchemaError(format!("the deletes lack their key `{}`", column.name));
                let position = column.position_in(batch.schema_ref().fields(), Matching::Id).ok_or_else(missing)?;
                column.conform(batch.column(position), Matching::Id)
            });
            keys.add(&arrays.collect::<Result<Vec<_>, _>>()?)
        })?;
        Ok(Arc::new(keys))
    }
}

/// A vector is a length, the magic bytes, a 64-bit Roaring bitmap, and a checksum of the two before it.
fn parse_vector(blob: &[u8]) -> Option<RoaringTreemap> {
    let (length, rest) = blob.split_first_chunk::<4>()?;
    let (body, checksum) = rest.split_last_chunk::<4>()?;
    let mut crc = flate2::Crc::new();
    crc.update(body);
    if u32::from_be_bytes(*length) as usize != body.len() || u32::from_be_bytes(*checksum) != crc.sum() {
        return None;
    }
    RoaringTreemap::deserialize_from(body.strip_prefix(&VECTOR_MAGIC)?).ok()
}
