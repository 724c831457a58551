//! Functions of lists.

use std::collections::HashSet;

use super::{Fault, Outcome, numbers, text};
use crate::contract::sql::{Datum, Function};

pub(super) fn call<'a>(function: Function, values: &[Datum<'a>]) -> Outcome<'a> {
    let Datum::Items(items) = &values[0] else { return Err(Fault::WrongOperand) };
    let present = || items.iter().filter(|item| !item.is_null());
    let float_sum = || present().filter_map(Datum::as_float).sum::<f64>();
    let found = match (function, values.get(1)) {
        (Function::ListLength, _) => Some(Datum::Whole(items.len() as i128)),
        (Function::ListContains, Some(wanted)) => Some(Datum::Boolean(items.contains(wanted))),
        (Function::ListGet, Some(Datum::Whole(position))) => index(*position, items.len()).map(|at| items[at].clone()),
        (Function::ListMin, _) => present().min().cloned(),
        (Function::ListMax, _) => present().max().cloned(),
        (Function::ListSum | Function::ListMean, _) if present().next().is_none() => None,
        (Function::ListSum, _) if present().any(|item| item.as_float().is_some()) => Some(Datum::float(float_sum())),
        (Function::ListSum, _) => {
            let sum = present().filter_map(Datum::as_whole).try_fold(0, i128::checked_add);
            Some(Datum::Whole(numbers::fitting(sum)?))
        }
        (Function::ListMean, _) => Some(Datum::float(float_sum() / present().count() as f64)),
        (Function::ListReverse, _) => Some(Datum::Items(items.iter().rev().cloned().collect())),
        (Function::ListDistinct, _) => {
            let mut seen = HashSet::new();
            Some(Datum::Items(items.iter().filter(|item| seen.insert(*item)).cloned().collect()))
        }
        (Function::ListJoin, Some(Datum::Text(separator))) => Some(text::join(items, separator)?),
        _ => return Err(Fault::WrongOperand),
    };
    Ok(found.unwrap_or(Datum::Null))
}

/// The index of a position that counts from 1, or from the end if it is negative.
pub(super) fn index(position: i128, length: usize) -> Option<usize> {
    let index = if position < 0 { length as i128 + position } else { position - 1 };
    usize::try_from(index).ok().filter(|index| *index < length)
}
