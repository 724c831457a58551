//! Which keys the JSON objects of a file have had. JSON has no header, so a field that is absent, or
//! that goes by another name in some records, shows only once they have been read.

use std::collections::{BTreeSet, HashMap};

use crate::contract::checklist::{Checklist, Slot, SlotId};
use crate::contract::{Step, UndeclaredColumns};
use crate::diagnostics::text::REDACTED;

/// Past this many, further undeclared keys are not remembered.
const MOST_STRAYS: usize = 1000;

#[derive(Debug, Default, Clone)]
pub struct JsonKeyStats {
    /// The slots whose key some object has, and those whose key some object lacks.
    pub present: BTreeSet<SlotId>,
    pub lacking: BTreeSet<SlotId>,
    /// Undeclared keys, with the struct that they are in, or `None` at the top.
    strays: BTreeSet<(Option<SlotId>, String)>,
}

pub enum Absence {
    /// It may not be absent, or is there under another name.
    Missing,
    /// Some or all of its values were not checked, for this reason.
    Unchecked(String),
}

impl JsonKeyStats {
    pub fn add_stray(&mut self, parent: Option<SlotId>, key: &str) {
        if self.strays.len() < MOST_STRAYS {
            self.strays.insert((parent, key.into()));
        }
    }

    pub fn merge(&mut self, mut other: JsonKeyStats) {
        self.present.append(&mut other.present);
        self.lacking.append(&mut other.lacking);
        other.strays.iter().for_each(|(parent, key)| self.add_stray(*parent, key));
    }

    /// The paths of the undeclared fields inside structs.
    pub fn undeclared_fields<'a>(&'a self, slots: &'a [Slot]) -> impl Iterator<Item = String> {
        self.strays.iter().filter_map(|(parent, key)| Some(Step::Field.path(&slots[(*parent)?].path, key)))
    }

    pub fn absences(&self, list: &Checklist) -> Vec<(SlotId, Absence)> {
        let mut undeclared_by_parent = HashMap::new();
        let absence = |&id: &SlotId| {
            let slot = &list.slots[id];
            let (column, path, parent) = (slot.column, &slot.path, slot.parent.map(|(parent, _)| parent));
            let undeclared = undeclared_by_parent.entry(parent).or_insert_with(|| {
                let beside = self.strays.iter().filter(|stray| stray.0 == parent).map(|stray| stray.1.clone());
                UndeclaredColumns::new(&beside.collect::<Vec<_>>())
            });
            let lookalike = undeclared.like(column).filter(|_| column.optional != Some(true));
            let is_in_classified = parent.is_some_and(|parent| list.slots[parent].classified);
            let lookalike = lookalike.map(|other| if is_in_classified { REDACTED } else { other });
            let absence = match lookalike {
                // Each object that lacks it has already failed `not_nullable`.
                _ if !column.nullable && column.default.is_none() => return None,
                Some(other) if self.present.contains(&id) => Absence::Unchecked(format!(
                    "some records lack `{path}`, and `{other}` looks like it under another name"
                )),
                None if self.present.contains(&id) || (column.default.is_some() && column.may_be_absent()) => {
                    return None;
                }
                None if column.may_be_absent() => Absence::Unchecked(format!("the optional field `{path}` is absent")),
                _ => Absence::Missing,
            };
            Some((id, absence))
        };
        self.lacking.iter().filter_map(absence).collect()
    }
}
