//! Why a command could not check. Every `Error` ends the run with exit code 2.

use std::fmt::Display;
use std::io;

use super::finding::Finding;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose fault it is. Code that must tell errors apart matches on this, and never on the message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// The arguments ask for something that cannot be done.
    Usage,
    /// A contract is not one, or has mistakes.
    Contract,
    /// A file, bucket or server did not give its bytes.
    Storage,
    /// The bytes arrived, but are damaged, ambiguous or past a limit.
    Data,
    /// An output could not be written.
    Output,
    /// Git failed, or lacks what was asked for.
    Git,
    /// The folder is in no git repository.
    NotARepository,
    /// An engine could not run a rule.
    Engine,
    /// A bug in cvc.
    Internal,
}

#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// Names the file and the place.
    pub message: String,
    /// Says what to do about it.
    pub help: Option<String>,
    /// The mistakes in a contract, when those are the cause.
    pub findings: Vec<Finding>,
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), help: None, findings: Vec::new() }
    }

    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    pub fn contract(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Contract, message)
    }

    pub fn storage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Storage, message)
    }

    pub fn data(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Data, message)
    }

    pub fn output(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Output, message)
    }

    pub fn git(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Git, message)
    }

    pub fn engine(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Engine, message)
    }

    pub fn internal(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Internal, message)
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn cannot_read(file: impl Display, cause: &io::Error) -> Self {
        match cause.kind() {
            io::ErrorKind::NotFound => {
                Self::storage(format!("{file}: no such file")).help("check the path and the working directory")
            }
            io::ErrorKind::IsADirectory => Self::storage(format!("{file}: this is a folder"))
                .help(format!("name the files in it, as in {file}/*.yaml")),
            _ => Self::storage(format!("{file}: cannot read: {cause}")),
        }
    }

    pub fn cannot_write(file: impl Display, cause: impl Display) -> Self {
        Self::output(format!("{file}: cannot write: {cause}"))
            .help("check that the folder exists, is writable and has free space")
    }

    /// For a command that this build was compiled without.
    #[cfg(not(all(feature = "data", feature = "spark")))]
    pub fn needs_feature(what: &str, feature: &str) -> Self {
        Self::usage(format!("{what} needs the `{feature}` feature, which this build of cvc lacks"))
            .help(format!("install cvc again with `--features {feature}`"))
    }
}
