//! Functions of dates and times. A timestamp's clock is read in UTC.

use std::fmt::Write;

use chrono::format::{Parsed, StrftimeItems};
use chrono::{Datelike, Months, NaiveDate};

use super::{Constant, Fault, Operation, Outcome, numbers};
use crate::contract::sql::{Datum, Function, SqlType, TimeUnit};
use crate::contract::temporal::{DAY, SECOND, clock_of, date_of, days_of};

const MINUTE: i128 = 60 * SECOND;
const HOUR: i128 = 60 * MINUTE;

/// What a month counts as where it is compared with a fixed length of time.
pub const MONTH: i128 = 30 * DAY;

/// The length of a unit, where that is fixed.
pub fn nanos_in(unit: TimeUnit) -> Option<i128> {
    Some(match unit {
        TimeUnit::Week => 7 * DAY,
        TimeUnit::Day | TimeUnit::DayOfWeek | TimeUnit::IsoDayOfWeek | TimeUnit::DayOfYear => DAY,
        TimeUnit::Hour => HOUR,
        TimeUnit::Minute => MINUTE,
        TimeUnit::Second | TimeUnit::Epoch => SECOND,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1000,
        TimeUnit::Nanosecond => 1,
        _ => return None,
    })
}

/// The length of a unit that follows the calendar.
pub fn months_in(unit: TimeUnit) -> Option<i128> {
    Some(match unit {
        TimeUnit::Millennium => 12_000,
        TimeUnit::Century => 1200,
        TimeUnit::Decade => 120,
        TimeUnit::Year => 12,
        TimeUnit::Quarter => 3,
        TimeUnit::Month => 1,
        _ => return None,
    })
}

fn date_at(nanos: i128) -> Option<NaiveDate> {
    date_of(nanos.div_euclid(DAY).try_into().ok()?)
}

fn midnight(date: NaiveDate) -> i128 {
    i128::from(days_of(date)) * DAY
}

/// Months since the start of year 0.
fn month_number(date: NaiveDate) -> i128 {
    i128::from(date.year()) * 12 + i128::from(date.month0())
}

/// A date, a time of day or a timestamp, moved by days, an interval or months.
pub(super) fn shift<'a>(operation: &Operation, values: &[Datum], backwards: bool) -> Outcome<'a> {
    let [Datum::Whole(start), Datum::Whole(amount)] = *values else { return Err(Fault::WrongOperand) };
    let amount = if backwards { -amount } else { amount };
    let moved = || match (&operation.result, &operation.types[1]) {
        (SqlType::Date, _) => date_of(start.checked_add(amount)?.try_into().ok()?).map(|date| days_of(date).into()),
        (SqlType::Time, _) => Some(start.checked_add(amount)?.rem_euclid(DAY)),
        (_, SqlType::Months) => {
            let (date, months) = (date_at(start)?, Months::new(amount.unsigned_abs().try_into().ok()?));
            let date = if amount < 0 { date.checked_sub_months(months) } else { date.checked_add_months(months) };
            Some(midnight(date?) + start.rem_euclid(DAY))
        }
        _ => start.checked_add(amount).filter(|nanos| date_at(*nanos).is_some()),
    };
    moved().map(Datum::Whole).ok_or(Fault::NoSuchTime)
}

pub(super) fn call<'a>(operation: &Operation, function: Function, values: &[Datum]) -> Outcome<'a> {
    use Datum::{Text, Whole};
    let found = match (function, &operation.constant, values) {
        (Function::DatePart, Constant::Unit(TimeUnit::Epoch), [_, Whole(nanos)]) => {
            return Ok(Datum::float(numbers::to_float((*nanos, 9))));
        }
        (Function::DatePart, Constant::Unit(unit), [_, Whole(length)]) if operation.types[1] == SqlType::Interval => {
            clock_part(*unit, length % DAY).or(Some(if *unit == TimeUnit::Day { length / DAY } else { 0 }))
        }
        (Function::DatePart, Constant::Unit(unit), [_, Whole(nanos)]) => {
            clock_part(*unit, nanos.rem_euclid(DAY)).or_else(|| calendar_part(*unit, date_at(*nanos)?))
        }
        (Function::DateTrunc, Constant::Unit(unit), [_, Whole(nanos)]) => truncate(*unit, *nanos),
        (Function::DateDiff, Constant::Unit(unit), [_, Whole(start), Whole(end)]) => boundaries(*unit, *start, *end),
        (Function::MakeDate, _, [Whole(year), Whole(month), Whole(day)]) => {
            let date = || {
                NaiveDate::from_ymd_opt((*year).try_into().ok()?, (*month).try_into().ok()?, (*day).try_into().ok()?)
            };
            date().map(|date| days_of(date).into())
        }
        (Function::FormatTime, _, [Whole(nanos), Text(pattern)]) => {
            let (clock, mut text) = (clock_of(*nanos).ok_or(Fault::NoSuchTime)?, String::new());
            write!(text, "{}", clock.and_utc().format(&in_chrono(pattern))).map_err(|_| Fault::NoSuchTime)?;
            return Ok(Datum::text(text));
        }
        (Function::ParseTime, _, [Text(text), Text(pattern)]) => {
            return parse(text.trim(), pattern).map(Whole).ok_or(Fault::NotConvertible);
        }
        (Function::ClockIn, Constant::Zone(zone), [Whole(instant), _]) => {
            zone.offset_at(*instant).map(|offset| instant + i128::from(offset) * SECOND)
        }
        (Function::InstantOf, Constant::Zone(zone), [Whole(clock), _]) => {
            // Of a repeated hour, databases take the second, whose offset is the one that follows.
            let offset_after = zone.offset_at(clock + DAY).unwrap_or(0);
            let later = clock - i128::from(offset_after) * SECOND;
            Some(if zone.offset_at(later) == Some(offset_after) { later } else { zone.to_utc_leniently(*clock) })
        }
        _ => return Err(Fault::WrongOperand),
    };
    found.map(Whole).ok_or(Fault::NoSuchTime)
}

/// `nanos` is less than a day, and negative for a negative interval.
fn clock_part(unit: TimeUnit, nanos: i128) -> Option<i128> {
    match unit {
        TimeUnit::Hour => Some(nanos / HOUR),
        TimeUnit::Minute => Some(nanos % HOUR / MINUTE),
        TimeUnit::Second | TimeUnit::Millisecond | TimeUnit::Microsecond | TimeUnit::Nanosecond => {
            Some(nanos % MINUTE / nanos_in(unit)?)
        }
        _ => None,
    }
}

fn calendar_part(unit: TimeUnit, date: NaiveDate) -> Option<i128> {
    let year = i128::from(date.year());
    // The first century and millennium start at year 1, and there is no zeroth.
    let ordinal = |years: i128| if year > 0 { (year - 1) / years + 1 } else { year / years - 1 };
    Some(match unit {
        TimeUnit::Millennium => ordinal(1000),
        TimeUnit::Century => ordinal(100),
        TimeUnit::Decade => year / 10,
        TimeUnit::Year => year,
        TimeUnit::IsoYear => date.iso_week().year().into(),
        TimeUnit::Quarter => (date.month0() / 3 + 1).into(),
        TimeUnit::Month => date.month().into(),
        TimeUnit::Week => date.iso_week().week().into(),
        TimeUnit::Day => date.day().into(),
        TimeUnit::DayOfWeek => date.weekday().num_days_from_sunday().into(),
        TimeUnit::IsoDayOfWeek => date.weekday().number_from_monday().into(),
        TimeUnit::DayOfYear => date.ordinal().into(),
        _ => return None,
    })
}

fn truncate(unit: TimeUnit, nanos: i128) -> Option<i128> {
    let date = date_at(nanos)?;
    match (unit, months_in(unit)) {
        (TimeUnit::Week, _) => Some(midnight(date) - i128::from(date.weekday().num_days_from_monday()) * DAY),
        (TimeUnit::IsoYear, _) => {
            NaiveDate::from_isoywd_opt(date.iso_week().year(), 1, chrono::Weekday::Mon).map(midnight)
        }
        (_, Some(months)) => {
            let first = month_number(date).div_euclid(months) * months;
            NaiveDate::from_ymd_opt(first.div_euclid(12) as i32, first.rem_euclid(12) as u32 + 1, 1).map(midnight)
        }
        (_, None) => Some(nanos - nanos.rem_euclid(nanos_in(unit)?)),
    }
}

fn boundaries(unit: TimeUnit, start: i128, end: i128) -> Option<i128> {
    let number = |nanos: i128| match (unit, months_in(unit)) {
        (TimeUnit::IsoYear, _) => Some(date_at(nanos)?.iso_week().year().into()),
        (TimeUnit::Week, _) => Some(nanos.div_euclid(DAY)),
        (_, Some(months)) => Some(month_number(date_at(nanos)?).div_euclid(months)),
        (_, None) => Some(nanos.div_euclid(nanos_in(unit)?)),
    };
    let difference = number(end)? - number(start)?;
    // DuckDB counts whole weeks of days, and not Mondays.
    Some(if unit == TimeUnit::Week { difference / 7 } else { difference })
}

/// In SQL, `%f` is microseconds and `%g` milliseconds.
fn in_chrono(pattern: &str) -> String {
    let parts = pattern.split("%%").map(|part| part.replace("%f", "%6f").replace("%g", "%3f"));
    parts.collect::<Vec<_>>().join("%%")
}

pub fn is_time_pattern(pattern: &str) -> bool {
    StrftimeItems::new(pattern).parse().is_ok()
}

/// What the pattern leaves out is that of 1900-01-01 00:00.
fn parse(text: &str, pattern: &str) -> Option<i128> {
    let mut parsed = Parsed::new();
    chrono::format::parse(&mut parsed, text, StrftimeItems::new(&pattern.replace(".%f", "%.f"))).ok()?;
    // A setter refuses a field that the text has already given, which leaves that field as it is.
    if parsed.timestamp().is_none() {
        if parsed.to_naive_date().is_err() {
            _ = (parsed.set_month(1), parsed.set_day(1));
        }
        if parsed.year().or(parsed.year_mod_100()).or(parsed.isoyear()).is_none() {
            _ = parsed.set_year(1900);
        }
        if parsed.hour_mod_12().is_none() {
            _ = parsed.set_hour(0);
        }
        _ = parsed.set_minute(0);
    }
    let offset = parsed.offset().unwrap_or(0);
    let clock = parsed.to_naive_datetime_with_offset(offset).ok()?.and_utc();
    Some(i128::from(clock.timestamp() - i64::from(offset)) * SECOND + i128::from(clock.timestamp_subsec_nanos()))
}
