//! The one model of a contract, whatever format it was written in, and what can be told from it without data.

mod check;
pub mod checklist;
mod column;
pub mod diagnostics;
mod document;
pub mod domain;
mod drift;
pub mod duration;
pub mod filter;
pub mod lint;
mod lookalike;
mod model;
mod named_metric;
mod pattern;
mod slot;
pub mod sql;
pub mod temporal;
pub mod types;
pub mod value;
pub mod variables;
mod version;
mod zone;

pub use check::*;
pub use column::*;
pub use document::{ContractDocument, ODCS_KIND};
pub use drift::DriftPolicy;
pub use lookalike::UndeclaredColumns;
pub use model::*;
pub use named_metric::*;
pub use pattern::*;
pub use temporal::DateFormat;
pub use types::{Digits, Type};
pub use value::{Literal, Value};
pub use version::*;
pub use zone::*;
