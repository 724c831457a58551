//! The file formats that cvc reads, and their names.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Parquet,
    Csv,
    Tsv,
    /// JSON Lines or a JSON array; the content tells which.
    Json,
    Ipc,
    Avro,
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
            "avro" => Format::Avro,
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
            Format::Avro => "avro",
            Format::Excel => "excel",
        }
    }

    /// Whether it is rows of cells under a header, to which `csv:` applies.
    pub fn is_delimited(self) -> bool {
        matches!(self, Format::Csv | Format::Tsv | Format::Excel)
    }

    /// Whether its columns have a stored type.
    pub fn is_typed(self) -> bool {
        matches!(self, Format::Parquet | Format::Ipc | Format::Avro)
    }
}
