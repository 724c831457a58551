//! The newest value of a batch's freshness column.

use arrow_array::Array;
use arrow_schema::DataType;

use super::view::View;
use crate::contract::checklist::SlotId;
use crate::contract::temporal::{DAY, SECOND};
use crate::contract::{Type, Value};
use crate::data::typing::stored;
use crate::data::values;

/// The latest instant that is not after `now`, and the number that are. A date is its first moment.
pub fn newest(view: &View, slot: SlotId, now: i128) -> (Option<i128>, u64) {
    let Some(values) = &view.slots[slot] else { return (None, 0) };
    let (array, present, zone) = (&values.array, values.present(), view.file.list.slots[slot].zone);
    let (tick, limit) = match array.data_type() {
        DataType::Timestamp(unit, _) => (stored::nanos_in(*unit), now),
        DataType::Date32 => (DAY, now + i128::from(zone.offset_at(now).unwrap_or(0)) * SECOND),
        _ => (1, now),
    };
    let (mut newest, mut future, limit) = (None, 0, limit.div_euclid(tick));
    let mut see = |at: usize, ticks: i128| match present.as_ref().is_none_or(|present| present.value(at)) {
        true if ticks > limit => future += 1,
        true => newest = newest.max(Some(ticks)),
        false => {}
    };
    if !values::each_tick(array, &mut see) {
        for at in 0..array.len() {
            if let Some(Value::Timestamp(nanos)) = values::declared_value(array, at, Type::Timestamp) {
                see(at, nanos);
            }
        }
    }
    (newest.map(|ticks| if tick == DAY { zone.to_utc_leniently(ticks * DAY) } else { ticks * tick }), future)
}
