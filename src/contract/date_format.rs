//! A column's `format` for dates, times and timestamps: a strftime pattern, or a count of units since 1970.

use bigdecimal::BigDecimal;
use chrono::format::{Fixed, Item, Numeric, Pad, Parsed, StrftimeItems, parse_and_remainder};
use chrono::{Datelike, FixedOffset, Timelike};

use super::diagnostics::Invalid;
use super::duration;
use super::temporal::{DAY, SECOND, clock_of, days_of};
use super::types::Type;
use super::value::Value;
use super::zone::Zone;

/// The formats that count from 1970-01-01T00:00Z, each with the nanoseconds in its unit.
pub const EPOCH_FORMATS: [(&str, i128); 4] =
    [("epoch_s", SECOND), ("epoch_ms", 1_000_000), ("epoch_us", 1_000), ("epoch_ns", 1)];

/// How a date, time or timestamp is spelt in text files.
#[derive(Debug, Clone, PartialEq)]
pub struct DateFormat {
    pub text: String,
    notation: Notation,
}

#[derive(Debug, Clone, PartialEq)]
enum Notation {
    Strftime(Strftime),
    /// A number of units of this many nanoseconds.
    Epoch(i128),
}

impl DateFormat {
    pub fn new(text: &str, ty: Type) -> Result<DateFormat, Invalid> {
        if let Some(&(_, unit)) = EPOCH_FORMATS.iter().find(|(name, _)| *name == text) {
            if ty != Type::Timestamp {
                return Err(Invalid::new(
                    format!("format `{text}` spells no {ty}"),
                    "give the column `type: timestamp`",
                ));
            }
            return Ok(DateFormat { text: text.into(), notation: Notation::Epoch(unit) });
        }
        let invalid = || {
            let epochs = if ty == Type::Timestamp { ", or epoch_s, epoch_ms, epoch_us or epoch_ns" } else { "" };
            Invalid::new(
                format!("format `{text}` is not a strftime pattern that spells a whole {ty}"),
                format!("write one such as '%d.%m.%Y' or '%Y-%m-%d %H:%M:%S'{epochs}"),
            )
        };
        let pattern = Strftime::new(text).ok_or_else(invalid)?;
        let sample = Value::parse(if ty == Type::Time { "17:30" } else { "2026-11-23" }, ty, Zone::UTC);
        let spelt = sample.and_then(|sample| pattern.spell(&sample, Zone::UTC)).ok_or_else(invalid)?;
        pattern.read(&spelt, ty, Zone::UTC).ok_or_else(invalid)?;
        Ok(DateFormat { text: text.into(), notation: Notation::Strftime(pattern) })
    }

    /// Whether values are spelt as numbers.
    pub fn is_epoch(&self) -> bool {
        matches!(self.notation, Notation::Epoch(_))
    }

    /// `zone` is the clock of a text that names none.
    pub fn read(&self, text: &str, ty: Type, zone: Zone) -> Option<Value> {
        match &self.notation {
            Notation::Strftime(pattern) => pattern.read(text, ty, zone),
            Notation::Epoch(unit) => {
                let whole = text.parse::<i64>().ok().map(|count| i128::from(count) * unit);
                whole.or_else(|| duration::scaled(text, *unit)).and_then(with_a_year_of_four_digits)
            }
        }
    }

    pub fn spell(&self, value: &Value, zone: Zone) -> Option<String> {
        match (&self.notation, value) {
            (Notation::Strftime(pattern), _) => pattern.spell(value, zone),
            (Notation::Epoch(unit), Value::Timestamp(nanos)) => {
                Some(BigDecimal::new((*nanos).into(), unit.ilog10().into()).normalized().to_plain_string())
            }
            (Notation::Epoch(_), _) => None,
        }
    }
}

/// A count in too fine a unit, such as milliseconds taken for seconds, lands beyond the year 9999.
fn with_a_year_of_four_digits(nanos: i128) -> Option<Value> {
    (0..=9999).contains(&clock_of(nanos)?.year()).then_some(Value::Timestamp(nanos))
}

#[derive(Debug, Clone, PartialEq)]
struct Strftime {
    items: Vec<Item<'static>>,
    /// chrono takes `1` for `01`, which is a guess where fields run together: 2026111 is in January or in November.
    least_digits: usize,
    /// The pattern has `%2y`, a year of two digits from 2000 to 2099. Plain `%y` is from 1970 to 2069.
    years_from_2000: bool,
}

impl Strftime {
    fn new(text: &str) -> Option<Self> {
        // Python's `.%f` is a fraction of a second, where chrono's counts nanoseconds.
        let items = StrftimeItems::new(&text.replace(".%f", "%.f").replace("%2y", "%y")).parse_to_owned().ok()?;
        Some(Strftime { least_digits: packed_digits(&items), years_from_2000: text.contains("%2y"), items })
    }

    /// The fields of `text`, and the name under `%Z`. Items are parsed one at a time, to overrule chrono on some.
    fn fields<'a>(&self, text: &'a str) -> Option<(Parsed, Option<&'a str>)> {
        let (mut parsed, mut zone_name, mut rest) = (Parsed::new(), None, text);
        for item in &self.items {
            rest = match item {
                // chrono skips the name.
                Item::Fixed(Fixed::TimezoneName) => {
                    let length = rest.find(|c: char| !c.is_ascii_alphanumeric() && !"/_+-:".contains(c));
                    let (name, after) = rest.split_at(length.unwrap_or(rest.len()));
                    zone_name = Some(name);
                    after
                }
                // Python's `%z` also takes `Z`, and chrono's does not.
                Item::Fixed(Fixed::TimezoneOffset | Fixed::TimezoneOffsetColon) if rest.starts_with('Z') => {
                    parsed.set_offset(0).ok()?;
                    &rest[1..]
                }
                // chrono's `%Y` also takes `26`, `-2026` and `+12026`.
                Item::Numeric(Numeric::Year | Numeric::IsoYear, _) if !starts_with_four_digits(rest) => return None,
                _ => parse_and_remainder(&mut parsed, rest, std::iter::once(item)).ok()?,
            };
        }
        let is_possible = parsed.offset().is_none_or(|offset| FixedOffset::east_opt(offset).is_some());
        (rest.is_empty() && is_possible).then_some((parsed, zone_name))
    }

    fn read(&self, text: &str, ty: Type, zone: Zone) -> Option<Value> {
        if self.least_digits > 0 && text.bytes().filter(u8::is_ascii_digit).count() < self.least_digits {
            return None;
        }
        let (mut parsed, zone_name) = self.fields(text)?;
        if self.years_from_2000 {
            parsed.set_year_div_100(20).ok()?;
        }
        if let Some(seconds) = parsed.timestamp().filter(|_| ty == Type::Timestamp) {
            let nanos = i128::from(seconds) * SECOND + i128::from(parsed.nanosecond().unwrap_or(0));
            return with_a_year_of_four_digits(nanos);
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
            return match (parsed.offset(), zone_name) {
                (Some(offset), _) => zone.time_from(time as i64, offset),
                (None, Some(name)) => zone.time_from(time as i64, Zone::offset_called(name)?),
                (None, None) => Some(time as i64),
            }
            .map(Value::Time);
        }
        if parsed.month().is_some() && parsed.day().is_none() {
            parsed.set_day(1).ok()?;
        }
        let days = days_of(parsed.to_naive_date().ok()?);
        let clock = i128::from(days) * DAY + time;
        match (ty, parsed.offset(), zone_name) {
            (Type::Date, ..) => (time == 0).then_some(Value::Date(days)),
            (_, Some(offset), _) => Some(Value::Timestamp(clock - i128::from(offset) * SECOND)),
            (_, None, Some(name)) => zone.labelled_to_utc(clock, name).map(Value::Timestamp),
            (_, None, None) => zone.to_utc(clock).map(Value::Timestamp),
        }
    }

    fn spell(&self, value: &Value, zone: Zone) -> Option<String> {
        let (instant, offset) = match value {
            Value::Date(days) => (i128::from(*days) * DAY, 0),
            Value::Time(nanos) => {
                let [offset, _] = zone.seasonal_offsets()?;
                (i128::from(*nanos) - i128::from(offset) * SECOND, offset)
            }
            Value::Timestamp(nanos) => (*nanos, zone.offset_at(*nanos)?),
            _ => return None,
        };
        let local = clock_of(instant)?.and_utc().with_timezone(&FixedOffset::east_opt(offset)?);
        let mut text = String::new();
        local.format_with_items(self.items.iter()).write_to(&mut text).ok()?;
        Some(text)
    }
}

fn starts_with_four_digits(text: &str) -> bool {
    text.trim_start().as_bytes().first_chunk::<4>().is_some_and(|year| year.iter().all(u8::is_ascii_digit))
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

#[cfg(test)]
mod tests {
    use super::*;

    fn read(format: &str, text: &str, zone: &str) -> Option<String> {
        let format = DateFormat::new(format, Type::Timestamp).unwrap();
        format.read(text, Type::Timestamp, Zone::parse(zone).unwrap()).map(|value| value.to_string())
    }

    #[test]
    fn a_zone_name_gives_the_offset_or_fails() {
        let noon = |name: &str, zone: &str| read("%Y-%m-%d %H:%M %Z", &format!("2026-07-01 12:00 {name}"), zone);
        assert_eq!(noon("Asia/Tokyo", "UTC").unwrap(), "2026-07-01T03:00:00Z");
        assert_eq!(noon("UTC", "Asia/Tokyo").unwrap(), "2026-07-01T12:00:00Z");
        assert_eq!(noon("CET", "UTC").unwrap(), "2026-07-01T11:00:00Z");
        assert_eq!(noon("IST", "Asia/Kolkata").unwrap(), "2026-07-01T06:30:00Z");
        assert_eq!(noon("IST", "Europe/Dublin").unwrap(), "2026-07-01T11:00:00Z");
        assert_eq!([noon("IST", "UTC"), noon("Mars/Olympus", "UTC"), noon("", "UTC")], [None, None, None]);
        assert_eq!(
            read("%a %b %d %H:%M:%S %Z %Y", "Wed Jul 01 12:00:00 PDT 2026", "UTC").unwrap(),
            "2026-07-01T19:00:00Z"
        );
    }

    #[test]
    fn a_year_has_four_digits_and_an_offset_is_less_than_a_day() {
        for text in ["1.2.26 +0100", "1.2.-2026 +0100", "1.2.+2026 +0100", "1.2.+12026 +0100", "1.2.2026 +2400"] {
            assert_eq!(read("%d.%m.%Y %z", text, "UTC"), None, "{text}");
        }
        assert_eq!(read("%d.%m.%Y %z", "1.2.0026 Z", "UTC").unwrap(), "0026-02-01T00:00:00Z");
    }

    #[test]
    fn an_epoch_is_spelt_as_it_is_read() {
        for (format, text) in
            [("epoch_s", "-1.5"), ("epoch_ms", "-1500"), ("epoch_us", "-1500000"), ("epoch_ns", "-1500000000")]
        {
            let format = DateFormat::new(format, Type::Timestamp).unwrap();
            let value = format.read(text, Type::Timestamp, Zone::Fixed(3600)).unwrap();
            assert_eq!(value.to_string(), "1969-12-31T23:59:58.5Z");
            assert_eq!(format.spell(&value, Zone::UTC).unwrap(), text);
        }
        assert_eq!([read("epoch_s", "1767225600000", "UTC"), read("epoch_ns", "0.5", "UTC")], [None, None]);
    }
}
