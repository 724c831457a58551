//! The types of a contract's SQL, and the tables whose columns it reads.

use std::fmt;

use crate::contract::{Column, Table, Type, Zone};

/// The most digits of an integer or a decimal. A result with more is an error.
pub const MAX_DIGITS: u8 = 38;

/// The decimal places of a quotient of decimals.
pub const QUOTIENT_PLACES: u8 = 12;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum SqlType {
    /// The type of a bare `NULL`, until its use gives it another.
    Null,
    /// A column of type `any` whose stored type is not known. It is cast to the type that its use needs.
    Untyped,
    Boolean,
    /// Every integer column, whatever its width.
    Integer,
    Decimal {
        scale: u8,
    },
    /// 64 bits. A `float32` is the number that it is spelt as.
    Float,
    Text,
    Binary,
    Date,
    Time,
    /// With a zone it is an instant, and a time that is written beside it is read in that zone. Without one it is a
    /// clock reading, which counts as UTC. Only the binder needs the zone: to an engine, both are a clock in UTC.
    Timestamp(Option<Zone>),
    /// A fixed length of time.
    Interval,
    /// An interval of whole months, whose length depends on the date that it is added to.
    Months,
    List(Box<SqlType>),
    Struct(Vec<Field>),
    /// A map, or a struct without declared fields. SQL can only ask whether it is null.
    Opaque,
}

/// A column of a table, or a field of a struct.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    /// The name in the data, which ODCS lets differ.
    pub data_name: String,
    pub ty: SqlType,
    /// Whether it, or anything around or inside it, is classified.
    pub sensitive: bool,
    /// For text that no contract describes: the type that all of its values could be.
    pub looks_like: Option<SqlType>,
}

/// A table as SQL sees it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Schema {
    /// The name of the contract's table, or of the `--ref` dataset.
    pub name: String,
    pub columns: Vec<Field>,
}

impl Schema {
    pub fn of(table: &Table) -> Self {
        let columns = (0..table.columns.len()).map(|position| Schema::field(table, position)).collect();
        Schema { name: table.name.clone(), columns }
    }

    /// One column of a table's schema.
    pub fn field(table: &Table, position: usize) -> Field {
        Field::of(&table.columns[position], table.zone(), false)
    }
}

impl Field {
    pub fn new(name: &str, ty: SqlType) -> Self {
        Field { name: name.into(), data_name: name.into(), ty, sensitive: false, looks_like: None }
    }

    fn of(column: &Column, outer_zone: Zone, inside_classified: bool) -> Self {
        let zone = column.zone(outer_zone);
        let classified = inside_classified || column.classification.is_some_and(|class| class.is_sensitive());
        let inner = |column: &Column| Field::of(column, zone, classified);
        let ty = match column.domain.ty {
            Type::List => {
                SqlType::List(Box::new(column.items.as_deref().map_or(SqlType::Untyped, |item| inner(item).ty)))
            }
            Type::Struct if !column.fields.is_empty() => SqlType::Struct(column.fields.iter().map(inner).collect()),
            other => SqlType::of(other, zone),
        };
        let sensitive = classified || column.holds_sensitive();
        Field { name: column.name.clone(), data_name: column.data_name().into(), ty, sensitive, looks_like: None }
    }
}

impl SqlType {
    pub const INSTANT: SqlType = SqlType::Timestamp(Some(Zone::UTC));
    pub const CLOCK: SqlType = SqlType::Timestamp(None);

    /// A `number`, or a `decimal` without digits, is a float until a typed file says how it is stored.
    pub fn of(declared: Type, zone: Zone) -> Self {
        match declared {
            Type::Any => SqlType::Untyped,
            Type::String => SqlType::Text,
            Type::Boolean => SqlType::Boolean,
            Type::Integer { .. } => SqlType::Integer,
            Type::Decimal(Some(digits)) if digits.scale <= MAX_DIGITS => SqlType::Decimal { scale: digits.scale },
            Type::Float { .. } | Type::Decimal(_) | Type::Number => SqlType::Float,
            Type::Date => SqlType::Date,
            Type::Time => SqlType::Time,
            Type::Timestamp => SqlType::Timestamp(Some(zone)),
            Type::Duration => SqlType::Interval,
            Type::Binary => SqlType::Binary,
            Type::List => SqlType::List(Box::new(SqlType::Untyped)),
            Type::Struct | Type::Map => SqlType::Opaque,
        }
    }

    /// The decimal places of an exact number, which are none for an integer.
    pub fn scale(&self) -> Option<u8> {
        match self {
            SqlType::Integer => Some(0),
            SqlType::Decimal { scale } => Some(*scale),
            _ => None,
        }
    }

    pub fn is_number(&self) -> bool {
        *self == SqlType::Float || self.scale().is_some()
    }

    /// Whether the two hold their values alike, so that no cast is needed between them.
    pub fn is_like(&self, other: &SqlType) -> bool {
        match (self, other) {
            (SqlType::Timestamp(_), SqlType::Timestamp(_)) => true,
            (SqlType::List(own), SqlType::List(other)) => own.is_like(other),
            (SqlType::Struct(own), SqlType::Struct(other)) => {
                own.len() == other.len() && own.iter().zip(other).all(|(own, other)| own.ty.is_like(&other.ty))
            }
            _ => self == other,
        }
    }

    /// Whether its values can be told apart, as grouping, sorting and comparing need.
    pub fn is_comparable(&self) -> bool {
        match self {
            SqlType::Opaque => false,
            SqlType::List(item) => item.is_comparable(),
            SqlType::Struct(fields) => fields.iter().all(|field| field.ty.is_comparable()),
            _ => true,
        }
    }
}

/// As a message names it: "`a` is an integer".
impl fmt::Display for SqlType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            SqlType::Null => "null",
            SqlType::Untyped => "a value of any type",
            SqlType::Boolean => "a condition",
            SqlType::Integer => "an integer",
            SqlType::Decimal { .. } => "a decimal",
            SqlType::Float => "a float",
            SqlType::Text => "text",
            SqlType::Binary => "binary data",
            SqlType::Date => "a date",
            SqlType::Time => "a time of day",
            SqlType::Timestamp(_) => "a timestamp",
            SqlType::Interval | SqlType::Months => "a length of time",
            SqlType::List(_) => "a list",
            SqlType::Struct(_) => "a struct",
            SqlType::Opaque => "a map or an undeclared struct",
        })
    }
}
