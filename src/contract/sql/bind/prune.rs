//! The last passes over a bound query: that every column is in reach, and that none is read for nothing.

use std::collections::HashSet;

use super::Bound;
use super::from::ids;
use crate::contract::sql::{BoundQuery, ColumnId, Expr, ExprKind, JoinKind, Plan, Problem, SetOperator};

/// A step that reads a column which its input lacks is in a subquery that could not become a join.
pub fn refuse_outer_references(query: &BoundQuery) -> Bound<()> {
    for step in query.steps() {
        let available: HashSet<ColumnId> = step.inputs().into_iter().flat_map(ids).collect();
        let is_outer = |part: &&Expr| matches!(part.kind, ExprKind::Column(id) if !available.contains(&id));
        if let Some(outer) = step.expressions().into_iter().flat_map(Expr::walk).find(is_outer) {
            let what = "a subquery that reads the query around it anywhere but in its own WHERE; use a join";
            return Err(Problem::unsupported(outer.span, what));
        }
    }
    Ok(())
}

pub fn drop_unread_columns(query: &mut BoundQuery) {
    // Ids are unique, and a step comes before its inputs here, so one set serves the whole query.
    let mut needed = ids(&query.plan);
    let mut used = vec![false; query.definitions.len()];
    prune(&mut query.plan, &mut needed, &mut used);
    for (position, definition) in query.definitions.iter_mut().enumerate().rev() {
        if used[position] {
            prune(definition, &mut needed, &mut used);
        } else {
            *definition = Plan::OneRow;
        }
    }
}

fn prune(plan: &mut Plan, needed: &mut HashSet<ColumnId>, used: &mut [bool]) {
    match plan {
        Plan::Scan { columns, .. } => columns.retain(|taken| needed.contains(&taken.column.id)),
        Plan::With { definition, columns } => {
            columns.retain(|taken| needed.contains(&taken.column.id));
            needed.extend(columns.iter().map(|taken| taken.source));
            used[*definition] = true;
        }
        Plan::Project { columns, .. } => columns.retain(|column| needed.contains(&column.id)),
        Plan::Aggregate { aggregates, .. } => aggregates.retain(|call| needed.contains(&call.id)),
        Plan::Window { input, call } if !needed.contains(&call.id) => {
            *plan = std::mem::replace(input, Plan::OneRow);
            return prune(plan, needed, used);
        }
        Plan::Join(join) if matches!(join.kind, JoinKind::Exists { result } | JoinKind::In { result, .. } if !needed.contains(&result)) =>
        {
            *plan = std::mem::replace(&mut join.left, Plan::OneRow);
            return prune(plan, needed, used);
        }
        Plan::SetOperation { operator, all, left, right, columns } => {
            // Every other set operation compares whole rows.
            let may_drop = *all && *operator == SetOperator::Union;
            let is_kept: Vec<bool> = columns.iter().map(|column| !may_drop || needed.contains(&column.id)).collect();
            for side in [left.columns(), right.columns()] {
                needed.extend(side.iter().zip(&is_kept).filter(|(_, kept)| **kept).map(|(column, _)| column.id));
            }
            let mut is_kept = is_kept.into_iter();
            columns.retain(|_| is_kept.next().unwrap_or(true));
        }
        _ => {}
    }
    needed.extend(plan.expressions().into_iter().flat_map(Expr::columns));
    let inputs: Vec<&mut Plan> = match plan {
        Plan::Scan { .. } | Plan::With { .. } | Plan::OneRow => Vec::new(),
        Plan::Filter { input, .. }
        | Plan::Project { input, .. }
        | Plan::Aggregate { input, .. }
        | Plan::Window { input, .. }
        | Plan::Unnest { input, .. }
        | Plan::Top { input, .. } => vec![input],
        Plan::Join(join) => vec![&mut join.left, &mut join.right],
        Plan::SetOperation { left, right, .. } => vec![left, right],
    };
    inputs.into_iter().for_each(|input| prune(input, needed, used));
}
