//! Takes the valid or the quarantined rows out of a batch, each column in the form that loses least in its output:
//! as the file has it, or as the rules saw it.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray, StringArray, new_null_array};
use arrow_schema::{DataType, Field};
use arrow_select::filter::filter;

use super::columns::OutputColumn;
use super::internal;
use crate::contract::checklist::{RuleKind, SlotId};
use crate::data::binding::{HeaderPosition, Origin};
use crate::data::formats::json::object;
use crate::data::grid::CellKind;
use crate::data::write::writer::{Encoder, OutputFormat};
use crate::data::{Format, RawBatch, UNTYPED, values};
use crate::diagnostics::error::Result;
use crate::engine::local::view::View;

pub struct Picker<'a> {
    pub view: &'a View<'a>,
    pub encoder: &'a Encoder,
    pub quarantined: bool,
    /// The rows to take.
    pub keep: BooleanArray,
}

impl Picker<'_> {
    /// One column of the output. `position` is its position in this file's header, if the file has it.
    pub fn column(&self, column: &OutputColumn, position: Option<HeaderPosition>) -> Result<(Field, ArrayRef)> {
        let typed = column.root.and_then(|root| self.view.batch.columns[root].as_ref());
        let (array, is_json) = match (position, typed) {
            (None, None) => (new_null_array(&DataType::Null, self.keep.true_count()), false),
            (Some(position), _) if typed.is_none() || self.prefers_original(column) => self.original(position)?,
            (_, typed) => {
                let typed = typed.ok_or_else(|| internal("a column has no values"))?;
                // A number that no layout has room for is held as its digits.
                let is_number =
                    column.root.is_some_and(|root| self.view.file.list.slots[root].column.domain.ty.is_numeric());
                (filter(typed, &self.keep).map_err(internal)?, is_number && *typed.data_type() == DataType::Utf8View)
            }
        };
        let metadata = if is_json { HashMap::from([(UNTYPED.to_owned(), String::new())]) } else { HashMap::new() };
        Ok((Field::new(&column.name, array.data_type().clone(), true).with_metadata(metadata), array))
    }

    /// Whether to write the file's own cells rather than the typed values.
    fn prefers_original(&self, column: &OutputColumn) -> bool {
        let (file, Some(root)) = (self.view.file, column.root) else { return true };
        if self.quarantined || column.stored_throughout || self.keeps_bad_cell(root) {
            return true;
        }
        let is_text = file.binding.origins[root] == Origin::Text
            && matches!(file.file.format, Format::Csv | Format::Tsv | Format::Json)
            && !file.has_own_spelling(root)
            && self.view.batch.late_thousands_mark(root).is_none()
            && !self.fills_defaults(root);
        let ty = file.list.slots[root].column.domain.ty;
        match self.encoder.format {
            OutputFormat::Parquet => false,
            OutputFormat::Csv(_) => {
                is_text
                    && !(file.file.format == Format::Json
                        && ty.is_numeric()
                        && self.encoder.style.csv.decimal == Some(b','))
            }
            OutputFormat::JsonLines | OutputFormat::JsonArray => {
                is_text
                    && (ty.is_nested()
                        || (file.file.format == Format::Json
                            && file.binding.positions[root]
                                .is_some_and(|position| file.file.header[position].partition.is_none())))
            }
        }
    }

    /// Whether to write typed values for the sake of their fields' defaults. Undeclared fields, which only the text
    /// has, matter more.
    fn fills_defaults(&self, root: SlotId) -> bool {
        let slots = &self.view.file.list.slots;
        let mut inside = slots[root].children.iter().flat_map(|&child| slots[child].column.walk(String::new()));
        inside.any(|(_, column)| column.default.is_some())
            && self.view.batch.key_stats().undeclared_fields(slots).next().is_none()
    }

    fn keeps_bad_cell(&self, slot: SlotId) -> bool {
        let kept = |position: usize| self.keep.value(self.view.row(&RuleKind::CellType(slot), position));
        self.view.batch.bad_cells(slot).iter().any(|bad| kept(bad.position))
            || self.view.file.list.slots[slot].children.iter().any(|&child| self.keeps_bad_cell(child))
    }

    /// The cells as the file has them, and whether they are JSON text.
    fn original(&self, position: HeaderPosition) -> Result<(ArrayRef, bool)> {
        let (file, rows) = (self.view.file, self.keep.values().set_indices());
        let grid = match (&self.view.batch.raw, &file.file.header[position].partition) {
            (_, Some(value)) => return Ok((Arc::new(rows.map(|_| value.as_deref()).collect::<StringArray>()), false)),
            (RawBatch::Stored { arrays, .. }, _) => {
                return Ok((
                    filter(arrays[position].as_ref().ok_or_else(|| internal("a column was not decoded"))?, &self.keep)
                        .map_err(internal)?,
                    false,
                ));
            }
            (RawBatch::Text(grid), _) => grid,
        };
        let as_json = matches!(self.encoder.format, OutputFormat::JsonLines | OutputFormat::JsonArray);
        let is_nested = !self.quarantined
            && file
                .binding
                .positions
                .iter()
                .zip(&file.list.slots)
                .any(|(at, slot)| *at == Some(position) && slot.column.domain.ty.is_nested());
        let column = grid.column(position.index());
        let cell = |row: usize| {
            // `NA` is null to the rules, and is still what the file said.
            let said = || {
                Some(&grid.text[column.cell(row).range()])
                    .filter(|text| self.quarantined && !text.is_empty())
                    .map(|text| (CellKind::Text, String::from_utf8_lossy(text)))
            };
            let (kind, text) = column.get(row).or_else(said)?;
            let is_json =
                kind == CellKind::Json || (is_nested && kind != CellKind::JsonString && is_nested_json(&text));
            Some(if as_json && !is_json {
                values::value_json(Some(&crate::contract::Value::Text(text.into_owned()))).into()
            } else {
                text
            })
        };
        Ok((Arc::new(rows.map(cell).collect::<StringArray>()), as_json))
    }
}

/// Whether a cell is a JSON array or object as cvc reads them, in which a bare `NaN` is a number.
fn is_nested_json(text: &str) -> bool {
    object::elements(text).is_some() || object::parse(text.as_bytes()).is_ok()
}
