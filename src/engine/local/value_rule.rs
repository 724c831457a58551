//! A rule on single values as a Polars expression that is true where a value fails it.
//!
//! Bounds and members are first moved, exactly, onto the whole numbers or floats that the array holds,
//! so that Polars never casts. What has no such form is judged by [`ValueRule::admits`], value by value.

use arrow_array::cast::AsArray;
use arrow_array::types::{Float64Type as ArrowFloat64, Int32Type as ArrowInt32};
use arrow_array::{Array, ArrayRef, Int32DictionaryArray, StringViewArray};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType as Stored;
use bigdecimal::{BigDecimal, RoundingMode, Signed, ToPrimitive};
use num_integer::Integer;
use polars::prelude::*;

use super::frame::{self, Compiled};
use super::view::mask_of;
use crate::contract::domain::ValueRule;
use crate::contract::{Literal, Type, Value};
use crate::data::typing::stored;
use crate::data::values;

const INPUT: &str = "value";
/// Up to this many members, comparing with each beats hashing.
const FEW_MEMBERS: usize = 4;

/// One rule, ready for arrays of one layout.
pub struct ValueTest {
    /// Cheaper than `exact`, and true wherever that is.
    screen: Option<Compiled>,
    exact: Option<Compiled>,
}

fn physical(array: &dyn Array) -> PolarsResult<DataFrame> {
    DataFrame::new(array.len(), vec![frame::series(INPUT, array)?.to_physical_repr().into_owned().into()])
}

/// The type that a test sees: a dictionary's values stand for its cells.
pub fn tested_type(array: &dyn Array) -> &Stored {
    array.as_any_dictionary_opt().map_or(array.data_type(), |dictionary| dictionary.values().data_type())
}

impl ValueTest {
    pub fn new(rule: &ValueRule, declared: Type, stored: &Stored) -> PolarsResult<Self> {
        if stored.is_nested() || declared.is_nested() {
            return Ok(ValueTest { screen: None, exact: None });
        }
        let empty = physical(&arrow_array::new_empty_array(stored))?;
        let compile = |expression: Option<Expr>| {
            expression.map(|expression| Compiled::new(empty.clone().lazy().select([expression]))).transpose()
        };
        let dtype = empty.columns()[0].dtype();
        let exact = match (stored, tick(stored)) {
            (_, Some(tick)) if declared != Type::Any => on_ticks(rule, &tick, dtype),
            (Stored::Float32 | Stored::Float64, _) if declared != Type::Any => on_floats(rule, dtype),
            (Stored::Utf8 | Stored::Utf8View, _) if matches!(declared, Type::String | Type::Any) => on_strings(rule),
            _ => None,
        };
        // A string has at least as many bytes as characters, and bytes need no counting.
        let screen = match rule {
            ValueRule::Length(None | Some(0), Some(max)) if exact.is_some() => {
                Some(col(INPUT).str().len_bytes().gt(length(*max)))
            }
            _ => None,
        };
        Ok(ValueTest { screen: compile(screen)?, exact: compile(exact)? })
    }

    /// It may also be true where the array is null. `None` if nothing fails.
    pub fn failing(&self, rule: &ValueRule, declared: Type, array: &ArrayRef) -> PolarsResult<Option<BooleanBuffer>> {
        if let Some(dictionary) = array.as_dictionary_opt::<ArrowInt32>() {
            let (keys, failing) = (dictionary.keys().values(), self.failing(rule, declared, dictionary.values())?);
            let fails = |failing: &BooleanBuffer, key: usize| key < failing.len() && failing.value(key);
            return Ok(
                failing.map(|failing| BooleanBuffer::collect_bool(keys.len(), |at| fails(&failing, keys[at] as usize)))
            );
        }
        let is_costly = matches!(rule, ValueRule::Pattern(_) | ValueRule::Format(_));
        if let Some(distinct) = array.as_string_view_opt().filter(|_| is_costly).and_then(few_distinct) {
            return self.failing(rule, declared, &distinct);
        }
        let Some(exact) = &self.exact else { return Ok(one_by_one(rule, declared, array)) };
        let frame = physical(array)?;
        match &self.screen {
            Some(screen) if frame::positions(&screen.evaluate(&frame)?, true)?.is_none() => Ok(None),
            _ => frame::positions(&exact.evaluate(&frame)?, true),
        }
    }
}

/// The strings as a dictionary, if so few are distinct that judging each once saves time.
fn few_distinct(strings: &StringViewArray) -> Option<ArrayRef> {
    let (most, mut places, mut first_rows) = (strings.len() / 16, hashbrown::HashMap::<&[u8], i32>::new(), Vec::new());
    let mut keys = Vec::with_capacity(strings.len());
    for (row, bytes) in strings.bytes_iter().enumerate() {
        keys.push(*places.entry(bytes).or_insert_with(|| {
            first_rows.push(row);
            first_rows.len() as i32 - 1
        }));
        if first_rows.len() > most {
            return None;
        }
    }
    let values = StringViewArray::from_iter_values(first_rows.into_iter().map(|row| strings.value(row)));
    (most > 0).then(|| Arc::new(Int32DictionaryArray::new(keys.into(), Arc::new(values))) as ArrayRef)
}

/// What one of an array's whole numbers is worth, on the scale of [`Value::as_exact`], as a power of ten.
fn tick(stored: &Stored) -> Option<BigDecimal> {
    let exponent = match stored {
        Stored::Decimal128(_, scale) => -i64::from(*scale),
        Stored::Timestamp(unit, _) | Stored::Duration(unit) | Stored::Time64(unit) => {
            stored::nanos_in(*unit).ilog10().into()
        }
        _ if stored.is_integer() || *stored == Stored::Date32 => 0,
        _ => return None,
    };
    Some(BigDecimal::new(1.into(), -exponent))
}

fn never() -> Expr {
    col(INPUT).is_null()
}

fn always() -> Expr {
    col(INPUT).is_not_null()
}

fn length(characters: u64) -> Expr {
    lit(Scalar::from(u32::try_from(characters).unwrap_or(u32::MAX)))
}

fn among(members: Series, allowed: bool) -> Expr {
    let equal_to =
        |at: usize| Some(col(INPUT).eq(lit(Scalar::new(members.dtype().clone(), members.get(at).ok()?.into_static()))));
    let found = match members.len() {
        0 => never(),
        1..=FEW_MEMBERS => (0..members.len()).filter_map(equal_to).reduce(Expr::or).unwrap_or_else(never),
        _ => col(INPUT)
            .is_in(lit(Scalar::new(DataType::List(Box::new(members.dtype().clone())), AnyValue::List(members))), false),
    };
    if allowed { found.not() } else { found }
}

fn on_ticks(rule: &ValueRule, tick: &BigDecimal, dtype: &DataType) -> Option<Expr> {
    let in_ticks =
        |literal: &Literal| Some(literal.value.as_exact()? * BigDecimal::new(1.into(), -tick.fractional_digit_count()));
    let scalar = |whole: &BigDecimal| {
        Some(lit(Scalar::new(dtype.clone(), AnyValue::Int128(whole.to_i128()?).strict_cast(dtype)?.into_static())))
    };
    let compare = |bound: &Literal, rounding: RoundingMode, fails: fn(Expr, Expr) -> Expr, is_lower: bool| {
        let whole = in_ticks(bound)?.with_scale_round(0, rounding);
        // A bound that the array's type cannot hold is beyond every value.
        Some(scalar(&whole).map_or_else(
            || if whole.is_positive() == is_lower { always() } else { never() },
            |bound| fails(col(INPUT), bound),
        ))
    };
    match rule {
        ValueRule::Minimum(bound) => compare(bound, RoundingMode::Ceiling, Expr::lt, true),
        ValueRule::ExclusiveMinimum(bound) => compare(bound, RoundingMode::Floor, Expr::lt_eq, true),
        ValueRule::Maximum(bound) => compare(bound, RoundingMode::Floor, Expr::gt, false),
        ValueRule::ExclusiveMaximum(bound) => compare(bound, RoundingMode::Ceiling, Expr::gt_eq, false),
        ValueRule::MultipleOf(step) => {
            // A whole number is a multiple of p/q, in lowest terms, when it is a multiple of p.
            let step = in_ticks(step)?;
            let (digits, places) = step.with_scale(step.fractional_digit_count().max(0)).into_bigint_and_scale();
            let numerator = &digits / digits.gcd(&num_bigint::BigInt::from(10).pow(places as u32));
            Some((col(INPUT) % scalar(&numerator.into())?).neq(scalar(&0.into())?))
        }
        ValueRule::Allowed(members) | ValueRule::Forbidden(members) => {
            let whole = members
                .iter()
                .filter_map(in_ticks)
                .filter(BigDecimal::is_integer)
                .filter_map(|member| member.to_i128());
            let members =
                Int128Chunked::from_iter_values("".into(), whole).into_series().cast(dtype).ok()?.drop_nulls();
            Some(among(members, matches!(rule, ValueRule::Allowed(_))))
        }
        ValueRule::Pattern(_)
        | ValueRule::Length(..)
        | ValueRule::Format(_)
        | ValueRule::ItemCount(..)
        | ValueRule::UniqueItems => None,
    }
}

fn on_floats(rule: &ValueRule, dtype: &DataType) -> Option<Expr> {
    let narrow = *dtype == DataType::Float32;
    // The array's float that is nearest to a literal, and how its shortest spelling compares with it.
    let nearest = |literal: &Literal| {
        let float = match &literal.value {
            Value::Exact(number) => number.to_scientific_notation().parse().ok()?,
            Value::Float(float) => *float,
            _ => return None,
        };
        let spelt = Value::Float(if narrow { values::widen(float as f32) } else { float });
        Some((float, spelt.compare(&literal.value).unwrap_or(std::cmp::Ordering::Equal)))
    };
    let scalar = |float: f64| lit(if narrow { Scalar::from(float as f32) } else { Scalar::from(float) });
    match rule {
        ValueRule::Minimum(bound) | ValueRule::ExclusiveMinimum(bound) => {
            let (float, order) = nearest(bound)?;
            let nearest_passes = order.is_gt() || (order.is_eq() && matches!(rule, ValueRule::Minimum(_)));
            Some(
                if nearest_passes { col(INPUT).lt(scalar(float)) } else { col(INPUT).lt_eq(scalar(float)) }
                    .or(col(INPUT).is_nan()),
            )
        }
        // To Polars NaN is above every number, so it fails these as it should.
        ValueRule::Maximum(bound) | ValueRule::ExclusiveMaximum(bound) => {
            let (float, order) = nearest(bound)?;
            let nearest_passes = order.is_lt() || (order.is_eq() && matches!(rule, ValueRule::Maximum(_)));
            Some(if nearest_passes { col(INPUT).gt(scalar(float)) } else { col(INPUT).gt_eq(scalar(float)) })
        }
        ValueRule::Allowed(members) | ValueRule::Forbidden(members) => {
            let exact = members.iter().filter_map(nearest).filter(|(_, order)| order.is_eq()).map(|(float, _)| float);
            Some(among(
                Float64Chunked::from_iter_values("".into(), exact).into_series().cast(dtype).ok()?,
                matches!(rule, ValueRule::Allowed(_)),
            ))
        }
        ValueRule::MultipleOf(_)
        | ValueRule::Pattern(_)
        | ValueRule::Length(..)
        | ValueRule::Format(_)
        | ValueRule::ItemCount(..)
        | ValueRule::UniqueItems => None,
    }
}

fn on_strings(rule: &ValueRule) -> Option<Expr> {
    let unmatched = |regex: &regex::Regex| col(INPUT).str().contains(lit(regex.as_str()), true).not();
    match rule {
        ValueRule::Allowed(members) | ValueRule::Forbidden(members) => {
            let texts: Vec<String> = members.iter().map(|member| member.value.to_string()).collect();
            Some(among(Series::new("".into(), texts), matches!(rule, ValueRule::Allowed(_))))
        }
        ValueRule::Pattern(pattern) if pattern.is_large => None,
        ValueRule::Pattern(pattern) => Some(unmatched(&pattern.regex)),
        ValueRule::Format(format) => Some(
            format
                .max_length()
                .into_iter()
                .fold(unmatched(format.regex()), |fails, max| fails.or(col(INPUT).str().len_bytes().gt(length(max)))),
        ),
        ValueRule::Length(min, max) => {
            let characters = || col(INPUT).str().len_chars();
            min.map(|min| characters().lt(length(min)))
                .into_iter()
                .chain(max.map(|max| characters().gt(length(max))))
                .reduce(Expr::or)
        }
        ValueRule::Minimum(_)
        | ValueRule::ExclusiveMinimum(_)
        | ValueRule::Maximum(_)
        | ValueRule::ExclusiveMaximum(_)
        | ValueRule::MultipleOf(_) => None,
        ValueRule::ItemCount(..) | ValueRule::UniqueItems => None,
    }
}

fn one_by_one(rule: &ValueRule, declared: Type, array: &ArrayRef) -> Option<BooleanBuffer> {
    let offsets = array.as_list_opt::<i32>().map(|list| list.offsets()).or(array.as_map_opt().map(|map| map.offsets()));
    let quick_multiple = match (rule, array.as_primitive_opt::<ArrowFloat64>()) {
        (ValueRule::MultipleOf(step), Some(floats)) => Multiple::new(step).map(|multiple| (multiple, floats)),
        _ => None,
    };
    let passes = |at: usize| match (rule, offsets) {
        (ValueRule::ItemCount(min, max), Some(offsets)) => {
            (min.unwrap_or(0)..=max.unwrap_or(u64::MAX)).contains(&((offsets[at + 1] - offsets[at]) as u64))
        }
        _ => quick_multiple.as_ref().and_then(|(multiple, floats)| multiple.admits(floats.value(at))).unwrap_or_else(
            || {
                let value = values::declared_value(array, at, declared);
                // Without a type, a value is its text, as it is in a text file.
                value.is_none_or(|value| {
                    rule.admits(&if declared == Type::Any { Value::Text(value.to_string()) } else { value })
                })
            },
        ),
    };
    mask_of(array.len(), (0..array.len()).filter(|&at| array.is_valid(at) && !passes(at)))
}

/// `multiple_of` for the floats that have at most 15 digits and no more decimals than the step.
struct Multiple {
    digits: i64,
    power: f64,
}

impl Multiple {
    fn new(step: &Literal) -> Option<Self> {
        let step = step.value.as_exact()?.normalized();
        let (digits, places) = step.with_scale(step.fractional_digit_count().max(0)).into_bigint_and_scale();
        Some(Multiple {
            digits: digits.to_i64().filter(|digits| *digits > 0)?,
            power: 10i64.checked_pow(places as u32)? as f64,
        })
    }

    fn admits(&self, float: f64) -> Option<bool> {
        let scaled = (float * self.power).round();
        (scaled.abs() < 1e15).then(|| scaled / self.power == float && scaled as i64 % self.digits == 0)
    }
}

#[cfg(test)]
mod tests {
    use arrow_array::{Decimal128Array, Float32Array, Float64Array, Int8Array, UInt64Array};

    use super::*;
    use crate::contract::Zone;

    #[test]
    fn every_compiled_rule_agrees_with_its_definition() {
        let floats =
            [f64::NEG_INFINITY, -128.5, -0.0, 0.0, 0.1, 0.3, 0.5, 1.0, 1e-30, 127.0, 1e19, f64::INFINITY, f64::NAN];
        let decimals =
            Decimal128Array::from(vec![-12850, -1, 0, 10, 30, 50, 100, 12700]).with_precision_and_scale(7, 2).unwrap();
        let arrays: [(ArrayRef, Type); 6] = [
            (Arc::new(Int8Array::from(vec![-128, -1, 0, 1, 3, 127])), Type::INT64),
            (Arc::new(UInt64Array::from(vec![0, 1, 10u64.pow(19), u64::MAX])), Type::Number),
            (Arc::new(decimals), Type::Decimal(None)),
            (Arc::new(Float32Array::from(floats.map(|float| float as f32).to_vec())), Type::FLOAT64),
            (Arc::new(Float64Array::from(floats.to_vec())), Type::FLOAT64),
            (Arc::new(Float64Array::from(floats.to_vec())), Type::Number),
        ];
        let texts = [
            "-1e40",
            "-128.5",
            "-1",
            "0",
            "0.1",
            "0.10000000001",
            "0.1000000000000000000001",
            "0.5",
            "1",
            "127",
            "1e19",
            "1e40",
        ];
        for (array, ty) in arrays {
            let literals = texts.map(|text| Literal::bound(text, ty, Zone::UTC).unwrap());
            let bounds = literals.iter().flat_map(|at| {
                [ValueRule::Minimum, ValueRule::ExclusiveMinimum, ValueRule::Maximum, ValueRule::ExclusiveMaximum]
                    .map(|rule| rule(at))
            });
            let members = [&literals[..], &literals[2..5], &literals[..1]]
                .into_iter()
                .flat_map(|members| [ValueRule::Allowed(members), ValueRule::Forbidden(members)]);
            for rule in bounds.chain(members).chain(literals[4..].iter().map(ValueRule::MultipleOf)) {
                let failing = ValueTest::new(&rule, ty, array.data_type()).unwrap().failing(&rule, ty, &array).unwrap();
                for at in 0..array.len() {
                    let value = values::declared_value(&array, at, ty).unwrap();
                    assert_eq!(
                        failing.as_ref().is_some_and(|failing| failing.value(at)),
                        !rule.admits(&value),
                        "{value} as {} under {}",
                        array.data_type(),
                        rule.name()
                    );
                }
            }
        }
    }
}
