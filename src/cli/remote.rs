//! The arguments for inputs that are not on this machine.

use std::time::Duration;

use crate::data::storage::remote::RemoteOptions;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "remote_inputs")]
#[command(next_help_heading = "Remote inputs")]
pub struct RemoteArgs {
    /// The S3-compatible server for s3:// inputs [default: $AWS_ENDPOINT_URL, or AWS]
    #[arg(long, value_name = "URL")]
    s3_endpoint: Option<String>,
    /// Without keys, ask this machine's metadata server for its role's credentials (AWS, Azure or Google Cloud)
    #[arg(long, alias = "s3-instance-credentials")]
    instance_credentials: bool,
    /// Give up on a URL or a database after this long without a sign of life
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    read_timeout: u32,
}

impl RemoteArgs {
    pub fn options(&self) -> RemoteOptions {
        RemoteOptions {
            s3_endpoint: self.s3_endpoint.clone(),
            contract_endpoint: None,
            instance_credentials: self.instance_credentials,
            timeout: Duration::from_secs(self.read_timeout.into()),
        }
    }
}
