//! A named metric in ODCS: a SQL rule that any tool can run, with the metric's own keys in the custom property `cvc`.

use super::object::Object;
use crate::contract::{CheckKind, Condition, MEASURE, NamedMetric};
use crate::diagnostics::rules::Rule;
use crate::interchange::native;
use crate::interchange::yaml::Node;

/// The key of the custom property `cvc` that holds the metric as the native format states it.
pub const NAMED_METRIC: &str = "named_metric";

/// A query that gives one number, and what that number must be. For groups, it counts those that fail.
pub fn as_query(metric: &NamedMetric, conditions: &[Condition]) -> (String, Vec<Condition>) {
    let text = metric.query.text.clone();
    if metric.definition.group_by.is_empty() {
        return (text, conditions.to_vec());
    }
    let holds: Vec<String> = conditions.iter().map(|condition| condition.sql(MEASURE)).collect();
    let failing = format!("({}) IS NOT TRUE", holds.join(" AND "));
    (format!("SELECT count(*) FROM ({text}) AS measured WHERE {failing}"), vec![Condition::Equal(0.into())])
}

impl Object<'_> {
    /// The metric that `own` states, if the rule's query and operator still say the same. Otherwise they count.
    pub fn named_metric(&mut self, own: &Node, rule: CheckKind) -> CheckKind {
        let (Some(keys), CheckKind::Query { query, conditions }) = (own.get(NAMED_METRIC), &rule) else { return rule };
        let Some(stated) = native::check_kind(keys, &self.table, self.diagnostics) else { return rule };
        if let CheckKind::NamedMetric { metric, conditions: bounds } = &stated {
            let (text, expected) = as_query(metric, bounds);
            if text == query.text.trim() && expected == *conditions {
                return stated;
            }
        }
        let message = format!("the query or the operator differs from `{NAMED_METRIC}`, so that is ignored");
        self.diagnostics.warning(Rule::Contradiction, keys.span, message, format!("remove `{NAMED_METRIC}`"));
        rule
    }
}
