//! A file's bytes, decompressed.

use std::io::{self, Read};
use std::sync::Arc;

use super::compression::{self, Compression, ZIP_MAGIC};
use crate::data::limits::expands_too_far;
use crate::data::storage::blob::{Blob, Input, Spooled};
use crate::diagnostics::error::{Error, Result};

pub const HEAD_BYTES: usize = 4096;

#[derive(Clone)]
pub struct Content {
    pub name: String,
    blob: Arc<dyn Blob>,
    compression: Option<Compression>,
    /// The name that the content has inside a zip archive, if it came out of one.
    zip_member: Option<String>,
    /// The first [`HEAD_BYTES`] of the content, or all of it if it is shorter.
    pub head: Arc<[u8]>,
}

impl Content {
    pub fn new(input: &Input) -> Result<Self> {
        let outer = Self::of_blob(&input.name, input.blob.clone())?;
        if outer.compression.is_none()
            && outer.head.starts_with(ZIP_MAGIC)
            && let Some(member) = compression::unzip(&input.name, input.blob.clone())?
        {
            return Ok(Content { zip_member: Some(member.name), ..Self::of_blob(&input.name, Arc::new(member.blob))? });
        }
        Ok(outer)
    }

    fn of_blob(name: &str, blob: Arc<dyn Blob>) -> Result<Self> {
        let head =
            blob.read_range(0..blob.size().min(HEAD_BYTES as u64)).map_err(|cause| Error::cannot_read(name, &cause))?;
        let compression = Compression::of(&head);
        let mut content = Content { name: name.into(), blob, compression, zip_member: None, head: (*head).into() };
        if compression.is_some() {
            let mut head = Vec::new();
            let read = content.stream()?.take(HEAD_BYTES as u64).read_to_end(&mut head);
            read.map_err(|cause| content.unreadable(&cause))?;
            content.head = head.into();
        }
        Ok(content)
    }

    /// How the content was packed, from the outside in, for the report.
    pub fn packing(&self) -> Vec<String> {
        let zip = self.zip_member.as_ref().map(|_| "zip");
        zip.into_iter().chain(self.compression.map(Compression::name)).map(String::from).collect()
    }

    /// The extension that tells the format, in lower case: `csv` for `Orders.CSV.gz`.
    pub fn extension(&self) -> String {
        let name = self.zip_member.as_ref().unwrap_or(&self.name).to_ascii_lowercase();
        let suffixes = [".gz", ".gzip", ".zst", ".zstd"];
        let bare = suffixes.iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(&name);
        bare.rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
    }

    /// The error for a failed read of [`Self::stream`].
    pub fn unreadable(&self, cause: &io::Error) -> Error {
        match self.compression {
            Some(_) if cause.kind() == io::ErrorKind::FileTooLarge => expands_too_far(&self.name),
            Some(compression) => {
                Error::data(format!("{}: cannot decompress it as {}: {cause}", self.name, compression.name()))
                    .help("the file is cut short or damaged; get it again")
            }
            None => Error::cannot_read(&self.name, cause),
        }
    }

    pub fn stream(&self) -> Result<Box<dyn Read + Send>> {
        let stream = self.blob.stream_from(0).map_err(|cause| Error::cannot_read(&self.name, &cause))?;
        match self.compression {
            None => Ok(stream),
            Some(compression) => compression.decoder(stream).map_err(|cause| self.unreadable(&cause)),
        }
    }

    /// The size of what [`Self::stream`] gives, where that is known.
    pub fn size(&self) -> Option<u64> {
        if self.compression.is_none() { Some(self.blob.size()) } else { None }
    }

    /// The content for formats that are read by position. Compressed content is unpacked to a temporary file.
    pub fn seekable(&self) -> Result<Arc<dyn Blob>> {
        match self.compression {
            None => Ok(self.blob.clone()),
            Some(_) => Ok(Arc::new(Spooled::new(self.stream()?).map_err(|cause| self.unreadable(&cause))?)),
        }
    }
}
