//! CSV and TSV, as programs write them and as people save them.

mod chunks;
mod layout;
mod marks;
mod rows;
mod split;

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
pub use layout::Layout;
pub use split::Syntax;

use self::chunks::Chunks;
use self::rows::{RowShape, Rows};
use super::content::Content;
use super::encoding::{self, TextStream, UTF8_BOM, utf16_of};
use super::file::{Piece, Pieces, RawBatch, ReadOptions, guarded};
use crate::contract::CsvOptions;
use crate::data::format::Format;
use crate::data::grid::Kind;
use crate::data::limits::{MAX_COLUMNS, MAX_ROW_BYTES, row_too_long, too_many_columns};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::counted;

/// A worksheet is written out with ASCII's own separators, so that a line break in a cell shifts no row number.
pub const SHEET_DELIMITER: u8 = 0x1f;
pub const SHEET_ROW_END: u8 = 0x1e;

const SAMPLE_BYTES: usize = 1 << 16;

pub struct CsvFile {
    content: Content,
    encoding: &'static Encoding,
    /// The decoded bytes, and the lines, before the first row.
    preamble: (usize, u64),
    shape: Arc<RowShape>,
    pub names: Vec<String>,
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
        let encoding = file_encoding(&content, pins, detected)?;
        let sample = sample(&content, encoding.unwrap_or(UTF_8), pins.skip_rows.unwrap_or(0))?;
        let first_end =
            sample.iter().position(|byte| matches!(byte, b'\r' | b'\n')).map(|at| &sample[at..]).unwrap_or_default();
        let returns_only =
            memchr::memchr_iter(b'\r', &sample).count() > 2 * memchr::memchr_iter(b'\n', &sample).count();
        let newline =
            if first_end.starts_with(b"\r") && !first_end.starts_with(b"\r\n") && returns_only { b'\r' } else { b'\n' };
        if first_end.starts_with(b"\r") {
            detected.push(if newline == b'\r' { "CR line ends" } else { "CRLF line ends" }.into());
        }
        let mut lines = sample.split_inclusive(|byte| *byte == newline).peekable();
        let hint = lines.next_if(|line| {
            line.len() <= 7
                && line.len() > 4
                && line[..4].eq_ignore_ascii_case(b"sep=")
                && line[4].is_ascii()
                && !line[4].is_ascii_alphanumeric()
                && !b"\"\r\n".contains(&line[4])
        });
        detected.extend(hint.map(|_| "a sep= line".into()));
        let skipped: Vec<&[u8]> = hint.into_iter().chain(lines.take(pins.skip_rows.unwrap_or(0) as usize)).collect();
        let offset: usize = skipped.iter().map(|line| line.len()).sum();

        let known = pins.delimiter.or(hint.map(|line| line[4]));
        let syntax = Syntax {
            delimiter: known.unwrap_or(if format == Format::Tsv { b'\t' } else { b',' }),
            newline,
            spaced: false,
            bare: Kind::Text,
        };
        let find = if known.is_some() { Layout::new } else { Layout::best };
        let layout = find(&sample[offset..], syntax, expected, pins.skip_rows.is_none());
        let mut layout = layout.ok_or_else(|| {
            Error::data(format!("{}: the file is empty: it has no header", content.name))
                .help("even data without rows has a header; check `csv.skip_rows` too")
        })?;
        if known.is_none()
            && layout.names().len() == 1
            && (pins.decimal == Some(b',') || (options.lone_fraction && has_decimal_commas(&layout)))
        {
            layout.syntax.delimiter = b';';
        }
        if pins.delimiter.is_none() && layout.names().len() > 1 {
            detected.push(format!("delimiter {:?}", layout.syntax.delimiter as char));
        }
        if is_spaced(&layout) {
            detected.push("a space after each delimiter".into());
            layout.syntax.spaced = true;
            let header = &mut layout.records[layout.header].cells;
            // The space itself stays in the name, for the report to mention.
            header
                .iter_mut()
                .filter(|name| name.starts_with(" \"") && name.ends_with('"') && name.len() > 2)
                .for_each(|name| *name = name[2..name.len() - 1].into());
        }
        let saved_by_hand = layout.header > 0
            || hint.is_some()
            || layout.syntax.delimiter == b';'
            || content.head.starts_with(UTF8_BOM);
        let shape = RowShape {
            encoding_known: encoding.is_some(),
            null_values: pins.null_values.clone(),
            saved_by_hand,
            ..RowShape::new(&layout)
        };
        Self::below_header(content, encoding.unwrap_or(UTF_8), (offset, skipped.len() as u64), &layout, shape, detected)
    }

    /// A worksheet that has been written out as delimited text.
    pub fn of_sheet(
        content: Content,
        skipped: (usize, u64),
        layout: &Layout,
        pins: &CsvOptions,
        detected: &mut Vec<String>,
    ) -> Result<Self> {
        let shape = RowShape {
            encoding_known: true,
            null_values: pins.null_values.clone(),
            ragged: true,
            ..RowShape::new(layout)
        };
        Self::below_header(content, UTF_8, skipped, layout, shape, detected)
    }

    fn below_header(
        content: Content,
        encoding: &'static Encoding,
        skipped: (usize, u64),
        layout: &Layout,
        shape: RowShape,
        detected: &mut Vec<String>,
    ) -> Result<Self> {
        let header = &layout.records[layout.header];
        if header.cells.len() > MAX_COLUMNS {
            return Err(too_many_columns(&content.name));
        }
        if header.quoted_badly && !layout.syntax.spaced {
            let line = skipped.1 + 1 + layout.header.checked_sub(1).map_or(0, |above| layout.records[above].lines);
            return Err(Error::data(format!(
                "{}:{line}: in the header on line {line}, a quote never closes or has text after it",
                content.name
            ))
            .help("fix the quotes, or pin `csv.delimiter`"));
        }
        if layout.records[..layout.header].iter().any(|row| row.filled() > 0) {
            detected.push(format!(
                "a title above the header ({})",
                counted(layout.records[layout.header - 1].lines, "line")
            ));
        }
        if !shape.padding.is_empty() {
            detected.push(counted(shape.padding.len() as u64, "empty column"));
        }
        let names = header
            .cells
            .iter()
            .enumerate()
            .filter(|(at, _)| !shape.padding.contains(at))
            .map(|(_, name)| name.clone())
            .collect();
        Ok(CsvFile {
            content,
            encoding,
            preamble: (skipped.0 + header.end, skipped.1 + header.lines),
            shape: Arc::new(shape),
            names,
        })
    }

    pub fn delimiter(&self) -> u8 {
        self.shape.syntax.delimiter
    }

    pub fn pieces(&self) -> Result<Pieces> {
        let mut stream = TextStream::new(&self.content, self.encoding)?;
        stream.skip(self.preamble.0)?;
        // Each batch has a cost for each column, which wide files spread over more bytes.
        let size = (self.shape.width * 8192).clamp(1 << 20, 8 << 20);
        let mut chunks = Chunks::new(stream, self.shape.syntax, self.preamble.1 + 1, size);
        let (shape, name, total) = (self.shape.clone(), self.content.name.clone(), self.content.size());
        Ok(Box::new(guarded(&self.content.name, move || {
            Ok(chunks.next()?.map(|chunk| {
                let share = total.map(|total| chunk.bytes.len() as f64 / total as f64);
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
        None => encoding::guess(&content.name, &sample(content, UTF_8, 0)?)?,
        evident => evident,
    };
    detected.extend(encoding.map(|encoding| format!("encoding {}", encoding.name().to_lowercase())));
    Ok(encoding)
}

/// Whole lines from the start: enough for the header and some rows, however wide they are.
pub fn sample(content: &Content, encoding: &'static Encoding, skip_rows: u64) -> Result<Vec<u8>> {
    let (mut stream, mut bytes) = (TextStream::new(content, encoding)?, Vec::new());
    while !stream.fill(&mut bytes, SAMPLE_BYTES)? {
        let is_end = |byte: &u8| matches!(*byte, b'\n' | b'\r' | SHEET_ROW_END);
        let lines = bytes.split(is_end).filter(|line| !line.is_empty()).count() as u64;
        if lines > skip_rows.saturating_add(12) || bytes.len() > MAX_ROW_BYTES {
            let end = bytes.iter().rposition(is_end).ok_or_else(|| row_too_long(&content.name, 1))?;
            bytes.truncate(end + usize::from(bytes[end] != b'\r' || !bytes.contains(&b'\n')));
            break;
        }
    }
    Ok(bytes)
}

/// Whether the rows under a single name are all numbers, several of which a comma has cut in two.
fn has_decimal_commas(layout: &Layout) -> bool {
    let is_number = |cells: &[String]| cells.len() <= 2 && cells.iter().all(|cell| cell.parse::<i64>().is_ok());
    layout.rows().all(|row| is_number(&row.cells)) && layout.rows().filter(|row| row.cells.len() == 2).count() > 1
}

/// Whether a space follows each delimiter of the header, and nearly each of the rows.
fn is_spaced(layout: &Layout) -> bool {
    let cells = layout.rows().flat_map(|row| &row.cells[1..]).filter(|cell| !cell.is_empty());
    let (spaced, all) =
        cells.fold((0, 0), |(spaced, all), cell| (spaced + usize::from(cell.starts_with(' ')), all + 1));
    layout.names().len() > 1 && layout.names()[1..].iter().all(|name| name.starts_with(' ')) && spaced * 3 >= all * 2
}
