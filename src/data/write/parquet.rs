//! Writes a Parquet file, with each row group encoded on a thread of its own.

use std::collections::VecDeque;
use std::thread::{self, JoinHandle};

use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::SchemaRef;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Compression;
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;

use super::atomic::AtomicFile;

/// A row group ends once its rows take this much memory. It does not depend on the threads, so neither does the file.
const ROW_GROUP_BYTES: usize = 16 << 20;
/// The row groups that are held and encoded at once.
const MOST_GROUPS: usize = 4;
/// A column whose distinct values take more is written plainly. A larger dictionary saves little, and is slow to fill.
const DICTIONARY_BYTES: usize = 64 << 10;

pub struct ParquetWriter {
    file: SerializedFileWriter<AtomicFile>,
    factory: ArrowRowGroupWriterFactory,
    /// The rows of the next group.
    rows: Vec<RecordBatch>,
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
        let (file, factory) = ArrowWriter::try_new(file, schema, Some(properties.build()))?.into_serialized_writer()?;
        let threads = threads.min(MOST_GROUPS);
        Ok(ParquetWriter { file, factory, rows: Vec::new(), bytes: 0, encoding: VecDeque::new(), groups: 0, threads })
    }

    pub fn write(&mut self, batch: RecordBatch) -> Result<()> {
        let size =
            |column: &ArrayRef| column.to_data().get_slice_memory_size().unwrap_or(column.get_array_memory_size());
        if batch.num_rows() > 0 {
            self.bytes += batch.columns().iter().map(size).sum::<usize>();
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
        self.encoding.push_back(thread::Builder::new().spawn(move || encode(rows, writers))?);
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
fn encode(rows: Vec<RecordBatch>, mut writers: Vec<ArrowColumnWriter>) -> Result<Vec<ArrowColumnChunk>> {
    for batch in rows {
        let mut writers = writers.iter_mut();
        for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
            compute_leaves(field, column)?
                .iter()
                .zip(&mut writers)
                .try_for_each(|(leaf, writer)| writer.write(leaf))?;
        }
    }
    writers.into_iter().map(ArrowColumnWriter::close).collect()
}
