//! Splits text into records and cells, strictly: no row is padded, cut or merged with another.

use std::ops::Range;

use super::marks::Marks;
use super::syntax::Syntax;
use crate::data::grid::{Cell, CellKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum QuoteFault {
    TextAfterClosing,
    /// The quote at this position never closes.
    Unclosed(usize),
}

pub struct Record {
    /// Its text, without the line end.
    pub range: Range<usize>,
    /// A comment line has none.
    pub cells: usize,
    /// The line ends in it, its own included.
    pub lines: u64,
    /// Some of its cells are of the kind [`CellKind::Escaped`].
    pub has_escapes: bool,
    pub fault: Option<QuoteFault>,
}

impl Record {
    pub fn is_comment(&self) -> bool {
        self.cells == 0
    }
}

pub struct Splitter<'a> {
    text: &'a [u8],
    syntax: Syntax,
    marks: Marks<'a>,
    /// Where the next record starts. It is past the text's length if the last record had no line end.
    pub position: usize,
}

impl<'a> Splitter<'a> {
    pub fn new(text: &'a [u8], syntax: Syntax, position: usize) -> Self {
        let Syntax { delimiter, newline, quote, escape, .. } = syntax;
        let needles = [delimiter.first(), newline, quote.unwrap_or(newline), escape.unwrap_or(newline)];
        Splitter { text, syntax, marks: Marks::new(text, needles, position), position }
    }

    /// Fills `cells` from the next record if it is of the usual kind: one line, with that many cells and
    /// no quote or escape. Otherwise the record is left for [`Self::record`].
    #[inline]
    pub fn plain_record(&mut self, cells: &mut [Cell]) -> bool {
        let (text, bare, mut marks, mut start) = (self.text, self.syntax.bare, self.marks, self.position);
        let cell = |start: usize, end: usize| Cell::new(if end == start { CellKind::Null } else { bare }, start, end);
        let (Some((last, others)), Some(delimiter)) = (cells.split_last_mut(), self.syntax.delimiter.single()) else {
            return false;
        };
        if self.syntax.spaced || self.is_at_comment() {
            return false;
        }
        for other in others {
            let end = marks.next();
            if text.get(end) != Some(&delimiter) {
                return false;
            }
            (*other, start) = (cell(start, end), end + 1);
        }
        let end = marks.next();
        if text.get(end) != Some(&self.syntax.newline) {
            return false;
        }
        *last = cell(start, without_returns(text, start..end));
        (self.marks, self.position) = (marks, end + 1);
        true
    }

    /// Appends the next record's first `most` cells.
    #[inline]
    pub fn record(&mut self, cells: &mut Vec<Cell>, most: usize) -> Option<Record> {
        let (text, mut start) = (self.text, self.position);
        if start >= text.len() {
            return None;
        }
        let mut record = Record { range: start..start, cells: 0, lines: 1, has_escapes: false, fault: None };
        if self.is_at_comment() {
            record.range.end = memchr::memchr(self.syntax.newline, &text[start..]).map_or(text.len(), |at| start + at);
            self.position = record.range.end + 1;
            self.marks.skip_to(self.position);
            return Some(record);
        }
        loop {
            let (cell, next_start) = self.cell(start, &mut record);
            if record.cells < most {
                cells.push(cell);
            }
            record.cells += 1;
            record.has_escapes |= cell.kind() == CellKind::Escaped;
            let Some(next_start) = next_start else { return Some(record) };
            start = next_start + usize::from(self.syntax.spaced && text.get(next_start) == Some(&b' '));
        }
    }

    #[inline]
    fn is_at_comment(&self) -> bool {
        let rest = self.text.get(self.position..).unwrap_or_default();
        self.syntax.comment.as_ref().is_some_and(|comment| rest.starts_with(comment.bytes()))
    }

    /// The cell at `start`, and where the next one starts unless this one ends the record.
    #[inline]
    fn cell(&mut self, start: usize, record: &mut Record) -> (Cell, Option<usize>) {
        let text = self.text;
        // A `\r` before `escaped_until` is data even at the end of the line.
        let (mut quoted, mut escaped_until) = (None, start);
        let (end, next_start) = loop {
            let at = self.marks.next();
            let Some(&mark) = text.get(at).filter(|&&mark| mark != self.syntax.newline) else {
                (self.position, record.range.end) = (at + 1, without_returns(text, escaped_until..at));
                break (record.range.end, None);
            };
            if Some(mark) == self.syntax.delimiter.single() {
                break (at, Some(at + 1));
            } else if Some(mark) == self.syntax.quote && at == start {
                quoted = Some(self.quoted(start, mark, record));
            } else if Some(mark) == self.syntax.escape {
                escaped_until = self.skip_escaped(at, record);
            } else if text[at..].starts_with(self.syntax.delimiter.bytes()) {
                let next_start = at + self.syntax.delimiter.bytes().len();
                self.marks.skip_to(next_start);
                break (at, Some(next_start));
            }
        };
        let cell = match quoted {
            None if end == start => Cell::NULL,
            None if escaped_until > start => Cell::new(CellKind::Escaped, start, end),
            None => Cell::new(self.syntax.bare, start, end),
            Some(cell) => {
                let after_quote = text.get(cell.range().end + 1..end).unwrap_or_default();
                if after_quote.iter().any(|byte| *byte != b' ') {
                    record.fault = Some(QuoteFault::TextAfterClosing);
                }
                cell
            }
        };
        (cell, next_start)
    }

    fn quoted(&mut self, opening: usize, quote: u8, record: &mut Record) -> Cell {
        let mut kind = CellKind::Text;
        loop {
            let at = self.marks.next();
            let Some(&mark) = self.text.get(at) else {
                record.fault = Some(QuoteFault::Unclosed(opening));
                return Cell::new(kind, opening + 1, at);
            };
            if mark == quote && self.text.get(at + 1) != Some(&quote) {
                return Cell::new(kind, opening + 1, at);
            } else if self.syntax.reserves(mark) {
                kind = CellKind::Escaped;
                self.skip_escaped(at, record);
            } else if mark == self.syntax.newline {
                record.lines += 1;
            }
        }
    }

    /// Passes over the byte that follows the escape at `at`, and returns the position after it.
    fn skip_escaped(&mut self, at: usize, record: &mut Record) -> usize {
        record.lines += u64::from(self.text.get(at + 1) == Some(&self.syntax.newline));
        self.marks.skip_to(at + 2);
        self.text.len().min(at + 2)
    }
}

/// The end of `range` without the carriage returns of a line end. Python on Windows writes two of them.
#[inline]
fn without_returns(text: &[u8], mut range: Range<usize>) -> usize {
    while range.end > range.start && text[range.end - 1] == b'\r' {
        range.end -= 1;
    }
    range.end
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::select;
    use proptest::test_runner::{Config, RngSeed};

    use super::super::chunks::last_boundary;
    use super::super::syntax::Token;
    use super::*;

    type Table = Vec<Vec<String>>;

    /// The records that are neither blank nor comments, by the quick path wherever it takes them. `None` after a fault.
    fn split(text: &str, syntax: Syntax) -> Option<Table> {
        let (mut splitter, mut table) = (Splitter::new(text.as_bytes(), syntax, 0), Table::new());
        loop {
            let mut cells = vec![Cell::NULL; 3];
            if !splitter.plain_record(&mut cells) {
                cells.clear();
                match splitter.record(&mut cells, usize::MAX) {
                    None => return Some(table),
                    Some(Record { fault: Some(_), .. }) => return None,
                    Some(record) if record.is_comment() || record.range.is_empty() => continue,
                    Some(_) => {}
                }
            }
            table
                .push(cells.iter().map(|cell| super::super::layout::text_of(*cell, text.as_bytes(), syntax)).collect());
        }
    }

    fn split_by_the_crate(text: &str, reader: &mut ::csv::ReaderBuilder) -> Table {
        let records = reader.has_headers(false).flexible(true).from_reader(text.as_bytes()).into_records();
        records.map(|record| record.unwrap().iter().map(String::from).collect()).collect()
    }

    fn tables() -> impl Strategy<Value = Table> {
        prop::collection::vec(prop::collection::vec("[aé ,;\t\"'\\\\#\r\n]{0,6}|[a-z]{0,70}", 2..5), 0..8)
    }

    proptest! {
        #![proptest_config(Config { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn any_text_without_a_fault_splits_as_in_the_csv_crate(
            parts in prop::collection::vec(select(&["a", "é", "0123456789", ",", ",", "\"", "\"\"", "\n", "\r\n"][..]), 0..40),
            quotes in any::<bool>(),
        ) {
            let text = parts.concat();
            let syntax = Syntax { quote: quotes.then_some(b'"'), ..Syntax::standard(b',', b'\n') };
            if let Some(table) = split(&text, syntax) {
                prop_assert_eq!(table, split_by_the_crate(&text, ::csv::ReaderBuilder::new().quoting(quotes)));
            }
        }

        #[test]
        fn what_the_csv_crate_writes_is_read_back(
            table in tables(),
            delimiter in select(&b",;\t"[..]),
            quote in select(&b"\"'"[..]),
            terminator in select(&[::csv::Terminator::CRLF, ::csv::Terminator::Any(b'\n')][..]),
            style in select(&[::csv::QuoteStyle::Necessary, ::csv::QuoteStyle::Always][..]),
            escapes in any::<bool>(),
        ) {
            // The crate does not escape its own escape, so it cannot write one.
            let clean = |cell: &String| if escapes { cell.replace('\\', "") } else { cell.clone() };
            let table: Table = table.iter().map(|row| row.iter().map(clean).collect()).collect();
            let mut writer = ::csv::WriterBuilder::new();
            writer.flexible(true).delimiter(delimiter).quote(quote).terminator(terminator).quote_style(style);
            let mut writer = writer.double_quote(!escapes).comment(Some(b'#')).from_writer(b"#,\"a note\n".to_vec());
            table.iter().for_each(|row| writer.write_record(row).unwrap());
            let text = String::from_utf8(writer.into_inner().unwrap()).unwrap();
            let (escape, comment) = (escapes.then_some(b'\\'), Token::new("#"));
            let syntax = Syntax { quote: Some(quote), escape, comment, ..Syntax::standard(delimiter, b'\n') };
            prop_assert_eq!(split(&text, syntax), Some(table));
        }

        #[test]
        fn a_long_delimiter_splits_as_a_short_one_does(text in "[ab,,\"\n~]{0,90}") {
            let short = Syntax::standard(b',', b'\n');
            let long = Syntax { delimiter: Token::new("~|~").unwrap(), ..short };
            let shorten = |row: Vec<String>| row.iter().map(|cell| cell.replace("~|~", ",")).collect();
            let found = split(&text.replace(',', "~|~"), long).map(|table| table.into_iter().map(shorten).collect());
            prop_assert_eq!(found, split(&text, short));
        }

        #[test]
        fn a_chunk_is_cut_where_the_splitter_ends_a_record(text in "[a ,,\"\n]{0,150}", spaced in any::<bool>()) {
            let quick = Syntax { spaced, ..Syntax::standard(b',', b'\n') };
            // An escape that the text lacks changes nothing, except that the cut is found by splitting.
            let by_splitting = Syntax { escape: Some(b'\\'), ..quick };
            prop_assert_eq!(last_boundary(text.as_bytes(), quick), last_boundary(text.as_bytes(), by_splitting));
        }
    }
}
