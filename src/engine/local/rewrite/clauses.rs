//! Joins, windows and `unnest`, to which Polars would give another answer than SQL's. Each is rewritten or refused.

use std::ops::ControlFlow;

use sqlparser::ast::{
    self, Expr, GroupByExpr, OrderByExpr, OrderByOptions, Select, SelectItem, SetExpr, SetOperator, Visit, VisitMut,
    VisitorMut, WindowFrameUnits, WindowType, visit_expressions,
};

use super::{arguments, bare, fill, joins, name_of, subqueries};
use crate::contract::sql::AGGREGATES;

/// The error names what Polars cannot do.
pub fn rewrite(query: &mut ast::Query) -> Result<(), String> {
    VisitMut::visit(query, &mut Clauses).break_value().map_or(Ok(()), Err)
}

struct Clauses;

impl VisitorMut for Clauses {
    type Break = String;

    fn post_visit_select(&mut self, select: &mut Select) -> ControlFlow<String> {
        let done = subqueries::refuse_correlation(select)
            .and_then(|()| joins::rewrite(select))
            .and_then(|()| projection(select));
        done.map_or_else(ControlFlow::Break, ControlFlow::Continue)
    }

    fn post_visit_query(&mut self, query: &mut ast::Query) -> ControlFlow<String> {
        let operators = set_operators(&query.body);
        match operators.contains(&SetOperator::Intersect)
            && operators.iter().any(|other| *other != SetOperator::Intersect)
        {
            true => ControlFlow::Break("INTERSECT beside UNION or EXCEPT without brackets".into()),
            false => ControlFlow::Continue(()),
        }
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<String> {
        let Expr::Function(call) = expr else { return ControlFlow::Continue(()) };
        window(call).map_or_else(ControlFlow::Break, ControlFlow::Continue)
    }
}

fn calls(within: &impl Visit, wanted: impl Fn(&ast::Function) -> bool) -> Vec<ast::Function> {
    let mut found = Vec::new();
    let _ = visit_expressions(within, |part| {
        if let Expr::Function(call) = part {
            found.extend(wanted(call).then(|| call.clone()));
        }
        ControlFlow::<()>::Continue(())
    });
    found
}

fn set_operators(body: &SetExpr) -> Vec<SetOperator> {
    let SetExpr::SetOperation { op, left, right, .. } = body else { return Vec::new() };
    [set_operators(left), vec![*op], set_operators(right)].concat()
}

fn has_groups(select: &Select) -> bool {
    !matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty())
}

pub fn aggregates(select: &Select) -> bool {
    let is_aggregate = |call: &ast::Function| call.over.is_none() && AGGREGATES.contains(&name_of(call).as_str());
    has_groups(select) || !calls(&select.projection, is_aggregate).is_empty()
}

fn projection(select: &mut Select) -> Result<(), String> {
    let (has_groups, aggregates) = (has_groups(select), aggregates(select));
    let is_window = |call: &ast::Function| call.over.is_some();
    let has_window = !calls(&select.projection, is_window).is_empty() || !calls(&select.qualify, is_window).is_empty();
    if aggregates && has_window {
        return Err("a window over aggregates; group in a subquery, and put the window around it".into());
    }
    match calls(&select.projection, |call| name_of(call) == "unnest").as_slice() {
        [] => {}
        // Polars makes a row of an empty list.
        [only] if !aggregates && !has_window => {
            let always = Expr::value(ast::Value::Boolean(true));
            let filter = select.selection.as_ref().unwrap_or(&always);
            if let [list] = arguments(only).as_slice() {
                select.selection = fill("a AND array_length(b) > 0", &[filter, list]);
            }
        }
        _ => return Err("`unnest` beside an aggregate, a window or another `unnest`; give it a subquery".into()),
    }
    // Polars loses a constant that is selected from groups.
    for item in select.projection.iter_mut().filter(|_| has_groups) {
        if let SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } = item
            && matches!(bare(expr), Expr::Value(_))
        {
            *expr = fill("CASE WHEN count(*) > 0 THEN a END", &[expr]).unwrap_or_else(|| expr.clone());
        }
    }
    Ok(())
}

fn window(call: &mut ast::Function) -> Result<(), String> {
    let (name, is_plain) = (name_of(call), call.filter.is_none() && call.null_treatment.is_none());
    let is_distinct = matches!(&call.args, ast::FunctionArguments::List(list) if list.duplicate_treatment.is_some());
    let window = match &mut call.over {
        None => return Ok(()),
        Some(WindowType::WindowSpec(window)) if window.window_name.is_none() => window,
        Some(_) => return Err("a named window".into()),
    };
    let by_rows = window.window_frame.as_ref().is_some_and(|frame| frame.units == WindowFrameUnits::Rows);
    match (name.as_str(), window.order_by.is_empty()) {
        (_, true) if window.window_frame.is_none() && name != "last_value" && is_plain => {}
        ("row_number" | "rank" | "dense_rank" | "lag" | "lead" | "first_value", false) if is_plain => {}
        ("sum" | "count" | "min" | "max", false) if is_plain && !is_distinct && by_rows => {}
        // Without it, SQL gives rows that tie in the order one total, and Polars does not.
        ("sum" | "count" | "min" | "max", false) if is_plain && !is_distinct => {
            return Err(format!("a running `{name}` without ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW"));
        }
        _ => return Err(format!("`{name}` over this window")),
    }
    // Polars takes an empty window for none, and would give one row.
    if window.order_by.is_empty() && window.partition_by.is_empty() {
        window.partition_by.extend(fill("true", &[]));
    }
    place_nulls(&mut window.order_by, name.ends_with("rank"))
}

/// Polars ignores NULLS FIRST and NULLS LAST here, and gives no rank to the null of a lone key. A flag before the key
/// mends both, but only one key can have it: Polars names every flag `literal`, and refuses two keys of one name.
fn place_nulls(keys: &mut Vec<OrderByExpr>, is_rank: bool) -> Result<(), String> {
    let is_last = |key: &OrderByExpr| key.options.nulls_first == Some(false);
    let mut flagged =
        (0..keys.len()).filter(|&at| keys[at].options.nulls_first.is_some() || (is_rank && keys.len() == 1));
    let at = match (flagged.next(), flagged.next()) {
        (None, _) => return Ok(()),
        (Some(at), None) => at,
        _ => return Err("NULLS FIRST or NULLS LAST on several keys of a window".into()),
    };
    let options = OrderByOptions { nulls_first: None, ..keys[at].options };
    let of_null = if is_last(&keys[at]) == options.asc.unwrap_or(true) { 1 } else { -1 };
    let flag = fill(&format!("CASE WHEN a IS NULL THEN {of_null} ELSE 0 END"), &[&keys[at].expr]);
    keys.splice(at..at, flag.map(|expr| OrderByExpr { expr, options, with_fill: None }));
    Ok(())
}
