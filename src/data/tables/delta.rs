//! Delta Lake. The kernel replays the log and reads deletion vectors; it reads no data file, and no statistics.

use std::sync::Arc;

use arrow_array::ArrayRef;
use delta_kernel::engine::arrow_conversion::TryFromKernel;
use delta_kernel::scan::StatsOptions;
use delta_kernel::scan::state::ScanFile;
use delta_kernel::schema::{DataType, StructField};
use delta_kernel::table_features::ColumnMappingMode;
use delta_kernel::{Engine, KernelError, KernelResult, SnapshotRef};
use delta_kernel_default_engine::DefaultEngineBuilder;
use delta_kernel_default_engine::executor::tokio::TokioMultiThreadExecutor;
use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::prefix::PrefixStore;
use percent_encoding::percent_decode_str;
use url::Url;

use super::inputs::DataInput;
use super::snapshot::{Deletes, FilePartition, LoadDeletes, Matching, Snapshot, TableColumn, file_elsewhere};
use super::source::TableSource;
use crate::data::storage::store::Store;
use crate::data::storage::{disk, remote};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::panics;

pub struct DeltaTable {
    pub store: Store,
    /// The path of its top folder.
    pub folder: String,
    /// The latest, if none is given.
    pub version: Option<u64>,
}

/// A table's log, with what it takes to read it.
struct Log {
    name: String,
    /// What the paths in the log are relative to.
    root: Url,
    /// The same folder, as the kernel's own store knows it.
    root_in_store: Url,
    engine: Box<dyn Engine>,
}

impl TableSource for DeltaTable {
    fn into_parts(self) -> Result<Vec<DataInput>> {
        let log = Arc::new(self.log()?);
        let snapshot = log.snapshot(self.version)?;
        let mut files = log.read(|engine| live_files(&snapshot, engine))?;
        let table = Arc::new(log.read(|_| describe(&snapshot))?);
        if files.is_empty() {
            return Ok(vec![table.empty_part(log.name.clone())?]);
        }
        files.sort_by(|left, right| left.path.cmp(&right.path));
        // A writer that adds a file again must remove it as it was, or its rows would count twice.
        if let Some([file, _]) = files.array_windows().find(|[one, next]| one.path == next.path) {
            return Err(log.failed(&KernelError::generic(format!("the file {} is in it twice", file.path))));
        }
        let part = |file: ScanFile| {
            let input = self.store.open(&self.path_of(&log, &file.path)?, u64::try_from(file.size).ok());
            let input =
                input.map_err(|error| error.help("the table's log names this file; was it vacuumed or moved?"))?;
            let constants = log.read(|_| partition_values(&snapshot, &file))?;
            Ok(table.part(&self.store, input, FilePartition::new(constants), deletes(&log, file)))
        };
        files.into_iter().map(part).collect()
    }
}

impl DeltaTable {
    fn log(&self) -> Result<Log> {
        let name = self.store.name(&self.folder).trim_end_matches('/').to_owned();
        let (root, mut objects): (_, Arc<dyn ObjectStore>) = match &self.store {
            Store::Disk => {
                let root = Url::from_directory_path(disk::real_path(self.folder.as_ref())?).ok();
                (root, Arc::new(LocalFileSystem::new()))
            }
            Store::Bucket(bucket) => {
                let root = Url::parse(&bucket.url("")).ok().and_then(|mut url| {
                    url.path_segments_mut().ok()?.pop_if_empty().extend(self.folder.split('/'));
                    Some(url)
                });
                (root, bucket.object_store())
            }
        };
        let root = root.ok_or_else(|| Error::usage(format!("{name}: this path cannot be written as a URL")))?;
        let mut root_in_store = root.clone();
        // The kernel decodes the paths that it lists twice, so it must not see a folder such as `feature%2Fx`.
        if root.path().contains("%25") {
            let folder = Path::from_url_path(root.path()).map_err(|cause| Error::usage(format!("{name}: {cause}")))?;
            objects = Arc::new(PrefixStore::new(objects, folder));
            root_in_store.set_path("/");
        }
        let executor = TokioMultiThreadExecutor::new(remote::runtime()?.handle().clone());
        let engine = DefaultEngineBuilder::new(objects).with_task_executor(Arc::new(executor)).build();
        Ok(Log { name, root, root_in_store, engine: Box::new(engine) })
    }

    /// The log names a file by a URI, which is usually relative to the table.
    fn path_of(&self, log: &Log, uri: &str) -> Result<String> {
        let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let url = log.root.join(uri).map_err(|cause| log.failed(&cause.into()))?;
        let (location, root) = (decoded(url.as_str()), decoded(log.root.as_str()));
        match location.strip_prefix(&root) {
            Some(below) if self.folder.is_empty() => Ok(below.into()),
            Some(below) => Ok(format!("{}/{below}", self.folder.trim_end_matches('/'))),
            None => self.store.path_of(&location).map(String::from).ok_or_else(|| file_elsewhere(&log.name, &location)),
        }
    }
}

impl Log {
    fn snapshot(&self, version: Option<u64>) -> Result<SnapshotRef> {
        let builder = || delta_kernel::Snapshot::builder_for(self.root_in_store.as_str());
        let latest = || self.read(|engine| builder().build(engine));
        let Some(version) = version else { return latest() };
        // Asked for a version that is yet to come, the kernel reports a gap in the log.
        self.read(|engine| builder().at_version(version).build(engine)).map_err(|error| match latest() {
            Ok(latest) if latest.version() < version => {
                Error::usage(format!("{}: this Delta table has no version {version}", self.name))
                    .help(format!("its latest is {}", latest.version()))
            }
            _ => error,
        })
    }

    fn read<T>(&self, call: impl FnOnce(&dyn Engine) -> KernelResult<T>) -> Result<T> {
        let answer =
            panics::catch(|| call(self.engine.as_ref())).unwrap_or_else(|cause| Err(KernelError::generic(cause)));
        answer.map_err(|cause| self.failed(&cause))
    }

    fn failed(&self, cause: &KernelError) -> Error {
        let refusal = |cause: &dyn std::fmt::Display| format!("{}: cannot read this Delta table: {cause}", self.name);
        match cause {
            KernelError::Backtraced { source, .. } => self.failed(source),
            KernelError::ObjectStore(cause) => Error::storage(refusal(&remote::explained(cause))),
            KernelError::Parquet(cause) => Error::data(refusal(&remote::explained(cause))),
            KernelError::Unsupported(feature) => Error::data(refusal(feature))
                .help("export the current snapshot and check that, or use `--engine spark`"),
            KernelError::Generic(cause) => Error::data(refusal(cause)).help(LOG_HELP),
            other => Error::data(refusal(other)).help(LOG_HELP),
        }
    }
}

const LOG_HELP: &str = "check that _delta_log is whole, and that it still holds the version that was asked for";

fn live_files(snapshot: &SnapshotRef, engine: &dyn Engine) -> KernelResult<Vec<ScanFile>> {
    let scan = snapshot.clone().scan_builder().with_stats(StatsOptions::none()).without_row_transforms().build()?;
    let mut files = Vec::new();
    for page in scan.scan_metadata(engine)? {
        files = page?.visit_scan_files(files, Vec::push)?;
    }
    Ok(files)
}

fn describe(snapshot: &SnapshotRef) -> KernelResult<Snapshot> {
    let configuration = snapshot.table_configuration();
    let mode = configuration.column_mapping_mode();
    Ok(Snapshot {
        description: format!("Delta table, version {}", snapshot.version()),
        columns: snapshot.schema().fields().map(|field| column(field, mode)).collect::<KernelResult<_>>()?,
        matching: if mode == ColumnMappingMode::Id { Matching::Id } else { Matching::Name },
        partitioned_by: configuration.metadata().partition_columns().to_vec(),
    })
}

fn column(field: &StructField, mode: ColumnMappingMode) -> KernelResult<TableColumn> {
    let stored_names = if mode == ColumnMappingMode::Id { Vec::new() } else { vec![field.physical_name(mode).into()] };
    Ok(TableColumn { id: field.column_mapping_id(), stored_names, ..of_type(field.name(), field.data_type(), mode)? })
}

fn of_type(name: &str, data_type: &DataType, mode: ColumnMappingMode) -> KernelResult<TableColumn> {
    let inner = |data_type: &DataType| of_type(name, data_type, mode);
    Ok(match data_type {
        DataType::Primitive(_) => TableColumn::new(name, arrow_schema::DataType::try_from_kernel(data_type)?),
        DataType::Array(array) => TableColumn::list(name, inner(array.element_type())?),
        DataType::Map(map) => TableColumn::map(name, inner(map.key_type())?, inner(map.value_type())?),
        DataType::Struct(fields) => {
            TableColumn::structure(name, fields.fields().map(|field| column(field, mode)).collect::<KernelResult<_>>()?)
        }
        _ => return Err(KernelError::unsupported(format!("cvc cannot read the column `{name}`, which is a variant"))),
    })
}

/// For each column, its value in this file if it is a partition column. The log has these as text.
fn partition_values(snapshot: &SnapshotRef, file: &ScanFile) -> KernelResult<Vec<Option<ArrayRef>>> {
    let configuration = snapshot.table_configuration();
    let value = |field: &StructField| {
        let is_partition = configuration.metadata().partition_columns().contains(field.name());
        let (true, DataType::Primitive(primitive)) = (is_partition, field.data_type()) else { return Ok(None) };
        let text = file.partition_values.get(field.physical_name(configuration.column_mapping_mode()));
        // The kernel's own error would quote the value, which may be sensitive.
        let invalid = |_| KernelError::generic(format!("a partition's `{}` is not of type {primitive}", field.name()));
        primitive.parse_scalar(text.map_or("", String::as_str)).map_err(invalid)?.to_array(1).map(Some)
    };
    snapshot.schema().fields().map(value).collect()
}

fn deletes(log: &Arc<Log>, file: ScanFile) -> Option<LoadDeletes> {
    let (log, vector) = (log.clone(), file.dv_info);
    if !vector.has_vector() {
        return None;
    }
    Some(Box::new(move || {
        log.read(|engine| {
            let positions = vector.get_row_indexes(engine, &log.root_in_store)?.unwrap_or_default();
            if vector.cardinality()? != Some(positions.len() as u64) {
                return Err(KernelError::generic("a deletion vector does not hold the number of rows that it claims"));
            }
            Ok(Deletes { positions, keys: Vec::new() })
        })
    }))
}
