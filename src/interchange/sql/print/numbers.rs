//! Arithmetic on integers and decimals. Engines work in the width of the operands, so each is first made wide enough.

use bigdecimal::BigDecimal;

use super::Printer;
use super::term::{BIGINT_DIGITS, Term, most_digits};
use crate::contract::sql::{Function, MAX_DIGITS, QUOTIENT_PLACES, SqlType};
use crate::interchange::sql::Compiled;
use crate::interchange::sql::dialect::Operation;

/// A float holds every integer of this many digits.
const FLOAT_DIGITS: u8 = 15;

impl Printer<'_> {
    pub(super) fn exact_call(&self, function: Function, operands: &[Term], ty: &SqlType) -> Compiled<Term> {
        let scale = ty.scale().unwrap_or(0);
        let result = |sql: String, digits: u8| Term::new(sql, ty.clone()).with_digits(digits);
        Ok(match (function, operands) {
            (Function::Add | Function::Subtract, [left, right]) => {
                let digits = most_digits(operands) + 1;
                // A sum has one more digit than its operands, and Spark would make room by dropping a place.
                let room = digits.min((MAX_DIGITS - 1).saturating_sub(scale));
                let [left, right] = [left, right].map(|term| self.widened(term, room, scale));
                result(format!("({left} {} {right})", if function == Function::Add { '+' } else { '-' }), digits)
            }
            (Function::Multiply, [left, right]) => self.rescaled(&self.product(left, right)?, ty),
            (Function::Divide, [dividend, divisor]) => self.quotient(dividend, divisor, ty)?,
            (Function::IntegerDivide, [dividend, divisor]) => self.whole_quotient(dividend, &not_zero(divisor).sql)?,
            (Function::Remainder, [dividend, divisor]) => {
                let digits = most_digits(operands);
                let [left, right] = [dividend, &not_zero(divisor)].map(|term| self.widened(term, digits, scale));
                result(format!("({left} % {right})"), dividend.digits.min(divisor.digits))
            }
            (Function::Negate, [number]) => {
                number.with_sql(format!("(- {})", self.widened(number, number.digits, scale)))
            }
            (Function::Abs, [number]) => {
                number.with_sql(format!("abs({})", self.widened(number, number.digits, scale)))
            }
            (Function::Sign, [number]) => Term::integer(format!("CAST(sign({}) AS BIGINT)", number.sql), 1),
            (Function::Floor | Function::Ceil, [number]) if number.scale() == 0 => self.rescaled(number, ty),
            (Function::Floor | Function::Ceil, [number]) => {
                let name = if function == Function::Floor { "floor" } else { "ceil" };
                let whole = result(format!("{name}({})", number.sql), number.digits + 1);
                whole.with_sql(self.widened(&whole, whole.digits, 0))
            }
            (Function::Round | Function::Truncate, [number, places]) => {
                let places = places.constant_whole().ok_or_else(|| self.unexpected(function))?;
                let places = places.clamp(-i128::from(MAX_DIGITS), MAX_DIGITS.into()) as i8;
                self.rescaled(&self.rounded(number, places, function == Function::Round), ty)
            }
            (Function::IsNan, [number]) => Term::condition(format!("{0} <> {0}", number.sql)),
            (Function::IsFinite, [number]) => Term::condition(format!("{0} = {0}", number.sql)),
            (Function::BitAnd | Function::BitOr | Function::BitXor | Function::BitNot | Function::BitCount, _) => {
                self.bitwise(function, operands)?
            }
            _ => return Err(self.unexpected(function)),
        })
    }

    /// The number in a type with this many digits before and after the point.
    pub(super) fn widened(&self, number: &Term, digits: u8, scale: u8) -> String {
        format!("CAST({} AS {})", number.sql, self.dialect.exact_type(digits, scale))
    }

    /// The number with the places of `ty`, rounded if they are fewer.
    pub(super) fn rescaled(&self, number: &Term, ty: &SqlType) -> Term {
        let scale = ty.scale().unwrap_or(0);
        if number.scale() == scale {
            return Term { ty: ty.clone(), ..number.clone() };
        }
        let rounded = self.rounded(number, scale as i8, true);
        Term::new(self.widened(&rounded, rounded.digits, scale), ty.clone()).with_digits(rounded.digits)
    }

    /// To the nearest, with a half going away from zero, or else towards zero. The result keeps its type.
    pub(super) fn rounded(&self, number: &Term, places: i8, to_nearest: bool) -> Term {
        let (dialect, scale) = (self.dialect, number.scale());
        if i16::from(places) >= i16::from(scale) {
            return number.clone();
        }
        let digits = number.digits.max(places.min(0).unsigned_abs()) + 1;
        let decimal = |sql: &str| format!("CAST({sql} AS {})", dialect.decimal_type(digits, scale));
        let (value, step) = (decimal(&number.sql), decimal(&power_of_ten(-i64::from(places))));
        let sql = if to_nearest {
            format!("round({value}, {places})")
        } else if places == 0 {
            format!("CASE WHEN {value} < 0 THEN ceil({value}) ELSE floor({value}) END")
        } else {
            // The difference is no larger than the number, and has no digit in the place that Spark may drop.
            format!("({value} - {value} % {step})")
        };
        Term::new(decimal(&sql), number.ty.clone()).with_digits(number.digits + u8::from(to_nearest))
    }

    pub(super) fn product(&self, left: &Term, right: &Term) -> Compiled<Term> {
        let (digits, scale) = (left.digits + right.digits, left.scale() + right.scale());
        if scale == 0 {
            let [left, right] = [left, right].map(|term| self.widened(term, digits, 0));
            return Ok(Term::integer(format!("({left} * {right})"), digits));
        }
        if scale + 2 >= MAX_DIGITS {
            return Err(self.cannot("a product with so many decimal places"));
        }
        let product = self.spell(Operation::Product(left.exact(), right.exact()))?;
        Ok(Term::new(product, SqlType::Decimal { scale }).with_digits(digits))
    }

    pub(super) fn whole_quotient(&self, dividend: &Term, divisor: &str) -> Compiled<Term> {
        let quotient = self.spell(Operation::WholeQuotient { dividend: dividend.exact(), divisor })?;
        Ok(Term::integer(quotient, dividend.digits))
    }

    /// Where the result is a float, a zero divisor gives an infinity or NaN.
    fn quotient(&self, dividend: &Term, divisor: &Term, ty: &SqlType) -> Compiled<Term> {
        let places = ty.scale().unwrap_or(QUOTIENT_PLACES);
        let safe = not_zero(divisor);
        let sql = self.spell(Operation::Quotient { dividend: dividend.exact(), divisor: safe.exact(), places })?;
        let quotient =
            Term::new(sql, SqlType::Decimal { scale: places }).with_digits(dividend.digits + divisor.scale());
        let quotient = quotient.with_sql(self.widened(&quotient, quotient.digits, places));
        if *ty != SqlType::Float {
            return Ok(quotient);
        }
        let by_zero = format!("{} * {}", self.dialect.cast_to_double(&dividend.sql), self.double(f64::INFINITY));
        Ok(Term::float(format!(
            "CASE WHEN {} = 0 THEN {by_zero} ELSE {} END",
            divisor.sql,
            self.float_of(&quotient).sql
        )))
    }

    /// The nearest float. An engine's own cast of a long decimal rounds twice, and reading its text does not.
    pub(super) fn float_of(&self, number: &Term) -> Term {
        let is_direct = number.scale() == 0 || number.digits + number.scale() <= FLOAT_DIGITS;
        let source = if is_direct { number.sql.clone() } else { self.dialect.cast_to_text(&number.sql) };
        Term::float(self.dialect.cast_to_double(&source))
    }

    /// Engines have these for 64 bits, and stop at an operand that has more.
    fn bitwise(&self, function: Function, operands: &[Term]) -> Compiled<Term> {
        let bits: Vec<String> = operands.iter().map(|term| self.widened(term, BIGINT_DIGITS, 0)).collect();
        let sql = match (function, bits.as_slice()) {
            (Function::BitAnd, [left, right]) => format!("({left} & {right})"),
            (Function::BitOr, [left, right]) => format!("({left} | {right})"),
            (Function::BitXor, [left, right]) => self.spell(Operation::BitXor(left, right))?,
            (Function::BitNot, [number]) => format!("(~ {number})"),
            (Function::BitCount, [number]) => return Ok(Term::integer(self.spell(Operation::BitCount(number))?, 2)),
            _ => return Err(self.unexpected(function)),
        };
        Ok(Term::integer(sql, BIGINT_DIGITS + 1))
    }
}

/// A divisor that is null where it was zero.
fn not_zero(divisor: &Term) -> Term {
    match divisor.constant_whole() {
        Some(digits) if digits != 0 => divisor.clone(),
        _ => divisor.with_sql(format!("nullif({}, 0)", divisor.sql)),
    }
}

pub fn power_of_ten(exponent: i64) -> String {
    BigDecimal::new(1.into(), -exponent).to_plain_string()
}
