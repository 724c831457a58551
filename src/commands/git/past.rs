//! A contract's earlier states, through moves and through the files of earlier versions.

use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use chrono::NaiveDate;

use super::contract_file::ContractFile;
use super::reader::{FileReader, Origin};
use super::repository::Repository;
use crate::diagnostics::error::Result;
use crate::interchange::recognise::is_contract;

pub struct Past<'a> {
    pub repository: &'a Repository,
    /// Whether a file may be a contract.
    pub reads: &'a dyn Fn(&Path) -> bool,
}

impl Past<'_> {
    /// Visits each committed state of `latest` with its date, from `latest.commit` backward.
    /// `question` says, in the error for a shallow clone, what could not be told.
    pub fn walk(
        &self,
        latest: &ContractFile,
        question: &str,
        mut visit: impl FnMut(NaiveDate, ContractFile) -> ControlFlow<()>,
    ) -> Result<()> {
        let mut next = latest.commit.clone().map(|commit| (commit, latest.path.clone()));
        while let Some((start, path)) = next {
            let mut oldest = None;
            for revision in self.repository.revisions(&start, &path)? {
                let state = self.read(&revision.commit, &path, &revision.content);
                if visit(revision.date, state).is_break() {
                    return Ok(());
                }
                oldest = Some(revision);
            }
            let (before, first_state) = match &oldest {
                Some(added) => {
                    let parent = self.repository.resolve(&format!("{}^", added.commit))?;
                    (parent, Some(self.read(&added.commit, &path, &added.content)))
                }
                // The file is not committed under this path yet.
                None => (Some(start), None),
            };
            let Some(before) = before else {
                return self.repository.require_history(&format!("{question} ({})", latest.name));
            };
            // Its name may have changed since, so the first state is the better clue to what came before.
            let first = first_state.as_ref().filter(|state| state.version().is_some()).unwrap_or(latest);
            let arrival = oldest.map_or(Origin::WorkingTree, |added| Origin::Commit(added.commit));
            next = self.forerunner(&before, first, arrival)?.map(|path| (before, path));
        }
        Ok(())
    }

    fn read(&self, commit: &str, path: &Path, content: &[u8]) -> ContractFile {
        let files = FileReader::new(self.repository, Origin::Commit(commit.into()));
        let label = format!("{commit:.7}:{}", path.display());
        let mut state = ContractFile::read(&files, path.to_owned(), &label, content.into());
        state.commit = Some(commit.into());
        state
    }

    /// The file in `commit` that `file` continues: the newest version that is no later. `file` appeared in `arrival`.
    fn forerunner(&self, commit: &str, file: &ContractFile, arrival: Origin) -> Result<Option<PathBuf>> {
        let Some(contract) = file.contract() else { return Ok(None) };
        let stored = self.repository.read_tree(&self.repository.tree(commit, self.reads)?)?;
        let then = FileReader::knowing(self.repository, Origin::Commit(commit.into()), stored.clone());
        let afterward = FileReader::new(self.repository, arrival);
        let mut candidates = Vec::new();
        for (path, bytes) in stored {
            // Parsing is what takes the time, so only files that mention the name are parsed.
            let text = encoding_rs::UTF_8.decode(&bytes).0;
            let mentions_it = [&contract.name].into_iter().chain(&contract.id).any(|name| text.contains(name));
            // A name outside ASCII may be spelt in another encoding, where the search would miss it.
            let may_be_it = mentions_it || !contract.name.is_ascii();
            if !may_be_it || !is_contract(&path.to_string_lossy(), &bytes) {
                continue;
            }
            let other = ContractFile::read(&then, path, "", bytes.clone());
            if other.rank() > file.rank() {
                continue;
            }
            let is_earlier_version = other.has_identity_of(file) && !file.is_consumer();
            let has_moved = other.is_namesake_of(file) && matches!(afterward.read(&other.path), Ok(None));
            if is_earlier_version || has_moved || (other.has_identity_of(file) && other.is_version_of(file)) {
                candidates.push(other);
            }
        }
        let nearest = candidates.iter().max_by_key(|other| (other.has_identity_of(file), other.rank()));
        Ok(nearest.map(|other| other.path.clone()))
    }
}
