//! Small helpers for messages.

/// What a report shows in place of a classified value.
pub const REDACTED: &str = "[redacted]";

/// The candidate that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = squash(word);
    let distance = |candidate: &str| {
        let candidate = squash(candidate);
        let (short, long) = (word.len().min(candidate.len()), word.len().max(candidate.len()));
        let allowed = (long / 3).clamp(1, 3);
        if long - short <= allowed && long < 200 {
            let edits = strsim::osa_distance(&word, &candidate);
            if edits <= allowed {
                return Some(edits);
            }
        }
        // An abbreviation counts too, but ranks after every typo.
        let is_abbreviation = short >= 3 && (candidate.starts_with(&word) || word.starts_with(&candidate));
        is_abbreviation.then_some(4 + long - short)
    };
    candidates
        .into_iter()
        .filter_map(|candidate| Some((distance(candidate)?, candidate)))
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// Lower case letters and digits only, so that `unitPrice` equals `Unit price`.
pub fn squash(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// A number with thousands separators: `1,234,567`.
pub fn grouped(number: u64) -> String {
    let digits = number.to_string();
    let mut out = String::new();
    for (position, digit) in digits.chars().enumerate() {
        if position > 0 && (digits.len() - position).is_multiple_of(3) {
            out.push(',');
        }
        out.push(digit);
    }
    out
}

/// A number with its noun, in the singular or the plural: `1 row`, `2,000 rows`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// A share from 0 to 1 as a percentage, which is never rounded to 0% or to 100%.
pub fn percent(share: f64) -> String {
    match share * 100.0 {
        percent if percent > 0.0 && percent < 0.1 => "<0.1%".into(),
        percent if percent > 99.9 && share < 1.0 => ">99.9%".into(),
        percent => format!("{percent:.1}%").replace(".0%", "%"),
    }
}

/// The text if it has at most `most_bytes`, or else its start and its end around `…`. A list is cut between members.
pub fn shortened(text: &str, most_bytes: usize) -> String {
    if text.len() <= most_bytes {
        return text.into();
    }
    let start = &text[..text.floor_char_boundary(most_bytes / 3)];
    let end = &text[text.ceil_char_boundary(text.len() - most_bytes / 8)..];
    let start = start.rfind(", ").map_or(start, |comma| &start[..comma + 2]);
    let end = end.find(", ").map_or(end, |comma| &end[comma..]);
    format!("{start}…{end}")
}

/// Spells out control, direction and zero-width characters, which could otherwise rewrite a terminal or a log, or hide.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) {
            out.extend(c.escape_default());
        } else {
            out.push(c);
        }
    }
    out
}

pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200b}' | '\u{feff}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Splits a name into lower-case words, so that `netAmount` and `net_amount` are both `net`, `amount`.
pub fn words(name: &str) -> Vec<String> {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(c);
        after_lower = c.is_lowercase();
    }
    spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}
