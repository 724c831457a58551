//! A set that numbers keys in the order in which they come.

use std::hash::BuildHasher;

use foldhash::quality::RandomState;

use super::keys::{Keys, LONG, as_word, lone_number};
use super::prefetch::{ROWS_AT_ONCE, prefetch};

/// [`KeySet::direct`] may reach so many numbers for each key, which takes about the room that slots would.
const DIRECT_FOR_EACH_KEY: usize = 8;
/// It may always reach this far, which stays in the processor's cache and covers most dates.
const SMALL_DIRECT: usize = 1 << 16;

/// A hash table with linear probing. It is cvc's own because the usual ones cannot [`prefetch`].
#[derive(Default)]
pub struct KeySet {
    pub keys: Keys,
    /// Ids, dates and codes mostly lie close together, so such a key is itself the place of its number here.
    direct: Vec<u32>,
    /// The other keys. There is a power of two of these, of which a quarter or more are free.
    slots: Vec<Slot>,
    used_slots: usize,
    hasher: RandomState,
}

#[derive(Clone, Copy)]
struct Slot {
    digest: u64,
    /// The key's position in [`KeySet::keys`].
    number: usize,
}

const FREE: Slot = Slot { digest: 0, number: usize::MAX };
/// In [`KeySet::direct`]: the key is in a slot, or nowhere.
const NOT_HERE: u32 = u32::MAX;

impl KeySet {
    #[inline]
    pub fn find(&self, key: &[u8]) -> Option<usize> {
        let digest = self.digest(key);
        match self.directly(digest) {
            NOT_HERE if self.slots.is_empty() => None,
            NOT_HERE => self.search(key, digest, self.home(digest)),
            number => Some(number as usize),
        }
    }

    /// Whether the key is new.
    pub fn insert(&mut self, key: &[u8]) -> bool {
        self.reserve(1);
        let (next, digest) = (self.keys.count(), self.digest(key));
        self.directly(digest) == NOT_HERE && self.number_by_search(key, digest, self.home(digest)) == next
    }

    /// The number of each key in turn, which is the next one if the key is new.
    pub fn number_each(&mut self, keys: &Keys) -> Vec<usize> {
        let (mut numbers, mut unknown) = (Vec::with_capacity(keys.count()), Vec::with_capacity(ROWS_AT_ONCE));
        for words in keys.words().chunks(ROWS_AT_ONCE) {
            let first = numbers.len();
            let words = words.iter().copied().map(u64::from_le_bytes);
            if self.direct.len() > SMALL_DIRECT {
                words.clone().filter_map(lone_number).for_each(|place| prefetch(&self.direct, place));
            }
            numbers.extend(words.clone().map(|word| self.directly(word) as usize));
            self.reserve(words.len());
            for position in (first..numbers.len()).filter(|&position| numbers[position] == NOT_HERE as usize) {
                let digest = self.digest(keys.get(position));
                let home = self.home(digest);
                unknown.push((position, digest, home));
                // A search often runs on into the next line of cache.
                prefetch(&self.slots, home);
                prefetch(&self.slots, home + 4);
            }
            for (position, digest, home) in unknown.drain(..) {
                numbers[position] = match self.directly(digest) {
                    NOT_HERE => self.number_by_search(keys.get(position), digest, home),
                    number => number as usize,
                };
            }
        }
        numbers
    }

    /// A short key itself, so that finding it touches only the table. For a long one, a hash that is no short key.
    #[inline(always)]
    fn digest(&self, key: &[u8]) -> u64 {
        as_word(key).map_or_else(|| self.hasher.hash_one(key) | u64::from(LONG), u64::from_le_bytes)
    }

    #[inline(always)]
    fn directly(&self, digest: u64) -> u32 {
        lone_number(digest).and_then(|place| self.direct.get(place)).copied().unwrap_or(NOT_HERE)
    }

    /// The slot at which the search for a digest starts.
    #[inline(always)]
    fn home(&self, digest: u64) -> usize {
        self.hasher.hash_one(digest) as usize & (self.slots.len() - 1)
    }

    #[inline(always)]
    fn search(&self, key: &[u8], digest: u64, home: usize) -> Option<usize> {
        let mut at = home;
        loop {
            let slot = self.slots[at];
            if slot.number == FREE.number {
                return None;
            }
            if slot.digest == digest && (digest as u8 != LONG || self.keys.get(slot.number) == key) {
                return Some(slot.number);
            }
            at = (at + 1) & (self.slots.len() - 1);
        }
    }

    /// The number of a key that [`Self::directly`] does not know.
    #[inline(always)]
    fn number_by_search(&mut self, key: &[u8], digest: u64, home: usize) -> usize {
        self.search(key, digest, home).unwrap_or_else(|| {
            let number = self.keys.count();
            self.keys.push(key);
            self.store(Slot { digest, number }, home);
            number
        })
    }

    /// Enters a key that is nowhere yet.
    #[inline(always)]
    fn store(&mut self, slot: Slot, home: usize) {
        if slot.number < NOT_HERE as usize
            && let Some(entry) = lone_number(slot.digest).and_then(|place| self.direct.get_mut(place))
        {
            return *entry = slot.number as u32;
        }
        let mut at = home;
        while self.slots[at].number != FREE.number {
            at = (at + 1) & (self.slots.len() - 1);
        }
        self.slots[at] = slot;
        self.used_slots += 1;
    }

    /// Makes room for `more` keys.
    fn reserve(&mut self, more: usize) {
        if (self.used_slots + more) * 4 / 3 < self.slots.len() {
            return;
        }
        let old = std::mem::take(&mut self.slots);
        let old = || old.iter().filter(|slot| slot.number != FREE.number);
        let (mut left, reach) = (self.used_slots, SMALL_DIRECT.max(DIRECT_FOR_EACH_KEY * self.keys.count()));
        let near = old().filter(|slot| slot.number < NOT_HERE as usize).filter_map(|slot| lone_number(slot.digest));
        let (count, furthest) = near
            .filter(|&place| place < reach)
            .fold((0, 0), |(count, furthest), place| (count + 1, place.max(furthest)));
        if count > left / 2 {
            self.direct.resize(self.direct.len().max(furthest + 1), NOT_HERE);
            left -= count;
        }
        // A small table is kept emptier, which costs little and makes most searches end at their first slot.
        let needed = (left + more) * 4 / 3 + 1;
        let size = if needed < 1 << 15 { 4 * needed } else { needed }.next_power_of_two();
        (self.slots, self.used_slots) = (vec![FREE; size], 0);
        old().for_each(|slot| self.store(*slot, self.home(slot.digest)));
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
    use std::collections::HashMap;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::contract::sql::Datum;

    /// Numbers that lie close together and far apart, texts of every length, and null.
    fn value() -> impl Strategy<Value = Datum<'static>> {
        prop_oneof![
            12 => (-20..3000i128).prop_map(Datum::Whole),
            2 => (0..100_000i128).prop_map(Datum::Whole),
            3 => "[abc]{0,9}".prop_map(Datum::text),
            1 => Just(Datum::Null),
        ]
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn keys_are_numbered_in_the_order_in_which_they_first_come(
            batches in prop::collection::vec(prop::collection::vec(value(), 0..3000), 1..6),
        ) {
            let (mut set, mut numbers) = (KeySet::default(), HashMap::new());
            for values in &batches {
                let mut keys = Keys::default();
                for value in values {
                    keys.push_values([value.clone()].into_iter());
                    prop_assert_eq!(set.find(keys.get(keys.count() - 1)), numbers.get(value).copied());
                }
                let number = |value| {
                    let next = numbers.len();
                    *numbers.entry(value).or_insert(next)
                };
                prop_assert_eq!(set.number_each(&keys), values.iter().map(number).collect::<Vec<_>>());
            }
            prop_assert!(numbers.len() < 2500 || set.used_slots < numbers.len() / 2, "close numbers stay in slots");
        }
    }
}
