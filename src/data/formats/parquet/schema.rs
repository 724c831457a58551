//! The Arrow types in which a Parquet file's columns are decoded.

use std::sync::Arc;

use arrow_schema::{DataType, Field, FieldRef, Schema, SchemaRef, TimeUnit};
use parquet::basic::{Encoding, Type as Physical};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

/// The same types in the layouts that are quickest to check. A string column of few distinct values
/// stays a dictionary, so that each is judged once.
pub fn fast_schema(stored: &Schema, footer: &ParquetMetaData) -> SchemaRef {
    let leaves = footer.file_metadata().schema_descr();
    let int96_zone = if is_from_spark(footer) { Some(Arc::from("UTC")) } else { None };
    let mut next_leaf = 0;
    let fields = stored.fields().iter().map(|field| {
        let first_leaf = next_leaf;
        let data_type = fast_type(field.data_type(), &int96_zone, &mut || {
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

/// Spark's INT96 is an instant. Other writers, such as Impala and pyarrow, may store a clock reading in it.
fn is_from_spark(footer: &ParquetMetaData) -> bool {
    let mut pairs = footer.file_metadata().key_value_metadata().into_iter().flatten();
    pairs.any(|pair| pair.key.starts_with("org.apache.spark."))
}

/// `next_is_int96` is called once for each leaf, in order.
fn fast_type(stored: &DataType, int96_zone: &Option<Arc<str>>, next_is_int96: &mut dyn FnMut() -> bool) -> DataType {
    let mut inner = |field: &FieldRef| {
        Arc::new(Field::clone(field).with_data_type(fast_type(field.data_type(), int96_zone, next_is_int96)))
    };
    match stored {
        DataType::List(item) => DataType::List(inner(item)),
        DataType::LargeList(item) => DataType::LargeList(inner(item)),
        DataType::FixedSizeList(item, size) => DataType::FixedSizeList(inner(item), *size),
        DataType::Map(entries, sorted) => DataType::Map(inner(entries), *sorted),
        DataType::Struct(fields) => DataType::Struct(fields.iter().map(inner).collect()),
        DataType::Dictionary(_, values) => fast_type(values, int96_zone, next_is_int96),
        leaf => match (leaf, next_is_int96()) {
            // As nanoseconds, an INT96 would wrap outside 1677 to 2262.
            (DataType::Timestamp(_, zone), true) => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone().or_else(|| int96_zone.clone()))
            }
            (DataType::Utf8 | DataType::LargeUtf8, _) => DataType::Utf8View,
            (DataType::Binary | DataType::LargeBinary, _) => DataType::BinaryView,
            _ => leaf.clone(),
        },
    }
}
