//! The parts of an object store's URL.

use url::Url;

use crate::diagnostics::error::{Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Cloud {
    Aws,
    Azure,
    Google,
}

impl Cloud {
    pub fn of(scheme: &str) -> Option<Self> {
        match scheme {
            "s3" | "s3a" | "s3n" => Some(Cloud::Aws),
            "az" | "azure" | "abfs" | "abfss" | "wasb" | "wasbs" => Some(Cloud::Azure),
            "gs" | "gcs" => Some(Cloud::Google),
            _ => None,
        }
    }

    /// It does not repeat the URL, since the usual mistake is to put a secret in it.
    pub fn malformed_url(self) -> Error {
        let (form, help) = match self {
            Cloud::Aws => (
                "s3://BUCKET/KEY",
                "keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server's address in --s3-endpoint",
            ),
            Cloud::Azure => (
                "az://CONTAINER/KEY or abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/KEY",
                "a key goes in AZURE_STORAGE_KEY, and a signature in AZURE_STORAGE_SAS_TOKEN",
            ),
            Cloud::Google => ("gs://BUCKET/KEY", "name a key file in GOOGLE_APPLICATION_CREDENTIALS"),
        };
        Error::usage(format!("an input is not of the form {form}")).help(help)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Address<'a> {
    pub cloud: Cloud,
    /// A bucket, or a container in Azure.
    pub bucket: &'a str,
    /// In Azure, the host whose first label is the account, if the URL has one.
    pub host: Option<&'a str>,
    /// As it is written: a key is not percent-encoded.
    pub key: &'a str,
}

impl<'a> Address<'a> {
    pub fn parse(url: &'a str) -> Option<Self> {
        let cloud = Cloud::of(&scheme(url)?)?;
        let (_, location) = url.split_once("://")?;
        let (authority, key) = location.split_once('/').unwrap_or((location, ""));
        let (bucket, host, key) = match authority.split_once('@') {
            Some((container, host)) if cloud == Cloud::Azure => (container, Some(host), key),
            // ODCS and DuckDB write `az://HOST/CONTAINER/KEY`. A container's own name has no dot.
            None if cloud == Cloud::Azure && authority.contains('.') => {
                let (container, key) = key.split_once('/').unwrap_or((key, ""));
                (container, Some(authority), key)
            }
            _ => (authority, None, key),
        };
        let is_name = |name: &str| {
            !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
        };
        let query = key.split_once('?').map(|(_, query)| query.to_lowercase()).unwrap_or_default();
        let is_signed = query.contains("signature=") || query.contains("sig=");
        (is_name(bucket) && host.is_none_or(is_name) && !is_signed).then_some(Address { cloud, bucket, host, key })
    }

    /// The bucket's own URL, in one spelling for each cloud.
    pub fn root(&self) -> String {
        match (self.cloud, self.host) {
            (Cloud::Aws, _) => format!("s3://{}", self.bucket),
            (Cloud::Google, _) => format!("gs://{}", self.bucket),
            (Cloud::Azure, None) => format!("az://{}", self.bucket),
            (Cloud::Azure, Some(host)) => format!("abfss://{}@{host}", self.bucket),
        }
    }

    pub fn account(&self) -> Option<&'a str> {
        self.host?.split('.').next()
    }
}

/// In lower case. A single letter is a drive on Windows.
pub fn scheme(argument: &str) -> Option<String> {
    let (scheme, _) = argument.split_once("://")?;
    let is_scheme = scheme.len() > 1 && scheme.bytes().all(|byte| byte.is_ascii_alphanumeric());
    is_scheme.then(|| scheme.to_ascii_lowercase())
}

/// A server's address, which errors may show and so must hold no secret.
pub fn endpoint(service: &str, text: &str) -> Result<String> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && [url.password(), url.query(), url.fragment()] == [None; 3]
            && url.as_str().bytes().all(|byte| byte.is_ascii_alphanumeric() || b":/.-_[]%".contains(&byte))
    };
    let url = Url::parse(text).ok().filter(is_plain).ok_or_else(|| {
        Error::usage(format!("the {service} endpoint is not valid"))
            .help("write it as https://HOST or http://HOST:PORT, with no keys in it")
    })?;
    Ok(url.as_str().trim_end_matches('/').into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_bucket_has_one_root() {
        for (url, root, key) in [
            ("S3A://lake/a b/%.csv", "s3://lake", "a b/%.csv"),
            ("gcs://lake", "gs://lake", ""),
            ("azure://lake/t/?.csv", "az://lake", "t/?.csv"),
            ("az://shop.blob.core.windows.net/lake/t/a", "abfss://lake@shop.blob.core.windows.net", "t/a"),
            ("abfs://lake@shop.dfs.core.windows.net/t", "abfss://lake@shop.dfs.core.windows.net", "t"),
        ] {
            let address = Address::parse(url).unwrap();
            assert_eq!((address.root().as_str(), address.key), (root, key));
        }
    }

    #[test]
    fn a_url_with_a_secret_is_no_address() {
        for url in ["s3://id:key@lake/a", "gs://id@lake/a", "az://id:key@lake/a", "az://lake/a?sv=1&sig=x", "s3:///a"] {
            assert_eq!(Address::parse(url), None, "{url}");
        }
    }
}
