//! `validate`.

mod avro;
mod bad_input;
mod csv;
mod delta;
mod drift;
mod early_queries;
mod examples;
mod explanations;
mod filter;
mod folders;
mod iceberg;
mod inputs;
mod keys;
mod metrics;
mod outputs;
mod parity;
mod publication;
mod published_values;
mod rules;
mod single_pass;
mod sql;
mod typed;

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;
use serde_json::Value;

use crate::support::{Run, Sandbox, contract};

/// A sandbox with `c.yaml` in it.
fn with_contract(top: &str, columns: &[&str]) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", contract("1.0.0", top, columns));
    sandbox
}

impl Sandbox {
    fn validate(&self, args: &[&str]) -> Run {
        self.cvc(&[&["validate", "c.yaml", "--format", "json"], args].concat())
    }

    /// Writes the file, and validates it.
    fn judge(&self, name: &str, content: impl AsRef<[u8]>) -> Run {
        self.write(name, content).validate(&[name])
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

impl Run {
    /// Each failure case as `column check index value`.
    fn failures(&self) -> Vec<String> {
        let line = |case: &Value| ["column", "check", "index", "failure_case"].map(|key| plain(&case[key])).join(" ");
        self.json()["failure_cases"].as_array().unwrap().iter().map(line).collect()
    }

    #[track_caller]
    fn finds(self, expected: &[&str]) -> Self {
        assert_eq!(self.failures(), expected);
        self
    }

    #[track_caller]
    fn reads(self, rows: u64) -> Self {
        assert_eq!(self.json()["rows"], rows);
        self
    }

    #[track_caller]
    fn ends(self, status: &str) -> Self {
        assert_eq!(self.json()["status"], status, "{}", self.stdout);
        self
    }

    fn lines(&self) -> Vec<u64> {
        self.json()["failure_cases"].as_array().unwrap().iter().filter_map(|case| case["line"].as_u64()).collect()
    }

    #[track_caller]
    fn status_of(&self, check: &str) -> String {
        plain(
            &self.json()["checks"].as_array().unwrap().iter().find(|entry| entry["check"] == check).expect(check)["status"],
        )
    }
}

fn array(array: impl arrow_array::Array + 'static) -> ArrayRef {
    Arc::new(array)
}

fn batch(columns: Vec<(&str, ArrayRef)>) -> RecordBatch {
    RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, array)| (name, array, true))).unwrap()
}

fn parquet_in_groups(batch: &RecordBatch, group_rows: usize) -> Vec<u8> {
    let properties = WriterProperties::builder().set_max_row_group_row_count(Some(group_rows)).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

fn parquet(columns: Vec<(&str, ArrayRef)>) -> Vec<u8> {
    parquet_in_groups(&batch(columns), 1 << 20)
}

fn gzip(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn ipc(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}
