//! The models of `manifest.json`, in which dbt has resolved versions, inheritance and descriptions already.

use std::collections::HashMap;

use super::model::{Model, with_distinct_names};
use super::test::Test;
use super::{jinja, list, text};
use crate::interchange::yaml::{Entry, Node};

pub fn models(root: &Node) -> Vec<Model<'_>> {
    let nodes = || ["nodes", "sources"].into_iter().filter_map(|key| root.get(key)).flat_map(Node::entries);
    let is_table =
        |entry: &&Entry| matches!(text(&entry.value, "resource_type"), Some("model" | "seed" | "snapshot" | "source"));
    let mut models: HashMap<&str, Model> =
        nodes().filter(is_table).map(|it| (it.key.as_str(), model(&it.value))).collect();
    for test in nodes().map(|entry| &entry.value).filter(|node| text(node, "resource_type") == Some("test")) {
        let read = list(test.at("depends_on"), "nodes").iter().filter_map(Node::text);
        // A source's test is attached to nothing, and a test that is a SQL file concerns every model that it reads.
        let tested = text(test.at("test_metadata").at("kwargs"), "model").and_then(jinja::relation);
        let owners: Vec<&str> = match text(test, "attached_node") {
            Some(attached) => vec![attached],
            None => read.filter(|id| tested.as_ref().is_none_or(|name| id.ends_with(&format!(".{name}")))).collect(),
        };
        for owner in owners {
            if let Some(model) = models.get_mut(owner) {
                model.tests.push(Test::compiled(test));
            }
        }
    }
    let mut models: Vec<(&str, Model)> = models.into_iter().collect();
    let is_latest = |model: &Model| model.version == text(model.layers[0], "latest_version");
    models.sort_by_key(|(id, model)| (model.name.clone(), !is_latest(model), *id));
    with_distinct_names(models.into_iter().map(|(_, model)| model).collect())
}

fn model(node: &Node) -> Model<'_> {
    Model {
        name: text(node, "name").unwrap_or_default().into(),
        source: text(node, "source_name"),
        version: text(node, "version"),
        layers: vec![node],
        columns: node.get("columns").map_or(&[][..], Node::entries).iter().map(|entry| &entry.value).collect(),
        tests: Vec::new(),
        unread: Vec::new(),
        is_rendered: true,
    }
}
