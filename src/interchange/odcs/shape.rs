//! The keys of ODCS 3.0 to 3.2 and the kind of value under each, so that no misspelling is ignored.

use serde_json::Value;

use super::variables::unresolved_in;
use crate::contract::diagnostics::{Diagnostics, Invalid};
use crate::contract::value::parse_exact;
use crate::diagnostics::rules::Rule;
use crate::interchange::yaml::{Node, NodeKind};

#[derive(Clone, Copy)]
pub enum Shape {
    Text,
    Flag,
    Number,
    Any,
    List(&'static Shape),
    /// Groups of keys, each separated by spaces, with the shape that they share.
    Map(&'static [(&'static str, &'static Shape)]),
    /// The first that is of the value's kind.
    Either(&'static Shape, &'static Shape),
}

use Shape::{Any, Either, Flag, List, Map, Number, Text};

static TEXTS: Shape = List(&Text);
static CUSTOM: Shape = List(&Map(&[("id property description vendor", &Text), ("value", &Any)]));
static LINKS: Shape = List(&Map(&[("id url type description", &Text)]));
static ROLES: Shape = List(&Map(&[
    ("id role description access firstLevelApprovers secondLevelApprovers", &Text),
    ("customProperties", &CUSTOM),
]));
static SYNONYMS: Shape =
    List(&Map(&[("id synonym description locale source status", &Text), ("customProperties", &CUSTOM)]));
pub static RELATIONSHIP: Shape =
    Map(&[("id type", &Text), ("from to", &Either(&Text, &TEXTS)), ("customProperties", &CUSTOM)]);

macro_rules! annotated {
    ($($keys:expr),*) => {
        Map(&[$($keys,)* ("tags", &TEXTS), ("customProperties", &CUSTOM), ("authoritativeDefinitions", &LINKS)])
    };
}

static CONTEXT: Shape = Either(
    &Text,
    &Map(&[
        ("instructions", &Text),
        ("verifiedStatements", &List(&annotated!(("id question answer", &Text)))),
        ("constraints", &List(&annotated!(("id constraint", &Text)))),
    ]),
);
static MEMBERS: Shape =
    List(&annotated!(("id username name description role dateIn dateOut replacedByUsername", &Text)));
pub static TEAM: Shape = Either(&MEMBERS, &annotated!(("id name description", &Text), ("members", &MEMBERS)));
pub static ENUM_VALUE: Shape = annotated!(("id label description", &Text), ("value", &Any));

pub static RULE: Shape = annotated!(
    ("id name description type metric rule query engine unit severity", &Text),
    ("businessImpact dimension method schedule scheduler", &Text),
    ("mustBe mustNotBe arguments implementation", &Any),
    ("mustBeGreaterThan mustBeGreaterOrEqualTo mustBeLessThan mustBeLessOrEqualTo", &Number),
    ("mustBeBetween mustNotBeBetween", &List(&Number)),
    ("validValues", &List(&Any))
);

pub static OPTIONS: Shape = Map(&[
    ("minLength maxLength multipleOf minItems maxItems minProperties maxProperties dimensions", &Number),
    ("minimum maximum exclusiveMinimum exclusiveMaximum", &Any),
    ("pattern format defaultTimezone elementType distanceMetric embeddingModel embeddingModelVersion", &Text),
    ("timezone uniqueItems normalized", &Flag),
    ("required", &TEXTS),
    ("enum", &List(&Any)),
]);

pub static PROPERTY: Shape = annotated!(
    ("id name physicalName logicalType physicalType description businessName classification", &Text),
    ("semanticType encryptedName transformLogic transformDescription", &Text),
    ("required unique primaryKey partitioned criticalDataElement deprecated", &Flag),
    ("primaryKeyPosition partitionKeyPosition", &Number),
    ("logicalTypeOptions", &OPTIONS),
    ("transformSourceObjects", &TEXTS),
    ("examples", &List(&Any)),
    ("enum", &List(&Either(&Text, &ENUM_VALUE))),
    ("synonyms", &SYNONYMS),
    ("relationships", &List(&RELATIONSHIP)),
    ("quality", &List(&RULE)),
    ("properties", &List(&PROPERTY)),
    ("items", &PROPERTY),
    ("map", &Map(&[("key value", &PROPERTY)]))
);

pub static OBJECT: Shape = annotated!(
    ("id name physicalName logicalType physicalType description businessName dataGranularityDescription", &Text),
    ("deprecated", &Flag),
    ("context", &CONTEXT),
    ("synonyms", &SYNONYMS),
    ("relationships", &List(&RELATIONSHIP)),
    ("quality", &List(&RULE)),
    ("properties", &List(&PROPERTY))
);

pub static SERVER: Shape = Map(&[
    ("id server type description environment path location format encoding delimiter", &Text),
    ("account catalog catalogUrl database dataset endpointUrl host namespace project region regionName", &Text),
    ("schema serviceName stagingDir stream topic warehouse workgroup", &Text),
    ("port", &Any),
    ("roles", &ROLES),
    ("customProperties", &CUSTOM),
]);

pub static SLA: Shape = Map(&[
    ("id property unit element driver description scheduler schedule", &Text),
    ("value valueExt", &Any),
    ("customProperties", &CUSTOM),
    ("authoritativeDefinitions", &LINKS),
]);

pub static DESCRIPTION: Shape =
    Map(&[("purpose usage limitations", &Text), ("customProperties", &CUSTOM), ("authoritativeDefinitions", &LINKS)]);

pub static DOCUMENT: Shape = annotated!(
    ("apiVersion kind id name version status domain tenant dataProduct slaDefaultElement contractCreatedTs", &Text),
    ("description", &Either(&Text, &DESCRIPTION)),
    ("context", &CONTEXT),
    ("schema", &List(&OBJECT)),
    ("servers", &List(&SERVER)),
    ("slaProperties", &List(&SLA)),
    ("team", &TEAM),
    ("roles", &ROLES),
    (
        "support",
        &List(&Map(&[("id channel url description tool scope invitationUrl", &Text), ("customProperties", &CUSTOM)]))
    ),
    ("price", &Map(&[("id priceCurrency priceUnit", &Text), ("priceAmount", &Number)]))
);

pub fn truth(node: &Node) -> Option<bool> {
    match node.text()?.to_ascii_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

pub fn number(node: &Node) -> Option<bigdecimal::BigDecimal> {
    parse_exact(&node.text()?.replace('_', ""))
}

impl Shape {
    pub fn of(&self, key: &str) -> Option<&'static Shape> {
        let Map(groups) = self else { return None };
        groups.iter().find(|(keys, _)| keys.split(' ').any(|known| known == key)).map(|(_, shape)| *shape)
    }

    /// The document, its tables and their properties take `x-…` keys, as in a native contract.
    pub fn takes_as_own(&self, key: &str) -> bool {
        key.starts_with("x-") && self.of("name").is_some() && self.of("schema").or(self.of("properties")).is_some()
    }

    pub fn fits(&self, node: &Node) -> bool {
        match (self, &node.kind) {
            (Either(first, second), _) => first.fits(node) || second.fits(node),
            (Flag, _) => truth(node).is_some(),
            (Number, _) => number(node).is_some(),
            (Any, _) | (_, NodeKind::Null { .. }) => true,
            (Text, NodeKind::Scalar { .. }) | (List(_), NodeKind::List(_)) | (Map(_), NodeKind::Map(_)) => true,
            _ => false,
        }
    }

    fn noun(&self) -> String {
        match self {
            Text | Any => "a single value".into(),
            Flag => "true or false".into(),
            Number => "a number".into(),
            List(_) => "a list".into(),
            Map(_) => "a map of keys".into(),
            Either(first, second) => format!("{} or {}", first.noun(), second.noun()),
        }
    }

    /// Notes each unknown key and each value of the wrong kind. False after the latter, when reading on is unsafe.
    pub fn check(&self, node: &Node, place: &str, has_variables: bool, diagnostics: &mut Diagnostics) -> bool {
        let may_become_a_number =
            has_variables && matches!(self, Number) && node.text().is_some() && unresolved_in(node).is_some();
        if !self.fits(node) && !may_become_a_number {
            let message = format!("{place} must be {}", self.noun());
            diagnostics.error(Rule::InvalidValue, node.span, message, format!("write {}, or remove it", self.noun()));
            return false;
        }
        let mut sound = true;
        match self {
            Either(first, second) => {
                sound = if first.fits(node) { first } else { second }.check(node, place, has_variables, diagnostics)
            }
            List(shape) => node.items().iter().for_each(|item| {
                sound &= shape.check(item, &format!("each item of {place}"), has_variables, diagnostics)
            }),
            Map(groups) => {
                for entry in node.entries().iter().filter(|entry| !self.takes_as_own(&entry.key)) {
                    if let Some(shape) = self.of(&entry.key) {
                        sound &= shape.check(&entry.value, &format!("`{}`", entry.key), has_variables, diagnostics);
                        continue;
                    }
                    let known: Vec<&str> = groups.iter().flat_map(|(keys, _)| keys.split(' ')).collect();
                    let Invalid { message, mut help } = Invalid::not_among("ODCS key", &entry.key, &known);
                    if self.of("logicalTypeOptions").is_some() && OPTIONS.of(&entry.key).is_some() {
                        help = "put it under `logicalTypeOptions`".into();
                    } else if self.of("customProperties").is_some() {
                        help += if help.ends_with('?') { "" } else { "." };
                        help += " A key of your own goes under `customProperties`.";
                    }
                    diagnostics.error(Rule::UnknownKey, entry.key_span, message, help);
                }
            }
            Text | Flag | Number | Any => {}
        }
        sound
    }

    /// The value with the JSON types that the standard gives it, and without keys that were left empty.
    pub fn json(&self, node: &Node) -> Value {
        match (self, &node.kind) {
            (Either(first, second), _) => if first.fits(node) { first } else { second }.json(node),
            (Text, NodeKind::Scalar { text, .. }) => text.as_str().into(),
            (Flag, _) => truth(node).into(),
            (Number, _) => number(node)
                .and_then(|number| serde_json::from_str(&number.normalized().to_plain_string()).ok())
                .unwrap_or_else(|| node.to_json()),
            (List(shape), NodeKind::List(items)) => items.iter().map(|item| shape.json(item)).collect(),
            (Map(_), NodeKind::Map(entries)) => {
                let pairs = entries.iter().filter_map(|entry| {
                    let shape = self.of(&entry.key).unwrap_or(&Any);
                    let value = shape.json(&entry.value);
                    (!value.is_null() || matches!(shape, Any)).then(|| (entry.key.clone(), value))
                });
                Value::Object(pairs.collect())
            }
            _ => node.to_json(),
        }
    }
}
