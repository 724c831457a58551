//! A column of a batch as SQL sees it, which is the same from every format and layout.

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use polars::prelude::Series;
use polars_arrow::array::{Array as PolarsArray, PrimitiveArray};
use polars_arrow::bitmap::Bitmap;

use super::Stop;
use super::cells::{array_of, list_array, series, struct_array};
use crate::contract::sql::evaluate::{Fault, numbers, spell};
use crate::contract::sql::{Datum, SqlType};
use crate::contract::{Type, Value, Zone};
use crate::data::typing::stored;
use crate::data::values;
use crate::engine::local::frame;

type Converted = Result<Box<dyn PolarsArray>, Stop>;

/// `array` is `None` for a column that the batch does not have.
pub fn column(array: Option<&ArrayRef>, ty: &SqlType, rows: usize) -> Result<Series, Stop> {
    Ok(series(convert_or_nulls(array, ty, rows)?)?)
}

fn convert_or_nulls(array: Option<&ArrayRef>, ty: &SqlType, rows: usize) -> Converted {
    match array.filter(|array| *array.data_type() != DataType::Null) {
        Some(array) => convert(array, ty),
        None => Ok(array_of(ty, &mut std::iter::repeat_n(Datum::Null, rows))?),
    }
}

fn convert(array: &ArrayRef, ty: &SqlType) -> Converted {
    use SqlType::*;
    let shared = |array: &dyn Array| Ok(frame::series("", array)?.rechunk().chunks()[0].clone());
    match (array.data_type(), ty) {
        (DataType::Boolean, Boolean)
        | (DataType::Float64, Float)
        | (DataType::Date32, Date)
        | (DataType::Utf8View, Text | Untyped | Opaque)
        | (DataType::BinaryView, Binary) => shared(array),
        (DataType::Dictionary(..), Text | Untyped) => {
            shared(&stored::cast(array, &DataType::Utf8View).map_err(Stop::new)?)
        }
        (DataType::List(_), List(item)) => {
            let lists = array.as_list::<i32>();
            let (start, lengths) = (lists.offsets()[0] as usize, lists.offsets().lengths().collect::<Vec<_>>());
            let items = lists.values().slice(start, lengths.iter().sum());
            Ok(list_array(&lengths, inner(Some(&items), item, items.len())?, validity(array))?)
        }
        (DataType::Struct(_), Struct(fields)) => {
            let stored = array.as_struct();
            let fields =
                fields.iter().map(|field| inner(stored.column_by_name(&field.data_name), &field.ty, array.len()));
            Ok(struct_array(array.len(), fields.collect::<Result<_, _>>()?, validity(array))?)
        }
        (stored, _) => match factor(stored, ty) {
            Some(factor) => wholes(array, factor),
            None => one_at_a_time(array, ty),
        },
    }
}

/// What lies inside a column that declares nothing about it is still in the layout of its file.
fn inner(array: Option<&ArrayRef>, ty: &SqlType, rows: usize) -> Converted {
    let usual = array.map(|array| stored::normalise(array, Zone::UTC)).transpose().map_err(Stop::new)?;
    // A position among a list's items is no row.
    convert_or_nulls(usual.as_ref(), ty, rows).map_err(|stop| Stop { row: None, ..stop })
}

fn validity(array: &ArrayRef) -> Option<Bitmap> {
    array.logical_nulls().filter(|nulls| nulls.null_count() > 0).map(|nulls| nulls.iter().collect())
}

/// What turns the stored whole numbers into those of `ty`, if multiplying does.
fn factor(stored: &DataType, ty: &SqlType) -> Option<i128> {
    let more_places = |places: u8| Some(numbers::ten_to(ty.scale()?.checked_sub(places)?));
    match (stored, ty) {
        (DataType::Timestamp(unit, _), SqlType::Timestamp(_))
        | (DataType::Duration(unit), SqlType::Interval)
        | (DataType::Time64(unit), SqlType::Time) => Some(stored::nanos_in(*unit)),
        (DataType::Decimal128(_, scale), _) => more_places(u8::try_from(*scale).ok()?),
        _ if stored.is_integer() => more_places(0),
        _ => None,
    }
}

fn wholes(array: &ArrayRef, factor: i128) -> Converted {
    let mut wholes = Vec::with_capacity(array.len());
    values::each_tick(array, |_, tick| wholes.push(tick));
    if factor != 1 {
        for (row, whole) in wholes.iter_mut().enumerate().filter(|(row, _)| array.is_valid(*row)) {
            *whole = numbers::fitting(numbers::product(*whole, factor)).map_err(|fault| unfit(fault, row))?;
        }
    }
    Ok(PrimitiveArray::from_vec(wholes).with_validity(validity(array)).boxed())
}

fn one_at_a_time(array: &ArrayRef, ty: &SqlType) -> Converted {
    let datum = |row: usize| match values::value(array, row) {
        None => Ok(Datum::Null),
        Some(value) => as_type(value, ty).ok_or_else(|| unfit(Fault::Overflow, row)),
    };
    let datums = (0..array.len()).map(datum).collect::<Result<Vec<_>, _>>()?;
    Ok(array_of(ty, &mut datums.into_iter())?)
}

fn as_type(value: Value, ty: &SqlType) -> Option<Datum<'static>> {
    // A number or a time that no layout has room for is held as its text.
    let read = |text: &str, declared: Type| Datum::from_value(&Value::parse(text, declared, Zone::UTC)?, ty);
    match (&value, ty) {
        (Value::Text(text), SqlType::Float) => text.parse().ok().map(Datum::float),
        (Value::Text(text), SqlType::Integer | SqlType::Decimal { .. }) => read(text, Type::Number),
        (Value::Text(text), SqlType::Timestamp(_)) => read(text, Type::Timestamp),
        (Value::Text(text), SqlType::Interval) => read(text, Type::Duration),
        (Value::Float(number), SqlType::Untyped) => Some(Datum::text(spell(&Datum::float(*number), &SqlType::Float))),
        (_, SqlType::Text | SqlType::Untyped | SqlType::Opaque) => Some(Datum::text(value.to_string())),
        _ => Datum::from_value(&value, ty),
    }
}

fn unfit(fault: Fault, row: usize) -> Stop {
    Stop { row: Some(row), ..fault.into() }
}
