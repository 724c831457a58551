//! A column's domain: the set of values, other than null, that it admits.
//!
//! The validator compiles a domain's rules, the differ asks whether one domain contains another,
//! and lint asks whether one is empty.

mod alphabet;
mod automaton;
mod emptiness;
mod numeric_set;
mod rule;
mod search;
mod string_set;
#[cfg(test)]
mod tests;

pub use emptiness::is_provably_empty;
pub use rule::ValueRule;
pub use search::{Search, find, find_outside_type, find_with, key};

use super::{Literal, Pattern, StringFormat, Type, Value};

#[derive(Debug, Clone, PartialEq, Default)]
pub struct Domain {
    pub ty: Type,
    pub minimum: Option<Literal>,
    pub exclusive_minimum: Option<Literal>,
    pub maximum: Option<Literal>,
    pub exclusive_maximum: Option<Literal>,
    pub multiple_of: Option<Literal>,
    pub allowed: Option<Vec<Literal>>,
    pub forbidden: Vec<Literal>,
    pub pattern: Option<Pattern>,
    /// Characters of a string, or bytes of a binary.
    pub min_length: Option<u64>,
    pub max_length: Option<u64>,
    pub format: Option<StringFormat>,
    pub min_items: Option<u64>,
    pub max_items: Option<u64>,
    pub unique_items: bool,
}

impl Domain {
    /// The rules beyond the type, in the order that gives each its `check_number`.
    pub fn rules(&self) -> Vec<ValueRule<'_>> {
        // Without `..`, so that a new field cannot be left unchecked.
        let Domain {
            ty: _,
            minimum,
            exclusive_minimum,
            maximum,
            exclusive_maximum,
            multiple_of,
            allowed,
            forbidden,
            pattern,
            min_length,
            max_length,
            format,
            min_items,
            max_items,
            unique_items,
        } = self;
        [
            minimum.as_ref().map(ValueRule::Minimum),
            exclusive_minimum.as_ref().map(ValueRule::ExclusiveMinimum),
            maximum.as_ref().map(ValueRule::Maximum),
            exclusive_maximum.as_ref().map(ValueRule::ExclusiveMaximum),
            multiple_of.as_ref().map(ValueRule::MultipleOf),
            allowed.as_deref().map(ValueRule::Allowed),
            (!forbidden.is_empty()).then_some(ValueRule::Forbidden(forbidden)),
            pattern.as_ref().map(ValueRule::Pattern),
            min_length.or(*max_length).map(|_| ValueRule::Length(*min_length, *max_length)),
            format.map(ValueRule::Format),
            min_items.or(*max_items).map(|_| ValueRule::ItemCount(*min_items, *max_items)),
            unique_items.then_some(ValueRule::UniqueItems),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// The values of `ty` that keep one rule.
    pub fn with_rule(ty: Type, rule: ValueRule) -> Domain {
        let mut domain = Domain { ty, ..Domain::default() };
        match rule {
            ValueRule::Minimum(bound) => domain.minimum = Some(bound.clone()),
            ValueRule::ExclusiveMinimum(bound) => domain.exclusive_minimum = Some(bound.clone()),
            ValueRule::Maximum(bound) => domain.maximum = Some(bound.clone()),
            ValueRule::ExclusiveMaximum(bound) => domain.exclusive_maximum = Some(bound.clone()),
            ValueRule::MultipleOf(step) => domain.multiple_of = Some(step.clone()),
            ValueRule::Allowed(members) => domain.allowed = Some(members.to_vec()),
            ValueRule::Forbidden(members) => domain.forbidden = members.to_vec(),
            ValueRule::Pattern(pattern) => domain.pattern = Some(pattern.clone()),
            ValueRule::Length(min, max) => (domain.min_length, domain.max_length) = (min, max),
            ValueRule::Format(format) => domain.format = Some(format),
            ValueRule::ItemCount(min, max) => (domain.min_items, domain.max_items) = (min, max),
            ValueRule::UniqueItems => domain.unique_items = true,
        }
        domain
    }

    /// The type alone, and then with each of its rules.
    pub fn split(&self) -> Vec<Domain> {
        let alone = self.rules().into_iter().map(|rule| Domain::with_rule(self.ty, rule));
        [Domain { ty: self.ty, ..Domain::default() }].into_iter().chain(alone).collect()
    }

    /// Whether a value that is already of the type meets every rule.
    pub fn admits(&self, value: &Value) -> bool {
        self.rules().iter().all(|rule| rule.admits(value))
    }
}
