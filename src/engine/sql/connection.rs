//! What the SQL engine needs of a database or a cluster.

use std::path::Path;

use super::stored::StoredType;
use crate::contract::Table;
use crate::data::binding::HeaderColumn;
use crate::diagnostics::error::Result;
use crate::interchange::sql::Dialect;

/// An `Err` from any of these means that the server is lost, or that a source cannot be read.
pub trait Connection {
    fn dialect(&self) -> Dialect;

    /// The file that holds the database, if one on this machine does.
    fn file(&self) -> Option<&Path>;

    /// Describes a table or a path, without reading its rows. Flags about the input apply only to one under test.
    fn open(&self, source: &str, is_under_test: bool) -> Result<Source>;

    /// Makes sure that queries can tell the table's columns apart.
    fn accept_names(&self, table: &Table) -> Result<()>;

    /// The rows of a query whose columns are all text. After a refusal the connection still works.
    fn rows(&self, query: &str) -> Result<Answer<Vec<Row>>>;
}

pub type Row = Vec<Option<String>>;

pub type Answer<T> = std::result::Result<T, Refusal>;

/// Why the engine did not answer a query.
pub struct Refusal {
    /// It may quote a value of the data.
    pub message: String,
    /// The kind of error, which quotes nothing.
    pub class: Option<String>,
}

pub struct Source {
    /// For reports, so it holds no credential.
    pub name: String,
    pub format: &'static str,
    /// What a query reads it as.
    pub relation: String,
    pub header: Vec<HeaderColumn<StoredType>>,
    /// For each column of the header, the SQL that gives its values.
    pub values: Vec<String>,
}
