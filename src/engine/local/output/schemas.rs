//! The columns and types of the files of valid and of quarantined rows.

use std::path::Path;

use arrow_schema::{DataType, Field};

use super::columns::OutputColumn;
use crate::contract::Type;
use crate::contract::checklist::{ClassifiedStructs, RuleKind};
use crate::data::write::layout::{as_declared, layout_of};
use crate::data::write::writer::OutputFormat;
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::ledger::Ledger;

/// What quarantine adds to a row: the rules that it broke, its place, and its text if it was malformed.
const ADDED: [(&str, DataType); 5] = [
    ("_cvc_violations", DataType::Utf8),
    ("_cvc_file", DataType::Utf8),
    ("_cvc_index", DataType::Int64),
    ("_cvc_line", DataType::Int64),
    ("_cvc_raw", DataType::Utf8),
];

/// Which rows go to which file.
#[derive(Clone, Copy)]
pub struct Split<'a> {
    /// A row that fails any of these is quarantined. They are in order.
    pub rules: &'a [usize],
    pub valid: Option<&'a Path>,
    pub quarantine: Option<&'a Path>,
}

/// The fields of each file that is to be written.
#[derive(PartialEq)]
pub struct Schemas {
    pub valid: Option<Vec<Field>>,
    pub quarantine: Option<Vec<Field>>,
}

impl Schemas {
    /// For all the rows that the ledger has seen.
    pub fn of(ledger: &Ledger, split: Split) -> Result<Self> {
        Ok(Schemas {
            valid: split.valid.map(|path| valid_fields(ledger, split.rules, path)).transpose()?,
            quarantine: split.quarantine.map(|_| quarantine_fields(ledger)),
        })
    }
}

fn quarantine_fields(ledger: &Ledger) -> Vec<Field> {
    let columns = &ledger.columns.all;
    let layout = |column: &OutputColumn| column.original.clone().unwrap_or_else(|| typed_layout(ledger, column));
    let mut fields: Vec<Field> = columns.iter().map(|column| Field::new(&column.name, layout(column), true)).collect();
    for (name, data_type) in ADDED {
        let free = (0..)
            .map(|taken| format!("{name}{}", "_".repeat(taken)))
            .find(|name| columns.iter().all(|column| column.name != *name));
        fields.push(Field::new(free.unwrap_or_default(), data_type, true));
    }
    fields
}

/// The Arrow type of a column's values as the rules saw them.
fn typed_layout(ledger: &Ledger, column: &OutputColumn) -> DataType {
    let Some(root) = column.root else { return DataType::Utf8 };
    let layout = ledger.layouts[root].clone().unwrap_or_else(|| layout_of(ledger.list.slots[root].column.domain.ty));
    as_declared(&layout, &ledger.list.slots, root)
}

/// It refuses if the format of the file would lose something of them.
fn valid_fields(ledger: &Ledger, split_by: &[usize], path: &Path) -> Result<Vec<Field>> {
    let would_lose = |what: String, help: &str| {
        Err(Error::output(format!("{}: writing it would lose {what}", path.display())).help(help))
    };
    // The rules that rows have broken and still stay in, as they do under `warn`.
    let let_through: Vec<&RuleKind> = ledger
        .broken_row_rules()
        .into_iter()
        .filter(|rule| !split_by.contains(rule))
        .map(|rule| &ledger.list.rules[rule].kind)
        .collect();
    if let_through.iter().any(|kind| matches!(kind, RuleKind::WellFormed)) {
        return would_lose("the malformed rows".into(), "add --quarantine-out, which keeps their text");
    }
    if let (Some(field), OutputFormat::Parquet) = (&ledger.undeclared_field, OutputFormat::of(path)?) {
        let field = ClassifiedStructs::among(&ledger.list.slots).redact(field.clone());
        return would_lose(format!("the field `{field}`, which has no declared type"), "declare it, or write .jsonl");
    }
    let layout = |column: &OutputColumn| {
        let keeps_bad_cells = let_through
            .iter()
            .any(|kind| matches!(kind, RuleKind::CellType(slot) if Some(ledger.list.slots[*slot].root) == column.root));
        match &column.original {
            _ if keeps_bad_cells => DataType::Utf8,
            Some(original) if column.stored_throughout => original.clone(),
            _ => typed_layout(ledger, column),
        }
    };
    let fields: Vec<Field> =
        ledger.columns.all.iter().map(|column| Field::new(&column.name, layout(column), true)).collect();
    let typed_columns = if OutputFormat::of(path)? == OutputFormat::Parquet { &ledger.columns.all[..] } else { &[] };
    for column in typed_columns {
        let Some(declared) = column.root.map(|root| ledger.list.slots[root].column) else { continue };
        let (why, help) = match declared.domain.ty {
            _ if typed_layout(ledger, column) != DataType::Utf8 => continue,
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
    Ok(fields)
}
