//! An entry of `[[datasets]]`, with its contract loaded, its variables filled in and its paths made usable.

use std::path::{Path, PathBuf};

use crate::commands::config::{DatasetEntry, Template};
use crate::contract::sql::RowExpression;
use crate::contract::{ContractDocument, Table};
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::Location;
use crate::interchange::load;

pub struct Dataset {
    /// Its `name`, or else its `table`, or else the name in its contract.
    pub name: String,
    /// Where cvc.toml has it.
    pub location: Location,
    /// An error here or in `settings` matters only if the dataset is checked, or is read by one that is.
    pub document: Result<ContractDocument>,
    pub settings: Result<Settings>,
}

/// What `cvc validate` takes as arguments. Paths start in the working folder.
#[derive(Clone)]
pub struct Settings {
    pub contract: PathBuf,
    pub data: Vec<DataSource>,
    pub table: Option<String>,
    pub remote: Option<String>,
    pub filter: Option<RowExpression>,
    pub valid_out: Option<PathBuf>,
    pub quarantine_out: Option<PathBuf>,
    pub failures_out: Option<PathBuf>,
    pub baseline: Vec<PathBuf>,
    pub profile_out: Option<PathBuf>,
}

#[derive(Clone)]
pub struct DataSource {
    /// The table that `TABLE=FILE` names.
    table: Option<String>,
    /// A path, a glob or a URL, or what a remote engine calls the data.
    pub place: String,
}

impl DataSource {
    /// As `cvc validate` takes it.
    pub fn argument(&self) -> PathBuf {
        self.table.as_ref().map_or_else(|| self.place.clone(), |table| format!("{table}={}", self.place)).into()
    }
}

impl Dataset {
    pub fn load(entry: &DatasetEntry) -> Self {
        let location = entry.contract.location.clone();
        let contract = path(&entry.contract);
        let document = contract.clone().and_then(|contract| load::load_for_validation(&contract));
        let tables = document.as_ref().map_or(&[][..], |document| &document.contract.tables);
        let settings = Settings::of(entry, tables);
        let name = (entry.name.clone())
            .or_else(|| entry.table.as_ref()?.expand().ok())
            .or_else(|| Some(document.as_ref().ok()?.contract.name.clone()))
            .or_else(|| Some(contract.ok()?.file_stem()?.to_string_lossy().into_owned()))
            .unwrap_or_else(|| format!("line {}", location.span.line));
        Dataset { name, location, document, settings }
    }

    /// Whether a name on the command line means this dataset. A contract's name means all of its tables.
    pub fn is_called(&self, name: &str) -> bool {
        let contract = self.document.as_ref().ok().map(|document| &document.contract);
        let qualified = contract.and_then(|contract| Some(format!("{}.{}", contract.namespace.as_ref()?, self.name)));
        [Some(&self.name), qualified.as_ref(), contract.map(|contract| &contract.name)]
            .into_iter()
            .any(|known| known.is_some_and(|known| known == name))
    }

    /// The tables of its contract that it has data for, or all of them if its settings are in error.
    pub fn tables(&self) -> impl Iterator<Item = &Table> {
        let tables = self.document.iter().flat_map(|document| &document.contract.tables);
        tables.filter(|table| self.settings.as_ref().map_or(true, |settings| settings.data_of(table).next().is_some()))
    }
}

impl Settings {
    fn of(entry: &DatasetEntry, tables: &[Table]) -> Result<Self> {
        let DatasetEntry {
            name: _,
            contract,
            data,
            table,
            remote,
            filter,
            valid_out,
            quarantine_out,
            failures_out,
            baseline,
            profile_out,
        } = entry;
        let source = |template: &Template| {
            let text = template.expand()?;
            let (table, place) = match text.split_once('=') {
                Some((name, place)) if tables.iter().any(|table| table.is_called(name)) => (Some(name.into()), place),
                _ => (None, text.as_str()),
            };
            let is_elsewhere = remote.is_some() || place.contains("://");
            let place = if is_elsewhere { place.into() } else { beside(template, place).display().to_string() };
            Ok(DataSource { table, place })
        };
        Ok(Settings {
            contract: path(contract)?,
            data: data.iter().map(source).collect::<Result<_>>()?,
            table: table.as_ref().map(Template::expand).transpose()?,
            remote: remote.as_ref().map(address).transpose()?,
            filter: filter.as_ref().map(|filter| filter.expand_as(RowExpression::parse)).transpose()?,
            valid_out: valid_out.as_ref().map(path).transpose()?,
            quarantine_out: quarantine_out.as_ref().map(path).transpose()?,
            failures_out: failures_out.as_ref().map(path).transpose()?,
            baseline: baseline.iter().map(path).collect::<Result<_>>()?,
            profile_out: profile_out.as_ref().map(path).transpose()?,
        })
    }

    pub fn data_of<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a DataSource> {
        let is_of_table = |source: &&DataSource| {
            source.table.as_ref().or(self.table.as_ref()).is_none_or(|name| table.is_called(name))
        };
        self.data.iter().filter(is_of_table)
    }

    pub fn outputs(&self) -> impl Iterator<Item = &Path> {
        [&self.valid_out, &self.quarantine_out, &self.failures_out, &self.profile_out]
            .into_iter()
            .filter_map(Option::as_deref)
    }
}

fn path(template: &Template) -> Result<PathBuf> {
    Ok(beside(template, &template.expand()?))
}

/// A `remote`. Where the database is one file, its path starts beside cvc.toml as the others do.
fn address(template: &Template) -> Result<String> {
    let text = template.expand()?;
    Ok(match text.split_once(':') {
        Some((scheme @ ("duckdb" | "sqlite" | "sqlite3"), file)) => {
            format!("{scheme}:{}", beside(template, file.strip_prefix("//").unwrap_or(file)).display())
        }
        _ => text,
    })
}

/// A relative path starts in the folder of the file that it is written in.
fn beside(template: &Template, path: &str) -> PathBuf {
    Path::new(&template.location.source.name).with_file_name("").join(path)
}
