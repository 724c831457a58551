//! A contract named on the command line: a path, or `REF:path`.

use std::path::{Path, PathBuf};

use super::process;
use super::repository::Repository;
use crate::commands::paths;
use crate::contract::ContractDocument;
use crate::diagnostics::error::{Error, Result};
use crate::interchange::definitions::normalise;
use crate::interchange::load;

pub fn load_argument(argument: &Path) -> Result<ContractDocument> {
    let Some((revision, path)) = revision_and_path(argument) else { return load::load(argument) };
    let name = argument.display().to_string();
    let named = |error: Error| Error { message: format!("{name}: {}", error.message), ..error };
    let stored = StoredFile::find(revision, path).map_err(named)?;
    let read_definitions = |relative: &Path| stored.read(&normalise(&stored.path.with_file_name(relative)));
    load::load_bytes_with(&name, &stored.read(&stored.path).map_err(named)?, &read_definitions)
}

/// The bytes of the file, for what is not yet a contract.
pub fn read_argument(argument: &Path) -> Result<Vec<u8>> {
    let Some((revision, path)) = revision_and_path(argument) else { return load::read_bytes(argument) };
    let bytes = StoredFile::find(revision, path).and_then(|stored| stored.read(&stored.path));
    bytes.map_err(|error| Error { message: format!("{}: {}", argument.display(), error.message), ..error })
}

/// The absolute path of the file that `argument` is, or is a revision of.
pub fn file_of_argument(argument: &Path) -> Result<PathBuf> {
    match revision_and_path(argument) {
        Some((revision, path)) => StoredFile::find(revision, path).map(|file| file.repository.top.join(file.path)),
        None => Ok(paths::absolute(&paths::working_folder()?, argument)),
    }
}

/// A file of that name wins over a revision, so a path with a colon in it still works.
fn revision_and_path(argument: &Path) -> Option<(&str, &str)> {
    if argument.exists() || argument.is_absolute() { None } else { split(argument.to_str()?) }
}

/// At the first colon outside braces, since `main@{10:30}` is a revision. An empty revision is the index.
fn split(argument: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let colon = argument.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ':' && depth == 0
    })?;
    let (revision, path) = (&argument[..colon], &argument[colon + 1..]);
    if path.is_empty() || path.starts_with('/') { None } else { Some((revision, path)) }
}

struct StoredFile<'a> {
    repository: Repository,
    revision: &'a str,
    /// From the top of the repository.
    path: PathBuf,
}

impl<'a> StoredFile<'a> {
    fn find(revision: &'a str, path: &str) -> Result<Self> {
        let here = paths::working_folder()?;
        let outside =
            |error: Error| error.help("no file has that name, and `REF:path` works only inside a git repository");
        if !revision.is_empty() && process::resolve(&here, &format!("{revision}^{{tree}}")).map_err(outside)?.is_none()
        {
            return Err(process::unknown_ref(&here, revision));
        }
        // A bare repository has no top, and there every path starts at the root of the tree.
        let repository = Repository::around(&here).or_else(|_| Repository::at(here.clone()))?;
        let from_here = normalise(&here.strip_prefix(&repository.top).unwrap_or(Path::new("")).join(path));
        // As in git, the path starts at the top unless it opens with a dot. The working directory is a second guess.
        let is_relative = path.starts_with("./") || path.starts_with("../");
        let from_top = !is_relative && repository.resolve(&format!("{revision}:{path}"))?.is_some();
        Ok(Self { repository, revision, path: if from_top { normalise(path.as_ref()) } else { from_here } })
    }

    /// Any file of the same revision.
    fn read(&self, path: &Path) -> Result<Vec<u8>> {
        let is_outside = path.starts_with("..");
        let content = if is_outside { None } else { self.repository.file_at(self.revision, path)? };
        content.ok_or_else(|| {
            let place = if self.revision.is_empty() { "the index".into() } else { format!("`{}`", self.revision) };
            let file = if path == self.path { String::new() } else { format!("{}: ", path.display()) };
            Error::git(format!("{file}there is no such file in {place}")).help(
                "name a file and not a folder, from the top of the repository; `cvc check` follows a file that has moved",
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::split;

    #[test]
    fn a_revision_ends_at_the_first_colon_outside_braces() {
        assert_eq!(split("main@{10:30}:a:b.yaml"), Some(("main@{10:30}", "a:b.yaml")));
        assert_eq!(split(":a.yaml"), Some(("", "a.yaml")));
        for path in ["a.yaml", "main:", "s3://bucket/a.yaml"] {
            assert_eq!(split(path), None);
        }
    }
}
