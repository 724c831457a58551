//! `cvc history --git`: the versions that a file has held.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use crate::commands::config::{Config, FilePolicy};
use crate::commands::git::{ContractFile, FileReader, Origin, Past, Repository};
use crate::commands::series::real_difference;
use crate::contract::{Contract, ContractDocument};
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diff::version::{declared, precedence};
use crate::interchange::load;
use crate::interchange::recognise::{is_named_as_contract, is_yaml};

/// The earlier versions of one contract.
#[derive(Default)]
pub struct CommittedVersions {
    /// The last state under each number.
    pub documents: Vec<ContractDocument>,
    pub findings: Vec<Finding>,
    /// Each commit and path that was read, since one file's past leads into that of the version before it.
    seen: HashSet<(Option<String>, PathBuf)>,
}

impl CommittedVersions {
    /// Leaves out the versions that these files hold now.
    pub fn remove_present(&mut self, present: &[&ContractDocument]) {
        self.documents.retain(|old| present.iter().all(|now| now.contract.version != old.contract.version));
    }

    /// Adds the past of `file`, an absolute path that now holds `present`.
    pub fn add(&mut self, file: &Path, present: &ContractDocument, config: &Config, policy: &FilePolicy) -> Result<()> {
        // Where cvc.toml has a base, the commits of a branch may share one number.
        let level = if config.base.is_some() { Level::Warning } else { Level::Error };
        let mut later = present.clone();
        for state in self.states(file, present, config)? {
            let Ok(Ok(earlier)) = state.reading else {
                let message = format!("`{}` has errors, so it is left out", state.name);
                let skipped = Finding::new(Level::Warning, Rule::NotCompared, message).about(&present.contract.name);
                self.findings.extend(policy.apply(&present.contract, vec![skipped]));
                continue;
            };
            let Some(version) = &earlier.contract.version else { continue };
            if precedence(version, declared(&later)?).is_eq() {
                let edit = Vec::from_iter(unnumbered_edit(&earlier, &later, level));
                self.findings.extend(policy.apply(&later.contract, edit));
            } else if !self.has_version_of(&earlier) {
                self.documents.push(earlier.clone());
            }
            later = earlier;
        }
        Ok(())
    }

    fn has_version_of(&self, document: &ContractDocument) -> bool {
        self.documents.iter().any(|known| known.contract.version == document.contract.version)
    }

    /// Newest first.
    fn states(&mut self, file: &Path, present: &ContractDocument, config: &Config) -> Result<Vec<ContractFile>> {
        let repository = Repository::around(file.parent().unwrap_or(file))?;
        let path = file.strip_prefix(&repository.top).unwrap_or(file).to_owned();
        let working = FileReader::new(&repository, Origin::WorkingTree);
        let mut latest = ContractFile::read(&working, path, &present.source.name, load::read_bytes(file)?.into());
        latest.commit = repository.resolve("HEAD")?;
        let reads =
            |path: &Path| (is_yaml(path) || is_named_as_contract(path)) && !config.excludes(&repository.top.join(path));
        let mut states = Vec::new();
        Past { repository: &repository, reads: &reads }.walk(&latest, "its earlier versions", |_, state| {
            if !self.seen.insert((state.commit.clone(), state.path.clone())) {
                return ControlFlow::Break(());
            }
            states.push(state);
            ControlFlow::Continue(())
        })?;
        Ok(states)
    }
}

/// A change between two states that have one version.
fn unnumbered_edit(earlier: &ContractDocument, later: &ContractDocument, level: Level) -> Option<Finding> {
    // A superseded version's file is deprecated under the number that it has.
    let only_retires = earlier.contract == Contract { deprecated: None, ..later.contract.clone() };
    if only_retires || earlier.contract.is_draft() {
        return None;
    }
    let (change, version) = (real_difference(earlier, later)?, later.contract.version.as_ref()?);
    let message =
        format!("`{}` changed version {version} under the same number: {}", later.source.name, change.message());
    let finding = Finding::new(level, Rule::VersionReused, message).about(&later.contract.name);
    Some(finding.help("the changelog shows its last state").at(later.locate("", "", "contract_version")))
}
