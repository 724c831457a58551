//! From a key to objects: that one, everything under it as a prefix, or what it matches as a glob.

use std::collections::HashSet;
use std::io;

use glob::{MatchOptions, Pattern};
use object_store::ObjectMeta;

use super::Bucket;
use crate::data::storage::names::{WILDCARDS, is_bookkeeping, is_hidden_from};
use crate::diagnostics::error::{Error, Result};

pub struct Matches {
    /// Sorted by key, and never empty.
    pub objects: Vec<ObjectMeta>,
    /// The start that their keys have in common.
    pub prefix: String,
    /// Every key that was seen on the way, hidden ones included. It is empty if the key is that of one object.
    pub listed: Vec<ObjectMeta>,
}

impl Bucket {
    /// The object that has this very key, unless it stands for a folder. Only silence is an error here, since
    /// credentials that may list a prefix need not be allowed to ask about it as an object.
    pub fn object(&self, key: &str) -> Result<io::Result<ObjectMeta>> {
        let path = self.path(key)?;
        if key.is_empty() || key.ends_with('/') {
            return Ok(Err(io::ErrorKind::NotFound.into()));
        }
        match self.head(&path) {
            Err(cause) if cause.kind() == io::ErrorKind::TimedOut => Err(self.cannot_read(key, &cause)),
            Ok(object) if object.size == 0 && self.is_folder(&object) => Ok(Err(io::ErrorKind::NotFound.into())),
            answer => Ok(answer),
        }
    }

    fn is_folder(&self, empty: &ObjectMeta) -> bool {
        let below = || self.list(&format!("{}/", empty.location), |_| true);
        is_named_like_a_folder(empty) || below().is_ok_and(|objects| !objects.is_empty())
    }

    /// Takes `key` as a prefix or a glob. `as_object` says why it is no object.
    pub fn search(&self, key: &str, as_object: &io::Error) -> Result<Matches> {
        let path = self.path(key)?;
        let (text, url) = (path.as_ref(), self.url(key));
        let (prefix, pattern) = match text.find(WILDCARDS) {
            Some(first) => {
                let pattern = Pattern::new(text).map_err(|cause| {
                    Error::usage(format!("{url}: no such object, and not a valid glob: {}", cause.msg))
                })?;
                (text[..first].to_owned(), Some(pattern))
            }
            None if text.is_empty() => (String::new(), None),
            None => (format!("{text}/"), None),
        };
        let listed = self.list(&prefix, |_| false).map_err(|cause| self.cannot_read(key, &cause))?;
        let mut folders: HashSet<&str> =
            listed.iter().flat_map(|object| folders_of(object.location.as_ref())).collect();
        folders.extend(prefix.strip_suffix('/'));
        let is_wanted = |object: &&ObjectMeta| {
            let found = object.location.as_ref();
            // Consoles and Hadoop make an empty object to stand for a folder.
            let is_marker = object.size == 0 && (folders.contains(found) || is_named_like_a_folder(object));
            let mut below = found.get(prefix.rfind('/').map_or(0, |slash| slash + 1)..).unwrap_or_default().split('/');
            !is_marker
                && match &pattern {
                    Some(pattern) => !below.any(|name| is_hidden_from(key, name)) && is_within(pattern, found),
                    None => !below.any(is_bookkeeping),
                }
        };
        let mut objects: Vec<ObjectMeta> = listed.iter().filter(is_wanted).cloned().collect();
        objects.sort_by(|left, right| left.location.parts().cmp(right.location.parts()));
        if !objects.is_empty() {
            Ok(Matches { objects, prefix, listed })
        } else if as_object.kind() == io::ErrorKind::PermissionDenied {
            Err(self.cannot_read(key, as_object))
        } else {
            Err(Error::storage(format!("{url}: no object matches"))
                .help("check the key; under a prefix, names that start with `_` or `.` are left out"))
        }
    }
}

fn folders_of(key: &str) -> impl Iterator<Item = &str> {
    key.match_indices('/').map(|(slash, _)| &key[..slash])
}

/// An extension starts with a letter, so `v1.2` and `2026.03.01` have none.
fn is_named_like_a_folder(object: &ObjectMeta) -> bool {
    let name = object.location.filename().unwrap_or_default();
    let has_extension = object.location.extension().is_some_and(|last| last.starts_with(char::is_alphabetic));
    !has_extension || name.contains('=') || name.ends_with("_$folder$")
}

/// A glob that matches a folder takes in everything under it.
fn is_within(pattern: &Pattern, key: &str) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    folders_of(key).chain([key]).any(|path| pattern.matches_with(path, options))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stays_within_one_name_but_takes_in_a_folder() {
        let within = |glob: &str, key: &str| is_within(&Pattern::new(glob).unwrap(), key);
        assert!(within("t/*.csv", "t/a.csv") && !within("t/*.csv", "t/x/a.csv"));
        assert!(within("t/**/*.csv", "t/x/a.csv") && within("t/day=*", "t/day=1/x/a.csv"));
    }
}
