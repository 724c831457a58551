//! The casts that SQL leaves unsaid, so that operands which meet are of one type.

use super::{Bound, call, constant_text, literals, node, null};
use crate::contract::sql::{Datum, Expr, ExprKind, Function, Problem, SqlType};
use crate::contract::temporal::{DAY, parse_date};
use crate::contract::{Type, Zone};

pub fn cast(value: Expr, to: SqlType, written: Option<Type>, or_null: bool) -> Expr {
    node(ExprKind::Cast { value: value.into(), written, or_null }, to)
}

/// `value` as a type that it is known to convert to, unless it is constant text that does not.
pub fn convert(value: Expr, to: &SqlType) -> Bound<Expr> {
    let span = value.span;
    if let Some(text) = constant_text(&value).filter(|_| *to != SqlType::Text) {
        let read = match to {
            SqlType::Interval => literals::interval_text(text, span).and_then(|length| convert(length, to)).ok(),
            _ => Some(cast(value.clone(), to.clone(), None, false)).filter(|read| read.as_literal().is_some()),
        };
        return read.ok_or_else(|| Problem::mistake(span, format!("'{text}' is not {to}"), example_of(to)));
    }
    Ok(match (&value.kind, &value.ty, to) {
        (ExprKind::Literal(Datum::Null), ..) => Expr { span, ..null(to.clone()) },
        // A time that is written without an offset is on the clock of the column beside it.
        (
            ExprKind::Literal(Datum::Whole(clock)),
            SqlType::Timestamp(None) | SqlType::Date,
            SqlType::Timestamp(Some(zone)),
        ) => {
            let clock = if value.ty == SqlType::Date { clock * DAY } else { *clock };
            Expr { span, ..Expr::literal(Datum::Whole(zone.to_utc_leniently(clock)), to.clone()) }
        }
        (_, from, _) if from.is_like(to) => value,
        (_, _, SqlType::Text) if is_guessed(&value) => unguessed(value),
        _ => cast(value, to.clone(), None, false),
    })
}

fn example_of(ty: &SqlType) -> &'static str {
    match ty {
        SqlType::Date => "write a date such as '2026-01-31'",
        SqlType::Time => "write a time such as '17:30:00'",
        SqlType::Timestamp(_) => "write a timestamp such as '2026-01-31 17:30:00'",
        SqlType::Interval => "write one such as INTERVAL '60 seconds'",
        _ => "compare like with like, or use CAST",
    }
}

/// Whether this is a text column of a `--ref` dataset, read as the type that its values look like.
pub fn is_guessed(value: &Expr) -> bool {
    matches!(&value.kind, ExprKind::Cast { value, written: None, .. } if value.ty == SqlType::Text)
}

fn unguessed(value: Expr) -> Expr {
    match value.kind {
        ExprKind::Cast { value: text, .. } if is_guessed(&value) => *text,
        _ => value,
    }
}

/// Whether the use of `value` decides its type.
pub fn is_open(value: &Expr) -> bool {
    matches!(value.ty, SqlType::Null | SqlType::Untyped) || constant_text(value).is_some()
}

pub fn condition(value: Expr) -> Bound<Expr> {
    if value.ty == SqlType::Boolean || is_open(&value) {
        return convert(value, &SqlType::Boolean);
    }
    let message = format!("this gives {}, where a condition is wanted", value.ty);
    Err(Problem::mistake(value.span, message, "compare it with something, as in `… > 0`"))
}

/// `value` as a number, if it is one or can stand for one. A condition counts as 0 or 1.
pub fn as_number(value: Expr) -> Expr {
    let span = value.span;
    match (&value.ty, constant_text(&value).and_then(|text| literals::number(text.trim()))) {
        (_, Some(number)) => Expr { span, ..number },
        (SqlType::Boolean | SqlType::Null, _) => cast(value, SqlType::Integer, None, false),
        (SqlType::Untyped, _) => cast(value, SqlType::Float, None, false),
        _ => value,
    }
}

/// A difference of dates is a number of days, which may also stand for an interval.
pub fn days_as_interval(value: Expr) -> Expr {
    match &value.kind {
        ExprKind::Call(Function::Subtract, dates) if dates[1].ty == SqlType::Date => call(
            Function::Multiply,
            vec![Expr::literal(Datum::Whole(DAY), SqlType::Interval), value],
            SqlType::Interval,
        ),
        _ => value,
    }
}

/// The type that holds the values of both.
pub fn wider(left: &SqlType, right: &SqlType) -> Option<SqlType> {
    use SqlType::*;
    Some(match (left, right) {
        (Timestamp(own), Timestamp(other)) => Timestamp(own.filter(|own| *own != Zone::UTC).or(*other).or(*own)),
        _ if left.is_like(right) => left.clone(),
        (Null, other) | (other, Null) => other.clone(),
        (Untyped, other) | (other, Untyped) if other.is_number() => Float,
        (Untyped, List(_) | Struct(_) | Opaque) | (List(_) | Struct(_) | Opaque, Untyped) => return None,
        (Untyped, other) | (other, Untyped) => other.clone(),
        (Date, moment @ Timestamp(_)) | (moment @ Timestamp(_), Date) => moment.clone(),
        (Boolean, other) | (other, Boolean) if other.is_number() => other.clone(),
        (Float, other) | (other, Float) if other.is_number() => Float,
        (List(left), List(right)) => List(wider(left, right)?.into()),
        _ => Decimal { scale: left.scale()?.max(right.scale()?) },
    })
}

/// The type in which `values` meet. Constant text takes the type of the others.
fn common_type(values: &mut Vec<Expr>) -> Bound<SqlType> {
    let has = |values: &[Expr], test: fn(&Expr) -> bool| values.iter().any(test);
    let mut adapt = |needs: fn(&Expr) -> bool, change: &dyn Fn(Expr) -> Expr| {
        if has(values, needs) {
            *values = values.drain(..).map(change).collect();
        }
    };
    adapt(|value| value.ty == SqlType::Text && !is_open(value), &unguessed);
    adapt(|value| value.ty == SqlType::Interval, &days_as_interval);
    adapt(|value| value.ty.is_number(), &|value| {
        if constant_text(&value).is_some() { as_number(value) } else { value }
    });
    let mut common = SqlType::Null;
    for value in values.iter().filter(|value| constant_text(value).is_none()) {
        common = wider(&common, &value.ty).ok_or_else(|| mismatch(&common, value))?;
    }
    let has_time_of_day = has(values, |value| {
        constant_text(value).is_some_and(|text| text.contains(':') && parse_date(text.as_bytes()).is_none())
    });
    Ok(match common {
        SqlType::Date if has_time_of_day => SqlType::CLOCK,
        SqlType::Null | SqlType::Untyped if has(values, |value| value.ty == SqlType::Text) => SqlType::Text,
        other => other,
    })
}

fn mismatch(other: &SqlType, value: &Expr) -> Problem {
    use SqlType::*;
    let (message, help) = match (other, &value.ty) {
        (Interval, Months) | (Months, Interval) => {
            return Problem::unsupported(value.span, "a choice between months and a fixed length of time");
        }
        (Interval | Months, number) | (number, Interval | Months) if number.is_number() => (
            "it compares a length of time with a number".into(),
            "write the number as an interval, such as INTERVAL '60 seconds'",
        ),
        (Date | Time | Timestamp(_), number) | (number, Date | Time | Timestamp(_)) if number.is_number() => {
            ("it compares a date or a time with a number".into(), "write one such as '2026-01-31'")
        }
        (left, right) => (format!("it mixes {left} with {right}"), "compare like with like, or use CAST"),
    };
    Problem::mistake(value.span, message, help)
}

/// Casts values among which one is chosen to one type.
pub fn unify(mut values: Vec<Expr>) -> Bound<(Vec<Expr>, SqlType)> {
    let common = common_type(&mut values)?;
    Ok((values.into_iter().map(|value| convert(value, &common)).collect::<Bound<_>>()?, common))
}

/// Casts the first of `values`, and those that it is compared with, to one type. Exact numbers keep their own places.
pub fn align(mut values: Vec<Expr>) -> Bound<Vec<Expr>> {
    for value in &mut values {
        if value.ty == SqlType::Months {
            *value = cast(value.clone(), SqlType::Interval, None, false);
        }
    }
    let common = common_type(&mut values)?;
    if !common.is_comparable() {
        return Err(Problem::unsupported(values[0].span, format!("a comparison of {common}")));
    }
    let own = values.iter().find(|value| value.as_literal().is_none()).map(|value| value.ty.clone());
    let adapt = |value: Expr| {
        if common.scale().is_none() || value.ty.scale().is_none() {
            return convert(value, &common);
        }
        // A constant takes the places of what it is compared with, if that loses nothing.
        let alike = || Some(Expr::literal(Datum::from_value(&value.constant()?, own.as_ref()?)?, own.clone()?));
        Ok(alike().map(|alike| Expr { span: value.span, ..alike }).unwrap_or(value))
    };
    values.into_iter().map(adapt).collect()
}

/// Refuses a value that rows cannot be grouped or sorted by.
pub fn comparable(value: Expr) -> Bound<Expr> {
    if value.ty.is_comparable() {
        Ok(value)
    } else {
        Err(Problem::unsupported(value.span, format!("a comparison of {}", value.ty)))
    }
}
