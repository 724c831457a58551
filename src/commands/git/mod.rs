//! Reads from git by running it, so that worktrees, hooks and the user's settings all work as they do in git.

mod argument;
mod process;
mod repository;

pub use argument::load_argument;
pub use repository::{Repository, Tree};
