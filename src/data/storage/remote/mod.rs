//! Inputs that are not on this machine: objects in S3, and files on a web server.

mod credentials;
mod http;
mod listing;
mod object;
mod s3;

use std::time::Duration;

use super::blob::Input;
use crate::diagnostics::error::{Error, Result};

/// How to reach object stores and web servers.
#[derive(Debug, Clone)]
pub struct RemoteOptions {
    pub s3_endpoint: Option<String>,
    /// Whether the machine's metadata server may be asked for credentials.
    pub s3_instance_credentials: bool,
    /// How long a server may stay silent.
    pub timeout: Duration,
}

fn scheme(argument: &str) -> Option<(String, &str)> {
    let (scheme, rest) = argument.split_once("://")?;
    let is_scheme = scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_scheme.then(|| (scheme.to_ascii_lowercase(), rest))
}

/// True of any scheme, so that one which cvc cannot read is refused as that, and is not echoed as a missing file.
pub fn is_url(argument: &str) -> bool {
    scheme(argument).is_some()
}

/// The files that a URL names, sorted by name. An `s3://` URL may be a prefix or a glob.
pub fn expand(url: &str, options: &RemoteOptions) -> Result<Vec<Input>> {
    match scheme(url).as_ref().map(|(scheme, rest)| (scheme.as_str(), *rest)) {
        Some(("s3" | "s3a", location)) => listing::expand(location, options),
        Some(("https" | "http", _)) => http::open(url, options).map(|input| vec![input]),
        other => Err(Error::storage(format!("cvc cannot read {}:// URLs", other.unwrap_or_default().0))
            .help("give a path, s3:// or https://; for another store, use its S3 endpoint or `--engine spark`")),
    }
}

/// What went wrong at the bottom. The errors around it repeat the URL, which may hold a secret.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().map(ToString::to_string).unwrap_or_default()
}
