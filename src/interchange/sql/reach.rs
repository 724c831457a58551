//! How SQL reaches a column's values at any depth, and reads them as cvc does.

use super::plan::Compiler;
use super::{SqlDialect, jsonb};
use crate::contract::checklist::SlotId;
use crate::contract::temporal::SECOND;
use crate::contract::{Step, Type, Value, Zone};

/// The way to a slot's values.
#[derive(Debug, Clone)]
pub struct Reach {
    /// The lists on the way, outermost first. Each is written in terms of the [`element`] of the one before.
    pub lists: Vec<String>,
    /// The value as it is stored. In an engine that nests as jsonb, whatever is nested is that.
    pub stored: String,
    /// The struct that it is a field of. Where that is null, there is no value to check.
    pub holder: Option<String>,
}

/// What the members of the list at this depth are called.
pub fn element(depth: usize) -> String {
    format!("cvc_item_{}", depth + 1)
}

impl dyn SqlDialect {
    /// The sum of `term` over the elements of nested lists, within one row.
    pub fn sum_over(&self, lists: &[String], term: String) -> String {
        lists.iter().enumerate().rev().fold(term, |term, (depth, list)| {
            format!("coalesce({}, 0)", self.sum_over_list(list, &element(depth), &term))
        })
    }

    /// A relation with a row for each element of the innermost list.
    pub fn unnested(&self, relation: &str, lists: &[String]) -> String {
        let unnest = self.features().unnest;
        lists.iter().enumerate().fold(relation.to_owned(), |outer, (depth, list)| {
            format!("(SELECT {unnest}({list}) AS {item} FROM {outer}) AS {item}s", item = element(depth))
        })
    }

    /// A float32 counts as its shortest decimal, so that a stored 0.1 meets `maximum: 0.1`.
    pub fn widened(&self, float: &str) -> String {
        let by_text = self.cast_to_double(&self.cast_to_text(float));
        format!("CASE WHEN {} THEN {by_text} ELSE {} END", self.is_float32(float), self.cast_to_double(float))
    }

    /// The clock in UTC when the clock in `zone` shows a date or a timestamp.
    pub fn utc_of_clock(&self, clock: &str, zone: Zone) -> String {
        let clock = self.cast_to_clock(clock);
        match zone {
            Zone::UTC => clock,
            Zone::Fixed(east) => {
                let offset = self.literal(&Value::Duration(i128::from(east) * SECOND)).unwrap_or_default();
                format!("({clock} - {offset})")
            }
            Zone::Named(zone) => self.utc_of_named_clock(&clock, zone.name()),
        }
    }

    /// The clock in UTC at a timestamp that may be stored with a zone or without.
    pub fn utc(&self, stored: &str, zone: Zone) -> String {
        let zoned = self.stored_names().instant;
        let (instant, clock) = (self.utc_of_instant(stored), self.utc_of_clock(stored, zone));
        format!("CASE WHEN {} = '{zoned}' THEN {instant} ELSE {clock} END", self.type_of(stored))
    }
}

impl Compiler<'_> {
    pub fn reach(&self, slot: SlotId) -> Reach {
        let (dialect, column) = (self.dialect, self.list.slots[slot].column);
        let Some((outer, step)) = self.list.slots[slot].parent else {
            let name = dialect.name(column.data_name());
            let stored = if self.is_json(slot) { jsonb::of_column(&name) } else { name };
            return Reach { lists: Vec::new(), stored, holder: None };
        };
        let Reach { mut lists, stored: around, .. } = self.reach(outer);
        if step == Step::Field {
            return Reach { lists, stored: dialect.field(&around, column.data_name()), holder: Some(around) };
        }
        let item = element(lists.len());
        lists.push(dialect.members(&around, self.type_at(outer), step));
        let stored = if self.is_json(slot) { jsonb::or_null(&item) } else { item };
        Reach { lists, stored, holder: None }
    }

    pub fn type_at(&self, slot: SlotId) -> Type {
        self.list.slots[slot].column.domain.ty
    }

    pub fn is_json(&self, slot: SlotId) -> bool {
        let slot = &self.list.slots[slot];
        self.dialect.features().nests_as_jsonb && (slot.parent.is_some() || slot.column.domain.ty.is_nested())
    }

    pub fn is_map_key(&self, slot: SlotId) -> bool {
        matches!(self.list.slots[slot].parent, Some((_, Step::Keys)))
    }

    /// The slot's value in a form that compares as it does in cvc.
    pub fn value(&self, slot: SlotId) -> String {
        let (stored, ty, zone) = (self.reach(slot).stored, self.type_at(slot), self.list.slots[slot].zone);
        if self.is_json(slot) {
            jsonb::value(&stored, ty, zone, self.is_map_key(slot))
        } else {
            self.comparable(stored, ty, zone)
        }
    }

    /// A stored value in a form that compares as it does in cvc.
    pub fn comparable(&self, stored: String, ty: Type, zone: Zone) -> String {
        let dialect = self.dialect;
        match ty {
            Type::String if self.stored_as_declared => stored,
            Type::Float { bits: 64 } if self.stored_as_declared => stored,
            Type::Timestamp if self.stored_as_declared => dialect.utc_of_instant(&stored),
            Type::String | Type::Any => dialect.exact_text(&stored),
            Type::Float { .. } => dialect.widened(&stored),
            Type::Timestamp => dialect.utc(&stored, zone),
            _ => stored,
        }
    }

    /// The value in a form that is equal for duplicates, and for nothing else.
    pub fn identity(&self, slot: SlotId) -> String {
        match self.type_at(slot) {
            Type::String => self.value(slot),
            ty if self.is_json(slot) && ty != Type::Any => self.value(slot),
            _ => self.reach(slot).stored,
        }
    }

    /// `None` for a type that has no NaN.
    pub fn is_nan(&self, slot: SlotId) -> Option<String> {
        let dialect = self.dialect;
        let stored = if self.is_json(slot) { self.value(slot) } else { self.reach(slot).stored };
        match self.type_at(slot) {
            Type::Float { .. } | Type::Number => Some(dialect.is_nan(&stored)),
            Type::Decimal(_) if dialect.features().unbounded_decimals => Some(dialect.is_nan(&stored)),
            Type::Any => Some(format!(
                "({} AND lower({}) IN ('nan', '-nan'))",
                dialect.is_float(&stored),
                dialect.cast_to_text(&stored)
            )),
            _ => None,
        }
    }
}
