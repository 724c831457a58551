//! How often the common values of a column occur, counted in bounded memory.
//!
//! The counts are exact while there are few distinct values. Beyond that, rare values are dropped and a count may be
//! too low. Batches are merged in row order, so the result never depends on the number of threads.

use std::hash::Hash;

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;
use foldhash::{HashMap, HashMapExt};

use crate::data::values;
use crate::diagnostics::text::shortened;
use crate::engine::outcome::{CountedValue, FailingValues};

/// The most distinct values that one batch counts, and that all of them together keep.
const MOST_IN_A_BATCH: usize = 2048;
const MOST_KEPT: usize = 8192;
/// If no value is more frequent than one in this many when a batch's table fills up, the rest of it is skipped.
const RAREST_OF_INTEREST: u64 = 400;
/// Text of up to this many bytes is held inside its view, which then identifies it.
const INLINE_BYTES: u32 = 12;

#[derive(Debug, Clone, Default)]
pub struct ValueCounts {
    counts: HashMap<String, u64>,
    /// Some values were dropped.
    incomplete: bool,
}

/// The distinct values of a batch, each as a position that has it and a count.
struct Distinct {
    found: Vec<(usize, u64)>,
    incomplete: bool,
}

impl Distinct {
    fn by<Key: Hash + Eq>(chosen: &BooleanBuffer, key: impl Fn(usize) -> Key) -> Self {
        let (mut seen, mut incomplete) = (HashMap::<Key, (usize, u64)>::new(), false);
        for (visited, position) in chosen.set_indices().enumerate() {
            let key = key(position);
            if let Some((_, count)) = seen.get_mut(&key) {
                *count += 1;
            } else if seen.len() < MOST_IN_A_BATCH {
                seen.insert(key, (position, 1));
            } else if !std::mem::replace(&mut incomplete, true)
                && seen.values().all(|(_, count)| count * RAREST_OF_INTEREST < visited as u64)
            {
                break;
            }
        }
        Distinct { found: seen.into_values().filter(|(_, count)| !incomplete || *count > 1).collect(), incomplete }
    }

    /// For keys that are small numbers, which need no hashing.
    fn by_number(chosen: &BooleanBuffer, numbers: usize, number: impl Fn(usize) -> usize) -> Self {
        let mut found = vec![(0, 0); numbers];
        for (start, end) in chosen.set_slices() {
            for position in start..end {
                let entry = &mut found[number(position)];
                *entry = (position, entry.1 + 1);
            }
        }
        found.retain(|(_, count)| *count > 0);
        Distinct { found, incomplete: false }
    }

    /// `None` for a layout whose values can only be told apart by spelling them. No chosen value is null.
    fn of(array: &dyn Array, chosen: &BooleanBuffer) -> Option<Self> {
        Some(match array.data_type() {
            _ if chosen.set_indices().next().is_none() => Distinct { found: Vec::new(), incomplete: false },
            DataType::Boolean => {
                let flags = array.as_boolean();
                Distinct::by_number(chosen, 2, |at| flags.value(at).into())
            }
            DataType::Dictionary(..) => {
                let dictionary = array.as_any_dictionary();
                let keys = dictionary.normalized_keys();
                match dictionary.values().len() {
                    few @ ..=MOST_IN_A_BATCH => Distinct::by_number(chosen, few, |at| keys[at]),
                    _ => Distinct::by(chosen, |at| keys[at]),
                }
            }
            DataType::Utf8View => {
                let texts = array.as_string_view();
                let views = texts.views();
                // The first 32 bits of a view are its length.
                if views.iter().all(|view| *view as u32 <= INLINE_BYTES) {
                    Distinct::by(chosen, |at| views[at])
                } else {
                    Distinct::by(chosen, |at| texts.value(at))
                }
            }
            DataType::Float64 => {
                let floats = array.as_primitive::<arrow_array::types::Float64Type>();
                Distinct::by(chosen, |at| floats.value(at).to_bits())
            }
            _ if values::ticks(array, 0).is_some() => Distinct::by(chosen, |at| values::ticks(array, at)),
            _ => return None,
        })
    }
}

impl ValueCounts {
    /// Counts the chosen values of an array. `spell` gives the text of a position, or `None` to leave it out.
    pub fn of(array: &dyn Array, chosen: &BooleanBuffer, spell: impl Fn(usize) -> Option<String>) -> Self {
        let nulls = array.logical_nulls().map(|nulls| nulls.into_inner());
        let present = nulls.as_ref().map_or_else(|| chosen.clone(), |valid| chosen & valid);
        let Some(mut distinct) = Distinct::of(array, &present) else { return Self::by_spelling(chosen, spell) };
        let absent = chosen ^ &present;
        distinct.found.extend(absent.set_indices().next().map(|first| (first, absent.count_set_bits() as u64)));
        Self::spelt(distinct, spell)
    }

    /// The same for values that are in no one array. It is slower, since it spells each of them.
    pub fn by_spelling(chosen: &BooleanBuffer, spell: impl Fn(usize) -> Option<String>) -> Self {
        Self::spelt(Distinct::by(chosen, &spell), spell)
    }

    fn spelt(distinct: Distinct, spell: impl Fn(usize) -> Option<String>) -> Self {
        let mut counts = HashMap::with_capacity(distinct.found.len());
        for (position, count) in distinct.found {
            if let Some(text) = spell(position) {
                let text = if text.len() > FailingValues::LONGEST_VALUE {
                    shortened(&text, FailingValues::LONGEST_VALUE)
                } else {
                    text
                };
                *counts.entry(text).or_default() += count;
            }
        }
        ValueCounts { counts, incomplete: distinct.incomplete }
    }

    pub fn merge(&mut self, other: ValueCounts) {
        self.incomplete |= other.incomplete;
        for (value, count) in other.counts {
            *self.counts.entry(value).or_default() += count;
        }
        if self.counts.len() > MOST_KEPT {
            self.counts = self.commonest(MOST_KEPT / 4).into_iter().collect();
            self.incomplete = true;
        }
    }

    /// The number of distinct values, if all were counted.
    fn distinct(&self) -> Option<usize> {
        (!self.incomplete).then_some(self.counts.len())
    }

    /// What a report says of failing values, which is nothing unless one of them repeats.
    pub fn summary(&self) -> FailingValues {
        let commonest = self.commonest(FailingValues::MOST_VALUES);
        if commonest.first().is_none_or(|(_, count)| *count < 2) {
            return FailingValues::default();
        }
        let commonest = commonest.into_iter().map(|(value, count)| CountedValue { value, count }).collect();
        FailingValues { commonest, distinct: self.distinct() }
    }

    /// The most frequent first, and those that tie in the order of their text.
    pub fn commonest(&self, most: usize) -> Vec<(String, u64)> {
        let mut all: Vec<(&String, &u64)> = self.counts.iter().collect();
        all.sort_unstable_by_key(|&(value, count)| (std::cmp::Reverse(count), value));
        all.into_iter().take(most).map(|(value, count)| (value.clone(), *count)).collect()
    }
}

#[cfg(test)]
mod tests {
    use arrow_array::StringViewArray;

    use super::*;

    fn count(texts: impl Iterator<Item = String>) -> ValueCounts {
        let array = StringViewArray::from_iter_values(texts);
        ValueCounts::of(&array, &BooleanBuffer::new_set(array.len()), |at| Some(array.value(at).into()))
    }

    #[test]
    fn few_values_are_counted_exactly() {
        let mut counts = count(["b", "a", "b"].map(String::from).into_iter());
        counts.merge(count(["a", "a text too long for a view", "a"].map(String::from).into_iter()));
        assert_eq!(counts.commonest(2), [("a".into(), 3), ("b".into(), 2)]);
        assert_eq!(counts.distinct(), Some(3));
    }

    #[test]
    fn a_common_value_is_counted_among_any_number_of_rare_ones() {
        let mut counts = ValueCounts::default();
        for batch in 0..8 {
            let text =
                |row: usize| if row.is_multiple_of(10) { "unknown".into() } else { format!("{batch}-{}", row / 2) };
            counts.merge(count((0..10_000).map(text)));
        }
        assert_eq!(counts.commonest(1), [("unknown".into(), 8_000)]);
        assert_eq!(counts.distinct(), None);
        assert!(counts.counts.len() <= MOST_KEPT);
    }
}
