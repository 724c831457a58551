//! `cvc import`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValue, PossibleValuesParser};

use super::output;
use crate::commands::git;
use crate::data::write::atomic::AtomicFile;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::printable;
use crate::interchange::formats;
use crate::interchange::import::{self, Draft, Imported, Input, SourceDialect, Target};
use crate::report::style::{DOUBT, paint};
use crate::report::{diagnostic, layout};

const EXAMPLES: &str = "\
Examples:
  cvc import orders.avsc > orders.yaml
  cvc import schema.sql --table orders > orders.yaml
  cvc import target/manifest.json --out-dir contracts
  cvc import datacontract.yaml --to odcs > shop.odcs.yaml

What has no counterpart in a contract is named on standard error, and in a comment.";

const NOT_IMPORTED: &str = "not imported:";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum To {
    /// cvc's own format, which holds one table
    Native,
    /// The Open Data Contract Standard, 3.2, which holds any number
    Odcs,
}

/// Write contracts from another tool's schema
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The schema: a file, or REF:PATH in git
    file: PathBuf,
    /// What the file is [default: recognised from its name and content]
    #[arg(long, value_name = "FORMAT", value_parser = format_names())]
    from: Option<String>,
    /// The one table to import, of a file that has several
    #[arg(long, value_name = "NAME")]
    table: Option<String>,
    /// For ddl and dbt: the database that the SQL is for, such as postgres, mysql or snowflake [default: recognised]
    #[arg(long, value_name = "NAME", value_parser = dialect)]
    dialect: Option<SourceDialect>,
    /// What to write
    #[arg(long, value_enum, value_name = "TARGET", default_value = "native")]
    to: To,
    /// Write a file for each contract into this folder. No file is replaced
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
}

fn format_names() -> PossibleValuesParser {
    PossibleValuesParser::new(formats::importable().map(|format| PossibleValue::new(format.name).help(format.title)))
}

fn dialect(name: &str) -> Result<SourceDialect, String> {
    SourceDialect::parse(name).map_err(|invalid| invalid.help)
}

pub fn run(args: Args) -> Result<bool> {
    let mut input = Input::new(&args.file, &git::read_argument(&args.file)?)?;
    (input.dialect, input.table) = (args.dialect, args.table.clone());
    let format = formats::importable().find(|format| Some(format.name) == args.from.as_deref());
    let target = if args.to == To::Odcs { Target::Odcs } else { Target::Native };
    let mut drafts = import::read(&input, format)?;
    if let Some(name) = &args.table {
        drafts = vec![import::choose(drafts, name, input.name())?];
    } else if target == Target::Native {
        drafts = import::one_per_table(drafts);
        for table in import::remove_empty(&mut drafts) {
            tell_loss(NOT_IMPORTED, &format!("{table}: the file does not list its columns"));
        }
    }
    match &args.out_dir {
        Some(folder) => write_files(drafts, target, folder, input.name())?,
        None => print_one(drafts, target, &input)?,
    }
    Ok(true)
}

fn print_one(drafts: Vec<Draft>, target: Target, input: &Input) -> Result<()> {
    let drafts = import::current_versions(drafts);
    if target == Target::Native && drafts.len() > 1 {
        let labels: Vec<&str> = drafts.iter().map(|draft| draft.label.as_str()).collect();
        let message = format!("{}: it has {} tables, and a native contract holds one", input.name(), drafts.len());
        return Err(Error::usage(message).help(format!(
            "write them all with `--out-dir DIR` or `--to odcs`, or choose one with `--table`: {}",
            layout::some_of(&labels, 200)
        )));
    }
    let imported = import::render(import::merge(drafts, input.stem()), target, input.name())?;
    output::print(&imported.text)?;
    tell_losses(&imported, &mut HashSet::new());
    Ok(())
}

/// Writes nothing unless every contract can be written.
fn write_files(drafts: Vec<Draft>, target: Target, folder: &Path, source: &str) -> Result<()> {
    let extension = if target == Target::Odcs { "odcs.yaml" } else { "yaml" };
    let (mut files, mut stems) = (Vec::new(), HashSet::new());
    for draft in drafts {
        let path = folder.join(format!("{}.{extension}", free_stem(&draft.label, &mut stems)));
        let imported = import::render(draft, target, source)?;
        if path.symlink_metadata().is_ok() && !std::fs::read(&path).is_ok_and(|old| old == imported.text.as_bytes()) {
            return Err(Error::output(format!("{}: this file exists, with other content", path.display()))
                .help("nothing was written; remove it, or import into another folder and compare with `cvc diff`"));
        }
        files.push((path, imported));
    }
    std::fs::create_dir_all(folder).map_err(|cause| Error::cannot_write(folder.display(), cause))?;
    let mut told = HashSet::new();
    for (path, imported) in files {
        AtomicFile::write_whole(&path, imported.text.as_bytes())?;
        output::print(&format!("{}\n", printable(&path.display().to_string())))?;
        tell_losses(&imported, &mut told);
    }
    Ok(())
}

/// A name that stays inside the folder, and differs from those `taken` even where letter case does not count.
fn free_stem(label: &str, taken: &mut HashSet<String>) -> String {
    let safe = |c: char| if c.is_alphanumeric() || c == '-' { c } else { '_' };
    let stem: String = label.chars().map(safe).take(60).collect();
    let mut numbered = (1..).map(|copy| if copy == 1 { stem.clone() } else { format!("{stem}_{copy}") });
    numbered.find(|name| taken.insert(name.to_lowercase())).unwrap_or_default()
}

/// What concerns the whole source is in each of its contracts, and is `told` once.
fn tell_losses(imported: &Imported, told: &mut HashSet<String>) {
    for (lead, losses) in [(NOT_IMPORTED, &imported.not_imported), ("not expressed:", &imported.not_expressed)] {
        for loss in losses.iter().filter(|loss| told.insert((*loss).clone())) {
            tell_loss(lead, loss);
        }
    }
    imported.warnings.iter().for_each(|warning| output::tell(&diagnostic::render(warning)));
}

fn tell_loss(lead: &str, loss: &str) {
    output::tell(&format!("{} {}", paint(DOUBT, lead), printable(loss)));
}
