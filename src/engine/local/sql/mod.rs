//! A contract's SQL on this machine, run from its typed tree.
//!
//! An expression becomes a Polars expression (`lower.rs`), in which cvc's own kernels stand wherever Polars means
//! something else. A query is a stream of batches through such expressions (`query/`).

mod cells;
mod from_arrow;
mod kernels;
mod lower;
mod program;
mod query;
mod row_expression;
mod rows;
mod stored_types;
mod to_arrow;

use polars::prelude::PolarsError;

pub use self::query::{ColumnBatch, EarlyAnswers, Listeners, answer_during, run_queries};
pub use self::row_expression::Expression;
use crate::contract::sql::evaluate::Fault;

/// The advice that goes with a [`Stop`].
pub const GUARD_HELP: &str = "guard the value with CASE or WHERE; TRY_CAST makes a value that does not convert null";

/// Why SQL that was bound has no result for the data.
#[derive(Debug)]
pub struct Stop {
    cause: String,
    /// The row of the batch, and the values that the expression read there.
    pub row: Option<usize>,
    values: Vec<String>,
}

impl Stop {
    fn new(cause: impl ToString) -> Self {
        Stop { cause: cause.to_string(), row: None, values: Vec::new() }
    }

    /// The cause, with the values that led to it unless they must be hidden.
    pub fn describe(&self, hides_values: bool) -> String {
        match self.values.join(", ") {
            values if values.is_empty() || hides_values => self.cause.clone(),
            values => format!("{}, given {values}", self.cause),
        }
    }
}

impl From<Fault> for Stop {
    fn from(fault: Fault) -> Self {
        Stop::new(fault)
    }
}

impl From<PolarsError> for Stop {
    fn from(error: PolarsError) -> Self {
        Stop::new(super::frame::first_line(&error))
    }
}
