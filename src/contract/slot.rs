//! A slot is a column at any depth: one of the table's own (a root), or a field, item or key inside one.
//! Numbering them lets a rule on `lines[].sku` be handled like a rule on `id`.

use std::ops::{Index, IndexMut};

use super::{Column, Step, Table, Type, Zone};
use crate::diagnostics::text::REDACTED;

/// A slot's number. The roots come first and in the table's order, so a root's id also indexes
/// `Table::columns` and anything else that has one entry for each of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SlotId(usize);

impl SlotId {
    pub fn new(index: usize) -> Self {
        SlotId(index)
    }

    pub fn index(self) -> usize {
        self.0
    }
}

impl<T> Index<SlotId> for [T] {
    type Output = T;

    fn index(&self, slot: SlotId) -> &T {
        &self[slot.0]
    }
}

impl<T> Index<SlotId> for Vec<T> {
    type Output = T;

    fn index(&self, slot: SlotId) -> &T {
        &self[slot.0]
    }
}

impl<T> IndexMut<SlotId> for Vec<T> {
    fn index_mut(&mut self, slot: SlotId) -> &mut T {
        &mut self[slot.0]
    }
}

pub struct Slot<'a> {
    pub column: &'a Column,
    /// The name in reports, such as `lines[].sku`.
    pub path: String,
    /// The slot around this one, and how this one is reached from it.
    pub parent: Option<(SlotId, Step)>,
    pub children: Vec<SlotId>,
    /// The table's own column that holds this slot. A root is its own.
    pub root: SlotId,
    /// The timezone of its timestamps that have no offset.
    pub zone: Zone,
    /// This column, or one around it, is pii or confidential.
    pub classified: bool,
}

impl<'a> Slot<'a> {
    /// The slots of a table, in the order of their ids.
    pub fn all_of(table: &'a Table) -> Vec<Self> {
        let classified = |column: &Column| column.classification.is_some_and(|class| class.is_sensitive());
        let roots = table.columns.iter().enumerate().map(|(index, column)| Slot {
            column,
            path: column.name.clone(),
            parent: None,
            children: Vec::new(),
            root: SlotId(index),
            zone: column.zone(table.zone()),
            classified: classified(column),
        });
        let mut slots: Vec<Slot> = roots.collect();
        let mut outer = 0;
        while let Some(&Slot { column: around, root, zone, classified: inherited, .. }) = slots.get(outer) {
            for (step, column) in around.children() {
                let (path, id) = (step.path(&slots[outer].path, &column.name), SlotId(slots.len()));
                slots[outer].children.push(id);
                slots.push(Slot {
                    column,
                    path,
                    parent: Some((SlotId(outer), step)),
                    children: Vec::new(),
                    root,
                    zone: column.zone(zone),
                    classified: inherited || classified(column),
                });
            }
            outer += 1;
        }
        slots
    }

    /// Whether showing one of its values would show something classified.
    pub fn is_sensitive(&self) -> bool {
        self.classified || self.column.holds_sensitive()
    }
}

/// The paths of the structs that are pii or confidential. An undeclared key in one may be data, such as an address.
#[derive(Debug, Clone, Default)]
pub struct ClassifiedStructs(Vec<String>);

impl ClassifiedStructs {
    pub fn among(slots: &[Slot]) -> Self {
        let structs = slots.iter().filter(|slot| slot.classified && slot.column.domain.ty == Type::Struct);
        Self(structs.map(|slot| Step::Field.path(&slot.path, "")).collect())
    }

    /// The path of an undeclared field, without its key if that is inside one of these.
    pub fn redact(&self, path: String) -> String {
        // Inner structs come after outer ones.
        match self.0.iter().rfind(|prefix| path.starts_with(*prefix)) {
            Some(prefix) => format!("{prefix}{REDACTED}"),
            None => path,
        }
    }
}
