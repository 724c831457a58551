//! Splits a checked table into its valid and its quarantined rows. Every row goes to exactly one side.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, BooleanArray, Int64Array, RecordBatch, RecordBatchOptions, StringArray, new_null_array,
};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, Field, Schema};
use arrow_select::filter::filter;

use super::columns::OutputColumn;
use crate::contract::Type;
use crate::contract::checklist::{RuleKind, SlotId};
use crate::data::binding::{HeaderPosition, Origin};
use crate::data::grid::Kind;
use crate::data::write::layout::{as_declared, layout_of};
use crate::data::write::spell::TextStyle;
use crate::data::write::writer::{Encoder, OutputFormat, TableWriter};
use crate::data::{Format, RawBatch, UNTYPED, values};
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::measure::ValidatedTable;
use crate::engine::local::revisit::{Revisit, Revisited};
use crate::engine::local::view::View;

/// What quarantine adds to a row: the rules that it broke, its place, and its text if it was malformed.
const ADDED: [(&str, DataType); 5] = [
    ("_cvc_violations", DataType::Utf8),
    ("_cvc_file", DataType::Utf8),
    ("_cvc_index", DataType::Int64),
    ("_cvc_line", DataType::Int64),
    ("_cvc_raw", DataType::Utf8),
];

/// The rows that fail any of `rules` go to `quarantine`, and the others to `valid`.
pub fn split_rows(
    table: &ValidatedTable,
    rules: &[usize],
    valid: Option<&Path>,
    quarantine: Option<&Path>,
) -> Result<(Option<TableWriter>, Option<TableWriter>)> {
    let columns = &table.ledger.columns.all;
    let (valid_encoder, mut valid) = valid.map(|path| valid_writer(table, rules, path)).transpose()?.unzip();
    let mut fields: Vec<Field> = columns
        .iter()
        .map(|column| {
            Field::new(&column.name, column.original.clone().unwrap_or_else(|| typed_layout(table, column)), true)
        })
        .collect();
    for (name, data_type) in ADDED {
        let free = (0..)
            .map(|taken| format!("{name}{}", "_".repeat(taken)))
            .find(|name| columns.iter().all(|column| column.name != *name));
        fields.push(Field::new(free.unwrap_or_default(), data_type, true));
    }
    let (quarantine_encoder, mut quarantine) = quarantine
        .map(|path| TableWriter::create(path, Arc::new(Schema::new(fields.clone())), TextStyle::of(table.list.table)))
        .transpose()?
        .unzip();
    table.revisit(
        &Revisit { rules, slots: &[], only: None, everything: true, label: "writing rows" },
        |batch| {
            let places = table.ledger.columns.places_in(batch.view.file);
            let rows =
                |(rule, failing): &(usize, BooleanBuffer)| batch.view.rows(&table.list.rules[*rule].kind, failing);
            let failing = batch
                .failing
                .iter()
                .map(rows)
                .fold(BooleanBuffer::new_unset(batch.view.batch.rows()), |all, rows| &all | &rows);
            let side = |encoder: &Encoder, rows: BooleanBuffer, quarantined: bool| {
                let picker = Picker { view: &batch.view, encoder, quarantined, keep: BooleanArray::new(rows, None) };
                let mut picked = columns
                    .iter()
                    .zip(&places)
                    .map(|(column, place)| picker.column(column, *place))
                    .collect::<Result<Vec<_>>>()?;
                if quarantined {
                    picked.extend(fields[columns.len()..].iter().cloned().zip(reasons(&batch, &picker.keep)));
                }
                let (fields, arrays): (Vec<_>, Vec<_>) = picked.into_iter().unzip();
                let options = RecordBatchOptions::new().with_row_count(Some(picker.keep.true_count()));
                encoder.encode(
                    &RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)
                        .map_err(internal)?,
                )
            };
            let kept = valid_encoder.as_ref().map(|encoder| side(encoder, !&failing, false)).transpose()?;
            Ok((
                kept,
                quarantine_encoder
                    .as_ref()
                    .filter(|_| !batch.failing.is_empty())
                    .map(|encoder| side(encoder, failing, true))
                    .transpose()?,
            ))
        },
        |(kept, split_off)| {
            [valid.as_mut().zip(kept), quarantine.as_mut().zip(split_off)]
                .into_iter()
                .flatten()
                .try_for_each(|(writer, rows)| writer.write(rows))
        },
    )?;
    // A local file knows whether it has been written to since it was checked.
    for input in table.inputs.iter().map(|input| &input.input).filter(|input| !input.blob.is_remote()) {
        input.blob.read_range(0..0).map_err(|cause| Error::cannot_read(&input.name, &cause))?;
    }
    Ok((valid, quarantine))
}

fn internal(cause: impl std::fmt::Display) -> Error {
    Error::internal(format!("internal error while splitting rows: {cause}"))
}

fn typed_layout(table: &ValidatedTable, column: &OutputColumn) -> DataType {
    let Some(root) = column.root else { return DataType::Utf8 };
    let layout =
        table.ledger.layouts[root].clone().unwrap_or_else(|| layout_of(table.list.slots[root].column.domain.ty));
    as_declared(&layout, &table.list.slots, root)
}

fn valid_writer(table: &ValidatedTable, split_by: &[usize], path: &Path) -> Result<(Encoder, TableWriter)> {
    let would_lose = |what: String, help: &str| {
        Err(Error::output(format!("{}: writing it would lose {what}", path.display())).help(help))
    };
    // The rules that rows have broken and still stay in, as they do under `warn`.
    let let_through: Vec<&RuleKind> = table
        .broken_row_rules()
        .into_iter()
        .filter(|rule| !split_by.contains(rule))
        .map(|rule| &table.list.rules[rule].kind)
        .collect();
    if let_through.iter().any(|kind| matches!(kind, RuleKind::WellFormed)) {
        return would_lose("the malformed rows".into(), "add --quarantine-out, which keeps their text");
    }
    if let (Some(field), OutputFormat::Parquet) = (&table.ledger.undeclared_field, OutputFormat::of(path)?) {
        return would_lose(format!("the field `{field}`, which has no declared type"), "declare it, or write .jsonl");
    }
    let layout = |column: &OutputColumn| {
        let keeps_bad_cells = let_through
            .iter()
            .any(|kind| matches!(kind, RuleKind::CellType(slot) if Some(table.list.slots[*slot].root) == column.root));
        match &column.original {
            _ if keeps_bad_cells => DataType::Utf8,
            Some(original) if column.stored_throughout => original.clone(),
            _ => typed_layout(table, column),
        }
    };
    let fields: Vec<Field> =
        table.ledger.columns.all.iter().map(|column| Field::new(&column.name, layout(column), true)).collect();
    let is_typed = OutputFormat::of(path)? == OutputFormat::Parquet;
    for column in table.ledger.columns.all.iter().filter(|_| is_typed) {
        let Some(declared) = column.root.map(|root| table.list.slots[root].column) else { continue };
        let (why, help) = match declared.domain.ty {
            _ if typed_layout(table, column) != DataType::Utf8 => continue,
            Type::String | Type::Any => continue,
            _ if declared.children().next().is_some() => {
                ("whose fields differ between the files", "write .jsonl, or one file at a time")
            }
            _ if layout(column) != DataType::Utf8 => continue,
            ty if ty.is_nested() => ("whose contents are not declared", "declare them, or write .jsonl"),
            _ => ("as no one Parquet type holds all its values", "declare a type that does, or write .jsonl"),
        };
        return would_lose(format!("the type of `{}`, {why}", column.name), help);
    }
    TableWriter::create(path, Arc::new(Schema::new(fields)), TextStyle::of(table.list.table))
}

/// Takes one side's rows out of a batch, each column in the form that loses least in that output.
struct Picker<'a> {
    view: &'a View<'a>,
    encoder: &'a Encoder,
    quarantined: bool,
    keep: BooleanArray,
}

impl Picker<'_> {
    fn column(&self, column: &OutputColumn, place: Option<HeaderPosition>) -> Result<(Field, ArrayRef)> {
        let typed = column.root.and_then(|root| self.view.batch.columns[root].as_ref());
        let (array, is_json) = match (place, typed) {
            (None, None) => (new_null_array(&DataType::Null, self.keep.true_count()), false),
            (Some(place), _) if typed.is_none() || self.prefers_original(column) => self.original(place)?,
            (_, typed) => {
                let typed = typed.ok_or_else(|| internal("a column has no values"))?;
                // A number that no layout has room for is held as its digits.
                let is_number =
                    column.root.is_some_and(|root| self.view.file.list.slots[root].column.domain.ty.is_numeric());
                (filter(typed, &self.keep).map_err(internal)?, is_number && *typed.data_type() == DataType::Utf8View)
            }
        };
        let metadata: HashMap<String, String> =
            is_json.then(|| (UNTYPED.to_owned(), String::new())).into_iter().collect();
        Ok((Field::new(&column.name, array.data_type().clone(), true).with_metadata(metadata), array))
    }

    fn prefers_original(&self, column: &OutputColumn) -> bool {
        let (file, Some(root)) = (self.view.file, column.root) else { return true };
        if self.quarantined || column.stored_throughout || self.keeps_bad_cell(root) {
            return true;
        }
        let is_text = file.binding.origins[root] == Origin::Text
            && matches!(file.file.format, Format::Csv | Format::Tsv | Format::Json)
            && !file.has_own_spelling(root)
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
                                .is_some_and(|place| file.file.header[place].partition.is_none())))
            }
        }
    }

    /// Only the typed values have the defaults of fields, and only the text has undeclared fields, which matter more.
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
    fn original(&self, place: HeaderPosition) -> Result<(ArrayRef, bool)> {
        let (file, rows) = (self.view.file, self.keep.values().set_indices());
        let grid = match (&self.view.batch.raw, &file.file.header[place].partition) {
            (_, Some(value)) => return Ok((Arc::new(rows.map(|_| value.as_deref()).collect::<StringArray>()), false)),
            (RawBatch::Stored { arrays, .. }, _) => {
                return Ok((
                    filter(arrays[place].as_ref().ok_or_else(|| internal("a column was not decoded"))?, &self.keep)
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
                .any(|(at, slot)| *at == Some(place) && slot.column.domain.ty.is_nested());
        let column = grid.column(place.index());
        let cell = |row: usize| {
            // `NA` is null to the rules, and is still what the file said.
            let said = || {
                Some(&grid.text[column.cell(row).range()])
                    .filter(|text| self.quarantined && !text.is_empty())
                    .map(|text| (Kind::Text, String::from_utf8_lossy(text)))
            };
            let (kind, text) = column.get(row).or_else(said)?;
            let is_json = kind == Kind::Json
                || (is_nested
                    && kind != Kind::JsonString
                    && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok());
            Some(if as_json && !is_json {
                values::value_json(Some(&crate::contract::Value::Text(text.into_owned()))).into()
            } else {
                text
            })
        };
        Ok((Arc::new(rows.map(cell).collect::<StringArray>()), as_json))
    }
}

/// The [`ADDED`] columns for the rows in `keep`.
fn reasons(batch: &Revisited, keep: &BooleanArray) -> [ArrayRef; 5] {
    let (view, rows) = (&batch.view, || keep.values().set_indices());
    let mut broken: Vec<Vec<&str>> = vec![Vec::new(); keep.len()];
    let label = |rule: &crate::contract::checklist::TableRule| {
        rule.column.as_ref().map_or_else(|| rule.name.clone(), |column| format!("{column}: {}", rule.name))
    };
    let labels: Vec<String> = batch.failing.iter().map(|(rule, _)| label(&view.file.list.rules[*rule])).collect();
    for ((rule, failing), label) in batch.failing.iter().zip(&labels) {
        view.rows(&view.file.list.rules[*rule].kind, failing).set_indices().for_each(|row| broken[row].push(label));
    }
    let raw: HashMap<usize, &str> =
        view.batch.malformed().iter().map(|malformed| (malformed.row, malformed.raw.as_str())).collect();
    [
        Arc::new(StringArray::from_iter_values(rows().map(|row| broken[row].join("; ")).collect::<Vec<_>>())),
        Arc::new(StringArray::from_iter_values(rows().map(|_| &view.file.file.name).collect::<Vec<_>>())),
        Arc::new(Int64Array::from_iter_values(rows().map(|row| batch.first_index as i64 + row as i64))),
        Arc::new(rows().map(|row| view.batch.line(row).map(|line| line as i64)).collect::<Int64Array>()),
        Arc::new(rows().map(|row| raw.get(&row).copied()).collect::<StringArray>()),
    ]
}
