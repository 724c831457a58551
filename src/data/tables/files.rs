//! Inputs on this machine: files, globs, folders and standard input.

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::inputs::{DataInput, Inputs};
use super::table_format::{TableFormat, is_iceberg_metadata};
use crate::data::storage::blob::{Input, LocalFile, Spooled};
use crate::data::storage::disk;
use crate::data::storage::names::{WILDCARDS, is_bookkeeping};
use crate::data::storage::store::Store;
use crate::diagnostics::error::{Error, Result};

impl Inputs {
    /// Adds what a path, a glob or `-` stands for.
    pub fn add(&mut self, argument: &Path) -> Result<()> {
        let text = argument.to_string_lossy();
        if text == "-" {
            return self.add_standard_input();
        }
        // A name that exists is never a glob, whatever brackets it has.
        if argument.symlink_metadata().is_err() && text.contains(WILDCARDS) {
            return self.add_glob(&text);
        }
        if argument.is_dir() {
            self.add_folder(argument, &text)
        } else if is_iceberg_metadata(&text) {
            self.add_lakehouse(TableFormat::Iceberg, Store::Disk, &text)
        } else {
            let input = open(argument)?;
            self.add_file(argument, input, &text)
        }
    }

    fn add_standard_input(&mut self) -> Result<()> {
        if self.seen.insert("-".into()) {
            let blob =
                Spooled::of_pipe(io::stdin().lock()).map_err(|cause| Error::cannot_read("standard input", &cause))?;
            self.files.push(DataInput::plain(Input { name: "<stdin>".into(), blob: Arc::new(blob) }));
        }
        Ok(())
    }

    fn add_glob(&mut self, glob: &str) -> Result<()> {
        let mut found = false;
        for path in disk::matches(glob)? {
            if path.is_dir() {
                self.add_folder(&path, glob)?;
                found = true;
            } else {
                found |= self.add_unless_empty(&path, glob)?;
            }
        }
        if found {
            return Ok(());
        }
        Err(Error::storage(format!("{glob}: no file matches")).help("check the pattern and the working directory"))
    }

    fn add_folder(&mut self, folder: &Path, argument: &str) -> Result<()> {
        if let Some(format) = table_format_of(folder) {
            return self.add_lakehouse(format, Store::Disk, &folder.to_string_lossy());
        }
        if self.add_files_below(folder, argument, &mut HashSet::new())? {
            return Ok(());
        }
        Err(Error::storage(format!("{}: no data file is in this folder", folder.display()))
            .help("names that start with `_` or `.` are left out"))
    }

    /// Returns whether there is any. `entered` keeps links from leading into a folder twice.
    fn add_files_below(&mut self, folder: &Path, argument: &str, entered: &mut HashSet<PathBuf>) -> Result<bool> {
        if !entered.insert(disk::real_path(folder)?) {
            return Ok(false);
        }
        self.refuse_table_at(folder)?;
        let mut found = false;
        for path in disk::entries(folder)?.into_iter().filter(|path| !is_bookkeeping(&disk::file_name(path))) {
            let metadata = path.metadata().map_err(|cause| Error::cannot_read(path.display(), &cause))?;
            if metadata.is_dir() {
                found |= self.add_files_below(&path, argument, entered)?;
            } else if !metadata.is_file() {
                self.warnings.push(format!("{} is not data, and was not read", path.display()));
            } else if self.is_data(&path.to_string_lossy()) {
                found |= self.add_unless_empty(&path, argument)?;
            }
        }
        Ok(found)
    }

    fn add_unless_empty(&mut self, path: &Path, argument: &str) -> Result<bool> {
        let input = open(path)?;
        if self.is_empty_part(&input) {
            return Ok(false);
        }
        self.add_file(path, input, argument).map(|()| true)
    }

    fn add_file(&mut self, path: &Path, input: Input, argument: &str) -> Result<()> {
        if path.is_file() {
            let real = disk::real_path(path)?;
            if real.extension().is_some_and(|extension| extension == "parquet" || extension == "avro") {
                real.ancestors().skip(1).try_for_each(|folder| self.refuse_table_at(folder))?;
            }
            if !self.seen.insert(real) {
                return Ok(());
            }
        }
        self.files.push(DataInput { path: Some(path.into()), ..DataInput::new(input, argument) });
        Ok(())
    }

    fn refuse_table_at(&mut self, folder: &Path) -> Result<()> {
        if !self.plain_folders.insert(folder.into()) {
            return Ok(());
        }
        table_format_of(folder).map_or(Ok(()), |format| Err(format.refusal(folder.display())))
    }
}

/// A named pipe or a device can be read only once, so it is copied.
fn open(path: &Path) -> Result<Input> {
    let name = path.display().to_string();
    let unreadable = |cause: io::Error| Error::cannot_read(path.display(), &cause);
    Ok(if path.metadata().map_err(unreadable)?.is_file() {
        Input { name, blob: Arc::new(LocalFile::new(path).map_err(unreadable)?) }
    } else {
        Input { name, blob: Arc::new(std::fs::File::open(path).and_then(Spooled::of_pipe).map_err(unreadable)?) }
    })
}

/// The format of the lakehouse table whose top folder this is.
fn table_format_of(folder: &Path) -> Option<TableFormat> {
    TableFormat::ALL.into_iter().find(|format| {
        let log = folder.join(format.log_folder());
        let has_log_file = || {
            let mut entries = std::fs::read_dir(&log).into_iter().flatten().flatten();
            entries.any(|entry| format.is_log_file(&entry.file_name().to_string_lossy()))
        };
        log.is_dir() && (*format != TableFormat::Iceberg || has_log_file())
    })
}
