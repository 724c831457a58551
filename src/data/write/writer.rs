//! A table into Parquet, CSV or JSON Lines, by the file's extension. Workers encode; one thread writes.

use std::io::Write;
use std::path::Path;

use arrow_array::{ArrayRef, RecordBatch};
use arrow_schema::{DataType, SchemaRef};

use super::atomic::AtomicFile;
use super::layout::convert;
use super::parquet::{ParquetWriter, longest_in_small_dictionary};
use super::quoting::{NeedsQuotes, Quoting};
use super::spell::TextStyle;
use crate::data::Format;
use crate::diagnostics::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OutputFormat {
    Parquet,
    /// Delimited text, with the delimiter to use unless the contract pins another.
    Csv(u8),
    JsonLines,
    JsonArray,
}

impl OutputFormat {
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match Format::named(&extension) {
            Some(Format::Parquet) => Ok(OutputFormat::Parquet),
            Some(Format::Csv) => Ok(OutputFormat::Csv(b',')),
            Some(Format::Tsv) => Ok(OutputFormat::Csv(b'\t')),
            Some(Format::Json) => {
                Ok(if extension == "json" { OutputFormat::JsonArray } else { OutputFormat::JsonLines })
            }
            _ => Err(Error::usage(format!("{}: cvc cannot write this kind of file", path.display()))
                .help("end the name in .parquet, .csv, .tsv, .jsonl or .json")),
        }
    }
}

/// Turns batches into what a [`TableWriter`] writes. The workers share it.
pub struct Encoder {
    name: String,
    pub format: OutputFormat,
    /// The output's columns. Their types matter only to Parquet.
    pub schema: SchemaRef,
    pub style: TextStyle,
}

pub struct Encoded {
    rows: u64,
    body: Body,
}

enum Body {
    Columns(Vec<ArrayRef>),
    Bytes(Vec<u8>),
}

enum Sink {
    Parquet(Box<ParquetWriter>),
    Text(AtomicFile),
}

pub struct TableWriter {
    name: String,
    format: OutputFormat,
    sink: Sink,
    /// What follows the last row.
    ending: Vec<u8>,
    pub rows: u64,
}

impl Encoder {
    /// `batch` has the schema's columns, in any layout that converts to it.
    pub fn encode(&self, batch: &RecordBatch) -> Result<Encoded> {
        let body = match self.format {
            OutputFormat::Parquet => {
                let arrays = batch.columns().iter().zip(self.schema.fields()).map(|(array, field)| {
                    let unfit = |_| {
                        Error::output(format!(
                            "{}: no one Parquet type holds every value of `{}`",
                            self.name,
                            field.name()
                        ))
                        .help("write .jsonl or .csv instead")
                    };
                    if *field.data_type() == DataType::Utf8 && longest_in_small_dictionary(array).is_some() {
                        return Ok(array.clone());
                    }
                    convert(array, field.data_type()).map_err(unfit)
                });
                Body::Columns(arrays.collect::<Result<_>>()?)
            }
            OutputFormat::Csv(delimiter) => {
                let text = self.style.csv(&Quoting::new(&self.style.csv, delimiter), batch);
                Body::Bytes(self.bytes(text.map_err(|NeedsQuotes| self.needs_quotes())?)?)
            }
            OutputFormat::JsonLines => Body::Bytes(self.style.json_lines(batch).into_bytes()),
            OutputFormat::JsonArray => Body::Bytes(
                self.style.json_lines(batch).lines().flat_map(|line| [",\n", line]).collect::<String>().into_bytes(),
            ),
        };
        Ok(Encoded { rows: batch.num_rows() as u64, body })
    }

    fn needs_quotes(&self) -> Error {
        Error::output(format!("{}: a value cannot be written without quotes, which `csv.quote` rules out", self.name))
            .help("write .parquet or .jsonl instead")
    }

    fn bytes(&self, text: String) -> Result<Vec<u8>> {
        match self.style.csv.encoding.as_deref() {
            None | Some("utf-8") => Ok(text.into_bytes()),
            Some("utf-16le") => Ok(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            Some("utf-16be") => Ok(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            Some(label) => {
                match encoding_rs::Encoding::for_label(label.as_bytes()).map(|encoding| encoding.encode(&text)) {
                    Some((bytes, _, false)) => Ok(bytes.into_owned()),
                    _ => Err(Error::output(format!(
                        "{}: a value cannot be written in {label}, which the contract pins",
                        self.name
                    ))
                    .help("write .parquet or .jsonl instead")),
                }
            }
        }
    }
}

impl TableWriter {
    pub fn create(path: &Path, schema: SchemaRef, style: TextStyle, threads: usize) -> Result<(Encoder, TableWriter)> {
        let (name, format, mut file) = (path.display().to_string(), OutputFormat::of(path)?, AtomicFile::create(path)?);
        let encoder = Encoder { name: name.clone(), format, schema, style };
        let preamble = match format {
            OutputFormat::Csv(delimiter) => {
                let TextStyle { csv, .. } = &encoder.style;
                let mark = if csv.encoding.as_ref().is_some_and(|label| label.starts_with("utf-16")) {
                    "\u{feff}"
                } else {
                    ""
                };
                let mut text = mark.to_owned() + &"\n".repeat(csv.skip_rows.unwrap_or(0).min(1 << 20) as usize);
                if encoder.style.needs_header(encoder.schema.fields()) {
                    let names = encoder.schema.fields().iter().map(|field| {
                        Some(field.name().as_str())
                            .filter(|name| !name.is_empty() || csv.quote_character().is_some())
                            .map(Into::into)
                    });
                    let written = encoder.style.csv_line(&Quoting::new(csv, delimiter), names, &mut text);
                    written.map_err(|NeedsQuotes| encoder.needs_quotes())?;
                }
                encoder.bytes(text)?
            }
            OutputFormat::JsonArray => b"[".to_vec(),
            OutputFormat::Parquet | OutputFormat::JsonLines => Vec::new(),
        };
        let ending = match (format, encoder.style.csv.skip_footer) {
            // Whoever reads the file under the contract skips that many lines, so they must not be rows.
            (OutputFormat::Csv(_), Some(lines @ 1..)) => {
                encoder.bytes("\n".repeat(lines.min(1 << 20) as usize - 1) + "End of data\n")?
            }
            (OutputFormat::JsonArray, _) => b"\n]\n".to_vec(),
            _ => Vec::new(),
        };
        file.write_all(&preamble).map_err(|cause| Error::cannot_write(&name, cause))?;
        let sink = if format == OutputFormat::Parquet {
            Sink::Parquet(Box::new(
                ParquetWriter::new(file, encoder.schema.clone(), threads)
                    .map_err(|cause| Error::cannot_write(&name, cause))?,
            ))
        } else {
            Sink::Text(file)
        };
        Ok((encoder, TableWriter { name, format, sink, ending, rows: 0 }))
    }

    pub fn write(&mut self, Encoded { rows, body }: Encoded) -> Result<()> {
        let failed = |cause: &dyn std::fmt::Display| Error::cannot_write(&self.name, cause);
        match (&mut self.sink, body) {
            (Sink::Parquet(writer), Body::Columns(columns)) => writer.write(columns).map_err(|cause| failed(&cause))?,
            (Sink::Text(file), Body::Bytes(bytes)) => {
                let first_comma = usize::from(self.format == OutputFormat::JsonArray && self.rows == 0 && rows > 0);
                file.write_all(&bytes[first_comma..]).map_err(|cause| failed(&cause))?
            }
            _ => return Err(Error::internal("internal error: rows were encoded for another file")),
        }
        self.rows += rows;
        Ok(())
    }

    /// Ends the file, which is then on disk and still under its temporary name.
    pub fn finish(self) -> Result<AtomicFile> {
        let failed = |cause: &dyn std::fmt::Display| Error::cannot_write(&self.name, cause);
        let mut file = match self.sink {
            Sink::Parquet(writer) => writer.finish().map_err(|cause| failed(&cause))?,
            Sink::Text(file) => file,
        };
        file.write_all(&self.ending).map_err(|cause| failed(&cause))?;
        file.sync().map(|()| file)
    }
}
