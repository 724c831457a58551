//! Joins. Polars is right only about equalities between the two sides: any other condition it may test on the wrong
//! table, or let it turn an outer join into an inner one. So those are moved out of `ON`.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, Expr, Ident, Join, JoinConstraint, JoinOperator, Select, SetExpr, TableAlias, TableFactor,
    TableWithJoins, visit_expressions,
};

use super::{bare, fill};
use crate::contract::sql::Query;

/// The error names what Polars cannot do.
pub fn rewrite(select: &mut Select) -> Result<(), String> {
    let Some((first, others)) = select.from.split_first_mut() else { return Ok(()) };
    for other in others.iter() {
        let join_operator = JoinOperator::CrossJoin(JoinConstraint::None);
        first.joins.push(Join { relation: other.relation.clone(), global: false, join_operator });
        if other.joins.iter().any(keeps_right_rows) {
            return Err("a right or full join after a comma".into());
        }
        first.joins.extend(other.joins.iter().cloned());
    }
    skip_empty_lists(first).ok_or("UNNEST in any other form than CROSS JOIN UNNEST of one list of the first table")?;
    // A later join of that kind would bring back, as nulls, the rows that WHERE is to drop.
    let may_defer = !first.joins.iter().any(keeps_right_rows);
    let deferred = first.joins.iter_mut().map(simplify).collect::<Result<Vec<_>, _>>()?.concat();
    if !deferred.is_empty() && !may_defer {
        return Err("this join beside a right or full one".into());
    }
    select.from.truncate(1);
    select.selection = all(select.selection.take().into_iter().chain(deferred));
    Ok(())
}

/// Polars makes a row of an empty list.
fn skip_empty_lists(from: &mut TableWithJoins) -> Option<()> {
    for (place, join) in from.joins.iter().enumerate() {
        let TableFactor::UNNEST { array_exprs, .. } = &join.relation else { continue };
        let (0, [list], JoinOperator::CrossJoin(_)) = (place, array_exprs.as_slice(), &join.join_operator) else {
            return None;
        };
        from.relation = filtered(&from.relation, name_of(&from.relation)?, fill("array_length(a) > 0", &[list])?)?;
    }
    Some(())
}

fn keeps_right_rows(join: &Join) -> bool {
    use JoinOperator::*;
    matches!(join.join_operator, Right(_) | RightOuter(_) | FullOuter(_) | RightSemi(_) | RightAnti(_))
}

/// Leaves only keys in the join's `ON`, and returns the conditions that `WHERE` has to test.
fn simplify(join: &mut Join) -> Result<Vec<Expr>, String> {
    use JoinOperator::*;
    let (may_filter, is_inner) = (!keeps_right_rows(join), matches!(join.join_operator, Join(_) | Inner(_)));
    let (Join(by) | Inner(by) | Left(by) | LeftOuter(by) | Right(by) | RightOuter(by) | FullOuter(by) | Semi(by)
    | LeftSemi(by) | RightSemi(by) | Anti(by) | LeftAnti(by) | RightAnti(by)) = &mut join.join_operator
    else {
        return Ok(Vec::new());
    };
    let JoinConstraint::On(on) = by else { return Ok(Vec::new()) };
    let name = name_of(&join.relation);
    let joined = BTreeSet::from([name.as_ref().map(|name| name.value.to_lowercase())]);
    let (keys, rest): (Vec<_>, Vec<_>) = conditions(on).into_iter().partition(|test| is_key(test, &joined));
    if is_inner {
        match all(keys) {
            Some(keys) => *on = keys,
            None => join.join_operator = CrossJoin(JoinConstraint::None),
        }
        return Ok(rest);
    }
    if rest.is_empty() {
        return Ok(rest);
    }
    let is_of_joined = may_filter && rest.iter().all(|test| tables_in(test) == joined);
    let filtered =
        name.zip(all(rest)).filter(|_| is_of_joined).and_then(|(name, test)| filtered(&join.relation, name, test));
    (join.relation, *on) = filtered
        .zip(all(keys))
        .ok_or("an outer join on more than equal keys and tests of the joined table, each named as table.column")?;
    Ok(Vec::new())
}

fn conditions(on: &Expr) -> Vec<Expr> {
    match bare(on) {
        Expr::BinaryOp { left, op: BinaryOperator::And, right } => [conditions(left), conditions(right)].concat(),
        one => vec![one.clone()],
    }
}

fn all(tests: impl IntoIterator<Item = Expr>) -> Option<Expr> {
    tests.into_iter().map(Some).reduce(|left, right| fill("a AND b", &[&left?, &right?]))?
}

fn is_key(test: &Expr, joined: &BTreeSet<Option<String>>) -> bool {
    let Expr::BinaryOp { left, op: BinaryOperator::Eq, right } = test else { return false };
    let (left, right) = (tables_in(left), tables_in(right));
    let is_unnamed = left.contains(&None) || right.contains(&None);
    left.len() == 1 && right.len() == 1 && (is_unnamed || (left == *joined) != (right == *joined))
}

/// `None` stands for any table, where a name does not say which.
fn tables_in(expr: &Expr) -> BTreeSet<Option<String>> {
    let mut tables = BTreeSet::new();
    let _ = visit_expressions(expr, |part| {
        match part {
            Expr::Identifier(_) => _ = tables.insert(None),
            Expr::CompoundIdentifier(names) => _ = tables.insert(names.first().map(|name| name.value.to_lowercase())),
            _ => {}
        }
        ControlFlow::<()>::Continue(())
    });
    tables
}

pub fn name_of(relation: &TableFactor) -> Option<Ident> {
    match relation {
        TableFactor::Table { alias: Some(alias), .. } | TableFactor::Derived { alias: Some(alias), .. } => {
            Some(alias.name.clone())
        }
        TableFactor::Table { name, .. } => name.0.last()?.as_ident().cloned(),
        _ => None,
    }
}

/// The rows of `relation` that meet `test`, under the same name.
fn filtered(relation: &TableFactor, name: Ident, test: Expr) -> Option<TableFactor> {
    let mut subquery = Query::parse("SELECT * FROM t").ok()?.ast;
    let SetExpr::Select(select) = &mut *subquery.body else { return None };
    (select.from.first_mut()?.relation, select.selection) = (relation.clone(), Some(test));
    let alias = Some(TableAlias { explicit: true, name, columns: Vec::new(), at: None });
    Some(TableFactor::Derived { lateral: false, subquery, alias, sample: None })
}
