//! `query` checks, as streams of batches through the steps of their plans.
//!
//! Workers read, filter and compute, and one thread takes their batches in row order. So a sum of floats, a tie in a sort
//! and the first row of a group come out the same for any batches and threads. Only what a step must remember is held,
//! such as the groups of an aggregate or the right side of a join, and nothing is written to disk.

mod accumulator;
mod aggregate;
mod execute;
mod first_pass;
mod join;
mod key_set;
mod keys;
mod order;
mod prefetch;
mod semi_join;
mod set_operation;
mod shared_scan;
mod source;
mod window;

use bigdecimal::BigDecimal;

use self::execute::{Executor, Failure, Ran};
pub use self::first_pass::{EarlyAnswers, Listeners, answer_during};
pub use self::shared_scan::ColumnBatch;
use self::shared_scan::{MOST_QUERIES, Scans, run_together};
use self::source::{Reference, Source};
use super::GUARD_HELP;
use crate::contract::checklist::{Checklist, RuleKind};
use crate::contract::sql::evaluate::spell;
use crate::contract::sql::{BoundQuery, Datum, Problem, Query, Schema, SqlSpan, SqlType};
use crate::contract::{Condition, ContractDocument, NamedMetric};
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::measure::ValidatedTable;
use crate::engine::outcome::{Group, Tally, float_measure};

/// Fills in the tallies of every table's queries and named metrics.
pub fn run_queries(document: &ContractDocument, tables: &mut [ValidatedTable]) -> Result<()> {
    for owner in 0..tables.len() {
        let queries = Asked::all(tables[owner].list);
        for together in queries.chunks(MOST_QUERIES) {
            let tallies =
                run_together(tables, together, |&(index, asked), scans| tally(document, scans, (owner, index), asked))?;
            for (&(index, _), tally) in together.iter().zip(tallies) {
                *tables[owner].ledger.tally(index) = tally;
            }
        }
    }
    Ok(())
}

/// The query of a rule, and what the rule asks of its rows.
#[derive(Clone, Copy)]
struct Asked<'a> {
    query: &'a Query,
    /// A named metric has a row for each group. Any other query must give one number.
    metric: Option<&'a NamedMetric>,
    conditions: &'a [Condition],
}

struct Answer {
    types: Vec<SqlType>,
    rows: Vec<Vec<Datum<'static>>>,
}

impl<'a> Asked<'a> {
    /// The queries of a checklist, each with the position of its rule.
    fn all(list: &Checklist<'a>) -> Vec<(usize, Self)> {
        list.rules.iter().enumerate().filter_map(|(index, rule)| Some((index, Asked::by(&rule.kind)?))).collect()
    }

    fn by(rule: &RuleKind<'a>) -> Option<Self> {
        match *rule {
            RuleKind::Query(query, conditions) => Some(Asked { query, metric: None, conditions }),
            RuleKind::NamedMetric(metric, conditions) => {
                Some(Asked { query: &metric.query, metric: Some(metric), conditions })
            }
            _ => None,
        }
    }

    fn answer(&self, bound: &BoundQuery, sources: &[&Source], now: i128) -> Ran<Answer> {
        // A second row is enough to show that there is more than one number.
        let (most_rows, mut rows) = (if self.metric.is_some() { usize::MAX } else { 2 }, Vec::new());
        let mut keep = |row: Vec<Datum>| {
            if rows.len() < most_rows {
                rows.push(row.into_iter().map(Datum::into_owned).collect());
            }
        };
        let run = || Executor::new(bound, sources, now).each_row(&mut keep);
        crate::diagnostics::panics::catch(run).map_err(|cause| Failure::Reading(Error::internal(cause)))??;
        Ok(Answer { types: bound.plan.columns().into_iter().map(|column| column.ty).collect(), rows })
    }

    fn judge(&self, Answer { types, rows }: &Answer) -> Tally {
        let Some(metric) = self.metric else { return judge_number(rows, types, self.conditions) };
        let group = |row: &Vec<Datum>| {
            let mut keys: Vec<_> = row.iter().zip(types).map(|(value, ty)| value.to_value(ty)).collect();
            Group { measure: keys.pop().flatten(), keys }
        };
        Tally::named_metric(metric, self.conditions, rows.iter().map(group).collect())
    }
}

/// The query is of the rule at `index` in the checklist of the table `owner`.
fn tally(document: &ContractDocument, scans: &Scans, (owner, index): (usize, usize), asked: Asked) -> Result<Tally> {
    let (tables, own, query) = (scans.tables, &scans.tables[owner], asked.query);
    if own.partial {
        return Ok(Tally::unchecked("not every row was read"));
    }
    let rule = &own.list.rules[index];
    let cannot_run = |cause: &str| {
        let at = document.locate(&own.list.table.name, &rule.declared.path, "expr");
        Error::engine(format!("{}:{}: the query of `{}` cannot run: {cause}", at.source.name, at.span.line, rule.name))
    };
    let under_test =
        |name: &str| [owner].into_iter().chain(0..tables.len()).find(|&table| tables[table].list.table.is_called(name));
    let elsewhere = query.tables.iter().filter(|name| under_test(name).is_none());
    let references = elsewhere.map(|name| Reference::open(name, document, own.options));
    let references: Vec<Reference> = references.filter_map(Result::transpose).collect::<Result<_>>()?;
    let mut sources = Vec::new();
    for name in &query.tables {
        let found = match under_test(name) {
            Some(table) => Some(Source::under_test(scans, table, query)?),
            None => references.iter().find(|found| found.name == *name).map(|it| Source::of(it, query)).transpose()?,
        };
        sources.extend(found);
    }
    let (bound, read) = match bind(query, &sources) {
        Ok(bound) => bound,
        Err(problem) if problem.is_mistake() => return Err(cannot_run(&problem.message).help(problem.help)),
        Err(problem) => return Ok(Tally::unchecked(problem.message)),
    };
    if let Some(answer) = read.first().and_then(|source| own.early_answers.get(index, &source.schema)) {
        return Ok(asked.judge(answer));
    }
    match asked.answer(&bound, &read, own.options.run.now) {
        Ok(answer) => Ok(asked.judge(&answer)),
        Err(Failure::Reading(error)) => Err(error),
        Err(Failure::Sql(stop)) => {
            Err(cannot_run(&stop.describe(query.sensitive && !own.options.run.show_sensitive)).help(GUARD_HELP))
        }
    }
}

/// The query's tree for what the data turned out to be, with the source of each of its tables.
fn bind<'a>(query: &Query, sources: &'a [Source<'a>]) -> Result<(BoundQuery, Vec<&'a Source<'a>>), Problem> {
    let find = |name: &str| sources.iter().find(|source| source.table().is_called(name));
    let is_as_declared = sources.iter().all(|source| source.schema == Schema::of(source.table()));
    let bound = match query.tree() {
        Ok(tree) if is_as_declared => tree.clone(),
        at_load => query
            .bind(&|name| find(name).map(|source| source.schema.clone()))
            .or_else(|problem| at_load.cloned().map_err(|_| problem))?,
    };
    let source_of = |(position, schema): (usize, &Schema)| {
        let name = &schema.name;
        let source = find(name)
            .ok_or_else(|| format!("it reads `{name}`, which is not a table under test; it needs --ref {name}=FILE"))?;
        source.gap(&bound.columns_read(position)).map_or(Ok(source), Err)
    };
    let read = bound.tables.iter().enumerate().map(source_of).collect::<Result<_, _>>();
    let read = read.map_err(|reason| Problem::needs_data(SqlSpan::default(), reason, ""))?;
    Ok((bound, read))
}

fn judge_number(rows: &[Vec<Datum>], types: &[SqlType], conditions: &[Condition]) -> Tally {
    let not_a_number = |found: String| Tally::measured(format!("{found}, where one number was expected"), false);
    match (rows, types) {
        ([], _) => not_a_number("no row".into()),
        ([row], [ty]) => match number(&row[0], ty) {
            Some(number) => Tally::number(&number, conditions),
            None if row[0].is_null() => Tally::measured("null", false),
            None if ty.is_number() => Tally::measured(spell(&row[0], ty), false),
            None => not_a_number(ty.to_string()),
        },
        ([_], _) => not_a_number(format!("{} columns", types.len())),
        _ => not_a_number("several rows".into()),
    }
}

/// A measure as bounds compare it, in which true is 1. `None` for null, NaN, an infinity, or what is no number.
fn number(value: &Datum, ty: &SqlType) -> Option<BigDecimal> {
    match value {
        Datum::Whole(digits) => Some(BigDecimal::new((*digits).into(), ty.scale()?.into())),
        Datum::Boolean(flag) => Some(u8::from(*flag).into()),
        Datum::Float(float) => float_measure(float.0),
        _ => None,
    }
}
