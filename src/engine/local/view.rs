//! A batch with every slot laid out flat, so that a rule inside a list is a rule on one array.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_buffer::{BooleanBuffer, BooleanBufferBuilder};

use super::value_counts::ValueCounts;
use crate::contract::Step;
use crate::contract::checklist::{RuleKind, SlotId};
use crate::data::{Batch, BoundFile, values};
use crate::engine::outcome::{Case, RowKey};

pub struct View<'a> {
    pub file: &'a BoundFile<'a>,
    pub batch: &'a Batch,
    /// `None` for a slot that has no values here.
    pub slots: Vec<Option<SlotValues>>,
}

pub struct SlotValues {
    pub array: ArrayRef,
    /// The row of each value, inside a list or map.
    rows: Option<Arc<[u32]>>,
    /// The values that rules judge: not a bad cell, not in a malformed row, and not inside a null.
    /// `None` for all of them.
    pub judged: Option<BooleanBuffer>,
}

impl SlotValues {
    /// The judged values that are not null. `None` for all of them.
    pub fn present(&self) -> Option<BooleanBuffer> {
        both(
            self.judged.clone(),
            self.array.logical_nulls().filter(|nulls| nulls.null_count() > 0).map(|nulls| nulls.into_inner()),
        )
    }

    fn row(&self, position: usize) -> usize {
        self.rows.as_ref().map_or(position, |rows| rows[position] as usize)
    }
}

/// The intersection of two masks, where `None` is everything.
pub fn both(one: Option<BooleanBuffer>, other: Option<BooleanBuffer>) -> Option<BooleanBuffer> {
    match (one, other) {
        (Some(one), Some(other)) => Some(&one & &other),
        (one, other) => one.or(other),
    }
}

/// A mask with these positions set. `None` if there are none.
pub fn mask_of(length: usize, positions: impl Iterator<Item = usize>) -> Option<BooleanBuffer> {
    let mut positions = positions.peekable();
    positions.peek()?;
    let mut mask = BooleanBufferBuilder::new(length);
    mask.append_n(length, false);
    positions.for_each(|position| mask.set_bit(position, true));
    Some(mask.finish())
}

impl<'a> View<'a> {
    pub fn new(file: &'a BoundFile<'a>, batch: &'a Batch) -> Self {
        let well_formed =
            mask_of(batch.rows(), batch.malformed().iter().map(|malformed| malformed.row)).map(|malformed| !&malformed);
        let mut slots: Vec<Option<SlotValues>> = Vec::with_capacity(file.list.slots.len());
        for (id, slot) in file.list.slot_ids().zip(&file.list.slots) {
            let values = match slot.parent {
                None => {
                    batch.columns[id].clone().map(|array| SlotValues { array, rows: None, judged: well_formed.clone() })
                }
                Some((parent, step)) => slots[parent]
                    .as_ref()
                    .filter(|_| file.binding.has_values(id))
                    .and_then(|outer| inside(outer, step, slot.column.data_name())),
            };
            slots.push(values.map(|values| {
                let bad = mask_of(values.array.len(), batch.bad_cells(id).iter().map(|bad| bad.position));
                SlotValues { judged: both(values.judged, bad.map(|bad| !&bad)), ..values }
            }));
        }
        View { file, batch, slots }
    }

    /// The values of each of these slots, if all have some.
    pub fn all(&self, slots: &[SlotId]) -> Option<Vec<&SlotValues>> {
        slots.iter().map(|&slot| self.slots[slot].as_ref()).collect()
    }

    /// The row of a position in a rule's mask.
    pub fn row(&self, rule: &RuleKind, position: usize) -> usize {
        rule.reads().first().and_then(|&slot| self.slots[slot].as_ref()).map_or(position, |values| values.row(position))
    }

    /// A rule's mask, as a mask of rows.
    pub fn rows(&self, rule: &RuleKind, failing: &BooleanBuffer) -> BooleanBuffer {
        let inner =
            rule.reads().first().and_then(|&slot| self.slots[slot].as_ref()).filter(|values| values.rows.is_some());
        inner
            .and_then(|values| mask_of(self.batch.rows(), failing.set_indices().map(|position| values.row(position))))
            .unwrap_or_else(|| failing.clone())
    }

    /// The failure case at a position of a rule's mask, in a batch whose first row has this index.
    /// It names the row by the `key` columns, unless its value shows those already.
    pub fn case(&self, rule: &RuleKind, position: usize, first_index: u64, key: &[SlotId]) -> Case {
        let row = self.row(rule, position);
        let shows_key = key.iter().all(|slot| rule.reads().contains(slot));
        Case {
            value: self.failure_case(rule, position),
            index: Some(first_index + self.batch.position(row)),
            file: None,
            line: self.batch.line(row),
            key: if shows_key { RowKey::new() } else { self.key(key, row).unwrap_or_default() },
        }
    }

    /// `None` if a part of the key is absent, null or unreadable.
    fn key(&self, key: &[SlotId], row: usize) -> Option<RowKey> {
        let part = |&id: &SlotId| {
            let (slot, values) = (&self.file.list.slots[id], self.slots[id].as_ref()?);
            let value = values::declared_value(&values.array, row, slot.column.domain.ty)?;
            Some((slot.path.clone(), value.to_string().into()))
        };
        key.iter().map(part).collect()
    }

    /// How often each value fails, for the rules whose failures are values and not combinations of them.
    pub fn failing_values(&self, rule: &RuleKind, failing: &BooleanBuffer) -> ValueCounts {
        let spell = |position| self.failure_case(rule, position);
        match (rule, self.all(rule.reads()).as_deref()) {
            (
                RuleKind::Value(..) | RuleKind::Unique(_) | RuleKind::References(..) | RuleKind::Row(..),
                Some([only]),
            ) => ValueCounts::of(&only.array, failing, spell),
            (RuleKind::CellType(_) | RuleKind::UniqueKey(_) | RuleKind::References(..), _) => {
                ValueCounts::by_spelling(failing, spell)
            }
            _ => ValueCounts::default(),
        }
    }

    fn failure_case(&self, rule: &RuleKind, position: usize) -> Option<String> {
        let value = |slot: SlotId| {
            let array = &self.slots[slot].as_ref()?.array;
            values::declared_value(array, position, self.file.list.slots[slot].column.domain.ty)
        };
        match (rule, rule.reads()) {
            (RuleKind::WellFormed, _) => {
                let malformed = self.batch.malformed();
                malformed
                    .binary_search_by_key(&position, |malformed| malformed.row)
                    .ok()
                    .map(|found| malformed[found].cause.clone())
            }
            (RuleKind::CellType(slot), _) => {
                let bad = self.batch.bad_cells(*slot);
                bad.binary_search_by_key(&position, |bad| bad.position).ok().map(|found| bad[found].text.clone())
            }
            (RuleKind::Row(..), slots) | (_, slots @ [_, _, ..]) => {
                let entry = |&slot: &SlotId| {
                    format!(
                        "{}:{}",
                        serde_json::Value::from(self.file.list.slots[slot].path.as_str()),
                        values::value_json(value(slot).as_ref())
                    )
                };
                Some(format!("{{{}}}", slots.iter().map(entry).collect::<Vec<_>>().join(",")))
            }
            (_, slots) => value(*slots.first()?).map(|value| value.to_string()),
        }
    }
}

/// Every list here starts at offset 0 and covers its values, as `source` builds them.
fn inside(outer: &SlotValues, step: Step, name: &str) -> Option<SlotValues> {
    let present = outer.present();
    if step == Step::Field {
        return Some(SlotValues {
            array: outer.array.as_struct_opt()?.column_by_name(name)?.clone(),
            rows: outer.rows.clone(),
            judged: present,
        });
    }
    let side = usize::from(step == Step::Items);
    let (offsets, array) = match (outer.array.as_map_opt(), outer.array.as_list_opt::<i32>()) {
        (Some(map), _) => (map.offsets(), map.entries().column(side).clone()),
        // A map with a key that is not of its type can only be held as a list of pairs.
        (_, Some(pairs)) if matches!(pairs.data_type(), arrow_schema::DataType::List(item) if item.name() == crate::data::BROKEN_MAP) => {
            (pairs.offsets(), pairs.values().as_struct().column(side).clone())
        }
        (_, list) => (list?.offsets(), list?.values().clone()),
    };
    let owners = || offsets.lengths().enumerate().flat_map(|(owner, length)| std::iter::repeat_n(owner, length));
    let judged = present.map(|present| owners().map(|owner| present.value(owner)).collect());
    Some(SlotValues { array, rows: Some(owners().map(|owner| outer.row(owner) as u32).collect()), judged })
}
