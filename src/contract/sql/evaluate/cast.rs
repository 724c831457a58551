//! Casts. One to an integer drops the fraction, and one to a decimal takes a half away from zero.

use bigdecimal::RoundingMode;
use chrono::NaiveDate;

use super::numbers::{fitting, rescale, ten_to, to_float, whole_of};
use super::time::MONTH;
use super::{Fault, Outcome};
use crate::contract::sql::{Datum, Float, SqlType};
use crate::contract::temporal::{self, DAY, SECOND};
use crate::contract::value::{parse_boolean, parse_exact};
use crate::contract::{Type, Value, Zone, duration};

/// `written` is the type that the SQL names, whose range may be narrower than that of `to`.
pub(super) fn cast<'a>(value: &Datum<'a>, from: &SqlType, to: &SqlType, written: Option<Type>) -> Outcome<'a> {
    let converted = match (value, from, to) {
        (Datum::Null, ..) => return Ok(Datum::Null),
        (Datum::Text(_), _, SqlType::Text) => value.clone(),
        (Datum::Binary(bytes), _, SqlType::Text) => {
            Datum::text(String::from_utf8(bytes.to_vec()).map_err(|_| Fault::NotConvertible)?)
        }
        (_, _, SqlType::Text) => Datum::text(spell(value, from)),
        (Datum::Text(text), ..) => read(text, to).ok_or(Fault::NotConvertible)?,
        (Datum::Items(items), SqlType::List(from), SqlType::List(to)) => {
            Datum::Items(items.iter().map(|item| cast(item, from, to, None)).collect::<Result<_, _>>()?)
        }
        _ if from.is_like(to) => value.clone(),
        (Datum::Boolean(flag), ..) => return cast(&Datum::Whole((*flag).into()), &SqlType::Integer, to, written),
        (Datum::Float(Float(number)), ..) => from_float(*number, to)?,
        (Datum::Whole(number), ..) => from_whole(*number, from, to)?,
        _ => return Err(Fault::WrongOperand),
    };
    narrowed(converted, written).ok_or(Fault::NotConvertible)
}

fn from_float<'a>(number: f64, to: &SqlType) -> Outcome<'a> {
    let whole = match to {
        SqlType::Boolean => return Ok(Datum::Boolean(number != 0.0)),
        SqlType::Integer => number.trunc(),
        SqlType::Decimal { scale } => (number * ten_to(*scale) as f64).round(),
        _ => return Err(Fault::WrongOperand),
    };
    whole_of(whole).map(Datum::Whole).map_err(|_| Fault::NotConvertible)
}

fn from_whole<'a>(number: i128, from: &SqlType, to: &SqlType) -> Outcome<'a> {
    let places = from.scale().unwrap_or(0);
    Ok(Datum::Whole(match (from, to) {
        (_, SqlType::Boolean) => return Ok(Datum::Boolean(number != 0)),
        (_, SqlType::Float) => return Ok(Datum::float(to_float((number, places)))),
        (_, SqlType::Integer) => number / ten_to(places),
        (_, SqlType::Decimal { scale }) => rescale((number, places), *scale)?,
        (SqlType::Date, SqlType::Timestamp(_)) => number * DAY,
        (SqlType::Timestamp(_), SqlType::Date) => number.div_euclid(DAY),
        (SqlType::Timestamp(_), SqlType::Time) => number.rem_euclid(DAY),
        (SqlType::Months, SqlType::Interval) => fitting(number.checked_mul(MONTH))?,
        _ => return Err(Fault::WrongOperand),
    }))
}

fn narrowed(value: Datum<'_>, written: Option<Type>) -> Option<Datum<'_>> {
    let fits = match (&value, written) {
        (Datum::Whole(digits), Some(Type::Decimal(Some(limit)))) => digits.abs() < ten_to(limit.precision),
        (Datum::Whole(number), Some(written)) => {
            written.integer_range().is_none_or(|(least, greatest)| (least..=greatest).contains(number))
        }
        (Datum::Float(Float(number)), Some(Type::Float { bits: 32 })) => {
            // As a `float32` column is, it counts as the number that it is spelt as.
            let narrow: f64 = (*number as f32).to_string().parse().ok()?;
            return (narrow.is_finite() || !number.is_finite()).then(|| Datum::float(narrow));
        }
        _ => true,
    };
    fits.then_some(value)
}

fn read<'a>(text: &str, to: &SqlType) -> Option<Datum<'a>> {
    let trimmed = text.trim_ascii();
    let bytes = trimmed.as_bytes();
    Some(Datum::Whole(match to {
        SqlType::Boolean => return parse_boolean(trimmed).map(Datum::Boolean),
        SqlType::Float => return trimmed.parse().ok().map(Datum::float),
        SqlType::Binary => return Some(Datum::Binary(text.as_bytes().to_vec().into())),
        SqlType::Integer => fitting(trimmed.parse().ok()).ok()?,
        SqlType::Decimal { scale } => {
            let rounded = parse_exact(trimmed)?.with_scale_round((*scale).into(), RoundingMode::HalfUp);
            fitting(rounded.into_bigint_and_scale().0.try_into().ok()).ok()?
        }
        SqlType::Date => match temporal::parse_timestamp(bytes, Zone::UTC) {
            Some(nanos) => temporal::parse_date(bytes.get(..10)?).map_or(nanos.div_euclid(DAY), i128::from),
            None => temporal::days_of(NaiveDate::parse_from_str(trimmed, "%Y-%m-%d").ok()?).into(),
        },
        SqlType::Time => temporal::parse_time(bytes)?.into(),
        SqlType::Timestamp(zone) => temporal::parse_timestamp(bytes, zone.unwrap_or(Zone::UTC))?,
        SqlType::Interval => duration::parse(trimmed)?,
        _ => return None,
    }))
}

/// A value as a cast to text gives it.
pub fn spell(value: &Datum, ty: &SqlType) -> String {
    match (value, ty) {
        (Datum::Null, _) => "NULL".into(),
        (Datum::Float(Float(number)), _) => spell_float(*number),
        (Datum::Whole(nanos), SqlType::Time) => spell_clock(*nanos),
        (Datum::Whole(nanos), SqlType::Timestamp(_)) => {
            format!("{} {}", Value::Date(nanos.div_euclid(DAY) as i32), spell_clock(nanos.rem_euclid(DAY)))
        }
        (Datum::Items(items), _) => {
            let type_at = |position: usize| match ty {
                SqlType::List(item) => item,
                SqlType::Struct(fields) => fields.get(position).map_or(ty, |field| &field.ty),
                _ => ty,
            };
            let items: Vec<String> = items.iter().enumerate().map(|(at, item)| spell(item, type_at(at))).collect();
            format!("[{}]", items.join(", "))
        }
        _ => value.to_value(ty).map(|value| value.to_string()).unwrap_or_default(),
    }
}

fn spell_float(number: f64) -> String {
    let text = format!("{number:?}").to_lowercase();
    match text.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None => text,
    }
}

fn spell_clock(nanos: i128) -> String {
    let seconds = nanos / SECOND;
    let fraction = format!(".{:09}", nanos % SECOND);
    let fraction = fraction.trim_end_matches('0').trim_end_matches('.');
    format!("{:02}:{:02}:{:02}{fraction}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
