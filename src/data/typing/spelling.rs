//! How a text file spells its numbers and dates, where the contract does not say.
//!
//! The first rows decide. Where they could mean two things, the rest of the file is read for a value
//! that settles it, and if none does, cvc stops rather than guess.

use std::sync::LazyLock;

use super::numbers::{NumberStyle, is_grouped};
use crate::contract::checklist::Slot;
use crate::contract::value::parse_exact;
use crate::contract::{DateFormat, Type, Value, Zone};
use crate::data::formats::file::DataFile;
use crate::data::grid::{Grid, Kind};
use crate::diagnostics::error::{Error, Result};

const SAMPLE_ROWS: usize = 1000;
const PATIENT_BATCHES: usize = 4;
const GROUPING_MARKS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Debug, Clone)]
pub struct Spelling {
    pub numbers: NumberStyle,
    /// Spellings of one date order, with and without seconds. None of them means ISO 8601.
    pub dates: &'static [DateFormat],
}

impl Default for Spelling {
    fn default() -> Self {
        Spelling { numbers: NumberStyle::CANONICAL, dates: &[] }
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
                let needs_mark = pinned_decimal.is_none()
                    && decimal_mark(file, surveys).map_or(true, |mark| mark.is_none() && is_early);
                let is_open = |survey: &Survey| {
                    (needs_mark && survey.has_fractions())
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
    if pinned_decimal.is_none() && mark == Some(b',') {
        detected.push("decimal commas".into());
    }
    surveys.iter().map(|survey| survey.spelling(file, mark, detected)).collect()
}

/// `None` where no cell shows one.
fn decimal_mark(file: &DataFile, surveys: &[Survey]) -> Result<Option<u8>> {
    let [points, commas] = [0, 1].map(|mark| surveys.iter().map(|survey| survey.numbers.only_as[mark]).sum::<u64>());
    if points + commas > 0 {
        return Ok(Some(if commas > points { b',' } else { b'.' }));
    }
    // In an integer column `1,234` fails whatever it means, but `1.000` would pass as 1.
    let doubts = surveys.iter().filter_map(|survey| {
        let [with_point, with_comma] = &survey.numbers.doubtful;
        Some((
            survey,
            if survey.has_fractions() {
                with_comma.as_ref()
            } else {
                with_point.as_ref().filter(|_| file.has_semicolons())
            }?,
        ))
    });
    match doubts.min_by_key(|(_, example)| example.1) {
        Some((survey, example)) => Err(survey
            .ambiguous(file, example, "could have a decimal mark or a thousands mark")
            .help("say which with `csv: {decimal: \",\"}` or `csv: {decimal: \".\"}`, or with --decimal")),
        None => Ok(None),
    }
}

struct Survey<'a> {
    place: usize,
    slot: &'a Slot<'a>,
    numbers: NumberSigns,
    dates: DateSigns,
}

/// A cell and its line.
type Example = (String, u64);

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

    fn look(&mut self, grid: &Grid, rows: std::ops::Range<usize>) {
        let (column, ty) = (grid.column(self.place), self.slot.column.domain.ty);
        for row in rows.filter(|_| ty.is_ordered()) {
            match column.get(row) {
                Some((Kind::Text, text)) if self.has_numbers() => self.numbers.see(text.trim(), grid.lines[row]),
                Some((Kind::Text | Kind::JsonString, text)) if self.has_dates() => {
                    self.dates.see(text.trim(), ty, grid.lines[row])
                }
                _ => {}
            }
        }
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
        Ok(Spelling { numbers, dates })
    }
}

#[derive(Default)]
struct NumberSigns {
    /// Cells that are a number only with a decimal point, and only with a decimal comma.
    only_as: [u64; 2],
    /// A cell like `1.234`, and one like `1,234`.
    doubtful: [Option<Example>; 2],
    /// A thousands mark that a cell has, and whether it can be nothing else.
    marks: Vec<(char, bool)>,
    has_fractions: bool,
    has_ungrouped_thousands: bool,
}

impl NumberSigns {
    fn see(&mut self, text: &str, line: u64) {
        let unsigned = text.trim_start_matches(['-', '+']);
        self.has_ungrouped_thousands |= unsigned.bytes().take_while(u8::is_ascii_digit).count() > 3;
        if unsigned.bytes().all(|byte| byte.is_ascii_digit()) {
            return;
        }
        let digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let readings = ['.', ','].map(|decimal| {
            let (whole, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, "0"));
            let grouping =
                GROUPING_MARKS.into_iter().find(|mark| *mark != decimal && !digits(whole) && is_grouped(whole, *mark));
            let valid = (digits(whole) || grouping.is_some())
                && (digits(fraction) || parse_exact(&format!("0.{fraction}")).is_some());
            valid.then_some((grouping, unsigned.contains(decimal)))
        });
        match readings {
            [Some(_), Some(_)] if text.contains(['.', ',']) => {
                self.doubtful[usize::from(text.contains(','))].get_or_insert((text.into(), line));
            }
            [Some((_, fraction)), None] | [None, Some((_, fraction))] => {
                self.only_as[usize::from(readings[0].is_none())] += 1;
                self.has_fractions |= fraction;
            }
            _ => {}
        }
        for mark in readings.iter().flatten().filter_map(|reading| reading.0) {
            let sign = (mark, readings.contains(&None) || !matches!(mark, '.' | ','));
            if !self.marks.contains(&sign) {
                self.marks.push(sign);
            }
        }
    }

    /// A column groups its thousands everywhere or nowhere. Among fractions, a lone `1,500` is more
    /// likely a slip than fifteen hundred, so it fails.
    fn grouping(&self, decimal: Option<u8>) -> Option<char> {
        let fits = |&&(mark, certain): &&(char, bool)| {
            mark != decimal.unwrap_or(b'.') as char && (certain || (decimal.is_some() && !self.has_fractions))
        };
        self.marks.iter().find(fits).map(|sign| sign.0).filter(|_| !self.has_ungrouped_thousands)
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
