//! Runs a plan: each step hands its batches to the step above it.

use std::cell::RefCell;
use std::collections::HashMap;

use polars::prelude::PolarsError;

use super::shared_scan::ColumnBatch;
use super::source::Source;
use crate::contract::sql::evaluate::Fault;
use crate::contract::sql::{BoundQuery, ColumnId, Computed, Datum, Expr, JoinKind, Plan, PlanColumn, Taken};
use crate::diagnostics::error::Error;
use crate::engine::local::sql::cells::{Cells, series_of};
use crate::engine::local::sql::program::Program;
use crate::engine::local::sql::rows::Rows;
use crate::engine::local::sql::{Stop, from_arrow};

/// The rows in a batch that a step makes itself.
pub const BATCH_ROWS: usize = 8192;

pub enum Failure {
    Sql(Stop),
    Reading(Error),
}

impl From<Stop> for Failure {
    fn from(stop: Stop) -> Self {
        Failure::Sql(stop)
    }
}

impl From<PolarsError> for Failure {
    fn from(error: PolarsError) -> Self {
        Failure::Sql(error.into())
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Failure::Sql(fault.into())
    }
}

pub type Ran<T = ()> = Result<T, Failure>;

/// The work that the step above can do on one batch alone, which may run on any thread.
pub type Prepare<'a, T> = &'a (dyn Fn(Rows) -> Result<T, Stop> + Sync);

/// The rest of that step's work, which gets the prepared batches in row order.
pub type Sink<'a, T = Rows> = &'a mut dyn FnMut(T) -> Ran;

pub struct Executor<'a> {
    query: &'a BoundQuery,
    /// One for each of the query's tables.
    sources: &'a [&'a Source<'a>],
    pub now: i128,
    /// The rows of each `WITH` that is read more than once. Running it again for each reader could take exponential time.
    kept: RefCell<HashMap<usize, Rows>>,
}

impl<'a> Executor<'a> {
    pub fn new(query: &'a BoundQuery, sources: &'a [&'a Source<'a>], now: i128) -> Self {
        Executor { query, sources, now, kept: RefCell::default() }
    }

    pub fn each_row(&self, visit: &mut dyn FnMut(Vec<Datum>)) -> Ran {
        self.run(&self.query.plan, &Ok, &mut |rows: Rows| {
            let columns: Vec<Cells> = rows.columns.iter().map(|(_, series)| Cells::of(series)).collect();
            (0..rows.count).for_each(|row| visit(columns.iter().map(|cells| cells.get(row)).collect()));
            Ok(())
        })
    }

    /// All the rows of a plan at once.
    pub fn collect(&self, plan: &Plan) -> Ran<Rows> {
        let mut all = Rows::nulls(&plan.columns(), 0)?;
        self.run(plan, &Ok, &mut |rows| Ok(all.append(&rows)?))?;
        Ok(all.in_one_piece())
    }

    /// The batches have the columns of [`Plan::columns`], in that order.
    pub fn run<T: Send>(&self, plan: &Plan, prepare: Prepare<T>, sink: Sink<T>) -> Ran {
        let mut emit = |rows: Rows| sink(prepare(rows)?);
        match plan {
            Plan::Scan { table, columns } => self.scan(self.sources[*table], columns, prepare, sink),
            Plan::With { definition, columns } => self.read_definition(*definition, columns, prepare, sink),
            Plan::OneRow => emit(Rows { count: 1, columns: Vec::new() }),
            Plan::Filter { input, condition } => {
                let condition = Program::new(condition, self.now)?;
                self.run(input, &|rows| prepare(rows.take(&condition.rows_where(&rows, true)?)?), sink)
            }
            Plan::Project { input, columns } => {
                let programs = Program::all(columns.iter().map(|column| &column.value), self.now)?;
                self.run(input, &|rows| prepare(project(columns, &programs, &rows)?), sink)
            }
            Plan::Join(join) => match join.kind {
                JoinKind::Exists { result } | JoinKind::In { result, .. } => {
                    let subquery = self.index_subquery(join)?;
                    let answer = |rows: Rows| {
                        let answers = subquery.answers(&rows)?;
                        prepare(rows.with(result, answers))
                    };
                    self.run(&join.left, &answer, sink)
                }
                JoinKind::Inner | JoinKind::Left | JoinKind::Right | JoinKind::Full | JoinKind::Single => {
                    self.join(join, &mut emit)
                }
            },
            Plan::Aggregate { input, keys, aggregates } => self.aggregate(input, keys, aggregates, &mut emit),
            Plan::Window { input, call } => emit(self.window(input, call)?),
            Plan::Unnest { input, list, element } => self.unnest(input, list, element, prepare, sink),
            Plan::SetOperation { operator, all, left, right, columns } => {
                self.set_operation(*operator, *all, [left, right], columns, &mut emit)
            }
            Plan::Top { input, order, offset, count } => emit(self.top(input, order, *offset, *count)?),
        }
    }

    fn scan<T: Send>(&self, source: &Source, columns: &[Taken<usize>], prepare: Prepare<T>, sink: Sink<T>) -> Ran {
        let work = |batch: &ColumnBatch| {
            let column = |Taken { column, source }: &Taken<usize>| {
                Ok((column.id, from_arrow::column(batch.columns[*source].as_ref(), &column.ty, batch.rows)?))
            };
            prepare(Rows { count: batch.rows, columns: columns.iter().map(column).collect::<Result<_, Stop>>()? })
        };
        let positions: Vec<usize> = columns.iter().map(|taken| taken.source).collect();
        let mut failure = None;
        let read = source.scan(&positions, &work, &mut |prepared| {
            failure = prepared.map_err(Failure::Sql).and_then(&mut *sink).err();
            // The scan knows only errors of reading, so this one merely stops it.
            failure.as_ref().map_or(Ok(()), |_| Err(Error::internal("the query has failed")))
        });
        failure.map_or_else(|| read.map_err(Failure::Reading), Err)
    }

    fn read_definition<T: Send>(
        &self,
        definition: usize,
        columns: &[Taken<ColumnId>],
        prepare: Prepare<T>,
        sink: Sink<T>,
    ) -> Ran {
        let rename = |rows: Rows| {
            let renamed = columns.iter().map(|taken| Ok((taken.column.id, rows.column(taken.source)?.clone())));
            prepare(Rows { count: rows.count, columns: renamed.collect::<Result<_, Stop>>()? })
        };
        let plan = &self.query.definitions[definition];
        let reads_it = |step: &&Plan| matches!(step, Plan::With { definition: read, .. } if *read == definition);
        if self.query.steps().into_iter().filter(reads_it).count() == 1 {
            return self.run(plan, &rename, sink);
        }
        let known = self.kept.borrow().get(&definition).cloned();
        let rows = known.map_or_else(|| self.collect(plan), Ok)?;
        self.kept.borrow_mut().insert(definition, rows.clone());
        sink(rename(rows)?)
    }

    fn unnest<T: Send>(
        &self,
        input: &Plan,
        list: &Expr,
        element: &PlanColumn,
        prepare: Prepare<T>,
        sink: Sink<T>,
    ) -> Ran {
        let list = Program::new(list, self.now)?;
        let spread = |rows: Rows| {
            let (lists, mut owners, mut elements) = (list.cells(&rows)?, Vec::new(), Vec::new());
            for row in 0..rows.count {
                if let Datum::Items(items) = lists.get(row) {
                    owners.extend(std::iter::repeat_n(row, items.len()));
                    elements.extend(items);
                }
            }
            prepare(rows.take(&owners)?.with(element.id, series_of(&element.ty, elements)?))
        };
        self.run(input, &spread, sink)
    }
}

fn project(columns: &[Computed<Expr>], programs: &[Program], rows: &Rows) -> Result<Rows, Stop> {
    let computed = columns.iter().zip(programs).map(|(column, program)| Ok((column.id, program.evaluate(rows)?)));
    Ok(Rows { count: rows.count, columns: computed.collect::<Result<_, Stop>>()? })
}
