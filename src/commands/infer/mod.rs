//! A starter contract from data.
//!
//! A first pass guesses the types. A second reads the data as `validate` will, under those types, and measures it.
//! A type that any cell refuses is widened and the pass repeats, so the data always meets the contract.

mod draft;
mod guess;
mod header;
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
use crate::data::{BoundFile, DataFile, RawBatch, ReadOptions};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::counted;

/// In JSON with more keys than this, the rare ones are data rather than columns. Each would cost a cell in every row.
const MANY_KEYS: usize = 1000;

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
    let mut warnings = inputs.warnings.clone();
    let root = guess_types(inputs, &options, &mut warnings)?;
    if root.fields.is_empty() {
        let first = inputs.files.first().map_or("the data", |file| &file.input.name);
        return Err(
            Error::data(format!("{first}: it has no columns to infer a contract from")).help("give a file with data")
        );
    }
    // A header is the default, so the draft need not say so.
    options.csv.header = options.csv.header.filter(|has_header| !has_header);
    root.settle_spelling(&mut options.csv);
    let columns = root.fields.iter().map(|field| field.column(&options.csv)).collect();
    let mut table = Table { name: name.into(), columns, csv: options.csv.clone(), ..Table::default() };
    let measures = loop {
        match measure(inputs, &table, &options)? {
            Ok(measures) => break measures,
            Err(refused) => refused.into_iter().for_each(|root| widen(&mut table.columns[root])),
        }
    };
    if measures.malformed > 0 {
        let rows = counted(measures.malformed, "malformed row");
        warnings.push(format!("{rows} could not be read, and will fail any contract; `cvc validate` shows where"));
    }
    Ok(Draft { text: draft::write(&table, &root.fields, &measures, inputs.files.len()), warnings })
}

fn guess_types(inputs: &Inputs, options: &ReadOptions, warnings: &mut Vec<String>) -> Result<Guess> {
    let mut root = Guess::default();
    for input in &inputs.files {
        let file = DataFile::open(input, &[], options)?;
        header::check(&file, &options.csv)?;
        let places = places_of(&file, &mut root, warnings);
        for (column, place) in file.header.iter().zip(&places) {
            let Some(guess) = place.map(|place| &mut root.fields[place]) else { continue };
            guess.files += 1;
            column.stored.iter().for_each(|stored| guess.see_stored(stored, 0));
            column.partition.iter().flatten().for_each(|value| guess.see_text(value));
        }
        if !file.format.is_typed() {
            see_rows(&file, &places, &mut root)?;
        }
    }
    Ok(root)
}

/// Each column's place among the guesses, or `None` for one that the draft leaves out.
fn places_of(file: &DataFile, root: &mut Guess, warnings: &mut Vec<String>) -> Vec<Option<usize>> {
    let is_left_out = |name: &str| match file.format.is_delimited() {
        true => name.trim().is_empty(),
        false => file.header.len() > MANY_KEYS && file.is_rare_key(name),
    };
    let places: Vec<Option<usize>> =
        file.header.iter().map(|column| (!is_left_out(&column.name)).then(|| root.field(&column.name))).collect();
    let left_out = places.iter().filter(|place| place.is_none()).count() as u64;
    if left_out > 0 {
        let why = if file.format.is_delimited() { "with no name" } else { "that under 1% of the records have" };
        warnings.push(format!("{}: the draft leaves out {} {why}", file.name, counted(left_out, "column")));
    }
    places
}

fn see_rows(file: &DataFile, places: &[Option<usize>], root: &mut Guess) -> Result<()> {
    let own_columns = file.header.iter().filter(|column| column.partition.is_none()).count();
    let (mut has_good_row, mut first_malformed) = (false, None);
    let kept: Vec<(usize, usize)> =
        (0..own_columns).filter_map(|position| Some((position, places[position]?))).collect();
    for batch in file.batches(&places.iter().map(Option::is_some).collect::<Vec<_>>())? {
        let RawBatch::Text(grid) = batch? else { break };
        kept.iter().for_each(|&(position, place)| root.fields[place].see_cells(grid.column(position)));
        has_good_row |= grid.rows() > grid.malformed.len();
        first_malformed =
            first_malformed.or(grid.malformed.first().map(|row| (grid.lines[row.row], row.cause.clone())));
    }
    match first_malformed {
        Some((line, cause)) if !has_good_row => Err(Error::data(format!(
            "{}:{line}: every row is malformed, as this one is: {cause}",
            file.name
        ))
        .help(
            "if the first line is no header, pass --skip-rows or --no-header; else --delimiter, --quote or --escape",
        )),
        _ => Ok(()),
    }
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
