//! The keys of one table.

use std::collections::{BTreeSet, HashMap};

use super::change::{ChangeSet, ChangeTarget, text};
use super::column::{self, Side};
use super::retirement::{self, Part};
use super::rows::RowRules;
use super::{checks, drift, keys, meaning, service_levels, wording};
use crate::contract::{CsvOptions, Deprecation, Quote, Reference, Table};
use crate::diagnostics::rules::Rule;

/// Two versions of a table, with its columns already compared.
pub struct Pair<'a> {
    pub target: ChangeTarget,
    pub old: &'a Table,
    pub new: &'a Table,
    pub old_rows: RowRules<'a>,
    pub new_rows: RowRules<'a>,
    /// The new path of each old column that stays.
    pub paths: HashMap<String, String>,
}

impl<'a> Pair<'a> {
    pub fn new(
        changes: &mut ChangeSet,
        target: ChangeTarget,
        old: &'a Table,
        new: &'a Table,
        retired: Vec<(Part, Deprecation)>,
    ) -> Self {
        let (old_rows, new_rows) = (RowRules::of(old), RowRules::of(new));
        let mut columns = column::Comparison::new(changes, &target, &old_rows, &new_rows);
        columns.fields(&Side::around(old, retired), &old.columns, &Side::around(new, Vec::new()), &new.columns);
        let paths = columns.paths;
        Pair { target, old, new, old_rows, new_rows, paths }
    }

    /// What an old column is now called. One that went gets a name that no column has.
    pub fn renamed(&self, path: &str) -> String {
        self.paths.get(path).cloned().unwrap_or_else(|| format!("{path} (removed)"))
    }
}

/// An old reference in the new names, if it points into this contract.
pub fn follow(reference: &Reference, tables: &[Pair]) -> Reference {
    let Some(table) = tables.iter().find(|table| table.old.is_called(&reference.dataset)) else {
        return reference.clone();
    };
    let dataset = if table.new.is_called(&reference.dataset) { &reference.dataset } else { &table.new.name };
    let columns = reference.columns.iter().map(|name| table.paths.get(name).unwrap_or(name).clone());
    Reference { dataset: dataset.clone(), columns: columns.collect() }
}

pub fn compare(changes: &mut ChangeSet, pair: &Pair, tables: &[Pair]) {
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
    let (target, new) = (&pair.target, pair.new);
    for (key, before, after, added, removed) in [
        ("strict", *strict, new.strict, Rule::StrictAdded, Rule::StrictRemoved),
        ("ordered", *ordered, new.ordered, Rule::OrderedAdded, Rule::OrderedRemoved),
    ] {
        changes.differing(if after { added } else { removed }, target, key, &text(Some(before)), &text(Some(after)));
    }
    if !moves_a_headerless_column(changes, pair) {
        column_order(changes, pair);
    }
    keys::compare(changes, pair, tables);
    checks::compare(changes, pair, tables);
    service_levels::compare(changes, pair, sla, &new.sla);
    meaning::stated(changes, Rule::GrainChanged, (target, "semantics.grain"), (grain, &new.grain), wording::same_words);
    let late = (late_arrival, &new.late_arrival);
    meaning::stated(changes, Rule::LateArrivalChanged, (target, "semantics.late_arrival"), late, wording::same_words);
    match (timezone, &new.timezone) {
        (old, new) if old == new => {}
        (Some(old), None) if every_clock_is_stated(new) => {
            let change =
                changes.add(Rule::EquivalentRewrite, target, "semantics.timezone", Some(old.text.clone()), None);
            change.adds("each date and time column states its own");
        }
        (old, new) => meaning::timezone(changes, target, "semantics.timezone", old.as_ref(), new.as_ref()),
    }
    drift::compare(changes, pair, drift, &new.drift);
    csv_options(changes, target, csv, &new.csv);
    retirement::compare(changes, target, deprecated, &new.deprecated);
    changes.prose(Rule::DescriptionChanged, target, "description", description.as_deref(), new.description.as_deref());
    changes.metadata(target, metadata, &new.metadata);
}

fn every_clock_is_stated(table: &Table) -> bool {
    let mut clocks = table.walk().into_iter().filter(|(_, column)| column.domain.ty.is_temporal()).peekable();
    clocks.peek().is_some() && clocks.all(|(_, column)| column.timezone.is_some())
}

/// Without a header, a column is known by its position alone, so only the last ones may come or go.
fn moves_a_headerless_column(changes: &mut ChangeSet, pair: &Pair) -> bool {
    let mut positions = pair.old.columns.iter().zip(&pair.new.columns).enumerate();
    let moved = positions.find(|(_, (was, now))| pair.renamed(&was.name) != now.name);
    let (Some((position, (was, now))), false, false) = (moved, pair.old.csv.has_header(), pair.new.csv.has_header())
    else {
        return false;
    };
    let list =
        |table: &Table| Some(table.columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join(", "));
    let detail =
        format!("column {} is now `{}` and was `{}`, in files that have no header", position + 1, now.name, was.name);
    changes.add(Rule::ColumnsReordered, &pair.target, "csv.header", list(pair.old), list(pair.new)).says(detail);
    true
}

fn column_order(changes: &mut ChangeSet, pair: &Pair) {
    // Without a header a column is known by its position, so adding or removing one moves those after it.
    if !pair.old.csv.has_header() && !pair.new.csv.has_header() {
        let mut kept = (0..).zip(&pair.old.columns).filter_map(|(at, old)| Some((at, pair.paths.get(&old.name)?)));
        if let Some((_, moved)) = kept.find(|(at, name)| pair.new.columns.get(*at).is_none_or(|new| new.name != **name))
        {
            let change = changes.add(Rule::ColumnsReordered, &pair.target, "csv.header", None, None);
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
    let change = changes.add(rule, &pair.target, "ordered", list(&before), list(&after));
    change.says(format!("`{now}` now comes before `{was}`"));
    if !matters {
        change.adds("order matters only under `ordered`");
    }
}

fn csv_options(changes: &mut ChangeSet, target: &ChangeTarget, old: &CsvOptions, new: &CsvOptions) {
    let shown = |options: &CsvOptions| {
        let CsvOptions {
            delimiter,
            quote,
            escape: _,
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
            ("csv.escape", mark(&options.escape_character())),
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
        changes.differing(Rule::CsvChanged, target, key, &before, &after);
    }
}
