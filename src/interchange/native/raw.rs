//! The native format as it is written, aliases and all. `cvc schema` is generated from these structs.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// A data contract.
#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Contract")]
pub struct RawContract {
    /// Semver such as 1.2.0, or a sequence number such as v3.
    pub contract_version: Option<Scalar>,
    /// Another name for `contract_version`.
    pub version: Option<Scalar>,
    /// The dataset's name.
    pub dataset: Option<Scalar>,
    /// Another name for `dataset`.
    pub name: Option<Scalar>,
    /// With the name, the dataset's identity.
    pub namespace: Option<Scalar>,
    /// active (the default), or draft or proposed, whose changes are reported and not gated.
    pub status: Option<Scalar>,
    /// Who answers for the data.
    pub owner: Option<TextOr<RawOwner>>,
    pub description: Option<Scalar>,
    /// The columns.
    pub schema: Option<Vec<RawColumn>>,
    /// Another name for `schema`.
    pub fields: Option<Vec<RawColumn>>,
    /// Undeclared columns fail.
    pub strict: Option<Flag>,
    /// Column order is part of the contract.
    pub ordered: Option<Flag>,
    pub semantics: Option<RawSemantics>,
    /// Keys beside the primary one, each a list of columns.
    pub unique: Option<Vec<TextOr<Vec<Scalar>>>>,
    /// References from several columns at once.
    pub references: Option<Vec<RawReference>>,
    /// Row expressions, metrics, aggregate queries and prose.
    pub quality_checks: Option<Vec<TextOr<RawCheck>>>,
    pub sla: Option<RawSla>,
    /// reject (the default), quarantine or warn.
    pub on_violation: Option<Scalar>,
    /// The most rows that may be quarantined, 100 or 5%. Past it the run fails.
    pub quarantine_limit: Option<Scalar>,
    /// Makes the comparison with --baseline a rule of the contract.
    pub drift: Option<TextOr<RawDrift>>,
    /// What later versions promise.
    pub compatibility: Option<TextOr<RawCompatibility>>,
    pub versioning: Option<RawVersioning>,
    pub deprecation_policy: Option<RawDeprecationPolicy>,
    pub deprecated: Option<TextOr<RawDeprecation>>,
    /// What is pinned about text files. The rest is detected.
    pub csv: Option<RawCsv>,
    /// In a consumer's contract, the producer versions that it accepts, such as ^2.1.
    pub requires: Option<Scalar>,
    /// Free-form, as is any key that starts with x-.
    #[expect(dead_code, reason = "it only declares the key, whose value is read from the tree")]
    pub metadata: Option<Free>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema, Default)]
#[schemars(rename = "Column")]
pub struct RawColumn {
    pub name: Option<Scalar>,
    /// A stable identity, by which a rename is recognised.
    pub id: Option<Scalar>,
    /// string, boolean, int8 to int64, uint8 to uint64, float32, float64, decimal(p,s), number, date, time,
    /// timestamp, duration, binary, list, struct, map, or a SQL synonym.
    #[serde(rename = "type")]
    pub ty: Option<Scalar>,
    /// Whether a cell may be null. True unless said otherwise.
    pub nullable: Option<Flag>,
    /// The opposite of `nullable`.
    pub required: Option<Flag>,
    /// Whether the whole column may be absent. By default, if it is nullable or has a default.
    pub optional: Option<Flag>,
    /// Fills the column when it is absent. It never replaces a null.
    #[expect(dead_code, reason = "it only declares the key, whose value is read from the tree")]
    pub default: Option<Free>,
    pub unique: Option<Flag>,
    pub minimum: Option<Scalar>,
    pub exclusive_minimum: Option<Scalar>,
    pub maximum: Option<Scalar>,
    pub exclusive_maximum: Option<Scalar>,
    pub multiple_of: Option<Scalar>,
    pub allowed_values: Option<Vec<Option<Scalar>>>,
    /// Another name for `allowed_values`.
    #[serde(rename = "enum")]
    pub members: Option<Vec<Option<Scalar>>>,
    pub forbidden_values: Option<Vec<Option<Scalar>>>,
    /// A regular expression that is searched for; ^ and $ anchor it.
    pub pattern: Option<Scalar>,
    /// In characters.
    pub min_length: Option<Scalar>,
    /// In characters.
    pub max_length: Option<Scalar>,
    /// email, uuid, uri, hostname, ipv4, ipv6, date, time or date-time for a string; a strftime pattern for a date or time.
    pub format: Option<Scalar>,
    /// The clock of timestamps that have no offset.
    pub timezone: Option<Scalar>,
    pub unit: Option<Scalar>,
    /// dataset.column, in which each value must be found.
    pub references: Option<Scalar>,
    /// A list's elements or a map's values: a column without a name, or just a type.
    pub items: Option<Box<TextOr<RawColumn>>>,
    /// A struct's fields, or a map's `key` and `value`.
    pub fields: Option<Vec<RawColumn>>,
    pub min_items: Option<Scalar>,
    pub max_items: Option<Scalar>,
    pub unique_items: Option<Flag>,
    /// error (the default) or warning.
    pub severity: Option<Scalar>,
    /// Failures that only warn, for each row rule: 10 or 0.5%.
    pub tolerance: Option<Scalar>,
    /// public, internal, confidential or pii. Reports hide the values of the last two.
    pub classification: Option<Scalar>,
    pub description: Option<Scalar>,
    #[expect(dead_code, reason = "it only declares the key, whose value is read from the tree")]
    pub examples: Option<Free>,
    /// The version that brought the column.
    pub added_in: Option<Scalar>,
    pub deprecated: Option<TextOr<RawDeprecation>>,
    /// The column's earlier name or names.
    pub renamed_from: Option<TextOr<Vec<Scalar>>>,
    /// A SQL expression that computes the column from the previous version's.
    pub migrate: Option<Scalar>,
    #[expect(dead_code, reason = "it only declares the key, whose value is read from the tree")]
    pub metadata: Option<Free>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Owner")]
pub struct RawOwner {
    pub team: Option<Scalar>,
    pub person: Option<Scalar>,
    pub email: Option<Scalar>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Semantics")]
pub struct RawSemantics {
    /// What one row stands for.
    pub grain: Option<Scalar>,
    pub primary_key: Option<TextOr<Vec<Scalar>>>,
    /// What happens to rows that arrive late.
    pub late_arrival: Option<Scalar>,
    /// The clock of timestamps that have no offset.
    pub timezone: Option<Scalar>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "QualityCheck")]
pub struct RawCheck {
    pub name: Option<Scalar>,
    /// SQL that is true for each row.
    pub expr: Option<Scalar>,
    /// A SELECT that returns one number.
    pub query: Option<Scalar>,
    /// row_count, null_count, null_share, distinct_count, min, max, sum, mean, stddev, median or quantile.
    pub metric: Option<Scalar>,
    /// The column that `metric` measures.
    pub column: Option<Scalar>,
    /// For `metric: quantile`, which one, such as 0.95.
    pub quantile: Option<Scalar>,
    /// The columns whose groups `metric` measures one by one.
    pub group_by: Option<TextOr<Vec<Scalar>>>,
    /// SQL that is true for the rows that `expr` or `metric` is about.
    #[serde(rename = "where")]
    pub filter: Option<Scalar>,
    pub minimum: Option<Scalar>,
    pub exclusive_minimum: Option<Scalar>,
    pub maximum: Option<Scalar>,
    pub exclusive_maximum: Option<Scalar>,
    /// error (the default) or warning.
    pub severity: Option<Scalar>,
    /// Rows that may fail `expr` and only warn: 10 or 0.5%.
    pub tolerance: Option<Scalar>,
    pub description: Option<Scalar>,
    #[expect(dead_code, reason = "it only declares the key, whose value is read from the tree")]
    pub metadata: Option<Free>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Reference")]
pub struct RawReference {
    /// Columns of this dataset.
    pub from: Option<TextOr<Vec<Scalar>>>,
    /// As many columns of one dataset, each as dataset.column.
    pub to: Option<TextOr<Vec<Scalar>>>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Drift")]
pub struct RawDrift {
    /// warning (the default) or error.
    pub severity: Option<Scalar>,
    /// Columns that are not compared.
    pub ignore: Option<TextOr<Vec<Scalar>>>,
    /// How far the row count may be from the usual one, such as 30%. By default the baseline decides.
    pub row_count: Option<Scalar>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Sla")]
pub struct RawSla {
    /// The greatest age of the newest row, in hours.
    pub freshness_hours: Option<Scalar>,
    /// The greatest age of the newest row, such as 90m or 2 days; or prose.
    pub freshness: Option<Scalar>,
    pub freshness_column: Option<Scalar>,
    /// Counted over all the files given.
    pub row_count: Option<TextOr<RawRange>>,
    /// Another name for `row_count`, which may be prose.
    pub completeness: Option<TextOr<RawRange>>,
    pub availability: Option<Scalar>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "RowCount")]
pub struct RawRange {
    pub min: Option<Scalar>,
    pub max: Option<Scalar>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Compatibility")]
pub struct RawCompatibility {
    /// Data that met this version will meet the next.
    pub backward: Option<Flag>,
    /// Data that meets the next version will meet this one.
    pub forward: Option<Flag>,
    /// The promise holds for every later version.
    pub transitive: Option<Flag>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Versioning")]
pub struct RawVersioning {
    /// additive-only or versioned endpoints.
    pub policy: Option<Scalar>,
    /// The time between a deprecation and the earliest removal, such as 30d.
    pub deprecation_notice: Option<Scalar>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "DeprecationPolicy")]
pub struct RawDeprecationPolicy {
    /// The same as `versioning.deprecation_notice`, in days.
    pub removal_notice_minimum_days: Option<Scalar>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Deprecation")]
pub struct RawDeprecation {
    /// The date on which the notice starts.
    pub since: Option<Scalar>,
    pub replacement: Option<Scalar>,
    pub removal_version: Option<Scalar>,
    pub guidance: Option<Scalar>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

#[derive(Deserialize, JsonSchema)]
#[schemars(rename = "Csv")]
pub struct RawCsv {
    /// What stands between cells: one or more characters, or tab.
    pub delimiter: Option<Scalar>,
    /// The character around cells, or none. The default is the double quote.
    pub quote: Option<Scalar>,
    /// The character that makes the next one literal, such as a backslash.
    pub escape: Option<Scalar>,
    /// What a line starts with if it is no row.
    pub comment: Option<Scalar>,
    /// With false, there is no header, and columns come in the contract's order.
    pub header: Option<Flag>,
    /// The decimal mark: "." or ",".
    pub decimal: Option<Scalar>,
    pub encoding: Option<Scalar>,
    /// Lines above the header.
    pub skip_rows: Option<Scalar>,
    /// Lines below the last row.
    pub skip_footer: Option<Scalar>,
    /// Cells that mean null, beside the empty one.
    pub null_values: Option<TextOr<Vec<Option<Scalar>>>>,
    #[serde(flatten)]
    #[schemars(skip)]
    pub rest: Rest,
}

/// The keys that no field took: `x-…`, or mistakes.
pub type Rest = BTreeMap<String, IgnoredAny>;

/// A scalar's exact text.
#[derive(Deserialize, Clone)]
#[serde(transparent)]
pub struct Scalar(pub String);

/// The text of what should be `true` or `false`.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Flag(pub String);

/// Any YAML. It is read from the tree, where quotes still tell `"1"` from `1`.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Free(IgnoredAny);

/// A value with a short form and a full one.
pub enum TextOr<T> {
    Text(String),
    Full(T),
}

impl TextOr<Vec<Scalar>> {
    pub fn into_list(self) -> Vec<String> {
        match self {
            TextOr::Text(one) => vec![one],
            TextOr::Full(many) => many.into_iter().map(|item| item.0).collect(),
        }
    }
}

/// By hand, because an untagged enum would lose the path of a mistake inside `T`.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for TextOr<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = TextOr<T>;
            fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
                out.write_str("a string")
            }
            fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
                Ok(TextOr::Text(text.into()))
            }
            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(TextOr::Full)
            }
            fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
                T::deserialize(SeqAccessDeserializer::new(items)).map(TextOr::Full)
            }
        }
        deserializer.deserialize_any(Either(PhantomData))
    }
}

macro_rules! inline_schema {
    ($ty:ty $(where $full:ident)?, |$generator:pat_param| $schema:expr) => {
        impl$(<$full: JsonSchema>)? JsonSchema for $ty {
            fn inline_schema() -> bool {
                true
            }
            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }
            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

inline_schema!(Scalar, |_| json_schema!({"type": ["string", "number", "boolean"]}));
inline_schema!(Flag, |_| json_schema!({"type": "boolean"}));
inline_schema!(Free, |_| json_schema!({}));
inline_schema!(TextOr<T> where T, |generator| json_schema!({"anyOf": [generator.subschema_for::<Scalar>(), generator.subschema_for::<T>()]}));
