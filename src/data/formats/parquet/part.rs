//! Decodes some or all of the rows of one row group. Where that is most of a file, threads share its columns.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;
use std::sync::mpsc::sync_channel;

use arrow_array::{ArrayRef, RecordBatch};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, ParquetRecordBatchReaderBuilder};
use parquet::errors::ParquetError;
use parquet::file::metadata::RowGroupMetaData;

use super::ranges::Ranges;
use super::{ParquetFile, as_text, damaged};
use crate::data::formats::file::{RawBatch, guarded};
use crate::data::threads::worker_thread;
use crate::diagnostics::error::{Error, Result};

/// A batch is about this large once decoded, so that it is checked while it is still in cache.
const BATCH_BYTES: u64 = 4 << 20;
/// The batches that a thread may decode ahead of the others.
const WAITING_BATCHES: usize = 8;

pub struct Part {
    file: Arc<ParquetFile>,
    /// The top-level columns to decode.
    roots: Arc<Vec<usize>>,
    group: usize,
    rows: Range<usize>,
    threads: usize,
    /// There is none until the first batch is asked for.
    decoders: Vec<Decoder>,
    decoded: usize,
}

/// The batches of some of a part's columns.
struct Decoder {
    roots: Vec<usize>,
    batches: Box<dyn Iterator<Item = Result<RecordBatch>> + Send>,
}

impl Part {
    pub fn new(
        file: Arc<ParquetFile>,
        roots: Arc<Vec<usize>>,
        group: usize,
        rows: Range<usize>,
        threads: usize,
    ) -> Self {
        Part { file, roots, group, rows, threads, decoders: Vec::new(), decoded: 0 }
    }

    pub fn next(&mut self) -> Result<Option<RawBatch>> {
        if self.decoders.is_empty() {
            self.decoders = self.start()?;
        }
        let ParquetFile { name, schema, .. } = &*self.file;
        let mut arrays: Vec<Option<ArrayRef>> = vec![None; schema.fields().len()];
        let mut lengths = Vec::new();
        for Decoder { roots, batches } in &mut self.decoders {
            let batch = batches.next().transpose()?;
            lengths.push(batch.as_ref().map(RecordBatch::num_rows));
            for (&root, decoded) in roots.iter().zip(batch.iter().flat_map(RecordBatch::columns)) {
                let array = as_text::array(decoded, schema.field(root).data_type());
                arrays[root] = Some(array.map_err(|cause| damaged(name, cause))?);
            }
        }
        let rows = lengths[0];
        self.decoded += rows.unwrap_or(0);
        let is_as_claimed =
            if rows.is_some() { self.decoded <= self.rows.len() } else { self.decoded == self.rows.len() };
        if !is_as_claimed || lengths.iter().any(|length| *length != rows) {
            let cause = format!("row group {} does not hold the number of rows that it claims", self.group);
            return Err(damaged(name, cause));
        }
        Ok(rows.map(|rows| RawBatch::Stored { rows, arrays }))
    }

    fn start(&self) -> Result<Vec<Decoder>> {
        let (name, shares) = (&self.file.name, self.shares());
        let is_shared = shares.len() > 1;
        let decoder = |roots: Vec<usize>| {
            let (mut reader, file) = (self.reader(&roots).map_err(|cause| damaged(name, cause))?, name.clone());
            let batches = guarded(name, move || reader.next().transpose().map_err(|cause| damaged(&file, cause)));
            Ok(Decoder { roots, batches: if is_shared { Box::new(on_a_thread(batches)?) } else { Box::new(batches) } })
        };
        shares.into_iter().map(decoder).collect()
    }

    /// The columns in a list for each thread, of about as many bytes each.
    fn shares(&self) -> Vec<Vec<usize>> {
        let (metadata, threads) = (&self.file.metadata, self.threads.min(self.roots.len()));
        if threads <= 1 {
            return vec![self.roots.to_vec()];
        }
        let mut sizes = vec![0u64; self.file.schema.fields().len()];
        for (leaf, chunk) in metadata.metadata().row_group(self.group).columns().iter().enumerate() {
            let size = &mut sizes[metadata.parquet_schema().get_column_root_idx(leaf)];
            *size = size.saturating_add(chunk.uncompressed_size().max(chunk.num_values()).max(1) as u64);
        }
        let (mut largest_first, mut shares) = (self.roots.to_vec(), vec![(0u64, Vec::new()); threads]);
        largest_first.sort_by_key(|&root| Reverse(sizes[root]));
        for root in largest_first {
            if let Some((bytes, roots)) = shares.iter_mut().min() {
                *bytes = bytes.saturating_add(sizes[root]);
                // A reader gives its columns in the file's order.
                roots.insert(roots.partition_point(|&other| other < root), root);
            }
        }
        shares.into_iter().map(|(_, roots)| roots).collect()
    }

    fn reader(&self, roots: &[usize]) -> Result<ParquetRecordBatchReader, ParquetError> {
        let ParquetFile { blob, metadata, .. } = &*self.file;
        let group = metadata.metadata().row_group(self.group);
        let mask = ProjectionMask::roots(metadata.parquet_schema(), roots.iter().copied());
        let mut ranges = Ranges::new(blob);
        ranges.prefetch(
            group.columns().iter().enumerate().filter(|(leaf, _)| mask.leaf_included(*leaf)).map(|(_, chunk)| chunk),
        )?;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(ranges, metadata.clone());
        let builder =
            builder.with_row_groups(vec![self.group]).with_projection(mask).with_batch_size(batch_rows(group));
        if self.rows.len() == group.num_rows() as usize {
            builder
        } else {
            builder.with_offset(self.rows.start).with_limit(self.rows.len())
        }
        .build()
    }
}

/// The same items, made ahead on another thread, which ends when they are no longer wanted.
fn on_a_thread<T: Send + 'static>(
    mut items: impl Iterator<Item = T> + Send + 'static,
) -> Result<impl Iterator<Item = T>> {
    let (sender, receiver) = sync_channel(WAITING_BATCHES);
    let work = move || _ = items.try_for_each(|item| sender.send(item));
    let started = worker_thread().spawn(work);
    started
        .map_err(|_| Error::data("cannot start a thread").help("lower --threads, or raise the limit on processes"))?;
    Ok(receiver.into_iter())
}

/// The rows of a batch. Every column counts, read or not, so that each pass has the same batches.
fn batch_rows(group: &RowGroupMetaData) -> usize {
    let rows = group.num_rows().max(1) as u64;
    let row_bytes = group
        .columns()
        .iter()
        .fold(1u64, |sum, chunk| sum.saturating_add((chunk.uncompressed_size().max(0) as u64 / rows).max(8)));
    // Each batch has a cost for each column, which wide files spread over more bytes.
    let bytes = (group.num_columns() as u64 * 16_384).clamp(BATCH_BYTES, 8 * BATCH_BYTES);
    (bytes / row_bytes).clamp(1, 1 << 15) as usize
}
