//! Severity and tolerance: how many failures a rule lets through.

use super::change::{ChangeSet, ChangeTarget, describe, text};
use crate::contract::{Severity, Tolerance};
use crate::diagnostics::rules::Rule;

pub type Enforcement<'a> = (Severity, &'a Option<Tolerance>);

fn forgives_all((severity, tolerance): Enforcement) -> bool {
    severity == Severity::Warning || *tolerance == Some(Tolerance::Percent(100.into()))
}

/// Whether all data that gets past `strict` gets past `lenient`.
pub fn is_within(strict: Enforcement, lenient: Enforcement) -> bool {
    forgives_all(lenient)
        || (!forgives_all(strict)
            && match (strict.1, lenient.1) {
                (None, _) => true,
                (Some(Tolerance::Rows(few)), Some(Tolerance::Rows(many))) => few <= many,
                (Some(Tolerance::Percent(few)), Some(Tolerance::Percent(many))) => few <= many,
                _ => false,
            })
}

/// `guarantees` says that consumers build on one of the rules that it governs.
pub fn compare(changes: &mut ChangeSet, target: &ChangeTarget, old: Enforcement, new: Enforcement, guarantees: bool) {
    let rule = match (is_within(old, new), is_within(new, old)) {
        _ if old == new => return,
        (true, true) => Rule::EquivalentRewrite,
        (true, false) if guarantees => Rule::GuaranteeWeakened,
        (true, false) => Rule::EnforcementRelaxed,
        (false, true) => Rule::EnforcementTightened,
        (false, false) => Rule::EnforcementChanged,
    };
    let (before, after) = (text(old.1.as_ref()), text(new.1.as_ref()));
    if old.0 == new.0 {
        changes.add(rule, target, "tolerance", before, after);
        return;
    }
    let change = changes.add(rule, target, "severity", text(Some(old.0.name())), text(Some(new.0.name())));
    if before != after {
        change.adds(describe("tolerance", before.as_deref(), after.as_deref()));
    }
}

/// A `quarantine_limit` is a tolerance for the whole delivery, and without one any number of rows may fail.
pub fn quarantine_limit(changes: &mut ChangeSet, old: &Option<Tolerance>, new: &Option<Tolerance>) {
    fn as_enforcement(limit: &Option<Tolerance>) -> Enforcement<'_> {
        match limit {
            None => (Severity::Warning, &None),
            Some(limit) if !limit.allows(1, u64::MAX) => (Severity::Error, &None),
            Some(_) => (Severity::Error, limit),
        }
    }
    let (before, after) = (as_enforcement(old), as_enforcement(new));
    let rule = match (is_within(before, after), is_within(after, before)) {
        (true, true) => Rule::EquivalentRewrite,
        (true, false) => Rule::EnforcementRelaxed,
        (false, true) => Rule::EnforcementTightened,
        (false, false) => Rule::EnforcementChanged,
    };
    changes.differing(rule, &ChangeTarget::default(), "quarantine_limit", &text(old.as_ref()), &text(new.as_ref()));
}
