//! Values as SQL constants.

use bigdecimal::BigDecimal;

use super::{Compiled, SqlDialect};
use crate::contract::Value;
use crate::contract::temporal::clock_of;

/// The digits that a decimal holds in an engine that bounds them.
pub const MAX_DIGITS: i64 = 38;
/// The finest step of time in every engine, in nanoseconds.
pub const MICROSECOND: i128 = 1_000;

impl dyn SqlDialect {
    /// A timestamp comes out as a clock reading in UTC, which no session setting can move.
    pub fn literal(&self, value: &Value) -> Compiled {
        if !is_whole_microseconds(value) {
            return Err(format!("{value} is finer than the microseconds of {self}"));
        }
        Ok(match value {
            Value::Boolean(flag) => flag.to_string(),
            Value::Exact(number) => self.exact(number)?,
            Value::Float(float) => self.float(*float),
            Value::Text(text) if !self.features().text_holds_nul && text.contains('\0') => {
                return Err(format!("{self} text cannot hold a NUL character"));
            }
            Value::Text(text) => self.text(text),
            Value::Date(_) => format!("DATE '{value}'"),
            Value::Time(_) => format!("TIME '{value}'"),
            Value::Timestamp(nanos) => {
                let clock = clock_of(*nanos).ok_or(format!("{value} is out of range"))?;
                format!("{} '{clock}'", self.types().clock)
            }
            Value::Duration(nanos) => {
                let microseconds = i64::try_from(nanos / MICROSECOND);
                self.duration(microseconds.map_err(|_| format!("{value} is out of range"))?)
            }
            Value::Binary(bytes) => self.binary(&bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>()),
            Value::Nested(_) => return Err("a list, struct or map cannot be written as a SQL constant".into()),
        })
    }

    pub fn exact(&self, number: &BigDecimal) -> Compiled {
        let number = number.normalized();
        let scale = number.fractional_digit_count();
        let whole_digits = (number.digits() as i64 - scale).max(1);
        if !self.features().unbounded_decimals && whole_digits + scale.max(0) > MAX_DIGITS {
            return Err(format!("{} has more digits than a decimal in {self}", Value::Exact(number)));
        }
        Ok(number.to_plain_string())
    }

    /// Read from text, because the way through a decimal does not always reach the nearest double.
    pub fn float(&self, float: f64) -> String {
        match float {
            _ if float.fract() == 0.0 && float.abs() < 1e9 => format!("{}", float as i64),
            f64::INFINITY => self.cast_to_double("'Infinity'"),
            f64::NEG_INFINITY => self.cast_to_double("'-Infinity'"),
            _ => self.cast_to_double(&format!("'{float:?}'")),
        }
    }
}

pub fn is_whole_microseconds(value: &Value) -> bool {
    match value {
        Value::Time(nanos) => i128::from(*nanos) % MICROSECOND == 0,
        Value::Timestamp(nanos) | Value::Duration(nanos) => nanos % MICROSECOND == 0,
        _ => true,
    }
}

/// Microseconds as a decimal number of seconds.
pub fn in_seconds(microseconds: i64) -> String {
    BigDecimal::new(microseconds.into(), 6).normalized().to_plain_string()
}
