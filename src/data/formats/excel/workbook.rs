//! Opens a workbook, within the limits on its size.

use std::io::{self, BufReader, Read, Write};
use std::sync::Arc;

use calamine::{Reader, SheetType, Sheets};

use crate::data::formats::compression::copy_member;
use crate::data::formats::content::Content;
use crate::data::limits::MAX_ROW_BYTES;
use crate::data::storage::blob::{Seeker, Spooled};
use crate::diagnostics::error::{Error, Result};

pub struct Workbook {
    pub sheets: Sheets<Seeker>,
    /// Its writer calculated nothing, and saved 0 as the result of each formula.
    pub is_uncalculated: bool,
}

impl Workbook {
    pub fn open(content: &Content) -> Result<Self> {
        let name = &content.name;
        let blob = Spooled::new(BufReader::new(content.stream()?)).map_err(|cause| content.unreadable(&cause))?;
        let file = Seeker::new(Arc::new(blob));
        check_limits(name, file.clone())?;
        let sheets = calamine::open_workbook_auto_from_rs(file.clone()).map_err(|_| {
            let what = if content.extension() == "zip" { "zip archive" } else { "Excel workbook" };
            Error::data(format!("{name}: not a readable {what}"))
                .help("it may be cut short, damaged or protected by a password: save it again")
        })?;
        Ok(Workbook { sheets, is_uncalculated: asks_for_calculation(file) == Some(true) })
    }

    /// The names of the sheets that hold cells, as opposed to charts or macros.
    pub fn worksheet_names(&self) -> Vec<String> {
        let worksheets = self.sheets.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        worksheets.map(|sheet| sheet.name.clone()).collect()
    }
}

fn asks_for_calculation(file: Seeker) -> Option<bool> {
    let (mut archive, mut xml) = (zip::ZipArchive::new(file).ok()?, String::new());
    archive.by_name("xl/workbook.xml").ok()?.take(1 << 24).read_to_string(&mut xml).ok()?;
    Some(xml.contains(r#"fullCalcOnLoad="1""#))
}

/// calamine holds each cell's text whole, so a zipped workbook is first unpacked into nothing, to see that it is
/// within the limits.
fn check_limits(name: &str, file: Seeker) -> Result<()> {
    let Ok(mut archive) = zip::ZipArchive::new(file) else { return Ok(()) };
    for index in 0..archive.len() {
        let mut text = LongestXmlText::default();
        copy_member(name, &mut archive, index, &mut text)?;
        if text.longest > MAX_ROW_BYTES {
            return Err(Error::data(format!("{name}: a cell is longer than the row limit of 64 MiB"))
                .help("Excel itself allows 32,767 characters, so the workbook is probably damaged"));
        }
    }
    Ok(())
}

/// Measures the longest stretch of what is written to it in which no XML tag starts.
#[derive(Default)]
struct LongestXmlText {
    current: usize,
    longest: usize,
}

impl Write for LongestXmlText {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.current = memchr::memrchr(b'<', bytes).map_or(self.current + bytes.len(), |tag| bytes.len() - tag);
        self.longest = self.longest.max(self.current);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
