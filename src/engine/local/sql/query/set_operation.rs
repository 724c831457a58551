//! `UNION`, `INTERSECT` and `EXCEPT`, in which a null equals a null.

use super::aggregate::slot;
use super::execute::{Executor, Ran, Sink};
use super::key_set::KeySet;
use super::keys::Keys;
use crate::contract::sql::{Plan, PlanColumn, SetOperator};
use crate::engine::local::sql::cells::Cells;
use crate::engine::local::sql::rows::Rows;

impl Executor<'_> {
    pub fn set_operation(
        &self,
        operator: SetOperator,
        all: bool,
        [left, right]: [&Plan; 2],
        columns: &[PlanColumn],
        sink: Sink,
    ) -> Ran {
        let renamed = |mut rows: Rows| {
            rows.columns.iter_mut().zip(columns).for_each(|((id, _), column)| *id = column.id);
            rows
        };
        if operator == SetOperator::Union && all {
            return [left, right].into_iter().try_for_each(|side| self.run(side, &|rows| Ok(renamed(rows)), sink));
        }
        let with_keys = |rows: Rows| {
            let cells: Vec<Cells> = rows.columns.iter().map(|(_, series)| Cells::of(series)).collect();
            Ok((Keys::of(&cells, rows.count), renamed(rows)))
        };
        // For each distinct row, how many of the right side's copies are not yet matched.
        let (mut known, mut unmatched) = (KeySet::default(), Vec::<u64>::new());
        if operator != SetOperator::Union {
            self.run(right, &with_keys, &mut |(keys, _): (Keys, Rows)| {
                known.number_each(&keys).into_iter().for_each(|number| *slot(&mut unmatched, number, || 0) += 1);
                Ok(())
            })?;
        }
        let mut keeps = |key: &[u8]| match (operator, all) {
            (SetOperator::Union | SetOperator::Except, false) => known.insert(key),
            _ => {
                let copies = known.find(key).map(|number| &mut unmatched[number]).filter(|copies| **copies > 0);
                let is_matched = copies.map(|copies| *copies = if all { *copies - 1 } else { 0 }).is_some();
                is_matched == (operator == SetOperator::Intersect)
            }
        };
        let streamed = if operator == SetOperator::Union { vec![left, right] } else { vec![left] };
        streamed.into_iter().try_for_each(|side| {
            self.run(side, &with_keys, &mut |(keys, rows): (Keys, Rows)| {
                let kept: Vec<usize> = (0..rows.count).filter(|&row| keeps(keys.get(row))).collect();
                sink(rows.take(&kept)?)
            })
        })
    }
}
