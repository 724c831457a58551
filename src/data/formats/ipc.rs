//! Arrow IPC, as a file (Feather 2) or a stream.

use std::io::BufReader;

use arrow_array::{RecordBatch, RecordBatchReader};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::SchemaRef;

use super::file::{Piece, Pieces, RawBatch, guarded};
use super::format::Content;
use crate::data::storage::blob::Seeker;
use crate::diagnostics::error::{Error, Result};

const BATCH_ROWS: usize = 1 << 15;
/// What a writer puts last in a stream. Without it, whole batches may be missing.
const END_OF_STREAM: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];

pub struct IpcFile {
    content: Content,
    pub schema: SchemaRef,
}

fn damaged(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::data(format!("{name}: not a readable Arrow IPC file: {cause}"))
        .help("it is cut short, damaged or of another format")
}

fn reader(content: &Content) -> Result<Box<dyn RecordBatchReader + Send>> {
    let (name, blob) = (&content.name, content.seekable()?);
    if content.head.starts_with(b"ARROW1") {
        return Ok(Box::new(FileReader::try_new(Seeker::new(blob), None).map_err(|cause| damaged(name, cause))?));
    }
    let end = blob
        .read_range(blob.size().saturating_sub(8)..blob.size())
        .map_err(|cause| Error::cannot_read(name, &cause))?;
    if !content.head.starts_with(&END_OF_STREAM[..4]) || *end != END_OF_STREAM {
        return Err(damaged(name, "it does not start and end as one"));
    }
    let stream = blob.stream_from(0).map_err(|cause| Error::cannot_read(name, &cause))?;
    Ok(Box::new(StreamReader::try_new(BufReader::new(stream), None).map_err(|cause| damaged(name, cause))?))
}

impl IpcFile {
    pub fn open(content: Content) -> Result<Self> {
        Ok(IpcFile { schema: reader(&content)?.schema(), content })
    }

    pub fn pieces(&self) -> Result<Pieces> {
        let (mut reader, name) = (reader(&self.content)?, self.content.name.clone());
        let mut rest = RecordBatch::new_empty(self.schema.clone());
        Ok(Box::new(guarded(&self.content.name, move || {
            while rest.num_rows() == 0 {
                let Some(batch) = reader.next() else { return Ok(None) };
                rest = batch.map_err(|cause| damaged(&name, cause))?;
            }
            let rows = rest.num_rows().min(BATCH_ROWS);
            let arrays = rest.slice(0, rows).columns().iter().cloned().map(Some).collect();
            rest = rest.slice(rows, rest.num_rows() - rows);
            Ok(Some(Piece { batches: Box::new(std::iter::once(Ok(RawBatch::Stored { rows, arrays }))), share: None }))
        })))
    }
}
