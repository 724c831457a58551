//! A profile: a few figures about each column of one run's data, for later runs to compare theirs with.
//!
//! These structs are the stored format, which docs/guides/drift.md describes.

mod collect;
mod histogram;

use std::path::Path;

pub use collect::Profiler;
use serde::{Deserialize, Serialize};

use crate::contract::Contract;
use crate::diagnostics::error::{Error, Result};

const VERSION: u64 = 1;
/// The length of [`ColumnProfile::percentiles`].
pub const PERCENTILES: usize = 100;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Profile {
    profile_version: u64,
    pub dataset: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
    pub tables: Vec<TableProfile>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct TableProfile {
    pub table: String,
    pub rows: u64,
    pub columns: Vec<ColumnProfile>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ColumnProfile {
    /// Its path, such as `lines[].price`.
    pub column: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// The cells that are of the column's type and not null.
    pub values: u64,
    pub nulls: u64,
    /// The middle of each hundredth of the sorted numbers, so each stands for 1% of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub percentiles: Option<Vec<f64>>,
    /// The commonest values with their counts, for a column of categories.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub common: Option<Vec<(String, u64)>>,
}

impl Profile {
    pub fn new(contract: &Contract, tables: Vec<TableProfile>) -> Self {
        let (dataset, namespace) = (contract.name.clone(), contract.namespace.clone());
        Profile { profile_version: VERSION, dataset, namespace, tables }
    }

    pub fn to_json(&self) -> String {
        format!("{}\n", serde_json::json!(self))
    }

    pub fn read(path: &Path) -> Result<Self> {
        let refuse = |why: &dyn std::fmt::Display| {
            Error::data(format!("{}: not a profile that cvc can read: {why}", path.display()))
                .help("take it out of the baseline, or write it again with --profile-out")
        };
        let bytes = std::fs::read(path).map_err(|cause| Error::cannot_read(path.display(), &cause))?;
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes);
        let json: serde_json::Value = serde_json::from_slice(bytes).map_err(|cause| refuse(&cause))?;
        match json.get("profile_version") {
            Some(version) if *version == VERSION => {}
            Some(other) => {
                return Err(refuse(&format!("its version is {other}, and this cvc reads version {VERSION}")));
            }
            None => return Err(refuse(&"it has no `profile_version`")),
        }
        let profile = Profile::deserialize(json).map_err(|cause| refuse(&cause))?;
        match profile.tables.iter().flat_map(|table| &table.columns).find(|column| !column.is_consistent()) {
            Some(damaged) => Err(refuse(&format!("the figures of `{}` do not fit together", damaged.column))),
            None => Ok(profile),
        }
    }
}

impl ColumnProfile {
    fn is_consistent(&self) -> bool {
        let counted: u128 = self.common.iter().flatten().map(|(_, count)| u128::from(*count)).sum();
        let is_in_order = |numbers: &Vec<f64>| numbers.len() == PERCENTILES && numbers.is_sorted() && self.values > 0;
        self.values.checked_add(self.nulls).is_some()
            && counted <= u128::from(self.values)
            && self.percentiles.as_ref().is_none_or(is_in_order)
    }
}
