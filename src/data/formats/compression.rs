//! gzip, zstd and zip, with a limit on how far a small file may expand.

use std::io::{self, Read};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use zip::ZipArchive;

use crate::data::limits::{expands_too_far, is_expansion_too_large};
use crate::data::storage::blob::{Blob, Seeker, Spooled};
use crate::diagnostics::error::{Error, Result};

pub const ZIP_MAGIC: &[u8] = b"PK\x03\x04";

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    /// The compression that a file's first bytes announce.
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Compression::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Compression::Zstd),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Compression::Gzip => "gzip",
            Compression::Zstd => "zstd",
        }
    }

    /// A read fails with [`io::ErrorKind::FileTooLarge`] once the stream has expanded past the limit.
    pub fn decoder(self, compressed: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
        let consumed = Arc::new(AtomicU64::new(0));
        let input = CountedInput { compressed, consumed: consumed.clone() };
        let decoder: Box<dyn Read + Send> = match self {
            Compression::Gzip => Box::new(flate2::read::MultiGzDecoder::new(input)),
            Compression::Zstd => Box::new(zstd::Decoder::new(input)?),
        };
        Ok(Box::new(LimitedOutput { decoder, consumed, produced: 0 }))
    }
}

struct CountedInput {
    compressed: Box<dyn Read + Send>,
    consumed: Arc<AtomicU64>,
}

impl Read for CountedInput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.compressed.read(buffer).inspect(|&length| _ = self.consumed.fetch_add(length as u64, Relaxed))
    }
}

struct LimitedOutput {
    decoder: Box<dyn Read + Send>,
    consumed: Arc<AtomicU64>,
    produced: u64,
}

impl Read for LimitedOutput {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.decoder.read(buffer)?;
        self.produced += length as u64;
        if is_expansion_too_large(self.consumed.load(Relaxed), self.produced) {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        Ok(length)
    }
}

/// The one file of a zip archive, unpacked.
pub struct ZipMember {
    pub name: String,
    pub blob: Spooled,
}

/// `None` for a workbook, which is a zip archive too, and for an archive that cannot be opened.
pub fn unzip(file: &str, blob: Arc<dyn Blob>) -> Result<Option<ZipMember>> {
    let Ok(mut archive) = ZipArchive::new(Seeker::new(blob)) else { return Ok(None) };
    let names: Vec<String> = archive.file_names().map(|name| name.unwrap_or_default().into_owned()).collect();
    if names.iter().any(|name| matches!(name.as_str(), "[Content_Types].xml" | "mimetype") || name.starts_with("xl/")) {
        return Ok(None);
    }
    // macOS adds a hidden file beside each real one.
    let is_file = |name: &str| name.rsplit('/').next().is_some_and(|last| !last.is_empty() && !last.starts_with('.'));
    let files: Vec<usize> = (0..names.len()).filter(|&index| is_file(&names[index])).collect();
    let [index] = files[..] else {
        return Err(Error::data(format!("{file}: this zip archive holds {} files, and not one", files.len()))
            .help("unpack it, and name the files or their folder"));
    };
    let mut unpacked = tempfile::tempfile().map_err(|cause| Error::cannot_read(file, &cause))?;
    let size = copy_member(file, &mut archive, index, &mut unpacked)?;
    Ok(Some(ZipMember { name: names[index].clone(), blob: Spooled::of_file(unpacked, size) }))
}

/// Unpacks one member of an archive into `out`, within the limit, and returns its size.
pub fn copy_member(file: &str, archive: &mut ZipArchive<Seeker>, index: usize, out: &mut dyn io::Write) -> Result<u64> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::data(format!("{file}: cannot decompress it as zip: {cause}"))
            .help("it is damaged, protected by a password or packed in an unusual way: save or unpack it again")
    };
    let member = archive.by_index(index).map_err(|cause| damaged(&cause))?;
    let claimed = member.size();
    if is_expansion_too_large(member.compressed_size(), claimed) {
        return Err(expands_too_far(file));
    }
    let size = io::copy(&mut member.take(claimed.saturating_add(1)), out).map_err(|cause| damaged(&cause))?;
    if size == claimed { Ok(size) } else { Err(damaged(&"a file in it is not of the size that it claims")) }
}
