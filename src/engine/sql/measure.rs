//! One query that counts every rule's failures, and the tallies that follow from it.

use super::connection::{Answer, Connection, Refusal, Row};
use super::steps::{Planner, Step};
use super::view::View;
use crate::contract::checklist::{Checklist, SlotId, TableRule};
use crate::contract::{Type, Value, Zone};
use crate::data::binding::Stored;
use crate::diagnostics::error::{Error, Result};
use crate::diagnostics::text::counted;
use crate::engine::outcome::{Case, Evidence, FileSummary, RunOptions, Tally};
use crate::interchange::sql::Relation;
use crate::interchange::sql::plan::{Compiler, DATA};
use crate::interchange::sql::scans::{MAX_MEASURES, Scans};

/// The table under test before `--where` has chosen its rows.
const ALL_ROWS: &str = "cvc_all_rows";

/// One table, on its way through a connection.
pub struct Run<'a> {
    connection: &'a dyn Connection,
    pub compiler: &'a Compiler<'a>,
    pub view: &'a View,
    pub options: &'a RunOptions,
    /// The `WITH` entries that define the table under test and the other datasets.
    definitions: String,
    /// An engine's error may quote a classified value, so only its kind is shown.
    hides_errors: bool,
}

/// What one query measured.
#[derive(Default)]
struct Measures {
    rows: u64,
    /// For each step, as text.
    of_steps: Vec<Row>,
}

pub fn run(
    connection: &dyn Connection,
    list: &Checklist,
    view: &View,
    others: &[(&str, View)],
    options: &RunOptions,
) -> Result<Evidence> {
    let dialect = connection.dialect();
    let other_name = |position: usize| format!("cvc_other_{}", position + 1);
    let relations = |dataset: &str| {
        let position = others.iter().position(|(name, view)| *name == dataset || view.schema.name == dataset);
        let position = position.ok_or_else(|| format!("it needs --ref {dataset}=TABLE"))?;
        Ok(Relation { name: other_name(position), schema: Some(others[position].1.schema.clone()) })
    };
    let is_float =
        |root: &SlotId| view.stored.get(root).is_some_and(|stored| matches!(stored.ty, Some(Type::Float { .. })));
    let compiler = Compiler {
        now: Some(options.now),
        schema: view.schema.clone(),
        known_floats: list.roots().filter(is_float).collect(),
        all_rows: ALL_ROWS,
        ..Compiler::new(dialect, list, &relations)
    };
    let chosen = format!("SELECT * FROM {ALL_ROWS}{}", where_clause(&compiler, view, options)?);
    let of_others = others.iter().enumerate().map(|(position, (_, other))| (other_name(position), &other.query));
    let definitions = [(ALL_ROWS.into(), &view.query), (DATA.into(), &chosen)].into_iter().chain(of_others);
    // A copy of a table would be read in full, where each pass needs only some of its columns.
    let inline = dialect.features().not_materialized;
    let definitions: Vec<String> = definitions.map(|(name, query)| format!("{name} AS {inline}({query})")).collect();
    let mut columns = others.iter().map(|(_, other)| other).chain([view]).flat_map(|view| &view.schema.columns);
    let hides_errors = !options.show_sensitive && columns.any(|column| column.sensitive);
    let run =
        Run { connection, compiler: &compiler, view, options, definitions: definitions.join(",\n"), hides_errors };
    run.evidence(Planner { compiler: &compiler, view, others, options }.steps(&list.rules)?)
}

/// `--where` is never ignored, so one that cannot be written is an error.
fn where_clause(compiler: &Compiler, view: &View, options: &RunOptions) -> Result<String> {
    let Some(filter) = options.filter_for(compiler.list.table)? else { return Ok(String::new()) };
    let read = filter.tree().map(|tree| tree.columns()).unwrap_or_default();
    let gap = read.iter().find_map(|column| view.gaps.get(&SlotId::new(column.0)));
    let condition = gap.cloned().map_or_else(|| compiler.row_condition(&filter), Err).map_err(|reason| {
        Error::usage(format!("{}: --where cannot choose its rows: {reason}", view.name))
            .help("write the condition in another way, or check a view that has only those rows")
    })?;
    let mut conditions = filter.tree().map(|tree| compiler.implied_comparisons(tree)).unwrap_or_default();
    conditions.push(condition);
    Ok(format!(" WHERE {}", conditions.join(" AND ")))
}

impl Run<'_> {
    /// Runs a query that may read the table under test and the other datasets.
    pub fn ask(&self, query: &str) -> Result<Answer<Vec<Row>>> {
        self.connection.rows(&format!("WITH {}\n{query}", self.definitions))
    }

    /// Why the engine cannot even plan a query, if so. No row is read, so the reason quotes none.
    pub fn cannot_plan(&self, query: &str) -> Result<Option<String>> {
        let answer = self.ask(&format!("SELECT * FROM ({query}) AS cvc_planned LIMIT 0"))?;
        Ok(answer.err().map(|refusal| format!("{} cannot run it: {}", self.compiler.dialect, refusal.message)))
    }

    /// The error for a query that was planned, and then stopped on the data.
    pub fn stopped(&self, rule: Option<&TableRule>, refusal: Refusal) -> Error {
        let what = match rule {
            Some(TableRule { name, column: Some(column), .. }) => format!("the check `{name}` of `{column}`"),
            Some(rule) => format!("the check `{}`", rule.name),
            None => "the count of its rows".into(),
        };
        let (cause, help) = match self.hides_errors {
            true => (
                refusal.class.unwrap_or("an error".into()),
                "--show-sensitive shows it in full, which may quote a value",
            ),
            false => (refusal.message, "if a value is at fault, guard the expression with CASE or use TRY_CAST"),
        };
        Error::engine(format!("{}: {} stopped in {what}: {cause}", self.view.name, self.compiler.dialect)).help(help)
    }

    fn evidence(&self, mut steps: Vec<Step>) -> Result<Evidence> {
        let (list, view, schema_only) = (self.compiler.list, self.view, self.options.schema_only);
        let mut measures = Measures::default();
        // A step has at most two measures.
        let at_once = MAX_MEASURES / 2;
        for (steps, rules) in steps.chunks_mut(at_once).zip(list.rules.chunks(at_once)).filter(|_| !schema_only) {
            let found = self.measure(steps, rules)?;
            measures.rows = found.rows;
            measures.of_steps.extend(found.of_steps);
        }
        measures.of_steps.resize(steps.len(), Row::new());
        let (rows, mut tallies) = (measures.rows, Vec::new());
        let mut warnings: Vec<_> =
            view.binding.warnings.iter().map(|warning| format!("{}: {warning}", view.name)).collect();
        for ((rule, step), measures) in list.rules.iter().zip(steps).zip(measures.of_steps) {
            tallies.push(self.settle(rule, step, &measures, rows, &mut warnings)?);
        }
        if rows == 0 && !schema_only && list.table.sla.min_rows.is_none() {
            warnings.push("the data has no rows; `sla: {row_count: {min: 0}}` allows that".into());
        }
        for case in tallies.iter_mut().flatten().flat_map(|tally| &mut tally.cases) {
            case.file = Some(view.name.clone());
        }
        let detected = view.binding.notes.clone();
        let file = FileSummary { file: view.name.clone(), format: view.format.into(), rows, detected };
        Ok(Evidence { rows, stopped_early: schema_only, files: vec![file], tallies, warnings, ..Evidence::default() })
    }

    /// A step that the engine cannot plan becomes not checked, and costs the others nothing. One that stops on the
    /// data is an error that names it, as it is in the local engine.
    fn measure(&self, steps: &mut [Step], rules: &[TableRule]) -> Result<Measures> {
        if let Ok(measures) = self.fetch(steps)? {
            return Ok(measures);
        }
        let rows = self.fetch(&[])?.map_err(|refusal| self.stopped(None, refusal))?.rows;
        for step in steps.iter_mut() {
            let (query, counts) = self.query_of(std::slice::from_ref(step));
            if counts != [0]
                && let Some(reason) = self.cannot_plan(&query)?
            {
                *step = Step::unchecked(reason);
            }
        }
        if let Ok(measures) = self.fetch(steps)? {
            return Ok(measures);
        }
        let mut of_steps = Vec::new();
        for (step, rule) in steps.chunks(1).zip(rules) {
            match self.query_of(step).1[..] {
                [0] => of_steps.push(Row::new()),
                _ => of_steps.extend(self.fetch(step)?.map_err(|refusal| self.stopped(Some(rule), refusal))?.of_steps),
            }
        }
        Ok(Measures { rows, of_steps })
    }

    /// The query for the number of rows and then the measures of these steps, with how many each step has.
    fn query_of(&self, steps: &[Step]) -> (String, Vec<usize>) {
        let (dialect, mut scans) = (self.compiler.dialect, Scans::new(self.compiler.dialect));
        let names: Vec<Vec<String>> = steps.iter().map(|step| step.add_measures(&mut scans)).collect();
        let selected = [Scans::ROWS].into_iter().chain(names.iter().flatten().map(String::as_str));
        let selected: Vec<String> = selected.map(|name| format!("{} AS {name}", dialect.cast_to_text(name))).collect();
        let relations: Vec<String> =
            scans.finish().iter().map(|(name, query)| format!("(\n{query}\n) AS {name}")).collect();
        let query = format!("SELECT {} FROM {}", selected.join(", "), relations.join(" CROSS JOIN "));
        (query, names.iter().map(Vec::len).collect())
    }

    fn fetch(&self, steps: &[Step]) -> Result<Answer<Measures>> {
        let (query, counts) = self.query_of(steps);
        let cells = match self.ask(&query)? {
            Ok(rows) => rows.concat(),
            Err(refusal) => return Ok(Err(refusal)),
        };
        let (rows, mut rest) = (self.number(&cells)?, cells.into_iter().skip(1));
        Ok(Ok(Measures { rows, of_steps: counts.iter().map(|&count| rest.by_ref().take(count).collect()).collect() }))
    }

    /// The first of some measures, which is a count.
    pub fn number(&self, measures: &[Option<String>]) -> Result<u64> {
        let number = measures.first().and_then(|text| text.as_ref()?.parse().ok());
        number.ok_or_else(|| {
            Error::engine(format!("{}'s answer lacks a count that cvc asked for", self.compiler.dialect))
        })
    }

    fn settle(
        &self,
        rule: &TableRule,
        step: Step,
        measures: &Row,
        rows: u64,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Tally>> {
        let now = self.options.now;
        Ok(Some(match step {
            Step::Settled(tally) => return Ok(tally),
            Step::Failures(count) => self.failures(rule, &count, self.number(measures)?, None)?,
            Step::BadCells(count, shown) => self.failures(rule, &count, self.number(measures)?, Some(&shown))?,
            Step::Misfits(slot, _) => {
                let mut tally = Tally::default();
                if self.number(measures)? > 0 {
                    tally.fail(Case::of(self.view.stored.get(&slot).map(Stored::type_name).unwrap_or_default()));
                }
                tally
            }
            Step::Metric { count, percent, conditions } => {
                Tally::metric(if count.is_some() { self.number(measures)? } else { rows }, rows, percent, conditions)
            }
            Step::Query(query, conditions) => self.query_check(rule, query, conditions)?,
            Step::NamedMetric(metric, conditions) => self.named_metric(rule, metric, conditions)?,
            Step::RowCount { min, max } => Tally::row_count(rows, min, max),
            Step::Freshness { max_age, .. } => {
                let column = rule.kind.reads().first().map_or("", |&slot| &self.compiler.list.slots[slot].path);
                let future = self.number(measures)?;
                if future > 0 {
                    let values = counted(future, "value");
                    warnings.push(format!("`{column}` has {values} later than now, which freshness leaves out"));
                }
                let newest = measures.last().and_then(|text| Value::parse(text.as_ref()?, Type::Timestamp, Zone::UTC));
                let newest = if let Some(Value::Timestamp(nanos)) = newest { Some(nanos) } else { None };
                Tally::freshness(newest, now, max_age)
            }
            Step::Delivery { max_age, gap } => match self.options.delivered_at {
                None => Tally::unchecked(gap),
                Some(delivered) if delivered > now => {
                    warnings.push("--delivered-at is later than now, so it does not count".into());
                    Tally::freshness(None, now, max_age)
                }
                delivered => Tally::freshness(delivered, now, max_age),
            },
        }))
    }
}
