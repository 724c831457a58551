//! What a manifest's partition values say about the rows of a file.

use std::sync::Arc;

use arrow_array::{ArrayRef, Int32Array, Int64Array};
use arrow_schema::{DataType, TimeUnit};
use chrono::{Days, Months, NaiveDate, NaiveDateTime, TimeDelta};
use iceberg::spec::{Literal, PrimitiveLiteral, Schema, TableMetadata, Transform};

use super::{Entry, schema};
use crate::data::tables::snapshot::{FilePartition, Period, Snapshot};

/// `table` has the columns of `schema`.
pub fn of(entry: &Entry, table: &Snapshot, schema: &Schema, metadata: &TableMetadata) -> Result<FilePartition, String> {
    let spec = metadata.partition_spec_by_id(entry.partition_spec).ok_or("a manifest has an unknown partition spec")?;
    let columns = schema.as_struct().fields();
    let mut partition = FilePartition::new(vec![None; columns.len()]);
    for (field, value) in spec.fields().iter().zip(entry.file.partition().iter()) {
        let Some(column) = columns.iter().position(|column| column.id == field.source_id) else { continue };
        if field.transform == Transform::Identity {
            partition.constants[column] = Some(schema::single_value(&columns[column], value)?);
        } else {
            partition.periods.extend(period(column, &table.columns[column].data_type, field.transform, value));
        }
    }
    Ok(partition)
}

/// A transform of time gives the number of whole years, months, days or hours since 1970.
fn period(column: usize, data_type: &DataType, transform: Transform, value: Option<&Literal>) -> Option<Period> {
    // Old writers were off by one for the times before 1970, so those periods are not relied on.
    let PrimitiveLiteral::Int(ordinal @ 1..) = value?.as_primitive_literal()? else { return None };
    let epoch: NaiveDateTime = NaiveDate::from_ymd_opt(1970, 1, 1)?.into();
    let start_of = |ordinal: u32| match transform {
        Transform::Year => epoch.checked_add_months(Months::new(ordinal.checked_mul(12)?)),
        Transform::Month => epoch.checked_add_months(Months::new(ordinal)),
        Transform::Day => epoch.checked_add_days(Days::new(ordinal.into())),
        Transform::Hour => epoch.checked_add_signed(TimeDelta::hours(ordinal.into())),
        _ => None,
    };
    let stored = |time: NaiveDateTime| {
        let elapsed = time - epoch;
        let ticks: ArrayRef = match data_type {
            DataType::Date32 => Arc::new(Int32Array::from(vec![i32::try_from(elapsed.num_days()).ok()?])),
            DataType::Timestamp(TimeUnit::Microsecond, _) => {
                Arc::new(Int64Array::from(vec![elapsed.num_microseconds()?]))
            }
            DataType::Timestamp(TimeUnit::Nanosecond, _) => {
                Arc::new(Int64Array::from(vec![elapsed.num_nanoseconds()?]))
            }
            _ => return None,
        };
        arrow_cast::cast(&ticks, data_type).ok()
    };
    let (start, end) = (start_of(ordinal.unsigned_abs())?, start_of(ordinal.unsigned_abs() + 1)?);
    Some(Period { column, first: stored(start)?, last: stored(end - TimeDelta::nanoseconds(1))? })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::values;

    fn ends(data_type: DataType, transform: Transform, ordinal: i32) -> Option<[String; 2]> {
        let period = period(0, &data_type, transform, Some(&Literal::int(ordinal)))?;
        Some([period.first, period.last].map(|end| values::text(&end, 0).unwrap()))
    }

    #[test]
    fn a_period_ends_one_tick_before_the_next() {
        assert_eq!(ends(DataType::Date32, Transform::Month, 25).unwrap(), ["1972-02-01", "1972-02-29"]);
        let hour = ends(DataType::Timestamp(TimeUnit::Microsecond, None), Transform::Hour, 25).unwrap();
        assert_eq!(hour, ["1970-01-02T01:00:00", "1970-01-02T01:59:59.999999"]);
    }

    #[test]
    fn other_partitions_are_no_periods() {
        for (transform, ordinal) in [(Transform::Bucket(4), 1), (Transform::Day, 0), (Transform::Year, i32::MAX)] {
            assert_eq!(ends(DataType::Date32, transform, ordinal), None);
        }
    }
}
