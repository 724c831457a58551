//! The keys that a file's records have, in the order in which a header would list them.

use hashbrown::{HashMap, HashSet};

/// A linked list, since a key that earlier records left out takes its place after its neighbour.
#[derive(Default)]
pub struct KeyOrder {
    /// Each key, with its number in the order of discovery.
    numbers: HashMap<String, usize>,
    first: Option<usize>,
    /// For each key's number, the number of the key that follows it.
    next: Vec<Option<usize>>,
    /// For each key's number, how many records have it.
    uses: Vec<u64>,
    records: u64,
    /// The numbers of the last record's keys.
    last_record: Vec<usize>,
}

impl KeyOrder {
    pub fn count(&self) -> usize {
        self.next.len()
    }

    pub fn contains(&self, key: &str) -> bool {
        self.numbers.contains_key(key)
    }

    pub fn add_record<'a>(&mut self, keys: impl Iterator<Item = &'a str>) {
        self.last_record.clear();
        for key in keys {
            let number = *self.numbers.entry_ref(key).or_insert(self.next.len());
            if number == self.next.len() {
                let link = match self.last_record.last() {
                    Some(&previous) => &mut self.next[previous],
                    None => &mut self.first,
                };
                let follower = Option::replace(link, number);
                self.next.push(follower);
                self.uses.push(0);
            }
            self.last_record.push(number);
        }
        self.repeat_record();
    }

    /// Counts one more record with the keys of the last.
    pub fn repeat_record(&mut self) {
        self.records += 1;
        self.last_record.iter().for_each(|&number| self.uses[number] += 1);
    }

    /// The keys that fewer than one record in a hundred has.
    pub fn rare(&self) -> HashSet<String> {
        let rare = self.numbers.iter().filter(|(_, number)| self.uses[**number] * 100 < self.records);
        rare.map(|(key, _)| key.clone()).collect()
    }

    pub fn into_names(self) -> Vec<String> {
        let mut names = vec![String::new(); self.count()];
        self.numbers.into_iter().for_each(|(name, number)| names[number] = name);
        let order = std::iter::successors(self.first, |&number| self.next[number]);
        order.map(|number| std::mem::take(&mut names[number])).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_key_follows_its_neighbour() {
        let mut order = KeyOrder::default();
        for record in ["b e", "b c d e", "a e f", "f b"] {
            order.add_record(record.split(' '));
        }
        assert_eq!(order.into_names(), ["a", "b", "c", "d", "e", "f"]);
    }
}
