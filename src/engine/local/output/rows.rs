//! Splits a table into its valid and its quarantined rows. Every row goes to exactly one side.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, RecordBatchOptions, StringArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::{Field, Schema};

use super::columns::Columns;
use super::internal;
use super::picker::Picker;
use super::schemas::{Schemas, Split};
use crate::data::scan::Holding;
use crate::data::write::spell::TextStyle;
use crate::data::write::writer::{Encoded, Encoder, TableWriter};
use crate::diagnostics::error::Result;
use crate::engine::local::ledger::Ledger;
use crate::engine::local::measure::ValidatedTable;
use crate::engine::local::revisit::Revisit;
use crate::engine::local::view::View;

/// Each rule that fails in a batch, and where.
pub type Failing = [(usize, BooleanBuffer)];

/// Takes batches apart. The workers share it.
pub struct Splitter {
    pub columns: Columns,
    valid: Option<Encoder>,
    quarantine: Option<Encoder>,
}

/// The rows that a batch gives to each file.
pub struct Sides {
    kept: Option<Encoded>,
    split_off: Option<SplitOff>,
}

/// Quarantined rows, which cannot be encoded until it is known where in its file their batch starts.
struct SplitOff {
    own: Vec<(Field, ArrayRef)>,
    violations: StringArray,
    file: StringArray,
    /// From the start of the batch.
    positions: Vec<u64>,
    lines: Int64Array,
    raw: StringArray,
}

pub struct RowFiles {
    pub valid: Option<TableWriter>,
    pub quarantine: Option<TableWriter>,
}

/// Writes a checked table's rows, by reading it again unless its first pass has written just these files.
pub fn split_rows(table: &ValidatedTable, split: Split) -> Result<RowFiles> {
    let schemas = Schemas::of(&table.ledger, split)?;
    if let Some(files) = table.draft.as_ref().and_then(|draft| draft.take(&table.ledger, split, &schemas)) {
        return Ok(files);
    }
    let (splitter, mut files) = Splitter::open(&table.ledger, split, &schemas, table.options.threads)?;
    table.revisit(
        &Revisit {
            rules: split.rules,
            slots: &[],
            only: None,
            everything: true,
            holding: Holding::Rows,
            label: "writing rows",
        },
        |batch| splitter.encode(splitter.split(&batch.view, &batch.failing)?, batch.first_index),
        |rows| files.write(rows),
    )?;
    Ok(files)
}

impl Splitter {
    pub fn open(ledger: &Ledger, split: Split, schemas: &Schemas, threads: usize) -> Result<(Self, RowFiles)> {
        let open = |path: Option<&Path>, fields: &Option<Vec<Field>>, style: TextStyle| {
            let create = |(path, fields)| TableWriter::create(path, Arc::new(Schema::new(fields)), style, threads);
            path.zip(fields.clone()).map(create).transpose().map(Option::unzip)
        };
        let table = ledger.list.table;
        let (valid, valid_file) = open(split.valid, &schemas.valid, TextStyle::of(table))?;
        let (quarantine, quarantine_file) =
            open(split.quarantine, &schemas.quarantine, TextStyle::of_quarantine(table))?;
        let splitter = Splitter { columns: ledger.columns.clone(), valid, quarantine };
        Ok((splitter, RowFiles { valid: valid_file, quarantine: quarantine_file }))
    }

    pub fn split(&self, view: &View, failing: &Failing) -> Result<Sides> {
        let positions = self.columns.positions_in(view.file).ok_or_else(|| internal("a file has another column"))?;
        let rows_of = |(rule, failing): &(usize, BooleanBuffer)| view.rows(&view.file.list.rules[*rule].kind, failing);
        let bad =
            failing.iter().map(rows_of).fold(BooleanBuffer::new_unset(view.batch.rows()), |all, rows| &all | &rows);
        let pick = |encoder: &Encoder, rows: &BooleanBuffer, quarantined: bool| {
            let picker = Picker { view, encoder, quarantined, keep: BooleanArray::new(rows.clone(), None) };
            let columns = self.columns.all.iter().zip(&positions);
            columns.map(|(column, position)| picker.column(column, *position)).collect::<Result<Vec<_>>>()
        };
        let good = !&bad;
        let keep = |encoder| encode(encoder, pick(encoder, &good, false)?, good.count_set_bits());
        let split_off = match &self.quarantine {
            Some(encoder) if !failing.is_empty() => {
                Some(SplitOff::new(pick(encoder, &bad, true)?, view, failing, &bad))
            }
            _ => None,
        };
        Ok(Sides { kept: self.valid.as_ref().map(keep).transpose()?, split_off })
    }

    /// The valid rows and the quarantined ones, of a batch whose first row has this index in its file.
    pub fn encode(&self, Sides { kept, split_off }: Sides, first_index: u64) -> Result<[Option<Encoded>; 2]> {
        let Some((encoder, rows)) = self.quarantine.as_ref().zip(split_off) else { return Ok([kept, None]) };
        let SplitOff { mut own, violations, file, positions, lines, raw } = rows;
        let indices = Int64Array::from_iter_values(positions.iter().map(|position| (first_index + position) as i64));
        let added: [ArrayRef; 5] =
            [Arc::new(violations), Arc::new(file), Arc::new(indices), Arc::new(lines), Arc::new(raw)];
        own.extend(encoder.schema.fields()[own.len()..].iter().map(|field| Field::clone(field)).zip(added));
        Ok([kept, Some(encode(encoder, own, positions.len())?)])
    }
}

fn encode(encoder: &Encoder, columns: Vec<(Field, ArrayRef)>, rows: usize) -> Result<Encoded> {
    let (fields, arrays): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
    let options = RecordBatchOptions::new().with_row_count(Some(rows));
    encoder
        .encode(&RecordBatch::try_new_with_options(Arc::new(Schema::new(fields)), arrays, &options).map_err(internal)?)
}

impl SplitOff {
    /// `own` has the table's columns for the `bad` rows.
    fn new(own: Vec<(Field, ArrayRef)>, view: &View, failing: &Failing, bad: &BooleanBuffer) -> Self {
        let (rules, rows) = (&view.file.list.rules, || bad.set_indices());
        let mut broken: Vec<Vec<&str>> = vec![Vec::new(); bad.len()];
        let labels: Vec<String> = failing.iter().map(|(rule, _)| rules[*rule].label()).collect();
        for ((rule, failing), label) in failing.iter().zip(&labels) {
            view.rows(&rules[*rule].kind, failing).set_indices().for_each(|row| broken[row].push(label));
        }
        let raw: HashMap<usize, &str> =
            view.batch.malformed().iter().map(|malformed| (malformed.row, malformed.raw.as_str())).collect();
        SplitOff {
            own,
            violations: rows().map(|row| Some(broken[row].join("; "))).collect(),
            file: rows().map(|_| Some(&view.file.file.name)).collect(),
            positions: rows().map(|row| view.batch.position(row)).collect(),
            lines: rows().map(|row| view.batch.line(row).map(|line| line as i64)).collect(),
            raw: rows().map(|row| raw.get(&row).copied()).collect(),
        }
    }
}

impl RowFiles {
    /// Takes what [`Splitter::encode`] gives.
    pub fn write(&mut self, [kept, split_off]: [Option<Encoded>; 2]) -> Result<()> {
        let sides = [self.valid.as_mut().zip(kept), self.quarantine.as_mut().zip(split_off)];
        sides.into_iter().flatten().try_for_each(|(writer, rows)| writer.write(rows))
    }
}
