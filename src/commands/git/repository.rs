//! One repository: its commits, its index and its working files.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use chrono::{DateTime, NaiveDate};

use super::process::{self, DEEPEN, line};
use crate::diagnostics::error::{Error, ErrorKind, Result};

/// Each regular file's blob id, by its path from the top of the repository.
pub type Tree = BTreeMap<PathBuf, String>;

pub struct Repository {
    pub top: PathBuf,
}

/// A file as one commit left it.
pub struct Revision {
    pub commit: String,
    pub date: NaiveDate,
    pub content: Vec<u8>,
}

impl Repository {
    pub fn around(folder: &Path) -> Result<Self> {
        let top = process::run(folder, &["rev-parse", "--show-toplevel"]).map_err(|error| {
            if error.kind != ErrorKind::NotARepository {
                return error;
            }
            Error::git(format!("{}: not inside a git repository", folder.display()))
                .help("run `git init`; without git, use `cvc lint FILE` and `cvc diff OLD NEW`")
        })?;
        let top = path_of(top.trim_ascii_end());
        Ok(Self { top: top.canonicalize().unwrap_or(top) })
    }

    /// `None` where there is no such commit, as `HEAD` is not before the first.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        process::resolve(&self.top, name)
    }

    /// Where `HEAD` parted from `name`.
    pub fn branch_point(&self, name: &str) -> Result<String> {
        let commit = self.resolve(&format!("{name}^{{commit}}"))?;
        let commit = commit.ok_or_else(|| process::unknown_ref(&self.top, name))?;
        self.require_history(&format!("where this branch left `{name}`"))?;
        let shared = if self.resolve("HEAD")?.is_some() { self.merge_base(&commit)? } else { None };
        shared.ok_or_else(|| {
            Error::git(format!("`{name}` and HEAD have no commit in common"))
                .help("give --base the branch that this one will be merged into")
        })
    }

    pub fn merge_base(&self, commit: &str) -> Result<Option<String>> {
        Ok(process::ask(&self.top, &["merge-base", commit, "HEAD"])?.map(|id| line(&id)))
    }

    /// An error in a shallow clone, whose history ends before it truly does.
    pub fn require_history(&self, question: &str) -> Result<()> {
        if process::is_shallow(&self.top)? {
            return Err(Error::git(format!("this clone is shallow, so git cannot tell {question}")).help(DEEPEN));
        }
        Ok(())
    }

    pub fn tree(&self, commit: &str, wanted: &dyn Fn(&Path) -> bool) -> Result<Tree> {
        let listing = process::run(&self.top, &["ls-tree", "-r", "-z", "--full-tree", commit])?;
        let files = records(&listing).filter(|(fields, path)| is_regular(fields[0]) && wanted(path));
        Ok(files.map(|(fields, path)| (path, fields[2].into())).collect())
    }

    pub fn index(&self, wanted: &dyn Fn(&Path) -> bool) -> Result<Tree> {
        let listing = process::run(&self.top, &["ls-files", "-z", "--stage"])?;
        let files = records(&listing).filter(|(fields, path)| is_regular(fields[0]) && wanted(path));
        let entry = |([_, blob, stage], path): ([&str; 3], PathBuf)| match stage {
            "0" => Ok((path, blob.into())),
            _ => Err(Error::git(format!("{}: the file has an unresolved merge conflict", path.display()))
                .help("resolve it, and `git add` the file")),
        };
        files.map(entry).collect()
    }

    /// The files that are tracked or not ignored, each with whether a sparse checkout leaves it out.
    pub fn working_files(&self, wanted: &dyn Fn(&Path) -> bool) -> Result<BTreeMap<PathBuf, bool>> {
        let listing = process::run(&self.top, &["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"])?;
        let files = listing.split(|&byte| byte == 0).filter_map(|record| record.split_at_checked(2));
        Ok(files.map(|(tag, path)| (path_of(path), tag[0] == b'S')).filter(|(path, _)| wanted(path)).collect())
    }

    pub fn blobs(&self, ids: &[&str]) -> Result<Vec<Vec<u8>>> {
        process::blobs(&self.top, ids)
    }

    /// From `commit` back to where the file was added. Only first parents are followed, so a change
    /// dates from when it was merged, which is when others could first see it.
    pub fn revisions(&self, commit: &str, path: &Path) -> Result<Vec<Revision>> {
        let args = ["rev-list", "--first-parent", "--timestamp", commit, "--"].map(OsStr::new);
        let listing = line(&process::run(&self.top, &[&args[..], &[path.as_os_str()]].concat())?);
        let dated = |line| {
            let (seconds, commit) = str::split_once(line, ' ')?;
            Some((commit, DateTime::from_timestamp(seconds.parse().ok()?, 0)?.date_naive()))
        };
        let commits: Vec<(&str, NaiveDate)> = listing.lines().filter_map(dated).collect();
        let name = |commit: &str| [commit.as_bytes(), b":", path.as_os_str().as_encoded_bytes()].concat();
        let contents = process::files(&self.top, &commits.iter().map(|(commit, _)| name(commit)).collect::<Vec<_>>())?;
        let revisions = commits.into_iter().zip(contents);
        Ok(revisions
            .map_while(|((commit, date), content)| Some(Revision { commit: commit.into(), date, content: content? }))
            .collect())
    }
}

/// Links and submodules are not.
fn is_regular(mode: &str) -> bool {
    mode.starts_with("100")
}

/// Records of three fields, a tab and a path.
fn records(listing: &[u8]) -> impl Iterator<Item = ([&str; 3], PathBuf)> {
    listing.split(|&byte| byte == 0).filter_map(|record| {
        let (fields, path) = record.split_at(record.iter().position(|&byte| byte == b'\t')?);
        let mut fields = str::from_utf8(fields).ok()?.split(' ');
        Some(([fields.next()?, fields.next()?, fields.next()?], path_of(&path[1..])))
    })
}

#[cfg(unix)]
fn path_of(bytes: &[u8]) -> PathBuf {
    <OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
fn path_of(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
