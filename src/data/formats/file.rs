//! One opened file, whatever its format.

use arrow_array::ArrayRef;
use arrow_schema::{DataType, Schema};

use super::avro::AvroFile;
use super::content::Content;
use super::csv::CsvFile;
use super::excel;
use super::ipc::IpcFile;
use super::json::JsonFile;
use super::parquet::ParquetFile;
use super::recognise::format_of;
use super::snapshot::SnapshotReader;
use crate::contract::{CsvOptions, Table};
use crate::data::binding::CastsTo;
use crate::data::format::Format;
use crate::data::grid::Grid;
use crate::data::tables::inputs::DataInput;
use crate::diagnostics::error::{Error, Result};

#[derive(Debug, Clone, Default)]
pub struct ReadOptions {
    pub format: Option<Format>,
    pub sheet: Option<String>,
    /// The contract's `csv:`, under any flags.
    pub csv: CsvOptions,
    /// Cast each cell of a typed file whose stored type is not the declared one.
    pub coerce: bool,
    /// The header must name every column. JSON has none, so this costs a first pass over the file.
    pub whole_header: bool,
    /// The contract's only column holds fractions, so in a file of one column `1,5` is likely a number.
    pub lone_fraction: bool,
    /// The path of each column that is declared binary, with a point after each struct around it.
    /// In any other column, Parquet's UUID and ENUM are read as text.
    pub binaries: Vec<String>,
    /// The names of the columns that are declared as text, in which a quoted `"NA"` may be just that.
    pub text_columns: Vec<String>,
    /// The names that a file without a header gives its columns, in order. If empty, they are the expected names.
    pub column_order: Vec<String>,
    /// The threads that may decode one piece together, if a file has too few pieces to go round.
    pub threads: usize,
}

impl ReadOptions {
    /// These options for the files of `table`, with its `csv:` under any flags.
    pub fn for_table(&self, table: &Table) -> ReadOptions {
        let column_order = table.columns.iter().map(|column| column.data_name().to_owned()).collect();
        ReadOptions { csv: self.csv.clone().or(table.csv.clone()), column_order, ..self.clone() }
    }
}

pub type HeaderColumn = crate::data::binding::HeaderColumn<DataType>;

/// Rows as the file has them.
#[expect(clippy::large_enum_variant, reason = "there is one for thousands of rows, so its size does not matter")]
pub enum RawBatch {
    Text(Grid),
    /// Rows of a typed file, with an array for each column of the header that was asked for.
    Stored {
        rows: usize,
        arrays: Vec<Option<ArrayRef>>,
    },
}

impl RawBatch {
    pub fn rows(&self) -> usize {
        match self {
            RawBatch::Text(grid) => grid.rows(),
            RawBatch::Stored { rows, .. } => *rows,
        }
    }

    pub fn grid(&self) -> Option<&Grid> {
        if let RawBatch::Text(grid) = self { Some(grid) } else { None }
    }
}

/// A run of rows. Making one is cheap; the decoding happens as it is iterated, on any thread.
/// A file always divides into the same pieces and batches.
pub struct Piece {
    pub batches: Box<dyn Iterator<Item = Result<RawBatch>> + Send>,
    /// Its share of the file, from 0 to 1, where that is known.
    pub share: Option<f64>,
}

pub type Pieces = Box<dyn Iterator<Item = Result<Piece>> + Send>;

enum Body {
    Csv(CsvFile),
    Json(JsonFile),
    Parquet(ParquetFile),
    Snapshot(SnapshotReader),
    Ipc(IpcFile),
    Avro(AvroFile),
}

pub struct DataFile {
    pub name: String,
    pub format: Format,
    /// The file's own columns, and then its partitions.
    pub header: Vec<HeaderColumn>,
    /// What was worked out about it, for the report.
    pub detected: Vec<String>,
    body: Body,
}

impl DataFile {
    /// `expected` are the names that the header is likely to have, which help to find it.
    pub fn open(input: &DataInput, expected: &[&str], options: &ReadOptions) -> Result<Self> {
        let name = &input.input.name;
        let opened = crate::diagnostics::panics::catch(|| Self::open_unguarded(input, expected, options));
        opened.unwrap_or_else(|cause| Err(reader_failed(name, &cause)))
    }

    fn open_unguarded(input: &DataInput, expected: &[&str], options: &ReadOptions) -> Result<Self> {
        let content = Content::new(&input.input)?;
        let chosen = if input.snapshot.is_some() { Some(Format::Parquet) } else { options.format };
        let format = format_of(&content, chosen, options.csv.has_header())?;
        let mut detected = content.packing();
        let is_by_position = format.is_delimited() && !options.csv.has_header() && !options.column_order.is_empty();
        let mut own: Vec<&str> =
            if is_by_position { options.column_order.iter().map(String::as_str).collect() } else { expected.to_vec() };
        own.retain(|name| input.partitions.iter().all(|partition| partition.key != *name));
        let body = match format {
            Format::Csv | Format::Tsv => Body::Csv(CsvFile::open(content, format, &own, options, &mut detected)?),
            Format::Excel => Body::Csv(excel::open(&content, &own, options, &mut detected)?),
            Format::Json => Body::Json(JsonFile::open(content, &own, options.whole_header, &mut detected)?),
            Format::Parquet if let Some(snapshot) = &input.snapshot => {
                detected.push(snapshot.table.description.clone());
                Body::Snapshot(SnapshotReader::open(&content, snapshot.clone(), options.threads)?)
            }
            Format::Avro => Body::Avro(AvroFile::open(content)?),
            Format::Parquet => Body::Parquet(ParquetFile::open(&content, &options.binaries, options.threads)?),
            Format::Ipc => Body::Ipc(IpcFile::open(&content)?),
        };
        let of_names = |names: &[String]| names.iter().map(|name| HeaderColumn::new(name.clone(), None)).collect();
        let of_schema = |schema: &Schema| {
            schema
                .fields()
                .iter()
                .map(|field| HeaderColumn {
                    casts_to: CastsTo::marked_on(field),
                    ..HeaderColumn::new(field.name().clone(), Some(field.data_type().clone()))
                })
                .collect()
        };
        let mut header: Vec<HeaderColumn> = match &body {
            Body::Csv(file) => of_names(file.names()),
            Body::Json(file) => of_names(&file.names),
            Body::Parquet(file) => of_schema(&file.schema),
            Body::Snapshot(file) => of_schema(&file.schema),
            Body::Avro(file) => of_schema(&file.schema),
            Body::Ipc(file) => of_schema(&file.schema),
        };
        // The folder nearest to the file wins.
        let own_columns = header.len();
        for partition in input
            .partitions
            .iter()
            .rev()
            .filter(|partition| !partition.outer || expected.contains(&partition.key.as_str()))
        {
            if header.iter().all(|column| column.name != partition.key) {
                header.insert(
                    own_columns,
                    HeaderColumn {
                        partition: Some(partition.value.clone()),
                        ..HeaderColumn::new(partition.key.clone(), None)
                    },
                );
            }
        }
        detected.extend(header[own_columns..].iter().map(|column| format!("partition column {}", column.name)));
        Ok(DataFile { name: input.input.name.clone(), format, header, detected, body })
    }

    /// Its reader, if it is a CSV file or a worksheet.
    pub fn csv(&self) -> Option<&CsvFile> {
        if let Body::Csv(file) = &self.body { Some(file) } else { None }
    }

    /// Whether `name` is a JSON key that fewer than one record in a hundred has.
    pub fn is_rare_key(&self, name: &str) -> bool {
        matches!(&self.body, Body::Json(file) if file.rare_names.contains(name))
    }

    /// Whether semicolons separate its cells, as they do where numbers have decimal commas.
    pub fn has_semicolons(&self) -> bool {
        self.csv().is_some_and(|file| file.delimiter() == b";")
    }

    /// `wanted` has a flag for each column of the header. The others need not be decoded.
    pub fn pieces(&self, wanted: &[bool]) -> Result<Pieces> {
        match &self.body {
            Body::Csv(file) => file.pieces(),
            Body::Json(file) => file.pieces(wanted),
            Body::Parquet(file) => file.pieces(wanted),
            Body::Snapshot(file) => file.pieces(wanted),
            Body::Avro(file) => file.pieces(),
            Body::Ipc(file) => file.pieces(),
        }
    }

    /// Every batch in turn, on this thread.
    pub fn batches(&self, wanted: &[bool]) -> Result<impl Iterator<Item = Result<RawBatch>> + use<>> {
        Ok(self.pieces(wanted)?.flat_map(|piece| {
            piece.map_or_else(|error| Box::new(std::iter::once(Err(error))) as _, |piece| piece.batches)
        }))
    }
}

pub fn reader_failed(file: &str, cause: &str) -> Error {
    Error::data(format!("{file}: the reader failed on this file: {cause}"))
        .help("the file is probably damaged; write it again")
}

/// Ends an iterator at its first error, and makes a reader's panic such an error.
pub(super) fn guarded<T, F>(file: &str, mut next: F) -> impl Iterator<Item = Result<T>> + Send + use<T, F>
where
    F: FnMut() -> Result<Option<T>> + Send,
{
    let (file, mut failed) = (file.to_owned(), false);
    std::iter::from_fn(move || {
        let item = if failed {
            Ok(None)
        } else {
            crate::diagnostics::panics::catch(&mut next).unwrap_or_else(|cause| Err(reader_failed(&file, &cause)))
        };
        failed |= item.is_err();
        item.transpose()
    })
}
