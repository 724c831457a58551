//! One contract file, in a commit or as it is now.

use std::path::{Path, PathBuf};

use crate::contract::{Contract, ContractDocument, Version, VersionNumber};
use crate::diagnostics::error::Result;
use crate::interchange::load;
use crate::interchange::load::Reading;

pub struct Document {
    /// From the top of the repository.
    pub path: PathBuf,
    /// The path as reports show it.
    pub name: String,
    pub bytes: Vec<u8>,
    /// The commit that has it, if any does.
    pub commit: Option<String>,
    pub reading: Result<Reading>,
    /// The file's name without its version and extensions, and whether it had a version.
    series: (String, bool),
}

impl Document {
    /// `label` is what diagnostics call it, which for an old version is not just its path.
    pub fn read(path: PathBuf, name: String, label: &str, bytes: Vec<u8>, commit: Option<String>) -> Self {
        let reading = load::inspect(label, &bytes);
        let document = Self { reading, path, name, bytes, commit, series: Default::default() };
        Self { series: document.series(), ..document }
    }

    fn series(&self) -> (String, bool) {
        let file = self.path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let extensions = [".yaml", ".yml", ".json", ".odcs", ".cvc", ".contract"];
        let file = extensions.iter().fold(file.as_str(), |file, end| file.strip_suffix(end).unwrap_or(file));
        let declared = self.version().map(|version| version.text.to_lowercase());
        let declared = declared.as_deref().filter(|text| text.contains(['.', 'v']) && file.contains(text));
        let parts = declared.or(self.version_in_name()).and_then(|version| file.rsplit_once(version));
        let stem = match parts {
            Some((head, tail)) => {
                let head = head.strip_suffix('v').filter(|rest| !rest.ends_with(char::is_alphanumeric)).unwrap_or(head);
                format!("{}{tail}", head.trim_end_matches(['-', '_', '.']))
            }
            None => file.into(),
        };
        (stem, parts.is_some())
    }

    pub fn loaded(&self) -> Option<&ContractDocument> {
        self.reading.as_ref().ok()?.as_ref().ok()
    }

    pub fn contract(&self) -> Option<&Contract> {
        self.loaded().map(|loaded| &loaded.contract)
    }

    pub fn version(&self) -> Option<&Version> {
        self.contract()?.version.as_ref()
    }

    pub fn number(&self) -> Option<&VersionNumber> {
        self.version().map(|version| &version.number)
    }

    pub fn has_identity_of(&self, other: &Document) -> bool {
        self.contract().zip(other.contract()).is_some_and(|(this, other)| same_identity(this, other))
    }

    /// Whether the two are versions of one contract, in whichever files. What a contract says of its
    /// identity is not enough, as a new version may change just that. Only their files' names relate
    /// consumers' contracts: each bears the name of the dataset that it reads.
    pub fn is_kin(&self, other: &Document) -> bool {
        let Some((this, that)) = self.contract().zip(other.contract()) else { return false };
        let same_series = self.series.0 == other.series.0 && (self.series.1 || other.series.1) && self.is_beside(other);
        let are_producers = this.requires.is_none() && that.requires.is_none();
        let may_follow = || self.number() != other.number() && may_be_one(this, that);
        same_series || (are_producers && (same_identity(this, that) || may_follow()))
    }

    pub fn is_beside(&self, other: &Document) -> bool {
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
        let name = self.path.file_name()?.to_str()?;
        let mut numbers = name.split(|c: char| !c.is_ascii_digit() && c != '.').map(|run| run.trim_matches('.'));
        numbers.rfind(|run| semver::Version::parse(run).is_ok())
    }
}

fn same_identity(this: &Contract, other: &Contract) -> bool {
    let named_alike = match (&this.id, &other.id) {
        (Some(this), Some(other)) => this == other,
        _ => this.name == other.name && this.namespace == other.namespace,
    };
    named_alike && this.requires.is_some() == other.requires.is_some()
}

/// As in `cvc history`, a namespace or an id tells two contracts apart only where both state one.
fn may_be_one(this: &Contract, other: &Contract) -> bool {
    let agree = |this: &Option<String>, other: &Option<String>| this.is_none() || other.is_none() || this == other;
    let is_named = |named: &Contract, by: &Contract| by.id.as_ref() == Some(&named.name);
    (this.name.eq_ignore_ascii_case(&other.name) || is_named(this, other) || is_named(other, this))
        && agree(&this.namespace, &other.namespace)
        && agree(&this.id, &other.id)
}

/// Apart from the line ends, which git may convert on checkout.
pub fn same_text(this: &[u8], other: &[u8]) -> bool {
    let kept = |byte: &&u8| **byte != b'\r';
    this == other || this.iter().filter(kept).eq(other.iter().filter(kept))
}
