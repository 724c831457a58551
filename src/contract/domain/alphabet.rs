//! The few characters that stand for all of Unicode in a comparison of patterns.

use std::collections::{BTreeMap, BTreeSet};

use regex_syntax::hir::{Class, Hir, HirKind, Look};

use crate::diagnostics::text::is_unprintable;

/// Sorted ranges of code points, ends included.
type Set = Vec<(u32, u32)>;

/// One character from each group that no pattern and no word tells apart, the most readable first.
pub fn representatives(patterns: &[Hir], words: &[String]) -> Vec<char> {
    let mut sets: BTreeSet<Set> = BTreeSet::new();
    patterns.iter().for_each(|pattern| collect(pattern, &mut sets));
    let mut singles: BTreeSet<char> = words.iter().flat_map(|word| word.chars()).collect();
    sets.retain(|set| match set.as_slice() {
        [(first, last)] if first == last => {
            singles.extend(char::from_u32(*first));
            false
        }
        _ => true,
    });
    // Between two of these, every character is in the same sets. Each ASCII character gets its own turn.
    let edges = sets.iter().flatten().flat_map(|&(first, last)| [first, last + 1]);
    let after_singles = singles.iter().map(|&single| u32::from(single) + 1);
    let starts: BTreeSet<u32> = (0..=0x80).chain([0xe9, 0xe000]).chain(edges).chain(after_singles).collect();
    let mut groups: BTreeMap<Vec<bool>, char> = BTreeMap::new();
    for c in starts.into_iter().filter_map(char::from_u32).filter(|c| !singles.contains(c)) {
        let best = groups.entry(sets.iter().map(|set| contains(set, c.into())).collect()).or_insert(c);
        *best = std::cmp::min_by_key(*best, c, |&c| readability(c));
    }
    let mut alphabet: Vec<char> = groups.into_values().chain(singles).collect();
    alphabet.sort_by_key(|&c| (readability(c), c));
    alphabet
}

/// Lower is better.
pub fn readability(c: char) -> u8 {
    match c {
        'a'..='z' => 0,
        '0'..='9' => 1,
        'A'..='Z' => 2,
        '_' | '-' | '.' | '!' => 3,
        '"' | '\'' | '`' | '\\' | ',' => 5,
        _ if c.is_ascii_graphic() => 4,
        _ if c.is_alphanumeric() => 6,
        ' ' => SPACE,
        _ if is_unprintable(c) || c.is_whitespace() => SPACE + 1,
        _ => 7,
    }
}

/// The [`readability`] of a space. What is worse cannot be printed.
pub const SPACE: u8 = 8;

fn contains(set: &Set, point: u32) -> bool {
    set.get(set.partition_point(|range| range.1 < point)).is_some_and(|range| range.0 <= point)
}

fn collect(hir: &Hir, sets: &mut BTreeSet<Set>) {
    let single = |c: char| vec![(c.into(), c.into())];
    match hir.kind() {
        HirKind::Empty | HirKind::Look(Look::Start | Look::End) => {}
        HirKind::Literal(literal) => sets.extend(String::from_utf8_lossy(&literal.0).chars().map(single)),
        HirKind::Class(Class::Unicode(class)) => {
            sets.insert(class.iter().map(|range| (range.start().into(), range.end().into())).collect());
        }
        HirKind::Class(Class::Bytes(class)) => {
            sets.insert(class.iter().map(|range| (range.start().into(), range.end().into())).collect());
        }
        // A line end or a word boundary tells these apart.
        HirKind::Look(_) => {
            let word = [('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')].map(|(a, z)| (a.into(), z.into()));
            sets.extend([single('\n'), single('\r'), word.into()]);
        }
        HirKind::Repetition(_) | HirKind::Capture(_) | HirKind::Concat(_) | HirKind::Alternation(_) => {
            hir.kind().subs().iter().for_each(|part| collect(part, sets));
        }
    }
}
