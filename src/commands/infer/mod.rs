//! A starter contract from data.
//!
//! A first pass guesses the types. A second reads the data as `validate` will, under those types, and measures it.
//! A type that any cell refuses is widened and the pass repeats, so the data always meets the contract.

mod draft;
mod guess;
mod keys;
mod personal;
mod profile;
mod spelling;

use self::guess::Guess;
use self::keys::Keys;
use self::profile::Profile;
use crate::contract::checklist::{Checklist, SlotId};
use crate::contract::{Classification, Column, Table, Type};
use crate::data::tables::inputs::Inputs;
use crate::data::{BoundFile, DataFile, Format, RawBatch, ReadOptions};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::counted;

pub struct Draft {
    pub text: String,
    pub warnings: Vec<String>,
}

/// What the second pass measured.
struct Measures {
    rows: u64,
    malformed: u64,
    profiles: Vec<Profile>,
    keys: Keys,
}

pub fn infer(inputs: &Inputs, name: &str, options: &ReadOptions) -> Result<Draft> {
    let mut options = ReadOptions { whole_header: true, ..options.clone() };
    let root = guess_types(inputs, &options)?;
    if root.fields.is_empty() {
        let first = inputs.files.first().map_or("the data", |file| &file.input.name);
        return Err(
            Error::data(format!("{first}: it has no columns to infer a contract from")).help("give a file with data")
        );
    }
    root.settle_spelling(&mut options.csv);
    let columns = root.fields.iter().map(|field| field.column(&options.csv)).collect();
    let mut table = Table { name: name.into(), columns, csv: options.csv.clone(), ..Table::default() };
    let measures = loop {
        match measure(inputs, &table, &options)? {
            Ok(measures) => break measures,
            Err(refused) => refused.into_iter().for_each(|root| widen(&mut table.columns[root])),
        }
    };
    let mut warnings = inputs.warnings.clone();
    if measures.malformed > 0 {
        let rows = counted(measures.malformed, "malformed row");
        warnings.push(format!("{rows} could not be read, and will fail any contract; `cvc validate` shows where"));
    }
    Ok(Draft { text: draft::write(&table, &root.fields, &measures, inputs.files.len()), warnings })
}

fn guess_types(inputs: &Inputs, options: &ReadOptions) -> Result<Guess> {
    let mut root = Guess::default();
    for input in &inputs.files {
        let file = DataFile::open(input, &[], options)?;
        let places: Vec<usize> = file.header.iter().map(|column| root.field(&column.name)).collect();
        let has_header = matches!(file.format, Format::Csv | Format::Tsv | Format::Excel);
        if has_header && file.header.iter().any(|column| personal::looks_personal(&column.name)) {
            return Err(Error::data(format!(
                "{}: its first row looks like personal data, and not like a header",
                file.name
            ))
            .help("add a row of column names, or give the header's place with --skip-rows"));
        }
        let mut seen = std::collections::HashSet::new();
        if let Some(repeated) = file.header.iter().find(|column| !seen.insert(&column.name)) {
            return Err(Error::data(format!("{}: two columns are named `{}`", file.name, repeated.name))
                .help("a contract needs each name once; rename one, or give the header's place with --skip-rows"));
        }
        for (column, &place) in file.header.iter().zip(&places) {
            let guess = &mut root.fields[place];
            guess.files += 1;
            column.stored.iter().for_each(|stored| guess.see_stored(stored, 0));
            column.partition.iter().flatten().for_each(|value| guess.see_text(value));
        }
        let own = file.header.iter().filter(|column| column.partition.is_none()).count();
        for batch in file.batches(&vec![!file.format.is_typed(); places.len()])?.take_while(|_| !file.format.is_typed())
        {
            let RawBatch::Text(grid) = batch? else { break };
            places[..own].iter().enumerate().for_each(|(at, &place)| root.fields[place].see_cells(grid.column(at)));
        }
    }
    Ok(root)
}

/// The inner error lists the columns whose type some value refused.
fn measure(inputs: &Inputs, table: &Table, options: &ReadOptions) -> Result<Result<Measures, Vec<SlotId>>> {
    let list = Checklist::new(table);
    let every = vec![true; table.columns.len()];
    let profiles = table.columns.iter().map(|column| Profile::new(column.domain.ty)).collect();
    let mut measures = Measures { rows: 0, malformed: 0, profiles, keys: Keys::new(table) };
    let mut refused = std::collections::BTreeSet::new();
    for input in &inputs.files {
        let file = BoundFile::open(input, &list, options)?;
        let is_mistyped = |root: &SlotId| file.binding.positions[*root].is_some() && !file.binding.has_values(*root);
        refused.extend(list.roots().filter(is_mistyped));
        for piece in file.pieces(&every, false)? {
            for raw in piece?.batches {
                let batch = file.typed(raw?, &every)?;
                let slots = list.slot_ids().zip(&list.slots);
                refused.extend(slots.filter(|(slot, _)| !batch.bad_cells(*slot).is_empty()).map(|(_, slot)| slot.root));
                let malformed = batch.malformed().len() as u64;
                measures.rows += batch.rows() as u64 - malformed;
                measures.malformed += malformed;
                for (profile, array) in measures.profiles.iter_mut().zip(&batch.columns) {
                    array.iter().for_each(|array| profile.see(array));
                }
                measures.keys.see(&batch);
            }
        }
    }
    refused.retain(|&root| table.columns[root].domain.ty != Type::Any);
    Ok(if refused.is_empty() { Ok(measures) } else { Err(refused.into_iter().collect()) })
}

fn widen(column: &mut Column) {
    let ty = if column.domain.ty == Type::String || column.domain.ty.is_nested() { Type::Any } else { Type::String };
    let classification = column.holds_sensitive().then_some(Classification::Pii);
    *column = Column { name: std::mem::take(&mut column.name), nullable: true, classification, ..Column::default() };
    column.domain.ty = ty;
}
