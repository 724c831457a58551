//! What every remote input promises: each read gives exactly the bytes asked for, or fails.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;

use crate::data::storage::blob::Blob;

/// How often in a row a broken transfer is taken up again.
const RESUMPTIONS: u32 = 2;

/// One version of a remote file.
pub trait Version: Send + Sync + 'static {
    /// Starts the transfer of a range that is not empty. It fails if the file is no longer this version.
    fn fetch(&self, range: Range<u64>) -> io::Result<Box<dyn Read + Send>>;
}

pub fn timed_out() -> io::Error {
    io::Error::new(io::ErrorKind::TimedOut, "the server sent nothing within --read-timeout")
}

pub struct RemoteBlob {
    pub version: Arc<dyn Version>,
    pub size: u64,
}

impl RemoteBlob {
    fn transfer(&self, rest: Range<u64>) -> Transfer {
        Transfer { version: self.version.clone(), rest, body: None }
    }
}

impl Blob for RemoteBlob {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_range(&self, range: Range<u64>) -> io::Result<Bytes> {
        if range.end > self.size {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(range.end.saturating_sub(range.start) as usize)?;
        self.transfer(range).read_to_end(&mut bytes)?;
        Ok(bytes.into())
    }

    fn stream_from(&self, start: u64) -> io::Result<Box<dyn Read + Send>> {
        Ok(Box::new(self.transfer(start..self.size)))
    }

    fn is_remote(&self) -> bool {
        true
    }
}

/// The bytes of a range as they arrive. If the connection breaks, the rest is asked for again.
struct Transfer {
    version: Arc<dyn Version>,
    rest: Range<u64>,
    body: Option<Box<dyn Read + Send>>,
}

impl Read for Transfer {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let left = self.rest.end.saturating_sub(self.rest.start);
        let wanted = buffer.len().min(usize::try_from(left).unwrap_or(usize::MAX));
        if wanted == 0 {
            return Ok(0);
        }
        let mut resumed = 0;
        loop {
            let mut body = match self.body.take() {
                Some(body) => body,
                None => self.version.fetch(self.rest.clone())?,
            };
            let cause = match body.read(&mut buffer[..wanted]) {
                Ok(0) => "the server ended it".to_owned(),
                Ok(read) => {
                    self.rest.start += read as u64;
                    self.body = Some(body);
                    return Ok(read);
                }
                Err(cause) if cause.kind() == io::ErrorKind::TimedOut => return Err(cause),
                Err(cause) => super::root_cause(&cause),
            };
            if resumed == RESUMPTIONS {
                // Not `UnexpectedEof`, which a decoder may take for the end of its input.
                return Err(io::Error::other(format!("the transfer broke off at byte {}: {cause}", self.rest.start)));
            }
            resumed += 1;
        }
    }
}
