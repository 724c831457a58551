//! Parquet's UUID and ENUM, at any depth. The decoder gives them as bytes, and to a contract they are text.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, StringViewArray, make_array};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType, Field, FieldRef, Schema, SchemaRef};
use parquet::basic::{ConvertedType, LogicalType};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor};

/// `decoded` with those leaves as strings. `binaries` are the paths of the columns that are declared binary, which
/// keep their bytes: a path joins the names of structs and fields with points, and has no part for a list or a map.
pub fn schema(decoded: &Schema, stored: &SchemaDescriptor, binaries: &[String]) -> SchemaRef {
    let mut walk = Walk { leaves: stored.columns().iter(), binaries, path: Vec::new() };
    Arc::new(Schema::new(decoded.fields().iter().map(|field| walk.named(field)).collect::<Vec<_>>()))
}

/// Visits the leaves of an Arrow schema, which come in the order of the Parquet schema's.
struct Walk<'a> {
    leaves: std::slice::Iter<'a, ColumnDescPtr>,
    binaries: &'a [String],
    path: Vec<String>,
}

impl Walk<'_> {
    fn named(&mut self, field: &FieldRef) -> FieldRef {
        self.path.push(field.name().clone());
        let field = self.unnamed(field);
        self.path.pop();
        field
    }

    fn unnamed(&mut self, field: &FieldRef) -> FieldRef {
        let data_type = match field.data_type() {
            DataType::Struct(fields) => DataType::Struct(fields.iter().map(|field| self.named(field)).collect()),
            DataType::List(item) => DataType::List(self.unnamed(item)),
            DataType::LargeList(item) => DataType::LargeList(self.unnamed(item)),
            DataType::ListView(item) => DataType::ListView(self.unnamed(item)),
            DataType::LargeListView(item) => DataType::LargeListView(self.unnamed(item)),
            DataType::FixedSizeList(item, size) => DataType::FixedSizeList(self.unnamed(item), *size),
            DataType::Map(entries, sorted) if let DataType::Struct(pair) = entries.data_type() => {
                let pair = DataType::Struct(pair.iter().map(|field| self.unnamed(field)).collect());
                DataType::Map(Arc::new(Field::clone(entries).with_data_type(pair)), *sorted)
            }
            leaf if self.next_leaf_is_text(leaf) => {
                // The field's metadata is dropped, since it may name an extension type of bytes.
                return Arc::new(Field::new(field.name(), DataType::Utf8View, field.is_nullable()));
            }
            _ => return field.clone(),
        };
        Arc::new(Field::clone(field).with_data_type(data_type))
    }

    fn next_leaf_is_text(&mut self, decoded: &DataType) -> bool {
        let Some(leaf) = self.leaves.next() else { return false };
        let is_text = match decoded {
            DataType::FixedSizeBinary(16) => leaf.logical_type_ref() == Some(&LogicalType::Uuid),
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView => {
                leaf.converted_type() == ConvertedType::ENUM
            }
            _ => false,
        };
        is_text && !self.binaries.contains(&self.path.join("."))
    }
}

/// A decoded array in the type that [`schema`] gave its column.
pub fn array(decoded: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    let children: Vec<&FieldRef> = match to {
        _ if decoded.data_type() == to => return Ok(decoded.clone()),
        DataType::Struct(fields) => fields.iter().collect(),
        DataType::List(child)
        | DataType::LargeList(child)
        | DataType::ListView(child)
        | DataType::LargeListView(child)
        | DataType::FixedSizeList(child, _)
        | DataType::Map(child, _) => vec![child],
        _ if let Some(uuids) = decoded.as_fixed_size_binary_opt() => {
            let spell = |bytes: &[u8]| Some(uuid::Uuid::from_slice(bytes).ok()?.to_string());
            return Ok(Arc::new(uuids.iter().map(|bytes| spell(bytes?)).collect::<StringViewArray>()));
        }
        _ => return cast_with_options(decoded, to, &CastOptions { safe: false, ..CastOptions::default() }),
    };
    let data = decoded.to_data();
    let children = data.child_data().iter().zip(children);
    let children = children.map(|(child, field)| Ok(array(&make_array(child.clone()), field.data_type())?.to_data()));
    let children = children.collect::<Result<_, ArrowError>>()?;
    Ok(make_array(data.into_builder().data_type(to.clone()).child_data(children).build()?))
}
