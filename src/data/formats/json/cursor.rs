//! A quick walk over JSON that finds where each key and value stands, and copies and converts nothing.
//!
//! It takes only plainly valid JSON. It gives `None` for anything else, which [`super::object`] then reads or explains.

use std::ops::Range;

/// Deeper values are left to the general parser, so that this one's recursion is bounded.
const MAX_DEPTH: u8 = 32;

pub struct Cursor<'a> {
    text: &'a [u8],
    at: usize,
}

/// Where a value stands in the text.
pub enum Found {
    Null,
    /// What is between the quotes of a string that has no escape.
    PlainString(Range<usize>),
    /// Any other value, whole.
    Other(Range<usize>),
}

impl<'a> Cursor<'a> {
    /// A cursor on one stretch of `text`.
    pub fn new(text: &'a [u8], stretch: Range<usize>) -> Self {
        Cursor { text: &text[..stretch.end], at: stretch.start }
    }

    /// Visits each entry of the object that is all of the stretch.
    #[inline]
    pub fn each_entry(mut self, mut visit: impl FnMut(Range<usize>, Found)) -> Option<()> {
        self.members(b'{', b'}', |cursor| {
            let key = cursor.key()?;
            cursor.value(0).map(|found| visit(key, found))
        })?;
        self.peek().is_none().then_some(())
    }

    /// Visits each element of the array that is all of the stretch.
    pub fn each_element(mut self, mut visit: impl FnMut(Found)) -> Option<()> {
        self.members(b'[', b']', |cursor| cursor.value(0).map(&mut visit))?;
        self.peek().is_none().then_some(())
    }

    /// All of an object but its values: the stretch before each of them, and the one after the last.
    pub fn gaps(mut self) -> Option<Vec<Range<usize>>> {
        let (mut gaps, mut start) = (Vec::new(), self.at);
        self.members(b'{', b'}', |cursor| {
            cursor.key()?;
            cursor.peek()?;
            gaps.push(start..cursor.at);
            cursor.value(0).map(|_| start = cursor.at)
        })?;
        gaps.push(start..self.text.len());
        self.peek().is_none().then_some(gaps)
    }

    /// Visits each value, with its position, of an object that has the same text in its [`Self::gaps`] as an earlier one.
    #[inline]
    pub fn each_value_between(mut self, gaps: &[Range<usize>], mut visit: impl FnMut(usize, Found)) -> Option<()> {
        let (last, others) = gaps.split_last()?;
        for (position, gap) in others.iter().enumerate() {
            self.word(&self.text[gap.clone()])?;
            visit(position, self.value(0)?);
        }
        (self.text[self.at..] == self.text[last.clone()]).then_some(())
    }

    #[inline]
    fn members(&mut self, open: u8, close: u8, mut member: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.take(open)?;
        if self.take(close).is_some() {
            return Some(());
        }
        loop {
            member(self)?;
            if self.take(b',').is_none() {
                return self.take(close);
            }
        }
    }

    /// The next byte that is not white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            let byte = *self.text.get(self.at)?;
            if byte > b' ' || !matches!(byte, b' ' | b'\t' | b'\n' | b'\r') {
                return Some(byte);
            }
            self.at += 1;
        }
    }

    #[inline(always)]
    fn take(&mut self, wanted: u8) -> Option<()> {
        (self.peek()? == wanted).then(|| self.at += 1)
    }

    /// A key without escapes, and its colon.
    #[inline(always)]
    fn key(&mut self) -> Option<Range<usize>> {
        self.take(b'"')?;
        let start = self.at;
        let key = (!self.rest_of_string()?).then_some(start..self.at - 1);
        self.take(b':').and(key)
    }

    #[inline(always)]
    fn value(&mut self, depth: u8) -> Option<Found> {
        let (first, start) = (self.peek()?, self.at);
        match first {
            b'"' => {
                self.at += 1;
                if !self.rest_of_string()? {
                    return Some(Found::PlainString(start + 1..self.at - 1));
                }
            }
            b'-' | b'0'..=b'9' => self.number()?,
            b'n' => return self.word(b"null").map(|()| Found::Null),
            b't' => self.word(b"true")?,
            b'f' => self.word(b"false")?,
            _ => self.nested(first, depth)?,
        }
        Some(Found::Other(start..self.at))
    }

    fn nested(&mut self, first: u8, depth: u8) -> Option<()> {
        match first {
            _ if depth == MAX_DEPTH => None,
            b'[' => self.members(b'[', b']', |cursor| cursor.value(depth + 1).map(drop)),
            _ => self.members(b'{', b'}', |cursor| {
                cursor.key()?;
                cursor.value(depth + 1).map(drop)
            }),
        }
    }

    #[inline(always)]
    fn word(&mut self, word: &[u8]) -> Option<()> {
        self.text[self.at..].starts_with(word).then(|| self.at += word.len())
    }

    #[inline(always)]
    fn number(&mut self) -> Option<()> {
        self.skip(|byte| byte == b'-');
        if !self.skip(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.skip(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.skip(|byte| matches!(byte, b'e' | b'E')) {
            self.skip(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        Some(())
    }

    #[inline(always)]
    fn skip(&mut self, is_wanted: impl Fn(u8) -> bool) -> bool {
        let found = self.text.get(self.at).is_some_and(|byte| is_wanted(*byte));
        self.at += usize::from(found);
        found
    }

    /// One digit or more.
    #[inline(always)]
    fn digits(&mut self) -> Option<()> {
        let start = self.at;
        self.advance_to(|word| !below(word ^ each_byte(b'0'), 10) & each_byte(0x80));
        (self.at > start).then_some(())
    }

    /// Moves past a string's closing quote, and says whether the string has an escape.
    #[inline(always)]
    fn rest_of_string(&mut self) -> Option<bool> {
        let mut has_escape = false;
        loop {
            self.advance_to(|word| {
                below(word ^ each_byte(b'"'), 1) | below(word ^ each_byte(b'\\'), 1) | below(word, b' ')
            });
            let length = match self.text.get(self.at..)? {
                [b'"', ..] => {
                    self.at += 1;
                    return Some(has_escape);
                }
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', code @ ..] if code.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
                _ => return None,
            };
            (self.at, has_escape) = (self.at + length, true);
        }
    }

    /// Moves to the first byte whose top bit `stops` sets, looking at eight bytes at a time. It must set that of a zero.
    #[inline(always)]
    fn advance_to(&mut self, stops: impl Fn(u64) -> u64) {
        loop {
            let rest = &self.text[self.at..];
            let word = rest.first_chunk().copied().unwrap_or_else(|| padded_with_zeros(rest));
            let found = stops(u64::from_le_bytes(word));
            if found != 0 {
                return self.at += found.trailing_zeros() as usize / 8;
            }
            self.at += 8;
        }
    }
}

#[cold]
fn padded_with_zeros(bytes: &[u8]) -> [u8; 8] {
    std::array::from_fn(|position| bytes.get(position).copied().unwrap_or(0))
}

const fn each_byte(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Sets the top bit of each byte of `word` that is less than `limit`, which is at most 128.
#[inline(always)]
const fn below(word: u64, limit: u8) -> u64 {
    !((word & each_byte(0x7f)).wrapping_add(each_byte(0x80 - limit)) | word) & each_byte(0x80)
}
