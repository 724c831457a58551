//! A contract's SQL. It is parsed and bound once, when the contract loads, into one typed tree.
//!
//! ```text
//! text ─ source.rs ─▶ syntax ─ bind/ ─▶ tree.rs, plan.rs ─▶ the engines, the exports, the differ and lint
//! ```

mod bind;
mod datum;
pub mod evaluate;
mod functions;
mod legacy;
mod plan;
mod problem;
pub mod signatures;
mod source;
mod tree;
mod types;

pub use datum::{Datum, Float};
pub use functions::*;
pub use legacy::{AGGREGATES, parse_expression};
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
                CheckKind::Query { query, .. } => query.bind_to(&catalog),
                _ => {}
            }
        }
        contract.tables[position].checks = checks;
    }
}

/// The position of the column that SQL means by `name`: the exact name, else the only one in any case.
pub fn resolve(name: &str, columns: &[Column]) -> Option<usize> {
    let candidates = columns.iter().map(|column| [column.name.as_str(), column.data_name()]).enumerate();
    match bind::find(name, candidates)[..] {
        [only] => Some(only),
        _ => None,
    }
}

/// As [`resolve`], but a query is written for the stored table, so a physical name comes first.
pub fn resolve_in_query(name: &str, columns: &[Column]) -> Option<usize> {
    columns.iter().position(|column| column.data_name() == name).or_else(|| resolve(name, columns))
}
