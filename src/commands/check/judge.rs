//! The verdict on each contract.

use chrono::{DateTime, NaiveDate};

use super::document::{Document, same_text};
use super::pairing::Pair;
use super::report::{Checked, Comparison, State, top_of};
use super::snapshot::Snapshot;
use super::{Scope, history};
use crate::contract::temporal::SECOND;
use crate::contract::{Contract, ContractDocument};
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diff::{self, Options};

pub struct Judge<'a> {
    pub scope: &'a Scope,
    pub snapshot: &'a Snapshot,
    pub options: &'a Options,
}

impl Judge<'_> {
    pub fn all(&self) -> Result<Vec<Checked>> {
        let covered = |pair: &Pair| pair.old.iter().chain(&pair.new).any(|document| self.scope.covers(&document.path));
        let judged = self.snapshot.pairs().into_iter().filter(covered).filter_map(|pair| match pair {
            Pair { old, new: Some(new) } => Some(self.present(old, new)),
            Pair { old, new: None } => old.map(|old| self.deleted(old)),
        });
        judged.collect()
    }

    fn present(&self, old: Option<&Document>, new: &Document) -> Result<Checked> {
        let edited = old.is_none_or(|old| !same_text(&old.bytes, &new.bytes));
        let moved_from = old.filter(|old| old.path != new.path).map(|old| old.name.clone());
        let state = match (old, edited, &moved_from) {
            (None, ..) => State::New,
            (_, true, _) => State::Changed,
            (_, false, Some(_)) => State::Moved,
            (_, false, None) => State::Unchanged,
        };
        let mut checked = Checked { moved_from, findings: lint(new)?, ..Checked::new(new, state) };
        let Some(loaded) = new.loaded().filter(|_| edited && new.version().is_some()) else { return Ok(checked) };
        let at = loaded.locate("", "", "contract_version");
        checked.findings.extend(misnamed(new).map(|finding| finding.at(at.clone())));

        let bases = self.snapshot.bases(old, new);
        let is_published = old.is_some() || self.snapshot.published_kin(new).next().is_some();
        if bases.is_empty() && is_published {
            let message = "not compared: this version is lower than every published one";
            let help = "if it is the next version, give it a higher number";
            checked.findings.push(Finding::new(Level::Skipped, Rule::NotCompared, message).help(help).at(at.clone()));
        }
        for base in bases {
            let Some(earlier) = base.loaded().filter(|_| base.version().is_some()) else {
                let lack = if base.loaded().is_some() { "has a version" } else { "is free of errors" };
                let message = format!("not compared: no committed state of this file {lack}");
                checked.findings.push(Finding::new(Level::Skipped, Rule::NotCompared, message).at(at.clone()));
                continue;
            };
            if self.only_retires(&earlier.contract, new) {
                let message = "this version is now deprecated, which needs no new number as a later one exists";
                checked.findings.push(Finding::new(Level::Note, Rule::VersionRetired, message).at(at.clone()));
                continue;
            }
            let report = self.with_true_dates(
                base,
                |options| diff::compare(earlier, loaded, options),
                |report| &report.violations,
            )?;
            let comparison = Comparison { against: earlier.source.name.clone(), report };
            if is_published {
                checked.comparisons.push(comparison);
            } else {
                checked.findings.extend(comparison.into_advice());
            }
        }
        if checked.comparisons.iter().any(|comparison| !comparison.report.is_equivalent()) {
            checked.findings.extend(self.across_versions(old, new, loaded)?);
        }
        if old.is_none_or(|old| old.number() != new.number()) {
            checked.findings.extend(self.before_successor(new, loaded)?);
            // A new number in a superseded version's file deletes that version.
            if let Some(old) = old.filter(|old| old.version().is_some() && self.snapshot.is_superseded(old)) {
                let deletion = self.deleted(old)?.findings.into_iter();
                checked.findings.extend(deletion.map(|finding| {
                    let message = format!("the new number replaces a published version: {}", finding.message);
                    let help = "restore this file, and make the change in the file of a new version";
                    Finding { message, ..finding }.help(help).at(at.clone())
                }));
            }
        }
        Ok(checked)
    }

    /// Whoever takes a version that arrives between two others will later step from it to the next.
    fn before_successor(&self, new: &Document, loaded: &ContractDocument) -> Result<Vec<Finding>> {
        let Some(next) = self.snapshot.successor(new).and_then(Document::loaded) else { return Ok(Vec::new()) };
        let restate = |finding: Finding| {
            let message = format!("from here to the published `{}`: {}", next.source.name, finding.message);
            let help = "make the change in a version after the latest";
            Finding { message, ..finding }.help(help).at(loaded.locate("", "", "contract_version"))
        };
        let options = Options { fail_on: Vec::new(), ..self.options.clone() };
        Ok(diff::compare(loaded, next, &options)?.violations.into_iter().map(restate).collect())
    }

    /// What no single step shows: a broken transitive promise, or an old column's name with a new meaning.
    fn across_versions(
        &self,
        old: Option<&Document>,
        new: &Document,
        loaded: &ContractDocument,
    ) -> Result<Vec<Finding>> {
        let is_transitive = |contract: &Contract| contract.compatibility.transitive || self.options.compat.transitive;
        let committed = match old.filter(|old| old.contract().is_some_and(is_transitive)) {
            Some(old) => history::states_while(self.scope, old, is_transitive)?,
            None => Vec::new(),
        };
        let beside = self.snapshot.present_kin(new).filter(|other| other.home() == new.home());
        let mut earlier: Vec<&Document> = old.into_iter().chain(beside).chain(&committed).collect();
        earlier
            .retain(|other| other.has_identity_of(new) && other.version().is_some() && other.number() < new.number());
        earlier.sort_by_key(|other| other.number());
        earlier.dedup_by_key(|other| other.number().cloned());
        if earlier.len() < 2 {
            return Ok(Vec::new());
        }
        let versions: Vec<ContractDocument> =
            earlier.iter().filter_map(|other| other.loaded()).chain([loaded]).cloned().collect();
        let findings =
            crate::commands::history::trace(&versions, self.options)?.lines.into_iter().flat_map(|line| line.findings);
        Ok(findings.filter(|finding| finding.location.as_ref().is_some_and(|at| at.source == loaded.source)).collect())
    }

    /// The file of a superseded version has no next number, so this is the one edit that it may take.
    fn only_retires(&self, earlier: &Contract, new: &Document) -> bool {
        let Some(contract) = new.contract().filter(|contract| contract.deprecated.is_some()) else { return false };
        earlier.deprecated.is_none()
            && self.snapshot.present_kin(new).any(|other| other.number() > new.number())
            && *earlier == Contract { deprecated: None, ..contract.clone() }
    }

    fn deleted(&self, old: &Document) -> Result<Checked> {
        let mut checked = Checked::new(old, State::Deleted);
        if old.loaded().is_none() || self.snapshot.has_copy(old) {
            return Ok(checked);
        }
        // Deprecating the latest version announces the end of them all.
        let is_deprecated =
            |document: &&Document| document.contract().is_some_and(|contract| contract.deprecated.is_some());
        let kin = self.snapshot.published_kin(old).filter(|other| other.is_beside(old) || other.has_identity_of(old));
        let latest = kin.max_by_key(|other| other.number());
        let announcement = Some(old).filter(is_deprecated).or(latest.filter(is_deprecated)).unwrap_or(old);
        if let Some(loaded) = announcement.loaded() {
            let removal = |options: &Options| Ok(Vec::from_iter(diff::contract_removal(loaded, options)));
            let violations = self.with_true_dates(announcement, removal, |violations| violations)?;
            let at = top_of(&old.name);
            checked.findings.extend(violations.into_iter().map(|violation| violation.at(at.clone())));
        }
        Ok(checked)
    }

    /// Judges as if every deprecation in `base` were made today, and reads git's history only if that is too late.
    fn with_true_dates<T>(
        &self,
        base: &Document,
        judge: impl Fn(&Options) -> Result<T>,
        violations: impl Fn(&T) -> &Vec<Finding>,
    ) -> Result<T> {
        let Some(contract) = base.contract() else { return judge(self.options) };
        let (mut options, today) = (self.options.clone(), self.today());
        options.deprecated_on = diff::deprecations(contract).into_iter().map(|(part, _)| (part, today)).collect();
        let verdict = judge(&options)?;
        let published = match base.commit {
            Some(_) => Some(base),
            None => self
                .snapshot
                .published_kin(base)
                .filter(|other| other.number() <= base.number())
                .max_by_key(|other| other.number()),
        };
        let too_early = violations(&verdict).iter().any(|violation| violation.rule == Rule::RemovedTooEarly);
        let Some(published) = published.filter(|_| too_early) else { return Ok(verdict) };
        let notice = contract.deprecation_notice.unwrap_or(0);
        history::date_deprecations(self.scope, published, &mut options.deprecated_on, notice, today)?;
        judge(&options)
    }

    fn today(&self) -> NaiveDate {
        let instant = i64::try_from(self.options.now.div_euclid(SECOND))
            .ok()
            .and_then(|seconds| DateTime::from_timestamp(seconds, 0));
        instant.map_or(NaiveDate::MAX, |instant| instant.date_naive())
    }
}

/// What `cvc lint` finds, except that the gate cannot do without a version.
fn lint(document: &Document) -> Result<Vec<Finding>> {
    let mut findings = match document.reading.as_ref().map_err(Clone::clone)? {
        Ok(ContractDocument { warnings, .. }) => warnings.clone(),
        Err(findings) => findings.clone(),
    };
    findings
        .iter_mut()
        .filter(|finding| finding.rule == Rule::MissingVersion)
        .for_each(|finding| finding.level = Level::Error);
    Ok(findings)
}

fn misnamed(document: &Document) -> Option<Finding> {
    let (named, declared) = (document.version_in_name()?, document.version()?);
    let release = declared.text.trim_start_matches(['v', 'V']).split(['-', '+']).next()?;
    (release != named && format!("{release}.0") != named).then(|| {
        let file = document.path.file_name().unwrap_or_default().to_string_lossy().replace(named, release);
        let message = format!("the file is named for version {named}, but holds {declared}");
        Finding::new(Level::Warning, Rule::MisnamedFile, message).help(format!("rename it to `{file}`"))
    })
}
