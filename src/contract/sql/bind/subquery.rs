//! Subqueries inside expressions. Each becomes a join that adds a column, so it runs once and not for each row.

use std::collections::HashSet;

use sqlparser::ast::{self, SetExpr, Spanned};

use super::expression::choice;
use super::query::{Limit, Relation};
use super::scope::Clause;
use super::select::{Selected, WithoutMatch};
use super::{Binder, Bound, boolean, coerce, column, from, is_null, null, operators, or};
use crate::contract::sql::{
    ColumnId, Comparison, Computed, Expr, Join, JoinKind, OverWindow, Plan, PlanColumn, Problem, SqlType, WindowCall,
};

/// A step that an expression needs, and that joins the plan just before the clause that first reads its column.
pub enum Pending {
    /// Its left side is yet to be filled in.
    Subquery(Box<Join>),
    Window(Box<Computed<WindowCall>>),
    Unnest {
        list: Expr,
        element: PlanColumn,
    },
}

impl Pending {
    pub fn attached_to(self, input: Plan) -> Plan {
        match self {
            Pending::Subquery(join) => Plan::Join(Box::new(Join { left: input, ..*join })),
            Pending::Window(call) => Plan::Window { input: input.into(), call },
            Pending::Unnest { list, element } => Plan::Unnest { input: input.into(), list, element },
        }
    }

    pub fn gives(&self) -> HashSet<ColumnId> {
        match self {
            Pending::Subquery(join) => match join.kind {
                JoinKind::Exists { result } | JoinKind::In { result, .. } => [result].into(),
                _ => from::ids(&join.right),
            },
            Pending::Window(call) => [call.id].into(),
            Pending::Unnest { element, .. } => [element.id].into(),
        }
    }

    pub fn reads(&self) -> HashSet<ColumnId> {
        let expressions = match self {
            Pending::Subquery(join) => {
                let value = if let JoinKind::In { value, .. } = &join.kind { Some(value) } else { None };
                join.keys.iter().map(|key| &key.left).chain(&join.condition).chain(value).collect()
            }
            Pending::Window(call) => call.value.expressions(),
            Pending::Unnest { list, .. } => vec![list],
        };
        expressions.into_iter().flat_map(Expr::columns).collect()
    }

    /// Its expressions that read the rows to which it is attached.
    pub fn expressions_mut(&mut self) -> Vec<&mut Expr> {
        match self {
            Pending::Subquery(join) => {
                let value = if let JoinKind::In { value, .. } = &mut join.kind { Some(value) } else { None };
                join.keys.iter_mut().map(|key| &mut key.left).chain(&mut join.condition).chain(value).collect()
            }
            Pending::Window(call) => {
                let WindowCall { function, partition, order, frame: _, ty: _ } = &mut call.value;
                let arguments: Vec<&mut Expr> = match function {
                    OverWindow::Aggregate(call) => call.arguments.iter_mut().chain(&mut call.filter).collect(),
                    OverWindow::Function(_, arguments) => arguments.iter_mut().collect(),
                };
                arguments.into_iter().chain(partition).chain(order.iter_mut().map(|key| &mut key.value)).collect()
            }
            Pending::Unnest { list, .. } => vec![list],
        }
    }
}

impl Binder<'_> {
    /// Adds to `plan` the pending steps whose columns `readers` need. Only the last clauses may need more than subqueries.
    pub(super) fn attach(&mut self, plan: Plan, readers: &[&Expr], is_last: bool) -> Bound<Plan> {
        let mut needed: HashSet<ColumnId> = readers.iter().flat_map(|reader| reader.columns()).collect();
        let mut due = Vec::new();
        // A step reads only those that were bound before it.
        for position in (0..self.scope.pending.len()).rev() {
            if !self.scope.pending[position].gives().is_disjoint(&needed) {
                let step = self.scope.pending.remove(position);
                needed.extend(step.reads());
                due.insert(0, step);
            }
        }
        if !is_last && due.iter().any(|step| !matches!(step, Pending::Subquery(_))) {
            let span = readers.first().map(|reader| reader.span).unwrap_or_default();
            return Err(Problem::mistake(
                span,
                "a window or `unnest` cannot be used here",
                "use QUALIFY, or a subquery",
            ));
        }
        // Windows see the rows before `unnest` repeats them.
        due.sort_by_key(|step| matches!(step, Pending::Unnest { .. }));
        Ok(due.into_iter().fold(plan, |plan, step| step.attached_to(plan)))
    }

    pub(super) fn unnest_in_select(&mut self, list: Expr) -> Bound<Expr> {
        if self.catalog.is_none() || self.scope.clause != Clause::Output {
            return Err(Problem::unsupported(list.span, "`unnest` outside a query's select list or FROM"));
        }
        for pending in &self.scope.pending {
            match pending {
                Pending::Unnest { list: known, element } if *known == list => {
                    return Ok(column(element.id, element.ty.clone(), list.sensitive));
                }
                Pending::Unnest { .. } => {
                    return Err(Problem::unsupported(list.span, "two lists unnested side by side"));
                }
                _ => {}
            }
        }
        let (list, element, value) = self.elements_of(list)?;
        self.scope.pending.push(Pending::Unnest { list, element });
        Ok(value)
    }

    /// With `only_existence`, a limit that leaves a row changes nothing, and is dropped.
    fn subquery(&mut self, syntax: &ast::Query, only_existence: bool) -> Bound<Selected> {
        if self.catalog.is_none() {
            let (message, help) =
                ("an expression sees one row, and a subquery needs many", "use `query` with a `minimum` or `maximum`");
            return Err(Problem::mistake(self.span(syntax.span()), message, help));
        }
        let SetExpr::Select(select) = &*syntax.body else {
            return Ok(Selected { relation: self.query(syntax)?, correlated: Vec::new(), without_match: None });
        };
        self.with_definitions(syntax, |binder, limit| {
            let is_idle = only_existence && limit.offset == 0 && limit.count != Some(0);
            binder.select(select, syntax.order_by.as_ref(), if is_idle { Limit::default() } else { limit }, true)
        })
    }

    fn expect_columns(&self, relation: &Relation, wanted: usize, syntax: &ast::Query) -> Bound<()> {
        if relation.columns.len() == wanted {
            return Ok(());
        }
        let message = format!("this subquery gives {} columns, in place of {wanted}", relation.columns.len());
        Err(Problem::mistake(self.span(syntax.span()), message, "select as many values as it is compared with"))
    }

    fn add_join(&mut self, kind: JoinKind, right: Plan, conditions: Vec<Expr>) -> Bound<()> {
        let join = from::join(kind, Plan::OneRow, right, conditions)?;
        if let (JoinKind::In { .. }, Some(condition)) = (&join.kind, &join.condition) {
            return Err(Problem::unsupported(
                condition.span,
                "an IN subquery that is correlated by more than equalities; use EXISTS",
            ));
        }
        self.scope.pending.push(Pending::Subquery(join.into()));
        Ok(())
    }

    pub(super) fn scalar_subquery(&mut self, syntax: &ast::Query) -> Bound<Expr> {
        let Selected { mut relation, correlated, without_match } = self.subquery(syntax, false)?;
        self.expect_columns(&relation, 1, syntax)?;
        let value = relation.columns.remove(0).value;
        self.add_join(JoinKind::Single, relation.plan, correlated)?;
        match without_match {
            Some(WithoutMatch { matched, value: otherwise }) => choice(None, vec![matched], vec![value, otherwise]),
            None => Ok(value),
        }
    }

    pub(super) fn exists(&mut self, syntax: &ast::Query) -> Bound<Expr> {
        match self.subquery(syntax, true)? {
            Selected { without_match: Some(_), .. } => Ok(boolean(true)),
            Selected { relation, correlated, .. } => self.has_match(relation.plan, correlated),
        }
    }

    fn has_match(&mut self, right: Plan, conditions: Vec<Expr>) -> Bound<Expr> {
        let result = self.new_column();
        self.add_join(JoinKind::Exists { result }, right, conditions)?;
        Ok(column(result, SqlType::Boolean, false))
    }

    pub(super) fn in_subquery(&mut self, value: &ast::Expr, syntax: &ast::Query) -> Bound<Expr> {
        let mut values = self.expressions(if let ast::Expr::Tuple(parts) = value {
            &parts[..]
        } else {
            std::slice::from_ref(value)
        })?;
        let Selected { mut relation, correlated, without_match } = self.subquery(syntax, false)?;
        self.expect_columns(&relation, values.len(), syntax)?;
        if without_match.is_some() || (values.len() > 1 && !correlated.is_empty()) {
            return Err(Problem::unsupported(
                self.span(syntax.span()),
                "this correlated subquery under IN; use EXISTS",
            ));
        }
        if values.len() > 1 {
            return self.tuple_in(&values, relation);
        }
        let mut pair = coerce::unify(vec![coerce::comparable(values.remove(0))?, relation.columns.remove(0).value])?.0;
        let (member, value, result) = (pair.remove(1), pair.remove(0), self.new_column());
        let found = Expr { span: value.span, ..column(result, SqlType::Boolean, value.sensitive || member.sensitive) };
        self.add_join(JoinKind::In { result, value, member }, relation.plan, correlated)?;
        Ok(found)
    }

    /// A tuple is among the rows if one equals it. If one only might, because of a null on either side, that is unknown.
    fn tuple_in(&mut self, values: &[Expr], relation: Relation) -> Bound<Expr> {
        #[derive(PartialEq)]
        enum Nulls {
            Nowhere,
            InMembers,
            InValues,
        }
        let (definition, mut tests) = (self.define("", relation), Vec::new());
        for nulls in [Nulls::Nowhere, Nulls::InMembers, Nulls::InValues] {
            let Relation { plan, columns } = self.read_definition(&definition);
            let members: Vec<Expr> = columns.into_iter().map(|named| named.value).collect();
            let mut conditions = Vec::new();
            if nulls != Nulls::Nowhere {
                let side = if nulls == Nulls::InMembers { &members } else { values };
                conditions.extend(side.iter().cloned().map(is_null).reduce(or));
            }
            for (value, member) in values.iter().zip(members) {
                let equal = operators::compare(Comparison::Equal, self.copy(value)?, member)?;
                conditions.push(match nulls {
                    Nulls::Nowhere => equal,
                    _ => super::not(operators::compare(Comparison::Same, equal, boolean(false))?),
                });
            }
            tests.push(self.has_match(plan, conditions)?);
        }
        choice(None, tests, vec![boolean(true), null(SqlType::Boolean), null(SqlType::Boolean), boolean(false)])
    }
}
