//! Iceberg's types and values as Arrow's.

use std::sync::Arc;

use arrow_array::{
    Array, ArrayRef, BinaryArray, BooleanArray, Decimal128Array, Float32Array, Float64Array, Int32Array, Int64Array,
    StringArray,
};
use arrow_schema::{DataType, TimeUnit};
use iceberg::spec::{
    Literal, MappedField, NameMapping, NestedField, PrimitiveLiteral, PrimitiveType, Schema, TableMetadata, Type,
};

use crate::data::tables::snapshot::TableColumn;

/// The property that names the columns of files which were added to the table without field ids.
const NAME_MAPPING: &str = "schema.name-mapping.default";

pub fn columns(schema: &Schema, metadata: &TableMetadata) -> Result<Vec<TableColumn>, String> {
    let mapping = metadata.properties().get(NAME_MAPPING).map(|json| serde_json::from_str::<NameMapping>(json));
    let mapping = mapping.transpose().map_err(|cause| format!("{NAME_MAPPING} is not valid: {cause}"))?;
    let mapped: Vec<&MappedField> = mapping.iter().flat_map(NameMapping::fields).collect();
    schema.as_struct().fields().iter().map(|field| column(field, &mapped)).collect()
}

/// The name of the table's own column that is, or holds, the field with this id.
pub fn top_column(metadata: &TableMetadata, schema: &Schema, id: i32) -> Option<String> {
    let mut schemas = [schema].into_iter().chain(metadata.schemas_iter().map(AsRef::as_ref));
    let path = schemas.find_map(|schema| schema.name_by_field_id(id))?;
    let is_own = schema.as_struct().field_by_id(id).is_some();
    Some(if is_own { path } else { path.split('.').next()? }.to_owned())
}

/// `mapped` is the name mapping of the field and its siblings.
fn column(field: &NestedField, mapped: &[&MappedField]) -> Result<TableColumn, String> {
    let own = mapped.iter().find(|mapped| mapped.field_id() == Some(field.id));
    let below: Vec<&MappedField> = own.iter().flat_map(|own| own.fields()).map(AsRef::as_ref).collect();
    let (name, inner) = (field.name.as_str(), |field: &NestedField| column(field, &below));
    let typed = match &*field.field_type {
        Type::Primitive(primitive) => TableColumn::new(name, arrow_type(primitive)),
        Type::Struct(fields) => {
            TableColumn::structure(name, fields.fields().iter().map(|field| inner(field)).collect::<Result<_, _>>()?)
        }
        Type::List(list) => TableColumn::list(name, inner(&list.element_field)?),
        Type::Map(map) => TableColumn::map(name, inner(&map.key_field)?, inner(&map.value_field)?),
        Type::Variant(_) => return Err(format!("cvc cannot read the column `{name}`, which is a variant")),
    };
    Ok(TableColumn {
        id: Some(field.id.into()),
        stored_names: own.map(|own| own.names().to_vec()).unwrap_or_default(),
        initial_value: field.initial_default.as_ref().map(|value| single_value(field, Some(value))).transpose()?,
        ..typed
    })
}

fn arrow_type(primitive: &PrimitiveType) -> DataType {
    let utc = || Some("UTC".into());
    match primitive {
        PrimitiveType::Boolean => DataType::Boolean,
        PrimitiveType::Int => DataType::Int32,
        PrimitiveType::Long => DataType::Int64,
        PrimitiveType::Float => DataType::Float32,
        PrimitiveType::Double => DataType::Float64,
        PrimitiveType::Decimal { precision, scale } => DataType::Decimal128(*precision as u8, *scale as i8),
        PrimitiveType::Date => DataType::Date32,
        PrimitiveType::Time => DataType::Time64(TimeUnit::Microsecond),
        PrimitiveType::Timestamp => DataType::Timestamp(TimeUnit::Microsecond, None),
        PrimitiveType::Timestamptz => DataType::Timestamp(TimeUnit::Microsecond, utc()),
        PrimitiveType::TimestampNs => DataType::Timestamp(TimeUnit::Nanosecond, None),
        PrimitiveType::TimestamptzNs => DataType::Timestamp(TimeUnit::Nanosecond, utc()),
        PrimitiveType::String | PrimitiveType::Uuid => DataType::Utf8,
        PrimitiveType::Fixed(_) | PrimitiveType::Binary => DataType::Binary,
    }
}

/// A partition's value or a default, as an array of one.
pub fn single_value(field: &NestedField, literal: Option<&Literal>) -> Result<ArrayRef, String> {
    let invalid = || format!("cvc cannot read a partition value or a default of the column `{}`", field.name);
    let data_type = arrow_type(field.field_type.as_primitive_type().ok_or_else(invalid)?);
    let Some(literal) = literal else { return Ok(arrow_array::new_null_array(&data_type, 1)) };
    let plain: ArrayRef = match literal.as_primitive_literal().ok_or_else(invalid)? {
        PrimitiveLiteral::Boolean(value) => Arc::new(BooleanArray::from(vec![value])),
        PrimitiveLiteral::Int(value) => Arc::new(Int32Array::from(vec![value])),
        PrimitiveLiteral::Long(value) => Arc::new(Int64Array::from(vec![value])),
        PrimitiveLiteral::Float(value) => Arc::new(Float32Array::from(vec![value.0])),
        PrimitiveLiteral::Double(value) => Arc::new(Float64Array::from(vec![value.0])),
        PrimitiveLiteral::String(value) => Arc::new(StringArray::from(vec![value])),
        PrimitiveLiteral::Binary(value) => Arc::new(BinaryArray::from(vec![value.as_slice()])),
        PrimitiveLiteral::UInt128(value) => Arc::new(StringArray::from(vec![uuid::Uuid::from_u128(value).to_string()])),
        PrimitiveLiteral::Int128(unscaled) if matches!(data_type, DataType::Decimal128(..)) => {
            Arc::new(Decimal128Array::from(vec![unscaled]).with_data_type(data_type.clone()))
        }
        PrimitiveLiteral::Int128(_) | PrimitiveLiteral::AboveMax | PrimitiveLiteral::BelowMin => return Err(invalid()),
    };
    // A manifest keeps the type that its column had then, and a date may since have become a timestamp.
    let was_date = *plain.data_type() == DataType::Int32 && matches!(data_type, DataType::Timestamp(..));
    let plain = if was_date { arrow_cast::cast(&plain, &DataType::Date32).map_err(|_| invalid())? } else { plain };
    arrow_cast::cast(&plain, &data_type).ok().filter(|value| value.null_count() == 0).ok_or_else(invalid)
}
