//! The marks with which other conventions spell numbers.

use std::borrow::Cow;

/// How a column spells its numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct NumberStyle {
    pub decimal: u8,
    /// The mark between thousands.
    pub grouping: Option<char>,
}

impl NumberStyle {
    pub const CANONICAL: NumberStyle = NumberStyle { decimal: b'.', grouping: None };

    /// The canonical spelling, or `None` if the marks are not this style's.
    pub fn canonical<'a>(&self, text: &'a str) -> Option<Cow<'a, str>> {
        let text = text.trim();
        if *self == Self::CANONICAL && text.is_ascii() {
            return Some(text.into());
        }
        let text = text.replace('\u{2212}', "-");
        let (whole, fraction) = text
            .split_once(self.decimal as char)
            .map_or((text.as_str(), None), |(whole, fraction)| (whole, Some(fraction)));
        let whole = match self.grouping.filter(|mark| whole.contains(*mark)) {
            Some(mark) => is_grouped(whole, mark).then(|| whole.replace(mark, ""))?,
            None => whole.to_owned(),
        };
        (!whole.contains('.'))
            .then(|| fraction.map_or_else(|| whole.clone(), |fraction| format!("{whole}.{fraction}")).into())
    }
}

/// `1,234,567`: one to three digits, not from zero, and then threes.
pub fn is_grouped(whole: &str, mark: char) -> bool {
    let mut groups = whole.trim_start_matches(['-', '+']).split(mark);
    let digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let starts_well =
        groups.next().is_some_and(|first| (1..=3).contains(&first.len()) && digits(first) && !first.starts_with('0'));
    starts_well && whole.contains(mark) && groups.all(|group| group.len() == 3 && digits(group))
}
