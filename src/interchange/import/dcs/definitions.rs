//! What a field's `$ref` leads to: a part of this document, or of a local file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::interchange::definitions::normalise;
use crate::interchange::import::Input;
use crate::interchange::yaml::{Node, NodeKind};

pub const REF_KEYS: [&str; 2] = ["$ref", "ref"];

pub struct Definitions<'a> {
    file: &'a Path,
    root: &'a Node,
    /// By their paths from the document's folder. An error says why one is unread.
    others: HashMap<String, Result<Node, String>>,
}

impl<'a> Definitions<'a> {
    pub fn new(input: &'a Input, root: &'a Node) -> Self {
        Self { file: Path::new(input.name()), root, others: HashMap::new() }
    }

    /// The definition, or why there is none.
    pub fn find(&mut self, reference: &str) -> Result<&Node, String> {
        let (file, pointer) = split(reference);
        let mut node = match file {
            "" => self.root,
            _ if file.contains("://") => return Err("cvc fetches no remote reference".into()),
            _ => {
                let read = || {
                    let tree = Input::read(&self.file.with_file_name(file)).and_then(|input| input.tree());
                    let mut tree = tree.map_err(|error| error.message)?;
                    rebase(&mut tree, Path::new(file));
                    Ok(tree)
                };
                self.others.entry(file.into()).or_insert_with(read).as_ref().map_err(Clone::clone)?
            }
        };
        for step in pointer.split('/').filter(|step| !step.is_empty()) {
            node = node.get(&step.replace("~1", "/").replace("~0", "~")).ok_or(format!("there is no `{step}`"))?;
        }
        Ok(node)
    }
}

/// The file, which is empty for the same document, and the JSON Pointer.
fn split(reference: &str) -> (&str, &str) {
    let local = reference.trim_start_matches("file://");
    local.split_once('#').unwrap_or((local, ""))
}

/// Rewrites the references in another file so that they too start from the document's folder.
fn rebase(node: &mut Node, within: &Path) {
    let NodeKind::Map(entries) = &mut node.kind else { return };
    for entry in entries {
        match &mut entry.value.kind {
            NodeKind::Scalar { text, .. }
                if REF_KEYS.contains(&entry.key.as_str()) && !split(text).0.contains("://") =>
            {
                let (file, pointer) = split(text);
                let file: PathBuf =
                    if file.is_empty() { within.into() } else { normalise(&within.with_file_name(file)) };
                *text = format!("{}#{pointer}", file.display());
            }
            _ => rebase(&mut entry.value, within),
        }
    }
}
