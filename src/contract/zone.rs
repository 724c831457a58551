//! Timezones: the clock of a timestamp that has no offset.

use chrono::{Offset, TimeZone};
use chrono_tz::{TZ_VARIANTS, Tz};

use super::diagnostics::Invalid;
use super::temporal::{SECOND, clock_of, parse_offset};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Zone {
    /// Seconds east of UTC.
    Fixed(i32),
    Named(Tz),
}

impl Zone {
    pub const UTC: Zone = Zone::Fixed(0);

    pub fn parse(word: &str) -> Option<Zone> {
        let upper = word.to_ascii_uppercase();
        let offset = upper
            .strip_prefix("UTC")
            .or_else(|| upper.strip_prefix("GMT"))
            .filter(|rest| !rest.is_empty())
            .unwrap_or(&upper);
        let padded = if offset.len() == 2 && offset.is_ascii() {
            format!("{}0{}", &offset[..1], &offset[1..])
        } else {
            offset.to_owned()
        };
        if let Some(seconds) = parse_offset(padded.as_bytes()) {
            return Some(Zone::Fixed(seconds));
        }
        if ["ETC/UTC", "ETC/GMT", "ZULU"].contains(&upper.as_str()) {
            return Some(Zone::UTC);
        }
        TZ_VARIANTS.iter().find(|zone| zone.name().eq_ignore_ascii_case(word)).copied().map(Zone::Named)
    }

    /// The instant that a clock reading names: the first of a repeated hour, and none in a skipped one.
    #[inline]
    pub fn to_utc(self, clock: i128) -> Option<i128> {
        let offset = match self {
            Zone::Fixed(offset) => offset,
            Zone::Named(zone) => zone.offset_from_local_datetime(&clock_of(clock)?).earliest()?.fix().local_minus_utc(),
        };
        Some(clock - i128::from(offset) * SECOND)
    }

    /// For a stored clock reading, which is already of its type: a skipped hour keeps the offset before it.
    pub fn to_utc_leniently(self, clock: i128) -> i128 {
        const SOME_HOURS: i128 = 3 * 3600 * SECOND;
        self.to_utc(clock).or_else(|| Some(self.to_utc(clock - SOME_HOURS)? + SOME_HOURS)).unwrap_or(clock)
    }

    /// Seconds east of UTC at an instant.
    pub fn offset_at(self, instant: i128) -> Option<i32> {
        match self {
            Zone::Fixed(offset) => Some(offset),
            Zone::Named(zone) => Some(zone.offset_from_utc_datetime(&clock_of(instant)?).fix().local_minus_utc()),
        }
    }
}

/// A declared timezone: a name, an offset, or a sentence.
#[derive(Debug, Clone, PartialEq)]
pub struct Timezone {
    pub text: String,
    /// `None` for a sentence that does not name exactly one zone.
    pub zone: Option<Zone>,
}

impl Timezone {
    pub fn parse(text: &str) -> Result<Timezone, Invalid> {
        let text = text.trim();
        if ["local", "localtime", "localtimezone"].contains(&crate::diagnostics::text::squash(text).as_str()) {
            return Err(Invalid::new(
                format!("`{text}` is no timezone: it differs from one machine to the next"),
                "name one, such as UTC or Europe/Oslo",
            ));
        }
        let zone = if text.contains(char::is_whitespace) {
            Zone::parse(&text.replace(' ', "")).or_else(|| only_zone_in(text))
        } else {
            Some(Zone::parse(text).ok_or_else(|| unknown_zone(text))?)
        };
        Ok(Timezone { text: text.into(), zone })
    }
}

fn only_zone_in(sentence: &str) -> Option<Zone> {
    let sentence = sentence
        .replace(" + ", "+")
        .replace("UTC +", "UTC+")
        .replace("UTC -", "UTC-")
        .replace("GMT +", "GMT+")
        .replace("GMT -", "GMT-");
    let words = sentence.split_whitespace().map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
    let mut zones = words
        .filter(|word| word.contains('/') || word.len() >= 3 && *word == word.to_uppercase())
        .filter_map(Zone::parse);
    let first = zones.next()?;
    zones.all(|zone| zone == first).then_some(first)
}

fn unknown_zone(word: &str) -> Invalid {
    let help = match crate::diagnostics::text::nearest(word, TZ_VARIANTS.iter().map(|zone| zone.name())) {
        Some(near) if word.len() > 4 => format!("did you mean `{near}`?"),
        _ => "write an IANA name such as Europe/Oslo, UTC, or an offset such as +02:00".into(),
    };
    Invalid::new(format!("unknown timezone `{word}`"), help)
}
