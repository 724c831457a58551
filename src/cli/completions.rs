//! `cvc completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, output};
use crate::diagnostics::error::Result;

const EXAMPLES: &str = "\
Examples:
  cvc completions bash > ~/.local/share/bash-completion/completions/cvc
  cvc completions zsh > ~/.zfunc/_cvc
  cvc completions fish > ~/.config/fish/completions/cvc.fish";

/// Print the script that completes cvc's commands in a shell
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: Args) -> Result<bool> {
    // Into memory first: the generator panics on a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "cvc", &mut script);
    output::print(&String::from_utf8_lossy(&script)).map(|()| true)
}
