//! Inputs that are not on this machine: objects in S3, Azure or Google Cloud Storage, and files on a web server.

mod address;
mod aws;
mod azure;
mod bucket;
mod gcs;
mod http;
mod object;
mod search;
mod sts;
mod truncation;

use std::time::Duration;

use self::address::{Address, Cloud};
pub use self::bucket::{Bucket, explained, runtime};
pub use self::search::Matches;
use super::blob::Input;
use crate::diagnostics::error::{Error, Result};

/// How to reach object stores and web servers.
#[derive(Debug, Clone)]
pub struct RemoteOptions {
    pub s3_endpoint: Option<String>,
    /// The S3 endpoint that a contract names. It is used if the user names none, and never gets credentials.
    pub contract_endpoint: Option<String>,
    /// Whether the machine's metadata server may be asked for credentials.
    pub instance_credentials: bool,
    /// How long a server may stay silent.
    pub timeout: Duration,
}

/// What a URL leads to.
pub enum Remote {
    WebFile(Input),
    /// `key` is that of an object, a prefix or a glob.
    Objects {
        bucket: std::sync::Arc<Bucket>,
        key: String,
    },
}

/// True of any scheme, so that one which cvc cannot read is refused as that, and is not echoed as a missing file.
pub fn is_url(argument: &str) -> bool {
    address::scheme(argument).is_some()
}

pub fn connect(url: &str, options: &RemoteOptions) -> Result<Remote> {
    let scheme = address::scheme(url).unwrap_or_default();
    if matches!(scheme.as_str(), "https" | "http") {
        return http::open(url, options).map(Remote::WebFile);
    }
    let cloud = Cloud::of(&scheme).ok_or_else(|| {
        Error::usage(format!("cvc cannot read {scheme}:// URLs")).help(
            "give a path, s3://, gs://, az://, abfss:// or https://; \
             for another store, use its S3 endpoint or `--engine spark`",
        )
    })?;
    let address = Address::parse(url).ok_or_else(|| cloud.malformed_url())?;
    Ok(Remote::Objects { bucket: Bucket::new(&address, options)?, key: address.key.into() })
}

/// An environment variable that is set and not blank.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

/// A secret goes into a header, which cannot hold any other character.
fn check_secret(what: &str, secret: &str) -> Result<()> {
    if secret.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(());
    }
    Err(Error::usage(format!("{what} has a space or a character beyond ASCII in it")).help("copy it again"))
}

/// What went wrong at the bottom. The errors around it repeat the URL, which may hold a secret.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}
