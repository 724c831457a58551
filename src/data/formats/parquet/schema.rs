//! The Arrow types in which a Parquet file's columns are decoded.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{ArrayRef, StringViewArray};
use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef, TimeUnit};
use parquet::basic::{Encoding, Type as Physical};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

/// The same types in the layouts that are quickest to check. A string column of few distinct values
/// stays a dictionary, so that each is judged once.
pub fn fast_schema(stored: &Schema, footer: &ParquetMetaData) -> SchemaRef {
    let leaves = footer.file_metadata().schema_descr();
    let mut next_leaf = 0;
    let fields = stored.fields().iter().map(|field| {
        let first_leaf = next_leaf;
        let data_type = relaid(field.data_type(), &mut || {
            next_leaf += 1;
            leaves.columns().get(next_leaf - 1).is_some_and(|leaf| leaf.physical_type() == Physical::INT96)
        });
        let repeats = |group: &RowGroupMetaData| {
            let is_dictionary = |encoding| matches!(encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY);
            group.columns().get(first_leaf).is_some_and(|chunk| {
                chunk.encodings().any(is_dictionary) && chunk.uncompressed_size() < chunk.num_values().saturating_mul(2)
            })
        };
        let few_values = data_type == DataType::Utf8View && footer.row_groups().first().is_some_and(repeats);
        Field::clone(field).with_data_type(if few_values {
            DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::Utf8))
        } else {
            data_type
        })
    });
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

fn relaid(stored: &DataType, next_is_int96: &mut dyn FnMut() -> bool) -> DataType {
    let mut inner =
        |field: &FieldRef| Arc::new(Field::clone(field).with_data_type(relaid(field.data_type(), next_is_int96)));
    match stored {
        DataType::List(item) => DataType::List(inner(item)),
        DataType::LargeList(item) => DataType::LargeList(inner(item)),
        DataType::FixedSizeList(item, size) => DataType::FixedSizeList(inner(item), *size),
        DataType::Map(entries, sorted) => DataType::Map(inner(entries), *sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(inner).collect()),
        DataType::Dictionary(_, values) => relaid(values, next_is_int96),
        leaf => match (leaf, next_is_int96()) {
            // As nanoseconds, an INT96 would wrap outside 1677 to 2262.
            (DataType::Timestamp(_, zone), true) => DataType::Timestamp(TimeUnit::Microsecond, zone.clone()),
            (DataType::Utf8 | DataType::LargeUtf8, _) => DataType::Utf8View,
            (DataType::Binary | DataType::LargeBinary, _) => DataType::BinaryView,
            _ => leaf.clone(),
        },
    }
}

pub fn uuids_as_text(uuids: &ArrayRef) -> ArrayRef {
    let spell = |bytes: &[u8]| Some(uuid::Uuid::from_slice(bytes).ok()?.to_string());
    Arc::new(uuids.as_fixed_size_binary().iter().map(|bytes| spell(bytes?)).collect::<StringViewArray>())
}
