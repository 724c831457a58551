//! Functions with `OVER`.

use std::ops::Range;

use super::aggregate::{Aggregator, InputValues, Inputs};
use super::execute::{Executor, Ran};
use super::key_set::{Groups, KeySet};
use super::keys::Keys;
use super::order::RowOrder;
use crate::contract::sql::evaluate::Fault;
use crate::contract::sql::{
    Aggregate, AggregateCall, Computed, Datum, Frame, OverWindow, Plan, WindowCall, WindowFunction,
};
use crate::engine::local::sql::cells::{Cells, series_of};
use crate::engine::local::sql::program::{Program, evaluate_all};
use crate::engine::local::sql::rows::Rows;

/// The rows of one partition. A position counts among them, in the window's order.
struct Partition {
    rows: Vec<usize>,
    /// For each position, the positions that sort alike.
    peers: Vec<Range<usize>>,
    frame: Frame,
}

impl Partition {
    fn new(rows: &[usize], order: &RowOrder, frame: Frame) -> Self {
        let mut rows = rows.to_vec();
        rows.sort_by(|&one, &other| order.compare(one, other));
        let mut peers = Vec::with_capacity(rows.len());
        for alike in rows.chunk_by(|&one, &other| order.compare(one, other).is_eq()) {
            peers.extend(std::iter::repeat_n(peers.len()..peers.len() + alike.len(), alike.len()));
        }
        Partition { rows, peers, frame }
    }

    /// The positions that the function sees from `position`.
    fn frame_at(&self, position: usize) -> Range<usize> {
        let Frame { start, end, with_peers } = self.frame;
        let current = if with_peers { self.peers[position].clone() } else { position..position + 1 };
        let moved = |from: usize, by: i64| (from as i64).saturating_add(by).clamp(0, self.rows.len() as i64) as usize;
        let start = start.map_or(0, |offset| moved(current.start, offset));
        start..end.map_or(self.rows.len(), |offset| moved(current.end, offset)).max(start)
    }
}

impl Executor<'_> {
    pub fn window(&self, input: &Plan, call: &Computed<WindowCall>) -> Ran<Rows> {
        let (rows, window) = (self.collect(input)?, &call.value);
        let keys = Keys::of(&evaluate_all(&Program::all(&window.partition, self.now)?, &rows)?, rows.count);
        let mut known = KeySet::default();
        let numbers = known.number_each(&keys);
        let (groups, order) =
            (Groups::new(&numbers, known.keys.count()), RowOrder::new(&window.order, &rows, self.now)?);
        let partitions = (0..known.keys.count()).map(|number| Partition::new(groups.get(number), &order, window.frame));
        let series = match &window.function {
            OverWindow::Aggregate(aggregate) => {
                let inputs = Inputs::new(aggregate, self.now)?.evaluate(&rows)?;
                let mut results = vec![Datum::Null; rows.count];
                for partition in partitions {
                    aggregate_frames(aggregate, &inputs, &partition, &mut results)?;
                }
                series_of(&window.ty, results)?
            }
            OverWindow::Function(function, arguments) => {
                let arguments = evaluate_all(&Program::all(arguments, self.now)?, &rows)?;
                let mut results = vec![Datum::Null; rows.count];
                partitions.for_each(|partition| apply(*function, &arguments, &partition, &mut results));
                series_of(&window.ty, results)?
            }
        };
        Ok(rows.with(call.id, series))
    }
}

/// A frame that only grows from one row to the next is added to, so that a running total takes linear time.
fn aggregate_frames(
    call: &AggregateCall,
    inputs: &InputValues,
    partition: &Partition,
    results: &mut [Datum],
) -> Result<(), Fault> {
    use Aggregate::*;
    let goes_by_order = matches!(call.function, First | Last | AnyValue | Mode | StringAgg | ListAgg);
    let grows_backwards = partition.frame.start.is_some() && partition.frame.end.is_none() && !goes_by_order;
    let last = partition.rows.len().saturating_sub(1);
    let (mut aggregator, mut added, mut result) = (Aggregator::new(call), None::<Range<usize>>, Datum::Null);
    for step in 0..partition.rows.len() {
        let position = if grows_backwards { last - step } else { step };
        let frame = partition.frame_at(position);
        if added.as_ref() != Some(&frame) {
            let new = match added {
                Some(added) if added.start == frame.start && added.end < frame.end => added.end..frame.end,
                Some(added) if grows_backwards && added.end == frame.end => frame.start..added.start,
                _ => {
                    aggregator = Aggregator::new(call);
                    frame.clone()
                }
            };
            aggregator.add(inputs, partition.rows[new].iter().map(|&row| (row, 0)))?;
            (added, result) = (Some(frame), aggregator.result(0)?);
        }
        results[partition.rows[position]] = result.clone();
    }
    Ok(())
}

fn apply<'a>(function: WindowFunction, arguments: &'a [Cells], partition: &Partition, results: &mut [Datum<'a>]) {
    let count = partition.rows.len();
    let whole = |number: usize| Datum::Whole(number as i128);
    let value_at = |position: usize| arguments[0].get(partition.rows[position]);
    let mut dense_rank = 0;
    for (position, (&row, peers)) in partition.rows.iter().zip(&partition.peers).enumerate() {
        let constant =
            |argument: usize| arguments.get(argument).and_then(|cells| cells.get(row).as_whole()).unwrap_or(1);
        let size = |argument: usize| usize::try_from(constant(argument)).unwrap_or(usize::MAX).max(1);
        dense_rank += usize::from(peers.start == position);
        results[row] = match function {
            WindowFunction::RowNumber => whole(position + 1),
            WindowFunction::Rank => whole(peers.start + 1),
            WindowFunction::DenseRank => whole(dense_rank),
            WindowFunction::PercentRank => Datum::float(peers.start as f64 / (count - 1).max(1) as f64),
            WindowFunction::CumeDist => Datum::float(peers.end as f64 / count as f64),
            WindowFunction::Ntile => whole(bucket(position, count, size(0))),
            WindowFunction::Lag | WindowFunction::Lead => {
                let offset = if function == WindowFunction::Lag { -constant(1) } else { constant(1) };
                match usize::try_from(position as i128 + offset) {
                    Ok(other) if other < count => value_at(other),
                    _ => arguments.get(2).map_or(Datum::Null, |default| default.get(row)),
                }
            }
            WindowFunction::FirstValue => partition.frame_at(position).next().map_or(Datum::Null, value_at),
            WindowFunction::LastValue => partition.frame_at(position).next_back().map_or(Datum::Null, value_at),
            WindowFunction::NthValue => partition.frame_at(position).nth(size(1) - 1).map_or(Datum::Null, value_at),
        };
    }
}

/// Which bucket a position is in, from 1. The first buckets each take one of the rows that are left over.
fn bucket(position: usize, rows: usize, buckets: usize) -> usize {
    let (size, larger) = (rows / buckets, rows % buckets);
    match position.checked_sub(larger * (size + 1)) {
        None => position / (size + 1) + 1,
        Some(beyond) => larger + beyond / size + 1,
    }
}
