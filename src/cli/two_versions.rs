//! The arguments for reading data under two versions of a contract, as `diff --data` and `migrate` do.

use super::reading::{ReadArgs, named_source};
#[cfg(feature = "data")]
use {
    super::reading::{refuse_unused_references, table_called},
    crate::contract::{ContractDocument, Table},
    crate::data::tables::inputs::Inputs,
    crate::diagnostics::error::{Error, Result},
    crate::engine::local::Options,
    crate::engine::outcome::RunOptions,
    std::path::PathBuf,
};

#[derive(Debug, clap::Args)]
pub struct DataArgs {
    /// The table of the new contract that the data is
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// The data of a dataset that `references` points at
    #[arg(long = "ref", value_name = "NAME=FILE", value_parser = named_source)]
    references: Vec<(String, String)>,
    /// Show the values of pii and confidential columns
    #[arg(long)]
    show_sensitive: bool,
    #[command(flatten)]
    files: ReadArgs,
}

#[cfg(feature = "data")]
impl DataArgs {
    /// The old and the new version of the table that the data is.
    pub fn tables<'a>(&self, old: &'a ContractDocument, new: &'a ContractDocument) -> Result<(&'a Table, &'a Table)> {
        refuse_unused_references(&self.references, &[old, new])?;
        let tables = &new.contract.tables;
        let place = match &self.table {
            Some(name) => table_called(new, name)?,
            None if tables.len() == 1 => 0,
            None => {
                let names: Vec<&str> = tables.iter().map(|table| table.name.as_str()).collect();
                return Err(Error::usage(format!("{}: cannot tell which table the data is", new.source.name))
                    .help(format!("give --table one of: {}", names.join(", "))));
            }
        };
        let source = crate::diff::pair_tables(&old.contract.tables, tables, true)[place].ok_or_else(|| {
            Error::usage(format!("{}: the old version has no table `{}`", old.source.name, tables[place].name))
                .help("choose a table that both versions have")
        })?;
        Ok((&old.contract.tables[source], &tables[place]))
    }

    pub fn inputs(&self, sources: &[PathBuf], (old, new): (&Table, &Table)) -> Result<Inputs> {
        let mut inputs = self.files.gather(sources)?;
        if !self.show_sensitive {
            inputs.redact_partitions(old);
            inputs.redact_partitions(new);
        }
        Ok(inputs)
    }

    pub fn options(&self, now: i128) -> Result<Options> {
        let run_options = RunOptions {
            filter: None,
            now,
            delivered_at: None,
            max_cases: 100,
            show_sensitive: self.show_sensitive,
            schema_only: false,
            fail_on_warning: false,
            fail_on_unchecked: false,
        };
        Ok(Options {
            read: self.files.options()?,
            references: self.files.gather_references(&self.references)?,
            shows_progress: !super::output::is_quiet(),
            ..Options::new(run_options)
        })
    }
}
