//! Cuts a stream into chunks of whole records, so that workers can split them side by side.

use memchr::{memchr_iter, memrchr, memrchr_iter};

use super::marks::Marks;
use super::shape::RowShape;
use super::split::{QuoteFault, Splitter};
use super::syntax::Syntax;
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
    footer_lines: u64,
    size: usize,
    /// What follows the last whole record that was handed out.
    carried: Vec<u8>,
    line: u64,
    finished: bool,
}

impl Chunks {
    pub fn new(stream: TextStream, shape: &RowShape, first_line: u64) -> Self {
        // Each batch has a cost for each column, which wide files spread over more bytes.
        let size = (shape.width() * 8192).clamp(1 << 20, 8 << 20);
        let RowShape { syntax, footer_lines, .. } = *shape;
        Chunks { stream, syntax, footer_lines, size, carried: Vec::new(), line: first_line, finished: false }
    }

    pub fn next(&mut self) -> Result<Option<Chunk>> {
        if self.finished {
            return Ok(None);
        }
        let mut bytes = std::mem::take(&mut self.carried);
        let cut = loop {
            self.finished = self.stream.fill(&mut bytes, self.size)?;
            // Until the file ends, whatever lines come last may be its footer, so they are held back.
            let body = footer_start(&bytes, self.syntax, self.footer_lines);
            let (boundary, open_quote) = last_boundary(&bytes[..body], self.syntax);
            let line_at =
                |position: usize| self.line + memchr_iter(self.syntax.newline, &bytes[..position]).count() as u64;
            if let Some(opening) = open_quote.filter(|opening| self.finished || bytes.len() - opening > MAX_ROW_BYTES) {
                let within = if self.finished { "" } else { " within the row limit of 64 MiB" };
                return Err(Error::data(format!(
                    "{}:{}: the quote that opens on line {1} never closes{within}",
                    self.stream.content.name,
                    line_at(opening)
                ))
                .help(
                    "close it, or double it if it is part of the text; the rows after it cannot be told apart. If the \
                     writer quotes nothing, set `csv.quote: none`, and if it writes \\\" set `csv.escape`",
                ));
            }
            if bytes.len() - boundary > MAX_ROW_BYTES {
                return Err(row_too_long(&self.stream.content.name, line_at(boundary)));
            }
            if self.finished {
                bytes.truncate(body);
                break body;
            }
            // Blank rows mean one thing at the end of a file and another before more rows, so they wait if they can.
            let can_wait = bytes.len() <= MAX_ROW_BYTES / 4;
            let cut = if can_wait { blank_tail(&bytes[..boundary], self.syntax, true) } else { boundary };
            if cut > 0 {
                break cut;
            }
        };
        self.carried = bytes.split_off(cut);
        let first_line = self.line;
        self.line += memchr_iter(self.syntax.newline, &bytes).count() as u64;
        Ok(Some(Chunk { bytes, first_line, is_last: self.finished }))
    }
}

/// Where the lines start that end `bytes` and hold nothing, or nothing but delimiters if those count.
pub fn blank_tail(bytes: &[u8], syntax: Syntax, or_delimiters: bool) -> usize {
    let delimiter = if or_delimiters { syntax.delimiter.single() } else { None };
    let is_blank = |byte: u8| byte == syntax.newline || byte == b'\r' || Some(byte) == delimiter;
    match bytes.iter().rposition(|&byte| !is_blank(byte)) {
        None => 0,
        // The line end that follows may be data.
        Some(last) if Some(bytes[last]) == syntax.escape => bytes.len(),
        Some(last) => memchr::memchr(syntax.newline, &bytes[last..]).map_or(bytes.len(), |newline| last + newline + 1),
    }
}

/// Where the last `lines` lines start, not counting any blank ones below them.
pub fn footer_start(bytes: &[u8], syntax: Syntax, lines: u64) -> usize {
    let Some(further_lines) = lines.checked_sub(1) else { return bytes.len() };
    let filled = &bytes[..blank_tail(bytes, Syntax { escape: None, ..syntax }, true)];
    let line_ends = memrchr_iter(syntax.newline, filled.strip_suffix(&[syntax.newline]).unwrap_or(filled));
    line_ends.map(|at| at + 1).nth(further_lines as usize).unwrap_or(0)
}

/// The end of the last whole record, and where a quote that is still open began.
pub fn last_boundary(bytes: &[u8], syntax: Syntax) -> (usize, Option<usize>) {
    let after_last_line = |bytes: &[u8]| memrchr(syntax.newline, bytes).map_or(0, |at| at + 1);
    let first_special = [syntax.quote, syntax.escape].into_iter().filter_map(|byte| memchr::memchr(byte?, bytes)).min();
    let Some(first_special) = first_special else { return (after_last_line(bytes), None) };
    let start = after_last_line(&bytes[..first_special]);
    match (syntax.quote, syntax.delimiter.single(), syntax.escape, syntax.comment) {
        (Some(quote), Some(_), None, None) => by_quotes(bytes, syntax, quote, start),
        _ => by_splitting(bytes, syntax, start),
    }
}

/// [`last_boundary`] for the usual syntax. It does not stop at delimiters, so it is several times as fast as splitting.
fn by_quotes(bytes: &[u8], syntax: Syntax, quote: u8, mut boundary: usize) -> (usize, Option<usize>) {
    // A quote that is not the first thing in its cell is literal.
    let opens_cell = |at: usize| match bytes[..at] {
        [] => true,
        [.., before, b' '] if syntax.spaced => before == syntax.delimiter.first(),
        [.., before] => before == syntax.delimiter.first() || before == syntax.newline,
    };
    let (mut marks, mut opening) = (Marks::new(bytes, [quote, quote, quote, syntax.newline], boundary), None);
    loop {
        let at = marks.next();
        match (bytes.get(at).map(|&mark| mark == quote), opening) {
            (None, _) => return (boundary, opening),
            (Some(true), None) => opening = opens_cell(at).then_some(at),
            (Some(true), Some(_)) if bytes.get(at + 1) == Some(&quote) => _ = marks.next(),
            (Some(true), Some(_)) => opening = None,
            (Some(false), None) => boundary = at + 1,
            (Some(false), Some(_)) => {}
        }
    }
}

fn by_splitting(bytes: &[u8], syntax: Syntax, mut boundary: usize) -> (usize, Option<usize>) {
    let mut splitter = Splitter::new(bytes, syntax, boundary);
    while let Some(record) = splitter.record(&mut Vec::new(), 0) {
        match record.fault {
            Some(QuoteFault::Unclosed(opening)) => return (boundary, Some(opening)),
            _ if splitter.position <= bytes.len() => boundary = splitter.position,
            _ => {}
        }
    }
    (boundary, None)
}
