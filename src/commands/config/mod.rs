//! `cvc.toml`: what a repository asks of its contracts, the exceptions that it has granted, and its datasets.

mod dataset;
mod policy;
mod raw;
mod read;
mod template;
mod waiver;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use dataset::DatasetEntry;
use globset::GlobSet;
pub use policy::{FilePolicy, GateFlags, GatePolicy};
use serde::Deserialize;
pub use template::Template;

use self::waiver::Waiver;
use super::paths;
use crate::contract::Compatibility;
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::Location;
use crate::diagnostics::rules::Rule;
use crate::diff::FailOn;
use crate::interchange::load;

const FILE_NAME: &str = "cvc.toml";

/// The default is what holds without a file.
#[derive(Default)]
pub struct Config {
    /// Absolute, as `folder` is.
    pub file: Option<PathBuf>,
    /// The paths and globs in the file start here.
    pub folder: PathBuf,
    pub base: Option<Base>,
    /// A contract that the change leaves alone cannot fail `cvc check`.
    pub changed_only: bool,
    pub datasets: Vec<DatasetEntry>,
    exclude: GlobSet,
    everywhere: PathSettings,
    /// In the file's order, so that a later one wins.
    overrides: Vec<(GlobSet, PathSettings)>,
    waivers: Vec<Waiver>,
}

/// The branch that changes are merged into.
pub struct Base {
    pub name: String,
    pub location: Location,
}

/// What may differ from one path to another. `None` leaves a setting as it was.
#[derive(Default, Clone)]
struct PathSettings {
    compat: Option<Compatibility>,
    fail_on: Option<Vec<FailOn>>,
    publish: Option<bool>,
    rules: BTreeMap<Rule, RuleLevel>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum RuleLevel {
    Error,
    Warning,
    Off,
}

impl Config {
    pub fn load(file: &Path) -> Result<Config> {
        let absolute = paths::absolute(&paths::working_folder()?, file);
        read::config(&file.display().to_string(), absolute, &load::read_bytes(file)?)
    }

    /// The nearest `cvc.toml` from the working folder up to the top of its repository.
    ///
    /// `in_git` gives a file's content where the index or a commit is being checked, since a waiver counts only if it
    /// is part of the change. Where it has none, the file on disk is read.
    pub fn find(in_git: impl Fn(&Path) -> Result<Option<Vec<u8>>>) -> Result<Config> {
        let here = paths::working_folder()?;
        for folder in here.ancestors() {
            let file = folder.join(FILE_NAME);
            let name = paths::relative(folder, &here, &file);
            let bytes = match in_git(&file)? {
                None if file.exists() => Some(load::read_bytes(&name)?),
                stored => stored,
            };
            if let Some(bytes) = bytes {
                return read::config(&name.display().to_string(), file, &bytes);
            }
            if folder.join(".git").exists() {
                break;
            }
        }
        Ok(Config::default())
    }

    /// `file` is absolute.
    pub fn excludes(&self, file: &Path) -> bool {
        self.matches(&self.exclude, file)
    }

    /// Whether the file is excluded, or all that the folder has.
    pub fn excludes_all_of(&self, path: &Path) -> bool {
        self.excludes(path) || (path.is_dir() && self.excludes(&path.join("*")))
    }

    fn settings_for(&self, file: &Path) -> PathSettings {
        let mut settings = self.everywhere.clone();
        for (_, closer) in self.overrides.iter().filter(|(globs, _)| self.matches(globs, file)) {
            let PathSettings { compat, fail_on, publish, rules } = closer.clone();
            settings.compat = compat.or(settings.compat);
            settings.fail_on = fail_on.or(settings.fail_on);
            settings.publish = publish.or(settings.publish);
            settings.rules.extend(rules);
        }
        settings
    }

    /// A glob that names a folder covers all that is in it.
    fn matches(&self, globs: &GlobSet, file: &Path) -> bool {
        file.strip_prefix(&self.folder).is_ok_and(|inside| inside.ancestors().any(|path| globs.is_match(path)))
    }
}
