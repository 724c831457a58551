//! Avro's container files. The blocks are told apart here, so that workers decode them side by side, and so that a
//! file which is cut short or miscounts its rows is refused: the decoder alone takes the one for the end of the data.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, new_empty_array};
use arrow_avro::reader::{ReaderBuilder, read_header_info};
use arrow_schema::{ArrowError, DataType, Field, Schema};

use super::content::Content;
use super::file::{Piece, Pieces, RawBatch, guarded};
use crate::data::tables::snapshot::{Matching, TableColumn};
use crate::diagnostics::error::{Error, Result};

/// A piece ends with the block that takes it to either size.
const PIECE_BYTES: usize = 1 << 20;
const PIECE_ROWS: u64 = 1 << 15;

#[derive(Clone)]
pub struct AvroFile {
    content: Content,
    /// The bytes before the first block. They end with the marker that also ends each block.
    header: Arc<[u8]>,
    columns: Arc<[TableColumn]>,
    pub schema: Schema,
}

struct Block {
    rows: u64,
    /// Still compressed.
    data: Vec<u8>,
}

fn damaged(name: &str, cause: impl std::fmt::Display) -> Error {
    Error::data(format!("{name}: not a readable Avro file: {cause}"))
        .help("it is cut short, damaged or of another format; write it again")
}

impl AvroFile {
    pub fn open(content: Content) -> Result<Self> {
        let name = &content.name;
        let info = read_header_info(BufReader::new(content.stream()?)).map_err(|cause| damaged(name, cause))?;
        let mut header = Vec::new();
        content
            .stream()?
            .take(info.header_len())
            .read_to_end(&mut header)
            .map_err(|cause| content.unreadable(&cause))?;
        let reader = ReaderBuilder::new().build(header.as_slice()).map_err(|cause| {
            Error::data(format!("{name}: cannot read this Avro file's schema or codec: {cause}"))
                .help("the schema must be a record that does not contain itself")
        });
        let stored = reader?.schema();
        let columns: Arc<[TableColumn]> = stored.fields().iter().map(|field| column(field)).collect();
        let fields = columns.iter().zip(stored.fields()).map(|(column, field)| {
            let no_rows = column.conform(&new_empty_array(field.data_type()), Matching::Name)?;
            Ok(Field::new(&column.name, no_rows.data_type().clone(), true))
        });
        let fields = fields.collect::<Result<Vec<_>, ArrowError>>().map_err(|cause| damaged(name, cause))?;
        Ok(AvroFile { header: header.into(), columns, schema: Schema::new(fields), content })
    }

    pub fn pieces(&self) -> Result<Pieces> {
        let (file, mut stream) = (Arc::new(self.clone()), BufReader::new(self.content.stream()?));
        let skipped = io::copy(&mut stream.by_ref().take(self.header.len() as u64), &mut io::sink());
        skipped.map_err(|cause| self.content.unreadable(&cause))?;
        Ok(Box::new(guarded(&self.content.name, move || {
            let (mut blocks, mut bytes, mut rows) = (Vec::new(), 0, 0u64);
            while bytes < PIECE_BYTES && rows < PIECE_ROWS {
                let Some(block) = file.next_block(&mut stream).map_err(|cause| file.unreadable(&cause))? else { break };
                (bytes, rows) = (bytes + block.data.len(), rows + block.rows);
                blocks.push(block);
            }
            if blocks.is_empty() {
                return Ok(None);
            }
            let (share, name) = (file.content.size().map(|size| bytes as f64 / size as f64), file.content.name.clone());
            let (file, mut blocks) = (file.clone(), Some(blocks));
            let decode = move || {
                let batch = blocks.take().map(|blocks| file.decode(&blocks)).transpose();
                batch.map_err(|cause| damaged(&file.content.name, cause))
            };
            Ok(Some(Piece { batches: Box::new(guarded(&name, decode)), share }))
        })))
    }

    fn unreadable(&self, cause: &io::Error) -> Error {
        match cause.kind() {
            io::ErrorKind::UnexpectedEof => damaged(&self.content.name, "it ends in the middle of a block"),
            io::ErrorKind::InvalidData => damaged(&self.content.name, cause),
            _ => self.content.unreadable(cause),
        }
    }

    fn marker(&self) -> &[u8] {
        &self.header[self.header.len().saturating_sub(16)..]
    }

    fn next_block(&self, stream: &mut impl BufRead) -> io::Result<Option<Block>> {
        if stream.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (rows, size) = (read_count(stream)?, read_count(stream)?);
        let (mut data, mut marker) = (Vec::new(), [0; 16]);
        stream.by_ref().take(size).read_to_end(&mut data)?;
        stream.read_exact(&mut marker)?;
        if marker != self.marker() {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "a block does not end with the file's marker"));
        }
        Ok(Some(Block { rows, data }))
    }

    fn decode(&self, blocks: &[Block]) -> Result<RawBatch, ArrowError> {
        let batches = blocks.iter().map(|block| self.decode_block(block)).collect::<Result<Vec<_>, _>>()?;
        let batch = arrow_select::concat::concat_batches(batches[0].schema_ref(), &batches)?;
        let conform = |(column, array): (&TableColumn, &ArrayRef)| column.conform(array, Matching::Name).map(Some);
        let arrays = self.columns.iter().zip(batch.columns()).map(conform).collect::<Result<_, _>>()?;
        Ok(RawBatch::Stored { rows: batch.num_rows(), arrays })
    }

    /// The decoder never returns from a block that holds more rows than it claims. So it is told of twice as many,
    /// and asked for a batch of the number claimed: whatever it then finds left over is a fault.
    fn decode_block(&self, block: &Block) -> Result<RecordBatch, ArrowError> {
        let (mut counts, batch_rows) = (Vec::new(), block.rows.max(1));
        write_count(&mut counts, 2 * batch_rows);
        write_count(&mut counts, block.data.len() as u64);
        let file = (&self.header[..]).chain(&counts[..]).chain(&block.data[..]).chain(self.marker());
        let mut reader = ReaderBuilder::new().with_batch_size(batch_rows as usize).build(file)?;
        let batch = reader.next().transpose()?.unwrap_or_else(|| RecordBatch::new_empty(reader.schema()));
        if batch.num_rows() as u64 != block.rows || reader.next().is_some() {
            return Err(ArrowError::AvroError("a block does not hold the number of rows that it claims".into()));
        }
        Ok(batch)
    }
}

/// The column as rules see it, with its UUIDs and its unions of several types as text at any depth.
fn column(field: &Field) -> TableColumn {
    let name = field.name();
    match field.data_type() {
        DataType::Struct(fields) => TableColumn::structure(name, fields.iter().map(|field| column(field)).collect()),
        DataType::List(item) => TableColumn::list(name, column(item)),
        DataType::Map(entries, _) if let [key, value] = &column(entries).children[..] => {
            TableColumn::map(name, key.clone(), value.clone())
        }
        DataType::Union(branches, _) => match branches.iter().collect::<Vec<_>>()[..] {
            [(_, only)] => TableColumn { name: name.clone(), stored_names: vec![name.clone()], ..column(only) },
            _ => TableColumn::new(name, DataType::Utf8),
        },
        _ if field.metadata().get("logicalType").is_some_and(|logical| logical == "uuid") => {
            TableColumn::new(name, DataType::Utf8)
        }
        other => TableColumn::new(name, other.clone()),
    }
}

/// A count is a zigzag-encoded long of seven bits to a byte.
fn read_count(stream: &mut impl Read) -> io::Result<u64> {
    let mut zigzag = 0u64;
    for shift in (0..56).step_by(7) {
        let mut byte = [0];
        stream.read_exact(&mut byte)?;
        zigzag |= u64::from(byte[0] & 0x7f) << shift;
        match (byte[0] < 0x80, zigzag % 2) {
            (true, 0) => return Ok(zigzag / 2),
            (true, _) => break,
            (false, _) => {}
        }
    }
    Err(io::Error::new(io::ErrorKind::InvalidData, "a block has a size that is negative or too large"))
}

fn write_count(bytes: &mut Vec<u8>, count: u64) {
    let mut zigzag = count << 1;
    while zigzag >= 0x80 {
        bytes.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    bytes.push(zigzag as u8);
}
