//! Tuples of values as short strings of bytes, by which rows are grouped and joined.

use std::iter::once;

use polars_arrow::array::Array;

use crate::contract::sql::Datum;
use crate::engine::local::sql::cells::Cells;

const NULL: u8 = 0;
const FALSE: u8 = 1;
const TRUE: u8 = 2;
const FLOAT: u8 = 3;
const TEXT: u8 = 4;
const BINARY: u8 = 5;
const ITEMS: u8 = 6;
/// This and the sixteen tags after it start a whole number of so many bytes.
const WHOLE: u8 = 7;
/// No value starts with this byte, so a word that does is not a short key.
pub const LONG: u8 = 0xff;

/// Appends a value. Two values of one type have the same bytes if, and only if, SQL puts them in one group.
#[inline]
pub fn encode(value: &Datum, out: &mut Vec<u8>) {
    match value {
        Datum::Null => out.push(NULL),
        Datum::Boolean(flag) => out.push(if *flag { TRUE } else { FALSE }),
        Datum::Whole(number) => encode_whole(*number, out),
        Datum::Float(number) => {
            out.push(FLOAT);
            out.extend(number.canonical_bits().to_le_bytes());
        }
        Datum::Text(text) => encode_bytes(TEXT, text.as_bytes(), out),
        Datum::Binary(bytes) => encode_bytes(BINARY, bytes, out),
        Datum::Items(items) => {
            out.push(ITEMS);
            encode_whole(items.len() as i128, out);
            items.iter().for_each(|item| encode(item, out));
        }
    }
}

/// With the sign in the lowest bit, a small negative number is short too.
#[inline]
fn fold_sign(number: i128) -> u128 {
    ((number << 1) ^ (number >> 127)) as u128
}

#[inline]
fn encode_whole(number: i128, out: &mut Vec<u8>) {
    let folded = fold_sign(number);
    let length = 16 - folded.leading_zeros() as usize / 8;
    out.push(WHOLE + length as u8);
    out.extend_from_slice(&folded.to_le_bytes());
    out.truncate(out.len() - (16 - length));
}

fn encode_bytes(tag: u8, bytes: &[u8], out: &mut Vec<u8>) {
    out.push(tag);
    encode_whole(bytes.len() as i128, out);
    out.extend_from_slice(bytes);
}

/// Takes the first value off bytes that [`encode`] wrote.
pub fn decode<'a>(bytes: &mut &'a [u8]) -> Datum<'a> {
    fn take<'a>(bytes: &mut &'a [u8], count: usize) -> &'a [u8] {
        bytes.split_off(..count).unwrap_or_default()
    }
    fn little_endian(bytes: &[u8]) -> u128 {
        bytes.iter().rev().fold(0, |number, byte| number << 8 | u128::from(*byte))
    }
    match take(bytes, 1).first().copied().unwrap_or(NULL) {
        NULL => Datum::Null,
        tag @ (FALSE | TRUE) => Datum::Boolean(tag == TRUE),
        FLOAT => Datum::float(f64::from_bits(little_endian(take(bytes, 8)) as u64)),
        tag @ (TEXT | BINARY | ITEMS) => {
            let count = decode(bytes).as_whole().unwrap_or(0) as usize;
            match tag {
                TEXT => Datum::Text(String::from_utf8_lossy(take(bytes, count))),
                BINARY => Datum::Binary(take(bytes, count).into()),
                _ => Datum::Items((0..count).map(|_| decode(bytes)).collect()),
            }
        }
        tag => {
            let folded = little_endian(take(bytes, usize::from(tag - WHOLE)));
            Datum::Whole((folded >> 1) as i128 ^ -((folded & 1) as i128))
        }
    }
}

/// A key of up to eight bytes, with zeros after them. Each value says where it ends, and zeros read as nulls, so
/// they make no two keys alike unless one of those has more values, all null.
#[inline]
pub fn as_word(key: &[u8]) -> Option<[u8; 8]> {
    let padded = || std::array::from_fn(|position| key.get(position).copied().unwrap_or(0));
    key.try_into().ok().or_else(|| (key.len() < 8).then(padded))
}

/// What [`as_word`] gives for a tuple of small whole numbers, worked out without going through memory.
#[inline(always)]
fn word_of_wholes(numbers: impl Iterator<Item = Option<i128>>) -> Option<[u8; 8]> {
    let (mut word, mut used) = (0, 0);
    for number in numbers {
        let folded = u64::try_from(fold_sign(number?)).ok()?;
        let length = 8 - folded.leading_zeros() / 8;
        if used + 1 + length > 8 {
            return None;
        }
        word |= (folded << 8 | u64::from(WHOLE + length as u8)) << (8 * used);
        used += 1 + length;
    }
    Some(word.to_le_bytes())
}

/// The number that a short key holds, if that is all of it and is not negative. No two words give the same number.
#[inline(always)]
pub fn lone_number(word: u64) -> Option<usize> {
    let (length, folded) = ((word as u8).wrapping_sub(WHOLE), word >> 8);
    // The lowest bit is the sign, and any byte past the length is of a further value.
    (length < 8 && folded & 1 == 0 && folded >> (8 * length) == 0).then_some((folded >> 1) as usize)
}

/// A list of keys.
#[derive(Default)]
pub struct Keys {
    /// Each key [`as_word`], or else [`LONG`] and then its position among the long keys.
    words: Vec<[u8; 8]>,
    /// The long keys, end to end.
    long_bytes: Vec<u8>,
    long_ends: Vec<usize>,
}

impl Keys {
    /// The key of each row of these columns.
    pub fn of(columns: &[Cells], rows: usize) -> Self {
        Keys::in_groups(columns, (0..rows).map(|row| (row, 0)))
    }

    /// For each row, its key and then the number of its group. Group 0 is left out, so that most keys stay short.
    pub fn in_groups(columns: &[Cells], rows: impl ExactSizeIterator<Item = (usize, usize)>) -> Self {
        // One id or date is the commonest key, and gets a loop that asks nothing about its column.
        match columns {
            [Cells::Wholes(wholes)] if wholes.null_count() == 0 => {
                let wholes = wholes.values().as_slice();
                Keys::by_wholes(columns, rows, |row| once(Some(wholes[row])))
            }
            [Cells::Days(days)] if days.null_count() == 0 => {
                let days = days.values().as_slice();
                Keys::by_wholes(columns, rows, |row| once(Some(days[row].into())))
            }
            _ => Keys::by_wholes(columns, rows, |row| columns.iter().map(move |cells| cells.whole(row))),
        }
    }

    /// `wholes` gives [`Cells::whole`] of each column in a row.
    fn by_wholes<W: Iterator<Item = Option<i128>>>(
        columns: &[Cells],
        rows: impl ExactSizeIterator<Item = (usize, usize)>,
        wholes: impl Fn(usize) -> W,
    ) -> Self {
        let mut keys = Keys { words: Vec::with_capacity(rows.len()), ..Keys::default() };
        for (row, group) in rows {
            let group = (group > 0).then_some(group as i128);
            let word = match group {
                None => word_of_wholes(wholes(row)),
                Some(_) => word_of_wholes(wholes(row).chain([group])),
            };
            match word {
                Some(word) => keys.words.push(word),
                None => keys.push_values(columns.iter().map(|cells| cells.get(row)).chain(group.map(Datum::Whole))),
            }
        }
        keys
    }

    pub fn push_values<'a>(&mut self, values: impl Iterator<Item = Datum<'a>>) {
        let start = self.long_bytes.len();
        values.for_each(|value| encode(&value, &mut self.long_bytes));
        match as_word(&self.long_bytes[start..]) {
            Some(word) => {
                self.long_bytes.truncate(start);
                self.words.push(word);
            }
            None => self.end_long_key(),
        }
    }

    /// Adds a key that is already encoded.
    #[inline]
    pub fn push(&mut self, key: &[u8]) {
        match as_word(key) {
            Some(word) => self.words.push(word),
            None => {
                self.long_bytes.extend_from_slice(key);
                self.end_long_key();
            }
        }
    }

    fn end_long_key(&mut self) {
        self.words.push(((self.long_ends.len() as u64) << 8 | u64::from(LONG)).to_le_bytes());
        self.long_ends.push(self.long_bytes.len());
    }

    #[inline]
    pub fn get(&self, position: usize) -> &[u8] {
        let word = &self.words[position];
        if word[0] != LONG {
            return word;
        }
        let long = (u64::from_le_bytes(*word) >> 8) as usize;
        let start = long.checked_sub(1).map_or(0, |before| self.long_ends[before]);
        &self.long_bytes[start..self.long_ends[long]]
    }

    /// Each key [`as_word`]. That of a long key starts with [`LONG`], and says nothing of its values.
    pub fn words(&self) -> &[[u8; 8]] {
        &self.words
    }

    pub fn count(&self) -> usize {
        self.words.len()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Of every length in bytes.
    fn whole() -> impl Strategy<Value = i128> {
        (any::<i128>(), prop_oneof![0..128, 70..128]).prop_map(|(number, shift)| number >> shift)
    }

    fn datum() -> impl Strategy<Value = Datum<'static>> {
        let flat = prop_oneof![
            Just(Datum::Null),
            any::<bool>().prop_map(Datum::Boolean),
            whole().prop_map(Datum::Whole),
            prop_oneof![any::<f64>(), Just(f64::NAN), Just(-0.0), Just(0.0)].prop_map(Datum::float),
            "[a\0é]{0,3}".prop_map(Datum::text),
        ];
        flat.prop_recursive(2, 8, 3, |item| prop::collection::vec(item, 0..3).prop_map(Datum::Items))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn tuples_have_the_same_key_only_if_they_are_equal(tuples in prop::collection::vec([datum(), datum()], 1..9)) {
            let mut keys = Keys::default();
            tuples.iter().for_each(|tuple| keys.push_values(tuple.iter().cloned()));
            for (position, tuple) in tuples.iter().enumerate() {
                prop_assert_eq!(keys.get(position) == keys.get(0), *tuple == tuples[0]);
                let rest = &mut keys.get(position);
                prop_assert_eq!(&[decode(rest), decode(rest)], tuple);
            }
        }

        #[test]
        fn the_shortcut_for_whole_numbers_gives_the_same_key(numbers in prop::collection::vec(whole(), 0..4)) {
            let mut bytes = Vec::new();
            numbers.iter().for_each(|number| encode(&Datum::Whole(*number), &mut bytes));
            prop_assert_eq!(word_of_wholes(numbers.iter().copied().map(Some)), as_word(&bytes));
            if let Some(word) = as_word(&bytes) {
                let lone = if let [number] = numbers[..] { usize::try_from(number).ok() } else { None };
                prop_assert_eq!(lone_number(u64::from_le_bytes(word)), lone);
            }
        }
    }
}
