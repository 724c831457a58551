//! `--fix`: writes the version that a contract's changes need, and touches no other byte.

use encoding_rs::{Encoding, UTF_8, UTF_16BE};

use super::Scope;
use super::report::Checked;
use super::snapshot::Snapshot;
use crate::contract::{Contract, ContractDocument, Version};
use crate::data::write::atomic::AtomicFile;
use crate::diagnostics::error::Result;
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::interchange::load;

/// What was done to a contract whose version is too low, or why nothing could be.
pub fn apply(scope: &Scope, snapshot: &Snapshot, checked: &Checked, staged: bool) -> Result<Option<Finding>> {
    let document = snapshot.after.iter().find(|document| document.name == checked.file);
    let Some((document, needed)) = document.zip(checked.needed_version()) else { return Ok(None) };
    let Some((loaded, declared)) = document.loaded().zip(document.version()) else { return Ok(None) };
    let at = loaded.locate("", "", "contract_version");
    let refusal = |why: String, help: &str| {
        let finding = Finding::new(Level::Error, Rule::NotFixed, format!("cannot set the version to {needed}: {why}"));
        Ok(Some(finding.help(help).at(at.clone())))
    };
    let help = "leave a published version as it is, and make the change in the file of a new one";
    let mut kin = snapshot.present_kin(document);
    if let Some(other) = kin.find(|other| other.is_beside(document) && other.number() == Some(&needed.number)) {
        return refusal(format!("`{}` has that version", other.name), help);
    }
    let published = snapshot.before.iter().find(|old| old.path == document.path);
    if published.is_some_and(|old| snapshot.is_superseded(old)) {
        return refusal("this file holds a published version that a later one has superseded".into(), help);
    }
    if published.is_some_and(|old| !snapshot.is_open_to_edits(old)) {
        return refusal("this file is named for a published version, as those beside it are".into(), help);
    }
    // The file on disk, which under --staged may have further edits to keep.
    let file = scope.repository.top.join(&document.path);
    let bytes = load::read_bytes(&file)?;
    let on_disk = load::load_bytes(&document.name, &bytes).ok();
    let number = on_disk.as_ref().and_then(|on_disk| on_disk.contract.version.as_ref()).map(|version| &version.number);
    if number != Some(&needed.number) {
        let Some(on_disk) = on_disk.as_ref().filter(|_| number == Some(&declared.number)) else {
            return refusal("the file on disk is not the one that is staged".into(), "`git add` it, and check again");
        };
        let Some(rewritten) = rewrite(&bytes, on_disk, &needed) else {
            return refusal("it is not written as a plain value of its own".into(), "edit it yourself");
        };
        AtomicFile::write_whole(&file, &rewritten)?;
    }
    let mut finding =
        Finding::new(Level::Note, Rule::VersionFixed, format!("set the version from {declared} to {needed}"));
    finding.help = staged.then(|| format!("stage it: git add {}", document.name));
    Ok(Some(finding.at(at)))
}

/// `None` unless the result reads as the same contract with the new version, as it does not where an alias shares it.
fn rewrite(bytes: &[u8], loaded: &ContractDocument, needed: &Version) -> Option<Vec<u8>> {
    let (text, old) = (&loaded.source.text, &loaded.contract.version.as_ref()?.text);
    let span = loaded.locate("", "", "contract_version").span;
    let start = span.start + text.get(span.start..span.end)?.find(old)?;
    let (mark, encode): (usize, fn(&str) -> Vec<u8>) = match (Encoding::for_bom(bytes), str::from_utf8(bytes)) {
        (Some((encoding, mark)), _) if encoding == UTF_16BE => {
            (mark, |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect())
        }
        (Some((encoding, mark)), _) if encoding != UTF_8 => {
            (mark, |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect())
        }
        (mark, Ok(_)) => (mark.map_or(0, |(_, mark)| mark), |text| text.into()),
        (_, Err(_)) => (0, |text| encoding_rs::WINDOWS_1252.encode(text).0.into()),
    };
    let (head, rest) = bytes.split_at_checked(mark + encode(&text[..start]).len())?;
    let rewritten = [head, &encode(&needed.text), rest.strip_prefix(&encode(old)[..])?].concat();
    let wanted = Contract { version: Some(needed.clone()), ..loaded.contract.clone() };
    (load::load_bytes(&loaded.source.name, &rewritten).ok()?.contract == wanted).then_some(rewritten)
}
