//! One chunk into grids: which records are rows, which are blank, and which are malformed.

use std::sync::Arc;

use arrow_buffer::Buffer;
use encoding_rs::UTF_8;

use super::chunks::{Chunk, blank_tail};
use super::layout::has_bare_cell;
use super::shape::RowShape;
use super::split::{QuoteFault, Record, Splitter};
use crate::data::formats::encoding::{self, UTF8_BOM};
use crate::data::grid::{Cell, CellKind, Grid};
use crate::diagnostics::error::Result;
use crate::diagnostics::text::counted;

pub struct Rows {
    shape: Arc<RowShape>,
    file: String,
    /// The chunk, until a worker starts on it.
    undecoded: Option<Chunk>,
    is_last_chunk: bool,
    text: Buffer,
    is_all_utf8: bool,
    position: usize,
    line: u64,
}

impl Rows {
    pub fn new(chunk: Chunk, shape: Arc<RowShape>, file: String) -> Self {
        Rows {
            shape,
            file,
            line: chunk.first_line,
            is_last_chunk: chunk.is_last,
            undecoded: Some(chunk),
            text: Buffer::default(),
            is_all_utf8: true,
            position: 0,
        }
    }

    pub fn next(&mut self) -> Result<Option<Grid>> {
        let mut grid = Grid::new(self.shape.names.len());
        match self.undecoded.take() {
            Some(chunk) => self.decode(chunk.bytes, &mut grid)?,
            None if self.position >= self.text.len() => return Ok(None),
            None => {}
        }
        grid.text = self.text.clone();
        let has_escapes = self.split(&mut grid);
        grid.ends_file = self.is_last_chunk && self.position >= self.text.len();
        if self.shape.is_worksheet {
            self.mark_faults(&mut grid);
        }
        self.mark_nulls(&mut grid);
        if has_escapes {
            self.unescape(&mut grid);
        }
        grid.repeated_header = self.find_repeated_header(&grid).map(|row| grid.lines[row]);
        Ok(Some(grid))
    }

    fn decode(&mut self, mut bytes: Vec<u8>, grid: &mut Grid) -> Result<()> {
        if self.is_last_chunk {
            self.drop_blank_tail(&mut bytes, grid);
        }
        if !self.shape.is_encoding_known
            && let Some(found) = encoding::guess(&self.file, &bytes)?
        {
            grid.late_encoding = Some(found.name());
            if found != UTF_8 {
                bytes = found.decode_without_bom_handling(&bytes).0.into_owned().into_bytes();
            }
        }
        self.is_all_utf8 = simdutf8::basic::from_utf8(&bytes).is_ok();
        self.text = Buffer::from_vec(bytes);
        Ok(())
    }

    /// A row of bare delimiters is a row of nulls, except as the padding that a spreadsheet leaves below its table.
    /// One such row, or a narrow one, in a file from a program is more likely data.
    fn drop_blank_tail(&self, bytes: &mut Vec<u8>, grid: &mut Grid) {
        let (shape, syntax, width) = (&self.shape, self.shape.syntax, self.shape.width());
        let (padding, blank) = (blank_tail(bytes, syntax, true), blank_tail(bytes, syntax, false));
        let lines = bytes[padding.min(blank)..blank].split(|byte| *byte == syntax.newline);
        let padding_rows = lines.filter(|line| line.contains(&syntax.delimiter.first())).count();
        let is_padding = width > 1 && (shape.is_from_spreadsheet || (padding_rows > 1 && width > 2));
        let is_sure = shape.is_from_spreadsheet && padding_rows > 1;
        let end = if is_padding { padding } else { blank };
        grid.doubtful_rows = if is_padding && !is_sure { padding_rows as u64 } else { 0 };
        grid.blank_rows = bytes[end..].split_inclusive(|byte| *byte == syntax.newline).count() as u64;
        bytes.truncate(end);
    }

    /// Fills the grid with as many rows as it takes, and returns whether any of their cells has escapes.
    fn split(&mut self, grid: &mut Grid) -> bool {
        let (shape, width, max_rows) = (&*self.shape, self.shape.width(), Grid::max_rows(grid.width));
        let is_plain = shape.padding_columns() == 0 && width > 1 && !shape.is_worksheet && self.is_all_utf8;
        let (mut splitter, mut has_escapes) = (Splitter::new(&self.text, shape.syntax, self.position), false);
        grid.cells.reserve(self.text.len() / 6);
        while grid.rows() < max_rows {
            let first = grid.cells.len();
            if is_plain {
                grid.cells.resize(first + width, Cell::NULL);
                if splitter.plain_record(&mut grid.cells[first..]) {
                    grid.lines.push(self.line);
                    self.line += 1;
                    continue;
                }
                grid.cells.truncate(first);
            }
            let Some(record) = splitter.record(&mut grid.cells, width) else { break };
            if is_plain && record.cells == width && record.fault.is_none() && record.lines == 1 {
                grid.lines.push(self.line);
            } else if !record.is_comment() {
                self.add_unusual(&record, grid);
            }
            has_escapes |= record.has_escapes;
            self.line += record.lines;
        }
        self.position = splitter.position;
        has_escapes
    }

    /// Settles the record whose cells were just added to the grid: it is blank, malformed, or a row after all.
    fn add_unusual(&self, record: &Record, grid: &mut Grid) {
        let (shape, raw, first) = (&self.shape, &self.text[record.range.clone()], grid.rows() * grid.width);
        if record.cells == 1 && raw.trim_ascii().is_empty() && shape.width() > 1 {
            grid.cells.truncate(first);
            grid.blank_rows += 1;
        } else if let Some(cause) = self.fault_of(record, &grid.cells[first..]) {
            let is_sheet_delimiter = |byte: u8| shape.is_worksheet && byte == shape.syntax.delimiter.first();
            let readable: Vec<u8> =
                raw.iter().map(|&byte| if is_sheet_delimiter(byte) { b',' } else { byte }).collect();
            let is_from_quotes = record.fault.is_some() || (record.lines > 1 && shape.syntax.escape.is_none());
            grid.push_malformed(self.line, cause, &readable).is_from_quotes = is_from_quotes;
        } else {
            if grid.joined_rows.is_none() && self.has_lines_like_rows(record) && self.has_cells_like_its_first_line(raw)
            {
                grid.joined_rows = Some(self.line);
            }
            grid.cells.resize(first + shape.width(), Cell::NULL);
            let mut kept = first;
            for at in (0..shape.width()).filter(|&at| !shape.is_padding[at]) {
                grid.cells[kept] = grid.cells[first + at];
                kept += 1;
            }
            grid.cells.truncate(kept);
            grid.lines.push(self.line);
        }
    }

    /// Why a record is malformed, if it is.
    fn fault_of(&self, record: &Record, cells: &[Cell]) -> Option<String> {
        let (shape, width) = (&self.shape, self.shape.width());
        let is_stray = |&at: &usize| shape.is_padding[at] && !self.text[cells[at].range()].trim_ascii().is_empty();
        Some(match record.fault {
            Some(QuoteFault::TextAfterClosing) => "text follows a closing quote".into(),
            Some(QuoteFault::Unclosed(_)) => "a quote never closes".into(),
            // Most writers of tabs quote nothing, so there a quote that joins rows is surely a stray one.
            None if shape.syntax.delimiter.single() == Some(b'\t') && self.has_lines_like_rows(record) => {
                format!("a quote joins {} that each look like a row", counted(record.lines, "line"))
            }
            None if record.cells > width || (record.cells < width && !shape.is_worksheet) => {
                let standard = if shape.has_header { "the header has" } else { "most rows have" };
                format!("{} where {standard} {width}", counted(record.cells as u64, "cell"))
            }
            None if !self.is_all_utf8 && std::str::from_utf8(&self.text[record.range.clone()]).is_err() => {
                "bytes that are not valid in the file's encoding".into()
            }
            None => format!("a value in column {}, which has no name", (0..cells.len()).find(is_stray)? + 1),
        })
    }

    /// Whether a record has several lines, and each would be a whole row if quotes meant nothing.
    fn has_lines_like_rows(&self, record: &Record) -> bool {
        let (shape, syntax) = (&self.shape, self.shape.syntax);
        if record.lines == 1 || shape.width() == 1 || shape.is_quote_pinned || syntax.escape.is_some() {
            return false;
        }
        let lines = self.text[record.range.clone()].split(|byte| *byte == syntax.newline);
        lines.filter(|line| !matches!(line, [] | [b'\r'])).all(|line| syntax.split_blindly(line).len() == shape.width())
    }

    /// Whether a later line of a record has numbers where its first has, and no space after a delimiter as prose has.
    fn has_cells_like_its_first_line(&self, record: &[u8]) -> bool {
        let syntax = self.shape.syntax;
        let is_number = |cell: &[u8]| {
            cell.iter().any(u8::is_ascii_digit)
                && cell.trim_ascii().iter().all(|byte| b"0123456789+-.,:/".contains(byte))
        };
        let mut lines = record.split(|byte| *byte == syntax.newline).map(|line| syntax.split_blindly(line));
        let first = lines.next().unwrap_or_default();
        lines.any(|line| {
            let is_prose = !syntax.spaced && line.iter().any(|cell| cell.starts_with(b" "));
            let is_alike = |(above, cell): (&&[u8], &&[u8])| !is_number(above) || is_number(cell) || cell.is_empty();
            line.len() == first.len() && !is_prose && first.iter().zip(&line).all(is_alike)
        })
    }

    /// In a worksheet, bare text that starts with `#` or `=` is an error or a formula without a result.
    fn mark_faults(&self, grid: &mut Grid) {
        for cell in &mut grid.cells {
            if cell.kind() == CellKind::Native && matches!(self.text[cell.range().start], b'#' | b'=') {
                *cell = Cell::new(CellKind::Fault, cell.range().start, cell.range().end);
            }
        }
    }

    /// Applies `csv.null_values`. Escapes are still as written, so `\N` differs from the text `\\N`.
    fn mark_nulls(&self, grid: &mut Grid) {
        let (shape, syntax, text) = (&self.shape, self.shape.syntax, self.text.as_slice());
        let has_backslash_null = syntax.escape == Some(b'\\');
        if shape.null_values.is_empty() && !has_backslash_null {
            return;
        }
        for row in grid.cells.chunks_mut(grid.width.max(1)) {
            // A writer that leaves some cells bare uses quotes to say "this is text".
            let mut quotes_only_text = None;
            for at in 0..row.len() {
                let content = &text[row[at].range()];
                let is_listed = shape.null_values.iter().any(|null| null.as_bytes() == content);
                let means_null = is_listed || (has_backslash_null && content == b"\\N");
                if !means_null {
                    continue;
                }
                let is_text = syntax.is_quoted(text, row[at].range().start)
                    && shape.is_text[at]
                    && !shape.is_worksheet
                    && !content.is_empty()
                    && *quotes_only_text
                        .get_or_insert_with(|| shape.has_bare_cells || has_bare_cell(row, text, syntax));
                if !is_text {
                    row[at] = row[at].as_null();
                }
            }
        }
    }

    /// Resolves escapes and doubled quotes, in a copy of the text that this grid alone has.
    fn unescape(&self, grid: &mut Grid) {
        let (syntax, mut text) = (self.shape.syntax, self.text.to_vec());
        for cell in grid.cells.iter_mut().filter(|cell| cell.kind() == CellKind::Escaped) {
            let start = cell.range().start;
            let length = syntax.unescape(&mut text[cell.range()], syntax.is_quoted(&self.text, start));
            *cell = Cell::new(CellKind::Text, start, start + length);
        }
        grid.text = Buffer::from_vec(text);
    }

    /// The first row that spells the names of the columns, as in files that were joined end to end.
    fn find_repeated_header(&self, grid: &Grid) -> Option<usize> {
        let (names, text) = (&self.shape.names, grid.text.as_slice());
        let spells = |cell: &Cell, name: &String| {
            let content = &text[cell.range()];
            content.strip_prefix(UTF8_BOM).unwrap_or(content) == name.trim_start_matches(' ').as_bytes()
                || content == name.as_bytes()
        };
        // Most rows differ already in the length of their last cell, which costs no look at the text.
        let last_length = names.last()?.trim_start_matches(' ').len();
        grid.cells.chunks(grid.width).position(|row| {
            row[row.len() - 1].range().len() == last_length
                && row.iter().zip(names).all(|(cell, name)| spells(cell, name))
        })
    }
}
