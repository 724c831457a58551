//! A batch's keys as records, grouped by partition. Equal values give equal records from any layout.

use std::hash::BuildHasher;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type, Int32Type};
use arrow_array::{Array, ArrayRef};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;
use foldhash::quality::RandomState;

use super::identity::canonical;
use crate::contract::{Type, Value};
use crate::data::typing::stored;
use crate::data::values;

/// Partitions below this number hold short records: a key packed into 8 bytes, then its position in 4.
/// As many more hold long records: a length and a position in 4 bytes each, then the key.
pub const SHORT_PARTITIONS: usize = 256;
pub const SHORT_RECORD: usize = 12;
pub const LONG_HEADER: usize = 8;

#[derive(Default)]
pub struct Records {
    pub bytes: Vec<u8>,
    /// Each partition that has records, and where they end.
    pub ends: Vec<(u16, u32)>,
}

impl Records {
    pub fn partition(&self, partition: usize) -> &[u8] {
        // A full batch has records in every partition of one kind, so a search is seldom needed.
        let likely = Some(partition % SHORT_PARTITIONS)
            .filter(|&at| self.ends.get(at).is_some_and(|end| usize::from(end.0) == partition));
        let Some(found) = likely.or_else(|| self.ends.binary_search_by_key(&(partition as u16), |end| end.0).ok())
        else {
            return &[];
        };
        &self.bytes[found.checked_sub(1).map_or(0, |before| self.ends[before].1 as usize)..self.ends[found].1 as usize]
    }
}

/// Encodes the keys at the `present` positions. `with_nulls` makes null a value like any other.
/// It gives `None` if the records would not fit 32-bit offsets.
pub fn encode(
    columns: &[(&ArrayRef, Type)],
    present: Option<&BooleanBuffer>,
    with_nulls: bool,
    hasher: &RandomState,
) -> Option<Records> {
    let length = columns[0].0.len();
    let (packed, too_wide) = if with_nulls { Default::default() } else { pack(columns, length) };
    let nulls: Vec<_> =
        columns.iter().map(|(array, _)| if with_nulls { array.logical_nulls() } else { None }).collect();
    let is_present = |at: &usize| present.is_none_or(|present| present.value(*at));
    let is_short = |at: &usize| !packed.is_empty() && too_wide.get(*at) != Some(&true);
    let short_partition = |key: u64| (key.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize;

    let mut sizes = [0usize; 2 * SHORT_PARTITIONS];
    let all_short = present.is_none() && too_wide.is_empty() && !packed.is_empty();
    let (mut long_keys, mut long) = (Vec::new(), Vec::new());
    if all_short {
        packed.iter().for_each(|key| sizes[short_partition(*key)] += SHORT_RECORD);
    } else {
        for at in (0..length).filter(is_present) {
            if is_short(&at) {
                sizes[short_partition(packed[at])] += SHORT_RECORD;
                continue;
            }
            let start = long_keys.len();
            for (index, (array, ty)) in columns.iter().enumerate() {
                let is_null = nulls[index].as_ref().is_some_and(|nulls| nulls.is_null(at));
                if with_nulls {
                    long_keys.push(is_null.into());
                }
                if !is_null {
                    append(array, *ty, at, index + 1 < columns.len(), &mut long_keys);
                }
            }
            let partition = SHORT_PARTITIONS + hasher.hash_one(&long_keys[start..]) as u8 as usize;
            sizes[partition] += LONG_HEADER + long_keys.len() - start;
            long.push((partition, at, start..long_keys.len()));
        }
    }

    let (mut records, mut next, mut total) = (Records::default(), [0usize; 2 * SHORT_PARTITIONS], 0);
    for (partition, size) in sizes.into_iter().enumerate().filter(|(_, size)| *size > 0) {
        next[partition] = total;
        total += size;
        records.ends.push((partition as u16, u32::try_from(total).ok()?));
    }
    records.bytes = vec![0; total];
    for (at, key) in packed.iter().enumerate().filter(|(at, _)| all_short || (is_present(at) && is_short(at))) {
        let cursor = &mut next[short_partition(*key)];
        let record = &mut records.bytes[*cursor..*cursor + SHORT_RECORD];
        record[..8].copy_from_slice(&key.to_le_bytes());
        record[8..].copy_from_slice(&(at as u32).to_le_bytes());
        *cursor += SHORT_RECORD;
    }
    for (partition, at, key) in long {
        let record = &mut records.bytes[next[partition]..next[partition] + LONG_HEADER + key.len()];
        record[..4].copy_from_slice(&(key.len() as u32).to_le_bytes());
        record[4..LONG_HEADER].copy_from_slice(&(at as u32).to_le_bytes());
        record[LONG_HEADER..].copy_from_slice(&long_keys[key]);
        next[partition] += record.len();
    }
    Some(records)
}

/// Packs each key into 64 bits, which integers and dates share equally. The second result flags the keys that need more; whether
/// a key does depends on its value alone, so equal keys always take the same form.
fn pack(columns: &[(&ArrayRef, Type)], length: usize) -> (Vec<u64>, Vec<bool>) {
    if let [(array, Type::Float { .. })] = columns {
        let bits = |float: f64| if float.is_nan() { u64::MAX } else { (float + 0.0).to_bits() };
        let widened = |at: usize| if let Some(Value::Float(float)) = values::value(array, at) { float } else { 0.0 };
        let wide = array.as_primitive_opt::<Float64Type>();
        return (
            (0..length).map(|at| bits(wide.map_or_else(|| widened(at), |floats| floats.value(at)))).collect(),
            Vec::new(),
        );
    }
    if columns.len() > 4 || !columns.iter().all(|(_, ty)| matches!(ty, Type::Integer { .. } | Type::Date)) {
        return (Vec::new(), Vec::new());
    }
    let (bits, mut packed) = (64 / columns.len() as u32, vec![0u64; length]);
    // One column's values all come from one declared type, so its 64 bits tell them apart.
    let excess = |tick: i128| (tick as u64).checked_shr(bits).unwrap_or(0);
    let mut any_excess = 0;
    for (index, (array, _)) in columns.iter().enumerate() {
        let packed = &mut packed[..length];
        values::each_tick(array, |at, tick| {
            packed[at] |= (tick as u64) << (index as u32 * bits);
            any_excess |= excess(tick);
        });
    }
    if any_excess == 0 {
        return (packed, Vec::new());
    }
    let mut too_wide = vec![false; length];
    for (array, _) in columns {
        values::each_tick(array, |at, tick| too_wide[at] |= excess(tick) != 0);
    }
    (packed, too_wide)
}

/// Appends one column's part of a long key. A part that others follow carries its length, so that `ab`, `c` is not `a`, `bc`.
fn append(array: &ArrayRef, ty: Type, at: usize, more_follow: bool, out: &mut Vec<u8>) {
    let mut bytes = |bytes: &[u8]| {
        if more_follow {
            append_number(bytes.len() as i128, out);
        }
        out.extend_from_slice(bytes);
    };
    let has_ticks = matches!(ty, Type::Integer { .. } | Type::Date | Type::Time | Type::Timestamp | Type::Duration);
    match array.data_type() {
        DataType::Utf8View if ty == Type::String => bytes(array.as_string_view().value(at).as_bytes()),
        DataType::BinaryView => bytes(array.as_binary_view().value(at)),
        DataType::Dictionary(..) => {
            let dictionary = array.as_dictionary::<Int32Type>();
            bytes(dictionary.values().as_string::<i32>().value(dictionary.keys().value(at) as usize).as_bytes());
        }
        DataType::Timestamp(unit, _) | DataType::Duration(unit) if has_ticks => {
            append_number(values::ticks(array, at).unwrap_or(0) * stored::nanos_in(*unit), out)
        }
        DataType::Utf8View if has_ticks => match values::declared_value(array, at, ty) {
            Some(Value::Timestamp(nanos) | Value::Duration(nanos)) => append_number(nanos, out),
            other => bytes(other.as_ref().map(canonical).unwrap_or_default().as_bytes()),
        },
        _ if has_ticks => append_number(values::ticks(array, at).unwrap_or(0), out),
        _ => bytes(values::declared_value(array, at, ty).as_ref().map(canonical).unwrap_or_default().as_bytes()),
    }
}

/// Appends a number as a zigzag varint.
fn append_number(number: i128, out: &mut Vec<u8>) {
    let mut rest = ((number << 1) ^ (number >> 127)) as u128;
    while rest >= 0x80 {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{Int8Array, Int64Array, StringViewArray};

    use super::*;

    const INT64: Type = Type::Integer { signed: true, bits: 64 };

    #[test]
    fn an_integer_has_one_record_in_any_width() {
        let hasher = RandomState::default();
        let records = |array: ArrayRef| encode(&[(&array, INT64)], None, false, &hasher).unwrap().bytes;
        assert_eq!(records(Arc::new(Int8Array::from(vec![-7]))), records(Arc::new(Int64Array::from(vec![-7]))));
    }

    #[test]
    fn only_keys_that_need_more_bits_are_long() {
        let (left, right): (ArrayRef, ArrayRef) =
            (Arc::new(Int64Array::from(vec![1, 1 << 32, -1])), Arc::new(Int64Array::from(vec![2, 0, 0])));
        let (packed, too_wide) = pack(&[(&left, INT64), (&right, INT64)], 3);
        assert_eq!((packed[0], too_wide), (2 << 32 | 1, vec![false, true, true]));
    }

    #[test]
    fn each_present_key_is_in_exactly_one_partition() {
        let keys: ArrayRef = Arc::new(StringViewArray::from_iter_values((100..1000).map(|key| key.to_string())));
        let even = BooleanBuffer::collect_bool(900, |at| at % 2 == 0);
        let records = encode(&[(&keys, Type::String)], Some(&even), false, &RandomState::default()).unwrap();
        let bytes: usize = (0..2 * SHORT_PARTITIONS).map(|partition| records.partition(partition).len()).sum();
        assert_eq!(bytes, 450 * (LONG_HEADER + 3));
    }
}
