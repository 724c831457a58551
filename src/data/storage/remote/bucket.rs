//! One bucket, behind calls that block.

use std::io::{self, Read};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, Bytes};
use futures::StreamExt;
use futures::stream::BoxStream;
use object_store::aws::AmazonS3;
use object_store::list::{PaginatedListOptions, PaginatedListStore};
use object_store::path::Path;
use object_store::{ClientOptions, GetOptions, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::runtime::Runtime;

use super::credentials::{self, Identity};
use super::object::{RemoteBlob, Version, changed, silence};
use super::{RemoteOptions, root_cause};
use crate::diagnostics::error::{Error, Result};

pub struct Bucket {
    store: AmazonS3,
    /// It has no thread of its own: whichever worker is waiting drives it.
    runtime: Runtime,
    timeout: Duration,
    identity: Identity,
}

impl Bucket {
    pub fn new(name: &str, options: &RemoteOptions) -> Result<Arc<Self>> {
        let (builder, identity) = credentials::configure(options)?;
        let timeout = options.timeout;
        // A limit on the whole request would cut a large object off.
        let client = ClientOptions::new().with_allow_http(true).with_timeout_disabled().with_connect_timeout(timeout);
        let retry = RetryConfig { max_retries: 4, retry_timeout: timeout, ..RetryConfig::default() };
        let store = builder.with_bucket_name(name).with_client_options(client).with_retry(retry).build();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let cannot_start = |cause: String| Error::storage(format!("s3://{name}: cannot start a client: {cause}"));
        let store = store.map_err(|cause| cannot_start(root_cause(&cause)))?;
        Ok(Arc::new(Bucket {
            store,
            runtime: runtime.map_err(|cause| cannot_start(cause.to_string()))?,
            timeout,
            identity,
        }))
    }

    fn wait<T>(&self, request: impl Future<Output = object_store::Result<T>>) -> io::Result<T> {
        let answer = self.runtime.block_on(async { tokio::time::timeout(self.timeout, request).await });
        answer.map_err(|_| silence())?.map_err(|cause| explained(&cause))
    }

    /// What to try after a request failed.
    pub fn advice(&self, cause: &io::Error) -> &'static str {
        match (cause.kind(), self.identity) {
            (io::ErrorKind::PermissionDenied, Identity::Anonymous) => {
                "no keys are set: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or pass --s3-instance-credentials"
            }
            (io::ErrorKind::PermissionDenied, _) => {
                "check the credentials, AWS_REGION, and the right to list and read the bucket"
            }
            (_, Identity::Role) => {
                "check the bucket's name, AWS_REGION, --s3-endpoint, and that this machine has a role"
            }
            _ => "check the bucket's name, AWS_REGION and --s3-endpoint",
        }
    }

    pub fn find(&self, key: &Path) -> io::Result<ObjectMeta> {
        self.wait(self.store.head(key))
    }

    /// The objects whose keys start with `prefix`: all of them, or only the first page.
    pub fn list(&self, prefix: &str, every_page: bool) -> io::Result<Vec<ObjectMeta>> {
        let (mut objects, mut page_token) = (Vec::new(), None);
        loop {
            let options = PaginatedListOptions { page_token, ..PaginatedListOptions::default() };
            let page = self.wait(self.store.list_paginated(Some(prefix), options))?;
            objects.extend(page.result.objects);
            page_token = page.page_token.filter(|token| every_page && !token.is_empty());
            if page_token.is_none() {
                return Ok(objects);
            }
        }
    }

    pub fn blob(self: &Arc<Self>, meta: ObjectMeta) -> RemoteBlob {
        RemoteBlob { size: meta.size, version: Arc::new(Object { bucket: self.clone(), meta }) }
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
        let answer = bucket.wait(bucket.store.get_opts(&meta.location, options))?;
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

/// S3 repeats the access key and the session token in the body of an error, so only its status and code are shown.
fn explained(error: &object_store::Error) -> io::Error {
    if matches!(error, object_store::Error::Precondition { .. }) {
        return changed();
    }
    let cause = root_cause(error);
    let Some((_, answer)) = cause.split_once("status code: ").or(cause.split_once("error response")) else {
        return io::Error::other(cause);
    };
    let status = answer.split(':').next().unwrap_or_default();
    let code = answer.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>")).map(|(code, _)| code);
    let code = code.filter(|code| code.bytes().all(|byte| byte.is_ascii_alphabetic())).map(|code| format!(" ({code})"));
    let kind = if status.starts_with("401") || status.starts_with("403") {
        io::ErrorKind::PermissionDenied
    } else {
        io::ErrorKind::Other
    };
    io::Error::new(kind, format!("the server answered {status}{}", code.unwrap_or_default()))
}
