//! Numbers, dates, times and durations as points on one exact line: an interval, and the grid within it.

use bigdecimal::{BigDecimal, Signed, ToPrimitive, Zero};
use num_bigint::BigInt;
use num_integer::Integer;

use super::{Search, ValueRule};
use crate::contract::temporal::{DAY, SECOND};
use crate::contract::{Digits, Type, Value};

/// The greatest f64 that does not round to infinity as an f32.
const FLOAT32_LIMIT: f64 = 3.402_823_567_797_336_2e38;

/// The digits that every f64 keeps.
const FLOAT_DIGITS: i64 = 15;

#[derive(Debug, Clone)]
struct Endpoint {
    at: BigDecimal,
    open: bool,
}

/// Holds every finite value of a domain, and may hold more: forbidden values, and decimals that are no float.
#[derive(Debug, Clone)]
pub struct NumericSet {
    ty: Type,
    low: Option<Endpoint>,
    high: Option<Endpoint>,
    /// Every point is a multiple of this. Without it, the points are dense.
    step: Option<BigDecimal>,
    /// A bound at infinity left no finite point.
    is_empty: bool,
    /// Points near this one make the best examples.
    anchor: BigDecimal,
}

fn power_of_ten(exponent: i64) -> BigDecimal {
    BigDecimal::new(1.into(), -exponent)
}

/// Both as whole numbers of one unit, and the decimals of that unit.
fn aligned(a: &BigDecimal, b: &BigDecimal) -> (BigInt, BigInt, i64) {
    let scale = a.fractional_digit_count().max(b.fractional_digit_count());
    let whole = |number: &BigDecimal| number.with_scale(scale).into_bigint_and_exponent().0;
    (whole(a), whole(b), scale)
}

fn common_multiple(a: &BigDecimal, b: &BigDecimal) -> BigDecimal {
    let (a, b, scale) = aligned(a, b);
    BigDecimal::new(a.lcm(&b), scale)
}

/// The greatest `k` for which `k * step` is at most `at`, or below it if `open`.
fn steps_up_to(at: &BigDecimal, open: bool, step: &BigDecimal) -> BigInt {
    let (at, step, _) = aligned(at, step);
    (at - u8::from(open)).div_floor(&step)
}

impl NumericSet {
    pub fn of_type(ty: Type) -> NumericSet {
        let closed = |at: BigDecimal| Some(Endpoint { at, open: false });
        let around_zero =
            |at: BigDecimal, open| (Some(Endpoint { at: -at.clone(), open }), Some(Endpoint { at, open }));
        let (low, high) = match (ty, ty.integer_range()) {
            (_, Some((least, greatest))) => (closed(least.into()), closed(greatest.into())),
            (Type::Decimal(Some(Digits { precision, scale })), _) => {
                around_zero(power_of_ten((precision - scale).into()), true)
            }
            (Type::Float { bits }, _) => {
                let limit = Value::Float(if bits == 32 { FLOAT32_LIMIT } else { f64::MAX });
                around_zero(limit.as_exact().unwrap_or_default(), false)
            }
            (Type::Time, _) => (closed(0.into()), closed((DAY - 1).into())),
            _ => (None, None),
        };
        let step = match ty {
            Type::Decimal(Some(digits)) => Some(power_of_ten(-i64::from(digits.scale))),
            Type::Float { .. } | Type::Decimal(None) | Type::Number => None,
            _ => Some(1.into()),
        };
        NumericSet { ty, low, high, step, is_empty: false, anchor: BigDecimal::zero() }
    }

    pub fn of(ty: Type, rules: &[ValueRule]) -> NumericSet {
        let mut set = NumericSet::of_type(ty);
        for rule in rules {
            match rule {
                ValueRule::Minimum(bound) => set.cut(&bound.value, true, false),
                ValueRule::ExclusiveMinimum(bound) => set.cut(&bound.value, true, true),
                ValueRule::Maximum(bound) => set.cut(&bound.value, false, false),
                ValueRule::ExclusiveMaximum(bound) => set.cut(&bound.value, false, true),
                ValueRule::MultipleOf(step) => {
                    if let Some(step) = step.value.as_exact().filter(Signed::is_positive) {
                        set.step = Some(set.coarsened(&step));
                    }
                }
                _ => {}
            }
        }
        set
    }

    /// Keeps the points on the wrong side of a bound, and looks for examples right beside it.
    pub fn keep_breaking(&mut self, rule: ValueRule) {
        let (bound, from_below, open) = match rule {
            ValueRule::Minimum(bound) => (bound, false, true),
            ValueRule::ExclusiveMinimum(bound) => (bound, false, false),
            ValueRule::Maximum(bound) => (bound, true, true),
            ValueRule::ExclusiveMaximum(bound) => (bound, true, false),
            _ => return,
        };
        self.cut(&bound.value, from_below, open);
        self.anchor = bound.value.as_exact().unwrap_or_default();
    }

    /// The parts of this set above and below `other`.
    pub fn beyond(&self, other: &NumericSet) -> Vec<NumericSet> {
        let part = |end: &Option<Endpoint>, from_below| {
            let (end, mut set) = (end.as_ref()?, self.clone());
            set.cut(&Value::Exact(end.at.clone()), from_below, !end.open);
            Some(set)
        };
        part(&other.high, true).into_iter().chain(part(&other.low, false)).collect()
    }

    pub fn is_on_grid(&self, step: &BigDecimal) -> bool {
        self.step.as_ref().is_some_and(|own| (own % step).is_zero())
    }

    pub fn decimals(&self) -> i64 {
        self.step.as_ref().map_or(0, BigDecimal::fractional_digit_count)
    }

    fn cut(&mut self, bound: &Value, from_below: bool, open: bool) {
        // No float lies between a float and its neighbour.
        let (bound, open) = match (bound, self.ty) {
            (Value::Float(at), Type::Float { .. }) if open => {
                (Value::Float(if from_below { at.next_up() } else { at.next_down() }), false)
            }
            _ => (bound.clone(), open),
        };
        let Some(at) = bound.as_exact() else {
            self.is_empty |= matches!(bound, Value::Float(infinite) if (infinite > 0.0) == from_below);
            return;
        };
        let end = if from_below { &mut self.low } else { &mut self.high };
        if end.as_ref().is_none_or(|end| if at == end.at { open } else { (at > end.at) == from_below }) {
            *end = Some(Endpoint { at, open });
        }
    }

    fn coarsened(&self, grid: &BigDecimal) -> BigDecimal {
        self.step.as_ref().map_or_else(|| grid.clone(), |step| common_multiple(step, grid))
    }

    /// Tries up to `tries` points on each of several grids, round numbers first.
    /// On a dense set, one of the grids has more than `decimals` decimals.
    pub fn find(&self, tries: usize, decimals: i64, wanted: &dyn Fn(&Value) -> bool) -> Search {
        let test = |point: &BigDecimal| self.value(point).filter(wanted).map(Search::Found);
        match (&self.low, &self.high) {
            _ if self.is_empty => return Search::Empty,
            (Some(low), Some(high)) if low.at >= high.at => {
                let is_a_point = low.at == high.at && !low.open && !high.open;
                return test(&low.at).filter(|_| is_a_point).unwrap_or(Search::Empty);
            }
            _ => {}
        }
        let anchor = self.low.as_ref().map_or(&self.anchor, |low| (&low.at).max(&self.anchor));
        let anchor = self.high.as_ref().map_or(anchor, |high| (&high.at).min(anchor));
        let grids = self.round_grids(anchor, tries, decimals).into_iter().map(|grid| self.coarsened(&grid));
        for grid in grids.chain(self.step.clone()) {
            let points = self.points(&grid, anchor, tries);
            if let Some(found) = points.iter().find_map(test) {
                return found;
            }
            if points.len() < tries && self.step.as_ref() == Some(&grid) {
                return Search::Empty;
            }
        }
        self.low.iter().chain(&self.high).find_map(|end| test(&end.at)).unwrap_or(Search::Undecided)
    }

    fn round_grids(&self, anchor: &BigDecimal, tries: usize, decimals: i64) -> Vec<BigDecimal> {
        match self.ty {
            Type::Date | Type::Integer { .. } => Vec::new(),
            Type::Timestamp | Type::Time | Type::Duration => {
                [DAY, 3600 * SECOND, 60 * SECOND, SECOND, 1_000_000, 1_000].map(BigDecimal::from).into()
            }
            _ => {
                let magnitude = anchor.digits() as i64 - anchor.fractional_digit_count() - 1;
                let huge = [magnitude, magnitude + 1 - FLOAT_DIGITS].into_iter().filter(|_| magnitude >= FLOAT_DIGITS);
                let ends = self.low.iter().chain(&self.high).map(|end| end.at.fractional_digit_count());
                let finest = ends.fold(decimals.max(0), i64::max) + i64::from(tries.ilog10()) + 2;
                let fine = (0..=finest.min(FLOAT_DIGITS)).chain([decimals + 1, finest]);
                huge.chain(fine.map(|decimals| -decimals)).map(power_of_ten).collect()
            }
        }
    }

    /// Up to `count` neighbouring points of `grid`, from `anchor` outwards.
    fn points(&self, grid: &BigDecimal, anchor: &BigDecimal, count: usize) -> Vec<BigDecimal> {
        let first = self.low.as_ref().map(|low| -steps_up_to(&-&low.at, low.open, grid));
        let last = self.high.as_ref().map(|high| steps_up_to(&high.at, high.open, grid));
        let inside =
            |k: &BigInt| first.as_ref().is_none_or(|first| k >= first) && last.as_ref().is_none_or(|last| k <= last);
        let start = first.iter().cloned().fold(steps_up_to(anchor, false, grid), BigInt::max);
        let start = last.iter().cloned().fold(start, BigInt::min);
        let outwards = (0..count).flat_map(|distance| [&start - distance, &start + distance + 1u8]);
        outwards.filter(inside).take(count).map(|k| BigDecimal::from(k) * grid).collect()
    }

    fn value(&self, point: &BigDecimal) -> Option<Value> {
        match self.ty {
            Type::Date => point.to_i32().map(Value::Date),
            Type::Time => point.to_i64().map(Value::Time),
            Type::Timestamp => point.to_i128().map(Value::Timestamp),
            Type::Duration => point.to_i128().map(Value::Duration),
            Type::Float { bits } => {
                crate::contract::value::parse_float(&point.to_scientific_notation(), bits).map(Value::Float)
            }
            ty => crate::contract::value::fits(point, ty).then(|| Value::Exact(point.normalized())),
        }
    }
}
