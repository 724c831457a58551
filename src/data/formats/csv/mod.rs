//! CSV and TSV, as programs write them and as people save them.
//!
//! A [`Sample`] of the file's start gives its [`Layout`]. The rest is cut into chunks, which workers split into rows.

mod chunks;
mod layout;
mod marks;
mod rows;
mod sample;
mod shape;
mod split;
mod syntax;

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
pub use layout::{HeaderSearch, Layout};
pub use sample::Sample;
pub use syntax::Syntax;

use self::chunks::Chunks;
use self::rows::Rows;
use self::shape::RowShape;
use self::syntax::Token;
use super::content::Content;
use super::encoding::{self, TextStream, UTF8_BOM, utf16_of};
use super::file::{Piece, Pieces, RawBatch, ReadOptions, guarded};
use crate::contract::CsvOptions;
use crate::data::format::Format;
use crate::data::limits::{MAX_COLUMNS, too_many_columns};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::counted;

/// A worksheet is written out with ASCII's own separators, so that a line break in a cell shifts no row number.
pub const SHEET_DELIMITER: u8 = 0x1f;
pub const SHEET_ROW_END: u8 = 0x1e;

const SEMICOLON: Token = Token::of_byte(b';');
const FIRST_LINE_BYTES: usize = 1000;

pub struct CsvFile {
    content: Content,
    encoding: &'static Encoding,
    /// The decoded bytes, and the lines, before the first row.
    preamble: (usize, u64),
    shape: Arc<RowShape>,
    /// The start of the first line that is not skipped. It shows the true delimiter if no column was found.
    pub first_line: String,
}

impl CsvFile {
    pub fn open(
        content: Content,
        format: Format,
        expected: &[&str],
        options: &ReadOptions,
        detected: &mut Vec<String>,
    ) -> Result<Self> {
        let pins = &options.csv;
        pins.check_marks().map_err(|invalid| Error::usage(invalid.message).help(invalid.help))?;
        let encoding = file_encoding(&content, pins, detected)?;
        let sample = Sample::read(&content, encoding.unwrap_or(UTF_8), pins)?;
        let (newline, line_ends) = sample.line_end();
        detected.extend(line_ends.map(String::from));
        let sep_line = sample.sep_line(newline);
        detected.extend(sep_line.map(|_| "a sep= line".into()));

        let likely = sep_line.unwrap_or(if format == Format::Tsv { b'\t' } else { b',' });
        let syntax = Syntax::standard(likely, newline).pinned(pins);
        let skipped_lines = pins.skip_rows.unwrap_or(0).saturating_add(sep_line.is_some().into());
        let (body, skipped) = sample.body(syntax, skipped_lines, pins.skip_footer.unwrap_or(0));
        let is_delimiter_known = pins.delimiter.is_some() || sep_line.is_some();
        let find = if is_delimiter_known { Layout::new } else { Layout::with_best_delimiter };
        let no_header = || {
            Error::data(format!("{}: the file is empty: it has no header", content.name))
                .help("even data without rows has a header; check `csv.skip_rows` and `csv.skip_footer` too")
        };
        let search = HeaderSearch { expected, pins };
        let mut layout = find(body, syntax, search).ok_or_else(no_header)?;
        let is_one_column = if pins.has_header() { layout.names.len() == 1 } else { expected.len() == 1 };
        let has_commas = pins.decimal == Some(b',') || (options.lone_fraction && has_decimal_commas(&layout));
        if !is_delimiter_known && is_one_column && has_commas {
            layout = Layout::new(body, Syntax { delimiter: SEMICOLON, ..syntax }, search).ok_or_else(no_header)?;
        }
        if pins.delimiter.is_none() && layout.names.len() > 1 {
            detected.push(format!("delimiter {:?}", char::from(layout.syntax.delimiter.first())));
        }
        if is_spaced(&layout, pins) {
            detected.push("a space after each delimiter".into());
            layout.syntax.spaced = true;
            // The space before a bare name stays in it, for the report to mention.
            for name in &mut layout.names {
                if let Some(quoted) = name.strip_prefix(" \"").and_then(|rest| rest.strip_suffix('"')) {
                    *name = quoted.into();
                }
            }
        }
        let is_from_spreadsheet = layout.lines_above > 0 && pins.comment.is_none()
            || sep_line.is_some()
            || layout.syntax.delimiter == SEMICOLON
            || content.head.starts_with(UTF8_BOM);
        let shape =
            RowShape { is_encoding_known: encoding.is_some(), is_from_spreadsheet, ..RowShape::new(&layout, options) };
        let first_line = body.trim_ascii_start().split(|byte| *byte == newline).next().unwrap_or_default();
        let first_line = String::from_utf8_lossy(&first_line[..first_line.len().min(FIRST_LINE_BYTES)]).into_owned();
        let file = Self::below_header(content, encoding.unwrap_or(UTF_8), skipped, &layout, shape, detected)?;
        Ok(CsvFile { first_line, ..file })
    }

    /// A worksheet that has been written out as delimited text.
    pub fn of_sheet(
        content: Content,
        skipped: (usize, u64),
        layout: &Layout,
        options: &ReadOptions,
        detected: &mut Vec<String>,
    ) -> Result<Self> {
        let shape = RowShape { is_encoding_known: true, is_worksheet: true, ..RowShape::new(layout, options) };
        Self::below_header(content, UTF_8, skipped, layout, shape, detected)
    }

    /// `skipped` are the bytes and the lines before the text that `layout` was made from.
    fn below_header(
        content: Content,
        encoding: &'static Encoding,
        skipped: (usize, u64),
        layout: &Layout,
        shape: RowShape,
        detected: &mut Vec<String>,
    ) -> Result<Self> {
        if layout.names.len() > MAX_COLUMNS {
            return Err(too_many_columns(&content.name));
        }
        if layout.is_header_quoted_badly && !layout.syntax.spaced {
            let line = skipped.1 + layout.lines_above + 1;
            return Err(Error::data(format!(
                "{}:{line}: in the header on line {line}, a quote never closes or has text after it",
                content.name
            ))
            .help("fix the quotes, or pin `csv.delimiter`, `csv.quote` or `csv.escape`"));
        }
        if layout.has_title {
            detected.push(format!("a title above the header ({})", counted(layout.lines_above, "line")));
        }
        if shape.padding_columns() > 0 {
            detected.push(counted(shape.padding_columns() as u64, "empty column"));
        }
        let preamble = (skipped.0 + layout.rows_start.0, skipped.1 + layout.rows_start.1);
        Ok(CsvFile { content, encoding, preamble, shape: Arc::new(shape), first_line: String::new() })
    }

    pub fn names(&self) -> &[String] {
        &self.shape.names
    }

    pub fn delimiter(&self) -> &[u8] {
        self.shape.syntax.delimiter.bytes()
    }

    pub fn pieces(&self) -> Result<Pieces> {
        let mut stream = TextStream::new(&self.content, self.encoding)?;
        stream.skip(self.preamble.0)?;
        let mut chunks = Chunks::new(stream, &self.shape, self.preamble.1 + 1);
        let (shape, name, total) = (self.shape.clone(), self.content.name.clone(), self.content.size());
        Ok(Box::new(guarded(&self.content.name, move || {
            Ok(chunks.next()?.map(|chunk| {
                let share = total.map(|total| chunk.bytes.len() as f64 / total.max(1) as f64);
                let mut rows = Rows::new(chunk, shape.clone(), name.clone());
                Piece { batches: Box::new(guarded(&name, move || Ok(rows.next()?.map(RawBatch::Text)))), share }
            }))
        })))
    }
}

/// `None` while only ASCII has been seen.
fn file_encoding(
    content: &Content,
    pins: &CsvOptions,
    detected: &mut Vec<String>,
) -> Result<Option<&'static Encoding>> {
    let marked = Encoding::for_bom(&content.head).map(|(encoding, _)| encoding);
    detected.extend(marked.map(|_| "a byte-order mark".into()));
    let evident = marked.or(utf16_of(&content.head));
    if let Some(pinned) = pins.encoding.as_ref().and_then(|label| Encoding::for_label(label.as_bytes())) {
        let both_wide = evident.is_some_and(|evident| !evident.is_ascii_compatible() && !pinned.is_ascii_compatible());
        return match evident {
            Some(evident) if evident != pinned && !both_wide => Err(Error::data(format!(
                "{}: the file is {}, but the encoding is pinned to {}",
                content.name,
                evident.name(),
                pinned.name()
            ))
            .help("save it in that encoding, or change `csv.encoding`")),
            _ => Ok(evident.or(Some(pinned))),
        };
    }
    let encoding = match evident {
        None => encoding::guess(&content.name, &Sample::read(content, UTF_8, pins)?.bytes)?,
        evident => evident,
    };
    detected.extend(encoding.map(|encoding| format!("encoding {}", encoding.name().to_lowercase())));
    Ok(encoding)
}

/// Whether the rows of a file of one column are all numbers, several of which a comma has cut in two.
fn has_decimal_commas(layout: &Layout) -> bool {
    let is_number = |cells: &[String]| cells.len() <= 2 && cells.iter().all(|cell| cell.parse::<i64>().is_ok());
    layout.rows.iter().all(|row| is_number(&row.cells))
        && layout.rows.iter().filter(|row| row.cells.len() == 2).count() > 1
}

/// Whether a space follows each delimiter of the first line, and nearly each of the rows.
fn is_spaced(layout: &Layout, pins: &CsvOptions) -> bool {
    let first = if pins.has_header() { Some(&layout.names) } else { layout.rows.first().map(|row| &row.cells) };
    let cells = || layout.rows.iter().flat_map(|row| &row.cells[1..]).filter(|cell| !cell.is_empty());
    let spaced = cells().filter(|cell| cell.starts_with(' ')).count();
    first.is_some_and(|first| first.len() > 1 && first[1..].iter().all(|cell| cell.starts_with(' ')))
        && spaced * 3 >= cells().count() * 2
}
