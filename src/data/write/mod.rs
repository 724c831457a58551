//! Files that cvc writes.

pub mod atomic;
#[cfg(feature = "data")]
pub mod layout;
#[cfg(feature = "data")]
mod parquet;
#[cfg(feature = "data")]
mod quoting;
#[cfg(feature = "data")]
pub mod spell;
#[cfg(feature = "data")]
mod text_statistics;
pub mod unfinished;
#[cfg(feature = "data")]
pub mod writer;
