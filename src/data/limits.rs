//! The limits on what a file may hold, past which it is refused.

use crate::diagnostics::error::Error;

pub const MAX_ROW_BYTES: usize = 64 << 20;
pub const MAX_COLUMNS: usize = 100_000;

pub fn row_too_long(file: &str, line: u64) -> Error {
    Error::data(format!("{file}:{line}: this row is longer than the limit of 64 MiB"))
        .help("look for a quote or bracket that never closes")
}

pub fn too_many_columns(file: &str) -> Error {
    Error::data(format!("{file}: it has more columns than the limit of 100,000"))
}
