//! The values that a column admits.
//!
//! A rule that changed is backward compatible if the whole old domain keeps the new rule, and forward compatible
//! if the whole new domain keeps the old one. So a rule that the others make redundant changes nothing.
//! The `expr` checks that read the column count as part of its domain.

use std::collections::HashSet;

use super::change::{ChangeSet, ChangeTarget, describe, text};
use super::rows::Claim;
use super::witness::{self, Cell};
use super::wording::quoted;
use crate::contract::domain::{self, Domain, Search, ValueRule};
use crate::contract::{DateFormat, Literal, Severity, Type, Value};
use crate::diagnostics::rules::Rule;

/// The rules that one key declares, and what to call it when they get looser, tighter, or neither.
struct Facet<'a> {
    key: &'static str,
    rules: Vec<ValueRule<'a>>,
    names: [Rule; 3],
}

fn facets(domain: &Domain) -> [Facet<'_>; 12] {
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
    } = domain;
    fn facet<'a>(key: &'static str, rules: &[Option<ValueRule<'a>>], names: [Rule; 3]) -> Facet<'a> {
        Facet { key, rules: rules.iter().copied().flatten().collect(), names }
    }
    // A limit moves one way only, so each version cannot have a value that the other's refuses.
    let limit = |key, rules: &[_], looser, tighter| facet(key, rules, [looser, tighter, Rule::Undecided]);
    let lower = [minimum.as_ref().map(ValueRule::Minimum), exclusive_minimum.as_ref().map(ValueRule::ExclusiveMinimum)];
    let upper = [maximum.as_ref().map(ValueRule::Maximum), exclusive_maximum.as_ref().map(ValueRule::ExclusiveMaximum)];
    use Rule::*;
    [
        limit("minimum", &lower, MinimumLowered, MinimumRaised),
        limit("maximum", &upper, MaximumRaised, MaximumLowered),
        facet(
            "multiple_of",
            &[multiple_of.as_ref().map(ValueRule::MultipleOf)],
            [MultipleOfLoosened, MultipleOfTightened, MultipleOfChanged],
        ),
        facet(
            "allowed_values",
            &[allowed.as_deref().map(ValueRule::Allowed)],
            [EnumWidened, EnumNarrowed, EnumChanged],
        ),
        facet(
            "forbidden_values",
            &[(!forbidden.is_empty()).then_some(ValueRule::Forbidden(forbidden))],
            [ForbiddenValuesRemoved, ForbiddenValuesAdded, ForbiddenValuesChanged],
        ),
        facet(
            "pattern",
            &[pattern.as_ref().map(ValueRule::Pattern)],
            [PatternWidened, PatternNarrowed, PatternChanged],
        ),
        limit(
            "min_length",
            &[min_length.map(|min| ValueRule::Length(Some(min), None))],
            MinLengthLowered,
            MinLengthRaised,
        ),
        limit(
            "max_length",
            &[max_length.map(|max| ValueRule::Length(None, Some(max)))],
            MaxLengthRaised,
            MaxLengthLowered,
        ),
        facet("format", &[format.map(ValueRule::Format)], [FormatLoosened, FormatTightened, FormatChanged]),
        limit(
            "min_items",
            &[min_items.map(|min| ValueRule::ItemCount(Some(min), None))],
            MinItemsLowered,
            MinItemsRaised,
        ),
        limit(
            "max_items",
            &[max_items.map(|max| ValueRule::ItemCount(None, Some(max)))],
            MaxItemsRaised,
            MaxItemsLowered,
        ),
        limit("unique_items", &[unique_items.then_some(ValueRule::UniqueItems)], UniqueRemoved, UniqueAdded),
    ]
}

impl Facet<'_> {
    fn shown(&self) -> Option<String> {
        let one = |rule: &ValueRule| match rule {
            ValueRule::ExclusiveMinimum(bound) | ValueRule::ExclusiveMaximum(bound) => {
                format!("{} (exclusive)", bound.text)
            }
            _ => rule.describe().split_once(": ").map_or_else(String::new, |(_, value)| value.into()),
        };
        (!self.rules.is_empty()).then(|| self.rules.iter().map(one).collect::<Vec<_>>().join(" and "))
    }

    /// A value of `cell` that these rules refuse.
    fn refused(&self, cell: Cell, avoid: &[String]) -> Search {
        let outside = |domain: &Domain, rule: &ValueRule| match domain::find(domain, Some(*rule), avoid) {
            Search::Empty => Search::Empty,
            _ if cell.has_checks() && cell.rules_out(cell.breaks(domain, *rule)) => Search::Empty,
            found => found,
        };
        let search = |rule: &ValueRule| match outside(&cell.column.domain, rule) {
            // Each rule has a tolerance of its own, so what several of them let through may be too much for one.
            Search::Empty if cell.column.tolerance.is_some() && cell.column.severity == Severity::Error => {
                let alone = cell.column.domain.split();
                if alone.iter().any(|domain| outside(domain, rule) == Search::Empty) {
                    Search::Empty
                } else {
                    Search::Undecided
                }
            }
            found => found,
        };
        self.rules.iter().fold(Search::Empty, |found, rule| found.or_else(|| search(rule)))
    }

    /// Cells of one version that these rules of the other may refuse: the value that was `found` by the keys alone, and
    /// then some that the checks let through too.
    fn candidates(&self, cell: Cell, found: Search, avoid: &[String]) -> impl Iterator<Item = String> {
        let found = found.value();
        let breaks_one = || Claim::any(self.rules.iter().map(|rule| cell.breaks(&cell.column.domain, *rule)));
        let others = (found.is_some() && cell.has_checks()).then(|| cell.rows.examples(breaks_one(), cell.path, avoid));
        found.into_iter().chain(others.into_iter().flatten()).filter_map(move |value| cell.spell(&value))
    }

    /// A list is told by its difference, which a long one would hide.
    fn edit(&self, new: &Facet) -> String {
        let (before, after) = match (self.rules.as_slice(), new.rules.as_slice()) {
            (
                [ValueRule::Allowed(old) | ValueRule::Forbidden(old)],
                [ValueRule::Allowed(new) | ValueRule::Forbidden(new)],
            ) => (old, new),
            _ if self.shown() == new.shown() => {
                return format!("{} is written as before, and is now another value", self.key);
            }
            _ => return describe(self.key, self.shown().as_deref(), new.shown().as_deref()),
        };
        let only_in = |verb: &str, these: &[Literal], those: &[Literal]| {
            let those: HashSet<String> = those.iter().map(|member| domain::key(&member.value)).collect();
            let own: Vec<Literal> =
                these.iter().filter(|member| !those.contains(&domain::key(&member.value))).cloned().collect();
            let list = Facet { rules: vec![ValueRule::Allowed(&own)], ..*self }.shown()?;
            (!own.is_empty()).then(|| format!("{verb} {}", quoted(&list)))
        };
        let parts: Vec<String> =
            only_in("loses", before, after).into_iter().chain(only_in("gains", after, before)).collect();
        format!("{} {}", self.key, if parts.is_empty() { "is listed differently".into() } else { parts.join(" and ") })
    }
}

/// Returns whether the two types are alike enough for what is inside them to be compared.
pub fn compare(changes: &mut ChangeSet, target: &ChangeTarget, old: Cell, new: Cell) -> bool {
    if !types(changes, target, old, new) {
        return false;
    }
    date_format(changes, target, old, new);
    if old.column.domain == new.column.domain {
        return true;
    }
    let (first, mut harmless) = (changes.list.len(), Vec::new());
    let avoid = witness::null_spellings(old, new);
    let pairs = facets(&old.column.domain).into_iter().zip(facets(&new.column.domain));
    for (before, after) in pairs.filter(|(before, after)| before.rules != after.rules) {
        let (lost, gained) = (after.refused(old, &avoid), before.refused(new, &avoid));
        let [looser, tighter, neither] = after.names;
        let rule = match (&lost, &gained) {
            (Search::Empty, Search::Empty) => {
                harmless.push((before, after));
                continue;
            }
            (Search::Empty, _) => looser,
            (Search::Undecided, _) | (_, Search::Undecided) => Rule::Undecided,
            (_, Search::Empty) => tighter,
            _ => neither,
        };
        let change = changes.add(rule, target, after.key, before.shown(), after.shown());
        change.says(before.edit(&after)).forward = gained == Search::Empty;
        if rule == Rule::Undecided {
            let is_tolerant = old.column.tolerance.is_some() || new.column.tolerance.is_some();
            let why = if is_tolerant { "where each rule has its own tolerance" } else { "within the search budget" };
            change.adds(format!("undecided {why}, so it counts as MAJOR"));
        }
        let texts = after.candidates(old, lost, &avoid).chain(before.candidates(new, gained, &avoid));
        change.witness = witness::first(old, new, texts);
    }
    let Some((before, after)) = harmless.first() else { return true };
    let edits = harmless.iter().map(|(before, after)| before.edit(after)).collect::<Vec<_>>().join(", ");
    match changes.list.get_mut(first) {
        Some(change) => change.adds(format!("also {edits}, which alters nothing more")),
        None => changes
            .add(Rule::EquivalentRewrite, target, after.key, before.shown(), after.shown())
            .says(format!("{edits}; no value is judged differently")),
    };
    true
}

/// Typed files store a type, so a type is wider or narrower whatever the rules beside it admit.
/// Returns whether the rules of both speak of the same kind of value.
fn types(changes: &mut ChangeSet, target: &ChangeTarget, old: Cell, new: Cell) -> bool {
    let (before, after) = (old.column.domain.ty, new.column.domain.ty);
    if before == after {
        return true;
    }
    let is_text = |ty| matches!(ty, Type::String | Type::Any);
    let comparable = (is_text(before) && is_text(after))
        || (before.is_numeric()
            && after.is_numeric()
            && (before.same_family(after) || [before, after].contains(&Type::Number)));
    // The rules of an untyped column are about text, and say nothing about the values of another type.
    let holds = |outer: Cell, inner: Type| {
        outer.column.domain.ty.holds(inner) && (comparable || outer.column.domain.rules().is_empty())
    };
    let rule = match (holds(new, before), holds(old, after)) {
        (true, _) => Rule::TypeWidened,
        (_, true) => Rule::TypeNarrowed,
        _ => Rule::TypeChanged,
    };
    // With the rules in force on both sides, so that the type alone makes the difference where it can.
    let outside = |cell: Cell, ty: Type| {
        let numeric = cell.column.domain.ty.is_numeric() && ty.is_numeric() && !ty.holds(cell.column.domain.ty);
        cell.spell(&numeric.then(|| domain::find_outside_type(&cell.column.domain, ty))??)
    };
    let mut texts: Vec<String> = outside(old, after).into_iter().chain(outside(new, before)).collect();
    if !comparable {
        texts.extend(old.samples().into_iter().chain(new.samples()));
    }
    let change = changes.add(rule, target, "type", text(Some(before)), text(Some(after)));
    change.witness = witness::first(old, new, texts);
    if !comparable {
        let edits = facets(&old.column.domain).into_iter().zip(facets(&new.column.domain));
        for (before, after) in edits.filter(|(before, after)| before.shown() != after.shown()) {
            change.adds(before.edit(&after));
        }
    }
    comparable
}

fn date_format(changes: &mut ChangeSet, target: &ChangeTarget, old: Cell, new: Cell) {
    let (before, after) = (&old.column.date_format, &new.column.date_format);
    if before == after {
        return;
    }
    let ty = new.column.domain.ty;
    let probes = match ty {
        Type::Date => ["2026-11-23", "1999-01-02"],
        Type::Time => ["17:30:45.123456789", "01:02:03"],
        _ => ["2026-11-23T17:30:45.123456789Z", "1999-01-02T03:04:05Z"],
    };
    let spellings = |format: &DateFormat| {
        probes.map(|probe| Value::parse(probe, ty, new.zone).and_then(|value| format.spell(&value, new.zone)))
    };
    // Without a format, ISO 8601 is always read. Any other spelling may be ambiguous.
    let is_iso = |format: &DateFormat| {
        let agrees = |text: &String| {
            Value::parse(text, ty, new.zone).is_some_and(|iso| format.read(text, ty, new.zone) == Some(iso))
        };
        spellings(format).iter().all(|text| text.as_ref().is_some_and(agrees))
    };
    let rule = match (before, after) {
        (Some(before), Some(after)) if spellings(before) == spellings(after) => Rule::EquivalentRewrite,
        (None, Some(after)) if is_iso(after) => Rule::FormatTightened,
        (Some(before), None) if is_iso(before) => Rule::FormatLoosened,
        _ => Rule::FormatChanged,
    };
    let shown = |format: &Option<DateFormat>| format.as_ref().map(|format| format.text.clone());
    // A column with no format may detect other spellings too, so only its own samples are sure to tell.
    let sure = [(old, after), (new, before)].into_iter().filter(|(_, other)| other.is_some());
    let texts = sure.flat_map(|(cell, _)| cell.samples());
    changes.add(rule, target, "format", shown(before), shown(after)).witness = witness::first(old, new, texts);
}
