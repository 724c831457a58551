//! The typed tree as a Polars expression.
//!
//! Polars' own operators serve where they mean what SQL does: comparisons, logic, choices and the sum and product of
//! floats. Its integers wrap around, its decimals round, and it divides by multiplying, so the rest are cvc's kernels.

use polars::prelude::{self as pl, PolarsResult};

use super::cells::series_of;
use super::kernels::Kernel;
use crate::contract::sql::{ColumnId, Comparison, Datum, Expr, ExprKind, Function, SqlType};

/// The name of a column in the frame that an expression runs on. Polars would take `*` or `^a$` for a selector.
pub fn column_name(id: ColumnId) -> pl::PlSmallStr {
    format!("c{}", id.0).into()
}

/// `now` is in nanoseconds since 1970.
pub fn lower(expr: &Expr, now: i128) -> PolarsResult<pl::Expr> {
    let of = |operand: &Expr| lower(operand, now);
    Ok(match &expr.kind {
        ExprKind::Literal(datum) => literal(datum.clone(), &expr.ty)?,
        ExprKind::Now => literal(Datum::Whole(now), &expr.ty)?,
        ExprKind::Column(id) => pl::Expr::Column(column_name(*id)),
        ExprKind::IsNull(operand) => of(operand)?.is_null(),
        ExprKind::Not(operand) => of(operand)?.not(),
        ExprKind::And(left, right) => of(left)?.and(of(right)?),
        ExprKind::Or(left, right) => of(left)?.or(of(right)?),
        ExprKind::Coalesce(operands) => pl::coalesce(&operands.iter().map(of).collect::<PolarsResult<Vec<_>>>()?),
        ExprKind::Case { operand: None, branches, otherwise } => {
            let mut chosen = of(otherwise)?;
            for branch in branches.iter().rev() {
                chosen = pl::when(of(&branch.when)?).then(of(&branch.then)?).otherwise(chosen);
            }
            chosen
        }
        ExprKind::Compare(comparison, left, right) if compare_plainly(&[left, right]) => {
            let compare = match comparison {
                Comparison::Equal => pl::Expr::eq,
                Comparison::NotEqual => pl::Expr::neq,
                Comparison::Less => pl::Expr::lt,
                Comparison::AtMost => pl::Expr::lt_eq,
                Comparison::Greater => pl::Expr::gt,
                Comparison::AtLeast => pl::Expr::gt_eq,
                Comparison::Same => pl::Expr::eq_missing,
            };
            compare(of(left)?, of(right)?)
        }
        ExprKind::Between { value, low, high } if compare_plainly(&[value, low, high]) => {
            of(value)?.is_between(of(low)?, of(high)?, pl::ClosedInterval::Both)
        }
        ExprKind::Call(function @ (Function::Add | Function::Subtract | Function::Multiply), operands)
            if operands.iter().all(|operand| operand.ty == SqlType::Float) =>
        {
            let (left, right) = (of(&operands[0])?, of(&operands[1])?);
            match function {
                Function::Add => left + right,
                Function::Subtract => left - right,
                _ => left * right,
            }
        }
        ExprKind::Case { .. }
        | ExprKind::Field(..)
        | ExprKind::Cast { .. }
        | ExprKind::Compare(..)
        | ExprKind::Between { .. }
        | ExprKind::In { .. }
        | ExprKind::Call(..) => {
            let (kernel, operands) = Kernel::of(expr)?;
            let inputs = operands.into_iter().map(of).collect::<PolarsResult<Vec<_>>>()?;
            let dtype = series_of(&expr.ty, [])?.dtype().clone();
            pl::map_multiple(
                move |columns| kernel.run(columns).map(pl::Column::from),
                inputs,
                move |_, fields| Ok(pl::Field::new(fields[0].name().clone(), dtype.clone())),
            )
        }
    })
}

fn literal(datum: Datum, ty: &SqlType) -> PolarsResult<pl::Expr> {
    let one = series_of(ty, [datum])?;
    Ok(pl::lit(pl::Scalar::new(one.dtype().clone(), one.get(0)?.into_static())))
}

/// Whether the operands are flat and held alike, which decimals with different places are not.
fn compare_plainly(operands: &[&Expr]) -> bool {
    let first = &operands[0].ty;
    !matches!(first, SqlType::List(_) | SqlType::Struct(_)) && operands.iter().all(|operand| operand.ty.is_like(first))
}
