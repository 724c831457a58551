//! The Data Contract Specification, 0.9 to 1.2, which ODCS has replaced.
//!
//! What only describes the data goes to metadata under its ODCS name, where both output formats find it.

mod definitions;
mod field;
mod service_levels;

use serde_json::{Value, json};

use self::field::Fields;
use super::Input;
use super::builder::{LeaveOut, Strictness, add_key, prose};
use crate::contract::{Contract, Deprecation, Metadata, Owner, Server, Table, Version};
use crate::diagnostics::error::Result;
use crate::diagnostics::text::words;
use crate::interchange::formats::{ContractFormat, Reader};
use crate::interchange::odcs;
use crate::interchange::odcs::element::{child, given, is_set, list, scalar, text};
use crate::interchange::recognise::Outline;
use crate::interchange::yaml::write::Keys;
use crate::interchange::yaml::{Entry, Node, NodeKind};

pub const FORMAT: ContractFormat = ContractFormat {
    name: "dcs",
    title: "a contract in the Data Contract Specification",
    recognises,
    reader: Reader::Import(read),
};

const DOCUMENT_KEYS: &str = "dataContractSpecification id info servers terms models definitions servicelevels links tags quality schema examples";
const MODEL_KEYS: &str =
    "type title description fields primaryKey quality examples additionalFields config namespace tags links";
/// The keys of a server that ODCS has too, beside its type, path and format.
const SERVER_KEYS: &str = "description environment account database schema project dataset delimiter endpointUrl host port catalog serviceName";

fn recognises(outline: &Outline) -> bool {
    outline.has("dataContractSpecification")
}

fn is_among(keys: &str, key: &str) -> bool {
    keys.split(' ').any(|known| known == key)
}

/// The entries of the map under `key` that have a value.
fn entries<'a>(node: &'a Node, key: &str) -> impl Iterator<Item = &'a Entry> {
    let all = node.get(key).map_or(&[][..], Node::entries).iter();
    all.filter(|entry| !matches!(entry.value.kind, NodeKind::Null { .. }))
}

fn read(input: &Input) -> Result<Vec<Contract>> {
    let root = input.tree()?;
    let edition = text(&root, "dataContractSpecification").unwrap_or("1.2");
    if !["0.9", "1.0", "1.1", "1.2"].iter().any(|known| edition.starts_with(known)) {
        let line = root.at("dataContractSpecification").span.line;
        return Err(input.error(line, format!("cvc does not know version `{edition}`"), "it imports 0.9 to 1.2"));
    }
    let mut contract = heading(&root, input);
    let mut fields = Fields::new(input, &root);
    for Entry { key, value, .. } in root.get("models").map_or(&[][..], Node::entries) {
        contract.tables.push(model(key, value, &mut fields)?);
    }
    contract.servers = entries(&root, "servers").map(|entry| server(&entry.key, &entry.value)).collect();
    service_levels::add(&root, &mut contract);
    let older_sections = [
        ("quality", "its rules are for another engine"),
        ("schema", "it is in another format; put it in a file of its own, and import that"),
        ("examples", "a contract holds no sample rows"),
    ];
    for (key, why) in older_sections.into_iter().filter(|(key, _)| given(&root, key).is_some()) {
        contract.leave_out(format!("the section `{key}`"), why);
    }
    note_unknown_keys(&root, DOCUMENT_KEYS, &mut contract);
    Ok(vec![contract])
}

/// Everything but the models, the servers and the service levels.
fn heading(root: &Node, input: &Input) -> Contract {
    let nothing = Node { kind: NodeKind::Map(Vec::new()), span: root.span };
    let [info, terms] = ["info", "terms"].map(|key| root.get(key).unwrap_or(&nothing));
    let contact = info.get("contact").unwrap_or(&nothing);
    let name = text(info, "title").or(text(root, "id")).unwrap_or(input.stem());
    let mut contract = Contract {
        name: name.into(),
        id: text(root, "id").filter(|id| *id != name).map(Into::into),
        description: prose(text(info, "description")),
        owner: Owner {
            team: prose(text(info, "owner")),
            person: prose(text(contact, "name")),
            email: prose(text(contact, "email")),
        },
        ..Contract::default()
    };
    if let Some(version) = text(info, "version") {
        match Version::parse(version) {
            Ok(version) => contract.version = Some(version),
            Err(invalid) => contract.leave_out(format!("the version `{version}`"), invalid.help),
        }
    }
    let status = text(info, "status").map(|status| status.to_lowercase().replace("in development", "draft"));
    if matches!(status.as_deref(), Some("deprecated" | "retired")) {
        contract.deprecated = Some(Deprecation::default());
    }
    let other_terms = entries(root, "terms").filter(|entry| !is_among("usage limitations", &entry.key));
    let other_info =
        entries(root, "info").filter(|entry| !is_among("title version status description owner contact", &entry.key));
    let mut described = Keys::default();
    described
        .put("status", status.filter(|status| status != "active" && status != "deprecated"))
        .put("description.usage", text(terms, "usage"))
        .put("description.limitations", text(terms, "limitations"))
        .put("description.customProperties", custom_properties(other_terms))
        .put("support", text(contact, "url").map(|url| json!([{"channel": "contact", "url": url}])))
        .put("customProperties", custom_properties(other_info));
    contract.metadata.extend(described.0);
    add_tags_and_links(root, &mut contract.metadata);
    contract
}

fn custom_properties<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<Value> {
    entries.map(|entry| json!({"property": entry.key, "value": entry.value.to_json()})).collect()
}

fn add_tags_and_links(node: &Node, metadata: &mut Metadata) {
    let links = entries(node, "links").filter_map(|link| Some(json!({"type": link.key, "url": link.value.text()?})));
    let mut described = Keys::default();
    described
        .put("tags", list(node, "tags").iter().filter_map(Node::text).collect::<Value>())
        .put("authoritativeDefinitions", links.collect::<Value>());
    metadata.extend(described.0);
}

/// Keeps the `x-…` keys of `node`, and names any other that is not `known`, since it may have been meant as a rule.
fn note_unknown_keys(node: &Node, known: &str, part: &mut impl LeaveOut) {
    for Entry { key, value, .. } in node.entries().iter().filter(|entry| !is_among(known, &entry.key)) {
        if key.starts_with("x-") {
            part.metadata().insert(key.clone(), value.to_json());
        } else {
            part.leave_out(format!("`{key}: {}`", value.to_json()), "the specification has no such key");
        }
    }
}

fn model(name: &str, node: &Node, fields: &mut Fields) -> Result<Table> {
    let physical_name = entries(node, "config").find(|entry| entry.key.ends_with("Table"));
    let mut table = Table {
        name: name.into(),
        physical_name: physical_name.and_then(|entry| prose(entry.value.text())).filter(|physical| physical != name),
        description: prose(text(node, "description")),
        columns: fields.read_all(node, "")?,
        strict: given(node, "additionalFields").is_some() && !is_set(node, "additionalFields"),
        ..Table::default()
    };
    let mut key: Vec<String> = node.get("primaryKey").and_then(Node::text).into_iter().map(Into::into).collect();
    key.extend(list(node, "primaryKey").iter().filter_map(Node::text).map(Into::into));
    key.append(&mut fields.primary_key);
    add_key(&mut table, &key, true, &Strictness::default());
    for (path, rule) in std::mem::take(&mut fields.rules) {
        add_rule(&mut table, rule, Some(&path));
    }
    rules_of(node).iter().for_each(|rule| add_rule(&mut table, rule.clone(), None));
    let namespace = node.entries().iter().filter(|entry| entry.key == "namespace");
    let mut described = Keys::default();
    described
        .put("businessName", text(node, "title"))
        .put("physicalType", text(node, "type").filter(|kind| *kind != "table"))
        .put("customProperties", custom_properties(entries(node, "config").chain(namespace)));
    table.metadata.extend(described.0);
    add_tags_and_links(node, &mut table.metadata);
    if given(node, "fields").is_some_and(|fields| !matches!(fields.kind, NodeKind::Map(_))) {
        table.leave_out("`fields`", "it must be a map from names to fields");
    }
    if given(node, "examples").is_some() {
        table.leave_out("the model's `examples`", "a contract holds no sample rows");
    }
    note_unknown_keys(node, MODEL_KEYS, &mut table);
    Ok(table)
}

/// The rules under `quality`, which may also be a single one.
fn rules_of(node: &Node) -> &[Node] {
    match given(node, "quality") {
        Some(Node { kind: NodeKind::List(rules), .. }) => rules,
        one => one.map_or(&[], std::slice::from_ref),
    }
}

/// A rule is written as in ODCS, apart from the names of two operators and its `dialect`.
fn add_rule(table: &mut Table, mut rule: Node, path: Option<&str>) {
    let label = ["description", "query", "metric", "type"].iter().find_map(|key| text(&rule, key));
    let what = format!("the rule `{}`", label.unwrap_or_default());
    if let NodeKind::Map(entries) = &mut rule.kind {
        entries.retain(|entry| entry.key != "dialect");
        entries.iter_mut().for_each(|entry| entry.key = entry.key.replace("ThanOrEqualTo", "OrEqualTo"));
    }
    // Without a name, a report would call a query by its whole text.
    if let Some(description) = text(&rule, "description").filter(|_| text(&rule, "query").is_some()) {
        let name = scalar(words(description).into_iter().take(8).collect::<Vec<_>>().join("_"), rule.span);
        child(&mut rule, "name", name);
    }
    if let Err(why) = odcs::add_rule(table, &rule, path) {
        table.leave_out(what, why);
    }
}

fn server(name: &str, node: &Node) -> Server {
    let written = text(node, "type").unwrap_or("custom");
    let kind = if is_among("dataframe gcs", written) { "custom" } else { written };
    let path_key = Server::path_key(kind);
    let (standard, mut other): (Vec<&Entry>, Vec<&Entry>) =
        node.entries().iter().partition(|entry| is_among(SERVER_KEYS, &entry.key));
    other.retain(|entry| !is_among("type format roles", &entry.key) && entry.key != path_key);
    let mut custom = custom_properties(other.into_iter());
    custom.extend((kind != written).then(|| json!({"property": "customType", "value": written})));
    let role = |role: &Node| {
        Keys::default().put("role", text(role, "name")).put("description", text(role, "description")).done()
    };
    let mut details = Keys::default();
    for Entry { key, value, .. } in standard {
        details.put(key, if key == "port" { value.to_json() } else { value.text().into() });
    }
    details.put("roles", list(node, "roles").iter().map(role).collect::<Value>()).put("customProperties", custom);
    Server {
        name: name.into(),
        kind: kind.into(),
        path: prose(text(node, path_key)),
        format: prose(text(node, "format")),
        details: details.0.into_iter().collect(),
    }
}
