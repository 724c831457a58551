#[cfg(feature = "data")]
// The allocator is the binary's alone, so that a program which links the library keeps its own.
#[path = "cli/process/allocator.rs"]
#[expect(unsafe_code, reason = "an allocator is unsafe to implement")]
mod allocator;

use std::process::ExitCode;

use anyhow::Context;

/// Contracts and SQL are walked recursively, and a main thread may have as little as 1 MiB.
const STACK_BYTES: usize = 64 << 20;

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn run() -> anyhow::Result<ExitCode> {
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(|| cvc::run(std::env::args_os()));
    thread.context("cannot start a thread")?.join().ok().context("internal error")
}
