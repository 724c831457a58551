//! From arguments to files: paths, globs, folders with Hive partitions, and standard input.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;

use super::source::TableSource;
use super::table_format::{DELTA_LOG, ICEBERG_LOG, TableFormat};
use crate::contract::{Table, sql};
use crate::data::formats::format::Format;
use crate::data::storage::blob::{Blob, Input, LocalFile, Spooled};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::REDACTED;

/// In a folder, these lie beside data and are not data.
const NOT_DATA: &[&str] = &[
    "md", "rst", "yaml", "yml", "toml", "crc", "log", "sql", "py", "sh", "html", "pdf", "png", "jpg", "lock", "md5",
    "sha256",
];

#[derive(Clone)]
pub struct DataInput {
    pub input: Input,
    /// Where it is, for a file on this machine.
    pub path: Option<PathBuf>,
    pub partitions: Vec<Partition>,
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
    /// `argument` is the folder, glob or prefix that led to the file.
    pub fn new(input: Input, argument: &str) -> Self {
        let named: Vec<&str> = argument.split(std::path::is_separator).collect();
        let folders = input.name.rsplit(std::path::is_separator).skip(1).collect::<Vec<_>>().into_iter().rev();
        let partitions = folders.filter_map(|folder| {
            let (key, value) = folder.split_once('=').filter(|(key, _)| !key.is_empty())?;
            let value = (!matches!(value, "" | "__HIVE_DEFAULT_PARTITION__")).then(|| decoded(value));
            Some(Partition { key: decoded(key), value, outer: named.contains(&folder) })
        });
        DataInput { partitions: partitions.collect(), input, path: None }
    }
}

#[derive(Default, Clone)]
pub struct Inputs {
    pub files: Vec<DataInput>,
    pub warnings: Vec<String>,
    seen: HashSet<PathBuf>,
    plain_folders: HashSet<PathBuf>,
}

impl Inputs {
    /// Each file as inputs of its own. The warnings stay with the first.
    pub fn one_by_one(mut self) -> Vec<Inputs> {
        let alone =
            |file| Inputs { files: vec![file], warnings: std::mem::take(&mut self.warnings), ..Inputs::default() };
        self.files.into_iter().map(alone).collect()
    }

    /// Takes the values of `table`'s pii and confidential columns out of the names that reports show.
    pub fn redact_partitions(&mut self, table: &Table) {
        let is_sensitive = |key: &str| {
            sql::resolve(&decoded(key), &table.columns).is_some_and(|at| table.columns[at].holds_sensitive())
        };
        let folder = |part: &str| match part.split_once('=').zip(part.matches(std::path::is_separator).next()) {
            Some(((key, _), separator)) if is_sensitive(key) => format!("{key}={REDACTED}{separator}"),
            _ => part.to_owned(),
        };
        for name in self.files.iter_mut().map(|file| &mut file.input.name).chain(&mut self.warnings) {
            *name = name.split_inclusive(std::path::is_separator).map(folder).collect();
        }
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().filter_map(|file| file.path.as_deref())
    }

    /// Adds the parts of one snapshot of a table.
    pub fn add_table(&mut self, source: impl TableSource) -> Result<()> {
        self.files.extend(source.into_parts()?);
        Ok(())
    }

    pub fn add(&mut self, argument: &Path) -> Result<()> {
        let text = argument.to_string_lossy();
        if text == "-" {
            return self.add_standard_input();
        }
        // A name that exists is never a glob, whatever brackets it has.
        if argument.symlink_metadata().is_ok() || !text.contains(['*', '?', '[']) {
            return self.add_path(argument, &text);
        }
        let matches = glob::glob(&text)
            .map_err(|cause| Error::storage(format!("{text}: no such file, and not a valid glob: {}", cause.msg)))?;
        let mut matched = false;
        for path in matches {
            let path = path.map_err(|cause| Error::cannot_read(cause.path().display(), cause.error()))?;
            let asked_for = |name: &std::ffi::OsStr| {
                text.split(std::path::is_separator)
                    .any(|part| part.as_bytes().first() == name.as_encoded_bytes().first())
            };
            if path.iter().all(|name| !is_bookkeeping(&name.to_string_lossy()) || asked_for(name)) {
                matched = true;
                self.add_path(&path, &text)?;
            }
        }
        if matched {
            Ok(())
        } else {
            Err(Error::storage(format!("{text}: no file matches")).help("check the pattern and the working directory"))
        }
    }

    /// Objects that `url` stands for. A URL may hold a token, so only their own names are shown.
    pub fn add_remote(&mut self, objects: Vec<Input>, url: &str) -> Result<()> {
        let (first, is_listing) =
            (objects.first().map(|object| object.name.clone()).unwrap_or_default(), objects.len() > 1);
        let (data, others): (Vec<_>, Vec<_>) =
            objects.into_iter().partition(|object| !is_listing || is_data(Path::new(&object.name)));
        if data.is_empty() {
            return Err(Error::storage(format!("{first}: neither this nor any other object under the prefix is data")));
        }
        self.warnings.extend(others.iter().map(|object| format!("{} is not data, and was not read", object.name)));
        // URLs that differ only in their query are different objects with the same name.
        let query = url.split_once('?').map_or("", |(_, query)| query);
        self.files.extend(
            data.into_iter()
                .filter(|object| self.seen.insert(format!("{}?{query}", object.name).into()))
                .map(|object| DataInput::new(object, url)),
        );
        Ok(())
    }

    fn add_standard_input(&mut self) -> Result<()> {
        if self.seen.insert("-".into()) {
            let blob =
                Spooled::of_pipe(io::stdin().lock()).map_err(|cause| Error::cannot_read("standard input", &cause))?;
            self.files.push(DataInput::new(Input { name: "<stdin>".into(), blob: Arc::new(blob) }, "-"));
        }
        Ok(())
    }

    fn add_path(&mut self, path: &Path, argument: &str) -> Result<()> {
        if !path.is_dir() {
            return self.add_file(path, argument);
        }
        self.refuse_table_formats(path)?;
        let mut found = false;
        let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
        for entry in
            entries.filter_entry(|entry| entry.depth() == 0 || !is_bookkeeping(&entry.file_name().to_string_lossy()))
        {
            let entry = entry.map_err(|cause| Error::storage(format!("{}: cannot read: {cause}", path.display())))?;
            if entry.file_type().is_dir() {
                self.refuse_table_formats(entry.path())?;
            } else if !is_data(entry.path()) || !entry.file_type().is_file() {
                self.warnings.push(format!("{} is not data, and was not read", entry.path().display()));
            } else if is_empty_json(entry.path()) {
                self.warnings.push(format!("{} is empty, and was left out", entry.path().display()));
            } else {
                found = true;
                self.add_file(entry.path(), argument)?;
            }
        }
        if found {
            Ok(())
        } else {
            Err(Error::storage(format!("{}: no data file is in this folder", path.display()))
                .help("names that start with `_` or `.` are left out"))
        }
    }

    fn add_file(&mut self, path: &Path, argument: &str) -> Result<()> {
        let name = path.display().to_string();
        let unreadable = |cause: io::Error| Error::cannot_read(&name, &cause);
        let blob: Arc<dyn Blob> = if path.metadata().map_err(unreadable)?.is_file() {
            let real = path.canonicalize().map_err(unreadable)?;
            if real.extension().is_some_and(|extension| extension == "parquet") {
                real.ancestors().skip(1).try_for_each(|folder| self.refuse_table_formats(folder))?;
            }
            if !self.seen.insert(real) {
                return Ok(());
            }
            Arc::new(LocalFile::new(path).map_err(unreadable)?)
        } else {
            Arc::new(std::fs::File::open(path).and_then(Spooled::of_pipe).map_err(unreadable)?)
        };
        self.files.push(DataInput { path: Some(path.into()), ..DataInput::new(Input { name, blob }, argument) });
        Ok(())
    }

    fn refuse_table_formats(&mut self, folder: &Path) -> Result<()> {
        if !self.plain_folders.insert(folder.into()) {
            return Ok(());
        }
        let mut metadata = std::fs::read_dir(folder.join(ICEBERG_LOG)).into_iter().flatten().flatten();
        if folder.join(DELTA_LOG).is_dir() {
            Err(TableFormat::Delta.refusal(folder.display()))
        } else if metadata.any(|entry| TableFormat::is_iceberg_metadata(&entry.file_name().to_string_lossy())) {
            Err(TableFormat::Iceberg.refusal(folder.display()))
        } else {
            Ok(())
        }
    }
}

fn decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// Spark writes one for a partition without rows.
fn is_empty_json(path: &Path) -> bool {
    let is_json = Format::named(&path.extension().unwrap_or_default().to_string_lossy()) == Some(Format::Json);
    is_json && path.metadata().is_ok_and(|file| file.len() == 0)
}

fn is_data(path: &Path) -> bool {
    !NOT_DATA.contains(&path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str())
}

/// `_SUCCESS`, `.crc` files and Office's lock files, but not a partition such as `_day=1`.
pub fn is_bookkeeping(name: &str) -> bool {
    (name.starts_with(['_', '.']) || name.starts_with("~$")) && !name.contains('=') && !matches!(name, "." | "..")
}
