//! One `expr` check: what it reads, what it claims of a row, and what it makes of one value.

use std::collections::BTreeSet;

use super::claim::{Atom, Claim};
use super::translate::{Translator, path_of};
use crate::contract::sql::{self, Datum, Expr, ExprKind, RowExpression};
use crate::contract::{Column, Table, Value};

pub struct RowCheck<'a> {
    table: &'a Table,
    expression: &'a RowExpression,
    /// The top-level columns that it reads.
    pub columns: Vec<&'a Column>,
    /// The columns and fields that it reads: `address.city`, and not `address` as well.
    pub paths: BTreeSet<String>,
}

impl<'a> RowCheck<'a> {
    pub fn new(expression: &'a RowExpression, table: &'a Table) -> Self {
        let positions: BTreeSet<usize> = match expression.tree() {
            Ok(tree) => tree.columns().iter().map(|column| column.0).collect(),
            Err(_) => expression.names().iter().filter_map(|name| sql::resolve(name, &table.columns)).collect(),
        };
        let columns: Vec<&Column> = positions.into_iter().filter_map(|position| table.columns.get(position)).collect();
        let paths = match expression.tree() {
            Ok(tree) => paths_read(tree, table, true),
            Err(_) => columns.iter().map(|column| column.name.clone()).collect(),
        };
        RowCheck { table, expression, columns, paths }
    }

    /// The check lets the row through. `rename` gives each path the name under which it is compared.
    pub fn passes(&self, rename: &dyn Fn(&str) -> String) -> Claim {
        // A default fills an absent column, which is then checked like any other.
        let may_skip = |column: &&&Column| {
            column.default.is_none() || !column.severity.forgives_nothing(column.tolerance.as_ref())
        };
        let skips = self.columns.iter().filter(may_skip).map(|column| Claim::unread(&rename(&column.name)));
        Claim::any(skips.chain([self.condition(rename)]))
    }

    /// The row meets the condition, where the check runs.
    pub fn condition(&self, rename: &dyn Fn(&str) -> String) -> Claim {
        match self.expression.tree() {
            Ok(tree) => Translator { table: self.table, rename }.passes(tree),
            Err(_) => Claim::Is(Atom::Opaque(self.spelling(rename)), true),
        }
    }

    /// Its SQL without differences of layout or letter case, and with `rename` applied to its columns.
    pub fn spelling(&self, rename: &dyn Fn(&str) -> String) -> String {
        let columns = &self.table.columns;
        self.expression.spelling(|word| match sql::resolve(word, columns) {
            Some(position) => rename(&columns[position].name),
            None => word.to_lowercase(),
        })
    }

    /// Whether the verdict depends on the value at `path`, and not only on whether there is one.
    pub fn reads_value_at(&self, path: &str) -> bool {
        let read =
            self.expression.tree().map_or_else(|_| self.paths.clone(), |tree| paths_read(tree, self.table, false));
        read.iter()
            .any(|outer| path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '['])))
    }

    /// The path that it reads, if it reads no other.
    pub fn only_path(&self) -> Option<&str> {
        self.paths.first().filter(|_| self.paths.len() == 1).map(String::as_str)
    }

    pub fn constants(&self) -> Vec<Value> {
        self.expression.tree().iter().flat_map(|tree| tree.walk()).filter_map(Expr::constant).collect()
    }

    /// Whether it lets `value` through at its [only path](Self::only_path), if that can be told. `None` is null.
    pub fn accepts(&self, value: Option<&Value>) -> Option<bool> {
        let mut tree = self.expression.tree().ok()?.clone();
        self.put(value, &mut tree)?;
        Some(tree.evaluate(&|_| Datum::Null, 0).ok()? != Datum::Boolean(false))
    }

    /// Replaces each column in `expr` with `value`.
    fn put(&self, value: Option<&Value>, expr: &mut Expr) -> Option<()> {
        if path_of(expr, self.table).is_some() {
            expr.kind = ExprKind::Literal(value.map_or(Some(Datum::Null), |value| Datum::from_value(value, &expr.ty))?);
        }
        // A witness has to hold whenever it is tried.
        if expr.kind == ExprKind::Now && value.is_some() {
            return None;
        }
        expr.operands_mut().into_iter().try_for_each(|operand| self.put(value, operand))
    }
}

/// Without `null_tests`, a column that is only asked whether it is null is left out.
fn paths_read(tree: &Expr, table: &Table, null_tests: bool) -> BTreeSet<String> {
    let (mut pending, mut paths) = (vec![tree], BTreeSet::new());
    while let Some(expr) = pending.pop() {
        match (path_of(expr, table), &expr.kind) {
            (Some(path), _) => drop(paths.insert(path)),
            (_, ExprKind::IsNull(value)) if !null_tests && path_of(value, table).is_some() => {}
            _ => pending.extend(expr.operands()),
        }
    }
    paths
}
