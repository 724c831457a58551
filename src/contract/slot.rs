//! A slot is a column at any depth: one of the table's own (a root), or a field, item or key inside one.
//! Numbering them lets a rule on `lines[].sku` be handled like a rule on `id`.

use std::ops::{Index, IndexMut};

use super::{Column, Step, Table, Zone};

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
