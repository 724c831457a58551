//! Finds and loads an ADBC driver. A driver is code, so the working directory is never searched for one.

use std::path::{Path, PathBuf};

use adbc_core::error::Status;
use adbc_core::options::AdbcVersion;
use adbc_core::{LOAD_FLAG_ALLOW_RELATIVE_PATHS, LOAD_FLAG_DEFAULT};
use adbc_driver_manager::ManagedDriver;

use super::{Address, Product};
use crate::diagnostics::error::{Error, Result};

pub fn load(address: &Address) -> Result<ManagedDriver> {
    let name = address.driver.as_str();
    let load_file = |path: &Path| {
        let absolute = path.canonicalize().map_err(|cause| Error::cannot_read(path.display(), &cause))?;
        load_from(&absolute, address.product, Vec::new()).map_err(|cause| {
            Error::usage(format!("{}: cannot load this ADBC driver: {}", path.display(), cause.message))
                .help("name the driver's shared library, or its .toml manifest, with --driver")
        })
    };
    if name.contains(['.', '/', '\\']) {
        return load_file(Path::new(name));
    }
    let environments = environments();
    let folders = environments.iter().flat_map(|top| ["etc/adbc/drivers", "lib", "Library/bin"].map(|at| top.join(at)));
    load_from(Path::new(name), address.product, folders.collect()).or_else(|_| {
        let library = environments.iter().find_map(|top| library_without_manifest(top, name));
        load_file(&library.ok_or_else(|| not_installed(address))?)
    })
}

fn load_from(driver: &Path, product: Product, folders: Vec<PathBuf>) -> adbc_core::error::Result<ManagedDriver> {
    let entrypoint = (product == Product::Duckdb).then_some(&b"duckdb_adbc_init"[..]);
    let flags = LOAD_FLAG_DEFAULT & !LOAD_FLAG_ALLOW_RELATIVE_PATHS;
    let load = |version| ManagedDriver::load_from_name(driver, entrypoint, version, flags, Some(folders.clone()));
    match load(AdbcVersion::V110) {
        Err(cause) if cause.status == Status::NotImplemented => load(AdbcVersion::V100),
        loaded => loaded,
    }
}

/// The top folders of the active virtual and conda environments, and of the one that cvc itself is installed in.
fn environments() -> Vec<PathBuf> {
    let active = ["VIRTUAL_ENV", "CONDA_PREFIX"].into_iter().filter_map(std::env::var_os).map(PathBuf::from);
    let own = std::env::current_exe().ok().and_then(|program| Some(program.parent()?.parent()?.to_owned()));
    let own = own.filter(|top| top.join("pyvenv.cfg").exists() || top.join("conda-meta").exists());
    active.chain(own).filter(|top| top.is_absolute()).collect()
}

/// The drivers on PyPI, and some on conda-forge, are a bare library.
fn library_without_manifest(environment: &Path, name: &str) -> Option<PathBuf> {
    let top = glob::Pattern::escape(environment.to_str()?);
    let package = glob::Pattern::escape(&format!("adbc_driver_{name}"));
    let patterns = [
        format!("{top}/lib/python*/site-packages/{package}/lib{package}.*"),
        format!("{top}/Lib/site-packages/{package}/*{package}.*"),
        format!("{top}/lib/lib{package}{}", std::env::consts::DLL_SUFFIX),
    ];
    patterns.iter().find_map(|pattern| glob::glob(pattern).ok()?.flatten().next())
}

fn not_installed(address: &Address) -> Error {
    let name = &address.driver;
    let command = match address.product {
        Product::Postgres => "pip install adbc-driver-postgresql".into(),
        Product::Sqlite => "pip install adbc-driver-sqlite".into(),
        // The library in DuckDB's wheel loads only inside Python.
        Product::Duckdb => "conda install -c conda-forge libduckdb".into(),
        Product::Other => format!("pip install dbc && dbc install {name}"),
    };
    Error::usage(format!("{}: no ADBC driver named `{name}` was found", address.name))
        .help(format!("in an active environment, run `{command}`; or name its library with --driver PATH"))
}
