//! A client for Azure Blob Storage and Data Lake Storage, from the variables that Azure's own tools use.

use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};

use super::address::{self, Address};
use super::bucket::Identity;
use super::{RemoteOptions, check_secret, variable};
use crate::diagnostics::error::{Error, Result};

/// The settings that belong to one storage account.
#[derive(Debug, Default, PartialEq, Eq)]
struct Account {
    name: Option<String>,
    key: Option<String>,
    signature: Option<String>,
    endpoint: Option<String>,
}

impl Account {
    fn from_environment() -> Self {
        let first = |names: &[&str]| names.iter().find_map(|name| variable(name));
        let connection = Self::parse(&variable("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default());
        Account {
            name: connection.name.or(first(&["AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"])),
            key: connection.key.or(first(&["AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"])),
            signature: connection.signature.or(first(&["AZURE_STORAGE_SAS_TOKEN", "AZURE_STORAGE_SAS_KEY"])),
            endpoint: connection.endpoint.or(first(&["AZURE_STORAGE_SERVICE_ENDPOINT", "AZURE_STORAGE_ENDPOINT"])),
        }
    }

    fn parse(connection_string: &str) -> Self {
        let get = |wanted: &str| {
            let mut pairs = connection_string.split(';').filter_map(|pair| pair.split_once('='));
            pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(wanted)).map(|(_, value)| value.trim().to_owned())
        };
        let by_suffix = || Some(format!("https://{}.blob.{}", get("AccountName")?, get("EndpointSuffix")?));
        let by_host = || Some(get("BlobEndpoint")?.split_once("://")?.1.split_once(".blob.")?.0.to_owned());
        Account {
            name: get("AccountName").or_else(by_host),
            key: get("AccountKey"),
            signature: get("SharedAccessSignature"),
            endpoint: get("BlobEndpoint").or_else(by_suffix),
        }
    }
}

pub fn configure(address: &Address, options: &RemoteOptions) -> Result<(MicrosoftAzureBuilder, Identity)> {
    let mut account = Account::from_environment();
    // One account's key or signature is never sent to another.
    if address.account().zip(account.name.as_deref()).is_some_and(|(named, configured)| named != configured) {
        account = Account::default();
    }
    let name = address.account().or(account.name.as_deref()).ok_or_else(|| {
        Error::usage(format!("{}: no storage account is named", address.root()))
            .help("set AZURE_STORAGE_ACCOUNT, or write abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/KEY")
    })?;
    if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-') {
        return Err(
            Error::usage("the Azure storage account's name is not valid").help("it has only letters and digits")
        );
    }
    let mut builder = MicrosoftAzureBuilder::new().with_account(name).with_container_name(address.bucket);
    match &account.endpoint {
        Some(endpoint) => builder = builder.with_endpoint(address::endpoint("Azure", endpoint)?),
        // The library takes only Azure's own hosts from a URL.
        None if address.host.is_some() => builder = builder.with_url(address.root()),
        None => {}
    }
    authorise(builder, account, options)
}

/// Always names the type of credential, because the library's own choice ends at the metadata server.
fn authorise(
    mut builder: MicrosoftAzureBuilder,
    account: Account,
    options: &RemoteOptions,
) -> Result<(MicrosoftAzureBuilder, Identity)> {
    let token = variable("AZURE_STORAGE_TOKEN");
    for secret in [&account.key, &account.signature, &token].into_iter().flatten() {
        check_secret("an Azure key or token", secret)?;
    }
    for (name, key) in [
        ("AZURE_CLIENT_ID", AzureConfigKey::ClientId),
        ("AZURE_TENANT_ID", AzureConfigKey::AuthorityId),
        ("AZURE_AUTHORITY_HOST", AzureConfigKey::AuthorityHost),
        ("IDENTITY_ENDPOINT", AzureConfigKey::MsiEndpoint),
    ] {
        if let Some(value) = variable(name) {
            builder = builder.with_config(key, value);
        }
    }
    let (kind, builder) = if let Some(key) = account.key {
        ("access_key", builder.with_access_key(key))
    } else if let Some(signature) = account.signature {
        ("sas_token", builder.with_config(AzureConfigKey::SasKey, signature))
    } else if let Some(token) = token {
        ("bearer_token", builder.with_bearer_token_authorization(token))
    } else if let Some(secret) = variable("AZURE_CLIENT_SECRET") {
        ("client_secret", builder.with_client_secret(secret))
    } else if variable("AZURE_USE_AZURE_CLI").is_some_and(|value| value == "true" || value == "1") {
        ("azure_cli", builder)
    } else if options.instance_credentials {
        let builder = match variable("AZURE_FEDERATED_TOKEN_FILE") {
            Some(file) => builder.with_federated_token_file(file).with_credential_type("workload_identity"),
            None => builder.with_credential_type("managed_identity"),
        };
        return Ok((builder, Identity::Machine));
    } else {
        let unsigned = builder.with_bearer_token_authorization("").with_skip_signature(true);
        return Ok((unsigned.with_credential_type("bearer_token"), Identity::Anonymous));
    };
    Ok((builder.with_credential_type(kind), Identity::Given))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_string_keeps_the_equals_signs_in_its_values() {
        let account = Account::parse("AccountName=shop;AccountKey=a2V5==;EndpointSuffix=core.windows.net;");
        assert_eq!(account.key.unwrap(), "a2V5==");
        assert_eq!(account.endpoint.unwrap(), "https://shop.blob.core.windows.net");
        let signed =
            Account::parse("BlobEndpoint=https://shop.blob.core.windows.net/;SharedAccessSignature=sv=1&sig=x");
        assert_eq!((signed.name.unwrap(), signed.signature.unwrap()), ("shop".into(), "sv=1&sig=x".into()));
        assert_eq!(Account::parse(""), Account::default());
    }
}
