//! The flags that choose `cvc.toml`.

use std::path::{Path, PathBuf};

use crate::commands::config::Config;
use crate::diagnostics::error::Result;

#[derive(Debug, clap::Args)]
pub struct ConfigArgs {
    /// Read this file [default: the nearest cvc.toml, from the working folder upward]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Read no cvc.toml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

impl ConfigArgs {
    pub fn load(&self) -> Result<Config> {
        self.load_with(|_| Ok(None))
    }

    /// See [`Config::find`] for `in_git`.
    pub fn load_with(&self, in_git: impl Fn(&Path) -> Result<Option<Vec<u8>>>) -> Result<Config> {
        match &self.config {
            Some(file) => Config::load(file),
            None if self.no_config => Ok(Config::default()),
            None => Config::find(in_git),
        }
    }
}
