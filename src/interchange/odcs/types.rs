//! One type from a property's `logicalType`, `physicalType` and `format`.

use super::java_time;
use crate::contract::diagnostics::{Invalid, choose};
use crate::contract::{ContractDocument, Digits, Type};

/// The key of a column's place, and of its metadata where the name says more than its type.
pub const PHYSICAL_TYPE: &str = "physicalType";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Logical {
    Plain(Type),
    Object,
    Vector,
}

const LOGICAL: [(&str, Logical); 11] = [
    ("string", Logical::Plain(Type::String)),
    ("integer", Logical::Plain(Type::INT64)),
    ("number", Logical::Plain(Type::Number)),
    ("boolean", Logical::Plain(Type::Boolean)),
    ("date", Logical::Plain(Type::Date)),
    ("time", Logical::Plain(Type::Time)),
    ("timestamp", Logical::Plain(Type::Timestamp)),
    ("array", Logical::Plain(Type::List)),
    ("map", Logical::Plain(Type::Map)),
    ("object", Logical::Object),
    ("vector", Logical::Vector),
];

/// Names whose width depends on the database. A `format` overrules them.
const VAGUE: [&str; 4] = ["int", "integer", "int8", "float"];

/// Names that say more than the type they load as, so that a change to one must show in a diff.
const TELLING: [&str; 9] =
    ["int", "int8", "char", "nchar", "timestamptz", "timestamp_tz", "timestamp_ltz", "timestamp_ntz", "timestamp with"];

const DATABASE_NAMES: [(&str, &str); 16] = [
    ("serial", "int32"),
    ("mediumint", "int32"),
    ("bigserial", "int64"),
    ("smallserial", "int16"),
    ("bpchar", "string"),
    ("nvarchar2", "string"),
    ("uuid", "string"),
    ("clob", "string"),
    ("datetime2", "timestamp"),
    ("datetime64", "timestamp"),
    ("smalldatetime", "timestamp"),
    ("datetimeoffset", "timestamp"),
    ("timestamp with local time zone", "timestamp"),
    ("binary_double", "float64"),
    ("binary_float", "float32"),
    ("bignumeric", "decimal"),
];

#[derive(Default)]
pub struct Declared<'a> {
    pub logical: Option<&'a str>,
    pub physical: Option<&'a str>,
    pub format: Option<&'a str>,
    /// It lists properties, or names required ones.
    pub has_fields: bool,
    pub has_items: bool,
    /// The document's servers are of the PostgreSQL family, where `int8` counts bytes.
    pub int8_is_bigint: bool,
}

#[derive(Default)]
pub struct Resolved {
    pub ty: Type,
    /// As in `varchar(20)`.
    pub max_length: Option<u64>,
    /// An integer `format` that is narrower than the stored type, and so bounds the values.
    pub range: Option<(i128, i128)>,
    /// The physical type says something that `ty` does not.
    pub keep_physical: bool,
}

/// The type, its length, and whether those are all that the name says.
fn physical(text: &str, int8_is_bigint: bool) -> Option<(Type, Option<u64>, bool)> {
    let text = text.to_lowercase();
    if text.ends_with("[]") {
        return Some((Type::List, None, false));
    }
    let text = text.replace('[', "(").replace(']', ")");
    let name = text.split(['(', '<']).next()?.trim();
    if name == "int8" && int8_is_bigint {
        return Some((Type::INT64, None, false));
    }
    if let Ok((ty, length)) = Type::parse(&text) {
        let telling = TELLING.contains(&name) || TELLING.contains(&name.trim_end_matches(" time zone"));
        return Some((ty, length, !(telling || ty.is_temporal() && text.contains('('))));
    }
    let known = DATABASE_NAMES.iter().find(|(alias, _)| *alias == name).map_or(name, |(_, known)| known);
    let (ty, length) = Type::parse(&text.replacen(name, known, 1)).or_else(|_| Type::parse(known)).ok()?;
    Some((ty, length, false))
}

/// The type that a `physicalType` names, if cvc knows it.
pub fn stored_type(text: &str) -> Option<Type> {
    physical(text, false).map(|(ty, ..)| ty)
}

/// A column's `physicalType` as its document spells it. The model drops one that says nothing more than its type.
pub fn written_physical_type<'a>(document: &'a ContractDocument, table: &str, path: &str) -> Option<&'a str> {
    let span = document.source_map.span(table, path, PHYSICAL_TYPE);
    let is_stated = span != document.source_map.span(table, path, "");
    let written = document.source.text.get(span.start..span.end).filter(|_| is_stated)?;
    Some(written.trim().trim_matches(['"', '\'']))
}

fn numeric_format(format: &str, logical: Type) -> Result<Type, Invalid> {
    let wide = Type::Decimal(Some(Digits { precision: 38, scale: 0 }));
    let integer = |signed, bits| Type::Integer { signed, bits };
    let formats = [
        ("i8", integer(true, 8)),
        ("i16", integer(true, 16)),
        ("i32", integer(true, 32)),
        ("i64", integer(true, 64)),
        ("i128", wide),
        ("u8", integer(false, 8)),
        ("u16", integer(false, 16)),
        ("u32", integer(false, 32)),
        ("u64", integer(false, 64)),
        ("u128", wide),
        ("f32", Type::Float { bits: 32 }),
        ("f64", Type::FLOAT64),
    ];
    choose("number format", format, if logical == Type::Number { &formats } else { &formats[..10] })
}

/// Before 3.1, `date` was the only temporal type, and the format told the three apart.
fn spelt_by(format: &str) -> Option<Type> {
    let pattern = java_time::to_strftime(format).unwrap_or_else(|_| format.into());
    let has = |fields: &[&str]| fields.iter().any(|field| pattern.contains(field));
    has(&["%H", "%-H", "%I", "%-I"]).then(|| if has(&["%Y", "%y"]) { Type::Timestamp } else { Type::Time })
}

/// The physical type refines the logical one where the two agree. An error comes with the key at fault.
pub fn resolve(declared: &Declared) -> Result<Resolved, (&'static str, Invalid)> {
    let logical = declared.logical.map(|name| choose("logicalType", name, &LOGICAL)).transpose();
    let logical = logical.map_err(|invalid| ("logicalType", invalid))?;
    let stored = declared.physical.and_then(|name| physical(name, declared.int8_is_bigint));
    let stored_type = stored.map(|(ty, ..)| ty);
    let ty = match (logical, stored_type) {
        (None | Some(Logical::Object), _) if declared.has_fields => Type::Struct,
        (None, _) if declared.has_items => Type::List,
        (None, stored) => stored.unwrap_or_default(),
        (Some(Logical::Vector), _) => Type::List,
        (Some(Logical::Object), None) if declared.physical.is_none() => Type::Struct,
        // Importers write `object` for whatever they do not know, such as JSON or a domain type.
        (Some(Logical::Object), stored) => stored.unwrap_or_default(),
        (Some(Logical::Plain(logical)), Some(stored)) if refines(logical, stored) => stored,
        (Some(Logical::Plain(logical)), _) => logical,
    };
    let mut resolved = Resolved { ty, ..Resolved::default() };
    match (logical, declared.format) {
        (Some(Logical::Plain(Type::Date)), Some(format)) if resolved.ty == Type::Date => {
            resolved.ty = spelt_by(format).unwrap_or(Type::Date);
        }
        (_, Some(format)) if resolved.ty.is_numeric() => {
            let family = if logical == Some(Logical::Plain(Type::INT64)) { Type::INT64 } else { Type::Number };
            let width = numeric_format(format, family).map_err(|invalid| ("format", invalid))?;
            let is_vague = declared.physical.is_some_and(|name| VAGUE.contains(&name.to_lowercase().as_str()));
            if stored_type != Some(resolved.ty) || resolved.ty == Type::Number || is_vague {
                resolved.ty = width;
            } else if !width.holds(resolved.ty) {
                resolved.range = width.integer_range();
            }
            if format == "u128" {
                resolved.range = Some((0, 10i128.pow(38) - 1));
            }
        }
        _ => {}
    }
    let agreed = stored.filter(|(ty, ..)| *ty == resolved.ty);
    resolved.max_length = agreed.and_then(|(_, length, _)| length);
    resolved.keep_physical = declared.physical.is_some() && !agreed.is_some_and(|(.., says_no_more)| says_no_more);
    Ok(resolved)
}

fn refines(logical: Type, stored: Type) -> bool {
    match logical {
        Type::String => matches!(stored, Type::Binary | Type::Duration),
        Type::List => stored == Type::Binary,
        Type::Date => stored.is_temporal(),
        Type::Number => stored.is_numeric(),
        Type::INT64 => matches!(stored, Type::Integer { .. } | Type::Decimal(Some(Digits { scale: 0, .. }))),
        _ => false,
    }
}
