//! One Arrow type for a column whose batches and files differ, since a Parquet file has one schema.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringArray};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, TimeUnit};

use crate::contract::checklist::{Slot, SlotId};
use crate::contract::{Step, Type};
use crate::data::typing::stored;
use crate::data::values;

/// Makes `known` a type that also holds the values of `next`.
pub fn widen(known: &mut Option<DataType>, next: Option<DataType>) {
    let Some(next) = next.filter(|next| known.as_ref() != Some(next)).map(|next| plain(&next)) else { return };
    *known = Some(known.as_ref().map_or_else(|| next.clone(), |known| common(known, &next).unwrap_or(DataType::Utf8)));
}

/// A nested type with the type of each child replaced, or `None` if `child` gives none for one.
fn with_children(nested: &DataType, mut child: impl FnMut(usize, &FieldRef) -> Option<DataType>) -> Option<DataType> {
    let mut field =
        |index: usize, field: &FieldRef| Some(Arc::new(Field::clone(field).with_data_type(child(index, field)?)));
    Some(match nested {
        DataType::List(item) => DataType::List(field(0, item)?),
        DataType::Map(entries, sorted) => DataType::Map(field(0, entries)?, *sorted),
        DataType::Struct(fields) => DataType::Struct(
            fields.iter().enumerate().map(|(index, inner)| field(index, inner)).collect::<Option<_>>()?,
        ),
        other => other.clone(),
    })
}

/// The type without views and dictionaries. They only serve speed, and Parquet would tell other readers to use them too.
fn plain(layout: &DataType) -> DataType {
    match layout {
        DataType::Utf8View | DataType::LargeUtf8 => DataType::Utf8,
        DataType::BinaryView | DataType::LargeBinary => DataType::Binary,
        DataType::Dictionary(_, values) => plain(values),
        DataType::LargeList(item) => plain(&DataType::List(item.clone())),
        other => with_children(other, |_, field| Some(plain(field.data_type()))).unwrap_or_else(|| other.clone()),
    }
}

/// A type that holds the values of both, or `None` where only text does.
fn common(one: &DataType, other: &DataType) -> Option<DataType> {
    use DataType::*;
    let holds = |outer: &DataType, inner: &DataType| {
        stored::contract_type(outer).zip(stored::contract_type(inner)).is_some_and(|(outer, inner)| outer.holds(inner))
    };
    Some(match (one, other) {
        _ if one == other => one.clone(),
        (Null, known) | (known, Null) => known.clone(),
        (Decimal128(precision, scale), Decimal128(other_precision, other_scale)) => {
            let (whole, scale) =
                ((*precision as i8 - scale).max(*other_precision as i8 - other_scale), *scale.max(other_scale));
            Decimal128(whole.saturating_add(scale).min(38) as u8, scale)
        }
        (Timestamp(unit, zone), Timestamp(other_unit, other_zone)) if zone.is_some() == other_zone.is_some() => {
            Timestamp(*unit.max(other_unit), zone.clone())
        }
        (Duration(unit), Duration(other_unit)) => Duration(*unit.max(other_unit)),
        (List(_), List(inner)) | (Map(..), Map(inner, _)) => {
            with_children(one, |_, field| common(field.data_type(), inner.data_type()))?
        }
        (Struct(fields), Struct(others))
            if fields.iter().map(|field| field.name()).eq(others.iter().map(|field| field.name())) =>
        {
            with_children(one, |index, field| common(field.data_type(), others[index].data_type()))?
        }
        _ if one.is_numeric() && holds(one, other) => one.clone(),
        _ if one.is_numeric() && holds(other, one) => other.clone(),
        _ if one.is_integer() && other.is_integer() && *one != UInt64 && *other != UInt64 => Int64,
        _ => return None,
    })
}

/// A column that is declared float32 is checked as float64, and stored as it is declared.
pub fn as_declared(layout: &DataType, slots: &[Slot], slot: SlotId) -> DataType {
    let inner = |step: Step, field: &FieldRef| {
        let is_it = |child: &&SlotId| {
            slots[**child].parent == Some((slot, step))
                && (step != Step::Field || slots[**child].column.data_name() == field.name())
        };
        Some(
            slots[slot]
                .children
                .iter()
                .find(is_it)
                .map_or_else(|| field.data_type().clone(), |&child| as_declared(field.data_type(), slots, child)),
        )
    };
    let declared = match layout {
        DataType::Float64 if slots[slot].column.domain.ty == (Type::Float { bits: 32 }) => Some(DataType::Float32),
        DataType::Struct(_) => with_children(layout, |_, field| inner(Step::Field, field)),
        DataType::Map(..) => with_children(layout, |_, entries| {
            with_children(entries.data_type(), |side, field| inner([Step::Keys, Step::Items][side.min(1)], field))
        }),
        _ => with_children(layout, |_, field| inner(Step::Items, field)),
    };
    declared.unwrap_or_else(|| layout.clone())
}

/// The layout of a declared type when no row shows one.
pub fn layout_of(declared: Type) -> DataType {
    use DataType::*;
    match declared {
        Type::Integer { signed, bits } => [[UInt8, UInt16, UInt32, UInt64], [Int8, Int16, Int32, Int64]]
            [usize::from(signed)][bits.ilog2() as usize - 3]
            .clone(),
        Type::Float { bits: 32 } => Float32,
        Type::Float { .. } | Type::Number => Float64,
        Type::Decimal(digits) => {
            digits.map_or(Decimal128(38, 0), |digits| Decimal128(digits.precision, digits.scale as i8))
        }
        Type::Boolean => Boolean,
        Type::Date => Date32,
        Type::Time => Time64(TimeUnit::Nanosecond),
        Type::Timestamp => Timestamp(TimeUnit::Microsecond, Some(stored::UTC.into())),
        Type::Duration => Duration(TimeUnit::Microsecond),
        Type::Binary => Binary,
        Type::String | Type::Any => Utf8,
        Type::List | Type::Struct | Type::Map => Null,
    }
}

/// Converts an array into a type that [`widen`] found. A value that does not fit is an error, never a null.
pub fn convert(array: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    match (array.data_type(), to) {
        (from, to) if from == to => Ok(array.clone()),
        (from, DataType::Utf8) if stored::contract_type(from) != Some(Type::String) => {
            Ok(Arc::new((0..array.len()).map(|at| values::text(array, at)).collect::<StringArray>()))
        }
        (DataType::Float32, DataType::Float64) => {
            let widened: arrow_array::Float64Array =
                array.as_primitive::<arrow_array::types::Float32Type>().unary(values::widen);
            Ok(Arc::new(widened))
        }
        _ => stored::cast(array, to),
    }
}

#[cfg(test)]
mod tests {
    use DataType::*;
    use arrow_array::Int64Array;

    use super::*;

    fn widest(layouts: &[DataType]) -> Option<DataType> {
        let mut known = None;
        layouts.iter().for_each(|layout| widen(&mut known, Some(layout.clone())));
        known
    }

    #[test]
    fn the_common_type_holds_both_in_either_order() {
        let list = |item| DataType::new_list(item, true);
        let cases = [
            (Int8, Int32, Int32),
            (UInt32, Int8, Int64),
            (UInt64, Int8, Utf8),
            (Null, Date32, Date32),
            (Decimal128(5, 2), Decimal128(6, 0), Decimal128(8, 2)),
            (Duration(TimeUnit::Millisecond), Duration(TimeUnit::Nanosecond), Duration(TimeUnit::Nanosecond)),
            (Timestamp(TimeUnit::Second, None), Timestamp(TimeUnit::Second, Some("UTC".into())), Utf8),
            (list(Int8), list(Int16), list(Int16)),
            (Utf8View, LargeUtf8, Utf8),
        ];
        for (one, other, both) in cases {
            assert_eq!(widest(&[one.clone(), other.clone()]), Some(both.clone()));
            assert_eq!(widest(&[other, one]), Some(both));
        }
    }

    #[test]
    fn a_value_that_does_not_fit_is_an_error_and_never_a_null() {
        let array: ArrayRef = Arc::new(Int64Array::from(vec![300]));
        assert!(convert(&array, &Int8).is_err());
        assert_eq!(convert(&array, &Utf8).unwrap().as_string::<i32>().value(0), "300");
    }
}
