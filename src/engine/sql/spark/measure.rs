//! One query that counts every rule's failures, and the tallies that follow from it.

use std::collections::HashMap;

use bigdecimal::BigDecimal;

use super::cluster::Cluster;
use super::examples;
use super::view::View;
use crate::contract::checklist::{Checklist, RuleKind, SlotId, TableRule};
use crate::contract::value::parse_exact;
use crate::contract::{Condition, Table, Type, Value, Zone};
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::counted;
use crate::engine::outcome::{Case, Evidence, FileSummary, RunOptions, Tally};
use crate::interchange::sql::plan::{Compiler, Count, CountKind, DATA, RulePlan};
use crate::interchange::sql::scans::{Scans, count_where};
use crate::interchange::sql::{Compiled, SPARK};

/// The number that Spark gave for each measure, as text.
type Measures = HashMap<String, Option<String>>;

/// A rule, between the planning of the query and its answer.
enum Pending<'a> {
    Settled(Option<Tally>),
    Failures(Count, String),
    /// The values that lie outside the declared type of this slot.
    Misfits(SlotId, String),
    Metric {
        count: String,
        percent: bool,
        conditions: &'a [Condition],
    },
    Query(crate::interchange::sql::PrintedQuery, &'a [Condition]),
    RowCount {
        min: Option<u64>,
        max: Option<u64>,
    },
    Freshness {
        max_age: i128,
        newest: String,
        future: String,
    },
}

struct Run<'a> {
    cluster: &'a Cluster,
    view: &'a View,
    compiler: Compiler<'a>,
    terms: &'a RunOptions,
    warnings: Vec<String>,
}

pub fn run(cluster: &Cluster, view: &View, list: &Checklist, tables: &[Table], terms: &RunOptions) -> Result<Evidence> {
    let relations = |dataset: &str| view.relation(dataset, tables);
    let compiler = Compiler { now: Some(terms.now), ..Compiler::new(SPARK, list, &relations) };
    let warnings = view.binding.warnings.iter().map(|warning| format!("{}: {warning}", view.name)).collect();
    let (mut run, mut scans) = (Run { cluster, view, compiler, terms, warnings }, Scans::new(SPARK));
    let mut of_schema = vec![None; list.rules.len()];
    crate::engine::header::record(&view.binding, list, &view.name, true, &mut of_schema);
    let pending = list.rules.iter().zip(of_schema).map(|(rule, so_far)| run.prepare(rule, so_far, &mut scans));
    let pending = pending.collect::<Result<Vec<_>>>()?;
    let measures = if terms.schema_only { Measures::new() } else { run.fetch(scans)? };
    let rows = if terms.schema_only { 0 } else { number(&measures, Scans::ROWS)? };
    let mut tallies = Vec::new();
    for (rule, pending) in list.rules.iter().zip(pending) {
        tallies.push(run.settle(rule, pending, &measures, rows)?);
    }
    if rows == 0 && !terms.schema_only && list.table.sla.min_rows.is_none() {
        run.warnings.push("the data has no rows; `sla: {row_count: {min: 0}}` allows that".into());
    }
    for case in tallies.iter_mut().flatten().flat_map(|tally| &mut tally.cases) {
        case.file = Some(view.name.clone());
    }
    let file =
        FileSummary { file: view.name.clone(), format: view.format.into(), rows, detected: view.binding.notes.clone() };
    Ok(Evidence { rows, stopped_early: terms.schema_only, files: vec![file], tallies, warnings: run.warnings })
}

fn number(measures: &Measures, name: &str) -> Result<u64> {
    let number = measures.get(name).and_then(|text| text.as_ref()?.parse().ok());
    number.ok_or_else(|| Error::engine("Spark's answer lacks a count that cvc asked for"))
}

fn unchecked<'a>(reason: impl Into<String>) -> Pending<'a> {
    Pending::Settled(Some(Tally::unchecked(reason)))
}

impl<'a> Run<'a> {
    /// `so_far` is what the schema alone has shown.
    fn prepare<'r>(&mut self, rule: &TableRule<'r>, so_far: Option<Tally>, scans: &mut Scans) -> Result<Pending<'r>> {
        let Some(so_far) = so_far.clone().filter(|tally| tally.failures == 0) else {
            return Ok(Pending::Settled(so_far));
        };
        let read = match rule.kind {
            RuleKind::Query(query, _) => self.compiler.columns_read(query),
            _ => rule.kind.reads().to_vec(),
        };
        let gap = read.iter().find_map(|&slot| self.view.gap(self.compiler.list, slot));
        let plan = match (self.compiler.plan(rule), gap) {
            (Ok(RulePlan::Freshness { max_age, instant }), gap) if instant.is_none() || gap.is_some() => {
                return Ok(Pending::Settled(Some(self.delivery(max_age, gap))));
            }
            (_, Some(reason)) | (Err(reason), _) => return Ok(unchecked(reason)),
            (Ok(plan), None) => plan,
        };
        Ok(match plan {
            RulePlan::ForTextFiles => Pending::Settled(Some(self.bad_cells(rule))),
            RulePlan::Documented | RulePlan::Names(_) | RulePlan::StoredType(_, None) => Pending::Settled(Some(so_far)),
            _ if self.terms.schema_only => unchecked("--schema-only reads no rows"),
            RulePlan::StoredType(slot, Some(misfits)) => Pending::Misfits(slot, scans.count(&misfits)),
            RulePlan::Failures(count) => {
                self.try_out(rule, &count)?;
                let measure = scans.count(&count);
                Pending::Failures(count, measure)
            }
            RulePlan::Metric { count, percent, conditions } => Pending::Metric {
                count: count.map_or(Scans::ROWS.into(), |count| scans.count(&count)),
                percent,
                conditions,
            },
            RulePlan::Query(query, conditions) => Pending::Query(query, conditions),
            RulePlan::RowCount { min, max } => Pending::RowCount { min, max },
            RulePlan::Freshness { max_age, instant } => {
                match self.freshness(max_age, &instant.unwrap_or_default(), scans) {
                    Ok(pending) => pending,
                    Err(reason) => unchecked(reason),
                }
            }
        })
    }

    /// The only text in a source is the values of its partition folders.
    fn bad_cells(&self, rule: &TableRule) -> Tally {
        let bad = || rule.kind.reads().iter().filter_map(|slot| self.view.bad_cells.get(slot)).flatten();
        let cases = bad().flat_map(|(text, rows)| (0..*rows).map(move |_| Case::of(text)));
        Tally {
            failures: bad().map(|(_, rows)| rows).sum(),
            cases: cases.take(self.terms.max_cases).collect(),
            ..Tally::default()
        }
    }

    /// Has Spark analyse what the contract's author wrote on its own, so that an error names the check.
    fn try_out(&self, rule: &TableRule, count: &Count) -> Result<()> {
        match (&rule.kind, &count.kind) {
            (RuleKind::Row(..), CountKind::Where(condition)) => {
                self.analyse(rule, format!("SELECT {condition} FROM {DATA}"))
            }
            (_, CountKind::Orphans { target, .. }) => self.analyse(rule, target.clone()),
            _ => Ok(()),
        }
    }

    fn analyse(&self, rule: &TableRule, query: String) -> Result<()> {
        let answer = self.cluster.ask(move |session| session.sql(&query)?.schema())?;
        answer.map(drop).map_err(|cause| {
            Error::engine(format!("{}: the check `{}` cannot run on Spark: {cause}", self.view.name, rule.name))
                .help("check the names in it, and that it compares like with like")
        })
    }

    fn freshness<'r>(&self, max_age: i128, instant: &str, scans: &mut Scans) -> Compiled<Pending<'r>> {
        let now = SPARK.literal(&Value::Timestamp(self.terms.now - self.terms.now.rem_euclid(1_000)))?;
        let newest = scans.aggregate(format!("max(CASE WHEN {instant} <= {now} THEN {instant} END)"));
        Ok(Pending::Freshness { max_age, newest, future: scans.aggregate(count_where(&format!("{instant} > {now}"))) })
    }

    /// Freshness without a column to go by.
    fn delivery(&mut self, max_age: i128, gap: Option<String>) -> Tally {
        let now = self.terms.now;
        let Some(delivered) = self.terms.delivered_at else {
            return Tally::unchecked(gap.unwrap_or("it needs `sla.freshness_column` or --delivered-at".into()));
        };
        self.warnings
            .extend((delivered > now).then(|| "--delivered-at is later than now, so it does not count".into()));
        Tally::freshness(Some(delivered).filter(|delivered| *delivered <= now), now, max_age)
    }

    fn fetch(&self, scans: Scans) -> Result<Measures> {
        let names = scans.names();
        let relations = scans.finish();
        let defined: Vec<String> = relations.iter().map(|(name, query)| format!("{name} AS (\n{query}\n)")).collect();
        let joined: Vec<&str> = relations.iter().map(|(name, _)| name.as_str()).collect();
        let selected: Vec<String> = names.iter().map(|name| format!("CAST({name} AS STRING) AS {name}")).collect();
        let query = format!(
            "WITH {}\nSELECT {} FROM {}",
            defined.join(",\n"),
            selected.join(", "),
            joined.join(" CROSS JOIN ")
        );
        Ok(names.into_iter().zip(self.cluster.rows(query)?.concat()).collect())
    }

    fn settle(&mut self, rule: &TableRule, pending: Pending, measures: &Measures, rows: u64) -> Result<Option<Tally>> {
        Ok(Some(match pending {
            Pending::Settled(tally) => return Ok(tally),
            Pending::Failures(count, measure) => {
                // A folder value that is not of the type is null in the view, and has already failed as that.
                let counted_already =
                    if let RuleKind::NotNull(_) = rule.kind { self.bad_cells(rule).failures } else { 0 };
                let failures = number(measures, &measure)?.saturating_sub(counted_already);
                let wanted = failures.min(self.terms.max_cases as u64);
                let cases = examples::fetch(self.cluster, &self.compiler, rule, &count, wanted, self.terms)?;
                Tally { failures, cases, ..Tally::default() }
            }
            Pending::Misfits(_, measure) if number(measures, &measure)? == 0 => Tally::default(),
            Pending::Misfits(slot, _) => Tally {
                failures: 1,
                cases: self.view.stored.get(&slot).map(Case::of).into_iter().collect(),
                ..Tally::default()
            },
            Pending::Metric { count, percent, conditions } => {
                Tally::metric(number(measures, &count)?, rows, percent, conditions)
            }
            Pending::Query(query, conditions) => self.query(rule, &query, conditions)?,
            Pending::RowCount { min, max } => Tally::row_count(rows, min, max),
            Pending::Freshness { max_age, newest, future } => {
                let column = rule.kind.reads().first().map_or("", |&slot| &self.compiler.list.slots[slot].path);
                match number(measures, &future)? {
                    0 => {}
                    future => self.warnings.push(format!(
                        "`{column}` has {} later than now, which freshness leaves out",
                        counted(future, "value")
                    )),
                }
                let newest = measures.get(&newest).and_then(|text| {
                    match Value::parse(text.as_ref()?, Type::Timestamp, Zone::UTC) {
                        Some(Value::Timestamp(nanos)) => Some(nanos),
                        _ => None,
                    }
                });
                Tally::freshness(newest, self.terms.now, max_age)
            }
        }))
    }

    fn query(
        &self,
        rule: &TableRule,
        query: &crate::interchange::sql::PrintedQuery,
        conditions: &[Condition],
    ) -> Result<Tally> {
        let (columns, query) = (query.types.len(), &query.sql);
        let query = format!(
            "SELECT CAST(cvc_number AS STRING), typeof(cvc_number) FROM ({query}) AS cvc_query(cvc_number) LIMIT 2"
        );
        self.analyse(rule, query.clone())?;
        let not_one = |what: &str| Tally::measured(format!("{what}, where one number was expected"), false);
        Ok(match self.cluster.rows(query)?.concat().as_slice() {
            [_, _] if columns > 1 => not_one(&format!("{columns} columns")),
            [] => not_one("no row"),
            [Some(text), Some(ty)] => match as_number(text, ty) {
                Some(number) => Tally::number(&number, conditions),
                None if matches!(ty.as_str(), "float" | "double") => Tally::measured(text, false),
                None => not_one(&format!("a {ty}")),
            },
            [_, _] => Tally::measured("null", false),
            _ => not_one("several rows"),
        })
    }
}

/// A float counts to 13 digits. The rest depend on the order in which it was added up.
fn as_number(text: &str, ty: &str) -> Option<BigDecimal> {
    match ty {
        "float" | "double" => parse_exact(&format!("{:.12e}", text.parse::<f64>().ok()?)),
        _ if ty.ends_with("int") || ty.starts_with("decimal") => parse_exact(text),
        _ => None,
    }
}
