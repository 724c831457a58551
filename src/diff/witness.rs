//! Witnesses: values spelt as a text file would hold them, and tried on both versions.

use bigdecimal::BigDecimal;

use super::change::Witness;
use super::rows::{Claim, RowCheck, RowRules, Subject, literal};
use crate::contract::domain::{self, Domain, Search, ValueRule};
use crate::contract::temporal::SECOND;
use crate::contract::{Column, Step, Type, Value, Zone};

/// One column of one version, with what it takes to read, write and judge its cells.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub rows: &'a RowRules<'a>,
    pub path: &'a str,
    pub column: &'a Column,
    pub zone: Zone,
    /// A check on this column that counts even if it forgives some rows.
    pub also: Option<&'a RowCheck<'a>>,
}

/// A value of each type, none of which reads as another by accident. The timestamp comes before the date, which a
/// timestamp column reads as a midnight that a date column accepts.
const SPECIMENS: [&str; 12] =
    ["a", "2.5", "7", "-7", "true", "2026-11-23T17:30:45Z", "2026-11-23", "17:30:45", "90m", "[]", "{}", "1e300"];

const LONGEST_SHOWN: usize = 40;

impl<'a> Cell<'a> {
    /// The column or struct field at `path`.
    pub fn at(rows: &'a RowRules<'a>, path: &'a str) -> Option<Self> {
        let chain = rows.chain(path);
        let zone = chain.iter().fold(rows.table.zone(), |outer, (_, column)| column.zone(outer));
        Some(Cell { rows, path, column: chain.last()?.1, zone, also: None })
    }

    pub fn has_checks(&self) -> bool {
        !self.rows.checks_on(self.path).is_empty() || self.rows.counts_no_nulls(self.path)
    }

    /// Whether it is proven that no row which has this column, and passes its version, meets `claim`.
    pub fn rules_out(&self, claim: Claim) -> bool {
        self.rows.rules_out(Claim::all([self.rows.has(self.path), claim]), &[self.path.to_owned()].into())
    }

    /// The cell holds a value of `domain` that breaks `rule`.
    pub fn breaks(&self, domain: &Domain, rule: ValueRule) -> Claim {
        Claim::all([
            Claim::within(self.path, domain),
            !Claim::keeps(Subject::Column(self.path.into()), domain.ty, rule),
        ])
    }

    fn is_text(&self) -> bool {
        matches!(self.column.domain.ty, Type::String | Type::Binary | Type::Any)
    }

    fn has_decimal_comma(&self) -> bool {
        self.rows.table.csv.decimal == Some(b',') && self.column.domain.ty.is_numeric()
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

    /// The value that a quoted cell holds, or null. The outer `None` is for text that is not of the type.
    fn read(&self, text: &str) -> Option<Option<Value>> {
        let ty = self.column.domain.ty;
        if (text.is_empty() && !self.is_text()) || self.rows.table.csv.null_values.iter().any(|null| null == text) {
            return Some(None);
        }
        let value = match &self.column.date_format {
            Some(format) => format.read(text, ty, self.zone),
            None if self.has_decimal_comma() && text.contains('.') => None,
            None if self.has_decimal_comma() => Value::parse(&text.replace(',', "."), ty, self.zone),
            None => Value::parse(text, ty, self.zone),
        };
        value.map(Some)
    }

    /// The verdict of the column's keys, and of the checks that read nothing else. `None` if a check cannot tell.
    pub fn accepts(&self, text: &str) -> Option<bool> {
        let Some(value) = self.read(text) else { return Some(false) };
        let takes_null = self.column.nullable && !self.rows.counts_no_nulls(self.path);
        let keeps_keys = match &value {
            Some(value) => self.column.domain.admits(value) && (takes_null || !value.is_nan()),
            None => takes_null,
        };
        let checks = self.rows.checks_on(self.path).into_iter().chain(self.also);
        let verdicts = checks.filter(|check| check.only_path().is_some()).map(|check| check.accepts(value.as_ref()));
        let verdicts: Vec<Option<bool>> = verdicts.collect();
        if !keeps_keys || verdicts.contains(&Some(false)) {
            Some(false)
        } else if verdicts.contains(&None) {
            None
        } else {
            Some(true)
        }
    }

    pub fn fails_check(&self, check: &RowCheck, text: &str) -> bool {
        self.read(text).is_some_and(|value| check.accepts(value.as_ref()) == Some(false))
    }

    /// Texts that this version is likely to accept, for when the other reads cells in a wholly different way.
    pub fn samples(&self) -> Vec<String> {
        let domain = &self.column.domain;
        let specimens = SPECIMENS.iter().filter_map(|text| Value::parse(text, domain.ty, self.zone));
        let members = domain.allowed.iter().flatten().map(|member| member.value.clone()).take(SPECIMENS.len());
        let found = domain::find(domain, None, &self.rows.table.csv.null_values).value();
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
        rest.forbidden.push(literal(value));
        Some(json)
    };
    (0..count).map(next).collect()
}

/// The texts that either version reads as null.
pub fn null_spellings(one: Cell, other: Cell) -> Vec<String> {
    [one.rows.table.csv.null_values.as_slice(), &other.rows.table.csv.null_values].concat()
}

/// A quoted empty cell is null, except where the empty string is a value.
pub fn null_text(one: Cell, other: Cell) -> Option<String> {
    (!one.is_text() && !other.is_text()).then(String::new)
}

/// A value, and for a number or a time the round ones on either side of it.
pub fn neighbours(value: Value) -> Vec<Value> {
    let moved = |by: i8| match &value {
        Value::Exact(number) => Some(Value::Exact(number + BigDecimal::from(by))),
        Value::Float(number) => Some(Value::Float(number + f64::from(by))),
        Value::Date(days) => days.checked_add(by.into()).map(Value::Date),
        Value::Timestamp(nanos) => nanos.checked_add(i128::from(by) * SECOND).map(Value::Timestamp),
        _ => None,
    };
    [Some(value.clone()), moved(-1), moved(1)].into_iter().flatten().collect()
}

/// The first of `texts` that exactly one version accepts.
pub fn first(old: Cell, new: Cell, texts: impl IntoIterator<Item = String>) -> Option<Witness> {
    let (text, passes_old) = texts.into_iter().find_map(|text| {
        let (passes_old, passes_new) = (old.accepts(&text)?, new.accepts(&text)?);
        (passes_old != passes_new).then_some((text, passes_old))
    })?;
    let length = text.chars().count();
    let start: String = text.chars().take(LONGEST_SHOWN).collect();
    let shown = match (if passes_old { old } else { new }.is_text(), length) {
        (true, _) => format!("{start:?}"),
        (false, 0) => "null".into(),
        (false, _) => start,
    };
    let shown = if length > LONGEST_SHOWN { format!("{shown}… ({length} characters)") } else { shown };
    Some(Witness { column: new.path.into(), text, shown, passes_old })
}
