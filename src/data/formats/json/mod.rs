//! JSON Lines, and JSON arrays of objects.
//!
//! A column is in the file if any record has its key, and is null in the records that do not.

pub mod object;
mod records;

use std::sync::Arc;

use arrow_buffer::Buffer;
use encoding_rs::{Encoding, UTF_8};
use hashbrown::HashMap;

use self::records::{Chunk, Framing, Records};
use super::csv::{decoded, wide_encoding};
use super::file::{Piece, Pieces, RawBatch, guarded};
use super::format::Content;
use crate::data::grid::{Cell, CellWriter, Grid};
use crate::data::limits::{MAX_COLUMNS, too_many_columns};
use crate::diagnostics::error::{Error, Result};

pub struct JsonFile {
    content: Content,
    encoding: &'static Encoding,
    framing: Framing,
    pub names: Vec<String>,
}

impl JsonFile {
    /// Reads on until it has seen each expected key, or to the end for `whole_header`.
    pub fn open(content: Content, expected: &[&str], whole_header: bool, detected: &mut Vec<String>) -> Result<Self> {
        let encoding = wide_encoding(&content.head).unwrap_or(UTF_8);
        detected.extend(Encoding::for_bom(&content.head).map(|_| "a byte-order mark".into()));
        detected.extend((encoding != UTF_8).then(|| format!("encoding {}", encoding.name().to_lowercase())));
        let framing = framing(&encoding.decode(&content.head).0);
        detected.push(if framing == Framing::Array { "a JSON array" } else { "JSON Lines" }.into());
        let mut file = JsonFile { content, encoding, framing, names: Vec::new() };
        file.names = file.keys(expected, whole_header)?;
        Ok(file)
    }

    fn records(&self) -> Result<Records> {
        Ok(Records::new(self.content.clone(), decoded(&self.content, self.encoding)?, self.framing))
    }

    fn keys(&self, expected: &[&str], whole_header: bool) -> Result<Vec<String>> {
        let (mut records, mut names, mut seen) =
            (self.records()?, Vec::<String>::new(), hashbrown::HashSet::<String>::new());
        let (mut any_object, mut first_fault) = (false, None);
        while let Some(chunk) = records.next()? {
            for (range, line) in &chunk.records {
                let Ok(entries) = object::parse(&chunk.bytes[range.clone()])
                    .map_err(|cause| _ = first_fault.get_or_insert((*line, cause)))
                else {
                    continue;
                };
                any_object = true;
                let known = names.len();
                for (at, (key, _)) in entries.iter().enumerate() {
                    if !seen.contains(&**key) {
                        seen.insert(key.to_string());
                        // A key that earlier records left out takes its place after its neighbour.
                        let place = at
                            .checked_sub(1)
                            .and_then(|before| names.iter().rposition(|name| *name == entries[before].0));
                        names.insert(place.map_or(0, |before| before + 1), key.to_string());
                    }
                    if names.len() > MAX_COLUMNS {
                        return Err(too_many_columns(&self.content.name));
                    }
                }
                if !whole_header
                    && names.len() > known
                    && !expected.is_empty()
                    && expected.iter().all(|name| seen.contains(*name))
                {
                    return Ok(names);
                }
            }
        }
        let name = &self.content.name;
        match first_fault {
            _ if any_object => Ok(names),
            Some((line, cause)) => Err(Error::data(format!(
                "{name}:{line}: no record of this file is a JSON object; the first is {cause}"
            ))
            .help("write one object for each row, or name the format with --input-format")),
            None if self.framing == Framing::Array => Ok(expected.iter().map(|name| (*name).to_owned()).collect()),
            None => Err(Error::data(format!("{name}: the file is empty: it has only blank lines"))
                .help("check the job that wrote it")),
        }
    }

    pub fn pieces(&self, wanted: &[bool]) -> Result<Pieces> {
        let columns = Arc::new(Columns {
            places: self.names.iter().cloned().zip(0..).collect(),
            names: self.names.clone(),
            wanted: wanted.to_vec(),
        });
        let (mut records, name, total) = (self.records()?, self.content.name.clone(), self.content.size());
        Ok(Box::new(guarded(&self.content.name, move || {
            Ok(records.next()?.map(|chunk| {
                let (columns, mut done) = (columns.clone(), None);
                let share = total.map(|total| chunk.bytes.len() as f64 / total as f64);
                Piece {
                    batches: Box::new(guarded(&name, move || {
                        Ok(columns.next_grid(&chunk, &mut done).map(RawBatch::Text))
                    })),
                    share,
                }
            }))
        })))
    }
}

fn framing(head: &str) -> Framing {
    let mut lines = head.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let (first, second) = (lines.next().unwrap_or_default().trim_start(), lines.next().unwrap_or_default());
    let is_whole = |line: &str| serde_json::from_str::<serde::de::IgnoredAny>(line).is_ok();
    if first.starts_with('[') && (second.is_empty() || !is_whole(first)) {
        Framing::Array
    } else if first.starts_with('{') && first.ends_with(['{', ',']) && second.trim_start().starts_with('"') {
        Framing::Sequence
    } else {
        Framing::Lines
    }
}

struct Columns {
    names: Vec<String>,
    places: HashMap<String, usize>,
    wanted: Vec<bool>,
}

impl Columns {
    /// `done` counts the chunk's records that earlier grids took.
    fn next_grid(&self, chunk: &Chunk, done: &mut Option<usize>) -> Option<Grid> {
        if *done == Some(chunk.records.len()) {
            return None;
        }
        let (mut grid, mut writer) = (Grid::new(self.names.len()), CellWriter::default());
        grid.blank_rows = if done.is_none() { chunk.blank_lines } else { 0 };
        let mut last_seen_in = vec![usize::MAX; grid.width];
        for (range, line) in &chunk.records[done.unwrap_or(0)..] {
            let (raw, row) = (&chunk.bytes[range.clone()], grid.rows());
            grid.cells.resize((row + 1) * grid.width, Cell::NULL);
            let filled = object::parse(raw).and_then(|entries| {
                for (at, (key, value)) in entries.iter().enumerate() {
                    let place = if self.names.get(at).is_some_and(|name| name == key) {
                        Some(at)
                    } else {
                        self.places.get(&**key).copied()
                    };
                    let Some(place) = place else { continue };
                    if std::mem::replace(&mut last_seen_in[place], row) == row {
                        return Err(format!("the key `{key}` is repeated"));
                    }
                    if self.wanted[place] {
                        grid.cells[row * grid.width + place] = writer.store_json(value);
                    }
                }
                let mut lacking =
                    (0..grid.width).filter(|&place| self.wanted[place] && last_seen_in[place] != row).peekable();
                if lacking.peek().is_some() {
                    grid.lacking.extend(lacking);
                    for (key, _) in &entries {
                        let is_stray = self.places.get(&**key).is_none_or(|&place| !self.wanted[place]);
                        if is_stray && grid.strays.len() < 100 && !grid.strays.contains(&**key) {
                            grid.strays.insert(key.to_string());
                        }
                    }
                }
                Ok(())
            });
            match filled {
                Ok(()) => grid.lines.push(*line),
                Err(cause) => grid.push_malformed(*line, cause, raw),
            }
            if grid.is_full() {
                break;
            }
        }
        *done = Some(done.unwrap_or(0) + grid.rows());
        grid.text = Buffer::from_vec(writer.text);
        Some(grid)
    }
}
