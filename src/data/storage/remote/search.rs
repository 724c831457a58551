//! From an `s3://` URL to objects: one key, everything under a prefix, or what a glob matches.

use std::io;
use std::sync::Arc;

use glob::{MatchOptions, Pattern};
use object_store::ObjectMeta;
use object_store::path::Path;

use super::RemoteOptions;
use super::s3::Bucket;
use crate::data::storage::blob::Input;
use crate::data::tables::inputs::is_bookkeeping;
use crate::data::tables::table_format::{DELTA_LOG, ICEBERG_LOG, TableFormat};
use crate::diagnostics::error::{Error, Result};

/// `location` is what follows `s3://`.
pub fn expand(location: &str, options: &RemoteOptions) -> Result<Vec<Input>> {
    let (name, key) = location.split_once('/').unwrap_or((location, ""));
    let is_signed = key.split_once('?').is_some_and(|(_, query)| query.to_lowercase().contains("signature="));
    if is_signed || name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    {
        return Err(Error::storage("an input is not of the form s3://BUCKET/KEY")
            .help("keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server's address in --s3-endpoint"));
    }
    let search = Search { bucket: Bucket::new(name, options)?, name, key };
    let mut objects = search.objects()?;
    objects.sort_by(|left, right| left.location.parts().cmp(right.location.parts()));
    let input =
        |meta: ObjectMeta| Input { name: search.url(meta.location.as_ref()), blob: Arc::new(search.bucket.blob(meta)) };
    Ok(objects.into_iter().map(input).collect())
}

struct Search<'a> {
    bucket: Arc<Bucket>,
    name: &'a str,
    key: &'a str,
}

impl Search<'_> {
    fn url(&self, key: &str) -> String {
        format!("s3://{}/{key}", self.name)
    }

    fn refused(&self, why: &str) -> Error {
        Error::storage(format!("{}: {why}", self.url(self.key)))
    }

    fn failed(&self, cause: &io::Error) -> Error {
        self.refused(&format!("cannot read: {cause}")).help(self.bucket.advice(cause))
    }

    fn objects(&self) -> Result<Vec<ObjectMeta>> {
        let path = Path::parse(self.key)
            .map_err(|_| self.refused("a key cannot have an empty part, `.`, `..` or a control character"))?;
        let key = path.as_ref();
        // A key that exists is never a glob or a prefix. Some servers show a folder as an object of no bytes.
        let exact = match (!key.is_empty() && !self.key.ends_with('/')).then(|| self.bucket.find(&path)) {
            Some(Ok(object)) if !is_folder_marker(&object) => {
                self.refuse_tables_around(key, std::slice::from_ref(&object))?;
                return Ok(vec![object]);
            }
            Some(Err(cause)) if cause.kind() == io::ErrorKind::TimedOut => return Err(self.failed(&cause)),
            other => other.and_then(io::Result::err),
        };
        let (prefix, pattern) = match key.find(['*', '?', '[']) {
            Some(first) => {
                let invalid = |cause: glob::PatternError| {
                    self.refused(&format!("no such object, and not a valid glob: {}", cause.msg))
                };
                (key[..first].to_owned(), Some(Pattern::new(key).map_err(invalid)?))
            }
            None if key.is_empty() => (String::new(), None),
            None => (format!("{key}/"), None),
        };
        let listed = self.bucket.list(&prefix, true).map_err(|cause| self.failed(&cause))?;
        let is_wanted = |object: &&ObjectMeta| {
            let found = object.location.as_ref();
            let below = found.get(prefix.rfind('/').map_or(0, |slash| slash + 1)..).unwrap_or_default();
            !is_folder_marker(object)
                && below.split('/').all(|name| !is_bookkeeping(name) || self.asks_for(name, pattern.is_some()))
                && pattern.as_ref().is_none_or(|pattern| matches_or_is_below(pattern, found))
        };
        let objects: Vec<ObjectMeta> = listed.iter().filter(is_wanted).cloned().collect();
        self.refuse_tables_among(&listed, &objects)?;
        self.refuse_tables_around(&prefix, &objects)?;
        match exact {
            _ if !objects.is_empty() => Ok(objects),
            Some(cause) if cause.kind() == io::ErrorKind::PermissionDenied => Err(self.failed(&cause)),
            _ => Err(self
                .refused("no object matches")
                .help("check the key; under a prefix, names that start with `_` or `.` are left out")),
        }
    }

    /// As in a shell, a glob finds a hidden name only by starting as it does.
    fn asks_for(&self, name: &str, is_glob: bool) -> bool {
        is_glob && self.key.split('/').any(|part| part.as_bytes().first() == name.as_bytes().first())
    }

    fn refuse_tables_among(&self, listed: &[ObjectMeta], wanted: &[ObjectMeta]) -> Result<()> {
        let mut tables: Vec<_> =
            listed.iter().filter_map(|object| TableFormat::of_log_file(object.location.as_ref())).collect();
        tables.dedup();
        let holds_data =
            |(root, _): &(&str, TableFormat)| wanted.iter().any(|object| object.location.as_ref().starts_with(root));
        tables.into_iter().find(holds_data).map_or(Ok(()), |(root, format)| Err(format.refusal(self.url(root))))
    }

    /// Looks in the folders above `prefix`, as far as the credentials may list them.
    fn refuse_tables_around(&self, prefix: &str, wanted: &[ObjectMeta]) -> Result<()> {
        if !wanted.iter().any(|object| object.location.extension() == Some("parquet")) {
            return Ok(());
        }
        let folders = prefix.match_indices('/').map(|(slash, _)| &prefix[..=slash]).chain([""]);
        for log in folders.flat_map(|folder| [DELTA_LOG, ICEBERG_LOG].map(|log| format!("{folder}{log}/"))) {
            match self.bucket.list(&log, false) {
                Ok(listed) => self.refuse_tables_among(&listed, wanted)?,
                Err(cause) if cause.kind() == io::ErrorKind::TimedOut => return Err(self.failed(&cause)),
                Err(_) => {}
            }
        }
        Ok(())
    }
}

/// Consoles and Hadoop make an empty object to stand for a folder.
fn is_folder_marker(object: &ObjectMeta) -> bool {
    let name = object.location.filename().unwrap_or_default();
    object.size == 0 && (!name.contains('.') || name.contains('=') || name.ends_with("_$folder$"))
}

/// A glob that matches a folder takes in everything under it.
fn matches_or_is_below(pattern: &Pattern, key: &str) -> bool {
    let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
    key.match_indices('/').map(|(slash, _)| &key[..slash]).chain([key]).any(|path| pattern.matches_with(path, options))
}
