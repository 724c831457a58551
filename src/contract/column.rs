//! A column: the values it admits, its guarantees and its meaning.

use chrono::NaiveDate;

use super::check::{Severity, Tolerance};
use super::date_format::DateFormat;
use super::diagnostics::{Invalid, choose};
use super::domain::Domain;
use super::model::Metadata;
use super::value::Literal;
use super::version::Version;
use super::zone::{Timezone, Zone};

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Column {
    pub name: String,
    /// The name in the data, where ODCS gives another.
    pub physical_name: Option<String>,
    pub id: Option<String>,
    pub domain: Domain,
    /// The loaders make this false for a column of the primary key.
    pub nullable: bool,
    /// The `optional` key, if it is written. [`Column::may_be_absent`] applies its default.
    pub optional: Option<bool>,
    pub default: Option<Literal>,
    pub unique: bool,
    pub references: Option<Reference>,
    pub date_format: Option<DateFormat>,
    /// A list's elements, or a map's values.
    pub items: Option<Box<Column>>,
    /// A map's keys.
    pub keys: Option<Box<Column>>,
    pub fields: Vec<Column>,
    pub severity: Severity,
    pub tolerance: Option<Tolerance>,
    pub timezone: Option<Timezone>,
    /// What the spelling of a timestamp's type says, if anything.
    pub timestamp_kind: Option<TimestampKind>,
    pub unit: Option<String>,
    pub classification: Option<Classification>,
    pub description: Option<String>,
    pub examples: Vec<serde_json::Value>,
    pub added_in: Option<String>,
    pub deprecated: Option<Deprecation>,
    pub renamed_from: Vec<String>,
    /// A SQL expression over the previous version's columns.
    pub migrate: Option<String>,
    pub metadata: Metadata,
}

/// The two things that databases call a timestamp. Validation reads them alike, but a reader of one misreads the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TimestampKind {
    Instant,
    WallClock,
}

impl TimestampKind {
    /// The kind that a spelling of the type `timestamp` states.
    pub fn of_spelling(spelling: &str) -> Option<Self> {
        let name = crate::diagnostics::text::squash(spelling).replace(|c: char| c.is_ascii_digit(), "");
        match name.strip_prefix("timestamp")? {
            "tz" | "ltz" | "withtimezone" => Some(Self::Instant),
            "ntz" | "withouttimezone" => Some(Self::WallClock),
            _ => None,
        }
    }

    pub fn type_name(self) -> &'static str {
        if self == Self::Instant { "timestamptz" } else { "timestamp_ntz" }
    }
}

/// How a nested column is reached from the one around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Field,
    Items,
    Keys,
}

impl Step {
    /// The path of a nested column in reports: `address.city`, `lines[]` or `labels{}`.
    pub fn path(self, parent: &str, name: &str) -> String {
        match self {
            Step::Field if parent.is_empty() => name.into(),
            Step::Field => format!("{parent}.{name}"),
            Step::Items => format!("{parent}[]"),
            Step::Keys => format!("{parent}{{}}"),
        }
    }
}

impl Column {
    /// The key in `metadata` under which ODCS says whether the values carry an offset.
    pub const HAS_OFFSET: &str = "logicalTypeOptions.timezone";

    pub fn data_name(&self) -> &str {
        self.physical_name.as_deref().unwrap_or(&self.name)
    }

    pub fn may_be_absent(&self) -> bool {
        self.optional.unwrap_or(self.nullable || self.default.is_some())
    }

    /// The timezone of this column's timestamps. `outer` is that of the table or column around it.
    pub fn zone(&self, outer: Zone) -> Zone {
        self.timezone.as_ref().and_then(|timezone| timezone.zone).unwrap_or(outer)
    }

    pub fn children(&self) -> impl Iterator<Item = (Step, &Column)> {
        let keys = self.keys.as_deref().map(|keys| (Step::Keys, keys));
        let items = self.items.as_deref().map(|items| (Step::Items, items));
        keys.into_iter().chain(items).chain(self.fields.iter().map(|field| (Step::Field, field)))
    }

    /// This column, which is at `path`, and then each one inside it.
    pub fn walk(&self, path: String) -> Vec<(String, &Column)> {
        let inside = self.children().flat_map(|(step, child)| child.walk(step.path(&path, &child.name)));
        [(path.clone(), self)].into_iter().chain(inside).collect()
    }

    /// Whether this column, or any inside it, is classified so that reports hide its values.
    pub fn holds_sensitive(&self) -> bool {
        self.classification.is_some_and(Classification::is_sensitive)
            || self.children().any(|(_, child)| child.holds_sensitive())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Classification {
    Public,
    Internal,
    Confidential,
    Pii,
}

const CLASSIFICATIONS: [(&str, Classification); 4] = [
    ("public", Classification::Public),
    ("internal", Classification::Internal),
    ("confidential", Classification::Confidential),
    ("pii", Classification::Pii),
];

impl Classification {
    pub fn parse(text: &str) -> Result<Self, Invalid> {
        choose("classification", text, &CLASSIFICATIONS)
    }

    pub fn name(self) -> &'static str {
        CLASSIFICATIONS[self as usize].0
    }

    pub fn is_sensitive(self) -> bool {
        self >= Classification::Confidential
    }
}

/// The columns of another dataset (or of this one) in which each value must be found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    pub dataset: String,
    pub columns: Vec<String>,
}

impl Reference {
    /// Whether `--ref NAME=…` is for this reference. A namespace may be left out.
    pub fn is_to(&self, name: &str) -> bool {
        self.dataset == name || self.dataset.rsplit_once('.').is_some_and(|(_, last)| last == name)
    }

    pub fn parse(text: &str) -> Result<Self, Invalid> {
        match text.trim().rsplit_once('.') {
            Some((dataset, column)) if !dataset.is_empty() && !column.is_empty() => {
                Ok(Self { dataset: dataset.into(), columns: vec![column.into()] })
            }
            _ => Err(Invalid::new(
                format!("`{text}` does not name a dataset and a column"),
                "write `references: users.id`",
            )),
        }
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.columns.as_slice() {
            [column] => write!(out, "{}.{column}", self.dataset),
            columns => write!(out, "{}.({})", self.dataset, columns.join(", ")),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Default)]
pub struct Deprecation {
    pub since: Option<NaiveDate>,
    pub replacement: Option<String>,
    pub removal_version: Option<Version>,
    pub guidance: Option<String>,
}

impl Deprecation {
    /// A sentence for whoever still uses `subject`.
    pub fn notice(&self, subject: &str) -> String {
        let since = self.since.map(|date| format!(" since {date}"));
        let removal = self.removal_version.as_ref().map(|version| format!(", and goes in {version}"));
        let replacement = self.replacement.as_ref().map(|name| format!("; use `{name}`"));
        let guidance = self.guidance.as_ref().map(|text| format!(". {text}"));
        format!("{subject} is deprecated")
            + &[since, removal, replacement, guidance].into_iter().flatten().collect::<String>()
    }
}
