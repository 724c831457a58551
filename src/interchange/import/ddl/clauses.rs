//! The parts of `CREATE TABLE`: columns, constraints and options. A clause that is not known becomes a note.

use sqlparser::tokenizer::Token;

use super::Script;
use super::table::{Constraint, Definition, KeyPart, Requirement};
use crate::contract::{Column, Type};
use crate::diagnostics::error::Result;
use crate::interchange::import::builder::{self, LeaveOut, set_default};
use crate::interchange::import::sql::{self, Constant, Cursor, SourceDialect};

pub const NO_COUNTERPART: &str = "a contract has no counterpart";

/// The clauses of a column that are understood.
const COLUMN_CLAUSES: [&str; 10] =
    ["NOT NULL", "NULL", "DEFAULT", "CONSTRAINT", "PRIMARY KEY", "UNIQUE", "CHECK", "REFERENCES", "COMMENT", "OPTIONS"];

/// Clauses that may follow a default, and so end it.
const OTHER_CLAUSES: [&str; 9] =
    ["ON UPDATE", "COLLATE", "ENCODE", "CODEC", "ENABLE", "FOR", "AUTO_INCREMENT", "GENERATED", "FOREIGN KEY"];

/// Words that only restate what holds anyway, or say how an index is kept.
const FILLERS: [&str; 8] = ["CLUSTERED", "NONCLUSTERED", "ENABLE", "ASC", "DESC", "KEY", "INDEX", "NULLS DISTINCT"];

impl<'a> Script<'a> {
    /// One of the parts between the commas of `CREATE TABLE`, or what `ALTER TABLE` adds.
    pub(super) fn element(&mut self, table: &mut Definition<'a>, whole: Cursor<'a>) -> Result<()> {
        let mut rest = whole;
        let name = constraint_name(&mut rest);
        if let Some(requirement) = requirement(&mut rest, None) {
            table.constraints.push(Constraint { name, requirement });
            while rest.eat_any(&FILLERS) {}
            if !rest.is_empty() {
                table.leave_out(format!("`{rest}` of a constraint"), NO_COUNTERPART);
            }
        } else if rest.eat("DEFAULT") {
            // SQL Server's `ADD DEFAULT (0) FOR column`.
            let value = rest.until(|next| next.is_at("FOR"));
            rest.skip();
            match rest.name().and_then(|name| table.column(&name)) {
                Some(column) => apply_default(column, value, self.types.dialect),
                None => table.leave_out(format!("`{whole}`"), NO_COUNTERPART),
            }
        } else if rest.eat("LIKE") {
            self.copy_table(table, rest, false);
        } else if name.is_some() || is_index(whole) {
            table.leave_out(format!("`{whole}`"), NO_COUNTERPART);
        } else {
            let name = rest.name().ok_or_else(|| self.syntax_error(whole, "a column's name must come here"))?;
            let column = self.column(table, &name, rest)?;
            if table.column(&name).is_some_and(|earlier| earlier.name == name) {
                return Err(self.input.error(
                    whole.line(),
                    format!("the column `{name}` is declared twice"),
                    "remove one",
                ));
            }
            table.columns.push(column);
        }
        Ok(())
    }

    /// Reads a column's type and clauses. Its keys and checks go to `table`.
    pub(super) fn column(&mut self, table: &mut Definition<'a>, name: &str, mut rest: Cursor<'a>) -> Result<Column> {
        let whole = rest;
        let type_name = { rest }.dotted_name().pop().unwrap_or_default().to_lowercase();
        for check in self.domain_checks.get(&type_name).into_iter().flatten() {
            table.constraints.push(check.of_domain_for(name));
        }
        // SQLite needs no type, and SQL Server gives a computed column none.
        let has_type = !(rest.is_empty() || rest.is_at_any(&COLUMN_CLAUSES) || rest.is_at("AS"));
        let mut column = if has_type { self.types.column(name, &mut rest)? } else { builder::column(name, Type::Any) };
        let mut constraint = None;
        while !rest.is_empty() {
            let start = rest;
            column.description = rest.description().or(column.description);
            if rest.is_at("CONSTRAINT") {
                constraint = constraint_name(&mut rest);
            } else if let Some(requirement) = requirement(&mut rest, Some(name)) {
                table.constraints.push(Constraint { name: constraint.take(), requirement });
            } else if rest.eat("NOT NULL") {
                (column.nullable, constraint) = (false, None);
            } else if rest.eat("NULL") {
                column.nullable = true;
            } else if rest.eat("DEFAULT") {
                apply_default(&mut column, default_value(&mut rest), self.types.dialect);
                constraint = None;
            } else if !rest.eat_any(&FILLERS) && rest.since(start).is_empty() {
                let clause = unknown_clause(&mut rest);
                if clause.line() > start.since(whole).last_line() && self.looks_like_column(clause)? {
                    return Err(self.syntax_error(clause, "a comma is missing before this column"));
                }
                column.nullable &= !clause.tokens().any(|token| token.to_string().eq_ignore_ascii_case("IDENTITY"));
                column.leave_out(format!("`{clause}`"), NO_COUNTERPART);
            }
        }
        Ok(column)
    }

    /// Whether it starts with a name and a known type.
    fn looks_like_column(&mut self, mut clause: Cursor) -> Result<bool> {
        let is_clause = clause.is_at_any(&["CHARACTER SET", "ENCODE", "COLLATE", "CHARSET", "AS", "ALIAS", "FOR"]);
        Ok(!is_clause && clause.name().is_some() && self.types.column("", &mut clause)?.domain.ty != Type::Any)
    }

    /// What follows the columns.
    pub(super) fn table_options(&mut self, table: &mut Definition<'a>, mut rest: Cursor<'a>) -> Result<()> {
        let known = ["COMMENT", "OPTIONS", "INHERITS", "PARTITION OF", "PARTITIONED BY", "LIKE"];
        while !rest.is_empty() {
            let start = rest;
            table.description = rest.description().or(table.description.take());
            if rest.eat("INHERITS") {
                let parents = rest.parentheses().unwrap_or_default().split_at_commas();
                parents.into_iter().rev().for_each(|parent| self.copy_table(table, parent, true));
            } else if rest.eat_any(&["PARTITION OF", "LIKE"]) {
                let parent = rest;
                rest.dotted_name();
                self.copy_table(table, rest.since(parent), start.is_at("PARTITION OF"));
            } else if rest.eat("PARTITIONED BY") {
                // Hive declares a partition's column here alone, with its type.
                for part in rest.parentheses().unwrap_or_default().split_at_commas() {
                    if matches!(part.tokens().nth(1), Some(Token::Word(_))) {
                        self.element(table, part)?;
                    }
                }
            } else if rest.is_at("AS") {
                table.leave_out("the query that fills it", "no query is run");
                break;
            } else if rest.since(start).is_empty() {
                rest.skip();
                rest.until(|next| next.is_at_any(&known) || next.is_at_any(&["AS SELECT", "AS WITH"]));
                table.leave_out(format!("`{}`", rest.since(start)), NO_COUNTERPART);
            }
        }
        Ok(())
    }

    /// `LIKE other`, or `INHERITS (other)`. Keys are copied only by `INCLUDING ALL`.
    fn copy_table(&self, table: &mut Definition<'a>, mut rest: Cursor<'a>, inherits: bool) {
        let name = rest.dotted_name();
        let Some(other) = self.position(&name).map(|position| &self.tables[position]) else {
            return table.leave_out(format!("the columns of `{}`", name.join(".")), "this file does not define it");
        };
        let copied = other.columns.iter().filter(|column| table.columns.iter().all(|own| own.name != column.name));
        let (copied, at) = (copied.cloned().collect::<Vec<_>>(), if inherits { 0 } else { table.columns.len() });
        table.columns.splice(at..at, copied);
        let is_copied = |constraint: &&Constraint| match constraint.requirement {
            Requirement::Check { .. } => inherits || rest.is_at_any(&["INCLUDING ALL", "INCLUDING CONSTRAINTS"]),
            Requirement::References { .. } => false,
            _ => rest.is_at("INCLUDING ALL"),
        };
        table.constraints.extend(other.constraints.iter().filter(is_copied).cloned());
    }
}

fn constraint_name(rest: &mut Cursor) -> Option<String> {
    let is_named = rest.eat("CONSTRAINT") && !rest.is_at_any(&["PRIMARY KEY", "UNIQUE", "CHECK", "FOREIGN KEY"]);
    if is_named { rest.name() } else { None }
}

/// Tells MySQL's `KEY name (a)` from a column that is called `key`, as in `key varchar(9)`.
fn is_index(mut rest: Cursor) -> bool {
    if rest.is_at_any(&["EXCLUDE USING", "PERIOD FOR", "FULLTEXT KEY", "FULLTEXT INDEX", "SPATIAL KEY"]) {
        return true;
    }
    if !rest.eat_any(&["KEY", "INDEX", "EXCLUDE"]) {
        return false;
    }
    rest.name();
    rest.eat_any(&FILLERS);
    rest.parentheses().is_some_and(|inside| matches!(inside.peek(), Some(Token::Word(_))) && !inside.is_at("MAX"))
}

/// Reads a key or a check, if one comes next. In a column's definition, `own` is that column.
fn requirement<'a>(cursor: &mut Cursor<'a>, own: Option<&str>) -> Option<Requirement<'a>> {
    let mut rest = *cursor;
    let key = |rest: &mut Cursor<'a>| match own {
        Some(own) => Some(vec![KeyPart::Column(own.into())]),
        None => {
            rest.until(|next| next.peek() == Some(&Token::LParen));
            rest.parentheses().map(key_parts)
        }
    };
    let requirement = if rest.eat("CHECK") {
        rest.eat("NOT FOR REPLICATION");
        Requirement::Check { condition: rest.parentheses()?, column: own.map(Into::into), is_of_domain: false }
    } else if rest.eat("PRIMARY KEY") {
        Requirement::PrimaryKey(key(&mut rest)?)
    } else if rest.eat("UNIQUE") {
        let nulls_are_equal = rest.eat("NULLS NOT DISTINCT");
        Requirement::Unique { parts: key(&mut rest)?, filter: None, nulls_are_equal }
    } else if rest.eat("FOREIGN KEY") || own.is_some() && rest.is_at("REFERENCES") {
        let columns = key(&mut rest)?;
        rest.eat("REFERENCES").then_some(())?;
        let table = rest.dotted_name();
        let targets = rest.parentheses().unwrap_or_default().split_at_commas();
        Requirement::References {
            columns,
            table,
            targets: targets.into_iter().filter_map(|mut it| it.name()).collect(),
        }
    } else {
        return None;
    };
    *cursor = rest;
    Some(requirement)
}

pub fn key_parts(list: Cursor<'_>) -> Vec<KeyPart<'_>> {
    let mut parts = Vec::new();
    for mut whole in list.split_at_commas() {
        let part = whole.until(|next| next.is_at_any(&["ASC", "DESC", "NULLS FIRST", "NULLS LAST"]));
        let mut rest = part;
        parts.push(rest.name().filter(|_| rest.is_empty()).map_or(KeyPart::Expression(part), KeyPart::Column));
    }
    parts
}

fn default_value<'a>(rest: &mut Cursor<'a>) -> Cursor<'a> {
    let start = *rest;
    rest.skip();
    rest.until(|next| next.is_at_any(&COLUMN_CLAUSES) || next.is_at_any(&OTHER_CLAUSES));
    rest.since(start)
}

fn unknown_clause<'a>(rest: &mut Cursor<'a>) -> Cursor<'a> {
    let start = *rest;
    loop {
        // These end in a word that would otherwise start a clause.
        if !rest.eat_any(&["BY DEFAULT", "ON NULL", "SET NULL", "SET DEFAULT"]) {
            rest.skip();
        }
        if rest.is_empty() || rest.is_at_any(&COLUMN_CLAUSES) || rest.is_at("FOREIGN KEY") {
            return rest.since(start);
        }
    }
}

pub fn apply_default(column: &mut Column, value: Cursor, dialect: SourceDialect) {
    column.default = None;
    match sql::constant(value, dialect) {
        Some(Constant::Null) => {}
        // PostgreSQL's empty array.
        Some(Constant::Value(text)) if text == "{}" && column.domain.ty == Type::List => set_default(column, "[]"),
        Some(Constant::Value(text)) if !matches!(column.domain.ty, Type::Any | Type::Binary) => {
            set_default(column, &text)
        }
        _ => column.leave_out(format!("the default `{value}`"), "it is not a plain constant"),
    }
}
