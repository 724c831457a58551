//! The earlier profiles that `--baseline` names.

use std::path::{Path, PathBuf};

use crate::contract::{Contract, Table};
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::profile::{Profile, TableProfile};

/// A folder gives this many of its profiles, the last by name.
const MOST_FROM_A_FOLDER: usize = 30;

/// The profiles in the order given, each under its file's name.
pub struct Baseline(Vec<(String, Profile)>);

/// One table's profile from one earlier run.
pub struct Day<'a> {
    pub name: &'a str,
    pub table: &'a TableProfile,
}

/// By where they lead, or by how they are written if they lead nowhere yet.
fn is_same_file(one: &Path, other: &Path) -> bool {
    let resolve = |path: &Path| path.canonicalize().or_else(|_| std::path::absolute(path)).ok();
    resolve(one) == resolve(other)
}

fn folder_of(file: &Path) -> &Path {
    file.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether a profile written to `output` would be in one of the baseline's folders.
pub fn would_join(paths: &[PathBuf], output: &Path) -> bool {
    paths.iter().any(|path| is_same_file(path, folder_of(output)))
}

/// The files of the baseline. A folder's leave out `output`, so that a day that is run again is not its own baseline.
fn files(paths: &[PathBuf], output: Option<&Path>) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let entries = std::fs::read_dir(path).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut inside: Vec<PathBuf> = entries.map_err(|cause| Error::cannot_read(path.display(), &cause))?;
        inside.retain(|file| {
            file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
                && !file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
                && !output.is_some_and(|output| is_same_file(file, output))
        });
        inside.sort();
        files.extend(inside.drain(inside.len().saturating_sub(MOST_FROM_A_FOLDER)..));
    }
    let mut seen = std::collections::HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    Ok(files)
}

impl Baseline {
    /// `output` is where this run's profile goes. On the first night, the folder that it shares with the baseline is made.
    pub fn open(paths: &[PathBuf], output: Option<&Path>, contract: &Contract) -> Result<Self> {
        if let Some(folder) = output.filter(|output| would_join(paths, output)).map(folder_of) {
            std::fs::create_dir_all(folder).map_err(|cause| Error::cannot_write(folder.display(), cause))?;
        }
        let identity = |namespace: &Option<String>, name: &str| {
            namespace.as_ref().map_or_else(|| name.to_owned(), |namespace| format!("{namespace}.{name}"))
        };
        let load = |file: &PathBuf| {
            let profile = Profile::read(file)?;
            let (found, wanted) =
                (identity(&profile.namespace, &profile.dataset), identity(&contract.namespace, &contract.name));
            if found != wanted {
                return Err(Error::data(format!("{}: this is a profile of `{found}`, not `{wanted}`", file.display()))
                    .help("keep each dataset's profiles in a folder of their own"));
            }
            Ok((file.file_stem().unwrap_or_default().to_string_lossy().into_owned(), profile))
        };
        files(paths, output)?.iter().map(load).collect::<Result<_>>().map(Baseline)
    }

    pub fn days_of(&self, table: &Table) -> Vec<Day<'_>> {
        let days = self.0.iter().filter_map(|(name, profile)| {
            Some(Day { name, table: profile.tables.iter().find(|profiled| profiled.table == table.name)? })
        });
        days.collect()
    }
}
