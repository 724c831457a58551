//! Cuts a JSON stream into the text of its records, without parsing them.

use std::io::Read;
use std::ops::Range;

use memchr::{memchr_iter, memchr2};

use crate::data::formats::csv::fill;
use crate::data::formats::format::Content;
use crate::data::limits::{MAX_ROW_BYTES, row_too_long};
use crate::diagnostics::error::{Error, Result};

const CHUNK_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Framing {
    /// A record on each line, so that a broken one spoils no other.
    Lines,
    /// The elements of one array.
    Array,
    /// Indented objects, one after another.
    Sequence,
}

pub struct Chunk {
    pub bytes: Vec<u8>,
    /// Each record, with the line on which it starts.
    pub records: Vec<(Range<usize>, u64)>,
    pub blank_lines: u64,
}

#[derive(PartialEq)]
enum Within {
    BeforeArray,
    Records,
    AfterArray,
}

pub struct Records {
    content: Content,
    stream: Box<dyn Read + Send>,
    framing: Framing,
    within: Within,
    carried: Vec<u8>,
    line: u64,
    finished: bool,
}

impl Records {
    pub fn new(content: Content, stream: Box<dyn Read + Send>, framing: Framing) -> Self {
        let within = if framing == Framing::Array { Within::BeforeArray } else { Within::Records };
        Records { content, stream, framing, within, carried: Vec::new(), line: 1, finished: false }
    }

    pub fn next(&mut self) -> Result<Option<Chunk>> {
        while !self.finished {
            let mut chunk = Chunk { bytes: std::mem::take(&mut self.carried), records: Vec::new(), blank_lines: 0 };
            self.finished = fill(&self.content, &mut self.stream, &mut chunk.bytes, CHUNK_BYTES)?;
            let used =
                if self.framing == Framing::Lines { self.cut_lines(&mut chunk) } else { self.cut_values(&mut chunk)? };
            if chunk.bytes.len() - used > MAX_ROW_BYTES {
                return Err(row_too_long(&self.content.name, self.line));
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
        Error::data(format!("{}:{}: {what}", self.content.name, self.line)).help(help)
    }

    fn cut_lines(&mut self, chunk: &mut Chunk) -> usize {
        let (bytes, mut start) = (&chunk.bytes, 0);
        while start < bytes.len() {
            let end = match memchr2(b'\n', b'\r', &bytes[start..]).map(|at| start + at) {
                // The `\n` of a CRLF may be in the next read.
                Some(end) if end + 1 < bytes.len() || bytes[end] == b'\n' || self.finished => end,
                None if self.finished => bytes.len(),
                _ => break,
            };
            if bytes[start..end].trim_ascii().is_empty() {
                chunk.blank_lines += 1;
            } else {
                chunk.records.push((start..end, self.line));
            }
            self.line += 1;
            start = end + if bytes[end..].starts_with(b"\r\n") { 2 } else { 1 };
        }
        start.min(bytes.len())
    }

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
