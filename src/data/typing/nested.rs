//! Lists, structs and maps out of JSON text, one level at a time.

use std::sync::Arc;

use arrow_array::{ArrayRef, ListArray, MapArray, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, Fields};
use hashbrown::HashSet;

use super::cells::Typer;
use crate::contract::checklist::SlotId;
use crate::contract::{Step, Type};
use crate::data::formats::json::members::{Member, read_array, read_object};
use crate::data::grid::{Cell, CellKind, CellWriter, TextColumn};

/// Marks a field whose strings are JSON text, because the contract gives it no type.
pub const UNTYPED: &str = "cvc.json";
/// Names the pairs of a map that has a null key, which Arrow only allows in a list.
pub const BROKEN_MAP: &str = "cvc.pairs";

/// The members of each cell of a column, end to end.
struct Split {
    writer: CellWriter,
    members: Vec<Member>,
    /// For each cell: how many members it has, and whether it is neither null nor bad.
    counts: Vec<usize>,
    is_valid: Vec<bool>,
}

impl Typer<'_> {
    pub(super) fn nested(&mut self, slot: SlotId, column: TextColumn) -> ArrayRef {
        let ty = self.slots[slot].column.domain.ty;
        let split = self.split(slot, column);
        let nulls = Some(NullBuffer::from(split.is_valid.as_slice()));
        if ty == Type::Struct {
            return self.structs(slot, column, split, nulls);
        }
        let Split { mut writer, members, counts, is_valid: _ } = split;
        let offsets = OffsetBuffer::from_lengths(counts);
        let items_slot = self.child_slot(slot, Step::Items);
        let item = |member: &Member| if items_slot.is_some() { member.value(&mut writer) } else { member.json() };
        writer.cells = members.iter().map(item).collect();
        let mut grid = writer.finish();
        let (items_field, items) = match items_slot {
            Some(items_slot) => self.field(items_slot, grid.column(0)),
            None => (untyped_field(""), Arc::new(grid.column(0).strings(|_, _| true)) as ArrayRef),
        };
        if ty == Type::List {
            return Arc::new(ListArray::new(Arc::new(items_field.with_name("item")), offsets, items, nulls));
        }
        grid.cells = members.iter().map(|member| member.key).collect();
        let (keys_field, keys) = match self.child_slot(slot, Step::Keys) {
            Some(keys_slot) => self.field(keys_slot, grid.column(0)),
            None => {
                (Field::new("", DataType::Utf8View, true), Arc::new(grid.column(0).strings(|_, _| true)) as ArrayRef)
            }
        };
        // A key that is not of its type is null here.
        let pair = Fields::from(vec![
            keys_field.with_name("key").with_nullable(keys.null_count() > 0),
            items_field.with_name("value"),
        ]);
        let entries = StructArray::new(pair.clone(), vec![keys, items], None);
        let field = Arc::new(Field::new("entries", DataType::Struct(pair), false));
        match MapArray::try_new(field.clone(), offsets.clone(), entries.clone(), nulls.clone(), false) {
            Ok(map) => Arc::new(map),
            Err(_) => Arc::new(ListArray::new(
                Arc::new(Field::clone(&field).with_name(BROKEN_MAP)),
                offsets,
                Arc::new(entries),
                nulls,
            )),
        }
    }

    fn split(&mut self, slot: SlotId, column: TextColumn) -> Split {
        let is_list = self.slots[slot].column.domain.ty == Type::List;
        let (mut writer, mut members) = (CellWriter::over(column.text.clone()), Vec::new());
        let (mut counts, mut is_valid) = (Vec::with_capacity(column.len), Vec::with_capacity(column.len));
        for row in 0..column.len {
            let (cell, before) = (column.cell(row), members.len());
            let is_string = cell.kind() == CellKind::JsonString;
            let is_null = cell.kind() == CellKind::Null || (cell.range().is_empty() && !is_string);
            let is_read = match is_list {
                _ if is_null || (is_string && !self.lenient) => false,
                true => read_array(&mut writer, cell.range(), &mut members).is_some(),
                // A repeated key would hide a value.
                false => {
                    read_object(&mut writer, cell.range(), &mut members).is_ok()
                        && !repeats_a_key(&members[before..], &writer)
                }
            };
            if !is_read && !is_null {
                members.truncate(before);
                self.reject(slot, row, &cell.text(column.text).unwrap_or_default());
            }
            counts.push(members.len() - before);
            is_valid.push(is_read);
        }
        Split { writer, members, counts, is_valid }
    }

    fn child_slot(&self, parent: SlotId, step: Step) -> Option<SlotId> {
        self.slots[parent].children.iter().copied().find(|&child| self.slots[child].parent == Some((parent, step)))
    }

    fn field(&mut self, slot: SlotId, column: TextColumn) -> (Field, ArrayRef) {
        // What was detected about the file's own columns says nothing of the JSON inside them.
        let array =
            Typer { slots: self.slots, spelling: &Default::default(), lenient: self.lenient, faults: self.faults }
                .array(slot, column);
        let declared = self.slots[slot].column;
        let is_open_struct = declared.domain.ty == Type::Struct && declared.fields.is_empty();
        (
            if is_open_struct {
                untyped_field(declared.data_name())
            } else {
                Field::new(declared.data_name(), array.data_type().clone(), true)
            },
            array,
        )
    }

    fn structs(
        &mut self,
        slot: SlotId,
        column: TextColumn,
        Split { mut writer, members, counts, is_valid }: Split,
        nulls: Option<NullBuffer>,
    ) -> ArrayRef {
        let (slots, outer) = (self.slots, &self.slots[slot]);
        if outer.children.is_empty() {
            let (views, buffers, _) = column.strings(|_, _| true).into_parts();
            return Arc::new(arrow_array::StringViewArray::new(views, buffers, nulls));
        }
        let names: Vec<&[u8]> =
            outer.children.iter().map(|&child| slots[child].column.data_name().as_bytes()).collect();
        let places: hashbrown::HashMap<&[u8], usize> = names.iter().copied().zip(0..).collect();
        let default = |&child: &SlotId| {
            let default = slots[child].column.default.as_ref();
            default.map_or(Cell::NULL, |default| writer.store(CellKind::Native, &default.value.to_string()))
        };
        let defaults: Vec<Cell> = outer.children.iter().map(default).collect();
        let (mut cells, mut unread) = (vec![Cell::NULL; counts.len() * names.len()], members.as_slice());
        // For each field, the objects that have it.
        let mut having = vec![0; names.len()];
        for ((cells, count), _) in cells.chunks_mut(names.len()).zip(counts).zip(&is_valid).filter(|(_, valid)| **valid)
        {
            cells.copy_from_slice(&defaults);
            for (position, member) in unread.split_off(..count).unwrap_or_default().iter().enumerate() {
                let key = writer.bytes(member.key);
                // Objects usually have their keys in the contract's order.
                match if names.get(position) == Some(&key) { Some(position) } else { places.get(key).copied() } {
                    Some(place) => (cells[place], having[place]) = (member.value(&mut writer), having[place] + 1),
                    None => self.faults.key_stats.add_stray(Some(slot), &String::from_utf8_lossy(key)),
                }
            }
        }
        let objects = is_valid.iter().filter(|valid| **valid).count();
        for (&child, having) in outer.children.iter().zip(having) {
            self.faults.key_stats.present.extend((having > 0).then_some(child));
            self.faults.key_stats.lacking.extend((having < objects).then_some(child));
        }
        writer.cells = cells;
        let grid = writer.into_rows(names.len());
        let (fields, arrays): (Vec<_>, Vec<_>) =
            outer.children.iter().enumerate().map(|(place, &child)| self.field(child, grid.column(place))).unzip();
        Arc::new(StructArray::new(fields.into(), arrays, nulls))
    }
}

fn untyped_field(name: &str) -> Field {
    Field::new(name, DataType::Utf8View, true)
        .with_metadata(std::collections::HashMap::from([(UNTYPED.to_owned(), String::new())]))
}

fn repeats_a_key(members: &[Member], writer: &CellWriter) -> bool {
    /// Up to this many keys, comparing each pair is quicker than hashing them.
    const FEW: usize = 16;
    let key = |member: &Member| writer.bytes(member.key);
    if members.len() > FEW {
        return members.iter().map(key).collect::<HashSet<_>>().len() < members.len();
    }
    let are_same =
        |one: &Member, other: &Member| one.key.range().len() == other.key.range().len() && key(one) == key(other);
    (1..members.len()).any(|later| members[..later].iter().any(|earlier| are_same(earlier, &members[later])))
}
