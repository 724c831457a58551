//! Finds files on disk. A folder that cannot be entered is an error, and one that links lead back to is entered once.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use glob::Pattern;

use super::names::{WILDCARDS, is_hidden_from};
use crate::diagnostics::error::{Error, Result};

/// What is in a folder, sorted by name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let list = || -> io::Result<Vec<PathBuf>> {
        std::fs::read_dir(or_current(folder))?.map(|entry| Ok(folder.join(entry?.file_name()))).collect()
    };
    let mut entries = list().map_err(|cause| Error::cannot_read(folder.display(), &cause))?;
    entries.sort();
    Ok(entries)
}

/// The same path for every link to a folder.
pub fn real_path(folder: &Path) -> Result<PathBuf> {
    or_current(folder).canonicalize().map_err(|cause| Error::cannot_read(folder.display(), &cause))
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

fn or_current(folder: &Path) -> &Path {
    if folder.as_os_str().is_empty() { Path::new(".") } else { folder }
}

/// The files and folders that a glob matches, sorted. The `glob` crate's own walk is not used, because it passes over
/// a folder that it may not enter, and follows looping links for ever.
pub fn matches(glob: &str) -> Result<Vec<PathBuf>> {
    let segment = |part: std::path::Component| {
        let text = part.as_os_str().to_string_lossy();
        let is_name = matches!(part, std::path::Component::Normal(_));
        Ok(match &*text {
            "**" => Segment::AnyDepth,
            pattern if is_name && pattern.contains(WILDCARDS) => Segment::Pattern(Pattern::new(pattern)?),
            name => Segment::Literal(name.into()),
        })
    };
    let segments: Result<Vec<Segment>, glob::PatternError> = Path::new(glob).components().map(segment).collect();
    let segments =
        segments.map_err(|cause| Error::usage(format!("{glob}: no such file, and not a valid glob: {}", cause.msg)))?;
    let mut walk = GlobWalk { glob, visited: HashSet::new(), found: Vec::new() };
    walk.follow(Path::new(""), &segments)?;
    if glob.ends_with(std::path::is_separator) {
        walk.found.retain(|path| path.is_dir());
    }
    walk.found.sort();
    Ok(walk.found)
}

enum Segment {
    Literal(PathBuf),
    Pattern(Pattern),
    AnyDepth,
}

struct GlobWalk<'a> {
    glob: &'a str,
    /// The folders in which a `**` has been tried, each with the number of segments that were left.
    visited: HashSet<(PathBuf, usize)>,
    found: Vec<PathBuf>,
}

impl GlobWalk<'_> {
    fn follow(&mut self, path: &Path, segments: &[Segment]) -> Result<()> {
        let Some((segment, rest)) = segments.split_first() else {
            if exists(path, or_current(path).symlink_metadata())?.is_some() {
                self.found.push(or_current(path).into());
            }
            return Ok(());
        };
        if let Segment::Literal(name) = segment {
            return self.follow(&path.join(name), rest);
        }
        if !exists(path, or_current(path).metadata())?.is_some_and(|found| found.is_dir()) {
            return Ok(());
        }
        if matches!(segment, Segment::AnyDepth) {
            if !self.visited.insert((real_path(path)?, rest.len())) {
                return Ok(());
            }
            self.follow(path, rest)?;
            // A folder that matches stands for all that is in it.
            if rest.is_empty() {
                return Ok(());
            }
        }
        for entry in entries(path)? {
            let name = file_name(&entry);
            match segment {
                _ if is_hidden_from(self.glob, &name) => {}
                Segment::Pattern(pattern) if pattern.matches(&name) => self.follow(&entry, rest)?,
                Segment::AnyDepth => self.follow(&entry, segments)?,
                _ => {}
            }
        }
        Ok(())
    }
}

/// Tells a path that is not there from one that may not be looked at.
fn exists(path: &Path, metadata: io::Result<std::fs::Metadata>) -> Result<Option<std::fs::Metadata>> {
    match metadata {
        Ok(metadata) => Ok(Some(metadata)),
        Err(cause) if matches!(cause.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        Err(cause) => Err(Error::cannot_read(path.display(), &cause)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_glob_matches_at_any_depth_and_leaves_hidden_names_out() {
        let folder = tempfile::tempdir().unwrap();
        for name in ["a.csv", "b.json", "x/c.csv", "x/y/d.csv", "_tmp/e.csv"] {
            std::fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
            std::fs::write(folder.path().join(name), "").unwrap();
        }
        let found = |glob: &str| {
            let paths = matches(&format!("{}/{glob}", folder.path().display())).unwrap();
            paths.iter().map(|path| file_name(path)).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(found("*.csv"), "a.csv");
        assert_eq!(found("**/*.csv"), "a.csv c.csv d.csv");
        assert_eq!(found("*/c.csv"), "c.csv");
        assert_eq!(found("_*/*"), "e.csv");
        assert_eq!(found("*/"), "x");
        assert_eq!(found("absent/*"), "");
    }
}
