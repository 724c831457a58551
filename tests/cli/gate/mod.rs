//! `cvc check`, git, and the report formats.

mod branches;
mod check;
mod config;
mod definitions;
mod dependents;
mod deprecation;
mod discovery;
mod fix;
mod git_history;
mod habits;
mod lifecycle;
mod reports;
pub mod repository;
#[cfg(feature = "data")]
mod validation;
mod versions;
mod waivers;
