//! Which column a name means.

use sqlparser::ast::{self, Ident};

use super::subquery::Pending;
use super::{Binder, Bound, column, node};
use crate::contract::sql::{
    AggregateCall, ColumnId, Computed, Expr, ExprKind, Field, Problem, ProblemKind, SqlSpan, SqlType,
};
use crate::diagnostics::text::nearest;

/// Bare words that other warehouses give a value.
const FOREIGN_WORDS: [&str; 6] = ["sysdate", "systimestamp", "current_user", "current_schema", "rownum", "rowid"];

/// A column under the names by which SQL can reach it.
#[derive(Debug, Clone)]
pub struct Named {
    pub table: String,
    pub name: String,
    pub data_name: String,
    pub value: Expr,
    /// One side's copy of a `USING` column, which only `table.name` reaches.
    pub needs_table: bool,
}

/// What one `SELECT` can name, and what its expressions have asked for so far.
#[derive(Default)]
pub struct Scope {
    pub columns: Vec<Named>,
    /// What the select list calls its own values.
    pub aliases: Vec<Named>,
    pub clause: Clause,
    pub named_windows: Vec<ast::NamedWindowDefinition>,
    pub aggregates: Vec<Computed<AggregateCall>>,
    pub pending: Vec<Pending>,
}

/// Where an expression stands, which decides what it may contain.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Clause {
    /// `WHERE`, `ON`, `GROUP BY` or an aggregate's argument: one row at a time.
    #[default]
    Row,
    /// `HAVING`, or a window's argument: aggregates too.
    Group,
    /// The select list, `QUALIFY` or `ORDER BY`: windows too.
    Output,
}

impl Named {
    pub fn new(name: &str, value: Expr) -> Self {
        Named { table: String::new(), name: name.into(), data_name: name.into(), value, needs_table: false }
    }

    pub fn of_field(field: &Field, id: ColumnId, table: &str) -> Self {
        let mut value = column(id, field.ty.clone(), field.sensitive);
        if let Some(ty) = &field.looks_like {
            value = node(ExprKind::Cast { value: value.into(), written: None, or_null: false }, ty.clone());
        }
        Named { table: table.into(), data_name: field.data_name.clone(), ..Named::new(&field.name, value) }
    }

    pub fn is_of(&self, table: &str) -> bool {
        self.table.eq_ignore_ascii_case(table)
    }
}

impl Scope {
    pub fn of(columns: Vec<Named>) -> Self {
        Scope { columns, ..Scope::default() }
    }
}

/// The positions of the things that go by `name`: by their first name, else their second, else either in any case.
pub fn find<'a>(name: &str, candidates: impl Iterator<Item = (usize, [&'a str; 2])> + Clone) -> Vec<usize> {
    let lower = name.to_lowercase();
    let passing = |test: &dyn Fn([&str; 2]) -> bool| {
        let found: Vec<usize> = candidates.clone().filter(|(_, names)| test(*names)).map(|(at, _)| at).collect();
        Some(found).filter(|found| !found.is_empty())
    };
    passing(&|names| names[0] == name)
        .or_else(|| passing(&|names| names[1] == name))
        .or_else(|| passing(&|names| names.iter().any(|own| own.to_lowercase() == lower)))
        .unwrap_or_default()
}

fn did_you_mean<'a>(name: &str, known: impl IntoIterator<Item = &'a str>, otherwise: &str) -> String {
    nearest(name, known).map_or_else(|| otherwise.into(), |near| format!("did you mean `{near}`?"))
}

impl Binder<'_> {
    /// The one of `columns` that goes by `name`, in `table` if that is given.
    pub(super) fn position_of(&self, columns: &[Named], table: Option<&str>, name: &Ident) -> Bound<Option<usize>> {
        let reachable = |(_, named): &(usize, &Named)| table.map_or(!named.needs_table, |table| named.is_of(table));
        // A query is written for the stored table, so there a physical name comes first.
        let is_query = self.catalog.is_some();
        let candidates = columns.iter().enumerate().filter(reachable).map(|(at, Named { name, data_name, .. })| {
            (at, if is_query { [data_name.as_str(), name] } else { [name.as_str(), data_name] })
        });
        match find(&name.value, candidates)[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            [first, ..] => Err(Problem::mistake(
                self.span(name.span),
                format!("`{}` could be more than one column", name.value),
                format!("say which, as in `{}.{}`", columns[first].table, columns[first].name),
            )),
        }
    }

    /// `column`, `table.column` or `schema.table.column`, and then any fields.
    pub(super) fn name(&mut self, parts: &[Ident]) -> Bound<Expr> {
        let Some((found, fields)) = self.look_up(parts)? else { return Err(self.unknown_column(parts)) };
        let mut value = self.copy(&found.clone())?;
        value.span = self.span(parts[0].span.union(&parts[parts.len() - fields.len() - 1].span));
        fields.iter().try_fold(value, |value, name| field(value, &name.value, self.span(name.span)))
    }

    pub(super) fn look_up<'p>(&self, parts: &'p [Ident]) -> Bound<Option<(&Expr, &'p [Ident])>> {
        let scopes = || [&self.scope].into_iter().chain(self.outer_scopes.iter().rev());
        let is_table = |name: &Ident| scopes().flat_map(|scope| &scope.columns).any(|named| named.is_of(&name.value));
        for (depth, scope) in scopes().enumerate() {
            for at in (1..parts.len().min(4)).chain([0]) {
                let table = at.checked_sub(1).map(|before| parts[before].value.as_str());
                if let Some(position) = self.position_of(&scope.columns, table, &parts[at])? {
                    let value = &scope.columns[position].value;
                    // In `a.x`, a column `a` that has no field `x` does not hide an outer table `a`.
                    let lacks_field = |name: &Ident| field(value.clone(), &name.value, SqlSpan::default()).is_err();
                    let is_outer_table =
                        at == 0 && depth < self.outer_scopes.len() && !scope.columns[position].is_of(&parts[0].value);
                    if !(is_outer_table && parts.get(1).is_some_and(lacks_field) && is_table(&parts[0])) {
                        return Ok(Some((value, &parts[at + 1..])));
                    }
                }
            }
            if depth == 0
                && let Some(position) = self.position_of(&scope.aliases, None, &parts[0])?
            {
                return Ok(Some((&scope.aliases[position].value, &parts[1..])));
            }
        }
        Ok(None)
    }

    fn unknown_column(&self, parts: &[Ident]) -> Problem {
        let known = || self.outer_scopes.iter().chain([&self.scope]).flat_map(|scope| &scope.columns);
        let table = parts.iter().take(parts.len() - 1).position(|part| known().any(|named| named.is_of(&part.value)));
        let Ident { value: name, span, .. } = &parts[table.map_or(0, |table| table + 1)];
        let span = self.span(*span);
        if self.catalog.is_some() && FOREIGN_WORDS.contains(&name.to_lowercase().as_str()) {
            return Problem::unsupported(span, format!("`{name}`"));
        }
        let mut names: Vec<&str> = known().chain(&self.scope.aliases).map(|named| named.name.as_str()).collect();
        if parts.len() > 1 && table.is_none() {
            names.extend(known().map(|named| named.table.as_str()));
        }
        let help = did_you_mean(name, names, "SQL sees the declared columns; text goes in 'single quotes'");
        Problem {
            kind: ProblemKind::UnknownColumn,
            ..Problem::mistake(span, format!("there is no column `{name}`"), help)
        }
    }
}

pub fn field(value: Expr, name: &str, span: SqlSpan) -> Bound<Expr> {
    let fields = match &value.ty {
        SqlType::Struct(fields) => fields,
        SqlType::Opaque | SqlType::Untyped => {
            let help = "declare the column as a struct, with its `fields`";
            return Err(Problem::needs_data(span, format!("it reads `{name}`, which is not a declared field"), help));
        }
        other => {
            return Err(Problem::mistake(span, format!("{other} has no field `{name}`"), "only a struct has fields"));
        }
    };
    let candidates = fields.iter().map(|field| [field.name.as_str(), &field.data_name]).enumerate();
    let [position] = find(name, candidates)[..] else {
        let help = did_you_mean(name, fields.iter().map(|field| field.name.as_str()), "declare it under `fields`");
        return Err(Problem::mistake(span, format!("the struct has no field `{name}`"), help));
    };
    let Field { ty, sensitive, .. } = fields[position].clone();
    // The struct is also sensitive for its other fields, or for the conditions that chose it.
    let is_plain = matches!(value.kind, ExprKind::Column(_) | ExprKind::Field(..));
    let sensitive = sensitive || (value.sensitive && !(is_plain && fields.iter().any(|field| field.sensitive)));
    let span = value.span.covering(span);
    Ok(Expr { kind: ExprKind::Field(value.into(), position), ty, span, sensitive })
}
