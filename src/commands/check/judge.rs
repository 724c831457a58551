//! The verdict on each contract.

use super::dependents::Dependents;
use super::pairing::Pair;
use super::snapshot::Snapshot;
use super::verdict::{CheckedContract, Comparison, State, top_of};
use super::{Scope, commits, next_version};
use crate::commands::config::FilePolicy;
use crate::commands::git::ContractFile;
use crate::contract::ContractDocument;
use crate::contract::lint::publish;
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diff::{self, Options};

pub fn all(scope: &Scope, snapshot: &Snapshot) -> Result<Vec<CheckedContract>> {
    let dependents = Dependents::new(snapshot);
    let mut contracts = Vec::new();
    for Pair { old, new } in snapshot.pairs() {
        let Some(file) = new.or(old) else { continue };
        if !old.into_iter().chain(new).any(|file| scope.covers(file)) {
            continue;
        }
        let policy = scope.policy.for_file(&scope.repository.top.join(&file.path));
        let judge = Judge { scope, snapshot, dependents: &dependents, policy };
        contracts.push(if new.is_some() { judge.present(old, file)? } else { judge.deleted(file)? });
    }
    Ok(contracts)
}

/// Judges one contract.
pub(super) struct Judge<'a> {
    pub scope: &'a Scope,
    pub snapshot: &'a Snapshot,
    dependents: &'a Dependents<'a>,
    pub policy: FilePolicy<'a>,
}

impl Judge<'_> {
    fn present(&self, old: Option<&ContractFile>, new: &ContractFile) -> Result<CheckedContract> {
        let mut checked = CheckedContract::present(old, new, self.policy.fails_on_warning());
        if checked.state == State::Unchanged && self.scope.policy.config.changed_only {
            let findings = self.lint(old, new).unwrap_or_else(|error| {
                let unreadable = Finding::new(Level::Error, Rule::Unreadable, error.message).at(top_of(&new.name));
                vec![Finding { help: error.help, ..unreadable }]
            });
            let only_warn = |finding: Finding| Finding { level: finding.level.min(Level::Warning), ..finding };
            checked.findings = findings.into_iter().map(only_warn).collect();
            checked.fail_on_warning = false;
            return Ok(checked);
        }
        checked.findings = self.lint(old, new)?;
        let Some(document) = new.document() else { return Ok(checked) };
        if new.version().is_none() {
            if checked
                .findings
                .iter()
                .any(|finding| finding.rule == Rule::MissingVersion && finding.level > Level::Note)
            {
                checked.needed_version = next_version::for_unversioned(self.snapshot, old, new);
            }
        } else if matches!(checked.state, State::New | State::Changed) {
            self.edit(old, new, document, &mut checked)?;
        }
        Ok(checked)
    }

    /// What `cvc lint` finds, except that the gate cannot do without a version.
    fn lint(&self, old: Option<&ContractFile>, new: &ContractFile) -> Result<Vec<Finding>> {
        let document = match new.reading.as_ref().map_err(Clone::clone)? {
            Ok(document) => document,
            Err(mistakes) => return Ok(mistakes.clone()),
        };
        let mut findings = document.warnings.clone();
        for finding in findings.iter_mut().filter(|finding| finding.rule == Rule::MissingVersion) {
            finding.level = Level::Error;
        }
        // A contract is held to `publish` from the change that ends its time as a draft.
        if self.policy.publish && !(new.is_draft() && old.is_none_or(ContractFile::is_draft)) {
            findings.extend(publish::check(document));
        }
        Ok(self.policy.apply(&document.contract, findings))
    }

    /// Judges a new or changed contract that has a version.
    fn edit(
        &self,
        old: Option<&ContractFile>,
        new: &ContractFile,
        document: &ContractDocument,
        checked: &mut CheckedContract,
    ) -> Result<()> {
        let at = document.locate("", "", "contract_version");
        let mut findings = Vec::from_iter(misnamed(new));
        let predecessors = self.snapshot.predecessors(old, new);
        let is_published = old.is_some() || self.snapshot.published_versions(new).next().is_some();
        if predecessors.is_empty() && is_published {
            let finding = not_compared("this version is lower than every published one");
            findings.push(finding.help("if it is the next version, give it a higher number"));
        }
        for &predecessor in &predecessors {
            match predecessor.document() {
                None => findings.push(not_compared("no committed state of this file is free of errors")),
                Some(_) if predecessor.version().is_none() => {
                    findings.push(not_compared("no committed state of this file has a version"));
                }
                Some(earlier) if self.only_retires(&earlier.contract, new) => {
                    let message = "this version is now deprecated, which needs no new number as a later one exists";
                    findings.push(Finding::new(Level::Note, Rule::VersionRetired, message));
                }
                Some(earlier) if is_published => {
                    checked.comparisons.push(self.compare(predecessor, earlier, new, document)?);
                }
                Some(earlier) => findings.extend(self.compare(predecessor, earlier, new, document)?.into_advice()),
            }
        }
        checked.needed_version = next_version::for_changes(&checked.comparisons);
        if checked.comparisons.iter().any(|comparison| !comparison.report.is_equivalent()) {
            findings.extend(self.across_versions(old, new, document)?);
        }
        if old.is_none_or(|old| old.rank() != new.rank()) {
            findings.extend(self.before_successor(predecessors.last().copied(), new, document)?);
            findings.extend(self.taken_on_base(new, document));
        }
        if let Some(old) = old {
            findings.extend(self.replaced_version(old, new)?);
            findings.extend(self.dependents.lost_references(old));
            findings.extend(returned_to_draft(old, document));
        }
        findings.extend(self.dependents.unmet_needs(new));
        for finding in &mut findings {
            finding.location.get_or_insert_with(|| at.clone());
        }
        checked.findings.extend(match old.and_then(ContractFile::contract) {
            Some(before) if new.is_draft() => self.policy.apply_to_step(before, &document.contract, findings),
            _ => self.policy.apply(&document.contract, findings),
        });
        Ok(())
    }

    fn compare(
        &self,
        old: &ContractFile,
        earlier: &ContractDocument,
        new: &ContractFile,
        document: &ContractDocument,
    ) -> Result<Comparison> {
        let compare = |options: &Options| diff::compare(earlier, document, options);
        let mut report = self.with_commit_dates(old, compare, |report| &report.violations)?;
        next_version::keep_pre_release(&mut report);
        self.dependents.add_consumers(&mut report, old, new);
        self.policy.apply_to_diff(earlier, document, &mut report);
        Ok(Comparison { against: earlier.source.name.clone(), report })
    }

    fn deleted(&self, old: &ContractFile) -> Result<CheckedContract> {
        let mut checked = CheckedContract::new(old, State::Deleted, self.policy.fails_on_warning());
        let Some(contract) = old.contract() else { return Ok(checked) };
        let mut findings = Vec::from_iter(self.removal(old)?);
        findings.extend(self.dependents.stranded_consumers(old));
        findings.extend(self.dependents.lost_references(old));
        let findings = findings.into_iter().map(|finding| finding.at(top_of(&old.name))).collect();
        checked.findings = self.policy.apply_to_step(contract, contract, findings);
        Ok(checked)
    }

    /// The violation in taking this version away. Nobody depends on a consumer's contract, so that may always go.
    pub(super) fn removal(&self, old: &ContractFile) -> Result<Option<Finding>> {
        if old.is_consumer() || self.snapshot.has_copy(old) {
            return Ok(None);
        }
        // Deprecating the latest version announces the end of them all.
        let is_deprecated =
            |file: &&ContractFile| file.contract().is_some_and(|contract| contract.deprecated.is_some());
        let versions = self.snapshot.published_versions(old);
        let versions = versions.filter(|other| other.is_beside(old) || other.has_identity_of(old));
        let latest = versions.max_by_key(|other| other.rank());
        let announcement = Some(old).filter(is_deprecated).or(latest.filter(is_deprecated)).unwrap_or(old);
        let Some(document) = announcement.document() else { return Ok(None) };
        let removal = |options: &Options| Ok(Vec::from_iter(diff::contract_removal(document, options)));
        Ok(self.with_commit_dates(announcement, removal, |violations| violations)?.pop())
    }

    /// Judges as if every deprecation in `old` were made today, and reads git's history only if that is too late.
    fn with_commit_dates<T>(
        &self,
        old: &ContractFile,
        judge: impl Fn(&Options) -> Result<T>,
        violations: impl Fn(&T) -> &Vec<Finding>,
    ) -> Result<T> {
        let (mut options, today) = (self.policy.options.clone(), self.scope.policy.today());
        let Some(contract) = old.contract() else { return judge(&options) };
        options.deprecated_on = diff::deprecations(contract).into_iter().map(|(part, _)| (part, today)).collect();
        let verdict = judge(&options)?;
        if !violations(&verdict).iter().any(|violation| violation.rule == Rule::RemovedTooEarly) {
            return Ok(verdict);
        }
        let earlier = self.snapshot.published_versions(old).filter(|other| other.rank() <= old.rank());
        let published = if old.commit.is_some() { Some(old) } else { earlier.max_by_key(|other| other.rank()) };
        let Some(published) = published else { return Ok(verdict) };
        let notice = contract.deprecation_notice.unwrap_or(0);
        commits::date_deprecations(self.scope, published, &mut options.deprecated_on, notice, today)?;
        judge(&options)
    }
}

fn not_compared(why: &str) -> Finding {
    Finding::new(Level::Skipped, Rule::NotCompared, format!("not compared: {why}"))
}

fn misnamed(file: &ContractFile) -> Option<Finding> {
    let (named, declared) = (file.version_in_name()?, file.version()?);
    let release = declared.text.trim_start_matches(['v', 'V']).split(['-', '+']).next()?;
    if release == named || format!("{release}.0") == named {
        return None;
    }
    let name = file.path.file_name().unwrap_or_default().to_string_lossy().replace(named, release);
    let message = format!("the file is named for version {named}, but holds {declared}");
    Some(Finding::new(Level::Warning, Rule::MisnamedFile, message).help(format!("rename it to `{name}`")))
}

fn returned_to_draft(old: &ContractFile, new: &ContractDocument) -> Option<Finding> {
    if old.contract()?.is_draft() || !new.contract.is_draft() {
        return None;
    }
    let message = "a published contract has become a draft, so its next changes would not be gated";
    let warning = Finding::new(Level::Warning, Rule::ReturnedToDraft, message);
    Some(warning.help("draft the next version in a file of its own").at(new.locate("", "", "status")))
}
