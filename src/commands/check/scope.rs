//! Which repository is checked, which of its files, and under what policy.

use std::path::{Path, PathBuf};

use glob::Pattern;

use crate::commands::config::GatePolicy;
use crate::commands::git::{ContractFile, Repository};
use crate::commands::paths;
use crate::diagnostics::error::{Error, Result};
use crate::interchange::recognise::{is_named_as_contract, is_yaml};

pub struct Scope {
    pub repository: Repository,
    pub policy: GatePolicy,
    pub paths: Vec<NamedPath>,
    /// The globs of `--exclude`.
    excluded: Vec<Pattern>,
    here: PathBuf,
}

/// A PATH on the command line.
pub struct NamedPath {
    pub given: PathBuf,
    pub from_top: PathBuf,
    /// cvc.toml excludes it, and naming it wins over that.
    is_excluded: bool,
}

impl NamedPath {
    /// A file of shared definitions stands for the contracts that use it.
    pub fn covers(&self, file: &ContractFile) -> bool {
        file.path.starts_with(&self.from_top)
            || file.definitions.iter().any(|shared| shared.path.starts_with(&self.from_top))
    }
}

impl Scope {
    /// The repository that has the first of `paths`, or else the working folder.
    pub fn repository_of(paths: &[PathBuf]) -> Result<Repository> {
        let here = paths::working_folder()?;
        let Some(first) = paths.first().map(|path| paths::absolute(&here, path)) else {
            return Repository::around(&here);
        };
        match Repository::around(&here) {
            Ok(repository) if first.starts_with(&repository.top) => Ok(repository),
            _ => Repository::around(first.ancestors().find(|path| path.is_dir()).unwrap_or(&here)),
        }
    }

    pub fn new(repository: Repository, policy: GatePolicy, paths: &[PathBuf], excluded: Vec<Pattern>) -> Result<Self> {
        let here = paths::working_folder()?;
        let named = |given: &PathBuf| {
            let absolute = paths::absolute(&here, given);
            let Ok(from_top) = absolute.strip_prefix(&repository.top) else {
                let message = format!("{}: outside the repository {}", given.display(), repository.top.display());
                return Err(Error::usage(message).help("check one repository at a time"));
            };
            let is_excluded = policy.config.excludes_all_of(&absolute);
            Ok(NamedPath { given: given.clone(), from_top: from_top.to_owned(), is_excluded })
        };
        let paths = paths.iter().map(named).collect::<Result<_>>()?;
        Ok(Self { repository, policy, paths, excluded, here })
    }

    /// Whether a file is worth reading. Those outside every PATH are, as a contract may have moved from there.
    pub fn reads(&self, path: &Path) -> bool {
        let is_named = self.paths.iter().any(|named| named.from_top == path);
        if !(is_yaml(path) || is_named_as_contract(path) || is_named) {
            return false;
        }
        let matches = |pattern: &Pattern| path.ancestors().any(|path| pattern.matches_path(path));
        let is_asked_for = self.paths.iter().any(|named| named.is_excluded && path.starts_with(&named.from_top));
        !self.excluded.iter().any(matches)
            && (is_asked_for || !self.policy.config.excludes(&self.repository.top.join(path)))
    }

    /// Whether the contract is reported.
    pub fn covers(&self, file: &ContractFile) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|named| named.covers(file))
    }

    /// A path from the top of the repository, as it is reached from the working directory.
    pub fn name(&self, path: &Path) -> String {
        let top = &self.repository.top;
        paths::relative(top, &self.here, &top.join(path)).display().to_string()
    }
}
