//! How each SQL type is held in Polars, and the way between a series and single values.

use polars::prelude::{ArrowDataType, ArrowField, PolarsResult, Series};
use polars_arrow::array::{
    Array, BinaryViewArray, BooleanArray, ListArray, PrimitiveArray, StaticArray, StructArray, Utf8ViewArray,
};
use polars_arrow::bitmap::Bitmap;
use polars_arrow::offset::Offsets;

use crate::contract::sql::{Datum, SqlType};

/// The values of a series, read one at a time.
///
/// A date is held as 32 bits of days. Every other [`Datum::Whole`] is 128 bits wide, whatever the file stored, so that no
/// result depends on a file's integer widths or time units.
pub enum Cells {
    Booleans(BooleanArray),
    Days(PrimitiveArray<i32>),
    Wholes(PrimitiveArray<i128>),
    Floats(PrimitiveArray<f64>),
    Texts(Utf8ViewArray),
    Binaries(BinaryViewArray),
    Lists(ListArray<i64>, Box<Cells>),
    Structs(StructArray, Vec<Cells>),
    Nulls,
}

impl Cells {
    pub fn of(series: &Series) -> Self {
        series.rechunk().chunks().first().map_or(Cells::Nulls, |array| Cells::of_array(array.as_ref()))
    }

    fn of_array(array: &dyn Array) -> Self {
        fn as_a<T: Clone + 'static>(array: &dyn Array) -> Option<T> {
            array.as_any().downcast_ref().cloned()
        }
        let lists = |lists: ListArray<i64>| {
            let items = Cells::of_array(lists.values().as_ref());
            Cells::Lists(lists, items.into())
        };
        let structs = |structs: StructArray| {
            let fields = structs.values().iter().map(|field| Cells::of_array(field.as_ref())).collect();
            Cells::Structs(structs, fields)
        };
        as_a(array)
            .map(Cells::Wholes)
            .or_else(|| as_a(array).map(Cells::Floats))
            .or_else(|| as_a(array).map(Cells::Texts))
            .or_else(|| as_a(array).map(Cells::Booleans))
            .or_else(|| as_a(array).map(Cells::Days))
            .or_else(|| as_a(array).map(Cells::Binaries))
            .or_else(|| as_a(array).map(lists))
            .or_else(|| as_a(array).map(structs))
            .unwrap_or(Cells::Nulls)
    }

    /// What [`Self::get`] gives if that is a whole number, but quicker.
    #[inline(always)]
    pub fn whole(&self, row: usize) -> Option<i128> {
        match self {
            Cells::Days(array) => array.get(row).map(i128::from),
            Cells::Wholes(array) => array.get(row),
            _ => None,
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> Datum<'_> {
        match self {
            Cells::Booleans(array) if array.is_valid(row) => Datum::Boolean(array.value(row)),
            Cells::Days(array) if array.is_valid(row) => Datum::Whole(array.value(row).into()),
            Cells::Wholes(array) if array.is_valid(row) => Datum::Whole(array.value(row)),
            Cells::Floats(array) if array.is_valid(row) => Datum::float(array.value(row)),
            Cells::Texts(array) if array.is_valid(row) => Datum::text(array.value(row)),
            Cells::Binaries(array) if array.is_valid(row) => Datum::Binary(array.value(row).into()),
            Cells::Lists(array, items) if array.is_valid(row) => {
                let (start, end) = array.offsets().start_end(row);
                Datum::Items((start..end).map(|item| items.get(item)).collect())
            }
            Cells::Structs(array, fields) if array.is_valid(row) => {
                Datum::Items(fields.iter().map(|field| field.get(row)).collect())
            }
            _ => Datum::Null,
        }
    }
}

/// A series of values that are all of type `ty`, or null.
pub fn series_of<'a>(ty: &SqlType, values: impl IntoIterator<Item = Datum<'a>>) -> PolarsResult<Series> {
    series(array_of(ty, &mut values.into_iter())?)
}

pub fn series(array: Box<dyn Array>) -> PolarsResult<Series> {
    Series::from_arrow("".into(), array)
}

pub fn array_of<'a>(ty: &SqlType, values: &mut dyn Iterator<Item = Datum<'a>>) -> PolarsResult<Box<dyn Array>> {
    Ok(match ty {
        SqlType::Boolean | SqlType::Null => values.map(|value| value.as_boolean()).collect::<BooleanArray>().boxed(),
        SqlType::Date => {
            values.map(|value| i32::try_from(value.as_whole()?).ok()).collect::<PrimitiveArray<i32>>().boxed()
        }
        SqlType::Integer
        | SqlType::Decimal { .. }
        | SqlType::Time
        | SqlType::Timestamp(_)
        | SqlType::Interval
        | SqlType::Months => values.map(|value| value.as_whole()).collect::<PrimitiveArray<i128>>().boxed(),
        SqlType::Float => values.map(|value| value.as_float()).collect::<PrimitiveArray<f64>>().boxed(),
        SqlType::Text | SqlType::Untyped | SqlType::Opaque => {
            let texts = values.map(|value| if let Datum::Text(text) = value { Some(text) } else { None });
            Utf8ViewArray::from_slice(texts.collect::<Vec<_>>()).boxed()
        }
        SqlType::Binary => {
            let bytes = values.map(|value| if let Datum::Binary(bytes) = value { Some(bytes) } else { None });
            BinaryViewArray::from_slice(bytes.collect::<Vec<_>>()).boxed()
        }
        SqlType::List(item) => {
            let (lists, validity) = nested(values);
            let lengths: Vec<usize> = lists.iter().map(Vec::len).collect();
            list_array(&lengths, array_of(item, &mut lists.into_iter().flatten())?, validity)?
        }
        SqlType::Struct(fields) => {
            let (structs, validity) = nested(values);
            let field = |(position, field): (usize, &crate::contract::sql::Field)| {
                let mut values = structs.iter().map(|values| values.get(position).cloned().unwrap_or(Datum::Null));
                array_of(&field.ty, &mut values)
            };
            struct_array(structs.len(), fields.iter().enumerate().map(field).collect::<PolarsResult<_>>()?, validity)?
        }
    })
}

/// The items of each list or struct, which a null has none of, and where the nulls are.
fn nested<'a>(values: &mut dyn Iterator<Item = Datum<'a>>) -> (Vec<Vec<Datum<'a>>>, Option<Bitmap>) {
    let (items, is_valid): (Vec<_>, Vec<bool>) =
        values.map(|value| if let Datum::Items(items) = value { (items, true) } else { (Vec::new(), false) }).unzip();
    (items, Some(is_valid.into_iter().collect()))
}

pub fn list_array(lengths: &[usize], items: Box<dyn Array>, validity: Option<Bitmap>) -> PolarsResult<Box<dyn Array>> {
    let offsets = Offsets::<i64>::try_from_lengths(lengths.iter().copied())?;
    let dtype = ListArray::<i64>::default_datatype(items.dtype().clone());
    Ok(ListArray::try_new(dtype, offsets.into(), items, validity)?.boxed())
}

/// Fields go by their position, since structs that SQL takes as alike may name them differently.
pub fn struct_array(
    rows: usize,
    fields: Vec<Box<dyn Array>>,
    validity: Option<Bitmap>,
) -> PolarsResult<Box<dyn Array>> {
    let named = fields.iter().enumerate();
    let named =
        named.map(|(position, field)| ArrowField::new(position.to_string().into(), field.dtype().clone(), true));
    Ok(StructArray::try_new(ArrowDataType::Struct(named.collect()), rows, fields, validity)?.boxed())
}
