//! What to tell the user about how a file was read: doubts, and the settings that its failures call for.
//!
//! A notice quotes no cell that could be sensitive, so it needs no redaction.

use std::collections::HashSet;

use super::binding::Origin;
use super::formats::csv::CsvFile;
use super::grid::{CellKind, Grid, Malformed};
use super::typing::cells::{BadCell, takes_any_text};
use super::{Batch, BoundFile, Format};
use crate::contract::checklist::Slot;
use crate::contract::temporal::SECOND;
use crate::contract::{CsvOptions, EPOCH_FORMATS, Type, Value};

/// What other tools write for a missing value.
pub const NULL_WORDS: [&str; 9] = ["NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "<NA>", "\\N"];
/// What the first cell of a footer starts with, in lower case.
const FOOTER_WORDS: [&str; 10] =
    ["total", "grand total", "sum", "gesamt", "end of", "eof", "trailer", "footer", "record count", "source:"];
/// The failures of each kind that are looked at in a batch.
const FAILURES_SEEN: usize = 20;
const FOOTER_ROWS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NoticeKind {
    /// The file may have been misread, although nothing failed.
    Warning,
    /// A setting that may mend a failure.
    Hint,
    /// Something that was worked out about the file after it was opened.
    Detected,
}

#[derive(Debug, Clone)]
pub struct Notice {
    pub kind: NoticeKind,
    pub text: String,
    pub line: Option<u64>,
}

impl Notice {
    fn hint(text: impl Into<String>, line: Option<u64>) -> Self {
        Notice { kind: NoticeKind::Hint, text: text.into(), line }
    }

    fn warning(text: impl Into<String>, line: u64) -> Self {
        Notice { kind: NoticeKind::Warning, text: text.into(), line: Some(line) }
    }
}

/// The warnings and hints of a table, each said once, at the first place that showed it.
#[derive(Default)]
pub struct NoticeLog {
    said: HashSet<String>,
    pub warnings: Vec<String>,
    pub hints: Vec<String>,
}

impl NoticeLog {
    /// `detected` is the list of what was worked out about `file`.
    pub fn add(&mut self, file: &str, detected: &mut Vec<String>, notices: Vec<Notice>) {
        for Notice { kind, text, line } in notices {
            let place = line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}"));
            match kind {
                NoticeKind::Detected if detected.contains(&text) => {}
                NoticeKind::Detected => detected.push(text),
                _ if !self.said.insert(text.clone()) => {}
                NoticeKind::Warning => self.warnings.push(format!("{place}: {text}")),
                NoticeKind::Hint => self.hints.push(format!("{place}: {text}")),
            }
        }
    }
}

/// The hints that a file's header or stored types call for.
pub fn of_header(file: &BoundFile) -> Vec<Notice> {
    let slots = file.list.slot_ids().zip(&file.list.slots);
    let mut hints: Vec<String> = slots
        .filter_map(|(id, slot)| match &file.binding.origins[id] {
            Origin::WrongType(stored) if !file.read.coerce => for_stored_type(slot, stored),
            _ => None,
        })
        .collect();
    if let Some(csv) = file.file.csv().filter(|_| file.binding.has_no_declared_name(&file.file.header)) {
        hints.extend(for_delimiter(file, csv));
    }
    hints.into_iter().map(|text| Notice::hint(text, None)).collect()
}

fn for_stored_type(slot: &Slot, stored: &str) -> Option<String> {
    let column = slot.column;
    if column.domain.ty == Type::Timestamp && column.date_format.is_none() && stored.contains("Int") {
        let path = &slot.path;
        return Some(format!("if `{path}` counts from 1970, give it a `format` such as epoch_ms, and add --coerce"));
    }
    let hint = "--coerce casts each value of a column that is stored as another type, and fails those that do not fit";
    (!column.domain.ty.is_nested()).then(|| hint.into())
}

/// Looks at what stands between two declared names in a first line that was not split into them.
fn for_delimiter(file: &BoundFile, csv: &CsvFile) -> Option<String> {
    let line = csv.first_line.to_lowercase();
    let names = file.list.table.columns.iter().take(FAILURES_SEEN).map(|column| column.data_name().to_lowercase());
    let mut places: Vec<_> =
        names.filter_map(|name| line.find(&name).map(|start| (start, start + name.len()))).collect();
    places.sort_unstable();
    let gaps = places.windows(2).filter_map(|pair| line.get(pair[0].1..pair[1].0));
    let gap = gaps
        .map(|gap| gap.trim_matches('"'))
        .find(|gap| (1..=8).contains(&gap.len()) && !gap.contains(char::is_alphanumeric))?;
    if gap.len() > 2 && gap.starts_with('\'') && gap.ends_with('\'') {
        return Some(SINGLE_QUOTES.into());
    }
    let shown = serde_json::Value::from(gap);
    (gap.as_bytes() != csv.delimiter())
        .then(|| format!("{shown} stands between the names: set `csv.delimiter` or --delimiter to that"))
}

const SINGLE_QUOTES: &str = "cells seem to be in single quotes: set `csv.quote` or --quote to \"'\"";
const COMMENT: &str = "if lines that start with `#` are comments, set `csv.comment` or --comment to '#'";

/// The notices of a batch. `fails` says whether a row broke any rule.
pub fn of_batch(file: &BoundFile, batch: &Batch, fails: impl Fn(usize) -> bool) -> Vec<Notice> {
    let mut notices = Vec::new();
    for (id, slot) in file.list.slot_ids().zip(&file.list.slots) {
        // Inside a list or a struct, a cell's position is not its row.
        let line = |bad: &BadCell| if slot.parent.is_none() { batch.line(bad.position) } else { None };
        let mut bad_cells = batch.bad_cells(id).iter().take(FAILURES_SEEN);
        notices.extend(bad_cells.find_map(|bad| Some(Notice::hint(for_cell(file, slot, &bad.text)?, line(bad)))));
        if let Some(mark) = batch.late_thousands_mark(id) {
            let text = format!("{mark:?} between the thousands of {}", slot.path);
            notices.push(Notice { kind: NoticeKind::Detected, text, line: None });
        }
    }
    if let (Some(csv), Some(grid)) = (file.file.csv(), batch.raw.grid()) {
        notices.extend(doubts(file, grid));
        notices.extend(for_footer(grid, fails));
        for row in grid.malformed.iter().take(FAILURES_SEEN).filter(|_| file.file.format != Format::Excel) {
            let hint = for_malformed(row, &file.read.csv, csv.delimiter());
            notices.extend(hint.map(|text| Notice::hint(text, Some(grid.lines[row.row]))));
        }
    }
    notices
}

/// The setting under which a cell that is not of its type would be.
fn for_cell(file: &BoundFile, slot: &Slot, text: &str) -> Option<String> {
    let (column, ty, path, format) = (slot.column, slot.column.domain.ty, &slot.path, file.file.format);
    let is_own_cell = format.is_delimited() && slot.parent.is_none();
    let is_value = |text: &str| Value::parse(text, ty, slot.zone).is_some();
    let unquoted = text.strip_prefix('\'').and_then(|text| text.strip_suffix('\''));
    if is_own_cell && (NULL_WORDS.contains(&text) || matches!(text, "-" | "." | "?" | "NaN" | "nan" | "NaT")) {
        Some(for_null_word(text))
    } else if is_own_cell && text.starts_with("# ") && format != Format::Excel {
        Some(COMMENT.into())
    } else if is_own_cell && unquoted.is_some_and(is_value) && format != Format::Excel {
        Some(SINGLE_QUOTES.into())
    } else if format == Format::Json && !file.read.coerce && column.date_format.is_none() && is_value(text) {
        Some(format!("--coerce reads a value of another JSON type as a {ty}, if it spells one"))
    } else if ty == Type::Timestamp {
        let own_format = column.date_format.as_ref().map(|format| format.text.as_str());
        match likely_epoch(text) {
            Some(epoch) if own_format != Some(epoch) => {
                Some(format!("`{path}` seems to count from 1970: give it `format: {epoch}`"))
            }
            _ => ["CST", "IST", "BST"].into_iter().find(|label| text.contains(label)).map(|label| {
                format!("{label} has several meanings: give `{path}` the `timezone` that uses it, such as a city's")
            }),
        }
    } else {
        None
    }
}

fn for_null_word(word: &str) -> String {
    format!("if `{word}` means null, add it to `csv.null_values`, or pass --null-value '{word}'")
}

/// The unit in which a number is an instant between 1973 and 2100.
fn likely_epoch(text: &str) -> Option<&'static str> {
    let count: i128 = text.trim().split('.').next()?.parse::<i64>().ok()?.into();
    let is_likely = |unit: i128| (100_000_000..4_102_444_800).contains(&(count * unit / SECOND));
    EPOCH_FORMATS.iter().find(|(_, unit)| is_likely(*unit)).map(|(name, _)| *name)
}

fn for_malformed(row: &Malformed, pins: &CsvOptions, delimiter: &[u8]) -> Option<&'static str> {
    let (raw, delimiter) = (row.raw.as_str(), String::from_utf8_lossy(delimiter));
    let has_escape = raw.contains("\\\"") || raw.contains(&format!("\\{delimiter}")) || raw.ends_with('\\');
    let opens_single_quote = raw.starts_with('\'') || raw.contains(&format!("{delimiter}'"));
    if pins.comment.is_none() && raw.starts_with('#') {
        Some(COMMENT)
    } else if pins.comment.is_none() && raw.starts_with("//") {
        Some("if lines that start with `//` are comments, set `csv.comment` or --comment to '//'")
    } else if pins.escape.is_none() && has_escape {
        Some("a backslash seems to escape what follows it: set `csv.escape` or --escape to '\\'")
    } else if pins.quote.is_none() && opens_single_quote && raw.matches('\'').count() > 1 {
        Some(SINGLE_QUOTES)
    } else if pins.quote.is_none() && row.is_from_quotes {
        Some("if the writer quotes nothing, so that each quote is data, set `csv.quote` or --quote to none")
    } else {
        None
    }
}

/// One of a file's last rows fails, and is a lone cell or starts like a total.
fn for_footer(grid: &Grid, fails: impl Fn(usize) -> bool) -> Option<Notice> {
    let starts_like_footer = |text: &str| {
        let text = text.trim_start_matches([' ', '"', ',', ';', '\t', '|', '*']).to_lowercase();
        FOOTER_WORDS.iter().any(|word| text.starts_with(word)) || (text.starts_with('(') && text.contains(" row"))
    };
    let is_footer = |row: usize| match grid.malformed.iter().rfind(|malformed| malformed.row == row) {
        Some(Malformed { raw, .. }) => {
            starts_like_footer(raw)
                || (raw.contains(' ') && !raw.contains([',', ';', '\t', '|']) && !raw.starts_with('#'))
        }
        None => {
            (0..grid.width).find_map(|at| grid.column(at).get(row)).is_some_and(|(_, text)| starts_like_footer(&text))
        }
    };
    let mut last_rows = if grid.ends_file { grid.rows().saturating_sub(FOOTER_ROWS)..grid.rows() } else { 0..0 };
    let row = last_rows.find(|&row| fails(row) && is_footer(row))?;
    let hint = "if the file ends in a footer, give its number of lines with `csv.skip_footer` or --skip-footer";
    Some(Notice::hint(hint, Some(grid.lines[row])))
}

/// Rows of a CSV file that may not be what they seem.
fn doubts(file: &BoundFile, grid: &Grid) -> Vec<Notice> {
    let header = if file.read.csv.has_header() {
        "this row repeats the header, as where files were joined, and is checked as data"
    } else {
        "this row spells the names of the columns, and is checked as data since `csv.header` is false"
    };
    let joined = "quotes join lines that each look like a row, so those were not checked as rows; set `csv.quote` to \
                  none if the writer quotes nothing, or to '\"' if this is one cell";
    let null = format!("`\\N` is checked as text; {}", for_null_word("\\N"));
    let doubts =
        [(grid.repeated_header, header), (grid.joined_rows, joined), (first_backslash_null(file, grid), &null)];
    doubts.into_iter().filter_map(|(line, text)| Some(Notice::warning(text, line?))).collect()
}

/// The line of the first row with a database's `\N` in a declared column of text, where it fails nothing.
fn first_backslash_null(file: &BoundFile, grid: &Grid) -> Option<u64> {
    // With an escape, `\N` is null already, and the text `\N` was written `\\N`.
    if file.read.csv.escape.is_some() || memchr::memmem::find(&grid.text, b"\\N").is_none() {
        return None;
    }
    let declared = file.list.table.columns.iter().zip(&file.binding.positions);
    let texts = declared.filter(|(column, _)| takes_any_text(column.domain.ty)).filter_map(|(_, position)| *position);
    let columns = texts.filter(|&position| file.file.header[position].partition.is_none());
    let first_in = |position: usize| {
        let column = grid.column(position);
        (0..column.len)
            .find(|&row| column.cell(row).kind() == CellKind::Text && grid.text[column.cell(row).range()] == *b"\\N")
    };
    columns.filter_map(|position| first_in(position.index())).min().map(|row| grid.lines[row])
}
