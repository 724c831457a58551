//! Java's date patterns, which ODCS uses, to and from strftime.

use crate::contract::Type;
use crate::diagnostics::text::squash;

/// Where two rows share a strftime field, the first is the one that is written back.
const FIELDS: &[(&str, &str)] = &[
    ("yyyy", "%Y"),
    ("uuuu", "%Y"),
    ("y", "%Y"),
    ("yy", "%2y"),
    ("uu", "%2y"),
    ("MMMM", "%B"),
    ("MMM", "%b"),
    ("MM", "%m"),
    ("M", "%-m"),
    ("dd", "%d"),
    ("d", "%-d"),
    ("DDD", "%j"),
    ("EEEE", "%A"),
    ("EEE", "%a"),
    ("E", "%a"),
    ("HH", "%H"),
    ("H", "%-H"),
    ("hh", "%I"),
    ("h", "%-I"),
    ("mm", "%M"),
    ("m", "%-M"),
    ("ss", "%S"),
    ("s", "%-S"),
    ("a", "%p"),
    ("SSS", "%3f"),
    ("SSSSSS", "%6f"),
    ("SSSSSSSSS", "%9f"),
    ("XXX", "%:z"),
    ("xxx", "%:z"),
    ("ZZZZZ", "%:z"),
    ("Z", "%z"),
    ("ZZ", "%z"),
    ("ZZZ", "%z"),
    ("X", "%z"),
    ("XX", "%z"),
    ("xx", "%z"),
];

/// Whether `format` is a name for ISO 8601, which is read without a pattern.
pub fn names_iso_8601(format: &str) -> bool {
    ["date", "datetime", "time", "iso8601", "rfc3339"].contains(&squash(format).as_str())
}

/// Before 3.1, `date` was the only temporal type, and its format told the three apart, even one that cvc cannot read.
pub fn type_spelt_by(format: &str) -> Type {
    let fields: String = format.split('\'').step_by(2).collect();
    let (has_time, has_date) = match squash(format).as_str() {
        "datetime" => (true, true),
        "time" => (true, false),
        word if word.starts_with("epoch") => (true, true),
        _ if format.contains('%') => (fields.contains(['H', 'I', 'T']), fields.contains(['Y', 'y', 'F'])),
        _ => (fields.contains(['H', 'h', 'k', 'K']), fields.contains(['y', 'Y', 'u'])),
    };
    match (has_time, has_date) {
        (true, true) => Type::Timestamp,
        (true, false) => Type::Time,
        (false, _) => Type::Date,
    }
}

/// The strftime pattern, or the part of `java` that has no counterpart.
pub fn to_strftime(java: &str) -> Result<String, String> {
    let (mut out, mut rest) = (String::new(), java);
    while let Some(first) = rest.chars().next() {
        let mut taken = first.len_utf8();
        let optional_fraction =
            rest.strip_prefix("[.S").and_then(|rest| rest.trim_start_matches('S').strip_prefix(']'));
        match first {
            '\'' => {
                let (literal, _) = rest[1..].split_once('\'').ok_or("'")?;
                out += &if literal.is_empty() { "'".into() } else { literal.replace('%', "%%") };
                taken = literal.len() + 2;
            }
            // Java wants it quoted, but the standard's own example is `yyyy-MM-ddTHH:mm:ssZ`.
            'T' => out.push('T'),
            'A'..='Z' | 'a'..='z' => {
                taken = rest.len() - rest.trim_start_matches(first).len();
                match FIELDS.iter().find(|(letters, _)| *letters == &rest[..taken]) {
                    Some((_, field)) => out += field,
                    None if first == 'S' && out.ends_with('.') => out += "%f",
                    None => return Err(rest[..taken].into()),
                }
            }
            '[' | ']' | '{' | '}' | '#' => {
                taken = rest.len() - optional_fraction.ok_or(first)?.len();
                out += "%.f";
            }
            '%' => out += "%%",
            _ => out.push(first),
        }
        rest = &rest[taken..];
    }
    Ok(out)
}

/// The Java pattern that [`to_strftime`] turns back into exactly `strftime`, if there is one.
pub fn from_strftime(strftime: &str) -> Option<String> {
    if !strftime.contains('%') {
        return None;
    }
    let (mut out, mut rest) = (String::new(), strftime);
    while let Some(first) = rest.chars().next() {
        let taken = if let Some((letters, field)) = FIELDS.iter().find(|(_, field)| rest.starts_with(field)) {
            out += letters;
            field.len()
        } else if first.is_ascii_alphabetic() {
            let length = rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len());
            out += &format!("'{}'", &rest[..length]);
            length
        } else {
            out.push(first);
            first.len_utf8()
        };
        rest = &rest[taken..];
    }
    to_strftime(&out).is_ok_and(|back| back == strftime).then_some(out)
}
