//! The repository's contracts as git has them, and as they are now.

use std::collections::{BTreeMap, BTreeSet};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{io, thread};

use super::document::{Document, same_text};
use super::{Scope, Settings, history};
use crate::commands::git::Tree;
use crate::diagnostics::error::{Error, Result};
use crate::interchange::load;
use crate::interchange::recognise::is_contract;

/// As much as the main thread has, since contracts and SQL are walked recursively.
const STACK_BYTES: usize = 64 << 20;

/// A file that has not changed is the same `Rc` on both sides, and is read once.
pub struct Snapshot {
    /// What `before` is, in words; `None` before the first commit.
    pub baseline: Option<String>,
    pub before: Vec<Rc<Document>>,
    pub after: Vec<Rc<Document>>,
}

/// Each file's commit and blob.
type Published = BTreeMap<PathBuf, (String, String)>;

impl Snapshot {
    pub fn take(scope: &Scope, settings: &Settings) -> Result<Self> {
        let (baseline, published) = published(scope, settings.base.as_deref())?;
        let (in_index, mut current) = if settings.staged {
            (scope.repository.index(&|path| scope.reads(path))?, BTreeMap::new())
        } else {
            working(scope)?
        };
        let ids: BTreeSet<&str> =
            published.values().map(|(_, id)| id).chain(in_index.values()).map(String::as_str).collect();
        let ids = Vec::from_iter(ids);
        let blobs: BTreeMap<&str, Vec<u8>> = ids.iter().copied().zip(scope.repository.blobs(&ids)?).collect();
        current.extend(in_index.iter().map(|(path, id)| (path.clone(), blobs[id.as_str()].clone())));

        let (mut before, mut present) = (Vec::new(), Vec::new());
        let label = settings.base.as_deref().unwrap_or("HEAD");
        for (path, (commit, id)) in &published {
            let (bytes, name) = (&blobs[id.as_str()], scope.name(path));
            if !is_contract(&name, bytes) {
                continue;
            }
            if current.get(path).is_some_and(|now| same_text(now, bytes)) {
                present.extend(current.remove_entry(path).map(|(path, bytes)| (path, bytes, Some(commit))));
                continue;
            }
            let label = format!("{label}:{}", path.display());
            let mut old = Document::read(path.clone(), name, &label, bytes.clone(), Some(commit.clone()));
            if old.version().is_none() && scope.covers(path) {
                old = history::last_sound_version(scope, &old)?.unwrap_or(old);
            }
            // However little of it is left, what was a contract still is one.
            if old.loaded().is_some() {
                present.extend(current.remove_entry(path).map(|(path, bytes)| (path, bytes, None)));
            }
            before.push(Rc::new(old));
        }
        let others = current.into_iter().filter(|(path, bytes)| is_contract(&path.to_string_lossy(), bytes));
        present.extend(others.map(|(path, bytes)| (path, bytes, None)));
        let read = |(path, bytes, commit): &(PathBuf, Vec<u8>, Option<&String>)| {
            let name = scope.name(path);
            Document::read(path.clone(), name.clone(), &name, bytes.clone(), commit.cloned())
        };
        let mut after: Vec<Rc<Document>> = on_all_cores(&present, read)?.into_iter().map(Rc::new).collect();
        before.extend(after.iter().filter(|unchanged| unchanged.commit.is_some()).cloned());
        after.sort_by(|this, other| this.path.cmp(&other.path));
        Ok(Self { baseline, before, after })
    }
}

fn on_all_cores<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Result<Vec<U>> {
    let share = items.len().div_ceil(thread::available_parallelism().map_or(1, usize::from)).max(16);
    thread::scope(|threads| {
        let start = |items| {
            let work = &work;
            let all = move || <[T]>::iter(items).map(work).collect::<Vec<U>>();
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, all)
        };
        let started: io::Result<Vec<_>> = items.chunks(share).map(start).collect();
        let started = started.map_err(|cause| Error::usage(format!("cannot start a thread: {cause}")))?;
        Ok(started.into_iter().flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect())
    })
}

fn published(scope: &Scope, base: Option<&str>) -> Result<(Option<String>, Published)> {
    let repository = &scope.repository;
    let tree = |commit: &str| -> Result<Published> {
        let files = repository.tree(commit, &|path| scope.reads(path))?;
        Ok(files.into_iter().map(|(path, id)| (path, (commit.into(), id))).collect())
    };
    if let Some(base) = base {
        return Ok((Some(base.into()), tree(&repository.branch_point(base)?)?));
    }
    let Some(head) = repository.resolve("HEAD")? else { return Ok((None, Published::new())) };
    let mut ours = tree(&head)?;
    // During a merge, what only the other branch changed was judged there, one commit at a time.
    if let Some(other) = repository.resolve("MERGE_HEAD")?
        && let Some(shared) = repository.merge_base(&other)?
    {
        let (theirs, shared) = (tree(&other)?, tree(&shared)?);
        let blob = |files: &Published, path: &Path| files.get(path).map(|(_, id)| id.clone());
        for path in theirs.keys().chain(shared.keys()) {
            if blob(&ours, path) == blob(&shared, path) {
                ours.remove(path);
                ours.extend(theirs.get(path).map(|file| (path.clone(), file.clone())));
            }
        }
    }
    Ok((Some("HEAD".into()), ours))
}

/// The files that a sparse checkout keeps only in the index, and the content of those on disk.
fn working(scope: &Scope) -> Result<(Tree, BTreeMap<PathBuf, Vec<u8>>)> {
    let mut listed = scope.repository.working_files(&|path| scope.reads(path))?;
    // A file that is named is checked even if git ignores it.
    for (_, named) in scope.paths.iter().filter(|(_, named)| scope.reads(named)) {
        listed.entry(named.clone()).or_insert(false);
    }
    let (mut sparse, mut on_disk) = (BTreeSet::new(), BTreeMap::new());
    for (path, left_out) in listed {
        let file = scope.repository.top.join(&path);
        match file.symlink_metadata() {
            Ok(found) if found.is_file() => drop(on_disk.insert(path, load::read_bytes(&file)?)),
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                return Err(Error::cannot_read(scope.name(&path), &cause));
            }
            Err(_) if left_out => drop(sparse.insert(path)),
            _ => {}
        }
    }
    let in_index =
        if sparse.is_empty() { Tree::new() } else { scope.repository.index(&|path| sparse.contains(path))? };
    Ok((in_index, on_disk))
}
