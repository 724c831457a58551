//! Turns the columns that a file stores into those of its table, which may since have renamed, added, dropped or
//! widened them, at any depth.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{
    Array, ArrayRef, ListArray, MapArray, StringViewArray, StructArray, UInt32Array, UnionArray, make_array,
};
use arrow_cast::{CastOptions, cast_with_options};
use arrow_schema::{ArrowError, DataType, Field, Fields};
use parquet::arrow::PARQUET_FIELD_ID_META_KEY;

use crate::data::values;

/// How a column is found in a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Matching {
    Name,
    Id,
}

#[derive(Debug, Clone)]
pub struct TableColumn {
    pub name: String,
    /// Nested types have every field nullable, so that a rule judges the nulls and no reader refuses them.
    pub data_type: DataType,
    pub id: Option<i64>,
    /// Its names in files that are matched by name.
    pub stored_names: Vec<String>,
    /// A struct's fields, a list's item, or a map's key and value.
    pub children: Vec<TableColumn>,
    /// Its one value in files that were written before it was added, if that is not null.
    pub initial_value: Option<ArrayRef>,
}

impl TableColumn {
    pub fn new(name: &str, data_type: DataType) -> Self {
        let (name, stored_names) = (name.to_owned(), vec![name.to_owned()]);
        TableColumn { name, data_type, id: None, stored_names, children: Vec::new(), initial_value: None }
    }

    pub fn structure(name: &str, children: Vec<TableColumn>) -> Self {
        let data_type = DataType::Struct(children.iter().map(Self::field).collect());
        TableColumn { children, ..Self::new(name, data_type) }
    }

    pub fn list(name: &str, item: TableColumn) -> Self {
        let data_type = DataType::new_list(item.data_type.clone(), true);
        TableColumn { children: vec![item], ..Self::new(name, data_type) }
    }

    pub fn map(name: &str, key: TableColumn, value: TableColumn) -> Self {
        let entries = Field::new_struct("entries", entry_fields(&key.data_type, &value.data_type), false);
        TableColumn { children: vec![key, value], ..Self::new(name, DataType::Map(entries.into(), false)) }
    }

    fn field(&self) -> Field {
        Field::new(&self.name, self.data_type.clone(), true)
    }

    /// Its position among a file's fields.
    pub fn position_in(&self, stored: &Fields, matching: Matching) -> Option<usize> {
        let named = |is_same: fn(&str, &str) -> bool| {
            stored.iter().position(|field| self.stored_names.iter().any(|name| is_same(name, field.name())))
        };
        match matching {
            Matching::Id => stored.iter().position(|field| self.id.is_some() && id_of(field) == self.id),
            // Spark, which writes most of these files, does not tell names apart by case.
            Matching::Name => named(|one, other| one == other).or_else(|| named(str::eq_ignore_ascii_case)),
        }
    }

    /// Its values in a file that lacks it.
    pub fn absent(&self, rows: usize) -> Result<ArrayRef, ArrowError> {
        match &self.initial_value {
            Some(value) => repeated(value, rows),
            None => Ok(arrow_array::new_null_array(&self.data_type, rows)),
        }
    }

    /// The stored array as this column. A layout that is quicker to check, such as a dictionary, is kept.
    pub fn conform(&self, stored: &ArrayRef, matching: Matching) -> Result<ArrayRef, ArrowError> {
        use DataType::*;
        let nulls = stored.nulls().cloned();
        Ok(match (&self.data_type, stored.data_type(), self.children.as_slice()) {
            (Struct(_), Struct(fields), children) => {
                let arrays = children.iter().map(|child| match child.position_in(fields, matching) {
                    Some(position) => child.conform(stored.as_struct().column(position), matching),
                    None => child.absent(stored.len()),
                });
                let arrays = arrays.collect::<Result<Vec<_>, _>>()?;
                let field =
                    |(child, array): (&Self, &ArrayRef)| Field::new(&child.name, array.data_type().clone(), true);
                let fields = children.iter().zip(&arrays).map(field).collect();
                Arc::new(StructArray::try_new_with_length(fields, arrays, nulls, stored.len())?)
            }
            (List(_), LargeList(item) | FixedSizeList(item, _), _) => {
                self.conform(&cast(stored, &List(item.clone()))?, matching)?
            }
            (List(_), List(_), [item]) => {
                let list = stored.as_list::<i32>();
                let items = item.conform(list.values(), matching)?;
                let field = Field::new_list_field(items.data_type().clone(), true);
                Arc::new(ListArray::try_new(field.into(), list.offsets().clone(), items, nulls)?)
            }
            (Map(..), Map(..), [key, value]) => {
                let map = stored.as_map();
                let (keys, values) = (key.conform(map.keys(), matching)?, value.conform(map.values(), matching)?);
                let fields = entry_fields(keys.data_type(), values.data_type());
                let entries = StructArray::try_new(fields.clone(), vec![keys, values], None)?;
                let field = Field::new_struct("entries", fields, false);
                Arc::new(MapArray::try_new(field.into(), map.offsets().clone(), entries, nulls, false)?)
            }
            // The table says whether a timestamp is an instant: Spark's INT96 does not.
            (Timestamp(_, zone), Timestamp(unit, _), _) => {
                make_array(stored.to_data().into_builder().data_type(Timestamp(*unit, zone.clone())).build()?)
            }
            (Utf8, FixedSizeBinary(16), _) => {
                let spell = |bytes: &[u8]| Some(uuid::Uuid::from_slice(bytes).ok()?.to_string());
                Arc::new(stored.as_fixed_size_binary().iter().map(|bytes| spell(bytes?)).collect::<StringViewArray>())
            }
            (_, Union(..), _) => self.conform(&without_union(stored.as_union())?, matching)?,
            (Utf8, Utf8View, _) | (Binary, BinaryView, _) => stored.clone(),
            (Utf8, Dictionary(_, values), _) if **values == Utf8 => stored.clone(),
            (wanted, found, _) if wanted == found => stored.clone(),
            (wanted, found, _) if widens(found, wanted) => cast(stored, wanted)?,
            (wanted, found, _) => {
                let message = format!("the column `{}` is {wanted} in the table, and {found} in this file", self.name);
                return Err(ArrowError::SchemaError(message));
            }
        })
    }
}

/// The values of an Avro union: as they are if it has one branch, and otherwise as text.
fn without_union(union: &UnionArray) -> Result<ArrayRef, ArrowError> {
    if let [only] = union.type_names()[..] {
        return arrow_select::union_extract::union_extract(union, only);
    }
    let text = |row: usize| values::text(union.child(union.type_id(row)), union.value_offset(row));
    Ok(Arc::new((0..union.len()).map(text).collect::<StringViewArray>()))
}

/// Whether values stored as `found` are values of `wanted`. A cast from text to numbers, say, would hide a bad file.
fn widens(found: &DataType, wanted: &DataType) -> bool {
    use DataType::*;
    let is_bytes =
        |ty: &DataType| ty.is_string() || matches!(ty, Binary | LargeBinary | BinaryView | FixedSizeBinary(_));
    let scale = |ty: &DataType| match ty {
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => Some(*scale),
        other => other.is_integer().then_some(0),
    };
    match (found, wanted) {
        (Dictionary(_, values), _) => **values == *wanted || widens(values, wanted),
        (Null, _) | (Date32 | Date64, Date32 | Timestamp(_, None)) | (Time32(_), Time64(_)) => true,
        (Float16 | Float32, Float32 | Float64) | (Int8 | Int16 | Int32, Float64) => true,
        _ if is_bytes(found) => is_bytes(wanted),
        _ => scale(found).zip(scale(wanted)).is_some_and(|(found, wanted)| found <= wanted),
    }
}

fn entry_fields(key: &DataType, value: &DataType) -> Fields {
    vec![Field::new("key", key.clone(), false), Field::new("value", value.clone(), true)].into()
}

fn id_of(field: &Field) -> Option<i64> {
    field.metadata().get(PARQUET_FIELD_ID_META_KEY)?.parse().ok()
}

impl Matching {
    /// How to match in a file with these fields. `None` if it lacks the ids that it needs and there are no names to
    /// fall back on, in which case every column would seem to be null.
    pub fn in_file(self, stored: &Fields, columns: &[TableColumn]) -> Option<Matching> {
        if self == Matching::Name || stored.iter().any(|field| id_of(field).is_some()) {
            Some(self)
        } else {
            columns.iter().any(|column| !column.stored_names.is_empty()).then_some(Matching::Name)
        }
    }
}

/// The first value of an array, in every row.
pub fn repeated(value: &ArrayRef, rows: usize) -> Result<ArrayRef, ArrowError> {
    let value = if *value.data_type() == DataType::Utf8 { cast(value, &DataType::Utf8View)? } else { value.clone() };
    arrow_select::take::take(&value, &UInt32Array::from(vec![0; rows]), None)
}

/// A cast that fails rather than leave a null.
pub(super) fn cast(array: &ArrayRef, to: &DataType) -> Result<ArrayRef, ArrowError> {
    cast_with_options(array, to, &CastOptions { safe: false, ..CastOptions::default() })
}

#[cfg(test)]
mod tests {
    use arrow_array::types::Int64Type;
    use arrow_array::{Int32Array, StringArray};

    use super::*;

    #[test]
    fn a_struct_is_renamed_widened_and_filled() {
        let stored = |name: &str, value: i32| {
            (Arc::new(Field::new(name, DataType::Int32, false)), Arc::new(Int32Array::from(vec![value])) as ArrayRef)
        };
        let file: ArrayRef = Arc::new(StructArray::from(vec![stored("dropped", 1), stored("col-2", 2)]));
        let renamed = TableColumn { stored_names: vec!["col-2".into()], ..TableColumn::new("b", DataType::Int64) };
        let column = TableColumn::structure("s", vec![TableColumn::new("added", DataType::Utf8), renamed]);
        let read = column.conform(&file, Matching::Name).unwrap();
        assert_eq!(read.as_struct().column_names(), ["added", "b"]);
        assert!(read.as_struct().column(0).is_null(0));
        assert_eq!(read.as_struct().column(1).as_primitive::<Int64Type>().value(0), 2);
    }

    #[test]
    fn a_column_of_another_type_is_refused() {
        let text: ArrayRef = Arc::new(StringArray::from(vec!["1"]));
        assert!(TableColumn::new("n", DataType::Int64).conform(&text, Matching::Name).is_err());
        assert!(!widens(&DataType::Float64, &DataType::Int64));
        assert!(!widens(&DataType::Decimal128(9, 3), &DataType::Decimal128(9, 2)));
    }
}
