//! A promise as people write it: a value, and then words of guidance, as in `24 hours; when late, use the last day`.

use std::sync::LazyLock;

use regex::Regex;

/// What may stand before and after a value without changing it: `within 24 hours`, `3 months minimum`.
pub struct Filler {
    before: &'static [&'static str],
    after: &'static [&'static str],
}

pub const AT_MOST: Filler = Filler {
    before: &[
        "within",
        "at most",
        "no more than",
        "no older than",
        "less than",
        "under",
        "maximum",
        "max",
        "<=",
        "<",
        "≤",
    ],
    after: &["old", "at most", "or less", "maximum", "max"],
};

pub const AT_LEAST: Filler = Filler {
    before: &["at least", "minimum", "min", ">=", "≥"],
    after: &["notice", "at least", "or more", "minimum", "min", "before removal", "in advance"],
};

/// A length of time that `parse` reads, and the guidance after it.
pub fn period<'a>(text: &'a str, filler: &Filler, parse: impl Fn(&str) -> Option<i128>) -> Option<(i128, &'a str)> {
    /// No length of time has more words than this.
    const LONGEST: usize = 12;
    let text = without(text.trim(), filler.before).trim_start();
    let word_ends = text.match_indices(|c: char| !c.is_alphanumeric()).map(|(end, _)| end).chain([text.len()]);
    let ends: Vec<usize> = word_ends.take(LONGEST).collect();
    let (nanos, end) = ends.into_iter().rev().find_map(|end| {
        let value = text[..end].trim_end_matches([' ', ',']);
        Some((parse(value)?, value.len()))
    })?;
    Some((nanos, guidance(without(text[end..].trim_start(), filler.after))?))
}

/// The least and the greatest number of rows, and the guidance after them.
pub fn rows(text: &str) -> Option<(Option<u64>, Option<u64>, &str)> {
    static RANGE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let number = r"\d{1,3}(?:[,_ ]\d{3})+|\d+";
        let range = format!(r"(?:between |from )?(?<low>{number}) ?(?:to|and|-|–|\.\.) ?(?<high>{number})");
        let open = format!(r"(?:at least|>=|≥) ?(?<least>{number})|(?:at most|up to|<=|≤) ?(?<most>{number})");
        let exact = format!(r"exactly (?<exact>{number})");
        let unit = r"(?:rows?|records?)(?: (?:per|a|each) (?:day|delivery|file|batch|load|run|partition))?";
        Regex::new(&format!(r"(?i)^(?:{range}|{open}|{exact}) {unit}\b")).ok()
    });
    let text = text.trim();
    let found = RANGE.as_ref()?.captures(text)?;
    let count = |names: [&str; 3]| {
        let digits = names.into_iter().find_map(|name| found.name(name))?.as_str().replace([',', '_', ' '], "");
        Some(digits.parse::<u64>())
    };
    let (least, most) = (count(["low", "least", "exact"]), count(["high", "most", "exact"]));
    Some((least.transpose().ok()?, most.transpose().ok()?, guidance(&text[found.get(0)?.end()..])?))
}

/// What follows a value, if it is set off from it. Words that run on may change the value, as in `2 days after month end`.
fn guidance(rest: &str) -> Option<&str> {
    const MARKS: [char; 7] = [';', ',', '.', ':', '-', '–', '—'];
    let rest = rest.trim();
    let opens_a_clause = without(rest, &["when", "if", "else", "otherwise"]).len() < rest.len();
    let is_set_off = rest.is_empty() || rest.starts_with(MARKS) || rest.starts_with('(') || opens_a_clause;
    is_set_off.then(|| rest.trim_start_matches(MARKS).trim_start())
}

/// `text` without the first of `starts` that it opens with, as whole words in any letter case.
fn without<'a>(text: &'a str, starts: &[&str]) -> &'a str {
    let rest = |start: &&str| {
        let (head, rest) = text.split_at_checked(start.len())?;
        let splits_a_word = head.ends_with(char::is_alphabetic) && rest.starts_with(char::is_alphabetic);
        (head.eq_ignore_ascii_case(start) && !splits_a_word).then_some(rest)
    };
    starts.iter().find_map(rest).unwrap_or(text)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::duration::{self, HOUR};

    #[test]
    fn a_period_is_read_only_where_the_words_after_it_cannot_change_it() {
        for (text, expected) in [
            ("24 hours; when late, wait", Some((24, "when late, wait"))),
            ("Within 1 day, 2 hours. Then page us", Some((26, "Then page us"))),
            ("< 6h (see the runbook)", Some((6, "(see the runbook)"))),
            ("2 days old", Some((48, ""))),
            ("3 hours if the feed is up", Some((3, "if the feed is up"))),
            ("2 days after month end", None),
            ("24hs", None),
            ("by the next morning", None),
        ] {
            let found = period(text, &AT_MOST, duration::parse).map(|(nanos, guidance)| (nanos / HOUR, guidance));
            assert_eq!(found, expected, "{text}");
        }
    }

    #[test]
    fn a_range_of_rows_may_be_open_or_have_separators() {
        for (text, expected) in [
            ("1000 to 5000 rows", Some((Some(1000), Some(5000), ""))),
            (
                "Between 1,000 and 5,000 rows per day; fewer on Sundays",
                Some((Some(1000), Some(5000), "fewer on Sundays")),
            ),
            ("at least 1 row", Some((Some(1), None, ""))),
            ("up to 9 records.", Some((None, Some(9), ""))),
            ("1 to 5 rows per customer", None),
            ("about 100 rows", None),
            ("at least 99999999999999999999 rows", None),
        ] {
            assert_eq!(rows(text), expected, "{text}");
        }
    }
}
