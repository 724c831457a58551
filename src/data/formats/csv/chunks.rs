//! Cuts a stream into chunks of whole records, so that workers can split them side by side.

use memchr::{memchr_iter, memrchr};

use super::marks::Marks;
use super::split::Syntax;
use crate::data::formats::encoding::TextStream;
use crate::data::limits::{MAX_ROW_BYTES, row_too_long};
use crate::diagnostics::error::{Error, Result};

pub struct Chunk {
    pub bytes: Vec<u8>,
    pub first_line: u64,
    pub is_last: bool,
}

pub struct Chunks {
    stream: TextStream,
    syntax: Syntax,
    size: usize,
    /// What follows the last whole record that was handed out.
    carried: Vec<u8>,
    line: u64,
    finished: bool,
}

impl Chunks {
    pub fn new(stream: TextStream, syntax: Syntax, first_line: u64, size: usize) -> Self {
        Chunks { stream, syntax, size, carried: Vec::new(), line: first_line, finished: false }
    }

    pub fn next(&mut self) -> Result<Option<Chunk>> {
        if self.finished {
            return Ok(None);
        }
        let mut bytes = std::mem::take(&mut self.carried);
        let cut = loop {
            self.finished = self.stream.fill(&mut bytes, self.size)?;
            let (boundary, open_quote) = last_boundary(&bytes, self.syntax);
            let line_at =
                |position: usize| self.line + memchr_iter(self.syntax.newline, &bytes[..position]).count() as u64;
            if let Some(opening) = open_quote.filter(|opening| self.finished || bytes.len() - opening > MAX_ROW_BYTES) {
                let within = if self.finished { "" } else { " within the row limit of 64 MiB" };
                return Err(Error::data(format!(
                    "{}:{}: the quote that opens on line {1} never closes{within}",
                    self.stream.content.name,
                    line_at(opening)
                ))
                .help("close it, or double it if it is part of the text; the rows after it cannot be told apart"));
            }
            if bytes.len() - boundary > MAX_ROW_BYTES {
                return Err(row_too_long(&self.stream.content.name, line_at(boundary)));
            }
            let cut = if self.finished { bytes.len() } else { self.before_blank_tail(&bytes[..boundary]) };
            if cut > 0 || self.finished {
                break cut;
            }
        };
        self.carried = bytes.split_off(cut);
        let first_line = self.line;
        self.line += memchr_iter(self.syntax.newline, &bytes).count() as u64;
        Ok(Some(Chunk { bytes, first_line, is_last: self.finished }))
    }

    /// Blank rows mean one thing at the end of a file and another before more rows, so they wait.
    fn before_blank_tail(&self, bytes: &[u8]) -> usize {
        if bytes.len() > MAX_ROW_BYTES / 4 { bytes.len() } else { blank_tail(bytes, self.syntax, true) }
    }
}

/// Where the lines start that end `bytes` and hold nothing, or nothing but delimiters if those count.
pub fn blank_tail(bytes: &[u8], syntax: Syntax, or_delimiters: bool) -> usize {
    let is_blank =
        |byte: &u8| *byte == syntax.newline || *byte == b'\r' || (or_delimiters && *byte == syntax.delimiter);
    let Some(last) = bytes.iter().rposition(|byte| !is_blank(byte)) else { return 0 };
    memchr::memchr(syntax.newline, &bytes[last..]).map_or(bytes.len(), |newline| last + newline + 1)
}

/// The end of the last whole record, and where a quote that is still open began.
fn last_boundary(bytes: &[u8], syntax: Syntax) -> (usize, Option<usize>) {
    let Some(first_quote) = memchr::memchr(b'"', bytes) else {
        return (memrchr(syntax.newline, bytes).map_or(0, |at| at + 1), None);
    };
    let mut boundary = memrchr(syntax.newline, &bytes[..first_quote]).map_or(0, |at| at + 1);
    let (mut marks, mut opening) = (Marks::new(bytes, [b'"', b'"', syntax.newline], first_quote), None);
    loop {
        let at = marks.next();
        match (bytes.get(at), opening) {
            (None, _) => return (boundary, opening),
            (Some(b'"'), None) => opening = syntax.opens_cell(bytes, at).then_some(at),
            (Some(b'"'), Some(_)) if bytes.get(at + 1) == Some(&b'"') => drop(marks.next()),
            (Some(b'"'), Some(_)) => opening = None,
            (Some(_), None) => boundary = at + 1,
            (Some(_), Some(_)) => {}
        }
    }
}
