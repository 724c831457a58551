//! One bucket of any cloud, behind calls that block.

use std::collections::HashSet;
use std::io::{self, Read};
use std::ops::Range;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures::StreamExt;
use futures::stream::BoxStream;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::runtime::Runtime;

use super::address::{Address, Cloud};
use super::object::{RemoteBlob, Version, timed_out};
use super::truncation::WholeListings;
use super::{RemoteOptions, aws, azure, gcs, root_cause};
use crate::data::storage::blob::{Input, changed};
use crate::diagnostics::error::{Error, Result};

/// Whose credentials sign the requests.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    /// Those in the user's variables or files.
    Given,
    /// Those of the machine's role, from its metadata server.
    Machine,
    /// Requests are not signed, so that nothing goes looking for credentials.
    Anonymous,
}

trait Client: ObjectStore + PaginatedListStore {}
impl<T: ObjectStore + PaginatedListStore> Client for T {}

pub struct Bucket {
    client: Arc<dyn Client>,
    cloud: Cloud,
    /// Such as `s3://lake`.
    root: String,
    runtime: &'static Runtime,
    timeout: Duration,
    identity: Identity,
}

/// The threads that drive every request. They start when they are first needed.
pub fn runtime() -> Result<&'static Runtime> {
    static RUNTIME: LazyLock<io::Result<Runtime>> =
        LazyLock::new(|| tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build());
    RUNTIME.as_ref().map_err(|cause| {
        Error::storage(format!("cannot start a thread: {cause}")).help("raise the limit on memory or processes")
    })
}

impl Bucket {
    pub(super) fn new(address: &Address, options: &RemoteOptions) -> Result<Arc<Self>> {
        let (root, timeout) = (address.root(), options.timeout);
        // A limit on the whole request would cut a large object off. The limit on each read is for the Delta kernel,
        // and is a little longer than that of `wait`, whose message is the better one.
        let http = ClientOptions::new()
            .with_allow_http(true)
            .with_timeout_disabled()
            .with_connect_timeout(timeout)
            .with_read_timeout(timeout + Duration::from_secs(1));
        let retry = RetryConfig { max_retries: 4, retry_timeout: timeout, ..RetryConfig::default() };
        // The three builders have the same methods, and no trait in common.
        macro_rules! build {
            ($builder:expr) => {{
                let client = $builder.with_client_options(http).with_retry(retry).with_http_connector(WholeListings);
                client.build().map(|client| Arc::new(client) as Arc<dyn Client>)
            }};
        }
        let (client, identity) = match address.cloud {
            Cloud::Aws => {
                let (builder, identity) = aws::configure(options)?;
                (build!(builder.with_bucket_name(address.bucket)), identity)
            }
            Cloud::Azure => {
                let (builder, identity) = azure::configure(address, options)?;
                (build!(builder), identity)
            }
            Cloud::Google => {
                let (builder, identity) = gcs::configure(options)?;
                (build!(builder.with_bucket_name(address.bucket)), identity)
            }
        };
        let client = client.map_err(|cause| {
            Error::storage(format!("{root}: cannot start a client: {}", root_cause(&cause)))
                .help("check the URL, and the variables and files that hold the credentials")
        })?;
        Ok(Arc::new(Bucket { client, cloud: address.cloud, root, runtime: runtime()?, timeout, identity }))
    }

    pub fn url(&self, key: &str) -> String {
        format!("{}/{key}", self.root)
    }

    /// The key that a URL names, if the URL is in this bucket.
    pub fn key_of<'a>(&self, url: &'a str) -> Option<&'a str> {
        let (own, other) = (Address::parse(&self.root)?, Address::parse(url)?);
        let is_other_account = own.account().zip(other.account()).is_some_and(|(own, other)| own != other);
        (own.cloud == other.cloud && own.bucket == other.bucket && !is_other_account).then_some(other.key)
    }

    /// For a library that makes its own requests, which it must do on [`runtime`].
    pub fn object_store(&self) -> Arc<dyn ObjectStore> {
        self.client.clone()
    }

    fn wait<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
        let answer = self.runtime.block_on(async { tokio::time::timeout(self.timeout, request).await });
        answer.map_err(|_| timed_out())?.map_err(|cause| explained(&cause))
    }

    /// The error for a request about `key` that failed, with what to try.
    pub fn cannot_read(&self, key: &str, cause: &io::Error) -> Error {
        let (credentials, settings) = match self.cloud {
            Cloud::Aws => {
                ("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY", "bucket's name, AWS_REGION and --s3-endpoint")
            }
            Cloud::Azure => ("AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN", "names of the account and the container"),
            Cloud::Google => ("GOOGLE_APPLICATION_CREDENTIALS", "bucket's name"),
        };
        let help = match (cause.kind(), self.identity) {
            (io::ErrorKind::PermissionDenied, Identity::Anonymous) => {
                format!("no keys are set: set {credentials}, or pass --instance-credentials")
            }
            (io::ErrorKind::PermissionDenied, _) => {
                format!("check the credentials, the right to list and read, and the {settings}")
            }
            (_, Identity::Machine) => format!("check that this machine has a role, and the {settings}"),
            _ => format!("check the {settings}"),
        };
        Error::storage(format!("{}: cannot read: {cause}", self.url(key))).help(help)
    }

    pub(super) fn path(&self, key: &str) -> Result<Path> {
        Path::parse(key).map_err(|_| {
            let url = self.url(key);
            Error::usage(format!("{url}: a key cannot have an empty part, `.`, `..` or a control character"))
        })
    }

    pub(super) fn head(&self, key: &Path) -> io::Result<ObjectMeta> {
        self.wait(self.client.head(key))
    }

    /// The objects whose keys start with `prefix`, page by page up to one for which `is_enough` is true.
    pub fn list(&self, prefix: &str, is_enough: impl Fn(&ObjectMeta) -> bool) -> io::Result<Vec<ObjectMeta>> {
        let (mut objects, mut page_token, mut tokens) = (Vec::new(), None, HashSet::new());
        loop {
            let options = PaginatedListOptions { page_token, ..PaginatedListOptions::default() };
            let page = self.wait(self.client.list_paginated(Some(prefix), options))?;
            let may_stop = page.result.objects.iter().any(&is_enough);
            objects.extend(page.result.objects);
            page_token = match page.page_token {
                Some(token) if !may_stop && !token.is_empty() => Some(token),
                _ => return Ok(objects),
            };
            if !tokens.insert(page_token.clone()) {
                return Err(io::Error::other("the server's listing goes round in a circle"));
            }
        }
    }

    pub fn open(self: &Arc<Self>, key: &str, size: Option<u64>) -> Result<Input> {
        let location = self.path(key)?;
        Ok(self.input(match size {
            Some(size) => ObjectMeta { location, size, last_modified: Default::default(), e_tag: None, version: None },
            None => self.head(&location).map_err(|cause| self.cannot_read(key, &cause))?,
        }))
    }

    pub fn input(self: &Arc<Self>, meta: ObjectMeta) -> Input {
        let name = self.url(meta.location.as_ref());
        let blob = RemoteBlob { size: meta.size, version: Arc::new(Object { bucket: self.clone(), meta }) };
        Input { name, blob: Arc::new(blob) }
    }
}

struct Object {
    bucket: Arc<Bucket>,
    meta: ObjectMeta,
}

impl Version for Object {
    fn fetch(&self, range: Range<u64>) -> io::Result<Box<dyn Read + Send>> {
        let Object { bucket, meta } = self;
        let options = GetOptions { range: Some(range.into()), if_match: meta.e_tag.clone(), ..GetOptions::default() };
        let answer = bucket.wait(bucket.client.get_opts(&meta.location, options))?;
        // Not every server honours If-Match.
        let tags = [meta, &answer.meta].map(|meta| meta.e_tag.as_deref().map(|tag| tag.trim_matches('"')));
        if answer.meta.size != meta.size || matches!(tags, [Some(listed), Some(sent)] if listed != sent) {
            return Err(changed());
        }
        Ok(Box::new(Body { chunks: answer.into_stream(), chunk: Bytes::new(), bucket: bucket.clone() }))
    }
}

struct Body {
    chunks: BoxStream<'static, object_store::Result<Bytes>>,
    chunk: Bytes,
    bucket: Arc<Bucket>,
}

impl Read for Body {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.chunk.is_empty() {
            match self.bucket.wait(async { self.chunks.next().await.transpose() })? {
                Some(chunk) => self.chunk = chunk,
                None => return Ok(0),
            }
        }
        (&mut self.chunk).reader().read(buffer)
    }
}

/// A failed request in words that are safe to show. A store may repeat the key and the token in the body of an error,
/// so only the status and the code are kept. They are cut from the text, since the type that holds them is private.
pub fn explained(error: &(dyn std::error::Error + 'static)) -> io::Error {
    if matches!(error.downcast_ref(), Some(object_store::Error::Precondition { .. })) {
        return changed();
    }
    let cause = root_cause(error);
    let Some((_, answer)) = cause.split_once("status code: ").or(cause.split_once("error response")) else {
        return io::Error::other(cause);
    };
    let status = answer.split(':').next().unwrap_or_default();
    let code = answer.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>")).map(|(code, _)| code);
    let code = code.filter(|code| code.bytes().all(|byte| byte.is_ascii_alphabetic())).map(|code| format!(" ({code})"));
    let is_denied = status.starts_with("401") || status.starts_with("403");
    let kind = if is_denied { io::ErrorKind::PermissionDenied } else { io::ErrorKind::Other };
    io::Error::new(kind, format!("the server answered {status}{}", code.unwrap_or_default()))
}
