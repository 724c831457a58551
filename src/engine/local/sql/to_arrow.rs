//! The values that SQL gave, as an Arrow array that `migrate` can write.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, BinaryViewArray, BooleanArray, Date32Array, Decimal128Array, Float64Array, Int64Array, ListArray,
    StringViewArray, StructArray, new_null_array,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field, TimeUnit};

use crate::contract::sql::{Datum, MAX_DIGITS, SqlType};
use crate::data::typing::stored;

pub fn array(ty: &SqlType, values: &[Datum]) -> Result<ArrayRef, ArrowError> {
    let wholes = || values.iter().map(Datum::as_whole);
    let nulls = || Some(values.iter().map(|value| !value.is_null()).collect::<NullBuffer>());
    Ok(match ty {
        SqlType::Null => new_null_array(&DataType::Utf8, values.len()),
        SqlType::Boolean => Arc::new(values.iter().map(Datum::as_boolean).collect::<BooleanArray>()),
        SqlType::Float => Arc::new(values.iter().map(Datum::as_float).collect::<Float64Array>()),
        SqlType::Integer | SqlType::Months | SqlType::Decimal { .. } => {
            let scale = ty.scale().unwrap_or(0) as i8;
            Arc::new(wholes().collect::<Decimal128Array>().with_precision_and_scale(MAX_DIGITS, scale)?)
        }
        SqlType::Date => Arc::new(wholes().map(|days| i32::try_from(days?).ok()).collect::<Date32Array>()),
        SqlType::Time => ticks(values, DataType::Time64)?,
        SqlType::Timestamp(_) => ticks(values, |unit| DataType::Timestamp(unit, Some(stored::UTC.into())))?,
        SqlType::Interval => ticks(values, DataType::Duration)?,
        SqlType::Text | SqlType::Untyped | SqlType::Opaque => {
            Arc::new(values.iter().map(Datum::as_text).collect::<StringViewArray>())
        }
        SqlType::Binary => {
            let bytes = values.iter().map(|value| if let Datum::Binary(bytes) = value { Some(&**bytes) } else { None });
            Arc::new(bytes.collect::<BinaryViewArray>())
        }
        SqlType::List(item) => {
            let all = array(item, &values.iter().flat_map(items).cloned().collect::<Vec<_>>())?;
            let offsets = OffsetBuffer::from_lengths(values.iter().map(|value| items(value).len()));
            let field = Field::new_list_field(all.data_type().clone(), true);
            Arc::new(ListArray::try_new(field.into(), offsets, all, nulls())?)
        }
        SqlType::Struct(fields) => {
            let (mut named, mut arrays) = (Vec::new(), Vec::new());
            for (position, field) in fields.iter().enumerate() {
                let of_field = values.iter().map(|value| items(value).get(position).cloned().unwrap_or(Datum::Null));
                let array = array(&field.ty, &of_field.collect::<Vec<_>>())?;
                named.push(Field::new(&field.data_name, array.data_type().clone(), true));
                arrays.push(array);
            }
            Arc::new(StructArray::try_new(named.into(), arrays, nulls())?)
        }
    })
}

fn items<'a>(value: &'a Datum<'a>) -> &'a [Datum<'a>] {
    if let Datum::Items(items) = value { items } else { &[] }
}

/// Nanoseconds, in the finest unit whose 64 bits hold all of them exactly.
fn ticks(values: &[Datum], layout: impl Fn(TimeUnit) -> DataType) -> Result<ArrayRef, ArrowError> {
    let in_unit = |unit: TimeUnit| {
        let length = stored::nanos_in(unit);
        let tick = |value: &Datum| match value.as_whole() {
            None => Some(None),
            Some(nanos) if nanos % length == 0 => i64::try_from(nanos / length).ok().map(Some),
            Some(_) => None,
        };
        Some((values.iter().map(tick).collect::<Option<Int64Array>>()?, unit))
    };
    let (ticks, unit) = [TimeUnit::Nanosecond, TimeUnit::Microsecond]
        .into_iter()
        .find_map(in_unit)
        .ok_or_else(|| ArrowError::ComputeError("a time is out of range".into()))?;
    stored::relabel(&ticks, layout(unit))
}
