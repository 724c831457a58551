//! Where events go. A failure here warns once, and changes nothing else.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::diagnostics::error::Result;

pub enum Sink {
    File(PathBuf),
    Server(String),
    /// A sink that has failed, and is not waited for again.
    Failed,
}

impl Sink {
    pub fn new<'a>(target: &str, protected: impl IntoIterator<Item = &'a Path>) -> Result<Self> {
        if target.contains("://") && !target.starts_with("file://") {
            return Ok(Sink::Server(target.into()));
        }
        let path = PathBuf::from(target.trim_start_matches("file://"));
        crate::data::write::atomic::refuse_overwrite(&[&path], protected)?;
        Ok(Sink::File(path))
    }

    /// After one failure, nothing more is sent.
    pub fn send(&mut self, event: &Value) -> Result<(), String> {
        let sent = match self {
            Sink::File(path) => {
                append(path, event).map_err(|cause| format!("cannot write {}: {cause}", path.display()))
            }
            Sink::Server(url) => post(url, event),
            Sink::Failed => Ok(()),
        };
        if sent.is_err() {
            *self = Sink::Failed;
        }
        sent
    }
}

/// Appends the event in a single write, so that runs which share a file do not interleave.
fn append(path: &Path, event: &Value) -> std::io::Result<()> {
    File::options().create(true).append(true).open(path)?.write_all(format!("{event}\n").as_bytes())
}

#[cfg(feature = "data")]
pub fn run_id() -> Result<String> {
    Ok(uuid::Uuid::now_v7().to_string())
}

/// Posts the event. The path, the API key and the time limit are those of the reference Python client.
#[cfg(feature = "data")]
fn post(base: &str, event: &Value) -> Result<(), String> {
    const SECONDS: u64 = 5;
    /// A server that answers 5xx may only be restarting, so it is asked again after each of these.
    const RETRY_PAUSES_MS: [u64; 3] = [300, 600, 1200];
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let url = url::Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("the address is not an http or https URL")?;
    let endpoint = variable("OPENLINEAGE_ENDPOINT");
    if endpoint.is_some() || !url.path().trim_end_matches('/').ends_with("/lineage") {
        let endpoint = endpoint.as_deref().unwrap_or("api/v1/lineage").trim_start_matches('/');
        url.set_path(&format!("{}/{endpoint}", url.path().trim_end_matches('/')));
    }
    // Without the password or the query, either of which may be a secret.
    let shown = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let describe = |error: reqwest::Error| {
        let error = error.without_url();
        let mut cause: &dyn std::error::Error = &error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        if error.is_timeout() {
            format!("{shown} did not answer within {SECONDS} seconds")
        } else {
            format!("{shown}: {cause}")
        }
    };
    let client = reqwest::blocking::Client::builder()
        .timeout(std::time::Duration::from_secs(SECONDS))
        // A redirect would turn the POST into a GET, whose success would hide the loss.
        .redirect(reqwest::redirect::Policy::none())
        .user_agent(concat!("cvc/", env!("CARGO_PKG_VERSION")));
    let mut request = client.build().map_err(describe)?.post(url).header("Content-Type", "application/json");
    if let Some(key) = variable("OPENLINEAGE_API_KEY") {
        request = request.bearer_auth(key);
    }
    let send = || {
        // A request with a header that is not valid cannot be cloned.
        let request = request.try_clone().ok_or("OPENLINEAGE_API_KEY has a character that no header may have")?;
        request.body(event.to_string()).send().map(|response| response.status()).map_err(describe)
    };
    let mut status = send()?;
    for pause in RETRY_PAUSES_MS {
        if !status.is_server_error() {
            break;
        }
        std::thread::sleep(std::time::Duration::from_millis(pause));
        status = send()?;
    }
    if status.is_success() { Ok(()) } else { Err(format!("{shown} answered {status}")) }
}

#[cfg(not(feature = "data"))]
pub fn run_id() -> Result<String> {
    Err(crate::diagnostics::error::Error::needs_feature("--openlineage", "data"))
}

#[cfg(not(feature = "data"))]
fn post(_: &str, _: &Value) -> Result<(), String> {
    run_id().map(drop).map_err(|error| error.message)
}
