//! Cuts a JSON stream into the text of its records, without parsing them.

use std::ops::Range;

use memchr::{memchr_iter, memchr2, memmem, memrchr2};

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
        let mut lines = head.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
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

/// Whole records as they were read. Only one thread reads, so finding each line is left to the one that parses it.
pub enum Uncut {
    Lines { bytes: Vec<u8>, first_line: u64 },
    Values(Chunk),
}

impl Uncut {
    pub fn size(&self) -> usize {
        match self {
            Uncut::Lines { bytes, .. } | Uncut::Values(Chunk { bytes, .. }) => bytes.len(),
        }
    }

    pub fn cut(self) -> Chunk {
        match self {
            Uncut::Lines { bytes, first_line } => cut_lines(bytes, first_line),
            Uncut::Values(chunk) => chunk,
        }
    }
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

    pub fn next(&mut self) -> Result<Option<Uncut>> {
        while !self.finished {
            let mut chunk = Chunk { bytes: std::mem::take(&mut self.carried), records: Vec::new(), blank_lines: 0 };
            self.finished = self.stream.fill(&mut chunk.bytes, CHUNK_BYTES)?;
            let (first_line, is_lines) = (self.line, self.framing == Framing::Lines);
            let used = if is_lines { self.pass_lines(&chunk.bytes) } else { self.cut_values(&mut chunk)? };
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
            return Ok(Some(if is_lines {
                Uncut::Lines { bytes: chunk.bytes, first_line }
            } else {
                Uncut::Values(chunk)
            }));
        }
        Ok(None)
    }

    fn broken(&self, what: &str, help: &str) -> Error {
        Error::data(format!("{}:{}: {what}", self.stream.content.name, self.line)).help(help)
    }

    /// Counts the whole lines, and returns the bytes that they cover.
    fn pass_lines(&mut self, bytes: &[u8]) -> usize {
        if self.finished {
            return bytes.len();
        }
        // The `\n` of a CRLF may be in the next read.
        let last_end = memrchr2(b'\n', b'\r', bytes.strip_suffix(b"\r").unwrap_or(bytes));
        let whole = &bytes[..last_end.map_or(0, |end| end + 1)];
        let lone_returns = memchr_iter(b'\r', whole).filter(|at| whole.get(at + 1) != Some(&b'\n'));
        self.line += (memchr_iter(b'\n', whole).count() + lone_returns.count()) as u64;
        whole.len()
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

fn cut_lines(bytes: Vec<u8>, mut line: u64) -> Chunk {
    let (mut records, mut blank_lines, mut start) = (Vec::new(), 0, 0);
    let joint = memmem::Finder::new(b"}{");
    let has_joints = joint.find(&bytes).is_some();
    while start < bytes.len() {
        let end = memchr2(b'\n', b'\r', &bytes[start..]).map_or(bytes.len(), |at| start + at);
        if bytes[start..end].trim_ascii().is_empty() {
            blank_lines += 1;
        } else if has_joints
            && joint.find(&bytes[start..end]).is_some()
            && let Some(objects) = adjacent_objects(&bytes, start..end)
        {
            records.extend(objects.into_iter().map(|object| (object, line)));
        } else {
            records.push((start..end, line));
        }
        line += 1;
        start = end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
    }
    Chunk { bytes, records, blank_lines }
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
