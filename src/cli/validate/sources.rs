//! Which data belongs to which table of the contract.

use std::path::{Path, PathBuf};

use super::Args;
use crate::cli::reading::{refuse_unused_references, table_called, unknown};
use crate::contract::{Contract, ContractDocument, Server, Table};
use crate::diagnostics::error::{Error, Result};

pub struct Assignment<'a> {
    /// In the contract's order, and never empty.
    pub tables: Vec<(&'a Table, Vec<PathBuf>)>,
    /// Where the data is taken from, if no argument gave any.
    pub server: Option<&'a Server>,
    pub warnings: Vec<String>,
}

impl<'a> Assignment<'a> {
    pub fn new(args: &Args, document: &'a ContractDocument) -> Result<Self> {
        let (contract, file) = (&document.contract, document.source.name.as_str());
        let names: Vec<&str> = contract.tables.iter().map(|table| table.name.as_str()).collect();
        if names.is_empty() {
            return Err(Error::usage(format!("{file}: the contract has no table, so no rule could run"))
                .help("describe the data under `schema`"));
        }
        let chosen = args.dataset.table.as_deref().map(|name| table_called(document, name)).transpose()?;
        let mut sources = vec![Vec::new(); names.len()];
        for argument in &args.dataset.data {
            let named = argument.to_str().filter(|_| !argument.exists()).and_then(|text| text.split_once('='));
            match (
                named.and_then(|(name, source)| Some((table_called(document, name).ok()?, source))),
                chosen.or((names.len() == 1).then_some(0)),
            ) {
                (Some((table, source)), _) => sources[table].push(source.into()),
                (None, Some(table)) => sources[table].push(argument.clone()),
                (None, None) => {
                    let several =
                        Error::usage(format!("{file}: the contract has several tables: {}", names.join(", ")))
                            .help("say which the data is, with --table NAME or TABLE=FILE");
                    return Err(named
                        .filter(|(name, _)| !name.contains('/'))
                        .map_or(several, |(name, _)| unknown(file, "table", name, &names)));
                }
            }
        }
        let wanted = (0..names.len()).filter(|table| chosen.is_none_or(|chosen| chosen == *table));
        let database = &args.shared.reading.database;
        // Spark reads files too, so there a contract's local server comes before the names of its tables.
        let has_files = database.is_spark() && contract.servers.iter().any(|server| server.kind == "local");
        let is_by_name =
            args.dataset.data.is_empty() && args.dataset.server.is_none() && database.remote.is_some() && !has_files;
        for position in wanted.clone().filter(|_| is_by_name) {
            let table = &contract.tables[position];
            sources[position].push(table.physical_name.as_ref().unwrap_or(&table.name).into());
        }
        let needs_server = args.dataset.data.is_empty() && !is_by_name;
        let server = needs_server.then(|| server(contract, file, args.dataset.server.as_deref())).transpose()?;
        if let Some((server, path)) = server {
            check_variables(document, server, path, args.dataset.server.is_some())?;
            for table in wanted {
                sources[table].push(location(
                    path,
                    &contract.tables[table],
                    names.len() > 1 && chosen.is_none(),
                    &args.dataset.contract,
                )?);
            }
        }
        refuse_unused_references(&args.shared.references, &[document])?;
        let left_out = names.iter().zip(&sources).filter(|(_, sources)| chosen.is_none() && sources.is_empty());
        Ok(Assignment {
            warnings: left_out
                .map(|(name, _)| format!("no data was given for the table `{name}`, so it was not checked"))
                .collect(),
            tables: contract.tables.iter().zip(sources).filter(|(_, sources)| !sources.is_empty()).collect(),
            server: server.map(|(server, _)| server),
        })
    }
}

/// The named server, or else the only local one, with its path. Nothing remote is read unasked.
fn server<'a>(contract: &'a Contract, file: &str, name: Option<&str>) -> Result<(&'a Server, &'a str)> {
    let names: Vec<&str> = contract.servers.iter().map(|server| server.name.as_str()).collect();
    let candidates: Vec<&Server> = contract
        .servers
        .iter()
        .filter(|server| name.map_or(server.kind == "local", |name| server.name == name))
        .collect();
    match (candidates.as_slice(), name) {
        ([server], _) => {
            match server.path.as_deref().filter(|_| matches!(server.kind.as_str(), "local" | "s3" | "azure")) {
                Some(path) => Ok((server, path)),
                None => Err(Error::usage(format!(
                    "{file}: the server `{}` is of type {}, which cvc does not read",
                    server.name, server.kind
                ))
                .help("give the data as files, or leave --server out and give the database's address with --remote")),
            }
        }
        ([], Some(name)) => Err(unknown(file, "server", name, &names)),
        ([], None) => Err(Error::usage(format!("no data was given, and {file} names no local server"))
            .help("give it after the contract: cvc validate CONTRACT DATA...")),
        _ => Err(Error::usage(format!("{file}: the contract has several servers: {}", names.join(", ")))
            .help("choose one with --server NAME")),
    }
}

/// Only the server that is used needs its variables. Their values must not leave the machine in a URL unasked.
fn check_variables(document: &ContractDocument, server: &Server, path: &str, is_named: bool) -> Result<()> {
    let (file, name) = (&document.source.name, &server.name);
    let details = ["endpointUrl", "delimiter", "encoding"].map(|key| server.details.get(key)?.as_str());
    let mut used = details.into_iter().chain([Some(path), server.format.as_deref()]).flatten();
    if let Some(variable) = used.find_map(|text| document.variables.unset_in(text)) {
        return Err(Error::usage(format!("{file}: the variable `{variable}` of the server `{name}` is not set"))
            .help(format!("set it in the environment, or give it a default: ${{{variable}:-value}}")));
    }
    if !is_named && path.contains("://") && document.variables.conceal(path, None) != path {
        return Err(Error::usage(format!("{file}: the path of the server `{name}` is a URL with a variable in it"))
            .help(format!("to read from {path}, pass --server {name}")));
    }
    Ok(())
}

/// A relative path is looked for beside the contract, and then in the working directory.
fn location(path: &str, table: &Table, one_of_several: bool, contract: &Path) -> Result<PathBuf> {
    let name = table.physical_name.as_deref().unwrap_or(&table.name);
    let own = ["{model}", "{object}", "{table}"]
        .iter()
        .fold(path.to_owned(), |path, placeholder| path.replace(placeholder, name));
    if one_of_several && own == path {
        return Err(Error::usage(format!(
            "{}: the server's path is the same for each of several tables",
            contract.display()
        ))
        .help("put {table} in it, or choose one with --table"));
    }
    let beside = contract.parent().unwrap_or(Path::new("")).join(&own);
    let is_there =
        beside.exists() || glob::glob(&beside.to_string_lossy()).is_ok_and(|mut found| found.next().is_some());
    Ok(if is_there && !own.contains("://") { beside } else { own.into() })
}
