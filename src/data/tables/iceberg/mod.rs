//! Apache Iceberg. The `iceberg` crate parses the metadata and the manifests; the files are read as any others are.

mod deletes;
mod partition;
mod schema;

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use iceberg::spec::{
    DataContentType, DataFile, DataFileFormat, Manifest, ManifestList, SchemaRef, SnapshotRef, TableMetadata,
};

use self::deletes::DeleteIndex;
use super::inputs::DataInput;
use super::snapshot::{Matching, Snapshot, file_elsewhere};
use super::source::TableSource;
use super::table_format::is_iceberg_metadata;
use crate::data::storage::blob::Input;
use crate::data::storage::store::Store;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::panics;

pub struct IcebergTable {
    pub store: Store,
    /// A metadata file, or the table's top folder if that has a version hint.
    pub path: String,
    /// A snapshot's id. The current snapshot, if none is given.
    pub version: Option<u64>,
}

/// Finds the files that the metadata names.
#[derive(Clone)]
struct Files {
    store: Store,
    /// What errors call the table.
    name: String,
    /// Where the metadata says that the table is.
    written_at: String,
    /// Where it was found. A table that has been copied is read from here, and never from where it was.
    found_at: Option<String>,
}

/// A live data or delete file.
struct Entry {
    file: DataFile,
    sequence_number: i64,
    partition_spec: i32,
}

impl TableSource for IcebergTable {
    fn into_parts(self) -> Result<Vec<DataInput>> {
        let name = self.store.name(&self.path);
        panics::catch(|| self.parts()).unwrap_or_else(|cause| Err(unreadable(&name, cause)))
    }
}

impl IcebergTable {
    fn parts(&self) -> Result<Vec<DataInput>> {
        let path = self.metadata_file()?;
        let metadata = self.read_metadata(&path)?;
        let folder = Path::new(&path).parent().filter(|folder| folder.ends_with("metadata"));
        let files = Files {
            store: self.store.clone(),
            name: self.store.name(&self.path),
            written_at: format!("{}/", metadata.location().trim_end_matches('/')),
            found_at: folder.and_then(Path::parent).map(|top| top.to_string_lossy().into_owned()),
        };
        let (snapshot, schema) = self.choose(&metadata, &files)?;
        let sources = metadata.partition_specs_iter().flat_map(|spec| spec.fields());
        let table = Arc::new(Snapshot {
            description: match snapshot {
                Some(snapshot) => format!("Iceberg table, snapshot {}", snapshot.snapshot_id()),
                None => "Iceberg table, no snapshot".into(),
            },
            columns: schema::columns(&schema, &metadata).map_err(|cause| unreadable(&files.name, cause))?,
            matching: Matching::Id,
            partitioned_by: sources
                .filter_map(|field| schema::top_column(&metadata, &schema, field.source_id))
                .collect(),
        });
        let entries = snapshot.map_or(Ok(Vec::new()), |snapshot| files.live_entries(snapshot, &metadata))?;
        let (mut data, deletes): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| entry.file.content_type() == DataContentType::Data);
        if data.is_empty() {
            return Ok(vec![table.empty_part(files.name)?]);
        }
        data.sort_by(|left, right| left.file.file_path().cmp(right.file.file_path()));
        let index = DeleteIndex::new(deletes, &files, &table, &metadata)?;
        let part = |entry: &Entry| {
            let partition =
                partition::of(entry, &table, &schema, &metadata).map_err(|cause| unreadable(&files.name, cause))?;
            Ok(table.part(&self.store, files.open_entry(&entry.file)?, partition, index.deletes_of(entry)))
        };
        data.iter().map(part).collect()
    }

    /// The newest metadata file is never guessed, since a writer that failed to commit leaves one too.
    fn metadata_file(&self) -> Result<String> {
        if is_iceberg_metadata(&self.path) {
            return Ok(self.path.clone());
        }
        let folder = join(&self.path, "metadata");
        let hint = self.store.read(&join(&folder, "version-hint.text")).map_err(|_| {
            let name = self.store.name(&self.path);
            Error::usage(format!("{name}: this Iceberg table has no readable metadata/version-hint.text"))
                .help("name its current *.metadata.json file, which its catalog knows")
        })?;
        let hint = String::from_utf8_lossy(&hint).trim().to_owned();
        let names = match hint.parse::<u64>() {
            Ok(number) => vec![format!("v{number}.metadata.json"), format!("v{number}.gz.metadata.json")],
            Err(_) if is_iceberg_metadata(&hint) => vec![hint.clone()],
            Err(_) => vec![format!("{hint}.metadata.json")],
        };
        let exists = |name: &str| self.store.open(&join(&folder, name), None).is_ok();
        let name = names.iter().find(|name| exists(name)).unwrap_or(&names[0]);
        // A numbered version is committed once its file exists. The hint is written afterwards, and may lag.
        if let Ok(hinted) = hint.parse::<u64>() {
            let named = |number: u64| name.replacen(&hinted.to_string(), &number.to_string(), 1);
            let newer = (hinted..u64::MAX).map(|number| named(number + 1)).take_while(|name| exists(name)).last();
            return Ok(join(&folder, newer.as_ref().unwrap_or(name)));
        }
        Ok(join(&folder, name))
    }

    fn read_metadata(&self, path: &str) -> Result<TableMetadata> {
        let (bytes, name) = (self.store.read(path)?, self.store.name(path));
        let json: Box<dyn Read> = match *bytes {
            [0x1f, 0x8b, ..] => Box::new(flate2::read::GzDecoder::new(&bytes[..])),
            _ => Box::new(&bytes[..]),
        };
        serde_json::from_reader(std::io::BufReader::new(json)).map_err(|cause| unreadable(&name, cause))
    }

    /// The table's current schema is the one that its readers see. An older snapshot is read with its own.
    fn choose<'a>(&self, metadata: &'a TableMetadata, files: &Files) -> Result<(Option<&'a SnapshotRef>, SchemaRef)> {
        let Some(id) = self.version else {
            return Ok((metadata.current_snapshot(), metadata.current_schema().clone()));
        };
        let snapshot = i64::try_from(id).ok().and_then(|id| metadata.snapshot_by_id(id)).ok_or_else(|| {
            Error::usage(format!("{}: this Iceberg table has no snapshot {id}", files.name))
                .help("for Iceberg, --at-version takes a snapshot's id")
        })?;
        Ok((Some(snapshot), snapshot.schema(metadata).map_err(|cause| unreadable(&files.name, cause))?))
    }
}

impl Files {
    fn path_of(&self, location: &str) -> Result<String> {
        match (location.strip_prefix(&self.written_at), &self.found_at) {
            (Some(below), Some(top)) => Ok(join(top, below)),
            _ => self.store.path_of(location).map(String::from).ok_or_else(|| file_elsewhere(&self.name, location)),
        }
    }

    fn open_entry(&self, file: &DataFile) -> Result<Input> {
        if file.key_metadata().is_some_and(|key| !key.is_empty()) {
            return Err(unsupported(&self.name, "encrypted files"));
        }
        if !matches!(file.file_format(), DataFileFormat::Parquet | DataFileFormat::Puffin) {
            return Err(unsupported(&self.name, &format!("files in the format {}", file.file_format())));
        }
        self.store.open(&self.path_of(file.file_path())?, Some(file.file_size_in_bytes()))
    }

    fn live_entries(&self, snapshot: &SnapshotRef, metadata: &TableMetadata) -> Result<Vec<Entry>> {
        let path = self.path_of(snapshot.manifest_list())?;
        let list = ManifestList::parse_with_version(&self.store.read(&path)?, metadata.format_version())
            .map_err(|cause| unreadable(&self.store.name(&path), cause))?;
        let mut entries = Vec::new();
        for manifest in list.entries() {
            let path = self.path_of(&manifest.manifest_path)?;
            let (bytes, name) = (self.store.read(&path)?, self.store.name(&path));
            // Avro that is cut between two blocks still parses.
            if bytes.len() as i64 != manifest.manifest_length {
                return Err(unreadable(&name, "this manifest is not of the length that the snapshot gives it"));
            }
            let parsed = Manifest::parse_avro(&bytes).map_err(|cause| unreadable(&name, cause))?;
            entries.extend(parsed.entries().iter().filter(|entry| entry.is_alive()).map(|entry| Entry {
                file: entry.data_file().clone(),
                // A new entry inherits the number of the commit that added its manifest.
                sequence_number: entry.sequence_number().unwrap_or(manifest.sequence_number),
                partition_spec: manifest.partition_spec_id,
            }));
        }
        let total = snapshot.summary().additional_properties.get("total-data-files").and_then(|text| text.parse().ok());
        let found = entries.iter().filter(|entry| entry.file.content_type() == DataContentType::Data).count();
        match total {
            Some(total) if found < total => {
                Err(unreadable(&self.name, format!("its manifests list {found} of its {total} data files")))
            }
            _ => Ok(entries),
        }
    }
}

fn join(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{}/{name}", folder.trim_end_matches('/')) }
}

fn unreadable(name: &str, cause: impl std::fmt::Display) -> Error {
    let cause = cause.to_string();
    Error::data(format!("{name}: cannot read this Iceberg table: {}", cause.lines().next().unwrap_or_default()))
        .help("check that its metadata is whole; or export the current snapshot and check that")
}

fn unsupported(name: &str, what: &str) -> Error {
    Error::data(format!("{name}: this Iceberg table has {what}, which cvc cannot read"))
        .help("compact the table, export its current snapshot, or use `--engine spark`")
}
