//! Recognises lakehouse tables. Their Parquet files include deleted rows, so they are never read as plain files.
#![cfg_attr(not(feature = "data"), expect(dead_code))]

use std::fmt::Display;

use crate::diagnostics::error::Error;

pub const DELTA_LOG: &str = "_delta_log";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TableFormat {
    Delta,
    Iceberg,
    Hudi,
}

impl TableFormat {
    pub const ALL: [Self; 3] = [Self::Delta, Self::Iceberg, Self::Hudi];

    /// The folder, at a table's top, that holds its log.
    pub fn log_folder(self) -> &'static str {
        match self {
            Self::Delta => DELTA_LOG,
            Self::Iceberg => "metadata",
            Self::Hudi => ".hoodie",
        }
    }

    /// Whether a file of this name in the log's folder shows that it is one. `metadata` is too common a name to tell.
    pub fn is_log_file(self, name: &str) -> bool {
        self != Self::Iceberg || is_iceberg_metadata(name)
    }

    /// The top folder and the format of the table in whose log this `/`-separated file is.
    pub fn of_log_file(path: &str) -> Option<(&str, Self)> {
        let (folder, name) = path.rsplit_once('/')?;
        Self::ALL.into_iter().find_map(|format| {
            let top = folder.strip_suffix(format.log_folder())?;
            ((top.is_empty() || top.ends_with('/')) && format.is_log_file(name)).then_some((top, format))
        })
    }

    /// The error for reading this table's files as plain ones.
    pub fn refusal(self, folder: impl Display) -> Error {
        let (kind, help) = match self {
            Self::Delta => ("a Delta", "name the table's top folder by itself, and choose rows with --where"),
            Self::Iceberg => ("an Iceberg", "name the table's top folder or its current *.metadata.json file"),
            Self::Hudi => ("a Hudi", "cvc does not read Hudi tables: export the current snapshot and check that"),
        };
        Error::usage(format!("{folder}: this is {kind} table, whose Parquet files also hold deleted rows")).help(help)
    }
}

pub fn is_iceberg_metadata(name: &str) -> bool {
    name.ends_with(".metadata.json") || name.ends_with(".metadata.json.gz")
}

#[cfg(test)]
mod tests {
    use super::TableFormat::{self, *};

    #[test]
    fn a_log_file_shows_its_table() {
        assert_eq!(TableFormat::of_log_file("a/t/_delta_log/0.json"), Some(("a/t/", Delta)));
        assert_eq!(TableFormat::of_log_file("metadata/v1.gz.metadata.json"), Some(("", Iceberg)));
        assert_eq!(TableFormat::of_log_file("t/.hoodie/hoodie.properties"), Some(("t/", Hudi)));
        for path in ["t/metadata/notes.json", "t/my_delta_log/0.json", "_delta_log"] {
            assert_eq!(TableFormat::of_log_file(path), None);
        }
    }
}
