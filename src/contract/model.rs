//! The one model that every format loads into. Nothing after it knows about aliases or ODCS.

use std::collections::BTreeMap;

use super::check::{QualityCheck, Tolerance};
use super::column::{Column, Deprecation, Reference};
use super::csv::CsvOptions;
use super::diagnostics::{Invalid, choose};
use super::drift::DriftPolicy;
use super::version::Version;
use super::zone::{Timezone, Zone};

/// What has no effect on data, by key: `metadata`, `x-…`, and the descriptive parts of ODCS.
pub type Metadata = BTreeMap<String, serde_json::Value>;

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Contract {
    pub name: String,
    pub namespace: Option<String>,
    /// The `id` of an ODCS document, where it is not just the name.
    pub id: Option<String>,
    pub version: Option<Version>,
    pub owner: Owner,
    pub description: Option<String>,
    /// A native contract has one table, named as its dataset.
    pub tables: Vec<Table>,
    pub on_violation: OnViolation,
    /// The most rows that a run may quarantine and still publish the rest.
    pub quarantine_limit: Option<Tolerance>,
    pub compatibility: Compatibility,
    pub policy: Option<Policy>,
    /// Nanoseconds between a deprecation and the earliest removal.
    pub deprecation_notice: Option<i128>,
    pub deprecated: Option<Deprecation>,
    pub requires: Option<semver::VersionReq>,
    pub servers: Vec<Server>,
    pub metadata: Metadata,
}

impl Contract {
    /// Whether nobody may rely on it yet. The status is kept with the metadata, as it has no effect on data.
    pub fn is_draft(&self) -> bool {
        let status = self.metadata.get("status").and_then(serde_json::Value::as_str).unwrap_or_default();
        ["draft", "proposed"].iter().any(|draft| status.eq_ignore_ascii_case(draft))
    }
}

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Table {
    pub name: String,
    pub physical_name: Option<String>,
    pub description: Option<String>,
    pub columns: Vec<Column>,
    pub strict: bool,
    pub ordered: bool,
    pub grain: Option<String>,
    pub primary_key: Vec<String>,
    /// The unique keys beside the primary one.
    pub unique: Vec<Vec<String>>,
    /// The composite references. A reference from a single column is [`Column::references`].
    pub foreign_keys: Vec<ForeignKey>,
    pub late_arrival: Option<String>,
    pub timezone: Option<Timezone>,
    pub checks: Vec<QualityCheck>,
    pub sla: Sla,
    pub drift: Option<DriftPolicy>,
    pub csv: CsvOptions,
    pub deprecated: Option<Deprecation>,
    pub metadata: Metadata,
}

impl Table {
    pub fn zone(&self) -> Zone {
        self.timezone.as_ref().and_then(|timezone| timezone.zone).unwrap_or(Zone::UTC)
    }

    pub fn column(&self, name: &str) -> Option<&Column> {
        self.columns.iter().find(|column| column.name == name)
    }

    /// Whether SQL, a reference or an argument means this table by `name`.
    pub fn is_called(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
            || self.physical_name.as_ref().is_some_and(|physical| physical.eq_ignore_ascii_case(name))
    }

    /// Every column with its path, each before those inside it.
    pub fn walk(&self) -> Vec<(String, &Column)> {
        self.columns.iter().flat_map(|column| column.walk(column.name.clone())).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ForeignKey {
    pub columns: Vec<String>,
    pub target: Reference,
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Owner {
    /// An owner that is given as one string is taken as the team.
    pub team: Option<String>,
    pub person: Option<String>,
    pub email: Option<String>,
}

impl Owner {
    /// All that is stated, as in `billing, billing@example.com`.
    pub fn contact(&self) -> Option<String> {
        let Owner { team, person, email } = self;
        let parts: Vec<&str> = [team, person, email].into_iter().filter_map(Option::as_deref).collect();
        if parts.is_empty() { None } else { Some(parts.join(", ")) }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Sla {
    /// The greatest age of the newest row, in nanoseconds.
    pub freshness: Option<i128>,
    pub freshness_column: Option<String>,
    pub min_rows: Option<u64>,
    pub max_rows: Option<u64>,
    /// What only a person can judge, by key: `availability`, or a `freshness` or `completeness` in words.
    pub prose: BTreeMap<String, String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum OnViolation {
    #[default]
    Reject,
    Quarantine,
    Warn,
}

const ON_VIOLATION: [(&str, OnViolation); 3] =
    [("reject", OnViolation::Reject), ("quarantine", OnViolation::Quarantine), ("warn", OnViolation::Warn)];

impl OnViolation {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        choose("on_violation action", text, &ON_VIOLATION)
    }

    pub fn name(self) -> &'static str {
        ON_VIOLATION[self as usize].0
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Compatibility {
    pub backward: bool,
    pub forward: bool,
    pub transitive: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Policy {
    AdditiveOnly,
    VersionedEndpoints,
}

const POLICIES: [(&str, Policy); 2] =
    [("additive-only", Policy::AdditiveOnly), ("versioned endpoints", Policy::VersionedEndpoints)];

impl Policy {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        choose("versioning policy", text, &POLICIES)
    }

    pub fn name(self) -> &'static str {
        POLICIES[self as usize].0
    }
}

/// Where an ODCS document says that its data is.
#[derive(Debug, Clone, PartialEq, Default)]
pub struct Server {
    pub name: String,
    /// `local`, `s3`, `postgres` and so on.
    pub kind: String,
    pub path: Option<String>,
    pub format: Option<String>,
    pub details: Metadata,
}
