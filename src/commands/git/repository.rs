//! One repository: its commits, its index and its working files.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use chrono::{DateTime, NaiveDate};

use super::process::{self, DEEPEN, line, path_of};
use super::reader::Files;
use crate::diagnostics::error::{Error, ErrorKind, Result};

/// Each regular file's blob id, by its path from the top of the repository.
pub type Tree = BTreeMap<PathBuf, String>;

pub struct Repository {
    pub top: PathBuf,
    /// Whether git's settings define a filter, without which no file goes through one.
    pub(super) has_filter_drivers: bool,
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
        Self::at(top.canonicalize().unwrap_or(top))
    }

    pub(super) fn at(top: PathBuf) -> Result<Self> {
        let has_filter_drivers = process::ask(&top, &["config", "--get-regexp", r"^filter\."])?.is_some();
        Ok(Self { top, has_filter_drivers })
    }

    /// `None` where there is no such commit, as `HEAD` is not before the first.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        process::resolve(&self.top, name)
    }

    /// The id of the commit that the user means by `name`.
    pub fn commit(&self, name: &str) -> Result<String> {
        self.resolve(&format!("{name}^{{commit}}"))?.ok_or_else(|| process::unknown_ref(&self.top, name))
    }

    /// The commits that are being merged into `HEAD`.
    pub fn merge_heads(&self) -> Result<Vec<String>> {
        // The pre-merge-commit hook runs before MERGE_HEAD is written, but git names each commit in its environment.
        let variables = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let mut names: Vec<String> = variables.filter_map(|name| Some(name.strip_prefix("GITHEAD_")?.into())).collect();
        names.push("MERGE_HEAD".into());
        let mut commits = Vec::new();
        for name in names {
            commits.extend(self.resolve(&format!("{name}^{{commit}}"))?);
        }
        commits.sort();
        commits.dedup();
        Ok(commits)
    }

    /// Where the history of `heads` left the branch `name`, whose newest commit is `tip`.
    pub fn branch_point(&self, name: &str, tip: &str, heads: &[String]) -> Result<String> {
        if name == "HEAD" && heads == [tip] {
            return Ok(tip.into());
        }
        self.require_history(&format!("where this branch left `{name}`"))?;
        let shared = if heads.is_empty() { None } else { self.merge_base(tip, heads)? };
        shared.ok_or_else(|| {
            Error::git(format!("`{name}` and this branch have no commit in common"))
                .help("give --base the branch that this one will be merged into")
        })
    }

    /// The newest commit that `commit` shares with a merge of all `others`.
    pub fn merge_base(&self, commit: &str, others: &[String]) -> Result<Option<String>> {
        let args: Vec<&str> = ["merge-base", commit].into_iter().chain(others.iter().map(String::as_str)).collect();
        Ok(process::ask(&self.top, &args)?.map(|id| line(&id)))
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

    /// The content of every file of `tree`.
    pub fn read_tree(&self, tree: &Tree) -> Result<Files> {
        let objects: Vec<(&[u8], &Path)> = tree.iter().map(|(path, id)| (id.as_bytes(), path.as_path())).collect();
        let file = |((path, id), content): ((&PathBuf, &String), Option<Vec<u8>>)| match content {
            Some(content) => Ok((path.clone(), content.into())),
            None => Err(Error::git(format!("{}: git lacks the file's object {id}", path.display()))
                .help("run `git fetch` if the clone is partial, or else `git fsck`")),
        };
        tree.iter().zip(self.contents(&objects)?).map(file).collect()
    }

    /// One file of a revision, or of the index if the revision is empty or `:0`.
    pub fn file_at(&self, revision: &str, path: &Path) -> Result<Option<Vec<u8>>> {
        Ok(self.contents(&[(&object_name(revision, path), path)])?.pop().flatten())
    }

    /// Each object as a checkout would write it to its path.
    fn contents(&self, objects: &[(&[u8], &Path)]) -> Result<Vec<Option<Vec<u8>>>> {
        let names: Vec<&[u8]> = objects.iter().map(|(name, _)| *name).collect();
        let mut contents = process::blobs(&self.top, &names)?;
        let filtered = self.filtered(objects.iter().map(|(_, path)| *path))?;
        for ((name, path), content) in objects.iter().zip(&mut contents) {
            if filtered.contains(*path) {
                *content = content.take().map(|stored| self.smudge(name, path, stored));
            }
        }
        Ok(contents)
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
        let names: Vec<Vec<u8>> = commits.iter().map(|(commit, _)| object_name(commit, path)).collect();
        let contents = self.contents(&names.iter().map(|name| (name.as_slice(), path)).collect::<Vec<_>>())?;
        let revisions = commits.into_iter().zip(contents);
        Ok(revisions
            .map_while(|((commit, date), content)| Some(Revision { commit: commit.into(), date, content: content? }))
            .collect())
    }
}

/// `REVISION:path`, with `/` between the parts on every system.
fn object_name(revision: &str, path: &Path) -> Vec<u8> {
    let parts: Vec<&[u8]> = path.iter().map(OsStr::as_encoded_bytes).collect();
    [revision.as_bytes(), b":", &parts.join(&b'/')].concat()
}

/// Whether a mode is that of a file, and not of a link or a submodule.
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
