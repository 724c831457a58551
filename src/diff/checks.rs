//! Quality checks.

use std::collections::{BTreeSet, HashMap};

use sqlparser::dialect::GenericDialect;
use sqlparser::tokenizer::{Token, Tokenizer};

use super::change::{ChangeSet, ChangeTarget};
use super::claim::{Claim, conditions_imply};
use super::enforcement;
use super::table::Pair;
use super::wording::brief;
use crate::contract::diagnostics::check_path;
use crate::contract::sql::Query;
use crate::contract::{CheckKind, Column, Condition, Literal, Metric, QualityCheck, Severity, Table, domain};
use crate::diagnostics::rules::Rule;

/// Where the metadata of a check that cvc cannot run says what another tool would run.
const FOREIGN_KEYS: [&str; 2] = ["engine", "implementation"];

/// A check in terms that both versions share.
#[derive(Debug, PartialEq)]
enum Substance<'a> {
    Row(Claim),
    /// What is measured, what it must be, and whether it is a count or a percentage, if either.
    Measure(String, &'a [Condition], Option<bool>),
    Prose(&'a str),
    Foreign(String),
}

struct Entry<'a> {
    check: &'a QualityCheck,
    substance: Substance<'a>,
}

/// `rename` is for a column of `table`, and `word` for any name in a query.
fn entries<'a>(table: &'a Table, rename: &dyn Fn(&str) -> String, word: &dyn Fn(&str) -> String) -> Vec<Entry<'a>> {
    let substance = |check: &'a QualityCheck| match &check.kind {
        CheckKind::Row(expression) => Substance::Row(Claim::of(expression, table, rename)),
        CheckKind::Query { query, conditions } => Substance::Measure(query_key(query, word), conditions, None),
        CheckKind::NamedMetric { metric, conditions } => {
            let is_count = metric.definition.function.is_count().then_some(true);
            Substance::Measure(query_key(&metric.query, word), conditions, is_count)
        }
        CheckKind::Metric { metric, percent, conditions } => {
            Substance::Measure(metric_text(metric, *percent, rename), conditions, Some(!percent))
        }
        CheckKind::Prose(text) => Substance::Prose(text),
        CheckKind::Foreign { reason } => {
            Substance::Foreign(format!("{reason} {:?}", FOREIGN_KEYS.map(|key| check.metadata.get(key))))
        }
    };
    table.checks.iter().map(|check| Entry { check, substance: substance(check) }).collect()
}

fn query_key(query: &Query, word: &dyn Fn(&str) -> String) -> String {
    let tokens = Tokenizer::new(&GenericDialect, &query.ast.to_string()).tokenize();
    let spell = |token: Token| match token {
        Token::Word(name) => word(&name.value),
        other => other.to_string(),
    };
    tokens.map_or_else(|_| query.text.clone(), |tokens| tokens.into_iter().map(spell).collect())
}

fn metric_text(metric: &Metric, percent: bool, rename: &dyn Fn(&str) -> String) -> String {
    let set = |values: &[Literal]| values.iter().map(|member| domain::key(&member.value)).collect::<BTreeSet<_>>();
    let renamed = |columns: &[String]| columns.iter().map(|name| rename(name)).collect::<BTreeSet<_>>();
    let what = match metric {
        Metric::Rows => "rows".into(),
        Metric::Nulls { column } => format!("nulls in {}", rename(column)),
        Metric::Missing { column, values, nulls } => {
            format!("values of {} in {:?}{}", rename(column), set(values), if *nulls { " or null" } else { "" })
        }
        Metric::Invalid { column, valid, pattern } => {
            let valid = valid.as_deref().map(|valid| format!(" outside {:?}", set(valid)));
            let pattern = pattern.as_ref().map(|pattern| format!(" not matching {}", pattern.text));
            format!("values of {}{}{}", rename(column), valid.unwrap_or_default(), pattern.unwrap_or_default())
        }
        Metric::Duplicates { columns } => format!("duplicates of {:?}", renamed(columns)),
        Metric::RepeatedRows { columns } => format!("repeated rows of {:?}", renamed(columns)),
    };
    format!("{} of {what}", if percent { "percentage" } else { "count" })
}

fn shown(check: &QualityCheck) -> Option<String> {
    let all = |conditions: &[Condition]| conditions.iter().map(ToString::to_string).collect::<Vec<_>>().join(" and ");
    Some(match &check.kind {
        CheckKind::Row(expression) => expression.text.trim().into(),
        CheckKind::Query { query, conditions } => format!("{}: {}", all(conditions), query.text.trim()),
        CheckKind::NamedMetric { metric, conditions } => {
            format!("{}: {}", Condition::all_in_words(conditions, metric.definition.function.unit()), metric.definition)
        }
        CheckKind::Metric { metric, percent, conditions } => {
            format!("{}: {}", all(conditions), metric_text(metric, *percent, &str::to_owned))
        }
        CheckKind::Prose(text) | CheckKind::Foreign { reason: text } => text.clone(),
    })
}

impl Substance<'_> {
    fn implies(&self, other: &Substance) -> bool {
        match (self, other) {
            (_, Substance::Prose(_)) => true,
            (Substance::Row(own), Substance::Row(theirs)) => own.implies(theirs),
            (Substance::Measure(measure, own, count), Substance::Measure(same, theirs, _)) => {
                measure == same && conditions_imply(own, theirs, *count == Some(true), count.map(|_| 0.into()))
            }
            _ => self == other,
        }
    }

    /// The same for checks that are probably one, under two names.
    fn key(&self) -> String {
        match self {
            Substance::Measure(measure, ..) => measure.clone(),
            other => format!("{other:?}"),
        }
    }
}

/// All the checks of one version, as grounds for a check of the other.
struct Grounds<'a> {
    entries: &'a [Entry<'a>],
    /// What holds for every row, without exception.
    rows: Claim,
    measures: Measures,
}

/// For each measure, what it is known to be, and whether it is a count.
type Measures = HashMap<String, (Vec<Condition>, bool)>;

/// The metrics that a table's plain rules settle, as `unique` makes the count of duplicates 0.
fn settled(table: &Table, rename: &dyn Fn(&str) -> String) -> Measures {
    let keys = table.unique.iter().chain([&table.primary_key]);
    let mut zero: Vec<Metric> = keys.map(|key| Metric::Duplicates { columns: key.clone() }).collect();
    let is_firm = |column: &Column| column.severity == Severity::Error && column.tolerance.is_none();
    for (path, column) in table.walk().into_iter().filter(|(_, column)| is_firm(column)) {
        let domain = &column.domain;
        zero.extend(column.unique.then(|| Metric::Duplicates { columns: vec![path.clone()] }));
        if !column.nullable {
            zero.push(Metric::Nulls { column: path.clone() });
            zero.push(Metric::Missing { column: path.clone(), values: domain.forbidden.clone(), nulls: true });
        }
        for (valid, pattern) in [(&domain.allowed, &None), (&None, &domain.pattern), (&domain.allowed, &domain.pattern)]
        {
            zero.push(Metric::Invalid { column: path.clone(), valid: valid.clone(), pattern: pattern.clone() });
        }
    }
    let known =
        |metric, percent: bool| (metric_text(metric, percent, rename), (vec![Condition::Equal(0.into())], !percent));
    let mut measures: Measures = zero.iter().flat_map(|metric| [known(metric, false), known(metric, true)]).collect();
    let least = table.sla.min_rows.map(|rows| Condition::AtLeast(rows.into()));
    let range: Vec<_> =
        least.into_iter().chain(table.sla.max_rows.map(|rows| Condition::AtMost(rows.into()))).collect();
    measures.extend((!range.is_empty()).then(|| (metric_text(&Metric::Rows, false, rename), (range, true))));
    measures
}

impl<'a> Grounds<'a> {
    fn new(entries: &'a [Entry<'a>], bounds: Vec<Claim>, measures: Measures) -> Self {
        let firm = entries.iter().filter(|entry| entry.is_firm()).filter_map(|entry| match &entry.substance {
            Substance::Row(claim) => Some(claim.clone()),
            _ => None,
        });
        Grounds { entries, rows: Claim::All(firm.chain(bounds).collect()), measures }
    }

    fn imply(&self, entry: &Entry) -> bool {
        match &entry.substance {
            Substance::Row(claim) => self.rows.implies(claim),
            Substance::Measure(measure, needed, _) if self.settle(measure, needed) => true,
            other => self.entries.iter().any(|own| own.is_firm() && own.substance.implies(other)),
        }
    }

    fn settle(&self, measure: &str, needed: &[Condition]) -> bool {
        let known = self.measures.get(measure);
        known.is_some_and(|(known, is_count)| conditions_imply(known, needed, *is_count, Some(0.into())))
    }
}

impl Entry<'_> {
    fn is_firm(&self) -> bool {
        self.check.severity == Severity::Error && self.check.tolerance.is_none()
    }
}

pub fn compare(log: &mut ChangeSet, pair: &Pair, tables: &[Pair]) {
    if pair.old.checks.is_empty() && pair.new.checks.is_empty() {
        return;
    }
    let renames = tables.iter().flat_map(|table| table.paths.iter().chain([(&table.old.name, &table.new.name)]));
    let renames: HashMap<String, String> =
        renames.filter(|(old, new)| old != new).map(|(old, new)| (old.to_lowercase(), new.to_lowercase())).collect();
    let word = |word: &str| renames.get(&word.to_lowercase()).cloned().unwrap_or_else(|| word.to_lowercase());
    let old = entries(pair.old, &|name| pair.renamed(name), &word);
    let new = entries(pair.new, &str::to_owned, &str::to_lowercase);
    let (mut sources, mut taken) = (vec![None; new.len()], vec![false; old.len()]);
    let keys: [fn(&Entry) -> String; 2] = [|entry| entry.check.name.clone(), |entry| entry.substance.key()];
    for key in keys {
        let mut free: HashMap<String, Vec<usize>> = HashMap::new();
        (0..old.len())
            .rev()
            .filter(|&place| !taken[place])
            .for_each(|place| free.entry(key(&old[place])).or_default().push(place));
        for (source, entry) in sources.iter_mut().zip(&new).filter(|(source, _)| source.is_none()) {
            *source = free.get_mut(&key(entry)).and_then(Vec::pop).inspect(|&place| taken[place] = true);
        }
    }
    let grounds = (
        Grounds::new(
            &old,
            Claim::of_bounds(pair.old, |name| pair.renamed(name)),
            settled(pair.old, &|name| pair.renamed(name)),
        ),
        Grounds::new(&new, Claim::of_bounds(pair.new, str::to_owned), settled(pair.new, &str::to_owned)),
    );
    let spot = |entry: &Entry| {
        pair.spot.inside(&check_path(&entry.check.name), &format!("quality_checks.{}", brief(&entry.check.name)))
    };
    for (entry, source) in new.iter().zip(sources) {
        match source {
            Some(place) => kept(log, &spot(entry), &old[place], entry, &grounds),
            None => came_or_went(log, &spot(entry), entry, true, &grounds.0),
        }
    }
    for (entry, _) in old.iter().zip(taken).filter(|(_, taken)| !taken) {
        came_or_went(log, &spot(entry), entry, false, &grounds.1);
    }
}

fn came_or_went(log: &mut ChangeSet, spot: &ChangeTarget, entry: &Entry, came: bool, other: &Grounds) {
    let (rule, what) = match entry.substance {
        Substance::Prose(_) => (Rule::ProseChanged, "prose check"),
        _ if other.imply(entry) => (Rule::EquivalentRewrite, "redundant check"),
        _ => (if came { Rule::CheckAdded } else { Rule::CheckRemoved }, "check"),
    };
    let text = shown(entry.check);
    let quoted = text
        .as_deref()
        .filter(|text| *text != entry.check.name)
        .map(|text| format!(": {}", super::wording::quoted(text)));
    let (before, after) = if came { (None, text) } else { (text, None) };
    let detail = format!("{what} {}{}", if came { "added" } else { "removed" }, quoted.unwrap_or_default());
    log.add(rule, spot, "expr", before, after).says(detail);
}

fn kept(log: &mut ChangeSet, spot: &ChangeTarget, old: &Entry, new: &Entry, grounds: &(Grounds, Grounds)) {
    let QualityCheck { name, kind: _, severity, tolerance, description, metadata } = old.check;
    let (before, after) = (shown(old.check), shown(new.check));
    // An unnamed check goes by its text.
    let is_named = |check: &QualityCheck| shown(check).is_some_and(|text| !text.ends_with(check.name.trim()));
    if is_named(old.check) || is_named(new.check) {
        log.differing(Rule::AnnotationChanged, spot, "name", &Some(name.clone()), &Some(new.check.name.clone()));
    }
    let mut is_prose = false;
    if let (Substance::Prose(before), Substance::Prose(after)) = (&old.substance, &new.substance) {
        is_prose = true;
        log.prose(Rule::ProseChanged, spot, "description", Some(before), Some(after));
    } else if old.substance != new.substance {
        let backward = old.substance.implies(&new.substance) || grounds.0.imply(new);
        let forward = new.substance.implies(&old.substance) || grounds.1.imply(old);
        let rule = match (&old.substance, &new.substance) {
            _ if backward && forward => Rule::EquivalentRewrite,
            (Substance::Prose(_), _) => Rule::CheckAdded,
            (_, Substance::Prose(_)) => Rule::CheckRemoved,
            _ if backward => Rule::CheckLoosened,
            _ if forward => Rule::CheckTightened,
            (Substance::Measure(measure, ..), Substance::Measure(same, ..)) if measure == same => Rule::CheckChanged,
            _ => Rule::Undecided,
        };
        let change = log.add(rule, spot, "expr", before.clone(), after.clone());
        change.says(super::change::describe("check", before.as_deref(), after.as_deref()));
        if rule == Rule::Undecided {
            change.adds("undecided, as neither is proven to imply the other, so it counts as MAJOR");
        }
    }
    if !is_prose {
        enforcement::compare(log, spot, (*severity, tolerance), (new.check.severity, &new.check.tolerance), false);
    } else if (severity, tolerance) != (&new.check.severity, &new.check.tolerance) {
        log.add(Rule::ProseChanged, spot, "severity", None, None)
            .says("the severity or tolerance of a prose check changed");
    }
    log.prose(Rule::DescriptionChanged, spot, "description", description.as_deref(), new.check.description.as_deref());
    log.metadata(spot, metadata, &new.check.metadata);
}
