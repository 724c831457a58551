//! `cvc lint`.

use std::path::{Path, PathBuf};

use super::output::{self, OutputArgs};
use crate::contract::lint::publish;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::counted;
use crate::interchange::load;
use crate::report::lint::LintReport;

const EXAMPLES: &str = "\
Examples:
  cvc lint contracts/*.yaml
  cvc lint --publish orders.yaml     also ask for what its consumers will need to know
  cvc explain missing-grain          say why a rule exists";

/// Find the mistakes in contracts
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The contracts
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Add the checks for a contract that others will depend on: grain, key, owner, units and more
    #[arg(long)]
    publish: bool,
    /// Exit 1 on warnings too
    #[arg(long, value_parser = ["warning", "error"], value_name = "LEVEL")]
    fail_on: Option<String>,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<bool> {
    args.output.protect(args.files.iter().map(PathBuf::as_path))?;
    let mut report =
        LintReport { fail_on_warning: args.fail_on.as_deref() == Some("warning"), ..LintReport::default() };
    let mut unread = 0;
    for path in &args.files {
        let name = path.display().to_string();
        let findings = match findings_in(path, &name, args.publish) {
            Ok(findings) => findings,
            Err(error) if args.files.len() == 1 => return Err(error),
            // In the report too, which must not say that every file passed.
            Err(error) => {
                output::print_error(&error);
                unread += 1;
                vec![Finding {
                    help: error.help,
                    ..Finding::new(Level::Error, Rule::Unreadable, error.message).about(&name)
                }]
            }
        };
        report.files.push((name, findings));
    }
    let holds = args.output.emit(&report)?;
    if unread > 0 { Err(Error::usage(format!("{} could not be linted", counted(unread, "file")))) } else { Ok(holds) }
}

fn findings_in(path: &Path, name: &str, to_publish: bool) -> Result<Vec<Finding>> {
    Ok(match load::inspect(name, &load::read_bytes(path)?)? {
        Err(findings) => findings,
        Ok(document) => {
            let mut findings = if to_publish { publish::check(&document) } else { Vec::new() };
            findings.extend(document.warnings);
            findings.sort_by_key(|finding| finding.location.as_ref().map(|location| location.span.start));
            findings
        }
    })
}
