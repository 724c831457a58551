//! Shared definitions: a column with `$ref: common.yaml#/definitions/currency` takes its keys from there.
//!
//! References are expanded in the YAML tree, so nothing after the loader knows of them. What a definition brings is
//! placed at the `$ref`, since every finding points into the contract's own text.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use super::yaml::{self, Entry, Node, NodeKind};
use crate::contract::diagnostics::{Diagnostics, Invalid};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::{Source, Span};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::nearest;

const REF: &str = "$ref";
/// Where a contract keeps definitions for its own use.
const OWN_DEFINITIONS: &str = "definitions";
const FORM: &str = "write `$ref: common.yaml#/definitions/NAME`, with a path that starts in this file's folder";

/// Keys that say one thing, so that a column's own overrides the definition's under either name.
const SYNONYMS: [[&str; 2]; 2] = [["nullable", "required"], ["allowed_values", "enum"]];

const MAX_DEPTH: usize = 64;
const MAX_EXPANDED_BYTES: usize = 64 << 20;

/// Gives the text of a file, which is named from the contract's folder.
pub type ReadText<'a> = &'a dyn Fn(&Path) -> Result<String>;

/// Expands every `$ref` of a native contract. Returns false if one is wrong, which is then in `diagnostics`.
pub fn expand(root: &mut Node, read: ReadText, diagnostics: &mut Diagnostics) -> Result<bool> {
    let mut is_sound = true;
    if diagnostics.source.text.contains(REF) {
        // The contract itself is the file with the empty path.
        let files = HashMap::from([(PathBuf::new(), Ok(Rc::new(root.clone())))]);
        let mut expander = Expander { read, diagnostics, files, trail: Vec::new(), expanded_bytes: 0, is_sound };
        expander.columns_in(root, &["schema", "fields"], Path::new(""), 0)?;
        is_sound = expander.is_sound;
    }
    if let NodeKind::Map(entries) = &mut root.kind {
        entries.retain(|entry| entry.key != OWN_DEFINITIONS);
    }
    Ok(is_sound)
}

/// `path` with each `..` applied and each `.` dropped. A `..` that leaves its start is kept.
pub fn normalise(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            _ => normal.push(part),
        }
    }
    normal
}

/// What a `$ref` points at.
#[derive(Clone, PartialEq)]
struct Target {
    /// From the contract's folder.
    file: PathBuf,
    /// A JSON Pointer.
    pointer: String,
}

impl Target {
    /// `within` is the file that has the reference.
    fn parse(reference: &Node, within: &Path) -> Result<Target, Invalid> {
        let Some(text) = reference.text() else {
            return Err(Invalid::new(
                "`$ref` must be one reference",
                format!("{FORM}; quote one that starts with `#`"),
            ));
        };
        if text.contains("://") || Path::new(text).has_root() {
            return Err(Invalid::new(format!("`{text}` is no relative path, and only local files are read"), FORM));
        }
        let Some((file, pointer)) = text.split_once('#').filter(|(_, pointer)| pointer.starts_with('/')) else {
            return Err(Invalid::new(format!("`{text}` names no definition"), FORM));
        };
        let file = if file.is_empty() { within.to_owned() } else { normalise(&within.with_file_name(file)) };
        Ok(Target { file, pointer: pointer.into() })
    }

    fn name(&self) -> String {
        format!("{}#{}", self.file.display(), self.pointer)
    }

    fn find_in<'a>(&self, root: &'a Node) -> Result<&'a Node, Invalid> {
        let mut node = root;
        for step in self.pointer.split('/').skip(1) {
            let key = step.replace("~1", "/").replace("~0", "~");
            let item = key.parse().ok().and_then(|index: usize| node.items().get(index));
            node = node.get(&key).or(item).ok_or_else(|| {
                let near = nearest(&key, node.entries().iter().map(|entry| entry.key.as_str()));
                let help = near.map_or("add it, or correct the name".into(), |near| format!("did you mean `{near}`?"));
                Invalid::new(format!("`{}` does not exist: there is no `{key}`", self.name()), help)
            })?;
        }
        match node.kind {
            NodeKind::Map(_) => Ok(node),
            _ => Err(Invalid::new(format!("`{}` is no column", self.name()), "write it as `NAME: {type: string}`")),
        }
    }
}

struct Expander<'a> {
    read: ReadText<'a>,
    diagnostics: &'a mut Diagnostics,
    files: HashMap<PathBuf, Result<Rc<Node>, Invalid>>,
    /// The definitions that are being expanded, the outermost first.
    trail: Vec<Target>,
    expanded_bytes: usize,
    is_sound: bool,
}

impl Expander<'_> {
    /// Expands the columns under these keys of `parent`, which was written in `file`.
    fn columns_in(&mut self, parent: &mut Node, keys: &[&str], file: &Path, depth: usize) -> Result<()> {
        let NodeKind::Map(entries) = &mut parent.kind else { return Ok(()) };
        for entry in entries.iter_mut().filter(|entry| keys.contains(&entry.key.as_str())) {
            match &mut entry.value.kind {
                NodeKind::List(columns) => {
                    columns.iter_mut().try_for_each(|column| self.column(column, file, depth + 1))?
                }
                _ => self.column(&mut entry.value, file, depth + 1)?,
            }
        }
        Ok(())
    }

    fn column(&mut self, column: &mut Node, file: &Path, depth: usize) -> Result<()> {
        self.columns_in(column, &["fields", "items"], file, depth)?;
        let NodeKind::Map(entries) = &mut column.kind else { return Ok(()) };
        let Some(position) = entries.iter().position(|entry| entry.key == REF) else { return Ok(()) };
        let reference = entries.remove(position).value;
        let (target, mut definition) = match self.look_up(&reference, file) {
            Ok(found) => found,
            Err(invalid) => {
                self.is_sound = false;
                self.diagnostics.error(Rule::InvalidRef, reference.span, invalid.message, invalid.help);
                return Ok(());
            }
        };
        self.expanded_bytes += place_at(&mut definition, reference.span);
        if depth > MAX_DEPTH || self.expanded_bytes > MAX_EXPANDED_BYTES {
            let place = format!("{}:{}", self.diagnostics.source.name, reference.span.line);
            let message = format!("{place}: the definitions expand past the limit of 64 levels or 64 MiB");
            return Err(Error::contract(message).help("flatten them, or split the contract into several"));
        }
        self.trail.push(target.clone());
        self.column(&mut definition, &target.file, depth + 1)?;
        self.trail.pop();
        if let NodeKind::Map(mut inherited) = definition.kind {
            inherited.retain(|entry| !overrides(entries, &entry.key));
            entries.append(&mut inherited);
        }
        Ok(())
    }

    fn look_up(&mut self, reference: &Node, within: &Path) -> Result<(Target, Node), Invalid> {
        let target = Target::parse(reference, within)?;
        if let Some(start) = self.trail.iter().position(|open| *open == target) {
            let circle: Vec<String> = self.trail[start..].iter().chain([&target]).map(Target::name).collect();
            let message = format!("the definitions form a circle: {}", circle.join(" → "));
            return Err(Invalid::new(message, "write one of them out"));
        }
        let read = self.read;
        let root = self.files.entry(target.file.clone()).or_insert_with(|| parse_file(&target.file, read)).clone()?;
        let definition = target.find_in(&root)?.clone();
        Ok((target, definition))
    }
}

pub fn parse_file(file: &Path, read: ReadText) -> Result<Rc<Node>, Invalid> {
    let unreadable = |error: Error| Invalid::new(error.message, error.help.unwrap_or(FORM.into()));
    let source = Source { name: file.display().to_string(), text: read(file).map_err(unreadable)? };
    let mut diagnostics = Diagnostics::new(Arc::new(source));
    let root = yaml::parse(&mut diagnostics).map_err(unreadable)?;
    match (root, diagnostics.findings.into_iter().next()) {
        (Some(root), None) => Ok(Rc::new(root)),
        (_, Some(mistake)) => {
            let line = mistake.location.map_or(1, |location| location.span.line);
            let message = format!("{}:{line}: {}", file.display(), mistake.message);
            Err(Invalid::new(message, mistake.help.unwrap_or_default()))
        }
        (None, None) => Err(Invalid::new(format!("{}: not valid YAML", file.display()), FORM)),
    }
}

fn overrides(own: &[Entry], key: &str) -> bool {
    let is_synonym = |other: &str| SYNONYMS.iter().any(|pair| pair.contains(&key) && pair.contains(&other));
    own.iter().any(|entry| entry.key == key || is_synonym(&entry.key))
}

/// Gives every part of `node` this span, and returns about how many bytes it takes.
fn place_at(node: &mut Node, span: Span) -> usize {
    node.span = span;
    let inside = match &mut node.kind {
        NodeKind::Null { .. } => 0,
        NodeKind::Scalar { text, .. } => text.len(),
        NodeKind::List(items) => items.iter_mut().map(|item| place_at(item, span)).sum(),
        NodeKind::Map(entries) => {
            let place_entry = |entry: &mut Entry| {
                entry.key_span = span;
                size_of::<Entry>() + entry.key.len() + place_at(&mut entry.value, span)
            };
            entries.iter_mut().map(place_entry).sum()
        }
    };
    size_of::<Node>() + inside
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_file_has_one_normal_path() {
        for (path, normal) in [("./a/../b.yaml", "b.yaml"), ("a/../../../b.yaml", "../../b.yaml"), ("a/./b", "a/b")] {
            assert_eq!(normalise(path.as_ref()), Path::new(normal));
        }
    }
}
