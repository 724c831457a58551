//! The figures behind a verdict on drift, for a report to draw.

#[derive(Debug, Clone)]
pub enum Chart {
    RowCounts {
        /// The name and the row count of each profile of the baseline.
        days: Vec<(String, u64)>,
        /// The ranges of counts that pass, with their ends.
        allowed: Vec<(u64, u64)>,
        found: u64,
    },
    Shares(Vec<Comparison>),
}

/// A part of a column, such as one value or a range of numbers, and its share from 0 to 1.
#[derive(Debug, Clone)]
pub struct Comparison {
    pub label: String,
    pub usual: f64,
    pub found: f64,
}
