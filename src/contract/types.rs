//! Column types, their spellings and their families.

use std::fmt;

use super::diagnostics::Invalid;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Type {
    /// No type is stated, so any value will do.
    #[default]
    Any,
    String,
    Boolean,
    Integer {
        signed: bool,
        bits: u8,
    },
    Float {
        bits: u8,
    },
    /// Without digits, any decimal.
    Decimal(Option<Digits>),
    /// Any integer, float or decimal.
    Number,
    Date,
    Time,
    Timestamp,
    Duration,
    Binary,
    List,
    Struct,
    Map,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Digits {
    pub precision: u8,
    pub scale: u8,
}

const fn signed(bits: u8) -> Type {
    Type::Integer { signed: true, bits }
}

const fn unsigned(bits: u8) -> Type {
    Type::Integer { signed: false, bits }
}

/// Each type with its spellings, the canonical one first.
pub const SPELLINGS: &[(Type, &[&str])] = &[
    (
        Type::String,
        &[
            "string",
            "text",
            "varchar",
            "char",
            "character",
            "character varying",
            "nvarchar",
            "nchar",
            "varchar2",
            "str",
            "utf8",
        ],
    ),
    (Type::Boolean, &["boolean", "bool"]),
    (signed(8), &["int8", "tinyint"]),
    (signed(16), &["int16", "smallint", "short", "int2"]),
    (signed(32), &["int32", "int4"]),
    (signed(64), &["int64", "integer", "int", "bigint", "long"]),
    (unsigned(8), &["uint8", "utinyint"]),
    (unsigned(16), &["uint16", "usmallint"]),
    (unsigned(32), &["uint32", "uinteger"]),
    (unsigned(64), &["uint64", "ubigint"]),
    (Type::Float { bits: 32 }, &["float32", "real", "float4"]),
    (Type::Float { bits: 64 }, &["float64", "float", "double", "double precision", "float8"]),
    (Type::Decimal(None), &["decimal", "numeric", "dec"]),
    (Type::Number, &["number"]),
    (Type::Date, &["date"]),
    (Type::Time, &["time", "time without time zone"]),
    (
        Type::Timestamp,
        &[
            "timestamp",
            "datetime",
            "timestamptz",
            "timestamp_tz",
            "timestamp_ntz",
            "timestamp_ltz",
            "timestamp with time zone",
            "timestamp without time zone",
        ],
    ),
    (Type::Duration, &["duration", "interval"]),
    (Type::Binary, &["binary", "bytes", "blob", "bytea", "varbinary"]),
    (Type::List, &["list", "array"]),
    (Type::Struct, &["struct", "object", "record"]),
    (Type::Map, &["map"]),
    (Type::Any, &["any"]),
];

impl Type {
    pub const INT64: Type = signed(64);
    pub const FLOAT64: Type = Type::Float { bits: 64 };

    /// The type, and the longest length that it implies, as `varchar(20)` does.
    pub fn parse(text: &str) -> Result<(Type, Option<u64>), Invalid> {
        let lower = text.to_lowercase();
        let (name, arguments) = match lower.split_once('(').and_then(|(head, rest)| Some((head, rest.split_once(')')?)))
        {
            Some((head, (arguments, tail))) => (format!("{head} {tail}"), Some(arguments)),
            None => (lower.clone(), None),
        };
        let name = name.split_whitespace().collect::<Vec<_>>().join(" ");
        let Some(&(base, _)) = SPELLINGS.iter().find(|(_, names)| names.contains(&name.as_str())) else {
            return Err(unknown_type(text));
        };
        let Some(arguments) = arguments else { return Ok((base, None)) };
        let numbers: Option<Vec<u64>> = arguments.split(',').map(|number| number.trim().parse().ok()).collect();
        match (base, numbers.as_deref()) {
            (Type::Decimal(_) | Type::Number, Some(&[precision])) => Ok((decimal(precision, 0)?, None)),
            (Type::Decimal(_) | Type::Number, Some(&[precision, scale])) => Ok((decimal(precision, scale)?, None)),
            (Type::String | Type::Binary, Some(&[length])) => Ok((base, Some(length))),
            (Type::String | Type::Binary, None) if arguments.trim() == "max" => Ok((base, None)),
            (Type::Timestamp | Type::Time, Some(&[0..=9])) => Ok((base, None)),
            _ => Err(Invalid::new(
                format!("`{text}` is not a type"),
                format!("write `{base}`; only decimal(p,s) and varchar(n) take numbers"),
            )),
        }
    }

    /// The name in `dtype('…')` and `coerce_dtype('…')`, as Pandera on Polars prints it.
    pub fn pandera_name(self) -> String {
        match self {
            Type::Integer { signed: false, bits } => format!("UInt{bits}"),
            Type::Decimal(Some(Digits { precision, scale })) => {
                format!("Decimal(precision={precision}, scale={scale})")
            }
            Type::Timestamp => "Datetime".into(),
            other => {
                let name = other.to_string();
                name[..1].to_uppercase() + &name[1..]
            }
        }
    }

    pub fn is_numeric(self) -> bool {
        matches!(self, Type::Integer { .. } | Type::Float { .. } | Type::Decimal(_) | Type::Number)
    }

    pub fn is_temporal(self) -> bool {
        matches!(self, Type::Date | Type::Time | Type::Timestamp)
    }

    pub fn is_nested(self) -> bool {
        matches!(self, Type::List | Type::Struct | Type::Map)
    }

    /// Whether bounds apply.
    pub fn is_ordered(self) -> bool {
        self.is_numeric() || self.is_temporal() || self == Type::Duration
    }

    pub fn same_family(self, other: Type) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    /// The least and greatest value of an integer type.
    pub fn integer_range(self) -> Option<(i128, i128)> {
        match self {
            Type::Integer { signed: true, bits } => Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1)),
            Type::Integer { signed: false, bits } => Some((0, (1 << bits) - 1)),
            _ => None,
        }
    }

    /// Whether data stored as `stored` meets this type: it is of the same family, and no wider.
    pub fn holds(self, stored: Type) -> bool {
        if let (Some(own), Some(other)) = (self.integer_range(), stored.integer_range()) {
            return own.0 <= other.0 && other.1 <= own.1;
        }
        match (self, stored) {
            (Type::Any, _) | (Type::Decimal(None), Type::Decimal(_)) => true,
            (Type::Number, _) => stored.is_numeric(),
            (Type::Float { bits }, Type::Float { bits: stored }) => stored <= bits,
            (Type::Decimal(Some(own)), Type::Decimal(Some(stored))) => {
                stored.scale <= own.scale && stored.precision.saturating_sub(stored.scale) <= own.precision - own.scale
            }
            _ => self == stored,
        }
    }
}

fn decimal(precision: u64, scale: u64) -> Result<Type, Invalid> {
    if !(1..=38).contains(&precision) || scale > precision {
        return Err(Invalid::new(
            format!("decimal({precision},{scale}) is not a type"),
            "the precision is 1 to 38, and the scale is no greater",
        ));
    }
    Ok(Type::Decimal(Some(Digits { precision: precision as u8, scale: scale as u8 })))
}

fn unknown_type(text: &str) -> Invalid {
    let message = format!("unknown type `{text}`");
    if text.contains('(') && !text.contains(')') {
        return Invalid::new(message, "inside `{ }` a comma ends the value, so quote the type: 'decimal(9,2)'");
    }
    if text.contains(['<', '[']) {
        return Invalid::new(message, "write `type: list` with `items: {type: …}`, or `type: struct` with `fields`");
    }
    if text.eq_ignore_ascii_case("uuid") {
        return Invalid::new(message, "write `type: string` with `format: uuid`");
    }
    let every = SPELLINGS.iter().flat_map(|(_, names)| names.iter().copied());
    match crate::diagnostics::text::nearest(text, every) {
        Some(near) => Invalid::new(message, format!("did you mean `{near}`?")),
        None => Invalid::not_among("type", text, &SPELLINGS.iter().map(|(_, names)| names[0]).collect::<Vec<_>>()),
    }
}

impl fmt::Display for Type {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Type::Decimal(Some(Digits { precision, scale })) => write!(out, "decimal({precision},{scale})"),
            Type::Float { bits } => write!(out, "float{bits}"),
            _ => out.write_str(SPELLINGS.iter().find(|(known, _)| known == self).map_or("any", |(_, names)| names[0])),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Type {
        Type::parse(text).unwrap().0
    }

    #[test]
    fn every_spelling_reads_as_its_type_and_prints_as_the_first() {
        for (ty, names) in SPELLINGS {
            assert!(names.iter().all(|name| parse(&name.to_uppercase()) == *ty), "{ty}");
            assert_eq!(ty.to_string(), names[0]);
        }
        assert_eq!(Type::parse("VARCHAR (20)"), Ok((Type::String, Some(20))));
        assert!(["decimal(39,0)", "decimal(2,3)", "int(5)"].iter().all(|text| Type::parse(text).is_err()));
    }

    #[test]
    fn a_type_holds_the_narrower_ones_of_its_family() {
        for (wide, narrow) in [("int64", "uint32"), ("float64", "float32"), ("decimal(9,3)", "decimal(8,2)")] {
            assert!(parse(wide).holds(parse(narrow)) && !parse(narrow).holds(parse(wide)), "{wide}, {narrow}");
        }
        assert!(!parse("int64").holds(parse("uint64")));
        assert!(!parse("decimal(9,3)").holds(parse("decimal(9,2)")));
    }
}
