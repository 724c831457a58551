//! The model as ODCS 3.2. What the standard has no word for travels in the custom property `cvc`.

mod property;
mod quality;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{LATENCY, OWN_PROPERTY, relationship, team};
use crate::contract::temporal::{DAY, SECOND};
use crate::contract::{Contract, Metadata, Reference, Server, Table, duration};
use crate::interchange::export::Export;
use crate::interchange::yaml::write::Keys;
use crate::interchange::{native, odcs, yaml};

/// One ODCS map, and the native keys that go with it.
#[derive(Default)]
struct Element {
    keys: Keys,
    custom: Vec<Value>,
    own: Keys,
}

impl Element {
    /// Restores the metadata that are keys of this map. Those with a dot belong to a part of it.
    fn describe<'m>(&mut self, metadata: impl IntoIterator<Item = (&'m String, &'m Value)>) {
        for (key, value) in metadata {
            match (odcs::native_key(key), key.as_str()) {
                (Some(_), _) => drop(self.own.0.insert(key.clone(), value.clone())),
                (_, "customProperties") => self.custom.extend(value.as_array().cloned().unwrap_or_default()),
                (_, "property") => {}
                _ if key.contains('.') => {}
                _ => drop(self.keys.0.insert(key.clone(), value.clone())),
            }
        }
    }

    /// Before any others of the same name, since the loader reads the first.
    fn add_custom(&mut self, name: &str, value: Option<Value>) {
        self.custom.splice(0..0, value.map(|value| json!({"property": name, "value": value})));
    }
}

struct Writer {
    /// The native keys that other tools will not act on.
    carried: BTreeSet<String>,
}

pub fn export(contract: &Contract) -> Export {
    let Contract {
        name,
        namespace,
        id,
        version,
        owner,
        description: purpose,
        tables,
        deprecated,
        servers,
        metadata,
        // `promises` writes these.
        on_violation: _,
        quarantine_limit: _,
        compatibility: _,
        policy: _,
        deprecation_notice: _,
        requires: _,
    } = contract;
    let mut writer = Writer { carried: BTreeSet::new() };
    let mut root = Element { own: native::write::promises(contract), ..Element::default() };
    let is_deprecated = deprecated.is_some();
    let status = metadata.get("status").and_then(Value::as_str);
    let status = status.unwrap_or(if is_deprecated { "deprecated" } else { "active" });
    if ["deprecated", "retired"].contains(&status) {
        root.own.0.retain(|key, value| key != "deprecated" || value != true);
    }
    let mut description = Keys::default();
    description.put("purpose", purpose.clone()).0.extend(section(metadata, "description."));
    let mut team = Keys::default();
    team.put("name", owner.team.clone()).put("members", team::members_of(owner));
    team.0.extend(section(metadata, "team."));
    let team = team.done();
    if team::owner_of(&team) != *owner {
        root.own.put("owner", native::write::owner(owner));
    }
    root.keys
        .put("apiVersion", "v3.2.0")
        .put("kind", "DataContract")
        .put("id", id.as_deref().unwrap_or(name))
        .put("name", name.as_str())
        .put("version", version.as_ref().map_or("0.0.0", |version| &version.text))
        .put("status", status)
        .put("domain", namespace.clone())
        .put("description", description.done())
        .put("team", team)
        .put("servers", servers.iter().map(server).collect::<Value>())
        .put("schema", tables.iter().map(|table| writer.object(table)).collect::<Value>());
    root.describe(metadata);
    root.keys.put("slaProperties", service_levels(contract));
    let text = yaml::write::document(&writer.finish(root));

    let mut left_out = Vec::new();
    if !writer.carried.is_empty() {
        let keys = Vec::from_iter(writer.carried).join(", ");
        left_out.push(format!("{keys}: kept in the custom property `cvc`, which other tools ignore"));
    }
    if version.is_none() && !metadata.contains_key("version") {
        left_out.push("a contract without a version: the export says 0.0.0".into());
    }
    Export { text, left_out }
}

/// The metadata under `prefix`, without it.
fn section(metadata: &Metadata, prefix: &str) -> Vec<(String, Value)> {
    metadata.iter().filter_map(|(key, value)| Some((key.strip_prefix(prefix)?.into(), value.clone()))).collect()
}

fn server(server: &Server) -> Value {
    let mut keys = Keys::default();
    keys.put("server", server.name.as_str())
        .put("type", server.kind.as_str())
        .put(Server::path_key(&server.kind), server.path.clone())
        .put("format", server.format.clone());
    keys.0.extend(server.details.clone());
    keys.done()
}

fn service_levels(contract: &Contract) -> Vec<Value> {
    let kept = contract.metadata.get("slaProperties").and_then(Value::as_array).cloned().unwrap_or_default();
    let mut entries = Vec::new();
    for table in &contract.tables {
        if let Some(age) = table.sla.freshness {
            let units = [(DAY, "d"), (duration::HOUR, "h"), (60 * SECOND, "min"), (SECOND, "s"), (1_000_000, "ms")];
            let (length, unit) = units.into_iter().find(|(length, _)| age % length == 0).unwrap_or((1, "ns"));
            let element = match &table.sla.freshness_column {
                Some(column) => Some(format!("{}.{column}", table.name)),
                None => (contract.tables.len() > 1).then(|| table.name.clone()),
            };
            let mut keys = Keys::default();
            keys.put("property", "latency")
                .put("value", yaml::write::bare((age / length).to_string()))
                .put("unit", unit);
            keys.put("element", element)
                .0
                .extend(table.metadata.get(LATENCY).and_then(Value::as_object).cloned().unwrap_or_default());
            entries.push(keys.done());
        }
        for (property, words) in &table.sla.prose {
            let entry = json!({"property": property, "value": words});
            if !entries.contains(&entry) && !kept.iter().any(|known| known["property"] == **property) {
                entries.push(entry);
            }
        }
    }
    entries.extend(kept);
    entries
}

/// Whether ODCS's `table.column` can spell this.
fn is_shorthand(reference: &str) -> bool {
    reference.split('.').all(|name| name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_') && is_id(name))
}

fn is_id(text: &str) -> bool {
    text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

impl Writer {
    fn finish(&mut self, mut element: Element) -> Value {
        let acts = |key: &&String| {
            odcs::native_key(key).is_none() && *key != "each_row" && *key != super::named_metric::NAMED_METRIC
        };
        self.carried.extend(element.own.0.keys().filter(acts).cloned());
        let own = Some(element.own.done()).filter(|own| *own != json!({}));
        element.add_custom(OWN_PROPERTY, own);
        element.keys.put("customProperties", element.custom).done()
    }

    fn object(&mut self, table: &Table) -> Value {
        let Table {
            name,
            physical_name,
            description,
            columns,
            strict,
            ordered,
            grain,
            unique,
            foreign_keys,
            late_arrival,
            timezone,
            sla,
            drift,
            csv,
            deprecated,
            metadata,
            // The properties and the quality rules hold these.
            primary_key: _,
            checks: _,
        } = table;
        let column_without_latency = if sla.freshness.is_none() { sla.freshness_column.clone() } else { None };
        let mut object = Element::default();
        object
            .keys
            .put("name", name.as_str())
            .put("physicalName", physical_name.clone())
            .put("logicalType", "object")
            .put("physicalType", "table")
            .put("description", description.clone())
            .put("dataGranularityDescription", grain.clone())
            .flag("deprecated", deprecated.is_some());
        object.describe(metadata);
        object.add_custom("timezone", timezone.as_ref().map(|timezone| timezone.text.as_str().into()));
        object
            .own
            .flag("strict", *strict)
            .flag("ordered", *ordered)
            .put("late_arrival", late_arrival.clone())
            .put("freshness_column", column_without_latency)
            .put("drift", drift.as_ref().map(native::write::drift))
            .put("csv", native::write::csv(csv))
            .put("deprecated", deprecated.as_ref().map(native::write::deprecation).filter(Value::is_object));
        // As a metric, a key of one column would load as that column's own `unique`.
        object.own.put("unique", unique.iter().filter(|key| key.len() == 1).cloned().collect::<Value>());
        let properties = columns.iter().map(|column| self.property(table, column, &column.name, true));
        object.keys.put("properties", properties.collect::<Value>());
        let relationships = foreign_keys.iter().map(|key| {
            let from: Vec<String> = key.columns.iter().map(|column| format!("{name}.{column}")).collect();
            relationship(table, &key.columns, &key.target, Some(from))
        });
        object.keys.put("relationships", relationships.collect::<Value>()).put("quality", self.table_rules(table));
        self.finish(object)
    }
}

fn relationship(table: &Table, columns: &[String], target: &Reference, from: Option<Vec<String>>) -> Value {
    let one_or_many = |mut ends: Vec<String>| if ends.len() == 1 { Value::from(ends.pop()) } else { ends.into() };
    let to = target.columns.iter().map(|column| format!("{}.{column}", target.dataset)).collect();
    let mut keys = Keys::default();
    keys.put("type", "foreignKey").put("from", from.map(one_or_many)).put("to", one_or_many(to));
    let described = table.metadata.get(&relationship::metadata_key(columns, target));
    keys.0.extend(described.and_then(Value::as_object).cloned().unwrap_or_default());
    keys.done()
}
