//! A file on a web server.

use std::io::{self, Read};
use std::net::IpAddr;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use reqwest::blocking::{Client, Response};
use reqwest::header::{ACCEPT_ENCODING, CONTENT_RANGE, ETAG, HeaderValue, LAST_MODIFIED, RANGE, TRANSFER_ENCODING};
use reqwest::{StatusCode, Url, redirect};

use super::object::{RemoteBlob, Version, timed_out};
use super::{RemoteOptions, root_cause};
use crate::data::storage::blob::{Blob, Input, Spooled, changed};
use crate::diagnostics::error::{Error, Result};

/// The pauses before further tries at a server that is busy.
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_secs(1)];
const MAX_REDIRECTS: usize = 10;

pub fn open(url: &str, options: &RemoteOptions) -> Result<Input> {
    let url = Url::parse(url).map_err(|cause| {
        Error::usage(format!("an input is not a valid URL: {cause}"))
            .help("percent-encode `/`, `?` and `#` in a password")
    })?;
    // The user, the password and the query are where secrets go.
    let name = format!("{}{}", url.origin().ascii_serialization(), url.path());
    let blob = Server::new(url, options).and_then(Server::into_blob).map_err(|cause| {
        Error::storage(format!("{name}: cannot read: {cause}"))
            .help("check that the URL is that of one file, and that a signed URL has not expired")
    })?;
    Ok(Input { name, blob })
}

struct Server {
    client: Client,
    url: Url,
}

impl Server {
    fn new(url: Url, options: &RemoteOptions) -> io::Result<Self> {
        let redirects = redirect::Policy::custom(|attempt| {
            let was_secure = attempt.previous().iter().any(|url| url.scheme() == "https");
            match attempt.url().scheme() {
                "http" if was_secure => attempt.error("it redirects from https to http"),
                _ if attempt.previous().len() > MAX_REDIRECTS => attempt.error("it redirects too often"),
                _ => attempt.follow(),
            }
        });
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        let is_loopback = host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback());
        // For the blocking client, the timeout is that of each read.
        let builder = Client::builder().timeout(options.timeout).redirect(redirects).referer(false);
        let builder = if is_loopback { builder.no_proxy() } else { builder };
        let client = builder.user_agent(concat!("cvc/", env!("CARGO_PKG_VERSION"))).build().map_err(failure)?;
        Ok(Server { client, url })
    }

    fn get(&self, range: Option<&Range<u64>>) -> io::Result<Response> {
        let mut pauses = PAUSES.iter();
        loop {
            let mut request = self.client.get(self.url.clone()).header(ACCEPT_ENCODING, "identity");
            if let Some(range) = range {
                request = request.header(RANGE, format!("bytes={}-{}", range.start, range.end - 1));
            }
            let answer = request.send();
            let is_transient = match &answer {
                Ok(response) => {
                    response.status().is_server_error() || response.status() == StatusCode::TOO_MANY_REQUESTS
                }
                Err(cause) => cause.is_request() && !cause.is_timeout(),
            };
            match pauses.next() {
                Some(pause) if is_transient => std::thread::sleep(*pause),
                _ => return answer.map_err(failure),
            }
        }
    }

    /// Asks with GET, because a signed URL is valid for one method only.
    fn into_blob(self) -> io::Result<Arc<dyn Blob>> {
        let first = self.get(Some(&(0..1)))?;
        let whole = match (first.status(), content_range(&first), stamp(&first)) {
            (StatusCode::PARTIAL_CONTENT, Some((_, size)), Some(stamp)) => {
                return Ok(Arc::new(RemoteBlob { version: Arc::new(WebFile { server: self, stamp, size }), size }));
            }
            (StatusCode::PARTIAL_CONTENT | StatusCode::RANGE_NOT_SATISFIABLE, ..) => self.get(None)?,
            _ => first,
        };
        // Nothing would show that a second request gave the same content, so the file is fetched once, to disk.
        if whole.status() != StatusCode::OK {
            return Err(refusal(&whole));
        }
        let is_chunked =
            whole.headers().get(TRANSFER_ENCODING).is_some_and(|coding| coding.as_bytes().ends_with(b"chunked"));
        if whole.content_length().is_none() && !is_chunked && whole.version() < reqwest::Version::HTTP_2 {
            return Err(io::Error::other(
                "the server does not say where the file ends, so a short read could not be told",
            ));
        }
        let copy = Spooled::new(Body(whole));
        Ok(Arc::new(copy.map_err(|cause| io::Error::other(format!("the transfer broke off: {cause}")))?))
    }
}

/// The file as long as it has this entity tag or modification time, and this size.
struct WebFile {
    server: Server,
    stamp: HeaderValue,
    size: u64,
}

impl Version for WebFile {
    fn fetch(&self, range: Range<u64>) -> io::Result<Box<dyn Read + Send>> {
        let response = self.server.get(Some(&range))?;
        let (start, size) = match response.status() {
            StatusCode::PARTIAL_CONTENT => content_range(&response).unwrap_or((u64::MAX, self.size)),
            StatusCode::OK => (0, response.content_length().unwrap_or(self.size)),
            StatusCode::RANGE_NOT_SATISFIABLE => return Err(changed()),
            _ => return Err(refusal(&response)),
        };
        if size != self.size || stamp(&response).as_ref() != Some(&self.stamp) {
            Err(changed())
        } else if start != range.start {
            Err(io::Error::other("the server sent another part of the file than cvc asked for"))
        } else {
            Ok(Box::new(Body(response)))
        }
    }
}

/// Keeps the URL out of the errors of a response's body.
struct Body(Response);

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).map_err(|cause| match cause.downcast::<reqwest::Error>() {
            Ok(cause) => failure(cause),
            Err(cause) => cause,
        })
    }
}

/// Where the part starts, and the size of the whole.
fn content_range(response: &Response) -> Option<(u64, u64)> {
    let (part, size) = response.headers().get(CONTENT_RANGE)?.to_str().ok()?.strip_prefix("bytes ")?.split_once('/')?;
    Some((part.split_once('-')?.0.parse().ok()?, size.parse().ok()?))
}

fn stamp(response: &Response) -> Option<HeaderValue> {
    response.headers().get(ETAG).or(response.headers().get(LAST_MODIFIED)).cloned()
}

fn refusal(response: &Response) -> io::Error {
    io::Error::other(format!("the server answered {}", response.status()))
}

fn failure(cause: reqwest::Error) -> io::Error {
    if cause.is_timeout() { timed_out() } else { io::Error::other(root_cause(&cause.without_url())) }
}
