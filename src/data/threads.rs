//! The threads that decode, check and query data.

use std::thread;

/// Nested columns are decoded recursively, and expressions and queries are planned so.
const STACK_BYTES: usize = 16 << 20;

pub fn worker_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_BYTES)
}
