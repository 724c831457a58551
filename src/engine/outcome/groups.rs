//! The verdict on a named metric, from the rows of its query.

use std::cmp::Ordering;

use bigdecimal::BigDecimal;

use super::{Case, Tally};
use crate::contract::value::parse_exact;
use crate::contract::{Condition, NamedMetric, Value};

/// A float as bounds compare it. `None` for NaN or an infinity.
pub fn float_measure(float: f64) -> Option<BigDecimal> {
    // Engines add floats in different orders, so the last digits are left out of the verdict.
    parse_exact(&if float.fract() == 0.0 { format!("{float:e}") } else { format!("{float:.12e}") })
}

/// One row of [`NamedMetric::query`]. `None` is null.
#[derive(Debug, Clone)]
pub struct Group {
    pub keys: Vec<Option<Value>>,
    pub measure: Option<Value>,
}

impl Group {
    /// The measure, unless it is null, NaN or infinite.
    fn number(&self) -> Option<BigDecimal> {
        match self.measure.as_ref()? {
            Value::Float(float) => float_measure(*float),
            other => other.as_exact(),
        }
    }

    fn holds(&self, conditions: &[Condition]) -> bool {
        self.number().is_some_and(|number| conditions.iter().all(|condition| condition.holds(&number)))
    }

    fn spell_measure(&self, unit: &str) -> String {
        match (self.number(), &self.measure) {
            (Some(number), _) if unit.is_empty() => number.normalized().to_plain_string(),
            (Some(share), _) => format!("{}{unit}", share.round(6).normalized().to_plain_string()),
            (None, Some(other)) => other.to_string(),
            (None, None) => "null".into(),
        }
    }

    /// `origin=LGA, carrier is null`.
    fn spell_keys(&self, names: &[String]) -> String {
        let pair = |(name, key): (&String, &Option<Value>)| match key {
            Some(Value::Exact(number)) => format!("{name}={}", number.normalized().to_plain_string()),
            // Adding zero turns -0.0, which is in the same group, into 0.0.
            Some(Value::Float(float)) => format!("{name}={}", float + 0.0),
            Some(key) => format!("{name}={key}"),
            None => format!("{name} is null"),
        };
        names.iter().zip(&self.keys).map(pair).collect::<Vec<_>>().join(", ")
    }
}

/// The order of the keys of one column, with null last.
fn compare_keys(one: &Option<Value>, other: &Option<Value>) -> Ordering {
    match (one, other) {
        (Some(Value::Text(one)), Some(Value::Text(other))) => one.cmp(other),
        (Some(one), Some(other)) => one
            .compare(other)
            .unwrap_or_else(|| (one.is_nan(), one.to_string()).cmp(&(other.is_nan(), other.to_string()))),
        _ => one.is_none().cmp(&other.is_none()),
    }
}

impl Tally {
    /// Each failing group is one case. They come in the order of their keys, whatever order the engine gave.
    pub fn named_metric(metric: &NamedMetric, conditions: &[Condition], mut groups: Vec<Group>) -> Self {
        let (names, unit) = (&metric.definition.group_by, metric.definition.function.unit());
        if let ([], [whole]) = (names.as_slice(), groups.as_slice()) {
            return Tally::measured(whole.spell_measure(unit), whole.holds(conditions));
        }
        groups.retain(|group| !group.holds(conditions));
        groups.sort_by(|one, other| {
            let mut orders = one.keys.iter().zip(&other.keys).map(|(one, other)| compare_keys(one, other));
            orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
        });
        let mut tally = Tally::default();
        for group in groups {
            tally.fail(Case::of(format!("{}: {}", group.spell_keys(names), group.spell_measure(unit))));
        }
        tally
    }
}
