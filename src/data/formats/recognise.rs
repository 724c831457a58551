//! The format of a file: by its content first, and then by its name.

use super::compression::ZIP_MAGIC;
use super::content::Content;
use super::encoding::utf16_of;
use crate::data::format::Format;
use crate::diagnostics::error::{Error, Result};

/// `chosen` is the format that the user named. It is refused only if the content is plainly something else.
pub fn format_of(content: &Content, chosen: Option<Format>, has_header: bool) -> Result<Format> {
    let refusal = |why: &str| Error::data(format!("{}: {why}", content.name));
    if content.head.is_empty() {
        // Without a header, a text file that has no rows has no bytes.
        if let (false, text @ (Format::Csv | Format::Tsv)) =
            (has_header, chosen.or(Format::named(&content.extension())).unwrap_or(Format::Csv))
        {
            return Ok(text);
        }
        return Err(
            refusal("the file is empty").help("even data without rows has a header; check the job that wrote it")
        );
    }
    if let Some((product, scheme)) = database_file(&content.head) {
        return Err(refusal(&format!("this is a {product} database"))
            .help(format!("name one of its tables instead, and add --remote {scheme}:{}", content.name)));
    }
    let (extension, by_magic, text) = (content.extension(), binary_format(&content.head), head_as_text(content));
    let format = match (chosen.or(by_magic), Format::named(&extension)) {
        (Some(format), _) | (None, Some(format @ (Format::Parquet | Format::Ipc | Format::Avro))) => format,
        // Many programs give the name `.xls` to a text file.
        (None, Some(Format::Excel)) if extension != "xls" => Format::Excel,
        (None, named) if named == Some(Format::Json) || looks_like_json(&text) => Format::Json,
        (None, Some(Format::Tsv)) => Format::Tsv,
        _ if matches!(extension.as_str(), "yaml" | "yml") => {
            return Err(refusal("this is YAML, not data").help("the contract comes first: cvc validate CONTRACT DATA"));
        }
        _ => Format::Csv,
    };
    if matches!(format, Format::Csv | Format::Tsv | Format::Json)
        && let Some(other) = unsupported_format(&content.head, &text).or(by_magic.map(|_| "a binary file"))
    {
        return Err(refusal(&format!("this is {other}, not {}", format.name().to_uppercase()))
            .help("cvc reads Parquet, CSV, TSV, JSON, Arrow IPC, Avro and Excel, plain or with gzip, zstd or zip"));
    }
    Ok(format)
}

/// The name of the database whose file starts so, and the scheme of its address.
fn database_file(head: &[u8]) -> Option<(&'static str, &'static str)> {
    if head.starts_with(b"SQLite format 3\0") {
        Some(("SQLite", "sqlite"))
    } else {
        // A checksum comes first. The version that follows the name has zero bytes, as no text has.
        (head.get(8..12) == Some(b"DUCK") && head.get(19) == Some(&0)).then_some(("DuckDB", "duckdb"))
    }
}

fn binary_format(head: &[u8]) -> Option<Format> {
    match head {
        [b'P', b'A', b'R', b'1', next, ..] if !next.is_ascii_graphic() && !next.is_ascii_whitespace() => {
            Some(Format::Parquet)
        }
        [b'A', b'R', b'R', b'O', b'W', b'1', 0, ..] | [0xff, 0xff, 0xff, 0xff, ..] => Some(Format::Ipc),
        [b'O', b'b', b'j', 1, ..] => Some(Format::Avro),
        [0xd0, 0xcf, 0x11, 0xe0, ..] => Some(Format::Excel),
        _ if head.starts_with(ZIP_MAGIC) => Some(Format::Excel),
        _ => None,
    }
}

fn head_as_text(content: &Content) -> String {
    let encoding = utf16_of(&content.head).unwrap_or(encoding_rs::UTF_8);
    encoding.decode(&content.head).0.trim_start().to_owned()
}

fn looks_like_json(text: &str) -> bool {
    let start: String = text.chars().filter(|c| !c.is_whitespace()).take(3).collect();
    start.starts_with("{\"") || start.starts_with("{}") || start.starts_with("[{") || start == "[]"
}

/// What to call a file that is in no format that cvc reads.
fn unsupported_format(head: &[u8], text: &str) -> Option<&'static str> {
    const MAGIC: &[(&[u8], &str)] = &[
        (b"ORC\n", "an ORC file"),
        (b"BZh91", "a bzip2 file"),
        (b"\xfd7zXZ", "an xz file"),
        (b"%PDF", "a PDF"),
        (b"version https://git-lfs", "a Git LFS pointer"),
    ];
    let text = text.to_lowercase();
    let controls = text.chars().filter(|c| matches!(c, '\0' | '\x02'..='\x08' | '\x0e'..='\x1a')).count();
    if let Some((_, name)) = MAGIC.iter().find(|(magic, _)| head.starts_with(magic)) {
        Some(name)
    } else if ["<!doctype", "<html", "<?xml"].iter().any(|start| text.starts_with(start)) {
        Some("HTML or XML")
    } else if controls > 3 && controls * 25 > text.len() {
        Some("a binary file")
    } else {
        None
    }
}
