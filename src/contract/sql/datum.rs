//! One value of a contract's SQL. Its [`SqlType`] says what the value stands for.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use bigdecimal::BigDecimal;

use super::types::SqlType;
use crate::contract::Value;

/// Values of one type are ordered as SQL sorts them, with null last. Null equals null here, as it does in a group.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Datum<'a> {
    Boolean(bool),
    /// An integer, the digits of a decimal, the days of a date, a number of months, or else nanoseconds.
    Whole(i128),
    Float(Float),
    Text(Cow<'a, str>),
    Binary(Cow<'a, [u8]>),
    /// A list's elements, or a struct's fields.
    Items(Vec<Datum<'a>>),
    Null,
}

/// A float as databases order it: NaN equals itself and is the greatest, and 0.0 equals -0.0.
#[derive(Debug, Clone, Copy)]
pub struct Float(pub f64);

impl Ord for Float {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.partial_cmp(&other.0).unwrap_or_else(|| self.0.is_nan().cmp(&other.0.is_nan()))
    }
}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }

    /// Sorting asks only this, and is twice as fast without branches.
    #[inline]
    fn lt(&self, other: &Self) -> bool {
        (self.0 < other.0) | (other.0.is_nan() & !self.0.is_nan())
    }
}

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Float {}

impl Float {
    /// The same bits for all floats that are equal.
    pub fn canonical_bits(self) -> u64 {
        // Adding zero turns -0.0 into 0.0.
        if self.0.is_nan() { f64::NAN } else { self.0 + 0.0 }.to_bits()
    }
}

impl Hash for Float {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.canonical_bits().hash(state);
    }
}

impl<'a> Datum<'a> {
    pub fn float(number: f64) -> Self {
        Datum::Float(Float(number))
    }

    pub fn text(text: impl Into<Cow<'a, str>>) -> Self {
        Datum::Text(text.into())
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Datum::Null)
    }

    pub fn as_boolean(&self) -> Option<bool> {
        if let Datum::Boolean(flag) = self { Some(*flag) } else { None }
    }

    pub fn as_whole(&self) -> Option<i128> {
        if let Datum::Whole(number) = self { Some(*number) } else { None }
    }

    pub fn as_float(&self) -> Option<f64> {
        if let Datum::Float(number) = self { Some(number.0) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Datum::Text(text) = self { Some(text) } else { None }
    }

    pub fn into_owned(self) -> Datum<'static> {
        match self {
            Datum::Boolean(flag) => Datum::Boolean(flag),
            Datum::Whole(number) => Datum::Whole(number),
            Datum::Float(number) => Datum::Float(number),
            Datum::Text(text) => Datum::Text(text.into_owned().into()),
            Datum::Binary(bytes) => Datum::Binary(bytes.into_owned().into()),
            Datum::Items(items) => Datum::Items(items.into_iter().map(Datum::into_owned).collect()),
            Datum::Null => Datum::Null,
        }
    }

    /// The same value as the rest of cvc holds it. `None` for null, a list or a struct. Months are a plain number.
    pub fn to_value(&self, ty: &SqlType) -> Option<Value> {
        Some(match (self, ty) {
            (Datum::Null | Datum::Items(_), _) => return None,
            (Datum::Boolean(flag), _) => Value::Boolean(*flag),
            (Datum::Float(number), _) => Value::Float(number.0),
            (Datum::Text(text), _) => Value::Text(text.to_string()),
            (Datum::Binary(bytes), _) => Value::Binary(bytes.to_vec()),
            (Datum::Whole(days), SqlType::Date) => Value::Date((*days).try_into().ok()?),
            (Datum::Whole(nanos), SqlType::Time) => Value::Time((*nanos).try_into().ok()?),
            (Datum::Whole(nanos), SqlType::Timestamp(_)) => Value::Timestamp(*nanos),
            (Datum::Whole(nanos), SqlType::Interval) => Value::Duration(*nanos),
            (Datum::Whole(digits), _) => {
                Value::Exact(BigDecimal::new((*digits).into(), ty.scale().unwrap_or(0).into()))
            }
        })
    }

    /// The reverse of [`Self::to_value`]. `None` if the type cannot hold the value exactly.
    pub fn from_value(value: &Value, ty: &SqlType) -> Option<Datum<'static>> {
        Some(match (value, ty) {
            (Value::Boolean(flag), SqlType::Boolean) => Datum::Boolean(*flag),
            (Value::Float(number), SqlType::Float) => Datum::float(*number),
            (Value::Exact(number), SqlType::Float) => Datum::float(number.to_scientific_notation().parse().ok()?),
            (Value::Exact(number), _) => {
                let scaled = number.with_scale(ty.scale()?.into());
                if scaled != *number {
                    return None;
                }
                Datum::Whole(scaled.into_bigint_and_scale().0.try_into().ok()?)
            }
            (Value::Text(text), SqlType::Text | SqlType::Untyped) => Datum::text(text.clone()),
            (Value::Binary(bytes), SqlType::Binary) => Datum::Binary(bytes.clone().into()),
            (Value::Date(days), SqlType::Date) => Datum::Whole((*days).into()),
            (Value::Time(nanos), SqlType::Time) => Datum::Whole((*nanos).into()),
            (Value::Timestamp(nanos), SqlType::Timestamp(_)) | (Value::Duration(nanos), SqlType::Interval) => {
                Datum::Whole(*nanos)
            }
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_for_less_than_agrees_with_the_order_of_floats() {
        let floats = [f64::NEG_INFINITY, -1.5, -0.0, 0.0, 2.0, f64::INFINITY, f64::NAN, -f64::NAN].map(Float);
        for (one, other) in floats.iter().flat_map(|one| floats.iter().map(move |other| (one, other))) {
            assert_eq!(one < other, one.cmp(other).is_lt(), "{one:?} < {other:?}");
        }
    }
}
