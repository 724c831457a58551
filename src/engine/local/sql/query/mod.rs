//! `query` checks, as streams of batches through the steps of their plans.
//!
//! Workers read, filter and compute, and one thread takes their batches in row order. So a sum of floats, a tie in a sort
//! and the first row of a group come out the same for any batches and threads. Only what a step must remember is held,
//! such as the groups of an aggregate or the right side of a join, and nothing is written to disk.

mod accumulator;
mod aggregate;
mod execute;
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

use self::execute::{Executor, Failure};
use self::shared_scan::{MOST_QUERIES, Scans, run_together};
use self::source::{Reference, Source};
use super::GUARD_HELP;
use crate::contract::checklist::RuleKind;
use crate::contract::sql::evaluate::spell;
use crate::contract::sql::{BoundQuery, Datum, Problem, Query, Schema, SqlSpan, SqlType};
use crate::contract::{Condition, ContractDocument, NamedMetric};
use crate::diagnostics::error::{Error, Result};
use crate::engine::local::measure::ValidatedTable;
use crate::engine::outcome::{Group, Tally, float_measure};

/// Fills in the tallies of every table's queries and named metrics.
pub fn run_queries(document: &ContractDocument, tables: &mut [ValidatedTable]) -> Result<()> {
    for owner in 0..tables.len() {
        let list = tables[owner].list;
        let is_query =
            |index: &usize| matches!(list.rules[*index].kind, RuleKind::Query(..) | RuleKind::NamedMetric(..));
        for together in (0..list.rules.len()).filter(is_query).collect::<Vec<_>>().chunks(MOST_QUERIES) {
            let tallies = run_together(tables, together, |&index, scans| match list.rules[index].kind {
                RuleKind::Query(query, conditions) => one_number(document, scans, (owner, index), query, conditions),
                RuleKind::NamedMetric(metric, conditions) => {
                    each_group(document, scans, (owner, index), metric, conditions)
                }
                _ => Err(Error::internal("internal error: a rule without a query was run as one")),
            })?;
            for (&index, tally) in together.iter().zip(tallies) {
                *tables[owner].ledger.tally(index) = tally;
            }
        }
    }
    Ok(())
}

fn one_number(
    document: &ContractDocument,
    scans: &Scans,
    place: (usize, usize),
    query: &Query,
    conditions: &[Condition],
) -> Result<Tally> {
    let mut first_rows = Vec::new();
    let answered = answer(document, scans, place, query, &mut |row| {
        if first_rows.len() < 2 {
            first_rows.push(row.into_iter().map(Datum::into_owned).collect());
        }
    })?;
    Ok(match answered {
        Answered::WithColumns(types) => judge(&first_rows, &types, conditions),
        Answered::Not(reason) => Tally::unchecked(reason),
    })
}

fn each_group(
    document: &ContractDocument,
    scans: &Scans,
    place: (usize, usize),
    metric: &NamedMetric,
    conditions: &[Condition],
) -> Result<Tally> {
    let mut rows: Vec<Vec<Datum>> = Vec::new();
    let mut keep = |row: Vec<Datum>| rows.push(row.into_iter().map(Datum::into_owned).collect());
    let types = match answer(document, scans, place, &metric.query, &mut keep)? {
        Answered::WithColumns(types) => types,
        Answered::Not(reason) => return Ok(Tally::unchecked(reason)),
    };
    let group = |row: Vec<Datum>| {
        let mut keys: Vec<_> = row.iter().zip(&types).map(|(value, ty)| value.to_value(ty)).collect();
        Group { measure: keys.pop().flatten(), keys }
    };
    Ok(Tally::named_metric(metric, conditions, rows.into_iter().map(group).collect()))
}

enum Answered {
    WithColumns(Vec<SqlType>),
    /// Why the query cannot run on the data at hand.
    Not(String),
}

/// Gives each row of a query to `visit`. The query is of the rule at `index` in the checklist of the table `owner`.
fn answer(
    document: &ContractDocument,
    scans: &Scans,
    (owner, index): (usize, usize),
    query: &Query,
    visit: &mut dyn FnMut(Vec<Datum>),
) -> Result<Answered> {
    let (tables, own) = (scans.tables, &scans.tables[owner]);
    if own.partial {
        return Ok(Answered::Not("not every row was read".into()));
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
        Err(problem) => return Ok(Answered::Not(problem.message)),
    };
    let run = || Executor::new(&bound, &read, own.options.run.now).each_row(visit);
    match crate::diagnostics::panics::catch(run).map_err(Error::internal)? {
        Ok(()) => Ok(Answered::WithColumns(bound.plan.columns().into_iter().map(|column| column.ty).collect())),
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

fn judge(rows: &[Vec<Datum>], types: &[SqlType], conditions: &[Condition]) -> Tally {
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
