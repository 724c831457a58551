//! A quick hash of each value of a slot, which is the same for equal values. Unequal ones may share it, so it can only
//! rule a repeat out. That spares nearly every list the slow comparison of its items' identities.

use std::hash::{BuildHasher, Hash};

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;
use foldhash::fast::FixedState;

use crate::contract::Type;
use crate::contract::checklist::SlotId;
use crate::contract::sql::Float;
use crate::data::values;
use crate::engine::local::view::View;

fn hash(value: impl Hash) -> u64 {
    FixedState::default().hash_one(value)
}

/// What can be spelt in several ways, as untyped JSON can, adds nothing to the hash.
pub fn fingerprints(view: &View, slot: SlotId, array: &ArrayRef) -> Vec<u64> {
    let slots = &view.file.list.slots;
    let is_string = slots[slot].column.domain.ty == Type::String;
    let of_float = |float: f64| hash(Float(float));
    let mut hashes = match array.data_type() {
        DataType::Float64 => {
            array.as_primitive::<Float64Type>().values().iter().map(|float| of_float(*float)).collect()
        }
        DataType::Float32 => {
            array.as_primitive::<Float32Type>().values().iter().map(|float| of_float((*float).into())).collect()
        }
        DataType::Utf8View if is_string => array.as_string_view().iter().map(hash).collect(),
        DataType::Utf8 if is_string => array.as_string::<i32>().iter().map(hash).collect(),
        DataType::Dictionary(..) if !array.as_any_dictionary().values().is_empty() => {
            let of_values = fingerprints(view, slot, array.as_any_dictionary().values());
            array.as_any_dictionary().normalized_keys().into_iter().map(|key| of_values[key]).collect()
        }
        DataType::Struct(_) => {
            let mut hashes = vec![0; array.len()];
            for &child in &slots[slot].children {
                let Some(field) = &view.slots[child] else { continue };
                let of_field = fingerprints(view, child, &field.array);
                hashes.iter_mut().zip(of_field).for_each(|(so_far, next)| *so_far = hash((*so_far, next)));
            }
            hashes
        }
        _ => {
            let mut hashes = vec![0; array.len()];
            values::each_tick(array, |position, tick| hashes[position] = hash(tick));
            hashes
        }
    };
    if let Some(nulls) = array.logical_nulls() {
        (!nulls.inner()).set_indices().for_each(|position| hashes[position] = 0);
    }
    hashes
}
