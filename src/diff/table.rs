//! The keys of one table.

use std::cmp::Ordering;
use std::collections::{BTreeSet, HashMap};

use bigdecimal::BigDecimal;

use super::change::{ChangeSet, ChangeTarget, text};
use super::column::{self, Side};
use super::retirement::{self, Part};
use super::{checks, keys, meaning, wording};
use crate::contract::{CsvOptions, Deprecation, Quote, Reference, Sla, Table, duration};
use crate::diagnostics::rules::Rule;

/// Two versions of a table, with its columns already compared.
pub struct Pair<'a> {
    pub spot: ChangeTarget,
    pub old: &'a Table,
    pub new: &'a Table,
    /// The new path of each old column that stays.
    pub paths: HashMap<String, String>,
}

impl<'a> Pair<'a> {
    pub fn new(
        log: &mut ChangeSet,
        spot: ChangeTarget,
        old: &'a Table,
        new: &'a Table,
        retired: Vec<(Part, Deprecation)>,
    ) -> Self {
        let mut columns = column::Comparison::new(log, &spot, old, new);
        columns.fields(&Side::around(old, retired), &old.columns, &Side::around(new, Vec::new()), &new.columns);
        let paths = columns.paths;
        Pair { spot, old, new, paths }
    }

    /// What an old column is now called. One that went gets a name that no column has.
    pub fn renamed(&self, path: &str) -> String {
        self.paths.get(path).cloned().unwrap_or_else(|| format!("{path} (removed)"))
    }
}

/// An old reference in the new names, if it points into this contract.
pub fn follow(reference: &Reference, tables: &[Pair]) -> Reference {
    let Some(target) = tables.iter().find(|table| table.old.is_called(&reference.dataset)) else {
        return reference.clone();
    };
    let dataset = if target.new.is_called(&reference.dataset) { &reference.dataset } else { &target.new.name };
    let columns = reference.columns.iter().map(|name| target.paths.get(name).unwrap_or(name).clone());
    Reference { dataset: dataset.clone(), columns: columns.collect() }
}

pub fn compare(log: &mut ChangeSet, pair: &Pair, tables: &[Pair]) {
    let Table {
        // Compared when the tables and their columns were paired.
        name: _,
        physical_name: _,
        columns: _,
        // Compared in `keys` and `checks`.
        primary_key: _,
        unique: _,
        foreign_keys: _,
        checks: _,
        description,
        strict,
        ordered,
        grain,
        late_arrival,
        timezone,
        sla,
        drift,
        csv,
        deprecated,
        metadata,
    } = pair.old;
    let (spot, new) = (&pair.spot, pair.new);
    for (key, before, after, added, removed) in [
        ("strict", *strict, new.strict, Rule::StrictAdded, Rule::StrictRemoved),
        ("ordered", *ordered, new.ordered, Rule::OrderedAdded, Rule::OrderedRemoved),
    ] {
        log.differing(if after { added } else { removed }, spot, key, &text(Some(before)), &text(Some(after)));
    }
    column_order(log, pair);
    keys::compare(log, pair, tables);
    checks::compare(log, pair, tables);
    service_levels(log, pair, sla, &new.sla);
    meaning::stated(log, Rule::GrainChanged, (spot, "semantics.grain"), (grain, &new.grain), wording::same_words);
    let late = (late_arrival, &new.late_arrival);
    meaning::stated(log, Rule::LateArrivalChanged, (spot, "semantics.late_arrival"), late, wording::same_words);
    match (timezone, &new.timezone) {
        (old, new) if old == new => {}
        (Some(old), None) if every_clock_is_stated(new) => {
            let change = log.add(Rule::EquivalentRewrite, spot, "semantics.timezone", Some(old.text.clone()), None);
            change.adds("each date and time column states its own");
        }
        (old, stated) => {
            meaning::timezone(log, spot, "semantics.timezone", old.as_ref(), stated.as_ref());
            if old.is_none() && new.zone() != pair.old.zone() {
                let columns = new.walk().into_iter().filter(|(_, column)| column.timezone.is_none());
                meaning::first_timezone(log, new, columns);
            }
        }
    }
    log.differing(Rule::EnforcementChanged, spot, "drift", &text(drift.as_ref()), &text(new.drift.as_ref()));
    csv_options(log, spot, csv, &new.csv);
    retirement::compare(log, spot, deprecated, &new.deprecated);
    log.prose(Rule::DescriptionChanged, spot, "description", description.as_deref(), new.description.as_deref());
    log.metadata(spot, metadata, &new.metadata);
}

fn every_clock_is_stated(table: &Table) -> bool {
    let mut clocks = table.walk().into_iter().filter(|(_, column)| column.domain.ty.is_temporal()).peekable();
    clocks.peek().is_some() && clocks.all(|(_, column)| column.timezone.is_some())
}

fn column_order(log: &mut ChangeSet, pair: &Pair) {
    // Without a header a column is known by its position, so adding or removing one moves those after it.
    if !pair.old.csv.has_header() && !pair.new.csv.has_header() {
        let mut kept = (0..).zip(&pair.old.columns).filter_map(|(at, old)| Some((at, pair.paths.get(&old.name)?)));
        if let Some((_, moved)) = kept.find(|(at, name)| pair.new.columns.get(*at).is_none_or(|new| new.name != **name))
        {
            let change = log.add(Rule::ColumnsReordered, &pair.spot, "csv.header", None, None);
            change.says(format!("`{moved}` has another position, and the files have no header"));
            return;
        }
    }
    let before: Vec<&String> = pair.old.columns.iter().filter_map(|column| pair.paths.get(&column.name)).collect();
    let kept: BTreeSet<&String> = before.iter().copied().collect();
    let after: Vec<&String> =
        pair.new.columns.iter().map(|column| &column.name).filter(|name| kept.contains(name)).collect();
    let Some((was, now)) = before.iter().zip(&after).find(|(was, now)| was != now) else { return };
    let list = |names: &[&String]| Some(names.iter().map(|name| name.as_str()).collect::<Vec<_>>().join(", "));
    let matters = pair.old.ordered && pair.new.ordered;
    let rule = if matters { Rule::ColumnsReordered } else { Rule::EquivalentRewrite };
    let change = log.add(rule, &pair.spot, "ordered", list(&before), list(&after));
    change.says(format!("`{now}` now comes before `{was}`"));
    if !matters {
        change.adds("order matters only under `ordered`");
    }
}

fn service_levels(log: &mut ChangeSet, pair: &Pair, old: &Sla, new: &Sla) {
    let (spot, Sla { freshness, freshness_column, min_rows, max_rows, prose }) = (&pair.spot, old);
    let same_column = freshness_column.as_ref().map(|name| pair.renamed(name)) == new.freshness_column;
    // The column comes and goes with the limit that it serves.
    let with_the_limit = freshness.is_some() != new.freshness.is_some()
        && (if freshness.is_some() { &new.freshness_column } else { freshness_column }).is_none();
    if *freshness != new.freshness {
        let tighter = new.freshness.unwrap_or(i128::MAX) < freshness.unwrap_or(i128::MAX);
        let rule = if tighter { Rule::FreshnessTightened } else { Rule::FreshnessLoosened };
        let ages = (freshness.map(duration::display), new.freshness.map(duration::display));
        let change = log.add(rule, spot, "sla.freshness", ages.0, ages.1);
        if let Some(column) = freshness_column.as_ref().or(new.freshness_column.as_ref()).filter(|_| with_the_limit) {
            change.adds(format!("measured on `{column}`"));
        }
    }
    if !same_column && !with_the_limit {
        let columns = (freshness_column.clone(), new.freshness_column.clone());
        log.add(Rule::FreshnessColumnChanged, spot, "sla.freshness_column", columns.0, columns.1);
    }
    row_count(log, spot, (*min_rows, *max_rows), (new.min_rows, new.max_rows));
    for key in prose.keys().chain(new.prose.keys()).collect::<BTreeSet<_>>() {
        let (before, after) = (prose.get(key).map(String::as_str), new.prose.get(key).map(String::as_str));
        let is_share = SHARES.contains(&key.to_lowercase().as_str());
        let shares = [before, after].map(|words| words.filter(|_| is_share).and_then(percentage));
        let key = format!("sla.{key}");
        match shares[0].cmp(&shares[1]) {
            Ordering::Equal => log.prose(Rule::ProseChanged, spot, &key, before, after),
            Ordering::Less => drop(log.add(Rule::ServiceLevelTightened, spot, &key, text(before), text(after))),
            Ordering::Greater => drop(log.add(Rule::ServiceLevelLoosened, spot, &key, text(before), text(after))),
        }
    }
}

/// The service levels of which a higher percentage promises more. `av` is ODCS's short name.
const SHARES: [&str; 4] = ["availability", "av", "uptime", "completeness"];

/// The first one in the words, as in `at least 99.9% each month`.
fn percentage(words: &str) -> Option<BigDecimal> {
    let (head, _) = words.split_once('%').or(words.split_once("percent"))?;
    let number = head.trim_end().rsplit(|c: char| !c.is_ascii_digit() && c != '.' && c != ',').next()?;
    number.replace(',', ".").parse().ok()
}

type Range = (Option<u64>, Option<u64>);

fn row_count(log: &mut ChangeSet, spot: &ChangeTarget, old: Range, new: Range) {
    let within = |inner: Range, outer: Range| {
        outer.0.unwrap_or(0) <= inner.0.unwrap_or(0) && inner.1.unwrap_or(u64::MAX) <= outer.1.unwrap_or(u64::MAX)
    };
    let shown = |range: Range| match range {
        (Some(min), Some(max)) => Some(format!("{min}..{max}")),
        (Some(min), None) => Some(format!("at least {min}")),
        (None, max) => max.map(|max| format!("at most {max}")),
    };
    let rule = match (within(old, new), within(new, old)) {
        (true, true) => Rule::EquivalentRewrite,
        (true, false) => Rule::RowCountLoosened,
        (false, true) => Rule::RowCountTightened,
        (false, false) => Rule::RowCountChanged,
    };
    log.differing(rule, spot, "sla.row_count", &shown(old), &shown(new));
}

fn csv_options(log: &mut ChangeSet, spot: &ChangeTarget, old: &CsvOptions, new: &CsvOptions) {
    let shown = |options: &CsvOptions| {
        let CsvOptions {
            delimiter,
            quote,
            escape,
            comment,
            header,
            decimal,
            encoding,
            skip_rows,
            skip_footer,
            null_values,
        } = options;
        let quoted = |text: &Option<String>| text.as_ref().map(|text| format!("'{}'", text.escape_debug()));
        let mark = |mark: &Option<u8>| mark.map(|mark| format!("{:?}", char::from(mark)));
        let nulls: Vec<&String> = null_values.iter().collect::<BTreeSet<_>>().into_iter().collect();
        [
            ("csv.delimiter", quoted(delimiter)),
            ("csv.quote", text(quote.filter(|quote| *quote != Quote::Character(b'"')))),
            ("csv.escape", mark(escape)),
            ("csv.comment", quoted(comment)),
            ("csv.header", text(header.filter(|has_header| !has_header))),
            ("csv.skip_footer", text(skip_footer.filter(|lines| *lines > 0))),
            ("csv.decimal", mark(decimal)),
            ("csv.encoding", encoding.clone()),
            ("csv.skip_rows", text(*skip_rows)),
            ("csv.null_values", (!nulls.is_empty()).then(|| format!("{nulls:?}"))),
        ]
    };
    for ((key, before), (_, after)) in shown(old).into_iter().zip(shown(new)) {
        log.differing(Rule::CsvChanged, spot, key, &before, &after);
    }
}
