//! SQLite, where a type belongs to each value and not to its column.

use std::time::Duration;

use arrow_schema::DataType;

use super::session::Session;
use super::{Column, ColumnType};
use crate::data::binding::CastsTo;
use crate::diagnostics::error::Result;

pub fn begin(session: &Session, timeout: Duration) -> Result<()> {
    session.look_up(&format!("PRAGMA busy_timeout = {}", timeout.as_millis().min(i32::MAX as u128)))?;
    session.execute("BEGIN")
}

/// Gives each column the type that holds all of its values, and returns the query for the rows.
///
/// The driver types a column by its first rows, which may be null. So the query starts with one row of samples, which
/// the reader must leave out.
pub fn query_after_samples(session: &Session, relation: &str, columns: &mut [Column]) -> Result<String> {
    // A float holds every integer up to 2^53.
    let classes_of = |column: &Column| {
        format!(
            "coalesce(group_concat(DISTINCT CASE WHEN typeof({0}) = 'integer' \
             AND {0} NOT BETWEEN -9007199254740992 AND 9007199254740992 THEN 'large integer' ELSE typeof({0}) END), '')",
            column.sql
        )
    };
    let classes: Vec<String> = columns.iter().map(classes_of).collect();
    let classes = session.look_up(&format!("SELECT {} FROM {relation}", classes.join(", ")))?.concat();
    let (mut samples, mut values) = (Vec::new(), Vec::new());
    for (column, classes) in columns.iter_mut().zip(classes) {
        let has = |class: &str| classes.as_ref().is_some_and(|classes| classes.contains(class));
        let (ty, name) = if has("blob") {
            (DataType::Binary, "BLOB")
        } else if has("text") || (has("real") && has("large")) {
            (DataType::Utf8, "TEXT")
        } else if has("real") {
            (DataType::Float64, "REAL")
        } else if has("integer") {
            (DataType::Int64, "INTEGER")
        } else {
            (DataType::Null, "INTEGER")
        };
        samples.push(format!("CAST(0 AS {name})"));
        values.push(format!("CAST({} AS {name})", column.sql));
        (column.ty, column.casts_to) = (ColumnType::Arrow(ty), CastsTo::Anything);
    }
    Ok(format!("SELECT {} UNION ALL SELECT {} FROM {relation}", samples.join(", "), values.join(", ")))
}
