//! Single cells out of arrays: for examples, outputs and the rules that have no faster form.

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_schema::{DataType, Field, TimeUnit};
use bigdecimal::BigDecimal;

use super::typing::stored::{nanos_in, normalise};
use crate::contract::value::parse_exact;
use crate::contract::{Type, Value, Zone};

/// The whole number that an integer, decimal, date, time, timestamp or duration is stored as.
pub fn ticks(array: &dyn Array, at: usize) -> Option<i128> {
    macro_rules! read {
        ($ty:ty) => {
            array.as_primitive::<$ty>().value(at).into()
        };
    }
    use TimeUnit::*;
    Some(match array.data_type() {
        DataType::Int8 => read!(Int8Type),
        DataType::Int16 => read!(Int16Type),
        DataType::Int32 => read!(Int32Type),
        DataType::Int64 => read!(Int64Type),
        DataType::UInt8 => read!(UInt8Type),
        DataType::UInt16 => read!(UInt16Type),
        DataType::UInt32 => read!(UInt32Type),
        DataType::UInt64 => read!(UInt64Type),
        DataType::Decimal128(..) => read!(Decimal128Type),
        DataType::Date32 => read!(Date32Type),
        DataType::Time64(Nanosecond) => read!(Time64NanosecondType),
        DataType::Timestamp(Second, _) => read!(TimestampSecondType),
        DataType::Timestamp(Millisecond, _) => read!(TimestampMillisecondType),
        DataType::Timestamp(Microsecond, _) => read!(TimestampMicrosecondType),
        DataType::Timestamp(Nanosecond, _) => read!(TimestampNanosecondType),
        DataType::Duration(Millisecond) => read!(DurationMillisecondType),
        DataType::Duration(Microsecond) => read!(DurationMicrosecondType),
        DataType::Duration(Nanosecond) => read!(DurationNanosecondType),
        _ => return None,
    })
}

/// Calls `visit` with the [`ticks`] of each cell, null or not. False if the array has none.
#[inline]
pub fn each_tick(array: &dyn Array, mut visit: impl FnMut(usize, i128)) -> bool {
    let data = array.to_data();
    macro_rules! visit_all {
        ($native:ty) => {
            data.buffer::<$native>(0)[..data.len()].iter().enumerate().for_each(|(at, tick)| visit(at, (*tick).into()))
        };
    }
    match array.data_type() {
        DataType::Int8 => visit_all!(i8),
        DataType::Int16 => visit_all!(i16),
        DataType::Int32 | DataType::Date32 => visit_all!(i32),
        DataType::Int64 | DataType::Time64(_) | DataType::Timestamp(..) | DataType::Duration(_) => visit_all!(i64),
        DataType::UInt8 => visit_all!(u8),
        DataType::UInt16 => visit_all!(u16),
        DataType::UInt32 => visit_all!(u32),
        DataType::UInt64 => visit_all!(u64),
        DataType::Decimal128(..) => visit_all!(i128),
        _ => return false,
    }
    true
}

/// A float32 as the float64 that is spelt the same, so that a stored 0.1 is the 0.1 of a contract.
pub fn widen(float: f32) -> f64 {
    format!("{float:e}").parse().unwrap_or(float.into())
}

/// Whether a number has digits that a declared float has no room for.
pub fn would_round(number: &str, declared: Type) -> bool {
    let (Type::Float { bits }, Ok(float)) = (declared, number.parse::<f64>()) else { return false };
    Value::Float(if bits == 32 { widen(float as f32) } else { float }).as_exact() != parse_exact(number)
}

/// The cell of any array. `None` for null.
pub fn value(array: &dyn Array, at: usize) -> Option<Value> {
    if array.is_null(at) {
        return None;
    }
    Some(match (array.data_type(), ticks(array, at)) {
        (DataType::Null, _) => return None,
        (DataType::Decimal128(_, scale), Some(digits)) => Value::Exact(BigDecimal::new(digits.into(), (*scale).into())),
        (DataType::Date32, Some(days)) => Value::Date(days as i32),
        (DataType::Time64(_), Some(nanos)) => Value::Time(nanos as i64),
        (DataType::Timestamp(unit, _), Some(ticks)) => Value::Timestamp(ticks * nanos_in(*unit)),
        (DataType::Duration(unit), Some(ticks)) => Value::Duration(ticks * nanos_in(*unit)),
        (_, Some(integer)) => Value::Exact(integer.into()),
        (DataType::Boolean, _) => Value::Boolean(array.as_boolean().value(at)),
        (DataType::Float32, _) => Value::Float(widen(array.as_primitive::<Float32Type>().value(at))),
        (DataType::Float64, _) => Value::Float(array.as_primitive::<Float64Type>().value(at)),
        (DataType::Utf8View, _) => Value::Text(array.as_string_view().value(at).into()),
        (DataType::Utf8, _) => Value::Text(array.as_string::<i32>().value(at).into()),
        (DataType::BinaryView, _) => Value::Binary(array.as_binary_view().value(at).into()),
        (DataType::Dictionary(..), _) => {
            let dictionary = array.as_any_dictionary();
            return value(dictionary.values(), ticks(dictionary.keys(), at)? as usize);
        }
        (stored, _) if stored.is_nested() => {
            let json = json(array, at);
            serde_json::from_str(&json).map_or(Value::Text(json), Value::Nested)
        }
        (stored, _) => match normalise(&array.slice(at, 1), Zone::UTC) {
            Ok(usual) if usual.data_type() != stored => return value(&usual, 0),
            _ => Value::Text(arrow_cast::display::array_value_to_string(array, at).unwrap_or_default()),
        },
    })
}

/// The cell as a value of its declared type, whichever layout the batch happened to need.
pub fn declared_value(array: &dyn Array, at: usize, ty: Type) -> Option<Value> {
    let value = match value(array, at)? {
        Value::Text(text) if ty.is_ordered() => Value::parse(&text, ty, Zone::UTC).unwrap_or(Value::Text(text)),
        value => value,
    };
    Some(match (ty, value.as_exact().filter(|_| ty.is_numeric() && !matches!(ty, Type::Float { .. }))) {
        (Type::Decimal(Some(digits)), Some(number)) => Value::Exact(number.with_scale(digits.scale.into())),
        (Type::Decimal(None) | Type::Number, Some(number)) => Value::Exact(number.normalized()),
        _ => value,
    })
}

/// The cell in its canonical spelling, a nested one as JSON.
pub fn text(array: &dyn Array, at: usize) -> Option<String> {
    if array.data_type().is_nested() {
        return array.is_valid(at).then(|| json(array, at));
    }
    let mut text = value(array, at)?.to_string();
    if matches!(array.data_type(), DataType::Timestamp(_, None)) {
        text.pop();
    }
    Some(text)
}

/// The cell as JSON text, with every digit of its numbers.
pub fn json(array: &dyn Array, at: usize) -> String {
    let join = |parts: &mut dyn Iterator<Item = String>| parts.collect::<Vec<_>>().join(",");
    let quote = |text: &str| serde_json::Value::from(text).to_string();
    match array.data_type() {
        _ if array.is_null(at) => "null".into(),
        DataType::Struct(fields) => {
            let mut entries = fields
                .iter()
                .zip(array.as_struct().columns())
                .map(|(field, child)| format!("{}:{}", quote(field.name()), member_json(field, child, at)));
            format!("{{{}}}", join(&mut entries))
        }
        DataType::Map(..) => {
            let pairs = array.as_map().value(at);
            let mut entries = (0..pairs.len()).map(|at| {
                format!(
                    "{}:{}",
                    quote(&text(pairs.column(0), at).unwrap_or_default()),
                    member_json(&pairs.fields()[1], pairs.column(1), at)
                )
            });
            format!("{{{}}}", join(&mut entries))
        }
        DataType::List(field) => {
            let items = array.as_list::<i32>().value(at);
            format!("[{}]", join(&mut (0..items.len()).map(|at| member_json(field, &items, at))))
        }
        stored if stored.is_nested() => match normalise(&array.slice(at, 1), Zone::UTC) {
            Ok(usual) if usual.data_type() != stored => json(&usual, 0),
            _ => quote(&arrow_cast::display::array_value_to_string(array, at).unwrap_or_default()),
        },
        _ => match value(array, at) {
            Some(Value::Timestamp(_)) => quote(&text(array, at).unwrap_or_default()),
            // As Python, Spark and DuckDB write them, and as cvc reads them.
            Some(Value::Float(float)) if !float.is_finite() => float.to_string().replace("inf", "Infinity"),
            value => value_json(value.as_ref()),
        },
    }
}

/// Like [`json`], for a cell inside a nested one, which may be held as its JSON already.
pub fn member_json(field: &Field, array: &dyn Array, at: usize) -> String {
    let is_json_already = field.metadata().contains_key(super::UNTYPED);
    is_json_already.then(|| text(array, at)).flatten().unwrap_or_else(|| json(array, at))
}

/// Strict JSON, in which NaN and infinity can only be strings.
pub fn value_json(value: Option<&Value>) -> String {
    match value {
        None => "null".into(),
        Some(value @ Value::Float(float)) if float.is_finite() => value.to_string(),
        Some(value @ (Value::Boolean(_) | Value::Exact(_) | Value::Nested(_))) => value.to_string(),
        Some(value) => serde_json::Value::from(value.to_string()).to_string(),
    }
}
