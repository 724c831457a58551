//! The arguments that send OpenLineage events.

use super::output::tell;
use crate::diagnostics::text::printable;
use crate::report::lineage::Settings;
use crate::report::style::{DOUBT, paint};

#[derive(Debug, clap::Args)]
#[group(id = "lineage")]
#[command(next_help_heading = "Lineage")]
pub struct LineageArgs {
    /// Append OpenLineage events to this file, or post them to this server
    #[arg(long, value_name = "FILE|URL")]
    openlineage: Option<String>,
    /// The namespace of the OpenLineage job
    #[arg(long, env = "OPENLINEAGE_NAMESPACE", default_value = "cvc", value_name = "NAME")]
    openlineage_namespace: String,
    /// The scheduler's run that this one is part of
    #[arg(long, env = "OPENLINEAGE_PARENT_ID", value_name = "NAMESPACE/JOB/RUN_ID")]
    openlineage_parent: Option<String>,
}

impl LineageArgs {
    pub fn settings(&self) -> Settings {
        Settings {
            target: self.openlineage.clone(),
            namespace: self.openlineage_namespace.clone(),
            parent: self.openlineage_parent.clone(),
            warn: |message| tell(&format!("{} lineage: {}", paint(DOUBT, "warning:"), printable(message))),
        }
    }
}
