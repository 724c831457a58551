//! A Spark cluster as a connection of the SQL engine, over Spark Connect.

// The client's error type is large, and passes through the closures that call it.
#![allow(clippy::result_large_err)]

mod cluster;
mod source;
mod stored;

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use spark_connect::StructField;

use self::cluster::Cluster;
use super::connection::{Answer, Connection, Row, Source};
use super::stored::StoredType;
use crate::contract::Table;
use crate::data::binding::HeaderColumn;
use crate::diagnostics::error::{Error, Result};
use crate::interchange::sql::{Dialect, SPARK};

pub struct Settings<'a> {
    /// `sc://HOST:PORT`, perhaps with a token.
    pub remote: &'a str,
    /// The format of the paths under test.
    pub input_format: Option<&'a str>,
    /// Every table and path that may be opened. A URL among them may hold a secret, which no error is to repeat.
    pub sources: Vec<&'a str>,
    /// How long the server may stay silent.
    pub timeout: Duration,
}

pub struct SparkConnection {
    cluster: Cluster,
    input_format: Option<String>,
    sources_opened: Cell<usize>,
}

impl SparkConnection {
    pub fn new(settings: &Settings) -> Result<Self> {
        let input_format = settings.input_format.map(str::to_owned);
        Ok(SparkConnection { cluster: Cluster::connect(settings)?, input_format, sources_opened: Cell::new(0) })
    }
}

impl Connection for SparkConnection {
    fn dialect(&self) -> Dialect {
        SPARK
    }

    fn file(&self) -> Option<&Path> {
        None
    }

    fn open(&self, source: &str, is_under_test: bool) -> Result<Source> {
        let opened = source::open(&self.cluster, source, self.input_format.as_deref().filter(|_| is_under_test))?;
        let header_column = |field: &StructField| match opened.partitions.contains(&field.name) {
            true => HeaderColumn { partition: Some(None), ..HeaderColumn::new(field.name.clone(), None) },
            // Spark has no unsigned integers, and reads each as the next wider type.
            false => {
                let stored = StoredType::of(&field.data_type, stored::contract_type, Some(SPARK));
                HeaderColumn::new(field.name.clone(), Some(stored))
            }
        };
        let header: Vec<_> = opened.fields.iter().map(header_column).collect();
        // The columns are named by position, since their own names may repeat.
        let values: Vec<String> = (0..header.len()).map(|position| format!("cvc_source_column_{position}")).collect();
        let frame = opened.frame.to_df(values.iter().map(String::as_str).collect());
        let relation = format!("cvc_source_{}", self.sources_opened.replace(self.sources_opened.get() + 1));
        let view = relation.clone();
        let created = self.cluster.ask(move |_| frame.create_or_replace_temp_view(&view))?;
        created.map_err(|cause| Error::engine(format!("{}: Spark cannot read it: {}", opened.name, cause.message)))?;
        Ok(Source { name: opened.name, format: opened.format, relation, header, values })
    }

    fn accept_names(&self, table: &Table) -> Result<()> {
        match SPARK.tells_columns_apart(table) {
            Ok(()) => Ok(()),
            Err(_) => self.cluster.set("spark.sql.caseSensitive", "true"),
        }
    }

    fn rows(&self, query: &str) -> Result<Answer<Vec<Row>>> {
        self.cluster.rows(query.into())
    }
}
