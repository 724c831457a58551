//! Nested values in an engine that reads them as `jsonb`, where arrays, composite types and JSON all look alike.

use super::POSTGRES;
use crate::contract::{Type, Zone};

/// JSON has no numbers for these, so they are strings.
pub const NOT_FINITE: &str = "('NaN', 'Infinity', '-Infinity')";

pub fn of_column(column: &str) -> String {
    or_null(&format!("to_jsonb({column})"))
}

/// JSON's null as SQL's.
pub fn or_null(json: &str) -> String {
    format!("nullif({json}, 'null')")
}

pub fn text(json: &str) -> String {
    format!("({json} #>> '{{}}')")
}

/// Whether it is the kind of JSON value that a type is written as, and a time is spelt as in ISO 8601.
pub fn is_of_type(json: &str, ty: Type) -> String {
    let kind = match ty {
        Type::List => "array",
        Type::Struct | Type::Map => "object",
        Type::Boolean => "boolean",
        _ if ty.is_numeric() => "number",
        _ => "string",
    };
    // PostgreSQL would read words such as `today` as a time, and stop the whole query at others.
    let (day, clock) = (
        "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])",
        "([01][0-9]|2[0-3]):[0-5][0-9](:[0-5][0-9]([.][0-9]+)?)?",
    );
    let spelling = match ty {
        Type::Date => day.into(),
        Type::Time => clock.into(),
        Type::Timestamp => format!("{day}([Tt ]{clock} ?([Zz]|[-+][01][0-9](:?[0-5][0-9])?)?)?"),
        _ => return format!("jsonb_typeof({json}) = '{kind}'"),
    };
    format!("(jsonb_typeof({json}) = '{kind}' AND {} ~ '^{spelling}$')", text(json))
}

/// Null for a value of another kind, which fails `dtype` and would otherwise stop the whole query.
pub fn if_of_type(json: &str, ty: Type) -> String {
    format!("CASE WHEN {} THEN {json} END", is_of_type(json, ty))
}

/// The value in the SQL type that stands for `ty`. A map's key is a string, whatever it spells.
pub fn value(json: &str, ty: Type, zone: Zone, is_key: bool) -> String {
    let (text, types) = (text(json), POSTGRES.types());
    let cast = |target: &str| format!("CAST({text} AS {target})");
    let value = match ty {
        Type::List | Type::Struct | Type::Map => return json.into(),
        Type::String | Type::Any => return POSTGRES.exact_text(&text),
        Type::Timestamp => {
            let (instant, clock) = (POSTGRES.utc_of_instant(&text), POSTGRES.utc_of_clock(&text, zone));
            format!("CASE WHEN {text} ~ ':.*[-+Zz]' THEN {instant} ELSE {clock} END")
        }
        Type::Integer { .. } | Type::Decimal(_) | Type::Number => cast(types.any_number),
        Type::Float { .. } => cast(types.float64),
        Type::Boolean => cast(types.boolean),
        Type::Date => cast(types.date),
        Type::Time => cast(types.time),
        Type::Duration => cast(types.duration),
        Type::Binary => cast(types.binary),
    };
    match ty {
        _ if is_key => value,
        Type::Float { .. } | Type::Number => {
            format!("CASE WHEN {} OR {text} IN {NOT_FINITE} THEN {value} END", is_of_type(json, ty))
        }
        _ => format!("CASE WHEN {} THEN {value} END", is_of_type(json, ty)),
    }
}
