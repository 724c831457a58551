//! Which values of one batch fail a rule.

use std::collections::HashMap;
use std::sync::{Arc, PoisonError, RwLock};

use arrow_array::Array;
use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_buffer::BooleanBuffer;
use arrow_schema::DataType;

use super::frame::first_line;
use super::sql::{Expression, GUARD_HELP};
use super::value_rule::{ValueTest, tested_type};
use super::view::{SlotValues, View, both, mask_of};
use crate::contract::checklist::{Checklist, RuleKind, SlotId, TableRule};
use crate::contract::domain::ValueRule;
use crate::contract::{ContractDocument, Metric, Type, Value};
use crate::data::values;
use crate::diagnostics::error::{Error, Result};

pub struct Judge<'a> {
    document: &'a ContractDocument,
    list: &'a Checklist<'a>,
    /// By rule.
    expressions: HashMap<usize, Expression<'a>>,
    tests: RwLock<HashMap<TestKey, Arc<ValueTest>>>,
}

/// A rule, the kind of test, and a layout. Files, and even batches, may differ in layout.
type TestKey = (usize, &'static str, DataType);

impl<'a> Judge<'a> {
    pub fn new(document: &'a ContractDocument, list: &'a Checklist<'a>, now: i128) -> Self {
        let expression = |(index, rule): (usize, &TableRule<'a>)| match rule.kind {
            RuleKind::Row(expression, _) => Some((index, Expression::condition(expression, list.table, now))),
            _ => None,
        };
        Judge {
            document,
            list,
            expressions: list.rules.iter().enumerate().filter_map(expression).collect(),
            tests: RwLock::default(),
        }
    }

    /// The positions that fail the rule, or that its metric counts. `None` if there are none, or if one
    /// batch is too little to tell, as it is for a key.
    pub fn failing(&self, view: &View, index: usize) -> Result<Option<BooleanBuffer>> {
        let kind = &self.list.rules[index].kind;
        let Some(read) = view.all(kind.reads()) else { return Ok(None) };
        let declared = || self.list.slots[kind.reads()[0]].column.domain.ty;
        let failing = match kind {
            RuleKind::WellFormed => {
                mask_of(view.batch.rows(), view.batch.malformed().iter().map(|malformed| malformed.row))
            }
            RuleKind::CellType(slot) => {
                mask_of(read[0].array.len(), view.batch.bad_cells(*slot).iter().map(|bad| bad.position))
            }
            RuleKind::NotNull(_) => missing(read[0], declared()),
            RuleKind::Value(slot, ValueRule::UniqueItems) => super::keys::repeated_items(view, *slot),
            RuleKind::Value(slot, rule) => self.breaking(view, index, *slot, rule)?,
            RuleKind::Row(..) => self.false_rows(view, index, &read)?,
            RuleKind::Metric { metric, slots, .. } => match metric {
                Metric::Nulls { .. } => missing(read[0], declared()),
                Metric::Missing { values, nulls, .. } => either(
                    self.breaking(view, index, slots[0], &ValueRule::Forbidden(values))?,
                    missing(read[0], declared()).filter(|_| *nulls),
                ),
                Metric::Invalid { valid, pattern, .. } => {
                    let rules = valid
                        .as_deref()
                        .map(ValueRule::Allowed)
                        .into_iter()
                        .chain(pattern.as_ref().map(ValueRule::Pattern));
                    rules
                        .map(|rule| self.breaking(view, index, slots[0], &rule))
                        .try_fold(None, |all, next| next.map(|next| either(all, next)))?
                }
                Metric::Rows | Metric::Duplicates { .. } | Metric::RepeatedRows { .. } => None,
            },
            RuleKind::UniqueKey(_) | RuleKind::Unique(_) | RuleKind::References(..) => None,
            RuleKind::NamesUnique
            | RuleKind::NoUndeclared
            | RuleKind::Ordered
            | RuleKind::Present
            | RuleKind::StoredType(_) => None,
            RuleKind::Query(..)
            | RuleKind::NamedMetric(..)
            | RuleKind::Drift(_)
            | RuleKind::RowCount { .. }
            | RuleKind::Freshness { .. }
            | RuleKind::Prose(_)
            | RuleKind::Foreign(_) => None,
        };
        Ok(failing.filter(|failing| failing.set_indices().next().is_some()))
    }

    fn breaking(&self, view: &View, index: usize, slot: SlotId, rule: &ValueRule) -> Result<Option<BooleanBuffer>> {
        let Some(values) = &view.slots[slot] else { return Ok(None) };
        let declared = self.list.slots[slot].column.domain.ty;
        let key = (index, rule.key(), tested_type(&values.array).clone());
        let known = self.tests.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
        let test = known.map(Ok).unwrap_or_else(|| {
            let test = Arc::new(ValueTest::new(rule, declared, &key.2)?);
            self.tests.write().unwrap_or_else(PoisonError::into_inner).insert(key, test.clone());
            Ok(test)
        });
        let failing = test.and_then(|test| test.failing(rule, declared, &values.array)).map_err(|cause| {
            self.cannot_run(index, &view.file.file.name, &self.without_values(index, &first_line(&cause)))
        })?;
        Ok(failing.and_then(|failing| both(Some(failing), values.present())))
    }

    fn false_rows(&self, view: &View, index: usize, read: &[&SlotValues]) -> Result<Option<BooleanBuffer>> {
        let judged = read.iter().fold(None, |judged, values| both(judged, values.judged.clone()));
        self.expressions[&index].rows_where(false, view.file, view.batch, judged.as_ref()).map_err(|stop| {
            let line = stop.row.and_then(|row| view.batch.line(row)).map(|line| format!(":{line}"));
            let place = format!("{}{}", view.file.file.name, line.unwrap_or_default());
            self.cannot_run(index, &place, &stop.describe(self.list.rules[index].sensitive)).help(GUARD_HELP)
        })
    }

    /// Why a rule could not run on some batch.
    pub fn unchecked(&self, index: usize) -> Option<String> {
        self.expressions.get(&index)?.unchecked().map(String::from)
    }

    /// Polars may quote a value after a colon.
    fn without_values(&self, index: usize, cause: &str) -> String {
        if self.list.rules[index].sensitive { cause.split([':', '[']).next().unwrap_or_default() } else { cause }.into()
    }

    fn cannot_run(&self, index: usize, place: &str, cause: &str) -> Error {
        let rule = &self.list.rules[index];
        let at = self.document.locate(&self.list.table.name, &rule.declared.path, rule.declared.key);
        Error::engine(format!(
            "{}:{}: the check `{}` cannot run on {place}: {cause}",
            at.source.name, at.span.line, rule.name
        ))
    }
}

fn either(one: Option<BooleanBuffer>, other: Option<BooleanBuffer>) -> Option<BooleanBuffer> {
    match (one, other) {
        (Some(one), Some(other)) => Some(&one | &other),
        (one, other) => one.or(other),
    }
}

/// Null, or NaN.
pub(super) fn missing(values: &SlotValues, declared: Type) -> Option<BooleanBuffer> {
    let array = &values.array;
    let nulls = array.logical_nulls().filter(|nulls| nulls.null_count() > 0).map(|nulls| !nulls.inner());
    macro_rules! nans {
        ($ty:ty) => {{
            let floats = array.as_primitive::<$ty>().values();
            // Without an early exit, this loop is vectorised.
            floats
                .iter()
                .fold(false, |any, float| any | float.is_nan())
                .then(|| BooleanBuffer::collect_bool(floats.len(), |at| floats[at].is_nan()))
        }};
    }
    let nans = match array.data_type() {
        DataType::Float64 => nans!(Float64Type),
        DataType::Float32 => nans!(Float32Type),
        DataType::Utf8View if declared == Type::Number => mask_of(
            array.len(),
            (0..array.len()).filter(|&at| values::value(array, at) == Some(Value::Text("NaN".into()))),
        ),
        _ => None,
    };
    both(Some(either(nulls, nans)?), values.judged.clone())
}
