//! One contract's file, in a commit or as it is now, and how it relates to others.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::reader::FileReader;
use crate::contract::{Contract, ContractDocument, Version};
use crate::diagnostics::error::{Error, Result};
use crate::diff::version::as_semver;
use crate::interchange::definitions::normalise;
use crate::interchange::load::{self, Reading};

pub struct ContractFile {
    /// From the top of the repository.
    pub path: PathBuf,
    /// The path as reports show it.
    pub name: String,
    pub bytes: Arc<[u8]>,
    /// The commit that has it, if any does.
    pub commit: Option<String>,
    pub reading: Result<Reading>,
    /// The files that its `$ref`s lead to, in the order in which they were read.
    pub definitions: Vec<DefinitionFile>,
    /// The version as `cvc diff` orders it: `v3` is 3.0.0, and build metadata does not count.
    rank: Option<semver::Version>,
    stem: FileStem,
}

pub struct DefinitionFile {
    pub path: PathBuf,
    /// `None` if it is missing or cannot be read.
    pub bytes: Option<Arc<[u8]>>,
}

impl DefinitionFile {
    pub fn has_text(&self, other: Option<&[u8]>) -> bool {
        match (self.bytes.as_deref(), other) {
            (Some(this), Some(other)) => same_text(this, other),
            (this, other) => this == other,
        }
    }
}

impl ContractFile {
    /// `files` supplies its definitions. `label` is what findings call it, which for an old version includes a commit.
    pub fn read(files: &FileReader, path: PathBuf, label: &str, bytes: Arc<[u8]>) -> Self {
        let definitions = RefCell::new(Vec::new());
        let read_definitions = |relative: &Path| {
            let target = normalise(&path.with_file_name(relative));
            let content = files.read(&target);
            let bytes = content.clone().ok().flatten();
            definitions.borrow_mut().push(DefinitionFile { path: target.clone(), bytes });
            content?.map(|bytes| bytes.to_vec()).ok_or_else(|| {
                Error::git(format!("{}: no such file", target.display()))
                    .help("the path starts in the contract's folder, and the file must be staged or committed with it")
            })
        };
        let reading = load::inspect_with(label, &bytes, &read_definitions);
        let loaded = reading.as_ref().ok().and_then(|reading| reading.as_ref().ok());
        let version = loaded.and_then(|document| document.contract.version.as_ref());
        Self {
            rank: version.map(rank_of),
            stem: FileStem::of(&path, version),
            name: label.into(),
            commit: None,
            definitions: definitions.into_inner(),
            path,
            bytes,
            reading,
        }
    }

    /// This earlier state, under the path that the contract had later.
    pub fn in_place_of(self, later: &ContractFile) -> Self {
        let stem = FileStem::of(&later.path, self.version());
        Self { path: later.path.clone(), name: later.name.clone(), stem, ..self }
    }

    pub fn document(&self) -> Option<&ContractDocument> {
        self.reading.as_ref().ok()?.as_ref().ok()
    }

    pub fn contract(&self) -> Option<&Contract> {
        self.document().map(|document| &document.contract)
    }

    pub fn version(&self) -> Option<&Version> {
        self.contract()?.version.as_ref()
    }

    /// What versions are compared by.
    pub fn rank(&self) -> Option<&semver::Version> {
        self.rank.as_ref()
    }

    pub fn has_version(&self, version: &Version) -> bool {
        self.rank == Some(rank_of(version))
    }

    /// Whether `version` is in the same major version. Below 1.0.0, each minor one is a major.
    pub fn shares_major_with(&self, version: &Version) -> bool {
        let major = |number: &semver::Version| (number.major, if number.major == 0 { number.minor } else { 0 });
        self.rank().is_some_and(|own| major(own) == major(&as_semver(version)))
    }

    pub fn is_consumer(&self) -> bool {
        self.contract().is_some_and(|contract| contract.requires.is_some())
    }

    pub fn is_draft(&self) -> bool {
        self.contract().is_some_and(Contract::is_draft)
    }

    /// Whether its own text, and that of its definitions, is the other's.
    pub fn has_text_of(&self, other: &ContractFile) -> bool {
        let mut pairs = self.definitions.iter().zip(&other.definitions);
        same_text(&self.bytes, &other.bytes)
            && self.definitions.len() == other.definitions.len()
            && pairs.all(|(this, other)| this.has_text(other.bytes.as_deref()))
    }

    pub fn has_identity_of(&self, other: &ContractFile) -> bool {
        let Some((this, that)) = self.contract().zip(other.contract()) else { return false };
        let named_alike = match (&this.id, &that.id) {
            (Some(this), Some(that)) => this == that,
            _ => this.name == that.name && this.namespace == that.namespace,
        };
        named_alike && self.has_role_of(other)
    }

    /// Whether the two have one name, perhaps in different namespaces.
    pub fn is_namesake_of(&self, other: &ContractFile) -> bool {
        self.contract().zip(other.contract()).is_some_and(|(this, that)| this.name == that.name)
            && self.has_role_of(other)
    }

    /// Both are producers, or one consumer. Every consumer bears its producer's name, so owners tell them apart.
    fn has_role_of(&self, other: &ContractFile) -> bool {
        let [this_owner, other_owner] = [self, other].map(|file| file.contract().map(|contract| &contract.owner));
        match (self.is_consumer(), other.is_consumer()) {
            (true, true) => self.path == other.path || this_owner == other_owner,
            (this, other) => this == other,
        }
    }

    /// Whether the two are versions of one contract, in whichever files. What a contract says of its identity is not
    /// enough, as a new version may change just that. Consumers' contracts are related only by their files' names.
    pub fn is_version_of(&self, other: &ContractFile) -> bool {
        let Some((this, that)) = self.contract().zip(other.contract()) else { return false };
        if self.stem.is_shared_with(&other.stem) && self.is_beside(other) {
            return true;
        }
        let are_producers = !self.is_consumer() && !other.is_consumer();
        are_producers && (self.has_identity_of(other) || (self.rank != other.rank && may_be_one(this, that)))
    }

    pub fn is_beside(&self, other: &ContractFile) -> bool {
        self.path.parent() == other.path.parent()
    }

    /// Its folder, or the one above where each version has a folder such as `v2` or `1.2.0`.
    pub fn home(&self) -> Option<&Path> {
        let folder = self.path.parent()?;
        let is_version = folder.file_name().and_then(|name| Version::parse(name.to_str()?).ok()).is_some();
        if is_version { folder.parent() } else { Some(folder) }
    }

    /// The version in a file name such as `orders-1.2.0.yaml`.
    pub fn version_in_name(&self) -> Option<&str> {
        version_in_name(&self.path)
    }
}

fn rank_of(version: &Version) -> semver::Version {
    semver::Version { build: semver::BuildMetadata::EMPTY, ..as_semver(version) }
}

fn version_in_name(path: &Path) -> Option<&str> {
    let name = path.file_name()?.to_str()?;
    let mut numbers = name.split(|c: char| !c.is_ascii_digit() && c != '.').map(|run| run.trim_matches('.'));
    numbers.rfind(|run| semver::Version::parse(run).is_ok())
}

/// A file's name without its version and extensions.
struct FileStem {
    text: String,
    had_version: bool,
}

impl FileStem {
    fn of(path: &Path, declared: Option<&Version>) -> Self {
        let file = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let extensions = [".yaml", ".yml", ".json", ".odcs", ".cvc", ".contract"];
        let file = extensions.iter().fold(file.as_str(), |file, end| file.strip_suffix(end).unwrap_or(file));
        // A bare number, such as version `3`, is too likely to be in a name by chance.
        let declared = declared.map(|version| version.text.to_lowercase());
        let declared = declared.as_deref().filter(|text| text.contains(['.', 'v']) && file.contains(text));
        let Some((head, tail)) = declared.or(version_in_name(path)).and_then(|version| file.rsplit_once(version))
        else {
            return Self { text: file.into(), had_version: false };
        };
        let head = head.strip_suffix('v').filter(|rest| !rest.ends_with(char::is_alphanumeric)).unwrap_or(head);
        Self { text: format!("{}{tail}", head.trim_end_matches(['-', '_', '.'])), had_version: true }
    }

    /// Whether the two names differ only in a version.
    fn is_shared_with(&self, other: &FileStem) -> bool {
        self.text == other.text && (self.had_version || other.had_version)
    }
}

/// As in `cvc history`, a namespace or an id tells two contracts apart only where both state one.
fn may_be_one(this: &Contract, other: &Contract) -> bool {
    let agree = |this: &Option<String>, other: &Option<String>| this.is_none() || other.is_none() || this == other;
    let is_named = |named: &Contract, by: &Contract| by.id.as_ref() == Some(&named.name);
    (this.name.eq_ignore_ascii_case(&other.name) || is_named(this, other) || is_named(other, this))
        && agree(&this.namespace, &other.namespace)
        && agree(&this.id, &other.id)
}

/// Equal apart from line ends, which git may convert on checkout.
pub fn same_text(this: &[u8], other: &[u8]) -> bool {
    let kept = |byte: &&u8| **byte != b'\r';
    this == other || this.iter().filter(kept).eq(other.iter().filter(kept))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stem(file: &str, version: &str) -> FileStem {
        FileStem::of(file.as_ref(), Version::parse(version).ok().as_ref())
    }

    #[test]
    fn names_that_differ_only_in_a_version_share_a_stem() {
        let first = stem("c/orders-1.0.0.yaml", "1.0.0");
        for (file, version) in [("Orders_v2.1.0.odcs.yml", "2.1.0"), ("orders.v3.json", "v3"), ("orders.yaml", "4")] {
            assert!(first.is_shared_with(&stem(file, version)), "{file}");
        }
        assert!(!first.is_shared_with(&stem("orders3.yaml", "3")));
        assert!(!stem("orders.yaml", "1.0.0").is_shared_with(&stem("orders.yml", "2.0.0")));
        assert_eq!(stem("dev1.0.0.yaml", "1.0.0").text, "dev");
    }

    #[test]
    fn only_a_whole_version_is_read_from_a_name() {
        assert_eq!(version_in_name("2024/q1-1.2.0.yaml".as_ref()), Some("1.2.0"));
        assert_eq!(version_in_name("1.0.0/orders_v2.yaml".as_ref()), None);
    }
}
