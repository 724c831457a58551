//! Rows that arrive once as Arrow batches, such as the result of a query.

use std::io::Seek;
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::writer::StreamWriter;
use arrow_schema::{ArrowError, SchemaRef};

use super::inputs::DataInput;
use super::source::TableSource;
use crate::data::storage::blob::{Input, Spooled};
use crate::diagnostics::error::{Error, Result};

/// The batches are copied to a temporary file that has no name, so that every pass sees the same rows.
pub struct ArrowStream<Batches> {
    /// What reports call the table. It holds no credential.
    pub name: String,
    pub schema: SchemaRef,
    /// An error ends the run: a stream that breaks off is never just fewer rows.
    pub batches: Batches,
}

impl<Batches: Iterator<Item = Result<RecordBatch>>> TableSource for ArrowStream<Batches> {
    fn into_parts(self) -> Result<Vec<DataInput>> {
        let ArrowStream { name, schema, batches } = self;
        let cannot_keep = |cause: ArrowError| {
            Error::output(format!("{name}: cannot keep its rows in a temporary file: {cause}"))
                .help("set TMPDIR to a folder with room for them")
        };
        let mut file = tempfile::tempfile().map_err(|cause| cannot_keep(cause.into()))?;
        let mut writer = StreamWriter::try_new_buffered(&mut file, &schema).map_err(cannot_keep)?;
        for batch in batches {
            writer.write(&batch?).map_err(cannot_keep)?;
        }
        writer.finish().and_then(|()| writer.flush()).map_err(cannot_keep)?;
        drop(writer);
        let size = file.stream_position().map_err(|cause| cannot_keep(cause.into()))?;
        let mut part = DataInput::new(Input { name, blob: Arc::new(Spooled::of_file(file, size)) }, "");
        part.partitions.clear();
        Ok(vec![part])
    }
}
