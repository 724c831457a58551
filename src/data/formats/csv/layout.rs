//! Works out, from the start of a file, what the contract leaves open: the delimiter and the header.

use std::collections::HashSet;

use super::split::{Splitter, Syntax};
use crate::data::grid::Cell;
use crate::data::limits::MAX_COLUMNS;

const DELIMITERS: &[u8] = b",;\t|";
/// The header is among this many records.
const RECORDS_SEEN: usize = 60;

/// The first records of a file, split one way.
pub struct Layout {
    pub syntax: Syntax,
    pub records: Vec<Row>,
    /// The header's place among the records.
    pub header: usize,
    /// How many of the expected names it has.
    pub matches: usize,
}

pub struct Row {
    pub cells: Vec<String>,
    pub quoted_badly: bool,
    /// Where the next record starts, and the line ends up to there.
    pub end: usize,
    pub lines: u64,
}

impl Row {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}

impl Layout {
    /// With `titles`, the header may have a title above it. `None` if nothing but blanks is there.
    pub fn new(sample: &[u8], syntax: Syntax, expected: &[&str], titles: bool) -> Option<Layout> {
        let records = split(sample, syntax);
        let first = records.iter().position(|row| row.filled() > 0)?;
        let expected: HashSet<String> = expected.iter().map(|name| crate::diagnostics::text::squash(name)).collect();
        let matches = |row: &Row| {
            let names = row.cells.iter().filter(|cell| {
                !cell.trim().is_empty() && !cell.contains(|c: char| c.is_ascii() && DELIMITERS.contains(&(c as u8)))
            });
            names
                .map(|cell| crate::diagnostics::text::squash(cell))
                .filter(|name| expected.contains(name))
                .collect::<HashSet<_>>()
                .len()
        };
        let candidates = (first..if titles { records.len() } else { first + 1 })
            .filter(|&at| is_below_titles(&records, at, matches(&records[at])));
        let best = candidates.map(|at| (matches(&records[at]), std::cmp::Reverse(at))).max();
        let (header, matches) = match best {
            Some((matches, at)) if matches >= expected.len().clamp(1, 2) || (matches > 0 && at.0 == first) => {
                (at.0, matches)
            }
            _ if titles => (first_of_usual_width(&records).unwrap_or(first), 0),
            _ => (first, 0),
        };
        Some(Layout { syntax, records, header, matches })
    }

    /// The delimiter that finds the most expected names, and then the most even rows.
    pub fn best(sample: &[u8], likely: Syntax, expected: &[&str], titles: bool) -> Option<Layout> {
        let others =
            DELIMITERS.iter().copied().filter(|delimiter| *delimiter != likely.delimiter && sample.contains(delimiter));
        let layouts = others
            .chain([likely.delimiter])
            .filter_map(|delimiter| Layout::new(sample, Syntax { delimiter, ..likely }, expected, titles));
        layouts.max_by_key(|layout| {
            let width = layout.names().len();
            let even = layout.rows().filter(|row| row.cells.len() == width && !row.quoted_badly).count();
            (layout.matches, width > 1, even, width, layout.syntax.delimiter == likely.delimiter)
        })
    }

    pub fn names(&self) -> &[String] {
        &self.records[self.header].cells
    }

    /// The sampled rows below the header that are not blank.
    pub fn rows(&self) -> impl Iterator<Item = &Row> {
        self.records[self.header + 1..].iter().filter(|row| row.filled() > 0)
    }
}

/// Rows of data above a repeated header are no title: passing over them would lose them.
fn is_below_titles(records: &[Row], at: usize, matches: usize) -> bool {
    let (above, header) = (&records[..at], &records[at]);
    let set_apart = above.last().is_some_and(|row| row.filled() == 0);
    let is_title = |row: &Row| {
        let is_sparse = row.filled() < header.filled()
            && (row.cells.len() != header.cells.len() || row.filled() * 2 <= header.filled() + 1);
        let is_sentence =
            row.cells[0].trim().contains(' ') && row.cells.iter().all(|cell| cell.trim().parse::<f64>().is_err());
        let heads_the_file = is_sentence && row.filled() <= 2 && at <= 2 && matches == header.filled();
        row.filled() == 0
            || row.cells[0].starts_with("# ")
            || is_sparse
            || heads_the_file
            || (set_apart && row.filled() <= 2 && at <= 8)
    };
    above.iter().all(is_title)
}

/// Without names to go by, only lone cells above the first full row are a title.
fn first_of_usual_width(records: &[Row]) -> Option<usize> {
    let at = records.iter().position(|row| row.filled() > 1)?;
    let (header, below) = (&records[at], records[at + 1..].iter().filter(|row| row.filled() > 0));
    let (even, all) =
        below.fold((0, 0), |(even, all), row| (even + usize::from(row.cells.len() == header.cells.len()), all + 1));
    // `,name` is a header over an index column, not a title.
    let titles = records[..at].iter().all(|row| row.filled() == 0 || row.cells.len() != 2 || !row.cells[0].is_empty());
    (titles && all > 0 && even * 10 >= all * 9 && at <= 8).then_some(at)
}

fn split(sample: &[u8], syntax: Syntax) -> Vec<Row> {
    let (mut splitter, mut rows, mut lines, mut seen) = (Splitter::new(sample, syntax, 0), Vec::<Row>::new(), 0, 0);
    let mut cells: Vec<Cell> = Vec::new();
    while let Some(record) = splitter.record(&mut cells, MAX_COLUMNS + 1) {
        lines += record.lines;
        let cells = cells.drain(..).map(|cell| cell.text(sample).unwrap_or_default().into_owned()).collect();
        let row = Row { cells, quoted_badly: record.fault.is_some(), end: splitter.position.min(sample.len()), lines };
        seen += usize::from(row.filled() > 0);
        // A run of blank lines counts as one.
        rows.pop_if(|last| last.filled() == 0 && row.filled() == 0);
        rows.push(row);
        if seen == RECORDS_SEEN {
            break;
        }
    }
    rows
}
