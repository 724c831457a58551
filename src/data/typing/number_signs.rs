//! What the cells of one column show about its decimal mark and its thousands mark.

use super::numbers::is_grouped;
use super::spelling::Example;
use crate::contract::value::parse_exact;

const GROUPING_MARKS: [char; 7] = [',', '.', ' ', '\u{a0}', '\u{202f}', '\'', '’'];

#[derive(Default)]
pub struct NumberSigns {
    /// The cells that are a number only with a decimal point, and those that are one only with a decimal comma.
    pub sure_points: u64,
    pub sure_commas: u64,
    /// The first cell like `1.234`, and the first like `1,234`, which are numbers either way.
    pub doubtful_point: Option<Example>,
    pub doubtful_comma: Option<Example>,
    /// Some cell is digits alone.
    pub has_whole_numbers: bool,
    /// Each thousands mark that a cell has, and whether it can be nothing else there.
    marks: Vec<(char, bool)>,
    has_fractions: bool,
    has_ungrouped_thousands: bool,
}

/// One way to take a cell as a number.
struct Reading {
    grouping: Option<char>,
    has_fraction: bool,
}

impl Reading {
    fn of(unsigned: &str, decimal: char) -> Option<Reading> {
        let is_digits = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let (whole, fraction) = unsigned.split_once(decimal).unwrap_or((unsigned, "0"));
        let grouping = match is_digits(whole) {
            true => None,
            false => Some(GROUPING_MARKS.into_iter().find(|&mark| mark != decimal && is_grouped(whole, mark))?),
        };
        (is_digits(fraction) || parse_exact(&format!("0.{fraction}")).is_some())
            .then(|| Reading { grouping, has_fraction: unsigned.contains(decimal) })
    }
}

/// Whether a cell is a number with a thousands mark, under either decimal mark.
pub fn could_be_grouped(text: &str) -> bool {
    let unsigned = text.trim().trim_start_matches(['-', '+']);
    ['.', ','].into_iter().any(|decimal| Reading::of(unsigned, decimal).is_some_and(|read| read.grouping.is_some()))
}

impl NumberSigns {
    pub fn see(&mut self, text: &str, line: u64) {
        let unsigned = text.trim_start_matches(['-', '+']);
        let leading_digits = unsigned.bytes().take_while(u8::is_ascii_digit).count();
        self.has_ungrouped_thousands |= leading_digits > 3;
        if leading_digits == unsigned.len() {
            self.has_whole_numbers |= leading_digits > 0;
            return;
        }
        let readings = [Reading::of(unsigned, '.'), Reading::of(unsigned, ',')];
        match &readings {
            [Some(_), Some(_)] if text.contains(',') => {
                _ = self.doubtful_comma.get_or_insert_with(|| (text.into(), line))
            }
            [Some(_), Some(_)] if text.contains('.') => {
                _ = self.doubtful_point.get_or_insert_with(|| (text.into(), line))
            }
            [Some(reading), None] => {
                self.sure_points += 1;
                self.has_fractions |= reading.has_fraction;
            }
            [None, Some(reading)] => {
                self.sure_commas += 1;
                self.has_fractions |= reading.has_fraction;
            }
            _ => {}
        }
        for mark in readings.iter().flatten().filter_map(|reading| reading.grouping) {
            let sign = (mark, readings.iter().any(Option::is_none) || !matches!(mark, '.' | ','));
            if !self.marks.contains(&sign) {
                self.marks.push(sign);
            }
        }
    }

    /// The column's thousands mark. A column groups its thousands everywhere or nowhere. Among fractions, a lone
    /// `1,500` is more likely a slip than fifteen hundred, so it fails.
    pub fn grouping(&self, decimal: Option<u8>) -> Option<char> {
        let fits = |&&(mark, is_certain): &&(char, bool)| {
            mark != decimal.unwrap_or(b'.') as char && (is_certain || (decimal.is_some() && !self.has_fractions))
        };
        if self.has_ungrouped_thousands { None } else { self.marks.iter().find(fits).map(|sign| sign.0) }
    }

    /// Whether the cells so far leave open how the column writes a thousand.
    pub fn is_grouping_open(&self, decimal: Option<u8>) -> bool {
        !self.has_ungrouped_thousands && self.grouping(decimal).is_none()
    }
}
