//! An expression that is planned once, and then run on each batch by whichever worker holds it.

use polars::prelude::{Column, DataFrame, IntoLazy, PolarsError, Series};

use super::Stop;
use super::cells::{Cells, series_of};
use super::lower::{column_name, lower};
use super::rows::Rows;
use crate::contract::sql::evaluate::{RowEvaluator, spell};
use crate::contract::sql::{ColumnId, Datum, Expr, ExprKind, PlanColumn, SqlType};
use crate::diagnostics::text::shortened;
use crate::engine::local::frame::Compiled;

/// The most characters of a value that an error shows.
const LONGEST_VALUE: usize = 80;

pub struct Program {
    pub expr: Expr,
    /// The columns that it reads, in the order in which they are written.
    pub reads: Vec<PlanColumn>,
    compiled: Compiled,
    now: i128,
}

impl Program {
    /// `now` is in nanoseconds since 1970.
    pub fn new(expr: &Expr, now: i128) -> Result<Self, Stop> {
        let mut reads: Vec<PlanColumn> = Vec::new();
        for part in expr.walk() {
            if let ExprKind::Column(id) = part.kind
                && reads.iter().all(|read| read.id != id)
            {
                reads.push(PlanColumn { id, ty: part.ty.clone() });
            }
        }
        let no_rows = frame(&reads, &Rows::nulls(&reads, 0)?)?;
        let compiled = Compiled::new(no_rows.lazy().select([lower(expr, now)?.alias("result")]))?;
        Ok(Program { expr: expr.clone(), reads, compiled, now })
    }

    pub fn all<'a>(exprs: impl IntoIterator<Item = &'a Expr>, now: i128) -> Result<Vec<Self>, Stop> {
        exprs.into_iter().map(|expr| Program::new(expr, now)).collect()
    }

    /// One value for each row.
    pub fn evaluate(&self, rows: &Rows) -> Result<Series, Stop> {
        if let ExprKind::Column(id) = self.expr.kind {
            return rows.column(id).cloned();
        }
        if rows.count == 0 {
            return Ok(series_of(&self.expr.ty, [])?);
        }
        // Polars evaluates both sides of a choice, so a fault may lie in a branch that its row does not take.
        match self.compiled.evaluate(&frame(&self.reads, rows)?) {
            Err(error) if is_fault(&error) => self.row_by_row(rows),
            result => Ok(result?),
        }
    }

    pub fn cells(&self, rows: &Rows) -> Result<Cells, Stop> {
        Ok(Cells::of(&self.evaluate(rows)?))
    }

    /// The positions of the rows for which a condition is `wanted`. Null is neither true nor false.
    pub fn rows_where(&self, rows: &Rows, wanted: bool) -> Result<Vec<usize>, Stop> {
        let found = crate::engine::local::frame::positions(&self.evaluate(rows)?, wanted)?;
        Ok(found.map(|found| found.set_indices().collect()).unwrap_or_default())
    }

    /// A struct may have a classified field although the expression, which reads another, is not classified.
    fn is_classified(&self, column: ColumnId) -> bool {
        self.expr.walk().iter().any(|part| part.kind == ExprKind::Column(column) && part.sensitive)
    }

    /// Evaluates only what SQL does, and stops at the first row that has a fault of its own.
    fn row_by_row(&self, rows: &Rows) -> Result<Series, Stop> {
        let cells = self.reads.iter().map(|read| rows.column(read.id).map(Cells::of)).collect::<Result<Vec<_>, _>>()?;
        let evaluator = RowEvaluator::new(&self.expr);
        let evaluate = |row: usize| {
            let column = |id: ColumnId| {
                self.reads.iter().position(|read| read.id == id).map_or(Datum::Null, |read| cells[read].get(row))
            };
            evaluator.evaluate(&column, self.now).map_err(|fault| {
                let shown_reads = self
                    .reads
                    .iter()
                    .filter(|read| !matches!(read.ty, SqlType::Struct(_)) || !self.is_classified(read.id));
                let values = shown_reads.map(|read| shown(&column(read.id), &read.ty)).collect();
                Stop { row: Some(row), values, ..fault.into() }
            })
        };
        Ok(series_of(&self.expr.ty, (0..rows.count).map(evaluate).collect::<Result<Vec<_>, _>>()?)?)
    }
}

pub fn evaluate_all(programs: &[Program], rows: &Rows) -> Result<Vec<Cells>, Stop> {
    programs.iter().map(|program| program.cells(rows)).collect()
}

fn frame(reads: &[PlanColumn], rows: &Rows) -> Result<DataFrame, Stop> {
    let column = |read: &PlanColumn| Ok(Column::from(rows.column(read.id)?.clone().with_name(column_name(read.id))));
    Ok(DataFrame::new(rows.count, reads.iter().map(column).collect::<Result<_, Stop>>()?)?)
}

/// A kernel reports a fault as an error of computing, to which Polars may add where it was.
fn is_fault(error: &PolarsError) -> bool {
    match error {
        PolarsError::Context { error, .. } | PolarsError::ExprContext { error, .. } => is_fault(error),
        other => matches!(other, PolarsError::ComputeError(_)),
    }
}

fn shown(value: &Datum, ty: &SqlType) -> String {
    let text = shortened(&spell(value, ty), LONGEST_VALUE);
    if value.as_text().is_some() { format!("'{text}'") } else { text }
}
