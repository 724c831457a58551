//! Delta and Iceberg tables. Their Parquet files include deleted rows, so they are never read as plain files.

use std::fmt::Display;

use crate::diagnostics::error::Error;

/// The folders, at a table's top, that hold its log.
pub const DELTA_LOG: &str = "_delta_log";
pub const ICEBERG_LOG: &str = "metadata";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableFormat {
    Delta,
    Iceberg,
}

impl TableFormat {
    /// The top folder and the format of the table in whose log this `/`-separated file is.
    pub fn of_log_file(path: &str) -> Option<(&str, Self)> {
        let (folder, name) = path.rsplit_once('/')?;
        let within = |log: &str| folder.strip_suffix(log).filter(|top| top.is_empty() || top.ends_with('/'));
        let iceberg = within(ICEBERG_LOG).filter(|_| Self::is_iceberg_metadata(name)).map(|top| (top, Self::Iceberg));
        within(DELTA_LOG).map(|top| (top, Self::Delta)).or(iceberg)
    }

    pub fn is_iceberg_metadata(name: &str) -> bool {
        name.contains(".metadata.json")
    }

    pub fn refusal(self, folder: impl Display) -> Error {
        let kind = if self == Self::Delta { "a Delta" } else { "an Iceberg" };
        Error::storage(format!("{folder}: this is {kind} table, whose Parquet files also hold deleted rows"))
            .help("export the current snapshot and check that, or use `--engine spark`")
    }
}
