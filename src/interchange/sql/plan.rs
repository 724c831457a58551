//! What SQL must measure for each rule.

use super::literal::MICROSECOND;
use super::{Compiled, Dialect, PrintedQuery, Relation};
use crate::contract::Value;
use crate::contract::checklist::{Checklist, RuleKind, SlotId, TableRule};
use crate::contract::domain::ValueRule;
use crate::contract::sql::{BoundQuery, Query, RowExpression, Schema};
use crate::contract::{Condition, Metric, NamedMetric, Reference, Type};

/// What every statement calls the table under test.
pub const DATA: &str = "cvc_data";

#[derive(Clone)]
pub struct Compiler<'a> {
    pub dialect: Dialect,
    pub list: &'a Checklist<'a>,
    /// The relation that holds another dataset.
    pub relations: &'a dyn Fn(&str) -> Compiled<Relation>,
    /// The table was made from cvc's own DDL, so each stored type is known.
    pub stored_as_declared: bool,
    /// The table as the contract's SQL sees it.
    pub schema: Schema,
    /// The instant that `now()` means. Without one, it is the engine's own clock.
    pub now: Option<i128>,
    /// The columns declared as any number that are known to be stored as floats.
    pub known_floats: Vec<SlotId>,
    /// The columns declared as any number that are taken for decimals, though their stored type is not known.
    pub made_exact: Vec<SlotId>,
    /// The whole table under test, in which a reference to itself looks for keys even if only some rows are checked.
    pub all_rows: &'static str,
}

pub enum RulePlan<'a> {
    /// A rule that only the rows and cells of a text file can break.
    ForTextFiles,
    Documented,
    /// A rule about the names and order of the columns.
    Names(NameRule),
    /// A slot's stored type, with a count of the values that it admits and the declared type does not.
    StoredType(SlotId, Option<Count>),
    /// Each thing counted is a failure.
    Failures(Count),
    /// A count that must meet conditions. Without `count`, it is that of the rows.
    Metric {
        count: Option<Count>,
        percent: bool,
        conditions: &'a [Condition],
    },
    /// A query that should give one number.
    Query(&'a Query, &'a [Condition]),
    /// Each row of its query whose measure does not meet the conditions is a failure.
    NamedMetric(&'a NamedMetric, &'a [Condition]),
    RowCount {
        min: Option<u64>,
        max: Option<u64>,
    },
    /// `instant` is a clock in UTC. Without it, there is no column to go by.
    Freshness {
        max_age: i128,
        instant: Option<String>,
    },
}

#[derive(Debug, Clone, Copy)]
pub enum NameRule {
    Unique,
    NoUndeclared,
    Ordered,
    Present,
}

pub struct Count {
    /// It counts the elements of the last of these lists, or else rows.
    pub lists: Vec<String>,
    pub kind: CountKind,
}

pub enum CountKind {
    Where(String),
    /// Every copy of a key that has several.
    Copies(Vec<String>),
    /// The copies after the first.
    Surplus(Vec<String>),
    /// The same, where a null repeats a null.
    SurplusWithNulls(Vec<String>),
    /// Keys that are not in `target`, a query whose columns are [`key_name`]s.
    Orphans {
        key: Vec<String>,
        target: String,
    },
}

pub fn key_name(position: usize) -> String {
    format!("cvc_key_{}", position + 1)
}

impl<'a> Compiler<'a> {
    /// For a table of which nothing is known but its contract.
    pub fn new(dialect: Dialect, list: &'a Checklist<'a>, relations: &'a dyn Fn(&str) -> Compiled<Relation>) -> Self {
        let (schema, known_floats, made_exact) = (Schema::of(list.table), Vec::new(), Vec::new());
        Compiler {
            dialect,
            list,
            relations,
            stored_as_declared: false,
            schema,
            now: None,
            known_floats,
            made_exact,
            all_rows: DATA,
        }
    }

    pub fn plan<'r>(&self, rule: &TableRule<'r>) -> Compiled<RulePlan<'r>> {
        Ok(match &rule.kind {
            RuleKind::WellFormed | RuleKind::CellType(_) => RulePlan::ForTextFiles,
            RuleKind::NamesUnique => RulePlan::Names(NameRule::Unique),
            RuleKind::NoUndeclared => RulePlan::Names(NameRule::NoUndeclared),
            RuleKind::Ordered => RulePlan::Names(NameRule::Ordered),
            RuleKind::Present => RulePlan::Names(NameRule::Present),
            RuleKind::StoredType(slot) => RulePlan::StoredType(*slot, self.misfit_values(*slot)),
            RuleKind::NotNull(slot) => RulePlan::Failures(self.nulls(*slot, self.is_nan(*slot))),
            RuleKind::Value(slot, rule) => RulePlan::Failures(self.values_where(*slot, &self.breaks(*slot, *rule)?)),
            RuleKind::Unique(slot) => RulePlan::Failures(self.keys(&[*slot], CountKind::Copies)?),
            RuleKind::UniqueKey(slots) => RulePlan::Failures(self.keys(slots, CountKind::Copies)?),
            RuleKind::References(slots, target) => RulePlan::Failures(self.orphans(slots, target)?),
            RuleKind::Row(expression, _) => RulePlan::Failures(Count {
                lists: Vec::new(),
                kind: CountKind::Where(format!("NOT {}", self.row_condition(expression)?)),
            }),
            RuleKind::Query(query, conditions) => RulePlan::Query(query, conditions),
            RuleKind::NamedMetric(metric, conditions) => RulePlan::NamedMetric(metric, conditions),
            RuleKind::Drift(_) => return Err("drift is measured by the local engine, with --baseline".into()),
            RuleKind::Metric { metric, slots, percent, conditions } => {
                RulePlan::Metric { count: self.metric(metric, slots)?, percent: *percent, conditions }
            }
            RuleKind::RowCount { min, max } => RulePlan::RowCount { min: *min, max: *max },
            RuleKind::Freshness { max_age, column } => {
                RulePlan::Freshness { max_age: *max_age, instant: column.map(|slot| self.instant(slot)).transpose()? }
            }
            RuleKind::Prose(_) => RulePlan::Documented,
            RuleKind::Foreign(reason) => return Err(reason.clone()),
        })
    }

    pub fn row_condition(&self, expression: &RowExpression) -> Compiled {
        let tree = expression.bind(&self.schema).map_err(|problem| problem.message)?;
        let read: Vec<SlotId> = tree.columns().iter().map(|column| SlotId::new(column.0)).collect();
        let (condition, open) = (self.condition(&tree)?, self.open_numbers(&read));
        if open.is_empty() {
            return Ok(format!("({condition})"));
        }
        let exact = self.with_decimals(&open).row_condition(expression)?;
        Ok(format!("(CASE WHEN {} THEN {condition} ELSE {exact} END)", self.has_float(&open)))
    }

    pub fn print(&self, query: &Query) -> Compiled<PrintedQuery> {
        self.query(&self.bind(query)?)
    }

    /// The values that lie outside the slot's declared type, where its stored type allows any.
    pub fn misfit_values(&self, slot: SlotId) -> Option<Count> {
        self.misfits(slot).map(|misfits| self.values_where(slot, &misfits))
    }

    /// Binds a query to its tables as they are known here.
    pub fn bind(&self, query: &Query) -> Compiled<BoundQuery> {
        for name in &query.tables {
            if self.relation(name)?.schema.is_none() {
                return Err(format!("it reads `{name}`, whose columns the contract does not describe"));
            }
        }
        query.bind(&|name| self.relation(name).ok()?.schema).map_err(|problem| problem.message)
    }

    /// The table's own columns that a query reads.
    pub fn columns_read(&self, query: &Query) -> Vec<SlotId> {
        let Ok(bound) = self.bind(query) else { return Vec::new() };
        let own = (0..bound.tables.len()).filter(|&table| self.list.table.is_called(&bound.tables[table].name));
        own.flat_map(|table| bound.columns_read(table)).map(SlotId::new).collect()
    }

    /// The present, as a clock in UTC.
    pub fn now(&self) -> Compiled {
        match self.now {
            Some(now) => self.dialect.literal(&Value::Timestamp(now - now.rem_euclid(MICROSECOND))),
            None => Ok(self.dialect.utc_of_instant("current_timestamp")),
        }
    }

    /// The relation that a reference or a query means by `name`.
    pub fn relation(&self, name: &str) -> Compiled<Relation> {
        if self.list.table.is_called(name) {
            return Ok(Relation { name: DATA.into(), schema: Some(self.schema.clone()) });
        }
        (self.relations)(name)
    }

    fn values_where(&self, slot: SlotId, condition: &str) -> Count {
        let reach = self.reach(slot);
        Count { lists: reach.lists, kind: CountKind::Where(format!("{} IS NOT NULL AND ({condition})", reach.stored)) }
    }

    fn nulls(&self, slot: SlotId, or_else: Option<String>) -> Count {
        let reach = self.reach(slot);
        let null = match &reach.holder {
            Some(holder) => format!("{} IS NULL AND {holder} IS NOT NULL", reach.stored),
            None => format!("{} IS NULL", reach.stored),
        };
        let condition = or_else.map_or(null.clone(), |other| format!("{null} OR {other}"));
        Count { lists: reach.lists, kind: CountKind::Where(condition) }
    }

    fn shared_lists(&self, slots: &[SlotId]) -> Compiled<Vec<String>> {
        let mut lists = slots.iter().map(|&slot| self.reach(slot).lists);
        let first = lists.next().ok_or("it names no column")?;
        if lists.all(|other| other == first) { Ok(first) } else { Err("its columns are in different lists".into()) }
    }

    fn keys(&self, slots: &[SlotId], kind: fn(Vec<String>) -> CountKind) -> Compiled<Count> {
        let holds_map = |slot: SlotId| {
            let root = &self.list.slots[slot].path;
            self.list.slots.iter().any(|inner| inner.column.domain.ty == Type::Map && inner.path.starts_with(root))
        };
        let has_maps = slots.iter().any(|&slot| self.type_at(slot).is_nested() && holds_map(slot));
        if has_maps && !self.dialect.features().compares_maps {
            return Err(format!("{} cannot compare maps", self.dialect));
        }
        Ok(Count {
            lists: self.shared_lists(slots)?,
            kind: kind(slots.iter().map(|&slot| self.identity(slot)).collect()),
        })
    }

    fn orphans(&self, slots: &[SlotId], target: &Reference) -> Compiled<Count> {
        if slots.len() != target.columns.len() {
            return Err(format!("it does not have as many columns as {target}"));
        }
        let (dialect, relation, mut selected) = (self.dialect, self.relation(&target.dataset)?, Vec::new());
        for (position, (&slot, name)) in slots.iter().zip(&target.columns).enumerate() {
            let stored = relation.column(name, dialect)?;
            let value = match self.type_at(slot) {
                Type::String | Type::Any => dialect.exact_text(&stored),
                Type::Float { .. } => dialect.widened(&stored),
                Type::Timestamp => dialect.utc(&stored, self.list.slots[slot].zone),
                _ => stored,
            };
            selected.push(format!("{value} AS {}", key_name(position)));
        }
        let from = if relation.name == DATA { self.all_rows } else { &relation.name };
        let target = format!("SELECT DISTINCT {} FROM {from}", selected.join(", "));
        let key = slots.iter().map(|&slot| self.value(slot)).collect();
        Ok(Count { lists: self.shared_lists(slots)?, kind: CountKind::Orphans { key, target } })
    }

    fn metric(&self, metric: &Metric, slots: &[SlotId]) -> Compiled<Option<Count>> {
        let slot = slots.first().copied().unwrap_or(SlotId::new(0));
        Ok(Some(match metric {
            Metric::Rows => return Ok(None),
            Metric::Nulls { .. } => self.nulls(slot, self.is_nan(slot)),
            Metric::Missing { values, nulls, .. } => match self.breaks(slot, ValueRule::Forbidden(values))? {
                listed if *nulls => {
                    self.nulls(slot, Some(self.is_nan(slot).map_or(listed.clone(), |nan| format!("{nan} OR {listed}"))))
                }
                listed => self.values_where(slot, &listed),
            },
            Metric::Invalid { valid, pattern, .. } => {
                let rules =
                    valid.as_deref().map(ValueRule::Allowed).into_iter().chain(pattern.iter().map(ValueRule::Pattern));
                let broken = rules.map(|rule| self.breaks(slot, rule)).collect::<Compiled<Vec<_>>>()?;
                self.values_where(slot, &if broken.is_empty() { "false".into() } else { broken.join(" OR ") })
            }
            Metric::Duplicates { .. } => self.keys(slots, CountKind::Surplus)?,
            Metric::RepeatedRows { .. } => self.keys(slots, CountKind::SurplusWithNulls)?,
        }))
    }

    fn instant(&self, slot: SlotId) -> Compiled {
        match self.type_at(slot) {
            _ if !self.reach(slot).lists.is_empty() => Err("its column is inside a list".into()),
            Type::Timestamp => Ok(self.value(slot)),
            Type::Date => Ok(self.dialect.utc_of_clock(&self.value(slot), self.list.slots[slot].zone)),
            ty => Err(format!("its column is of type {ty}")),
        }
    }
}
