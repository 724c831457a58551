//! A SQL condition as keys of columns, where it says no more than they can: `size IN ('S', 'M')` is `allowed_values`.

use super::{Restriction, Strictness, add_row_check};
use crate::contract::sql::{Comparison, Expr, ExprKind, Function, RowExpression, Schema, SqlType};
use crate::contract::{Column, Table, Type, Value};

/// A column's position in its table, followed by the positions of fields inside it.
type Place = Vec<usize>;

#[derive(PartialEq)]
enum Demand {
    Key(Restriction),
    /// No key says this alone, but a bound or `nullable: false` refuses NaN too.
    NotNan,
}

type Demands = Vec<(Place, Demand)>;

/// Adds a condition that no row may make false: as keys if it can, and otherwise as a row check called `name`.
pub fn add_condition(table: &mut Table, name: &str, condition: &str, strictness: &Strictness) {
    match as_keys(table, condition, strictness) {
        Some(changed) => changed.into_iter().for_each(|(position, column)| table.columns[position] = column),
        None => add_row_check(table, name, condition, strictness),
    }
}

/// The columns that the condition changes, by position.
fn as_keys(table: &Table, condition: &str, strictness: &Strictness) -> Option<Vec<(usize, Column)>> {
    let tree = RowExpression::parse(condition).ok()?.bind(&Schema::of(table)).ok()?;
    let mut demands = demands(&tree, true)?;
    demands.sort_by_key(|(_, demand)| *demand == Demand::NotNan);
    let mut changed = std::collections::BTreeMap::new();
    for (place, demand) in demands {
        let top = changed.entry(place[0]).or_insert_with(|| table.columns[place[0]].clone());
        let column = place[1..].iter().try_fold(top, |column, &field| column.fields.get_mut(field))?;
        if !strictness.adopt(column) {
            return None;
        }
        match demand {
            Demand::Key(restriction) => restriction.apply(column).ok()?,
            Demand::NotNan if !column.nullable || !column.domain.admits(&Value::Float(f64::NAN)) => {}
            Demand::NotNan => return None,
        }
    }
    Some(changed.into_iter().collect())
}

/// What a row must meet for `condition` to be `wanted` or null.
fn demands(condition: &Expr, wanted: bool) -> Option<Demands> {
    let one = |place: Place, restriction| Some(vec![(place, Demand::Key(restriction))]);
    match (&condition.kind, wanted) {
        (ExprKind::Not(inner), _) => demands(inner, !wanted),
        (ExprKind::And(left, right), true) | (ExprKind::Or(left, right), false) => {
            let mut both = demands(left, wanted)?;
            both.extend(demands(right, wanted)?);
            Some(both)
        }
        (ExprKind::Or(left, right), true) | (ExprKind::And(left, right), false) => either(left, right, wanted),
        (ExprKind::IsNull(value), false) => {
            let place = place_of(value)?;
            // A field is null wherever the struct around it is.
            Some((1..=place.len()).map(|depth| (place[..depth].to_vec(), Demand::Key(Restriction::NotNull))).collect())
        }
        (ExprKind::Compare(comparison, left, right), _) => {
            let comparison = if wanted { *comparison } else { negated(*comparison)? };
            match left.as_literal() {
                Some(_) => compared(right, comparison.swapped(), left),
                None => compared(left, comparison, right),
            }
        }
        (ExprKind::Between { value, low, high }, true) => {
            let mut both = compared(value, Comparison::AtLeast, low)?;
            both.extend(compared(value, Comparison::AtMost, high)?);
            Some(both)
        }
        (ExprKind::In { value, members }, _) => {
            let members = members.iter().map(spelt).collect::<Option<_>>()?;
            one(place_of(value)?, if wanted { Restriction::Allowed(members) } else { Restriction::Forbidden(members) })
        }
        (ExprKind::Call(Function::Matches, arguments), true) => {
            let [text, pattern] = arguments.as_slice() else { return None };
            one(place_of(text)?, Restriction::Pattern(spelt(pattern)?))
        }
        (ExprKind::Call(Function::IsNan, arguments), false) => {
            Some(vec![(place_of(arguments.first()?)?, Demand::NotNan)])
        }
        _ => None,
    }
}

/// The demands of two conditions of which one is enough: `x IS NULL OR x > 0`, or `x = 1 OR x = 2`.
fn either(left: &Expr, right: &Expr, wanted: bool) -> Option<Demands> {
    for (guard, rest) in [(left, right), (right, left)] {
        if let Some(excused) = null_excused(guard, wanted) {
            let mut demands = demands(rest, wanted)?;
            demands.retain(|(place, demand)| {
                !(*demand == Demand::Key(Restriction::NotNull) && excused.starts_with(place))
            });
            return demands.iter().all(|(place, _)| place.starts_with(&excused)).then_some(demands);
        }
    }
    match (demands(left, wanted)?.as_slice(), demands(right, wanted)?.as_slice()) {
        ([(place, Demand::Key(Restriction::Allowed(some)))], [(same, Demand::Key(Restriction::Allowed(more)))])
            if place == same =>
        {
            Some(vec![(place.clone(), Demand::Key(Restriction::Allowed([some.as_slice(), more].concat())))])
        }
        _ => None,
    }
}

/// The column for which `guard` is `wanted` exactly when the column is null.
fn null_excused(guard: &Expr, wanted: bool) -> Option<Place> {
    match &guard.kind {
        ExprKind::Not(inner) => null_excused(inner, !wanted),
        ExprKind::IsNull(value) if wanted => place_of(value),
        _ => None,
    }
}

fn negated(comparison: Comparison) -> Option<Comparison> {
    Some(match comparison {
        Comparison::Equal => Comparison::NotEqual,
        Comparison::NotEqual => Comparison::Equal,
        Comparison::Less => Comparison::AtLeast,
        Comparison::AtMost => Comparison::Greater,
        Comparison::Greater => Comparison::AtMost,
        Comparison::AtLeast => Comparison::Less,
        Comparison::Same => return None,
    })
}

fn compared(subject: &Expr, comparison: Comparison, constant: &Expr) -> Option<Demands> {
    if let ExprKind::Call(function, arguments) = &subject.kind {
        let place = place_of(arguments.first()?)?;
        let restrictions = match (function, &arguments[0].ty) {
            (Function::Length, _) | (Function::OctetLength, SqlType::Binary) => {
                sized(comparison, constant, Restriction::MinLength, Restriction::MaxLength)?
            }
            (Function::ListLength, _) => sized(comparison, constant, Restriction::MinItems, Restriction::MaxItems)?,
            (Function::Remainder, ty)
                if ty.scale().is_some() && comparison == Comparison::Equal && is_zero(constant) =>
            {
                vec![Restriction::MultipleOf(spelt(arguments.get(1)?)?)]
            }
            _ => return None,
        };
        return Some(restrictions.into_iter().map(|restriction| (place.clone(), Demand::Key(restriction))).collect());
    }
    let place = place_of(subject)?;
    if constant.constant()?.is_nan() {
        return (comparison == Comparison::NotEqual).then(|| vec![(place, Demand::NotNan)]);
    }
    let value = spelt(constant)?;
    let restriction = match comparison {
        Comparison::AtLeast => Restriction::Minimum(value),
        Comparison::Greater => Restriction::ExclusiveMinimum(value),
        Comparison::AtMost => Restriction::Maximum(value),
        Comparison::Less => Restriction::ExclusiveMaximum(value),
        Comparison::Equal => Restriction::Allowed(vec![value]),
        Comparison::NotEqual => Restriction::Forbidden(vec![value]),
        Comparison::Same => return None,
    };
    Some(vec![(place, Demand::Key(restriction))])
}

/// A comparison of a length or a count, as its least and greatest value.
fn sized(
    comparison: Comparison,
    constant: &Expr,
    least: fn(u64) -> Restriction,
    most: fn(u64) -> Restriction,
) -> Option<Vec<Restriction>> {
    let size: u64 = spelt(constant)?.parse().ok()?;
    Some(match comparison {
        Comparison::AtLeast => vec![least(size)],
        Comparison::Greater => vec![least(size.checked_add(1)?)],
        Comparison::AtMost => vec![most(size)],
        Comparison::Less => vec![most(size.checked_sub(1)?)],
        Comparison::Equal => vec![least(size), most(size)],
        Comparison::NotEqual if size == 0 => vec![least(1)],
        Comparison::NotEqual | Comparison::Same => return None,
    })
}

/// The column or field that `value` is, seen through whatever changes no value.
fn place_of(value: &Expr) -> Option<Place> {
    match &value.kind {
        ExprKind::Column(column) => Some(vec![column.0]),
        ExprKind::Field(outer, position) => Some([place_of(outer)?, vec![*position]].concat()),
        ExprKind::Cast { value: inner, written, .. } => {
            let is_widened = written.is_none() && (inner.ty.is_number() || inner.ty == SqlType::Untyped);
            let is_same = matches!(written, Some(Type::String | Type::FLOAT64)) && inner.ty == value.ty;
            if is_widened || is_same { place_of(inner) } else { None }
        }
        _ => None,
    }
}

fn is_zero(constant: &Expr) -> bool {
    constant.ty.is_number() && spelt(constant).is_some_and(|number| number == "0")
}

/// A constant as a contract spells it.
fn spelt(constant: &Expr) -> Option<String> {
    match constant.constant()? {
        Value::Binary(_) | Value::Nested(_) => None,
        number @ (Value::Exact(_) | Value::Float(_)) => {
            Some(number.as_exact().map_or(number, |exact| Value::Exact(exact.normalized())).to_string())
        }
        other => Some(other.to_string()),
    }
}
