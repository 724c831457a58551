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
    find_with(domain.ty, &domain.rules(), rule.as_slice(), avoid)
}

/// As [`find`], for a value of `ty` that keeps every rule of `kept` and breaks every rule of `broken`.
pub fn find_with(ty: Type, kept: &[ValueRule], broken: &[ValueRule], avoid: &[String]) -> Search {
    let (to_keep, to_break) = (Membership::new(kept), Membership::new(broken));
    let wanted = |value: &Value| to_keep.keeps_all(value) && to_break.breaks_all(value);
    let among = |values: Vec<Value>| {
        let awkward = |text: String| text.trim().is_empty() || avoid.contains(&text);
        let found = values.into_iter().filter(wanted).min_by_key(|value| awkward(value.to_string()));
        found.map_or(Search::Empty, Search::Found)
    };
    if let Some(members) = lists_of(kept, broken).next() {
        return among(members.iter().filter_map(|member| as_type(&member.value, ty)).collect());
    }
    // Breaking a list of allowed values excludes its members, just as keeping a list of forbidden ones does.
    let excluded: Vec<&Literal> = lists_of(broken, kept).flatten().collect();
    match ty {
        Type::Boolean => among(vec![Value::Boolean(true), Value::Boolean(false)]),
        Type::Any | Type::String | Type::Binary => match text(kept, broken, &excluded, avoid) {
            Search::Found(found) => as_type(&found, ty).filter(wanted).map_or(Search::Undecided, Search::Found),
            other => other,
        },
        Type::List | Type::Map | Type::Struct => shape(ty, kept, broken),
        _ => ordered(NumericSet::of(ty, kept), broken, excluded.len(), &wanted).or_else(|| among(non_finite(ty))),
    }
}

/// The `allowed_values` among some rules, and the `forbidden_values` among some others.
fn lists_of<'a>(allowing: &[ValueRule<'a>], forbidding: &[ValueRule<'a>]) -> impl Iterator<Item = &'a [Literal]> {
    let allowed = allowing.iter().filter_map(|rule| if let ValueRule::Allowed(all) = rule { Some(*all) } else { None });
    let forbidden =
        forbidding.iter().filter_map(|rule| if let ValueRule::Forbidden(all) = rule { Some(*all) } else { None });
    allowed.chain(forbidden)
}

/// A number of `domain` for which the numeric type `ty` has no room.
pub fn find_outside_type(domain: &Domain, ty: Type) -> Option<Value> {
    let rules = domain.rules();
    let inside = Membership::new(&rules);
    let wanted = |value: &Value| inside.keeps_all(value) && as_type(value, ty).is_none();
    if let Some(members) = &domain.allowed {
        return members.iter().map(|member| member.value.clone()).find(wanted);
    }
    let (set, room, tries) =
        (NumericSet::of(domain.ty, &rules), NumericSet::of_type(ty), tries(domain.forbidden.len()));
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

/// Enough neighbouring points to get past every excluded value, even if each second point is a multiple.
fn tries(excluded: usize) -> usize {
    2 * excluded + 4
}

fn ordered(mut set: NumericSet, broken: &[ValueRule], excluded: usize, wanted: &dyn Fn(&Value) -> bool) -> Search {
    let mut decimals = 0;
    for rule in broken {
        let ValueRule::MultipleOf(step) = rule else {
            set.keep_breaking(*rule);
            continue;
        };
        let Some(step) = step.value.as_exact().filter(|step| !step.is_zero()) else { return Search::Undecided };
        if set.is_on_grid(&step) {
            return Search::Empty;
        }
        decimals = decimals.max(step.normalized().fractional_digit_count());
    }
    set.find(tries(excluded), decimals, wanted)
}

fn text(kept: &[ValueRule], broken: &[ValueRule], excluded: &[&Literal], avoid: &[String]) -> Search {
    let except = excluded.iter().map(|member| member.value.to_string()).collect();
    let mut set = StringSet { matching: Vec::new(), not_matching: Vec::new(), except, shortest: 0, longest: u64::MAX };
    for rule in kept {
        let (regex, min, max) = text_limits(rule);
        set.matching.extend(regex.filter(|regex| !set.matching.contains(regex)));
        set.shortest = set.shortest.max(min.unwrap_or(0));
        set.longest = set.longest.min(max.unwrap_or(u64::MAX));
    }
    text_breaking(set, broken, avoid)
}

/// The regex that a rule makes text match, and the least and the greatest length that it allows.
fn text_limits<'a>(rule: &ValueRule<'a>) -> (Option<&'a str>, Option<u64>, Option<u64>) {
    match *rule {
        ValueRule::Pattern(pattern) => (Some(pattern.regex.as_str()), None, None),
        ValueRule::Format(format) => (Some(format.regex().as_str()), None, format.max_length()),
        ValueRule::Length(min, max) => (None, min, max),
        _ => (None, None, None),
    }
}

/// Tries each way in which a member of `set` could break the first rule, and with each the remaining rules.
fn text_breaking<'a>(set: StringSet<'a>, broken: &[ValueRule<'a>], avoid: &[String]) -> Search {
    let Some((rule, rest)) = broken.split_first() else { return set.find(avoid) };
    // A list is already among the exceptions, and any other rule refuses all text.
    if !matches!(rule, ValueRule::Pattern(_) | ValueRule::Format(_) | ValueRule::Length(..)) {
        return text_breaking(set, rest, avoid);
    }
    let (regex, min, max) = text_limits(rule);
    let unmatched = regex
        .filter(|regex| !set.matching.contains(regex))
        .map(|regex| StringSet { not_matching: [set.not_matching.as_slice(), &[regex]].concat(), ..set.clone() });
    let shorter =
        min.and_then(|min| min.checked_sub(1)).map(|most| StringSet { longest: set.longest.min(most), ..set.clone() });
    let longer = max
        .and_then(|max| max.checked_add(1))
        .map(|least| StringSet { shortest: set.shortest.max(least), ..set.clone() });
    let ways = [unmatched, shorter, longer].into_iter().flatten();
    ways.fold(Search::Empty, |found, way| found.or_else(|| text_breaking(way, rest, avoid)))
}

/// Only the number of items, and whether they repeat, tell lists and maps apart.
fn shape(ty: Type, kept: &[ValueRule], broken: &[ValueRule]) -> Search {
    let ranges = |rules: &[ValueRule]| -> Vec<(u64, u64)> {
        let range = |rule: &ValueRule| match *rule {
            ValueRule::ItemCount(min, max) => Some((min.unwrap_or(0), max.unwrap_or(u64::MAX))),
            _ => None,
        };
        rules.iter().filter_map(range).collect()
    };
    let repeats = broken.contains(&ValueRule::UniqueItems);
    if repeats && kept.contains(&ValueRule::UniqueItems) {
        return Search::Empty;
    }
    let (inside, outside) = (ranges(kept), ranges(broken));
    let fewest = inside.iter().map(|range| range.0).fold(if repeats { 2 } else { 0 }, u64::max);
    let most = inside.iter().map(|range| range.1).fold(u64::MAX, u64::min);
    let just_outside = outside.iter().flat_map(|&(min, max)| [min.checked_sub(1), max.checked_add(1)]).flatten();
    let mut counts = just_outside.map(|count| count.min(most).max(fewest)).chain([fewest]);
    let is_within = |count: u64, &(min, max): &(u64, u64)| (min..=max).contains(&count);
    match counts.find(|&count| count <= most && !outside.iter().any(|range| is_within(count, range))) {
        None => Search::Empty,
        Some(count) if count > LONGEST_LIST => Search::Exists,
        Some(count) => {
            let distinct = ty == Type::Map || !repeats;
            Search::Found(Value::Nested((0..count).map(|item| if distinct { item } else { 0 }).collect()))
        }
    }
}

/// Rules with their lists hashed, so that comparing two long lists takes linear time.
struct Membership<'a>(Vec<(ValueRule<'a>, HashSet<String>)>);

impl<'a> Membership<'a> {
    fn new(rules: &[ValueRule<'a>]) -> Self {
        let keys = |rule: ValueRule| match rule {
            ValueRule::Allowed(members) | ValueRule::Forbidden(members) => {
                members.iter().map(|member| key(&member.value)).collect()
            }
            _ => HashSet::new(),
        };
        Self(rules.iter().map(|&rule| (rule, keys(rule))).collect())
    }

    /// For each rule, whether it admits `value`.
    fn verdicts(&self, value: &Value) -> impl Iterator<Item = bool> {
        self.0.iter().map(move |(rule, keys)| match rule {
            ValueRule::Allowed(_) => keys.contains(&key(value)),
            ValueRule::Forbidden(_) => !keys.contains(&key(value)),
            _ => rule.admits(value),
        })
    }

    fn keeps_all(&self, value: &Value) -> bool {
        self.verdicts(value).all(|admits| admits)
    }

    fn breaks_all(&self, value: &Value) -> bool {
        self.verdicts(value).all(|admits| !admits)
    }
}

/// The same text for values that compare equal.
pub fn key(value: &Value) -> String {
    value.as_exact().map_or_else(|| value.to_string(), |number| number.normalized().to_string())
}
