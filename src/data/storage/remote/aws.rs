//! A client for S3: keys, region and endpoint from the standard variables and the profile that they name.

use std::sync::Arc;

use futures::lock::Mutex;
use object_store::CredentialProvider;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, AwsCredential};
use reqsign_aws_v4::{
    Credential, DefaultCredentialProvider, ProcessCredentialProvider, Profile, SSOCredentialProvider, SharedConfig,
};
use reqsign_command_execute_tokio::TokioCommandExecute;
use reqsign_core::{Context, OsEnv, ProvideCredential, SigningCredential};
use reqsign_file_read_tokio::TokioFileRead;
use reqsign_http_send_reqwest::ReqwestHttpSend;

use super::bucket::{Identity, runtime};
use super::sts::WithStsEndpoint;
use super::{RemoteOptions, address, check_secret, root_cause, variable};
use crate::diagnostics::error::{Error, Result};

/// What tells a machine where its role's credentials are. They are read only under `--instance-credentials`.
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

pub fn configure(options: &RemoteOptions) -> Result<(AmazonS3Builder, Identity)> {
    let name = variable("AWS_PROFILE").unwrap_or("default".into());
    let context = Context::new().with_env(OsEnv).with_file_read(TokioFileRead);
    let profile = runtime()?.block_on(SharedConfig::new().with_profile(&name).load(&context)).map_err(|cause| {
        Error::usage(format!("cannot read the AWS profile `{name}`: {cause}"))
            .help("check ~/.aws/config and ~/.aws/credentials, or the files that the AWS variables name")
    })?;
    let builder = locate(&profile, options)?;
    let keys = ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"].map(variable);
    keys.iter().flatten().try_for_each(|key| check_secret("an AWS key or token", key))?;
    match keys {
        [Some(id), Some(secret), token] => {
            let builder = builder.with_access_key_id(id).with_secret_access_key(secret);
            return Ok((token.into_iter().fold(builder, AmazonS3Builder::with_token), Identity::Given));
        }
        [None, None, _] => {}
        _ => {
            return Err(Error::usage("only half of an AWS key is set")
                .help("set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"));
        }
    }
    if let Some(source) = ProfileSource::of(&profile) {
        let credentials = ProfileCredentials::load(source, context, &name, options)?;
        Ok((builder.with_credentials(Arc::new(credentials)), Identity::Given))
    } else if options.instance_credentials {
        let set = ROLE_VARIABLES.iter().filter_map(|(name, key)| Some((*key, variable(name)?)));
        Ok((set.fold(builder, |builder, (key, value)| builder.with_config(key, value)), Identity::Machine))
    } else if variable("AWS_PROFILE").is_some() {
        Err(Error::usage(format!("the AWS profile `{name}` has no keys")).help(
            "give it keys, single sign-on, a credential_process or a role with a source_profile; \
             for this machine's role, pass --instance-credentials",
        ))
    } else {
        Ok((builder.with_skip_signature(true), Identity::Anonymous))
    }
}

/// Sets the region and the endpoint.
fn locate(profile: &Profile, options: &RemoteOptions) -> Result<AmazonS3Builder> {
    let setting = |variables: &[&str], key: &str| {
        variables.iter().find_map(|name| variable(name)).or(profile.get(key).map(String::from))
    };
    let mut builder = AmazonS3Builder::new();
    if let Some(region) = setting(&["AWS_REGION", "AWS_DEFAULT_REGION"], "region") {
        if !region.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte)) {
            return Err(Error::usage("the AWS region is not valid").help("set AWS_REGION to one such as eu-north-1"));
        }
        builder = builder.with_region(region);
    }
    let endpoint = setting(&["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"], "endpoint_url");
    if let Some(endpoint) = options.s3_endpoint.clone().or(endpoint) {
        builder = builder.with_endpoint(address::endpoint("S3", &endpoint)?);
    } else if let Some(endpoint) = &options.contract_endpoint {
        let endpoint = address::endpoint("S3", endpoint)?;
        if variable("AWS_ACCESS_KEY_ID").is_some()
            || ProfileSource::of(profile).is_some()
            || options.instance_credentials
        {
            return Err(Error::usage(format!(
                "only the contract names {endpoint}, so your AWS credentials are not sent there"
            ))
            .help(format!("if you trust that server, pass --s3-endpoint {endpoint}")));
        }
        builder = builder.with_endpoint(endpoint);
    }
    Ok(builder)
}

/// Where a profile's credentials come from. Neither source asks a metadata server.
#[derive(Debug)]
enum ProfileSource {
    KeysRoleOrSignOn(Box<DefaultCredentialProvider>),
    /// Apart from the others, since the library's chain would drop the reason that the command failed.
    Process(ProcessCredentialProvider),
}

impl ProfileSource {
    fn of(profile: &Profile) -> Option<Self> {
        let keys = ["aws_access_key_id", "aws_secret_access_key", "source_profile", "sso_session", "sso_start_url"];
        if keys.iter().all(|key| profile.get(key).is_none()) {
            let command = profile.get("credential_process")?;
            return Some(Self::Process(ProcessCredentialProvider::new().with_command(command)));
        }
        let mut sign_on = SSOCredentialProvider::new();
        if let Some(endpoint) = variable("AWS_ENDPOINT_URL_SSO") {
            sign_on = sign_on.with_endpoint(format!("{}/federation/credentials", endpoint.trim_end_matches('/')));
        }
        let chain = DefaultCredentialProvider::builder().no_env().no_process().no_web_identity().no_ecs().no_imds();
        Some(Self::KeysRoleOrSignOn(Box::new(chain.sso(sign_on).with_profile(profile.name()).build())))
    }

    async fn fetch(&self, context: &Context) -> Result<Credential, String> {
        let found = match self {
            Self::KeysRoleOrSignOn(provider) => provider.provide_credential(context).await,
            Self::Process(provider) => provider.provide_credential(context).await,
        };
        let credential = found.map_err(|cause| cause.to_string().trim().to_owned())?;
        let credential = credential.ok_or("its settings are incomplete")?;
        let secrets = [&credential.access_key_id, &credential.secret_access_key].into_iter();
        for secret in secrets.chain(&credential.session_token) {
            check_secret("a key or token", secret).map_err(|error| error.message)?;
        }
        Ok(credential)
    }
}

/// Fetched again when they are about to expire, so that a long run outlives them.
#[derive(Debug)]
struct ProfileCredentials {
    source: ProfileSource,
    context: Context,
    current: Mutex<Credential>,
}

impl ProfileCredentials {
    fn load(source: ProfileSource, context: Context, name: &str, options: &RemoteOptions) -> Result<Self> {
        let failed = |cause: String| {
            Error::storage(format!("the AWS profile `{name}` gave no credentials: {cause}"))
                .help(format!("check it with `aws configure list --profile {name}`, or run `aws sso login` again"))
        };
        let client = reqwest::Client::builder().timeout(options.timeout).build();
        let sender = ReqwestHttpSend::new(client.map_err(|cause| failed(root_cause(&cause)))?);
        let endpoint = variable("AWS_ENDPOINT_URL_STS").or(variable("AWS_ENDPOINT_URL"));
        let endpoint = endpoint.map(|endpoint| address::endpoint("STS", &endpoint)).transpose()?;
        let context =
            context.with_http_send(WithStsEndpoint { sender, endpoint }).with_command_execute(TokioCommandExecute);
        let first = runtime()?.block_on(async { tokio::time::timeout(options.timeout, source.fetch(&context)).await });
        let first = first.unwrap_or_else(|_| Err("no answer came within --read-timeout".into())).map_err(failed)?;
        Ok(ProfileCredentials { source, context, current: Mutex::new(first) })
    }
}

#[async_trait::async_trait]
impl CredentialProvider for ProfileCredentials {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut current = self.current.lock().await;
        if !current.is_valid() {
            let fresh = self.source.fetch(&self.context).await;
            *current = fresh.map_err(|cause| object_store::Error::Generic { store: "S3", source: cause.into() })?;
        }
        let Credential { access_key_id, secret_access_key, session_token, .. } = current.clone();
        Ok(Arc::new(AwsCredential { key_id: access_key_id, secret_key: secret_access_key, token: session_token }))
    }
}
