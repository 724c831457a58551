//! `--data`: the real validator judges the same rows under both versions.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use arrow_buffer::BooleanBufferBuilder;

use crate::contract::checklist::{Checklist, Declaration, RuleKind, TableRule};
use crate::contract::domain::ValueRule;
use crate::contract::{Classification, ContractDocument, Table};
use crate::data::tables::inputs::Inputs;
use crate::diagnostics::error::Result;
use crate::diagnostics::rules::{Rule, RuleGroup};
use crate::diff::pairing::Pairing;
use crate::diff::reach::{Hit, Impact};
use crate::diff::{Change, brief};
use crate::engine::local::measure::{ValidatedTable, validate_table};
use crate::engine::local::{Options, Subject, sql};
use crate::engine::outcome::{Case, CheckStatus, FailureCase, judge_rule};

const EXAMPLES: usize = 3;

/// A set of rows, at one bit each.
#[derive(Default)]
struct Rows(BTreeMap<usize, BooleanBufferBuilder>);

impl Rows {
    fn insert(&mut self, file: usize, row: u64) {
        let bits = self.0.entry(file).or_insert_with(|| BooleanBufferBuilder::new(0));
        bits.advance((row as usize + 1).saturating_sub(bits.len()));
        bits.set_bit(row as usize, true);
    }

    fn contains(&self, file: usize, row: u64) -> bool {
        self.0.get(&file).is_some_and(|bits| (row as usize) < bits.len() && bits.get_bit(row as usize))
    }

    fn count(&self) -> u64 {
        self.0.values().flat_map(BooleanBufferBuilder::as_slice).map(|byte| u64::from(byte.count_ones())).sum()
    }
}

#[derive(Default)]
struct RowImpact {
    rows: Rows,
    checks: BTreeSet<String>,
    examples: Vec<String>,
}

/// `tables` are the two versions of the table that the data is.
pub fn measure(
    (old, new): (&ContractDocument, &ContractDocument),
    tables: (&Table, &Table),
    changes: &[Change],
    inputs: &Inputs,
    options: &Options,
) -> Result<Impact> {
    let guarded = as_secret_as_before(tables.0, tables.1);
    let subjects = [tables.0, &guarded].map(|table| [Subject { table, inputs: inputs.clone() }]);
    let lists = (Checklist::new(tables.0), one_limit_to_a_rule(Checklist::new(&guarded)));
    let mut before = [validate_table(old, &lists.0, &subjects[0][0], &subjects[0], options)?];
    let mut after = [validate_table(new, &lists.1, &subjects[1][0], &subjects[1], options)?];
    sql::run_queries(old, &mut before)?;
    sql::run_queries(new, &mut after)?;
    let ([before], [after]) = (before, after);
    let sizes: Vec<u64> = before.ledger.evidence.files.iter().map(|file| file.rows).collect();

    // A delivery that is too small or too old today has no bad row for all that.
    let (mut failing, mut standing) = (Rows::default(), BTreeSet::new());
    each_failure(&before, &sizes, |rule, _, reach| match reach {
        Reach::Rows(file, rows) => rows.for_each(|row| failing.insert(file, row)),
        Reach::Delivery => _ = standing.insert(rule.name.clone()),
    })?;

    let mut by_path: HashMap<&str, Vec<usize>> = HashMap::new();
    let suspects =
        changes.iter().enumerate().filter(|(_, change)| !change.backward && change.target.table == guarded.name);
    suspects.for_each(|(position, change)| by_path.entry(&change.target.path).or_default().push(position));
    let (mut all, mut by_cause) = (Rows::default(), BTreeMap::<Result<usize, String>, RowImpact>::new());
    each_failure(&after, &sizes, |rule, case, reach| {
        let spans = match reach {
            Reach::Rows(file, rows) => vec![(file, rows)],
            Reach::Delivery if standing.contains(&rule.name) => return,
            Reach::Delivery => sizes.iter().map(|&rows| 0..rows).enumerate().collect(),
        };
        let rows = spans.into_iter().flat_map(|(file, rows)| rows.map(move |row| (file, row)));
        let mut rows = rows.filter(|&(file, row)| row < sizes[file] && !failing.contains(file, row)).peekable();
        if rows.peek().is_none() {
            return;
        }
        let hit =
            by_cause.entry(cause(rule, &case, &lists.1, changes, &by_path).ok_or_else(|| rule.label())).or_default();
        for (file, row) in rows {
            hit.rows.insert(file, row);
            all.insert(file, row);
        }
        hit.checks.insert(rule.label());
        if hit.examples.len() < EXAMPLES && !matches!(rule.kind, RuleKind::Present | RuleKind::NoUndeclared) {
            hit.examples.push(example(FailureCase::new(rule, case, &options.run), &after));
        }
    })?;

    let rows = before.ledger.evidence.rows;
    let mut impact = Impact {
        rows,
        passing_rows: rows - failing.count(),
        newly_failing_rows: all.count(),
        not_checked: unchecked(&after),
        unattributed: Vec::new(),
        by_change: changes.iter().map(|change| is_measurable(change, &guarded, &after).then(Hit::default)).collect(),
    };
    for (cause, RowImpact { rows, checks, examples }) in by_cause {
        let hit = Hit { rows: rows.count(), checks: checks.into_iter().collect(), examples };
        match cause {
            Ok(position) => impact.by_change[position] = Some(hit),
            Err(_) => impact.unattributed.push(hit),
        }
    }
    Ok(impact)
}

/// Whether "no row would fail" is a finding, and not just the silence of a check that cannot see the change.
fn is_measurable(change: &Change, table: &Table, after: &ValidatedTable) -> bool {
    let is_about = |rule: &TableRule| {
        rule.declared.path == change.target.path
            && (rule.declared.key.is_empty() || keys(rule).contains(&change.key.as_str()))
    };
    change.target.table == table.name
        && change.rule.group() != RuleGroup::Meaning
        && !verdicts(after).any(|(rule, status, _)| status == CheckStatus::NotChecked && is_about(rule))
}

/// Lowering a classification must not let today's values into the report.
fn as_secret_as_before(old: &Table, new: &Table) -> Table {
    let mut guarded = new.clone();
    let sources = Pairing::new(&old.columns, &new.columns, true).sources;
    let secret: BTreeSet<&str> =
        old.columns.iter().filter(|column| column.holds_sensitive()).map(|column| column.data_name()).collect();
    for (column, source) in guarded.columns.iter_mut().zip(sources) {
        if secret.contains(column.data_name())
            || source.is_some_and(|(position, _)| old.columns[position].holds_sensitive())
        {
            column.classification = Some(Classification::Pii);
        }
    }
    guarded
}

/// The validator has one rule for both ends of a length, and each end is a change of its own.
fn one_limit_to_a_rule(mut list: Checklist<'_>) -> Checklist<'_> {
    let mut upper_ends = Vec::new();
    for rule in &mut list.rules {
        let (slot, lower, upper) = match rule.kind {
            RuleKind::Value(slot, ValueRule::Length(min @ Some(_), max @ Some(_))) => {
                (slot, ValueRule::Length(min, None), ValueRule::Length(None, max))
            }
            RuleKind::Value(slot, ValueRule::ItemCount(min @ Some(_), max @ Some(_))) => {
                (slot, ValueRule::ItemCount(min, None), ValueRule::ItemCount(None, max))
            }
            _ => continue,
        };
        rule.kind = RuleKind::Value(slot, lower);
        let (column, name) = (rule.column.clone(), rule.name.clone());
        let declared = Declaration { path: rule.declared.path.clone(), key: upper.key() };
        upper_ends.push(TableRule {
            kind: RuleKind::Value(slot, upper),
            column,
            name,
            declared,
            classified_structs: Default::default(),
            ..*rule
        });
    }
    list.rules.extend(upper_ends);
    list
}

fn verdicts<'a>(table: &'a ValidatedTable) -> impl Iterator<Item = (&'a TableRule<'a>, CheckStatus, Option<String>)> {
    let evidence = &table.ledger.evidence;
    table.list.rules.iter().zip(&evidence.tallies).filter_map(|(rule, tally)| {
        let (status, why) = judge_rule(rule, tally.as_ref()?, evidence.rows);
        Some((rule, status, why))
    })
}

/// One line for each reason, since an absent column leaves all its rules unchecked.
fn unchecked(table: &ValidatedTable) -> Vec<String> {
    let mut by_reason: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (rule, _, reason) in verdicts(table).filter(|verdict| verdict.1 == CheckStatus::NotChecked) {
        by_reason.entry(reason.unwrap_or_default()).or_default().push(rule.label());
    }
    let line = |(reason, rules): (String, Vec<String>)| match rules.as_slice() {
        [rule] => format!("{rule}, as {reason}"),
        _ => format!("{} rules, as {reason}", rules.len()),
    };
    by_reason.into_iter().map(line).collect()
}

/// What one failure takes down.
enum Reach {
    /// One row, or every row of a file whose header fails.
    Rows(usize, std::ops::Range<u64>),
    Delivery,
}

/// Leaves out what only warns.
fn each_failure(table: &ValidatedTable, sizes: &[u64], mut visit: impl FnMut(&TableRule, Case, Reach)) -> Result<()> {
    let (evidence, rules) = (&table.ledger.evidence, &table.list.rules);
    let failed = |rule: usize| {
        evidence.tallies[rule]
            .as_ref()
            .filter(|tally| judge_rule(&rules[rule], tally, evidence.rows).0 == CheckStatus::Failed)
    };
    let files: HashMap<&String, usize> =
        evidence.files.iter().enumerate().map(|(position, file)| (&file.file, position)).collect();
    for (position, rule) in rules.iter().enumerate().filter(|(_, rule)| !rule.kind.is_per_row()) {
        // Each failing group takes down the same rows, so further groups would only repeat that work.
        let most = if matches!(rule.kind, RuleKind::NamedMetric(..)) { EXAMPLES } else { usize::MAX };
        for case in failed(position).into_iter().flat_map(|tally| &tally.cases).take(most) {
            let file = case.file.as_ref().and_then(|name| files.get(name));
            visit(rule, case.clone(), file.map_or(Reach::Delivery, |&file| Reach::Rows(file, 0..sizes[file])));
        }
    }
    table.each_failure(|rule, file, cases| {
        for case in cases.into_iter().filter(|_| failed(rule).is_some()) {
            let row = case.index.unwrap_or(0);
            let case = Case { file: Some(evidence.files[file].file.clone()), ..case };
            visit(&rules[rule], case, Reach::Rows(file, row..row + 1));
        }
        Ok(())
    })
}

fn example(case: FailureCase, table: &ValidatedTable) -> String {
    let value = format!("`{}`", brief(case.failure_case.as_deref().unwrap_or("null")));
    let file = case.file.filter(|_| table.inputs.len() > 1).map(|file| file + ", ").unwrap_or_default();
    match (case.line, case.index) {
        (Some(line), _) => format!("{value} ({file}line {line})"),
        (_, Some(index)) => format!("{value} ({file}index {index})"),
        _ => value,
    }
}

/// The keys under which the differ reports a change to this rule.
fn keys(rule: &TableRule) -> Vec<&'static str> {
    match rule.declared.key {
        "exclusive_minimum" => vec!["minimum"],
        "exclusive_maximum" => vec!["maximum"],
        "type" => vec!["type", "format"],
        "primary_key" => vec!["semantics.primary_key"],
        "row_count" => vec!["sla.row_count"],
        "freshness" => vec!["sla.freshness", "sla.freshness_column"],
        key => vec![key],
    }
}

/// The change that makes `rule` fail, among those that are not backward compatible.
fn cause(
    rule: &TableRule,
    case: &Case,
    list: &Checklist,
    changes: &[Change],
    by_path: &HashMap<&str, Vec<usize>>,
) -> Option<usize> {
    let find = |path: &str, fits: &dyn Fn(&Change) -> bool| {
        by_path.get(path)?.iter().copied().find(|&position| fits(&changes[position]))
    };
    let (path, named) = (rule.declared.path.as_str(), case.value.as_deref().unwrap_or_default());
    let by_key = |path: &str, keys: &[&str]| find(path, &|change| keys.contains(&change.key.as_str()));
    let own = || by_key(path, &keys(rule));
    let particular = match &rule.kind {
        RuleKind::Present => by_key(named, &["", "name", "optional", "nullable", "default"]),
        RuleKind::NoUndeclared => {
            let renamed = |change: &Change| change.key == "name" && change.old.as_deref() == Some(named);
            find(named, &|change| change.rule == Rule::ColumnRemoved)
                .or_else(|| changes.iter().position(renamed))
                .or_else(own)
        }
        RuleKind::UniqueKey(slots) => {
            let columns: BTreeSet<&str> = slots.iter().map(|&slot| list.slots[slot].path.as_str()).collect();
            find("", &|change| change.key != "references" && change.columns.iter().eq(columns.iter().copied()))
                .or_else(own)
        }
        RuleKind::Unique(_) => own().or_else(|| by_key("", &["semantics.primary_key"])),
        _ if rule.declared.key.is_empty() => find(path, &|_| true),
        _ => own(),
    };
    let is_reading =
        matches!(rule.kind, RuleKind::WellFormed | RuleKind::CellType(_) | RuleKind::Present | RuleKind::NotNull(_));
    particular
        .or_else(|| by_key(path, &["severity", "tolerance", "type", "timezone", "default", ""]))
        .or_else(|| find("", &|change| is_reading && change.rule == Rule::CsvChanged))
}
