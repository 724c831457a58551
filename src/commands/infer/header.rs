//! Whether the first row of a text file is a header at all.

use super::personal;
use super::spelling::{Reading, Spellings};
use crate::contract::{CsvOptions, Type};
use crate::data::DataFile;
use crate::data::grid::Grid;
use crate::diagnostics::error::{Error, Result};

/// The rows that a column's name is compared with.
const ROWS_SEEN: usize = 100;

/// Refuses a file whose names would make no contract, or seem to be a row of values.
pub fn check(file: &DataFile, pins: &CsvOptions) -> Result<()> {
    let refusal = |why: &str, help: &str| Err(Error::data(format!("{}: {why}", file.name)).help(help));
    let names = || file.header.iter().map(|column| column.name.as_str()).filter(|name| !name.trim().is_empty());
    if file.format.is_delimited() && pins.header.is_none() {
        if names().any(personal::looks_personal) {
            return refusal(
                "its first row looks like personal data, and not like a header",
                "pass --no-header if it has none, or give the header's place with --skip-rows",
            );
        }
        let first_rows = file.batches(&vec![true; file.header.len()])?.next().transpose()?;
        if first_rows.as_ref().and_then(|batch| batch.grid()).is_some_and(|grid| starts_with_values(file, grid)) {
            return refusal(
                "its first row looks like values, and not like a header",
                "pass --no-header if it has none, or --header if those are the names of its columns",
            );
        }
    }
    let mut seen = std::collections::HashSet::new();
    match names().find(|name| !seen.insert(*name)) {
        Some(repeated) => refusal(
            &format!("two columns are named `{repeated}`"),
            "a contract needs each name once: rename one, give the header's place with --skip-rows, or pass --no-header",
        ),
        None => Ok(()),
    }
}

/// Some name is a number or a date like the cells below it, and no name is a word above such cells.
fn starts_with_values(file: &DataFile, grid: &Grid) -> bool {
    let mut values = Vec::new();
    for (position, name) in file.header.iter().take(grid.width).map(|column| column.name.trim()).enumerate() {
        let (column, mut spellings) = (grid.column(position), Spellings::default());
        let cells = (0..column.len.min(ROWS_SEEN)).filter_map(|row| column.get(row));
        cells.filter(|(_, text)| !text.is_empty()).for_each(|(_, text)| spellings.see(&text));
        let (was_typed, cells_below) = (is_typed(&spellings), spellings.cells);
        spellings.see(name);
        // A name that is empty, or a word for null, shows nothing.
        if name.is_empty() || spellings.cells == cells_below {
            continue;
        }
        match (was_typed, is_typed(&spellings)) {
            (true, false) => return false,
            (_, true) => values.push(name),
            (false, false) => {}
        }
    }
    // A table with a column for each year is common.
    let is_year = |name: &&str| name.parse::<u16>().is_ok_and(|year| (1800..=2200).contains(&year));
    let is_by_year = values.len() > 1 && values.iter().all(is_year) && !(0..grid.width).any(|at| has_years(grid, at));
    !values.is_empty() && !is_by_year
}

fn has_years(grid: &Grid, position: usize) -> bool {
    let column = grid.column(position);
    let is_year = |row| column.get(row).is_some_and(|(_, text)| text.len() == 4 && text.starts_with("20"));
    column.len > 0 && (0..column.len.min(ROWS_SEEN)).all(is_year)
}

/// Booleans do not count, since `y` and `n` are names too.
fn is_typed(spellings: &Spellings) -> bool {
    let is_plain = |mark: u8| matches!(spellings.reading(Some(mark)), Reading::As(Type::String | Type::Boolean, _));
    !is_plain(b'.') || !is_plain(b',')
}
