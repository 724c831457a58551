//! A file matched to a contract, and its batches in the declared types.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ListArray, MapArray, StructArray};
use arrow_schema::{ArrowError, DataType, Field};

use super::cells::{BadCell, Faults, Typer, takes_any_text};
use super::json_key_stats::JsonKeyStats;
use super::number_signs::could_be_grouped;
use super::spelling::{self, Spelling};
use super::stored;
use crate::contract::checklist::{Checklist, Slot, SlotId};
use crate::contract::{DateFormat, Step, Type, Zone};
use crate::data::binding::{Binding, HeaderPosition, Origin};
use crate::data::filter::Selection;
use crate::data::formats::file::{DataFile, Pieces, RawBatch, ReadOptions, reader_failed};
use crate::data::grid::{CellKind, CellWriter, Malformed, TextColumn};
use crate::data::tables::inputs::DataInput;
use crate::data::values;
use crate::diagnostics::error::Result;

pub struct BoundFile<'a> {
    pub list: &'a Checklist<'a>,
    pub file: DataFile,
    pub binding: Binding,
    pub read: ReadOptions,
    /// The spelling of each of the table's own columns.
    spellings: Vec<Spelling>,
    /// The thousands marks that only the whole file shows. It is read for them when a cell first needs one.
    late_thousands_marks: OnceLock<HashMap<SlotId, char>>,
}

pub struct Batch {
    pub raw: RawBatch,
    /// For each of the table's own columns: its values, if it has any and they were asked for.
    /// A bad cell, and each cell of a malformed row, is null.
    pub columns: Vec<Option<ArrayRef>>,
    faults: Faults,
    /// `None` unless `--where` left rows out.
    pub selection: Option<Selection>,
}

impl Batch {
    pub fn rows(&self) -> usize {
        self.raw.rows()
    }

    /// Its rows, and those that `--where` left out of it.
    pub fn rows_read(&self) -> usize {
        self.selection.as_ref().map_or(self.rows(), |selection| selection.rows_read)
    }

    /// A row's position among the rows that were read.
    pub fn position(&self, row: usize) -> u64 {
        self.selection.as_ref().map_or(row as u64, |selection| selection.positions[row].into())
    }

    pub fn line(&self, row: usize) -> Option<u64> {
        self.raw.grid().map(|grid| grid.lines[row])
    }

    pub fn malformed(&self) -> &[Malformed] {
        self.raw.grid().map_or(&[], |grid| &grid.malformed)
    }

    pub fn bad_cells(&self, slot: SlotId) -> &[BadCell] {
        self.faults.bad.get(&slot).map_or(&[], Vec::as_slice)
    }

    /// Whether a value of type `any` is JSON, such as the number `1`, rather than a string with the same text.
    pub fn is_json(&self, slot: SlotId, position: usize) -> bool {
        self.faults.json_cells.get(&slot).is_some_and(|positions| positions.binary_search(&position).is_ok())
    }

    /// The thousands mark that a slot has in this batch, if the file's first rows did not show it.
    pub fn late_thousands_mark(&self, slot: SlotId) -> Option<char> {
        self.faults.late_thousands_marks.get(&slot).copied()
    }

    pub fn key_stats(&self) -> &JsonKeyStats {
        &self.faults.key_stats
    }
}

impl<'a> BoundFile<'a> {
    pub fn open(input: &DataInput, list: &'a Checklist<'a>, options: &ReadOptions) -> Result<Self> {
        let expected: Vec<&str> = list.table.columns.iter().map(|column| column.data_name()).collect();
        let binaries = list.slot_ids().filter(|&slot| list.slots[slot].column.domain.ty == Type::Binary);
        let binaries = binaries.map(|slot| stored_path(&list.slots, slot)).collect();
        let lone_fraction = matches!(list.table.columns.as_slice(), [only] if only.domain.ty.is_numeric() && only.domain.ty.integer_range().is_none());
        let texts = list.table.columns.iter().filter(|column| takes_any_text(column.domain.ty));
        let options = ReadOptions {
            text_columns: texts.map(|column| column.data_name().into()).collect(),
            whole_header: options.whole_header || list.table.strict,
            lone_fraction,
            binaries,
            ..options.clone()
        };
        let mut file = DataFile::open(input, &expected, &options)?;
        let mut binding = Binding::new(&file.header, list, options.coerce);
        let mut spellings = vec![Spelling::default(); expected.len()];
        if !file.format.is_typed() {
            match file.format.is_delimited() && !options.csv.has_header() {
                true => binding.doubt_positions(),
                false => binding.suspect_missing_header(list, file.format.is_delimited()),
            }
            let in_file = |(root, position): (SlotId, &Option<HeaderPosition>)| {
                position
                    .filter(|&position| file.header[position].partition.is_none())
                    .map(|position| (position.index(), &list.slots[root]))
            };
            let columns: Vec<_> = list.roots().zip(&binding.positions).filter_map(in_file).collect();
            let found = spelling::detect(&file, &columns, options.csv.decimal, &mut binding.notes)?;
            columns.iter().zip(found).for_each(|((_, slot), spelling)| spellings[slot.root] = spelling);
        }
        file.detected.append(&mut binding.notes);
        Ok(BoundFile { list, file, binding, read: options, spellings, late_thousands_marks: OnceLock::new() })
    }

    /// The spelling that a column's dates turned out to have, unless that is ISO 8601 or was pinned.
    pub fn detected_date_format(&self, root: SlotId) -> Option<&'static DateFormat> {
        self.spellings[root].ordered_dates()
    }

    /// Whether a column's text is spelt in a way that was detected or coerced, and so may differ in the next file.
    pub fn has_own_spelling(&self, root: SlotId) -> bool {
        let Spelling { numbers, dates, .. } = &self.spellings[root];
        let usual = numbers.grouping.is_none() && numbers.decimal == self.list.table.csv.decimal.unwrap_or(b'.');
        let may_be_quoted = self.read.coerce && self.file.format == crate::data::Format::Json;
        may_be_quoted || !dates.is_empty() || (!usual && self.list.slots[root].column.domain.ty.is_numeric())
    }

    /// `roots` has a flag for each of the table's own columns; `everything` asks for undeclared ones too.
    pub fn pieces(&self, roots: &[bool], everything: bool) -> Result<Pieces> {
        let mut wanted = vec![everything; self.file.header.len()];
        for (root, position) in self.list.roots().zip(&self.binding.positions) {
            if let Some(position) = position.filter(|_| roots[root] && self.binding.has_values(root)) {
                wanted[position] = true;
            }
        }
        self.file.pieces(&wanted)
    }

    pub fn typed(&self, raw: RawBatch, roots: &[bool]) -> Result<Batch> {
        let mut faults = Faults::default();
        let column = |root: SlotId| {
            (roots[root] && self.binding.has_values(root)).then(|| self.column(&raw, root, &mut faults)).transpose()
        };
        let columns = self
            .list
            .roots()
            .map(column)
            .collect::<Result<_, _>>()
            .map_err(|cause| reader_failed(&self.file.name, &cause.to_string()))?;
        if let Some(grid) = raw.grid().filter(|grid| !grid.lacking.is_empty()) {
            let lacks = |root: &SlotId| {
                self.binding.positions[*root].is_some_and(|position| grid.lacking.contains(&position.index()))
            };
            faults.key_stats.lacking.extend(self.list.roots().filter(lacks));
            faults.key_stats.present.extend(self.list.roots().filter(lacks));
            grid.strays.iter().for_each(|key| faults.key_stats.add_stray(None, key));
        }
        Ok(Batch { raw, columns, faults, selection: None })
    }

    fn column(&self, raw: &RawBatch, root: SlotId, faults: &mut Faults) -> Result<ArrayRef, ArrowError> {
        let mut typer =
            Typer { slots: &self.list.slots, spelling: &self.spellings[root], lenient: self.read.coerce, faults };
        let Some(position) = self.binding.positions[root] else {
            return Ok(self.default(root, raw.rows(), &mut typer));
        };
        match (raw, &self.file.header[position].partition) {
            (_, Some(value)) => Ok(constant(&mut typer, root, CellKind::Text, value.as_deref(), raw.rows())),
            (RawBatch::Text(grid), _) => Ok(self.of_text(root, grid.column(position.index()), typer)),
            (RawBatch::Stored { arrays, .. }, _) => {
                let array = arrays[position]
                    .as_ref()
                    .ok_or_else(|| ArrowError::SchemaError("a column was not decoded".into()))?;
                if self.binding.origins[root] == Origin::Stored {
                    return self.conform(root, array, &mut typer);
                }
                let (declared, mut writer) = (self.list.slots[root].column.domain.ty, CellWriter::default());
                let is_text = stored::contract_type(array.data_type()) == Some(Type::String);
                for text in (0..array.len()).map(|row| values::text(array, row)) {
                    let kind = match &text {
                        _ if is_text => CellKind::Text,
                        Some(number) if values::would_round(number, declared) => CellKind::Fault,
                        _ => CellKind::Native,
                    };
                    writer.push(kind, text.as_deref());
                }
                Ok(typer.array(root, writer.finish().column(0)))
            }
        }
    }

    /// Types a column of text, and does so again if a cell fails for a thousands mark that the whole file bears out.
    fn of_text(&self, root: SlotId, column: TextColumn, mut typer: Typer) -> ArrayRef {
        let array = typer.array(root, column);
        let needs_mark = typer.spelling.is_grouping_open
            && typer.faults.bad.get(&root).is_some_and(|bad| bad.iter().any(|bad| could_be_grouped(&bad.text)));
        let marks = needs_mark.then(|| self.late_thousands_marks.get_or_init(|| self.find_late_thousands_marks()));
        let Some(&mark) = marks.and_then(|marks| marks.get(&root)) else { return array };
        let mut spelling = typer.spelling.clone();
        spelling.numbers.grouping = Some(mark);
        typer.faults.bad.remove(&root);
        typer.faults.late_thousands_marks.insert(root, mark);
        Typer { spelling: &spelling, ..typer }.array(root, column)
    }

    fn find_late_thousands_marks(&self) -> HashMap<SlotId, char> {
        let open = self.list.roots().filter(|&root| self.spellings[root].is_grouping_open);
        let (roots, columns): (Vec<_>, Vec<_>) = open
            .filter_map(|root| Some((root, (self.binding.positions[root]?.index(), &self.spellings[root]))))
            .unzip();
        // The pass that asked will meet the same error, and report it.
        let marks = spelling::late_thousands_marks(&self.file, &columns).unwrap_or_default();
        roots.into_iter().zip(marks).filter_map(|(root, mark)| Some((root, mark?))).collect()
    }

    fn default(&self, slot: SlotId, rows: usize, typer: &mut Typer) -> ArrayRef {
        let text = self.list.slots[slot].column.default.as_ref().map(|default| default.value.to_string());
        constant(typer, slot, CellKind::Native, text.as_deref(), rows)
    }

    /// A stored array with each declared level in the layout that rules work on, and defaults filled.
    fn conform(&self, slot: SlotId, array: &ArrayRef, typer: &mut Typer) -> Result<ArrayRef, ArrowError> {
        let slots = &self.list.slots;
        if *array.data_type() == DataType::Null {
            return Ok(constant(typer, slot, CellKind::Null, None, array.len()));
        }
        let array = stored::normalise(
            array,
            if slots[slot].column.domain.ty == Type::Any { Zone::UTC } else { slots[slot].zone },
        )?;
        let mut inner = |step: Step, field: &Field, values: &ArrayRef| {
            let is_it = |child: &&SlotId| {
                slots[**child].parent == Some((slot, step))
                    && (step != Step::Field || slots[**child].column.data_name() == field.name())
            };
            let values = match slots[slot].children.iter().find(is_it).filter(|child| self.binding.has_values(**child))
            {
                Some(&child) => self.conform(child, values, typer)?,
                None => values.clone(),
            };
            Ok::<_, ArrowError>((Arc::new(field.clone().with_data_type(values.data_type().clone())), values))
        };
        Ok(match array.data_type() {
            _ if slots[slot].children.is_empty() => array,
            DataType::List(field) => {
                let list = array.as_list::<i32>();
                let (offsets, used) = from_zero(list.offsets());
                let (field, items) = inner(Step::Items, field, &list.values().slice(used.start, used.len()))?;
                Arc::new(ListArray::try_new(field, offsets, items, list.nulls().cloned())?)
            }
            DataType::Map(field, sorted) => {
                let (map, (offsets, used)) = (array.as_map(), from_zero(array.as_map().offsets()));
                let entries = map.entries().slice(used.start, used.len());
                let pair = [Step::Keys, Step::Items]
                    .into_iter()
                    .zip(entries.fields())
                    .zip(entries.columns())
                    .map(|((step, field), values)| inner(step, field, values));
                let entries = StructArray::from(pair.collect::<Result<Vec<_>, _>>()?);
                let field = Arc::new(Field::clone(field).with_data_type(entries.data_type().clone()));
                Arc::new(MapArray::try_new(field, offsets, entries, map.nulls().cloned(), *sorted)?)
            }
            DataType::Struct(fields) => {
                let own = fields
                    .iter()
                    .zip(array.as_struct().columns())
                    .map(|(field, values)| inner(Step::Field, field, values));
                let (mut fields, mut columns): (Vec<_>, Vec<_>) = own.collect::<Result<_, _>>()?;
                for &child in
                    slots[slot].children.iter().filter(|&&child| self.binding.origins[child] == Origin::Default)
                {
                    let filled = self.default(child, array.len(), typer);
                    fields.push(Arc::new(Field::new(
                        slots[child].column.data_name(),
                        filled.data_type().clone(),
                        true,
                    )));
                    columns.push(filled);
                }
                Arc::new(StructArray::try_new_with_length(fields.into(), columns, array.nulls().cloned(), array.len())?)
            }
            _ => array,
        })
    }
}

/// The names of a slot's column and of the fields down to it, joined with points. Lists and maps add no part.
fn stored_path(slots: &[Slot], slot: SlotId) -> String {
    let name = slots[slot].column.data_name();
    match slots[slot].parent {
        None => name.into(),
        Some((parent, Step::Field)) => format!("{}.{name}", stored_path(slots, parent)),
        Some((parent, _)) => stored_path(slots, parent),
    }
}

/// The offsets of a sliced list as if it stood alone, and the stretch of its values that they cover.
fn from_zero(offsets: &arrow_buffer::OffsetBuffer<i32>) -> (arrow_buffer::OffsetBuffer<i32>, std::ops::Range<usize>) {
    (
        arrow_buffer::OffsetBuffer::from_lengths(offsets.lengths()),
        offsets[0] as usize..offsets[offsets.len() - 1] as usize,
    )
}

/// One cell in every row.
fn constant(typer: &mut Typer, slot: SlotId, kind: CellKind, text: Option<&str>, rows: usize) -> ArrayRef {
    let mut writer = CellWriter::default();
    writer.push(kind, text);
    writer.cells = vec![writer.cells[0]; rows];
    typer.array(slot, writer.finish().column(0))
}
