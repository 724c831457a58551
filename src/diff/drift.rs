//! A table's `drift`: which departures from its baseline fail a run.

use super::change::{ChangeSet, text};
use super::table::Pair;
use crate::contract::{DriftPolicy, Severity};
use crate::diagnostics::rules::Rule;

pub fn compare(changes: &mut ChangeSet, pair: &Pair, stated: &Option<DriftPolicy>, now_stated: &Option<DriftPolicy>) {
    let (old, new) = (stated.clone().unwrap_or_default(), now_stated.clone().unwrap_or_default());
    let DriftPolicy { severity, ignore, row_count } = &old;
    let follows_renames = ignore.iter().map(|path| pair.renamed(path)).eq(new.ignore.iter().cloned());
    if (*severity, row_count) == (new.severity, &new.row_count) && follows_renames {
        return;
    }
    // A column that only one version has is compared with nothing in the other.
    let ignored = || pair.paths.iter().map(|(was, now)| (old.ignores(was), new.ignores(now)));
    let (watches_more, watches_less) = (ignored().any(|(was, is)| was && !is), ignored().any(|(was, is)| is && !was));
    let (may_refuse_more, may_allow_more) = match (row_count, &new.row_count) {
        (Some(was), Some(is)) => (is < was, is > was),
        (None, None) => (false, false),
        // Without a stated limit the baseline decides, and may allow more or less.
        _ => (true, true),
    };
    let rule = match (severity, new.severity, watches_more || may_refuse_more, watches_less || may_allow_more) {
        (Severity::Warning, Severity::Error, ..) => Rule::EnforcementTightened,
        (Severity::Error, Severity::Warning, ..) => Rule::EnforcementRelaxed,
        (.., false, false) => Rule::EquivalentRewrite,
        (Severity::Warning, ..) => Rule::WarningCheckChanged,
        (.., true, false) => Rule::CheckTightened,
        (.., false, true) => Rule::CheckLoosened,
        (.., true, true) => Rule::CheckChanged,
    };
    changes.add(rule, &pair.target, "drift", text(stated.as_ref()), text(now_stated.as_ref()));
}
