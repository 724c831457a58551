//! The second pass: what one column's values are like, in constant memory.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::personal;
use crate::contract::{StringFormat, Type, Value};
use crate::data::typing::stored;
use crate::data::values;

/// More distinct strings than this are no enum.
const MOST_MEMBERS: usize = 12;

/// How many values are tried against the shapes of personal data.
const SAMPLE: u64 = 1000;

pub struct Profile {
    ty: Type,
    /// Cells that are neither null nor NaN.
    pub values: u64,
    pub range: Option<(Value, Value)>,
    pub lengths: Option<(usize, usize)>,
    /// Each string with its count, while there are few.
    pub members: Option<BTreeMap<String, u64>>,
    pub has_email: bool,
    pub all_uuids: bool,
    sampled: u64,
    personal_shapes: u64,
}

impl Profile {
    pub fn new(ty: Type) -> Self {
        let is_text = ty == Type::String;
        let members = is_text.then(BTreeMap::new);
        Profile {
            ty,
            values: 0,
            range: None,
            lengths: None,
            members,
            has_email: false,
            all_uuids: is_text,
            sampled: 0,
            personal_shapes: 0,
        }
    }

    pub fn looks_personal(&self) -> bool {
        // One number in ten has a card's check digit by chance.
        let is_enough = if self.ty == Type::String {
            self.personal_shapes * 2 > self.sampled
        } else {
            self.personal_shapes == self.sampled
        };
        self.has_email || self.personal_shapes > 0 && is_enough
    }

    pub fn see(&mut self, array: &ArrayRef) {
        let nulls = array.logical_nulls();
        let present = || (0..array.len()).filter(|&at| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at)));
        self.values += (array.len() - array.logical_null_count()) as u64;
        let as_type = |to: &DataType| stored::cast(array, to).ok();
        match array.data_type() {
            DataType::Float32 | DataType::Float64 => {
                let Some(floats) = as_type(&DataType::Float64) else { return };
                let floats = floats.as_primitive::<Float64Type>().values();
                self.values -= present().filter(|&at| floats[at].is_nan()).count() as u64;
                self.widen_range(array, present().filter(|&at| !floats[at].is_nan()), |a, b| {
                    floats[*a].total_cmp(&floats[*b])
                });
            }
            _ if self.ty.is_ordered() => {
                let mut ticks = Vec::with_capacity(array.len());
                if values::each_tick(array, |_, tick| ticks.push(tick)) {
                    self.widen_range(array, present(), |a, b| ticks[*a].cmp(&ticks[*b]));
                } else {
                    let is_nan =
                        |at: &usize| values::declared_value(array, *at, self.ty).is_some_and(|value| value.is_nan());
                    self.values -= present().filter(is_nan).count() as u64;
                }
                for at in present()
                    .take_while(|_| self.ty.integer_range().is_some())
                    .take((SAMPLE - self.sampled) as usize)
                    .collect::<Vec<_>>()
                {
                    self.sampled += 1;
                    self.personal_shapes +=
                        u64::from(ticks.get(at).is_some_and(|tick| personal::is_card_number(&tick.to_string())));
                }
            }
            _ if self.ty == Type::String => {
                let Some(strings) = as_type(&DataType::Utf8View) else { return };
                strings.as_string_view().iter().flatten().for_each(|text| self.see_string(text));
            }
            _ => {
                let mut texts =
                    present().take((SAMPLE - self.sampled) as usize).filter_map(|at| values::text(array, at));
                self.has_email |= self.ty != Type::Binary && texts.any(|text| personal::has_email(&text));
                self.sampled = SAMPLE.min(self.sampled + array.len() as u64);
            }
        }
    }

    fn widen_range(
        &mut self,
        array: &ArrayRef,
        rows: impl Iterator<Item = usize> + Clone,
        order: impl Fn(&usize, &usize) -> Ordering,
    ) {
        let ends = [rows.clone().min_by(&order), rows.max_by(&order)];
        for value in ends.into_iter().filter_map(|at| values::value(array, at?)) {
            let (least, most) = self.range.get_or_insert_with(|| (value.clone(), value.clone()));
            if value.compare(least) == Some(Ordering::Less) {
                *least = value;
            } else if value.compare(most) == Some(Ordering::Greater) {
                *most = value;
            }
        }
    }

    fn see_string(&mut self, text: &str) {
        let length = text.chars().count();
        self.lengths =
            Some(self.lengths.map_or((length, length), |(least, most)| (least.min(length), most.max(length))));
        self.has_email = self.has_email || personal::has_email(text);
        self.all_uuids = self.all_uuids && StringFormat::Uuid.matches(text);
        if self.sampled < SAMPLE && !text.is_empty() {
            self.sampled += 1;
            self.personal_shapes += u64::from(personal::looks_personal(text));
        }
        let Some(members) = &mut self.members else { return };
        match members.get_mut(text) {
            Some(count) => *count += 1,
            None if length > 40 => self.members = None,
            None => _ = members.insert(text.into(), 1),
        }
        self.members.take_if(|members| members.len() > MOST_MEMBERS);
    }
}
