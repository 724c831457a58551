//! Every rule of a table, named and in report order. Each engine works from this one list.

use super::diagnostics::check_path;
use super::domain::ValueRule;
pub use super::slot::{ClassifiedStructs, Slot, SlotId};
use super::sql::{self, Problem, ProblemKind, Query, RowExpression};
use super::{
    CheckKind, Column, Condition, Metric, NamedMetric, QualityCheck, Reference, Severity, Table, Tolerance, Type,
    Watched,
};
use crate::diagnostics::text::shortened;

/// A check's name is repeated in each of its failures, and an `isin` names every member. Longer names are cut.
const LONGEST_NAME: usize = 500;

pub struct Checklist<'a> {
    pub table: &'a Table,
    /// The table's own columns first, in its order, and then those inside them.
    pub slots: Vec<Slot<'a>>,
    pub rules: Vec<TableRule<'a>>,
}

/// One rule of a table, which is one check in the report.
pub struct TableRule<'a> {
    pub kind: RuleKind<'a>,
    /// The `column` of its failure cases.
    pub column: Option<String>,
    /// The `check` of its failure cases.
    pub name: String,
    /// The `check_number` of its failure cases.
    pub number: Option<usize>,
    pub severity: Severity,
    pub tolerance: Option<&'a Tolerance>,
    /// Its failure cases would show classified values.
    pub sensitive: bool,
    /// The structs whose keys its failure cases must not name.
    pub classified_structs: ClassifiedStructs,
    pub declared: Declaration,
}

/// Where a contract declares a rule, in the terms of [`crate::contract::ContractDocument::locate`].
#[derive(Debug, Clone)]
pub struct Declaration {
    /// The path of the column or quality check. It is empty for a rule of the table itself.
    pub path: String,
    /// The key that states the rule, such as `nullable`. It is empty where the whole entry is the rule.
    pub key: &'static str,
}

/// What a rule requires. Match without a wildcard, so that no engine can forget a new kind.
#[derive(Debug, Clone)]
pub enum RuleKind<'a> {
    /// No name is in the header twice.
    NamesUnique,
    /// The data has no column that the contract lacks.
    NoUndeclared,
    /// The columns are in the contract's order.
    Ordered,
    /// Each row of a text file can be split into the header's cells.
    WellFormed,
    /// Each cell of a text file is of the type.
    CellType(SlotId),
    /// The columns that may not be absent are there.
    Present,
    UniqueKey(Vec<SlotId>),
    NotNull(SlotId),
    Unique(SlotId),
    /// The stored type of a typed file is the declared one.
    StoredType(SlotId),
    Value(SlotId, ValueRule<'a>),
    References(Vec<SlotId>, &'a Reference),
    /// A row expression, with the slots that it reads.
    Row(&'a RowExpression, Vec<SlotId>),
    Query(&'a Query, &'a [Condition]),
    NamedMetric(&'a NamedMetric, &'a [Condition]),
    /// A count, with the slots of [`Metric::columns`].
    Metric {
        metric: &'a Metric,
        slots: Vec<SlotId>,
        percent: bool,
        conditions: &'a [Condition],
    },
    RowCount {
        min: Option<u64>,
        max: Option<u64>,
    },
    Freshness {
        max_age: i128,
        column: Option<SlotId>,
    },
    /// A column is as it was in the baseline. Without a slot, the row count is.
    Drift(Option<SlotId>),
    Prose(&'a str),
    /// A rule that cvc never checks, with the reason.
    Foreign(String),
}

impl TableRule<'_> {
    /// Its name, after its column if it has one. Quarantine files store this text.
    pub fn label(&self) -> String {
        self.column.as_ref().map_or_else(|| self.name.clone(), |column| format!("{column}: {}", self.name))
    }
}

impl RuleKind<'_> {
    /// Whether a row that fails it cannot be held in a typed table.
    pub fn is_about_reading(&self) -> bool {
        matches!(self, RuleKind::WellFormed | RuleKind::CellType(_))
    }

    /// Whether its failures belong to rows, which quarantine can split off.
    pub fn is_per_row(&self) -> bool {
        use RuleKind::*;
        matches!(
            self,
            WellFormed | CellType(_) | UniqueKey(_) | NotNull(_) | Unique(_) | Value(..) | References(..) | Row(..)
        )
    }

    /// The slots whose values it reads. A query's are known only to what plans it.
    pub fn reads(&self) -> &[SlotId] {
        use RuleKind::*;
        match self {
            CellType(slot) | NotNull(slot) | Unique(slot) | StoredType(slot) | Value(slot, _) => {
                std::slice::from_ref(slot)
            }
            UniqueKey(slots) | References(slots, _) | Row(_, slots) | Metric { slots, .. } => slots,
            Freshness { column, .. } | Drift(column) => column.as_slice(),
            NamesUnique
            | NoUndeclared
            | Ordered
            | WellFormed
            | Present
            | Query(..)
            | NamedMetric(..)
            | RowCount { .. }
            | Prose(_)
            | Foreign(_) => &[],
        }
    }
}

impl<'a> Checklist<'a> {
    pub fn new(table: &'a Table) -> Self {
        let mut list = Checklist { table, slots: Slot::all_of(table), rules: Vec::new() };
        let in_order = list.depth_first();
        list.add(RuleKind::NamesUnique, "column_names_unique", "schema");
        if table.strict {
            let classified = ClassifiedStructs::among(&list.slots);
            list.add(RuleKind::NoUndeclared, "column_in_schema", "strict").classified_structs = classified;
        }
        if table.ordered {
            list.add(RuleKind::Ordered, "column_ordered", "ordered");
        }
        list.add(RuleKind::WellFormed, "malformed_row", "schema");
        for &slot in &in_order {
            let ty = list.slots[slot].column.domain.ty;
            if ty != Type::Any {
                list.add_for(slot, RuleKind::CellType(slot), format!("coerce_dtype('{}')", ty.pandera_name()), "type");
            }
        }
        list.add(RuleKind::Present, "column_in_dataframe", "schema");
        let keys = list.keys();
        for (key, slots) in keys.iter().filter(|(_, slots)| slots.len() > 1) {
            list.add(RuleKind::UniqueKey(slots.clone()), "multiple_fields_uniqueness", key);
        }
        for slot in in_order {
            list.add_column(slot, keys.iter().any(|(_, slots)| *slots == [slot]));
        }
        for key in &table.foreign_keys {
            list.add(
                RuleKind::References(list.named(&key.columns), &key.target),
                &format!("references('{}')", key.target),
                "references",
            );
        }
        table.checks.iter().for_each(|check| list.add_quality_check(check));
        list.add_sla();
        if let Some(policy) = &table.drift {
            list.add(RuleKind::Drift(None), "drift", "drift").severity = policy.severity;
        }
        list
    }

    /// Adds the rules of a run that has a baseline. They only warn, unless the contract's `drift` says otherwise.
    pub fn add_drift(&mut self) {
        let policy = self.table.drift.clone().unwrap_or_default();
        if self.table.drift.is_none() {
            self.add(RuleKind::Drift(None), "drift", "drift").severity = policy.severity;
        }
        for id in self.depth_first() {
            let slot = &self.slots[id];
            let can_drift = slot.column.nullable || Watched::of(slot, self.table) != Watched::NullsOnly;
            if can_drift && !policy.ignores(&slot.path) {
                let rule = self.add_for(id, RuleKind::Drift(Some(id)), "drift".into(), "");
                rule.severity = rule.severity.min(policy.severity);
            }
        }
    }

    /// The columns that tell a reader which row is meant: the primary key, or else the first unique key.
    pub fn row_key(&self) -> Vec<SlotId> {
        let declared = self.keys().into_iter().map(|(_, slots)| slots).find(|slots| !slots.is_empty());
        declared.unwrap_or_else(|| self.roots().filter(|&root| self.slots[root].column.unique).take(1).collect())
    }

    /// The table's own columns, in its order.
    pub fn roots(&self) -> impl DoubleEndedIterator<Item = SlotId> + use<> {
        (0..self.table.columns.len()).map(SlotId::new)
    }

    /// Every slot, each after the one that holds it.
    pub fn slot_ids(&self) -> impl Iterator<Item = SlotId> + use<> {
        (0..self.slots.len()).map(SlotId::new)
    }

    /// The slot that has this path, such as `lines[].sku`.
    pub fn slot_at(&self, path: &str) -> Option<SlotId> {
        self.slot_ids().find(|&slot| self.slots[slot].path == path)
    }

    fn depth_first(&self) -> Vec<SlotId> {
        let (mut pending, mut order): (Vec<SlotId>, _) = (self.roots().rev().collect(), Vec::new());
        while let Some(slot) = pending.pop() {
            order.push(slot);
            pending.extend(self.slots[slot].children.iter().rev());
        }
        order
    }

    fn named(&self, paths: &[String]) -> Vec<SlotId> {
        paths.iter().filter_map(|path| self.slot_at(path)).collect()
    }

    fn keys(&self) -> Vec<(&'static str, Vec<SlotId>)> {
        let mut keys = vec![("primary_key", self.named(&self.table.primary_key))];
        for slots in self.table.unique.iter().map(|key| self.named(key)) {
            if !keys
                .iter()
                .any(|(_, known)| known.len() == slots.len() && known.iter().all(|slot| slots.contains(slot)))
            {
                keys.push(("unique", slots));
            }
        }
        keys
    }

    fn add(&mut self, kind: RuleKind<'a>, name: &str, key: &'static str) -> &mut TableRule<'a> {
        let sensitive = kind.is_per_row() && kind.reads().iter().any(|&slot| self.slots[slot].is_sensitive());

        self.rules.push_mut(TableRule {
            kind,
            column: None,
            name: shortened(name, LONGEST_NAME),
            number: None,
            severity: Severity::Error,
            tolerance: None,
            sensitive,
            classified_structs: ClassifiedStructs::default(),
            declared: Declaration { path: String::new(), key },
        })
    }

    fn add_for(&mut self, slot: SlotId, kind: RuleKind<'a>, name: String, key: &'static str) -> &mut TableRule<'a> {
        let (column, path) = (self.slots[slot].column, self.slots[slot].path.clone());
        let rule = self.add(kind, &name, key);
        rule.severity = column.severity;
        rule.tolerance = column.tolerance.as_ref().filter(|_| rule.kind.is_per_row());
        rule.column = Some(path.clone());
        rule.declared.path = path;
        rule
    }

    fn add_column(&mut self, slot: SlotId, is_a_key: bool) {
        let column = self.slots[slot].column;
        if !column.nullable {
            self.add_for(slot, RuleKind::NotNull(slot), "not_nullable".into(), "nullable");
        }
        if column.unique || is_a_key {
            self.add_for(slot, RuleKind::Unique(slot), "field_uniqueness".into(), "unique");
        }
        if column.domain.ty != Type::Any {
            self.add_for(
                slot,
                RuleKind::StoredType(slot),
                format!("dtype('{}')", column.domain.ty.pandera_name()),
                "type",
            );
        }
        let values =
            column.domain.rules().into_iter().map(|rule| (RuleKind::Value(slot, rule), rule.name(), rule.key()));
        let reference = column
            .references
            .iter()
            .map(|target| (RuleKind::References(vec![slot], target), format!("references('{target}')"), "references"));
        for (number, (kind, name, key)) in values.chain(reference).enumerate() {
            self.add_for(slot, kind, name, key).number = Some(number);
        }
        if let Some(stated) = column.metadata.get(Column::HAS_OFFSET) {
            let reason = "cvc reads values with and without an offset alike".into();
            self.add_for(slot, RuleKind::Foreign(reason), format!("timezone({stated})"), "type");
        }
    }

    fn add_quality_check(&mut self, check: &'a QualityCheck) {
        let kind = match &check.kind {
            CheckKind::Row(expression) if let Some(reason) = why_not_run(expression.tree()) => {
                RuleKind::Foreign(reason)
            }
            CheckKind::Query { query, .. } if let Some(reason) = why_not_run(query.tree()) => RuleKind::Foreign(reason),
            CheckKind::NamedMetric { metric, .. } if let Some(reason) = why_not_run(metric.query.tree()) => {
                RuleKind::Foreign(reason)
            }
            CheckKind::Row(expression) => RuleKind::Row(
                expression,
                expression
                    .names()
                    .iter()
                    .filter_map(|name| sql::resolve(name, &self.table.columns))
                    .map(SlotId::new)
                    .collect(),
            ),
            CheckKind::Query { query, conditions } => RuleKind::Query(query, conditions),
            CheckKind::NamedMetric { metric, conditions } => RuleKind::NamedMetric(metric, conditions),
            CheckKind::Metric { metric, percent, conditions } => match self.named(metric.columns()) {
                slots if slots.len() == metric.columns().len() => {
                    RuleKind::Metric { metric, slots, percent: *percent, conditions }
                }
                _ => RuleKind::Foreign(format!("`{}` is not among the columns", metric.columns().join("`, `"))),
            },
            CheckKind::Prose(text) => RuleKind::Prose(text),
            CheckKind::Foreign { reason } => RuleKind::Foreign(reason.clone()),
        };
        // `max(salary)` is somebody's salary.
        let measures_sensitive = matches!(kind, RuleKind::Query(query, _) if query.sensitive);
        let rule = self.add(kind, &check.name, "");
        rule.severity = check.severity;
        rule.tolerance = check.tolerance.as_ref();
        rule.sensitive |= measures_sensitive;
        rule.sensitive |= matches!(&check.kind, CheckKind::NamedMetric { metric, .. } if metric.sensitive);
        rule.declared.path = check_path(&check.name);
    }

    fn add_sla(&mut self) {
        let sla = &self.table.sla;
        if sla.min_rows.or(sla.max_rows).is_some() {
            self.add(RuleKind::RowCount { min: sla.min_rows, max: sla.max_rows }, "row_count", "row_count");
        }
        if let Some(max_age) = sla.freshness {
            let column = self.named(sla.freshness_column.as_slice()).pop();
            self.add(RuleKind::Freshness { max_age, column }, "freshness", "freshness");
        }
        for (key, text) in &sla.prose {
            let is_guidance = key == "freshness" && sla.freshness.is_some();
            self.add(RuleKind::Prose(text), if is_guidance { "freshness_guidance" } else { key }, "sla");
        }
    }
}

/// Why SQL that did not bind can run on no data. `None` if it did bind, or may once the data is known.
fn why_not_run<T>(tree: Result<T, &Problem>) -> Option<String> {
    tree.err().filter(|problem| problem.kind != ProblemKind::NeedsData).map(|problem| problem.message.clone())
}
