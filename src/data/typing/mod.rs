//! Cells and stored arrays into the types that a contract declares.

pub mod bound;
pub mod cells;
pub mod date_order;
pub mod json_key_stats;
pub mod nested;
mod number_signs;
pub mod numbers;
mod plain_numbers;
pub mod spelling;
pub mod stored;
