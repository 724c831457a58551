//! Where bytes come from: the disk, object stores and web servers. Nothing here knows a format or a table.

pub mod blob;
pub mod disk;
pub mod names;
pub mod remote;
pub mod store;
