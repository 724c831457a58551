//! What is wrong with a contract that could be read: contradictions, and what it lacks before it is published.

pub mod consistency;
pub mod publish;
pub mod sql;
