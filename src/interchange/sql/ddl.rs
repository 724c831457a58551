//! CREATE TABLE, with a constraint for each rule that the engine can enforce.

use super::plan::{Compiler, Count, CountKind, RulePlan};
use super::{Compiled, Dialect, Script, comment, heading, left_out, other_relation, own_relation};
use crate::contract::checklist::{Checklist, RuleKind, SlotId, TableRule};
use crate::contract::domain::ValueRule;
use crate::contract::sql::{Expr, ExprKind, Function};
use crate::contract::{Column, Contract, Reference, Severity, Table, Value};
use crate::diagnostics::error::{Error, Result};
use crate::interchange::carried::{COMMENT_MARK, Carried, carried};
use crate::interchange::yaml;
use crate::interchange::yaml::write::Keys;

pub fn ddl(contract: &Contract, table: &Table, dialect: Dialect, relation: Option<&str>) -> Result<Script> {
    let relation = own_relation(table, dialect, relation)?;
    if table.columns.is_empty() {
        return Err(Error::usage(format!("`{}` has no columns to create", table.name)).help("declare its columns"));
    }
    let list = Checklist::new(table);
    let relations = |name: &str| other_relation(contract, name, dialect);
    let compiler = Compiler { stored_as_declared: true, ..Compiler::new(dialect, &list, &relations) };
    let mut builder =
        Builder { compiler: &compiler, contract, relation: &relation, columns: Vec::new(), constraints: Vec::new() };
    let mut not_enforced = Vec::new();
    for column in &table.columns {
        let mut definition = format!("{} {}", dialect.name(column.data_name()), dialect.column_type(column));
        match default(column, dialect) {
            Some(Ok(default)) => definition += &format!(" DEFAULT {default}"),
            Some(Err(reason)) => not_enforced.push(format!("{}: default: {reason}", column.name)),
            None => {}
        }
        builder.columns.push(definition);
    }
    let mut enforced = Vec::new();
    for rule in &list.rules {
        match builder.enforce(rule) {
            Ok(()) => enforced.push(rule),
            Err(reason) => not_enforced.push(left_out(rule, &reason)),
        }
    }
    let mut text = comment(&format!("The table of {} for {dialect}, written by cvc", heading(contract, table)));
    text.extend(not_enforced.iter().map(|line| comment(&format!("Not enforced: {line}"))));
    text += &carried_comment(carried(contract, table, dialect, &enforced), table);
    let lines = [builder.columns, builder.constraints].concat().join(",\n  ");
    text += &format!("CREATE TABLE {relation} (\n  {lines}\n){};\n", dialect.features().table_options);
    Ok(Script { text, left_out: not_enforced })
}

/// YAML behind a mark on each line. Spark would expand `${…}` even there.
fn carried_comment(Carried { mut contract, columns }: Carried, table: &Table) -> String {
    let mut by_name = Keys::default();
    for (column, mut keys) in table.columns.iter().zip(columns) {
        by_name.put(column.data_name(), keys.done());
    }
    let document = yaml::write::document(&contract.put("columns", by_name.done()).done()).replace("${", "$ {");
    let lines: String = document.lines().map(|line| format!("--{COMMENT_MARK}{line}\n")).collect();
    comment("The rest of the contract, which `cvc import` reads") + &lines
}

struct Builder<'a> {
    compiler: &'a Compiler<'a>,
    contract: &'a Contract,
    relation: &'a str,
    columns: Vec<String>,
    constraints: Vec<String>,
}

const NOT_INTO_LISTS: &str = "a constraint cannot look into a list or a map";
const NOT_A_CONSTRAINT: &str = "it is about the whole table, and a constraint sees one row";

impl Builder<'_> {
    fn enforce(&mut self, rule: &TableRule) -> Compiled<()> {
        let dialect = self.compiler.dialect;
        let count = match self.compiler.plan(rule)? {
            RulePlan::ForTextFiles | RulePlan::Documented | RulePlan::Names(_) | RulePlan::StoredType(_, None) => {
                return Ok(());
            }
            RulePlan::StoredType(slot, Some(_)) if self.is_typed_array(slot) => return Ok(()),
            RulePlan::StoredType(_, Some(count)) | RulePlan::Failures(count) => count,
            RulePlan::Metric { .. }
            | RulePlan::Query(..)
            | RulePlan::NamedMetric(..)
            | RulePlan::RowCount { .. }
            | RulePlan::Freshness { .. } => {
                return Err(NOT_A_CONSTRAINT.into());
            }
        };
        if !allows_no_failure(rule) {
            return Err("it allows some failures, and a constraint allows none".into());
        }
        let top_level = |slot: SlotId| slot.index() < self.columns.len();
        if let RuleKind::NotNull(slot) = rule.kind
            && top_level(slot)
        {
            self.columns[slot] += " NOT NULL";
            if dialect.features().enforces_constraints {
                self.constraints.extend(self.compiler.is_nan(slot).map(|nan| format!("CHECK (NOT ({nan}))")));
                return Ok(());
            }
        }
        let Count { lists, kind } = count;
        let constraint = match (kind, &rule.kind) {
            _ if !dialect.features().enforces_constraints => {
                return Err(format!("{dialect} enforces no constraint on a Parquet table"));
            }
            _ if !lists.is_empty() => return Err(NOT_INTO_LISTS.into()),
            (_, RuleKind::Value(_, ValueRule::UniqueItems)) if dialect.features().nests_as_jsonb => {
                return Err(NOT_INTO_LISTS.into());
            }
            (CountKind::Where(fails), RuleKind::Row(expression, _)) => {
                let tree = expression.bind(&self.compiler.schema).map_err(|problem| problem.message)?;
                tree.walk().into_iter().try_for_each(fits_a_constraint)?;
                format!("CHECK (NOT ({fails}))")
            }
            (CountKind::Where(fails), _) => format!("CHECK (NOT ({fails}))"),
            (CountKind::Orphans { .. }, RuleKind::References(slots, target)) => self.foreign_key(slots, target)?,
            (CountKind::Orphans { .. } | CountKind::Surplus(_) | CountKind::SurplusWithNulls(_), _) => {
                return Err(NOT_A_CONSTRAINT.into());
            }
            (CountKind::Copies(_), kind) => self.key(kind.reads())?,
        };
        self.constraints.push(constraint);
        Ok(())
    }

    /// A PostgreSQL array, or an element of one, whose type leaves nothing to check.
    fn is_typed_array(&self, slot: SlotId) -> bool {
        let list = self.compiler.list;
        let (dialect, ty) = (self.compiler.dialect, self.compiler.type_at(slot));
        let root = list.slots[list.slots[slot].root].column;
        dialect.features().nests_as_jsonb && dialect.stand_in(ty) == ty && dialect.column_type(root).ends_with("[]")
    }

    fn names(&self, slots: &[SlotId]) -> Compiled {
        let name = |&slot: &SlotId| match &self.compiler.list.slots[slot] {
            slot if slot.parent.is_none() && !slot.column.domain.ty.is_nested() => {
                Ok(self.compiler.dialect.name(slot.column.data_name()))
            }
            _ => Err("a key constraint takes only plain columns".to_owned()),
        };
        Ok(slots.iter().map(name).collect::<Compiled<Vec<_>>>()?.join(", "))
    }

    fn key(&self, slots: &[SlotId]) -> Compiled {
        let list = self.compiler.list;
        let is_primary = slots.iter().map(|&slot| &list.slots[slot].path).eq(&list.table.primary_key);
        let refuses_nulls = slots.iter().all(|&slot| column_allows_no_failure(list.slots[slot].column));
        Ok(format!("{} ({})", if is_primary && refuses_nulls { "PRIMARY KEY" } else { "UNIQUE" }, self.names(slots)?))
    }

    fn foreign_key(&self, slots: &[SlotId], target: &Reference) -> Compiled {
        let known = self.contract.tables.iter().find(|table| table.is_called(&target.dataset));
        if known.is_some_and(|table| !has_key(table, &target.columns)) {
            return Err(format!("a foreign key needs {target} to be unique"));
        }
        let relation = self.compiler.relation(&target.dataset)?;
        let name = if self.compiler.list.table.is_called(&target.dataset) { self.relation } else { &relation.name };
        let columns = target.columns.iter().map(|name| relation.column(name, self.compiler.dialect));
        let columns = columns.collect::<Compiled<Vec<_>>>()?.join(", ");
        Ok(format!("FOREIGN KEY ({}) REFERENCES {name} ({columns})", self.names(slots)?))
    }
}

/// Going through a list takes a subquery or a lambda, and a constraint may have neither.
fn fits_a_constraint(part: &Expr) -> Compiled<()> {
    use Function::{ListContains, ListDistinct, ListJoin, ListMax, ListMean, ListMin, ListReverse, ListSum};
    match part.kind {
        ExprKind::Now => Err("a constraint cannot read the clock".into()),
        ExprKind::Call(
            ListContains | ListDistinct | ListJoin | ListMax | ListMean | ListMin | ListReverse | ListSum,
            _,
        ) => Err(NOT_INTO_LISTS.into()),
        _ => Ok(()),
    }
}

fn allows_no_failure(rule: &TableRule) -> bool {
    rule.severity == Severity::Error && rule.tolerance.is_none()
}

fn column_allows_no_failure(column: &Column) -> bool {
    column.severity == Severity::Error && column.tolerance.is_none()
}

fn has_key(table: &Table, columns: &[String]) -> bool {
    let list = Checklist::new(table);
    let mut keys = list.rules.iter().filter(|rule| matches!(rule.kind, RuleKind::Unique(_) | RuleKind::UniqueKey(_)));
    keys.any(|rule| allows_no_failure(rule) && rule.kind.reads().iter().map(|&slot| &list.slots[slot].path).eq(columns))
}

fn default(column: &Column, dialect: Dialect) -> Option<Compiled> {
    let value = &column.default.as_ref()?.value;
    Some(match value {
        Value::Timestamp(_) => Ok(format!("CAST('{value}' AS {})", dialect.column_type(column))),
        _ => dialect.literal(value),
    })
}
