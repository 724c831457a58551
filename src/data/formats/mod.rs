//! One reader for each file format. Each gives a header, and rows in pieces that workers decode side by side.

pub mod csv;
pub mod excel;
pub mod file;
pub mod format;
pub mod ipc;
pub mod json;
pub mod parquet;
