//! Cells and stored arrays into the types that a contract declares.

pub mod bound;
pub mod cells;
pub mod json_key_stats;
pub mod nested;
pub mod numbers;
pub mod spelling;
pub mod stored;
