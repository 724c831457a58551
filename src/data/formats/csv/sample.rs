//! The start of a text file, from which its layout is worked out.

use encoding_rs::Encoding;

use super::SHEET_ROW_END;
use super::chunks::footer_start;
use super::syntax::Syntax;
use crate::contract::CsvOptions;
use crate::data::formats::content::Content;
use crate::data::formats::encoding::TextStream;
use crate::data::limits::{MAX_ROW_BYTES, row_too_long};
use crate::diagnostics::error::Result;

const SAMPLE_BYTES: usize = 1 << 16;
/// The lines that a sample has at least, beside those that are skipped or look like comments.
const SAMPLE_LINES: u64 = 12;

pub struct Sample {
    pub bytes: Vec<u8>,
    is_whole_file: bool,
}

impl Sample {
    /// Whole lines from the start: enough for the header and some rows, however wide they are.
    pub fn read(content: &Content, encoding: &'static Encoding, pins: &CsvOptions) -> Result<Self> {
        let (mut stream, mut bytes) = (TextStream::new(content, encoding)?, Vec::new());
        let comment = pins.comment.as_deref().unwrap_or("#").as_bytes();
        while !stream.fill(&mut bytes, SAMPLE_BYTES)? {
            let is_end = |byte: &u8| matches!(*byte, b'\n' | b'\r' | SHEET_ROW_END);
            let lines =
                bytes.split(is_end).filter(|line| !line.is_empty() && !line.starts_with(comment)).count() as u64;
            if lines > pins.skip_rows.unwrap_or(0).saturating_add(SAMPLE_LINES) || bytes.len() > MAX_ROW_BYTES {
                let end = bytes.iter().rposition(is_end).ok_or_else(|| row_too_long(&content.name, 1))?;
                bytes.truncate(end + usize::from(bytes[end] != b'\r' || !bytes.contains(&b'\n')));
                return Ok(Sample { bytes, is_whole_file: false });
            }
        }
        Ok(Sample { bytes, is_whole_file: true })
    }

    /// The byte that ends its lines, and what to tell the user if that is not a plain `\n`.
    pub fn line_end(&self) -> (u8, Option<&'static str>) {
        let first_end = memchr::memchr2(b'\r', b'\n', &self.bytes).map_or(&[][..], |at| &self.bytes[at..]);
        let count = |byte: u8| memchr::memchr_iter(byte, &self.bytes).count();
        match first_end {
            [b'\r', b'\n', ..] | [b'\r', b'\r', b'\n', ..] => (b'\n', Some("CRLF line ends")),
            [b'\r', ..] if count(b'\r') > 2 * count(b'\n') => (b'\r', Some("CR line ends")),
            [b'\r', ..] => (b'\n', Some("CRLF line ends")),
            _ => (b'\n', None),
        }
    }

    /// The delimiter that a first line such as `sep=;` names for Excel.
    pub fn sep_line(&self, newline: u8) -> Option<u8> {
        let line = self.bytes.split(|byte| *byte == newline).next()?;
        let (key, [delimiter] | [delimiter, b'\r']) = line.split_at_checked(4)? else { return None };
        let is_delimiter = delimiter.is_ascii() && !delimiter.is_ascii_alphanumeric() && !b"\"\r".contains(delimiter);
        (key.eq_ignore_ascii_case(b"sep=") && is_delimiter).then_some(*delimiter)
    }

    /// What lies between the first `skipped` lines and the footer, and the bytes and the lines before it.
    pub fn body(&self, syntax: Syntax, skipped: u64, footer_lines: u64) -> (&[u8], (usize, u64)) {
        let lines = self.bytes.split_inclusive(|byte| *byte == syntax.newline).take(skipped as usize);
        let before = lines.fold((0, 0), |(bytes, lines), line| (bytes + line.len(), lines + 1));
        let body = &self.bytes[before.0..];
        (if self.is_whole_file { &body[..footer_start(body, syntax, footer_lines)] } else { body }, before)
    }
}
