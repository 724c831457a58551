//! Notes on what was not imported. They wait in a part's metadata, so that they move with the part until it is written.

use std::fmt::Display;

use serde_json::Value;

use crate::contract::{Column, Contract, Metadata, Table};
use crate::diagnostics::text::shortened;

/// No document can have this key.
const NOTES: &str = "\0not imported";

pub trait LeaveOut {
    fn metadata(&mut self) -> &mut Metadata;

    /// Names something that has no counterpart. It is shown on standard error, and as a comment beside this part.
    fn leave_out(&mut self, what: impl Display, why: impl Display) {
        self.add_note(format!("{}: {why}", shortened(&what.to_string(), 600)));
    }

    fn add_note(&mut self, note: String) {
        let notes = self.metadata().entry(NOTES.into()).or_insert_with(|| Value::Array(Vec::new()));
        if let Value::Array(notes) = notes
            && !notes.iter().any(|known| *known == note)
        {
            notes.push(note.into());
        }
    }
}

impl LeaveOut for Contract {
    fn metadata(&mut self) -> &mut Metadata {
        &mut self.metadata
    }
}

impl LeaveOut for Table {
    fn metadata(&mut self) -> &mut Metadata {
        &mut self.metadata
    }
}

impl LeaveOut for Column {
    fn metadata(&mut self) -> &mut Metadata {
        &mut self.metadata
    }
}

pub fn take_notes(metadata: &mut Metadata) -> Vec<String> {
    metadata.remove(NOTES).and_then(|notes| serde_json::from_value(notes).ok()).unwrap_or_default()
}
