//! Works out, from the start of a file, what the contract leaves open: the delimiter and the header.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::split::Splitter;
use super::syntax::{Syntax, Token};
use crate::contract::CsvOptions;
use crate::data::grid::{Cell, CellKind};
use crate::data::limits::MAX_COLUMNS;
use crate::diagnostics::text::squash;

const DELIMITERS: &[u8] = b",;\t|";
/// The records that are split at first, and the rows below the header that are kept.
const USUAL_RECORDS: usize = 60;
/// The records that are split if the header is not among the usual ones.
const MOST_RECORDS: usize = 5000;
/// With no names to go by, a title that nothing sets apart has at most this many lines.
const SHORT_TITLE: usize = 8;

/// What is known about the header before the file is read.
#[derive(Clone, Copy)]
pub struct HeaderSearch<'a> {
    pub expected: &'a [&'a str],
    pub pins: &'a CsvOptions,
}

/// The first records of a file, split one way.
pub struct Layout {
    pub syntax: Syntax,
    pub names: Vec<String>,
    /// How many of the expected names the header has.
    pub matches: usize,
    pub is_header_quoted_badly: bool,
    /// The lines above the header, and whether any of them is a title rather than blank or a pinned comment.
    pub lines_above: u64,
    pub has_title: bool,
    /// The bytes, and the lines, before the first row.
    pub rows_start: (usize, u64),
    /// The first rows that are not blank.
    pub rows: Vec<Row>,
}

pub struct Row {
    pub cells: Vec<String>,
    /// Whether a cell has text and no quotes.
    pub has_bare_cell: bool,
    is_quoted_badly: bool,
    /// The number of cells that are not blank.
    filled: usize,
    lines_above: u64,
    /// The bytes, and the lines, before the next record.
    end: (usize, u64),
}

impl Row {
    /// A line such as `# station 12` or `##version=4`. A header may be `#id,name` or `#,name`.
    fn looks_like_comment(&self) -> bool {
        let first = self.cells[0].as_str();
        first.starts_with("# ") || first.starts_with("##") || (first.starts_with('#') && self.cells.len() == 1)
    }
}

impl Layout {
    /// `None` if a header is due and nothing but blanks is there.
    pub fn new(sample: &[u8], syntax: Syntax, search: HeaderSearch) -> Option<Layout> {
        widening(search, |most| Self::among(sample, syntax, search, most))
    }

    /// The layout under the delimiter that finds the most expected names, and then the most even rows.
    pub fn with_best_delimiter(sample: &[u8], likely: Syntax, search: HeaderSearch) -> Option<Layout> {
        let is_other = |byte: &u8| Some(*byte) != likely.delimiter.single() && !likely.reserves(*byte);
        let others = DELIMITERS.iter().copied().filter(|byte| is_other(byte) && sample.contains(byte));
        let delimiters: Vec<Token> = others.map(Token::of_byte).chain([likely.delimiter]).collect();
        let merit = |layout: &Layout| {
            let width = layout.names.len();
            let even = layout.rows.iter().filter(|row| row.cells.len() == width && !row.is_quoted_badly).count();
            (layout.matches, width > 1, even, width, layout.syntax.delimiter == likely.delimiter)
        };
        widening(search, |most| {
            let layout = |&delimiter| Self::among(sample, Syntax { delimiter, ..likely }, search, most);
            delimiters.iter().filter_map(layout).max_by_key(merit)
        })
    }

    fn among(sample: &[u8], syntax: Syntax, search: HeaderSearch, most_records: usize) -> Option<Layout> {
        let mut records = split(sample, syntax, most_records);
        if !search.pins.has_header() {
            return Some(Self::headerless(records, syntax, search.expected));
        }
        let (at, matches) = find_header(&records, search)?;
        let rows = records.split_off(at + 1).into_iter().filter(|row| row.filled > 0).take(USUAL_RECORDS).collect();
        let header = records.pop()?;
        Some(Layout {
            syntax,
            names: header.cells,
            matches,
            is_header_quoted_badly: header.is_quoted_badly,
            lines_above: header.lines_above,
            has_title: records.iter().any(|row| row.filled > 0),
            rows_start: header.end,
            rows,
        })
    }

    /// The table is as wide as most of its rows. Columns take the expected names in order, and then their numbers.
    fn headerless(mut rows: Vec<Row>, syntax: Syntax, expected: &[&str]) -> Layout {
        rows.retain(|row| row.filled > 0);
        let mut counts = BTreeMap::<usize, usize>::new();
        rows.iter().for_each(|row| *counts.entry(row.cells.len()).or_default() += 1);
        let usual = counts.into_iter().max_by_key(|&(width, count)| (count, width == expected.len()));
        let width = usual.map_or(expected.len().max(1), |(width, _)| width);
        // A delimiter that ends each row, as in TPC-H's files, makes no column.
        let is_padding = |at: usize| {
            at + 1 == width
                && !expected.is_empty()
                && rows.iter().all(|row| row.cells.get(at).is_none_or(String::is_empty))
        };
        let name = |at: usize| match expected.get(at) {
            Some(name) => (*name).to_owned(),
            None if is_padding(at) => String::new(),
            None => CsvOptions::numbered_column(at),
        };
        Layout {
            syntax,
            names: (0..width).map(name).collect(),
            matches: if width == expected.len() && width > 1 { width } else { 0 },
            is_header_quoted_badly: false,
            lines_above: 0,
            has_title: false,
            rows_start: (0, 0),
            rows,
        }
    }
}

/// Looks among the usual number of records, and only if the header is not there among many more.
fn widening(search: HeaderSearch, look: impl Fn(usize) -> Option<Layout>) -> Option<Layout> {
    let near = look(USUAL_RECORDS)?;
    let is_found = match search.expected {
        [] => near.names.len() > 1 && !near.names[0].starts_with('#'),
        _ => near.matches > 0,
    };
    if is_found || search.pins.skip_rows.is_some() || !search.pins.has_header() {
        Some(near)
    } else {
        look(MOST_RECORDS)
    }
}

/// The header's place among the records, and how many expected names it has.
fn find_header(records: &[Row], search: HeaderSearch) -> Option<(usize, usize)> {
    let first = records.iter().position(|row| row.filled > 0)?;
    let may_have_title = search.pins.skip_rows.is_none();
    let expected: HashSet<String> = search.expected.iter().map(|name| squash(name)).collect();
    let matches = |row: &Row| {
        let is_name = |cell: &&String| !cell.trim().is_empty() && !cell.bytes().any(|byte| DELIMITERS.contains(&byte));
        let names = row.cells.iter().filter(is_name).map(|cell| squash(cell));
        names.filter(|name| expected.contains(name)).collect::<HashSet<_>>().len()
    };
    let candidates = (first..if may_have_title { records.len() } else { first + 1 })
        .map(|at| (at, matches(&records[at])))
        .filter(|&(at, matches)| matches > 0 && is_below_titles(records, at, matches));
    Some(match candidates.max_by_key(|&(at, matches)| (matches, Reverse(at))) {
        Some((at, matches)) if matches >= expected.len().min(2) || at == first => (at, matches),
        _ if may_have_title => (first_of_usual_width(records).unwrap_or(first), 0),
        _ => (first, 0),
    })
}

/// Rows of data above a repeated header are no title: passing over them would lose them.
fn is_below_titles(records: &[Row], at: usize, matches: usize) -> bool {
    let (above, header) = (&records[..at], &records[at]);
    let is_set_apart = above.last().is_some_and(|row| row.filled == 0);
    let is_title = |row: &Row| {
        let is_sparse = row.filled < header.filled
            && (row.cells.len() != header.cells.len() || row.filled * 2 <= header.filled + 1);
        let is_sentence =
            row.cells[0].trim().contains(' ') && row.cells.iter().all(|cell| cell.trim().parse::<f64>().is_err());
        let heads_the_file = is_sentence && row.filled <= 2 && at <= 2 && matches == header.filled;
        row.filled == 0
            || row.looks_like_comment()
            || is_sparse
            || heads_the_file
            || (is_set_apart && row.filled <= 2 && at <= SHORT_TITLE)
    };
    above.iter().all(is_title)
}

/// Without names to go by, only comments and lone cells above the first full row are a title.
fn first_of_usual_width(records: &[Row]) -> Option<usize> {
    let is_as_wide_as_its_rows = |at: usize| {
        let below = || records[at + 1..].iter().filter(|row| row.filled > 0).take(USUAL_RECORDS);
        let even = below().filter(|row| row.cells.len() == records[at].cells.len()).count();
        even > 0 && even * 10 >= below().count() * 9
    };
    let full = records.iter().position(|row| row.filled > 1)?;
    // A lone `# id,name` may be the header itself, as NumPy writes it.
    let at = if is_as_wide_as_its_rows(full) && !records[full + 1].looks_like_comment() {
        full
    } else {
        records.iter().position(|row| row.filled > 1 && !row.looks_like_comment())?
    };
    let above = &records[..at];
    // `,name` is a header over an index column, not a title.
    let has_index = above.iter().any(|row| row.filled > 0 && row.cells.len() == 2 && row.cells[0].is_empty());
    let is_set_apart = above.last().is_some_and(|row| row.filled == 0 || row.looks_like_comment());
    (!has_index && is_as_wide_as_its_rows(at) && (at <= SHORT_TITLE || is_set_apart)).then_some(at)
}

/// The first `most` records that are not blank, with one blank record for each run of blank lines among them.
fn split(sample: &[u8], syntax: Syntax, most: usize) -> Vec<Row> {
    let (mut splitter, mut rows, mut lines, mut seen) = (Splitter::new(sample, syntax, 0), Vec::<Row>::new(), 0, 0);
    let mut found: Vec<Cell> = Vec::new();
    while seen < most
        && let Some(record) = splitter.record(&mut found, MAX_COLUMNS + 1)
    {
        lines += record.lines;
        if record.is_comment() {
            continue;
        }
        let has_bare_cell = has_bare_cell(&found, sample, syntax);
        let cells: Vec<String> = found.drain(..).map(|cell| text_of(cell, sample, syntax)).collect();
        let row = Row {
            filled: cells.iter().filter(|cell| !cell.trim().is_empty()).count(),
            cells,
            has_bare_cell,
            is_quoted_badly: record.fault.is_some(),
            lines_above: lines - record.lines,
            end: (splitter.position.min(sample.len()), lines),
        };
        seen += usize::from(row.filled > 0);
        rows.pop_if(|last| last.filled == 0 && row.filled == 0);
        rows.push(row);
    }
    rows
}

/// Whether any of the cells has text and no quotes.
pub fn has_bare_cell(cells: &[Cell], text: &[u8], syntax: Syntax) -> bool {
    cells.iter().any(|cell| !cell.range().is_empty() && !syntax.is_quoted(text, cell.range().start))
}

/// What a cell from the splitter says. A null cell says nothing.
pub fn text_of(cell: Cell, text: &[u8], syntax: Syntax) -> String {
    let mut content = text[cell.range()].to_vec();
    if cell.kind() == CellKind::Escaped {
        let length = syntax.unescape(&mut content, syntax.is_quoted(text, cell.range().start));
        content.truncate(length);
    }
    String::from_utf8_lossy(&content).into_owned()
}
