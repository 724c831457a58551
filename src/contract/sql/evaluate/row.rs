//! A whole expression on one row, evaluating only the operands that SQL does.

use super::{Fault, Operation, Outcome};
use crate::contract::sql::{ColumnId, Datum, Expr, ExprKind};

/// An expression whose operations are made ready once, for any number of rows.
pub struct RowEvaluator<'e> {
    expr: &'e Expr,
    operation: Option<Operation>,
    /// As [`Expr::operands`] lists them.
    operands: Vec<RowEvaluator<'e>>,
}

impl<'e> RowEvaluator<'e> {
    pub fn new(expr: &'e Expr) -> Self {
        let operands = expr.operands().into_iter().map(RowEvaluator::new).collect();
        RowEvaluator { expr, operation: Operation::of(expr), operands }
    }

    /// `row` gives the value of each column. `now` is in nanoseconds since 1970.
    pub fn evaluate<'a>(&self, row: &dyn Fn(ColumnId) -> Datum<'a>, now: i128) -> Outcome<'a> {
        let value = |operand: &RowEvaluator| operand.evaluate(row, now);
        let truth = |known: Option<bool>| Ok(known.map_or(Datum::Null, Datum::Boolean));
        let operands = self.operands.as_slice();
        match &self.expr.kind {
            ExprKind::Literal(datum) => Ok(datum.clone()),
            ExprKind::Column(column) => Ok(row(*column)),
            ExprKind::Now => Ok(Datum::Whole(now)),
            ExprKind::IsNull(_) => truth(Some(value(&operands[0])?.is_null())),
            ExprKind::Not(_) => truth(value(&operands[0])?.as_boolean().map(|flag| !flag)),
            ExprKind::And(..) | ExprKind::Or(..) => {
                let decisive = Some(matches!(self.expr.kind, ExprKind::Or(..)));
                let left = value(&operands[0])?.as_boolean();
                if left == decisive {
                    return truth(decisive);
                }
                let right = value(&operands[1])?.as_boolean();
                truth(if right == decisive { decisive } else { left.and(right) })
            }
            ExprKind::Coalesce(_) => {
                operands.iter().map(value).find(|found| *found != Ok(Datum::Null)).unwrap_or(Ok(Datum::Null))
            }
            ExprKind::Case { operand, .. } => {
                let (subject, rest) = operands.split_at(usize::from(operand.is_some()));
                let compared = subject.first().map(value).transpose()?;
                for branch in rest.chunks_exact(2) {
                    let mut test = value(&branch[0])?;
                    if let Some(compared) = &compared {
                        let equality = Operation::equality(&subject[0].expr.ty, &branch[0].expr.ty);
                        test = equality.apply(&[compared.clone(), test])?;
                    }
                    if test == Datum::Boolean(true) {
                        return value(&branch[1]);
                    }
                }
                value(&rest[rest.len() - 1])
            }
            ExprKind::Field(..)
            | ExprKind::Cast { .. }
            | ExprKind::Compare(..)
            | ExprKind::Between { .. }
            | ExprKind::In { .. }
            | ExprKind::Call(..) => {
                let values = operands.iter().map(value).collect::<Result<Vec<_>, _>>()?;
                self.operation.as_ref().ok_or(Fault::WrongOperand)?.apply(&values)
            }
        }
    }
}
