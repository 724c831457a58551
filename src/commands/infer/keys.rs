//! Likely keys: columns that are named like one, and that no two rows share.

use std::hash::{BuildHasher, Hash, Hasher};

use arrow_array::Array;
use hashbrown::HashSet;

use crate::contract::{Table, Type};
use crate::data::{Batch, values};
use crate::diagnostics::text::words;

/// The hashes that all candidates may hold together, which is about 150 MB.
const MOST_HASHES: usize = 12_000_000;

/// With fewer rows, being unique is no evidence for anything but a column named as an id.
const FEWEST_ROWS: u64 = 30;

struct Candidate {
    columns: Vec<usize>,
    is_named_so: bool,
    /// A collision only loses a key; it cannot invent one.
    seen: HashSet<u64>,
}

/// The candidates that still stand, the likeliest first.
pub struct Keys {
    candidates: Vec<Candidate>,
    /// The likeliest one that was unique for as long as there was room to tell.
    pub unproven: Option<Vec<usize>>,
}

pub fn is_identifier(name: &str) -> bool {
    let endings = ["id", "key", "pk", "uuid", "guid", "no", "nr", "num", "number", "sku", "ref"];
    words(name).last().is_some_and(|last| endings.contains(&last.as_str()))
}

impl Keys {
    pub fn new(table: &Table) -> Self {
        let columns = &table.columns;
        let is_discrete = |at: &usize| matches!(columns[*at].domain.ty, Type::String | Type::Integer { .. });
        let is_temporal = |at: &usize| matches!(columns[*at].domain.ty, Type::Date | Type::Timestamp);
        let mut named: Vec<usize> =
            (0..columns.len()).filter(is_discrete).filter(|&at| is_identifier(&columns[at].name)).collect();
        named.sort_by_key(|&at| !columns[at].name.eq_ignore_ascii_case("id"));
        let first = Some(0).filter(|at| (is_discrete(at) || is_temporal(at)) && !named.contains(at));
        let singles = named.iter().take(4).map(|&at| (vec![at], true)).chain(first.map(|at| (vec![at], false)));
        let leading: Vec<usize> = (0..columns.len().min(3)).filter(|at| is_discrete(at) || is_temporal(at)).collect();
        let can_pair = |at: &usize| {
            named.contains(at) || is_temporal(at) || words(&columns[*at].name).iter().any(|word| word == "line")
        };
        let pairs = leading
            .iter()
            .flat_map(|one| leading.iter().filter(move |other| one < *other).map(move |other| [*one, *other]));
        let pairs = pairs.filter(|pair| can_pair(&pair[1]) || is_temporal(&pair[0])).map(|pair| (pair.to_vec(), false));
        let candidates =
            singles.chain(pairs).map(|(columns, is_named_so)| Candidate { columns, is_named_so, seen: HashSet::new() });
        Keys { candidates: candidates.collect(), unproven: None }
    }

    pub fn see(&mut self, batch: &Batch) {
        self.candidates.retain_mut(|candidate| {
            let arrays: Option<Vec<_>> = candidate.columns.iter().map(|&at| batch.columns[at].as_ref()).collect();
            let Some(arrays) = arrays.filter(|arrays| arrays.iter().all(|array| array.logical_null_count() == 0))
            else {
                return false;
            };
            let hash = |row: usize| {
                let mut hasher = foldhash::quality::FixedState::default().build_hasher();
                for array in &arrays {
                    // Files may store one instant in different units, so only integers go by their ticks.
                    match array.data_type().is_integer() {
                        true => values::ticks(array, row).hash(&mut hasher),
                        false => values::value(array, row).map(|value| value.to_string()).hash(&mut hasher),
                    }
                }
                hasher.finish()
            };
            // In a loop of their own, the inserts wait for memory side by side, which matters once the set outgrows the cache.
            let hashes: Vec<u64> = (0..batch.rows()).map(hash).collect();
            hashes.into_iter().all(|hash| candidate.seen.insert(hash))
        });
        while self.candidates.iter().map(|candidate| candidate.seen.len()).sum::<usize>() > MOST_HASHES {
            self.unproven = self.candidates.pop().map(|candidate| candidate.columns);
        }
    }

    pub fn primary(&self, rows: u64) -> Option<&[usize]> {
        let is_credible = |candidate: &&Candidate| rows >= if candidate.is_named_so { 2 } else { FEWEST_ROWS };
        self.candidates.iter().find(is_credible).map(|candidate| candidate.columns.as_slice())
    }

    pub fn is_unique(&self, column: usize) -> bool {
        self.candidates.iter().any(|candidate| candidate.columns == [column])
    }
}
