//! Workbooks. A worksheet is written out as delimited text, so that it is read just as CSV is.

mod sheet_text;
mod workbook;

use std::sync::Arc;

use self::sheet_text::write_out;
use self::workbook::Workbook;
use super::content::Content;
use super::csv::{CsvFile, HeaderSearch, Layout, SHEET_DELIMITER, SHEET_ROW_END, Sample, Syntax};
use super::file::ReadOptions;
use crate::contract::CsvOptions;
use crate::contract::diagnostics::Invalid;
use crate::data::grid::CellKind;
use crate::data::storage::blob::Input;
use crate::diagnostics::error::{Error, Result};

const SYNTAX: Syntax = Syntax { bare: CellKind::Native, ..Syntax::standard(SHEET_DELIMITER, SHEET_ROW_END) };
/// The rows by which a sheet is chosen among several.
const PREVIEW_ROWS: u32 = 200;
const ALL_ROWS: u32 = u32::MAX;

pub fn open(
    content: &Content,
    expected: &[&str],
    options: &ReadOptions,
    detected: &mut Vec<String>,
) -> Result<CsvFile> {
    let name = &content.name;
    let mut workbook = Workbook::open(content)?;
    let sheets = workbook.worksheet_names();
    let mut read = |sheet: &str, rows: u32| Sheet::read(&mut workbook, name, sheet, rows, expected, options);
    let chosen = match (&options.sheet, sheets.as_slice()) {
        (Some(wanted), _) => {
            let by_number = || sheets.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
            sheets.iter().find(|sheet| sheet.to_lowercase() == wanted.to_lowercase()).or_else(by_number).ok_or_else(
                || {
                    let invalid =
                        Invalid::not_among("sheet", wanted, &sheets.iter().map(String::as_str).collect::<Vec<_>>());
                    Error::usage(format!("{name}: {}", invalid.message)).help(invalid.help)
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
    let sheet = read(chosen, ALL_ROWS)?.ok_or_else(|| {
        Error::data(format!("{name}: the sheet `{chosen}` is empty")).help("name another with --sheet")
    })?;
    CsvFile::of_sheet(sheet.content, sheet.skipped, &sheet.layout, options, detected)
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
        let pins = &options.csv;
        let sample = Sample::read(&content, encoding_rs::UTF_8, pins)?;
        let footer_lines = if rows == ALL_ROWS { pins.skip_footer.unwrap_or(0) } else { 0 };
        let (body, skipped) = sample.body(SYNTAX, pins.skip_rows.unwrap_or(0), footer_lines);
        let Some(mut layout) = Layout::new(body, SYNTAX, HeaderSearch { expected, pins }) else { return Ok(None) };
        let widest_row = layout.rows.iter().map(|row| row.cells.len()).max().unwrap_or(0);
        if pins.has_header() {
            // Notes to the right of the table are columns without a name.
            layout.names.resize(widest_row.max(layout.names.len()), String::new());
        } else if layout.rows.is_empty() && rows != ALL_ROWS {
            return Ok(None);
        } else {
            // A row ends at its last value, so the last columns may be empty in most rows, or in all.
            let name =
                |at: usize| expected.get(at).map_or_else(|| CsvOptions::numbered_column(at), |&name| name.into());
            layout.names = (0..widest_row.max(expected.len())).map(name).collect();
            layout.matches = 0;
        }
        Ok(Some(Sheet { content, skipped, layout }))
    }
}
