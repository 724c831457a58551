//! A repository's files as one commit, the index or the working tree has them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use super::repository::Repository;
use crate::diagnostics::error::{Error, Result};
use crate::interchange::load;

/// Each file's content, by its path from the top of the repository.
pub type Files = BTreeMap<PathBuf, Arc<[u8]>>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    WorkingTree,
    Index,
    Commit(String),
}

pub struct FileReader<'a> {
    repository: &'a Repository,
    origin: Origin,
    /// What has been read so far. Many contracts ask for the same definitions.
    known: Mutex<Files>,
}

impl<'a> FileReader<'a> {
    pub fn new(repository: &'a Repository, origin: Origin) -> Self {
        Self::knowing(repository, origin, Files::new())
    }

    /// With files that the caller has already read in bulk.
    pub fn knowing(repository: &'a Repository, origin: Origin, known: Files) -> Self {
        Self { repository, origin, known: Mutex::new(known) }
    }

    /// `None` if there is no such file.
    pub fn read(&self, path: &Path) -> Result<Option<Arc<[u8]>>> {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(content) = known.get(path) {
            return Ok(Some(content.clone()));
        }
        if path.starts_with("..") {
            return Err(Error::git(format!("{}: outside the repository, so it has no history", path.display()))
                .help("keep shared definitions in the repository of the contracts"));
        }
        let content = match &self.origin {
            Origin::WorkingTree => self.on_disk(path)?,
            Origin::Index => self.repository.file_at(":0", path)?,
            Origin::Commit(commit) => self.repository.file_at(commit, path)?,
        };
        let content: Option<Arc<[u8]>> = content.map(Arc::from);
        known.extend(content.clone().map(|content| (path.to_owned(), content)));
        Ok(content)
    }

    fn on_disk(&self, path: &Path) -> Result<Option<Vec<u8>>> {
        let file = self.repository.top.join(path);
        let Ok(real) = file.canonicalize() else { return Ok(None) };
        // Git stores the link and not what it leads to, so the earlier version could never be read.
        if real != file {
            return Err(Error::git(format!("{}: the path leads through a symbolic link", path.display()))
                .help("name the file itself"));
        }
        load::read_bytes(&file).map(Some)
    }
}
