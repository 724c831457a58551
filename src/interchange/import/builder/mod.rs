//! How every importer builds a contract. It fills in the model, and adds rules through these functions, each of which
//! either states the rule exactly or leaves a note that says why it could not.

mod condition;
mod nesting;
mod notes;
mod restriction;
mod table;

pub use condition::add_condition;
pub use nesting::Nesting;
pub use notes::{LeaveOut, take_notes};
pub use restriction::{Restriction, restrict, set_default};
pub use table::{
    Strictness, UniqueValues, add_failure_count, add_key, add_query, add_reference, add_row_check, require, sql_name,
};

use crate::contract::domain::Domain;
use crate::contract::{Column, Contract, Table, Type};

/// A nullable column without rules.
pub fn column(name: &str, ty: Type) -> Column {
    Column { name: name.into(), domain: Domain { ty, ..Domain::default() }, nullable: true, ..Column::default() }
}

/// The contract of one table, which takes over the table's name and description.
pub fn contract(mut table: Table) -> Contract {
    let (name, description) = (table.name.clone(), table.description.take());
    Contract { name, description, tables: vec![table], ..Contract::default() }
}

/// A description as a contract holds it: trimmed, and absent if it is blank.
pub fn prose(text: Option<&str>) -> Option<String> {
    text.map(str::trim).filter(|text| !text.is_empty()).map(Into::into)
}
