//! Constants, intervals and casts.

use std::sync::LazyLock;

use regex::Regex;
use sqlparser::ast::{self, DataType};

use super::coerce::{self, cast};
use super::{Binder, Bound, boolean, constant_text, null, operators, text};
use crate::contract::sql::evaluate::time::{months_in, nanos_in};
use crate::contract::sql::{Datum, Expr, Function, MAX_DIGITS, Problem, SqlSpan, SqlType, TimeUnit};
use crate::contract::temporal::parse_timestamp;
use crate::contract::value::parse_exact;
use crate::contract::{Digits, Type, Zone, duration};

/// A number with an exponent, or with more than 38 digits, is a float. Any other is exact.
pub fn number(written: &str) -> Option<Expr> {
    let written = written.replace('_', "");
    let exact = parse_exact(&written)?;
    let (digits, places) = exact.as_bigint_and_scale();
    let fits = !written.contains(['e', 'E']) && exact.digits() <= MAX_DIGITS.into() && places <= MAX_DIGITS.into();
    if !fits {
        return Some(Expr::literal(Datum::float(written.parse().ok()?), SqlType::Float));
    }
    let ty = if written.contains('.') { SqlType::Decimal { scale: places.try_into().ok()? } } else { SqlType::Integer };
    Some(Expr::literal(Datum::Whole(digits.into_owned().try_into().ok()?), ty))
}

/// The months and the nanoseconds of text such as `1 month 2 days` or `1 day 02:30:00`.
pub fn interval_parts(written: &str) -> Option<(i128, i128)> {
    static PART: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"^[\s,]*([+-]?)\s*(?:(\d+:[\d:.]+)|([\d.]+)\s*([A-Za-z]+))").ok());
    let (mut rest, mut months, mut nanos) = (written.trim(), 0i128, 0i128);
    while !rest.is_empty() {
        let Some(part) = PART.as_ref()?.captures(rest) else { return duration::parse(written).map(|nanos| (0, nanos)) };
        let sign = if &part[1] == "-" { -1 } else { 1 };
        if let Some(clock) = part.get(2).map(|clock| clock.as_str()) {
            let seconds = if clock.matches(':').count() == 1 { ":00" } else { "" };
            nanos = nanos.checked_add(sign * duration::parse(&format!("{clock}{seconds}"))?)?;
        } else if let Some(length) = months_in(TimeUnit::named(&part[4])?) {
            months += sign * i128::from(part[3].parse::<u32>().ok()?) * length;
        } else {
            nanos = nanos.checked_add(sign * duration::scaled(&part[3], nanos_in(TimeUnit::named(&part[4])?)?)?)?;
        }
        rest = &rest[part[0].len()..];
    }
    Some((months, nanos)).filter(|_| !written.trim().is_empty())
}

pub fn interval_text(written: &str, span: SqlSpan) -> Bound<Expr> {
    let (value, ty) = match interval_parts(written) {
        Some((0, nanos)) => (nanos, SqlType::Interval),
        Some((months, 0)) => (months, SqlType::Months),
        Some(_) => {
            return Err(Problem::unsupported(span, "an interval of both months and days, except after `+` or `-`"));
        }
        None => {
            let help = "write one such as INTERVAL '90 minutes'";
            return Err(Problem::mistake(span, format!("'{written}' is not an interval"), help));
        }
    };
    Ok(Expr { span, ..Expr::literal(Datum::Whole(value), ty) })
}

/// The type that a cast names. The names of integers and floats mean what they do in SQL, and not in a contract.
fn cast_type(syntax: &DataType) -> Option<(SqlType, Option<Type>)> {
    let name = syntax.to_string().to_lowercase();
    let decimal = |scale| Type::Decimal(Some(Digits { precision: MAX_DIGITS, scale }));
    let written = match name.as_str() {
        "hugeint" | "int128" | "uhugeint" => return Some((SqlType::Integer, Some(decimal(0)))),
        "int" | "integer" => Type::Integer { signed: true, bits: 32 },
        "int8" | "signed" => Type::INT64,
        "int unsigned" | "integer unsigned" => Type::Integer { signed: false, bits: 32 },
        "bigint unsigned" | "unsigned" => Type::Integer { signed: false, bits: 64 },
        "decimal" | "numeric" | "dec" => decimal(3),
        "uuid" => Type::String,
        _ => Type::parse(&name).ok()?.0,
    };
    let ty = match written {
        Type::Timestamp if name.contains("tz") && !name.contains("ntz") || name.contains("with time zone") => {
            SqlType::INSTANT
        }
        Type::Timestamp => SqlType::CLOCK,
        Type::Any | Type::Number | Type::Decimal(None) | Type::List | Type::Struct | Type::Map => return None,
        other => SqlType::of(other, Zone::UTC),
    };
    Some((ty, Some(written)))
}

fn converts(from: &SqlType, to: &SqlType) -> bool {
    use SqlType::*;
    let is_amount = |ty: &SqlType| ty.is_number() || *ty == Boolean;
    match (from, to) {
        (Null | Untyped | Text, _) | (Date, Timestamp(_)) | (Timestamp(_), Date | Time) => true,
        (Interval | Months | List(_) | Struct(_) | Opaque, Text) => false,
        (_, Text) => true,
        _ => from.is_like(to) || (is_amount(from) && is_amount(to)),
    }
}

/// A cast that the SQL asks for.
pub fn written_cast(value: Expr, mut to: SqlType, written: Option<Type>, or_null: bool) -> Bound<Expr> {
    if let Some(text) = constant_text(&value) {
        if to == SqlType::Interval && !or_null {
            return interval_text(text, value.span);
        }
        // Text with an offset names one instant in any zone. Without one, it waits for a zone from its use.
        if let SqlType::Timestamp(_) = to {
            let read = |zone| parse_timestamp(text.trim().as_bytes(), zone);
            to = if read(Zone::UTC) == read(Zone::Fixed(60)) { SqlType::INSTANT } else { SqlType::CLOCK };
        }
    }
    let value = if to == SqlType::Interval { coerce::days_as_interval(value) } else { value };
    if !converts(&value.ty, &to) {
        return Err(Problem::unsupported(value.span, format!("a cast of {} to {to}", value.ty)));
    }
    if to == SqlType::Text && coerce::is_guessed(&value) {
        return coerce::convert(value, &to);
    }
    Ok(cast(value, to, written, or_null))
}

impl Binder<'_> {
    pub(super) fn literal(&self, syntax: &ast::ValueWithSpan) -> Bound<Expr> {
        let literal = match &syntax.value {
            ast::Value::Number(digits, _) => number(digits),
            ast::Value::Boolean(flag) => Some(boolean(*flag)),
            ast::Value::Null => Some(null(SqlType::Null)),
            ast::Value::HexStringLiteral(digits) => {
                let byte = |at: usize| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
                let bytes: Option<Vec<u8>> = (0..digits.len()).step_by(2).map(byte).collect();
                bytes.map(|bytes| Expr::literal(Datum::Binary(bytes.into()), SqlType::Binary))
            }
            other => other.clone().into_string().as_deref().map(text),
        };
        Ok(Expr { span: self.span(syntax.span), ..literal.ok_or_else(|| self.unsupported(syntax))? })
    }

    pub(super) fn cast(&self, value: Expr, to: &DataType, or_null: bool) -> Bound<Expr> {
        let (ty, written) = cast_type(to).ok_or_else(|| Problem::unsupported(value.span, format!("a cast to {to}")))?;
        written_cast(value, ty, written, or_null)
    }

    /// `DATE '2026-01-31'`.
    pub(super) fn typed_text(&self, syntax: &ast::TypedString) -> Bound<Expr> {
        let written = self.literal(&syntax.value)?;
        let value = self.cast(written.clone(), &syntax.data_type, false)?;
        // The conversion says why the text did not become a constant.
        if value.as_literal().is_none() { coerce::convert(written, &value.ty) } else { Ok(value) }
    }

    pub(super) fn interval(&mut self, syntax: &ast::Interval) -> Bound<Expr> {
        let value = self.expression(&syntax.value)?;
        let span = value.span;
        match (&syntax.leading_field, &syntax.last_field, constant_text(&value)) {
            (None, _, Some(written)) => interval_text(written, span),
            (Some(unit), None, Some(count)) => interval_text(&format!("{count} {unit}"), span),
            (Some(unit), None, None) => {
                operators::arithmetic(Function::Multiply, interval_text(&format!("1 {unit}"), span)?, value)
            }
            _ => Err(Problem::unsupported(span, format!("`{syntax}`"))),
        }
    }
}
