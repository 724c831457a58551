//! `cvc import`: contracts from the schemas of other tools.
//!
//! ```text
//! file ─ an importer and builder/ ─▶ drafts with notes ─ settle.rs ─▶ valid contracts ─ render.rs ─▶ text
//! ```
//!
//! An importer is one `FORMAT` in [`super::formats::FORMATS`]. It translates what it can, and calls `leave_out` for
//! everything else.

pub mod avro;
mod builder;
pub mod dbt;
pub mod dcs;
pub mod ddl;
mod input;
pub mod json_schema;
mod native_keys;
pub mod pandera;
pub mod protobuf;
mod render;
mod settle;
mod sql;

pub use input::Input;
pub use render::{Imported, Target, render};
pub use sql::SourceDialect;

use self::builder::LeaveOut;
use super::formats::{self, ContractFormat, Reader};
use crate::contract::diagnostics::Invalid;
use crate::contract::{Contract, Table};
use crate::diagnostics::error::{Error, Result};

/// A contract, with the name that `--table` and its file know it by.
pub struct Draft {
    pub label: String,
    contract: Contract,
    /// Another draft is the current version of the same table.
    is_other_version: bool,
}

/// Reads the contracts in `input`, which is in `format` or else in the one that it is recognised as.
pub fn read(input: &Input, format: Option<&ContractFormat>) -> Result<Vec<Draft>> {
    let file = input.name();
    let Some(format) = format.or_else(|| ContractFormat::of(file, input.text())) else {
        let names: Vec<&str> = formats::importable().map(|format| format.name).collect();
        return Err(Error::usage(format!("{file}: cannot tell what format this is"))
            .help(format!("name it with `--from`: {}. For data, use `cvc infer`", names.join(", "))));
    };
    let Reader::Import(import) = format.reader else {
        return Err(Error::usage(format!("{file}: this is {}, which every command reads as it is", format.title))
            .help("to convert it, use `cvc export --to native` or `--to odcs`"));
    };
    let mut drafts: Vec<Draft> = Vec::new();
    for contract in import(input)? {
        let is_other_version = drafts.iter().any(|draft| draft.contract.name == contract.name);
        let label = if is_other_version { versioned_name(&contract) } else { contract.name.clone() };
        drafts.push(Draft { label, contract, is_other_version });
    }
    if drafts.iter().all(|draft| draft.contract.tables.is_empty()) {
        return Err(Error::contract(format!("{file}: read as {}, it defines no table", format.title))
            .help("check that this is the right file, and the right `--from`"));
    }
    Ok(drafts)
}

/// `orders_v2`, as dbt names the table of a version.
fn versioned_name(contract: &Contract) -> String {
    let version = contract.version.as_ref().map_or("1", |version| version.text.as_str());
    format!("{}_v{}", contract.name, version.trim_start_matches('v').trim_end_matches(".0.0"))
}

/// One draft for each table, since a native contract holds one.
pub fn one_per_table(drafts: Vec<Draft>) -> Vec<Draft> {
    let mut split = Vec::new();
    for mut draft in drafts {
        if draft.contract.tables.len() == 1 {
            split.push(draft);
            continue;
        }
        for table in std::mem::take(&mut draft.contract.tables) {
            let label = table.name.clone();
            split.push(Draft { label, contract: Contract { tables: vec![table], ..draft.contract.clone() }, ..draft });
        }
    }
    split
}

/// Takes out the tables without columns, which a native contract cannot be, and gives their names. If that is all of
/// them, they stay to be refused.
pub fn remove_empty(drafts: &mut Vec<Draft>) -> Vec<String> {
    let is_empty = |draft: &Draft| draft.contract.tables.iter().all(|table| table.columns.is_empty());
    if drafts.iter().all(is_empty) {
        drafts.truncate(1);
        return Vec::new();
    }
    drafts.extract_if(.., |draft| is_empty(draft)).map(|draft| draft.label).collect()
}

/// The draft of the table that `--table` names.
pub fn choose(drafts: Vec<Draft>, name: &str, file: &str) -> Result<Draft> {
    let mut drafts = one_per_table(drafts);
    let is_called = |draft: &Draft| {
        versioned_name(&draft.contract) == name || draft.contract.tables.iter().any(|table| table.is_called(name))
    };
    match drafts.iter().position(|draft| draft.label == name).or_else(|| drafts.iter().position(is_called)) {
        Some(position) => Ok(drafts.swap_remove(position)),
        None => {
            let labels: Vec<&str> = drafts.iter().map(|draft| draft.label.as_str()).collect();
            let Invalid { message, help } = Invalid::not_among("table", name, &labels);
            Err(Error::usage(format!("{file}: {message}")).help(help))
        }
    }
}

/// The current version of each table, with a note for each of its other versions.
pub fn current_versions(drafts: Vec<Draft>) -> Vec<Draft> {
    let mut current: Vec<Draft> = Vec::new();
    for draft in drafts {
        match current.iter_mut().find(|first| draft.is_other_version && first.contract.name == draft.contract.name) {
            Some(first) => {
                first.contract.leave_out("another version", format!("import it with `--table {}`", draft.label));
            }
            None => current.push(draft),
        }
    }
    current
}

/// One contract called `name` with the tables of all, as ODCS allows. It keeps what the drafts agree on.
pub fn merge(mut drafts: Vec<Draft>, name: &str) -> Draft {
    if drafts.len() == 1 {
        return drafts.remove(0);
    }
    fn shared<T: Clone + PartialEq + Default>(drafts: &[Draft], part: impl Fn(&Contract) -> &T) -> T {
        let mut parts = drafts.iter().map(|draft| part(&draft.contract));
        let first = parts.next();
        if parts.all(|part| Some(part) == first) { first.cloned().unwrap_or_default() } else { T::default() }
    }
    let mut merged = Contract {
        name: name.into(),
        namespace: shared(&drafts, |contract| &contract.namespace),
        version: shared(&drafts, |contract| &contract.version),
        owner: shared(&drafts, |contract| &contract.owner),
        ..Contract::default()
    };
    for Draft { mut contract, .. } in drafts {
        builder::take_notes(&mut contract.metadata).into_iter().for_each(|note| merged.add_note(note));
        let differing = [
            ("namespace", contract.namespace.filter(|_| merged.namespace.is_none())),
            ("version", contract.version.filter(|_| merged.version.is_none()).map(|version| version.text)),
            ("owner", contract.owner.contact().filter(|_| contract.owner != merged.owner)),
        ];
        for mut table in contract.tables {
            for (what, value) in &differing {
                if let Some(value) = value {
                    table.leave_out(format!("the {what} `{value}`"), "the tables differ in it; `--out-dir` keeps it");
                }
            }
            table.metadata.extend(contract.metadata.clone());
            let description = table.description.take().or(contract.description.clone());
            let deprecated = table.deprecated.take().or(contract.deprecated.clone());
            merged.tables.push(Table { description, deprecated, ..table });
        }
    }
    Draft { label: name.into(), contract: merged, is_other_version: false }
}
