//! Witnesses: values spelt as a text file would hold them, and tried on both versions.

use super::change::Witness;
use crate::contract::domain::{self, Domain, Search};
use crate::contract::{Column, CsvOptions, Literal, Step, Type, Value, Zone};

/// One column of one version, with what it takes to read and write its cells.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub column: &'a Column,
    /// The column's domain, less what the table's checks refuse.
    pub within: &'a Domain,
    pub zone: Zone,
    pub csv: &'a CsvOptions,
}

/// A value of each type, none of which reads as another by accident.
const SPECIMENS: [&str; 12] =
    ["a", "2.5", "7", "-7", "true", "2026-11-23", "2026-11-23T17:30:45Z", "17:30:45", "90m", "[]", "{}", "1e300"];

const LONGEST_SHOWN: usize = 40;

impl Cell<'_> {
    fn has_decimal_comma(&self) -> bool {
        self.csv.decimal == Some(b',') && self.column.domain.ty.is_numeric()
    }

    pub fn spell(&self, value: &Value) -> Option<String> {
        let text = match (value, &self.column.date_format) {
            (_, Some(format)) => format.spell(value, self.zone)?,
            (Value::Nested(shape), _) => self.fill(shape)?.to_string(),
            (Value::Float(_), _) => value.to_string().trim_end_matches(".0").to_owned(),
            _ => value.to_string(),
        };
        Some(if self.has_decimal_comma() { text.replace('.', ",") } else { text })
    }

    fn accepts(&self, text: &str) -> bool {
        let (column, ty) = (self.column, self.column.domain.ty);
        let is_text = matches!(ty, Type::String | Type::Binary | Type::Any);
        if (text.is_empty() && !is_text) || self.csv.null_values.iter().any(|null| null == text) {
            return column.nullable;
        }
        let value = match &column.date_format {
            Some(format) => format.read(text, ty, self.zone),
            None if self.has_decimal_comma() && text.contains('.') => None,
            None if self.has_decimal_comma() => Value::parse(&text.replace(',', "."), ty, self.zone),
            None => Value::parse(text, ty, self.zone),
        };
        value.is_some_and(|value| self.within.admits(&value) && (column.nullable || !value.is_nan()))
    }

    /// Texts that this version is likely to accept, for when the other reads cells in a wholly different way.
    pub fn samples(&self) -> Vec<String> {
        let domain = &self.column.domain;
        let specimens = SPECIMENS.iter().filter_map(|text| Value::parse(text, domain.ty, self.zone));
        let members = domain.allowed.iter().flatten().map(|member| member.value.clone()).take(SPECIMENS.len());
        let found = domain::find(domain, None, &self.csv.null_values).value();
        specimens.chain(members).chain(found).filter_map(|value| self.spell(&value)).collect()
    }

    /// A list or map of the shape that [`Search::Found`] gives, made of values that its items admit.
    fn fill(&self, shape: &serde_json::Value) -> Option<serde_json::Value> {
        let Some(places) = shape.as_array() else { return Some(shape.clone()) };
        let places: Vec<usize> = places.iter().map(|place| place.as_u64().unwrap_or(0) as usize).collect();
        let needed = places.iter().max().map_or(0, |last| last + 1);
        let child = |step| self.column.children().find(|child| child.0 == step).map(|child| child.1);
        let items =
            distinct(child(Step::Items), if self.column.domain.ty == Type::Map { needed.min(1) } else { needed })?;
        if self.column.domain.ty == Type::List {
            return Some(places.iter().map(|&place| items[place].clone()).collect());
        }
        let name = |key: serde_json::Value| key.as_str().map_or_else(|| key.to_string(), str::to_owned);
        Some(distinct(child(Step::Keys), needed)?.into_iter().map(|key| (name(key), items[0].clone())).collect())
    }
}

/// `count` different values of a nested column, as JSON.
fn distinct(column: Option<&Column>, count: usize) -> Option<Vec<serde_json::Value>> {
    let Some(column) = column else { return Some((0..count).map(Into::into).collect()) };
    if column.domain.ty == Type::Struct {
        let fields = column.fields.iter().filter(|field| !field.nullable || !field.may_be_absent());
        let fields = fields.map(|field| Some((field.name.clone(), distinct(Some(field), 1)?.pop()?)));
        let one: serde_json::Value = fields.collect::<Option<_>>()?;
        return Some(vec![one; count]);
    }
    let mut rest: Domain = column.domain.clone();
    let next = |_| {
        let Search::Found(value) = domain::find(&rest, None, &[]) else { return None };
        let json = match &value {
            Value::Nested(shape) if shape.as_array().is_some_and(Vec::is_empty) && rest.ty == Type::List => {
                return Some(shape.clone());
            }
            Value::Nested(_) => return None,
            Value::Boolean(_) | Value::Exact(_) | Value::Float(_) => value.to_string().parse().ok()?,
            _ => value.to_string().into(),
        };
        rest.forbidden.push(Literal { text: value.to_string(), value });
        Some(json)
    };
    (0..count).map(next).collect()
}

/// The first of `texts` that exactly one version accepts.
pub fn first(old: Cell, new: Cell, texts: impl IntoIterator<Item = String>) -> Option<Witness> {
    let text = texts.into_iter().find(|text| old.accepts(text) != new.accepts(text))?;
    let passes_old = old.accepts(&text);
    let ty = if passes_old { old } else { new }.column.domain.ty;
    let length = text.chars().count();
    let start: String = text.chars().take(LONGEST_SHOWN).collect();
    let quoted = if matches!(ty, Type::String | Type::Binary | Type::Any) { format!("{start:?}") } else { start };
    let shown = if length > LONGEST_SHOWN { format!("{quoted}… ({length} characters)") } else { quoted };
    Some(Witness { text, shown, passes_old })
}
