//! Contracts to and from text: cvc's own format, ODCS, SQL and other tools' formats.

mod carried;
pub mod dbt;
pub mod definitions;
pub mod export;
pub mod formats;
pub mod import;
pub mod load;
pub mod native;
pub mod odcs;
pub mod openlineage;
pub mod pandera;
pub mod physical;
pub mod recognise;
pub mod sql;
pub mod yaml;
