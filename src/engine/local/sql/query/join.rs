//! Joins. The right side is held and indexed by its keys, and the left side streams past it.

use super::execute::{BATCH_ROWS, Executor, Ran, Sink};
use super::key_set::{Groups, KeySet};
use super::keys::Keys;
use crate::contract::sql::evaluate::Fault;
use crate::contract::sql::{Expr, Join, JoinKey, JoinKind};
use crate::engine::local::sql::Stop;
use crate::engine::local::sql::program::{Program, evaluate_all};
use crate::engine::local::sql::rows::Rows;

/// One side's half of a join's keys.
pub struct KeySide {
    programs: Vec<Program>,
    nulls_match: Vec<bool>,
}

/// The keys of one batch.
pub struct BatchKeys {
    keys: Keys,
    can_match: Vec<bool>,
}

impl KeySide {
    /// The left half and the right half.
    pub fn both(keys: &[JoinKey], now: i128) -> Result<[Self; 2], Stop> {
        let side = |half: fn(&JoinKey) -> &Expr| -> Result<Self, Stop> {
            let nulls_match = keys.iter().map(|key| key.nulls_match).collect();
            Ok(KeySide { programs: Program::all(keys.iter().map(half), now)?, nulls_match })
        };
        Ok([side(|key| &key.left)?, side(|key| &key.right)?])
    }

    pub fn evaluate(&self, rows: &Rows) -> Result<BatchKeys, Stop> {
        let columns = evaluate_all(&self.programs, rows)?;
        let can_match =
            |row| columns.iter().zip(&self.nulls_match).all(|(cells, or_null)| *or_null || !cells.get(row).is_null());
        Ok(BatchKeys { keys: Keys::of(&columns, rows.count), can_match: (0..rows.count).map(can_match).collect() })
    }
}

impl BatchKeys {
    /// Numbers each row's key in `set`.
    pub fn add_to(&self, set: &mut KeySet) -> Vec<usize> {
        set.number_each(&self.keys)
    }

    /// The number that `set` has for a row's key. A null equals nothing.
    pub fn find(&self, row: usize, set: &KeySet) -> Option<usize> {
        if self.can_match[row] { set.find(self.keys.get(row)) } else { None }
    }
}

/// The right side of a join.
pub struct Indexed {
    pub rows: Rows,
    keys: KeySet,
    groups: Groups,
}

impl Indexed {
    pub fn new(rows: Rows, side: &KeySide) -> Result<Self, Stop> {
        let mut keys = KeySet::default();
        let numbers = side.evaluate(&rows)?.add_to(&mut keys);
        Ok(Indexed { groups: Groups::new(&numbers, keys.keys.count()), rows, keys })
    }

    /// The rows whose keys equal those of a row of the left side.
    pub fn candidates(&self, left: &BatchKeys, row: usize) -> &[usize] {
        left.find(row, &self.keys).map_or(&[], |number| self.groups.get(number))
    }
}

/// A row of the left side beside a row of the right side.
pub type Pair = (usize, usize);

pub fn side_by_side(left: &Rows, right: &Rows, pairs: &[Pair]) -> Result<Rows, Stop> {
    let (of_left, of_right): (Vec<usize>, Vec<usize>) = pairs.iter().copied().unzip();
    Ok(left.take(&of_left)?.beside(right.take(&of_right)?))
}

impl Executor<'_> {
    /// Rows come out in the order of the left side, and then come the right side's rows that matched nothing.
    pub fn join(&self, join: &Join, sink: Sink) -> Ran {
        let [left_keys, right_keys] = KeySide::both(&join.keys, self.now)?;
        let condition = join.condition.as_ref().map(|condition| Program::new(condition, self.now)).transpose()?;
        let mut right = Indexed::new(self.collect(&join.right)?, &right_keys)?;
        // One more row, of nulls, stands beside a row of the left side that has no match.
        let no_match = right.rows.count;
        right.rows.append(&Rows::nulls(&join.right.columns(), 1)?)?;
        right.rows = right.rows.in_one_piece();
        let keeps_left = matches!(join.kind, JoinKind::Left | JoinKind::Full | JoinKind::Single);
        let mut right_matched = vec![false; no_match];
        let prepare = |rows: Rows| Ok((left_keys.evaluate(&rows)?, rows));
        self.run(&join.left, &prepare, &mut |(keys, left): (BatchKeys, Rows)| {
            let mut left_matched = vec![false; left.count];
            let of_row = |row: usize| {
                let candidates = right.candidates(&keys, row).iter().copied();
                candidates.chain(keeps_left.then_some(no_match)).map(move |other| (row, other))
            };
            let mut candidates = (0..left.count).flat_map(of_row).peekable();
            while candidates.peek().is_some() {
                let mut pairs: Vec<Pair> = candidates.by_ref().take(BATCH_ROWS).collect();
                if let Some(condition) = &condition {
                    let real: Vec<Pair> = pairs.iter().copied().filter(|(_, other)| *other != no_match).collect();
                    let holding = condition.rows_where(&side_by_side(&left, &right.rows, &real)?, true)?;
                    let mut holding = holding.into_iter().map(|position| real[position]).peekable();
                    pairs.retain(|pair| pair.1 == no_match || holding.next_if_eq(pair).is_some());
                }
                let mut kept = Vec::with_capacity(pairs.len());
                for (row, other) in pairs {
                    if other == no_match {
                        kept.extend((!left_matched[row]).then_some((row, other)));
                    } else if left_matched[row] && join.kind == JoinKind::Single {
                        return Err(Fault::SeveralRows.into());
                    } else {
                        (left_matched[row], right_matched[other]) = (true, true);
                        kept.push((row, other));
                    }
                }
                sink(side_by_side(&left, &right.rows, &kept)?)?;
            }
            Ok(())
        })?;
        if matches!(join.kind, JoinKind::Right | JoinKind::Full) {
            let unmatched: Vec<usize> = (0..no_match).filter(|&row| !right_matched[row]).collect();
            sink(Rows::nulls(&join.left.columns(), unmatched.len())?.beside(right.rows.take(&unmatched)?))?;
        }
        Ok(())
    }
}
