//! Which old column each new one is.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::contract::{Column, sql};
use crate::diagnostics::text::{squash, words};

/// Past this many pairs, names are not compared with each other one by one.
const MOST_COMPARISONS: usize = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Id,
    RenamedFrom,
    Name,
    /// Nothing says so, but the two are alike.
    Guess,
}

pub struct Pairing {
    /// For each new column, its position among the old ones.
    pub sources: Vec<Option<(usize, Link)>>,
    taken: Vec<bool>,
}

impl Pairing {
    pub fn new(old: &[Column], new: &[Column], follows_renames: bool) -> Self {
        let mut pairing = Pairing { sources: vec![None; new.len()], taken: vec![false; old.len()] };
        if follows_renames {
            pairing.by_key(old, new, Link::Id, |column| column.id.clone());
            pairing.by_declaration(old, new);
            pairing.by_key(old, new, Link::Name, |column| Some(column.name.clone()));
        }
        pairing.by_key(old, new, Link::Name, |column| Some(column.data_name().to_owned()));
        if follows_renames {
            pairing.by_likeness(old, new);
        }
        pairing
    }

    /// The places of the old columns that are no new one's source.
    pub fn gone(&self) -> impl Iterator<Item = usize> {
        (0..self.taken.len()).filter(|&position| !self.taken[position])
    }

    /// The names of the columns that went, unless they are too many to compare with each one that arrived.
    pub fn suspects(&self, old: &[Column]) -> Vec<String> {
        let affordable = self.gone().count() * self.arrived().count() <= MOST_COMPARISONS;
        self.gone().filter(|_| affordable).map(|position| old[position].data_name().to_owned()).collect()
    }

    fn arrived(&self) -> impl Iterator<Item = usize> {
        (0..self.sources.len()).filter(|&position| self.sources[position].is_none())
    }

    fn link(&mut self, from: usize, to: usize, link: Link) {
        if !self.taken[from] && self.sources[to].is_none() {
            (self.taken[from], self.sources[to]) = (true, Some((from, link)));
        }
    }

    /// Links the columns that are alone, on each side, in having their key.
    fn by_key(&mut self, old: &[Column], new: &[Column], link: Link, key: impl Fn(&Column) -> Option<String>) {
        let mut groups: HashMap<String, (Vec<usize>, Vec<usize>)> = HashMap::new();
        for (key, position) in self.gone().filter_map(|position| Some((key(&old[position])?, position))) {
            groups.entry(key).or_default().0.push(position);
        }
        for (key, position) in self.arrived().filter_map(|position| Some((key(&new[position])?, position))) {
            groups.entry(key).or_default().1.push(position);
        }
        for (gone, arrived) in groups.values() {
            if let (&[from], &[to]) = (gone.as_slice(), arrived.as_slice())
                && (link != Link::Guess || may_be_one(&old[from], &new[to]))
            {
                self.link(from, to, link);
            }
        }
    }

    fn by_declaration(&mut self, old: &[Column], new: &[Column]) {
        let positions: HashMap<&str, usize> = old
            .iter()
            .enumerate()
            .flat_map(|(position, column)| [(column.data_name(), position), (&column.name, position)])
            .collect();
        // A `renamed_from` that the old version of the column already had is about an earlier rename.
        let claim = |column: &Column| {
            let known = positions.get(column.name.as_str()).map_or(&[][..], |&position| &old[position].renamed_from);
            let fresh = column.renamed_from.iter().rev().filter(|name| **name != column.name && !known.contains(name));
            fresh.filter_map(|name| positions.get(name.as_str()).copied()).next()
        };
        // A column that stays under its own name was copied, not renamed.
        let staying: BTreeSet<&str> = self
            .arrived()
            .map(|position| &new[position])
            .filter(|column| claim(column).is_none())
            .map(|column| column.name.as_str())
            .collect();
        // A column that both versions have is itself, unless another takes its place: it ends a dual write.
        let claimed: BTreeSet<usize> = new.iter().filter_map(claim).collect();
        let is_itself = |column: &Column| positions.get(column.name.as_str()).is_some_and(|own| !claimed.contains(own));
        for (to, column) in new.iter().enumerate().filter(|(_, column)| !is_itself(column)) {
            if let Some(from) = claim(column).filter(|&from| !staying.contains(old[from].name.as_str())) {
                self.link(from, to, Link::RenamedFrom);
            }
        }
    }

    fn by_likeness(&mut self, old: &[Column], new: &[Column]) {
        if self.gone().next().is_none() || self.arrived().next().is_none() {
            return;
        }
        self.by_key(old, new, Link::Guess, |column| Some(format!("{} {}", column.domain.ty, squash(&column.name))));
        self.by_key(old, new, Link::Guess, |column| Some(shape(column) + column.description.as_ref()?));
        let (gone, arrived): (Vec<usize>, Vec<usize>) = (self.gone().collect(), self.arrived().collect());
        if gone.len() * arrived.len() <= MOST_COMPARISONS {
            let pairs = gone.iter().flat_map(|&from| arrived.iter().map(move |&to| (from, to)));
            let related: Vec<_> = pairs.filter(|&(from, to)| is_related(&old[from], &new[to])).collect();
            let mut rivals: BTreeMap<(bool, usize), usize> = BTreeMap::new();
            for end in related.iter().flat_map(|&(from, to)| [(false, from), (true, to)]) {
                *rivals.entry(end).or_default() += 1;
            }
            for (from, to) in
                related.into_iter().filter(|&(from, to)| rivals[&(false, from)] + rivals[&(true, to)] == 2)
            {
                self.link(from, to, Link::Guess);
            }
        }
        // A deprecated column was announced to go, and a type with no rules is too common, to tell of a rename.
        let is_telling = |column: &Column| column.deprecated.is_none() && has_rules(column);
        let mut by_shape = Pairing { sources: self.sources.clone(), taken: self.taken.clone() };
        by_shape.by_key(old, new, Link::Guess, |column| is_telling(column).then(|| shape(column)));
        for (to, source) in by_shape.sources.into_iter().enumerate() {
            if let Some((from, link)) = source.filter(|(from, _)| !are_described_apart(&old[*from], &new[to])) {
                self.link(from, to, link);
            }
        }
    }
}

/// Two ids say that these are two columns, and so does `migrate: "NULL"`.
fn may_be_one(old: &Column, new: &Column) -> bool {
    (old.id.is_none() || new.id.is_none()) && !is_left_empty(new)
}

/// Whether the column is declared to take no value from the old version.
pub fn is_left_empty(column: &Column) -> bool {
    column.migrate.as_ref().is_some_and(|text| sql::same_words(text, "NULL"))
}

/// Of one type, and one name has all the words of the other, as `price` and `price_usd`.
fn is_related(old: &Column, new: &Column) -> bool {
    let words = |name: &str| name.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect::<BTreeSet<_>>();
    old.domain.ty == new.domain.ty && may_be_one(old, new) && {
        let (old, new) = (words(&old.name), words(&new.name));
        old.is_subset(&new) || new.is_subset(&old)
    }
}

fn has_rules(column: &Column) -> bool {
    !column.may_be_absent()
        || column.unique
        || column.default.is_some()
        || !column.domain.rules().is_empty()
        || !column.fields.is_empty()
}

/// Both have a description, and the two share no word of any weight.
fn are_described_apart(old: &Column, new: &Column) -> bool {
    let long_words = |text: &String| words(text).into_iter().filter(|word| word.len() > 3).collect::<BTreeSet<_>>();
    let descriptions = old.description.as_ref().zip(new.description.as_ref());
    descriptions.is_some_and(|(old, new)| old != new && long_words(old).is_disjoint(&long_words(new)))
}

/// All that validation sees of a column, apart from its name.
fn shape(column: &Column) -> String {
    let rules: Vec<String> = column.domain.rules().iter().map(|rule| rule.describe()).collect();
    let inside: Vec<String> = column.children().map(|(_, child)| format!("{} {}", child.name, shape(child))).collect();
    let default = column.default.as_ref().map(|default| &default.text);
    let guarantees = (column.nullable, column.may_be_absent(), column.unique, default);
    format!("{} {guarantees:?} ({}) ({})", column.domain.ty, rules.join("\0"), inside.join("\0"))
}
