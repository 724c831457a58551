//! SQL export, and inputs that are not on this machine. `.ci/engines` runs the same against real servers.

#[cfg(feature = "data")]
mod clauses;
#[cfg(feature = "data")]
mod databases;
#[cfg(feature = "data")]
mod meaning;
#[cfg(feature = "data")]
mod remote;
#[cfg(feature = "data")]
mod server;
mod spark;
mod sql;
#[cfg(feature = "data")]
mod stores;
