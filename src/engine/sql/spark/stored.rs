//! What Spark's types are to a contract.

use spark_connect::DataType;

use crate::contract::{Digits, Step, Type};
use crate::data::binding::Stored;

/// `None` for a type that no contract can declare.
pub fn contract_type(stored: &DataType) -> Option<Type> {
    let integer = |bits| Type::Integer { signed: true, bits };
    Some(match stored {
        DataType::Boolean => Type::Boolean,
        DataType::Byte => integer(8),
        DataType::Short => integer(16),
        DataType::Integer => integer(32),
        DataType::Long => integer(64),
        DataType::Float => Type::Float { bits: 32 },
        DataType::Double => Type::FLOAT64,
        DataType::Decimal { precision, scale } => {
            Type::Decimal(Some(Digits { precision: u8::try_from(*precision).ok()?, scale: u8::try_from(*scale).ok()? }))
        }
        DataType::String { .. } | DataType::Char { .. } | DataType::Varchar { .. } => Type::String,
        DataType::Binary => Type::Binary,
        DataType::Date => Type::Date,
        DataType::Time { .. } => Type::Time,
        DataType::Timestamp | DataType::TimestampNtz => Type::Timestamp,
        DataType::DayTimeInterval { .. } => Type::Duration,
        DataType::Array { .. } => Type::List,
        DataType::Struct { .. } => Type::Struct,
        DataType::Map { .. } => Type::Map,
        _ => return None,
    })
}

impl Stored for DataType {
    fn meets(&self, declared: Type) -> bool {
        let holds = |stored: Type| declared.holds(stored);
        declared == Type::Any || matches!(self, DataType::Null) || contract_type(self).is_some_and(holds)
    }

    fn type_name(&self) -> String {
        contract_type(self).map_or_else(|| self.simple_string(), Type::pandera_name)
    }

    fn child(&self, step: Step, name: &str) -> Option<&Self> {
        match (self, step) {
            (DataType::Null, _) => Some(self),
            (DataType::Struct { fields }, Step::Field) => {
                fields.iter().find(|field| field.name == name).map(|field| &field.data_type)
            }
            (DataType::Array { element_type, .. }, Step::Items) => Some(element_type),
            (DataType::Map { value_type, .. }, Step::Items) => Some(value_type),
            (DataType::Map { key_type, .. }, Step::Keys) => Some(key_type),
            _ => None,
        }
    }

    fn field_names(&self) -> Vec<&str> {
        match self {
            DataType::Struct { fields } => fields.iter().map(|field| field.name.as_str()).collect(),
            _ => Vec::new(),
        }
    }
}
