//! The binder: from sqlparser's syntax to the typed tree. It allows what it knows, and names the rest.

mod aggregates;
mod arguments;
mod calls;
mod coerce;
mod expression;
mod from;
mod literals;
mod operators;
mod prune;
mod query;
mod scope;
mod select;
mod subquery;

use sqlparser::ast::{self, Spanned};
use sqlparser::tokenizer::{Location, Span};

pub use self::scope::find;
use self::scope::{Clause, Named, Scope};
use super::evaluate::Operation;
use super::{BoundQuery, ColumnId, Datum, Expr, ExprKind, Function, Plan, Problem, Schema, SqlSpan, SqlType};

type Bound<T> = Result<T, Problem>;

/// The table that a query means by a name.
pub type Catalog<'a> = &'a dyn Fn(&str) -> Option<Schema>;

/// Using an alias copies its tree, and aliases of aliases could double it again and again.
const MAX_COPIED_NODES: usize = 20_000;

struct Binder<'a> {
    /// The offset, in characters, at which each line of the SQL starts.
    line_starts: Vec<usize>,
    /// `None` for an `expr`, which sees one row and no table.
    catalog: Option<Catalog<'a>>,
    /// The innermost `SELECT`, and those around it with the outermost first.
    scope: Scope,
    outer_scopes: Vec<Scope>,
    /// The names that the enclosing `WITH` clauses define, the innermost last.
    defined: Vec<query::Definition>,
    definitions: Vec<Plan>,
    tables: Vec<Schema>,
    /// The name of each of `tables` with its schema, if the query gave one.
    full_names: Vec<String>,
    next_column: usize,
    copied_nodes: usize,
}

/// Binds an expression over one row of `table`.
pub fn expression(text: &str, syntax: &ast::Expr, table: &Schema) -> Bound<Expr> {
    let mut binder = Binder::new(text, None);
    let column = |(position, field)| Named::of_field(field, ColumnId(position), &table.name);
    binder.scope = Scope::of(table.columns.iter().enumerate().map(column).collect());
    binder.expression(syntax)
}

/// The same for an expression that must be true or false.
pub fn condition(text: &str, syntax: &ast::Expr, table: &Schema) -> Bound<Expr> {
    coerce::condition(expression(text, syntax, table)?)
}

pub fn query(text: &str, syntax: &ast::Query, catalog: Catalog) -> Bound<BoundQuery> {
    let mut binder = Binder::new(text, Some(catalog));
    let plan = binder.query(syntax)?.plan;
    let mut query = BoundQuery { tables: binder.tables, definitions: binder.definitions, plan, sensitive: false };
    prune::refuse_outer_references(&query)?;
    prune::drop_unread_columns(&mut query);
    query.sensitive = query.steps().iter().any(|step| step.expressions().iter().any(|expr| expr.sensitive));
    Ok(query)
}

impl<'a> Binder<'a> {
    fn new(text: &str, catalog: Option<Catalog<'a>>) -> Self {
        let later_lines = text.chars().enumerate().filter(|(_, c)| *c == '\n').map(|(offset, _)| offset + 1);
        Binder {
            line_starts: [0].into_iter().chain(later_lines).collect(),
            catalog,
            scope: Scope::default(),
            outer_scopes: Vec::new(),
            defined: Vec::new(),
            definitions: Vec::new(),
            tables: Vec::new(),
            full_names: Vec::new(),
            next_column: 0,
            copied_nodes: 0,
        }
    }

    fn span(&self, span: Span) -> SqlSpan {
        let offset = |at: Location| {
            let line_start = self.line_starts.get(usize::try_from(at.line).ok()?.checked_sub(1)?)?;
            Some(line_start + usize::try_from(at.column).ok()?.checked_sub(1)?)
        };
        offset(span.start).zip(offset(span.end)).map(|(start, end)| SqlSpan { start, end }).unwrap_or_default()
    }

    /// Refuses a part of the syntax by quoting its start.
    fn unsupported(&self, syntax: &(impl Spanned + std::fmt::Display)) -> Problem {
        let text = syntax.to_string();
        let start: String = text.chars().take(60).collect();
        let more = if start.len() < text.len() { "…" } else { "" };
        Problem::unsupported(self.span(syntax.span()), format!("`{start}{more}`"))
    }

    fn new_column(&mut self) -> ColumnId {
        self.next_column += 1;
        ColumnId(self.next_column - 1)
    }

    /// A new column that will hold `value`, as an expression that reads it.
    fn column_for(&mut self, value: &Expr) -> (ColumnId, Expr) {
        let id = self.new_column();
        (id, Expr { kind: ExprKind::Column(id), ty: value.ty.clone(), span: value.span, sensitive: value.sensitive })
    }

    fn copy(&mut self, expr: &Expr) -> Bound<Expr> {
        self.copied_nodes += expr.walk().len() - 1;
        if self.copied_nodes > MAX_COPIED_NODES {
            return Err(Problem::unsupported(expr.span, "SQL whose aliases repeat this many operations"));
        }
        Ok(expr.clone())
    }

    /// Binds something that stands in another clause than what surrounds it.
    fn within<T>(&mut self, clause: Clause, bind: impl FnOnce(&mut Self) -> Bound<T>) -> Bound<T> {
        let around = std::mem::replace(&mut self.scope.clause, clause);
        let bound = bind(self);
        self.scope.clause = around;
        bound
    }

    /// Binds something that sees the names of `scope`, and beyond them those of the present scope.
    fn inside<T>(&mut self, scope: Scope, bind: impl FnOnce(&mut Self) -> Bound<T>) -> Bound<T> {
        self.outer_scopes.push(std::mem::replace(&mut self.scope, scope));
        let bound = bind(self);
        self.scope = self.outer_scopes.pop().unwrap_or_default();
        bound
    }
}

/// A node of the tree, or its value if its operands are constant. One that faults stays, as a `CASE` may guard it.
fn node(kind: ExprKind, ty: SqlType) -> Expr {
    let mut expr = Expr::new(kind, ty);
    let operands = expr.operands();
    let is_constant = operands.iter().all(|operand| operand.as_literal().is_some());
    if is_constant
        && (!operands.is_empty() || Operation::of(&expr).is_some())
        && let Ok(value) = expr.evaluate(&|_| Datum::Null, 0)
    {
        expr.kind = ExprKind::Literal(value);
    }
    expr
}

fn call(function: Function, arguments: Vec<Expr>, ty: SqlType) -> Expr {
    node(ExprKind::Call(function, arguments), ty)
}

fn not(condition: Expr) -> Expr {
    node(ExprKind::Not(condition.into()), SqlType::Boolean)
}

fn negated_if(negated: bool, condition: Expr) -> Expr {
    if negated { not(condition) } else { condition }
}

fn is_null(value: Expr) -> Expr {
    node(ExprKind::IsNull(value.into()), SqlType::Boolean)
}

fn or(left: Expr, right: Expr) -> Expr {
    node(ExprKind::Or(left.into(), right.into()), SqlType::Boolean)
}

fn column(id: ColumnId, ty: SqlType, sensitive: bool) -> Expr {
    Expr { sensitive, ..Expr::new(ExprKind::Column(id), ty) }
}

fn boolean(flag: bool) -> Expr {
    Expr::literal(Datum::Boolean(flag), SqlType::Boolean)
}

fn integer(number: i128) -> Expr {
    Expr::literal(Datum::Whole(number), SqlType::Integer)
}

fn text(text: &str) -> Expr {
    Expr::literal(Datum::text(text.to_owned()), SqlType::Text)
}

fn null(ty: SqlType) -> Expr {
    Expr::literal(Datum::Null, ty)
}

fn constant_text(expr: &Expr) -> Option<&str> {
    expr.as_literal()?.as_text()
}
