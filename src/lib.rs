//! The library behind the `cvc` command. The command line is the product's interface, so it is the
//! only thing exposed here.

// Without `data`, what only the readers of data use is left over.
#![cfg_attr(not(feature = "data"), allow(dead_code, unused_imports))]

mod cli;
mod commands;
mod contract;
mod data;
mod diagnostics;
mod diff;
mod engine;
mod interchange;
mod report;

/// Runs `cvc` with these arguments, the first being the program's name, and returns its exit code.
pub fn run(arguments: impl IntoIterator<Item = std::ffi::OsString>) -> std::process::ExitCode {
    cli::run(arguments)
}
