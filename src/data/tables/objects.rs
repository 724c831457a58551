//! Inputs behind a URL: a file on a web server, or an object, a prefix, a glob or a table in a bucket.

use std::io;
use std::sync::Arc;

use object_store::ObjectMeta;

use super::inputs::{DataInput, Inputs};
use super::table_format::{TableFormat, is_iceberg_metadata};
use crate::data::storage::blob::Input;
use crate::data::storage::names::WILDCARDS;
use crate::data::storage::remote::{self, Bucket, Matches, Remote, RemoteOptions};
use crate::data::storage::store::Store;
use crate::diagnostics::error::{Error, Result};

impl Inputs {
    /// A URL may hold a token, so only the objects' own names are shown.
    pub(super) fn add_url(&mut self, url: &str, options: &RemoteOptions) -> Result<()> {
        let inputs = match remote::connect(url, options)? {
            Remote::WebFile(input) => vec![input],
            Remote::Objects { bucket, key } => self.find_objects(bucket, &key)?,
        };
        // URLs that differ only in their query are different objects with the same name.
        let query = url.split_once('?').map_or("", |(_, query)| query);
        for input in inputs {
            if self.seen.insert(format!("{}?{query}", input.name).into()) {
                self.files.push(DataInput::new(input, url));
            }
        }
        Ok(())
    }

    /// Returns plain files. A lakehouse table is added here instead.
    fn find_objects(&mut self, bucket: Arc<Bucket>, key: &str) -> Result<Vec<Input>> {
        // A key that exists is never a glob or a prefix.
        let as_object = match bucket.object(key)? {
            Ok(_) if is_iceberg_metadata(key) => {
                return self.add_lakehouse(TableFormat::Iceberg, Store::Bucket(bucket), key).map(|()| Vec::new());
            }
            Ok(object) => {
                refuse_tables_above(&bucket, key, std::slice::from_ref(&object))?;
                return Ok(vec![bucket.input(object)]);
            }
            Err(cause) => cause,
        };
        let folder = if key.is_empty() { String::new() } else { format!("{}/", key.trim_end_matches('/')) };
        if !key.contains(WILDCARDS)
            && let Some(format) = table_format_of(&bucket, &folder)?
        {
            return self.add_lakehouse(format, Store::Bucket(bucket), &folder).map(|()| Vec::new());
        }
        let Matches { objects, prefix, listed } = bucket.search(key, &as_object)?;
        refuse_tables_among(&bucket, &listed, &objects)?;
        refuse_tables_above(&bucket, prefix.trim_end_matches('/'), &objects)?;
        let inputs = objects.into_iter().map(|object| bucket.input(object));
        let inputs: Vec<Input> =
            inputs.filter(|input| self.is_data(&input.name) && !self.is_empty_part(input)).collect();
        if inputs.is_empty() {
            return Err(Error::storage(format!("{}: no object under this prefix is data", bucket.url(key))));
        }
        Ok(inputs)
    }
}

/// The format of the lakehouse table whose top is `folder`, as far as the credentials may list it.
fn table_format_of(bucket: &Bucket, folder: &str) -> Result<Option<TableFormat>> {
    for format in TableFormat::ALL {
        let is_in_log =
            |object: &ObjectMeta| TableFormat::of_log_file(object.location.as_ref()) == Some((folder, format));
        match bucket.list(&format!("{folder}{}/", format.log_folder()), is_in_log) {
            Ok(listed) if listed.iter().any(is_in_log) => return Ok(Some(format)),
            Err(cause) if cause.kind() != io::ErrorKind::PermissionDenied => {
                return Err(bucket.cannot_read(folder.trim_end_matches('/'), &cause));
            }
            _ => {}
        }
    }
    Ok(None)
}

/// Refuses `wanted` if the listing shows that some of them belong to a table.
fn refuse_tables_among(bucket: &Bucket, listed: &[ObjectMeta], wanted: &[ObjectMeta]) -> Result<()> {
    let mut tables: Vec<_> =
        listed.iter().filter_map(|object| TableFormat::of_log_file(object.location.as_ref())).collect();
    tables.dedup();
    let holds_data = |top: &str| wanted.iter().any(|object| object.location.as_ref().starts_with(top));
    match tables.into_iter().find(|(top, _)| holds_data(top)) {
        Some((top, format)) => Err(format.refusal(bucket.url(top))),
        None => Ok(()),
    }
}

/// Refuses `wanted` if a folder above `key` is the top of a table.
fn refuse_tables_above(bucket: &Bucket, key: &str, wanted: &[ObjectMeta]) -> Result<()> {
    if !wanted.iter().any(|object| matches!(object.location.extension(), Some("parquet" | "avro"))) {
        return Ok(());
    }
    for folder in key.match_indices('/').map(|(slash, _)| &key[..=slash]).chain([""]) {
        if let Some(format) = table_format_of(bucket, folder)? {
            return Err(format.refusal(bucket.url(folder)));
        }
    }
    Ok(())
}
