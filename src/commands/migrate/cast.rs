//! Casts that lose nothing. A value is spelt out and read as its new type, as a text file's cell would be.

use arrow_array::{Array, ArrayRef, make_array};
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, Field};

use crate::contract::checklist::{Slot, SlotId};
use crate::contract::temporal::SECOND;
use crate::contract::{Column, Type, Value};
use crate::data::grid::{CellKind, CellWriter};
use crate::data::{Faults, Spelling, Typer, values};
use crate::diff::pairing::Pairing;

/// Starts the name of a nested field that the new version drops.
const DROPPED: char = '\0';

pub struct Cast {
    pub array: ArrayRef,
    /// The values that did not survive, with their rows where those are known.
    pub lost: Vec<(Option<usize>, String)>,
}

pub fn is_same_inside(old: &Column, new: &Column) -> bool {
    old.children().count() == new.children().count()
        && old.children().zip(new.children()).all(|((step, old), (same, new))| {
            (step, old.data_name(), old.domain.ty) == (same, new.data_name(), new.domain.ty) && is_same_inside(old, new)
        })
}

/// `may_round` lets a computed number become the nearest float.
pub fn cast(array: &dyn Array, slots: &[Slot], root: SlotId, may_round: bool) -> Cast {
    let column = slots[root].column;
    let is_text = crate::data::typing::stored::contract_type(array.data_type()) == Some(Type::String);
    let kind = if is_text && column.date_format.is_some() { CellKind::Text } else { CellKind::Native };
    let texts: Vec<Option<String>> = (0..array.len()).map(|row| values::text(array, row)).collect();
    // A stored timestamp is a date if it is midnight in the column's timezone.
    let on_its_clock = |row: usize| {
        let Value::Timestamp(instant) = values::value(array, row)? else { return None };
        Some(Value::Timestamp(instant + i128::from(slots[root].zone.offset_at(instant)?) * SECOND).to_string())
    };
    let mut writer = CellWriter::default();
    for (row, text) in texts.iter().enumerate() {
        let clock = (column.domain.ty == Type::Date && !may_round).then(|| on_its_clock(row)).flatten();
        writer.push(kind, clock.as_deref().or(text.as_deref()));
    }
    let mut faults = Faults::default();
    let typed = Typer { slots, spelling: &Spelling::default(), lenient: true, faults: &mut faults }
        .array(root, writer.finish().column(0));
    let survives = |row: usize, text: &str| match (values::value(array, row), values::value(&typed, row)) {
        (_, None) => false,
        (Some(Value::Binary(bytes)), _) => std::str::from_utf8(&bytes).is_ok(),
        // `007` is not the number 7.
        (Some(Value::Text(_)), _) if column.domain.ty.is_numeric() && !may_round && has_padding(text) => false,
        (_, Some(Value::Float(float))) if !may_round && float.is_finite() => {
            !values::would_round(text.trim(), column.domain.ty)
        }
        _ => true,
    };
    let rows = texts.into_iter().enumerate().filter_map(|(row, text)| Some((row, text?)));
    let mut lost: Vec<_> =
        rows.filter(|(row, text)| !survives(*row, text)).map(|(row, text)| (Some(row), text)).collect();
    let inner = (0..slots.len()).map(SlotId::new).filter(|&slot| slot != root).filter_map(|slot| faults.bad.get(&slot));
    lost.extend(inner.flatten().map(|bad| (None, bad.text.clone())));
    let undeclared = faults.key_stats.undeclared_fields(slots).filter(|path| !path.contains(DROPPED));
    lost.extend(undeclared.map(|path| (None, format!("the undeclared field {path}"))));
    Cast { array: typed, lost }
}

/// `own`, with the value of `other` in each row where it is null. Both are of the type of `root`.
pub fn fill_nulls(own: Cast, other: Cast, slots: &[Slot], root: SlotId) -> Result<Cast, ArrowError> {
    let nulls = own.array.logical_nulls();
    let is_null = |row: usize| nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
    let array = if own.array.data_type() == other.array.data_type() {
        first_known(&own.array, &other.array)?
    } else {
        // One type may have several layouts, as a timestamp has one for each unit, so the two meet as text.
        let mut writer = CellWriter::default();
        for row in 0..own.array.len() {
            writer.push(
                CellKind::Native,
                values::text(if is_null(row) { &other.array } else { &own.array }, row).as_deref(),
            );
        }
        Typer { slots, spelling: &Spelling::default(), lenient: true, faults: &mut Faults::default() }
            .array(root, writer.finish().column(0))
    };
    let used = other.lost.into_iter().filter(|(row, _)| row.is_none_or(is_null));
    Ok(Cast { array, lost: own.lost.into_iter().chain(used).collect() })
}

/// `coalesce` of two arrays with one layout.
pub fn first_known(own: &dyn Array, other: &dyn Array) -> Result<ArrayRef, ArrowError> {
    let nulls = own.logical_nulls();
    let pick = |row: usize| (usize::from(nulls.as_ref().is_some_and(|nulls| nulls.is_null(row))), row);
    arrow_select::interleave::interleave(&[own, other], &(0..own.len()).map(pick).collect::<Vec<_>>())
}

fn has_padding(text: &str) -> bool {
    matches!(text.trim().trim_start_matches('-').as_bytes(), [b'+', ..] | [b'0', b'0'..=b'9', ..])
}

/// The same values, with the fields inside them under their new names.
pub fn rename_inside(array: &dyn Array, old: &Column, new: &Column) -> Result<ArrayRef, ArrowError> {
    renamed(array.to_data(), old, new).map(make_array)
}

fn renamed(data: ArrayData, old: &Column, new: &Column) -> Result<ArrayData, ArrowError> {
    let retyped = |field: &Field, child: &ArrayData| field.clone().with_data_type(child.data_type().clone());
    let (layout, children) = match (data.data_type(), old.items.as_deref().zip(new.items.as_deref())) {
        (DataType::Struct(fields), _) if !new.fields.is_empty() => {
            let sources = Pairing::new(&old.fields, &new.fields, true).sources;
            let (mut layout, mut children) = (Vec::new(), Vec::new());
            for (field, child) in fields.iter().zip(data.child_data()) {
                let before = old.fields.iter().position(|own| own.data_name() == field.name());
                let after = before.and_then(|before| {
                    sources.iter().position(|source| source.is_some_and(|source| source.0 == before))
                });
                let (name, child) = match (before, after) {
                    (Some(before), Some(after)) => (
                        new.fields[after].data_name().into(),
                        renamed(child.clone(), &old.fields[before], &new.fields[after])?,
                    ),
                    (Some(_), None) => (format!("{DROPPED}{}", field.name()), child.clone()),
                    _ => (field.name().clone(), child.clone()),
                };
                layout.push(retyped(field, &child).with_name(name));
                children.push(child);
            }
            (DataType::Struct(layout.into()), children)
        }
        (DataType::List(field), Some((old, new))) => {
            let items = renamed(data.child_data()[0].clone(), old, new)?;
            (DataType::List(retyped(field, &items).into()), vec![items])
        }
        (DataType::Map(field, sorted), Some((old, new))) => {
            let entries = &data.child_data()[0];
            let DataType::Struct(pair) = entries.data_type() else { return Ok(data) };
            let items = renamed(entries.child_data()[1].clone(), old, new)?;
            let pair = DataType::Struct(vec![Field::clone(&pair[0]), retyped(&pair[1], &items)].into());
            let children = vec![entries.child_data()[0].clone(), items];
            let entries = entries.clone().into_builder().data_type(pair).child_data(children).build()?;
            (DataType::Map(retyped(field, &entries).into(), *sorted), vec![entries])
        }
        _ => return Ok(data),
    };
    data.into_builder().data_type(layout).child_data(children).build()
}
