//! Splits a checked table into its valid and its quarantined rows. Every row goes to exactly one side.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, RecordBatchOptions, StringArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{DataType, Field, Schema};

use super::columns::OutputColumn;
use super::internal;
use super::picker::Picker;
use crate::contract::Type;
use crate::contract::checklist::{ClassifiedStructs, RuleKind, TableRule};
use crate::data::write::layout::{as_declared, layout_of};
use crate::data::write::spell::TextStyle;
use crate::data::write::writer::{Encoder, OutputFormat, TableWriter};
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::measure::ValidatedTable;
use crate::engine::local::revisit::{Revisit, Revisited};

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
        .map(|path| {
            TableWriter::create(
                path,
                Arc::new(Schema::new(fields.clone())),
                TextStyle::of_quarantine(table.list.table),
                table.options.threads,
            )
        })
        .transpose()?
        .unzip();
    table.revisit(
        &Revisit { rules, slots: &[], only: None, everything: true, label: "writing rows" },
        |batch| {
            let positions = table.ledger.columns.positions_in(batch.view.file);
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
                    .zip(&positions)
                    .map(|(column, position)| picker.column(column, *position))
                    .collect::<Result<Vec<_>>>()?;
                if quarantined {
                    picked.extend(fields[columns.len()..].iter().cloned().zip(added_columns(&batch, &picker.keep)));
                }
                let (fields, arrays): (Vec<_>, Vec<_>) = picked.into_iter().unzip();
                let options = RecordBatchOptions::new().with_row_count(Some(picker.keep.true_count()));
                encoder.encode(
                    &RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options)
                        .map_err(internal)?,
                )
            };
            let kept = valid_encoder.as_ref().map(|encoder| side(encoder, !&failing, false)).transpose()?;
            let split_off = match &quarantine_encoder {
                Some(encoder) if !batch.failing.is_empty() => Some(side(encoder, failing, true)?),
                _ => None,
            };
            Ok((kept, split_off))
        },
        |(kept, split_off)| {
            [valid.as_mut().zip(kept), quarantine.as_mut().zip(split_off)]
                .into_iter()
                .flatten()
                .try_for_each(|(writer, rows)| writer.write(rows))
        },
    )?;
    Ok((valid, quarantine))
}

/// The Arrow type of a column's values as the rules saw them.
fn typed_layout(table: &ValidatedTable, column: &OutputColumn) -> DataType {
    let Some(root) = column.root else { return DataType::Utf8 };
    let layout =
        table.ledger.layouts[root].clone().unwrap_or_else(|| layout_of(table.list.slots[root].column.domain.ty));
    as_declared(&layout, &table.list.slots, root)
}

/// Opens the file of valid rows, or refuses if its format would lose something of them.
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
        let field = ClassifiedStructs::among(&table.list.slots).redact(field.clone());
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
    let typed_columns =
        if OutputFormat::of(path)? == OutputFormat::Parquet { &table.ledger.columns.all[..] } else { &[] };
    for column in typed_columns {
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
    TableWriter::create(path, Arc::new(Schema::new(fields)), TextStyle::of(table.list.table), table.options.threads)
}

/// The [`ADDED`] columns for the rows in `keep`.
fn added_columns(batch: &Revisited, keep: &BooleanArray) -> [ArrayRef; 5] {
    let (view, rows) = (&batch.view, || keep.values().set_indices());
    let mut broken: Vec<Vec<&str>> = vec![Vec::new(); keep.len()];
    let label = |rule: &TableRule| {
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
        Arc::new(Int64Array::from_iter_values(rows().map(|row| (batch.first_index + view.batch.position(row)) as i64))),
        Arc::new(rows().map(|row| view.batch.line(row).map(|line| line as i64)).collect::<Int64Array>()),
        Arc::new(rows().map(|row| raw.get(&row).copied()).collect::<StringArray>()),
    ]
}
