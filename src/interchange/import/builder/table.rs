//! Keys, references and checks. A table's columns come first, and its strictest rules before the lenient ones.

use sqlparser::keywords::{RESERVED_FOR_COLUMN_ALIAS, RESERVED_FOR_IDENTIFIER};

use super::{LeaveOut, Restriction};
use crate::contract::sql::{self, ExprKind, Query, RowExpression, Schema};
use crate::contract::{
    CheckKind, Column, Condition, ForeignKey, Metadata, QualityCheck, Reference, Severity, Table, Tolerance, Type,
};
use crate::diagnostics::text::words;

/// How much a rule's failures matter. By default, one fails the run.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Strictness {
    pub severity: Severity,
    pub tolerance: Option<Tolerance>,
}

impl Strictness {
    pub fn forgives_nothing(&self) -> bool {
        self.severity.forgives_nothing(self.tolerance.as_ref())
    }

    /// Whether `column` can hold a rule of this strictness. Its rules all share one, so it must have this or none.
    pub fn fits(&self, column: &Column) -> bool {
        let has_rules = !column.nullable
            || column.optional == Some(false)
            || column.unique
            || column.references.is_some()
            || !column.domain.rules().is_empty();
        !has_rules || column.severity == self.severity && column.tolerance == self.tolerance
    }

    /// Gives it to `column` if it fits.
    pub(super) fn adopt(&self, column: &mut Column) -> bool {
        let fits = self.fits(column);
        if fits {
            (column.severity, column.tolerance) = (self.severity, self.tolerance.clone());
        }
        fits
    }
}

/// A name as SQL must spell it: bare where that reads as the name, and otherwise in quotes.
pub fn sql_name(name: &str) -> String {
    let quoted = format!("\"{}\"", name.replace('"', "\"\""));
    let is_word = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let is_reserved = (RESERVED_FOR_COLUMN_ALIAS.iter().chain(RESERVED_FOR_IDENTIFIER))
        .any(|keyword| format!("{keyword:?}").eq_ignore_ascii_case(name));
    let alone = Table { columns: vec![super::column(name, Type::Boolean)], ..Table::default() };
    let reads_as_column = || {
        let tree = RowExpression::parse(name).ok().and_then(|parsed| parsed.bind(&Schema::of(&alone)).ok());
        tree.is_some_and(|tree| matches!(tree.kind, ExprKind::Column(_)))
    };
    if is_word && !is_reserved && reads_as_column() { name.into() } else { quoted }
}

/// The positions of the columns called `names`, or `None` after a note about `what`.
fn positions(table: &mut Table, names: &[String], what: &str) -> Option<Vec<usize>> {
    let found: Result<Vec<_>, _> = names.iter().map(|name| sql::resolve(name, &table.columns).ok_or(name)).collect();
    found.map_err(|unknown| table.leave_out(what, format!("there is no column `{unknown}`"))).ok()
}

fn names_at(table: &Table, positions: &[usize]) -> Vec<String> {
    positions.iter().map(|&position| table.columns[position].name.clone()).collect()
}

/// Adds a rule to the column called `name`: as a key if the column can hold it, and otherwise as a row check.
pub fn require(table: &mut Table, name: &str, restriction: Restriction, strictness: &Strictness) {
    let Some(found) = positions(table, &[name.into()], &format!("`{restriction}`")) else { return };
    let mut column = table.columns[found[0]].clone();
    if strictness.adopt(&mut column) && restriction.apply(&mut column).is_ok() {
        table.columns[found[0]] = column;
        return;
    }
    // SQL can compare text and untyped values, which the keys cannot. It gives no meaning to a value that is wrong.
    let ty = column.domain.ty;
    if let Err(why) = restriction.apply(&mut super::column(name, ty))
        && restriction.suits(ty)
    {
        return table.columns[found[0]].leave_out(format!("`{restriction}`"), why);
    }
    let key = match &restriction {
        Restriction::NotNull => "not_null".into(),
        other => other.to_string().split(':').next().unwrap_or_default().to_owned(),
    };
    let condition = restriction.sql(&sql_name(&column.name), ty);
    add_row_check(table, &format!("{}_{key}", words(&column.name).join("_")), &condition, strictness);
}

/// Adds a unique key. Rows that have a null in it are not compared.
pub fn add_key(table: &mut Table, names: &[String], is_primary: bool, strictness: &Strictness) {
    let Some(mut found) = positions(table, names, &format!("the key ({})", names.join(", "))) else { return };
    let mut seen = std::collections::HashSet::new();
    found.retain(|position| seen.insert(*position));
    let names = names_at(table, &found);
    let is_known = |key: &Vec<String>| key.len() == names.len() && key.iter().all(|name| names.contains(name));
    if is_primary && table.primary_key.is_empty() {
        found.iter().for_each(|&position| table.columns[position].nullable = false);
        table.unique.retain(|key| !is_known(key));
        if let [only] = found[..] {
            table.columns[only].unique = false;
        }
        table.primary_key = names;
    } else if names.is_empty() || is_known(&table.primary_key) || table.unique.iter().any(is_known) {
        // A stricter rule already says so.
    } else if let [only] = found[..]
        && strictness.adopt(&mut table.columns[only])
    {
        table.columns[only].unique = true;
    } else if strictness.forgives_nothing() {
        table.unique.push(names);
    } else {
        let name = format!("{}_unique", words(&names.join(" ")).join("_"));
        let values = names.iter().map(|name| sql_name(name)).collect();
        UniqueValues { values, filter: None, nulls_are_equal: false }.add_to(table, &name, strictness);
    }
}

/// A uniqueness that no key can state. It becomes a query that counts the values which repeat.
pub struct UniqueValues {
    /// SQL over one row.
    pub values: Vec<String>,
    /// Only the rows that meet this condition are compared.
    pub filter: Option<String>,
    pub nulls_are_equal: bool,
}

impl UniqueValues {
    pub fn add_to(self, table: &mut Table, name: &str, strictness: &Strictness) {
        let mut conditions: Vec<String> = self.filter.iter().map(|filter| format!("({filter})")).collect();
        if !self.nulls_are_equal {
            conditions.extend(self.values.iter().map(|value| format!("{value} IS NOT NULL")));
        }
        let chosen = if conditions.is_empty() { String::new() } else { format!(" WHERE {}", conditions.join(" AND ")) };
        let (from, key) = (sql_name(&table.name), self.values.join(", "));
        let repeated = format!("SELECT count(*) AS copies FROM {from}{chosen} GROUP BY {key}");
        add_failure_count(
            table,
            name,
            &format!("SELECT count(*) FROM ({repeated}) AS counted WHERE copies > 1"),
            strictness,
        );
    }
}

/// Adds a foreign key. Rows that have a null in it are not looked up.
pub fn add_reference(table: &mut Table, names: &[String], target: Reference, strictness: &Strictness) {
    let what = format!("the reference from ({}) to {target}", names.join(", "));
    let Some(found) = positions(table, names, &what) else { return };
    if found.len() != target.columns.len() || found.iter().any(|&at| table.columns[at].domain.ty.is_nested()) {
        return table.leave_out(what, "each side must have the same number of plain columns");
    }
    if target.columns.iter().any(|name| name.contains('.')) {
        return table.leave_out(what, "a reference cannot name a column that has a dot");
    }
    if let [only] = found[..] {
        let column = &mut table.columns[only];
        if column.references.as_ref() == Some(&target) {
            return;
        }
        if column.references.is_none() && strictness.adopt(column) {
            column.references = Some(target);
            return;
        }
    }
    if !strictness.forgives_nothing() {
        return table.leave_out(what, "it allows failures, and the other rules on its columns do not");
    }
    let key = ForeignKey { columns: names_at(table, &found), target };
    if !table.foreign_keys.contains(&key) {
        table.foreign_keys.push(key);
    }
}

/// Adds a condition that no row may make false. If it turns out not to bind, it becomes a note.
pub fn add_row_check(table: &mut Table, name: &str, condition: &str, strictness: &Strictness) {
    match RowExpression::parse(condition) {
        Ok(expression) => add_check(table, name, CheckKind::Row(expression), strictness.clone()),
        Err(invalid) => table.leave_out(format!("the check `{name}`, {condition}"), invalid.message),
    }
}

/// Adds a query whose one number must meet `conditions`. If it turns out not to bind, it becomes a note.
pub fn add_query(table: &mut Table, name: &str, query: &str, conditions: Vec<Condition>, severity: Severity) {
    match Query::parse(query) {
        Ok(query) => {
            add_check(table, name, CheckKind::Query { query, conditions }, Strictness { severity, tolerance: None });
        }
        Err(invalid) => table.leave_out(format!("the check `{name}`, {query}"), invalid.message),
    }
}

/// Adds a query that counts a rule's failures.
pub fn add_failure_count(table: &mut Table, name: &str, query: &str, strictness: &Strictness) {
    let most = match &strictness.tolerance {
        None => 0,
        Some(Tolerance::Rows(rows)) => *rows,
        Some(share) => return table.leave_out(format!("the check `{name}`"), format!("a query cannot allow {share}")),
    };
    add_query(table, name, query, vec![Condition::AtMost(most.into())], strictness.severity);
}

fn add_check(table: &mut Table, name: &str, kind: CheckKind, Strictness { severity, tolerance }: Strictness) {
    let check =
        QualityCheck { name: name.into(), kind, severity, tolerance, description: None, metadata: Metadata::new() };
    if !table.checks.contains(&check) {
        table.checks.push(check);
    }
}
