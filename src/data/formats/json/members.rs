//! The members of a JSON object or array as cells, which point into the text that holds them where they can.

use std::ops::Range;

use super::cursor::{Cursor, Found};
use super::object;
use crate::data::grid::{Cell, CellKind, CellWriter};

/// An entry of an object, or an element of an array.
#[derive(Clone, Copy)]
pub struct Member {
    /// An element has a null key.
    pub key: Cell,
    /// Null, a string without escapes, or else JSON as it is written.
    found: Cell,
}

impl Member {
    #[inline]
    pub fn new(key: Cell, found: Found) -> Self {
        let found = match found {
            Found::Null => Cell::NULL,
            Found::PlainString(text) => Cell::new(CellKind::JsonString, text.start, text.end),
            Found::Other(json) => Cell::new(CellKind::Json, json.start, json.end),
        };
        Member { key, found }
    }

    /// Its value, with the escapes of a string resolved.
    #[inline]
    pub fn value(self, writer: &mut CellWriter) -> Cell {
        let has_escapes = self.found.kind() == CellKind::Json && writer.bytes(self.found).starts_with(b"\"");
        if has_escapes { self.unescaped(writer) } else { self.found }
    }

    #[cold]
    fn unescaped(self, writer: &mut CellWriter) -> Cell {
        let json = String::from_utf8_lossy(writer.bytes(self.found)).into_owned();
        writer.store_json(&json)
    }

    /// Its value as JSON, in which a string keeps its quotes.
    pub fn json(self) -> Cell {
        match (self.found.kind(), self.found.range()) {
            (CellKind::JsonString, text) => Cell::new(CellKind::Json, text.start - 1, text.end + 1),
            _ => self.found,
        }
    }
}

/// Appends the entries of the object that is one stretch of the writer's source. The error quotes no data.
#[inline]
pub fn read_object(writer: &mut CellWriter, stretch: Range<usize>, members: &mut Vec<Member>) -> Result<(), String> {
    let before = members.len();
    let add =
        |key: Range<usize>, found| members.push(Member::new(Cell::new(CellKind::Text, key.start, key.end), found));
    if Cursor::new(&writer.source, stretch.clone()).each_entry(add).is_none() {
        members.truncate(before);
        let source = writer.source.clone();
        copy(object::parse(&source[stretch])?, writer, members);
    }
    Ok(())
}

/// The same for the elements of an array. `None` if the stretch is not one.
pub fn read_array(writer: &mut CellWriter, stretch: Range<usize>, members: &mut Vec<Member>) -> Option<()> {
    let before = members.len();
    let add = |found| members.push(Member::new(Cell::NULL, found));
    if Cursor::new(&writer.source, stretch.clone()).each_element(add).is_none() {
        members.truncate(before);
        let source = writer.source.clone();
        copy(object::elements(std::str::from_utf8(&source[stretch]).ok()?)?, writer, members);
    }
    Some(())
}

#[cold]
fn copy(entries: object::Entries, writer: &mut CellWriter, members: &mut Vec<Member>) {
    for (key, json) in entries {
        let found = if json == "null" { Cell::NULL } else { writer.store(CellKind::Json, json) };
        members.push(Member { key: writer.store(CellKind::Text, &key), found });
    }
}

#[cfg(test)]
mod tests {
    use arrow_buffer::Buffer;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Objects in odd spellings, some of them spoilt by one stray piece.
    fn nearly_json() -> impl Strategy<Value = String> {
        let flat = prop_oneof![
            "null|true|false|NaN|-Infinity",
            r"-?(0|[1-9][0-9]{0,11})(\.[0-9]{1,9})?([eE][+-]?[0-9]{1,2})?",
            r#""([a-z é,:{\]]|\\["\\/nt]|\\u00e9|\\ud83d){0,12}""#,
        ];
        let object_of = |value: BoxedStrategy<String>| {
            let entry = (r#"[ \t]?"([a-c]|\\n){0,9}" ?: ?"#, value).prop_map(|(key, value)| key + &value);
            prop::collection::vec(entry, 0..4).prop_map(|entries| format!("{{{}}}", entries.join(",")))
        };
        let value = flat.prop_recursive(3, 12, 3, move |value| {
            let list = prop::collection::vec(value.clone(), 0..4).prop_map(|items| format!("[{} ]", items.join(", ")));
            prop_oneof![list, object_of(value)]
        });
        let stray = r#"|||[-+.,:0e"\\{}\[\]\x00\x0b\x1fé]"#;
        (object_of(value.boxed()), stray, any::<prop::sample::Index>()).prop_map(|(mut text, stray, at)| {
            text.insert_str(text.floor_char_boundary(at.index(text.len() + 1)), &stray);
            text
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn an_object_has_the_entries_that_serde_json_finds(text in nearly_json()) {
            let mut writer = CellWriter::over(Buffer::from(format!("7{text}7").as_bytes()));
            let mut members = Vec::new();
            let read = read_object(&mut writer, 1..1 + text.len(), &mut members);
            let spelt = |cell: Cell| String::from_utf8_lossy(writer.bytes(cell)).into_owned();
            let json = |member: &Member| if member.json().kind() == CellKind::Null { "null".into() } else { spelt(member.json()) };
            let found = read.map(|()| members.iter().map(|member| (spelt(member.key), json(member))).collect::<Vec<_>>());
            let owned = |entries: object::Entries| entries.into_iter().map(|(key, json)| (key.into(), json.into())).collect();
            prop_assert_eq!(found, object::parse(text.as_bytes()).map(owned));
        }

        #[test]
        fn the_gaps_of_one_object_fit_another_only_if_it_is_valid_and_has_the_same_keys(
            first in nearly_json(),
            stray in r#"|[-.,:0e" \\{}\[\]a]"#,
            (at, removed) in (any::<prop::sample::Index>(), 0..2usize),
        ) {
            let start = first.floor_char_boundary(at.index(first.len()));
            let second = [&first[..start], &stray, &first[first.ceil_char_boundary(start + removed)..]].concat();
            let both = first.clone() + &second;
            let Some(gaps) = Cursor::new(both.as_bytes(), 0..first.len()).gaps() else { return Ok(()) };
            let mut values = Vec::new();
            let json = |found| Member::new(Cell::NULL, found).json().text(both.as_bytes()).unwrap_or("null".into());
            let cursor = Cursor::new(both.as_bytes(), first.len()..both.len());
            if cursor.each_value_between(&gaps, |_, found| values.push(json(found).into_owned())).is_none() {
                prop_assert_ne!(first, second);
                return Ok(());
            }
            let keys = object::parse(first.as_bytes()).unwrap().into_iter().map(|(key, _)| key.to_string());
            let entries = object::parse(second.as_bytes()).unwrap().into_iter();
            let expected: Vec<_> = entries.map(|(key, json)| (key.to_string(), json.to_string())).collect();
            prop_assert_eq!(keys.zip(values).collect::<Vec<_>>(), expected);
        }
    }
}
