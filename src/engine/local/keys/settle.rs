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
use super::store::{FinishedStore, KeyStore, Partition, Side, spill_failed, word};
use crate::data::scan::BatchId;
use crate::diagnostics::error::{Error, Result};

/// However low the memory limit, a worker's table of keys may take this much.
const LEAST_TABLE_BYTES: u64 = 1 << 20;

/// Which keys of a rule fail.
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
            let mut table = KeyTable::default();
            loop {
                let task = next.fetch_add(1, Relaxed);
                let Some(&(rule, question)) = questions.get(task / (2 * SHORT_PARTITIONS)) else { return Ok(()) };
                table.settle(&marks, rule, question, task % (2 * SHORT_PARTITIONS), budget).map_err(spill_failed)?;
            }
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> =
                (1..threads).filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, work).ok()).collect();
            workers.into_iter().fold(work(), |all, worker| {
                all.and(worker.join().unwrap_or_else(|_| Err(Error::internal("internal error while comparing keys"))))
            })
        })?;
        let marked = stored.blocks.iter().zip(marks.bits).filter_map(|(block, bits)| {
            let words: Vec<u64> = bits.into_inner()?.into_iter().map(|word| word.into_inner().to_le()).collect();
            Some(((block.rule, block.batch), BooleanBuffer::new(Buffer::from_vec(words), 0, block.positions)))
        });
        Ok(marked.collect())
    }
}

/// The failing positions of each block, which all the workers set.
struct Marks<'a> {
    stored: &'a FinishedStore,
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

/// A part of a partition's keys, chosen by their hashes: one of `of`, which is a power of two.
#[derive(Clone, Copy)]
struct Share {
    number: u64,
    of: u64,
}

impl Share {
    const WHOLE: Share = Share { number: 0, of: 1 };
    /// Each share costs a pass over the partition, so one this small may exceed the budget and is not split again.
    const FINEST: u64 = 256;

    fn has(self, hash: u64) -> bool {
        (hash >> 32) & (self.of - 1) == self.number
    }

    fn quarters(self) -> [Share; 4] {
        [0, 1, 2, 3].map(|quarter| Share { number: self.number + quarter * self.of, of: self.of * 4 })
    }
}

struct DistinctKey {
    /// Where its bytes are in [`KeyTable::bytes`].
    start: usize,
    length: u32,
    /// Where it was first seen, or [`MARKED`].
    first: Place,
}

impl DistinctKey {
    fn within<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.start..][..self.length as usize]
    }
}

/// The first place of a key that has already been marked.
const MARKED: Place = (u32::MAX, u32::MAX);

/// The distinct keys of one share of a partition. Each worker reuses its own.
#[derive(Default)]
struct KeyTable {
    sieve: Sieve,
    keys: HashTable<DistinctKey>,
    bytes: Vec<u8>,
    hasher: RandomState,
}

impl KeyTable {
    /// Marks the keys of one partition that fail, in a table of about `budget` bytes.
    fn settle(
        &mut self,
        marks: &Marks,
        rule: usize,
        question: Question,
        partition: usize,
        budget: u64,
    ) -> io::Result<()> {
        let checked = marks.stored.partition(rule, Side::Checked, partition, budget)?;
        if checked.size == 0 {
            return Ok(());
        }
        let target = marks.stored.partition(rule, Side::Target, partition, budget)?;
        let is_reference = question == Question::Dangling;
        if !is_reference {
            self.sieve.reset(checked.size / SHORT_RECORD as u64);
            each_key(&checked, &self.hasher, |hash, _, _| self.sieve.add(hash))?;
        }
        // A share is split only once its distinct keys prove too many. The partition's size is no guide, since one
        // key in every row makes it huge and needs one entry.
        let mut shares = vec![Share::WHOLE];
        while let Some(share) = shares.pop() {
            let budget = if share.of < Share::FINEST { budget } else { u64::MAX };
            if !self.fill(if is_reference { &target } else { &checked }, share, question, marks, budget)? {
                shares.extend(share.quarters());
            } else if is_reference {
                each_key(&checked, &self.hasher, |hash, key, place| {
                    if share.has(hash) && self.keys.find(hash, |known| known.within(&self.bytes) == key).is_none() {
                        marks.set(place);
                    }
                })?;
            }
        }
        Ok(())
    }

    /// Enters a share's keys, and marks those that repeat if that is the question. It is false if they did not fit.
    /// What it marked by then still stands, as a later pass over the same keys marks the same places.
    fn fill(
        &mut self,
        partition: &Partition,
        share: Share,
        question: Question,
        marks: &Marks,
        budget: u64,
    ) -> io::Result<bool> {
        let KeyTable { sieve, keys, bytes, hasher } = self;
        keys.clear();
        bytes.clear();
        let (is_reference, mut fits) = (question == Question::Dangling, true);
        each_key(partition, hasher, |hash, key, place| {
            if !fits || !share.has(hash) || !(is_reference || sieve.may_repeat(hash)) {
                return;
            }
            match keys.entry(hash, |known| known.within(bytes) == key, |known| hash_of(hasher, known.within(bytes))) {
                Entry::Vacant(free) => {
                    free.insert(DistinctKey { start: bytes.len(), length: key.len() as u32, first: place });
                    bytes.extend_from_slice(key);
                    // A hash table may be half empty. No split makes a single key smaller.
                    let used = bytes.len() + 2 * keys.len() * size_of::<DistinctKey>();
                    fits = used as u64 <= budget || keys.len() == 1;
                }
                Entry::Occupied(_) if is_reference => {}
                Entry::Occupied(mut known) => {
                    marks.set(place);
                    let first = std::mem::replace(&mut known.get_mut().first, MARKED);
                    if question == Question::Repeated && first != MARKED {
                        marks.set(first);
                    }
                }
            }
        })?;
        Ok(fits)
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
