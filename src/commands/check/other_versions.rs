//! What a contract's other versions have against a change, beyond the step from its predecessor.

use std::collections::HashSet;

use super::commits;
use super::judge::Judge;
use crate::commands::git::ContractFile;
use crate::commands::series;
use crate::contract::{Contract, ContractDocument};
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diff::{self, Options};

impl Judge<'_> {
    /// Judges the step from `new` to the next published version, since whoever takes `new` will later take that step.
    pub(super) fn before_successor(
        &self,
        predecessor: Option<&ContractFile>,
        new: &ContractFile,
        document: &ContractDocument,
    ) -> Result<Vec<Finding>> {
        let Some(successor) = self.snapshot.successor(new) else { return Ok(Vec::new()) };
        let (Some(next), false) = (successor.document(), new.is_draft()) else { return Ok(Vec::new()) };
        let options = Options { fail_on: Vec::new(), ..self.policy.options.clone() };
        let mut step = diff::compare(document, next, &options)?;
        if new.version().is_some_and(|version| !successor.shares_major_with(version)) {
            // An old major version may gain a column that the next never had, and inherits the breaks on the way to it.
            let is_removal = |change: &&diff::Change| matches!(change.rule, Rule::ColumnRemoved | Rule::TableRemoved);
            let removed: HashSet<&str> = step.changes.iter().filter(is_removal).map(diff::Change::path).collect();
            let inherited = match predecessor.filter(|file| file.version().is_some()).and_then(ContractFile::document) {
                Some(earlier) => diff::compare(earlier, next, &options)?.violations,
                None => Vec::new(),
            };
            step.violations.retain(|violation| {
                !violation.subject.as_deref().is_some_and(|subject| removed.contains(subject))
                    && !inherited.iter().any(|old| old.rule == violation.rule && old.subject == violation.subject)
            });
        }
        let restate = |finding: Finding| {
            let message = format!("from here to the published `{}`: {}", next.source.name, finding.message);
            Finding { message, location: None, ..finding }.help("make the change in a version after the latest")
        };
        Ok(step.violations.into_iter().map(restate).collect())
    }

    /// Warns if the base has since given this version to other content. Git could merge the two without a conflict.
    pub(super) fn taken_on_base(&self, new: &ContractFile, document: &ContractDocument) -> Option<Finding> {
        let is_same_contract = |other: &ContractFile| {
            other.path == new.path
                || (other.is_version_of(new) && (other.home() == new.home() || self.is_absent(other)))
        };
        let rivals =
            self.snapshot.base_tip.iter().filter(|other| other.rank() == new.rank() && is_same_contract(other));
        let (rival, difference) = rivals
            .filter_map(ContractFile::document)
            .find_map(|rival| Some((rival, series::real_difference(rival, document)?)))?;
        let (file, version) = (&rival.source.name, new.version()?);
        let message = format!("`{file}` already has version {version}, and differs: {}", difference.message());
        let help = "merge or rebase, and then take the next version";
        Some(Finding::new(Level::Warning, Rule::VersionTaken, message).help(help))
    }

    /// Whether this branch has no contract at that file's path.
    fn is_absent(&self, file: &ContractFile) -> bool {
        self.snapshot.after.iter().all(|present| present.path != file.path)
    }

    /// A new number in a superseded version's file deletes that version, unless it carries on an old major one.
    pub(super) fn replaced_version(&self, old: &ContractFile, new: &ContractFile) -> Result<Option<Finding>> {
        let Some(version) = new.version().filter(|version| !old.has_version(version)) else { return Ok(None) };
        if old.version().is_none()
            || old.is_draft()
            || !self.snapshot.is_superseded(old)
            || self.snapshot.maintains_major(old, version)
        {
            return Ok(None);
        }
        Ok(self.removal(old)?.map(|finding| {
            let message = format!("the new number replaces a published version: {}", finding.message);
            let help = "restore this file, and make the change in the file of a new version";
            Finding { message, location: None, ..finding }.help(help)
        }))
    }

    /// What no single step shows: a broken transitive promise, or an old column's name with a new meaning.
    pub(super) fn across_versions(
        &self,
        old: Option<&ContractFile>,
        new: &ContractFile,
        document: &ContractDocument,
    ) -> Result<Vec<Finding>> {
        let options = &self.policy.options;
        let is_transitive = |contract: &Contract| contract.compatibility.transitive || options.compat.transitive;
        let committed = match old.filter(|old| old.contract().is_some_and(is_transitive)) {
            Some(old) => commits::states_while(self.scope, old, is_transitive)?,
            None => Vec::new(),
        };
        let beside = self.snapshot.present_versions(new).filter(|other| other.home() == new.home());
        let mut earlier: Vec<&ContractFile> = old.into_iter().chain(beside).chain(&committed).collect();
        earlier.retain(|other| other.has_identity_of(new) && other.version().is_some() && other.rank() < new.rank());
        earlier.sort_by_key(|other| other.rank());
        earlier.dedup_by_key(|other| other.rank().cloned());
        let earlier: Vec<&ContractDocument> = earlier.into_iter().filter_map(ContractFile::document).collect();
        series::judge_latest(&earlier, document, options)
    }

    /// Whether the edit only deprecates a superseded version. Its file has no next number, so no other edit is allowed.
    pub(super) fn only_retires(&self, earlier: &Contract, new: &ContractFile) -> bool {
        let Some(contract) = new.contract().filter(|contract| contract.deprecated.is_some()) else { return false };
        earlier.deprecated.is_none()
            && self.snapshot.present_versions(new).any(|other| other.rank() > new.rank())
            && *earlier == Contract { deprecated: None, ..contract.clone() }
    }
}
