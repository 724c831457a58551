//! Which files make up a table.

#[cfg(feature = "data")]
pub mod inputs;
#[cfg(any(feature = "data", feature = "spark"))]
pub mod table_format;
