//! The tables that a query reads: those under test, and the datasets of `--ref`.

use std::ops::ControlFlow;

use arrow_schema::DataType;

use super::first_pass::Feed;
use super::shared_scan::{ColumnBatch, Scans};
use crate::contract::checklist::{Checklist, SlotId};
use crate::contract::sql::{Query, Schema, SqlType};
use crate::contract::value::{parse_boolean, parse_exact};
use crate::contract::{Column, ContractDocument, Table, Type, Zone, temporal};
use crate::data::formats::file::DataFile;
use crate::data::scan::{Event, Scan};
use crate::data::tables::inputs::DataInput;
use crate::data::write::layout::widen;
use crate::data::{Batch, ReadOptions, values};
use crate::diagnostics::error::Result;
use crate::engine::local::Options;
use crate::engine::local::sql::stored_types::refined;

/// A dataset that was given with `--ref`.
pub struct Reference<'a> {
    /// As the query writes it.
    pub name: String,
    /// What a contract declares of it, or else the columns of the first file, each of type `any`.
    table: Table,
    inputs: &'a [DataInput],
    read: ReadOptions,
    options: &'a Options,
}

impl<'a> Reference<'a> {
    /// `None` if no such dataset was given.
    pub fn open(name: &str, document: &ContractDocument, options: &'a Options) -> Result<Option<Self>> {
        let Some((given, inputs)) = options.references.iter().find(|(given, _)| given.eq_ignore_ascii_case(name))
        else {
            return Ok(None);
        };
        let Some(first) = inputs.files.first() else { return Ok(None) };
        let of_run = options.declared_table(given);
        let declared = of_run.or_else(|| document.contract.tables.iter().find(|table| table.is_called(name)));
        let csv = declared.map(|table| table.csv.clone()).unwrap_or_default();
        let read = of_run.map_or(ReadOptions { csv, ..ReadOptions::default() }, |table| options.read_for(table));
        let read = ReadOptions { coerce: true, whole_header: declared.is_none(), ..read };
        let table = match declared {
            Some(table) => table.clone(),
            None => {
                let header = DataFile::open(first, &[], &read)?.header;
                let columns =
                    header.into_iter().map(|column| Column { name: column.name, ..Column::default() }).collect();
                Table { name: name.into(), columns, ..Table::default() }
            }
        };
        Ok(Some(Reference { name: name.into(), table, inputs: &inputs.files, read, options }))
    }

    fn scan<T: Send>(
        &self,
        columns: &[usize],
        work: &(dyn Fn(&Batch) -> T + Sync),
        mut consume: impl FnMut(Event<T>) -> Result<()>,
    ) -> Result<()> {
        let list = Checklist::new(&self.table);
        let scan = Scan {
            roots: (0..self.table.columns.len()).map(|position| columns.contains(&position)).collect(),
            ..Scan::new(self.inputs, &list, &self.read, self.options.threads)
        };
        scan.run(|_, _, batch| Ok(work(&batch)), |event| consume(event).map(ControlFlow::Continue))
    }
}

pub struct Source<'a> {
    data: Data<'a>,
    /// The table as the contract declares it, with the types that it leaves open settled by the data.
    pub schema: Schema,
    /// For each column, why some file has no values of it.
    gaps: Vec<Option<String>>,
    /// Why some rows are unknown.
    unread: Option<String>,
}

#[derive(Clone, Copy)]
enum Data<'a> {
    /// With its position among the tables under test.
    UnderTest(&'a Scans<'a>, usize),
    /// A table under test that is being checked right now.
    FirstPass(&'a Table, &'a Feed),
    Given(&'a Reference<'a>),
}

impl<'a> Source<'a> {
    pub fn under_test(scans: &'a Scans<'a>, position: usize, query: &Query) -> Result<Self> {
        let table = &scans.tables[position];
        let source = Source {
            data: Data::UnderTest(scans, position),
            schema: Schema::of(table.list.table),
            gaps: table.list.roots().map(|root| table.ledger.gaps.get(&root).cloned()).collect(),
            unread: table.partial.then(|| "not every row was read".into()),
        };
        source.with_open_types_settled(table.ledger.has_only_typed_files.then_some(&table.ledger.layouts), query)
    }

    /// The table as its first batch shows it, of which `feed` has only these columns. `None` if that is too little to
    /// tell the types that the query needs.
    pub fn in_first_pass(
        table: &'a Table,
        feed: &'a Feed,
        columns: &[usize],
        layouts: Option<&[Option<DataType>]>,
        query: &Query,
    ) -> Option<Self> {
        if layouts.is_none() && !open_columns(table, query).is_empty() {
            return None;
        }
        let mut gaps = vec![Some("the first pass does not hand it on".to_owned()); table.columns.len()];
        columns.iter().for_each(|&position| gaps[position] = None);
        let source = Source { data: Data::FirstPass(table, feed), schema: Schema::of(table), gaps, unread: None };
        source.with_open_types_settled(layouts, query).ok()
    }

    /// Reads the dataset once, to learn its types and whether all of it can be read.
    pub fn of(reference: &'a Reference<'a>, query: &Query) -> Result<Self> {
        let table = &reference.table;
        let named: Vec<usize> = (0..table.columns.len()).filter(|&at| query.may_read(&table.columns[at])).collect();
        let (mut layouts, mut gaps) = (vec![None; table.columns.len()], vec![None; table.columns.len()]);
        let (mut is_typed, mut unread, mut file_name) = (true, None, String::new());
        let look = |batch: &Batch| {
            let layouts: Vec<_> = batch.columns.iter().map(|array| Some(array.as_ref()?.data_type().clone())).collect();
            let has_bad_cell = named.iter().any(|&position| !batch.bad_cells(SlotId::new(position)).is_empty());
            (layouts, has_bad_cell || !batch.malformed().is_empty())
        };
        reference.scan(&named, &look, |event| {
            match event {
                Event::File(file) => {
                    is_typed &= file.file.format.is_typed();
                    file_name.clone_from(&file.file.name);
                    for root in file.list.roots().filter(|&root| !file.binding.has_values(root)) {
                        gaps[root].get_or_insert_with(|| file.binding.gap(file.list, &file_name, root));
                    }
                }
                Event::Batch(_, (found, is_damaged)) => {
                    layouts.iter_mut().zip(found).for_each(|(known, layout)| widen(known, layout));
                    if is_damaged {
                        unread.get_or_insert_with(|| {
                            format!("{file_name} has a malformed row or a cell of another type")
                        });
                    }
                }
            }
            Ok(())
        })?;
        let source = Source { data: Data::Given(reference), schema: Schema::of(table), gaps, unread };
        source.with_open_types_settled(is_typed.then_some(&layouts), query)
    }

    pub fn table(&self) -> &'a Table {
        match self.data {
            Data::UnderTest(scans, position) => scans.tables[position].list.table,
            Data::FirstPass(table, _) => table,
            Data::Given(reference) => &reference.table,
        }
    }

    /// Why these columns cannot be read in full.
    pub fn gap(&self, columns: &[usize]) -> Option<String> {
        columns.iter().find_map(|&position| self.gaps[position].clone()).or_else(|| self.unread.clone())
    }

    /// Reads these columns. `work` may run on any thread, and `consume` gets its results in row order.
    pub fn scan<T: Send>(
        &self,
        columns: &[usize],
        work: &(dyn Fn(&ColumnBatch) -> T + Sync),
        consume: &mut dyn FnMut(T) -> Result<()>,
    ) -> Result<()> {
        match self.data {
            Data::UnderTest(scans, position) => scans.read(position, columns, work, consume),
            Data::FirstPass(_, feed) => feed.each_batch(|batch| consume(work(batch))),
            Data::Given(reference) => {
                reference.scan(columns, &|batch| work(&ColumnBatch::of(batch, columns)), |event| match event {
                    Event::Batch(_, result) => consume(result),
                    Event::File(_) => Ok(()),
                })
            }
        }
    }

    /// `layouts` are what typed files store. Text has none, so a column of type `any` is read to see what it holds.
    fn with_open_types_settled(mut self, layouts: Option<&[Option<DataType>]>, query: &Query) -> Result<Self> {
        let columns = &self.table().columns;
        if let Some(layouts) = layouts {
            for ((field, column), layout) in self.schema.columns.iter_mut().zip(columns).zip(layouts) {
                if let Some(layout) = layout {
                    field.ty = refined(&field.ty, column, layout);
                }
            }
            return Ok(self);
        }
        let open = open_columns(self.table(), query);
        if open.is_empty() || self.unread.is_some() {
            return Ok(self);
        }
        let mut looks = vec![SqlType::Null; open.len()];
        let of_column = |batch: &ColumnBatch, position: usize| {
            let Some(array) = &batch.columns[position] else { return SqlType::Null };
            let texts = (0..array.len()).filter_map(|row| values::text(array, row));
            texts.map(|text| look_of(&text)).fold(SqlType::Null, common_look)
        };
        let of_batch =
            |batch: &ColumnBatch| open.iter().map(|&position| of_column(batch, position)).collect::<Vec<_>>();
        self.scan(&open, &of_batch, &mut |found| {
            looks = looks.drain(..).zip(found).map(|(known, found)| common_look(known, found)).collect();
            Ok(())
        })?;
        for (position, look) in open.into_iter().zip(looks).filter(|(_, look)| *look != SqlType::Null) {
            let field = &mut self.schema.columns[position];
            (field.ty, field.looks_like) = (SqlType::Text, Some(look).filter(|look| *look != SqlType::Text));
        }
        Ok(self)
    }
}

/// The positions of the columns of type `any` that the query may read.
fn open_columns(table: &Table, query: &Query) -> Vec<usize> {
    let is_open = |column: &Column| column.domain.ty == Type::Any && query.may_read(column);
    (0..table.columns.len()).filter(|&position| is_open(&table.columns[position])).collect()
}

/// The type that a text is a value of. Numbers with more digits than SQL's arithmetic has room for are floats.
fn look_of(text: &str) -> SqlType {
    const MOST_PLACES: i64 = 12;
    const MOST_DIGITS: usize = 24;
    match parse_exact(text).map(|number| number.fractional_digit_count()) {
        Some(_) if text.len() > MOST_DIGITS || text.contains(['e', 'E']) => SqlType::Float,
        Some(_) if text.parse::<i128>().is_ok() => SqlType::Integer,
        Some(places @ 0..=MOST_PLACES) => SqlType::Decimal { scale: places as u8 },
        Some(_) => SqlType::Float,
        None if parse_boolean(text).is_some() && text.len() > 3 => SqlType::Boolean,
        None if temporal::parse_date(text.as_bytes()).is_some() => SqlType::Date,
        None if temporal::parse_timestamp(text.as_bytes(), Zone::UTC).is_some() => SqlType::INSTANT,
        None => SqlType::Text,
    }
}

fn common_look(one: SqlType, other: SqlType) -> SqlType {
    match (one, other) {
        (SqlType::Null, known) | (known, SqlType::Null) => known,
        (one, other) if one == other => one,
        (SqlType::Date, SqlType::Timestamp(_)) | (SqlType::Timestamp(_), SqlType::Date) => SqlType::INSTANT,
        (one, other) if one.is_number() && other.is_number() => match one.scale().zip(other.scale()) {
            Some((one, other)) => SqlType::Decimal { scale: one.max(other) },
            None => SqlType::Float,
        },
        _ => SqlType::Text,
    }
}
