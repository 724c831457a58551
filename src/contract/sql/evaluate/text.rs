//! Functions of text. Positions and lengths count characters.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use super::{Constant, Fault, Operation, Outcome};
use crate::contract::sql::{Datum, Function};

/// Padding and replacing can multiply a text's length, and could otherwise take all the memory.
const MAX_TEXT_BYTES: usize = 16 << 20;

pub(super) fn call<'a>(operation: &Operation, function: Function, values: &[Datum<'a>]) -> Outcome<'a> {
    let count = |number: usize| Ok(Datum::Whole(number as i128));
    let text = match &values[0] {
        Datum::Text(text) => text,
        Datum::Binary(bytes) => return count(bytes.len()),
        _ => return Err(Fault::WrongOperand),
    };
    let other = |position: usize| values.get(position).and_then(Datum::as_text).ok_or(Fault::WrongOperand);
    let number = |position: usize| values.get(position).and_then(Datum::as_whole).ok_or(Fault::WrongOperand);
    let length = || text.chars().count() as i128;
    let regex = || if let Constant::Regex(regex) = &operation.constant { Ok(regex) } else { Err(Fault::WrongOperand) };
    match function {
        Function::Append => join(values, ""),
        Function::Length => Ok(Datum::Whole(length())),
        Function::OctetLength => count(text.len()),
        Function::Lower if text.is_ascii() => Ok(Datum::text(text.to_ascii_lowercase())),
        Function::Upper if text.is_ascii() => Ok(Datum::text(text.to_ascii_uppercase())),
        Function::Lower => Ok(Datum::text(text.chars().filter_map(|c| c.to_lowercase().next()).collect::<String>())),
        Function::Upper => Ok(Datum::text(text.chars().map(upper_case).collect::<String>())),
        Function::Trim | Function::LeftTrim | Function::RightTrim => {
            let unwanted = other(1)?;
            Ok(part_of(text, |text| match function {
                Function::LeftTrim => text.trim_start_matches(|c| unwanted.contains(c)),
                Function::RightTrim => text.trim_end_matches(|c| unwanted.contains(c)),
                _ => text.trim_matches(|c| unwanted.contains(c)),
            }))
        }
        Function::Left => {
            let wanted = number(1)?;
            Ok(characters(text, 0, if wanted < 0 { length() + wanted } else { wanted }))
        }
        Function::Right => {
            let wanted = number(1)?;
            Ok(characters(text, if wanted < 0 { -wanted } else { length() - wanted }, i128::MAX))
        }
        Function::Substring => {
            let start = number(1)?;
            let start = if start < 0 { length() + start } else { start - 1 };
            let end = values.get(2).and_then(Datum::as_whole).map_or(i128::MAX, |wanted| start.saturating_add(wanted));
            Ok(characters(text, start.min(end), start.max(end)))
        }
        Function::LeftPad | Function::RightPad => {
            let (wanted, filling) = (number(1)?, other(2)?);
            if wanted <= length() {
                return Ok(characters(text, 0, wanted));
            }
            if filling.is_empty() {
                return Err(Fault::NoPadding);
            }
            let missing = usize::try_from(wanted - length()).ok().filter(|missing| *missing <= MAX_TEXT_BYTES);
            let padding: String = filling.chars().cycle().take(missing.ok_or(Fault::TextTooLong)?).collect();
            Ok(Datum::text(if function == Function::LeftPad { padding + text } else { format!("{text}{padding}") }))
        }
        Function::Replace => {
            let (old, new) = (other(1)?, other(2)?);
            if old.is_empty() {
                return Ok(values[0].clone());
            }
            if new.len() > old.len() && text.matches(old).count().saturating_mul(new.len()) > MAX_TEXT_BYTES {
                return Err(Fault::TextTooLong);
            }
            Ok(Datum::text(text.replace(old, new)))
        }
        Function::Reverse => Ok(Datum::text(text.chars().rev().collect::<String>())),
        Function::SplitPart => {
            let parts = split(text, other(1)?);
            let part = super::lists::index(number(2)?, parts.len()).map_or("", |index| parts[index]);
            Ok(Datum::text(part.to_owned()))
        }
        Function::Split => {
            Ok(Datum::Items(split(text, other(1)?).into_iter().map(|part| Datum::text(part.to_owned())).collect()))
        }
        Function::Position => count(text.find(other(1)?).map_or(0, |at| text[..at].chars().count() + 1)),
        Function::StartsWith => Ok(Datum::Boolean(text.starts_with(other(1)?))),
        Function::EndsWith => Ok(Datum::Boolean(text.ends_with(other(1)?))),
        Function::Like => {
            let escape = other(2).ok().and_then(|escape| escape.chars().next());
            Ok(Datum::Boolean(is_like(text, other(1)?, escape)))
        }
        Function::Matches => Ok(Datum::Boolean(regex()?.is_match(text))),
        Function::Extract => {
            let group = usize::try_from(number(2)?).map_err(|_| Fault::WrongOperand)?;
            let found = regex()?.captures(text).and_then(|groups| groups.get(group));
            Ok(Datum::text(found.map_or("", |found| found.as_str()).to_owned()))
        }
        Function::ReplaceMatch => {
            let (new, replaces_all) = (other(2)?, values[3] == Datum::Boolean(true));
            if replaces_all && regex()?.find_iter(text).count().saturating_mul(new.len()) > MAX_TEXT_BYTES {
                return Err(Fault::TextTooLong);
            }
            // A limit of 0 is none.
            Ok(Datum::text(regex()?.replacen(text, usize::from(!replaces_all), new).into_owned()))
        }
        Function::Normalize => Ok(Datum::text(match other(1)? {
            "NFD" => text.nfd().collect::<String>(),
            "NFKC" => text.nfkc().collect(),
            "NFKD" => text.nfkd().collect(),
            _ => text.nfc().collect(),
        })),
        _ => Err(Fault::WrongOperand),
    }
}

/// Nulls are left out.
pub(super) fn join<'a>(parts: &[Datum], separator: &str) -> Outcome<'a> {
    Ok(Datum::text(parts.iter().filter_map(Datum::as_text).collect::<Vec<_>>().join(separator)))
}

/// A change of case keeps the number of characters, as it does in DuckDB.
fn upper_case(letter: char) -> char {
    let mut upper = letter.to_uppercase();
    match (letter, upper.len()) {
        ('ß', _) => 'ẞ',
        (_, 1) => upper.next().unwrap_or(letter),
        _ => letter,
    }
}

/// A part of borrowed text stays borrowed.
fn part_of<'a>(text: &Cow<'a, str>, part: impl Fn(&str) -> &str) -> Datum<'a> {
    match text {
        Cow::Borrowed(text) => Datum::text(part(text)),
        Cow::Owned(text) => Datum::text(part(text).to_owned()),
    }
}

/// The characters from `start` up to `end`, counted from 0. Either may lie outside the text.
fn characters<'a>(text: &Cow<'a, str>, start: i128, end: i128) -> Datum<'a> {
    part_of(text, |text| {
        let offset = |position: i128| {
            let position = usize::try_from(position.max(0)).unwrap_or(usize::MAX);
            text.char_indices().nth(position).map_or(text.len(), |(offset, _)| offset)
        };
        &text[offset(start)..offset(end.max(start))]
    })
}

/// An empty separator splits between all characters.
fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    text.split(separator).filter(|part| !separator.is_empty() || !part.is_empty()).collect()
}

/// On a mismatch only the last `%` takes one more character, which keeps the time within text × pattern.
fn is_like(text: &str, pattern: &str, escape: Option<char>) -> bool {
    let (mut text, mut pattern) = (text.chars(), pattern.chars());
    let mut last_wildcard = None;
    loop {
        let matches = match pattern.next() {
            None if text.as_str().is_empty() => return true,
            None => false,
            wanted if wanted == escape => pattern.next().is_some_and(|wanted| text.next() == Some(wanted)),
            Some('%') => {
                last_wildcard = Some((text.clone(), pattern.clone()));
                true
            }
            Some('_') => text.next().is_some(),
            wanted => text.next() == wanted,
        };
        if !matches {
            let Some((rest, after_wildcard)) = &mut last_wildcard else { return false };
            if rest.next().is_none() {
                return false;
            }
            (text, pattern) = (rest.clone(), after_wildcard.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn like_agrees_with_the_regex_that_it_stands_for(text in "[aé%]{0,5}", parts in prop::collection::vec(0..5usize, 0..5)) {
            let spelt = |words: [&str; 5]| parts.iter().map(|&part| words[part]).collect::<String>();
            let regex = regex::Regex::new(&format!("^{}$", spelt(["a", "é", ".*", ".", "%"]))).unwrap();
            prop_assert_eq!(is_like(&text, &spelt(["a", "é", "%", "_", "!%"]), Some('!')), regex.is_match(&text));
        }
    }
}
