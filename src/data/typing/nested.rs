//! Lists, structs and maps out of JSON text, one level at a time.

use std::collections::HashSet;
use std::sync::Arc;

use arrow_array::{ArrayRef, ListArray, MapArray, StructArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{DataType, Field, Fields};

use super::cells::Typer;
use crate::contract::checklist::SlotId;
use crate::contract::{Step, Type};
use crate::data::formats::json::object;
use crate::data::grid::{Cell, CellWriter, Kind, TextColumn};

/// Marks a field whose strings are JSON text, because the contract gives it no type.
pub const UNTYPED: &str = "cvc.json";
/// Names the pairs of a map that has a null key, which Arrow only allows in a list.
pub const BROKEN_MAP: &str = "cvc.pairs";

impl Typer<'_> {
    pub(super) fn nested(&mut self, slot: SlotId, column: TextColumn) -> ArrayRef {
        let ty = self.slots[slot].column.domain.ty;
        let cells: Vec<_> = (0..column.len)
            .map(|row| column.get(row).filter(|(kind, text)| !text.is_empty() || *kind == Kind::JsonString))
            .collect();
        let mut members: Vec<Option<object::Entries>> = Vec::with_capacity(cells.len());
        for (row, cell) in cells.iter().enumerate() {
            let parsed = cell
                .as_ref()
                .filter(|(kind, _)| self.lenient || *kind != Kind::JsonString)
                .and_then(|(_, text)| members_of(text, ty));
            if let (Some((_, text)), None) = (cell, &parsed) {
                self.reject(slot, row, text);
            }
            members.push(parsed);
        }
        let nulls = Some(members.iter().map(Option::is_some).collect::<NullBuffer>());
        if ty == Type::Struct {
            return self.structs(slot, column, &members, nulls);
        }
        let offsets = OffsetBuffer::from_lengths(members.iter().map(|members| members.as_ref().map_or(0, Vec::len)));
        let all = || members.iter().flatten().flatten();
        let (items_field, items) = self.child(slot, Step::Items, all().map(|(_, raw)| (Kind::Json, *raw)));
        if ty == Type::List {
            return Arc::new(ListArray::new(Arc::new(items_field.with_name("item")), offsets, items, nulls));
        }
        let (keys_field, keys) = self.child(slot, Step::Keys, all().map(|(key, _)| (Kind::Text, &**key)));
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

    fn child<'a>(
        &mut self,
        parent: SlotId,
        step: Step,
        texts: impl Iterator<Item = (Kind, &'a str)>,
    ) -> (Field, ArrayRef) {
        let slot =
            self.slots[parent].children.iter().copied().find(|&child| self.slots[child].parent == Some((parent, step)));
        let mut writer = CellWriter::default();
        for (kind, text) in texts {
            let cell = if kind == Kind::Json && (slot.is_some() || text == "null") {
                writer.store_json(text)
            } else {
                writer.store(kind, text)
            };
            writer.cells.push(cell);
        }
        let grid = writer.finish();
        match slot {
            Some(slot) => self.field(slot, grid.column(0)),
            None if step == Step::Keys => {
                (Field::new("", DataType::Utf8View, true), Arc::new(grid.column(0).strings(|_, _| true)))
            }
            None => (untyped_field(""), Arc::new(grid.column(0).strings(|_, _| true))),
        }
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
        members: &[Option<object::Entries>],
        nulls: Option<NullBuffer>,
    ) -> ArrayRef {
        let (slots, outer) = (self.slots, &self.slots[slot]);
        if outer.children.is_empty() {
            let (views, buffers, _) = column.strings(|_, _| true).into_parts();
            return Arc::new(arrow_array::StringViewArray::new(views, buffers, nulls));
        }
        let places: hashbrown::HashMap<&str, usize> =
            outer.children.iter().map(|&child| slots[child].column.data_name()).zip(0..).collect();
        let mut writers: Vec<CellWriter> = outer.children.iter().map(|_| CellWriter::default()).collect();
        for (row, entries) in members.iter().enumerate() {
            for (key, raw) in entries.iter().flatten() {
                match places.get(&**key).map(|&place| &mut writers[place]) {
                    Some(writer) => {
                        let cell = writer.store_json(raw);
                        writer.cells.push(cell);
                    }
                    None => self.faults.key_stats.add_stray(Some(slot), key),
                }
            }
            for (writer, &child) in writers.iter().zip(&outer.children).filter(|_| entries.is_some()) {
                let key_stats = &mut self.faults.key_stats;
                if writer.cells.len() == row { &mut key_stats.lacking } else { &mut key_stats.present }.insert(child);
            }
            for (writer, &child) in
                writers.iter_mut().zip(&outer.children).filter(|(writer, _)| writer.cells.len() == row)
            {
                match slots[child].column.default.as_ref().filter(|_| entries.is_some()) {
                    Some(default) => writer.push(Kind::Native, Some(&default.value.to_string())),
                    None => writer.cells.push(Cell::NULL),
                }
            }
        }
        let (fields, arrays): (Vec<_>, Vec<_>) = writers
            .into_iter()
            .zip(&outer.children)
            .map(|(writer, &child)| self.field(child, writer.finish().column(0)))
            .unzip();
        Arc::new(StructArray::new(fields.into(), arrays, nulls))
    }
}

fn untyped_field(name: &str) -> Field {
    Field::new(name, DataType::Utf8View, true)
        .with_metadata(std::collections::HashMap::from([(UNTYPED.to_owned(), String::new())]))
}

/// A list's elements, with empty keys, or an object's entries. A repeated key would hide a value.
fn members_of(text: &str, ty: Type) -> Option<object::Entries<'_>> {
    if ty == Type::List {
        return object::elements(text);
    }
    let entries = object::parse(text.as_bytes()).ok()?;
    let distinct = entries.iter().map(|(key, _)| key).collect::<HashSet<_>>().len();
    (distinct == entries.len()).then_some(entries)
}
