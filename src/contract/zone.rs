//! Timezones: the clock of a timestamp that has no offset.

use chrono::{Offset, TimeZone};
use chrono_tz::{OffsetName, TZ_VARIANTS, Tz};

use super::diagnostics::Invalid;
use super::temporal::{DAY, SECOND, clock_of, parse_offset};

/// The abbreviations that exports use for one offset only, by minutes east of UTC. CST, IST and BST each have several.
const ABBREVIATIONS: [(i32, &[&str]); 20] = [
    (-600, &["HST"]),
    (-540, &["AKST"]),
    (-480, &["AKDT", "PST"]),
    (-420, &["PDT", "MST"]),
    (-360, &["MDT"]),
    (-300, &["CDT", "EST"]),
    (-240, &["EDT"]),
    (0, &["WET"]),
    (60, &["WEST", "CET", "MET"]),
    (120, &["CEST", "MEST", "EET", "SAST"]),
    (180, &["EEST", "MSK"]),
    (420, &["WIB"]),
    (480, &["AWST", "HKT", "SGT"]),
    (540, &["JST", "KST"]),
    (570, &["ACST"]),
    (600, &["AEST"]),
    (630, &["ACDT"]),
    (660, &["AEDT"]),
    (720, &["NZST"]),
    (780, &["NZDT"]),
];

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

    /// The instant of a clock reading that is labelled with a zone's name or abbreviation. An abbreviation that this
    /// zone uses at that time is its own.
    pub fn labelled_to_utc(self, clock: i128, label: &str) -> Option<i128> {
        if let Zone::Named(zone) = self {
            let offsets = zone.offset_from_local_datetime(&clock_of(clock)?);
            let mut offsets = [offsets.earliest(), offsets.latest()].into_iter().flatten();
            if let Some(offset) = offsets.find(|offset| offset.abbreviation() == Some(label)) {
                return Zone::Fixed(offset.fix().local_minus_utc()).to_utc(clock);
            }
        }
        let named = || label.parse().ok().map(Zone::Named).or_else(|| Zone::parse(label));
        abbreviated_offset(label).map(Zone::Fixed).or_else(named)?.to_utc(clock)
    }

    /// Seconds east of UTC, for a label that means the same all year.
    pub fn offset_called(label: &str) -> Option<i32> {
        abbreviated_offset(label).or_else(|| match Zone::parse(label)?.seasonal_offsets()? {
            [january, july] if january == july => Some(january),
            _ => None,
        })
    }

    /// Seconds east of UTC in January and in July. The year is fixed, so that results do not change with the day.
    pub fn seasonal_offsets(self) -> Option<[i32; 2]> {
        const NEW_YEAR_2025: i128 = 20_089 * DAY;
        Some([self.offset_at(NEW_YEAR_2025)?, self.offset_at(NEW_YEAR_2025 + 181 * DAY)?])
    }

    /// A time of day at `offset` seconds east of UTC, on this zone's clock. With no date to tell the season, a zone that
    /// has summer time takes only its own two offsets.
    pub fn time_from(self, nanos: i64, offset: i32) -> Option<i64> {
        match self.seasonal_offsets()? {
            own if own.contains(&offset) => Some(nanos),
            [own, july] if own == july => {
                Some((i128::from(nanos) + i128::from(own - offset) * SECOND).rem_euclid(DAY) as i64)
            }
            _ => None,
        }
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

fn abbreviated_offset(label: &str) -> Option<i32> {
    let has_label = |names: &[&str]| names.iter().any(|name| name.eq_ignore_ascii_case(label));
    ABBREVIATIONS.iter().find(|(_, names)| has_label(names)).map(|(minutes, _)| minutes * 60)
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
