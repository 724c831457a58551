//! The encoding of a text file, and its text as a stream of UTF-8.

use std::cell::OnceCell;
use std::io::{BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{BIG5, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use super::content::Content;
use crate::data::limits::MAX_ROW_BYTES;
use crate::diagnostics::error::{Error, Result};

pub const UTF8_BOM: &[u8] = b"\xef\xbb\xbf";
const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

/// UTF-16, by its byte-order mark or by the zero bytes beside ASCII letters.
pub fn utf16_of(head: &[u8]) -> Option<&'static Encoding> {
    match head {
        [0xff, 0xfe, ..] | [1..=0x7f, 0, 1..=0x7f, 0, ..] => Some(UTF_16LE),
        [0xfe, 0xff, ..] | [0, 1..=0x7f, 0, 1..=0x7f, ..] => Some(UTF_16BE),
        _ => None,
    }
}

/// The encoding of whole lines that claim none: UTF-8 or Windows-1252. `None` for ASCII, which is both.
pub fn guess(file: &str, lines: &[u8]) -> Result<Option<&'static Encoding>> {
    if lines.is_ascii() {
        return Ok(None);
    }
    if is_mostly_utf8(lines) {
        return Ok(Some(UTF_8));
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(lines, true);
    // A Western European domain settles the close calls between Latin alphabets in favour of Windows-1252.
    match detector.guess(Some(b"fr"), Utf8Detection::Deny) {
        western if western == WINDOWS_1252 => Ok(Some(western)),
        // `µg`, or a no-break space and a letter, is a Big5 character too. Chinese has runs of bytes past ASCII.
        big5 if big5 == BIG5 && !has_runs_past_ascii(lines) => Ok(Some(WINDOWS_1252)),
        other => Err(Error::data(format!("{file}: the text is neither UTF-8 nor Western European")).help(format!(
            "name its encoding with `csv.encoding` or `--encoding`; it may be {}",
            other.name().to_lowercase()
        ))),
    }
}

/// Whether at least a third of the bytes that are not ASCII stand beside another.
fn has_runs_past_ascii(bytes: &[u8]) -> bool {
    let runs = || bytes.split(u8::is_ascii).map(<[u8]>::len);
    3 * runs().filter(|&length| length > 1).sum::<usize>() >= runs().sum()
}

/// A few damaged bytes in UTF-8 must fail their own rows, and not turn the whole file into another encoding.
fn is_mostly_utf8(bytes: &[u8]) -> bool {
    let valid = || bytes.utf8_chunks().flat_map(|chunk| chunk.valid().chars()).filter(|c| !c.is_ascii()).count();
    let invalid = || bytes.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>();
    simdutf8::basic::from_utf8(bytes).is_ok() || valid() >= invalid()
}

/// A file's text as UTF-8, without a byte-order mark. What cannot be decoded is left invalid, so that its row fails.
pub struct TextStream {
    pub content: Content,
    stream: Box<dyn Read + Send>,
    encoding: &'static Encoding,
    /// Whether a U+FFFD from the decoder stands for bytes that it could not decode. It is found out at the first one.
    has_undecodable_bytes: OnceCell<bool>,
}

impl TextStream {
    pub fn new(content: &Content, encoding: &'static Encoding) -> Result<Self> {
        let is_transcoded = encoding != UTF_8;
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(if is_transcoded { Some(encoding) } else { None }).utf8_passthru(true).strip_bom(true);
        let stream = Box::new(decoder.build(content.stream()?));
        Ok(TextStream { content: content.clone(), stream, encoding, has_undecodable_bytes: OnceCell::new() })
    }

    pub fn skip(&mut self, bytes: usize) -> Result<()> {
        let skipped = std::io::copy(&mut self.stream.by_ref().take(bytes as u64), &mut std::io::sink());
        skipped.map(drop).map_err(|cause| self.content.unreadable(&cause))
    }

    /// Appends about `size` more bytes, and returns whether the text has ended. For a long row `bytes` doubles each
    /// time, and stops just past the row limit, so that no longer row can slip through whole.
    pub fn fill(&mut self, bytes: &mut Vec<u8>, size: usize) -> Result<bool> {
        let known = bytes.len();
        let room = (MAX_ROW_BYTES + 1).saturating_sub(known).max(1);
        let wanted = size.max(known).min(room);
        bytes.reserve_exact(wanted.min(self.content.size().map_or(usize::MAX, |size| size as usize + 1)));
        let read = self.stream.by_ref().take(wanted as u64).read_to_end(bytes);
        let read = read.map_err(|cause| self.content.unreadable(&cause))?;
        let fresh = &mut bytes[known.saturating_sub(2)..];
        if self.encoding != UTF_8
            && memchr::memmem::find(fresh, REPLACEMENT).is_some()
            && *self.has_undecodable_bytes.get_or_init(|| !self.is_valid_utf16())
        {
            invalidate_replacements(fresh);
        }
        Ok(read < wanted)
    }

    /// Valid UTF-16 may hold U+FFFD as a character of its own.
    fn is_valid_utf16(&self) -> bool {
        let unit = if self.encoding == UTF_16BE { u16::from_be_bytes } else { u16::from_le_bytes };
        if self.encoding != UTF_16BE && self.encoding != UTF_16LE {
            return false;
        }
        let Ok(stream) = self.content.stream() else { return false };
        let mut bytes = BufReader::new(stream).bytes().map_while(std::io::Result::ok);
        // An odd last byte counts as half of a surrogate pair.
        let units = std::iter::from_fn(|| {
            bytes.next().map(|first| bytes.next().map_or(0xd800, |second| unit([first, second])))
        });
        char::decode_utf16(units).all(|decoded| decoded.is_ok())
    }
}

/// The decoder writes U+FFFD for bytes that it cannot decode. Another first byte makes each an unfinished character.
fn invalidate_replacements(mut text: &mut [u8]) {
    while let Some(start) = memchr::memmem::find(text, REPLACEMENT) {
        text = &mut text[start..];
        text[0] = 0xf0;
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1253};

    use super::*;

    fn guessed(cell: &str, encoding: &'static Encoding) -> Result<Option<&'static Encoding>> {
        guess("d.csv", &encoding.encode(&format!("shop,price\n{cell},1\n")).0)
    }

    #[test]
    fn western_text_is_told_from_utf8_and_from_other_scripts() {
        assert_eq!(guessed("Oslo", WINDOWS_1252).unwrap(), None);
        for cell in ["Köln", "£5", "µg/m³", "±0,5", "São João", "naïve “quoted” – dash", "ÅÄÖ", "é"] {
            assert_eq!(guessed(cell, WINDOWS_1252).unwrap(), Some(WINDOWS_1252), "{cell}");
            assert_eq!(guessed(cell, UTF_8).unwrap(), Some(UTF_8), "{cell}");
        }
        for cell in ["µg", "¡Hola!", "5\u{a0}kg"] {
            assert_eq!(guessed(&[cell; 30].join(",2\n"), WINDOWS_1252).unwrap(), Some(WINDOWS_1252), "{cell}");
        }
        for (cell, encoding) in [
            ("Москва", WINDOWS_1251),
            ("Αθήνα", WINDOWS_1253),
            ("東京都", SHIFT_JIS),
            ("北京", GBK),
            ("臺北市中山區", BIG5),
        ] {
            let help = guessed(cell, encoding).unwrap_err().help.unwrap();
            assert!(help.contains(&encoding.name().to_lowercase()), "{help}");
        }
    }

    #[test]
    fn one_damaged_byte_leaves_utf8_utf8() {
        assert_eq!(guess("d.csv", &["Köln,Zürich,".as_bytes(), b"\xff\n"].concat()).unwrap(), Some(UTF_8));
    }

    #[test]
    fn a_replacement_becomes_one_invalid_character() {
        let mut text = "a\u{fffd}\u{fffd}é".as_bytes().to_vec();
        invalidate_replacements(&mut text);
        assert!(std::str::from_utf8(&text).is_err());
        assert_eq!(String::from_utf8_lossy(&text), "a\u{fffd}\u{fffd}é");
    }
}
