//! The repository's contracts as git has them, and as they are now.

use std::collections::BTreeSet;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::{io, thread};

use super::baseline::Baseline;
use super::{Scope, Settings, commits};
use crate::commands::git::{ContractFile, FileReader, Files, Origin, same_text};
use crate::diagnostics::error::{Error, Result};
use crate::interchange::load;
use crate::interchange::recognise::is_contract;

/// As much as the main thread has, since contracts and SQL are walked recursively.
const STACK_BYTES: usize = 64 << 20;

/// A contract that has not changed is the same `Rc` on both sides, and is parsed once.
pub struct Snapshot {
    /// What `before` is, in words; `None` before the first commit.
    pub baseline: Option<String>,
    pub before: Vec<Rc<ContractFile>>,
    pub after: Vec<Rc<ContractFile>>,
    /// The contracts that the base has changed since this branch left it.
    pub base_tip: Vec<ContractFile>,
}

impl Snapshot {
    pub fn take(scope: &Scope, settings: &Settings) -> Result<Self> {
        let repository = &scope.repository;
        let baseline = Baseline::find(scope, settings)?;
        let current = match &settings.subject {
            Origin::WorkingTree => working_files(scope)?,
            Origin::Index => repository.read_tree(&repository.index(&|path| scope.reads(path))?)?,
            Origin::Commit(commit) => repository.read_tree(&repository.tree(commit, &|path| scope.reads(path))?)?,
        };
        let files = FileReader::knowing(repository, settings.subject.clone(), current.clone());
        let found = current.iter().filter(|(path, bytes)| is_contract(&path.to_string_lossy(), bytes));
        let found: Vec<_> = found.map(|(path, bytes)| (path, scope.name(path), bytes)).collect();
        let read = |(path, name, bytes): &(&PathBuf, String, &Arc<[u8]>)| {
            ContractFile::read(&files, path.to_path_buf(), name, Arc::clone(bytes))
        };
        let mut after = on_all_cores(&found, read)?;

        let (mut before, mut base_tip) = (Vec::new(), Vec::new());
        if let Some(baseline) = &baseline {
            before = replaced_contracts(scope, baseline, &mut after)?;
            base_tip = changed_at_tip(scope, baseline)?;
        }
        // However little of it is left, what was a contract still is one.
        for old in before.iter().filter(|old| old.document().is_some()) {
            let remains = current.get(&old.path).filter(|bytes| !is_contract(&old.name, bytes));
            after.extend(remains.map(|bytes| ContractFile::read(&files, old.path.clone(), &old.name, bytes.clone())));
        }
        after.sort_by(|this, other| this.path.cmp(&other.path));
        let after: Vec<Rc<ContractFile>> = after.into_iter().map(Rc::new).collect();
        let unchanged = after.iter().filter(|file| file.commit.is_some()).cloned();
        let before = before.into_iter().map(Rc::new).chain(unchanged).collect();
        Ok(Self { baseline: baseline.map(|baseline| baseline.name), before, after, base_tip })
    }
}

/// The baseline's contracts that have been edited, moved or deleted. Each of the others gets its commit in `after`,
/// which is in the order of paths.
fn replaced_contracts(scope: &Scope, baseline: &Baseline, after: &mut [ContractFile]) -> Result<Vec<ContractFile>> {
    let stored = scope.repository.read_tree(&baseline.tree)?;
    let files = FileReader::knowing(&scope.repository, Origin::Commit(baseline.commit.clone()), stored.clone());
    let mut replaced = Vec::new();
    for (path, bytes) in stored {
        let commit = Some(baseline.commit_of(&path).clone());
        let position = after.binary_search_by(|file| file.path.cmp(&path)).ok();
        if let Some(position) = position
            && is_unchanged(&after[position], &bytes, &files)
        {
            after[position].commit = commit;
            continue;
        }
        // A filter that cannot be undone hides what the file was. It is kept as unreadable, and not taken for new.
        let is_hidden = || Ok::<_, Error>(position.is_some() && !scope.repository.filtered([&*path])?.is_empty());
        if !is_contract(&path.to_string_lossy(), &bytes) && !is_hidden()? {
            continue;
        }
        let label = format!("{}:{}", baseline.name, path.display());
        let mut old = ContractFile::read(&files, path, &label, bytes);
        (old.name, old.commit) = (scope.name(&old.path), commit);
        if old.version().is_none() && scope.covers(&old) {
            old = commits::last_valid_version(scope, &old)?.unwrap_or(old);
        }
        replaced.push(old);
    }
    Ok(replaced)
}

fn is_unchanged(file: &ContractFile, old_bytes: &[u8], old_files: &FileReader) -> bool {
    let old_text = |path: &Path| old_files.read(path).ok().flatten();
    same_text(&file.bytes, old_bytes)
        && file.definitions.iter().all(|shared| shared.has_text(old_text(&shared.path).as_deref()))
}

fn changed_at_tip(scope: &Scope, baseline: &Baseline) -> Result<Vec<ContractFile>> {
    let Some(tip) = &baseline.tip else { return Ok(Vec::new()) };
    let mut tree = scope.repository.tree(tip, &|path| scope.reads(path))?;
    tree.retain(|path, blob| baseline.tree.get(path) != Some(blob));
    let files = FileReader::new(&scope.repository, Origin::Commit(tip.clone()));
    let mut contracts = Vec::new();
    for (path, bytes) in scope.repository.read_tree(&tree)? {
        if is_contract(&path.to_string_lossy(), &bytes) {
            let label = format!("{}:{}", baseline.name, path.display());
            contracts.push(ContractFile::read(&files, path, &label, bytes));
        }
    }
    Ok(contracts)
}

/// The files on disk, and those that a sparse checkout keeps only in the index.
fn working_files(scope: &Scope) -> Result<Files> {
    let repository = &scope.repository;
    let mut listed = repository.working_files(&|path| scope.reads(path))?;
    // A file that is named is checked even if git ignores it.
    for named in scope.paths.iter().filter(|named| scope.reads(&named.from_top)) {
        listed.entry(named.from_top.clone()).or_insert(false);
    }
    let (mut sparse, mut files) = (BTreeSet::new(), Files::new());
    for (path, is_left_out) in listed {
        let file = repository.top.join(&path);
        match file.symlink_metadata() {
            Ok(found) if found.is_file() => drop(files.insert(path, load::read_bytes(&file)?.into())),
            Err(cause) if cause.kind() == io::ErrorKind::PermissionDenied => {
                return Err(Error::cannot_read(scope.name(&path), &cause));
            }
            Err(_) if is_left_out => drop(sparse.insert(path)),
            _ => {}
        }
    }
    if !sparse.is_empty() {
        files.extend(repository.read_tree(&repository.index(&|path| sparse.contains(path))?)?);
    }
    Ok(files)
}

/// Maps `items` in order.
fn on_all_cores<T: Sync, U: Send>(items: &[T], work: impl Fn(&T) -> U + Sync) -> Result<Vec<U>> {
    let share = items.len().div_ceil(thread::available_parallelism().map_or(1, usize::from)).max(16);
    thread::scope(|threads| {
        let start = |items| {
            let work = &work;
            let all = move || <[T]>::iter(items).map(work).collect::<Vec<U>>();
            thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(threads, all)
        };
        let started: io::Result<Vec<_>> = items.chunks(share).map(start).collect();
        let started = started.map_err(|cause| Error::internal(format!("cannot start a thread: {cause}")))?;
        Ok(started.into_iter().flat_map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic))).collect())
    })
}
