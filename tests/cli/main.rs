//! Behaviour, tested through the binary. One test binary, because each link with Polars is slow.

mod ecosystem;
mod engines;
mod evolution;
mod gate;
mod layers;
mod lint;
mod support;
#[cfg(feature = "data")]
mod validate;
