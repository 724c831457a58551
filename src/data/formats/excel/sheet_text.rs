//! Writes a worksheet out as delimited text: text cells in quotes, and numbers, dates and booleans bare, in their
//! canonical spelling.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Seek, Write};

use calamine::{CellType, Data, DataType, ExcelDateTime, Range, Reader, Sheets};

use super::workbook::Workbook;
use crate::contract::duration;
use crate::data::formats::csv::{SHEET_DELIMITER, SHEET_ROW_END};
use crate::data::storage::blob::Spooled;

/// The first `rows` rows of `sheet`, or more.
pub fn write_out(workbook: &mut Workbook, sheet: &str, rows: u32) -> io::Result<Spooled> {
    let mut writer = SheetWriter { out: BufWriter::new(tempfile::tempfile()?), at: (0, 0), written: false };
    let Workbook { sheets: workbook, is_uncalculated } = workbook;
    if let Sheets::Xlsx(workbook) = workbook {
        // Cell by cell, because a range is dense: one stray cell far away would fill the memory.
        let mut cells = workbook.worksheet_cells_reader(sheet).map_err(io::Error::other)?;
        while let Some(cell) =
            cells.next_cell_with_formula().map_err(io::Error::other)?.filter(|cell| cell.pos.0 < rows)
        {
            let text = match (cell.value.into(), cell.formula) {
                (Data::Empty, Some(formula)) => Some(format!("={formula}")),
                (Data::Float(0.0), Some(formula)) if *is_uncalculated => Some(format!("={formula}")),
                // Excel shows 15 digits, and what its arithmetic leaves beyond them is noise.
                (Data::Float(result), Some(_)) => {
                    spell(&Data::Float(format!("{result:.14e}").parse().unwrap_or(result)))
                }
                (value, _) => spell(&value),
            };
            writer.cell(cell.pos, text)?;
        }
    } else {
        let range = workbook.worksheet_range(sheet).map_err(io::Error::other)?;
        let mut uncalculated = BTreeMap::new();
        // Only OpenDocument can save a formula without a result.
        if matches!(workbook, Sheets::Ods(_)) {
            let formulas = workbook.worksheet_formula(sheet).map_err(io::Error::other)?;
            let has_no_result = |(position, _): &(_, _)| range.get_value(*position).is_none_or(Data::is_empty);
            let lacking = used_cells(&formulas).filter(has_no_result);
            uncalculated.extend(lacking.map(|(position, formula)| (position, formula.clone())));
        }
        let spell_formula =
            |formula: &str| Some(format!("={}", formula.split_once('=').map_or(formula, |parts| parts.1)));
        for (position, value) in used_cells(&range) {
            while let Some(earlier) = uncalculated.first_entry().filter(|entry| *entry.key() < position) {
                writer.cell(*earlier.key(), spell_formula(&earlier.remove()))?;
            }
            writer.cell(position, spell(value))?;
        }
        uncalculated.into_iter().try_for_each(|(position, formula)| writer.cell(position, spell_formula(&formula)))?;
    }
    let mut file = writer.out.into_inner().map_err(io::IntoInnerError::into_error)?;
    let size = file.stream_position()?;
    Ok(Spooled::of_file(file, size))
}

/// The cells that are not empty, row by row, each with its row and column in the sheet.
fn used_cells<T: CellType>(range: &Range<T>) -> impl Iterator<Item = ((u32, u32), &T)> {
    let (top, left) = range.start().unwrap_or_default();
    range.used_cells().map(move |(row, column, cell)| ((top + row as u32, left + column as u32), cell))
}

struct SheetWriter {
    out: BufWriter<std::fs::File>,
    /// The row and column of the last cell.
    at: (u32, u32),
    written: bool,
}

impl SheetWriter {
    fn cell(&mut self, (row, column): (u32, u32), text: Option<String>) -> io::Result<()> {
        let Some(text) = text else { return Ok(()) };
        if (self.written && (row, column) <= self.at) || row >= 1 << 24 || column >= 1 << 16 {
            return Err(io::Error::other(format!("the cells of row {} are out of order", u64::from(row) + 1)));
        }
        if row > self.at.0 {
            self.out.write_all(&vec![SHEET_ROW_END; (row - self.at.0) as usize])?;
            self.at.1 = 0;
        }
        self.out.write_all(&vec![SHEET_DELIMITER; (column - self.at.1) as usize])?;
        (self.at, self.written) = ((row, column), true);
        self.out.write_all(text.as_bytes())
    }
}

/// Bare text that starts with `#` or `=` can only be an error or a formula.
fn spell(value: &Data) -> Option<String> {
    Some(match value {
        Data::Empty => return None,
        Data::String(text) if text.is_empty() => return None,
        Data::String(text) => format!("\"{}\"", text.replace('"', "\"\"")),
        Data::DateTime(moment) => spell_moment(moment),
        other => other.to_string(),
    })
}

fn spell_moment(moment: &ExcelDateTime) -> String {
    let serial = moment.as_f64();
    if moment.is_duration() {
        return duration::display((serial * 86_400_000.0).round().clamp(-1e20, 1e20) as i128 * 1_000_000);
    }
    match (0.0..3e6).contains(&serial).then(|| moment.as_datetime()).flatten() {
        None => serial.to_string(),
        Some(clock) if serial < 1.0 => clock.time().to_string(),
        Some(clock) if clock.time() == chrono::NaiveTime::MIN => clock.date().to_string(),
        Some(clock) => clock.to_string(),
    }
}
