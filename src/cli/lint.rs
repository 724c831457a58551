//! `cvc lint`.

use std::path::{Path, PathBuf};

use super::clock;
use super::config::ConfigArgs;
use super::output::{self, OutputArgs};
use crate::commands::config::{FilePolicy, GateFlags, GatePolicy};
use crate::commands::paths;
use crate::contract::lint::publish;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::finding::{Finding, Level};
use crate::diagnostics::rules::Rule;
use crate::diagnostics::text::counted;
use crate::diff::FailOn;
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
    config: ConfigArgs,
    #[command(flatten)]
    output: OutputArgs,
}

pub fn run(args: Args) -> Result<bool> {
    let fail_on = args.fail_on.map(|level| if level == "warning" { vec![FailOn::Warning] } else { Vec::new() });
    let gate = GatePolicy::new(args.config.load()?, GateFlags { now: clock::now(), compat: None, fail_on });
    args.output.protect(args.files.iter().chain(&gate.config.file).map(PathBuf::as_path))?;
    let here = paths::working_folder()?;
    let mut report = LintReport::default();
    let mut unread = 0;
    for path in &args.files {
        let name = path.display().to_string();
        let policy = gate.for_file(&paths::absolute(&here, path));
        let findings = match findings_in(path, &name, args.publish, &policy) {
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
        report.fail_on_warning |= policy.fails_on_warning() && findings.iter().any(|it| it.level == Level::Warning);
        report.files.push((name, findings));
    }
    let holds = args.output.emit(&report)?;
    if unread > 0 { Err(Error::usage(format!("{} could not be linted", counted(unread, "file")))) } else { Ok(holds) }
}

fn findings_in(path: &Path, name: &str, to_publish: bool, policy: &FilePolicy) -> Result<Vec<Finding>> {
    Ok(match load::inspect(name, &load::read_bytes(path)?)? {
        Err(findings) => findings,
        Ok(document) => {
            let to_publish = to_publish || (policy.publish && !document.contract.is_draft());
            let mut findings = if to_publish { publish::check(&document) } else { Vec::new() };
            findings.extend(document.warnings);
            findings.sort_by_key(|finding| finding.location.as_ref().map(|location| location.span.start));
            policy.apply(&document.contract, findings)
        }
    })
}
