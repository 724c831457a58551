//! From a file to a contract that is known to make sense.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::formats::{self, ContractFormat};
use super::odcs;
use super::odcs::variables::Environment;
use super::yaml::{self, NodeKind};
use crate::contract::diagnostics::Diagnostics;
use crate::contract::lint::{self, consistency};
use crate::contract::variables::Variables;
use crate::contract::{ContractDocument, sql};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::{Finding, Level, Location, Source, Span};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::counted;

pub const MAX_CONTRACT_BYTES: u64 = 16 << 20;

/// What reading a contract found: a contract, or the findings that stand in its way.
pub type Reading = std::result::Result<ContractDocument, Vec<Finding>>;

/// For commands that need the contract: a mistake in it means that they cannot check.
pub fn load(path: &Path) -> Result<ContractDocument> {
    load_bytes(&path.display().to_string(), &read_bytes(path)?)
}

/// Like [`load`], with the variables of an ODCS document resolved from the environment.
pub fn load_for_validation(path: &Path) -> Result<ContractDocument> {
    let name = path.display().to_string();
    let environment = |variable: &str| std::env::var(variable).ok();
    without_errors(&name, read_document(&name, &read_bytes(path)?, &beside(&name), Some(&environment))?)
}

/// Gives the bytes of a file that a `$ref` names, from the contract's folder.
pub type ReadDefinitions<'a> = &'a dyn Fn(&Path) -> Result<Vec<u8>>;

/// Reads definitions from the disk, beside the file `name`.
fn beside(name: &str) -> impl Fn(&Path) -> Result<Vec<u8>> {
    move |relative| read_bytes(&Path::new(name).with_file_name(relative))
}

pub fn load_bytes(name: &str, bytes: &[u8]) -> Result<ContractDocument> {
    load_bytes_with(name, bytes, &beside(name))
}

pub fn load_bytes_with(name: &str, bytes: &[u8], read_definitions: ReadDefinitions) -> Result<ContractDocument> {
    without_errors(name, inspect_with(name, bytes, read_definitions)?)
}

fn without_errors(name: &str, reading: Reading) -> Result<ContractDocument> {
    reading.map_err(|findings| {
        if let [only @ Finding { rule: Rule::NeedsImport, .. }] = findings.as_slice() {
            return as_error(name, only);
        }
        let errors = findings.iter().filter(|finding| finding.level == Level::Error).count();
        Error { findings, ..Error::contract(format!("{name}: the contract has {}", counted(errors as u64, "error"))) }
    })
}

/// Reads one byte past the limit, which is enough for [`inspect`] to refuse the file.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_CONTRACT_BYTES + 1).read_to_end(&mut bytes));
    read.map(|_| bytes).map_err(|cause| Error::cannot_read(path.display(), &cause))
}

/// An `Error` is for what is no contract at all, or is past a limit.
pub fn inspect(name: &str, bytes: &[u8]) -> Result<Reading> {
    inspect_with(name, bytes, &beside(name))
}

pub fn inspect_with(name: &str, bytes: &[u8], read_definitions: ReadDefinitions) -> Result<Reading> {
    read_document(name, bytes, read_definitions, None)
}

fn read_document(
    name: &str,
    bytes: &[u8],
    read_definitions: ReadDefinitions,
    environment: Option<Environment>,
) -> Result<Reading> {
    let read_text = |file: &Path| decode(&file.display().to_string(), &read_definitions(file)?);
    let source = Arc::new(Source { name: name.into(), text: decode(name, bytes)? });
    if let Some(finding) = needs_import(&source) {
        return Ok(Err(vec![finding]));
    }
    let mut diagnostics = Diagnostics::new(source.clone());
    let (mut parsed, mut variables) = (yaml::parse(&mut diagnostics)?, Variables::default());
    if let (Some(root), Some(environment)) = (&mut parsed, environment) {
        variables = odcs::variables::resolve(root, environment, &mut diagnostics);
    }
    let mut contract = match parsed {
        None => None,
        Some(root) => match root.kind {
            NodeKind::Map(_) => formats::read(root, &read_text, &mut diagnostics)?,
            NodeKind::Null { .. } => return Err(not_a_contract(name, "is empty")),
            _ => return Err(not_a_contract(name, "is not a YAML map of keys")),
        },
    };
    if let Some(contract) = &mut contract {
        sql::bind_checks(contract);
        consistency::check(contract, &mut diagnostics);
        lint::sql::check(contract, &mut diagnostics);
    }
    let Diagnostics { mut findings, source_map, .. } = diagnostics;
    findings.sort_by_key(|finding| finding.location.as_ref().map(|location| location.span.start));
    findings.dedup();
    findings.iter_mut().for_each(|finding| variables.conceal_in_finding(finding));
    // A version with a mistake in its SQL must still open, or the version that mends it could not be compared with it.
    let is_fatal = |finding: &Finding| finding.level == Level::Error && finding.rule != Rule::SqlMistake;
    Ok(match contract {
        Some(contract) if !findings.iter().any(is_fatal) => {
            Ok(ContractDocument { contract, source, source_map, warnings: findings, variables })
        }
        _ => Err(findings),
    })
}

/// Fails if the file is another tool's schema, with the `cvc import` line to run.
pub fn refuse_other_format(path: &Path) -> Result<()> {
    let name = path.display().to_string();
    let Ok(text) = read_bytes(path).and_then(|bytes| decode(&name, &bytes)) else { return Ok(()) };
    needs_import(&Arc::new(Source { name: name.clone(), text }))
        .map_or(Ok(()), |finding| Err(as_error(&name, &finding)))
}

fn as_error(name: &str, finding: &Finding) -> Error {
    Error { help: finding.help.clone(), ..Error::contract(format!("{name}: {}", finding.message)) }
}

fn needs_import(source: &Arc<Source>) -> Option<Finding> {
    let format = ContractFormat::of(&source.name, &source.text).filter(|format| format.needs_import())?;
    let is_plain = source.name.chars().all(|c| c.is_alphanumeric() || "_-./\\:".contains(c));
    let file = if is_plain { source.name.clone() } else { format!("'{}'", source.name.replace('\'', r"'\''")) };
    let message = format!("this is {}, which must be imported first", format.title);
    let help = format!("run `cvc import {file} --from {} --out-dir contracts`", format.name);
    let start = Location { source: source.clone(), span: Span::START };
    Some(Finding::new(Level::Error, Rule::NeedsImport, message).help(help).at(start))
}

fn not_a_contract(name: &str, why: &str) -> Error {
    Error::contract(format!("{name}: not a contract: the file {why}"))
        .help("a contract is YAML with `dataset:` and `schema:`, and comes before the data on the command line")
}

/// UTF-8, UTF-16 with a byte-order mark, or else Windows-1252, as Windows editors save text.
pub fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    if bytes.len() as u64 > MAX_CONTRACT_BYTES {
        return Err(Error::contract(format!("{name}: the contract is larger than the limit of 16 MiB"))
            .help("the contract comes before the data on the command line"));
    }
    let (mut text, encoding, malformed) = encoding_rs::UTF_8.decode(bytes);
    if malformed && encoding == encoding_rs::UTF_8 {
        text = encoding_rs::WINDOWS_1252.decode_without_bom_handling(bytes).0;
    }
    if text.contains('\0') {
        return Err(not_a_contract(name, "is not text"));
    }
    Ok(text.into_owned())
}
