//! Workbooks. A worksheet is written out as delimited text, so that it is read just as CSV is.

mod sheet_text;
mod workbook;

use std::sync::Arc;

use self::sheet_text::write_out;
use self::workbook::Workbook;
use super::content::Content;
use super::csv::{self, CsvFile, Layout, SHEET_DELIMITER, SHEET_ROW_END, Syntax};
use super::file::ReadOptions;
use crate::contract::diagnostics::Invalid;
use crate::data::grid::Kind;
use crate::data::storage::blob::Input;
use crate::diagnostics::error::{Error, Result};

const SYNTAX: Syntax = Syntax { delimiter: SHEET_DELIMITER, newline: SHEET_ROW_END, spaced: false, bare: Kind::Native };
/// The rows by which a sheet is chosen among several.
const PREVIEW_ROWS: u32 = 200;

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
            .split_inclusive(|byte| *byte == SHEET_ROW_END)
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
