//! Subqueries that name a table outside them, which Polars may bind to a column of the same name in another.

use std::collections::HashSet;
use std::ops::ControlFlow;

use sqlparser::ast::{Expr, Query, Select, TableFactor, Visit, Visitor};

use super::clauses::aggregates;
use super::joins::name_of;

/// Polars is right only about a plain `EXISTS` under one table. The error names what it cannot do.
pub fn refuse_correlation(select: &Select) -> Result<(), String> {
    let around = Names::of(&select.from).tables;
    let is_alone = matches!(select.from.as_slice(), [only] if only.joins.is_empty());
    let is_plain = |subquery: &Query| {
        let inner = subquery.body.as_select().filter(|_| subquery.limit_clause.is_none());
        inner
            .is_some_and(|inner| !aggregates(inner) && matches!(inner.from.as_slice(), [only] if only.joins.is_empty()))
    };
    let flow = sqlparser::ast::visit_expressions(select, |part| {
        let subquery = match part {
            Expr::Exists { subquery, .. } if is_alone && is_plain(subquery) => return ControlFlow::Continue(()),
            Expr::Exists { subquery, .. } | Expr::InSubquery { subquery, .. } | Expr::Subquery(subquery) => subquery,
            _ => return ControlFlow::Continue(()),
        };
        let Names { tables, qualifiers } = Names::of(subquery);
        match qualifiers.difference(&tables).filter(|name| around.contains(*name)).min() {
            Some(outer) => {
                ControlFlow::Break(format!("this subquery, which reads `{outer}` from outside it; write a join"))
            }
            None => ControlFlow::Continue(()),
        }
    });
    flow.break_value().map_or(Ok(()), Err)
}

/// In lower case.
#[derive(Default)]
struct Names {
    tables: HashSet<String>,
    /// What stands before the dot in a column's name.
    qualifiers: HashSet<String>,
}

impl Names {
    fn of(sql: &impl Visit) -> Self {
        let mut names = Names::default();
        let _ = sql.visit(&mut names);
        names
    }
}

impl Visitor for Names {
    type Break = ();

    fn pre_visit_table_factor(&mut self, relation: &TableFactor) -> ControlFlow<()> {
        self.tables.extend(name_of(relation).map(|name| name.value.to_lowercase()));
        ControlFlow::Continue(())
    }

    fn pre_visit_expr(&mut self, expr: &Expr) -> ControlFlow<()> {
        if let Expr::CompoundIdentifier(names) = expr {
            self.qualifiers.extend(names.first().map(|name| name.value.to_lowercase()));
        }
        ControlFlow::Continue(())
    }
}
