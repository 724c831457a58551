//! Which files make up a table.

#[cfg(feature = "data")]
pub mod arrow_stream;
#[cfg(feature = "data")]
pub mod inputs;
#[cfg(feature = "data")]
pub mod source;
#[cfg(any(feature = "data", feature = "spark"))]
pub mod table_format;
