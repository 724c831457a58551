//! Numbers in text: quick parsers for the usual spellings, and the marks of other conventions.

use std::borrow::Cow;

/// Up to 18 digits with an optional minus sign. Anything else is for the general parser.
#[inline]
pub fn plain_integer(bytes: &[u8]) -> Option<i64> {
    let (negative, digits) = if let [b'-', digits @ ..] = bytes { (true, digits) } else { (false, bytes) };
    if !(1..=18).contains(&digits.len()) {
        return None;
    }
    let magnitude =
        digits.iter().try_fold(0, |sum, byte| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0')))?;
    Some(if negative { -magnitude } else { magnitude })
}

/// Up to 18 digits around an optional decimal mark, as a whole number and the digits after the mark.
#[inline]
pub fn plain_decimal(bytes: &[u8], mark: u8) -> Option<(i64, usize)> {
    let (negative, digits) = if let [b'-', digits @ ..] = bytes { (true, digits) } else { (false, bytes) };
    if !(1..=18).contains(&digits.len()) {
        return None;
    }
    let (mut magnitude, mut scale) = (0, None);
    for (at, byte) in digits.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..=9 => magnitude = magnitude * 10 + i64::from(digit),
            _ if *byte == mark && scale.is_none() && digits.len() > 1 => scale = Some(digits.len() - at - 1),
            _ => return None,
        }
    }
    Some((if negative { -magnitude } else { magnitude }, scale.unwrap_or(0)))
}

/// Up to 15 digits. Both operands of the division are then exact, so its one rounding is the right one.
#[inline]
pub fn plain_float(bytes: &[u8], mark: u8) -> Option<f64> {
    const POWERS: [f64; 18] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17];
    let (digits, scale) =
        plain_decimal(bytes, mark).filter(|(digits, _)| digits.unsigned_abs() < 1_000_000_000_000_000)?;
    Some(if digits == 0 && bytes[0] == b'-' { -0.0 } else { digits as f64 / POWERS[scale] })
}

/// How a column spells its numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NumberStyle {
    pub decimal: u8,
    /// The mark between thousands.
    pub grouping: Option<char>,
}

impl NumberStyle {
    pub const CANONICAL: NumberStyle = NumberStyle { decimal: b'.', grouping: None };

    /// The canonical spelling, or `None` if the marks are not this style's.
    pub fn canonical<'a>(&self, text: &'a str) -> Option<Cow<'a, str>> {
        let text = text.trim();
        if *self == Self::CANONICAL && text.is_ascii() {
            return Some(text.into());
        }
        let text = text.replace('\u{2212}', "-");
        let (whole, fraction) = text
            .split_once(self.decimal as char)
            .map_or((text.as_str(), None), |(whole, fraction)| (whole, Some(fraction)));
        let whole = match self.grouping.filter(|mark| whole.contains(*mark)) {
            Some(mark) => is_grouped(whole, mark).then(|| whole.replace(mark, ""))?,
            None => whole.to_owned(),
        };
        (!whole.contains('.'))
            .then(|| fraction.map_or_else(|| whole.clone(), |fraction| format!("{whole}.{fraction}")).into())
    }
}

/// `1,234,567`: one to three digits, not from zero, and then threes.
pub fn is_grouped(whole: &str, mark: char) -> bool {
    let mut groups = whole.trim_start_matches(['-', '+']).split(mark);
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let starts_well =
        groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0'));
    starts_well && whole.contains(mark) && groups.all(|group| group.len() == 3 && digits(group))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;
    use crate::contract::value::parse_exact;

    proptest! {
        #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn the_quick_parsers_agree_with_the_general_ones(text in "-?[0-9]{0,10}[.e-]?[0-9]{0,10}") {
            let exact = parse_exact(&text);
            if let Some(integer) = plain_integer(text.as_bytes()) {
                prop_assert_eq!(Some(integer.into()), exact.clone());
            }
            if let Some((digits, scale)) = plain_decimal(text.as_bytes(), b'.') {
                prop_assert_eq!(Some(bigdecimal::BigDecimal::new(digits.into(), scale as i64)), exact);
            }
            if let Some(float) = plain_float(text.as_bytes(), b'.') {
                prop_assert_eq!(Ok(float.to_bits()), text.parse::<f64>().map(f64::to_bits));
            }
        }
    }
}
