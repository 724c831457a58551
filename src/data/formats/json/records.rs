//! Cuts a JSON stream into the text of its records, without parsing them.

use std::ops::Range;

use memchr::{memchr_iter, memchr2, memmem};

use crate::data::formats::encoding::TextStream;
use crate::data::limits::{MAX_ROW_BYTES, row_too_long};
use crate::diagnostics::error::{Error, Result};

const CHUNK_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    /// A record on each line, so that a broken one spoils no other.
    Lines,
    /// The elements of one array.
    Array,
    /// Objects one after another, indented over several lines or all on one.
    Sequence,
}

impl Framing {
    /// The framing that a file's first characters show.
    pub fn of(head: &str) -> Framing {
        let mut lines = head.lines().map(str::trim).filter(|line| !line.is_empty());
        let (first, second) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
        let is_whole = |line: &str| serde_json::from_str::<serde::de::IgnoredAny>(line).is_ok();
        let is_indented = first.ends_with(['{', ',']) && second.starts_with('"');
        let after_first_value = value_length(first.as_bytes()).and_then(|length| first.get(length..));
        let is_one_run = second.is_empty() && after_first_value.is_some_and(|rest| rest.trim_start().starts_with('{'));
        if first.starts_with('[') && (second.is_empty() || !is_whole(first)) {
            Framing::Array
        } else if first.starts_with('{') && (is_indented || is_one_run) {
            Framing::Sequence
        } else {
            Framing::Lines
        }
    }
}

/// Whole records.
pub struct Chunk {
    pub bytes: Vec<u8>,
    /// Each record, with the line on which it starts.
    pub records: Vec<(Range<usize>, u64)>,
    pub blank_lines: u64,
}

/// Where in the file the next byte is.
#[derive(PartialEq)]
enum Within {
    BeforeArray,
    Records,
    AfterArray,
}

pub struct Records {
    stream: TextStream,
    framing: Framing,
    within: Within,
    carried: Vec<u8>,
    line: u64,
    finished: bool,
}

impl Records {
    pub fn new(stream: TextStream, framing: Framing) -> Self {
        let within = if framing == Framing::Array { Within::BeforeArray } else { Within::Records };
        Records { stream, framing, within, carried: Vec::new(), line: 1, finished: false }
    }

    pub fn next(&mut self) -> Result<Option<Chunk>> {
        while !self.finished {
            let mut chunk = Chunk { bytes: std::mem::take(&mut self.carried), records: Vec::new(), blank_lines: 0 };
            self.finished = self.stream.fill(&mut chunk.bytes, CHUNK_BYTES)?;
            let used =
                if self.framing == Framing::Lines { self.cut_lines(&mut chunk) } else { self.cut_values(&mut chunk)? };
            if chunk.bytes.len() - used > MAX_ROW_BYTES {
                return Err(row_too_long(&self.stream.content.name, self.line));
            }
            if self.finished
                && (used < chunk.bytes.len() || (self.framing == Framing::Array && self.within != Within::AfterArray))
            {
                return Err(self.broken(
                    "the JSON that starts here never closes",
                    "the file is cut short, or a quote or bracket is missing",
                ));
            }
            if used == 0 {
                self.carried = chunk.bytes;
                continue;
            }
            self.carried = chunk.bytes.split_off(used);
            return Ok(Some(chunk));
        }
        Ok(None)
    }

    fn broken(&self, what: &str, help: &str) -> Error {
        Error::data(format!("{}:{}: {what}", self.stream.content.name, self.line)).help(help)
    }

    /// Takes the whole lines of `chunk` as its records, and returns the bytes that they cover.
    fn cut_lines(&mut self, chunk: &mut Chunk) -> usize {
        let (bytes, mut start) = (&chunk.bytes, 0);
        let joint = memmem::Finder::new(b"}{");
        let has_joints = joint.find(bytes).is_some();
        while start < bytes.len() {
            let end = match memchr2(b'\n', b'\r', &bytes[start..]).map(|at| start + at) {
                // The `\n` of a CRLF may be in the next read.
                Some(end) if end + 1 < bytes.len() || bytes[end] == b'\n' || self.finished => end,
                None if self.finished => bytes.len(),
                _ => break,
            };
            if bytes[start..end].trim_ascii().is_empty() {
                chunk.blank_lines += 1;
            } else if has_joints
                && joint.find(&bytes[start..end]).is_some()
                && let Some(objects) = adjacent_objects(bytes, start..end)
            {
                chunk.records.extend(objects.into_iter().map(|object| (object, self.line)));
            } else {
                chunk.records.push((start..end, self.line));
            }
            self.line += 1;
            start = end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
        }
        start.min(bytes.len())
    }

    /// Takes the whole values of `chunk` as its records, and returns the bytes that they cover.
    fn cut_values(&mut self, chunk: &mut Chunk) -> Result<usize> {
        let (bytes, mut at) = (&chunk.bytes, 0);
        while let Some(byte) = bytes.get(at) {
            match (byte, &self.within) {
                (b'\n', _) => self.line += 1,
                (b' ' | b'\t' | b'\r', _) | (b',', Within::Records) => {}
                (b'[', Within::BeforeArray) => self.within = Within::Records,
                (b']', Within::Records) if self.framing == Framing::Array => self.within = Within::AfterArray,
                (_, Within::Records) => {
                    let Some(length) = value_length(&bytes[at..]) else { break };
                    chunk.records.push((at..at + length, self.line));
                    self.line += memchr_iter(b'\n', &bytes[at..at + length]).count() as u64;
                    at += length - 1;
                }
                _ => {
                    return Err(self.broken(
                        "there is text outside the JSON array",
                        "a file holds one array of objects, or one object on each line",
                    ));
                }
            }
            at += 1;
        }
        Ok(at)
    }
}

/// The objects of a line that holds nothing else, as Amazon Data Firehose writes them: `{…}{…}`.
fn adjacent_objects(bytes: &[u8], line: Range<usize>) -> Option<Vec<Range<usize>>> {
    let (mut objects, mut rest) = (Vec::new(), bytes[line.clone()].trim_ascii_start());
    while rest.starts_with(b"{") {
        let (start, length) = (line.end - rest.len(), value_length(rest)?);
        objects.push(start..start + length);
        rest = rest[length..].trim_ascii_start();
    }
    if rest.is_empty() { Some(objects) } else { None }
}

/// The length of the value that `bytes` start with, by its brackets and quotes alone.
fn value_length(bytes: &[u8]) -> Option<usize> {
    let (mut depth, mut at) = (0usize, 0);
    loop {
        match bytes.get(at)? {
            b'"' => loop {
                at += 1 + memchr2(b'"', b'\\', bytes.get(at + 1..)?)?;
                if bytes[at] == b'"' {
                    break;
                }
                at += 1;
            },
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Some(at + 1),
            b'}' | b']' | b',' | b'\n' if depth == 0 => return Some(at.max(1)),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_inside_strings_do_not_end_a_value() {
        for value in [r#"{"a":"}{"}"#, r#"{"a":"\"}","b":[{}]}"#, r#"["\\",[]]"#] {
            assert_eq!(value_length(format!("{value},1").as_bytes()), Some(value.len()), "{value}");
            assert_eq!(value_length(&value.as_bytes()[..value.len() - 1]), None, "{value}");
        }
    }

    #[test]
    fn the_start_of_a_file_tells_its_framing() {
        assert_eq!(Framing::of("{\"a\":1}\n{\"a\":2}\n"), Framing::Lines);
        assert_eq!(Framing::of("[1]\n{\"a\":2}\n"), Framing::Lines);
        assert_eq!(Framing::of(" [\n{\"a\":1}"), Framing::Array);
        assert_eq!(Framing::of("{\n  \"a\": 1\n}\n{"), Framing::Sequence);
        assert_eq!(Framing::of("{\"a\":1}{\"a\":2}{\"a"), Framing::Sequence);
    }
}
