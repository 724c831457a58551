//! Checks data against a contract. An engine measures, and [`outcome`] judges what it measured.

mod header;
#[cfg(feature = "data")]
pub mod local;
pub mod outcome;
#[cfg(feature = "spark")]
pub mod sql;
pub mod staged;
