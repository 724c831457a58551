//! `ORDER BY`, `LIMIT` and `OFFSET`. Rows that sort alike stay in the order in which they came.

use std::cmp::Ordering;

use super::execute::{BATCH_ROWS, Executor, Ran};
use crate::contract::sql::{Datum, Plan, SortKey};
use crate::engine::local::sql::Stop;
use crate::engine::local::sql::cells::Cells;
use crate::engine::local::sql::program::{Program, evaluate_all};
use crate::engine::local::sql::rows::Rows;

pub fn compare_values(key: &SortKey, one: &Datum, other: &Datum) -> Ordering {
    // A datum's own order has null last.
    let is_reversed = if one.is_null() || other.is_null() { key.nulls_first } else { key.descending };
    if is_reversed { other.cmp(one) } else { one.cmp(other) }
}

/// What some rows are sorted by.
pub struct RowOrder<'a> {
    keys: &'a [SortKey],
    values: Vec<Cells>,
}

impl<'a> RowOrder<'a> {
    pub fn new(keys: &'a [SortKey], rows: &Rows, now: i128) -> Result<Self, Stop> {
        let values = evaluate_all(&Program::all(keys.iter().map(|key| &key.value), now)?, rows)?;
        Ok(RowOrder { keys, values })
    }

    pub fn compare(&self, one: usize, other: usize) -> Ordering {
        let orders = self.keys.iter().zip(&self.values);
        let mut orders = orders.map(|(key, values)| compare_values(key, &values.get(one), &values.get(other)));
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    }
}

impl Executor<'_> {
    pub fn top(&self, input: &Plan, keys: &[SortKey], offset: u64, count: Option<u64>) -> Ran<Rows> {
        let size = |rows: u64| usize::try_from(rows).unwrap_or(usize::MAX);
        let needed = size(offset.saturating_add(count.unwrap_or(u64::MAX)));
        let sorted = |rows: Rows, skipped: usize| -> Ran<Rows> {
            let rows = rows.in_one_piece();
            let order = RowOrder::new(keys, &rows, self.now)?;
            let in_order = |one: &usize, other: &usize| order.compare(*one, *other).then(one.cmp(other));
            let mut positions: Vec<usize> = (0..rows.count).collect();
            if needed < rows.count {
                positions.select_nth_unstable_by(needed, in_order);
                positions.truncate(needed);
            }
            positions.sort_unstable_by(in_order);
            Ok(rows.take(positions.get(skipped..).unwrap_or_default())?)
        };
        let mut leading = Rows::nulls(&input.columns(), 0)?;
        self.run(input, &Ok, &mut |rows| {
            leading.append(&rows)?;
            if leading.count / 2 > needed.max(BATCH_ROWS) {
                leading = sorted(std::mem::take(&mut leading), 0)?;
            }
            Ok(())
        })?;
        sorted(leading, size(offset))
    }
}
