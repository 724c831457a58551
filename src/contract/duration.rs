//! Lengths of time, in nanoseconds.

use bigdecimal::{BigDecimal, ToPrimitive};

use super::temporal::{DAY, SECOND};
use super::value::parse_exact;

pub const HOUR: i128 = 3600 * SECOND;

const UNITS: &[(i128, &[&str])] = &[
    (DAY, &["d", "day", "days"]),
    (HOUR, &["h", "hr", "hrs", "hour", "hours"]),
    (60 * SECOND, &["m", "min", "mins", "minute", "minutes"]),
    (SECOND, &["s", "sec", "secs", "second", "seconds"]),
    (1_000_000, &["ms", "millisecond", "milliseconds"]),
    (1_000, &["us", "µs", "microsecond", "microseconds"]),
    (1, &["ns", "nanosecond", "nanoseconds"]),
    (7 * DAY, &["w", "week", "weeks"]),
];

/// Reads `90m`, `2 days`, `1h 30m`, `1 day 02:00:00` or `PT1H30M`. Months and years have no fixed length.
///
/// A leading minus applies to the whole, as in `-1d 2h`. Where a later part has a sign too, each has its own, as in
/// pandas' `-1 days +23:00:00`, which is minus one hour. Python writes that as `-1 day, 23:00:00`.
pub fn parse(text: &str) -> Option<i128> {
    let lower = text.trim().to_lowercase();
    let (sign, unsigned) = lower.strip_prefix('-').map_or((1, lower.as_str()), |rest| (-1, rest));
    let is_pythons = unsigned.split_once(", ").is_some_and(|(days, clock)| days.contains("day") && clock.contains(':'));
    match unsigned.strip_prefix('p') {
        Some(iso) if iso.split('t').next()?.contains('m') => None,
        Some(iso) => Some(sign * sum_of_parts(&iso.replacen('t', " ", 1))?),
        None if is_pythons || unsigned.contains(" +") || unsigned.contains(" -") => sum_of_parts(&lower),
        None if unsigned.contains(['+', '-']) => None,
        None => Some(sign * sum_of_parts(unsigned)?),
    }
}

/// As [`parse`], and also `3 months` or `P1Y`, for a period that need not be exact: a month is 30 days, and 12 are 365.
pub fn parse_period(text: &str) -> Option<i128> {
    let lower = text.trim().to_lowercase();
    let (is_iso, rest) = lower.strip_prefix('p').map_or((false, lower.as_str()), |rest| (true, rest));
    let (number, unit) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    let months = match unit.trim() {
        "y" | "yr" | "yrs" | "year" | "years" => scaled(number, 12)?,
        "mo" | "month" | "months" => scaled(number, 1)?,
        "m" if is_iso => scaled(number, 1)?,
        _ => return parse(text),
    };
    (months / 12 * 365 + months % 12 * 30).checked_mul(DAY)
}

fn sum_of_parts(text: &str) -> Option<i128> {
    let (mut rest, mut total) = (text.trim_start(), None);
    while !rest.is_empty() {
        let sign = if rest.starts_with('-') { -1 } else { 1 };
        rest = rest.strip_prefix(['+', '-']).unwrap_or(rest);
        let (number, after) =
            rest.split_at(rest.find(|c: char| !matches!(c, '0'..='9' | '.' | ':')).unwrap_or(rest.len()));
        let after = after.trim_start();
        let (unit, after) = after.split_at(after.find(|c: char| !c.is_alphabetic()).unwrap_or(after.len()));
        let part = match (number.split(':').collect::<Vec<_>>().as_slice(), unit) {
            ([hours, minutes, seconds], "") => {
                scaled(hours, HOUR)? + scaled(minutes, 60 * SECOND)? + scaled(seconds, SECOND)?
            }
            _ => scaled(number, UNITS.iter().find(|(_, names)| names.contains(&unit))?.0)?,
        };
        total = Some(total.unwrap_or(0) + sign * part);
        rest = after.trim_start_matches([' ', ',']);
    }
    total
}

/// `number` units, if that is a whole number of nanoseconds, and fewer than 10^27.
pub fn scaled(number: &str, unit: i128) -> Option<i128> {
    let nanos = parse_exact(number)? * BigDecimal::from(unit);
    nanos.to_i128().filter(|whole| nanos.is_integer() && whole.unsigned_abs() < 10u128.pow(27))
}

/// A duration as text, such as `1d 2h`, which [`parse`] reads back.
pub fn display(nanos: i128) -> String {
    let (mut rest, mut parts) = (nanos.abs(), Vec::new());
    for (unit, names) in UNITS {
        if rest >= *unit {
            parts.push(format!("{}{}", rest / unit, names[0]));
            rest %= unit;
        }
    }
    if parts.is_empty() { "0s".into() } else { format!("{}{}", if nanos < 0 { "-" } else { "" }, parts.join(" ")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tool_has_its_own_spelling_of_a_negative_duration() {
        for text in
            ["-1h 30m", "-01:30:00", "-1 days +22:30:00", "-1 day, 22:30:00", "P-1DT22H30M0S", "PT-1H-30M", "-1h -30m"]
        {
            assert_eq!(parse(text), Some(-3 * HOUR / 2), "{text}");
        }
        assert_eq!([parse("--1h"), parse("1h-2h"), parse("1h -")], [None, None, None]);
    }
}
