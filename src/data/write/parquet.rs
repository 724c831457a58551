//! Writes a Parquet file, with each row group encoded on a thread of its own.

use std::collections::VecDeque;
use std::thread::{self, JoinHandle};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, Schema, SchemaRef};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Compression;
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::atomic::AtomicFile;
use super::text_statistics::TextStatistics;

/// A row group ends once its rows take this much memory. It does not depend on the threads, so neither does the file.
const ROW_GROUP_BYTES: usize = 16 << 20;
/// The row groups that are held and encoded at once.
const MOST_GROUPS: usize = 4;
/// A column whose distinct values take more is written plainly. A larger dictionary saves little, and is slow to fill.
const DICTIONARY_BYTES: usize = 128 << 10;

/// The bytes of the longest text, if the array is a dictionary of short texts and has no more of them than rows.
/// Only such a one is written as it is, which looks each text up once and not for each row.
pub fn longest_in_small_dictionary(array: &ArrayRef) -> Option<usize> {
    const SHORT_TEXT_BYTES: usize = 64;
    let texts = array.as_any_dictionary_opt()?.values().as_string_opt::<i32>()?;
    let longest = || texts.offsets().lengths().max().filter(|&longest| longest <= SHORT_TEXT_BYTES);
    (texts.len() <= array.len()).then(longest)?
}

/// What a column adds to its row group. A dictionary counts as its rows' texts, since the file may come to hold those.
fn size(column: &ArrayRef) -> usize {
    match longest_in_small_dictionary(column) {
        Some(longest) => column.len() * (size_of::<i32>() + longest),
        None => column.to_data().get_slice_memory_size().unwrap_or(column.get_array_memory_size()),
    }
}

pub struct ParquetWriter {
    file: SerializedFileWriter<AtomicFile>,
    factory: ArrowRowGroupWriterFactory,
    schema: SchemaRef,
    /// The batches of the next group, each with an array for each column.
    rows: Vec<Vec<ArrayRef>>,
    bytes: usize,
    encoding: VecDeque<JoinHandle<Result<Vec<ArrowColumnChunk>>>>,
    groups: usize,
    threads: usize,
}

impl ParquetWriter {
    pub fn new(file: AtomicFile, schema: SchemaRef, threads: usize) -> Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_page_size_limit(DICTIONARY_BYTES)
            .set_statistics_enabled(EnabledStatistics::Chunk);
        let texts = schema.fields().iter().filter(|field| *field.data_type() == DataType::Utf8);
        // These columns get `TextStatistics` instead.
        let properties = texts.fold(properties, |properties, field| {
            properties.set_column_statistics_enabled(vec![field.name().clone()].into(), EnabledStatistics::None)
        });
        let (file, factory) =
            ArrowWriter::try_new(file, schema.clone(), Some(properties.build()))?.into_serialized_writer()?;
        let (threads, encoding) = (threads.min(MOST_GROUPS), VecDeque::new());
        Ok(ParquetWriter { file, factory, schema, rows: Vec::new(), bytes: 0, encoding, groups: 0, threads })
    }

    /// Each array has the type of its column, or is a small dictionary of text.
    pub fn write(&mut self, batch: Vec<ArrayRef>) -> Result<()> {
        if batch.iter().any(|column| !column.is_empty()) {
            self.bytes += batch.iter().map(size).sum::<usize>();
            self.rows.push(batch);
        }
        // Each column of each group has an entry in the footer, so a wide table gets larger groups.
        let columns = self.file.schema_descr().num_columns();
        if self.bytes >= (columns << 16).clamp(ROW_GROUP_BYTES, 2 * ROW_GROUP_BYTES) {
            self.end_group()
        } else {
            Ok(())
        }
    }

    pub fn finish(mut self) -> Result<AtomicFile> {
        if !self.rows.is_empty() {
            self.end_group()?;
        }
        self.write_groups(0)?;
        self.file.into_inner()
    }

    fn end_group(&mut self) -> Result<()> {
        self.write_groups(self.threads - 1)?;
        let (rows, writers) = (std::mem::take(&mut self.rows), self.factory.create_column_writers(self.groups)?);
        let schema = self.schema.clone();
        self.encoding.push_back(thread::Builder::new().spawn(move || encode(&schema, rows, writers))?);
        (self.groups, self.bytes) = (self.groups + 1, 0);
        Ok(())
    }

    /// Writes the oldest groups, in order, until only `left` are being encoded.
    fn write_groups(&mut self, left: usize) -> Result<()> {
        while self.encoding.len() > left
            && let Some(encoding) = self.encoding.pop_front()
        {
            let chunks =
                encoding.join().map_err(|_| ParquetError::General("a row group could not be encoded".into()))??;
            let mut group = self.file.next_row_group()?;
            chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
            group.close()?;
        }
        Ok(())
    }
}

/// `writers` has one for each leaf of the schema.
fn encode(schema: &Schema, rows: Vec<Vec<ArrayRef>>, writers: Vec<ArrowColumnWriter>) -> Result<Vec<ArrowColumnChunk>> {
    let mut leaves: Vec<(ArrowColumnWriter, Option<TextStatistics>)> =
        writers.into_iter().map(|writer| (writer, None)).collect();
    for batch in rows {
        let mut leaves = leaves.iter_mut();
        for (field, column) in schema.fields().iter().zip(&batch) {
            for (leaf, (writer, statistics)) in compute_leaves(field, column)?.iter().zip(&mut leaves) {
                writer.write(leaf)?;
                if *field.data_type() == DataType::Utf8 {
                    statistics.get_or_insert_default().add(column);
                }
            }
        }
    }
    let close = |(writer, statistics): (ArrowColumnWriter, Option<TextStatistics>)| {
        let mut chunk = writer.close()?;
        if let Some(statistics) = statistics {
            let metadata = &mut chunk.close_mut().metadata;
            *metadata = metadata.clone().into_builder().set_statistics(statistics.finish()).build()?;
        }
        Ok(chunk)
    };
    leaves.into_iter().map(close).collect()
}
