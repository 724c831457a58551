//! `cvc schema`.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use serde_json::{Value, json};

use super::output;
use crate::diagnostics::error::Result;
use crate::interchange::native::raw::RawContract;

const EXAMPLES: &str = "\
Examples:
  cvc schema > cvc.schema.json

Then start a contract with this line, for completion and checks in an editor:
  # yaml-language-server: $schema=cvc.schema.json";

/// Words for an editor to offer. They are no `enum`, because cvc also takes synonyms and any letter case.
const SUGGESTIONS: [(&str, &str); 7] = [
    (
        "type",
        "string boolean integer int8 int16 int32 int64 uint8 uint16 uint32 uint64 float float32 float64 decimal \
         decimal(12,2) number date time timestamp duration binary list struct map",
    ),
    ("format", "email uuid uri hostname ipv4 ipv6 date time date-time %Y-%m-%d"),
    ("metric", "row_count null_count null_share distinct_count min max sum mean stddev median quantile"),
    ("severity", "error warning"),
    ("classification", "public internal confidential pii"),
    ("on_violation", "reject quarantine warn"),
    ("policy", "additive-only"),
];

/// Print the JSON Schema of a contract, for editors
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {}

pub fn run(_: Args) -> Result<bool> {
    // Draft 7 is the newest that every editor reads.
    let settings = SchemaSettings::draft07().with_transform(RecursiveTransform(close));
    let mut schema = settings.into_generator().into_root_schema_for::<RawContract>();
    let either = |first: &str, second: &str| json!({"anyOf": [{"required": [first]}, {"required": [second]}]});
    schema.insert("title".into(), "cvc contract".into());
    schema.insert("allOf".into(), json!([either("dataset", "name"), either("schema", "fields")]));
    add_shared_definitions(&mut schema);
    output::print(&format!("{:#}\n", schema.as_value())).map(|()| true)
}

/// The loader expands these two keys before it reads the structs, so those do not have them.
fn add_shared_definitions(schema: &mut Schema) {
    if let Some(column) = schema.pointer_mut("/definitions/Column/properties") {
        let description = "A shared definition, such as common.yaml#/definitions/currency. Keys beside it override.";
        column["$ref"] = json!({"description": description, "type": "string"});
    }
    if let Some(contract) = schema.get_mut("properties") {
        let (description, column) = ("Columns for `$ref` to point at.", json!({"$ref": "#/definitions/Column"}));
        contract["definitions"] = json!({"description": description, "type": "object", "additionalProperties": column});
    }
}

/// A map takes its own keys and those that start with `x-`.
fn close(schema: &mut Schema) {
    let Some(Value::Object(properties)) = schema.get_mut("properties") else { return };
    for (key, words) in SUGGESTIONS {
        if let Some(Value::Object(property)) = properties.get_mut(key) {
            property.insert("examples".into(), words.split(' ').collect());
        }
    }
    schema.insert("patternProperties".into(), json!({"^x-": {}}));
    schema.insert("additionalProperties".into(), false.into());
}
