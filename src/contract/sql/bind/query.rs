//! Whole queries: `WITH`, set operations, `VALUES`, and the order and limit around them.

use sqlparser::ast::{self, LimitClause, OrderByKind, OrderBySort, SetExpr, SetQuantifier, Spanned};

use super::coerce;
use super::scope::{Clause, Named, Scope};
use super::{Binder, Bound, column};
use crate::contract::sql::{
    Computed, Datum, Expr, ExprKind, Plan, PlanColumn, Problem, SetOperator, SortKey, SqlSpan, SqlType, Taken,
};

/// Rows, and the names of their columns.
pub struct Relation {
    pub plan: Plan,
    pub columns: Vec<Named>,
}

/// A name that `WITH` gives to one of [`Binder::definitions`].
#[derive(Clone)]
pub struct Definition {
    pub name: String,
    pub position: usize,
    pub columns: Vec<Named>,
}

/// The rows that `LIMIT`, `OFFSET`, `FETCH` or `TOP` keep.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Limit {
    pub offset: u64,
    pub count: Option<u64>,
}

impl Binder<'_> {
    pub(super) fn query(&mut self, syntax: &ast::Query) -> Bound<Relation> {
        self.with_definitions(syntax, |binder, limit| match &*syntax.body {
            SetExpr::Select(select) => Ok(binder.select(select, syntax.order_by.as_ref(), limit, false)?.relation),
            body => {
                let Relation { plan, columns } = binder.body(body)?;
                let scope = Scope::of(columns.clone());
                let order = binder.inside(scope, |binder| binder.order_by(syntax.order_by.as_ref(), &columns))?;
                Ok(Relation { plan: top(plan, order, limit), columns })
            }
        })
    }

    /// Binds the query's `WITH` and its limit, and then the rest of it by `bind`.
    pub(super) fn with_definitions<T>(
        &mut self,
        syntax: &ast::Query,
        bind: impl FnOnce(&mut Self, Limit) -> Bound<T>,
    ) -> Bound<T> {
        let ast::Query {
            with,
            body: _,
            order_by: _,
            limit_clause: _,
            fetch: _,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = syntax;
        if !locks.is_empty()
            || for_clause.is_some()
            || settings.is_some()
            || format_clause.is_some()
            || !pipe_operators.is_empty()
        {
            return Err(self.unsupported(syntax));
        }
        if let Some(with) = with.as_ref().filter(|with| with.recursive) {
            return Err(Problem::unsupported(self.span(with.with_token.0.span), "WITH RECURSIVE"));
        }
        let defined_outside = self.defined.len();
        for ast::Cte { alias, query, .. } in with.iter().flat_map(|with| &with.cte_tables) {
            let mut relation = self.query(query)?;
            self.apply_alias(&mut relation.columns, Some(alias))?;
            let definition = self.define(&alias.name.value, relation);
            self.defined.push(definition);
        }
        let limit = self.limit(syntax)?;
        let bound = bind(self, limit);
        self.defined.truncate(defined_outside);
        bound
    }

    /// Keeps a relation for several readers. Each of its columns must be a plain column of its plan.
    pub(super) fn define(&mut self, name: &str, Relation { plan, columns }: Relation) -> Definition {
        self.definitions.push(plan);
        Definition { name: name.into(), position: self.definitions.len() - 1, columns }
    }

    pub(super) fn read_definition(&mut self, definition: &Definition) -> Relation {
        let (mut columns, mut taken) = (definition.columns.clone(), Vec::new());
        for named in &mut columns {
            if let ExprKind::Column(source) = named.value.kind {
                let (id, value) = self.column_for(&named.value);
                taken.push(Taken { column: PlanColumn { id, ty: value.ty.clone() }, source });
                named.value = value;
            }
        }
        Relation { plan: Plan::With { definition: definition.position, columns: taken }, columns }
    }

    /// Computes the relation's columns, so that its plan has exactly those.
    pub(super) fn project(&mut self, Relation { plan, mut columns }: Relation) -> Relation {
        let mut computed = Vec::new();
        for named in &mut columns {
            let (id, value) = self.column_for(&named.value);
            computed.push(Computed { id, value: std::mem::replace(&mut named.value, value) });
        }
        Relation { plan: Plan::Project { input: plan.into(), columns: computed }, columns }
    }

    fn body(&mut self, syntax: &SetExpr) -> Bound<Relation> {
        match syntax {
            SetExpr::Select(select) => Ok(self.select(select, None, Limit::default(), false)?.relation),
            SetExpr::Query(query) => self.query(query),
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let operator = match op {
                    ast::SetOperator::Union => SetOperator::Union,
                    ast::SetOperator::Intersect => SetOperator::Intersect,
                    ast::SetOperator::Except | ast::SetOperator::Minus => SetOperator::Except,
                };
                let (mut left, mut right) = (self.body(left)?, self.body(right)?);
                if matches!(
                    set_quantifier,
                    SetQuantifier::ByName | SetQuantifier::AllByName | SetQuantifier::DistinctByName
                ) {
                    match_by_name(&mut left.columns, &mut right.columns);
                }
                let all = matches!(set_quantifier, SetQuantifier::All | SetQuantifier::AllByName);
                self.set_operation(operator, all, left, right, self.span(syntax.span()))
            }
            SetExpr::Values(values) => {
                let mut rows = Vec::new();
                for row in &values.rows {
                    let values = self.inside(Scope::default(), |binder| binder.expressions(&row.content))?;
                    let named =
                        values.into_iter().enumerate().map(|(at, value)| Named::new(&format!("col{at}"), value));
                    rows.push(Relation { plan: Plan::OneRow, columns: named.collect() });
                }
                let span = self.span(syntax.span());
                let mut rows = rows.into_iter();
                let first = self.project(rows.next().ok_or_else(|| self.unsupported(syntax))?);
                rows.try_fold(first, |all, row| self.set_operation(SetOperator::Union, true, all, row, span))
            }
            _ => Err(self.unsupported(syntax)),
        }
    }

    fn set_operation(
        &mut self,
        operator: SetOperator,
        all: bool,
        mut left: Relation,
        mut right: Relation,
        span: SqlSpan,
    ) -> Bound<Relation> {
        if left.columns.len() != right.columns.len() {
            let message = format!("one side has {} columns, and the other {}", left.columns.len(), right.columns.len());
            return Err(Problem::mistake(span, message, "select as many on both sides"));
        }
        let (mut named, mut columns) = (Vec::new(), Vec::new());
        for (own, other) in left.columns.iter_mut().zip(&mut right.columns) {
            let (mut pair, ty) = coerce::unify(vec![own.value.clone(), other.value.clone()])?;
            (other.value, own.value) = (pair.remove(1), pair.remove(0));
            let id = self.new_column();
            let mut value = column(id, ty.clone(), own.value.sensitive || other.value.sensitive);
            if !(all && operator == SetOperator::Union) {
                value = coerce::comparable(value)?;
            }
            named.push(Named { value, ..own.clone() });
            columns.push(PlanColumn { id, ty });
        }
        let (left, right) = (self.project(left).plan.into(), self.project(right).plan.into());
        Ok(Relation { plan: Plan::SetOperation { operator, all, left, right, columns }, columns: named })
    }

    fn limit(&mut self, syntax: &ast::Query) -> Bound<Limit> {
        let (mut count, offset) = match &syntax.limit_clause {
            None => (None, None),
            Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
            }
            Some(other) => return Err(self.unsupported(other)),
        };
        let one = ast::Expr::value(ast::Value::Number("1".into(), false));
        match &syntax.fetch {
            Some(ast::Fetch { with_ties: false, percent: false, quantity }) => count = quantity.as_ref().or(Some(&one)),
            Some(other) => return Err(self.unsupported(other)),
            None => {}
        }
        let offset = offset.map(|offset| self.row_count(offset)).transpose()?.unwrap_or(0);
        Ok(Limit { offset, count: count.map(|count| self.row_count(count)).transpose()? })
    }

    pub(super) fn row_count(&mut self, syntax: &ast::Expr) -> Bound<u64> {
        let count = self.inside(Scope::default(), |binder| binder.expression(syntax))?;
        let known = count.as_literal().and_then(Datum::as_whole).filter(|_| count.ty == SqlType::Integer);
        known
            .and_then(|count| count.try_into().ok())
            .ok_or_else(|| Problem::unsupported(count.span, format!("`{syntax}` as a number of rows")))
    }

    /// A bare number or name means that column of the output.
    pub(super) fn output_or_expression(&mut self, syntax: &ast::Expr, outputs: &[Named]) -> Bound<Expr> {
        let position = match syntax {
            ast::Expr::Identifier(name) => self.position_of(outputs, None, name).unwrap_or_default(),
            ast::Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), span }) => {
                let position = digits.parse::<usize>().ok().filter(|position| (1..=outputs.len()).contains(position));
                let missing = || {
                    Problem::mistake(
                        self.span(*span),
                        format!("the select list has no column {digits}"),
                        "count from 1",
                    )
                };
                Some(position.ok_or_else(missing)? - 1)
            }
            _ => None,
        };
        coerce::comparable(match position {
            Some(position) => self.copy(&outputs[position].value)?,
            None => self.expression(syntax)?,
        })
    }

    pub(super) fn order_by(&mut self, syntax: Option<&ast::OrderBy>, outputs: &[Named]) -> Bound<Vec<SortKey>> {
        let Some(syntax) = syntax else { return Ok(Vec::new()) };
        self.within(Clause::Output, |binder| match &syntax.kind {
            _ if syntax.interpolate.is_some() => Err(binder.unsupported(syntax)),
            OrderByKind::All(options) => outputs.iter().map(|named| sort_key(named.value.clone(), options)).collect(),
            OrderByKind::Expressions(keys) => keys
                .iter()
                .map(|key| sort_key(binder.output_or_expression(&key.expr, outputs)?, &key.options))
                .collect(),
        })
    }

    pub(super) fn sort_keys(&mut self, keys: &[ast::OrderByExpr]) -> Bound<Vec<SortKey>> {
        keys.iter().map(|key| sort_key(self.expression(&key.expr)?, &key.options)).collect()
    }
}

/// Nulls sort last in both directions, unless the SQL says otherwise.
fn sort_key(value: Expr, options: &ast::OrderByOptions) -> Bound<SortKey> {
    let descending = match options.sort {
        None | Some(OrderBySort::Asc) => false,
        Some(OrderBySort::Desc) => true,
        Some(OrderBySort::Using(_)) => return Err(Problem::unsupported(value.span, "ORDER BY … USING")),
    };
    let value = coerce::comparable(value)?;
    Ok(SortKey { value, descending, nulls_first: options.nulls_first.unwrap_or(false) })
}

pub fn top(plan: Plan, order: Vec<SortKey>, limit: Limit) -> Plan {
    if order.is_empty() && limit == Limit::default() {
        return plan;
    }
    Plan::Top { input: plan.into(), order, offset: limit.offset, count: limit.count }
}

/// `UNION BY NAME`: both sides get every name, in one order, with null for those that they lack.
fn match_by_name(left: &mut Vec<Named>, right: &mut Vec<Named>) {
    let absent = |name: &str| Named::new(name, super::null(SqlType::Null));
    let mut matched = Vec::new();
    for own in left.iter() {
        let position = right.iter().position(|other| other.name.eq_ignore_ascii_case(&own.name));
        matched.push(position.map_or_else(|| absent(&own.name), |position| right.remove(position)));
    }
    left.extend(right.iter().map(|other| absent(&other.name)));
    right.splice(..0, matched);
}
