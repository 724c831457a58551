//! What a typed file adds to a contract that leaves a type open, as `any` and `number` do.

use arrow_schema::DataType;

use crate::contract::sql::{Field, MAX_DIGITS, SqlType};
use crate::contract::{Column, Type, Zone};
use crate::data::typing::stored;

/// `declared` is how SQL sees `column` by the contract alone. Its open parts become what `layout` stores.
pub fn refined(declared: &SqlType, column: &Column, layout: &DataType) -> SqlType {
    match (declared, layout) {
        (SqlType::Untyped | SqlType::Opaque, _) if column.domain.ty == Type::Any => of_layout(layout),
        (SqlType::Opaque, DataType::Struct(_)) => of_layout(layout),
        (SqlType::Float, _) if !matches!(column.domain.ty, Type::Float { .. }) => {
            Some(of_layout(layout)).filter(SqlType::is_number).unwrap_or(SqlType::Float)
        }
        (SqlType::List(item), DataType::List(stored)) => SqlType::List(Box::new(match column.items.as_deref() {
            Some(items) => refined(item, items, stored.data_type()),
            None => of_layout(stored.data_type()),
        })),
        (SqlType::Struct(fields), DataType::Struct(stored)) => {
            let refine = |(field, column): (&Field, &Column)| match stored.find(&field.data_name) {
                Some((_, stored)) => Field { ty: refined(&field.ty, column, stored.data_type()), ..field.clone() },
                None => field.clone(),
            };
            SqlType::Struct(fields.iter().zip(&column.fields).map(refine).collect())
        }
        _ => declared.clone(),
    }
}

fn of_layout(layout: &DataType) -> SqlType {
    match (layout, stored::contract_type(layout)) {
        (DataType::List(item) | DataType::LargeList(item), _) => SqlType::List(of_layout(item.data_type()).into()),
        (DataType::Struct(fields), _) if !fields.is_empty() => {
            SqlType::Struct(fields.iter().map(|field| Field::new(field.name(), of_layout(field.data_type()))).collect())
        }
        (_, Some(Type::Decimal(Some(digits)))) if digits.precision > MAX_DIGITS => SqlType::Float,
        (_, Some(Type::List)) => SqlType::Opaque,
        (_, Some(ty)) => SqlType::of(ty, Zone::UTC),
        (_, None) => SqlType::Untyped,
    }
}
