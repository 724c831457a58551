//! Why a command could not check. Every `Error` ends the run with exit code 2.

use std::fmt::Display;
use std::io;

use super::finding::Finding;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Names the file and the place.
    pub message: String,
    /// Says what to do about it.
    pub help: Option<String>,
    /// The mistakes in a contract, when those are the cause.
    pub findings: Vec<Finding>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, findings: Vec::new() }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn cannot_read(file: impl Display, cause: &io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound => {
                Self::new(format!("{file}: no such file")).help("check the path and the working directory")
            }
            io::ErrorKind::IsADirectory => Self::new(format!("{file}: this is a folder"))
                .help(format!("name the files in it, as in {file}/*.yaml")),
            _ => Self::new(format!("{file}: cannot read: {cause}")),
        }
    }

    pub fn cannot_write(file: impl Display, cause: impl Display) -> Self {
        Self::new(format!("{file}: cannot write: {cause}"))
            .help("check that the folder exists, is writable and has free space")
    }

    /// For a command that this build was compiled without.
    #[cfg(not(all(feature = "data", feature = "spark")))]
    pub fn needs_feature(what: &str, feature: &str) -> Self {
        Self::new(format!("{what} needs the `{feature}` feature, which this build of cvc lacks"))
            .help(format!("install cvc again with `--features {feature}`"))
    }
}
