//! The one question behind containment and emptiness: does this domain hold a value that breaks that rule?
//!
//! A domain lies inside another exactly when no rule of the other has such a value. Each value that is
//! found has been put to [`ValueRule::admits`], so a witness never rests on the reasoning alone.

use std::collections::HashSet;

use bigdecimal::Zero;

use super::numeric_set::NumericSet;
use super::string_set::StringSet;
use super::{Domain, ValueRule};
use crate::contract::{Literal, Type, Value, Zone};

/// A list that proves a point about its length is spelt out up to this many items.
const LONGEST_LIST: u64 = 200;

#[derive(Debug, Clone, PartialEq)]
pub enum Search {
    /// There is no such value.
    Empty,
    /// For a list or map this is only a shape: an array of small numbers, equal where the items must be.
    Found(Value),
    /// There is one, too long to spell.
    Exists,
    /// The search ran out of budget.
    Undecided,
}

impl Search {
    /// The search over the union of two sets.
    pub fn or_else(self, other: impl FnOnce() -> Search) -> Search {
        if matches!(self, Search::Found(_)) {
            return self;
        }
        match (self, other()) {
            (_, found @ Search::Found(_)) => found,
            (Search::Exists, _) | (_, Search::Exists) => Search::Exists,
            (Search::Empty, Search::Empty) => Search::Empty,
            _ => Search::Undecided,
        }
    }

    pub fn value(self) -> Option<Value> {
        if let Search::Found(value) = self { Some(value) } else { None }
    }
}

/// A value of `domain` that breaks `rule`, or any value of it if there is no rule.
/// Where there is a choice, it is short, printable, and not spelt as one of `avoid`.
pub fn find(domain: &Domain, rule: Option<ValueRule>, avoid: &[String]) -> Search {
    let (inside, kept) = (Membership::new(domain.rules()), rule.map(|rule| Membership::new(vec![rule])));
    let wanted = |value: &Value| inside.admits(value) && kept.as_ref().is_none_or(|kept| !kept.admits(value));
    let among = |values: Vec<Value>| {
        let awkward = |text: String| text.trim().is_empty() || avoid.contains(&text);
        let found = values.into_iter().filter(wanted).min_by_key(|value| awkward(value.to_string()));
        found.map_or(Search::Empty, Search::Found)
    };
    match (&domain.allowed, rule, domain.ty) {
        (Some(members), ..) => among(members.iter().map(|member| member.value.clone()).collect()),
        (_, Some(ValueRule::Forbidden(members)), ty) => {
            among(members.iter().filter_map(|member| as_type(&member.value, ty)).collect())
        }
        (.., Type::Boolean) => among(vec![Value::Boolean(true), Value::Boolean(false)]),
        (.., Type::Any | Type::String | Type::Binary) => match text(domain, rule, avoid) {
            Search::Found(found) => as_type(&found, domain.ty).filter(wanted).map_or(Search::Undecided, Search::Found),
            other => other,
        },
        (.., Type::List | Type::Map | Type::Struct) => shape(domain, rule),
        (.., ty) => ordered(domain, rule, &wanted).or_else(|| among(non_finite(ty))),
    }
}

/// A number of `domain` for which the numeric type `ty` has no room.
pub fn find_outside_type(domain: &Domain, ty: Type) -> Option<Value> {
    let inside = Membership::new(domain.rules());
    let wanted = |value: &Value| inside.admits(value) && as_type(value, ty).is_none();
    if let Some(members) = &domain.allowed {
        return members.iter().map(|member| member.value.clone()).find(wanted);
    }
    let (set, room, tries) = (NumericSet::of(domain), NumericSet::of_type(ty), tries(domain, 0));
    let beyond = set.beyond(&room).into_iter().find_map(|part| part.find(tries, 0, &wanted).value());
    let between = || set.find(tries, room.decimals(), &wanted).value();
    beyond.or_else(between).or_else(|| non_finite(domain.ty).into_iter().find(wanted))
}

fn as_type(value: &Value, ty: Type) -> Option<Value> {
    let respelt = ty.is_numeric() || ty == Type::Binary;
    if respelt { Value::parse(&value.to_string(), ty, Zone::UTC) } else { Some(value.clone()) }
}

fn non_finite(ty: Type) -> Vec<Value> {
    match ty {
        Type::Float { .. } | Type::Number => [f64::INFINITY, f64::NEG_INFINITY, f64::NAN].map(Value::Float).into(),
        _ => Vec::new(),
    }
}

/// Enough neighbouring points to get past every listed value, even if each second point is a multiple.
fn tries(domain: &Domain, listed: usize) -> usize {
    2 * (domain.forbidden.len() + listed) + 4
}

fn ordered(domain: &Domain, rule: Option<ValueRule>, wanted: &dyn Fn(&Value) -> bool) -> Search {
    let (mut set, mut listed, mut decimals) = (NumericSet::of(domain), 0, 0);
    match rule {
        Some(ValueRule::Allowed(members)) => listed = members.len(),
        Some(ValueRule::MultipleOf(step)) => {
            let Some(step) = step.value.as_exact().filter(|step| !step.is_zero()) else { return Search::Undecided };
            if set.is_on_grid(&step) {
                return Search::Empty;
            }
            decimals = step.normalized().fractional_digit_count();
        }
        Some(bound) => set.keep_breaking(bound),
        None => {}
    }
    set.find(tries(domain, listed), decimals, wanted)
}

fn text(domain: &Domain, rule: Option<ValueRule>, avoid: &[String]) -> Search {
    let texts = |members: &[Literal]| members.iter().map(|member| member.value.to_string()).collect::<Vec<_>>();
    let format_limit = domain.format.and_then(|format| format.max_length());
    let pattern = domain.pattern.as_ref().map(|pattern| pattern.regex.as_str());
    let own = StringSet {
        matching: pattern.into_iter().chain(domain.format.map(|format| format.regex().as_str())).collect(),
        not_matching: None,
        except: texts(&domain.forbidden),
        shortest: domain.min_length.unwrap_or(0),
        longest: domain.max_length.into_iter().chain(format_limit).min().unwrap_or(u64::MAX),
    };
    let longer = |limit: Option<u64>| match limit.and_then(|limit| limit.checked_add(1)) {
        Some(least) => StringSet { shortest: own.shortest.max(least), ..own.clone() }.find(avoid),
        None => Search::Empty,
    };
    let shorter = |limit: Option<u64>| match limit.and_then(|limit| limit.checked_sub(1)) {
        Some(most) => StringSet { longest: own.longest.min(most), ..own.clone() }.find(avoid),
        None => Search::Empty,
    };
    let unmatched = |regex: &str| match own.matching.contains(&regex) {
        true => Search::Empty,
        false => StringSet { not_matching: Some(regex), ..own.clone() }.find(avoid),
    };
    match rule {
        Some(ValueRule::Pattern(pattern)) => unmatched(pattern.regex.as_str()),
        Some(ValueRule::Format(format)) => unmatched(format.regex().as_str()).or_else(|| longer(format.max_length())),
        Some(ValueRule::Length(min, max)) => shorter(min).or_else(|| longer(max)),
        Some(ValueRule::Allowed(members)) => {
            StringSet { except: [own.except.clone(), texts(members)].concat(), ..own.clone() }.find(avoid)
        }
        // Any other rule refuses all text.
        _ => own.find(avoid),
    }
}

fn shape(domain: &Domain, rule: Option<ValueRule>) -> Search {
    let (fewest, most) = (domain.min_items.unwrap_or(0), domain.max_items.unwrap_or(u64::MAX));
    let sized = |count: Option<u64>, repeats: bool| match count.filter(|count| (fewest..=most).contains(count)) {
        None => Search::Empty,
        Some(count) if count > LONGEST_LIST => Search::Exists,
        Some(count) => {
            let distinct = domain.unique_items || domain.ty == Type::Map || !repeats;
            Search::Found(Value::Nested((0..count).map(|place| if distinct { place } else { 0 }).collect()))
        }
    };
    match rule {
        Some(ValueRule::ItemCount(min, max)) => {
            let fewer = min.and_then(|min| min.checked_sub(1)).map(|count| count.min(most));
            let more = max.and_then(|max| max.checked_add(1)).map(|count| count.max(fewest));
            sized(fewer, false).or_else(|| sized(more, false))
        }
        Some(ValueRule::UniqueItems) if domain.unique_items => Search::Empty,
        Some(ValueRule::UniqueItems) => sized(Some(fewest.max(2)), true),
        _ => sized(Some(fewest), false),
    }
}

/// Rules with their lists hashed, so that comparing two long lists takes linear time.
struct Membership<'a>(Vec<(ValueRule<'a>, HashSet<String>)>);

impl<'a> Membership<'a> {
    fn new(rules: Vec<ValueRule<'a>>) -> Self {
        let keys = |rule: ValueRule| match rule {
            ValueRule::Allowed(members) | ValueRule::Forbidden(members) => {
                members.iter().map(|member| key(&member.value)).collect()
            }
            _ => HashSet::new(),
        };
        Self(rules.into_iter().map(|rule| (rule, keys(rule))).collect())
    }

    fn admits(&self, value: &Value) -> bool {
        self.0.iter().all(|(rule, keys)| match rule {
            ValueRule::Allowed(_) => keys.contains(&key(value)),
            ValueRule::Forbidden(_) => !keys.contains(&key(value)),
            _ => rule.admits(value),
        })
    }
}

/// The same text for values that compare equal.
pub fn key(value: &Value) -> String {
    value.as_exact().map_or_else(|| value.to_string(), |number| number.normalized().to_string())
}
