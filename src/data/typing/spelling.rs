//! How a text file spells its numbers and dates, where the contract does not say.
//!
//! The first rows decide. Where they could mean two things, the rest of the file is read for a value
//! that settles it, and if none does, cvc stops rather than guess.

use std::ops::Range;
use std::sync::LazyLock;

use super::number_signs::NumberSigns;
use super::numbers::NumberStyle;
use crate::contract::checklist::Slot;
use crate::contract::{DateFormat, Type, Value, Zone};
use crate::data::formats::file::DataFile;
use crate::data::grid::{CellKind, Grid};
use crate::diagnostics::error::{Error, Result};

const SAMPLE_ROWS: usize = 1000;
/// A decimal mark or a date that the first rows lack is looked for in this many batches.
const PATIENT_BATCHES: usize = 4;

#[derive(Debug, Clone)]
pub struct Spelling {
    pub numbers: NumberStyle,
    /// Spellings of one date order, with and without seconds. None of them means ISO 8601.
    pub dates: &'static [DateFormat],
    /// The dates read alike in the other order, as `01/01/2026` does.
    is_date_order_open: bool,
    /// Some cell or a pin showed the decimal mark.
    is_decimal_known: bool,
    /// No number among the first rows reached a thousand, so a later one may have a thousands mark.
    pub is_grouping_open: bool,
}

impl Default for Spelling {
    fn default() -> Self {
        Spelling {
            numbers: NumberStyle::CANONICAL,
            dates: &[],
            is_date_order_open: false,
            is_decimal_known: false,
            is_grouping_open: false,
        }
    }
}

impl Spelling {
    /// The format of the dates, if some cell showed it to be the only one.
    pub fn ordered_dates(&self) -> Option<&'static DateFormat> {
        if self.is_date_order_open { None } else { self.dates.first() }
    }
}

/// A spelling for each of `columns`, which pair a place in the header with the slot that it fills.
pub fn detect(
    file: &DataFile,
    columns: &[(usize, &Slot)],
    pinned_decimal: Option<u8>,
    detected: &mut Vec<String>,
) -> Result<Vec<Spelling>> {
    let mut surveys: Vec<Survey> = columns
        .iter()
        .map(|&(place, slot)| Survey { place, slot, numbers: NumberSigns::default(), dates: DateSigns::default() })
        .collect();
    let mut wanted = vec![false; file.header.len()];
    surveys
        .iter()
        .filter(|survey| survey.has_numbers() || survey.has_dates())
        .for_each(|survey| wanted[survey.place] = true);
    let mut seen = 0;
    let batches = wanted.contains(&true).then(|| file.batches(&wanted)).transpose()?;
    for (number, batch) in batches.into_iter().flatten().enumerate() {
        let batch = batch?;
        let Some(grid) = batch.grid() else { break };
        // A mark or a spelling that has not shown yet is looked for a little longer. A doubt is pursued to the end.
        let is_early = number < PATIENT_BATCHES;
        let mut open = Vec::new();
        for start in (0..grid.rows().max(1)).step_by(SAMPLE_ROWS) {
            let rows = start..grid.rows().min(start + SAMPLE_ROWS);
            let unsettled = |surveys: &[Survey]| -> Vec<usize> {
                // Among semicolons a late `1.000` may be a thousand, and would pass as 1 in any column of numbers.
                let has_semicolons = file.has_semicolons();
                let needs_mark = pinned_decimal.is_none()
                    && decimal_mark(file, surveys).map_or(true, |mark| mark.is_none() && (is_early || has_semicolons));
                let is_open = |survey: &Survey| {
                    (needs_mark && (survey.has_fractions() || (has_semicolons && survey.has_numbers())))
                        || survey.dates.is_tied()
                        || (is_early && survey.has_dates() && survey.dates.cells == 0)
                };
                (0..surveys.len()).filter(|&at| is_open(&surveys[at])).collect()
            };
            let looking = if seen < SAMPLE_ROWS { (0..surveys.len()).collect() } else { unsettled(&surveys) };
            looking.into_iter().for_each(|at| surveys[at].look(grid, rows.clone()));
            seen += rows.len();
            open = unsettled(&surveys);
        }
        if seen > 0 && open.is_empty() {
            break;
        }
    }
    let mark = if pinned_decimal.is_some() { pinned_decimal } else { decimal_mark(file, &surveys)? };
    if mark.is_none() {
        refuse_points_among_commas(file, &surveys)?;
    }
    if pinned_decimal.is_none() && mark == Some(b',') {
        detected.push("decimal commas".into());
    }
    surveys.iter().map(|survey| survey.spelling(file, mark, detected)).collect()
}

/// The thousands mark that the whole file shows in each of `columns`, which pair a place in the header with the
/// spelling that the first rows showed.
pub fn late_thousands_marks(file: &DataFile, columns: &[(usize, &Spelling)]) -> Result<Vec<Option<char>>> {
    let mut signs: Vec<NumberSigns> = columns.iter().map(|_| NumberSigns::default()).collect();
    for batch in file.batches(&vec![true; file.header.len()])? {
        let batch = batch?;
        let Some(grid) = batch.grid() else { break };
        for (signs, (place, _)) in signs.iter_mut().zip(columns) {
            see_numbers(signs, grid, *place, 0..grid.rows());
        }
    }
    let mark = |(signs, (_, spelling)): (&NumberSigns, &(usize, &Spelling))| {
        let is_known = spelling.is_decimal_known || signs.sure_points > 0;
        signs.grouping(is_known.then_some(spelling.numbers.decimal))
    };
    Ok(signs.iter().zip(columns).map(mark).collect())
}

fn see_numbers(signs: &mut NumberSigns, grid: &Grid, place: usize, rows: Range<usize>) {
    let column = grid.column(place);
    for row in rows {
        if let Some((CellKind::Text, text)) = column.get(row) {
            signs.see(text.trim(), grid.lines[row]);
        }
    }
}

/// The file's decimal mark, or `None` where no cell shows one.
fn decimal_mark(file: &DataFile, surveys: &[Survey]) -> Result<Option<u8>> {
    let points: u64 = surveys.iter().map(|survey| survey.numbers.sure_points).sum();
    let commas: u64 = surveys.iter().map(|survey| survey.numbers.sure_commas).sum();
    if points + commas > 0 {
        return Ok(Some(if commas > points { b',' } else { b'.' }));
    }
    let doubts = surveys.iter().filter_map(|survey| {
        let signs = &survey.numbers;
        // In an integer column `1,234` fails whatever it means, but `1.000` would pass as 1. And a writer that pads
        // fractions to `12.400` would not leave `980` without one.
        let is_point_doubtful = file.has_semicolons() && (!survey.has_fractions() || signs.has_whole_numbers);
        let comma = if survey.has_fractions() { signs.doubtful_comma.as_ref() } else { None };
        let point = if is_point_doubtful { signs.doubtful_point.as_ref() } else { None };
        Some((survey, comma.or(point)?))
    });
    match doubts.min_by_key(|(_, example)| example.1) {
        Some((survey, example)) => Err(survey.ambiguous_mark(file, example)),
        None => Ok(None),
    }
}

/// Refuses a cell like `12.400` if the columns that are not declared as numbers have decimal commas.
fn refuse_points_among_commas(file: &DataFile, surveys: &[Survey]) -> Result<()> {
    let doubt = surveys.iter().find_map(|survey| Some((survey, survey.numbers.doubtful_point.as_ref()?)));
    let Some((survey, example)) = doubt else { return Ok(()) };
    let first_rows = file.batches(&vec![true; file.header.len()])?.next().transpose()?;
    let Some(grid) = first_rows.as_ref().and_then(|batch| batch.grid()) else { return Ok(()) };
    let mut signs = NumberSigns::default();
    (0..grid.width).for_each(|place| see_numbers(&mut signs, grid, place, 0..grid.rows().min(SAMPLE_ROWS)));
    if signs.sure_commas > signs.sure_points { Err(survey.ambiguous_mark(file, example)) } else { Ok(()) }
}

/// What one column's cells have shown so far.
struct Survey<'a> {
    place: usize,
    slot: &'a Slot<'a>,
    numbers: NumberSigns,
    dates: DateSigns,
}

/// A cell and its line.
pub type Example = (String, u64);

impl Survey<'_> {
    fn has_numbers(&self) -> bool {
        self.slot.column.domain.ty.is_numeric()
    }

    fn has_dates(&self) -> bool {
        self.slot.column.domain.ty.is_temporal() && self.slot.column.date_format.is_none()
    }

    fn has_fractions(&self) -> bool {
        self.has_numbers() && self.slot.column.domain.ty.integer_range().is_none()
    }

    fn look(&mut self, grid: &Grid, rows: Range<usize>) {
        if self.has_numbers() {
            see_numbers(&mut self.numbers, grid, self.place, rows);
        } else if self.has_dates() {
            let column = grid.column(self.place);
            for (row, (kind, text)) in rows.filter_map(|row| Some((row, column.get(row)?))) {
                // A worksheet holds 20260301 as a number.
                let is_digits = kind == CellKind::Native && text.bytes().all(|byte| byte.is_ascii_digit());
                if is_digits || matches!(kind, CellKind::Text | CellKind::JsonString) {
                    self.dates.see(text.trim(), self.slot.column.domain.ty, grid.lines[row]);
                }
            }
        }
    }

    fn ambiguous_mark(&self, file: &DataFile, example: &Example) -> Error {
        self.ambiguous(file, example, "could have a decimal mark or a thousands mark")
            .help("say which with `csv: {decimal: \",\"}` or `csv: {decimal: \".\"}`, or with --decimal")
    }

    fn ambiguous(&self, file: &DataFile, (text, line): &Example, why: &str) -> Error {
        let shown = if self.slot.is_sensitive() { crate::diagnostics::text::REDACTED } else { text };
        Error::data(format!(
            "{}:{line}: `{shown}` in the column `{}` is ambiguous: it {why}",
            file.name, self.slot.path
        ))
    }

    fn spelling(&self, file: &DataFile, mark: Option<u8>, detected: &mut Vec<String>) -> Result<Spelling> {
        let dates = self.dates.best().map_err(|(example, one, other)| {
            self.ambiguous(file, example, "could have the day or the month first")
                .help(format!("give the column `format: '{}'` or `format: '{}'`", one.text, other.text))
        })?;
        let numbers = NumberStyle { decimal: mark.unwrap_or(b'.'), grouping: self.numbers.grouping(mark) };
        detected.extend(dates.first().map(|format| format!("{} spelt as {}", self.slot.path, format.text)));
        detected.extend(numbers.grouping.map(|mark| format!("{mark:?} between the thousands of {}", self.slot.path)));
        let is_grouping_open = self.has_numbers() && file.format.is_delimited() && self.numbers.is_grouping_open(mark);
        Ok(Spelling {
            numbers,
            dates,
            is_date_order_open: self.dates.is_tied(),
            is_decimal_known: mark.is_some(),
            is_grouping_open,
        })
    }
}

#[derive(Default)]
struct DateSigns {
    cells: u64,
    iso: u64,
    /// The cells that each candidate reads.
    read_by: Vec<u64>,
    candidates: &'static [Vec<DateFormat>],
    /// A cell that two candidates read differently.
    doubtful: Option<Example>,
}

type Tie<'a> = (&'a Example, &'static DateFormat, &'static DateFormat);

impl DateSigns {
    fn see(&mut self, text: &str, ty: Type, line: u64) {
        self.cells += 1;
        if Value::parse(text, ty, Zone::UTC).is_some() {
            self.iso += 1;
            return;
        }
        self.candidates = candidates(ty);
        self.read_by.resize(self.candidates.len(), 0);
        let mut first: Option<Value> = None;
        for (formats, count) in self.candidates.iter().zip(&mut self.read_by) {
            let Some(value) = read(formats, text, ty, Zone::UTC) else { continue };
            *count += 1;
            if *first.get_or_insert_with(|| value.clone()) != value {
                self.doubtful.get_or_insert((text.into(), line));
            }
        }
    }

    /// The spellings that read the most cells, if that is more than ISO 8601 does.
    fn leaders(&self) -> impl Iterator<Item = &'static [DateFormat]> {
        let most = self.read_by.iter().copied().max().filter(|most| *most > self.iso);
        self.candidates
            .iter()
            .zip(&self.read_by)
            .filter(move |(_, count)| Some(**count) == most)
            .map(|(formats, _)| formats.as_slice())
    }

    /// Even if they agree so far, as on `01/01/2026`, they may not on a later row.
    fn is_tied(&self) -> bool {
        self.leaders().nth(1).is_some()
    }

    fn best(&self) -> Result<&'static [DateFormat], Tie<'_>> {
        let mut best = self.leaders();
        match (best.next(), best.next(), &self.doubtful) {
            (Some(one), Some(other), Some(example)) => Err((example, &one[0], &other[0])),
            (one, ..) => Ok(one.unwrap_or_default()),
        }
    }
}

pub fn read(formats: &[DateFormat], text: &str, ty: Type, zone: Zone) -> Option<Value> {
    // chrono would read `2026121` as a compact date.
    let is_cut_short = text.len() < 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    formats.iter().filter(|_| !is_cut_short).find_map(|format| format.read(text, ty, zone))
}

fn candidates(ty: Type) -> &'static [Vec<DateFormat>] {
    const DATES: [&str; 14] = [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%d-%m-%Y",
        "%m-%d-%Y",
        "%Y/%m/%d",
        "%Y.%m.%d",
        "%Y%m%d",
        "%d %B %Y",
        "%d-%B-%Y",
        "%B %d, %Y",
        "%B %d %Y",
        "%Y年%m月%d日",
    ];
    const TIMES: [&str; 5] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p", "%H:%M:%S%.f %z"];
    fn formats(texts: impl Iterator<Item = String>, ty: Type) -> Vec<DateFormat> {
        texts.filter_map(|text| DateFormat::new(&text, ty).ok()).collect()
    }
    static WITH_DATE: LazyLock<Vec<Vec<DateFormat>>> = LazyLock::new(|| {
        let spellings = |date: &'static str| {
            [date.to_owned()]
                .into_iter()
                .chain([" ", "T", ", "].into_iter().flat_map(move |gap| TIMES.map(|time| format!("{date}{gap}{time}"))))
        };
        DATES.into_iter().map(|date| formats(spellings(date), Type::Timestamp)).collect()
    });
    static TIME_ONLY: LazyLock<Vec<Vec<DateFormat>>> =
        LazyLock::new(|| vec![formats(TIMES[..4].iter().map(|time| (*time).to_owned()), Type::Time)]);
    if ty == Type::Time { &TIME_ONLY } else { &WITH_DATE }
}
