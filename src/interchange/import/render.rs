//! An imported contract as text, with each note as a comment where the thing that it names would have stood.

use std::collections::BTreeMap;

use super::builder::take_notes;
use super::{Draft, settle};
use crate::contract::{Column, ContractDocument, Step};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::Finding;
use crate::diagnostics::text::printable;
use crate::interchange::export::Export;
use crate::interchange::{load, native, odcs};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Native,
    Odcs,
}

pub struct Imported {
    pub text: String,
    /// What the source says and the contract does not, each with its table and column.
    pub not_imported: Vec<String>,
    /// What the target format has no word for.
    pub not_expressed: Vec<String>,
    /// What `cvc lint` would say.
    pub warnings: Vec<Finding>,
}

/// The table and the path are empty where the note is about more than one.
struct Note {
    table: String,
    path: String,
    text: String,
}

/// For the native format, the draft must have one table.
pub fn render(draft: Draft, target: Target, file: &str) -> Result<Imported> {
    let Draft { mut contract, label, .. } = draft;
    settle::settle(&mut contract);
    let note = |table: &str, text| Note { table: table.into(), path: String::new(), text };
    let mut notes: Vec<Note> = take_notes(&mut contract.metadata).into_iter().map(|text| note("", text)).collect();
    for table in &mut contract.tables {
        // The native format knows a table and its columns by the names in the data.
        let physical_name = table.physical_name.as_ref().filter(|_| target == Target::Native);
        let name = physical_name.unwrap_or(&table.name).clone();
        for column in &mut table.columns {
            gather(column, Step::Field, "", &name, target, &mut notes);
        }
        notes.extend(take_notes(&mut table.metadata).into_iter().map(|text| note(&name, text)));
    }
    let Export { text, left_out } = match (target, contract.tables.as_slice()) {
        (Target::Native, [table]) if !table.columns.is_empty() => native::write::export(&contract, table),
        (Target::Native, _) => {
            let why: String = notes.iter().map(|note| format!("; not imported: {}", note.text)).collect();
            return Err(Error::contract(format!("{file}: `{label}` has no columns{why}"))
                .help("describe its columns, or start from its data with `cvc infer`"));
        }
        (Target::Odcs, _) => odcs::write::export(&contract),
    };
    let name = format!("{file}, imported");
    let document = load::load_bytes(&name, text.as_bytes())?;
    let text = with_comments(&document, &notes, &left_out, target);
    // The comments have moved the lines that warnings point at.
    let has_warnings = !document.warnings.is_empty();
    let warnings = if has_warnings { load::load_bytes(&name, text.as_bytes())?.warnings } else { Vec::new() };
    let placed = |Note { table, path, text }| match (table.is_empty(), path.is_empty()) {
        (true, _) => text,
        (false, true) => format!("{table}: {text}"),
        (false, false) => format!("{table}.{path}: {text}"),
    };
    Ok(Imported { text, not_imported: notes.into_iter().map(placed).collect(), not_expressed: left_out, warnings })
}

fn gather(column: &mut Column, step: Step, parent: &str, table: &str, target: Target, notes: &mut Vec<Note>) {
    let path = step.path(parent, if target == Target::Native { column.data_name() } else { &column.name });
    let own = take_notes(&mut column.metadata).into_iter();
    notes.extend(own.map(|text| Note { table: table.into(), path: path.clone(), text }));
    let keys = column.keys.as_deref_mut().map(|keys| (Step::Keys, keys));
    let items = column.items.as_deref_mut().map(|items| (Step::Items, items));
    let fields = column.fields.iter_mut().map(|field| (Step::Field, field));
    for (step, inner) in keys.into_iter().chain(items).chain(fields) {
        gather(inner, step, &path, table, target, notes);
    }
}

fn with_comments(document: &ContractDocument, notes: &[Note], not_expressed: &[String], target: Target) -> String {
    let lines: Vec<&str> = document.source.text.lines().collect();
    // By the number of lines before them.
    let mut comments: BTreeMap<usize, String> = BTreeMap::new();
    for Note { table, path, text } in notes {
        let (after, indent) = if table.is_empty() {
            (0, 0)
        } else if path.is_empty() && target == Target::Native {
            (lines.len(), 0)
        } else {
            let first_line = document.source_map.span(table, path, "").line.clamp(1, lines.len());
            (first_line, lines[first_line - 1].find(|c| c != ' ' && c != '-').unwrap_or(0))
        };
        *comments.entry(after).or_default() += &comment(indent, "Not imported", text);
    }
    comments.entry(0).or_default().extend(not_expressed.iter().map(|text| comment(0, "Not expressed", text)));
    let mut out = comments.remove(&0).unwrap_or_default();
    for (index, line) in lines.iter().enumerate() {
        out += &format!("{line}\n{}", comments.remove(&(index + 1)).unwrap_or_default());
    }
    out
}

/// One line, whatever the text holds. A GitHub runner would obey `##[command]` in a job's log.
fn comment(indent: usize, lead: &str, text: &str) -> String {
    let text = printable(&text.split_whitespace().collect::<Vec<_>>().join(" ")).replace("##[", "## [");
    format!("{}# {lead}: {text}\n", " ".repeat(indent))
}
