//! The disk or a bucket behind one interface, for tables whose metadata names their files.

use std::path::Path;
use std::sync::Arc;

use bytes::Bytes;

use super::blob::{Input, LocalFile};
use super::remote::Bucket;
use crate::diagnostics::error::{Error, Result};

/// A `path` is a file's path on disk, or an object's key in the bucket.
#[derive(Clone)]
pub enum Store {
    Disk,
    Bucket(Arc<Bucket>),
}

impl Store {
    /// What reports call the file.
    pub fn name(&self, path: &str) -> String {
        match self {
            Store::Disk => path.into(),
            Store::Bucket(bucket) => bucket.url(path),
        }
    }

    /// A known `size` saves a request, and an object of another size is then refused when it is read.
    pub fn open(&self, path: &str, size: Option<u64>) -> Result<Input> {
        match self {
            Store::Disk => {
                let file = LocalFile::new(Path::new(path)).map_err(|cause| Error::cannot_read(path, &cause))?;
                Ok(Input { name: path.into(), blob: Arc::new(file) })
            }
            Store::Bucket(bucket) => bucket.open(path, size),
        }
    }

    #[cfg_attr(not(feature = "iceberg"), expect(dead_code))]
    pub fn read(&self, path: &str) -> Result<Bytes> {
        let Input { name, blob } = self.open(path, None)?;
        blob.read_range(0..blob.size()).map_err(|cause| Error::cannot_read(name, &cause))
    }

    /// The path of an absolute location in a table's metadata, with its percent signs as they are. Metadata is not
    /// trusted to send cvc anywhere else: not from a bucket to the disk, nor to another bucket or server.
    pub fn path_of<'a>(&self, location: &'a str) -> Option<&'a str> {
        match self {
            Store::Disk => match location.strip_prefix("file:") {
                Some(path) => Some(path.strip_prefix("//").unwrap_or(path)).filter(|path| path.starts_with('/')),
                None => Some(location).filter(|path| Path::new(path).is_absolute()),
            },
            Store::Bucket(bucket) => bucket.key_of(location),
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_table_on_disk_names_only_files_on_disk() {
        for location in ["/t/a%3A", "file:/t/a%3A", "file:///t/a%3A"] {
            assert_eq!(Store::Disk.path_of(location), Some("/t/a%3A"));
        }
        for location in ["s3://b/t/a", "https://host/a", "file://host/t/a"] {
            assert_eq!(Store::Disk.path_of(location), None);
        }
    }
}
