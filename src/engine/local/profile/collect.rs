//! Builds a table's profile batch by batch, in the pass that checks it.

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;

use super::histogram::Histogram;
use super::{ColumnProfile, TableProfile};
use crate::contract::checklist::{Checklist, SlotId};
use crate::contract::{Type, Watched};
use crate::data::values;
use crate::engine::local::judge::missing;
use crate::engine::local::value_counts::ValueCounts;
use crate::engine::local::view::{SlotValues, View};

/// A value that is not among this many of the commonest is under 1% of its column.
const COMMON_VALUES: usize = 100;

/// What some batches of a table hold.
#[derive(Default)]
pub struct Profiler {
    /// By slot. `None` for one that has had no values.
    columns: Vec<Option<ColumnFigures>>,
}

#[derive(Default)]
struct ColumnFigures {
    values: u64,
    nulls: u64,
    numbers: Histogram,
    categories: ValueCounts,
}

impl Profiler {
    /// `watched` has an entry for each slot.
    pub fn of(view: &View, watched: &[Watched]) -> Self {
        let slots = view.slots.iter().zip(&view.file.list.slots).zip(watched);
        let figures = slots.map(|((values, slot), watched)| {
            values.as_ref().map(|values| ColumnFigures::of(values, slot.column.domain.ty, *watched))
        });
        Profiler { columns: figures.collect() }
    }

    pub fn merge(&mut self, batch: Profiler) {
        self.columns.resize_with(self.columns.len().max(batch.columns.len()), || None);
        for (so_far, added) in self.columns.iter_mut().zip(batch.columns) {
            let Some(added) = added else { continue };
            let so_far = so_far.get_or_insert_default();
            so_far.values += added.values;
            so_far.nulls += added.nulls;
            so_far.numbers.merge(added.numbers);
            so_far.categories.merge(added.categories);
        }
    }

    pub fn finish(&self, list: &Checklist, rows: u64) -> TableProfile {
        let column = |id: SlotId| {
            let (slot, figures) = (&list.slots[id], self.columns.get(id.index())?.as_ref()?);
            let mut common = figures.categories.commonest(COMMON_VALUES);
            // A value that occurs once is no category, and may identify its row.
            common.retain(|(_, count)| *count > 1);
            Some(ColumnProfile {
                column: slot.path.clone(),
                unit: slot.column.unit.clone(),
                values: figures.values,
                nulls: figures.nulls,
                percentiles: figures.numbers.percentiles(),
                common: (Watched::of(slot, list.table) == Watched::Categories).then_some(common),
            })
        };
        TableProfile { table: list.table.name.clone(), rows, columns: list.slot_ids().filter_map(column).collect() }
    }
}

impl ColumnFigures {
    fn of(cells: &SlotValues, declared: Type, watched: Watched) -> Self {
        let array = &cells.array;
        let judged = cells.judged.as_ref().map_or(array.len(), BooleanBuffer::count_set_bits);
        let nulls = missing(cells, declared).map_or(0, |nulls| nulls.count_set_bits());
        let mut figures = ColumnFigures { values: (judged - nulls) as u64, nulls: nulls as u64, ..Self::default() };
        match watched {
            Watched::NullsOnly => {}
            Watched::Numbers => figures.numbers = numbers(cells),
            Watched::Categories => {
                let present = cells.present().unwrap_or_else(|| BooleanBuffer::new_set(array.len()));
                let spell = |at| {
                    let value = values::declared_value(array, at, declared).filter(|value| !value.is_nan())?;
                    Some(value.to_string())
                };
                figures.categories = ValueCounts::of(array, &present, spell);
            }
        }
        figures
    }
}

fn numbers(cells: &SlotValues) -> Histogram {
    // Every layout of a number casts, and text that is no number is not among the present values.
    let Ok(floats) = arrow_cast::cast(&cells.array, &DataType::Float64) else { return Histogram::default() };
    let floats = floats.as_primitive::<Float64Type>().values();
    match cells.present() {
        Some(present) => Histogram::of(present.set_slices().flat_map(|(start, end)| &floats[start..end]).copied()),
        None => Histogram::of(floats.iter().copied()),
    }
}
