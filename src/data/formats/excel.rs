//! Workbooks. A worksheet is written out as delimited text, so that it is read just as CSV is:
//! text cells in quotes, and numbers, dates and booleans bare, in their canonical spelling.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::sync::Arc;

use calamine::{Data, ExcelDateTime, Reader, SheetType, Sheets};

use super::csv::{self, CsvFile, Layout, Syntax};
use super::file::ReadOptions;
use super::format::Content;
use crate::contract::diagnostics::Invalid;
use crate::contract::duration;
use crate::data::grid::Kind;
use crate::data::storage::blob::{Input, Seeker, Spooled};
use crate::diagnostics::error::{Error, Result};

/// With ASCII's own separators, a line break inside a cell does not shift the row numbers.
pub const ROW_END: u8 = 0x1e;
const SYNTAX: Syntax = Syntax { delimiter: 0x1f, newline: ROW_END, spaced: false, bare: Kind::Native };
/// The rows by which a sheet is chosen among several.
const PREVIEW_ROWS: u32 = 200;

struct Workbook {
    sheets: Sheets<Seeker>,
    /// Its writer calculated nothing, and saved 0 as the result of each formula.
    is_uncalculated: bool,
}

fn asks_for_calculation(file: Seeker) -> Option<bool> {
    let (mut archive, mut xml) = (zip::ZipArchive::new(file).ok()?, String::new());
    archive.by_name("xl/workbook.xml").ok()?.take(1 << 24).read_to_string(&mut xml).ok()?;
    Some(xml.contains(r#"fullCalcOnLoad="1""#))
}

pub fn open(
    content: &Content,
    expected: &[&str],
    options: &ReadOptions,
    detected: &mut Vec<String>,
) -> Result<CsvFile> {
    let name = &content.name;
    let blob = Arc::new(Spooled::new(BufReader::new(content.stream()?)).map_err(|cause| content.unreadable(&cause))?);
    let sheets = calamine::open_workbook_auto_from_rs(Seeker::new(blob.clone())).map_err(|_| {
        Error::data(format!("{name}: not a readable Excel workbook"))
            .help("it may be damaged, protected by a password, or a zip of other files: save or unpack it again")
    })?;
    let mut workbook = Workbook { sheets, is_uncalculated: asks_for_calculation(Seeker::new(blob)) == Some(true) };
    let sheets: Vec<String> = workbook
        .sheets
        .sheets_metadata()
        .iter()
        .filter(|sheet| sheet.typ == SheetType::WorkSheet)
        .map(|sheet| sheet.name.clone())
        .collect();
    let mut read = |sheet: &str, rows: u32| Sheet::read(&mut workbook, name, sheet, rows, expected, options);
    let chosen = match (&options.sheet, sheets.as_slice()) {
        (Some(wanted), _) => {
            let by_number = || sheets.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
            sheets.iter().find(|sheet| sheet.to_lowercase() == wanted.to_lowercase()).or_else(by_number).ok_or_else(
                || {
                    let invalid =
                        Invalid::not_among("sheet", wanted, &sheets.iter().map(String::as_str).collect::<Vec<_>>());
                    Error::data(format!("{name}: {}", invalid.message)).help(invalid.help)
                },
            )?
        }
        (None, [only]) => only,
        (None, _) => {
            let previews = sheets
                .iter()
                .map(|sheet| Ok(read(sheet, PREVIEW_ROWS)?.map(|preview| (sheet, preview.layout.matches))));
            choose(name, &previews.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect::<Vec<_>>())?
        }
    };
    let of_several = if sheets.len() > 1 { format!(" of {}", sheets.len()) } else { String::new() };
    detected.push(format!("sheet {chosen:?}{of_several}"));
    let sheet = read(chosen, u32::MAX)?.ok_or_else(|| {
        Error::data(format!("{name}: the sheet `{chosen}` is empty")).help("name another with --sheet")
    })?;
    CsvFile::of_sheet(sheet.content, sheet.skipped, &sheet.layout, &options.csv, detected)
}

/// The one sheet with the most of the expected columns.
fn choose<'a>(file: &str, sheets: &[(&'a String, usize)]) -> Result<&'a String> {
    let most = sheets
        .iter()
        .map(|sheet| sheet.1)
        .max()
        .ok_or_else(|| Error::data(format!("{file}: the workbook is empty")))?;
    match sheets.iter().filter(|sheet| sheet.1 == most).map(|sheet| sheet.0).collect::<Vec<_>>().as_slice() {
        [only] => Ok(only),
        several => Err(Error::data(format!("{file}: the data could be on any of the sheets {several:?}"))
            .help("name one with --sheet")),
    }
}

struct Sheet {
    content: Content,
    skipped: (usize, u64),
    layout: Layout,
}

impl Sheet {
    fn read(
        workbook: &mut Workbook,
        file: &str,
        sheet: &str,
        rows: u32,
        expected: &[&str],
        options: &ReadOptions,
    ) -> Result<Option<Sheet>> {
        let blob = write_out(workbook, sheet, rows)
            .map_err(|cause| Error::data(format!("{file}: cannot read the sheet `{sheet}`: {cause}")))?;
        let content = Content::new(&Input { name: file.into(), blob: Arc::new(blob) })?;
        let skip_rows = options.csv.skip_rows;
        let sample = csv::sample(&content, encoding_rs::UTF_8, skip_rows.unwrap_or(0))?;
        let offset = sample
            .split_inclusive(|byte| *byte == ROW_END)
            .take(skip_rows.unwrap_or(0) as usize)
            .map(<[u8]>::len)
            .sum();
        Ok(Layout::new(&sample[offset..], SYNTAX, expected, skip_rows.is_none()).map(|mut layout| {
            // Notes to the right of the table are columns without a name.
            let width = layout.rows().map(|row| row.cells.len()).max().unwrap_or(0).max(layout.names().len());
            layout.records[layout.header].cells.resize(width, String::new());
            Sheet { content, skipped: (offset, skip_rows.unwrap_or(0)), layout }
        }))
    }
}

fn write_out(workbook: &mut Workbook, sheet: &str, rows: u32) -> io::Result<Spooled> {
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
        let (top, left) = range.start().unwrap_or_default();
        range
            .used_cells()
            .try_for_each(|(row, column, value)| writer.cell((top + row as u32, left + column as u32), spell(value)))?;
    }
    let mut file = writer.out.into_inner().map_err(io::IntoInnerError::into_error)?;
    let size = file.stream_position()?;
    Ok(Spooled::of_file(file, size))
}

struct SheetWriter {
    out: BufWriter<std::fs::File>,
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
            self.out.write_all(&vec![ROW_END; (row - self.at.0) as usize])?;
            self.at.1 = 0;
        }
        self.out.write_all(&vec![SYNTAX.delimiter; (column - self.at.1) as usize])?;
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
