//! One node of the tree on whole columns, where Polars has nothing that means the same.

use std::collections::HashSet;

use polars::prelude::{Column, PolarsError, PolarsResult, Series};
use polars_arrow::array::{Array, PrimitiveArray};
use polars_arrow::compute::utils::combine_validities_and;

use super::cells::{Cells, series, series_of};
use crate::contract::sql::evaluate::{Fault, Operation, numbers};
use crate::contract::sql::{Datum, Expr, ExprKind, Function, SqlType};

pub struct Kernel {
    method: Method,
    result: SqlType,
}

enum Method {
    /// The definition of the node, applied to each row. The other methods are quicker ways to the same values.
    EachRow(Operation),
    /// `CASE x WHEN …`, with the comparison of `x` to each `WHEN`.
    Choose(Vec<Operation>),
    /// `IN` a list of constants.
    Among(HashSet<Datum<'static>, foldhash::fast::RandomState>),
    /// Arithmetic on two exact numbers that needs no rounding.
    Exact(fn(i128, i128) -> Option<i128>),
    Field(usize),
    ListLength,
}

/// An operand's values. A constant has one, which stands for every row.
struct Operand {
    cells: Cells,
    is_constant: bool,
}

impl Operand {
    fn of(column: &Column) -> Self {
        let series = column.as_materialized_series_maintain_scalar();
        Operand { cells: Cells::of(&series), is_constant: series.len() == 1 }
    }

    #[inline]
    fn get(&self, row: usize) -> Datum<'_> {
        self.cells.get(if self.is_constant { 0 } else { row })
    }
}

fn failure(fault: Fault) -> PolarsError {
    PolarsError::ComputeError(fault.to_string().into())
}

impl Kernel {
    /// The kernel of a node, and the operands that it must be given.
    pub fn of(expr: &Expr) -> PolarsResult<(Self, Vec<&Expr>)> {
        let mut operands = expr.operands();
        let places = |position: usize| operands[position].ty.scale();
        let is_exact = || operands.len() == 2 && places(0).is_some() && places(1).is_some();
        let method = match &expr.kind {
            ExprKind::Case { operand: Some(operand), branches, otherwise: _ } => Method::Choose(
                branches.iter().map(|branch| Operation::equality(&operand.ty, &branch.when.ty)).collect(),
            ),
            ExprKind::In { value, members }
                if members.iter().all(|member| member.as_literal().is_some() && member.ty.is_like(&value.ty)) =>
            {
                operands.truncate(1);
                Method::Among(members.iter().filter_map(Expr::as_literal).cloned().collect())
            }
            ExprKind::Call(Function::Add, _) if is_exact() => Method::Exact(i128::checked_add),
            ExprKind::Call(Function::Subtract, _) if is_exact() => Method::Exact(i128::checked_sub),
            ExprKind::Call(Function::Multiply, _)
                if is_exact() && places(0).zip(places(1)).map(|(left, right)| left + right) == expr.ty.scale() =>
            {
                Method::Exact(numbers::product)
            }
            ExprKind::Call(Function::ListLength, _) => Method::ListLength,
            ExprKind::Field(_, position) => Method::Field(*position),
            _ => Method::EachRow(Operation::of(expr).ok_or_else(|| failure(Fault::WrongOperand))?),
        };
        Ok((Kernel { method, result: expr.ty.clone() }, operands))
    }

    pub fn run(&self, columns: &[Column]) -> PolarsResult<Series> {
        let rows = columns.iter().map(Column::len).max().unwrap_or(0);
        let operands: Vec<Operand> = columns.iter().map(Operand::of).collect();
        let first = &operands[0];
        let position = |row: usize| if first.is_constant { 0 } else { row };
        match (&self.method, &first.cells) {
            (Method::EachRow(operation), _) => {
                let mut values = Vec::with_capacity(operands.len());
                self.each_row(rows, |row| {
                    values.clear();
                    values.extend(operands.iter().map(|operand| operand.get(row)));
                    operation.apply(&values)
                })
            }
            (Method::Choose(comparisons), _) => self.each_row(rows, |row| {
                for (comparison, branch) in comparisons.iter().zip(operands[1..].chunks(2)) {
                    if comparison.apply(&[first.get(row), branch[0].get(row)])? == Datum::Boolean(true) {
                        return Ok(branch[1].get(row));
                    }
                }
                Ok(operands[operands.len() - 1].get(row))
            }),
            (Method::Among(members), _) => {
                let members: &HashSet<Datum, _> = members;
                let otherwise = if members.contains(&Datum::Null) { Datum::Null } else { Datum::Boolean(false) };
                self.each_row(rows, |row| match first.get(row) {
                    Datum::Null => Ok(Datum::Null),
                    value if members.contains(&value) => Ok(Datum::Boolean(true)),
                    _ => Ok(otherwise.clone()),
                })
            }
            (Method::Exact(combine), _) => exact(*combine, first, &operands[1], rows),
            (Method::Field(field), Cells::Structs(structs, fields)) => self.each_row(rows, |row| {
                Ok(if structs.is_valid(position(row)) { fields[*field].get(position(row)) } else { Datum::Null })
            }),
            (Method::ListLength, Cells::Lists(lists, _)) => self.each_row(rows, |row| {
                let (start, end) = lists.offsets().start_end(position(row));
                Ok(if lists.is_valid(position(row)) { Datum::Whole((end - start) as i128) } else { Datum::Null })
            }),
            (Method::Field(_) | Method::ListLength, _) => Err(failure(Fault::WrongOperand)),
        }
    }

    fn each_row<'a>(&self, rows: usize, value: impl FnMut(usize) -> Result<Datum<'a>, Fault>) -> PolarsResult<Series> {
        let mut fault = None;
        let values = (0..rows).map(value).map_while(|outcome| outcome.map_err(|found| fault = Some(found)).ok());
        let series = series_of(&self.result, values)?;
        fault.map_or(Ok(series), |fault| Err(failure(fault)))
    }
}

fn exact(
    combine: fn(i128, i128) -> Option<i128>,
    left: &Operand,
    right: &Operand,
    rows: usize,
) -> PolarsResult<Series> {
    let for_each_row = |operand: &Operand| match &operand.cells {
        Cells::Wholes(wholes) if !operand.is_constant => wholes.clone(),
        _ => std::iter::repeat_n(operand.get(0).as_whole(), rows).collect(),
    };
    let (left, right) = (for_each_row(left), for_each_row(right));
    let results =
        left.values_iter().zip(right.values_iter()).map(|(left, right)| numbers::fitting(combine(*left, *right)));
    let results = results.collect::<Result<Vec<_>, _>>().map_err(failure)?;
    let validity = combine_validities_and(left.validity(), right.validity());
    series(PrimitiveArray::from_vec(results).with_validity(validity).boxed())
}
