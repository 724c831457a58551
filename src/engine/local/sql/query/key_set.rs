//! Tuples of values as short strings of bytes, and a set that numbers them in the order in which they come.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::HashTable;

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

#[inline]
fn encode_whole(number: i128, out: &mut Vec<u8>) {
    // With the sign in the lowest bit, a small negative number is short too.
    let folded = ((number << 1) ^ (number >> 127)) as u128;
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

/// Strings of bytes, end to end.
#[derive(Default)]
pub struct Keys {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Keys {
    /// The key of each row of these columns.
    pub fn of(columns: &[Cells], rows: usize) -> Self {
        let mut keys = Keys { bytes: Vec::with_capacity(rows * columns.len() * 8), ends: Vec::with_capacity(rows) };
        (0..rows).for_each(|row| keys.push(columns.iter().map(|column| column.get(row))));
        keys
    }

    /// Adds the key of these values.
    #[inline]
    pub fn push<'a>(&mut self, values: impl Iterator<Item = Datum<'a>>) {
        values.for_each(|value| encode(&value, &mut self.bytes));
        self.ends.push(self.bytes.len());
    }

    #[inline]
    pub fn get(&self, position: usize) -> &[u8] {
        let start = position.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.bytes[start..self.ends[position]]
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.count()).map(|position| self.get(position))
    }
}

#[derive(Default)]
pub struct KeySet {
    pub keys: Keys,
    /// Each key's [`digest`], with its position in `keys`.
    numbers: HashTable<(u64, usize)>,
}

/// The longest key that is its own digest. Most keys are that short, and finding them touches only the table.
const SHORT_KEY_BYTES: usize = 7;

/// The bit that only the digests of longer keys have.
const LONG_KEY: u64 = 1 << 63;

/// A short key's bytes under its length, or else a hash that no short key has.
#[inline]
fn digest(key: &[u8]) -> u64 {
    if key.len() <= SHORT_KEY_BYTES {
        // A fixed number of steps, since a loop over the key's own length would often be mispredicted.
        let last = key.len().saturating_sub(1);
        let byte = |position: usize| u64::from(key.get(position.min(last)).copied().unwrap_or(0));
        (0..SHORT_KEY_BYTES).fold(key.len() as u64, |digest, position| digest << 8 | byte(position))
    } else {
        FixedState::default().hash_one(key) | LONG_KEY
    }
}

#[inline]
fn hash(digest: u64) -> u64 {
    FixedState::default().hash_one(digest)
}

impl KeySet {
    #[inline]
    pub fn find(&self, key: &[u8]) -> Option<usize> {
        let wanted = digest(key);
        let is_it = |&(known, number): &(u64, usize)| {
            known == wanted && (key.len() <= SHORT_KEY_BYTES || self.keys.get(number) == key)
        };
        self.numbers.find(hash(wanted), is_it).map(|&(_, number)| number)
    }

    /// The key's number, which is the next one if the key is new.
    #[inline]
    pub fn number(&mut self, key: &[u8]) -> usize {
        self.find(key).unwrap_or_else(|| self.add(key))
    }

    /// The [`Self::number`] of each key in turn. Short keys that are known are found first, in a loop so small that the
    /// processor waits for several of them at once. That matters once the table outgrows the cache.
    pub fn number_each(&mut self, keys: &Keys) -> Vec<usize> {
        let digests: Vec<u64> = keys.iter().map(digest).collect();
        let of_short_key = |&wanted: &u64| {
            let found = self.numbers.find(hash(wanted), |&(known, _)| known == wanted);
            found.filter(|_| wanted < LONG_KEY).map(|&(_, number)| number)
        };
        let known: Vec<Option<usize>> = digests.iter().map(of_short_key).collect();
        known.into_iter().enumerate().map(|(at, known)| known.unwrap_or_else(|| self.number(keys.get(at)))).collect()
    }

    fn add(&mut self, key: &[u8]) -> usize {
        let (digest, number) = (digest(key), self.keys.count());
        self.keys.bytes.extend_from_slice(key);
        self.keys.ends.push(self.keys.bytes.len());
        self.numbers.insert_unique(hash(digest), (digest, number), |&(known, _)| hash(known));
        number
    }

    /// Whether the key is new.
    pub fn insert(&mut self, key: &[u8]) -> bool {
        let next = self.keys.count();
        self.number(key) == next
    }
}

/// The positions of rows, gathered by their key's number. Each group keeps the order of its rows.
pub struct Groups {
    rows: Vec<usize>,
    starts: Vec<usize>,
}

impl Groups {
    /// `numbers` has the number of each row's key, below `count`.
    pub fn new(numbers: &[usize], count: usize) -> Self {
        let mut starts = vec![0; count + 1];
        numbers.iter().for_each(|&number| starts[number + 1] += 1);
        (1..=count).for_each(|number| starts[number] += starts[number - 1]);
        let (mut rows, mut next) = (vec![0; numbers.len()], starts.clone());
        for (row, &number) in numbers.iter().enumerate() {
            rows[next[number]] = row;
            next[number] += 1;
        }
        Groups { rows, starts }
    }

    pub fn get(&self, number: usize) -> &[usize] {
        &self.rows[self.starts[number]..self.starts[number + 1]]
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn datum() -> impl Strategy<Value = Datum<'static>> {
        let flat = prop_oneof![
            Just(Datum::Null),
            any::<bool>().prop_map(Datum::Boolean),
            prop_oneof![any::<i128>(), -300i128..300].prop_map(Datum::Whole),
            prop_oneof![any::<f64>(), Just(f64::NAN), Just(-0.0), Just(0.0)].prop_map(Datum::float),
            "[aé]{0,2}".prop_map(Datum::text),
        ];
        flat.prop_recursive(2, 8, 3, |item| prop::collection::vec(item, 0..3).prop_map(Datum::Items))
    }

    fn bytes(value: &Datum) -> Vec<u8> {
        let mut out = Vec::new();
        encode(value, &mut out);
        out
    }

    #[test]
    fn keys_are_numbered_in_the_order_in_which_they_first_come() {
        let texts = ["", "a", "aa", "a", "aaaa", "aaaaa", "a long key", "aaaa", "a long one", "a long key", ""];
        let (mut keys, mut set) = (Keys::default(), KeySet::default());
        texts.iter().for_each(|text| keys.push([Datum::text(*text)].into_iter()));
        for _ in 0..2 {
            assert_eq!(set.number_each(&keys), [0, 1, 2, 1, 3, 4, 5, 3, 6, 5, 0]);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn values_have_the_same_bytes_only_if_they_are_equal(one in datum(), other in datum()) {
            prop_assert_eq!(bytes(&one) == bytes(&other), one == other);
            let both = [bytes(&one), bytes(&other)].concat();
            let rest = &mut both.as_slice();
            prop_assert_eq!((decode(rest), decode(rest)), (one, other));
        }
    }
}
