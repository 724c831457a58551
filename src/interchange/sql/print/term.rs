//! A piece of SQL with what is known about its values, and how each type is held.

use super::Printer;
use crate::contract::checklist::SlotId;
use crate::contract::sql::{Datum, MAX_DIGITS, SqlType};
use crate::contract::{Type, Value, Zone};
use crate::interchange::sql::dialect::{Exact, Operation};
use crate::interchange::sql::literal::MICROSECOND;
use crate::interchange::sql::{Compiled, SqlDialect, jsonb};

/// Every integer of this many digits is a `BIGINT`.
pub const BIGINT_DIGITS: u8 = 18;
/// The digits of the greatest `uint64`.
const STORED_INTEGER_DIGITS: u8 = 20;

/// An expression that is safe to use as an operand.
///
/// A timestamp is a clock in UTC. A time of day and an interval are microseconds, and months are their number, so that
/// no engine's own idea of an interval matters. Lists and structs stay as they are stored.
#[derive(Clone)]
pub struct Term {
    pub sql: String,
    pub ty: SqlType,
    /// For an integer or a decimal: no value has more digits before the point. This keeps arithmetic in types that
    /// the engine neither overflows nor rounds.
    pub digits: u8,
    pub constant: Option<Datum<'static>>,
}

impl Term {
    pub fn new(sql: impl Into<String>, ty: SqlType) -> Self {
        let digits = ty.scale().map_or(BIGINT_DIGITS, |scale| MAX_DIGITS - scale);
        Term { sql: sql.into(), ty, digits, constant: None }
    }

    pub fn condition(sql: impl std::fmt::Display) -> Self {
        Term::new(format!("({sql})"), SqlType::Boolean)
    }

    pub fn float(sql: impl Into<String>) -> Self {
        Term::new(sql, SqlType::Float)
    }

    pub fn text(sql: impl Into<String>) -> Self {
        Term::new(sql, SqlType::Text)
    }

    pub fn integer(sql: impl Into<String>, digits: u8) -> Self {
        Term::new(sql, SqlType::Integer).with_digits(digits)
    }

    pub fn with_digits(self, digits: u8) -> Self {
        Term { digits: digits.clamp(1, MAX_DIGITS).min(MAX_DIGITS - self.scale()), ..self }
    }

    /// Other SQL for values of the same kind.
    pub fn with_sql(&self, sql: impl Into<String>) -> Self {
        Term { sql: sql.into(), ty: self.ty.clone(), digits: self.digits, constant: None }
    }

    pub fn scale(&self) -> u8 {
        self.ty.scale().unwrap_or(0)
    }

    pub fn exact(&self) -> Exact<'_> {
        Exact { sql: &self.sql, digits: self.digits, scale: self.scale() }
    }

    pub fn constant_whole(&self) -> Option<i128> {
        self.constant.as_ref()?.as_whole()
    }

    pub fn constant_text(&self) -> Option<&str> {
        self.constant.as_ref()?.as_text()
    }

    pub fn is_nested(&self) -> bool {
        matches!(self.ty, SqlType::List(_) | SqlType::Struct(_) | SqlType::Opaque)
    }
}

pub fn listed<'a>(terms: impl IntoIterator<Item = &'a Term>) -> String {
    terms.into_iter().map(|term| term.sql.as_str()).collect::<Vec<_>>().join(", ")
}

pub fn most_digits<'a>(terms: impl IntoIterator<Item = &'a Term>) -> u8 {
    let present = terms.into_iter().filter(|term| term.constant != Some(Datum::Null));
    present.map(|term| term.digits).max().unwrap_or(1)
}

/// `sql`, but null if any of `operands` is.
pub fn unless_null(operands: &[&Term], sql: String) -> String {
    let unknown = operands.iter().filter(|term| term.constant.as_ref().is_none_or(Datum::is_null));
    let present: Vec<String> = unknown.map(|term| format!("{} IS NOT NULL", term.sql)).collect();
    if present.is_empty() { sql } else { format!("CASE WHEN {} THEN {sql} END", present.join(" AND ")) }
}

pub fn digits_of(number: i128) -> u8 {
    number.unsigned_abs().checked_ilog10().map_or(1, |exponent| exponent as u8 + 1)
}

/// The digits before the point that a type allows.
pub fn digits_in(ty: Type) -> Option<u8> {
    match ty {
        Type::Decimal(Some(digits)) => Some(digits.precision - digits.scale),
        _ => ty.integer_range().map(|(_, greatest)| digits_of(greatest)),
    }
}

impl dyn SqlDialect {
    /// The narrowest type for exact numbers of this size, or the widest that there is.
    pub fn exact_type(&self, digits: u8, scale: u8) -> String {
        match scale {
            0 if digits <= BIGINT_DIGITS => "BIGINT".into(),
            0 => self.types().widest_integer.into(),
            _ => self.decimal_type(digits, scale),
        }
    }

    pub fn decimal_type(&self, digits: u8, scale: u8) -> String {
        format!("{}({},{scale})", self.types().decimal, digits.saturating_add(scale).clamp(1, MAX_DIGITS))
    }
}

impl Printer<'_> {
    /// The engine's name for the type in which a [`Term`] holds `ty`.
    pub(super) fn type_name(&self, ty: &SqlType, digits: u8) -> Option<String> {
        let types = self.dialect.types();
        Some(match ty {
            SqlType::Null | SqlType::Boolean => types.boolean.into(),
            SqlType::Integer => self.dialect.exact_type(digits, 0),
            SqlType::Decimal { scale } => self.dialect.exact_type(digits, *scale),
            SqlType::Time | SqlType::Interval | SqlType::Months => "BIGINT".into(),
            SqlType::Float => types.float64.into(),
            SqlType::Text => types.text.into(),
            SqlType::Binary => types.binary.into(),
            SqlType::Date => types.date.into(),
            SqlType::Timestamp(_) => types.clock.into(),
            SqlType::Untyped | SqlType::List(_) | SqlType::Struct(_) | SqlType::Opaque => return None,
        })
    }

    pub(super) fn literal(&self, datum: &Datum<'static>, ty: &SqlType) -> Compiled<Term> {
        let mut digits = 1;
        let sql = match (datum, ty) {
            (Datum::Null, _) => self.type_name(ty, 1).map_or("NULL".into(), |name| format!("CAST(NULL AS {name})")),
            (Datum::Float(number), _) => self.double(number.0),
            (Datum::Items(items), SqlType::List(item)) => {
                let items = items.iter().map(|datum| self.literal(datum, item)).collect::<Compiled<Vec<_>>>()?;
                self.make_list(&items, item)?
            }
            (Datum::Whole(nanos), SqlType::Time | SqlType::Interval) => {
                let micros = i64::try_from(nanos / MICROSECOND).ok().filter(|_| nanos % MICROSECOND == 0);
                let micros = micros.ok_or_else(|| format!("it has a time that {} cannot hold", self.dialect))?;
                format!("CAST({micros} AS BIGINT)")
            }
            _ => match datum.to_value(ty).ok_or("a struct cannot be written as a constant")? {
                Value::Exact(number) => {
                    digits = (number.digits() as u8).saturating_sub(ty.scale().unwrap_or(0));
                    number.to_plain_string()
                }
                value => self.dialect.literal(&value)?,
            },
        };
        let sql = if sql.starts_with('-') { format!("({sql})") } else { sql };
        let term = Term { constant: Some(datum.clone()), ..Term::new(sql, ty.clone()) };
        Ok(if ty.scale().is_some() { term.with_digits(digits) } else { term })
    }

    pub(super) fn double(&self, number: f64) -> String {
        let spelt = self.dialect.float(number);
        match spelt.parse::<i64>() {
            _ if number == 0.0 && number.is_sign_negative() => self.dialect.cast_to_double("'-0.0'"),
            Ok(_) => self.dialect.cast_to_double(&spelt),
            Err(_) => spelt,
        }
    }

    /// A column of the table under test.
    pub(super) fn own_column(&self, root: SlotId) -> Compiled<Term> {
        let (compiler, field) = (self.compiler, &self.compiler.schema.columns[root]);
        if compiler.made_exact.contains(&root) {
            return Ok(Term::new(compiler.as_decimal(root), field.ty.clone()));
        }
        self.column(&field.data_name, &field.ty, Some(compiler.type_at(root)))
    }

    /// A table's column. `declared` is its type in the contract, if the table is the one under test.
    pub(super) fn column(&self, name: &str, ty: &SqlType, declared: Option<Type>) -> Compiled<Term> {
        let stored = self.dialect.safe_name(name)?;
        let term = match ty {
            SqlType::List(_) | SqlType::Struct(_) | SqlType::Opaque if self.dialect.features().nests_as_jsonb => {
                Term::new(jsonb::of_column(&stored), ty.clone())
            }
            _ => self.of_stored(stored, ty, declared)?,
        };
        Ok(match declared.and_then(digits_in) {
            Some(digits) => term.with_digits(digits),
            None => term,
        })
    }

    /// A field of a struct, or an element of a list.
    pub(super) fn of_nested(&self, stored: String, ty: &SqlType) -> Compiled<Term> {
        if !self.dialect.features().nests_as_jsonb {
            return self.of_stored(stored, ty, None);
        }
        let value = jsonb::value(&jsonb::or_null(&stored), declarable(ty), zone_of(ty), false);
        match ty {
            SqlType::Text | SqlType::Float | SqlType::Timestamp(_) => Ok(Term::new(value, ty.clone())),
            _ => self.of_stored(value, ty, None),
        }
    }

    fn of_stored(&self, stored: String, ty: &SqlType, declared: Option<Type>) -> Compiled<Term> {
        let sql = match ty {
            SqlType::Integer => return Ok(Term::integer(stored, STORED_INTEGER_DIGITS)),
            SqlType::Time => self.spell(Operation::MicrosOfTime(&stored))?,
            SqlType::Interval => self.dialect.micros_of_interval(&stored),
            SqlType::Text | SqlType::Float | SqlType::Timestamp(_) => {
                let declared = declared.filter(|declared| declared.same_family(declarable(ty)));
                self.compiler.comparable(stored, declared.unwrap_or(declarable(ty)), zone_of(ty))
            }
            _ => stored,
        };
        Ok(Term::new(sql, ty.clone()))
    }
}

fn zone_of(ty: &SqlType) -> Zone {
    if let SqlType::Timestamp(Some(zone)) = ty { *zone } else { Zone::UTC }
}

/// The contract's type whose values are read as those of `ty` are.
fn declarable(ty: &SqlType) -> Type {
    match ty {
        SqlType::Null | SqlType::Untyped => Type::Any,
        SqlType::Boolean => Type::Boolean,
        SqlType::Integer | SqlType::Months | SqlType::Decimal { .. } => Type::Decimal(None),
        // A float of either width may be stored, and the narrow one needs the care.
        SqlType::Float => Type::Float { bits: 32 },
        SqlType::Text => Type::String,
        SqlType::Binary => Type::Binary,
        SqlType::Date => Type::Date,
        SqlType::Time => Type::Time,
        SqlType::Timestamp(_) => Type::Timestamp,
        SqlType::Interval => Type::Duration,
        SqlType::List(_) => Type::List,
        SqlType::Struct(_) | SqlType::Opaque => Type::Struct,
    }
}
