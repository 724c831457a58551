//! Which files make up a table: those in a folder or under a prefix, or those of one snapshot of a lakehouse table.

#[cfg(feature = "data")]
pub mod arrow_stream;
#[cfg(feature = "data")]
pub mod database;
#[cfg(feature = "data")]
mod delta;
#[cfg(feature = "data")]
mod files;
#[cfg(feature = "iceberg")]
mod iceberg;
#[cfg(feature = "data")]
pub mod inputs;
#[cfg(feature = "data")]
mod objects;
#[cfg(feature = "data")]
mod pruning;
#[cfg(feature = "data")]
pub mod snapshot;
#[cfg(feature = "data")]
pub mod source;
#[cfg(any(feature = "data", feature = "spark"))]
pub mod table_format;
