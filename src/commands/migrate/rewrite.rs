//! One batch of the old version into one of the new.

use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, StringArray, UInt32Array, new_null_array};
use arrow_schema::{DataType, Field, Schema};

use super::cast::{self, Cast};
use super::plan::{Plan, Source};
use crate::contract::checklist::{Checklist, ClassifiedStructs, SlotId};
use crate::contract::{ContractDocument, Type, Value};
use crate::data::binding::HeaderPosition;
use crate::data::grid::CellKind;
use crate::data::{Batch, BoundFile, RawBatch, UNTYPED, values};
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::output::{Columns, layout_of};
use crate::engine::local::sql::{Expression, GUARD_HELP};

/// A column of the output.
#[derive(Clone, Copy)]
pub enum Target {
    /// With the data's undeclared column of the same name, if there is one, by its place in [`Columns`].
    Declared(usize, Option<usize>),
    /// A column that neither version declares goes along as it is.
    Carried(usize),
}

/// A value that cannot be migrated.
pub struct Loss {
    pub column: Option<String>,
    pub why: String,
    pub value: String,
    pub row: Option<usize>,
    pub sensitive: bool,
}

pub struct Rewriter<'a> {
    pub contract: &'a ContractDocument,
    pub plan: &'a Plan<'a>,
    /// Of the new version.
    pub list: &'a Checklist<'a>,
    /// All that the files have.
    pub found: &'a Columns,
    pub targets: &'a [Target],
    /// By column of the new version.
    pub expressions: HashMap<usize, Expression<'a>>,
    pub writes_json: bool,
    /// The cells that the output's readers take for null.
    pub null_values: &'a [String],
}

fn internal(cause: impl std::fmt::Display) -> Error {
    Error::internal(format!("internal error while migrating rows: {cause}"))
}

impl Rewriter<'_> {
    pub fn name(&self, target: Target) -> &str {
        match target {
            Target::Declared(root, _) => self.plan.new.columns[root].data_name(),
            Target::Carried(place) => &self.found.all[place].name,
        }
    }

    pub fn rewrite(&self, file: &BoundFile, batch: &Batch) -> Result<(RecordBatch, Vec<Loss>)> {
        let (places, mut losses) = (
            self.found.positions_in(file).ok_or_else(|| {
                Error::data(format!("{}: it changed while cvc was reading it", file.file.name))
                    .help("run again once it is complete")
            })?,
            self.unreadable(file, batch),
        );
        let (mut fields, mut arrays) = (Vec::new(), Vec::new());
        for &target in self.targets {
            let (array, is_json) = match target {
                Target::Carried(place) => original(file, batch, places[place], self.writes_json)?,
                Target::Declared(root, undeclared_at) => {
                    self.declared(file, batch, root, undeclared_at.and_then(|place| places[place]), &mut losses)?
                }
            };
            let metadata: HashMap<String, String> =
                is_json.then(|| (UNTYPED.into(), String::new())).into_iter().collect();
            fields.push(Field::new(self.name(target), array.data_type().clone(), true).with_metadata(metadata));
            arrays.push(array);
        }
        let options = RecordBatchOptions::new().with_row_count(Some(batch.rows()));
        Ok((
            RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options).map_err(internal)?,
            losses,
        ))
    }

    /// What reading the batch has already turned into nulls.
    fn unreadable(&self, file: &BoundFile, batch: &Batch) -> Vec<Loss> {
        let malformed = batch.malformed().iter().map(|row| Loss {
            column: None,
            why: "the row is malformed".into(),
            value: row.cause.clone(),
            row: Some(row.row),
            sensitive: false,
        });
        let cells = file.list.slot_ids().zip(&file.list.slots).flat_map(|(id, slot)| {
            batch.bad_cells(id).iter().map(|bad| Loss {
                column: Some(slot.path.clone()),
                why: format!("it is not of the old type, {}", slot.column.domain.ty),
                value: bad.text.clone(),
                row: slot.parent.is_none().then_some(bad.position),
                sensitive: slot.is_sensitive(),
            })
        });
        let classified = ClassifiedStructs::among(&file.list.slots);
        let paths = batch.key_stats().undeclared_fields(&file.list.slots).map(|path| classified.redact(path));
        let fields = paths.map(|path| Loss {
            column: Some(path.clone()),
            why: "the old version does not declare this field".into(),
            value: path.clone(),
            row: None,
            sensitive: false,
        });
        malformed.chain(cells).chain(fields).collect()
    }

    /// The values of a new column, and whether they are JSON text. `undeclared_at` is a place in the file's header.
    fn declared(
        &self,
        file: &BoundFile,
        batch: &Batch,
        root: usize,
        undeclared_at: Option<HeaderPosition>,
        losses: &mut Vec<Loss>,
    ) -> Result<(ArrayRef, bool)> {
        let (slots, column) = (&self.list.slots, &self.plan.new.columns[root]);
        let ty = column.domain.ty;
        let source = &self.plan.sources[root];
        if ty == Type::Any
            && let Some(untyped) = self.untyped(source, file, batch)?
        {
            return Ok(untyped);
        }
        let Cast { array, lost } = self.values(source, file, batch, root, undeclared_at)?;
        let loss = |why: String, row, value| Loss {
            column: Some(column.name.clone()),
            why,
            value,
            row,
            sensitive: slots[root].is_sensitive(),
        };
        losses.extend(lost.into_iter().map(|(row, value)| loss(format!("{ty} cannot hold it exactly"), row, value)));
        if !self.null_values.is_empty() {
            let texts = (0..array.len()).filter_map(|row| Some((row, values::text(&array, row)?)));
            let hidden = texts.filter(|(_, text)| !text.is_empty() && self.null_values.contains(text));
            losses
                .extend(hidden.map(|(row, text)| loss("`csv.null_values` would make it null".into(), Some(row), text)));
        }
        // A struct with no declared fields is held as its JSON, and so is a number that no layout has room for.
        let is_json = (ty.is_nested() || ty.is_numeric()) && *array.data_type() == DataType::Utf8View;
        Ok((array, is_json))
    }

    /// The cells as the file has them, and whether they are JSON text, if `source` only copies columns of type `any`.
    fn untyped(&self, source: &Source, file: &BoundFile, batch: &Batch) -> Result<Option<(ArrayRef, bool)>> {
        let of_column = |column: usize| match file.binding.positions[column] {
            at @ Some(_) if self.plan.old.columns[column].domain.ty == Type::Any => {
                original(file, batch, at, self.writes_json).map(Some)
            }
            _ => Ok(None),
        };
        let (own, other) = match source {
            Source::Column(column) => return of_column(*column),
            Source::Merged(own, other) if file.binding.positions[*own].is_none() => {
                return self.untyped(other, file, batch);
            }
            Source::Merged(own, other) => (of_column(*own)?, other),
            Source::Expression(..) | Source::New => return Ok(None),
        };
        match (own, self.untyped(other, file, batch)?) {
            (Some((own, is_json)), Some((other, _))) if own.data_type() == other.data_type() => {
                Ok(Some((cast::first_known(&own, &other).map_err(internal)?, is_json)))
            }
            (own, _) if other.reads().iter().all(|&column| batch.columns[column].is_none()) => Ok(own),
            _ => Ok(None),
        }
    }

    /// What `source` gives, as the type of the new column `root`.
    fn values(
        &self,
        source: &Source,
        file: &BoundFile,
        batch: &Batch,
        root: usize,
        undeclared_at: Option<HeaderPosition>,
    ) -> Result<Cast> {
        let (slots, slot, column) = (&self.list.slots, SlotId::new(root), &self.plan.new.columns[root]);
        Ok(match (source, undeclared_at) {
            (Source::Expression(..), _) => cast::cast(&self.compute(root, file, batch)?, slots, slot, true),
            // A file from before the dual write began lacks the column, and its default must not hide the old values.
            (Source::Merged(own, other), _) if file.binding.positions[*own].is_none() => {
                self.values(other, file, batch, root, undeclared_at)?
            }
            (Source::Merged(own, other), _) => {
                let own = self.values(&Source::Column(*own), file, batch, root, None)?;
                cast::fill_nulls(own, self.values(other, file, batch, root, None)?, slots, slot).map_err(internal)?
            }
            (&Source::Column(place), _) if let Some(array) = &batch.columns[place] => {
                let (before, ty) = (&self.plan.old.columns[place], column.domain.ty);
                if ty == Type::Any || (ty.holds(before.domain.ty) && cast::is_same_inside(before, column)) {
                    Cast { array: array.clone(), lost: Vec::new() }
                } else {
                    cast::cast(&cast::rename_inside(array, before, column).map_err(internal)?, slots, slot, false)
                }
            }
            (_, Some(_)) => cast::cast(&original(file, batch, undeclared_at, false)?.0, slots, slot, false),
            _ => Cast { array: self.filling(root, batch.rows())?, lost: Vec::new() },
        })
    }

    fn filling(&self, root: usize, rows: usize) -> Result<ArrayRef> {
        let slot = &self.list.slots[root];
        let Some(default) = &slot.column.default else {
            return Ok(new_null_array(&layout_of(slot.column.domain.ty), rows));
        };
        let spelt = slot.column.date_format.as_ref().and_then(|format| format.spell(&default.value, slot.zone));
        let one = StringArray::from(vec![spelt.unwrap_or_else(|| default.value.to_string())]);
        let one = cast::cast(&one, &self.list.slots, SlotId::new(root), true).array;
        arrow_select::take::take(&one, &UInt32Array::from(vec![0; rows]), None).map_err(internal)
    }

    fn compute(&self, root: usize, file: &BoundFile, batch: &Batch) -> Result<ArrayRef> {
        let slot = &self.list.slots[root];
        self.expressions[&root].values(file, batch).map_err(|stop| {
            let at = self.contract.locate(&self.plan.new.name, &slot.path, "migrate");
            let (place, cause) = (format!("{}:{}", at.source.name, at.span.line), stop.describe(slot.is_sensitive()));
            Error::data(format!("{place}: the `migrate` expression of `{}` cannot run: {cause}", slot.path))
                .help(format!("{GUARD_HELP}; nothing was written"))
        })
    }
}

/// A column as the file has it, and whether it is JSON text. `place` is in the file's header.
fn original(file: &BoundFile, batch: &Batch, place: Option<HeaderPosition>, as_json: bool) -> Result<(ArrayRef, bool)> {
    let Some(place) = place else { return Ok((new_null_array(&DataType::Null, batch.rows()), false)) };
    let column = match (&batch.raw, &file.file.header[place].partition) {
        (_, Some(value)) => return Ok((Arc::new(StringArray::from(vec![value.as_deref(); batch.rows()])), false)),
        (RawBatch::Stored { arrays, .. }, _) => {
            return Ok((arrays[place].clone().ok_or_else(|| internal("a column was not decoded"))?, false));
        }
        (RawBatch::Text(grid), _) => grid.column(place.index()),
    };
    let cell = |row: usize| {
        let (kind, text) = column.get(row)?;
        Some(if as_json && kind != CellKind::Json {
            values::value_json(Some(&Value::Text(text.into_owned()))).into()
        } else {
            text
        })
    };
    Ok((Arc::new((0..batch.rows()).map(cell).collect::<StringArray>()), as_json))
}
