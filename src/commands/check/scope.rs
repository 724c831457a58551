//! Which repository is checked, and which of its files.

use std::path::{Component, Path, PathBuf};

use glob::Pattern;

use crate::commands::git::Repository;
use crate::diagnostics::error::{Error, Result};
use crate::interchange::recognise::{is_named_as_contract, is_yaml};

pub struct Scope {
    pub repository: Repository,
    /// Each PATH as it was given, and from the top of the repository.
    pub paths: Vec<(PathBuf, PathBuf)>,
    excluded: Vec<Pattern>,
    here: PathBuf,
}

impl Scope {
    pub fn new(paths: &[PathBuf], excluded: &[Pattern]) -> Result<Self> {
        let here =
            Path::new(".").canonicalize().map_err(|cause| Error::cannot_read("the working directory", &cause))?;
        let resolved: Vec<PathBuf> = paths.iter().map(|path| resolve(&here.join(path))).collect();
        let repository = match (Repository::around(&here), resolved.first()) {
            (Ok(repository), Some(first)) if first.starts_with(&repository.top) => repository,
            (_, Some(first)) => Repository::around(first.ancestors().find(|path| path.is_dir()).unwrap_or(&here))?,
            (found, None) => found?,
        };
        let inside = |(given, resolved): (&PathBuf, &PathBuf)| match resolved.strip_prefix(&repository.top) {
            Ok(path) => Ok((given.clone(), path.to_owned())),
            Err(_) => {
                Err(Error::usage(format!("{}: outside the repository {}", given.display(), repository.top.display()))
                    .help("check one repository at a time"))
            }
        };
        let paths = paths.iter().zip(&resolved).map(inside).collect::<Result<_>>()?;
        Ok(Self { repository, paths, excluded: excluded.to_vec(), here })
    }

    /// Whether a file is worth reading. Those outside every PATH are, as a contract may have moved from there.
    pub fn reads(&self, path: &Path) -> bool {
        let matches = |pattern: &Pattern| path.ancestors().any(|path| pattern.matches_path(path));
        (is_yaml(path) || is_named_as_contract(path) || self.paths.iter().any(|(_, named)| named == path))
            && !self.excluded.iter().any(matches)
    }

    /// Whether a contract there is reported.
    pub fn covers(&self, path: &Path) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|(_, named)| path.starts_with(named))
    }

    /// A path from the top of the repository, as it is reached from the working directory.
    pub fn name(&self, path: &Path) -> String {
        let absolute = self.repository.top.join(path);
        let mut within =
            self.here.ancestors().take_while(|folder| folder.starts_with(&self.repository.top)).enumerate();
        let relative = within
            .find_map(|(up, folder)| Some(Path::new(&"../".repeat(up)).join(absolute.strip_prefix(folder).ok()?)));
        relative.unwrap_or(absolute).display().to_string()
    }
}

/// Without links or `..`, also where the last parts do not exist, as those of a deleted contract do not.
fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            resolved.pop();
        } else {
            resolved.push(part);
            resolved = resolved.canonicalize().unwrap_or(resolved);
        }
    }
    resolved
}
