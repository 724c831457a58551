//! A contract named on the command line: a path, or `REF:path`.

use std::path::Path;

use super::process::{self, resolve};
use crate::contract::ContractDocument;
use crate::diagnostics::error::{Error, Result};
use crate::interchange::load;

/// A file of that name wins over a revision, so a path with a colon in it still works.
pub fn load_argument(argument: &Path) -> Result<ContractDocument> {
    match argument.to_str().and_then(split).filter(|_| !argument.exists() && !argument.is_absolute()) {
        Some((revision, path)) => {
            let name = argument.display().to_string();
            let bytes = read(revision, path)
                .map_err(|error| Error { message: format!("{name}: {}", error.message), ..error })?;
            load::load_bytes(&name, &bytes)
        }
        None => load::load(argument),
    }
}

/// At the first colon outside braces, since `main@{10:30}` is a revision. An empty revision is the index.
fn split(argument: &str) -> Option<(&str, &str)> {
    let mut depth = 0;
    let colon = argument.find(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ':' && depth == 0
    })?;
    Some((&argument[..colon], &argument[colon + 1..])).filter(|(_, path)| !path.is_empty() && !path.starts_with('/'))
}

fn read(revision: &str, path: &str) -> Result<Vec<u8>> {
    let here = Path::new(".");
    let outside = |error: Error| error.help("no file has that name, and `REF:path` works only inside a git repository");
    if !revision.is_empty() && resolve(here, &format!("{revision}^{{tree}}")).map_err(outside)?.is_none() {
        return Err(process::unknown_ref(here, revision));
    }
    // From the top of the repository, as git has it, or else from the working directory.
    for prefix in ["", "./"] {
        if let Some(id) = resolve(here, &format!("{revision}:{prefix}{path}"))? {
            return Ok(process::blobs(here, &[&id])?.concat());
        }
    }
    let place = if revision.is_empty() { "the index".into() } else { format!("`{revision}`") };
    Err(Error::git(format!("there is no such file in {place}"))
        .help("check the path, which starts at the top of the repository; `cvc check` follows a file that has moved"))
}
