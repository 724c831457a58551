//! Rows of a text file, split into cells that are not yet typed.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use arrow_array::StringViewArray;
use arrow_array::builder::make_view;
use arrow_buffer::{Buffer, NullBuffer, NullBufferBuilder};

/// A grid holds about this many cells at most, however short its rows are.
const MAX_CELLS: usize = 1 << 21;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum CellKind {
    Null,
    /// Text that may spell a value of any type.
    Text,
    /// The same, with its escapes and doubled quotes as written. The CSV reader resolves them before it hands on a grid.
    Escaped,
    /// A spreadsheet's number or date, or a stored value, in its canonical spelling.
    Native,
    JsonString,
    /// A JSON number, boolean, array or object, as it is written.
    Json,
    /// A value of no type, such as a spreadsheet's error or its formula that has no saved result.
    Fault,
}

/// A stretch of a grid's text. Eight bytes, since there is one for each cell of the file.
#[derive(Debug, Clone, Copy)]
pub struct Cell {
    start: u32,
    length_and_kind: u32,
}

impl Cell {
    pub const NULL: Cell = Cell { start: 0, length_and_kind: 0 };

    #[inline]
    pub fn new(kind: CellKind, start: usize, end: usize) -> Cell {
        Cell { start: start as u32, length_and_kind: ((end - start) as u32) << 3 | kind as u32 }
    }

    #[inline]
    pub fn kind(self) -> CellKind {
        match self.length_and_kind & 7 {
            1 => CellKind::Text,
            2 => CellKind::Escaped,
            3 => CellKind::Native,
            4 => CellKind::JsonString,
            5 => CellKind::Json,
            6 => CellKind::Fault,
            _ => CellKind::Null,
        }
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + (self.length_and_kind >> 3) as usize
    }

    /// Null, though it still knows the text that said so.
    pub fn as_null(self) -> Cell {
        Cell { length_and_kind: self.length_and_kind & !7, ..self }
    }

    /// Its text, or `None` for null.
    pub fn text(self, within: &[u8]) -> Option<Cow<'_, str>> {
        (self.kind() != CellKind::Null).then(|| String::from_utf8_lossy(&within[self.range()]))
    }
}

/// A row that could not be split. Its cells are all null.
#[derive(Debug, Clone)]
pub struct Malformed {
    pub row: usize,
    /// Quotes no data, so that it needs no redaction.
    pub cause: String,
    pub raw: String,
    /// Quotes are to blame, and it might be well formed if they were data.
    pub is_from_quotes: bool,
}

pub struct Grid {
    /// Each cell's stretch of it is UTF-8.
    pub text: Buffer,
    /// Row after row, `width` cells to each.
    pub cells: Vec<Cell>,
    pub width: usize,
    /// For each column of the header, its place among a row's cells, if the two differ.
    pub cell_of_column: Option<Arc<[usize]>>,
    /// The line on which each row starts.
    pub lines: Vec<u64>,
    pub malformed: Vec<Malformed>,
    /// Blank rows that were passed over.
    pub blank_rows: u64,
    /// Those of them that may have been rows of nulls.
    pub doubtful_rows: u64,
    /// The line of the first row that spells the names of the columns.
    pub repeated_header: Option<u64>,
    /// The line of the first row in which quotes join lines that each look like a row.
    pub joined_rows: Option<u64>,
    /// Whether these are the last rows of a CSV file or a worksheet.
    pub ends_file: bool,
    /// In JSON: the wanted columns that some record lacks, and the other keys that such records have.
    pub lacking: BTreeSet<usize>,
    pub strays: BTreeSet<String>,
    /// The encoding that these rows turned out to have, if the file's start did not show it.
    pub late_encoding: Option<&'static str>,
}

impl Grid {
    pub fn new(width: usize) -> Self {
        Grid {
            text: Buffer::default(),
            cells: Vec::new(),
            width,
            cell_of_column: None,
            lines: Vec::new(),
            malformed: Vec::new(),
            blank_rows: 0,
            doubtful_rows: 0,
            repeated_header: None,
            joined_rows: None,
            ends_file: false,
            lacking: BTreeSet::new(),
            strays: BTreeSet::new(),
            late_encoding: None,
        }
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    /// The most rows that one grid holds, in a file with this many columns.
    pub fn max_rows(columns: usize) -> usize {
        MAX_CELLS.div_ceil(columns.max(32))
    }

    /// Replaces whatever cells the next row has been given so far.
    pub fn push_malformed(&mut self, line: u64, cause: String, raw: &[u8]) -> &mut Malformed {
        self.cells.truncate(self.rows() * self.width);
        self.cells.resize(self.cells.len() + self.width, Cell::NULL);
        let (row, raw) = (self.rows(), String::from_utf8_lossy(raw).into_owned());
        self.lines.push(line);
        self.malformed.push_mut(Malformed { row, cause, raw, is_from_quotes: false })
    }

    /// The cells of the header's column at `position`.
    pub fn column(&self, position: usize) -> TextColumn<'_> {
        let index = self.cell_of_column.as_ref().map_or(position, |cells| cells[position]);
        TextColumn {
            text: &self.text,
            cells: self.cells.get(index..).unwrap_or_default(),
            stride: self.width.max(1),
            len: self.rows(),
        }
    }
}

#[derive(Clone, Copy)]
pub struct TextColumn<'a> {
    pub text: &'a Buffer,
    cells: &'a [Cell],
    stride: usize,
    pub len: usize,
}

impl<'a> TextColumn<'a> {
    #[inline]
    pub fn cell(&self, row: usize) -> Cell {
        self.cells[row * self.stride]
    }

    pub fn get(&self, row: usize) -> Option<(CellKind, Cow<'a, str>)> {
        let cell = self.cell(row);
        cell.text(self.text).map(|text| (cell.kind(), text))
    }

    /// `rows` are in order.
    pub fn nulls_at(&self, rows: &[usize]) -> Option<NullBuffer> {
        let mut nulls = NullBufferBuilder::new(self.len);
        for row in rows {
            nulls.append_n_non_nulls(row - nulls.len());
            nulls.append_null();
        }
        nulls.append_n_non_nulls(self.len - nulls.len());
        nulls.finish()
    }

    /// The cells as strings that point into the grid's own text. `keeps_odd` decides about each cell
    /// that is a fault, or JSON other than a string.
    #[expect(unsafe_code, reason = "the text is already known to be UTF-8, and checking it again is slow")]
    pub fn strings(&self, mut keeps_odd: impl FnMut(usize, &str) -> bool) -> StringViewArray {
        let (text, mut null_rows) = (self.text.as_slice(), Vec::new());
        let mut views = vec![0u128; self.len];
        for (row, view) in views.iter_mut().enumerate() {
            let cell = self.cell(row);
            match cell.kind() {
                CellKind::Text | CellKind::Escaped | CellKind::Native | CellKind::JsonString => {
                    *view = view_of(text, cell.range())
                }
                CellKind::Json | CellKind::Fault if keeps_odd(row, &cell.text(text).unwrap_or_default()) => {
                    *view = view_of(text, cell.range())
                }
                CellKind::Json | CellKind::Fault | CellKind::Null => null_rows.push(row),
            }
        }
        let buffers = vec![self.text.clone()];
        // SAFETY: each view was made from its own stretch of this buffer, and cells are UTF-8.
        unsafe { StringViewArray::new_unchecked(views.into(), buffers.into(), self.nulls_at(&null_rows)) }
    }
}

/// For each count, the mask that keeps so many bytes. Shifting 128 bits by a variable is slower than looking it up.
const FIRST_BYTES: [u128; 13] = {
    let (mut masks, mut count) = ([0; 13], 0);
    while count < masks.len() {
        masks[count] = (1 << (8 * count)) - 1;
        count += 1;
    }
    masks
};

/// [`make_view`] into buffer 0, without its branch on each length: a view is the length and then either
/// up to 12 bytes, or 4 bytes, the buffer and the offset.
#[inline]
fn view_of(text: &[u8], range: std::ops::Range<usize>) -> u128 {
    let Some(bytes) = text[range.start..].first_chunk::<16>() else {
        return make_view(&text[range.clone()], 0, range.start as u32);
    };
    let (kept, offset) = if range.len() <= 12 { (range.len(), 0) } else { (4, range.start) };
    range.len() as u128 | (u128::from_le_bytes(*bytes) & FIRST_BYTES[kept]) << 32 | (offset as u128) << 96
}

/// Gathers cells whose text is not one stretch of the file.
#[derive(Default)]
pub struct CellWriter {
    /// Text that cells may point into. What the writer stores comes after it.
    pub source: Buffer,
    pub text: Vec<u8>,
    pub cells: Vec<Cell>,
}

impl CellWriter {
    pub fn over(source: Buffer) -> Self {
        CellWriter { source, ..CellWriter::default() }
    }

    pub fn store(&mut self, kind: CellKind, text: &str) -> Cell {
        let start = self.source.len() + self.text.len();
        self.text.extend_from_slice(text.as_bytes());
        Cell::new(kind, start, start + text.len())
    }

    #[inline]
    pub fn bytes(&self, cell: Cell) -> &[u8] {
        match cell.range() {
            range if range.end <= self.source.len() => &self.source[range],
            range => &self.text[range.start - self.source.len()..][..range.len()],
        }
    }

    /// All that its cells point into. The source is copied only if something was stored after it.
    pub fn take_text(&mut self) -> Buffer {
        match std::mem::take(&mut self.text) {
            stored if stored.is_empty() => self.source.clone(),
            stored if self.source.is_empty() => Buffer::from_vec(stored),
            stored => Buffer::from_vec([&self.source, stored.as_slice()].concat()),
        }
    }

    /// `raw` is one valid JSON value.
    pub fn store_json(&mut self, raw: &str) -> Cell {
        match raw.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
            Some(plain) if !plain.contains('\\') => self.store(CellKind::JsonString, plain),
            Some(_) => match serde_json::from_str::<String>(raw) {
                Ok(unescaped) => self.store(CellKind::JsonString, &unescaped),
                // Half of a surrogate pair is not text, so it will be no column's value.
                Err(_) => self.store(CellKind::Json, raw),
            },
            None if raw == "null" => Cell::NULL,
            None => self.store(CellKind::Json, raw),
        }
    }

    pub fn push(&mut self, kind: CellKind, text: Option<&str>) {
        let cell = text.map_or(Cell::NULL, |text| self.store(kind, text));
        self.cells.push(cell);
    }

    /// A grid of one column.
    pub fn finish(self) -> Grid {
        self.into_rows(1)
    }

    /// A grid with `width` of its cells to each row.
    pub fn into_rows(mut self, width: usize) -> Grid {
        Grid { text: self.take_text(), lines: vec![0; self.cells.len() / width], cells: self.cells, ..Grid::new(width) }
    }
}
