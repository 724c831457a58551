//! What kind of file this is: by its content first, and then by its name.

use std::io::{self, Read};
use std::sync::Arc;

use crate::data::storage::blob::{Blob, Input, Spooled};
use crate::diagnostics::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Parquet,
    Csv,
    Tsv,
    /// JSON Lines or a JSON array; the content tells which.
    Json,
    Ipc,
    Excel,
}

impl Format {
    /// By an extension, or by a value of `--input-format`.
    pub fn named(name: &str) -> Option<Format> {
        Some(match name.to_ascii_lowercase().as_str() {
            "parquet" | "pq" | "parq" => Format::Parquet,
            "csv" => Format::Csv,
            "tsv" | "tab" => Format::Tsv,
            "json" | "jsonl" | "ndjson" => Format::Json,
            "ipc" | "arrow" | "arrows" | "feather" => Format::Ipc,
            "excel" | "xlsx" | "xlsm" | "xlsb" | "xls" | "ods" => Format::Excel,
            _ => return None,
        })
    }

    pub fn name(self) -> &'static str {
        match self {
            Format::Parquet => "parquet",
            Format::Csv => "csv",
            Format::Tsv => "tsv",
            Format::Json => "json",
            Format::Ipc => "ipc",
            Format::Excel => "excel",
        }
    }

    /// Whether its columns have a stored type.
    pub fn is_typed(self) -> bool {
        matches!(self, Format::Parquet | Format::Ipc)
    }
}

#[derive(Clone, Copy)]
enum Compression {
    Gzip,
    Zstd,
}

/// A file's bytes, decompressed.
#[derive(Clone)]
pub struct Content {
    pub name: String,
    blob: Arc<dyn Blob>,
    compression: Option<Compression>,
    /// Its start: all of it, if shorter than [`HEAD_BYTES`].
    pub head: Arc<[u8]>,
}

pub const HEAD_BYTES: usize = 4096;

impl Content {
    pub fn new(input: &Input) -> Result<Self> {
        let Input { name, blob } = input.clone();
        let head = blob
            .read_range(0..blob.size().min(HEAD_BYTES as u64))
            .map_err(|cause| Error::cannot_read(&name, &cause))?;
        let compression = match *head {
            [0x1f, 0x8b, ..] => Some(Compression::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Compression::Zstd),
            _ => None,
        };
        let mut content = Content { name, blob, compression, head: (*head).into() };
        if compression.is_some() {
            let mut head = Vec::new();
            content
                .stream()?
                .take(HEAD_BYTES as u64)
                .read_to_end(&mut head)
                .map_err(|cause| content.unreadable(&cause))?;
            content.head = head.into();
        }
        Ok(content)
    }

    pub fn compression(&self) -> Option<&'static str> {
        self.compression.map(|compression| if matches!(compression, Compression::Gzip) { "gzip" } else { "zstd" })
    }

    pub fn unreadable(&self, cause: &io::Error) -> Error {
        match self.compression() {
            Some(kind) => Error::data(format!("{}: cannot decompress it as {kind}: {cause}", self.name))
                .help("the file is cut short or damaged; get it again"),
            None => Error::cannot_read(&self.name, cause),
        }
    }

    pub fn stream(&self) -> Result<Box<dyn Read + Send>> {
        let stream = self.blob.stream_from(0).map_err(|cause| Error::cannot_read(&self.name, &cause))?;
        Ok(match self.compression {
            None => stream,
            Some(Compression::Gzip) => Box::new(flate2::read::MultiGzDecoder::new(stream)),
            Some(Compression::Zstd) => Box::new(zstd::Decoder::new(stream).map_err(|cause| self.unreadable(&cause))?),
        })
    }

    /// The size of what [`Self::stream`] gives, where that is known.
    pub fn size(&self) -> Option<u64> {
        self.compression.is_none().then(|| self.blob.size())
    }

    /// For formats that are read by position.
    pub fn seekable(&self) -> Result<Arc<dyn Blob>> {
        match self.compression {
            None => Ok(self.blob.clone()),
            Some(_) => Ok(Arc::new(Spooled::new(self.stream()?).map_err(|cause| self.unreadable(&cause))?)),
        }
    }

    pub fn format(&self, chosen: Option<Format>) -> Result<Format> {
        let wrong = |why: &str| Error::data(format!("{}: {why}", self.name));
        if self.head.is_empty() {
            return Err(
                wrong("the file is empty").help("even data without rows has a header; check the job that wrote it")
            );
        }
        let lower = self.name.to_ascii_lowercase();
        let bare =
            [".gz", ".gzip", ".zst", ".zstd"].iter().find_map(|suffix| lower.strip_suffix(suffix)).unwrap_or(&lower);
        let extension = bare.rsplit_once('.').map_or("", |(_, extension)| extension);
        let binary = match *self.head {
            [b'P', b'A', b'R', b'1', next, ..] if !next.is_ascii_graphic() && !next.is_ascii_whitespace() => {
                Some(Format::Parquet)
            }
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => Some(Format::Ipc),
            [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(Format::Excel),
            _ => None,
        };
        let format = match (chosen, binary, Format::named(extension)) {
            (Some(format), ..) | (_, Some(format), _) | (_, _, Some(format @ (Format::Parquet | Format::Ipc))) => {
                format
            }
            (_, _, Some(Format::Excel)) if extension != "xls" => Format::Excel,
            (_, _, named) if named == Some(Format::Json) || self.looks_like_json() => Format::Json,
            (_, _, Some(Format::Tsv)) => Format::Tsv,
            _ if matches!(extension, "yaml" | "yml") => {
                return Err(
                    wrong("this is YAML, not data").help("the contract comes first: cvc validate CONTRACT DATA")
                );
            }
            _ => Format::Csv,
        };
        let is_text = matches!(format, Format::Csv | Format::Tsv | Format::Json);
        match self.foreign_kind().or(binary.map(|_| "a binary file")).filter(|_| is_text) {
            Some(kind) => Err(wrong(&format!("this is {kind}, not {}", format.name().to_uppercase()))
                .help("cvc reads Parquet, CSV, TSV, JSON, Arrow IPC and Excel, plain or with gzip or zstd")),
            None => Ok(format),
        }
    }

    fn text_head(&self) -> String {
        let encoding = super::csv::wide_encoding(&self.head).unwrap_or(encoding_rs::UTF_8);
        encoding.decode(&self.head).0.trim_start().to_owned()
    }

    fn looks_like_json(&self) -> bool {
        let start: String = self.text_head().chars().filter(|c| !c.is_whitespace()).take(3).collect();
        start.starts_with("{\"") || start.starts_with("{}") || start.starts_with("[{") || start == "[]"
    }

    fn foreign_kind(&self) -> Option<&'static str> {
        const MAGIC: &[(&[u8], &str)] = &[
            (b"Obj\x01", "an Avro file"),
            (b"ORC\n", "an ORC file"),
            (b"BZh91", "a bzip2 file"),
            (b"\xfd7zXZ", "an xz file"),
            (b"%PDF", "a PDF"),
            (b"SQLite format 3", "a SQLite database"),
            (b"version https://git-lfs", "a Git LFS pointer"),
        ];
        let text = self.text_head().to_lowercase();
        let markup = ["<!doctype", "<html", "<?xml"].iter().any(|start| text.starts_with(start));
        let controls = text.chars().filter(|c| matches!(c, '\0' | '\x02'..='\x08' | '\x0e'..='\x1a')).count();
        let known = MAGIC.iter().find(|(magic, _)| self.head.starts_with(magic)).map(|known| known.1);
        known
            .or(markup.then_some("HTML or XML"))
            .or((controls > 3 && controls * 25 > text.len()).then_some("a binary file"))
    }
}
