//! Splits text into records and cells, strictly: no row is padded, cut or merged with another.

use super::marks::Marks;
use crate::data::grid::{Cell, Kind};

#[derive(Debug, Clone, Copy)]
pub struct Syntax {
    pub delimiter: u8,
    /// `\n`, which a `\r` may precede, or `\r`.
    pub newline: u8,
    /// One space after each delimiter is layout, not data.
    pub spaced: bool,
    /// The kind of a cell without quotes.
    pub bare: Kind,
}

impl Syntax {
    /// Whether a quote at `position` is the first thing in its cell. Any other is literal.
    #[inline]
    pub fn opens_cell(&self, text: &[u8], position: usize) -> bool {
        match &text[..position] {
            [] => true,
            [.., before, b' '] if self.spaced => *before == self.delimiter,
            [.., before] => *before == self.delimiter || *before == self.newline,
        }
    }
}

pub struct Record {
    /// Its text, without the line end.
    pub range: std::ops::Range<usize>,
    pub cells: usize,
    /// The line ends in it, its own included.
    pub lines: u64,
    pub fault: Option<&'static str>,
}

pub struct Splitter<'a> {
    text: &'a [u8],
    syntax: Syntax,
    marks: Marks<'a>,
    pub position: usize,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a [u8], syntax: Syntax, position: usize) -> Self {
        Splitter { text, syntax, marks: Marks::new(text, [syntax.delimiter, syntax.newline, b'"'], position), position }
    }

    /// Fills `cells` from the next record if it is of the usual kind: one line, with that many cells and
    /// no quote. Otherwise the record is left for [`Self::record`].
    #[inline]
    pub fn plain_record(&mut self, cells: &mut [Cell]) -> bool {
        let (text, syntax, mut marks, mut start) = (self.text, self.syntax, self.marks, self.position);
        let cell =
            |start: usize, end: usize| Cell::new(if end == start { Kind::Null } else { syntax.bare }, start, end);
        let Some((last, others)) = cells.split_last_mut().filter(|_| !syntax.spaced) else { return false };
        for other in others {
            let end = marks.next();
            if text.get(end) != Some(&syntax.delimiter) {
                return false;
            }
            (*other, start) = (cell(start, end), end + 1);
        }
        let end = marks.next();
        if text.get(end) != Some(&syntax.newline) {
            return false;
        }
        *last = cell(start, end - usize::from(end > start && text[end - 1] == b'\r'));
        (self.marks, self.position) = (marks, end + 1);
        true
    }

    /// Appends the next record's first `most` cells.
    #[inline]
    pub fn record(&mut self, cells: &mut Vec<Cell>, most: usize) -> Option<Record> {
        let (text, syntax) = (self.text, self.syntax);
        let mut start = self.position;
        let mut record =
            (start < text.len()).then_some(Record { range: start..start, cells: 0, lines: 1, fault: None })?;
        loop {
            let mut end = self.marks.next();
            let mut quoted = None;
            while text.get(end) == Some(&b'"') {
                if end == start {
                    quoted = Some(self.quoted(start, &mut record));
                }
                end = self.marks.next();
            }
            let last = text.get(end) != Some(&syntax.delimiter);
            let content_end = if last && end > start && text[end - 1] == b'\r' { end - 1 } else { end };
            let cell = match quoted {
                None if content_end == start => Cell::NULL,
                None => Cell::new(syntax.bare, start, content_end),
                Some(cell) => {
                    if text
                        .get(cell.range().end + 1..content_end)
                        .is_some_and(|after| after.iter().any(|byte| *byte != b' '))
                    {
                        record.fault = Some("text follows a closing quote");
                    }
                    cell
                }
            };
            if record.cells < most {
                cells.push(cell);
            }
            record.cells += 1;
            start = end + 1;
            if last {
                (self.position, record.range.end) = (start, content_end);
                return Some(record);
            }
            start += usize::from(syntax.spaced && text.get(start) == Some(&b' '));
        }
    }

    fn quoted(&mut self, opening: usize, record: &mut Record) -> Cell {
        let mut kind = Kind::Text;
        loop {
            let at = self.marks.next();
            match self.text.get(at) {
                Some(b'"') if self.text.get(at + 1) == Some(&b'"') => {
                    kind = Kind::Escaped;
                    self.marks.next();
                }
                Some(b'"') => return Cell::new(kind, opening + 1, at),
                Some(mark) => record.lines += u64::from(*mark == self.syntax.newline),
                None => {
                    record.fault = Some("a quote never closes");
                    return Cell::new(kind, opening + 1, at);
                }
            }
        }
    }
}
