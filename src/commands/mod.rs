//! Work that spans the layers below: one folder for each command that is more than wiring.

pub mod check;
pub mod compat;
pub mod config;
pub mod discover;
pub mod explain;
pub mod git;
pub mod history;
#[cfg(feature = "data")]
pub mod impact;
#[cfg(feature = "data")]
pub mod infer;
#[cfg(feature = "data")]
pub mod migrate;
pub mod paths;
pub mod run;
pub mod series;
