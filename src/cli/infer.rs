//! `cvc infer`.

use std::path::PathBuf;

use super::reading::ReadArgs;
use crate::diagnostics::error::{Error, Result};

const EXAMPLES: &str = "\
Examples:
  cvc infer orders.csv > orders.yaml
  cvc infer 'exports/*.parquet' --name orders
  cvc infer sales.orders --remote postgresql://reader@db/shop
  cvc infer report.xlsx --sheet Sales --skip-rows 2";

/// Print a starter contract that the data passes
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("coerce", |flag| flag.hide(true)))]
pub struct Args {
    /// Files, folders, globs or URLs of one dataset; - is standard input
    #[arg(required = true, value_name = "DATA")]
    data: Vec<PathBuf>,
    /// The dataset's name [default: that of the first file or folder]
    #[arg(long, value_name = "NAME")]
    name: Option<String>,
    #[command(flatten)]
    reading: ReadArgs,
}

#[cfg(feature = "data")]
pub fn run(args: Args) -> Result<bool> {
    use super::output;
    use crate::report::style::{DOUBT, paint};

    let options = args.reading.options()?;
    if options.coerce {
        return Err(Error::usage("--coerce is not for `cvc infer`, which declares the stored types").help("remove it"));
    }
    let inputs = args.reading.gather(&args.data)?;
    let name = args.name.as_deref().map(str::trim).filter(|name| !name.is_empty());
    let table = args.reading.database.remote.as_ref().and(super::database::table_named(&args.data[0]));
    let name = name.or(table.and_then(|table| table.trim_end_matches(['"', '`']).rsplit(['.', '"', '`']).next()));
    let draft =
        crate::commands::infer::infer(&inputs, &name.map_or_else(|| name_of(&args.data[0]), Into::into), &options)?;
    output::print(&draft.text)?;
    for warning in &draft.warnings {
        output::tell(&format!("{} {}", paint(DOUBT, "warning:"), crate::diagnostics::text::printable(warning)));
    }
    Ok(true)
}

/// The last part of the path that is neither a glob nor a partition, without its extensions or a URL's query.
#[cfg(feature = "data")]
fn name_of(source: &std::path::Path) -> String {
    let text = source.to_string_lossy();
    let path = if crate::data::storage::remote::is_url(&text) {
        text.split(['?', '#']).next().unwrap_or_default()
    } else {
        &text
    };
    let parts = path.rsplit(std::path::is_separator).filter(|part| !part.contains(['=', '@']));
    let mut stems =
        parts.filter_map(|part| Some(part.split(['.', '*', '?', '[']).next()?.trim_matches(['-', '_', ' '])));
    stems.find(|stem| !stem.is_empty()).unwrap_or("dataset").into()
}

#[cfg(not(feature = "data"))]
pub fn run(_: Args) -> Result<bool> {
    Err(Error::needs_feature("`cvc infer`", "data"))
}
