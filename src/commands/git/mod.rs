//! Reads from git by running it, so that worktrees, hooks and the user's settings all work as they do in git.

mod argument;
mod contract_file;
mod filters;
mod past;
mod process;
mod reader;
mod repository;

pub use argument::{file_of_argument, load_argument, read_argument};
pub use contract_file::{ContractFile, same_text};
pub use past::Past;
pub use reader::{FileReader, Files, Origin};
pub use repository::{Repository, Tree};
