//! The parts of a table, gathered from arguments: paths, globs, folders, URLs and standard input.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::delta::DeltaTable;
use super::snapshot::SnapshotFile;
use super::source::TableSource;
use super::table_format::TableFormat;
use crate::contract::{Table, sql};
use crate::data::Format;
use crate::data::storage::blob::Input;
use crate::data::storage::remote::{self, RemoteOptions};
use crate::data::storage::store::Store;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::REDACTED;

/// In a folder, these lie beside data and are not data.
const NOT_DATA: &[&str] = &[
    "md", "rst", "yaml", "yml", "toml", "crc", "log", "sql", "py", "sh", "html", "pdf", "png", "jpg", "lock", "md5",
    "sha256", "avsc",
];

/// One part of a table.
#[derive(Clone)]
pub struct DataInput {
    pub input: Input,
    /// Where it is, for a file on this machine.
    pub path: Option<PathBuf>,
    pub partitions: Vec<Partition>,
    /// For a file of a lakehouse table, which of its rows are live and what its columns mean.
    pub snapshot: Option<Arc<SnapshotFile>>,
}

/// A `key=value` folder on the way to a file.
#[derive(Clone)]
pub struct Partition {
    pub key: String,
    pub value: Option<String>,
    /// It is above the folder that was named, so it is a column only if the contract declares it.
    pub outer: bool,
}

impl DataInput {
    /// A part whose name says nothing about its columns.
    pub fn plain(input: Input) -> Self {
        DataInput { input, path: None, partitions: Vec::new(), snapshot: None }
    }

    /// A file whose `key=value` folders are columns. `argument` is the folder, glob or prefix that led to it.
    pub fn new(input: Input, argument: &str) -> Self {
        let named: Vec<&str> = argument.split(std::path::is_separator).collect();
        let mut folders: Vec<&str> = input.name.split(std::path::is_separator).collect();
        folders.pop();
        let partitions = folders.into_iter().filter_map(|folder| {
            let (key, value) = folder.split_once('=').filter(|(key, _)| !key.is_empty())?;
            let value = if matches!(value, "" | "__HIVE_DEFAULT_PARTITION__") { None } else { Some(decoded(value)) };
            Some(Partition { key: decoded(key), value, outer: named.contains(&folder) })
        });
        let partitions = partitions.collect();
        DataInput { partitions, ..Self::plain(input) }
    }

    fn is_in_table_of(&self, other: &DataInput) -> bool {
        matches!((&self.snapshot, &other.snapshot), (Some(own), Some(other)) if Arc::ptr_eq(&own.table, &other.table))
    }
}

#[derive(Default, Clone)]
pub struct Inputs {
    pub files: Vec<DataInput>,
    /// The files of partitions that `--where` rules out. They are read only as the target of a reference.
    pub skipped: Vec<DataInput>,
    pub warnings: Vec<String>,
    /// The version at which lakehouse tables are read, if not their latest.
    pub table_version: Option<u64>,
    /// The files and tables that have been added, so that one named twice is read once.
    pub(super) seen: HashSet<PathBuf>,
    /// The folders that are known not to be the top of a lakehouse table.
    pub(super) plain_folders: HashSet<PathBuf>,
}

impl Inputs {
    /// Adds what a path, a glob, a URL or `-` stands for.
    pub fn add_argument(&mut self, argument: &Path, options: &RemoteOptions) -> Result<()> {
        match argument.to_str() {
            // Catalogs give a local table's location in this form.
            Some(url) if url.starts_with("file://") => {
                let path = url::Url::parse(url).ok().and_then(|url| url.to_file_path().ok());
                self.add(&path.ok_or_else(|| Error::usage("an input is not of the form file:///ABSOLUTE/PATH"))?)
            }
            Some(url) if remote::is_url(url) => self.add_url(url, options),
            _ => self.add(argument),
        }
    }

    /// Adds the parts of one snapshot of a table.
    pub fn add_table(&mut self, source: impl TableSource) -> Result<()> {
        self.files.extend(source.into_parts()?);
        Ok(())
    }

    /// `path` is the table's top folder, or an Iceberg table's metadata file.
    pub(super) fn add_lakehouse(&mut self, format: TableFormat, store: Store, path: &str) -> Result<()> {
        let (name, version) = (store.name(path), self.table_version);
        let identity = Path::new(&name).canonicalize().unwrap_or_else(|_| name.clone().into());
        match format {
            _ if !self.seen.insert(identity) => Ok(()),
            TableFormat::Delta => self.add_table(DeltaTable { store, folder: path.into(), version }),
            #[cfg(feature = "iceberg")]
            TableFormat::Iceberg => self.add_table(super::iceberg::IcebergTable { store, path: path.into(), version }),
            #[cfg(not(feature = "iceberg"))]
            TableFormat::Iceberg => {
                Err(Error::usage(format!("{name}: this is an Iceberg table, which this build of cvc cannot read"))
                    .help("install cvc again with `--features iceberg`"))
            }
            TableFormat::Hudi => Err(format.refusal(name)),
        }
    }

    /// A version that was asked for and ignored would check other rows than the user meant.
    pub fn refuse_unused_version(&self) -> Result<()> {
        match self.files.iter().find(|file| file.snapshot.is_none()) {
            Some(file) if self.table_version.is_some() => {
                Err(Error::usage(format!("{}: this is no Delta or Iceberg table", file.input.name))
                    .help("leave --at-version out"))
            }
            _ => Ok(()),
        }
    }

    /// Each file, and each lakehouse table, as inputs of its own. The warnings and the skipped files stay with the first.
    pub fn one_by_one(mut self) -> Vec<Inputs> {
        let groups = self.files.chunk_by(DataInput::is_in_table_of);
        let alone = |files: &[DataInput]| Inputs {
            files: files.to_vec(),
            skipped: std::mem::take(&mut self.skipped),
            warnings: std::mem::take(&mut self.warnings),
            ..Inputs::default()
        };
        groups.map(alone).collect()
    }

    /// Takes the values of `table`'s pii and confidential columns out of the names that reports show.
    pub fn redact_partitions(&mut self, table: &Table) {
        let is_sensitive = |key: &str| {
            sql::resolve(&decoded(key), &table.columns).is_some_and(|at| table.columns[at].holds_sensitive())
        };
        for file in &mut self.files {
            // A lakehouse table's folder may have a column's old name, or that of a transform of it.
            let hides_all =
                file.snapshot.iter().flat_map(|file| &file.table.partitioned_by).any(|key| is_sensitive(key));
            file.input.name = redacted(&file.input.name, |key| hides_all || is_sensitive(key));
        }
        for warning in &mut self.warnings {
            *warning = redacted(warning, is_sensitive);
        }
    }

    /// Every file of the table, whether or not `--where` skips it.
    pub fn all_files(&self) -> impl Iterator<Item = &DataInput> {
        self.files.iter().chain(&self.skipped)
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.all_files().filter_map(|file| file.path.as_deref())
    }

    /// Whether to read a file that was found in a folder or under a prefix. If not, a warning says so.
    pub(super) fn is_data(&mut self, name: &str) -> bool {
        let is_data = !NOT_DATA.contains(&extension(name).as_str());
        if !is_data {
            self.warnings.push(format!("{name} is not data, and was not read"));
        }
        is_data
    }

    /// Whether a file that was found, and not named, is one that Spark or Hive wrote for a task without rows.
    /// If so, a warning says that it is left out. Any other empty file is a sign of a failed job, and is refused later.
    pub(super) fn is_empty_part(&mut self, input: &Input) -> bool {
        let name = input.name.rsplit(std::path::is_separator).next().unwrap_or_default();
        let format = Format::named(&extension(name.trim_end_matches(".gz")));
        let is_hive_task = name.split_once('_').is_some_and(|(task, _)| task.len() == 6 && task.parse::<u32>().is_ok());
        let is_text_part = (name.starts_with("part-") || is_hive_task) && !format.is_some_and(Format::is_typed);
        let is_empty_part = (is_text_part || format == Some(Format::Json)) && has_no_content(input);
        if is_empty_part {
            self.warnings.push(format!("{} is empty, and was left out", input.name));
        }
        is_empty_part
    }
}

/// A gzip file ends with the checksum and the length of its content, and 20 bytes hold just one member.
fn has_no_content(input: &Input) -> bool {
    match input.blob.size() {
        0 => true,
        20 => input.blob.read_range(0..20).is_ok_and(|bytes| bytes.starts_with(&[0x1f, 0x8b]) && bytes[12..] == [0; 8]),
        _ => false,
    }
}

fn extension(name: &str) -> String {
    Path::new(name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// `text` without the values of the `key=value` folders whose keys are sensitive.
fn redacted(text: &str, is_sensitive: impl Fn(&str) -> bool) -> String {
    let folder = |part: &str| match part.split_once('=').zip(part.matches(std::path::is_separator).next()) {
        Some(((key, _), separator)) if is_sensitive(key) => format!("{key}={REDACTED}{separator}"),
        _ => part.to_owned(),
    };
    text.split_inclusive(std::path::is_separator).map(folder).collect()
}

fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::storage::blob::Spooled;

    #[test]
    fn folders_are_partitions_and_the_file_is_not() {
        let name = "lake/env=prod/t/city=S%C3%A3o/day=__HIVE_DEFAULT_PARTITION__/=x/a=1.csv".into();
        let file = DataInput::new(Input { name, blob: Arc::new(Spooled::new(&b""[..]).unwrap()) }, "lake/env=prod/t");
        let found: Vec<_> = file.partitions.iter().map(|it| (it.key.as_str(), it.value.as_deref(), it.outer)).collect();
        assert_eq!(found, [("env", Some("prod"), true), ("city", Some("São"), false), ("day", None, false)]);
    }

    #[test]
    fn only_the_values_of_sensitive_folders_are_redacted() {
        let name = redacted("t/email=a@b.c/day=1/email=2.csv", |key| key == "email");
        assert_eq!(name, format!("t/email={REDACTED}/day=1/email=2.csv"));
    }
}
