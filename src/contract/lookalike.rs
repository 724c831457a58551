//! Whether a column that seems absent is there under another name.

use std::collections::{BTreeSet, HashMap};

use super::column::Column;
use crate::diagnostics::text::{squash, words};

/// Up to this many undeclared names, each is tried for a typo. Of more, only the neighbours in sorted order are.
const FEW_NAMES: usize = 200;
const NEIGHBOURS: usize = 6;

/// The undeclared columns, any of which might be a declared one under another name. They are indexed, since a file
/// may have thousands of them beside as many absent ones.
pub struct UndeclaredColumns {
    names: Vec<Name>,
    /// The first name with each squashed form, with each list of words, and with each list once an affix is cut off.
    by_squashed: HashMap<String, usize>,
    by_words: HashMap<Vec<String>, usize>,
    by_stem: HashMap<Vec<String>, usize>,
    /// The names in the order of each of [`Name::sort_keys`].
    sorted: [BTreeSet<(String, usize)>; 2],
}

/// A column's name in the forms in which names are compared.
struct Name {
    written: String,
    squashed: String,
    words: Vec<String>,
}

impl Name {
    fn new(written: &str) -> Self {
        Self { written: written.into(), squashed: squash(written), words: words(written) }
    }

    /// Its words without up to two at either end: `price_usd` has the stem `price`. `id` is too short to be one.
    fn stems(&self) -> impl Iterator<Item = &[String]> {
        let lengths = self.words.len().saturating_sub(2)..=self.words.len();
        lengths
            .flat_map(|length| [&self.words[..length], &self.words[self.words.len() - length..]])
            .filter(|stem| stem.iter().map(String::len).sum::<usize>() > 2)
    }

    /// Its digits and then its letters, forwards and backwards. A typo leaves a long start or a long end as it was.
    fn sort_keys(&self) -> [String; 2] {
        let digits: String = self.squashed.chars().filter(char::is_ascii_digit).collect();
        [format!("{digits} {}", self.squashed), format!("{digits} {}", self.squashed.chars().rev().collect::<String>())]
    }

    /// True for `adress` and `address`, but not `line_1` and `line_2`.
    fn differs_by_a_typo(&self, other: &Name) -> bool {
        let (own, other) = (&self.squashed, &other.squashed);
        let allowed_edits = (own.len().min(other.len()) / 5).min(2);
        own.len() < 200
            && own.len().abs_diff(other.len()) <= allowed_edits
            && own.chars().filter(char::is_ascii_digit).eq(other.chars().filter(char::is_ascii_digit))
            && strsim::osa_distance(own, other) <= allowed_edits
    }
}

impl UndeclaredColumns {
    pub fn new(names: &[String]) -> Self {
        let names: Vec<Name> =
            names.iter().map(|name| Name::new(name)).filter(|name| !name.squashed.is_empty()).collect();
        let (mut by_squashed, mut by_words, mut by_stem) = (HashMap::new(), HashMap::new(), HashMap::new());
        let mut sorted = [BTreeSet::new(), BTreeSet::new()];
        for (at, name) in names.iter().enumerate() {
            by_squashed.entry(name.squashed.clone()).or_insert(at);
            by_words.entry(name.words.clone()).or_insert(at);
            name.stems().for_each(|stem| _ = by_stem.entry(stem.to_vec()).or_insert(at));
            sorted.iter_mut().zip(name.sort_keys()).for_each(|(order, key)| _ = order.insert((key, at)));
        }
        UndeclaredColumns { names, by_squashed, by_words, by_stem, sorted }
    }

    /// The first undeclared column that looks like `column`: one of its other names, or a near name.
    pub fn like(&self, column: &Column) -> Option<&str> {
        let own = Name::new(column.data_name());
        let aliases = column.renamed_from.iter().chain([&column.name]);
        let renamed = aliases.filter_map(|name| self.by_squashed.get(&squash(name)));
        let with_affix = own.stems().filter_map(|stem| self.by_words.get(stem)).chain(self.by_stem.get(&own.words));
        let mistyped = self.near(&own).into_iter().filter(|&at| own.differs_by_a_typo(&self.names[at]));
        renamed.chain(with_affix).copied().chain(mistyped).min().map(|at| self.names[at].written.as_str())
    }

    /// The names that could be a typo of `own`.
    fn near(&self, own: &Name) -> Vec<usize> {
        if self.names.len() <= FEW_NAMES {
            return (0..self.names.len()).collect();
        }
        let neighbours = self.sorted.iter().zip(own.sort_keys()).flat_map(|(order, key)| {
            let before = order.range(..(key.clone(), 0)).rev().take(NEIGHBOURS);
            before.chain(order.range((key, 0)..).take(NEIGHBOURS))
        });
        neighbours.map(|(_, at)| *at).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn affixes_and_typos_look_alike_and_numbered_names_do_not() {
        let cases = [
            ("price", "price_usd", true),
            ("unit_price", "unitPrice", true),
            ("address", "adress", true),
            ("price_usd", "price", true),
            ("country", "ocuntry", true),
            ("id", "order_id", false),
            ("line_1", "line_2", false),
            ("price", "weight", false),
        ];
        for (declared, found, is_like) in cases {
            let column = Column { name: declared.into(), ..Column::default() };
            for others in [0, 10 * FEW_NAMES] {
                let letters =
                    |number: usize| format!("{number:04}").bytes().map(|digit| char::from(digit + 49)).collect();
                let names: Vec<String> = (0..others).map(letters).chain([found.into()]).collect();
                assert_eq!(UndeclaredColumns::new(&names).like(&column), is_like.then_some(found), "{declared}");
            }
        }
    }
}
