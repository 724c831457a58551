//! Text cells into arrays of the declared type. A cell that is not of the type becomes null in the
//! array and is kept, with its text, as a [`BadCell`].

use std::sync::Arc;

use arrow_array::builder::StringViewBuilder;
use arrow_array::types::*;
use arrow_array::{ArrayRef, BinaryViewArray, BooleanArray, PrimitiveArray, StringViewArray};
use bigdecimal::ToPrimitive;

use super::json_key_stats::JsonKeyStats;
use super::plain_numbers::{Spelt, plain_decimal, plain_float, plain_integer};
use super::spelling::{self, Spelling};
use super::stored::UTC;
use crate::contract::checklist::{Slot, SlotId};
use crate::contract::temporal::{DAY, parse_date, parse_time, parse_timestamp};
use crate::contract::value::parse_exact;
use crate::contract::{Digits, Type, Value, Zone};
use crate::data::grid::{CellKind, TextColumn};

#[derive(Debug, Clone)]
pub struct BadCell {
    /// Its place among its slot's values, which for a nested slot is not its row.
    pub position: usize,
    pub text: String,
}

/// What typing a batch found, beside its arrays.
#[derive(Default)]
pub struct Faults {
    /// The cells of each slot that are not of its type.
    pub bad: hashbrown::HashMap<SlotId, Vec<BadCell>>,
    pub key_stats: JsonKeyStats,
    /// For each slot of type `any`, the positions whose text is JSON rather than a string, in order.
    pub json_cells: hashbrown::HashMap<SlotId, Vec<usize>>,
    /// The slots that were typed with a thousands mark that the file's first rows did not show.
    pub late_thousands_marks: hashbrown::HashMap<SlotId, char>,
}

pub struct Typer<'a> {
    pub slots: &'a [Slot<'a>],
    pub spelling: &'a Spelling,
    /// Under `--coerce`, a JSON string may spell a number.
    pub lenient: bool,
    pub faults: &'a mut Faults,
}

impl Typer<'_> {
    pub fn array(&mut self, slot: SlotId, column: TextColumn) -> ArrayRef {
        let (ty, zone, mark) =
            (self.slots[slot].column.domain.ty, self.slots[slot].zone, self.spelling.numbers.decimal);
        let iso = self.slots[slot].column.date_format.is_none() && self.spelling.dates.is_empty();
        let exact = |value: Value| value.as_exact();
        macro_rules! integers {
            ($ty:ty) => {
                Arc::new(self.primitives::<$ty>(
                    slot,
                    column,
                    |cell| plain_integer(cell)?.try_into().ok(),
                    |value| exact(value)?.to_i128()?.try_into().ok(),
                ))
            };
        }
        match ty {
            Type::Integer { signed: true, bits: 8 } => integers!(Int8Type),
            Type::Integer { signed: true, bits: 16 } => integers!(Int16Type),
            Type::Integer { signed: true, bits: 32 } => integers!(Int32Type),
            Type::Integer { signed: true, .. } => integers!(Int64Type),
            Type::Integer { bits: 8, .. } => integers!(UInt8Type),
            Type::Integer { bits: 16, .. } => integers!(UInt16Type),
            Type::Integer { bits: 32, .. } => integers!(UInt32Type),
            Type::Integer { .. } => integers!(UInt64Type),
            Type::Float { .. } => {
                let long = |bytes: &[u8]| {
                    fast_float2::parse::<f64, _>(bytes)
                        .ok()
                        .filter(|float| mark == b'.' && (1e-30..1e30).contains(&float.abs()))
                };
                let slow = |value| if let Value::Float(float) = value { Some(float) } else { None };
                Arc::new(self.primitives::<Float64Type>(
                    slot,
                    column,
                    |cell| plain_float(cell, mark).or_else(|| long(cell.bytes())),
                    slow,
                ))
            }
            Type::Decimal(Some(digits)) => self.decimals(slot, column, digits),
            Type::Decimal(None) => self.or_text(slot, column, |typer| {
                typer.decimals(slot, column, Digits { precision: 38, scale: typer.longest_fraction(slot, column) })
            }),
            Type::Number => self.or_text(slot, column, |typer| {
                Arc::new(typer.primitives::<Float64Type>(slot, column, |cell| plain_float(cell, mark), faithful_float))
            }),
            Type::Date => Arc::new(self.primitives::<Date32Type>(
                slot,
                column,
                |cell| parse_date(cell.bytes()).filter(|_| iso),
                |value| exact(value)?.to_i32(),
            )),
            Type::Time => Arc::new(self.primitives::<Time64NanosecondType>(
                slot,
                column,
                |cell| parse_time(cell.bytes()).filter(|_| iso),
                |value| exact(value)?.to_i64(),
            )),
            Type::Timestamp => {
                let quick = |bytes: &[u8]| parse_timestamp(bytes, zone).filter(|_| iso);
                self.finest(
                    slot,
                    column,
                    |typer| {
                        Arc::new(typer.ticks::<TimestampMicrosecondType>(slot, column, 1000, quick).with_timezone(UTC))
                    },
                    |typer| Arc::new(typer.ticks::<TimestampNanosecondType>(slot, column, 1, quick).with_timezone(UTC)),
                )
            }
            Type::Duration => self.finest(
                slot,
                column,
                |typer| Arc::new(typer.ticks::<DurationMicrosecondType>(slot, column, 1000, |_| None)),
                |typer| Arc::new(typer.ticks::<DurationNanosecondType>(slot, column, 1, |_| None)),
            ),
            Type::Boolean => Arc::new(
                (0..column.len)
                    .map(|row| self.value(slot, column, row).map(|value| value == Value::Boolean(true)))
                    .collect::<BooleanArray>(),
            ),
            Type::String | Type::Any => Arc::new(self.strings(slot, column)),
            Type::Binary => Arc::new(self.strings(slot, column).to_binary_view() as BinaryViewArray),
            Type::List | Type::Struct | Type::Map => self.nested(slot, column),
        }
    }

    pub(super) fn reject(&mut self, slot: SlotId, position: usize, text: &str) {
        self.faults.bad.entry(slot).or_default().push(BadCell { position, text: text.into() });
    }

    /// The general parser, of which the quick ones are shortcuts. `None` for a null or a bad cell.
    fn value(&mut self, slot: SlotId, column: TextColumn, row: usize) -> Option<Value> {
        let (kind, text) = column.get(row).filter(|(kind, text)| !text.is_empty() || *kind == CellKind::JsonString)?;
        let value = self.parse(slot, kind, &text);
        if value.is_none() {
            self.reject(slot, row, &text);
        }
        value
    }

    fn parse(&self, slot: SlotId, kind: CellKind, text: &str) -> Option<Value> {
        let Slot { column, zone, .. } = self.slots[slot];
        let (ty, strict) = (column.domain.ty, !self.lenient);
        match (kind, &column.date_format) {
            (CellKind::Fault, _) => None,
            (CellKind::JsonString, _) if strict && (ty.is_numeric() || ty == Type::Boolean) => None,
            (CellKind::Json, _) if strict && ty == Type::Boolean && !matches!(text, "true" | "false") => None,
            (CellKind::Text, _) if ty.is_numeric() => Value::parse(&self.spelling.numbers.canonical(text)?, ty, zone),
            // pandas writes booleans as floats once their column has a null.
            (CellKind::Text | CellKind::Native, _) if ty == Type::Boolean => match text.trim_ascii().as_bytes() {
                [digit @ (b'0' | b'1'), mark, b'0'] if *mark == b'.' || *mark == self.spelling.numbers.decimal => {
                    Some(Value::Boolean(*digit == b'1'))
                }
                _ => Value::parse(text, ty, zone),
            },
            // A stored number such as 20260301 is spelt like text, and a stored date has no spelling.
            (CellKind::Native, _) if ty.is_temporal() && parse_exact(text).is_some() => {
                self.parse(slot, CellKind::Text, text)
            }
            (CellKind::Native, _) if ty == Type::Date => match Value::parse(text, Type::Timestamp, Zone::UTC)? {
                Value::Timestamp(nanos) if nanos % DAY == 0 => Some(Value::Date((nanos / DAY) as i32)),
                _ => None,
            },
            (CellKind::Native, _) => Value::parse(text, ty, zone),
            (_, Some(format)) => format.read(text.trim(), ty, zone),
            _ if ty.is_temporal() && !self.spelling.dates.is_empty() => {
                spelling::read(self.spelling.dates, text.trim(), ty, zone)
            }
            _ => Value::parse(text, ty, zone),
        }
    }

    /// A value that `slow` cannot hold is rejected like any bad cell; see [`Self::or_text`].
    #[inline]
    fn primitives<T: ArrowPrimitiveType>(
        &mut self,
        slot: SlotId,
        column: TextColumn,
        quick: impl Fn(Spelt) -> Option<T::Native>,
        slow: impl Fn(Value) -> Option<T::Native>,
    ) -> PrimitiveArray<T> {
        let (text, numeric) = (column.text.as_slice(), self.slots[slot].column.domain.ty.is_numeric());
        let json_kind = if numeric { CellKind::Json } else { CellKind::JsonString };
        let mut null_rows = Vec::new();
        let mut values = vec![T::Native::default(); column.len];
        for (row, value) in values.iter_mut().enumerate() {
            let cell = column.cell(row);
            let is_plain = cell.kind() == CellKind::Text || cell.kind() == json_kind;
            if is_plain && let Some(read) = quick(Spelt::new(text, cell.range())) {
                *value = read;
            } else if let Some(read) = self.slowly(slot, column, row, &slow) {
                *value = read;
            } else {
                null_rows.push(row);
            }
        }
        PrimitiveArray::new(values.into(), column.nulls_at(&null_rows))
    }

    #[cold]
    fn slowly<N>(
        &mut self,
        slot: SlotId,
        column: TextColumn,
        row: usize,
        convert: &dyn Fn(Value) -> Option<N>,
    ) -> Option<N> {
        let native = convert(self.value(slot, column, row)?);
        if native.is_none() {
            self.reject(slot, row, &column.get(row)?.1);
        }
        native
    }

    fn ticks<T: ArrowPrimitiveType<Native = i64>>(
        &mut self,
        slot: SlotId,
        column: TextColumn,
        tick: i128,
        quick: impl Fn(&[u8]) -> Option<i128>,
    ) -> PrimitiveArray<T> {
        let whole = |nanos: i128| match i64::try_from(nanos) {
            Ok(nanos) => (nanos % tick as i64 == 0).then_some(nanos / tick as i64),
            Err(_) => i64::try_from(nanos / tick).ok().filter(|_| nanos % tick == 0),
        };
        self.primitives(slot, column, |cell| whole(quick(cell.bytes())?), |value| whole(value.as_exact()?.to_i128()?))
    }

    fn decimals(&mut self, slot: SlotId, column: TextColumn, Digits { precision, scale }: Digits) -> ArrayRef {
        let (mark, limit) = (self.spelling.numbers.decimal, 10u128.pow(precision.into()));
        let quick = |cell: Spelt| {
            let (digits, places) = plain_decimal(cell, mark)?;
            i128::from(digits)
                .checked_mul(10i128.pow(u32::from(scale).checked_sub(places as u32)?))
                .filter(|digits| digits.unsigned_abs() < limit)
        };
        let slow = |value: Value| {
            let number = value.as_exact()?;
            let scaled = Some(number.with_scale(scale.into())).filter(|scaled| *scaled == number)?;
            scaled.into_bigint_and_scale().0.to_i128().filter(|digits| digits.unsigned_abs() < limit)
        };
        Arc::new(
            self.primitives::<Decimal128Type>(slot, column, quick, slow)
                .with_data_type(arrow_schema::DataType::Decimal128(precision, scale as i8)),
        )
    }

    fn longest_fraction(&self, slot: SlotId, column: TextColumn) -> u8 {
        let places = |(kind, text): (CellKind, std::borrow::Cow<str>)| match plain_decimal(
            Spelt::new(text.as_bytes(), 0..text.len()),
            self.spelling.numbers.decimal,
        ) {
            Some((_, places)) => Some(places as i64),
            None => Some(self.parse(slot, kind, &text)?.as_exact()?.fractional_digit_count()),
        };
        (0..column.len).filter_map(|row| places(column.get(row)?)).max().unwrap_or(0).clamp(0, 38) as u8
    }

    /// The array, unless a cell that is of the type did not fit its layout.
    fn attempt(
        &mut self,
        slot: SlotId,
        column: TextColumn,
        build: impl FnOnce(&mut Self) -> ArrayRef,
    ) -> Option<ArrayRef> {
        let array = build(self);
        let is_valid = |bad: &BadCell| {
            column.get(bad.position).is_some_and(|(kind, text)| self.parse(slot, kind, &text).is_some())
        };
        if self.faults.bad.get(&slot).is_some_and(|bad| bad.iter().any(is_valid)) {
            self.faults.bad.remove(&slot);
            return None;
        }
        Some(array)
    }

    /// Where no layout has room for every value, they are kept as canonical text and judged one by one.
    fn or_text(&mut self, slot: SlotId, column: TextColumn, build: impl FnOnce(&mut Self) -> ArrayRef) -> ArrayRef {
        self.attempt(slot, column, build).unwrap_or_else(|| {
            let mut texts = StringViewBuilder::new();
            (0..column.len)
                .for_each(|row| texts.append_option(self.value(slot, column, row).map(|value| value.to_string())));
            Arc::new(texts.finish())
        })
    }

    /// Microseconds reach the year 9999, and nanoseconds only 2262, so those come second.
    fn finest(
        &mut self,
        slot: SlotId,
        column: TextColumn,
        micros: impl FnOnce(&mut Self) -> ArrayRef,
        nanos: impl FnOnce(&mut Self) -> ArrayRef,
    ) -> ArrayRef {
        self.attempt(slot, column, micros).unwrap_or_else(|| self.or_text(slot, column, nanos))
    }

    fn strings(&mut self, slot: SlotId, column: TextColumn) -> StringViewArray {
        let takes_anything = self.slots[slot].column.domain.ty == Type::Any;
        column.strings(|row, raw| {
            let keeps = takes_anything || (self.lenient && column.cell(row).kind() == CellKind::Json);
            if !keeps {
                self.reject(slot, row, raw);
            } else if takes_anything {
                self.faults.json_cells.entry(slot).or_default().push(row);
            }
            keeps
        })
    }
}

/// Whether every text is a value of the type, so that no cell can fail for its spelling.
pub fn takes_any_text(ty: Type) -> bool {
    matches!(ty, Type::String | Type::Binary | Type::Any)
}

/// The float whose shortest spelling is exactly this number, if there is one.
fn faithful_float(value: Value) -> Option<f64> {
    match &value {
        Value::Exact(number) => number
            .to_scientific_notation()
            .parse()
            .ok()
            .filter(|float| Value::Float(*float).as_exact().as_ref() == Some(number)),
        Value::Float(float) => Some(*float),
        _ => None,
    }
}
