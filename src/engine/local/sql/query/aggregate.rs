//! `GROUP BY`, `DISTINCT` and aggregates over a whole table.

use polars_arrow::array::StaticArray;

use super::accumulator::Accumulator;
use super::execute::{BATCH_ROWS, Executor, Ran, Sink};
use super::key_set::KeySet;
use super::keys::{Keys, decode};
use super::order::compare_values;
use super::prefetch::{ROWS_AT_ONCE, prefetch};
use crate::contract::sql::evaluate::{Fault, Outcome};
use crate::contract::sql::{AggregateCall, Computed, Datum, Expr, Plan};
use crate::engine::local::sql::Stop;
use crate::engine::local::sql::cells::{Cells, series_of};
use crate::engine::local::sql::program::{Program, evaluate_all};
use crate::engine::local::sql::rows::Rows;

/// So few groups stay in the processor's cache without being asked for.
const GROUPS_IN_CACHE: usize = 8192;

/// The expressions of one aggregate.
pub struct Inputs {
    filter: Option<Program>,
    /// The arguments, and then what its own `ORDER BY` sorts by.
    values: Vec<Program>,
}

/// Those expressions on one batch. They are evaluated only for the rows that the filter lets through.
pub struct InputValues {
    /// `None` for all rows.
    kept: Option<Vec<usize>>,
    values: Vec<Cells>,
}

/// The arguments but a quantile's share or a separator, which are the same for every row.
fn varying(call: &AggregateCall) -> &[Expr] {
    if call.function.keeps_every_value() { &call.arguments[..1] } else { &call.arguments }
}

impl Inputs {
    pub fn new(call: &AggregateCall, now: i128) -> Result<Self, Stop> {
        let values = Program::all(varying(call).iter().chain(call.order.iter().map(|key| &key.value)), now)?;
        Ok(Inputs { filter: call.filter.as_ref().map(|filter| Program::new(filter, now)).transpose()?, values })
    }

    pub fn evaluate(&self, rows: &Rows) -> Result<InputValues, Stop> {
        let Some(filter) = &self.filter else {
            return Ok(InputValues { kept: None, values: evaluate_all(&self.values, rows)? });
        };
        let kept = filter.rows_where(rows, true)?;
        Ok(InputValues { values: evaluate_all(&self.values, &rows.take(&kept)?)?, kept: Some(kept) })
    }
}

/// One aggregate of every group.
pub struct Aggregator<'a> {
    call: &'a AggregateCall,
    groups: Vec<Accumulator>,
    /// For `DISTINCT`: the arguments that each group has had.
    seen: KeySet,
    /// For an aggregate with an order of its own: each group's rows, which wait to be sorted.
    waiting: Vec<Vec<Vec<Datum<'static>>>>,
}

impl<'a> Aggregator<'a> {
    pub fn new(call: &'a AggregateCall) -> Self {
        Aggregator { call, groups: Vec::new(), seen: KeySet::default(), waiting: Vec::new() }
    }

    /// Adds rows of a batch, each to its group.
    pub fn add(&mut self, inputs: &InputValues, rows: impl Iterator<Item = (usize, usize)>) -> Result<(), Fault> {
        // Each row's position among the values, with its group.
        let mut rows: Vec<(usize, usize)> = match &inputs.kept {
            None => rows.collect(),
            Some(kept) => rows.filter_map(|(row, group)| Some((kept.binary_search(&row).ok()?, group))).collect(),
        };
        if self.call.distinct {
            self.keep_only_new(inputs, &mut rows);
        }
        if self.call.order.is_empty() {
            slot(&mut self.groups, rows.iter().map(|(_, group)| *group).max().unwrap_or(0), || Accumulator::Empty);
            return rows.chunks(ROWS_AT_ONCE).try_for_each(|rows| self.accumulate(&inputs.values, rows));
        }
        for (position, group) in rows {
            let values = inputs.values.iter().map(|cells| cells.get(position).into_owned());
            slot(&mut self.waiting, group, Vec::new).push(values.collect());
        }
        Ok(())
    }

    /// Numbers have loops of their own, which make no [`Datum`] of each.
    fn accumulate(&mut self, arguments: &[Cells], rows: &[(usize, usize)]) -> Result<(), Fault> {
        let (call, groups) = (self.call, self.groups.as_mut_slice());
        if groups.len() > GROUPS_IN_CACHE {
            rows.iter().for_each(|&(_, group)| prefetch(groups, group));
        }
        let mut rows = rows.iter();
        match arguments {
            [] => rows.try_for_each(|&(_, group)| groups[group].add_row(call)),
            [Cells::Floats(floats)] => rows.try_for_each(|&(position, group)| match floats.get(position) {
                Some(number) => groups[group].add_float(call, number),
                None => groups[group].add(call, &[Datum::Null]),
            }),
            [Cells::Wholes(wholes)] => rows.try_for_each(|&(position, group)| match wholes.get(position) {
                Some(number) => groups[group].add_whole(call, number),
                None => groups[group].add(call, &[Datum::Null]),
            }),
            [only] => rows.try_for_each(|&(position, group)| groups[group].add(call, &[only.get(position)])),
            _ => rows.try_for_each(|&(position, group)| {
                groups[group].add(call, &arguments.iter().map(|cells| cells.get(position)).collect::<Vec<_>>())
            }),
        }
    }

    /// Leaves out the rows whose arguments their group has had already.
    fn keep_only_new(&mut self, inputs: &InputValues, rows: &mut Vec<(usize, usize)>) {
        let keys = Keys::in_groups(&inputs.values[..varying(self.call).len()], rows.iter().copied());
        let mut next_new = self.seen.keys.count();
        let mut numbers = self.seen.number_each(&keys).into_iter();
        rows.retain(|_| {
            let is_new = numbers.next() == Some(next_new);
            next_new += usize::from(is_new);
            is_new
        });
    }

    pub fn result(&mut self, group: usize) -> Outcome<'static> {
        let call = self.call;
        let Some(rows) = self.waiting.get_mut(group) else {
            return self.groups.get_mut(group).unwrap_or(&mut Accumulator::Empty).result(call);
        };
        let arguments = varying(call).len();
        rows.sort_by(|one, other| {
            let keys = call.order.iter().zip(one[arguments..].iter().zip(&other[arguments..]));
            keys.fold(std::cmp::Ordering::Equal, |order, (key, (one, other))| {
                order.then(compare_values(key, one, other))
            })
        });
        let mut accumulator = Accumulator::Empty;
        rows.iter().try_for_each(|row| accumulator.add(call, &row[..arguments]))?;
        accumulator.result(call)
    }
}

/// The element at `position`, which the list grows to have.
#[inline]
pub fn slot<T>(list: &mut Vec<T>, position: usize, empty: impl FnMut() -> T) -> &mut T {
    if position >= list.len() {
        list.resize_with(position + 1, empty);
    }
    &mut list[position]
}

impl Executor<'_> {
    /// Groups come out in the order of their first rows.
    pub fn aggregate(
        &self,
        input: &Plan,
        keys: &[Computed<Expr>],
        calls: &[Computed<AggregateCall>],
        sink: Sink,
    ) -> Ran {
        let key_programs = Program::all(keys.iter().map(|key| &key.value), self.now)?;
        let inputs = calls.iter().map(|call| Inputs::new(&call.value, self.now)).collect::<Result<Vec<_>, _>>()?;
        let prepare = |rows: Rows| {
            let values = inputs.iter().map(|inputs| inputs.evaluate(&rows)).collect::<Result<Vec<_>, _>>()?;
            let keyed_rows = if keys.is_empty() { 0 } else { rows.count };
            Ok((rows.count, Keys::of(&evaluate_all(&key_programs, &rows)?, keyed_rows), values))
        };
        let mut groups = KeySet::default();
        let mut aggregators: Vec<Aggregator> = calls.iter().map(|call| Aggregator::new(&call.value)).collect();
        if keys.is_empty() {
            groups.insert(&[]);
        }
        self.run(input, &prepare, &mut |(count, row_keys, values): (usize, Keys, Vec<InputValues>)| {
            let numbers: Vec<usize> = if keys.is_empty() { vec![0; count] } else { groups.number_each(&row_keys) };
            for (aggregator, values) in aggregators.iter_mut().zip(&values) {
                aggregator.add(values, numbers.iter().copied().enumerate())?;
            }
            Ok(())
        })?;
        for first in (0..groups.keys.count()).step_by(BATCH_ROWS) {
            let numbers = first..groups.keys.count().min(first + BATCH_ROWS);
            let mut unread: Vec<&[u8]> = numbers.clone().map(|number| groups.keys.get(number)).collect();
            let mut rows = Rows { count: numbers.len(), columns: Vec::new() };
            for key in keys {
                rows = rows.with(key.id, series_of(&key.value.ty, unread.iter_mut().map(decode))?);
            }
            for (call, aggregator) in calls.iter().zip(&mut aggregators) {
                let mut fault = None;
                let results =
                    numbers.clone().map_while(|number| aggregator.result(number).map_err(|it| fault = Some(it)).ok());
                rows = rows.with(call.id, series_of(&call.value.ty, results)?);
                fault.map_or(Ok(()), Err)?;
            }
            sink(rows)?;
        }
        Ok(())
    }
}
