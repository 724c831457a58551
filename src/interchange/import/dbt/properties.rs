//! The models of a properties file, such as `models/schema.yml`.

use super::model::Model;
use super::test::Test;
use super::{given, list, text};
use crate::diagnostics::error::Result;
use crate::interchange::import::Input;
use crate::interchange::yaml::Node;

const SECTIONS: [&str; 4] = ["models", "seeds", "snapshots", "sources"];

/// The keys that are imported, of a model, a source or a column, and of their `config`.
const READ: &str = "name description columns tests data_tests constraints config meta tags contract materialized \
    versions latest_version v deprecation_date tables identifier freshness loaded_at_field data_type quote";

pub fn models<'a>(input: &Input, root: &'a Node) -> Result<Vec<Model<'a>>> {
    let mut models = Vec::new();
    for section in SECTIONS {
        for node in list(root, section) {
            if section == "sources" {
                for table in list(node, "tables") {
                    let source = text(node, "name");
                    models.push(Model {
                        source,
                        ..model(input, vec![table, node], list(table, "columns").iter().collect())?
                    });
                }
            } else if list(node, "versions").is_empty() {
                models.push(model(input, vec![node], list(node, "columns").iter().collect())?);
            } else {
                models.extend(versions(input, node)?);
            }
        }
    }
    let others = root.entries().iter().map(|entry| entry.key.as_str());
    let others: Vec<&str> =
        others.filter(|key| !SECTIONS.contains(key) && !["version", "anchors"].contains(key)).collect();
    models.iter_mut().for_each(|model| model.unread.extend(others.iter().map(|key| format!("the file's `{key}`"))));
    Ok(super::model::with_distinct_names(models))
}

/// `layers` has the model's own keys first, and then those that it inherits.
fn model<'a>(input: &Input, layers: Vec<&'a Node>, columns: Vec<&'a Node>) -> Result<Model<'a>> {
    let unnamed = |node: &Node| input.error(node.span.line, "this entry has no `name`", "dbt requires one");
    let name = layers.iter().find_map(|layer| text(layer, "name")).ok_or_else(|| unnamed(layers[0]))?;
    let tests_of = |node: &'a Node| list(node, "data_tests").iter().chain(list(node, "tests"));
    // A version's own tests replace those of its model.
    let own = layers.iter().find(|layer| given(layer, "data_tests").or(given(layer, "tests")).is_some());
    let mut tests: Vec<Test> =
        own.into_iter().flat_map(|layer| tests_of(layer)).map(|it| Test::written(it, None)).collect();
    let mut unread: Vec<String> =
        layers.iter().flat_map(|layer| unread_keys(layer)).map(|key| format!("`{key}`")).collect();
    for column in &columns {
        let name = text(column, "name").ok_or_else(|| unnamed(column))?;
        tests.extend(tests_of(column).map(|test| Test::written(test, Some(name))));
        unread.extend(unread_keys(column).map(|key| format!("`{key}` of `{name}`")));
    }
    Ok(Model { name: name.into(), source: None, version: None, layers, columns, tests, unread, is_rendered: false })
}

fn unread_keys(node: &Node) -> impl Iterator<Item = &str> {
    let keys = node.entries().iter().chain(node.get("config").map_or(&[][..], Node::entries));
    keys.map(|entry| entry.key.as_str()).filter(|key| !READ.split_whitespace().any(|read| read == *key))
}

/// Each version of a model, the latest first.
fn versions<'a>(input: &Input, node: &'a Node) -> Result<Vec<Model<'a>>> {
    let mut models = Vec::new();
    for version in list(node, "versions") {
        let (own, choices): (Vec<&Node>, Vec<&Node>) =
            list(version, "columns").iter().partition(|column| column.get("name").is_some());
        let is_inherited = |name: &str| {
            let lists = |choice: &Node, key| list(choice, key).iter().any(|listed| listed.text() == Some(name));
            let includes =
                |choice: &Node| lists(choice, "include") || matches!(text(choice, "include"), Some("all" | "*"));
            choices.iter().all(|choice| includes(choice) && !lists(choice, "exclude"))
                && own.iter().all(|column| text(column, "name") != Some(name))
        };
        let inherited =
            list(node, "columns").iter().filter(|column| is_inherited(text(column, "name").unwrap_or_default()));
        let columns = inherited.chain(own.iter().copied()).collect();
        models.push(Model { version: text(version, "v"), ..model(input, vec![version, node], columns)? });
    }
    let number = |model: &Model| model.version.and_then(|version| version.parse::<f64>().ok()).unwrap_or(0.0);
    models.sort_by(|this, other| number(other).total_cmp(&number(this)));
    models.sort_by_key(|model| model.version != text(node, "latest_version"));
    Ok(models)
}
