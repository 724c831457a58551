//! cvc's own format: `raw` is the format as it is written, `read` turns that into the model, and `write` turns it back.

pub mod raw;
mod read;
pub mod write;

pub use read::{check_kind, compatibility_mode, read};
