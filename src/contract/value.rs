//! Single values, read from text by a column's type. The readers of data agree with these by test.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use bigdecimal::BigDecimal;

use super::diagnostics::Invalid;
use super::types::{Digits, Type};
use super::zone::Zone;
use super::{duration, temporal};

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    Boolean(bool),
    /// An integer, a decimal or a finite `number`, exactly.
    Exact(BigDecimal),
    /// A float of either width, or a `number` that is NaN or infinite.
    Float(f64),
    Text(String),
    /// Days since 1970-01-01.
    Date(i32),
    /// Nanoseconds since midnight.
    Time(i64),
    /// Nanoseconds since 1970-01-01T00:00Z.
    Timestamp(i128),
    /// Nanoseconds.
    Duration(i128),
    Binary(Vec<u8>),
    /// A list, struct or map.
    Nested(serde_json::Value),
}

impl Value {
    /// Reads the canonical spellings of `ty`. `None` if that would lose information.
    pub fn parse(text: &str, ty: Type, zone: Zone) -> Option<Value> {
        let trimmed = text.trim_ascii();
        Some(match ty {
            Type::Any | Type::String => Value::Text(text.into()),
            Type::Binary => Value::Binary(text.into()),
            Type::Boolean => Value::Boolean(parse_boolean(trimmed)?),
            Type::Integer { .. } | Type::Decimal(_) => {
                Value::Exact(parse_exact(trimmed).filter(|number| fits(number, ty))?)
            }
            Type::Float { bits } => Value::Float(parse_float(trimmed, bits)?),
            Type::Number => match parse_exact(trimmed) {
                Some(number) => Value::Exact(number),
                None => Value::Float(parse_float(trimmed, 64).filter(|float| !float.is_finite())?),
            },
            Type::Date => Value::Date(temporal::parse_date(trimmed.as_bytes())?),
            Type::Time => Value::Time(temporal::parse_any_time(trimmed, zone)?),
            Type::Timestamp => Value::Timestamp(temporal::parse_any_timestamp(trimmed, zone)?),
            Type::Duration => Value::Duration(duration::parse(trimmed)?),
            Type::List => Value::Nested(serde_json::from_str(text).ok().filter(serde_json::Value::is_array)?),
            Type::Struct | Type::Map => {
                Value::Nested(serde_json::from_str(text).ok().filter(serde_json::Value::is_object)?)
            }
        })
    }

    /// `None` for NaN, and for values that have no order between them.
    pub fn compare(&self, other: &Value) -> Option<Ordering> {
        match (self, other) {
            (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
            (Value::Float(a), Value::Exact(_)) if !a.is_finite() => a.partial_cmp(&0.0),
            (Value::Exact(_), Value::Float(_)) => other.compare(self).map(Ordering::reverse),
            (Value::Float(_) | Value::Exact(_), Value::Exact(b)) => Some(self.as_exact()?.cmp(b)),
            (Value::Date(a), Value::Date(b)) => Some(a.cmp(b)),
            (Value::Time(a), Value::Time(b)) => Some(a.cmp(b)),
            (Value::Timestamp(a), Value::Timestamp(b)) | (Value::Duration(a), Value::Duration(b)) => Some(a.cmp(b)),
            _ => (self == other).then_some(Ordering::Equal),
        }
    }

    /// A finite number or a point in time, on one exact scale: days for a date, else nanoseconds.
    /// A float counts as its shortest decimal, so that 0.1 is one tenth.
    pub fn as_exact(&self) -> Option<BigDecimal> {
        match self {
            Value::Exact(number) => Some(number.clone()),
            Value::Float(float) => parse_exact(&format!("{float:e}")),
            Value::Date(days) => Some((*days).into()),
            Value::Time(nanos) => Some((*nanos).into()),
            Value::Timestamp(nanos) | Value::Duration(nanos) => Some((*nanos).into()),
            _ => None,
        }
    }

    pub fn is_nan(&self) -> bool {
        matches!(self, Value::Float(float) if float.is_nan())
    }
}

/// The canonical text, which [`Value::parse`] reads back (binary only where it is UTF-8).
impl fmt::Display for Value {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Boolean(flag) => write!(out, "{flag}"),
            Value::Exact(number) if number.fractional_digit_count().abs() > 40 => {
                out.write_str(&number.to_scientific_notation())
            }
            Value::Exact(number) => out.write_str(&number.to_plain_string()),
            Value::Float(float) => write!(out, "{float:?}"),
            Value::Text(text) => out.write_str(text),
            Value::Date(days) => temporal::write_date(out, i64::from(*days)),
            Value::Time(nanos) => temporal::write_time(out, *nanos),
            Value::Timestamp(nanos) => temporal::write_timestamp(out, *nanos),
            Value::Duration(nanos) => out.write_str(&duration::display(*nanos)),
            Value::Binary(bytes) => match std::str::from_utf8(bytes) {
                Ok(text) => out.write_str(text),
                Err(_) => write!(out, "{}", bytes.escape_ascii()),
            },
            Value::Nested(json) => write!(out, "{json}"),
        }
    }
}

pub fn parse_boolean(text: &str) -> Option<bool> {
    let among = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if among(["true", "t", "1", "yes", "y"]) {
        Some(true)
    } else {
        among(["false", "f", "0", "no", "n"]).then_some(false)
    }
}

/// Reads digits with an optional sign, point and exponent, within a size that keeps arithmetic cheap.
pub fn parse_exact(text: &str) -> Option<BigDecimal> {
    let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
    let unsigned = mantissa.strip_prefix(['+', '-']).unwrap_or(mantissa);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let plain = (1..=1000).contains(&(whole.len() + fraction.len()))
        && whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit());
    let exponent: i64 = exponent.parse().ok().filter(|exponent| plain && (-1000..=1000).contains(exponent))?;
    let digits = num_bigint::BigInt::from_str(&format!("{whole}{fraction}")).ok()?;
    Some(BigDecimal::new(if mantissa.starts_with('-') { -digits } else { digits }, fraction.len() as i64 - exponent))
}

/// A float is checked as it is written. Its width only limits its size, so no digit is rounded away.
pub fn parse_float(text: &str, bits: u8) -> Option<f64> {
    let float: f64 = text.parse().ok()?;
    let spelt_out = !text.bytes().any(|byte| byte.is_ascii_digit());
    let overflows = if bits == 32 { (float as f32).is_infinite() } else { float.is_infinite() };
    let underflows = float == 0.0
        && text.bytes().take_while(|byte| !matches!(byte, b'e' | b'E')).any(|byte| matches!(byte, b'1'..=b'9'));
    (spelt_out || !(overflows || underflows)).then_some(float)
}

/// Whether an integer or decimal type has room for every digit of `number`.
pub fn fits(number: &BigDecimal, ty: Type) -> bool {
    if let Some((least, greatest)) = ty.integer_range() {
        return number.is_integer() && (BigDecimal::from(least)..=BigDecimal::from(greatest)).contains(number);
    }
    let Type::Decimal(Some(Digits { precision, scale })) = ty else { return true };
    number.with_scale(scale.into()) == *number
        && number.abs() < BigDecimal::new(1.into(), i64::from(scale) - i64::from(precision))
}

/// A value in a contract, with the text that its author wrote. Two are equal if their values are.
#[derive(Debug, Clone)]
pub struct Literal {
    pub value: Value,
    pub text: String,
}

impl PartialEq for Literal {
    fn eq(&self, other: &Self) -> bool {
        self.value.compare(&other.value) == Some(Ordering::Equal) || (self.value.is_nan() && other.value.is_nan())
    }
}

impl Literal {
    /// An enum member or a default, which must be a value of the type.
    pub fn member(text: &str, ty: Type, zone: Zone) -> Result<Literal, Invalid> {
        let spelt = match text.to_ascii_lowercase().as_str() {
            special @ (".inf" | "+.inf" | "-.inf" | ".nan") if ty.is_numeric() => special.replace('.', ""),
            _ if ty.is_numeric() => text.replace('_', ""),
            _ => text.to_owned(),
        };
        let value = Value::parse(&spelt, ty, zone)
            .ok_or_else(|| Invalid::new(format!("`{text}` is not a value of type {ty}"), example_of(ty)))?;
        Ok(Literal { value, text: spelt })
    }

    /// A bound or a step, which may lie outside the type or between its values.
    pub fn bound(text: &str, ty: Type, zone: Zone) -> Result<Literal, Invalid> {
        let wide = match ty {
            Type::Integer { .. } | Type::Decimal(_) => Type::Decimal(None),
            Type::Float { .. } => Type::FLOAT64,
            other => other,
        };
        let literal = Literal::member(text, wide, zone).ok().filter(|literal| !literal.value.is_nan());
        literal.ok_or_else(|| Invalid::new(format!("`{text}` is not a bound for type {ty}"), example_of(ty)))
    }
}

/// The help for a literal that is not of its type.
fn example_of(ty: Type) -> String {
    match (ty, ty.integer_range()) {
        (_, Some((least, greatest))) => format!("write a whole number from {least} to {greatest}"),
        (Type::Boolean, _) => "write true or false".into(),
        (Type::Date, _) => "write a date such as 2026-03-01".into(),
        (Type::Time, _) => "write a time such as 17:30:00".into(),
        (Type::Timestamp, _) => "write a timestamp such as 2026-03-01T17:30:00Z".into(),
        (Type::Duration, _) => "write a duration such as 90m, 2 days or PT1H30M".into(),
        (Type::List, _) => "write a list".into(),
        (Type::Struct | Type::Map, _) => "write a map".into(),
        _ => format!("write a number that fits {ty}, with a point for decimals and no thousands separator"),
    }
}
