//! A contract's types as an engine's.
//!
//! Where an engine lacks a type (PostgreSQL has no `uint8`), the narrowest one that holds it stands in for it.

use super::SqlDialect;
use crate::contract::{Column, Digits, Type};

/// What stands in for a `uint64`.
pub const UINT64_DIGITS: Type = Type::Decimal(Some(Digits { precision: 20, scale: 0 }));

impl dyn SqlDialect {
    pub fn integer_name(&self, ty: Type) -> Option<&'static str> {
        self.types().integers.iter().find(|(known, _)| *known == ty).map(|(_, name)| *name)
    }

    /// The type that this engine keeps `declared` in.
    pub fn stand_in(&self, declared: Type) -> Type {
        let mut integers = self.types().integers.iter().map(|(ty, _)| *ty);
        match declared {
            Type::Integer { .. } => integers.find(|ty| ty.holds(declared)).unwrap_or(UINT64_DIGITS),
            _ => declared,
        }
    }

    /// Whether the engine lacks `declared`, and a column stored so will do in its place if every value fits.
    pub fn stands_in(&self, stored: Type, declared: Type) -> bool {
        match self.stand_in(declared) {
            same if same == declared => false,
            UINT64_DIGITS => matches!(stored, Type::Integer { .. } | UINT64_DIGITS | Type::Decimal(None)),
            wider => wider.holds(stored),
        }
    }

    /// The type that `CREATE TABLE` gives a column.
    pub fn column_type(&self, column: &Column) -> String {
        let types = self.types();
        let name = match self.stand_in(column.domain.ty) {
            Type::Any | Type::String => types.text,
            Type::Boolean => types.boolean,
            ty @ Type::Integer { .. } => self.integer_name(ty).unwrap_or(types.widest_integer),
            Type::Float { bits: 32 } => types.float32,
            Type::Float { .. } => types.float64,
            Type::Decimal(Some(Digits { precision, scale })) => {
                return format!("{}({precision},{scale})", types.decimal);
            }
            Type::Decimal(None) => types.any_decimal,
            Type::Number => types.any_number,
            Type::Date => types.date,
            Type::Time => types.time,
            Type::Timestamp => types.instant,
            Type::Duration => types.duration,
            Type::Binary => types.binary,
            Type::List | Type::Struct | Type::Map => return self.nested_type(column),
        };
        name.into()
    }

    /// The type of a list's items or a map's keys, which are text unless the contract describes them.
    pub(super) fn inner_type(&self, inner: Option<&Column>) -> String {
        inner.map_or(self.types().text.into(), |inner| self.column_type(inner))
    }

    /// A struct's fields, with `separator` between each name and its type.
    pub(super) fn field_types(&self, column: &Column, separator: &str) -> String {
        let field = |field: &Column| format!("{}{separator}{}", self.name(field.data_name()), self.column_type(field));
        column.fields.iter().map(field).collect::<Vec<_>>().join(", ")
    }
}
