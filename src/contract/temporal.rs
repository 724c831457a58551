//! ISO 8601 dates, times and timestamps, parsed from bytes because CSV cells come through here.

use std::fmt;

use chrono::{Datelike, NaiveDate, NaiveDateTime};

use super::zone::Zone;

pub const SECOND: i128 = 1_000_000_000;
pub const DAY: i128 = 86_400 * SECOND;
const DAYS_BEFORE_1970: i32 = 719_163;

#[inline(always)]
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
#[inline(always)]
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

/// [`parse_time`], and also a time with an offset, which is moved to the clock of `zone`.
pub fn parse_any_time(text: &str, zone: Zone) -> Option<i64> {
    let (time, offset) = text.split_at(text.find(['Z', 'z', '+', '-', ' ']).unwrap_or(text.len()));
    let time = parse_time(time.as_bytes())?;
    if offset.is_empty() { Some(time) } else { zone.time_from(time, parse_offset(offset.trim_start().as_bytes())?) }
}

/// [`parse_timestamp`], and also the spellings that exports have and SQL does not: with the name of a zone, and
/// without separators.
pub fn parse_any_timestamp(text: &str, zone: Zone) -> Option<i128> {
    parse_timestamp(text.as_bytes(), zone)
        .or_else(|| parse_with_zone_name(text, zone))
        .or_else(|| parse_timestamp(with_separators(text)?.as_bytes(), zone))
}

/// `2026-03-01 17:30:00 Europe/Oslo` from Trino, `… +0100 CET` from Go, or `…+01:00[Europe/Oslo]` from Java.
fn parse_with_zone_name(text: &str, zone: Zone) -> Option<i128> {
    let (stamp, name) = text.strip_suffix(']').map_or_else(|| text.rsplit_once(' '), |rest| rest.split_once('['))?;
    let reading = parse_timestamp(stamp.as_bytes(), Zone::UTC)?;
    match stamp.get(10..)? {
        "" => None,
        // The offset settles the instant, so the name only has to look like one.
        time if time.contains(['Z', 'z', '+', '-']) => {
            let is_abbreviation = (3..=5).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_uppercase());
            (is_abbreviation || Zone::parse(name).is_some()).then_some(reading)
        }
        _ => zone.labelled_to_utc(reading, name),
    }
}

/// `20260301T173005Z` as `2026-03-01T17:30:05Z`.
fn with_separators(text: &str) -> Option<String> {
    let (date, time) = text.split_once(['T', 't'])?;
    let date = match date.len() {
        8 if date.is_ascii() => format!("{}-{}-{}", &date[..4], &date[4..6], &date[6..]),
        _ => date.to_owned(),
    };
    Some(match time.bytes().take_while(u8::is_ascii_digit).count() {
        4 => format!("{date}T{}:{}", &time[..2], &time[2..]),
        6 => format!("{date}T{}:{}:{}", &time[..2], &time[2..4], &time[4..]),
        _ => format!("{date}T{time}"),
    })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_one_instant_is_that_instant() {
        let instant = parse_timestamp(b"2026-03-01T16:30:00Z", Zone::UTC);
        for text in [
            "2026-03-01 17:30:00.000 Europe/Oslo",
            "2026-03-01 11:30 EST",
            "2026-03-01 17:30:00 +0100 CET",
            "2026-03-01T17:30+01:00[Europe/Oslo]",
            "20260301T163000Z",
            "20260301T1730+0100",
            "2026-03-01T163000.0",
        ] {
            assert_eq!(parse_any_timestamp(text, Zone::UTC), instant, "{text}");
        }
        for text in ["2026-03-01 04:30:00 PM", "2026-03-01 Europe/Oslo", "2026-03-01T16:30Z late", "20260301T16300Z"] {
            assert_eq!(parse_any_timestamp(text, Zone::UTC), None, "{text}");
        }
    }

    #[test]
    fn a_time_with_an_offset_is_on_the_declared_clock() {
        let read = |text: &str, zone: &str| parse_any_time(text, Zone::parse(zone).unwrap());
        assert_eq!(read("00:30:00+02:00", "UTC"), parse_time(b"22:30"));
        assert_eq!(read("09:30Z", "+05:30"), parse_time(b"15:00"));
        assert_eq!(read("09:30Z", "Asia/Tokyo"), parse_time(b"18:30"));
        assert_eq!(read("09:30+02", "Europe/Oslo"), parse_time(b"09:30"));
        assert_eq!([read("09:30Z", "Europe/Oslo"), read("09:30+99:00", "UTC")], [None, None]);
    }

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
