//! The encoding of a text file.

use std::io::{self, Read};

use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use crate::data::formats::format::Content;
use crate::diagnostics::error::{Error, Result};

/// UTF-16, by its byte-order mark or by the zero bytes beside ASCII letters.
pub fn wide_encoding(head: &[u8]) -> Option<&'static Encoding> {
    match (Encoding::for_bom(head), head) {
        (Some((encoding, _)), _) => Some(encoding).filter(|encoding| *encoding != UTF_8),
        (None, [1..=0x7f, 0, 1..=0x7f, 0, ..]) => Some(UTF_16LE),
        (None, [0, 1..=0x7f, 0, 1..=0x7f, ..]) => Some(UTF_16BE),
        _ => None,
    }
}

/// What bytes that claim no encoding turn out to be. `None` for ASCII, which is any of them.
pub fn guess(file: &str, bytes: &[u8]) -> Result<Option<&'static Encoding>> {
    if bytes.is_ascii() {
        return Ok(None);
    }
    if simdutf8::compat::from_utf8(bytes).err().is_none_or(|error| error.error_len().is_none() && bytes.len() > 4096) {
        return Ok(Some(UTF_8));
    }
    let (valid, invalid) = bytes.utf8_chunks().fold((0, 0), |(valid, invalid), chunk| {
        (valid + chunk.valid().chars().filter(|c| !c.is_ascii()).count(), invalid + chunk.invalid().len())
    });
    if valid >= invalid {
        return Ok(Some(UTF_8));
    }
    // Western text has an accent here and there. Other scripts have whole words of high bytes.
    let in_long_runs: usize = bytes.split(u8::is_ascii).map(<[u8]>::len).filter(|run| *run >= 4).sum();
    if in_long_runs * 3 > invalid + valid * 2 {
        return Err(Error::data(format!(
            "{file}: the text is neither UTF-8 nor Western European, and its encoding cannot be told"
        ))
        .help("name it with `csv: {encoding: windows-1251}` or `--encoding`"));
    }
    Ok(Some(WINDOWS_1252))
}

/// The content as UTF-8, without a byte-order mark. What is malformed stays so, for its row to fail.
pub fn decoded(content: &Content, encoding: &'static Encoding) -> Result<Box<dyn Read + Send>> {
    let mut stream = content.stream()?;
    if encoding != UTF_8 {
        let decoder = encoding.new_decoder_with_bom_removal();
        return Ok(Box::new(Transcoder { stream, decoder, pending: io::Cursor::default(), finished: false }));
    }
    if content.head.starts_with(b"\xef\xbb\xbf") {
        stream.read_exact(&mut [0; 3]).map_err(|cause| content.unreadable(&cause))?;
    }
    Ok(stream)
}

struct Transcoder {
    stream: Box<dyn Read + Send>,
    decoder: encoding_rs::Decoder,
    pending: io::Cursor<Vec<u8>>,
    finished: bool,
}

impl Read for Transcoder {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        const STEP: usize = 1 << 16;
        while self.pending.position() as usize == self.pending.get_ref().len() && !self.finished {
            let mut input = Vec::with_capacity(STEP);
            self.finished = self.stream.by_ref().take(STEP as u64).read_to_end(&mut input)? < STEP;
            let (mut output, mut read, mut written) = (vec![0; 4 * input.len() + 64], 0, 0);
            loop {
                let (result, more_read, more_written) = self.decoder.decode_to_utf8_without_replacement(
                    &input[read..],
                    &mut output[written..],
                    self.finished,
                );
                (read, written) = (read + more_read, written + more_written);
                match result {
                    DecoderResult::InputEmpty => break,
                    DecoderResult::OutputFull => output.resize(output.len() * 2, 0),
                    DecoderResult::Malformed(..) => {
                        output.insert(written, 0xff);
                        written += 1;
                    }
                }
            }
            output.truncate(written);
            self.pending = io::Cursor::new(output);
        }
        self.pending.read(buffer)
    }
}
