//! A table's column, as cvc reads it.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{DurationMicrosecondType, IntervalMonthDayNanoType};
use arrow_array::{Array, ArrayRef, make_array, new_null_array};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, IntervalUnit, TimeUnit};

use crate::data::binding::CastsTo;
use crate::data::typing::stored::cast;
use crate::interchange::sql::DUCKDB;

pub struct Column {
    pub name: String,
    /// The SQL that gives its values in the type `ty`.
    pub sql: String,
    pub ty: ColumnType,
    pub casts_to: CastsTo,
}

#[derive(Clone)]
pub enum ColumnType {
    Arrow(DataType),
    /// A decimal with any number of digits, as PostgreSQL's bare `numeric` is.
    AnyDecimal,
}

impl Column {
    /// A column whose type is the one that the driver gives it.
    pub(super) fn as_given(field: &Field) -> Self {
        let ty = ColumnType::Arrow(with_durations(field.data_type()));
        // Its quotes are those of standard SQL.
        Column { name: field.name().clone(), sql: DUCKDB.name(field.name()), ty, casts_to: CastsTo::Nothing }
    }
}

/// The type with a duration in place of each interval, at any depth.
fn with_durations(ty: &DataType) -> DataType {
    let inner = |field: &FieldRef| Arc::new(Field::clone(field).with_data_type(with_durations(field.data_type())));
    match ty {
        DataType::Interval(IntervalUnit::MonthDayNano) => DataType::Duration(TimeUnit::Microsecond),
        DataType::List(item) => DataType::List(inner(item)),
        DataType::LargeList(item) => DataType::LargeList(inner(item)),
        DataType::FixedSizeList(item, size) => DataType::FixedSizeList(inner(item), *size),
        DataType::Map(entries, sorted) => DataType::Map(inner(entries), *sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(inner).collect()),
        other => other.clone(),
    }
}

/// An array from a driver, in the type that its column was said to have.
pub(super) fn conform(array: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    match array.data_type() {
        from if from == to => Ok(array.clone()),
        _ if *to == DataType::Null => Ok(new_null_array(to, array.len())),
        DataType::Interval(IntervalUnit::MonthDayNano) => durations(array),
        from if with_durations(from) == *to => {
            let data = array.to_data();
            let child = |child: &arrow_data::ArrayData| {
                Ok(conform(&make_array(child.clone()), &with_durations(child.data_type()))?.to_data())
            };
            let children = data.child_data().iter().map(child).collect::<Result<_, ArrowError>>()?;
            Ok(make_array(data.into_builder().data_type(to.clone()).child_data(children).build()?))
        }
        _ => cast(array, to),
    }
}

/// A month has 30 days, as it has when a database compares intervals.
fn durations(intervals: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    const MICROS_IN_DAY: i128 = 86_400_000_000;
    let intervals = intervals.as_primitive::<IntervalMonthDayNanoType>();
    let durations = intervals.try_unary::<_, DurationMicrosecondType, _>(|interval| {
        let days = i128::from(interval.months) * 30 + i128::from(interval.days);
        i64::try_from(days * MICROS_IN_DAY + i128::from(interval.nanoseconds / 1000))
            .map_err(|_| ArrowError::CastError("an interval is too long to be a duration".into()))
    })?;
    Ok(Arc::new(durations))
}
