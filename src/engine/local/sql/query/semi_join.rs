//! Subqueries under `EXISTS` and `IN`. Each is run once, and only what can answer for a row is kept of it.

use polars::prelude::Series;

use super::aggregate::slot;
use super::execute::{BATCH_ROWS, Executor, Ran};
use super::join::{BatchKeys, Indexed, KeySide, Pair, side_by_side};
use super::key_set::KeySet;
use super::keys::encode;
use crate::contract::sql::evaluate::Operation;
use crate::contract::sql::{Comparison, Datum, Expr, ExprKind, Join, JoinKind, SqlType};
use crate::engine::local::sql::Stop;
use crate::engine::local::sql::cells::{Cells, series_of};
use crate::engine::local::sql::program::Program;
use crate::engine::local::sql::rows::Rows;

pub struct Subquery {
    /// The outer rows' half of the equalities that correlate it.
    outer_keys: KeySide,
    keys: KeySet,
    test: Test,
}

enum Test {
    /// `EXISTS` by equalities alone.
    KeyIsKnown,
    /// `IN`: `members` has each key's number with each of its members, null included.
    Member { value: Program, members: KeySet },
    /// `EXISTS` with one more comparison, which holds for some value of a key only if it holds for its least or greatest.
    Extremes { value: Program, comparison: Operation, is_on_left: bool, extremes: Vec<Option<[Datum<'static>; 2]>> },
    /// `EXISTS` with any other condition.
    AnyRow { condition: Program, inner: Indexed },
}

fn member_key<'a>(number: usize, member: &Datum, key: &'a mut Vec<u8>) -> &'a [u8] {
    key.clear();
    encode(&Datum::Whole(number as i128), key);
    encode(member, key);
    key
}

/// The outer and the inner side of a condition that is one inequality between them, and whether the outer is on the left.
fn inequality(join: &Join) -> Option<(&Expr, &Expr, bool)> {
    let ExprKind::Compare(comparison, left, right) = &join.condition.as_ref()?.kind else { return None };
    let inner: Vec<_> = join.right.columns().into_iter().map(|column| column.id).collect();
    let is_apart = |outer_side: &Expr, inner_side: &Expr| {
        outer_side.columns().iter().all(|id| !inner.contains(id))
            && inner_side.columns().iter().all(|id| inner.contains(id))
    };
    match comparison {
        Comparison::Equal | Comparison::Same => None,
        _ if is_apart(left, right) => Some((left, right, true)),
        _ if is_apart(right, left) => Some((right, left, false)),
        _ => None,
    }
}

impl Executor<'_> {
    pub fn index_subquery(&self, join: &Join) -> Ran<Subquery> {
        let [outer_keys, inner_keys] = KeySide::both(&join.keys, self.now)?;
        let mut keys = KeySet::default();
        // Gives `visit` the number of each inner row's key, with that row's value of an expression.
        let mut each_value = |expr: &Expr, visit: &mut dyn FnMut(usize, Datum)| {
            let program = Program::new(expr, self.now)?;
            let prepare = |rows: Rows| Ok((inner_keys.evaluate(&rows)?, program.cells(&rows)?));
            self.run(&join.right, &prepare, &mut |(found, values): (BatchKeys, Cells)| {
                found
                    .add_to(&mut keys)
                    .into_iter()
                    .enumerate()
                    .for_each(|(row, number)| visit(number, values.get(row)));
                Ok(())
            })
        };
        let test = if let JoinKind::In { value, member, result: _ } = &join.kind {
            let (mut members, mut key) = (KeySet::default(), Vec::new());
            each_value(member, &mut |number, member| _ = members.insert(member_key(number, &member, &mut key)))?;
            Test::Member { value: Program::new(value, self.now)?, members }
        } else if let Some((outer, inner, is_on_left)) = inequality(join)
            && let Some(comparison) = join.condition.as_ref().and_then(Operation::of)
        {
            let mut extremes = Vec::new();
            each_value(inner, &mut |number, value| match slot(&mut extremes, number, || None::<[Datum; 2]>) {
                _ if value.is_null() => {}
                Some([least, _]) if value < *least => *least = value.into_owned(),
                Some([_, greatest]) if value > *greatest => *greatest = value.into_owned(),
                known => _ = known.get_or_insert_with(|| [value.clone(), value].map(Datum::into_owned)),
            })?;
            Test::Extremes { value: Program::new(outer, self.now)?, comparison, is_on_left, extremes }
        } else if let Some(condition) = &join.condition {
            let inner = Indexed::new(self.collect(&join.right)?, &inner_keys)?;
            Test::AnyRow { condition: Program::new(condition, self.now)?, inner }
        } else {
            each_value(&Expr::literal(Datum::Null, SqlType::Boolean), &mut |_, _| {})?;
            Test::KeyIsKnown
        };
        Ok(Subquery { outer_keys, keys, test })
    }
}

impl Subquery {
    /// True, false or null for each of the outer rows.
    pub fn answers(&self, rows: &Rows) -> Result<Series, Stop> {
        let found = self.outer_keys.evaluate(rows)?;
        let numbers = (0..rows.count).map(|row| found.find(row, &self.keys));
        let answers: Vec<Datum> = match &self.test {
            Test::KeyIsKnown => numbers.map(|number| Datum::Boolean(number.is_some())).collect(),
            Test::Member { value, members } => {
                let (values, mut key) = (value.cells(rows)?, Vec::new());
                let mut has =
                    |number: usize, member: &Datum| members.find(member_key(number, member, &mut key)).is_some();
                let answer = |(row, number): (usize, Option<usize>)| match (number, values.get(row)) {
                    (None, _) => Datum::Boolean(false),
                    (Some(_), Datum::Null) => Datum::Null,
                    (Some(number), value) if has(number, &value) => Datum::Boolean(true),
                    (Some(number), _) if has(number, &Datum::Null) => Datum::Null,
                    (Some(_), _) => Datum::Boolean(false),
                };
                numbers.enumerate().map(answer).collect()
            }
            Test::Extremes { value, comparison, is_on_left, extremes } => {
                let values = value.cells(rows)?;
                let answer = |(row, number): (usize, Option<usize>)| {
                    let holds = |extreme: &Datum<'static>| {
                        let (outer, inner) = (values.get(row), extreme.clone());
                        let operands = if *is_on_left { [outer, inner] } else { [inner, outer] };
                        comparison.apply(&operands) == Ok(Datum::Boolean(true))
                    };
                    let known = number.and_then(|number| extremes[number].as_ref());
                    Datum::Boolean(known.is_some_and(|extremes| extremes.iter().any(holds)))
                };
                numbers.enumerate().map(answer).collect()
            }
            Test::AnyRow { condition, inner } => {
                any_row(condition, rows, &found, inner)?.into_iter().map(Datum::Boolean).collect()
            }
        };
        Ok(series_of(&SqlType::Boolean, answers)?)
    }
}

/// Tries twice as many candidates in each round, for the rows that have no match yet. So a row that matches early costs
/// little, however many rows share its key.
fn any_row(condition: &Program, rows: &Rows, keys: &BatchKeys, inner: &Indexed) -> Result<Vec<bool>, Stop> {
    let mut matched = vec![false; rows.count];
    let mut untried: Vec<(usize, &[usize])> = (0..rows.count).map(|row| (row, inner.candidates(keys, row))).collect();
    let mut round = 1;
    while !untried.is_empty() {
        for some in untried.chunks_mut(BATCH_ROWS / round) {
            let mut pairs: Vec<Pair> = Vec::new();
            for (row, candidates) in some {
                let (now, later) = candidates.split_at(round.min(candidates.len()));
                pairs.extend(now.iter().map(|&other| (*row, other)));
                *candidates = later;
            }
            for position in condition.rows_where(&side_by_side(rows, &inner.rows, &pairs)?, true)? {
                matched[pairs[position].0] = true;
            }
        }
        untried.retain(|(row, candidates)| !matched[*row] && !candidates.is_empty());
        round = BATCH_ROWS.min(round * 2);
    }
    Ok(matched)
}
