//! `cvc check`, git, and the report formats.

mod check;
mod deprecation;
mod discovery;
mod fix;
mod habits;
mod reports;
pub mod repository;
#[cfg(feature = "data")]
mod validation;
mod versions;
