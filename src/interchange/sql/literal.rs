//! Values as SQL constants.

use bigdecimal::BigDecimal;

use super::{Compiled, Dialect};
use crate::contract::Value;
use crate::contract::temporal::{SECOND, clock_of};

/// The digits that a decimal holds in DuckDB and Spark.
pub const MAX_DIGITS: i64 = 38;
/// The finest step of time in all three engines, in nanoseconds.
pub const MICROSECOND: i128 = 1_000;

impl Dialect {
    /// A timestamp comes out as a clock reading in UTC, which no session setting can move.
    pub fn literal(self, value: &Value) -> Compiled {
        if !is_whole_microseconds(value) {
            return Err(format!("{value} is finer than the microseconds of {self}"));
        }
        Ok(match value {
            Value::Boolean(flag) => flag.to_string(),
            Value::Exact(number) => self.exact(number)?,
            Value::Float(float) => self.float(*float),
            Value::Text(text) if self == Dialect::Postgres && text.contains('\0') => {
                return Err("PostgreSQL text cannot hold a NUL character".into());
            }
            Value::Text(text) => self.text(text),
            Value::Date(_) => format!("DATE '{value}'"),
            Value::Time(_) => format!("TIME '{value}'"),
            Value::Timestamp(nanos) => {
                let clock = clock_of(*nanos).ok_or(format!("{value} is out of range"))?;
                format!("{} '{clock}'", self.clock_type())
            }
            Value::Duration(nanos) => {
                let seconds = (BigDecimal::from(*nanos) / BigDecimal::from(SECOND)).normalized().to_plain_string();
                match self {
                    _ if i64::try_from(nanos / MICROSECOND).is_err() => return Err(format!("{value} is out of range")),
                    Dialect::Duckdb => format!("to_microseconds({})", nanos / MICROSECOND),
                    Dialect::Postgres => format!("INTERVAL '{seconds} seconds'"),
                    Dialect::Spark => format!("INTERVAL '{seconds}' SECOND"),
                }
            }
            Value::Binary(bytes) => {
                let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
                self.pick(format!("unhex('{hex}')"), format!("decode('{hex}', 'hex')"), format!("X'{hex}'"))
            }
            Value::Nested(_) => return Err("a list, struct or map cannot be written as a SQL constant".into()),
        })
    }

    /// The type of a timestamp that has no zone.
    pub fn clock_type(self) -> &'static str {
        self.pick("TIMESTAMP", "TIMESTAMP", "TIMESTAMP_NTZ")
    }

    pub fn exact(self, number: &BigDecimal) -> Compiled {
        let number = number.normalized();
        let scale = number.fractional_digit_count();
        let whole_digits = (number.digits() as i64 - scale).max(1);
        if self != Dialect::Postgres && whole_digits + scale.max(0) > MAX_DIGITS {
            return Err(format!("{} has more digits than a decimal in {self}", Value::Exact(number)));
        }
        Ok(number.to_plain_string())
    }

    /// Read from text, because the way through a decimal does not always reach the nearest double.
    pub fn float(self, float: f64) -> String {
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
