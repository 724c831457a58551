//! Arithmetic. Integers and decimals are exact, as digits and a number of places, and never wrap around.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use super::{Fault, Operation, Outcome};
use crate::contract::sql::{Datum, Float, Function, MAX_DIGITS, Math, QUOTIENT_PLACES, SqlType};

/// Digits, and how many of them are decimal places.
pub type Exact = (i128, u8);

const POWERS_OF_TEN: [i128; MAX_DIGITS as usize + 1] = {
    let (mut powers, mut exponent) = ([1; MAX_DIGITS as usize + 1], 1);
    while exponent < powers.len() {
        powers[exponent] = powers[exponent - 1] * 10;
        exponent += 1;
    }
    powers
};

/// `exponent` is at most [`MAX_DIGITS`].
pub fn ten_to(exponent: u8) -> i128 {
    POWERS_OF_TEN[usize::from(exponent)]
}

/// The result of checked arithmetic, if it has at most 38 digits.
#[inline]
pub fn fitting(digits: Option<i128>) -> Result<i128, Fault> {
    digits.filter(|digits| digits.unsigned_abs() < ten_to(MAX_DIGITS).unsigned_abs()).ok_or(Fault::Overflow)
}

/// `checked_mul`, which is slow on 128 bits and needless for factors of 64.
#[inline]
pub fn product(left: i128, right: i128) -> Option<i128> {
    let are_small = i64::try_from(left).is_ok() && i64::try_from(right).is_ok();
    if are_small { Some(left.wrapping_mul(right)) } else { left.checked_mul(right) }
}

pub fn compare((left, left_places): Exact, (right, right_places): Exact) -> Ordering {
    if left_places > right_places {
        return compare((right, right_places), (left, left_places)).reverse();
    }
    // If the left is too large for the right's places, its sign alone decides.
    product(left, ten_to(right_places - left_places)).map_or(left.cmp(&0), |left| left.cmp(&right))
}

/// `left * right * 10^shift / divisor`, with a half going away from zero. `divisor` is not zero.
fn scaled(left: i128, right: i128, shift: i32, divisor: i128) -> Option<i128> {
    let (up, down) = (shift.max(0).unsigned_abs(), shift.min(0).unsigned_abs());
    let quickly = || {
        let top = left.checked_mul(right)?.checked_mul(10i128.checked_pow(up)?)?;
        let bottom = divisor.checked_mul(10i128.checked_pow(down)?)?;
        if bottom == 1 {
            return Some(top);
        }
        let is_half_or_more = top.checked_rem(bottom)?.unsigned_abs() * 2 >= bottom.unsigned_abs();
        Some(top / bottom + if is_half_or_more { top.signum() * bottom.signum() } else { 0 })
    };
    quickly().or_else(|| {
        let top = BigInt::from(left) * right * BigInt::from(10).pow(up);
        let bottom = BigInt::from(divisor) * BigInt::from(10).pow(down);
        let size: BigInt = (top.abs() * 2 + bottom.abs()) / (bottom.abs() * 2);
        (size * top.signum() * bottom.signum()).to_i128()
    })
}

/// The same number with other places, rounded if they are fewer.
pub fn rescale((digits, places): Exact, wanted: u8) -> Result<i128, Fault> {
    fitting(scaled(digits, 1, i32::from(wanted) - i32::from(places), 1))
}

pub fn divide(dividend: i128, divisor: i128) -> Result<i128, Fault> {
    fitting(if divisor == 0 { None } else { scaled(dividend, 1, 0, divisor) })
}

/// The nearest float.
pub fn to_float((digits, places): Exact) -> f64 {
    // Within these sizes both operands are exact as floats, so one division rounds rightly.
    if digits.unsigned_abs() < 1 << 53 && places <= 18 {
        digits as i64 as f64 / ten_to(places) as i64 as f64
    } else {
        format!("{digits}e-{places}").parse().unwrap_or(f64::NAN)
    }
}

/// A float that is already whole.
pub fn whole_of(number: f64) -> Result<i128, Fault> {
    fitting(Some(number as i128).filter(|_| number.is_finite()))
}

pub(super) fn call<'a>(operation: &Operation, function: Function, values: &[Datum]) -> Outcome<'a> {
    match *values {
        [Datum::Whole(number)] => one_exact(function, (number, operation.scale(0))),
        [Datum::Whole(left), Datum::Whole(right)] => two_exact(operation, function, left, right),
        [Datum::Whole(length), Datum::Float(Float(factor))] => {
            let nanos = if function == Function::Divide { length as f64 / factor } else { length as f64 * factor };
            whole_of(nanos.round()).map(Datum::Whole)
        }
        [Datum::Float(Float(number))] => one_float(function, number),
        [Datum::Float(Float(left)), Datum::Float(Float(right))] => two_floats(function, left, right).map(Datum::float),
        [Datum::Float(Float(number)), Datum::Whole(places)] => Ok(Datum::float(round_float(function, number, places))),
        _ => Err(Fault::WrongOperand),
    }
}

fn one_exact<'a>(function: Function, (number, places): Exact) -> Outcome<'a> {
    let unit = ten_to(places);
    let result = match function {
        Function::Negate => number.checked_neg(),
        Function::Abs => number.checked_abs(),
        Function::Sign => Some(number.signum()),
        Function::Floor => Some(number.div_euclid(unit)),
        Function::Ceil => Some(number.div_euclid(unit) + i128::from(number.rem_euclid(unit) != 0)),
        Function::BitNot => Some(!number),
        Function::BitCount => Some((number as u64).count_ones().into()),
        _ => return Err(Fault::WrongOperand),
    };
    fitting(result).map(Datum::Whole)
}

fn two_exact<'a>(operation: &Operation, function: Function, left: i128, right: i128) -> Outcome<'a> {
    let (left_places, right_places) = (i32::from(operation.scale(0)), i32::from(operation.scale(1)));
    let places = i32::from(operation.result.scale().unwrap_or(0));
    let result = match function {
        Function::Add => left.checked_add(right),
        Function::Subtract => left.checked_sub(right),
        Function::Multiply => scaled(left, right, places - left_places - right_places, 1),
        Function::Divide if operation.result == SqlType::Float => {
            let rounded = (right != 0 && operation.types[0].is_number())
                .then(|| scaled(left, 1, i32::from(QUOTIENT_PLACES) + right_places - left_places, right));
            let as_floats = || to_float((left, operation.scale(0))) / to_float((right, operation.scale(1)));
            let quotient = rounded.flatten().map_or_else(as_floats, |digits| to_float((digits, QUOTIENT_PLACES)));
            return Ok(Datum::float(quotient));
        }
        Function::Divide | Function::IntegerDivide | Function::Remainder if right == 0 => return Ok(Datum::Null),
        Function::Divide => scaled(left, 1, places + right_places - left_places, right),
        Function::IntegerDivide => left.checked_div(right),
        Function::Remainder => left.checked_rem(right),
        Function::Round | Function::Truncate => {
            let kept = right.clamp(-100, left_places.into()) as i32;
            let dropped = left_places - kept;
            let digits = match function {
                Function::Round => scaled(left, 1, -dropped, 1),
                _ => Some(10i128.checked_pow(dropped.unsigned_abs()).map_or(0, |unit| left / unit)),
            };
            digits.and_then(|digits| scaled(digits, 1, places - kept, 1))
        }
        Function::BitAnd => Some(left & right),
        Function::BitOr => Some(left | right),
        Function::BitXor => Some(left ^ right),
        _ => return Err(Fault::WrongOperand),
    };
    fitting(result).map(Datum::Whole)
}

fn one_float<'a>(function: Function, number: f64) -> Outcome<'a> {
    Ok(Datum::float(match function {
        Function::IsNan => return Ok(Datum::Boolean(number.is_nan())),
        Function::IsFinite => return Ok(Datum::Boolean(number.is_finite())),
        Function::Sign => return Ok(Datum::Whole(i128::from(number > 0.0) - i128::from(number < 0.0))),
        Function::Negate => -number,
        Function::Abs => number.abs(),
        Function::Floor => number.floor(),
        Function::Ceil => number.ceil(),
        Function::Math(math) => match math {
            Math::Sqrt => number.sqrt(),
            Math::Cbrt => number.cbrt(),
            Math::Exp => number.exp(),
            Math::Ln => number.ln(),
            Math::Log10 => number.log10(),
            Math::Log2 => number.log2(),
            Math::Log1p => number.ln_1p(),
            Math::Sin => number.sin(),
            Math::Cos => number.cos(),
            Math::Tan => number.tan(),
            Math::Cot => 1.0 / number.tan(),
            Math::Asin => number.asin(),
            Math::Acos => number.acos(),
            Math::Atan => number.atan(),
            Math::Degrees => number.to_degrees(),
            Math::Radians => number.to_radians(),
            Math::Log | Math::Power | Math::Atan2 => return Err(Fault::WrongOperand),
        },
        _ => return Err(Fault::WrongOperand),
    }))
}

fn two_floats(function: Function, left: f64, right: f64) -> Result<f64, Fault> {
    Ok(match function {
        Function::Add => left + right,
        Function::Subtract => left - right,
        Function::Multiply => left * right,
        Function::Divide => left / right,
        Function::Remainder => left % right,
        Function::Math(Math::Power) => left.powf(right),
        Function::Math(Math::Atan2) => left.atan2(right),
        Function::Math(Math::Log) => right.log10() / left.log10(),
        _ => return Err(Fault::WrongOperand),
    })
}

fn round_float(function: Function, number: f64, places: i128) -> f64 {
    let unit = 10f64.powi(places.unsigned_abs().min(308) as i32);
    let shifted = if places < 0 { number / unit } else { number * unit };
    // Shifting may itself round a number up to a half, as it does 2.675, whose float is a little less.
    let only_seems_half = places > 0 && shifted.fract().abs() == 0.5 && number.mul_add(unit, -shifted) * number < 0.0;
    let whole = if function == Function::Round && !only_seems_half { shifted.round() } else { shifted.trunc() };
    let rounded = if places < 0 { whole * unit } else { whole / unit };
    if rounded.is_finite() { rounded } else { number }
}

#[cfg(test)]
mod tests {
    use bigdecimal::{BigDecimal, RoundingMode};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn exact() -> impl Strategy<Value = Exact> {
        (1..=MAX_DIGITS, 0..=MAX_DIGITS)
            .prop_flat_map(|(digits, places)| (1 - ten_to(digits)..ten_to(digits), Just(places)))
    }

    fn big((digits, places): Exact) -> BigDecimal {
        BigDecimal::new(digits.into(), places.into())
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn exact_numbers_compare_and_multiply_as_big_decimals_do(left in exact(), right in exact(), places in 0..=MAX_DIGITS) {
            prop_assert_eq!(compare(left, right), big(left).cmp(&big(right)));
            let wanted = (big(left) * big(right)).with_scale_round(places.into(), RoundingMode::HalfUp);
            let shift = i32::from(places) - i32::from(left.1) - i32::from(right.1);
            prop_assert_eq!(scaled(left.0, right.0, shift, 1), wanted.into_bigint_and_scale().0.to_i128());
        }

        #[test]
        fn a_decimal_becomes_the_float_that_it_is_spelt_as(number in exact()) {
            prop_assert_eq!(to_float(number), big(number).to_plain_string().parse::<f64>().unwrap());
        }
    }
}
