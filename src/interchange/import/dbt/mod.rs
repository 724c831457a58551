//! dbt's properties files and its `manifest.json`. Each model, seed, snapshot and source table is a contract.

mod constraints;
mod jinja;
mod manifest;
mod meta;
mod model;
mod properties;
mod test;
mod test_kinds;

use super::Input;
use super::sql::{SourceDialect, TypeReader};
use crate::contract::Contract;
use crate::diagnostics::error::Result;
use crate::interchange::formats::{ContractFormat, Reader};
use crate::interchange::recognise::Outline;
use crate::interchange::yaml::{Node, NodeKind};

pub const FORMAT: ContractFormat = ContractFormat {
    name: "dbt",
    title: "a dbt properties file or manifest",
    recognises,
    reader: Reader::Import(read),
};

fn recognises(outline: &Outline) -> bool {
    let lists_names = |value: &str| {
        let first = value.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
        first.is_some_and(|line| line.starts_with(['-', '['])) && value.contains("name")
    };
    outline.has("nodes") && outline.value("metadata").is_some_and(|metadata| metadata.contains("dbt_"))
        || ["models", "sources", "seeds", "snapshots"].iter().any(|key| outline.value(key).is_some_and(lists_names))
}

fn read(input: &Input) -> Result<Vec<Contract>> {
    let root = input.tree()?;
    let models = if root.get("nodes").is_some() { manifest::models(&root) } else { properties::models(input, &root)? };
    let adapter = text(root.at("metadata"), "adapter_type").and_then(|name| SourceDialect::parse(name).ok());
    let dialect = input.dialect.or(adapter).unwrap_or_else(|| {
        let types = models.iter().flat_map(|model| &model.columns).filter_map(|column| text(column, "data_type"));
        SourceDialect::of_script(&types.map(|ty| format!("c {ty},\n")).collect::<String>())
    });
    let mut types = TypeReader::new(dialect, input.name());
    models.iter().map(|model| model.contract(&mut types, dialect)).collect()
}

/// The value under `key`, unless it is null.
fn given<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    node.get(key).filter(|value| !matches!(value.kind, NodeKind::Null { .. }))
}

fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.get(key)?.text()
}

fn list<'a>(node: &'a Node, key: &str) -> &'a [Node] {
    node.get(key).map_or(&[], Node::items)
}

/// A setting, which newer versions of dbt keep under `config` and older ones beside it.
fn setting<'a>(node: &'a Node, key: &str) -> Option<&'a Node> {
    let places = node.get("config").into_iter().chain([node]);
    places
        .filter_map(|place| given(place, key))
        .find(|value| !matches!(&value.kind, NodeKind::Map(keys) if keys.is_empty()))
}

/// dbt reads YAML 1.1, where `yes` and `on` are true.
fn flag(value: Option<&Node>) -> Option<bool> {
    crate::contract::value::parse_boolean(&value?.text()?.to_lowercase().replace("off", "no").replace("on", "yes"))
}
