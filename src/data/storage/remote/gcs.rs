//! A client for Google Cloud Storage, from the variables and the sign-in that Google's own tools use.

use std::path::PathBuf;
use std::sync::Arc;

use object_store::StaticCredentialProvider;
use object_store::gcp::{GcpCredential, GoogleCloudStorageBuilder};

use super::bucket::Identity;
use super::{RemoteOptions, address, check_secret, variable};
use crate::diagnostics::error::Result;

/// Always gives the builder a credential unless the user opted in, because without one it asks the metadata server.
pub fn configure(options: &RemoteOptions) -> Result<(GoogleCloudStorageBuilder, Identity)> {
    let mut builder = GoogleCloudStorageBuilder::new();
    let emulator = variable("STORAGE_EMULATOR_HOST");
    if let Some(host) = &emulator {
        let url = if host.contains("://") { host.clone() } else { format!("http://{host}") };
        builder = builder.with_base_url(&address::endpoint("Google Cloud Storage", &url)?);
    }
    let bearer = |bearer: String| Arc::new(StaticCredentialProvider::new(GcpCredential { bearer }));
    Ok(if let Some(token) = variable("GOOGLE_OAUTH_ACCESS_TOKEN") {
        check_secret("the Google access token", &token)?;
        (builder.with_credentials(bearer(token)), Identity::Given)
    } else if emulator.is_some() {
        // As in Google's libraries, an emulator is not sent the user's real credentials.
        (builder.with_credentials(bearer(String::new())).with_skip_signature(true), Identity::Anonymous)
    } else if let Some(file) = variable("GOOGLE_APPLICATION_CREDENTIALS").or_else(gcloud_sign_in) {
        (builder.with_application_credentials(file), Identity::Given)
    } else if options.instance_credentials {
        (builder, Identity::Machine)
    } else {
        (builder.with_credentials(bearer(String::new())).with_skip_signature(true), Identity::Anonymous)
    })
}

/// The file that `gcloud auth application-default login` writes.
fn gcloud_sign_in() -> Option<String> {
    let folder = match variable("CLOUDSDK_CONFIG") {
        Some(folder) => PathBuf::from(folder),
        None if cfg!(windows) => PathBuf::from(variable("APPDATA")?).join("gcloud"),
        None => std::env::home_dir()?.join(".config/gcloud"),
    };
    let file = folder.join("application_default_credentials.json");
    file.is_file().then(|| file.display().to_string())
}
