//! One reader for each file format. Each gives a header, and rows in pieces that workers decode side by side.

mod avro;
mod compression;
pub mod content;
pub mod csv;
mod encoding;
pub mod excel;
pub mod file;
pub mod ipc;
pub mod json;
pub mod parquet;
mod recognise;
mod snapshot;
