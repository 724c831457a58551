//! One type from a property's `logicalType`, `physicalType` and `format`.

use super::java_time;
use super::physical_type::{self, Database, PhysicalType};
use crate::contract::diagnostics::{Invalid, choose};
use crate::contract::{ContractDocument, Digits, TimestampKind, Type};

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

pub struct Declared<'a> {
    pub logical: Option<&'a str>,
    pub physical: Option<&'a str>,
    pub format: Option<&'a str>,
    /// The custom properties in which importers put a decimal's digits.
    pub precision: Option<&'a str>,
    pub scale: Option<&'a str>,
    /// It lists properties, or names required ones.
    pub has_fields: bool,
    pub has_items: bool,
    pub databases: &'a [Database],
}

#[derive(Default)]
pub struct Resolved {
    pub ty: Type,
    /// As in `varchar(20)`.
    pub max_length: Option<u64>,
    /// The bounds of an integer that the physical type or the `format` makes narrower than `ty`.
    pub range: Option<(i128, i128)>,
    pub is_uuid: bool,
    pub timestamp_kind: Option<TimestampKind>,
    /// The physical type says something that `ty` does not.
    pub keep_physical: bool,
    /// What the property says about its type that goes unchecked, and why.
    pub unchecked: Option<Invalid>,
}

/// The type that a `physicalType` names in a document without a database, if cvc knows it.
pub fn stored_type(text: &str) -> Option<Type> {
    physical_type::parse(text, &[]).map(|physical| physical.ty)
}

/// A column's `physicalType` as its document spells it. The model drops one that says nothing more than its type.
pub fn written_physical_type<'a>(document: &'a ContractDocument, table: &str, path: &str) -> Option<&'a str> {
    let span = document.source_map.span(table, path, PHYSICAL_TYPE);
    let is_stated = span != document.source_map.span(table, path, "");
    let written = document.source.text.get(span.start..span.end).filter(|_| is_stated)?;
    // The model has kept a name with quotes inside it, without YAML's escapes.
    let kept = || {
        let column = document.contract.tables.iter().find(|own| own.name == table)?.column(path)?;
        column.metadata.get(PHYSICAL_TYPE)?.as_str()
    };
    let bare = written.trim().trim_matches(['"', '\'']);
    Some(if bare.contains(['"', '\'']) { kept().unwrap_or(bare) } else { bare })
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

/// The physical type refines the logical one where the two agree. An error comes with the key at fault.
pub fn resolve(declared: &Declared) -> Result<Resolved, (&'static str, Invalid)> {
    let logical = declared.logical.map(|name| choose("logicalType", name, &LOGICAL)).transpose();
    let logical = logical.map_err(|invalid| ("logicalType", invalid))?;
    let physical = declared.physical.and_then(|name| physical_type::parse(name, declared.databases));
    let stored = physical.as_ref().map(|physical| physical.ty);
    let is_vague = physical.as_ref().is_some_and(|physical| physical.is_vague);
    let ty = match (logical, stored) {
        (None | Some(Logical::Object), _) if declared.has_fields => Type::Struct,
        (None, _) if declared.has_items => Type::List,
        (None, stored) => stored.unwrap_or_default(),
        (Some(Logical::Vector), _) => Type::List,
        (Some(Logical::Object), None) if declared.physical.is_none() => Type::Struct,
        // Importers write `object` for whatever they do not know, such as JSON or a domain type.
        (Some(Logical::Object), stored) => stored.unwrap_or_default(),
        (Some(Logical::Plain(Type::Date)), _) if is_vague => Type::Date,
        (Some(Logical::Plain(logical)), Some(stored)) if refines(logical, stored) => stored,
        (Some(Logical::Plain(logical)), _) => logical,
    };
    let agreed = physical.as_ref().filter(|physical| physical.ty == ty);
    let mut resolved = Resolved {
        ty,
        max_length: agreed.and_then(|physical| physical.max_length),
        range: agreed.and_then(|physical| physical.range),
        is_uuid: agreed.is_some_and(|physical| physical.is_uuid),
        timestamp_kind: agreed.and_then(|physical| physical.timestamp_kind),
        keep_physical: false,
        unchecked: if logical == Some(Logical::Vector) { None } else { unchecked(declared, physical.as_ref(), ty) },
    };
    if matches!(ty, Type::Number | Type::Decimal(None)) && declared.precision.or(declared.scale).is_some() {
        let digits = format!("decimal({},{})", declared.precision.unwrap_or("38"), declared.scale.unwrap_or("0"));
        match Type::parse(&digits) {
            Ok((decimal, _)) => resolved.ty = decimal,
            Err(invalid) => resolved.unchecked = Some(Invalid::new(format!("cvc has no {digits}"), invalid.help)),
        }
    }
    match (logical, declared.format) {
        (Some(Logical::Plain(Type::Date)), Some(format)) if ty == Type::Date => {
            resolved.ty = java_time::type_spelt_by(format);
        }
        (_, Some(format)) if ty.is_numeric() => {
            let family = if logical == Some(Logical::Plain(Type::INT64)) { Type::INT64 } else { Type::Number };
            let width = numeric_format(format, family).map_err(|invalid| ("format", invalid))?;
            if agreed.is_none() || ty == Type::Number || is_vague {
                (resolved.ty, resolved.range) = (width, None);
            } else if let Some((min, max)) = width.integer_range().filter(|_| !width.holds(ty)) {
                resolved.range = Some(resolved.range.map_or((min, max), |own| (own.0.max(min), own.1.min(max))));
            }
            if format == "u128" {
                resolved.range = Some((0, 10i128.pow(38) - 1));
            }
        }
        _ => {}
    }
    let says_no_more = physical.is_some_and(|physical| physical.ty == resolved.ty && physical.is_plain);
    resolved.keep_physical = declared.physical.is_some() && !says_no_more;
    Ok(resolved)
}

/// Why a property whose type is `ty` is not held to its physical type.
fn unchecked(declared: &Declared, physical: Option<&PhysicalType>, ty: Type) -> Option<Invalid> {
    let name = declared.physical?;
    let Some(physical) = physical else {
        let differs = physical_type::parse(name, &[]).is_some();
        let why = if differs { "means different types to the document's servers" } else { "is not one that cvc knows" };
        let help = "name a built-in type such as varchar(20), or state its limits under `logicalTypeOptions`";
        return Some(Invalid::new(format!("the physical type `{name}` {why}"), help));
    };
    let says_nothing_else = match (ty, physical.ty) {
        (_, Type::Any) | (Type::INT64, Type::Number | Type::Decimal(None)) => true,
        // Databases without booleans keep them as small whole numbers.
        (Type::Boolean, stored) => refines(Type::INT64, stored) || stored == Type::Boolean,
        (Type::Date, Type::Timestamp) => physical.is_vague,
        (ty, stored) => ty == stored,
    };
    let help = "make `logicalType` and `physicalType` agree, or remove one of them";
    (!says_nothing_else).then(|| Invalid::new(format!("the physical type `{name}` holds no {ty}"), help))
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
