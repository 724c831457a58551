//! The variables of ODCS 3.2: `${NAME}` and `${NAME:-default}`.
//!
//! Only validation resolves them, and only in the keys that it acts on. To every other command a rule with a variable
//! is one that cvc cannot run, which a diff compares and an export writes by its text.

use std::ops::Range;

use super::element::{OWN_PROPERTY, text};
use super::quality::STANDARD_ENGINE;
use crate::contract::diagnostics::Diagnostics;
use crate::contract::variables::{REFERENCE, Variables};
use crate::diagnostics::rules::Rule;
use crate::interchange::yaml::{Node, NodeKind};

/// Gives the value of a variable, if it is set.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

/// In a query these stand for the table, the column and the schema.
const PLACEHOLDERS: [&str; 7] = ["object", "table", "model", "property", "column", "field", "schema"];

/// The keys that say what is checked, in a table, a property, a rule or a service level.
const OPERATIVE: &str = "name physicalName logicalType physicalType logicalTypeOptions classification enum value \
    properties items map key relationships from to quality type metric rule query arguments validValues unit severity \
    element property customProperties";
const OPERATIVE_CUSTOM: [&str; 5] = [OWN_PROPERTY, "enum", "timezone", "precision", "scale"];
const SERVER_KEYS: [&str; 7] = ["type", "path", "location", "format", "endpointUrl", "delimiter", "encoding"];

const UNRESOLVED: &str = "only validation resolves the variables in";

/// The reason for not checking `node`, if it has a variable. It quotes the whole value, so that a diff sees any change.
pub fn unresolved_in(node: &Node) -> Option<String> {
    let quoted = || node.text().map_or_else(|| node.to_json().to_string(), Into::into);
    has_variable(node).then(|| format!("{UNRESOLVED} `{}`", quoted()))
}

fn has_variable(node: &Node) -> bool {
    node.text().is_some_and(|text| REFERENCE.captures_iter(text).any(|reference| !is_placeholder(&reference)))
        || node.items().iter().chain(node.entries().iter().map(|entry| &entry.value)).any(has_variable)
}

/// Whether `reason` is one that [`unresolved_in`] gave.
pub fn is_reason(reason: &str) -> bool {
    reason.starts_with(UNRESOLVED)
}

fn is_placeholder(reference: &regex::Captures) -> bool {
    PLACEHOLDERS.contains(&&reference["name"]) && reference.name("default").is_none()
}

/// Puts each variable's value in its place. One that has no value is an error, except in a server, which may go unused.
pub fn resolve(root: &mut Node, environment: Environment, diagnostics: &mut Diagnostics) -> Variables {
    let mut resolver = Resolver { environment, diagnostics, variables: Variables::default(), in_server: false };
    let has_variables = super::has_variables(root);
    let (NodeKind::Map(entries), true) = (&mut root.kind, has_variables) else { return resolver.variables };
    for entry in entries {
        resolver.in_server = entry.key == "servers";
        match entry.key.as_str() {
            "servers" | "schema" | "slaProperties" | "slaDefaultElement" | "customProperties" => {
                resolver.value(&entry.key, &mut entry.value, &EVERYWHERE);
            }
            _ => {}
        }
    }
    resolver.variables
}

const EVERYWHERE: Range<usize> = 0..usize::MAX;

/// The bytes of the document that `node` and all under it were written in.
fn extent(node: &Node) -> Range<usize> {
    let parts = node.items().iter().chain(node.entries().iter().map(|entry| &entry.value)).map(extent);
    parts.fold(node.span.start..node.span.end, |all, part| all.start.min(part.start)..all.end.max(part.end))
}

struct Resolver<'a> {
    environment: Environment<'a>,
    diagnostics: &'a mut Diagnostics,
    variables: Variables,
    in_server: bool,
}

impl Resolver<'_> {
    /// Resolves what stands under `key`, in the element that was written at `scope`.
    fn value(&mut self, key: &str, node: &mut Node, scope: &Range<usize>) {
        let is_element = ["servers", "schema", "slaProperties", "properties", "items", "key", "quality"].contains(&key);
        let is_custom = key == "customProperties";
        // The author chooses the keys of the other maps, or all of their keys are operative.
        let has_known_keys = is_element || key == "enum" || key == "relationships" || key == "map";
        if is_custom && text(node, "property").is_some_and(|name| !OPERATIVE_CUSTOM.contains(&name)) {
            return;
        }
        let is_map = matches!(node.kind, NodeKind::Map(_));
        // A bound is a rule of its own, and may equal another by chance.
        let is_bound = ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"].contains(&key);
        let scope = &if is_bound || (is_element && is_map && !self.in_server) { extent(node) } else { scope.clone() };
        let is_rule = key == "quality";
        let carries_a_rule = text(node, "engine") == Some(STANDARD_ENGINE);
        match &mut node.kind {
            NodeKind::Null { .. } => {}
            NodeKind::Scalar { .. } => self.text(node, scope),
            NodeKind::List(items) => items.iter_mut().for_each(|item| self.value(key, item, scope)),
            NodeKind::Map(entries) => {
                for entry in entries {
                    let name = entry.key.as_str();
                    let is_operative = match name {
                        _ if self.in_server => SERVER_KEYS.contains(&name),
                        "name" => !is_rule,
                        "implementation" => carries_a_rule,
                        _ if is_custom => name == "value",
                        _ => !has_known_keys || name.starts_with("must") || OPERATIVE.split(' ').any(|key| key == name),
                    };
                    // A table's or a column's name shows all over a report.
                    let scope = if name == "name" || name == "physicalName" { &EVERYWHERE } else { scope };
                    if is_operative {
                        self.value(if key == "map" { "key" } else { name }, &mut entry.value, scope);
                    }
                }
            }
        }
    }

    fn text(&mut self, node: &mut Node, scope: &Range<usize>) {
        let NodeKind::Scalar { text, .. } = &mut node.kind else { return };
        let resolved = REFERENCE.replace_all(text, |reference: &regex::Captures| {
            let name = &reference["name"];
            if is_placeholder(reference) {
                return reference[0].to_owned();
            }
            if let Some(value) = (self.environment)(name).filter(|value| !value.is_empty()) {
                self.variables.record(name, &value, scope.clone());
                return value;
            }
            if let Some(default) = reference.name("default") {
                return default.as_str().into();
            }
            if self.in_server {
                self.variables.unset.push(name.into());
            } else {
                let help = format!("set it in the environment, or give it a default: ${{{name}:-value}}");
                self.diagnostics.error(
                    Rule::InvalidValue,
                    node.span,
                    format!("the variable `{name}` is not set"),
                    help,
                );
            }
            reference[0].to_owned()
        });
        *text = resolved.into_owned();
    }
}
