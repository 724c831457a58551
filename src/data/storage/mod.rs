//! Where bytes come from: the disk, object stores and web servers.

pub mod blob;
pub mod remote;
