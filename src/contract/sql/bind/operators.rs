//! The types of arithmetic and of comparisons.

use super::coerce::{self, as_number, convert, days_as_interval};
use super::{Bound, call, constant_text, integer, node};
use crate::contract::sql::{Comparison, Datum, Expr, ExprKind, Function, Problem, QUOTIENT_PLACES, SqlType};

/// A product keeps the places of both factors up to this many, which leaves 20 digits before the point.
const MAX_PRODUCT_PLACES: u8 = 18;

pub fn compare(comparison: Comparison, left: Expr, right: Expr) -> Bound<Expr> {
    let mut sides = coerce::align(vec![left, right])?;
    let (right, left) = (sides.remove(1), sides.remove(0));
    Ok(node(ExprKind::Compare(comparison, left.into(), right.into()), SqlType::Boolean))
}

fn is_time(ty: &SqlType) -> bool {
    matches!(ty, SqlType::Date | SqlType::Time | SqlType::Timestamp(_) | SqlType::Interval | SqlType::Months)
}

fn wrong_operands(function: Function, left: &Expr, right: &Expr) -> Problem {
    let (span, left, right) = (left.span.covering(right.span), &left.ty, &right.ty);
    let message = match function {
        Function::Add => format!("{right} cannot be added to {left}"),
        Function::Subtract => format!("{right} cannot be subtracted from {left}"),
        Function::Multiply => format!("{left} cannot be multiplied by {right}"),
        _ => format!("{left} cannot be divided by {right}"),
    };
    let help = if is_time(left) || is_time(right) {
        "write a length of time as an interval, such as INTERVAL '60 seconds'"
    } else {
        "use CAST to make it a number, or || to join text"
    };
    Problem::mistake(span, message, help)
}

/// `+`, `-`, `*`, `/`, `//` and `%`.
pub fn arithmetic(function: Function, left: Expr, right: Expr) -> Bound<Expr> {
    let (left, right) = (as_number(left), as_number(right));
    if is_time(&left.ty) || is_time(&right.ty) {
        return with_time(function, left, right);
    }
    let wider = coerce::wider(&left.ty, &right.ty).filter(|_| left.ty.is_number() && right.ty.is_number());
    let wider = wider.ok_or_else(|| wrong_operands(function, &left, &right))?;
    let (left_places, right_places) = (left.ty.scale().unwrap_or(0), right.ty.scale().unwrap_or(0));
    let result = match (function, &wider) {
        (Function::IntegerDivide, SqlType::Integer) => wider,
        (Function::IntegerDivide, _) => {
            let ty = right.ty.clone();
            let right = call(Function::NullIf, vec![right, convert(integer(0), &ty)?], ty);
            return Ok(coerce::cast(arithmetic(Function::Divide, left, right)?, SqlType::Integer, None, false));
        }
        (Function::Multiply, SqlType::Decimal { scale }) => {
            SqlType::Decimal { scale: (left_places + right_places).min(MAX_PRODUCT_PLACES.max(*scale)) }
        }
        // Only a float can hold what a division by zero gives.
        (Function::Divide, SqlType::Decimal { .. }) => match right.as_literal() {
            Some(Datum::Whole(0)) | None => SqlType::Float,
            Some(_) => SqlType::Decimal { scale: left_places.max(QUOTIENT_PLACES) },
        },
        _ => {
            let common = if function == Function::Divide { SqlType::Float } else { wider };
            return Ok(call(function, vec![convert(left, &common)?, convert(right, &common)?], common));
        }
    };
    Ok(call(function, vec![left, right], result))
}

fn with_time(function: Function, left: Expr, right: Expr) -> Bound<Expr> {
    use Function::{Add, Divide, Multiply, Subtract};
    use SqlType::{Date, Float, Integer, Interval, Months, Time, Timestamp};
    let is_length = |value: &Expr| matches!(value.ty, Interval | Months);
    let (left, right) = match function {
        Add | Subtract if is_length(&left) || is_length(&right) => (days_as_interval(left), days_as_interval(right)),
        Divide if is_length(&right) => (days_as_interval(left), right),
        _ => (left, right),
    };
    let (operands, result) = match (function, left.ty.clone(), right.ty.clone()) {
        (Add, Integer | Interval | Months, Date | Time | Timestamp(_)) => return with_time(Add, right, left),
        (Multiply, number, Interval | Months) if number.is_number() => return with_time(Multiply, right, left),
        (Add | Subtract, Date, days) if days.scale() == Some(0) => ([left, convert(right, &Integer)?], Date),
        (Add | Subtract, Date, Interval | Months) => ([convert(left, &SqlType::CLOCK)?, right], SqlType::CLOCK),
        (Add, Date, Time) => return Err(Problem::unsupported(right.span, "a date plus a time of day")),
        (Add | Subtract, own @ Timestamp(_), Interval | Months)
        | (Add | Subtract, own @ (Time | Interval), Interval)
        | (Add | Subtract, own @ Months, Months)
        | (Multiply, own @ (Interval | Months), Integer) => ([left, right], own),
        (Add | Subtract, Interval, Months) | (Add | Subtract, Months, Interval) | (Multiply | Divide, Months, _) => {
            return Err(Problem::unsupported(left.span.covering(right.span), "this arithmetic on months"));
        }
        (Multiply | Divide, Interval, number) if number.is_number() => ([left, convert(right, &Float)?], Interval),
        (Divide, Interval, Interval) => ([left, right], Float),
        (Subtract, Date | Time | Timestamp(_), other) | (Subtract, other, Date | Time | Timestamp(_))
            if matches!(other, Date | Time | Timestamp(_))
                || constant_text(&left).or(constant_text(&right)).is_some() =>
        {
            let (operands, common) = coerce::unify(vec![left, right])?;
            return Ok(call(Subtract, operands, if common == Date { Integer } else { Interval }));
        }
        _ => return Err(wrong_operands(function, &left, &right)),
    };
    Ok(call(function, operands.into(), result))
}
