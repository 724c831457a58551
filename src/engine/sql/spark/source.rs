//! A table or a path, opened so that Spark skips no file and turns no bad cell into a null.

use spark_connect::{DataFrame, DataType, StructField};

use super::cluster::Cluster;
use crate::data::tables::table_format::{DELTA_LOG, TableFormat};
use crate::diagnostics::error::{Error, Result};
use crate::engine::sql::connection::Answer;
use crate::interchange::sql::SPARK;

/// Formats whose columns have a stored type, with their extensions.
const TYPED: [(&str, &[&str]); 5] =
    [("parquet", &["parquet", "pq", "parq"]), ("orc", &["orc"]), ("avro", &["avro"]), ("delta", &[]), ("iceberg", &[])];
const TEXT: [&str; 7] = ["csv", "tsv", "json", "jsonl", "ndjson", "txt", "xml"];
/// How a query plan shows that it parses text.
const TEXT_SCANS: [&str; 9] = [
    "filescan csv",
    "filescan json",
    "filescan xml",
    "batchscan csv",
    "batchscan json",
    "lazysimpleserde",
    "opencsvserde",
    "jsonserde",
    "regexserde",
];

pub struct Opened {
    /// For reports, so it holds no credential.
    pub name: String,
    pub format: &'static str,
    pub frame: DataFrame,
    pub fields: Vec<StructField>,
    /// The columns that come from `key=value` folders. They are text.
    pub partitions: Vec<String>,
}

/// The password and the query of a URL.
pub fn secrets_in(source: &str) -> impl Iterator<Item = &str> {
    let rest = source.split_once("://").map(|(_, rest)| rest);
    let user = rest
        .and_then(|rest| rest.rsplit_once('@'))
        .map(|(user, _)| user)
        .filter(|user| user.split('/').next().is_some_and(|head| head.contains(':')));
    user.into_iter()
        .chain(rest.and_then(|rest| rest.split_once('?')).map(|(_, query)| query).filter(|query| query.contains('=')))
}

fn extension(path: &str) -> String {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let bare = [".gz", ".zst", ".bz2"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(&name);
    bare.rsplit_once('.').map_or("", |(_, extension)| extension).to_owned()
}

fn typed_format(word: &str) -> Option<&'static str> {
    TYPED.iter().find(|(name, extensions)| *name == word || extensions.contains(&word)).map(|(name, _)| *name)
}

fn is_file_name(path: &str) -> bool {
    let extension = extension(path);
    TEXT.contains(&extension.as_str()) || TYPED.iter().any(|(_, extensions)| extensions.contains(&extension.as_str()))
}

pub fn open(cluster: &Cluster, source: &str, format: Option<&str>) -> Result<Opened> {
    let name = secrets_in(source).fold(source.to_owned(), |name, secret| name.replace(secret, "***"));
    let opener = Opener { cluster, name: &name };
    let is_path = !source.ends_with('`') && (source.contains('/') || format.is_some() || is_file_name(source));
    let (format, frame, files) =
        if is_path { opener.path(source, format)? } else { ("table", opener.table(source)?, Vec::new()) };
    let asked = frame.clone();
    let DataType::Struct { fields } = opener.expect(cluster.ask(move |_| asked.schema())?)? else {
        return Err(Error::engine(format!("{name}: Spark gave no schema for it")));
    };
    let is_partition = |field: &&StructField| {
        matches!(field.data_type, DataType::String { .. })
            && files.first().is_some_and(|file| file.contains(&format!("/{}=", field.name)))
    };
    let partitions = fields.iter().filter(is_partition).map(|field| field.name.clone()).collect();
    Ok(Opened { name, format, frame, fields, partitions })
}

struct Opener<'a> {
    cluster: &'a Cluster,
    name: &'a str,
}

impl Opener<'_> {
    fn expect<T>(&self, answer: Answer<T>) -> Result<T> {
        answer.map_err(|refusal| self.unreadable(&refusal.message))
    }

    fn unreadable(&self, cause: &str) -> Error {
        Error::engine(format!("{}: Spark cannot read it: {cause}", self.name))
            .help("name a table, or a path that the cluster can see; a path has a `/` or an extension in it")
    }

    fn text_refused(&self) -> Error {
        Error::engine(format!("{}: this is text, and Spark would turn its bad cells into nulls", self.name))
            .help("check CSV and JSON without `--engine spark`; cvc streams them, from s3:// too")
    }

    fn table(&self, name: &str) -> Result<DataFrame> {
        let relation = SPARK.relation(name).map_err(|problem| self.unreadable(&problem))?;
        let frame = self.cluster.session().read().table(&relation);
        let asked = frame.clone();
        self.expect(self.cluster.ask(move |_| asked.schema())?)?;
        let plan = self.expect(self.cluster.rows(format!("EXPLAIN SELECT * FROM {relation}"))?)?.concat();
        let plan = plan.into_iter().flatten().collect::<String>().to_lowercase();
        if TEXT_SCANS.iter().any(|scan| plan.contains(scan)) { Err(self.text_refused()) } else { Ok(frame) }
    }

    /// Every file at or under a path, at any depth.
    fn files(&self, path: String) -> Result<Answer<Vec<String>>> {
        self.cluster.ask(move |session| {
            session.read().format("binaryFile").option("recursiveFileLookup", "true").load(Some(&path)).input_files()
        })
    }

    fn path(&self, source: &str, chosen: Option<&str>) -> Result<(&'static str, DataFrame, Vec<String>)> {
        // The server would look for a relative path in its own working directory.
        let absolute = std::path::absolute(source).ok().filter(|_| !source.contains(":/"));
        let path = absolute.map_or(source.to_owned(), |path| path.to_string_lossy().into_owned());
        let files = self.expect(self.files(path.clone())?)?;
        let table_format = self.table_format(&path, &files)?;
        let by_extension = files
            .iter()
            .map(|file| extension(file))
            .find(|word| TEXT.contains(&word.as_str()) || typed_format(word).is_some());
        let word = table_format
            .map(str::to_owned)
            .or(chosen.map(str::to_lowercase))
            .or(by_extension)
            .unwrap_or("parquet".into());
        let Some(format) = typed_format(&word) else {
            return Err(match TEXT.contains(&word.as_str()) {
                true => self.text_refused(),
                false => Error::engine(format!("{}: Spark does not read {word}", self.name))
                    .help("check it without `--engine spark`"),
            });
        };
        let load = |recursive: bool| {
            // Without `mergeSchema`, one file's columns stand for those of all.
            let reader = self.cluster.session().read().format(format).option("mergeSchema", "true");
            if recursive { reader.option("recursiveFileLookup", "true") } else { reader }.load(Some(&path))
        };
        if table_format.is_some() {
            return Ok((format, load(false), Vec::new()));
        }
        // Spark goes down into `key=value` folders or, when told to, into all others, but never into both kinds.
        let is_partitioned = files
            .iter()
            .any(|file| file.rsplit('/').skip(1).any(|folder| folder.contains('=') && !path.contains(folder)));
        let frame = load(!is_partitioned);
        let asked = frame.clone();
        let read = self.expect(self.cluster.ask(move |_| asked.input_files())?)?;
        if read.len() < files.len() {
            let message = format!("{}: Spark would read only {} of its {} files", self.name, read.len(), files.len());
            return Err(Error::engine(message).help("keep every file in the same depth of `key=value` folders"));
        }
        Ok((format, frame, if is_partitioned { files } else { Vec::new() }))
    }

    /// Read as plain Parquet, a Delta or Iceberg table would show its deleted rows.
    fn table_format(&self, path: &str, files: &[String]) -> Result<Option<&'static str>> {
        if files.iter().any(|file| matches!(TableFormat::of_log_file(file), Some((_, TableFormat::Iceberg)))) {
            return Ok(Some("iceberg"));
        }
        let parts: Vec<&str> = path.trim_end_matches('/').split('/').collect();
        let root = parts
            .iter()
            .rposition(|part| !part.contains(['=', '*', '?', '[', '{']) && !is_file_name(part))
            .map_or(0, |last| last + 1);
        match self.files(format!("{}/{DELTA_LOG}", parts[..root].join("/")))? {
            Err(_) => Ok(None),
            Ok(_) if root == parts.len() => Ok(Some("delta")),
            Ok(_) => Err(Error::engine(format!(
                "{}: this is part of a Delta table, whose Parquet files also hold deleted rows",
                self.name
            ))
            .help("name the table, or its top folder")),
        }
    }
}
