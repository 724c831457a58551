//! Other databases' SQL, as the DDL and dbt importers meet it: types, and conditions on rows.

mod dialect;
mod expression;
mod tokens;
mod types;

pub use dialect::SourceDialect;
pub use expression::{Constant, constant, translate};
pub use tokens::Cursor;
pub use types::TypeReader;
