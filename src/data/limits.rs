//! The limits on what a file may hold, past which it is refused.

use crate::diagnostics::error::Error;

pub const MAX_ROW_BYTES: usize = 64 << 20;
pub const MAX_COLUMNS: usize = 100_000;
/// Compressed data may expand to this size, and beyond it only by [`MAX_EXPANSION`] times.
const FREELY_EXPANDED_BYTES: u64 = 256 << 20;
const MAX_EXPANSION: u64 = 500;

pub fn row_too_long(file: &str, line: u64) -> Error {
    Error::data(format!("{file}:{line}: this row is longer than the limit of 64 MiB"))
        .help("look for a quote or bracket that never closes")
}

pub fn too_many_columns(file: &str) -> Error {
    Error::data(format!("{file}: it has more columns than the limit of 100,000"))
}

pub fn is_expansion_too_large(compressed: u64, expanded: u64) -> bool {
    expanded > FREELY_EXPANDED_BYTES.max(compressed.saturating_mul(MAX_EXPANSION))
}

pub fn expands_too_far(file: &str) -> Error {
    Error::data(format!("{file}: it decompresses past the limit of 256 MiB and 500 times its own size"))
        .help("real data seldom packs so well; if this does, decompress it first")
}
