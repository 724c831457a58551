//! Rules on the values of one column.

use std::cmp::Ordering;
use std::fmt;

use bigdecimal::Signed;

use super::LeaveOut;
use crate::contract::domain::Domain;
use crate::contract::{Column, Literal, Pattern, StringFormat, Type, Zone};

/// One key of a column. Values are text, which the column's type reads as it does in a contract.
#[derive(Debug, Clone, PartialEq)]
pub enum Restriction {
    NotNull,
    Minimum(String),
    ExclusiveMinimum(String),
    Maximum(String),
    ExclusiveMaximum(String),
    MultipleOf(String),
    Allowed(Vec<String>),
    Forbidden(Vec<String>),
    /// In ECMA-262 syntax. It is searched for.
    Pattern(String),
    Format(StringFormat),
    MinLength(u64),
    MaxLength(u64),
    MinItems(u64),
    MaxItems(u64),
    UniqueItems,
}

/// Adds a rule to those that the column has, or else a note.
pub fn restrict(column: &mut Column, restriction: Restriction) {
    if let Err(why) = restriction.apply(column) {
        column.leave_out(format!("`{restriction}`"), why);
    }
}

/// Sets the default, or else adds a note. A list, struct or map is given as JSON.
pub fn set_default(column: &mut Column, text: &str) {
    match Literal::member(text, column.domain.ty, column.zone(Zone::UTC)) {
        Ok(default) => column.default = Some(default),
        Err(invalid) => column.leave_out("the default", invalid.message),
    }
}

impl Restriction {
    /// Where the column has the same key already, the stricter of the two stays. An error leaves it unchanged.
    pub fn apply(&self, column: &mut Column) -> Result<(), String> {
        let (ty, zone) = (column.domain.ty, column.zone(Zone::UTC));
        if !self.suits(ty) {
            return Err(format!("it does not apply to the type {ty}"));
        }
        let bound = |text: &str| Literal::bound(text, ty, zone).map_err(|invalid| invalid.message);
        let members = |texts: &[String]| {
            let mut seen = std::collections::HashSet::new();
            let distinct = texts.iter().filter(|text| seen.insert(*text));
            let members = distinct.map(|text| Literal::member(text, ty, zone).map_err(|invalid| invalid.message));
            members.collect::<Result<Vec<_>, _>>()
        };
        let domain: &mut Domain = &mut column.domain;
        match self {
            Self::NotNull => column.nullable = false,
            Self::Minimum(text) => tighten(&mut domain.minimum, bound(text)?, Ordering::Greater),
            Self::ExclusiveMinimum(text) => tighten(&mut domain.exclusive_minimum, bound(text)?, Ordering::Greater),
            Self::Maximum(text) => tighten(&mut domain.maximum, bound(text)?, Ordering::Less),
            Self::ExclusiveMaximum(text) => tighten(&mut domain.exclusive_maximum, bound(text)?, Ordering::Less),
            Self::MultipleOf(text) => {
                let step = bound(text)?;
                if !step.value.as_exact().is_some_and(|step| step.is_positive()) {
                    return Err("a step must be above 0".into());
                }
                set_once(&mut domain.multiple_of, step)?;
            }
            Self::Allowed(texts) => {
                let mut allowed = members(texts)?;
                allowed.retain(|member| domain.allowed.as_ref().is_none_or(|earlier| earlier.contains(member)));
                domain.allowed = Some(allowed);
            }
            Self::Forbidden(texts) => {
                let mut forbidden = members(texts)?;
                forbidden.retain(|member| !domain.forbidden.contains(member));
                domain.forbidden.extend(forbidden);
            }
            Self::Pattern(text) if Pattern::needs_backtracking(text) => {
                return Err("cvc's patterns have no look-around or backreferences".into());
            }
            Self::Pattern(text) => {
                set_once(&mut domain.pattern, Pattern::new(text).map_err(|invalid| invalid.message)?)?;
            }
            Self::Format(format) => set_once(&mut domain.format, *format)?,
            Self::MinLength(0) | Self::MinItems(0) => {}
            Self::MinLength(least) => domain.min_length = domain.min_length.max(Some(*least)),
            Self::MaxLength(most) => domain.max_length = Some(domain.max_length.map_or(*most, |own| own.min(*most))),
            Self::MinItems(least) => domain.min_items = domain.min_items.max(Some(*least)),
            Self::MaxItems(most) => domain.max_items = Some(domain.max_items.map_or(*most, |own| own.min(*most))),
            Self::UniqueItems => domain.unique_items = true,
        }
        Ok(())
    }

    pub fn suits(&self, ty: Type) -> bool {
        match self {
            Self::NotNull => true,
            Self::Minimum(_) | Self::ExclusiveMinimum(_) | Self::Maximum(_) | Self::ExclusiveMaximum(_) => {
                ty.is_ordered()
            }
            Self::MultipleOf(_) => ty.is_numeric(),
            Self::Allowed(_) | Self::Forbidden(_) => !ty.is_nested(),
            Self::Pattern(_) | Self::Format(_) => ty == Type::String,
            Self::MinLength(_) | Self::MaxLength(_) => matches!(ty, Type::String | Type::Binary),
            Self::MinItems(_) | Self::MaxItems(_) => matches!(ty, Type::List | Type::Map),
            Self::UniqueItems => ty == Type::List,
        }
    }

    /// The same rule as a SQL condition on `value`, which has the type `ty`.
    pub fn sql(&self, value: &str, ty: Type) -> String {
        let text = |text: &str| format!("'{}'", text.replace('\'', "''"));
        let constant = |own: &String| match ty {
            Type::Duration => format!("INTERVAL {}", text(own)),
            _ if ty.is_numeric() || ty == Type::Boolean => own.clone(),
            _ => text(own),
        };
        let list = |members: &[String]| members.iter().map(constant).collect::<Vec<_>>().join(", ");
        match self {
            Self::NotNull => format!("{value} IS NOT NULL"),
            Self::Minimum(bound) => format!("{value} >= {}", constant(bound)),
            Self::ExclusiveMinimum(bound) => format!("{value} > {}", constant(bound)),
            Self::Maximum(bound) => format!("{value} <= {}", constant(bound)),
            Self::ExclusiveMaximum(bound) => format!("{value} < {}", constant(bound)),
            Self::MultipleOf(step) => format!("{value} % {step} = 0"),
            Self::Allowed(members) => format!("{value} IN ({})", list(members)),
            Self::Forbidden(members) => format!("{value} NOT IN ({})", list(members)),
            Self::Pattern(pattern) => format!("regexp_like({value}, {})", text(pattern)),
            Self::Format(format) => format!("regexp_like({value}, {})", text(format.regex().as_str())),
            Self::MinLength(least) => format!("length({value}) >= {least}"),
            Self::MaxLength(most) => format!("length({value}) <= {most}"),
            Self::MinItems(least) => format!("cardinality({value}) >= {least}"),
            Self::MaxItems(most) => format!("cardinality({value}) <= {most}"),
            Self::UniqueItems => format!("cardinality(array_unique({value})) = cardinality({value})"),
        }
    }
}

fn tighten(own: &mut Option<Literal>, new: Literal, stricter: Ordering) {
    if own.as_ref().is_none_or(|own| new.value.compare(&own.value) == Some(stricter)) {
        *own = Some(new);
    }
}

fn set_once<T: PartialEq>(own: &mut Option<T>, new: T) -> Result<(), String> {
    if own.as_ref().is_some_and(|own| *own != new) {
        return Err("a column has room for one such rule".into());
    }
    *own = Some(new);
    Ok(())
}

/// As a contract would say it.
impl fmt::Display for Restriction {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotNull => write!(out, "nullable: false"),
            Self::Minimum(bound) => write!(out, "minimum: {bound}"),
            Self::ExclusiveMinimum(bound) => write!(out, "exclusive_minimum: {bound}"),
            Self::Maximum(bound) => write!(out, "maximum: {bound}"),
            Self::ExclusiveMaximum(bound) => write!(out, "exclusive_maximum: {bound}"),
            Self::MultipleOf(step) => write!(out, "multiple_of: {step}"),
            Self::Allowed(members) => write!(out, "allowed_values: [{}]", members.join(", ")),
            Self::Forbidden(members) => write!(out, "forbidden_values: [{}]", members.join(", ")),
            Self::Pattern(pattern) => write!(out, "pattern: {pattern}"),
            Self::Format(format) => write!(out, "format: {}", format.name()),
            Self::MinLength(least) => write!(out, "min_length: {least}"),
            Self::MaxLength(most) => write!(out, "max_length: {most}"),
            Self::MinItems(least) => write!(out, "min_items: {least}"),
            Self::MaxItems(most) => write!(out, "max_items: {most}"),
            Self::UniqueItems => write!(out, "unique_items: true"),
        }
    }
}
