//! One aggregate over the rows of one group.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hint::select_unpredictable;

use crate::contract::sql::evaluate::{Fault, Outcome, numbers};
use crate::contract::sql::{Aggregate, AggregateCall, Datum, Float, SqlType};

/// What an aggregate has to remember of the rows so far.
#[derive(Clone)]
pub enum Accumulator {
    Empty,
    /// A count, which is all that `count` needs, and the sum of as many exact values.
    Exact {
        count: u64,
        sum: i128,
    },
    /// `lost` is what rounding has taken from the sum.
    Floats {
        count: u64,
        sum: f64,
        lost: f64,
    },
    Chosen(Box<Datum<'static>>),
    Moments(Box<Moments>),
    /// Every value, for an aggregate that has no summary. Floats have a list of their own, which takes a quarter of the room.
    FloatValues(Vec<Float>),
    Values(Vec<Datum<'static>>),
}

/// The running means of two variables, and the sums of their squared and multiplied deviations (Welford's method).
#[derive(Clone, Default)]
pub struct Moments {
    count: f64,
    means: [f64; 2],
    squares: [f64; 2],
    products: f64,
}

impl Moments {
    fn add(&mut self, values: [f64; 2]) {
        self.count += 1.0;
        let before = [0, 1].map(|side| values[side] - self.means[side]);
        for side in 0..2 {
            self.means[side] += before[side] / self.count;
            self.squares[side] += before[side] * (values[side] - self.means[side]);
        }
        self.products += before[0] * (values[1] - self.means[1]);
    }

    fn result(&self, function: Aggregate) -> Option<f64> {
        let of_sample = |sum: f64| (self.count > 1.0).then(|| sum / (self.count - 1.0));
        let of_all = |sum: f64| sum / self.count;
        match function {
            Aggregate::VarianceSample => of_sample(self.squares[0]),
            Aggregate::StddevSample => of_sample(self.squares[0]).map(f64::sqrt),
            Aggregate::VariancePopulation => Some(of_all(self.squares[0])),
            Aggregate::StddevPopulation => Some(of_all(self.squares[0]).sqrt()),
            Aggregate::CovarianceSample => of_sample(self.products),
            Aggregate::CovariancePopulation => Some(of_all(self.products)),
            _ => Some(of_all(self.products) / (of_all(self.squares[0]).sqrt() * of_all(self.squares[1]).sqrt())),
        }
    }
}

impl Accumulator {
    /// What [`Self::add`] does with no argument. This and the next two are for loops over many rows.
    #[inline(always)]
    pub fn add_row(&mut self, call: &AggregateCall) -> Result<(), Fault> {
        match self {
            Accumulator::Exact { count, sum: _ } => *count += 1,
            _ => self.add(call, &[])?,
        }
        Ok(())
    }

    #[inline(always)]
    pub fn add_whole(&mut self, call: &AggregateCall, number: i128) -> Result<(), Fault> {
        match self {
            Accumulator::Exact { count, sum: _ } if call.function == Aggregate::Count => *count += 1,
            Accumulator::Exact { count, sum } => {
                (*count, *sum) = (*count + 1, sum.checked_add(number).ok_or(Fault::Overflow)?);
            }
            Accumulator::Chosen(chosen) if let Datum::Whole(known) = **chosen => {
                if replaces(call.function, &number, &known) {
                    **chosen = Datum::Whole(number);
                }
            }
            _ => self.add(call, &[Datum::Whole(number)])?,
        }
        Ok(())
    }

    #[inline(always)]
    pub fn add_float(&mut self, call: &AggregateCall, number: f64) -> Result<(), Fault> {
        match self {
            Accumulator::Floats { count, sum, lost } => {
                let next = *sum + number;
                *lost +=
                    select_unpredictable(sum.abs() >= number.abs(), (*sum - next) + number, (number - next) + *sum);
                (*count, *sum) = (*count + 1, next);
            }
            Accumulator::FloatValues(values) => values.push(Float(number)),
            Accumulator::Chosen(chosen) if let Datum::Float(known) = **chosen => {
                if replaces(call.function, &Float(number), &known) {
                    **chosen = Datum::float(number);
                }
            }
            _ => self.add(call, &[Datum::float(number)])?,
        }
        Ok(())
    }

    /// Takes in the arguments of one row.
    pub fn add(&mut self, call: &AggregateCall, arguments: &[Datum]) -> Result<(), Fault> {
        use Aggregate::*;
        let keeps_nulls =
            matches!(call.function, First | Last | ListAgg) || (call.function == Count && arguments.len() > 1);
        if !keeps_nulls && arguments.iter().any(Datum::is_null) {
            return Ok(());
        }
        let value = arguments.first().unwrap_or(&Datum::Null);
        if matches!(self, Accumulator::Empty) {
            *self = Accumulator::start(call.function, value);
        }
        match (self, value) {
            (Accumulator::Exact { count, sum: _ }, _) if call.function == Count => *count += 1,
            (this @ Accumulator::Exact { .. }, &Datum::Whole(number)) => this.add_whole(call, number)?,
            (this @ (Accumulator::Floats { .. } | Accumulator::FloatValues(_)), &Datum::Float(Float(number))) => {
                this.add_float(call, number)?
            }
            (Accumulator::Chosen(chosen), _) => {
                if replaces(call.function, value, chosen) {
                    **chosen = value.clone().into_owned();
                }
            }
            (Accumulator::Moments(moments), &Datum::Float(Float(first))) => {
                moments.add([first, arguments.get(1).and_then(Datum::as_float).unwrap_or(0.0)]);
            }
            (Accumulator::Values(values), _) => values.push(value.clone().into_owned()),
            _ => return Err(Fault::WrongOperand),
        }
        Ok(())
    }

    fn start(function: Aggregate, first: &Datum) -> Self {
        use Aggregate::*;
        let is_float = first.as_float().is_some();
        match function {
            Sum | Average if is_float => Accumulator::Floats { count: 0, sum: 0.0, lost: 0.0 },
            Count | Sum | Average => Accumulator::Exact { count: 0, sum: 0 },
            Min | Max | BoolAnd | BoolOr | First | Last | AnyValue => {
                Accumulator::Chosen(first.clone().into_owned().into())
            }
            StddevSample | StddevPopulation | VarianceSample | VariancePopulation | Correlation | CovarianceSample
            | CovariancePopulation => Accumulator::Moments(Box::default()),
            QuantileContinuous | QuantileDiscrete if is_float => Accumulator::FloatValues(Vec::new()),
            QuantileContinuous | QuantileDiscrete | Mode | StringAgg | ListAgg => Accumulator::Values(Vec::new()),
        }
    }

    /// The aggregate of the rows so far. More may be added afterwards.
    pub fn result(&mut self, call: &AggregateCall) -> Outcome<'static> {
        let constant = call.arguments.get(1).and_then(|argument| argument.as_literal());
        let share = constant.and_then(Datum::as_float).unwrap_or(0.5);
        Ok(match (self, call.function) {
            (Accumulator::Empty, Aggregate::Count) => Datum::Whole(0),
            (Accumulator::Empty, _) => Datum::Null,
            (Accumulator::Exact { count, sum: _ }, Aggregate::Count) => Datum::Whole((*count).into()),
            (Accumulator::Exact { count: _, sum }, Aggregate::Sum) => Datum::Whole(numbers::fitting(Some(*sum))?),
            (Accumulator::Exact { count, sum }, _) if call.ty == SqlType::Float => {
                // One division of two whole numbers, so that the mean of equal decimals is the float that they spell.
                let unit = numbers::ten_to(call.arguments[0].ty.scale().unwrap_or(0));
                Datum::float(*sum as f64 / (*count as f64 * unit as f64))
            }
            (Accumulator::Exact { count, sum }, _) => Datum::Whole(numbers::divide(*sum, (*count).into())?),
            (Accumulator::Floats { count, sum, lost }, function) => {
                let sum = if sum.is_finite() { *sum + *lost } else { *sum };
                Datum::float(if function == Aggregate::Sum { sum } else { sum / *count as f64 })
            }
            (Accumulator::Chosen(chosen), _) => (**chosen).clone(),
            (Accumulator::Moments(moments), function) => moments.result(function).map_or(Datum::Null, Datum::float),
            (Accumulator::FloatValues(values), function) => {
                let (Float(low), Float(high), part) = quantile(values, share, function);
                Datum::float(if part == 0.0 || low == high { low } else { low * (1.0 - part) + high * part })
            }
            (Accumulator::Values(values), Aggregate::ListAgg) => Datum::Items(values.clone()),
            (Accumulator::Values(values), Aggregate::Mode) => commonest(values),
            (Accumulator::Values(values), Aggregate::StringAgg) => {
                let texts: Vec<&str> = values.iter().filter_map(Datum::as_text).collect();
                Datum::text(texts.join(constant.and_then(Datum::as_text).unwrap_or(",")))
            }
            (Accumulator::Values(values), function) => match quantile(values, share, function) {
                (Datum::Whole(low), Datum::Whole(high), part) => {
                    Datum::Whole(low + ((high - low) as f64 * part) as i128)
                }
                (low, ..) => low,
            },
        })
    }
}

/// Whether an aggregate that chooses one value prefers `value` to the one that it has.
fn replaces<T: Ord>(function: Aggregate, value: &T, chosen: &T) -> bool {
    match function {
        Aggregate::Min | Aggregate::BoolAnd => value < chosen,
        Aggregate::Max | Aggregate::BoolOr => value > chosen,
        other => other == Aggregate::Last,
    }
}

/// The two values between which a quantile lies, and how far along from the first. `values` is not empty.
fn quantile<T: Ord + Clone>(values: &mut [T], share: f64, function: Aggregate) -> (T, T, f64) {
    let count = values.len() as f64;
    let position = match function {
        Aggregate::QuantileContinuous => share * (count - 1.0),
        // Counting from the end keeps 0.1 of 30 values from rounding up to the fourth.
        _ => (count - (count - count * share).floor()).max(1.0) - 1.0,
    };
    let (_, low, above) = values.select_nth_unstable(position as usize);
    let high = if position.fract() == 0.0 { None } else { above.iter().min() };
    (low.clone(), high.unwrap_or(low).clone(), position.fract())
}

/// Of several that are as common, the least, which no order of the rows can change.
fn commonest(values: &[Datum<'static>]) -> Datum<'static> {
    let mut counts: HashMap<&Datum, u64> = HashMap::new();
    values.iter().for_each(|value| *counts.entry(value).or_default() += 1);
    counts
        .into_iter()
        .max_by_key(|&(value, count)| (count, Reverse(value)))
        .map_or(Datum::Null, |(value, _)| value.clone())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_discrete_quantile_is_the_first_value_with_that_share_at_or_below_it() {
        for (count, hundredths) in (1..60usize).flat_map(|count| (0..=100).step_by(5).map(move |share| (count, share)))
        {
            let mut values: Vec<usize> = (1..=count).rev().collect();
            let (found, ..) = quantile(&mut values, hundredths as f64 / 100.0, Aggregate::QuantileDiscrete);
            assert_eq!(found, (count * hundredths).div_ceil(100).max(1), "{hundredths}% of {count}");
        }
    }
}
