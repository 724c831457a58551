//! The arguments for data that is in a database.

#[cfg(feature = "data")]
use {
    crate::data::Format,
    crate::data::tables::database::{Address, Database},
    crate::diagnostics::error::{Error, Result},
    std::{cell::RefCell, path::Path, rc::Rc, time::Duration},
};

#[derive(Debug, clap::Args)]
#[group(id = "database")]
#[command(next_help_heading = "Databases")]
pub struct DatabaseArgs {
    /// The database whose tables the data arguments name: postgresql://USER@HOST/DATABASE, duckdb:FILE or sqlite:FILE.
    /// `validate` also takes Spark, as sc://HOST:PORT
    #[arg(long, value_name = "ADDRESS")]
    pub remote: Option<String>,
    /// The ADBC driver for --remote [default: the one that the address starts with]
    #[arg(long, value_name = "NAME|PATH", requires = "remote")]
    driver: Option<String>,
    /// The database, if any, of each referenced dataset that has a place of its own. Only `cvc run` knows those.
    #[arg(skip)]
    pub reference_remotes: Vec<(String, Option<String>)>,
    /// Each database is opened once, so that all of its tables are of one snapshot.
    #[cfg(feature = "data")]
    #[arg(skip)]
    opened: RefCell<Vec<(String, Rc<Database>)>>,
}

impl DatabaseArgs {
    pub fn is_spark(&self) -> bool {
        self.remote.as_ref().is_some_and(|remote| remote.starts_with("sc://"))
    }

    /// The database in which a dataset that `--ref` names is looked for.
    pub fn remote_of(&self, dataset: &str) -> Option<&str> {
        let own = self.reference_remotes.iter().find(|(name, _)| name == dataset);
        own.map_or(&self.remote, |(_, remote)| remote).as_deref()
    }
}

#[cfg(feature = "data")]
impl DatabaseArgs {
    pub fn address(&self, remote: &str) -> Result<Address> {
        if remote.starts_with("sc://") {
            return Err(Error::usage("cvc reads no rows from Spark, and only checks them there")
                .help("use `cvc validate` without `--engine local`, or leave --remote out and name the files"));
        }
        Address::parse(remote, self.driver.as_deref().filter(|_| self.remote.as_deref() == Some(remote)))
    }

    pub fn connect(&self, remote: &str, timeout: Duration) -> Result<Rc<Database>> {
        let mut opened = self.opened.borrow_mut();
        if let Some((_, database)) = opened.iter().find(|(known, _)| known == remote) {
            return Ok(database.clone());
        }
        let database = Rc::new(Database::connect(self.address(remote)?, timeout)?);
        opened.push((remote.into(), database.clone()));
        Ok(database)
    }
}

/// The table that an argument names when there is a database. A file has a `/` or a data file's extension.
#[cfg(feature = "data")]
pub fn table_named(argument: &Path) -> Option<&str> {
    let text = argument.to_str()?;
    let extension = argument.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let has_extension =
        Format::named(&extension).is_some() || ["gz", "zst", "zip", "txt"].contains(&extension.as_str());
    let is_file = text == "-" || text.contains(std::path::is_separator) || text.contains('*') || has_extension;
    (text.ends_with(['"', '`']) || !is_file).then_some(text)
}

/// An address in the place of a file would be printed, password and all, as a file that is not there.
#[cfg(feature = "data")]
pub fn refuse_address(argument: &Path) -> Result<()> {
    use crate::data::tables::database::Product;

    let text = argument.to_string_lossy();
    let is_address = text.split_once(':').is_some_and(|(scheme, _)| Product::named(scheme) != Product::Other);
    if is_address && !argument.exists() {
        return Err(Error::usage("a database's address was given in the place of the data")
            .help("name the table there, and give the address with --remote"));
    }
    Ok(())
}
