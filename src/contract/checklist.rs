//! Every rule of a table, named and in report order. Each engine works from this one list.

use super::diagnostics::check_path;
use super::domain::ValueRule;
use super::sql::{self, Query, RowExpression};
use super::{
    CheckKind, Column, Condition, Metric, QualityCheck, Reference, Severity, Step, Table, Tolerance, Type, Zone,
};

pub struct Checklist<'a> {
    pub table: &'a Table,
    /// The table's own columns first, in its order, and then those inside them.
    pub slots: Vec<Slot<'a>>,
    pub rules: Vec<Rule<'a>>,
}

/// A column at any depth.
pub struct Slot<'a> {
    pub column: &'a Column,
    /// `lines[].sku`.
    pub path: String,
    /// The slot around this one, and how this one is reached from it.
    pub parent: Option<(usize, Step)>,
    pub children: Vec<usize>,
    /// The table's column that holds it.
    pub root: usize,
    pub zone: Zone,
    /// It, or a column around it, is pii or confidential.
    pub classified: bool,
}

impl Slot<'_> {
    pub fn is_sensitive(&self) -> bool {
        self.classified || self.column.holds_sensitive()
    }
}

pub struct Rule<'a> {
    pub kind: RuleKind<'a>,
    /// The `column` of its failure cases.
    pub column: Option<String>,
    /// Their `check`.
    pub name: String,
    /// Their `check_number`.
    pub number: Option<usize>,
    pub severity: Severity,
    pub tolerance: Option<&'a Tolerance>,
    /// Its failure cases would show classified values.
    pub sensitive: bool,
    /// The path and key that declare it, for [`crate::contract::ContractDocument::locate`].
    pub place: (String, &'static str),
}

/// A `usize` is a slot. Match without a wildcard, so that no engine can forget a new kind.
#[derive(Debug, Clone)]
pub enum RuleKind<'a> {
    NamesUnique,
    NoUndeclared,
    Ordered,
    WellFormed,
    /// Each cell of a text file is of the type.
    CellType(usize),
    /// The columns that may not be absent are there.
    Present,
    UniqueKey(Vec<usize>),
    NotNull(usize),
    Unique(usize),
    /// The stored type of a typed file is the declared one.
    StoredType(usize),
    Value(usize, ValueRule<'a>),
    References(Vec<usize>, &'a Reference),
    /// With the slots that it reads.
    Row(&'a RowExpression, Vec<usize>),
    Query(&'a Query, &'a [Condition]),
    /// With the slots of [`Metric::columns`].
    Metric {
        metric: &'a Metric,
        slots: Vec<usize>,
        percent: bool,
        conditions: &'a [Condition],
    },
    RowCount {
        min: Option<u64>,
        max: Option<u64>,
    },
    Freshness {
        max_age: i128,
        column: Option<usize>,
    },
    Prose(&'a str),
    /// Never checked, for this reason.
    Foreign(String),
}

impl RuleKind<'_> {
    /// Whether its failures belong to rows, which quarantine can split off.
    pub fn is_per_row(&self) -> bool {
        use RuleKind::*;
        matches!(
            self,
            WellFormed | CellType(_) | UniqueKey(_) | NotNull(_) | Unique(_) | Value(..) | References(..) | Row(..)
        )
    }

    /// The slots whose values it reads. A query's are known only to what plans it.
    pub fn reads(&self) -> &[usize] {
        use RuleKind::*;
        match self {
            CellType(slot) | NotNull(slot) | Unique(slot) | StoredType(slot) | Value(slot, _) => {
                std::slice::from_ref(slot)
            }
            UniqueKey(slots) | References(slots, _) | Row(_, slots) | Metric { slots, .. } => slots,
            Freshness { column, .. } => column.as_slice(),
            NamesUnique
            | NoUndeclared
            | Ordered
            | WellFormed
            | Present
            | Query(..)
            | RowCount { .. }
            | Prose(_)
            | Foreign(_) => &[],
        }
    }
}

impl<'a> Checklist<'a> {
    pub fn new(table: &'a Table) -> Self {
        let mut list = Checklist { table, slots: slots(table), rules: Vec::new() };
        let in_order = list.depth_first();
        list.add(RuleKind::NamesUnique, "column_names_unique", "schema");
        if table.strict {
            list.add(RuleKind::NoUndeclared, "column_in_schema", "strict");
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
        list
    }

    fn depth_first(&self) -> Vec<usize> {
        let (mut pending, mut order): (Vec<usize>, _) = ((0..self.table.columns.len()).rev().collect(), Vec::new());
        while let Some(slot) = pending.pop() {
            order.push(slot);
            pending.extend(self.slots[slot].children.iter().rev());
        }
        order
    }

    fn named(&self, paths: &[String]) -> Vec<usize> {
        paths.iter().filter_map(|path| self.slots.iter().position(|slot| slot.path == *path)).collect()
    }

    fn keys(&self) -> Vec<(&'static str, Vec<usize>)> {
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

    fn add(&mut self, kind: RuleKind<'a>, name: &str, key: &'static str) -> &mut Rule<'a> {
        let sensitive = kind.is_per_row() && kind.reads().iter().any(|&slot| self.slots[slot].is_sensitive());
        let place = (String::new(), key);
        self.rules.push_mut(Rule {
            kind,
            column: None,
            name: name.into(),
            number: None,
            severity: Severity::Error,
            tolerance: None,
            sensitive,
            place,
        })
    }

    fn add_for(&mut self, slot: usize, kind: RuleKind<'a>, name: String, key: &'static str) -> &mut Rule<'a> {
        let (column, path) = (self.slots[slot].column, self.slots[slot].path.clone());
        let rule = self.add(kind, &name, key);
        rule.severity = column.severity;
        rule.tolerance = column.tolerance.as_ref().filter(|_| rule.kind.is_per_row());
        rule.column = Some(path.clone());
        rule.place.0 = path;
        rule
    }

    fn add_column(&mut self, slot: usize, is_a_key: bool) {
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
            CheckKind::Row(expression) => RuleKind::Row(
                expression,
                expression.names().iter().filter_map(|name| sql::resolve(name, &self.table.columns)).collect(),
            ),
            CheckKind::Query { query, conditions } => RuleKind::Query(query, conditions),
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
        let measures_sensitive = matches!(kind, RuleKind::Query(query, _) if self.slots.iter().any(|slot| slot.classified && query.mentions(slot.column.data_name())));
        let rule = self.add(kind, &check.name, "");
        rule.severity = check.severity;
        rule.tolerance = check.tolerance.as_ref();
        rule.sensitive |= measures_sensitive;
        rule.place.0 = check_path(&check.name);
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
            self.add(RuleKind::Prose(text), key, "sla");
        }
    }
}

fn slots(table: &Table) -> Vec<Slot<'_>> {
    let classified = |column: &Column| column.classification.is_some_and(|class| class.is_sensitive());
    let top = table.columns.iter().enumerate().map(|(root, column)| Slot {
        column,
        path: column.name.clone(),
        parent: None,
        children: Vec::new(),
        root,
        zone: column.zone(table.zone()),
        classified: classified(column),
    });
    let mut slots: Vec<Slot> = top.collect();
    let mut outer = 0;
    while let Some(&Slot { column: around, root, zone, classified: inherited, .. }) = slots.get(outer) {
        for (step, column) in around.children() {
            let (path, position) = (step.path(&slots[outer].path, &column.name), slots.len());
            slots[outer].children.push(position);
            slots.push(Slot {
                column,
                path,
                parent: Some((outer, step)),
                children: Vec::new(),
                root,
                zone: column.zone(zone),
                classified: inherited || classified(column),
            });
        }
        outer += 1;
    }
    slots
}
