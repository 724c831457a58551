//! The failures that a table's header shows before any row is read.

use super::outcome::{Case, Tally};
use crate::contract::checklist::{Checklist, RuleKind};
use crate::data::binding::{Binding, Origin};

/// Starts the tally of each rule that applies to this file, and enters what its header alone shows.
pub fn record(binding: &Binding, list: &Checklist, file: &str, is_typed: bool, tallies: &mut [Option<Tally>]) {
    for (rule, tally) in list.rules.iter().zip(tallies) {
        let origin = rule.kind.reads().first().map(|&slot| &binding.origins[slot]);
        let failed: &[String] = match (&rule.kind, origin) {
            (RuleKind::NamesUnique, _) => &binding.repeated,
            (RuleKind::NoUndeclared, _) => &binding.undeclared,
            (RuleKind::Ordered, _) => &binding.misplaced,
            (RuleKind::Present, _) => &binding.missing,
            (RuleKind::StoredType(_), Some(Origin::WrongType(stored))) => std::slice::from_ref(stored),
            // A column is held to one of the two rules about type, and only text has malformed rows.
            (RuleKind::StoredType(_), Some(Origin::Text | Origin::Default))
            | (RuleKind::CellType(_), Some(Origin::Default)) => continue,
            (RuleKind::StoredType(_), _) if !is_typed => continue,
            (RuleKind::CellType(_) | RuleKind::WellFormed, _) if is_typed && origin != Some(&Origin::Text) => {
                continue;
            }
            _ => &[],
        };
        let tally = tally.get_or_insert_default();
        failed.iter().for_each(|value| tally.fail(Case { file: Some(file.into()), ..Case::of(value) }));
        if let Some(&slot) = rule.kind.reads().iter().find(|&&slot| failed.is_empty() && !binding.has_values(slot)) {
            tally.unchecked.get_or_insert_with(|| binding.gap(list, file, slot));
        }
    }
}
