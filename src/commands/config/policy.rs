//! Applies the configuration and the flags to findings: their levels, their waivers, and the freedom of drafts.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::path::Path;

use chrono::NaiveDate;

use super::{Config, RuleLevel};
use crate::contract::temporal::{DAY, date_of};
use crate::contract::{Compatibility, Contract, ContractDocument};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diff::{self, Change, DiffReport, FailOn};

/// What the command line asks for, which wins over the file.
#[derive(Default)]
pub struct GateFlags {
    /// Nanoseconds since 1970.
    pub now: i128,
    pub compat: Option<Compatibility>,
    pub fail_on: Option<Vec<FailOn>>,
}

pub struct GatePolicy {
    pub config: Config,
    flags: GateFlags,
    /// The positions of the waivers that have excused a finding.
    used_waivers: RefCell<BTreeSet<usize>>,
}

/// The policy for one contract's file.
pub struct FilePolicy<'a> {
    pub options: diff::Options,
    /// Whether lint adds the checks of `--publish`.
    pub publish: bool,
    rules: BTreeMap<Rule, RuleLevel>,
    gate: &'a GatePolicy,
}

impl GatePolicy {
    pub fn new(config: Config, flags: GateFlags) -> Self {
        Self { config, flags, used_waivers: RefCell::default() }
    }

    /// `file` is absolute.
    pub fn for_file(&self, file: &Path) -> FilePolicy<'_> {
        let settings = self.config.settings_for(file);
        let options = diff::Options {
            compat: self.flags.compat.or(settings.compat).unwrap_or_default(),
            fail_on: self.flags.fail_on.clone().or(settings.fail_on).unwrap_or_default(),
            compat_is_configured: self.flags.compat.is_none(),
            fail_on_is_configured: self.flags.fail_on.is_none(),
            ..diff::Options::at(self.flags.now)
        };
        FilePolicy { options, publish: settings.publish.unwrap_or(false), rules: settings.rules, gate: self }
    }

    /// The policy for what belongs to no contract.
    pub fn for_repository(&self) -> FilePolicy<'_> {
        self.for_file(Path::new(""))
    }

    pub fn today(&self) -> NaiveDate {
        i64::try_from(self.flags.now.div_euclid(DAY)).ok().and_then(date_of).unwrap_or(NaiveDate::MAX)
    }

    /// A warning for each waiver that has excused nothing so far. With `among`, only for those of these contracts.
    pub fn unused_waivers(&self, among: Option<&[&Contract]>) -> Vec<Finding> {
        let (used, policy) = (self.used_waivers.borrow(), self.for_repository());
        let mut warnings = Vec::new();
        for (position, waiver) in self.config.waivers.iter().enumerate() {
            let was_checked = among.is_none_or(|contracts| contracts.iter().any(|contract| waiver.names(contract)));
            if was_checked && !used.contains(&position) {
                warnings.extend(policy.set_level(waiver.unused(self.today())));
            }
        }
        warnings
    }
}

impl FilePolicy<'_> {
    pub fn fails_on_warning(&self) -> bool {
        self.options.fail_on.contains(&FailOn::Warning)
    }

    /// Gives each finding about `contract` its configured level. A waived one becomes a note with the reason.
    pub fn apply(&self, contract: &Contract, findings: Vec<Finding>) -> Vec<Finding> {
        let levelled = findings.into_iter().filter_map(|finding| self.set_level(finding));
        levelled.map(|finding| self.waive(contract, finding)).collect()
    }

    /// The same for findings about the step from `old` to `new`. Nobody may rely on a draft, so no step from one fails.
    pub fn apply_to_step(&self, old: &Contract, new: &Contract, findings: Vec<Finding>) -> Vec<Finding> {
        let findings = self.apply(new, findings);
        if !old.is_draft() {
            return findings;
        }
        findings.into_iter().map(|finding| excuse(finding, "not gated, since the old version is a draft")).collect()
    }

    pub fn apply_to_diff(&self, old: &ContractDocument, new: &ContractDocument, report: &mut DiffReport) {
        let mut findings = mem::take(&mut report.violations);
        findings.append(&mut report.warnings);
        findings.extend(report.changes.iter().filter_map(|change| self.singled_out(change)));
        for finding in self.apply_to_step(&old.contract, &new.contract, findings) {
            match finding.level {
                Level::Error => report.violations.push(finding),
                Level::Warning | Level::Skipped => report.warnings.push(finding),
                Level::Note | Level::Pass => report.excused.push(finding),
            }
        }
    }

    /// A change is no finding by itself, unless the configuration gives its rule a level.
    fn singled_out(&self, change: &Change) -> Option<Finding> {
        self.rules.get(&change.rule)?;
        let help = format!("cvc.toml gives `{}` a level under `rules`", change.rule);
        Some(change.finding(Level::Warning, change.rule, change.message()).help(help))
    }

    /// `None` if its rule is off.
    fn set_level(&self, finding: Finding) -> Option<Finding> {
        let level = match self.rules.get(&finding.rule) {
            None => finding.level,
            Some(RuleLevel::Error) => Level::Error,
            Some(RuleLevel::Warning) => Level::Warning,
            Some(RuleLevel::Off) => return None,
        };
        Some(Finding { level, ..finding })
    }

    fn waive(&self, contract: &Contract, mut finding: Finding) -> Finding {
        for (position, waiver) in self.gate.config.waivers.iter().enumerate() {
            if !waiver.covers(contract, &finding) {
                continue;
            }
            if let Some(day) = waiver.expired_on(self.gate.today()) {
                let advice = finding.help.map(|help| format!("; {help}")).unwrap_or_default();
                finding.help = Some(format!("its waiver expired on {day}{advice}"));
                continue;
            }
            self.gate.used_waivers.borrow_mut().insert(position);
            let until = waiver.expires.map(|day| format!(" until {day}")).unwrap_or_default();
            return excuse(finding, &format!("waived{until}: {}", waiver.reason));
        }
        finding
    }
}

/// Turns a fault into a note, whose help says why it does not count.
fn excuse(finding: Finding, why: &str) -> Finding {
    if finding.level <= Level::Note {
        return finding;
    }
    Finding { level: Level::Note, ..finding }.help(why)
}
