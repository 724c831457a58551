//! A contract's SQL. It is parsed and bound once, when the contract loads, into one typed tree.
//!
//! ```text
//! text ─ source.rs ─▶ syntax ─ bind/ ─▶ tree.rs, plan.rs ─▶ the engines, the exports, the differ and lint
//! ```

mod bind;
mod datum;
pub mod evaluate;
mod functions;
mod plan;
mod problem;
pub mod signatures;
mod source;
mod tree;
mod types;

pub use datum::{Datum, Float};
pub use functions::*;
pub use plan::*;
pub use problem::{Problem, ProblemKind};
pub use source::{Query, RowExpression, same_words};
pub use tree::*;
pub use types::*;

use super::{CheckKind, Column, Contract};

/// Binds the SQL of every check. What does not bind keeps its [`Problem`] for lint and the engines to report.
pub fn bind_checks(contract: &mut Contract) {
    for position in 0..contract.tables.len() {
        let mut checks = std::mem::take(&mut contract.tables[position].checks);
        let own = &contract.tables[position];
        let schema = Schema::of(own);
        let catalog =
            |name: &str| [own].into_iter().chain(&contract.tables).find(|table| table.is_called(name)).map(Schema::of);
        for check in &mut checks {
            match &mut check.kind {
                CheckKind::Row(expression) => expression.bind_to(&schema),
                CheckKind::Query { query, .. } => {
                    query.bind_to(&catalog);
                    query.sensitive = match query.tree() {
                        Ok(tree) => tree.sensitive,
                        Err(_) => may_read_classified(query, contract),
                    };
                }
                CheckKind::NamedMetric { metric, .. } => {
                    metric.definition.filter.iter_mut().for_each(|filter| filter.bind_to(&schema));
                    metric.query.bind_to(&catalog);
                    metric.query.sensitive = metric.query.tree().is_ok_and(|tree| tree.sensitive);
                }
                _ => {}
            }
        }
        contract.tables[position].checks = checks;
    }
}

/// A `--ref` dataset is often an earlier delivery, so a column that has a classified column's name counts as one.
fn may_read_classified(query: &Query, contract: &Contract) -> bool {
    let columns = contract.tables.iter().flat_map(|table| &table.columns);
    let mut classified = columns.filter(|column| column.holds_sensitive());
    classified.any(|column| query.may_read(column))
}

/// The position of the column that SQL means by `name`: the exact name, else the only one in any case.
pub fn resolve(name: &str, columns: &[Column]) -> Option<usize> {
    let candidates = columns.iter().map(|column| [column.name.as_str(), column.data_name()]).enumerate();
    match bind::find(name, candidates)[..] {
        [only] => Some(only),
        _ => None,
    }
}
