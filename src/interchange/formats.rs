//! Every format that cvc reads a contract from. Loading, `check` and `cvc import` all go by this one list.

use super::definitions::{self, ReadText};
use super::import::{self, Input};
use super::recognise::{self, Outline};
use super::yaml::Node;
use super::{native, odcs};
use crate::contract::Contract;
use crate::contract::diagnostics::Diagnostics;
use crate::diagnostics::error::Result;

pub struct ContractFormat {
    /// The word after `--from`.
    pub name: &'static str,
    /// Completes "this is …".
    pub title: &'static str,
    /// Goes by the text and not by the parsed file, so that it also knows a file whose syntax is broken.
    pub recognises: fn(&Outline) -> bool,
    pub reader: Reader,
}

#[derive(Clone, Copy)]
pub enum Reader {
    /// A contract, which every command takes as it is. The first format that `claims` the parsed file reads it.
    Load { claims: fn(&Node) -> bool, read: fn(Node, ReadText, &mut Diagnostics) -> Result<Option<Contract>> },
    /// Another tool's schema, from which `cvc import` writes contracts.
    Import(fn(&Input) -> Result<Vec<Contract>>),
}

/// The first format that recognises a file is its format.
pub const FORMATS: &[ContractFormat] = &[
    import::avro::FORMAT,
    import::dcs::FORMAT,
    import::pandera::FORMAT,
    ODCS,
    NATIVE,
    import::dbt::FORMAT,
    import::json_schema::FORMAT,
    import::protobuf::FORMAT,
    import::ddl::FORMAT,
];

const ODCS: ContractFormat = ContractFormat {
    name: "odcs",
    title: "an ODCS contract",
    recognises: recognise::is_odcs,
    reader: Reader::Load {
        claims: odcs::recognises,
        read: |root, read_text, diagnostics| Ok(odcs::read(root, read_text, diagnostics)),
    },
};

const NATIVE: ContractFormat = ContractFormat {
    name: "native",
    title: "a contract in cvc's own format",
    recognises: recognise::is_native,
    reader: Reader::Load { claims: |_| true, read: read_native },
};

fn read_native(mut root: Node, read_text: ReadText, diagnostics: &mut Diagnostics) -> Result<Option<Contract>> {
    let is_sound = definitions::expand(&mut root, read_text, diagnostics)?;
    Ok(if is_sound { native::read(&root, diagnostics) } else { None })
}

impl ContractFormat {
    pub fn of(file: &str, text: &str) -> Option<&'static ContractFormat> {
        let outline = Outline::of(file, text);
        FORMATS.iter().find(|format| (format.recognises)(&outline))
    }

    pub fn needs_import(&self) -> bool {
        matches!(self.reader, Reader::Import(_))
    }
}

/// The formats that `cvc import` takes.
pub fn importable() -> impl Iterator<Item = &'static ContractFormat> {
    FORMATS.iter().filter(|format| format.needs_import())
}

/// Reads a parsed file as ODCS or as a native contract. `None` if it has mistakes, which are in `diagnostics`.
pub fn read(root: Node, read_text: ReadText, diagnostics: &mut Diagnostics) -> Result<Option<Contract>> {
    for format in FORMATS {
        if let Reader::Load { claims, read } = format.reader
            && claims(&root)
        {
            return read(root, read_text, diagnostics);
        }
    }
    Ok(None)
}
