//! `cvc diff`: what a change to a contract does to data, and whether its version and promises allow it.

mod change;
mod checks;
mod column;
mod contract;
mod drift;
mod enforcement;
pub mod gate;
mod keys;
mod meaning;
pub mod pairing;
mod physical;
mod presence;
pub mod reach;
mod retirement;
mod rows;
mod servers;
mod service_levels;
mod table;
mod values;
mod verdict;
pub mod version;
mod witness;
mod wording;

pub use change::Change;
pub use contract::{mode_name, pair_tables};
pub use meaning::same_timezone;
pub use retirement::{Part, contract_removal, deprecations};
pub use verdict::DiffReport;
#[cfg(feature = "data")]
pub use wording::brief;
pub use wording::{quoted, same_unit};

use self::change::{ChangeSet, ChangeTarget};
use crate::contract::{Compatibility, ContractDocument};
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::{Finding, Level};
pub use crate::diagnostics::rules::{Bump, Rule};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailOn {
    /// Any MAJOR change, even under the right version
    Major,
    /// Any MINOR or MAJOR change
    Minor,
    /// Any warning
    Warning,
}

#[derive(Debug, Clone)]
pub struct Options {
    /// Nanoseconds since 1970.
    pub now: i128,
    /// Asked for on top of the contract's own promise, and with none of its exceptions.
    pub compat: Compatibility,
    pub fail_on: Vec<FailOn>,
    /// Whether cvc.toml gave `compat`, and not a flag. Messages name the one that did.
    pub compat_is_configured: bool,
    pub fail_on_is_configured: bool,
    /// When each deprecation of the old contract was really published. A `since` before that does not count.
    pub deprecated_on: retirement::StartDates,
}

impl Options {
    pub fn at(now: i128) -> Self {
        Options {
            now,
            compat: Compatibility::default(),
            fail_on: Vec::new(),
            compat_is_configured: false,
            fail_on_is_configured: false,
            deprecated_on: Default::default(),
        }
    }

    /// `compat` as the user wrote it, for messages.
    pub fn compat_setting(&self) -> String {
        let mode = mode_name(self.compat);
        if self.compat_is_configured {
            format!("`compat = \"{mode}\"` in cvc.toml")
        } else {
            format!("`--compat {mode}`")
        }
    }
}

fn gather<'a>(old: &'a ContractDocument, new: &'a ContractDocument, follows_renames: bool) -> ChangeSet<'a> {
    let mut changes = ChangeSet { old, new, follows_renames, list: Vec::new(), warnings: Vec::new() };
    contract::compare(&mut changes, &old.contract, &new.contract);
    changes.list.sort_by_key(|change| std::cmp::Reverse(change.bump));
    changes
}

/// The changes alone, the largest first. Neither contract needs a version.
pub fn changes(old: &ContractDocument, new: &ContractDocument) -> Vec<Change> {
    gather(old, new, true).list
}

/// The same between two contracts that share no history, so that only a name makes two columns one.
pub fn differences(from: &ContractDocument, to: &ContractDocument) -> Vec<Change> {
    gather(from, to, false).list
}

pub fn compare(old: &ContractDocument, new: &ContractDocument, options: &Options) -> Result<DiffReport> {
    let (old_version, new_version) = (version::declared(old)?, version::declared(new)?);
    let mut changes = gather(old, new, true);
    if changes.list.is_empty() && version::text_around(old) != version::text_around(new) {
        changes
            .add(Rule::EquivalentRewrite, &ChangeTarget::default(), "", None, None)
            .says("the text changed, and says the same as before");
    }
    let ChangeSet { list: changes, warnings: cautions, .. } = changes;
    let bump = changes.iter().map(|change| change.bump).max().unwrap_or(Bump::None);
    let real = changes.iter().filter(|change| change.rule != Rule::EquivalentRewrite);
    let needed = real.map(|change| change.bump).max().unwrap_or(Bump::None);
    let about_version = gate::version(old_version, new_version, new, needed, bump);
    let version_ok = about_version.as_ref().is_none_or(|finding| finding.level != Level::Error);
    let promises = changes.iter().flat_map(|change| gate::promises(change, old, new, options));
    let (violations, warnings): (Vec<Finding>, _) =
        about_version.into_iter().chain(promises).chain(cautions).partition(|finding| finding.level == Level::Error);
    Ok(DiffReport {
        dataset: new.contract.name.clone(),
        owner: new.contract.owner.contact(),
        old_file: old.source.name.clone(),
        new_file: new.source.name.clone(),
        old_version: old_version.text.clone(),
        new_version: new_version.text.clone(),
        suggested_version: version::suggest(old_version, needed),
        version_ok,
        bump,
        changes,
        violations,
        warnings,
        excused: Vec::new(),
        fail_on_warning: options.fail_on.contains(&FailOn::Warning),
        location: new.locate("", "", "contract_version"),
        impact: None,
        consumers: None,
    })
}
