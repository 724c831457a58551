//! One chunk into grids: which records are rows, which are blank, and which are malformed.

use std::sync::Arc;

use arrow_buffer::Buffer;
use encoding_rs::UTF_8;

use super::chunks::{Chunk, blank_tail};
use super::layout::Layout;
use super::split::{Record, Splitter, Syntax};
use crate::data::formats::encoding;
use crate::data::grid::{Cell, Grid, Kind};
use crate::diagnostics::error::Result;
use crate::diagnostics::text::counted;

pub struct RowShape {
    pub syntax: Syntax,
    /// The cells of a record, padding included.
    pub width: usize,
    /// Columns with no name and no values, as a trailing delimiter makes.
    pub padding: Vec<usize>,
    pub null_values: Vec<String>,
    pub encoding_known: bool,
    /// A worksheet: rows end at their last value.
    pub ragged: bool,
    /// The file has a mark of a spreadsheet's export.
    pub saved_by_hand: bool,
}

impl RowShape {
    pub fn new(layout: &Layout) -> Self {
        let is_empty = |cells: &[String], at: usize| cells.get(at).is_none_or(|cell| cell.trim().is_empty());
        let width = layout.names().len();
        let padding = (0..width)
            .filter(|&at| is_empty(layout.names(), at) && layout.rows().all(|row| is_empty(&row.cells, at)))
            .collect();
        RowShape {
            syntax: layout.syntax,
            width,
            padding,
            null_values: Vec::new(),
            encoding_known: false,
            ragged: false,
            saved_by_hand: false,
        }
    }
}

pub struct Rows {
    shape: Arc<RowShape>,
    file: String,
    /// Until a worker starts on it.
    undecoded: Option<Chunk>,
    text: Buffer,
    all_utf8: bool,
    position: usize,
    line: u64,
}

impl Rows {
    pub fn new(chunk: Chunk, shape: Arc<RowShape>, file: String) -> Self {
        Rows {
            shape,
            file,
            line: chunk.first_line,
            undecoded: Some(chunk),
            text: Buffer::default(),
            all_utf8: true,
            position: 0,
        }
    }

    pub fn next(&mut self) -> Result<Option<Grid>> {
        let shape = self.shape.clone();
        let mut grid = Grid::new(shape.width - shape.padding.len());
        match self.undecoded.take() {
            Some(chunk) => self.decode(chunk, &mut grid)?,
            None if self.position >= self.text.len() => return Ok(None),
            None => {}
        }
        grid.text = self.text.clone();
        grid.cells.reserve(self.text.len() / 6);
        let mut splitter = Splitter::new(&self.text, shape.syntax, self.position);
        let plain = shape.padding.is_empty() && shape.width > 1 && !shape.ragged && self.all_utf8;
        let max_rows = Grid::max_rows(grid.width);
        while grid.rows() < max_rows {
            let first = grid.cells.len();
            if plain {
                grid.cells.resize(first + shape.width, Cell::NULL);
                if splitter.plain_record(&mut grid.cells[first..]) {
                    grid.lines.push(self.line);
                    self.line += 1;
                    continue;
                }
                grid.cells.truncate(first);
            }
            let Some(record) = splitter.record(&mut grid.cells, shape.width) else { break };
            if plain && record.cells == shape.width && record.fault.is_none() && record.lines == 1 {
                grid.lines.push(self.line);
            } else {
                self.unusual(&record, &mut grid);
            }
            self.line += record.lines;
        }
        self.position = splitter.position;
        if shape.ragged {
            let is_fault =
                |cell: &Cell| cell.kind() == Kind::Native && matches!(self.text[cell.range().start], b'#' | b'=');
            grid.cells
                .iter_mut()
                .filter(|cell| is_fault(cell))
                .for_each(|cell| *cell = Cell::new(Kind::Fault, cell.range().start, cell.range().end));
        }
        if !shape.null_values.is_empty() {
            let means_null =
                |cell: &Cell| shape.null_values.iter().any(|null| *null.as_bytes() == self.text[cell.range()]);
            grid.cells.iter_mut().filter(|cell| means_null(cell)).for_each(|cell| *cell = cell.as_null());
        }
        Ok(Some(grid))
    }

    fn decode(&mut self, Chunk { mut bytes, is_last, .. }: Chunk, grid: &mut Grid) -> Result<()> {
        let syntax = self.shape.syntax;
        if is_last {
            // A row of bare delimiters is a row of nulls, except as the padding that a spreadsheet leaves
            // below its table. One such row, or a narrow one, in a file from a program is more likely data.
            let (padding, blank) = (blank_tail(&bytes, syntax, true), blank_tail(&bytes, syntax, false));
            let padding_rows = bytes[padding..blank]
                .split(|byte| *byte == syntax.newline)
                .filter(|line| line.contains(&syntax.delimiter))
                .count();
            let is_padding =
                self.shape.width > 1 && (self.shape.saved_by_hand || (padding_rows > 1 && self.shape.width > 2));
            let end = if is_padding { padding } else { blank };
            let is_sure = self.shape.saved_by_hand && padding_rows > 1;
            grid.doubtful_rows = if is_padding && !is_sure { padding_rows as u64 } else { 0 };
            grid.blank_rows = bytes[end..].split_inclusive(|byte| *byte == syntax.newline).count() as u64;
            bytes.truncate(end);
        }
        if !self.shape.encoding_known
            && let Some(found) = encoding::guess(&self.file, &bytes)?
        {
            grid.late_encoding = Some(found.name());
            if found != UTF_8 {
                bytes = found.decode_without_bom_handling(&bytes).0.into_owned().into_bytes();
            }
        }
        self.all_utf8 = simdutf8::basic::from_utf8(&bytes).is_ok();
        self.text = Buffer::from_vec(bytes);
        Ok(())
    }

    /// Many writers of tabs quote nothing, so there a cell that starts with a quote may run on over the rows below.
    fn swallows_rows(&self, record: &[u8]) -> bool {
        let (syntax, width) = (self.shape.syntax, self.shape.width);
        let is_row = |line: &[u8]| line.split(|byte| *byte == syntax.delimiter).count() == width;
        syntax.delimiter == b'\t' && width > 1 && record.split(|byte| *byte == syntax.newline).all(is_row)
    }

    fn unusual(&self, record: &Record, grid: &mut Grid) {
        let (shape, raw, first) = (&self.shape, &self.text[record.range.clone()], grid.rows() * grid.width);
        let is_blank = record.cells == 1 && raw.trim_ascii().is_empty();
        if is_blank && shape.width > 1 {
            grid.cells.truncate(first);
            grid.blank_rows += 1;
            return;
        }
        let is_filled = |at: &usize| {
            grid.cells
                .get(first + at)
                .is_some_and(|cell| cell.kind() != Kind::Null && !self.text[cell.range()].trim_ascii().is_empty())
        };
        let cause = if let Some(fault) = record.fault {
            fault.into()
        } else if record.lines > 1 && self.swallows_rows(raw) {
            format!("a quote joins {} that each look like a row", counted(record.lines, "line"))
        } else if record.cells > shape.width || (record.cells < shape.width && !shape.ragged) {
            format!("{} where the header has {}", counted(record.cells as u64, "cell"), shape.width)
        } else if !self.all_utf8 && std::str::from_utf8(raw).is_err() {
            "bytes that are not valid in the file's encoding".into()
        } else if let Some(at) = shape.padding.iter().copied().find(is_filled) {
            format!("a value in column {}, which has no name", at + 1)
        } else {
            grid.cells.resize(first + shape.width, Cell::NULL);
            for at in shape.padding.iter().rev() {
                grid.cells.remove(first + at);
            }
            return grid.lines.push(self.line);
        };
        let readable: Vec<u8> =
            raw.iter().map(|byte| if shape.ragged && *byte == shape.syntax.delimiter { b',' } else { *byte }).collect();
        grid.push_malformed(self.line, cause, &readable);
    }
}
