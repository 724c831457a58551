//! JSON Lines, JSON arrays of objects, and objects one after another.
//!
//! A column is in the file if any record has its key, and is null in the records that do not.

mod cursor;
mod keys;
pub mod members;
pub mod object;
mod records;
mod rows;
mod template;

use std::cell::LazyCell;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use hashbrown::HashSet;

use self::cursor::Cursor;
use self::keys::KeyOrder;
use self::records::{Framing, Records, Uncut};
use self::rows::{Columns, Rows};
use super::content::Content;
use super::encoding::{TextStream, utf16_of};
use super::file::{Piece, Pieces, RawBatch, guarded};
use crate::data::limits::{MAX_COLUMNS, too_many_columns};
use crate::diagnostics::error::{Error, Result};

pub struct JsonFile {
    content: Content,
    encoding: &'static Encoding,
    framing: Framing,
    pub names: Vec<String>,
    /// The names that fewer than one in a hundred of the records that were looked at have.
    pub rare_names: HashSet<String>,
}

impl JsonFile {
    /// Reads on until it has seen each expected key, or to the end for `whole_header`.
    pub fn open(content: Content, expected: &[&str], whole_header: bool, detected: &mut Vec<String>) -> Result<Self> {
        let encoding = utf16_of(&content.head).unwrap_or(UTF_8);
        if Encoding::for_bom(&content.head).is_some() {
            detected.push("a byte-order mark".into());
        }
        if encoding != UTF_8 {
            detected.push(format!("encoding {}", encoding.name().to_lowercase()));
        }
        let framing = Framing::of(&encoding.decode(&content.head).0);
        detected.push(if framing == Framing::Array { "a JSON array" } else { "JSON Lines" }.into());
        let mut file = JsonFile { content, encoding, framing, names: Vec::new(), rare_names: HashSet::new() };
        let keys = file.keys(expected, whole_header)?;
        (file.rare_names, file.names) = (keys.rare(), keys.into_names());
        Ok(file)
    }

    fn records(&self) -> Result<Records> {
        Ok(Records::new(TextStream::new(&self.content, self.encoding)?, self.framing))
    }

    fn keys(&self, expected: &[&str], whole_header: bool) -> Result<KeyOrder> {
        let (name, mut records, mut keys) = (&self.content.name, self.records()?, KeyOrder::default());
        let (mut has_objects, mut first_malformed) = (false, None);
        let mut unseen = expected.to_vec();
        while let Some(chunk) = records.next()?.map(Uncut::cut) {
            // Those of the last record that was parsed. Most records have its keys, which is quicker to see.
            let mut gaps = Vec::new();
            for (range, line) in &chunk.records {
                let cursor = || Cursor::new(&chunk.bytes, range.clone());
                if cursor().each_value_between(&gaps, |_, _| {}).is_some() {
                    keys.repeat_record();
                    continue;
                }
                match object::parse(&chunk.bytes[range.clone()]) {
                    Ok(entries) => {
                        (has_objects, gaps) = (true, cursor().gaps().unwrap_or_default());
                        keys.add_record(entries.iter().map(|(key, _)| &**key));
                    }
                    Err(cause) => _ = first_malformed.get_or_insert((*line, cause)),
                }
                if keys.count() > MAX_COLUMNS {
                    return Err(too_many_columns(name).help("keys that are data belong in a map, under one key"));
                }
                while unseen.pop_if(|key| keys.contains(key)).is_some() {}
                if !whole_header && !expected.is_empty() && unseen.is_empty() {
                    return Ok(keys);
                }
            }
        }
        match first_malformed {
            _ if has_objects => Ok(keys),
            Some((line, cause)) => Err(Error::data(format!(
                "{name}:{line}: no record of this file is a JSON object; the first is {cause}"
            ))
            .help("write one object for each row, or name the format with --input-format")),
            None if self.framing == Framing::Array => {
                keys.add_record(expected.iter().copied());
                Ok(keys)
            }
            None => Err(Error::data(format!("{name}: the file is empty: it has only blank lines"))
                .help("check the job that wrote it")),
        }
    }

    pub fn pieces(&self, wanted: &[bool]) -> Result<Pieces> {
        let columns = Arc::new(Columns::new(&self.names, wanted));
        let (mut records, name, total) = (self.records()?, self.content.name.clone(), self.content.size());
        Ok(Box::new(guarded(&self.content.name, move || {
            let Some(uncut) = records.next()? else { return Ok(None) };
            let (share, columns) = (total.map(|total| uncut.size() as f64 / total as f64), columns.clone());
            // The worker that takes the piece does this.
            let mut rows = LazyCell::new(move || Rows::new(uncut.cut(), columns));
            let next = move || Ok(LazyCell::force_mut(&mut rows).next().map(RawBatch::Text));
            Ok(Some(Piece { batches: Box::new(guarded(&name, next)), share }))
        })))
    }
}
