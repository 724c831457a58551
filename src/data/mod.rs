//! Data files as typed batches that know where each row came from, and what could not be read.
//!
//! [`tables`] finds the files. A [`DataFile`] is one of them, opened: its header, and its rows in
//! pieces that workers decode side by side. A [`BoundFile`] matches that header to a contract and
//! turns each [`RawBatch`] into a [`Batch`] of the declared types.

pub mod binding;
#[cfg(feature = "data")]
pub mod filter;
#[cfg(feature = "data")]
pub mod format;
#[cfg(feature = "data")]
pub mod formats;
#[cfg(feature = "data")]
pub mod grid;
#[cfg(feature = "data")]
mod limits;
#[cfg(feature = "data")]
pub mod notices;
#[cfg(feature = "data")]
mod progress;
#[cfg(feature = "data")]
pub mod scan;
#[cfg(feature = "data")]
pub mod storage;
pub mod tables;
#[cfg(feature = "data")]
pub mod threads;
#[cfg(feature = "data")]
pub mod typing;
#[cfg(feature = "data")]
pub mod values;
pub mod write;

#[cfg(feature = "data")]
pub use format::Format;
#[cfg(feature = "data")]
pub use formats::file::{DataFile, Piece, Pieces, RawBatch, ReadOptions};
#[cfg(feature = "data")]
pub use typing::bound::{Batch, BoundFile};
#[cfg(feature = "data")]
pub use typing::cells::{Faults, Typer};
#[cfg(feature = "data")]
pub use typing::nested::{BROKEN_MAP, UNTYPED};
#[cfg(feature = "data")]
pub use typing::spelling::Spelling;
