//! PostgreSQL and DuckDB as connections of the SQL engine.

use std::path::Path;
use std::rc::Rc;

use super::connection::{Answer, Connection, Refusal, Row, Source};
use super::stored::StoredType;
use crate::contract::{Table, Type};
use crate::data::binding::HeaderColumn;
use crate::data::tables::database::{Column, ColumnType, Database};
use crate::data::typing::stored::contract_type;
use crate::diagnostics::error::{Error, Result};
use crate::interchange::sql::Dialect;

/// A database whose SQL cvc can write.
pub struct DatabaseConnection {
    pub database: Rc<Database>,
    pub dialect: Dialect,
}

impl Connection for DatabaseConnection {
    fn dialect(&self) -> Dialect {
        self.dialect
    }

    fn file(&self) -> Option<&Path> {
        self.database.address.file.as_deref()
    }

    fn open(&self, table: &str, _: bool) -> Result<Source> {
        let columns = self.database.columns(table)?;
        Ok(Source {
            name: self.database.name_of(table),
            format: "table",
            relation: self.database.relation(table)?,
            header: columns.iter().map(header_column).collect(),
            values: columns.into_iter().map(|column| column.sql).collect(),
        })
    }

    fn accept_names(&self, table: &Table) -> Result<()> {
        self.dialect.tells_columns_apart(table).map_err(|problem| {
            Error::engine(format!("`{}` cannot be checked inside the database: {problem}", table.name))
                .help("add `--engine local`")
        })
    }

    fn rows(&self, query: &str) -> Result<Answer<Vec<Row>>> {
        Ok(self.database.rows(query)?.map_err(|message| {
            // DuckDB starts a message with its kind, as in `Conversion Error: `.
            let class = message.split_once(": ").map(|(head, _)| head).filter(|head| head.ends_with(" Error"));
            Refusal { class: class.map(str::to_owned), message }
        }))
    }
}

fn header_column(column: &Column) -> HeaderColumn<StoredType> {
    let stored = match &column.ty {
        ColumnType::Arrow(ty) => StoredType::of(ty, contract_type, None),
        ColumnType::AnyDecimal => StoredType::plain(Type::Decimal(None)),
    };
    HeaderColumn { casts_to: column.casts_to, ..HeaderColumn::new(column.name.clone(), Some(stored)) }
}
