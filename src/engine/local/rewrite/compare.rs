//! Comparisons, where each side decides how the other is read.

use chrono::Datelike;
use sqlparser::ast::{self, BinaryOperator, Expr};

use super::{Kind, PLACES, Rewriter, bare, fill, is_null, signed_digits, text_of};
use crate::contract::temporal::{clock_of, parse_date, parse_timestamp};
use crate::contract::{Type, Zone};

/// A float holds any number of this many digits.
const FLOAT_DIGITS: usize = 15;
const MAX_DIGITS: usize = 38;

impl Rewriter<'_> {
    /// Adapts the operands of `expr`, if it is a comparison.
    pub(super) fn align(&self, expr: &mut Expr) -> Result<(), String> {
        use BinaryOperator::*;
        match expr {
            Expr::BinaryOp { left, op: op @ (Eq | NotEq | Lt | LtEq | Gt | GtEq), right } => {
                *expr = self.compared(left, op.clone(), right)?;
                Ok(())
            }
            Expr::Between { expr: value, low, high, negated }
                if self.may_overflow(value, low) || self.may_overflow(value, high) =>
            {
                let ends = [&self.compared(value, GtEq, low)?, &self.compared(value, LtEq, high)?];
                *expr = fill(if *negated { "NOT (a AND b)" } else { "a AND b" }, &ends).unwrap_or_else(|| expr.clone());
                Ok(())
            }
            Expr::BinaryOp { left, op: Spaceship, right }
            | Expr::IsDistinctFrom(left, right)
            | Expr::IsNotDistinctFrom(left, right) => self.pair(left, right),
            Expr::Between { expr: value, low, high, .. } => self.pair(value, low).and_then(|()| self.pair(value, high)),
            Expr::Case { operand: Some(value), conditions, .. } => {
                conditions.iter_mut().try_for_each(|branch| self.pair(value, &mut branch.condition))
            }
            Expr::InList { expr: value, list, negated } if !self.is_plain_list(value, list) => {
                let any = self.equals_any(value, list)?;
                *expr = if *negated { fill("NOT a", &[&any]).unwrap_or(any) } else { any };
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn compared(&self, left: &Expr, op: BinaryOperator, right: &Expr) -> Result<Expr, String> {
        let may_overflow = self.may_overflow(left, right);
        let (mut left, mut right) = (Box::new(left.clone()), Box::new(right.clone()));
        self.pair(&mut left, &mut right)?;
        // Numbers too far apart for one decimal type are told apart well enough as floats.
        let guarded = may_overflow
            .then(|| fill(&format!("coalesce(a {op} b, CAST(a AS DOUBLE) {op} CAST(b AS DOUBLE))"), &[&left, &right]));
        Ok(guarded.flatten().unwrap_or(Expr::BinaryOp { left, op, right }))
    }

    /// Polars gives a decimal and an exact constant one scale, and makes null of whichever does not fit it.
    fn may_overflow(&self, left: &Expr, right: &Expr) -> bool {
        [(left, right), (right, left)].into_iter().any(|(constant, other)| {
            let Some((_, whole, fraction)) = inexact(constant, self.kind(other)) else { return false };
            let Expr::Identifier(name) = bare(other) else { return true };
            let (before, after) = match (self.type_of)(&name.value) {
                Some(Type::Decimal(Some(digits))) => {
                    (digits.precision.saturating_sub(digits.scale) as usize, digits.scale as usize)
                }
                Some(Type::Integer { .. }) => (20, 0),
                _ => return true,
            };
            before.max(whole.len()) + after.max(fraction.len()) > MAX_DIGITS
                || whole.len() + PLACES as usize > MAX_DIGITS
        })
    }

    fn pair(&self, left: &mut Expr, right: &mut Expr) -> Result<(), String> {
        let kinds = (self.kind(left), self.kind(right));
        for (operand, own, other) in [(left, kinds.0, kinds.1), (right, kinds.1, kinds.0)] {
            let adapted = match (own, other) {
                // Polars would compare the number with the unit that the time is stored in.
                (Kind::Span, _) if other.is_number() => {
                    return Err("it compares a length of time with a number; write the number as an interval, \
                                such as INTERVAL '60 seconds'"
                        .into());
                }
                (Kind::Date | Kind::Moment, _) if other.is_number() => {
                    return Err("it compares a date or a time with a number; write one such as '2026-01-31'".into());
                }
                (Kind::Days, _) if other.is_number() => self.in_days(operand),
                (_, Kind::Decimal | Kind::Integer) => inexact(operand, other).and_then(|(sign, whole, fraction)| {
                    let point = if fraction.is_empty() { "" } else { "." };
                    fill(&format!("CAST('{sign}0{whole}{point}{fraction}' AS DECIMAL(38,{}))", fraction.len()), &[])
                }),
                (_, Kind::Date | Kind::Moment) => text_of(operand).and_then(|text| written_time(text, other)),
                _ => None,
            };
            if let Some(adapted) = adapted {
                *operand = adapted;
            }
        }
        Ok(())
    }

    /// The difference of two dates, as a number.
    pub(super) fn in_days(&self, days: &Expr) -> Option<Expr> {
        match bare(days) {
            Expr::BinaryOp { left, op: BinaryOperator::Minus, right } if self.kind(left) == Kind::Date => {
                fill("CAST(a AS INTEGER) - CAST(b AS INTEGER)", &[left, right])
            }
            _ => fill("CAST(a / INTERVAL '1 day' AS DOUBLE)", &[days]),
        }
    }

    /// Polars' own `IN` takes constants of one type, which must be that of the value.
    fn is_plain_list(&self, value: &Expr, list: &[Expr]) -> bool {
        let kind = self.kind(value);
        let is_whole = |member: &Expr| signed_digits(member).is_some_and(|(_, digits)| digits.parse::<i64>().is_ok());
        let mut members = list.iter().filter(|member| !is_null(member));
        (kind == Kind::Integer && members.clone().all(is_whole))
            || (kind != Kind::Moment && members.all(|member| text_of(member).is_some()))
    }

    /// The halves are nested, since a long chain of `OR` would overflow the stack.
    fn equals_any(&self, value: &Expr, list: &[Expr]) -> Result<Expr, String> {
        let any = match list {
            [] => Expr::value(ast::Value::Boolean(false)),
            [member] => self.compared(value, BinaryOperator::Eq, member)?,
            _ => {
                let (first, second) = list.split_at(list.len() / 2);
                let (left, right) = (self.equals_any(value, first)?.into(), self.equals_any(value, second)?.into());
                Expr::BinaryOp { left, op: BinaryOperator::Or, right }
            }
        };
        Ok(Expr::Nested(Box::new(any)))
    }
}

/// The sign, whole part and fraction of a constant that Polars would not compare exactly with `other`.
fn inexact(constant: &Expr, other: Kind) -> Option<(&str, &str, &str)> {
    let (sign, digits) = signed_digits(constant)?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let (whole, fraction) = (whole.trim_start_matches('0'), fraction.trim_end_matches('0'));
    let length = whole.len() + fraction.len();
    let matters = other == Kind::Decimal || (other == Kind::Integer && length > FLOAT_DIGITS);
    let is_plain = digits.parse::<i64>().is_ok() || digits.contains(['e', 'E']);
    (matters && !is_plain && length <= MAX_DIGITS).then_some((sign, whole, fraction))
}

/// Text in any of the spellings that data may use, to be compared with a date or a moment.
pub fn written_time(text: &str, other: Kind) -> Option<Expr> {
    if other == Kind::Date && parse_date(text.as_bytes()).is_some() {
        return fill(&format!("DATE '{text}'"), &[]);
    }
    timestamp(parse_timestamp(text.as_bytes(), Zone::UTC)?, other == Kind::Moment)
}

/// Polars compares in the coarser of two units, so a `fine` constant takes that of the other side.
pub fn timestamp(nanos: i128, fine: bool) -> Option<Expr> {
    let clock = clock_of(nanos)?;
    let places = if fine && (1678..2262).contains(&clock.year()) { 9 } else { 6 };
    let spelling = format!("%Y-%m-%dT%H:%M:%S%.{places}f");
    fill(&format!("TIMESTAMP({places}) '{}'", clock.format(&spelling)), &[])
}
