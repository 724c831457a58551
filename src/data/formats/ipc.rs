//! Arrow IPC, as a file (Feather 2) or as one or more streams.

use std::fmt::Display;
use std::io::{BufReader, Read, Take};
use std::sync::Arc;

use arrow_array::RecordBatch;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::SchemaRef;

use super::content::Content;
use super::file::{Piece, Pieces, RawBatch, guarded};
use crate::data::storage::blob::{Blob, Seeker};
use crate::diagnostics::error::{Error, Result};

const BATCH_ROWS: usize = 1 << 15;
/// What a writer puts last in a stream. Without it, whole batches may be missing.
const END_OF_STREAM: [u8; 8] = [0xff, 0xff, 0xff, 0xff, 0, 0, 0, 0];

#[derive(Clone)]
pub struct IpcFile {
    name: String,
    blob: Arc<dyn Blob>,
    is_stream: bool,
    pub schema: SchemaRef,
}

enum Reader {
    File(FileReader<Seeker>),
    /// The limit of the `Take` counts the bytes of the file that are still unread.
    Stream(StreamReader<Take<BufReader<Box<dyn Read + Send>>>>),
}

fn damaged(name: &str, cause: impl Display) -> Error {
    Error::data(format!("{name}: not a readable Arrow IPC file: {cause}"))
        .help("it is cut short, damaged or of another format")
}

impl Reader {
    fn open(name: &str, blob: &Arc<dyn Blob>, is_stream: bool, start: u64) -> Result<Self> {
        let reader = if is_stream {
            let bytes = blob.stream_from(start).map_err(|cause| Error::cannot_read(name, &cause))?;
            StreamReader::try_new(BufReader::new(bytes).take(blob.size() - start), None).map(Reader::Stream)
        } else {
            FileReader::try_new(Seeker::new(blob.clone()), None).map(Reader::File)
        };
        reader.map_err(|cause| damaged(name, cause))
    }

    fn schema(&self) -> SchemaRef {
        match self {
            Reader::File(reader) => reader.schema(),
            Reader::Stream(reader) => reader.schema(),
        }
    }
}

impl IpcFile {
    pub fn open(content: &Content) -> Result<Self> {
        let (name, blob) = (content.name.clone(), content.seekable()?);
        let is_stream = !content.head.starts_with(b"ARROW1");
        if is_stream {
            let end = blob.read_range(blob.size().saturating_sub(8)..blob.size());
            let end = end.map_err(|cause| Error::cannot_read(&name, &cause))?;
            if !content.head.starts_with(&END_OF_STREAM[..4]) || *end != END_OF_STREAM {
                return Err(damaged(&name, "it does not start and end as one"));
            }
        }
        let schema = Reader::open(&name, &blob, is_stream, 0)?.schema();
        if !is_stream && bytes_outside_batches(&*blob).is_some_and(|bytes| bytes > 128) {
            return Err(damaged(&name, "its footer leaves out some of its bytes, as when two files are joined"));
        }
        Ok(IpcFile { name, blob, is_stream, schema })
    }

    pub fn pieces(&self) -> Result<Pieces> {
        let (file, mut reader) = (self.clone(), Reader::open(&self.name, &self.blob, self.is_stream, 0)?);
        let mut rest = RecordBatch::new_empty(self.schema.clone());
        Ok(Box::new(guarded(&self.name, move || {
            while rest.num_rows() == 0 {
                let Some(batch) = file.next_batch(&mut reader)? else { return Ok(None) };
                rest = batch;
            }
            let rows = rest.num_rows().min(BATCH_ROWS);
            let arrays = rest.slice(0, rows).columns().iter().cloned().map(Some).collect();
            rest = rest.slice(rows, rest.num_rows() - rows);
            Ok(Some(Piece { batches: Box::new(std::iter::once(Ok(RawBatch::Stored { rows, arrays }))), share: None }))
        })))
    }

    /// Where one stream ends and bytes remain, as after `cat a.arrows b.arrows`, they are read as the next stream.
    fn next_batch(&self, reader: &mut Reader) -> Result<Option<RecordBatch>> {
        loop {
            let (batch, unread) = match reader {
                Reader::File(file) => (file.next(), 0),
                Reader::Stream(stream) => (stream.next(), stream.get_ref().limit()),
            };
            if batch.is_some() || unread == 0 {
                return batch.transpose().map_err(|cause| damaged(&self.name, cause));
            }
            let start = self.blob.size() - unread;
            *reader = Reader::open(&self.name, &self.blob, true, start)?;
            if reader.schema().fields() != self.schema.fields() {
                return Err(Error::data(format!(
                    "{}: a further Arrow stream starts at byte {start}, and its columns differ from the first's",
                    self.name
                ))
                .help("write each table to a file of its own"));
            }
        }
    }
}

/// The size of the gap between an IPC file's last batch and its footer, which only an end mark and padding may fill.
fn bytes_outside_batches(blob: &dyn Blob) -> Option<u64> {
    // The footer is followed by its length in four bytes, and by `ARROW1`.
    let footer_end = blob.size().checked_sub(10)?;
    let length = u32::from_le_bytes(*blob.read_range(footer_end..footer_end + 4).ok()?.first_chunk()?);
    let footer_start = footer_end.checked_sub(length.into())?;
    let bytes = blob.read_range(footer_start..footer_end).ok()?;
    let footer = arrow_ipc::root_as_footer(&bytes).ok()?;
    let blocks = footer.recordBatches().into_iter().chain(footer.dictionaries()).flatten();
    let ends = blocks
        .map(|block| block.offset().saturating_add(block.metaDataLength().into()).saturating_add(block.bodyLength()));
    footer_start.checked_sub(ends.max()?.try_into().ok()?)
}
