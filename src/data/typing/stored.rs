//! The types of typed files: what they are to a contract, and the few layouts that rules work on.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{Array, ArrayRef, Int64Array, make_array};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType, Field, TimeUnit};

use crate::contract::{Digits, Step, Type, Zone};
use crate::data::binding::Stored;

pub const UTC: &str = "UTC";

/// `None` for a type that no contract can declare.
pub fn contract_type(stored: &DataType) -> Option<Type> {
    use DataType::*;
    let bits = stored.primitive_width().map_or(0, |bytes| (bytes.min(8) * 8) as u8);
    Some(match stored {
        Boolean => Type::Boolean,
        Int8 | Int16 | Int32 | Int64 | UInt8 | UInt16 | UInt32 | UInt64 => {
            Type::Integer { signed: stored.is_signed_integer(), bits }
        }
        Float16 | Float32 | Float64 => Type::Float { bits },
        Decimal32(precision, scale)
        | Decimal64(precision, scale)
        | Decimal128(precision, scale)
        | Decimal256(precision, scale) => {
            Type::Decimal(u8::try_from(*scale).ok().map(|scale| Digits { precision: *precision, scale }))
        }
        Utf8 | LargeUtf8 | Utf8View => Type::String,
        Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Type::Binary,
        Date32 | Date64 => Type::Date,
        Time32(_) | Time64(_) => Type::Time,
        Timestamp(..) => Type::Timestamp,
        Duration(_) => Type::Duration,
        List(_) | LargeList(_) | FixedSizeList(..) | ListView(_) | LargeListView(_) => Type::List,
        Struct(_) => Type::Struct,
        Map(..) => Type::Map,
        Dictionary(_, values) => return contract_type(values),
        RunEndEncoded(_, values) => return contract_type(values.data_type()),
        Null | Interval(_) | Union(..) => return None,
    })
}

impl Stored for DataType {
    /// A column of nothing but nulls meets any type.
    fn meets(&self, declared: Type) -> bool {
        declared == Type::Any
            || *self == DataType::Null
            || contract_type(self).is_some_and(|stored| declared.holds(stored))
    }

    fn type_name(&self) -> String {
        contract_type(self).map_or_else(|| self.to_string(), Type::pandera_name)
    }

    fn child(&self, step: Step, name: &str) -> Option<&Self> {
        use DataType::*;
        match (self, step) {
            (Null, _) => Some(self),
            (Struct(fields), Step::Field) => fields.find(name).map(|(_, field)| field.data_type()),
            (
                List(item) | LargeList(item) | FixedSizeList(item, _) | ListView(item) | LargeListView(item),
                Step::Items,
            ) => Some(item.data_type()),
            (Map(entries, _), Step::Keys | Step::Items) => match entries.data_type() {
                Struct(pair) => pair.get(usize::from(step == Step::Items)).map(|field| field.data_type()),
                _ => None,
            },
            _ => None,
        }
    }

    fn field_names(&self) -> Vec<&str> {
        if let DataType::Struct(fields) = self {
            fields.iter().map(|field| field.name().as_str()).collect()
        } else {
            Vec::new()
        }
    }
}

/// A cast that fails rather than leave a null.
pub fn cast(array: &dyn Array, to: &DataType) -> Result<ArrayRef, ArrowError> {
    cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })
}

/// The same bits under another type of the same width.
pub fn relabel(array: &dyn Array, data_type: DataType) -> Result<ArrayRef, ArrowError> {
    Ok(make_array(array.to_data().into_builder().data_type(data_type).build()?))
}

/// The outermost level of an array in the layout that rules work on. Timestamps come out in UTC,
/// those without an offset being read on the clock of `zone`.
pub fn normalise(array: &ArrayRef, zone: Zone) -> Result<ArrayRef, ArrowError> {
    use DataType::*;
    let finer = |unit: &TimeUnit| if *unit == TimeUnit::Second { TimeUnit::Millisecond } else { *unit };
    let to = match array.data_type() {
        Dictionary(key, values) if **key == Int32 && **values == Utf8 && is_small_dictionary(array) => {
            return Ok(array.clone());
        }
        Dictionary(_, values) => return normalise(&cast(array, values)?, zone),
        RunEndEncoded(_, values) => return normalise(&cast(array, values.data_type())?, zone),
        Timestamp(unit, offset) => {
            let ticks = cast(&relabel(array, Timestamp(*unit, None))?, &Timestamp(finer(unit), None))?;
            let ticks = if offset.is_some() || zone == Zone::UTC { ticks } else { to_utc(&ticks, finer(unit), zone)? };
            return relabel(&ticks, Timestamp(finer(unit), Some(UTC.into())));
        }
        Utf8 | LargeUtf8 => Utf8View,
        FixedSizeBinary(_) => return cast(&cast(array, &Binary)?, &BinaryView),
        Binary | LargeBinary => BinaryView,
        Float16 => Float32,
        Decimal32(precision, scale @ 0..)
        | Decimal64(precision, scale @ 0..)
        | Decimal256(precision @ ..=38, scale @ 0..) => Decimal128(*precision, *scale),
        Decimal32(..) | Decimal64(..) | Decimal128(_, ..0) | Decimal256(..) => Utf8View,
        Date64 => Date32,
        Time32(_) | Time64(_) => Time64(TimeUnit::Nanosecond),
        Duration(unit) => Duration(finer(unit)),
        LargeList(item) | FixedSizeList(item, _) | ListView(item) | LargeListView(item) => {
            List(Arc::new(Field::clone(item).with_nullable(true)))
        }
        _ => return Ok(array.clone()),
    };
    if to == *array.data_type() { Ok(array.clone()) } else { cast(array, &to) }
}

fn is_small_dictionary(array: &ArrayRef) -> bool {
    let values = array.as_any_dictionary().values();
    values.null_count() == 0 && (1..=array.len()).contains(&values.len())
}

pub fn nanos_in(unit: TimeUnit) -> i128 {
    match unit {
        TimeUnit::Second => 1_000_000_000,
        TimeUnit::Millisecond => 1_000_000,
        TimeUnit::Microsecond => 1_000,
        TimeUnit::Nanosecond => 1,
    }
}

fn to_utc(clocks: &ArrayRef, unit: TimeUnit, zone: Zone) -> Result<ArrayRef, ArrowError> {
    let (clocks, tick) = (relabel(clocks, DataType::Int64)?, nanos_in(unit));
    let instants: Int64Array = clocks.as_primitive::<Int64Type>().unary(|clock| {
        let nanos = i128::from(clock) * tick;
        i64::try_from(zone.to_utc_leniently(nanos) / tick).unwrap_or(clock)
    });
    Ok(Arc::new(instants))
}
