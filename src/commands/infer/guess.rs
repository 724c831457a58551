//! The first pass: the narrowest type that suits all that a column holds, in every file.

use std::collections::HashMap;

use arrow_schema::DataType;
use serde_json::Value;

use super::personal;
use super::spelling::{Reading, Spellings};
use crate::contract::{Classification, Column, CsvOptions, Digits, Step, Type};
use crate::data::binding::Stored;
use crate::data::grid::{CellKind, TextColumn};
use crate::data::typing::stored::contract_type;

/// Each level takes two of the 64 that a contract may nest.
const DEEPEST: usize = 24;

/// JSON objects with more keys than this between them are a map, whose keys are data.
const MOST_FIELDS: usize = 100;

#[derive(Default)]
pub struct Guess {
    pub name: String,
    /// How many files have the column.
    pub files: usize,
    /// What a typed file stores, or what JSON's own syntax says.
    stated: Option<Type>,
    text: Spellings,
    is_personal: bool,
    pub fields: Vec<Guess>,
    places: HashMap<String, usize>,
    items: Option<Box<Guess>>,
    keys: Option<Box<Guess>>,
}

/// The narrowest type that holds both.
fn join(one: Type, other: Type) -> Type {
    let wider = [one, other, Type::INT64, Type::Decimal(None), Type::Number];
    wider.into_iter().find(|wide| wide.holds(one) && wide.holds(other)).unwrap_or(Type::Any)
}

impl Guess {
    pub fn field(&mut self, name: &str) -> usize {
        self.places.get(name).copied().unwrap_or_else(|| {
            self.places.insert(name.into(), self.fields.len());
            self.fields.push(Guess { name: name.into(), ..Guess::default() });
            self.fields.len() - 1
        })
    }

    fn state(&mut self, ty: Type) {
        self.stated = Some(self.stated.map_or(ty, |earlier| join(earlier, ty)));
    }

    pub fn see_stored(&mut self, stored: &DataType, depth: usize) {
        match contract_type(stored) {
            _ if *stored == DataType::Null => return,
            Some(Type::Float { bits: ..32 }) => self.state(Type::Float { bits: 32 }),
            Some(Type::Decimal(Some(Digits { precision, scale }))) if precision > 38 || scale > precision => {
                self.state(Type::Decimal(None));
            }
            Some(ty) if depth < DEEPEST => self.state(ty),
            _ => return self.state(Type::Any),
        }
        for name in stored.field_names() {
            let place = self.field(name);
            stored
                .child(Step::Field, name)
                .into_iter()
                .for_each(|field| self.fields[place].see_stored(field, depth + 1));
        }
        for (step, guess) in [(Step::Items, &mut self.items), (Step::Keys, &mut self.keys)] {
            stored
                .child(step, "")
                .into_iter()
                .for_each(|part| guess.get_or_insert_default().see_stored(part, depth + 1));
        }
    }

    pub fn see_text(&mut self, text: &str) {
        if !text.is_empty() {
            self.text.see(text);
        }
    }

    pub fn see_cells(&mut self, column: TextColumn) {
        for (kind, text) in (0..column.len).filter_map(|row| column.get(row)) {
            match kind {
                CellKind::JsonString => self.see_json_string(&text),
                CellKind::Json => match serde_json::from_str(&text) {
                    Ok(value) => self.see_json(&value, 0),
                    Err(_) => self.state(Type::Any),
                },
                _ => self.see_text(&text),
            }
        }
    }

    fn see_json_string(&mut self, text: &str) {
        self.text.see_json_string(text);
    }

    fn see_json(&mut self, value: &Value, depth: usize) {
        match value {
            Value::Null => {}
            _ if depth >= DEEPEST => self.state(Type::Any),
            Value::Bool(_) => self.state(Type::Boolean),
            Value::Number(number) if number.is_i64() && self.stated != Some(Type::FLOAT64) => self.state(Type::INT64),
            Value::Number(number) if number.is_u64() && !number.is_i64() => self.state(Type::Number),
            Value::Number(_) if self.stated == Some(Type::INT64) => self.stated = Some(Type::FLOAT64),
            Value::Number(_) => self.state(Type::FLOAT64),
            Value::String(text) => {
                self.is_personal |= personal::has_email(text);
                self.see_json_string(text);
            }
            Value::Array(items) => {
                self.state(Type::List);
                items.iter().for_each(|item| self.items.get_or_insert_default().see_json(item, depth + 1));
            }
            Value::Object(_) if self.stated == Some(Type::Map) => {}
            Value::Object(entries) => {
                self.state(Type::Struct);
                for (key, entry) in entries {
                    if self.fields.len() >= MOST_FIELDS || personal::looks_personal(key) {
                        self.stated = Some(if self.stated == Some(Type::Struct) { Type::Map } else { Type::Any });
                        return;
                    }
                    let place = self.field(key);
                    self.fields[place].see_json(entry, depth + 1);
                }
            }
        }
    }

    /// Pins what the file's cells prove, unless a flag already has: a decimal comma, and words for null.
    pub fn settle_spelling(&self, csv: &mut CsvOptions) {
        let marks = || self.fields.iter().filter_map(|field| field.text.decimal_mark());
        let commas = marks().filter(|mark| *mark == b',').count();
        csv.decimal = csv.decimal.or((commas * 2 > marks().count()).then_some(b','));
        for field in &self.fields {
            if matches!(field.text.reading(csv.decimal), Reading::As(ty, _) if ty != Type::String) {
                let new =
                    field.text.null_words.iter().filter(|word| !csv.null_values.iter().any(|known| known == *word));
                csv.null_values.extend(new.map(|word| (*word).to_owned()).collect::<Vec<_>>());
            }
        }
    }

    /// Why a column that looks like something else is a string.
    pub fn doubt(&self, csv: &CsvOptions) -> Option<String> {
        if let Reading::Doubt(why) = self.text.reading(csv.decimal) { Some(why) } else { None }
    }

    pub fn column(&self, csv: &CsvOptions) -> Column {
        let mut column = Column { name: self.name.clone(), nullable: true, ..Column::default() };
        let (read, format) = match self.text.reading(csv.decimal) {
            Reading::As(ty, format) => (ty, format),
            Reading::Doubt(_) => (Type::String, None),
        };
        let ty = match self.stated {
            None if self.text.cells == 0 && self.text.null_words.is_empty() => Type::Any,
            None => read,
            Some(stated) if self.text.cells == 0 => stated,
            // Any text that is not JSON can be a string.
            Some(Type::String) => Type::String,
            Some(stated) => join(stated, read),
        };
        column.domain.ty = ty;
        column.date_format = format.filter(|_| ty == read);
        let part = |part: &Option<Box<Guess>>| part.as_ref().map(|part| Box::new(part.column(csv)));
        match ty {
            Type::Struct => column.fields = self.fields.iter().map(|field| field.column(csv)).collect(),
            Type::List => column.items = part(&self.items),
            Type::Map => (column.keys, column.items) = (part(&self.keys), part(&self.items)),
            _ => {}
        }
        column.classification =
            (self.is_personal || personal::is_named_so(&self.name, ty)).then_some(Classification::Pii);
        column
    }
}
