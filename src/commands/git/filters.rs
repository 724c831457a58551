//! Files that git stores through a clean filter, as git-crypt and LFS do. Their blobs are not their text.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::process::{self, path_of};
use super::repository::Repository;
use crate::diagnostics::error::Result;
use crate::interchange::recognise::is_contract;

impl Repository {
    /// Those of `paths` that have a `filter` attribute.
    pub fn filtered<'a>(&self, paths: impl IntoIterator<Item = &'a Path>) -> Result<BTreeSet<PathBuf>> {
        let paths: BTreeSet<&Path> = paths.into_iter().collect();
        if paths.is_empty() || !self.has_filter_drivers {
            return Ok(BTreeSet::new());
        }
        let names = paths.iter().map(|path| path.as_os_str().as_encoded_bytes());
        let request: Vec<u8> = names.flat_map(|name| name.iter().chain(b"\0")).copied().collect();
        let answer = process::converse(&self.top, &["check-attr", "--stdin", "-z", "filter"], &request, |output| {
            let mut answer = Vec::new();
            output.read_to_end(&mut answer).map(|_| answer)
        })?;
        // Each record is a path, the attribute's name and its value.
        let fields: Vec<&[u8]> = answer.split(|&byte| byte == 0).collect();
        let records = fields.chunks_exact(3).filter(|record| !matches!(record[2], b"unspecified" | b"unset"));
        Ok(records.map(|record| path_of(record[0])).collect())
    }

    /// What a checkout would make of the blob `object`, whose content is `stored`.
    pub(super) fn smudge(&self, object: &[u8], path: &Path, stored: Vec<u8>) -> Vec<u8> {
        let mut path_flag = OsString::from("--path=");
        path_flag.push(path);
        let args = ["cat-file".into(), "--filters".into(), path_flag, path_of(object).into_os_string()];
        // A blob from before the filter was set up is plain text, which the filter refuses or garbles.
        match process::run(&self.top, &args) {
            Ok(text) if is_contract("", &text) || !is_contract("", &stored) => text,
            _ => stored,
        }
    }
}
