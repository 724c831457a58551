//! The Open Data Contract Standard, 3.0 to 3.2, into the model.
//!
//! What has a native counterpart is restated as a native tree and read by the native loader, so that the two
//! dialects cannot drift apart. What has none is added afterwards. Descriptive keys go to `metadata` under their
//! ODCS names, where a diff sees them and an export finds them.

pub mod element;
mod extra_keys;
mod implied;
pub mod java_time;
mod members;
pub mod metric;
mod named_metric;
mod object;
pub mod physical_type;
mod property;
pub mod quality;
pub mod relationship;
pub mod shape;
mod sla;
pub mod team;
pub mod types;
pub mod variables;
pub mod write;

use std::cell::Cell;
use std::collections::HashSet;

pub use element::{OWN_PROPERTY, native_key};
pub use property::{OPTION, classification_of};
pub use quality::add_rule;
use serde_json::{Value, json};
pub use sla::LATENCY;
pub use types::{PHYSICAL_TYPE, stored_type, written_physical_type};

use self::element::{Native, custom, given, list, remainder, sequence, text};
use self::physical_type::Database;
use self::relationship::OtherFiles;
use self::shape::{DESCRIPTION, DOCUMENT, SERVER, SLA, TEAM};
use super::definitions::ReadText;
use super::native;
use super::yaml::Node;
use crate::contract::diagnostics::Diagnostics;
use crate::contract::{Contract, Metadata, Server, Table, Version};
use crate::diagnostics::rules::Rule;

const READ: &str = "apiVersion kind id name version domain description schema servers slaProperties team";

/// What each table needs to know about the document around it.
pub struct Document<'a> {
    root: &'a Node,
    is_3_0: bool,
    /// Its edition has variables. Validation resolves them first, so any that are left cannot be read.
    has_variables: bool,
    /// The kinds of database among its servers.
    databases: Vec<Database>,
    other_files: OtherFiles,
    /// For each of `slaProperties`, whether it says more than the tables now hold.
    keep_sla: Vec<Cell<bool>>,
}

impl Document<'_> {
    /// The reason that `value` cannot be read yet, if it has a variable.
    fn unresolved(&self, value: &Node) -> Option<String> {
        if self.has_variables { variables::unresolved_in(value) } else { None }
    }
}

pub fn recognises(root: &Node) -> bool {
    text(root, "kind") == Some("DataContract")
        || text(root, "apiVersion").is_some_and(|version| version.starts_with("v3.")) && root.get("schema").is_some()
}

/// Whether this is a document of an edition that has variables.
pub fn has_variables(root: &Node) -> bool {
    recognises(root) && text(root, "apiVersion").and_then(minor_version).is_some_and(|minor| minor >= 2)
}

/// `read_text` gives the other documents that relationships lead into.
pub fn read(mut root: Node, read_text: ReadText, diagnostics: &mut Diagnostics) -> Option<Contract> {
    let minor = edition(&root, diagnostics)?;
    let has_variables = has_variables(&root);
    extra_keys::adopt(&mut root, minor == 0, diagnostics);
    if !DOCUMENT.check(&root, "the contract", has_variables, diagnostics) {
        return None;
    }
    warn_of_missing_keys(&root, minor, diagnostics);
    let servers: Vec<Server> = list(&root, "servers").iter().filter_map(|node| server(node, diagnostics)).collect();
    let databases: Vec<Database> = servers.iter().filter_map(|server| Database::of(&server.kind)).collect();
    implied::spell_out(&mut root, &databases);
    let (root, mut other_files) = (&root, OtherFiles::new());
    relationship::read_other_files(root, read_text, &mut other_files);
    let objects = list(root, "schema");
    let document = Document {
        root,
        is_3_0: minor == 0,
        has_variables,
        databases,
        other_files,
        keep_sla: list(root, "slaProperties").iter().map(|_| Cell::new(objects.is_empty())).collect(),
    };
    let mut names = HashSet::new();
    let mut tables: Vec<Table> = Vec::new();
    for node in objects {
        match text(node, "name").filter(|name| !names.insert(*name)) {
            Some(name) => {
                let message = format!("the table `{name}` is declared twice");
                diagnostics.error(Rule::DuplicateTable, node.at("name").span, message, "remove or rename one of them");
            }
            None => tables.extend(object::read(node, &document, diagnostics)),
        }
    }
    let mut contract = heading(root, !tables.is_empty(), diagnostics)?;
    diagnostics.source_map.record("", "", [(crate::contract::ODCS_KIND.into(), root.at("kind").span)]);
    let mut kept = Vec::new();
    for (entry, keep) in list(root, "slaProperties").iter().zip(&document.keep_sla) {
        if text(entry, "property").is_none() || entry.get("value").is_none() {
            diagnostics.error(
                Rule::MissingKey,
                entry.span,
                "an SLA needs a `property` and a `value`",
                "add the missing one",
            );
        }
        kept.extend(keep.get().then(|| SLA.json(entry)));
    }
    contract.metadata.extend((!kept.is_empty()).then(|| ("slaProperties".into(), kept.into())));
    Some(Contract { tables, servers, ..contract })
}

fn minor_version(api_version: &str) -> Option<u8> {
    api_version.trim_start_matches('v').strip_prefix("3.")?.split('.').next()?.parse().ok()
}

/// The minor version of the standard, if it is one that cvc reads.
fn edition(root: &Node, diagnostics: &mut Diagnostics) -> Option<u8> {
    if text(root, "kind") != Some("DataContract") {
        diagnostics.error(
            Rule::InvalidValue,
            root.at("kind").span,
            "an ODCS document's `kind` is DataContract",
            "write `kind: DataContract`",
        );
    }
    let Some(version) = text(root, "apiVersion") else {
        diagnostics.error(
            Rule::MissingKey,
            root.at("kind").span,
            "the document has no `apiVersion`",
            "add `apiVersion: v3.2.0`",
        );
        return None;
    };
    let known = minor_version(version).filter(|minor| *minor <= 2);
    if known.is_none() {
        let message = format!("ODCS `{version}` is not a version that cvc reads");
        diagnostics.error(Rule::InvalidValue, root.at("apiVersion").span, message, "cvc reads v3.0, v3.1 and v3.2");
    }
    known
}

/// cvc can do without these keys, but the standard requires them, and so other tools refuse the document.
fn warn_of_missing_keys(root: &Node, minor: u8, diagnostics: &mut Diagnostics) {
    let required = [("id", "orders", text(root, "name").is_some()), ("status", "active", minor < 2)];
    for (key, example, _) in required.into_iter().filter(|(key, _, is_due)| *is_due && text(root, key).is_none()) {
        let message = format!("the document has no `{key}`, which ODCS 3.{minor} requires");
        diagnostics.warning(Rule::MissingKey, root.at("kind").span, message, format!("add `{key}: {example}`"));
    }
}

/// The native loader wants columns, which neither a document's heading nor every ODCS table has.
fn read_native(mut native: Native, mut columns: Vec<Node>, diagnostics: &mut Diagnostics) -> Option<Contract> {
    let (span, is_empty) = (native.span, columns.is_empty());
    if is_empty {
        let mut stand_in = Native::at(span);
        stand_in.say("name", "\0", span);
        stand_in.say("type", "any", span);
        columns.push(stand_in.into_node());
    }
    native.put("schema", sequence(columns, span));
    let mut contract = native::read(&native.into_node(), diagnostics)?;
    contract.tables.iter_mut().filter(|_| is_empty).for_each(|table| table.columns.clear());
    Some(contract)
}

/// Everything but the tables, the servers and the service levels.
fn heading(root: &Node, has_tables: bool, diagnostics: &mut Diagnostics) -> Option<Contract> {
    let tables_took_zone = has_tables && custom(root, "timezone").is_some_and(|zone| zone.text().is_some());
    let mut metadata =
        remainder(root, &DOCUMENT, READ, &[OWN_PROPERTY, "timezone"][..1 + usize::from(tables_took_zone)]);
    let mut native = Native::at(root.span);
    let Some(name) = ["name", "id"].into_iter().find(|key| text(root, key).is_some()) else {
        diagnostics.error(Rule::MissingKey, root.at("kind").span, "the contract has no `id`", "add `id: orders`");
        return None;
    };
    native.copy("dataset", root.get(name));
    native.copy("namespace", given(root, "domain"));
    match text(root, "version") {
        Some(version) if Version::parse(version).is_ok() => native.copy("contract_version", root.get("version")),
        // The standard allows any text, which only diff and check cannot do without.
        other => {
            metadata.extend(other.map(|version| ("version".into(), version.into())));
            let span = root.get("version").unwrap_or(root.at("kind")).span;
            diagnostics.source_map.record("", "", [("contract_version".into(), span)]);
            let help = "write `version: 1.0.0`; diff and check need semver or a sequence number";
            diagnostics.warning(Rule::MissingVersion, span, "the contract has no version that cvc can compare", help);
        }
    }
    if let Some(description) = given(root, "description") {
        native.copy("description", description.text().map_or(given(description, "purpose"), |_| Some(description)));
        let rest = remainder(description, &DESCRIPTION, "purpose", &[]);
        metadata.extend(rest.into_iter().map(|(key, value)| (format!("description.{key}"), value)));
    }
    let status = text(root, "status").unwrap_or_default().to_lowercase();
    if status == "deprecated" || status == "retired" {
        native.say("deprecated", true, root.at("status").span);
    }
    if status == "active" || status == "deprecated" {
        metadata.remove("status");
    }
    let own_keys =
        "owner on_violation quarantine_limit compatibility versioning deprecation_policy deprecated requires";
    native.extend_with_own(root, own_keys, &mut metadata, diagnostics);
    let states_owner = native.has("owner");
    let mut contract = read_native(native, Vec::new(), diagnostics)?;
    if let Some(node) = given(root, "team") {
        let team = match TEAM.json(node) {
            Value::Array(members) => json!({"members": members}),
            team => team,
        };
        if !states_owner {
            contract.owner = team::owner_of(&team);
            diagnostics.source_map.record("", "", [("owner".into(), node.at("name").span)]);
        }
        let implied = team::members_of(&contract.owner);
        let rest = team.as_object().into_iter().flatten().filter(|(key, value)| match key.as_str() {
            "name" => value.as_str().map(str::trim) != contract.owner.team.as_deref(),
            "members" => Some(*value) != implied.as_ref(),
            _ => true,
        });
        metadata.extend(rest.map(|(key, value)| (format!("team.{key}"), value.clone())));
    }
    contract.metadata.append(&mut metadata);
    contract.id = text(root, "id").filter(|id| *id != contract.name).map(Into::into);
    Some(contract)
}

fn server(node: &Node, diagnostics: &mut Diagnostics) -> Option<Server> {
    let (Some(name), Some(kind)) = (text(node, "server"), text(node, "type")) else {
        diagnostics.error(
            Rule::MissingKey,
            node.span,
            "a server needs a name (`server`) and a `type`",
            "add the missing one",
        );
        return None;
    };
    let mut details: Metadata = remainder(node, &SERVER, "server type format", &[]);
    let path = details.remove(Server::path_key(kind)).and_then(|path| path.as_str().map(Into::into));
    Some(Server { name: name.into(), kind: kind.into(), path, format: text(node, "format").map(Into::into), details })
}

impl Server {
    /// The ODCS key under which a server of this kind says where its files are.
    pub fn path_key(kind: &str) -> &'static str {
        if kind == "local" { "path" } else { "location" }
    }
}
