//! A panic, ours or a reader's, becomes an error and so exit code 2.

use std::panic::{self, AssertUnwindSafe};

/// The work's result, or the message of its panic.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let message =
            payload.downcast_ref::<String>().map(String::as_str).or_else(|| payload.downcast_ref::<&str>().copied());
        message.unwrap_or("an unknown fault").to_owned()
    })
}
