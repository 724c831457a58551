//! `ALTER TABLE` and `ALTER TYPE`. A change that is not known becomes a note on its table.

use super::Script;
use super::clauses::{NO_COUNTERPART, apply_default};
use super::table::{Definition, Requirement};
use crate::contract::{Column, Literal, Type, Zone};
use crate::diagnostics::error::Result;
use crate::interchange::import::builder::{LeaveOut, set_default};
use crate::interchange::import::sql::Cursor;

/// The key in a column's metadata that names its type from `CREATE TYPE`, until the script has been read.
pub const DEFINED_TYPE: &str = "\0type";

impl<'a> Script<'a> {
    /// False if it is about no table of this script, or only about who owns one.
    pub(super) fn alter_table(&mut self, mut rest: Cursor<'a>) -> Result<bool> {
        while rest.eat_any(&["IF EXISTS", "ONLY"]) {}
        let Some(position) = self.position(&rest.dotted_name()).filter(|_| !rest.is_at("OWNER TO")) else {
            return Ok(false);
        };
        rest.eat_any(&["WITH CHECK", "WITH NOCHECK"]);
        let mut is_adding = false;
        for mut action in rest.split_at_commas() {
            let whole = action;
            if action.eat("RENAME") {
                if self.rename(position, action).is_none() {
                    self.tables[position].leave_out(format!("`{whole}`"), NO_COUNTERPART);
                }
                continue;
            }
            let mut table = std::mem::take(&mut self.tables[position]);
            // One `ADD` may be followed by several columns.
            is_adding = action.eat("ADD") || is_adding && !action.is_at_any(&["DROP", "ALTER", "MODIFY", "CHANGE"]);
            if is_adding {
                self.add(&mut table, action)?;
            } else if !self.change(&mut table, action)? {
                table.leave_out(format!("`{whole}`"), NO_COUNTERPART);
            }
            self.tables[position] = table;
        }
        Ok(true)
    }

    fn add(&mut self, table: &mut Definition<'a>, mut rest: Cursor<'a>) -> Result<()> {
        rest.eat_any(&["COLUMNS", "COLUMN"]);
        if rest.eat("IF NOT EXISTS") && { rest }.name().is_some_and(|name| table.column(&name).is_some()) {
            return Ok(());
        }
        let elements = rest.parentheses().map_or(vec![rest], Cursor::split_at_commas);
        elements.into_iter().try_for_each(|element| self.element(table, element))
    }

    /// False if the change is not known.
    fn change(&mut self, table: &mut Definition<'a>, mut rest: Cursor<'a>) -> Result<bool> {
        if rest.eat_any(&["DROP CONSTRAINT", "DROP FOREIGN KEY", "DROP CHECK", "DROP INDEX", "DROP KEY"]) {
            rest.eat("IF EXISTS");
            return Ok(rest.name().is_some_and(|name| table.drop_constraint(&name)));
        }
        if rest.eat("DROP PRIMARY KEY") {
            table.constraints.retain(|constraint| !matches!(constraint.requirement, Requirement::PrimaryKey(_)));
            return Ok(true);
        }
        let verb = rest;
        if !rest.eat_any(&["DROP", "ALTER", "MODIFY", "CHANGE"]) {
            // SQL Server's scripts turn on each constraint that they have just added.
            return Ok(verb.is_at("CHECK CONSTRAINT"));
        }
        while rest.eat_any(&["COLUMN", "IF EXISTS"]) {}
        let Some(at) = rest.name().and_then(|name| table.column_position(&name)) else { return Ok(false) };
        let (dialect, old) = (self.types.dialect, table.columns[at].clone());
        let column = &mut table.columns[at];
        if verb.is_at("DROP") {
            table.drop_column(at);
        } else if rest.eat_any(&["SET NOT NULL", "NOT NULL"]) {
            column.nullable = false;
        } else if rest.eat("DROP NOT NULL") {
            column.nullable = true;
        } else if rest.eat("SET DEFAULT") {
            apply_default(column, rest, dialect);
        } else if rest.eat("DROP DEFAULT") {
            column.default = None;
        } else if rest.eat_any(&["SET DATA TYPE", "TYPE"]) {
            let retyped = self.types.column(&old.name, &mut rest)?;
            *column = Column { nullable: old.nullable, description: old.description, ..retyped };
            if let Some(default) = old.default {
                set_default(column, &default.text);
            }
        } else if let Some(description) = rest.description() {
            column.description = Some(description);
        } else if rest.is_at_any(&["SET", "ADD", "DROP", "RESET", "RESTART"]) {
            return Ok(false);
        } else {
            // MySQL and SQL Server restate the whole column.
            let name = if verb.is_at("CHANGE") { rest.name().unwrap_or(old.name) } else { old.name };
            table.rename_column(at, &name);
            table.columns[at] = self.column(table, &name, rest)?;
        }
        Ok(true)
    }

    /// Foreign keys follow a table or a column to its new name.
    fn rename(&mut self, position: usize, mut rest: Cursor) -> Option<()> {
        let old_table = self.tables[position].name.clone();
        let renamed_column = if rest.eat("TO") {
            self.tables[position].name = rest.dotted_name().pop()?;
            None
        } else {
            rest.eat("COLUMN");
            let (old, _, new) = (rest.name()?, rest.eat("TO"), rest.name()?);
            let at = self.tables[position].column_position(&old)?;
            self.tables[position].rename_column(at, &new);
            Some((old, new))
        };
        let new_table = self.tables[position].name.clone();
        for constraint in self.tables.iter_mut().flat_map(|table| &mut table.constraints) {
            if let Requirement::References { table, targets, .. } = &mut constraint.requirement
                && let Some(name) = table.last_mut().filter(|name| name.eq_ignore_ascii_case(&old_table))
            {
                name.clone_from(&new_table);
                if let Some((old, new)) = &renamed_column {
                    targets
                        .iter_mut()
                        .filter(|name| name.eq_ignore_ascii_case(old))
                        .for_each(|name| name.clone_from(new));
                }
            }
        }
        Some(())
    }

    /// `ALTER TYPE name ADD VALUE 'new'`, which also reaches the columns that have the type already.
    pub(super) fn add_enum_value(&mut self, mut rest: Cursor) -> Option<()> {
        fn extend(column: &mut Column, ty: &str, member: &Literal) {
            if column.metadata.get(DEFINED_TYPE).is_some_and(|own| own == ty)
                && let Some(allowed) = column.domain.allowed.as_mut().filter(|allowed| !allowed.contains(member))
            {
                allowed.push(member.clone());
            }
            column.items.as_deref_mut().into_iter().chain(&mut column.fields).for_each(|it| extend(it, ty, member));
        }
        let name = rest.dotted_name().pop()?.to_lowercase();
        rest.eat_any(&["ADD VALUE IF NOT EXISTS", "ADD VALUE"]).then_some(())?;
        let member = Literal::member(&rest.text()?, Type::String, Zone::UTC).ok()?;
        let columns = self.tables.iter_mut().flat_map(|table| &mut table.columns);
        columns.chain(self.types.defined.values_mut()).for_each(|column| extend(column, &name, &member));
        Some(())
    }
}

pub fn forget_defined_types(column: &mut Column) {
    column.metadata.remove(DEFINED_TYPE);
    let inside = column.items.as_deref_mut().into_iter().chain(column.keys.as_deref_mut());
    inside.chain(&mut column.fields).for_each(forget_defined_types);
}
