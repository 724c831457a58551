//! The contracts under a folder on disk.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::config::Config;
use super::paths;
use crate::contract::ContractDocument;
use crate::diagnostics::error::{Error, Result};
use crate::interchange::load;
use crate::interchange::recognise::{is_contract, is_yaml};

/// Other YAML is left alone, but a broken contract is an error. A file that is named directly is always read, and so
/// is a named folder that `config` excludes.
pub fn contracts_in(folder: &Path, config: &Config) -> Result<Vec<(PathBuf, ContractDocument)>> {
    let root = paths::absolute(&paths::working_folder()?, folder);
    let is_wanted = |entry: &DirEntry| {
        let absolute = root.join(entry.path().strip_prefix(folder).unwrap_or(entry.path()));
        let is_excluded = config.excludes(&absolute) && !config.excludes_all_of(&root);
        let is_hidden = entry.file_name().as_encoded_bytes().starts_with(b".");
        entry.depth() == 0 || !(is_hidden || is_excluded)
    };
    let mut found = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let entry = entry.map_err(|cause| {
            let path = cause.path().unwrap_or(folder).display().to_string();
            Error::cannot_read(path, &cause.into())
        })?;
        let (path, is_named) = (entry.path(), entry.depth() == 0);
        let is_json = path.extension().is_some_and(|extension| extension == "json");
        if path.is_dir() || !(is_named || is_yaml(path) || is_json) {
            continue;
        }
        let (name, bytes) = (path.display().to_string(), load::read_bytes(path)?);
        if is_named || is_contract(&name, &bytes) {
            found.push((path.to_owned(), load::load_bytes(&name, &bytes)?));
        }
    }
    if found.is_empty() {
        let help = "name a folder that has contracts as .yaml or .yml files";
        return Err(Error::usage(format!("{}: no contract found", folder.display())).help(help));
    }
    Ok(found)
}
