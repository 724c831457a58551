//! Quick parsers for the usual spellings of numbers.

use std::ops::Range;

/// A cell's text, with the bytes that follow it, so that a parser may load a whole word however short the cell is.
#[derive(Clone, Copy)]
pub struct Spelt<'a> {
    onwards: &'a [u8],
    length: usize,
}

impl<'a> Spelt<'a> {
    #[inline(always)]
    pub fn new(text: &'a [u8], cell: Range<usize>) -> Self {
        Spelt { onwards: &text[cell.start..], length: cell.len() }
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.onwards[..self.length]
    }

    /// Whether it starts with a minus sign, and what follows that.
    #[inline(always)]
    fn without_sign(self) -> (bool, Self) {
        let sign = usize::from(self.bytes().starts_with(b"-"));
        (sign == 1, Spelt { onwards: &self.onwards[sign..], length: self.length - sign })
    }

    /// One to eight bytes as a word in which each digit is its own value, and which zeros lead. Parsing that has no loop,
    /// whose end the processor would guess wrongly whenever a column's lengths differ.
    #[inline(always)]
    fn as_word(self) -> Option<u64> {
        let word = u64::from_le_bytes(*self.onwards.first_chunk()?) ^ each_byte(b'0');
        (1..=8).contains(&self.length).then(|| word << (8 * (8 - self.length)))
    }
}

const fn each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// The number that [`Spelt::as_word`] spells, if it is all digits.
#[inline(always)]
fn eight_digits(word: u64) -> Option<i64> {
    let is_all_digits = (word | word.wrapping_add(each_byte(0x80 - 10))) & each_byte(0x80) == 0;
    // Each step joins neighbours: digits into pairs, pairs into fours, and those into the number.
    let pairs = word.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    is_all_digits.then_some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as i64)
}

/// Takes the first decimal mark out of [`Spelt::as_word`], and counts the bytes after it.
#[inline(always)]
fn without_mark(word: u64, mark: u8) -> (u64, usize) {
    let difference = word ^ each_byte(mark ^ b'0');
    let marks = difference.wrapping_sub(each_byte(1)) & !difference & each_byte(0x80);
    // Every bit up to the end of the first mark, or none if there is no mark.
    let through_mark = if marks == 0 { 0 } else { marks ^ (marks - 1) };
    (word << 8 & through_mark | word & !through_mark, through_mark.leading_zeros() as usize / 8 % 8)
}

/// Up to 18 digits with an optional minus sign. Anything else is for the general parser.
#[inline(always)]
pub fn plain_integer(cell: Spelt) -> Option<i64> {
    let (negative, digits) = cell.without_sign();
    let add = |sum: i64, byte: &u8| byte.is_ascii_digit().then(|| sum * 10 + i64::from(byte - b'0'));
    let magnitude = match digits.as_word() {
        Some(word) => eight_digits(word)?,
        None if (1..=18).contains(&digits.length) => digits.bytes().iter().try_fold(0, add)?,
        None => return None,
    };
    Some(if negative { -magnitude } else { magnitude })
}

/// Up to 18 digits around an optional decimal mark, as a whole number and the digits after the mark.
#[inline(always)]
pub fn plain_decimal(cell: Spelt, mark: u8) -> Option<(i64, usize)> {
    let (negative, digits) = cell.without_sign();
    if digits.bytes() == [mark] {
        return None;
    }
    let (magnitude, scale) = match digits.as_word().map(|word| without_mark(word, mark)) {
        Some((word, scale)) => (eight_digits(word)?, scale),
        None if (1..=18).contains(&digits.length) => byte_by_byte(digits.bytes(), mark)?,
        None => return None,
    };
    Some((if negative { -magnitude } else { magnitude }, scale))
}

#[inline]
fn byte_by_byte(digits: &[u8], mark: u8) -> Option<(i64, usize)> {
    let (mut magnitude, mut scale) = (0, None);
    for (at, byte) in digits.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..=9 => magnitude = magnitude * 10 + i64::from(digit),
            _ if *byte == mark && scale.is_none() => scale = Some(digits.len() - at - 1),
            _ => return None,
        }
    }
    Some((magnitude, scale.unwrap_or(0)))
}

/// Up to 15 digits. Both operands of the division are then exact, so its one rounding is the right one.
#[inline(always)]
pub fn plain_float(cell: Spelt, mark: u8) -> Option<f64> {
    const POWERS: [f64; 18] =
        [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17];
    let (digits, scale) =
        plain_decimal(cell, mark).filter(|(digits, _)| digits.unsigned_abs() < 1_000_000_000_000_000)?;
    Some(if cell.without_sign().0 && digits == 0 { -0.0 } else { digits as f64 / POWERS[scale] })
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
        fn the_quick_parsers_agree_with_the_general_ones(
            text in "-?[0-9]{0,10}[.e-]?[0-9]{0,10}|-?[0-9]{0,5}[.,/:é -]{0,2}[0-9]{0,4}",
            following in "[0-9.,-]{0,12}",
        ) {
            let padded = text.clone() + &following;
            let (cell, exact) = (Spelt::new(padded.as_bytes(), 0..text.len()), parse_exact(&text));
            if let Some(integer) = plain_integer(cell) {
                prop_assert_eq!(Some(integer.into()), exact.clone());
            }
            if let Some((digits, scale)) = plain_decimal(cell, b'.') {
                prop_assert_eq!(Some(bigdecimal::BigDecimal::new(digits.into(), scale as i64)), exact);
            }
            if let Some(float) = plain_float(cell, b'.') {
                prop_assert_eq!(Ok(float.to_bits()), text.parse::<f64>().map(f64::to_bits));
            }
            // With nothing after it, a short cell takes the way of the long ones.
            let alone = Spelt::new(text.as_bytes(), 0..text.len());
            prop_assert_eq!(plain_integer(cell), plain_integer(alone));
            for mark in *b".," {
                prop_assert_eq!(plain_decimal(cell, mark), plain_decimal(alone, mark));
            }
        }
    }
}
