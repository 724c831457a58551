//! Finds the keys that repeat or refer to nothing, one partition at a time, on all cores.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::io;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use arrow_buffer::{BooleanBuffer, Buffer};
use foldhash::quality::RandomState;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::encode::{LONG_HEADER, SHORT_PARTITIONS, SHORT_RECORD};
use super::store::{KeyStore, Partition, Side, Stored, spill_failed, word};
use crate::data::scan::BatchId;
use crate::diagnostics::error::{Error, Result};

/// However low the limit, a table may take this much.
const LEAST_TABLE_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// Every copy of a repeated key.
    Repeated,
    /// Every copy but one.
    Surplus,
    /// Every key that the target lacks.
    Dangling,
}

/// For each rule and batch that has any, the positions that fail.
pub type KeyFailures = BTreeMap<(usize, BatchId), BooleanBuffer>;

/// A block and a position in it.
type Place = (u32, u32);

impl KeyStore {
    pub fn settle(self, questions: &[(usize, Question)], threads: usize) -> Result<KeyFailures> {
        let stored = self.finish();
        let marks = Marks { stored: &stored, bits: stored.blocks.iter().map(|_| OnceLock::new()).collect() };
        let (next, budget) = (AtomicUsize::new(0), (stored.limit / 4 / threads as u64).max(LEAST_TABLE_BYTES));
        let work = || {
            let mut seen = Seen::default();
            loop {
                let task = next.fetch_add(1, Relaxed);
                let Some(&(rule, question)) = questions.get(task / (2 * SHORT_PARTITIONS)) else { return Ok(()) };
                seen.settle(&marks, rule, question, task % (2 * SHORT_PARTITIONS), budget).map_err(spill_failed)?;
            }
        };
        std::thread::scope(|scope| {
            let helpers: Vec<_> =
                (1..threads).filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
            helpers.into_iter().fold(work(), |all, helper| {
                all.and(helper.join().unwrap_or_else(|_| Err(Error::engine("internal error while comparing keys"))))
            })
        })?;
        let marked = stored.blocks.iter().zip(marks.bits).filter_map(|(block, bits)| {
            let words: Vec<u64> = bits.into_inner()?.into_iter().map(|word| word.into_inner().to_le()).collect();
            Some(((block.rule, block.batch), BooleanBuffer::new(Buffer::from_vec(words), 0, block.positions)))
        });
        Ok(marked.collect())
    }
}

struct Marks<'a> {
    stored: &'a Stored,
    bits: Vec<OnceLock<Vec<AtomicU64>>>,
}

impl Marks<'_> {
    fn set(&self, (block, position): Place) {
        let words = self.bits[block as usize].get_or_init(|| {
            (0..self.stored.blocks[block as usize].positions.div_ceil(64)).map(|_| AtomicU64::new(0)).collect()
        });
        words[position as usize / 64].fetch_or(1 << (position % 64), Relaxed);
    }
}

/// Which hashes come up more than once, roughly: two bits for each slot, seen and seen again. It fits in
/// cache where a table of the keys would not, and rules out most keys as repeats. It only ever errs by
/// letting a key through to the table.
#[derive(Default)]
struct Sieve {
    words: Vec<u64>,
}

impl Sieve {
    fn reset(&mut self, keys: u64) {
        self.words.clear();
        self.words.resize((keys / 4).clamp(1, 1 << 20).next_power_of_two() as usize, 0);
    }

    #[inline]
    fn slot(&self, hash: u64) -> (usize, u64) {
        ((hash >> 5) as usize & (self.words.len() - 1), 1 << (2 * (hash & 31)))
    }

    #[inline]
    fn add(&mut self, hash: u64) {
        let (word, seen) = self.slot(hash);
        self.words[word] |= seen | (self.words[word] & seen) << 1;
    }

    #[inline]
    fn may_repeat(&self, hash: u64) -> bool {
        let (word, seen) = self.slot(hash);
        self.words[word] & seen << 1 != 0
    }
}

/// The distinct keys of one partition, each with the first place where it was seen.
#[derive(Default)]
struct Seen {
    sieve: Sieve,
    /// Where a key is in `keys`, and its length.
    table: HashTable<(usize, u32, Place)>,
    keys: Vec<u8>,
    hasher: RandomState,
}

/// The first place of a key that has already been marked.
const MARKED: Place = (u32::MAX, u32::MAX);

impl Seen {
    fn settle(
        &mut self,
        marks: &Marks,
        rule: usize,
        question: Question,
        partition: usize,
        budget: u64,
    ) -> io::Result<()> {
        let Seen { sieve, table, keys, hasher } = self;
        let checked = marks.stored.partition(rule, Side::Checked, partition, budget)?;
        if checked.size == 0 {
            return Ok(());
        }
        let target = marks.stored.partition(rule, Side::Target, partition, budget)?;
        let is_reference = question == Question::Dangling;
        if !is_reference {
            sieve.reset(checked.size / SHORT_RECORD as u64);
            each_key(&checked, hasher, |hash, _, _| sieve.add(hash))?;
        }
        // A partition too large for its table is read several times, for a share of its keys each time.
        let kept = if is_reference { &target } else { &checked };
        let rounds = (kept.size * 4).div_ceil(budget).clamp(1, 256).next_power_of_two();
        for round in 0..rounds {
            table.clear();
            keys.clear();
            let is_mine = |hash: u64| (hash >> 32) & (rounds - 1) == round;
            each_key(kept, hasher, |hash, key, place| {
                if !is_mine(hash) || !(is_reference || sieve.may_repeat(hash)) {
                    return;
                }
                let known = |entry: &(usize, u32, Place)| &keys[entry.0..][..entry.1 as usize];
                match table.entry(hash, |entry| known(entry) == key, |entry| hash_of(hasher, known(entry))) {
                    Entry::Vacant(free) => {
                        free.insert((keys.len(), key.len() as u32, place));
                        keys.extend_from_slice(key);
                    }
                    Entry::Occupied(_) if is_reference => {}
                    Entry::Occupied(mut seen) => {
                        marks.set(place);
                        let first = std::mem::replace(&mut seen.get_mut().2, MARKED);
                        if question == Question::Repeated && first != MARKED {
                            marks.set(first);
                        }
                    }
                }
            })?;
            if is_reference {
                each_key(&checked, hasher, |hash, key, place| {
                    if is_mine(hash) && table.find(hash, |entry| keys[entry.0..][..entry.1 as usize] == *key).is_none()
                    {
                        marks.set(place);
                    }
                })?;
            }
        }
        Ok(())
    }
}

#[inline]
fn hash_of(hasher: &RandomState, key: &[u8]) -> u64 {
    <[u8; 8]>::try_from(key).map_or_else(|_| hasher.hash_one(key), |word| hasher.hash_one(u64::from_le_bytes(word)))
}

/// Calls `visit` with the hash, the bytes and the place of each key.
#[inline]
fn each_key(partition: &Partition, hasher: &RandomState, mut visit: impl FnMut(u64, &[u8], Place)) -> io::Result<()> {
    partition.each(|block, mut records| {
        if partition.number < SHORT_PARTITIONS {
            for record in records.as_chunks::<SHORT_RECORD>().0 {
                visit(hash_of(hasher, &record[..8]), &record[..8], (block, word(&record[8..])));
            }
            return;
        }
        while !records.is_empty() {
            let (key, rest) = records[LONG_HEADER..].split_at(word(records) as usize);
            visit(hash_of(hasher, key), key, (block, word(&records[4..])));
            records = rest;
        }
    })
}
