//! Keys, region and endpoint, from the standard AWS variables and the profile that they name.

use std::collections::HashMap;
use std::path::PathBuf;

use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use url::Url;

use super::RemoteOptions;
use crate::diagnostics::error::{Error, Result};

/// What tells a machine where its role's credentials are. They are read only under `--s3-instance-credentials`.
const ROLE_VARIABLES: [(&str, AmazonS3ConfigKey); 8] = [
    ("AWS_WEB_IDENTITY_TOKEN_FILE", AmazonS3ConfigKey::WebIdentityTokenFile),
    ("AWS_ROLE_ARN", AmazonS3ConfigKey::RoleArn),
    ("AWS_ROLE_SESSION_NAME", AmazonS3ConfigKey::RoleSessionName),
    ("AWS_ENDPOINT_URL_STS", AmazonS3ConfigKey::StsEndpoint),
    ("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", AmazonS3ConfigKey::ContainerCredentialsRelativeUri),
    ("AWS_CONTAINER_CREDENTIALS_FULL_URI", AmazonS3ConfigKey::ContainerCredentialsFullUri),
    ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", AmazonS3ConfigKey::ContainerAuthorizationTokenFile),
    ("AWS_EC2_METADATA_SERVICE_ENDPOINT", AmazonS3ConfigKey::MetadataEndpoint),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Identity {
    Keys,
    Role,
    /// Requests are not signed, so that nothing goes looking for credentials.
    Anonymous,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn configure(options: &RemoteOptions) -> Result<(AmazonS3Builder, Identity)> {
    let profile = profile();
    let setting =
        |variables: &[&str], key: &str| variables.iter().find_map(|name| variable(name)).or(profile.get(key).cloned());
    let mut builder = AmazonS3Builder::new();
    if let Some(region) = setting(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region") {
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err(Error::storage("the AWS region is not valid").help("set AWS_REGION to one such as eu-north-1"));
        }
        builder = builder.with_region(region);
    }
    let endpoint = setting(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"], "endpoint_url");
    if let Some(endpoint) = options.s3_endpoint.clone().or(endpoint) {
        builder = builder.with_endpoint(checked_endpoint(&endpoint)?);
    }
    const KEYS: [&str; 3] = ["aws_access_key_id", "aws_secret_access_key", "aws_session_token"];
    let keys = match KEYS.map(|key| variable(&key.to_uppercase())) {
        [None, None, _] => KEYS.map(|key| profile.get(key).cloned()),
        from_variables => from_variables,
    };
    if !keys.iter().flatten().all(|key| key.bytes().all(|byte| byte.is_ascii_graphic())) {
        return Err(
            Error::storage("an AWS key or token has a space or a character beyond ASCII in it").help("copy it again")
        );
    }
    Ok(match keys {
        [Some(id), Some(secret), token] => {
            let builder = builder.with_access_key_id(id).with_secret_access_key(secret);
            (token.into_iter().fold(builder, AmazonS3Builder::with_token), Identity::Keys)
        }
        [None, None, _] if options.s3_instance_credentials => {
            let set = ROLE_VARIABLES.iter().filter_map(|(name, key)| Some((*key, variable(name)?)));
            (set.fold(builder, |builder, (key, value)| builder.with_config(key, value)), Identity::Role)
        }
        [None, None, _] => match variable("AWS_PROFILE") {
            Some(name) => {
                return Err(Error::storage(format!("the AWS profile `{name}` has no keys")).help(
                    "for single sign-on or a role, run: eval \"$(aws configure export-credentials --format env)\"",
                ));
            }
            None => (builder.with_skip_signature(true), Identity::Anonymous),
        },
        _ => {
            return Err(Error::storage("only half of an AWS key is set")
                .help("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"));
        }
    })
}

fn checked_endpoint(text: &str) -> Result<String> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.username().is_empty()
            && [url.password(), url.query(), url.fragment()] == [None; 3]
            && url.as_str().bytes().all(|byte| byte.is_ascii_alphanumeric() || b":/.-_[]%".contains(&byte))
    };
    Url::parse(text).ok().filter(is_plain).map(String::from).ok_or_else(|| {
        Error::storage("the S3 endpoint is not valid")
            .help("write it as https://HOST or http://HOST:PORT, with no keys in it")
    })
}

/// The settings of the chosen profile, from the config file and then the credentials file.
fn profile() -> HashMap<String, String> {
    let name = variable("AWS_PROFILE").unwrap_or("default".into());
    let mut settings = HashMap::new();
    for (path_variable, file) in [("AWS_CONFIG_FILE", "config"), ("AWS_SHARED_CREDENTIALS_FILE", "credentials")] {
        let path =
            variable(path_variable).map(PathBuf::from).or_else(|| Some(std::env::home_dir()?.join(".aws").join(file)));
        let text = path.and_then(|path| std::fs::read_to_string(path).ok()).unwrap_or_default();
        let mut is_chosen = false;
        for line in text.lines().map(str::trim) {
            if let Some((section, _)) = line.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
                is_chosen = section.trim().trim_start_matches("profile ").trim() == name;
            } else if let Some((key, value)) = line.split_once('=').filter(|_| is_chosen) {
                settings.insert(key.trim().to_lowercase(), value.trim().to_owned());
            }
        }
    }
    settings
}
