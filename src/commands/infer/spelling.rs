//! The types that every text cell of a column could be.

use std::sync::LazyLock;

use crate::contract::temporal::{parse_any_time, parse_any_timestamp, parse_date};
use crate::contract::value::{parse_boolean, parse_float};
use crate::contract::{DateFormat, Type, Zone};
use crate::data::notices::NULL_WORDS;

/// Each flag is true until a cell rules it out.
pub struct Spellings {
    pub cells: u64,
    integer: bool,
    /// Whether each cell is a number with a decimal point, and whether each is one with a decimal comma.
    number: [bool; 2],
    boolean: bool,
    /// Whether each cell is an ISO 8601 date, a timestamp, and a time.
    iso: [bool; 3],
    formats: Option<Vec<&'static (Type, DateFormat)>>,
    has_fraction: bool,
    has_more_digits_than_a_float: bool,
    /// A comma that cannot be a thousands mark, as in `1,5`.
    has_sure_comma: bool,
    /// A lone `NO` or `F` is more likely a code than a boolean.
    seen_booleans: [bool; 2],
    /// The words for null that it has. They count as null only among cells that are not text.
    pub null_words: Vec<&'static str>,
}

pub enum Reading {
    As(Type, Option<DateFormat>),
    /// It stays a string, for this reason.
    Doubt(String),
}

static FORMATS: LazyLock<Vec<(Type, DateFormat)>> = LazyLock::new(|| {
    let dates =
        ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%m-%Y", "%m-%d-%Y", "%Y/%m/%d", "%d %B %Y", "%d-%B-%Y", "%B %d, %Y"];
    let times = ["", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p"];
    let all = dates.into_iter().flat_map(|date| times.map(|time| (date, time)));
    let formats = all.filter_map(|(date, time)| {
        let ty = if time.is_empty() { Type::Date } else { Type::Timestamp };
        Some((ty, DateFormat::new(&format!("{date}{time}"), ty).ok()?))
    });
    formats.collect()
});

impl Default for Spellings {
    fn default() -> Self {
        Spellings {
            cells: 0,
            integer: true,
            number: [true; 2],
            boolean: true,
            iso: [true; 3],
            formats: None,
            has_fraction: false,
            has_more_digits_than_a_float: false,
            has_sure_comma: false,
            seen_booleans: [false; 2],
            null_words: Vec::new(),
        }
    }
}

impl Spellings {
    /// A JSON string may be a date or a time, and is never a number.
    pub fn see_json_string(&mut self, text: &str) {
        (self.integer, self.number, self.boolean) = (false, [false; 2], false);
        self.cells += 1;
        self.see_temporal(text.trim_ascii());
    }

    pub fn see(&mut self, cell: &str) {
        if let Some(word) = NULL_WORDS.into_iter().find(|word| *word == cell) {
            self.null_words.extend((!self.null_words.contains(&word)).then_some(word));
            return;
        }
        let text = cell.trim_ascii();
        self.cells += 1;
        if self.number != [false; 2] {
            self.see_number(text);
        }
        if self.boolean {
            let flag = parse_boolean(text).filter(|_| !matches!(text, "0" | "1"));
            self.boolean = flag.is_some();
            self.seen_booleans[usize::from(flag == Some(true))] = true;
            if text.len() > 3 {
                self.seen_booleans = [true; 2];
            }
        }
        self.see_temporal(text);
    }

    fn see_number(&mut self, text: &str) {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        // `007` and `+4712345678` are codes, which a number would not keep.
        let is_code = matches!(unsigned.as_bytes(), [b'0', b'0'..=b'9', ..] | [b'+', ..]);
        if !is_code && text.parse::<i64>().is_ok() {
            return;
        }
        self.integer = false;
        self.has_fraction |= !unsigned.bytes().all(|byte| byte.is_ascii_digit());
        self.has_more_digits_than_a_float |=
            unsigned.bytes().take_while(|byte| !byte.is_ascii_alphabetic()).count() > 24;
        self.number[0] &= !is_code && parse_float(text, 64).is_some();
        self.number[1] =
            self.number[1] && !is_code && !text.contains('.') && parse_float(&text.replace(',', "."), 64).is_some();
        self.has_sure_comma |= self.number[1]
            && unsigned
                .split_once(',')
                .is_some_and(|(whole, fraction)| fraction.len() != 3 || whole == "0" || whole.len() > 3);
    }

    fn see_temporal(&mut self, text: &str) {
        self.iso[0] = self.iso[0] && parse_date(text.as_bytes()).is_some();
        self.iso[1] = self.iso[1] && (self.iso[0] || parse_any_timestamp(text, Zone::UTC).is_some());
        self.iso[2] = self.iso[2] && parse_any_time(text, Zone::UTC).is_some();
        let formats = self.formats.get_or_insert_with(|| FORMATS.iter().collect());
        formats.retain(|(ty, format)| format.read(text, *ty, Zone::UTC).is_some());
    }

    /// The decimal mark that this column proves.
    pub fn decimal_mark(&self) -> Option<u8> {
        match self.number {
            [true, false] => Some(b'.'),
            [false, true] if self.has_sure_comma => Some(b','),
            _ => None,
        }
    }

    pub fn reading(&self, decimal: Option<u8>) -> Reading {
        let plain = |ty| Reading::As(ty, None);
        match (self.iso, self.formats.as_deref().unwrap_or_default()) {
            _ if self.cells == 0 => plain(Type::String),
            _ if self.integer => plain(Type::INT64),
            _ if self.number[usize::from(decimal == Some(b','))] => match self.has_fraction {
                true if self.has_more_digits_than_a_float => plain(Type::Decimal(None)),
                true => plain(Type::FLOAT64),
                false => Reading::Doubt("digits beyond int64, so probably a code".into()),
            },
            _ if self.number[1] && decimal.is_none() => Reading::Doubt(
                "numbers whose comma could mark decimals or thousands; set the type and `csv: {decimal: …}`".into(),
            ),
            _ if self.boolean && self.seen_booleans == [true; 2] => plain(Type::Boolean),
            ([true, ..], _) => plain(Type::Date),
            ([_, true, _], _) => plain(Type::Timestamp),
            ([.., true], _) => plain(Type::Time),
            (_, [(ty, format)]) => Reading::As(*ty, Some(format.clone())),
            (_, [(ty, one), (_, other), ..]) => Reading::Doubt(format!(
                "a {ty} with the day or the month first; set the type, and format '{}' or '{}'",
                one.text, other.text
            )),
            (_, []) => plain(Type::String),
        }
    }
}
