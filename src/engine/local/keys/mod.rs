//! Uniqueness and references, exactly, in bounded memory.
//!
//! Each batch's keys are encoded and sorted into partitions by hash ([`encode`]). The blocks wait in
//! memory, or on disk past the limit ([`store`]). At the end each partition is small enough to be
//! settled alone, which marks the positions that fail ([`settle`]). Keys are compared whole, never by hash.
//! [`identity`] says when two nested or untyped values are the same.

mod encode;
mod fingerprint;
mod identity;
mod settle;
mod store;

pub use identity::repeated_items;
pub use settle::{KeyFailures, Question};
pub use store::{KeyStore, Side};
