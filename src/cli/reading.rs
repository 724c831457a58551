//! The arguments that every command which reads data shares.

#[cfg(feature = "data")]
use std::{collections::BTreeMap, path::Path, rc::Rc};

#[cfg(feature = "data")]
use crate::contract::Server;
use crate::contract::diagnostics::Invalid;
use crate::contract::{CheckKind, ContractDocument, CsvOptions, Quote};
#[cfg(feature = "data")]
use crate::data::storage::remote::RemoteOptions;
#[cfg(feature = "data")]
use crate::data::tables::{
    database::{Database, DatabaseTable},
    inputs::Inputs,
};
#[cfg(feature = "data")]
use crate::data::{Format, ReadOptions};
use crate::diagnostics::error::{Error, Result};

/// How files are read. These override the contract's `csv:`.
#[derive(Debug, clap::Args)]
pub struct ReadArgs {
    /// The data's format [default: from its content and name]
    #[arg(long, value_name = "FORMAT")]
    pub input_format: Option<String>,
    /// Cast each cell of a Parquet or Arrow column whose stored type is not the declared one
    #[arg(long)]
    pub coerce: bool,
    /// Read a Delta table at this version, or an Iceberg table at this snapshot id [default: the latest]
    #[arg(long, value_name = "N")]
    pub at_version: Option<u64>,
    /// The worksheet, by name or number [default: the one with the contract's columns]
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// What stands between cells: one or more characters, or `tab`
    #[arg(long, value_name = "TEXT", value_parser = |text: &str| or_help(CsvOptions::parse_delimiter(text)))]
    pub delimiter: Option<String>,
    /// The character around cells, or `none` [default: "]
    #[arg(long, value_name = "CHAR", value_parser = |text: &str| or_help(CsvOptions::parse_quote(text)))]
    pub quote: Option<Quote>,
    /// The character that makes the next one literal, such as a backslash
    #[arg(long, value_name = "CHAR", value_parser = |text: &str| or_help(CsvOptions::parse_escape(text)))]
    pub escape: Option<u8>,
    /// Skip the lines that start with this, such as #
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, value_parser = |text: &str| or_help(CsvOptions::parse_comment(text)))]
    pub comment: Option<String>,
    /// The file has no header: its columns come in the contract's order
    #[arg(long)]
    pub no_header: bool,
    /// The file has a header, whatever the contract says or its first row looks like
    #[arg(long, conflicts_with = "no_header")]
    pub header: bool,
    /// The decimal mark: . or ,
    #[arg(long, value_name = "CHAR", value_parser = |text: &str| or_help(CsvOptions::parse_decimal(text)))]
    pub decimal: Option<u8>,
    /// The text's encoding, such as utf-8 or windows-1252
    #[arg(long, value_name = "NAME", value_parser = |text: &str| or_help(CsvOptions::parse_encoding(text)))]
    pub encoding: Option<String>,
    /// The number of lines above the header
    #[arg(long, value_name = "N")]
    pub skip_rows: Option<u64>,
    /// The number of lines below the last row
    #[arg(long, value_name = "N")]
    pub skip_footer: Option<u64>,
    /// A cell that means null, such as NA; may be repeated
    #[arg(long = "null-value", visible_alias = "null-values", value_name = "TEXT", allow_hyphen_values = true)]
    pub null_values: Vec<String>,
    #[cfg(feature = "data")]
    #[command(flatten)]
    objects: super::remote::RemoteArgs,
    #[command(flatten)]
    pub database: super::database::DatabaseArgs,
}

#[cfg(any(feature = "data", feature = "spark"))]
impl ReadArgs {
    pub fn csv(&self) -> CsvOptions {
        CsvOptions {
            delimiter: self.delimiter.clone(),
            quote: self.quote,
            escape: self.escape,
            comment: self.comment.clone(),
            header: (self.header || self.no_header).then_some(self.header),
            decimal: self.decimal,
            encoding: self.encoding.clone(),
            skip_rows: self.skip_rows,
            skip_footer: self.skip_footer,
            null_values: self.null_values.clone(),
        }
    }
}

#[cfg(feature = "data")]
impl ReadArgs {
    pub fn options(&self) -> Result<ReadOptions> {
        let format = |name: &str| {
            let invalid = || {
                Invalid::not_among(
                    "input format",
                    name,
                    &["parquet", "csv", "tsv", "jsonl", "json", "ipc", "avro", "excel"],
                )
            };
            Format::named(name).ok_or_else(|| Error::usage(invalid().message).help(invalid().help))
        };
        Ok(ReadOptions {
            format: self.input_format.as_deref().map(format).transpose()?,
            sheet: self.sheet.clone(),
            csv: self.csv(),
            coerce: self.coerce,
            ..ReadOptions::default()
        })
    }

    /// The files behind paths, globs and URLs, and the rows of the tables that are named in `--remote`.
    pub fn gather(&self, sources: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Inputs> {
        self.gather_from(None, sources)
    }

    /// Like [`Self::gather`], where the sources may be those of a contract's `server`.
    pub fn gather_from(
        &self,
        server: Option<&Server>,
        sources: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Inputs> {
        let contract_endpoint = server.and_then(|server| Some(server.details.get("endpointUrl")?.as_str()?.into()));
        let stores = RemoteOptions { contract_endpoint, ..self.objects.options() };
        self.gather_at(self.at_version, self.database.remote.as_deref(), &stores, sources)
    }

    pub fn connect(&self, remote: &str) -> Result<Rc<Database>> {
        self.database.connect(remote, self.objects.options().timeout)
    }

    fn gather_at(
        &self,
        version: Option<u64>,
        remote: Option<&str>,
        stores: &RemoteOptions,
        sources: impl IntoIterator<Item = impl AsRef<Path>>,
    ) -> Result<Inputs> {
        let mut inputs = Inputs::default();
        inputs.table_version = version;
        for source in sources {
            super::database::refuse_address(source.as_ref())?;
            match remote.zip(super::database::table_named(source.as_ref())) {
                Some((remote, table)) => {
                    inputs.add_table(DatabaseTable { database: &*self.connect(remote)?, table })?
                }
                None => inputs.add_argument(source.as_ref(), stores)?,
            }
        }
        inputs.refuse_unused_version()?;
        Ok(inputs)
    }

    /// The files of each dataset that `--ref` names, once or several times.
    pub fn gather_references(&self, references: &[(String, String)]) -> Result<Vec<(String, Inputs)>> {
        let mut sources = BTreeMap::<&String, Vec<&String>>::new();
        references.iter().for_each(|(name, source)| sources.entry(name).or_default().push(source));
        sources
            .into_iter()
            .map(|(name, sources)| {
                Ok((
                    name.clone(),
                    self.gather_at(None, self.database.remote_of(name), &self.objects.options(), sources)?,
                ))
            })
            .collect()
    }
}

fn or_help<T>(parsed: Result<T, Invalid>) -> Result<T, String> {
    parsed.map_err(|invalid| invalid.help)
}

/// A clap value parser for `NAME=FILE`.
pub fn named_source(text: &str) -> Result<(String, String), String> {
    let pair = text.split_once('=').filter(|(name, source)| !name.is_empty() && !source.is_empty());
    pair.map(|(name, source)| (name.into(), source.into()))
        .ok_or_else(|| "write NAME=FILE, such as users=users.csv".into())
}

/// The error for an argument that names something which the contract in `file` lacks.
pub fn unknown(file: &str, what: &str, name: &str, known: &[&str]) -> Error {
    let invalid = Invalid::not_among(what, name, known);
    let help = if known.is_empty() { format!("the contract has no {what}") } else { invalid.help };
    Error::usage(format!("{file}: {}", invalid.message)).help(help)
}

/// The position of the table that an argument calls `name`.
pub fn table_called(document: &ContractDocument, name: &str) -> Result<usize> {
    let tables = &document.contract.tables;
    let exact = tables.iter().position(|table| table.name == name);
    exact.or_else(|| tables.iter().position(|table| table.is_called(name))).ok_or_else(|| {
        let names: Vec<&str> = tables.iter().map(|table| table.name.as_str()).collect();
        unknown(&document.source.name, "table", name, &names)
    })
}

/// Refuses a `--ref` that no rule reads. A misspelt one would otherwise leave its rule unchecked with only a warning.
pub fn refuse_unused_references(given: &[(String, String)], contracts: &[&ContractDocument]) -> Result<()> {
    let (mut references, mut queried) = (Vec::new(), Vec::<&String>::new());
    for table in contracts.iter().flat_map(|document| &document.contract.tables) {
        references.extend(table.walk().into_iter().filter_map(|(_, column)| column.references.as_ref()));
        references.extend(table.foreign_keys.iter().map(|key| &key.target));
        for check in &table.checks {
            if let CheckKind::Query { query, .. } = &check.kind {
                queried.extend(&query.tables);
            }
        }
    }
    let is_used = |name: &String| {
        references.iter().any(|reference| reference.is_to(name))
            || queried.iter().any(|table| table.eq_ignore_ascii_case(name))
    };
    let Some(((name, _), document)) = given.iter().find(|(name, _)| !is_used(name)).zip(contracts.last()) else {
        return Ok(());
    };
    let known: Vec<&str> =
        references.iter().map(|reference| &reference.dataset).chain(queried).map(String::as_str).collect();
    Err(unknown(&document.source.name, "referenced dataset", name, &known))
}
