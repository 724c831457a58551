//! Refuses a listing that is cut short.
//!
//! `object_store` ends a listing at the first page without a token for the next. A server that says "truncated" and
//! gives none, as those do that know only S3's first listing call, would so hide files, or a Delta table's newest
//! commits. The check sits in the HTTP client in order to cover the listings that the Delta kernel makes too.

use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService, ReqwestConnector,
};

#[derive(Debug)]
pub struct WholeListings;

impl HttpConnector for WholeListings {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(CheckedClient(ReqwestConnector::default().connect(options)?)))
    }
}

#[derive(Debug)]
struct CheckedClient(HttpClient);

#[async_trait::async_trait]
impl HttpService for CheckedClient {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let mut parameters = request.uri().query().unwrap_or_default().split('&');
        let is_listing = parameters.any(|parameter| matches!(parameter, "list-type=2" | "comp=list"));
        let response = self.0.execute(request).await?;
        if !is_listing || !response.status().is_success() {
            return Ok(response);
        }
        let (head, body) = response.into_parts();
        let page = body.bytes().await?;
        if is_cut_short(&String::from_utf8_lossy(&page)) {
            let cause = "the server cut its listing short, and did not say where it goes on";
            return Err(HttpError::new_boxed(HttpErrorKind::Decode, cause.into()));
        }
        Ok(HttpResponse::from_parts(head, page.into()))
    }
}

/// A key cannot be mistaken for a tag, since XML escapes its `<`.
fn is_cut_short(page: &str) -> bool {
    let element = |name: &str| Some(page.split_once(&format!("<{name}>"))?.1.split_once('<')?.0.trim());
    let is_closed = ["</ListBucketResult>", "</ListBucketV2Result>", "</EnumerationResults>", "/>"]
        .iter()
        .any(|end| page.trim_end().ends_with(end));
    let is_truncated = element("IsTruncated").is_some_and(|flag| flag.eq_ignore_ascii_case("true"));
    !is_closed || (is_truncated && element("NextContinuationToken").is_none_or(str::is_empty))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_truncated_page_needs_a_token() {
        let page = |inside: &str| is_cut_short(&format!("<ListBucketResult>{inside}</ListBucketResult>\n"));
        assert!(!page("<IsTruncated>false</IsTruncated>"));
        assert!(!page("<IsTruncated>true</IsTruncated><NextContinuationToken>a</NextContinuationToken>"));
        assert!(page("<IsTruncated>true</IsTruncated><NextMarker>a</NextMarker>"));
        assert!(page("<IsTruncated>true</IsTruncated><NextContinuationToken></NextContinuationToken>"));
        assert!(is_cut_short("<Error><Code>SlowDown</Code></Error>"));
    }
}
