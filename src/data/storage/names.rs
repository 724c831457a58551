//! The names that folders, prefixes and globs leave out.

/// `_SUCCESS`, `.crc` files and Office's lock files, but not a partition such as `_day=1`.
pub fn is_bookkeeping(name: &str) -> bool {
    (name.starts_with(['_', '.']) || name.starts_with("~$")) && !name.contains('=') && !matches!(name, "." | "..")
}

/// As in a shell, a glob finds a hidden name only if one of its parts starts as that name does.
pub fn is_hidden_from(glob: &str, name: &str) -> bool {
    let starts_alike = |part: &str| part.as_bytes().first() == name.as_bytes().first();
    is_bookkeeping(name) && !glob.split(std::path::is_separator).any(starts_alike)
}

pub const WILDCARDS: [char; 3] = ['*', '?', '['];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partition_is_not_bookkeeping() {
        assert_eq!(["_SUCCESS", ".a.crc", "~$book.xlsx"].map(is_bookkeeping), [true; 3]);
        assert_eq!(["_day=1", "..", "a_b.csv"].map(is_bookkeeping), [false; 3]);
    }

    #[test]
    fn a_glob_can_ask_for_a_hidden_name() {
        assert!(is_hidden_from("d/*.csv", "_a.csv") && is_hidden_from("d/.*.csv", "_a.csv"));
        assert!(!is_hidden_from("d/_*.csv", "_a.csv") && !is_hidden_from("d/*.csv", "a.csv"));
    }
}
