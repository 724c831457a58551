//! Aggregates that Polars would let wrap around, or work out without the rows.

use std::ops::ControlFlow;

use sqlparser::ast::{
    self, DuplicateTreatment, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, ObjectName, visit_expressions,
};

use super::{Kind, Rewriter, WIDE_ZERO, arguments, fill, name_of};

impl Rewriter<'_> {
    pub(super) fn aggregate(&self, call: &ast::Function) -> Result<Option<Expr>, String> {
        let (name, operands) = (name_of(call), arguments(call));
        let (&[operand], FunctionArguments::List(list)) = (operands.as_slice(), &call.args) else { return Ok(None) };
        if !is_constant(operand) {
            let may_be_narrow = name == "sum" && matches!(self.kind(operand), Kind::Integer | Kind::Other);
            let wide = may_be_narrow.then(|| fill(&format!("a + {WIDE_ZERO}"), &[operand])).flatten();
            return Ok(wide.map(|wide| calling(call, "sum", FunctionArgExpr::Expr(wide), list.duplicate_treatment)));
        }
        // Polars takes a constant for one row.
        let template = match (name.as_str(), list.duplicate_treatment == Some(DuplicateTreatment::Distinct)) {
            ("count", false) => "CASE WHEN a IS NULL THEN 0 ELSE b END",
            ("count", true) => "CASE WHEN b > 0 AND a IS NOT NULL THEN 1 ELSE 0 END",
            ("sum", false) => "CASE WHEN b > 0 THEN b * a END",
            ("sum" | "min" | "max" | "avg" | "median" | "first" | "last", _) => "CASE WHEN b > 0 THEN a END",
            ("total" | "stddev" | "stddev_samp" | "stdev" | "stdev_samp" | "var" | "var_samp" | "variance", _) => {
                return Err(format!("`{name}` needs a column, and is given a constant"));
            }
            _ => return Ok(None),
        };
        let rows = fill("CAST(a AS HUGEINT)", &[&calling(call, "count", FunctionArgExpr::Wildcard, None)]);
        Ok(rows.and_then(|rows| fill(template, &[operand, &rows])))
    }
}

/// Another aggregate, with the `FILTER` and `OVER` of `call`.
fn calling(call: &ast::Function, name: &str, operand: FunctionArgExpr, distinct: Option<DuplicateTreatment>) -> Expr {
    let mut call = ast::Function { name: ObjectName::from(vec![name.into()]), ..call.clone() };
    if let FunctionArguments::List(list) = &mut call.args {
        (list.args, list.duplicate_treatment) = (vec![FunctionArg::Unnamed(operand)], distinct);
    }
    Expr::Function(call)
}

fn is_constant(expr: &Expr) -> bool {
    let flow = visit_expressions(expr, |part| match part {
        Expr::Identifier(_) | Expr::CompoundIdentifier(_) | Expr::Subquery(_) => ControlFlow::Break(()),
        Expr::Function(call) if call.over.is_some() || name_of(call) == "count" => ControlFlow::Break(()),
        _ => ControlFlow::Continue(()),
    });
    flow.is_continue()
}
