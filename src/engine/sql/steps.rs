//! What each rule needs measured, once the source's schema has shown what it can.

use super::view::View;
use crate::contract::checklist::{RuleKind, SlotId, TableRule};
use crate::contract::sql::Query;
use crate::contract::{Condition, NamedMetric, Reference, Type};
use crate::data::binding::Origin;
use crate::diagnostics::error::{Error, Result};
use crate::engine::outcome::{RunOptions, Tally};
use crate::interchange::sql::plan::{Compiler, Count, CountKind, RulePlan};
use crate::interchange::sql::scans::{Scans, count_where};

pub enum Step<'a> {
    /// Nothing is left to measure. `None` if the rule is not for this kind of source.
    Settled(Option<Tally>),
    /// Each thing counted is a failure.
    Failures(Count),
    /// The same, for cells that are not of their declared type, with the SQL that shows one.
    BadCells(Count, String),
    /// The stored type is wrong if any value lies outside the declared one.
    Misfits(SlotId, Count),
    /// Without `count`, it is that of the rows.
    Metric {
        count: Option<Count>,
        percent: bool,
        conditions: &'a [Condition],
    },
    /// These two each run as a query of their own.
    Query(&'a Query, &'a [Condition]),
    NamedMetric(&'a NamedMetric, &'a [Condition]),
    RowCount {
        min: Option<u64>,
        max: Option<u64>,
    },
    /// `instant` and `now` are clocks in UTC.
    Freshness {
        max_age: i128,
        instant: String,
        now: String,
    },
    /// Freshness without a column to go by, with the reason.
    Delivery {
        max_age: i128,
        gap: String,
    },
}

impl Step<'_> {
    pub fn unchecked(reason: impl Into<String>) -> Self {
        Step::Settled(Some(Tally::unchecked(reason)))
    }

    /// Adds what it needs to the scans, and gives the names of those measures.
    pub fn add_measures(&self, scans: &mut Scans) -> Vec<String> {
        match self {
            Step::Failures(count)
            | Step::BadCells(count, _)
            | Step::Misfits(_, count)
            | Step::Metric { count: Some(count), .. } => vec![scans.count(count)],
            Step::Freshness { instant, now, .. } => vec![
                scans.aggregate(count_where(&format!("{instant} > {now}"))),
                scans.aggregate(format!("max(CASE WHEN {instant} <= {now} THEN {instant} END)")),
            ],
            Step::Settled(_)
            | Step::Metric { count: None, .. }
            | Step::Query(..)
            | Step::NamedMetric(..)
            | Step::RowCount { .. }
            | Step::Delivery { .. } => Vec::new(),
        }
    }
}

pub struct Planner<'a> {
    pub compiler: &'a Compiler<'a>,
    pub view: &'a View,
    /// The other datasets, by the names that rules call them.
    pub others: &'a [(&'a str, View)],
    pub options: &'a RunOptions,
}

impl Planner<'_> {
    /// One step for each rule of the checklist.
    pub fn steps<'r>(&self, rules: &[TableRule<'r>]) -> Result<Vec<Step<'r>>> {
        let mut of_schema = vec![None; rules.len()];
        crate::engine::header::record(&self.view.binding, self.compiler.list, &self.view.name, true, &mut of_schema);
        let step = |(rule, tally): (&TableRule<'r>, Option<Tally>)| match tally {
            Some(tally) if tally.failures == 0 => self.step(rule, tally),
            settled => Ok(Step::Settled(settled)),
        };
        rules.iter().zip(of_schema).map(step).collect()
    }

    /// `so_far` is what the schema alone has shown.
    fn step<'r>(&self, rule: &TableRule<'r>, so_far: Tally) -> Result<Step<'r>> {
        if let RuleKind::References(_, target) = rule.kind {
            self.require_columns(target)?;
        }
        let plan = match (self.compiler.plan(rule), self.gap(rule)) {
            (Ok(RulePlan::Freshness { max_age, instant }), gap) if instant.is_none() || gap.is_some() => {
                let gap = gap.unwrap_or("it needs `sla.freshness_column` or --delivered-at".into());
                return Ok(Step::Delivery { max_age, gap });
            }
            (_, Some(reason)) | (Err(reason), _) => return Ok(Step::unchecked(reason)),
            (Ok(plan), None) => plan,
        };
        Ok(match (plan, &rule.kind) {
            (RulePlan::Names(_), RuleKind::NoUndeclared) if let Some(reason) = self.fields_in_json() => {
                Step::unchecked(reason)
            }
            (RulePlan::StoredType(slot, _), _) if self.holds_only_declared(slot) => Step::Settled(Some(so_far)),
            (RulePlan::Documented | RulePlan::Names(_) | RulePlan::StoredType(_, None), _) => {
                Step::Settled(Some(so_far))
            }
            _ if self.options.schema_only => Step::unchecked("--schema-only reads no rows"),
            (RulePlan::ForTextFiles, _) => {
                let bad_cells = rule.kind.reads().first().and_then(|&slot| self.bad_cells(slot));
                bad_cells.unwrap_or(Step::Settled(Some(so_far)))
            }
            (RulePlan::StoredType(slot, Some(misfits)), _) => Step::Misfits(slot, misfits),
            // A bad cell is null in the view, and has already failed as a bad cell.
            (RulePlan::Failures(Count { lists, kind: CountKind::Where(is_null) }), RuleKind::NotNull(slot))
                if let Some(is_bad) = self.is_bad_cell(*slot) =>
            {
                Step::Failures(Count { lists, kind: CountKind::Where(format!("({is_null}) AND NOT ({is_bad})")) })
            }
            (RulePlan::Failures(count), _) => Step::Failures(count),
            (RulePlan::Metric { count, percent, conditions }, _) => Step::Metric { count, percent, conditions },
            (RulePlan::Query(query, conditions), _) => Step::Query(query, conditions),
            (RulePlan::NamedMetric(metric, conditions), _) => Step::NamedMetric(metric, conditions),
            (RulePlan::RowCount { min, max }, _) => Step::RowCount { min, max },
            (RulePlan::Freshness { max_age, instant }, _) => match self.compiler.now() {
                Ok(now) => Step::Freshness { max_age, instant: instant.unwrap_or_default(), now },
                Err(reason) => Step::unchecked(reason),
            },
        })
    }

    fn view_of(&self, dataset: &str) -> Option<&View> {
        if self.compiler.list.table.is_called(dataset) {
            return Some(self.view);
        }
        let is_it = |(name, view): &&(&str, View)| *name == dataset || view.schema.name == dataset;
        self.others.iter().find(is_it).map(|(_, view)| view)
    }

    /// Why a rule lacks values that it reads, if it does.
    fn gap(&self, rule: &TableRule) -> Option<String> {
        let query = match rule.kind {
            RuleKind::Query(query, _) => query,
            RuleKind::NamedMetric(metric, _) => &metric.query,
            _ => return rule.kind.reads().iter().find_map(|slot| self.view.gaps.get(slot)).cloned(),
        };
        let bound = self.compiler.bind(query).ok()?;
        bound.tables.iter().enumerate().find_map(|(position, table)| {
            let view = self.view_of(&table.name)?;
            bound.columns_read(position).into_iter().find_map(|root| view.gaps.get(&SlotId::new(root))).cloned()
        })
    }

    /// A misspelt column would otherwise leave the reference unchecked with only a warning.
    fn require_columns(&self, target: &Reference) -> Result<()> {
        let Some(view) = self.view_of(&target.dataset) else { return Ok(()) };
        let is_there = |name: &&String| {
            let mut columns = view.schema.columns.iter().zip(&view.binding.origins);
            columns.any(|(field, origin)| field.name.eq_ignore_ascii_case(name) && *origin != Origin::Absent)
        };
        let Some(missing) = target.columns.iter().find(|name| !is_there(name)) else { return Ok(()) };
        Err(Error::data(format!("{}: it has no column `{missing}`, which `references: {target}` needs", view.name))
            .help("check the reference and the table given for it"))
    }

    /// Why `strict` cannot be checked, if the contract declares the fields of a struct that is stored as JSON.
    fn fields_in_json(&self) -> Option<String> {
        let (list, origins) = (self.compiler.list, &self.view.binding.origins);
        let slot = list
            .slot_ids()
            .find(|&slot| origins[slot] == Origin::Text && !list.slots[slot].column.fields.is_empty())?;
        Some(format!("`{}` is JSON, whose undeclared fields only `--engine local` finds", list.slots[slot].path))
    }

    /// Whether the stored type admits no value that the declared one lacks. A decimal may be NaN in some engines.
    fn holds_only_declared(&self, slot: SlotId) -> bool {
        let declared = self.compiler.type_at(slot);
        let stored = self.view.stored.get(&slot).and_then(|stored| stored.ty);
        !matches!(declared, Type::Decimal(_)) && stored.is_none_or(|stored| declared.holds(stored))
    }

    fn is_bad_cell(&self, slot: SlotId) -> Option<String> {
        let uncast = self.view.uncast.get(&slot)?;
        Some(format!("{uncast} IS NOT NULL AND {} IS NULL", self.compiler.reach(slot).stored))
    }

    fn bad_cells<'r>(&self, slot: SlotId) -> Option<Step<'r>> {
        match self.is_bad_cell(slot).zip(self.view.uncast.get(&slot)) {
            Some((is_bad, uncast)) => {
                Some(Step::BadCells(Count { lists: Vec::new(), kind: CountKind::Where(is_bad) }, uncast.clone()))
            }
            None => Some(Step::BadCells(self.compiler.misfit_values(slot)?, self.compiler.stored_text(slot))),
        }
    }
}
