//! Sends the request for a role to the endpoint that the user names, as AWS's own libraries do. The library that
//! resolves profiles knows only AWS's addresses for its token service (STS).

use bytes::Bytes;
use http::{Request, Response};
use reqsign_core::HttpSend;
use reqsign_http_send_reqwest::ReqwestHttpSend;

#[derive(Debug)]
pub struct WithStsEndpoint {
    pub sender: ReqwestHttpSend,
    pub endpoint: Option<String>,
}

impl HttpSend for WithStsEndpoint {
    async fn http_send(&self, mut request: Request<Bytes>) -> reqsign_core::Result<Response<Bytes>> {
        let is_for_sts = request.uri().host().is_some_and(|host| host.starts_with("sts."));
        // The signed Host header stays as it is, so the signature still holds.
        if is_for_sts && let Some(endpoint) = &self.endpoint {
            let rest = request.uri().path_and_query().map_or("/", |rest| rest.as_str());
            *request.uri_mut() = format!("{endpoint}{rest}").parse()?;
        }
        self.sender.http_send(request).await
    }
}
