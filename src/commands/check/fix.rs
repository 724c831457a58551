//! `--fix`: writes the version that a contract's changes need, and touches no other byte.

use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::Scope;
use super::snapshot::Snapshot;
use super::verdict::CheckedContract;
use crate::commands::git::ContractFile;
use crate::contract::{Contract, ContractDocument, ODCS_KIND, Version};
use crate::data::write::atomic::AtomicFile;
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::{Finding, Level, Span};
use crate::diagnostics::rules::Rule;
use crate::interchange::load;

/// What was done to a contract whose version is too low or missing, or why nothing could be.
pub fn apply(scope: &Scope, snapshot: &Snapshot, checked: &CheckedContract, staged: bool) -> Result<Option<Finding>> {
    let Some(needed) = &checked.needed_version else { return Ok(None) };
    let Some(file) = snapshot.after.iter().find(|file| file.name == checked.file) else { return Ok(None) };
    let Some(document) = file.document() else { return Ok(None) };
    let at = document.locate("", "", "contract_version");
    let refusal = |why: &str, help: &str| {
        let finding = Finding::new(Level::Error, Rule::NotFixed, format!("cannot set the version to {needed}: {why}"));
        Ok(Some(finding.help(help).at(at.clone())))
    };
    if let Some(why) = published_obstacle(snapshot, file, needed) {
        return refusal(&why, "leave a published version as it is, and make the change in the file of a new one");
    }
    // The file on disk, which under --staged may have further edits to keep.
    let path = scope.repository.top.join(&file.path);
    let (name, bytes) = (path.display().to_string(), load::read_bytes(&path)?);
    let on_disk = load::load_bytes(&name, &bytes).ok();
    match on_disk.as_ref().map(|on_disk| (on_disk, on_disk.contract.version.as_ref())) {
        Some((_, version)) if version == Some(needed) => {}
        Some((on_disk, version)) if version == file.version() => match rewrite(&bytes, on_disk, needed) {
            Some(rewritten) => AtomicFile::write_whole(&path, &rewritten)?,
            None => return refusal("it is not written as a plain value of its own", "edit it yourself"),
        },
        _ => return refusal("the file on disk is not the one that is staged", "`git add` it, and check again"),
    }
    let from = file.version().map(|declared| format!(" from {declared}")).unwrap_or_default();
    let finding = Finding::new(Level::Note, Rule::VersionFixed, format!("set the version{from} to {needed}")).at(at);
    Ok(Some(if staged { finding.help(format!("stage it: git add {}", file.name)) } else { finding }))
}

/// Why the published versions do not let this file take the number.
fn published_obstacle(snapshot: &Snapshot, file: &ContractFile, needed: &Version) -> Option<String> {
    if let Some(other) =
        snapshot.present_versions(file).find(|other| other.is_beside(file) && other.has_version(needed))
    {
        return Some(format!("`{}` has that version", other.name));
    }
    let old = snapshot.before.iter().find(|old| old.path == file.path && old.version().is_some())?;
    if old.has_version(needed) || snapshot.maintains_major(old, needed) {
        None
    } else if snapshot.is_superseded(old) {
        Some("this file holds a published version that a later one has superseded".into())
    } else if !snapshot.is_edited_in_place(old) {
        Some("this file is named for a published version, as those beside it are".into())
    } else {
        None
    }
}

/// The file's bytes with the new version. `None` if that would change anything else, as where an alias shares it.
fn rewrite(bytes: &[u8], document: &ContractDocument, needed: &Version) -> Option<Vec<u8>> {
    let text = &document.source.text;
    let edits = match &document.contract.version {
        Some(old) => {
            let span = document.locate("", "", "contract_version").span;
            let start = span.start + text.get(span.start..span.end)?.find(&old.text)?;
            vec![(start..start + old.text.len(), needed.text.clone())]
        }
        None => insertions(document, needed),
    };
    let wanted = Contract { version: Some(needed.clone()), ..document.contract.clone() };
    let is_right = |rewritten: &Vec<u8>| {
        load::load_bytes(&document.source.name, rewritten).is_ok_and(|result| result.contract == wanted)
    };
    edits.into_iter().filter_map(|(range, replacement)| splice(bytes, text, range, &replacement)).find(is_right)
}

/// Ways to add the key: before the first line that has content, or just inside the `{` that opens a JSON document.
fn insertions(document: &ContractDocument, version: &Version) -> Vec<(Range<usize>, String)> {
    let text = &document.source.text;
    let is_odcs = document.source_map.span("", "", ODCS_KIND) != Span::START;
    let key = if is_odcs { "version" } else { "contract_version" };
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let is_preamble = |line: &&str| {
        let line = line.trim();
        line.is_empty() || line.starts_with(['#', '%']) || line.starts_with("---")
    };
    let start: usize = text.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
    let content = text[start..].trim_start();
    let indent = &text[start..text.len() - content.len()];
    let mut edits = vec![(start..start, format!("{indent}{key}: \"{version}\"{line_end}"))];
    if let Some(inside) = content.strip_prefix('{') {
        let at = text.len() - inside.len();
        let spacing = &inside[..inside.len() - inside.trim_start().len()];
        edits.insert(0, (at..at, format!("{spacing}\"{key}\": \"{version}\",")));
    }
    edits
}

/// Replaces a range of `text`, which `bytes` decode to, in the file's own encoding.
fn splice(bytes: &[u8], text: &str, range: Range<usize>, replacement: &str) -> Option<Vec<u8>> {
    let (mark_length, encode): (usize, fn(&str) -> Vec<u8>) = match (Encoding::for_bom(bytes), str::from_utf8(bytes)) {
        (Some((encoding, length)), _) if encoding == UTF_16BE => {
            (length, |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect())
        }
        (Some((encoding, length)), _) if encoding != UTF_8 => {
            (length, |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect())
        }
        (mark, Ok(_)) => (mark.map_or(0, |(_, length)| length), |text| text.into()),
        (_, Err(_)) => (0, |text| encoding_rs::WINDOWS_1252.encode(text).0.into()),
    };
    let (head, rest) = bytes.split_at_checked(mark_length + encode(&text[..range.start]).len())?;
    Some([head, &encode(replacement), rest.strip_prefix(&encode(&text[range])[..])?].concat())
}
