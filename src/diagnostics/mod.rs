//! What cvc says when something is wrong: errors, findings, and the rules that they name.

pub mod error;
pub mod finding;
pub mod panics;
pub mod rules;
pub mod text;
