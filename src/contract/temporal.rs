//! ISO 8601 dates, times and timestamps, parsed from bytes because CSV cells come through here.

use std::fmt;

use chrono::format::{Item, Numeric, Pad, Parsed, StrftimeItems};
use chrono::{Datelike, NaiveDate, NaiveDateTime, Timelike};

use super::diagnostics::Invalid;
use super::types::Type;
use super::value::Value;
use super::zone::Zone;

pub const SECOND: i128 = 1_000_000_000;
pub const DAY: i128 = 86_400 * SECOND;
const DAYS_BEFORE_1970: i32 = 719_163;

#[inline]
fn digits(bytes: &[u8]) -> Option<u32> {
    bytes.iter().try_fold(0, |sum, byte| byte.is_ascii_digit().then(|| sum * 10 + u32::from(byte - b'0')))
}

pub fn days_of(date: NaiveDate) -> i32 {
    date.num_days_from_ce() - DAYS_BEFORE_1970
}

pub fn date_of(days: i64) -> Option<NaiveDate> {
    NaiveDate::from_num_days_from_ce_opt(i32::try_from(days).ok()?.checked_add(DAYS_BEFORE_1970)?)
}

/// The clock reading that lies `nanos` after 1970-01-01T00:00.
pub fn clock_of(nanos: i128) -> Option<NaiveDateTime> {
    let seconds = i64::try_from(nanos.div_euclid(SECOND)).ok()?;
    Some(chrono::DateTime::from_timestamp(seconds, nanos.rem_euclid(SECOND) as u32)?.naive_utc())
}

/// `2026-03-01`.
#[inline]
pub fn parse_date(bytes: &[u8]) -> Option<i32> {
    let bytes: &[u8; 10] = bytes.try_into().ok()?;
    if bytes[4] != b'-' || bytes[7] != b'-' {
        return None;
    }
    // By hand, because chrono's calendar takes a tenth of the time of reading a CSV with dates in it.
    const DAYS_BEFORE_MONTH: [u32; 14] = [0, 0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365];
    let (year, month, day) = (digits(&bytes[..4])?, digits(&bytes[5..7])? as usize, digits(&bytes[8..])?);
    let is_leap = year.is_multiple_of(4) & (!year.is_multiple_of(100) | year.is_multiple_of(400));
    let before = |month: usize| Some(DAYS_BEFORE_MONTH.get(month)? + u32::from(is_leap & (month > 2)));
    let of_year = before(month)? + day;
    let before_year = 365 * year + year.div_ceil(4) - year.div_ceil(100) + year.div_ceil(400);
    (day > 0 && of_year <= before(month + 1)?).then(|| (before_year + of_year) as i32 - 366 - DAYS_BEFORE_1970)
}

/// `17:30`, `17:30:05` or `17:30:05.25`.
pub fn parse_time(bytes: &[u8]) -> Option<i64> {
    let (second, fraction) = match bytes {
        [_, _, b':', _, _] => (0, &[][..]),
        [_, _, b':', _, _, b':', _, _] => (digits(&bytes[6..])?, &[][..]),
        [_, _, b':', _, _, b':', _, _, b'.' | b',', _, ..] => (digits(&bytes[6..8])?, &bytes[9..]),
        _ => return None,
    };
    let (hour, minute) = (digits(&bytes[..2])?, digits(&bytes[3..5])?);
    let (kept, beyond) = fraction.split_at(fraction.len().min(9));
    let nanos = digits(kept)? * 10u32.pow(9 - kept.len() as u32);
    let valid = hour < 24 && minute < 60 && second < 60 && beyond.iter().all(|&byte| byte == b'0');
    valid.then(|| i64::from(hour * 3600 + minute * 60 + second) * SECOND as i64 + i64::from(nanos))
}

/// A date, then optionally a time and an offset. Without an offset, the clock is that of `zone`.
pub fn parse_timestamp(bytes: &[u8], zone: Zone) -> Option<i128> {
    let (date, rest) = bytes.split_at_checked(10)?;
    let midnight = i128::from(parse_date(date)?) * DAY;
    let rest = match rest {
        [] => return zone.to_utc(midnight),
        [b'T' | b't' | b' ', rest @ ..] => rest,
        _ => return None,
    };
    let (time, offset) =
        rest.split_at(rest.iter().position(|byte| !matches!(byte, b'0'..=b':' | b'.' | b',')).unwrap_or(rest.len()));
    let clock = midnight + i128::from(parse_time(time)?);
    match offset.trim_ascii_start() {
        [] => zone.to_utc(clock),
        offset => Some(clock - i128::from(parse_offset(offset)?) * SECOND),
    }
}

/// Seconds east of UTC, from `Z`, `UTC`, `+02`, `+0200` or `+02:00`.
pub fn parse_offset(bytes: &[u8]) -> Option<i32> {
    let (sign, rest) = match bytes {
        b"Z" | b"z" | b"UTC" | b"GMT" => return Some(0),
        [b'+', rest @ ..] => (1, rest),
        [b'-', rest @ ..] => (-1, rest),
        _ => return None,
    };
    let (hours, minutes) = match rest {
        [_, _] => (digits(rest)?, 0),
        [_, _, _, _] | [_, _, b':', _, _] => (digits(&rest[..2])?, digits(&rest[rest.len() - 2..])?),
        _ => return None,
    };
    (hours < 24 && minutes < 60).then_some(sign * (hours * 3600 + minutes * 60) as i32)
}

pub fn write_date(out: &mut fmt::Formatter, days: i64) -> fmt::Result {
    match date_of(days) {
        Some(date) => write!(out, "{date}"),
        None => write!(out, "day {days}"),
    }
}

pub fn write_time(out: &mut fmt::Formatter, nanos: i64) -> fmt::Result {
    let (seconds, fraction) = (nanos / SECOND as i64, nanos % SECOND as i64);
    write!(out, "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)?;
    if fraction == 0 { Ok(()) } else { write!(out, ".{}", format!("{fraction:09}").trim_end_matches('0')) }
}

pub fn write_timestamp(out: &mut fmt::Formatter, nanos: i128) -> fmt::Result {
    write_date(out, nanos.div_euclid(DAY) as i64)?;
    out.write_str("T")?;
    write_time(out, nanos.rem_euclid(DAY) as i64)?;
    out.write_str("Z")
}

/// How a date, time or timestamp is spelt in text files: a strftime pattern.
#[derive(Debug, Clone, PartialEq)]
pub struct DateFormat {
    pub text: String,
    items: Vec<Item<'static>>,
    /// chrono takes `1` for `01`, which is a guess where fields run together: 2026111 is in January or in November.
    least_digits: usize,
    /// The pattern has `%2y`, a year of two digits from 2000 to 2099. Plain `%y` is from 1970 to 2069.
    years_from_2000: bool,
}

/// The digits of a pattern's fixed-width fields, if any two of them have nothing in between.
fn packed_digits(items: &[Item]) -> usize {
    let width = |item: &Item| match item {
        Item::Numeric(Numeric::Year | Numeric::IsoYear, Pad::Zero) => 4,
        Item::Numeric(Numeric::Ordinal, Pad::Zero) => 3,
        Item::Numeric(Numeric::Nanosecond, _) => 0,
        Item::Numeric(_, Pad::Zero) => 2,
        _ => 0,
    };
    let is_packed = items.windows(2).any(|pair| pair.iter().all(|item| width(item) > 0));
    if is_packed { items.iter().map(width).sum() } else { 0 }
}

impl DateFormat {
    pub fn new(text: &str, ty: Type) -> Result<DateFormat, Invalid> {
        let invalid = || {
            Invalid::new(
                format!("format `{text}` is not a strftime pattern that spells a whole {ty}"),
                "write one such as '%d.%m.%Y' or '%Y-%m-%d %H:%M:%S'",
            )
        };
        // Python's `.%f` is a fraction of a second, where chrono's counts nanoseconds.
        let items = StrftimeItems::new(&text.replace(".%f", "%.f").replace("%2y", "%y"))
            .parse_to_owned()
            .map_err(|_| invalid())?;
        let format = DateFormat {
            text: text.into(),
            least_digits: packed_digits(&items),
            years_from_2000: text.contains("%2y"),
            items,
        };
        let sample =
            Value::parse(if ty == Type::Time { "17:30" } else { "2026-11-23" }, ty, Zone::UTC).ok_or_else(invalid)?;
        let spelt = format.spell(&sample, Zone::UTC).ok_or_else(invalid)?;
        format.read(&spelt, ty, Zone::UTC).map(|_| format).ok_or_else(invalid)
    }

    pub fn read(&self, text: &str, ty: Type, zone: Zone) -> Option<Value> {
        if self.least_digits > 0 && text.bytes().filter(u8::is_ascii_digit).count() < self.least_digits {
            return None;
        }
        let fields = |text: &str| {
            let mut parsed = Parsed::new();
            chrono::format::parse(&mut parsed, text, self.items.iter()).ok().map(|()| parsed)
        };
        // Python's `%z` also takes `Z`, and chrono's does not.
        let mut parsed = fields(text).or_else(|| fields(&format!("{}+00:00", text.strip_suffix('Z')?)))?;
        // chrono's `%Y` also takes `26`, as the year 26.
        if parsed.year().is_some_and(|year| year < 1000 && !text.contains(&format!("{year:04}"))) {
            return None;
        }
        if self.years_from_2000 {
            parsed.set_year_div_100(20).ok()?;
        }
        if let Some(seconds) = parsed.timestamp().filter(|_| ty == Type::Timestamp) {
            return Some(Value::Timestamp(i128::from(seconds) * SECOND + i128::from(parsed.nanosecond().unwrap_or(0))));
        }
        let time = if parsed.hour_mod_12().is_none() && ty != Type::Time {
            0
        } else {
            // An hour alone is on the hour; a minute that was read stays as it is.
            let _ = parsed.set_minute(0);
            let time = parsed.to_naive_time().ok().filter(|time| i128::from(time.nanosecond()) < SECOND)?;
            i128::from(time.num_seconds_from_midnight()) * SECOND + i128::from(time.nanosecond())
        };
        if ty == Type::Time {
            return Some(Value::Time(time as i64));
        }
        if parsed.month().is_some() && parsed.day().is_none() {
            parsed.set_day(1).ok()?;
        }
        let days = days_of(parsed.to_naive_date().ok()?);
        let clock = i128::from(days) * DAY + time;
        match (ty, parsed.offset()) {
            (Type::Date, _) => (time == 0).then_some(Value::Date(days)),
            (_, Some(offset)) => Some(Value::Timestamp(clock - i128::from(offset) * SECOND)),
            (_, None) => zone.to_utc(clock).map(Value::Timestamp),
        }
    }

    pub fn spell(&self, value: &Value, zone: Zone) -> Option<String> {
        let (instant, offset) = match value {
            Value::Date(days) => (i128::from(*days) * DAY, 0),
            Value::Time(nanos) => (i128::from(*nanos), 0),
            Value::Timestamp(nanos) => (*nanos, zone.offset_at(*nanos)?),
            _ => return None,
        };
        let local = clock_of(instant)?.and_utc().with_timezone(&chrono::FixedOffset::east_opt(offset)?);
        let mut text = String::new();
        local.format_with_items(self.items.iter()).write_to(&mut text).ok()?;
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_agree_with_chrono() {
        for year in [0, 1, 1600, 1900, 1969, 1970, 2000, 2024, 2026, 2100, 9999] {
            for (month, day) in (0..=13).flat_map(|month| (0..=32).map(move |day| (month, day))) {
                let text = format!("{year:04}-{month:02}-{day:02}");
                assert_eq!(
                    parse_date(text.as_bytes()),
                    NaiveDate::from_ymd_opt(year, month, day).map(days_of),
                    "{text}"
                );
            }
        }
    }
}
