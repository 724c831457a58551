//! The characters that have a meaning in delimited text.

use crate::contract::{CsvOptions, MAX_MARK_BYTES};
use crate::data::grid::CellKind;

/// A delimiter or a comment prefix. It is held inline, so that a [`Syntax`] can be copied into hot loops.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Token {
    bytes: [u8; MAX_MARK_BYTES],
    length: u8,
}

impl Token {
    pub const fn of_byte(byte: u8) -> Self {
        let mut bytes = [0; MAX_MARK_BYTES];
        bytes[0] = byte;
        Token { bytes, length: 1 }
    }

    /// `None` if the text is empty or too long.
    pub fn new(text: &str) -> Option<Self> {
        let mut bytes = [0; MAX_MARK_BYTES];
        bytes.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        (!text.is_empty()).then_some(Token { bytes, length: text.len() as u8 })
    }

    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..self.length.into()]
    }

    #[inline]
    pub fn first(&self) -> u8 {
        self.bytes[0]
    }

    /// Its byte, if it has only one.
    #[inline]
    pub fn single(&self) -> Option<u8> {
        (self.length == 1).then_some(self.bytes[0])
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Syntax {
    pub delimiter: Token,
    /// `\n`, which any number of `\r` may precede, or `\r`.
    pub newline: u8,
    pub quote: Option<u8>,
    pub escape: Option<u8>,
    pub comment: Option<Token>,
    /// One space after each delimiter is layout, not data.
    pub spaced: bool,
    /// The kind of a cell without quotes.
    pub bare: CellKind,
}

impl Syntax {
    /// RFC 4180, apart from the delimiter and the line end.
    pub const fn standard(delimiter: u8, newline: u8) -> Self {
        let delimiter = Token::of_byte(delimiter);
        Syntax {
            delimiter,
            newline,
            quote: Some(b'"'),
            escape: None,
            comment: None,
            spaced: false,
            bare: CellKind::Text,
        }
    }

    /// This syntax, but for what `pins` says.
    pub fn pinned(self, pins: &CsvOptions) -> Self {
        Syntax {
            delimiter: pins.delimiter.as_deref().and_then(Token::new).unwrap_or(self.delimiter),
            quote: pins.quote_character(),
            escape: pins.escape_character(),
            comment: pins.comment.as_deref().and_then(Token::new),
            ..self
        }
    }

    /// Whether the quote or the escape is this byte, which therefore cannot be the delimiter.
    pub fn reserves(&self, byte: u8) -> bool {
        self.quote == Some(byte) || self.escape == Some(byte)
    }

    /// Whether the cell whose content starts at `start` is in quotes.
    pub fn is_quoted(&self, text: &[u8], start: usize) -> bool {
        start > 0 && Some(text[start - 1]) == self.quote
    }

    /// The cells of a line as they would be if quotes and escapes meant nothing.
    pub fn split_blindly<'a>(&self, line: &'a [u8]) -> Vec<&'a [u8]> {
        let (mut cells, mut start) = (Vec::new(), 0);
        for end in memchr::memmem::find_iter(line, self.delimiter.bytes()) {
            cells.push(&line[start..end]);
            start = end + self.delimiter.bytes().len();
        }
        cells.push(&line[start..]);
        cells
    }

    /// Resolves the escapes of a cell's content in place, and its doubled quotes if it is quoted. Returns its new length.
    pub fn unescape(&self, content: &mut [u8], is_quoted: bool) -> usize {
        let (mut read, mut written) = (0, 0);
        while let Some(&byte) = content.get(read) {
            let meant = match content.get(read + 1) {
                Some(&next) if Some(byte) == self.escape => self.after_escape(next),
                Some(&next) if is_quoted && next == byte && Some(byte) == self.quote => Some(byte),
                _ => None,
            };
            content[written] = meant.unwrap_or(byte);
            read += if meant.is_some() { 2 } else { 1 };
            written += 1;
        }
        written
    }

    /// What the escape and the byte after it stand for, or `None` if they stand for themselves.
    fn after_escape(&self, byte: u8) -> Option<u8> {
        if self.quote.is_some() {
            // Writers that quote, such as Spark, leave the backslash of `C:\temp` alone.
            let needs_escape = self.reserves(byte) || byte == self.delimiter.first() || matches!(byte, b'\r' | b'\n');
            return needs_escape.then_some(byte);
        }
        // The letters of PostgreSQL's and MySQL's text formats.
        Some(match byte {
            b'0' => 0,
            b'b' => 0x08,
            b'f' => 0x0c,
            b'n' => b'\n',
            b'r' => b'\r',
            b't' => b'\t',
            b'v' => 0x0b,
            b'Z' => 0x1a,
            other => other,
        })
    }
}
