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
    /// Without keys, ask this machine's role for credentials (EC2, ECS or EKS)
    #[arg(long)]
    s3_instance_credentials: bool,
    /// Give up on an s3:// or https:// input after this long without a byte
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(1..))]
    read_timeout: u32,
}

impl RemoteArgs {
    pub fn options(&self) -> RemoteOptions {
        RemoteOptions {
            s3_endpoint: self.s3_endpoint.clone(),
            s3_instance_credentials: self.s3_instance_credentials,
            timeout: Duration::from_secs(self.read_timeout.into()),
        }
    }
}
