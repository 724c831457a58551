//! Databases, reached through ADBC drivers.
//!
//! A [`Database`] is one read-only snapshot. Its tables either stream into the local engine as a [`DatabaseTable`], or
//! stay where they are while the SQL engine queries them. Both go by the same [`Column`]s, and so judge types alike.

mod address;
mod column;
mod driver;
mod postgres;
mod session;
mod sqlite;
mod table;

use std::time::Duration;

pub use self::address::{Address, Product};
pub use self::column::{Column, ColumnType};
pub use self::session::Answer;
use self::session::{Session, WaitLimit};
pub use self::table::DatabaseTable;
use crate::diagnostics::error::{Error, Result};

pub struct Database {
    pub address: Address,
    session: Session,
}

impl std::fmt::Debug for Database {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.address.name)
    }
}

impl Database {
    /// `timeout` is how long a server may give no sign of life.
    pub fn connect(address: Address, timeout: Duration) -> Result<Self> {
        if let Some(file) = &address.file {
            // A driver would take some names for those of servers, or make a new database.
            std::fs::metadata(file).map_err(|cause| Error::cannot_read(&address.name, &cause))?;
        }
        let driver = driver::load(&address)?;
        let wait_limit = if address.file.is_some() { WaitLimit::Endless } else { WaitLimit::WhileHeard(timeout) };
        let mut session = Session::open(driver, &address, wait_limit)?;
        match address.product {
            Product::Postgres => postgres::begin(&mut session, timeout)?,
            // While the file is open for reading, DuckDB lets nobody write to it.
            Product::Duckdb => session.execute("SET TimeZone = 'UTC'")?,
            Product::Sqlite => sqlite::begin(&session, timeout)?,
            Product::Other => session.ask_for_read_only_transaction()?,
        }
        Ok(Database { address, session })
    }

    /// A table's name as SQL.
    pub fn relation(&self, table: &str) -> Result<String> {
        self.address.product.relation(table).map_err(|problem| {
            Error::usage(format!("{}: {problem}", self.address.name)).help("name a table, as in `sales.orders`")
        })
    }

    /// What reports call a table.
    pub fn name_of(&self, table: &str) -> String {
        format!("{}/{table}", self.address.name)
    }

    /// A table's columns. No row is read.
    pub fn columns(&self, table: &str) -> Result<Vec<Column>> {
        let relation = self.relation(table)?;
        let found = self.session.query(&format!("SELECT * FROM {relation} WHERE 1 = 0"))?;
        let (schema, batches) = found.map_err(|cause| {
            Error::storage(format!("{}: cannot read this table: {cause}", self.name_of(table))).help(
                "check its name, with its letter case, and the right to read it; a file has a `/` or an extension",
            )
        })?;
        batches.finish()?;
        match self.address.product {
            Product::Postgres => postgres::columns(&self.session, &relation),
            Product::Duckdb | Product::Sqlite | Product::Other => {
                Ok(schema.fields().iter().map(|field| Column::as_given(field)).collect())
            }
        }
    }

    /// The rows of a query whose columns are all text. The snapshot outlives a refusal.
    pub fn rows(&self, query: &str) -> Result<Answer<Vec<Vec<Option<String>>>>> {
        match self.address.product {
            Product::Postgres => postgres::in_savepoint(&self.session, || self.session.texts(query)),
            Product::Duckdb | Product::Sqlite | Product::Other => self.session.texts(query),
        }
    }
}
