//! A contract's table as an OpenLineage dataset.

use serde_json::{Value, json};

use crate::contract::{Column, Contract, Step, Table};

pub const SPEC: &str = "https://openlineage.io/spec/2-0-2/OpenLineage.json";
pub const PRODUCER: &str = concat!("urn:cvc:", env!("CARGO_PKG_VERSION"));

pub fn facet(version: &str, name: &str, content: Value) -> Value {
    let url = format!("https://openlineage.io/spec/facets/{version}/{name}.json#/$defs/{name}");
    let mut facet =
        serde_json::Map::from_iter([("_producer".into(), PRODUCER.into()), ("_schemaURL".into(), url.into())]);
    facet.extend(content.as_object().cloned().unwrap_or_default());
    facet.into()
}

pub fn dataset(contract: &Contract, table: &Table) -> Value {
    let fields: Vec<Value> =
        table.columns.iter().enumerate().map(|(at, column)| field(at, Step::Field, column)).collect();
    let mut facets = json!({"schema": facet("1-2-0", "SchemaDatasetFacet", json!({"fields": fields}))});
    if let Some(version) = &contract.version {
        facets["version"] = facet("1-0-1", "DatasetVersionDatasetFacet", json!({"datasetVersion": version.text}));
    }
    let owner = &contract.owner;
    let owners = [("team", &owner.team), ("user", &owner.person), ("email", &owner.email)].into_iter();
    let owners: Vec<Value> = owners
        .filter_map(|(kind, name)| Some(json!({"name": format!("{kind}:{}", name.as_ref()?), "type": "OWNER"})))
        .collect();
    facets["ownership"] = facet("1-0-1", "OwnershipDatasetFacet", json!({"owners": owners}));
    if let Some(description) = table.description.as_ref().or(contract.description.as_ref()) {
        facets["documentation"] = facet("1-0-1", "DocumentationDatasetFacet", json!({"description": description}));
    }
    json!({
        "namespace": contract.namespace.as_deref().unwrap_or("default"),
        "name": table.physical_name.as_ref().unwrap_or(&table.name),
        "facets": facets,
    })
}

fn field(position: usize, step: Step, column: &Column) -> Value {
    let name = match step {
        Step::Field => column.data_name(),
        Step::Items => "_element",
        Step::Keys => "key",
    };
    let mut json = json!({"name": name, "type": column.domain.ty.to_string(), "ordinal_position": position + 1});
    if let Some(description) = &column.description {
        json["description"] = description.as_str().into();
    }
    let mut inside: Vec<Value> =
        column.children().enumerate().map(|(at, (step, child))| field(at, step, child)).collect();
    if let (crate::contract::Type::Map, Some(_), Some(values)) = (column.domain.ty, &column.items, inside.last_mut()) {
        values["name"] = "value".into();
    }
    if !inside.is_empty() {
        json["fields"] = inside.into();
    }
    json
}
