//! Parquet, a row group to a piece. Statistics are never read, and the rows decoded must be the rows claimed.

mod as_text;
mod part;
mod ranges;
mod schema;

use std::sync::Arc;

use arrow_schema::SchemaRef;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::ConvertedType;
use parquet::column::page::PageReader;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, ParquetMetaData, ParquetStatisticsPolicy, RowGroupMetaData,
};
use parquet::file::serialized_reader::SerializedPageReader;

use self::part::Part;
use self::ranges::Ranges;
use self::schema::fast_schema;
use super::content::Content;
use super::file::{Piece, Pieces, guarded};
use crate::data::storage::blob::Blob;
use crate::diagnostics::error::{Error, Result};

/// A row group of more rows is shared between workers, in at most [`MAX_PARTS`] parts.
const PART_ROWS: usize = 1 << 20;
const MAX_PARTS: usize = 8;

#[derive(Clone)]
pub struct ParquetFile {
    name: String,
    blob: Arc<dyn Blob>,
    metadata: ArrowReaderMetadata,
    threads: usize,
    /// The types of the arrays that its batches have.
    pub schema: SchemaRef,
}

fn damaged(name: &str, cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string().replace("Parquet argument error: ", "").replace("Parquet error: ", "");
    Error::data(format!("{name}: not a readable Parquet file: {cause}"))
        .help("it is cut short, damaged or of another format; write it again")
}

impl ParquetFile {
    pub fn open(content: &Content, binaries: &[String], threads: usize) -> Result<Self> {
        let (name, blob) = (&content.name, content.seekable()?);
        let options = ArrowReaderOptions::new()
            .with_column_stats_policy(ParquetStatisticsPolicy::SkipAll)
            .with_size_stats_policy(ParquetStatisticsPolicy::SkipAll);
        let stored = ArrowReaderMetadata::load(&Ranges::new(&blob), options).map_err(|cause| damaged(name, cause))?;
        let footer = with_true_total(stored.metadata()).map_err(|cause| damaged(name, cause))?;
        let fast = ArrowReaderOptions::new().with_schema(fast_schema(stored.schema(), &footer));
        let metadata = ArrowReaderMetadata::try_new(footer.clone(), fast)
            .or_else(|_| ArrowReaderMetadata::try_new(footer, ArrowReaderOptions::new()));
        let metadata = metadata.map_err(|cause| damaged(name, cause))?;
        let schema = as_text::schema(metadata.schema(), metadata.parquet_schema(), binaries);
        Ok(ParquetFile { name: name.clone(), blob, metadata, threads, schema })
    }

    /// A part decodes the whole of each page that it touches, so a group of few, large pages is one part.
    fn parts(&self, group: &RowGroupMetaData) -> usize {
        let (rows, ranges) = (group.num_rows() as usize, Arc::new(Ranges::new(&self.blob)));
        let first_page = |chunk: &ColumnChunkMetaData| {
            let mut pages = SerializedPageReader::new(ranges.clone(), chunk, rows, None).ok()?;
            if pages.peek_next_page().ok()??.is_dict {
                pages.skip_next_page().ok()?;
            }
            pages.peek_next_page().ok()??.num_levels
        };
        if rows < 2 * PART_ROWS {
            return 1;
        }
        let largest = group.columns().iter().max_by_key(|chunk| chunk.uncompressed_size());
        let has_small_pages = largest.and_then(first_page).is_some_and(|values| values < PART_ROWS / 2);
        if has_small_pages { (rows / PART_ROWS).min(MAX_PARTS) } else { 1 }
    }

    pub fn pieces(&self, wanted: &[bool]) -> Result<Pieces> {
        Ok(Box::new(self.numbered_pieces(wanted)?.map(|(_, piece)| Ok(piece))))
    }

    /// Each piece, with the position of its first row in the file.
    pub fn numbered_pieces(&self, wanted: &[bool]) -> Result<impl Iterator<Item = (u64, Piece)> + use<>> {
        let leaves = self.metadata.parquet_schema();
        let is_wanted_interval = |leaf: &usize| {
            leaves.column(*leaf).converted_type() == ConvertedType::INTERVAL
                && wanted[leaves.get_column_root_idx(*leaf)]
        };
        if let Some(leaf) = (0..leaves.num_columns()).find(is_wanted_interval) {
            let message = format!(
                "{}: the column `{}` is an INTERVAL, whose months cvc cannot read",
                self.name,
                leaves.column(leaf).name()
            );
            return Err(Error::data(message).help("store it as a duration, a number or text"));
        }
        let mut roots: Vec<usize> = (0..self.schema.fields().len()).filter(|&root| wanted[root]).collect();
        // Rows are counted by decoding them, never taken from the footer.
        if roots.is_empty() && !self.schema.fields().is_empty() {
            roots.push(0);
        }
        let (file, roots) = (Arc::new(self.clone()), Arc::new(roots));
        let total = self.metadata.metadata().file_metadata().num_rows() as f64;
        let groups = self.metadata.metadata().row_groups().iter();
        let sizes: Vec<_> = groups.map(|group| (group.num_rows() as usize, self.parts(group))).collect();
        let threads_of_each = self.threads / sizes.iter().map(|(_, parts)| parts).sum::<usize>().max(1);
        let parts = sizes.into_iter().enumerate().flat_map(|(group, (rows, parts))| {
            let step = rows.div_ceil(parts).max(1);
            (0..rows).step_by(step).map(move |start| (group, start..rows.min(start + step)))
        });
        let mut next_row = 0;
        Ok(parts.map(move |(group, rows)| {
            let first_row = next_row;
            next_row += rows.len() as u64;
            let share = Some(rows.len() as f64 / total);
            let threads = if rows.len() < PART_ROWS { 1 } else { threads_of_each };
            let mut part = Part::new(file.clone(), roots.clone(), group, rows, threads);
            (first_row, Piece { batches: Box::new(guarded(&file.name, move || part.next())), share })
        }))
    }
}

/// Some writers leave the file's total at 0, and the decoder would believe it. Other counts must agree.
fn with_true_total(footer: &Arc<ParquetMetaData>) -> Result<Arc<ParquetMetaData>, &'static str> {
    let mut total = 0i64;
    for group in footer.row_groups() {
        let agrees = |chunk: &ColumnChunkMetaData| {
            if chunk.column_descr().max_rep_level() == 0 {
                chunk.num_values() == group.num_rows()
            } else {
                (chunk.num_values() == 0) == (group.num_rows() == 0)
            }
        };
        let sound = group.num_rows() >= 0
            && group.columns().iter().all(agrees)
            && (group.num_columns() > 0 || group.num_rows() < 1 << 32);
        total = total
            .checked_add(group.num_rows())
            .filter(|_| sound)
            .ok_or("a row group and its columns claim different numbers of rows")?;
    }
    let file = footer.file_metadata();
    match file.num_rows() {
        claimed if claimed == total => Ok(footer.clone()),
        0 => {
            let file = FileMetaData::new(
                file.version(),
                total,
                file.created_by().map(Into::into),
                file.key_value_metadata().cloned(),
                file.schema_descr_ptr(),
                file.column_orders().cloned(),
            );
            Ok(Arc::new(ParquetMetaData::new(file, footer.row_groups().to_vec())))
        }
        _ => Err("the footer and the row groups claim different numbers of rows"),
    }
}
