//! Bytes that can be read more than once: a file here, or an object elsewhere.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bytes::{Buf, Bytes};

use crate::data::limits::MAX_ROW_BYTES;

/// Every read gives the same content or fails: a changed or short object is never just fewer bytes.
/// Workers call these from several threads at once.
pub trait Blob: Send + Sync {
    fn size(&self) -> u64;

    /// Exactly these bytes.
    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes>;

    /// The bytes from `start` to the end.
    fn stream_from(&self, start: u64) -> io::Result<Box<dyn Read + Send>>;

    /// Fails if a file on disk has been written to since cvc found it. An object in a store can only be replaced, which
    /// each read checks for.
    fn verify_unchanged(&self) -> io::Result<()> {
        Ok(())
    }

    /// Whether a request costs so much that one large read beats many small ones.
    fn is_remote(&self) -> bool {
        false
    }
}

/// One file of data.
#[derive(Clone)]
pub struct Input {
    /// Shown in reports, so it holds no credential. `key=value` folders in it are Hive partitions.
    pub name: String,
    pub blob: Arc<dyn Blob>,
}

/// A file that is opened for each read, so that thousands of them need no more descriptors than one.
pub struct LocalFile {
    path: PathBuf,
    stamp: Stamp,
}

/// What shows that a file has been written to.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    size: u64,
    modified: Option<SystemTime>,
}

impl Stamp {
    fn of(file: &File) -> io::Result<Self> {
        file.metadata().map(|metadata| Stamp { size: metadata.len(), modified: metadata.modified().ok() })
    }

    fn verify(self, file: &File) -> io::Result<()> {
        if Self::of(file)? == self { Ok(()) } else { Err(changed()) }
    }
}

pub fn changed() -> io::Error {
    io::Error::other("it changed while cvc was reading it")
}

impl LocalFile {
    pub fn new(path: &Path) -> io::Result<Self> {
        Ok(Self { path: path.to_owned(), stamp: Stamp::of(&File::open(path)?)? })
    }

    fn open(&self) -> io::Result<Arc<File>> {
        let file = File::open(&self.path)?;
        self.stamp.verify(&file)?;
        Ok(Arc::new(file))
    }
}

impl Blob for LocalFile {
    fn size(&self) -> u64 {
        self.stamp.size
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        Window::new(self.open()?, range).read_all()
    }

    fn stream_from(&self, start: u64) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(WatchedStream { window: Window::new(self.open()?, start..self.size()), stamp: self.stamp }))
    }

    fn verify_unchanged(&self) -> io::Result<()> {
        self.open().map(drop)
    }
}

/// Looks at the file again on reaching its end, since rows that were appended meanwhile would pass unchecked.
struct WatchedStream {
    window: Window,
    stamp: Stamp,
}

impl Read for WatchedStream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.window.read(buffer);
        if read.is_err() || self.window.range.is_empty() {
            self.stamp.verify(&self.window.file)?;
        }
        read
    }
}

/// A pipe, copied to a file that has no name. Keys and quarantine need a second look at the rows.
pub struct Spooled {
    file: Arc<File>,
    size: u64,
}

impl Spooled {
    pub fn new(mut pipe: impl Read) -> io::Result<Self> {
        let mut file = tempfile::tempfile()?;
        let size = io::copy(&mut pipe, &mut file)?;
        Ok(Self::of_file(file, size))
    }

    /// Stops early on a line past the row limit, which the reader will refuse, so that an endless one
    /// cannot fill the disk.
    pub fn of_pipe(pipe: impl Read) -> io::Result<Self> {
        Self::new(UntilEndlessLine { pipe, has_lines: None, line_bytes: 0 })
    }

    pub fn of_file(file: File, size: u64) -> Self {
        Self { file: Arc::new(file), size }
    }
}

impl Blob for Spooled {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        Window::new(self.file.clone(), range).read_all()
    }

    fn stream_from(&self, start: u64) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(Window::new(self.file.clone(), start..self.size)))
    }
}

struct UntilEndlessLine<R> {
    pipe: R,
    /// Known from the first read. A JSON array may be one long line, and binary formats have no lines.
    has_lines: Option<bool>,
    line_bytes: usize,
}

impl<R: Read> Read for UntilEndlessLine<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.has_lines == Some(true) && self.line_bytes > 2 * MAX_ROW_BYTES {
            return Ok(0);
        }
        let length = self.pipe.read(buffer)?;
        let read = &buffer[..length];
        self.has_lines.get_or_insert_with(|| !may_lack_line_ends(read));
        self.line_bytes = memchr::memrchr2(b'\n', b'\r', read).map_or(self.line_bytes + length, |end| length - end);
        Ok(length)
    }
}

/// Whether a file that starts so is anything but plain CSV or JSON Lines.
fn may_lack_line_ends(start: &[u8]) -> bool {
    let others: [&[u8]; 5] = [b"[", b"PAR1", b"ARROW1", b"PK", b"Obj\x01"];
    let start = start.trim_ascii_start();
    start.len() < 6 || others.iter().any(|magic| start.starts_with(magic)) || !start[..4].is_ascii()
}

/// A range of a file, read by position so that threads can share the file.
pub struct Window {
    file: Arc<File>,
    range: Range<u64>,
}

impl Window {
    pub fn new(file: Arc<File>, range: Range<u64>) -> Self {
        Self { file, range }
    }

    pub fn read_all(mut self) -> io::Result<Bytes> {
        if self.range.end > self.file.metadata()?.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = vec![0; self.range.end.saturating_sub(self.range.start) as usize];
        self.read_exact(&mut bytes)?;
        Ok(bytes.into())
    }
}

impl Read for Window {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted =
            buffer.len().min(usize::try_from(self.range.end.saturating_sub(self.range.start)).unwrap_or(usize::MAX));
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(&*self.file, &mut buffer[..wanted], self.range.start)?;
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(&*self.file, &mut buffer[..wanted], self.range.start)?;
        self.range.start += read as u64;
        if read == 0 && wanted > 0 { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(read) }
    }
}

/// A blob for readers that seek. It reads a little ahead, since they ask for few bytes at a time.
#[derive(Clone)]
pub struct Seeker {
    blob: Arc<dyn Blob>,
    position: u64,
    ahead: Bytes,
}

impl Seeker {
    pub fn new(blob: Arc<dyn Blob>) -> Self {
        Self::at(blob, 0)
    }

    pub fn at(blob: Arc<dyn Blob>, position: u64) -> Self {
        Self { blob, position, ahead: Bytes::new() }
    }
}

impl Read for Seeker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ahead.is_empty() && self.position < self.blob.size() {
            let step = buffer.len().clamp(if self.blob.is_remote() { 1 << 16 } else { 1 << 12 }, 1 << 23);
            self.ahead = self.blob.read_range(self.position..self.blob.size().min(self.position + step as u64))?;
        }
        let length = buffer.len().min(self.ahead.len());
        self.ahead.copy_to_slice(&mut buffer[..length]);
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for Seeker {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.blob.size().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        let position = position.ok_or(io::ErrorKind::InvalidInput)?;
        if position != self.position {
            (self.position, self.ahead) = (position, Bytes::new());
        }
        Ok(position)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn a_file_that_grows_while_it_is_streamed_is_refused() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(b"n\n1\n").unwrap();
        let mut stream = LocalFile::new(file.path()).unwrap().stream_from(0).unwrap();
        stream.read_exact(&mut [0; 2]).unwrap();
        file.write_all(b"-1\n").unwrap();
        assert_eq!(stream.read_to_end(&mut Vec::new()).unwrap_err().to_string(), changed().to_string());
    }

    #[test]
    fn a_seeker_reads_from_wherever_it_is_put() {
        let content: Vec<u8> = (0..=255).cycle().take(10_000).collect();
        let mut seeker = Seeker::new(Arc::new(Spooled::new(content.as_slice()).unwrap()));
        for (to, start) in [(SeekFrom::End(-3), 9997), (SeekFrom::Start(4095), 4095), (SeekFrom::Current(-4), 4094)] {
            let mut bytes = [0; 3];
            seeker.seek(to).and_then(|_| seeker.read_exact(&mut bytes)).unwrap();
            assert_eq!(bytes, content[start..start + 3]);
        }
        assert!(seeker.seek(SeekFrom::Current(-5000)).is_err());
    }
}
