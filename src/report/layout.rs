//! Fitting plain text into a terminal's columns. Colour is added afterwards, as it has no width.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::style::WIDTH;
use crate::diagnostics::text::{grouped, printable};

pub fn width(text: &str) -> usize {
    text.width()
}

/// The length in bytes of as many characters as fit in `room` columns.
fn fitting(characters: impl Iterator<Item = char>, room: usize) -> usize {
    let mut used = 0;
    // Combining marks count as a column, so that no run of them is endless.
    let fits = |c: &char| {
        used += c.width().unwrap_or(1).max(1);
        used <= room
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}

/// The text made printable, and cut at its end to `room` columns.
pub fn clip(text: &str, room: usize) -> String {
    let text = printable(&text[..fitting(text.chars(), room.saturating_add(2))]);
    if fitting(text.chars(), room) == text.len() {
        return text;
    }
    format!("{}…", &text[..fitting(text.chars(), room.saturating_sub(1))])
}

/// Like [`clip`], but cuts the start, since the end of a path says most.
pub fn clip_start(text: &str, room: usize) -> String {
    let text = printable(text);
    if fitting(text.chars(), room) == text.len() {
        return text;
    }
    format!("…{}", &text[text.len() - fitting(text.chars().rev(), room.saturating_sub(1))..])
}

pub fn pad(text: &str, room: usize) -> String {
    format!("{text}{}", " ".repeat(room.saturating_sub(width(text))))
}

/// Printable lines of at most `room` columns, broken at spaces where there are any.
pub fn wrap(text: &str, room: usize) -> Vec<String> {
    let text = printable(text);
    let (mut rest, mut lines) = (text.as_str(), Vec::new());
    loop {
        let end = fitting(rest.chars(), room.max(2));
        if end == rest.len() {
            lines.push(rest.to_owned());
            return lines;
        }
        let space = if rest[end..].starts_with(' ') { Some(end) } else { rest[..end].rfind(' ') };
        let (line, next) = rest.split_at(space.filter(|&space| space > 0).unwrap_or(end));
        lines.push(line.trim_end().to_owned());
        rest = next.trim_start();
    }
}

/// `text` wrapped beside `lead`, which may be coloured and is `indent` columns wide.
pub fn hanging(lead: &str, indent: usize, text: &str) -> String {
    format!("{lead}{}\n", wrap(text, WIDTH - indent).join(&format!("\n{:indent$}", "")))
}

/// Lists names, as in `a, b, c and 1,997 more`, in about `room` columns.
pub fn some_of<T: AsRef<str>>(names: &[T], room: usize) -> String {
    let mut shown = Vec::new();
    let mut used = 0;
    for name in names {
        let name = clip(name.as_ref(), room);
        used += width(&name) + 2;
        if used > room && !shown.is_empty() {
            break;
        }
        shown.push(name);
    }
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), grouped(more as u64)),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn text_is_cut_by_columns_and_not_by_bytes() {
        assert_eq!(clip("order", 5), "order");
        assert_eq!(clip("orders", 5), "orde…");
        assert_eq!(clip("注文番号", 5), "注文…");
        assert_eq!(clip("a\tb", 5), "a\\tb");
        assert_eq!(clip_start("in/2026/a.csv", 7), "…/a.csv");
    }

    #[test]
    fn lines_break_at_spaces_where_there_are_any() {
        assert_eq!(wrap("one two three", 7), ["one two", "three"]);
        assert_eq!(wrap("unbreakable", 6), ["unbrea", "kable"]);
    }

    #[test]
    fn a_long_list_counts_what_it_leaves_out() {
        assert_eq!(some_of(&["id", "sku"], 20), "id, sku");
        assert_eq!(some_of(&["id", "sku", "price", "note"], 10), "id, sku and 2 more");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn nothing_is_wider_than_its_room(text in "[a é注\\t\\x1b\\u{301}]{0,40}", room in 2usize..30) {
            prop_assert!(width(&clip(&text, room)) <= room);
            prop_assert!(width(&clip_start(&text, room)) <= room);
            prop_assert!(wrap(&text, room).iter().all(|line| width(line) <= room));
        }
    }
}
