//! Arithmetic on floats. Outside a function's domain, where an engine would stop or give null, IEEE 754 decides.

use super::Printer;
use super::term::{Term, listed};
use crate::contract::sql::{Datum, Function, Math};
use crate::interchange::sql::Compiled;
use crate::interchange::sql::dialect::Operation;

/// Past these, `exp` is infinite or zero, which PostgreSQL takes for an error.
const GREATEST_EXPONENT: f64 = 709.782712893384;
const LEAST_EXPONENT: f64 = -745.0;

impl Printer<'_> {
    pub(super) fn float_call(&self, function: Function, operands: &[Term]) -> Compiled<Term> {
        let (nan, infinity) = (self.double(f64::NAN), self.double(f64::INFINITY));
        let sql: Vec<&str> = operands.iter().map(|term| term.sql.as_str()).collect();
        Ok(Term::float(match (function, sql.as_slice()) {
            (Function::Add, [left, right]) => format!("({left} + {right})"),
            (Function::Subtract, [left, right]) => format!("({left} - {right})"),
            (Function::Multiply, [left, right]) => format!("({left} * {right})"),
            (Function::Divide, [left, right]) if is_not_zero(&operands[1]) => format!("({left} / {right})"),
            (Function::Divide, [left, right]) => self.spell(Operation::FloatQuotient(left, right))?,
            (Function::Remainder, [left, right]) => {
                let remainder = self.spell(Operation::FloatRemainder(left, right))?;
                if is_not_zero(&operands[1]) {
                    remainder
                } else {
                    format!("CASE WHEN {right} = 0 THEN {left} * {nan} ELSE {remainder} END")
                }
            }
            (Function::Negate, [number]) => format!("(- {number})"),
            (Function::Abs, [number]) => format!("abs({number})"),
            (Function::Floor, [number]) => self.spell(Operation::Floor(number))?,
            (Function::Ceil, [number]) => self.spell(Operation::Ceil(number))?,
            (Function::Round | Function::Truncate, [number, _]) => {
                let places = operands[1].constant_whole().ok_or_else(|| self.unexpected(function))?;
                self.round_float(number, places, function == Function::Round)?
            }
            (Function::Math(Math::Power), [base, exponent]) => self.spell(Operation::Power(base, exponent))?,
            (Function::Math(Math::Atan2), [_, _]) => format!("atan2({})", listed(operands)),
            (Function::Math(Math::Log), [base, number]) => {
                self.spell(Operation::FloatQuotient(&self.math(Math::Log10, number)?, &self.math(Math::Log10, base)?))?
            }
            (Function::Math(math), [number]) => self.math(math, number)?,
            (Function::IsNan, [number]) => return Ok(Term::condition(format!("{number} = {nan}"))),
            (Function::IsFinite, [number]) => return Ok(Term::condition(format!("abs({number}) < {infinity}"))),
            (Function::Sign, [number]) => {
                let sign = format!("CAST(sign({number}) AS {})", self.dialect.types().float64);
                let whole = format!("CASE {sign} WHEN 1 THEN 1 WHEN -1 THEN -1 WHEN 0 THEN 0 WHEN {nan} THEN 0 END");
                return Ok(Term::integer(whole, 1));
            }
            _ => return Err(self.unexpected(function)),
        }))
    }

    fn round_float(&self, number: &str, places: i128, to_nearest: bool) -> Compiled {
        let whole =
            |number: &str| self.spell(if to_nearest { Operation::Round(number) } else { Operation::Truncate(number) });
        let power = 10f64.powi(places.unsigned_abs().min(308) as i32);
        let unit = self.double(power);
        match places {
            0 => whole(number),
            ..0 => Ok(format!("({} * {unit})", whole(&format!("({number} / {unit})"))?)),
            _ => {
                let shifted = format!("({number} * {unit})");
                let mut rounded = whole(&shifted)?;
                if to_nearest {
                    // Shifting may itself round a number up to a half, as it does 2.675, whose float is a little less.
                    let truncated = self.spell(Operation::Truncate(&shifted))?;
                    let only_seems_half = format!(
                        "CASE WHEN abs({shifted} - {truncated}) = {} THEN {} * {number} < 0 END",
                        self.double(0.5),
                        self.error_of_product(number, power)
                    );
                    rounded = format!("CASE WHEN {only_seems_half} THEN {truncated} ELSE {rounded} END");
                }
                let rounded = format!("{rounded} / {unit}");
                // A number too large to be scaled has no places to lose.
                let largest = self.double(f64::MAX / power / 2.0);
                Ok(format!("CASE WHEN abs({number}) < {largest} THEN {rounded} ELSE {number} END"))
            }
        }
    }

    /// The exact product less the rounded one. Dekker's method splits each factor into halves, whose products are exact.
    fn error_of_product(&self, number: &str, factor: f64) -> String {
        const SPLITTER: f64 = 134_217_729.0; // 2^27 + 1
        let scaled = format!("{number} * {}", self.double(SPLITTER));
        let high = format!("({scaled} - ({scaled} - {number}))");
        let low = format!("({number} - {high})");
        let high_part = factor * SPLITTER - (factor * SPLITTER - factor);
        let [factor, factor_high, factor_low] = [factor, high_part, factor - high_part].map(|part| self.double(part));
        format!(
            "({high} * {factor_high} - {number} * {factor} + {high} * {factor_low} + {low} * {factor_high} + {low} * {factor_low})"
        )
    }

    fn math(&self, math: Math, number: &str) -> Compiled {
        let (nan, infinity) = (self.double(f64::NAN), self.double(f64::INFINITY));
        let minus_infinity = self.double(f64::NEG_INFINITY);
        let outside_domain = match math {
            Math::Degrees => return Ok(format!("({number} * {})", self.double(1f64.to_degrees()))),
            Math::Radians => return Ok(format!("({number} * {})", self.double(1f64.to_radians()))),
            Math::Cot => {
                return self.spell(Operation::FloatQuotient(&self.double(1.0), &self.math(Math::Tan, number)?));
            }
            Math::Cbrt | Math::Atan => return self.spell(Operation::Math(math, number)),
            Math::Log | Math::Power | Math::Atan2 => return Err(self.unexpected(Function::Math(math))),
            Math::Sqrt => format!("WHEN {number} < 0 THEN {nan}"),
            Math::Ln | Math::Log10 | Math::Log2 => {
                format!("WHEN {number} < 0 THEN {nan} WHEN {number} = 0 THEN {minus_infinity}")
            }
            Math::Log1p => format!("WHEN {number} < -1 THEN {nan} WHEN {number} = -1 THEN {minus_infinity}"),
            // NaN is above every number, and stays NaN when it is multiplied.
            Math::Exp => format!(
                "WHEN {number} > {} THEN {number} * {infinity} WHEN {number} < {LEAST_EXPONENT} THEN 0",
                self.double(GREATEST_EXPONENT)
            ),
            Math::Sin | Math::Cos | Math::Tan => format!("WHEN abs({number}) >= {infinity} THEN {nan}"),
            Math::Asin | Math::Acos => format!("WHEN abs({number}) > 1 THEN {nan}"),
        };
        Ok(format!("CASE {outside_domain} ELSE {} END", self.spell(Operation::Math(math, number))?))
    }
}

fn is_not_zero(number: &Term) -> bool {
    number.constant.as_ref().and_then(Datum::as_float).is_some_and(|constant| constant != 0.0)
}
