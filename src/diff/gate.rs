//! The gate: whether the version, and the promises that were made, allow these changes.

use super::change::Change;
use super::retirement::{Standing, standing};
use super::{FailOn, Options, version};
use crate::contract::{Compatibility, ContractDocument, Policy, Version};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::{Bump, Rule};

/// An error if the version does not announce `needed`, and a warning if it announces more.
pub fn version(old: &Version, new: &Version, document: &ContractDocument, needed: Bump, bump: Bump) -> Option<Finding> {
    let suggested = version::suggest(old, needed);
    let (level, rule, message) = match version::rise(old, new) {
        None => (Level::Error, Rule::VersionFell, format!("the version falls from {old} to {new}")),
        Some(Bump::None) if needed > Bump::None => {
            (Level::Error, Rule::VersionTooLow, format!("the changes are {needed}, and the version is still {old}"))
        }
        Some(rise) if rise < needed => {
            (Level::Error, Rule::VersionTooLow, format!("the changes are {needed}, and {old} to {new} is only {rise}"))
        }
        Some(rise) if version::is_excessive(old, new, bump) => {
            let changes =
                if bump == Bump::None { "nothing changed".into() } else { format!("the changes are only {bump}") };
            (Level::Warning, Rule::VersionTooHigh, format!("{old} to {new} is a {rise} step, and {changes}"))
        }
        Some(_) => return None,
    };
    let help =
        if level == Level::Error { format!("set the version to {suggested}") } else { format!("{suggested} would do") };
    Some(Finding::new(level, rule, message).help(help).at(document.locate("", "", "contract_version")))
}

/// The directions of `mode` that `change` breaks. `asker` is the subject of "… backward compatibility".
pub fn directions(change: &Change, mode: Compatibility, asker: &str, level: Level) -> Vec<Finding> {
    let broken = [
        (mode.backward && !change.backward, Rule::BackwardBroken, "backward"),
        (mode.forward && !change.forward, Rule::ForwardBroken, "forward"),
    ];
    let finding = |(_, rule, direction)| {
        change
            .finding(level, rule, format!("{asker} {direction} compatibility, which this breaks: {}", change.message()))
            .help(format!("`cvc explain {}` says how to ship this", change.rule.id()))
    };
    broken.into_iter().filter(|row| row.0).map(finding).collect()
}

/// What the contract promises and `--compat` does not ask for, so that one fault is told once.
pub fn beyond(own: Compatibility, asked: Compatibility) -> Compatibility {
    Compatibility { backward: own.backward && !asked.backward, forward: own.forward && !asked.forward, ..own }
}

/// The contract's own promise only warns about a wider type.
pub fn level_under_own_promise(change: &Change) -> Level {
    if change.rule == Rule::TypeWidened { Level::Warning } else { Level::Error }
}

/// Whether the change takes away what was deprecated for long enough.
pub fn is_due_removal(change: &Change, old: &ContractDocument, new: &ContractDocument, options: &Options) -> bool {
    matches!(change.rule, Rule::ColumnRemoved | Rule::TableRemoved)
        && matches!(standing_of(change, old, new, options), Some(Standing::Due))
}

fn standing_of(change: &Change, old: &ContractDocument, new: &ContractDocument, options: &Options) -> Option<Standing> {
    Some(standing(change.retired.as_ref()?, &old.contract, new.contract.version.as_ref(), options))
}

/// What the old contract, `--compat` and `--fail-on` have against one change.
pub fn promises(change: &Change, old: &ContractDocument, new: &ContractDocument, options: &Options) -> Vec<Finding> {
    let (contract, mut found) = (&old.contract, Vec::new());
    if let Some(Standing::Refused(rule, why, help)) = standing_of(change, old, new, options) {
        let name = if change.key == "name" { change.old.as_deref().unwrap_or_default() } else { change.path() };
        found.push(change.finding(Level::Error, rule, format!("`{name}` is gone, but {why}")).help(help));
    }
    let asked = options.compat;
    found.extend(directions(change, asked, &format!("{} asks for", options.compat_setting()), Level::Error));
    if !is_due_removal(change, old, new, options) {
        let rest = beyond(contract.compatibility, asked);
        found.extend(directions(change, rest, "the old contract promises", level_under_own_promise(change)));
        // A promise that could never be withdrawn would leave no way out but a new dataset.
        let withdraws_policy = change.key == "versioning.policy";
        if contract.policy == Some(Policy::AdditiveOnly) && change.bump == Bump::Major && !withdraws_policy {
            let message = format!("the old contract is additive-only, and this is MAJOR: {}", change.message());
            let help = format!("`cvc explain {}` says how to ship this", change.rule.id());
            found.push(change.finding(Level::Error, Rule::AdditiveOnlyBroken, message).help(help));
        }
    }
    let refused = [(FailOn::Minor, Bump::Minor), (FailOn::Major, Bump::Major)]
        .into_iter()
        .find(|(flag, least)| options.fail_on.contains(flag) && change.bump >= *least);
    found.extend(refused.map(|(_, least)| {
        let level = least.to_string().to_lowercase();
        let setting =
            if options.fail_on_is_configured { "`fail_on` in cvc.toml".into() } else { format!("`--fail-on {level}`") };
        let message = format!("{setting} refuses this {} change: {}", change.bump, change.message());
        change.finding(Level::Error, Rule::BumpRefused, message)
    }));
    found
}
