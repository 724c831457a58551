//! Behaviour, tested through the binary. One test binary, because each link with Polars is slow.

mod ecosystem;
mod engines;
mod evolution;
mod gate;
#[cfg(feature = "data")]
mod generated;
mod import;
mod layers;
mod lint;
mod released;
#[cfg(feature = "data")]
mod run;
mod support;
#[cfg(feature = "data")]
mod validate;
