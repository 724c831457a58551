//! The exported query: a row of `column`, `check` and `failures` for each rule.

use super::bounds::all_hold;
use super::literal::MICROSECOND;
use super::plan::{Compiler, DATA, RulePlan};
use super::scans::{Scans, count_where, select_list};
use super::shape::{self, SHAPE};
use super::{Compiled, Dialect, PrintedQuery, Script, comment, heading, left_out, other_relation, own_relation};
use crate::contract::checklist::{Checklist, TableRule};
use crate::contract::sql::Query;
use crate::contract::{Condition, Contract, Table, Value};
use crate::diagnostics::error::Result;

pub fn checks(contract: &Contract, table: &Table, dialect: Dialect, relation: Option<&str>) -> Result<Script> {
    let relation = own_relation(table, dialect, relation)?;
    let list = Checklist::new(table);
    let relations = |name: &str| other_relation(contract, name, dialect);
    let compiler = Compiler::new(dialect, &list, &relations);
    let mut query = Builder { compiler: &compiler, scans: Scans::new(dialect), type_tests: Vec::new() };
    let (mut rows, mut not_checked) = (Vec::new(), Vec::new());
    for rule in &list.rules {
        match query.failures(rule) {
            Ok(Some(failures)) => rows.push((rule, failures)),
            Ok(None) => {}
            Err(reason) => {
                not_checked.push(left_out(rule, &reason));
                rows.push((rule, "NULL".into()));
            }
        }
    }
    let structs = list.slots.iter().filter(|slot| table.strict && !slot.column.fields.is_empty());
    not_checked.extend(
        structs.map(|slot| format!("undeclared fields in `{}`: `column_in_schema` sees only whole columns", slot.path)),
    );
    let mut text = comment(&format!("The checks of {} for {dialect}, written by cvc", heading(contract, table)));
    text += &comment("One row for each check. `failures` is 0 where it holds, and null where it was not checked");
    text.extend(not_checked.iter().map(|line| comment(&format!("Not checked: {line}"))));
    text += &query.finish(&relation, &rows);
    Ok(Script { text, left_out: not_checked })
}

struct Builder<'a> {
    compiler: &'a Compiler<'a>,
    scans: Scans,
    /// Conditions on the one row of [`SHAPE`].
    type_tests: Vec<String>,
}

fn one_unless(holds: &str) -> String {
    format!("CASE WHEN {holds} THEN 0 ELSE 1 END")
}

impl Builder<'_> {
    /// A rule's failures in terms of the measures. `None` if the rule is not for a table.
    fn failures(&mut self, rule: &TableRule) -> Compiled<Option<String>> {
        let dialect = self.compiler.dialect;
        Ok(Some(match self.compiler.plan(rule)? {
            RulePlan::ForTextFiles | RulePlan::Documented => return Ok(None),
            RulePlan::Names(rule) => {
                let (count, rest) = self.compiler.name_failures(rule);
                self.scans.select(&count, &rest)
            }
            RulePlan::StoredType(slot, misfits) => {
                let right_type = self.compiler.is_mistyped(slot).map(|test| {
                    self.type_tests.push(format!("{test} AS mistyped_{}", slot.index()));
                    format!("NOT mistyped_{}", slot.index())
                });
                let all_fit = misfits.map(|count| format!("{} = 0", self.scans.count(&count)));
                one_unless(&right_type.into_iter().chain(all_fit).collect::<Vec<_>>().join(" AND "))
            }
            RulePlan::Failures(count) => self.scans.count(&count),
            RulePlan::Metric { count, percent, conditions } => {
                let count = count.map_or(Scans::ROWS.into(), |count| self.scans.count(&count));
                // Multiplied out, so that a share is compared exactly.
                let (measure, unit) = match percent {
                    true => (format!("{count} * 100"), format!(" * greatest({}, 1)", Scans::ROWS)),
                    false => (count, String::new()),
                };
                one_unless(&all_hold(&measure, conditions, |bound| Ok(dialect.exact(bound)? + &unit))?)
            }
            RulePlan::Query(query, conditions) => {
                self.query_failures(query, |builder, printed| builder.verdict(printed, conditions))?
            }
            RulePlan::NamedMetric(metric, conditions) => self.query_failures(&metric.query, |builder, printed| {
                Ok(builder.scans.select("count(*)", &dialect.failing_groups(printed, conditions)?))
            })?,
            RulePlan::RowCount { min, max } => {
                let most = max.map(|max| format!(" AND {} <= {max}", Scans::ROWS));
                one_unless(&format!("{} >= {}{}", Scans::ROWS, min.unwrap_or(0), most.unwrap_or_default()))
            }
            RulePlan::Freshness { instant: None, .. } => return Err("the contract names no `freshness_column`".into()),
            RulePlan::Freshness { max_age, instant: Some(instant) } => {
                let now = self.compiler.now()?;
                let age = dialect.literal(&Value::Duration(max_age - max_age % MICROSECOND))?;
                let newest = self.scans.aggregate(format!("max(CASE WHEN {instant} <= {now} THEN {instant} END)"));
                one_unless(&format!("{newest} + {age} >= {now}"))
            }
        }))
    }

    /// What `failures` makes of a query. One over numbers whose stored type is unknown is written for both kinds.
    fn query_failures(&mut self, query: &Query, failures: impl Fn(&mut Self, &PrintedQuery) -> Compiled) -> Compiled {
        let compiler = self.compiler;
        let open = compiler.open_numbers(&compiler.columns_read(query));
        let as_declared = failures(self, &compiler.print(query)?)?;
        if open.is_empty() {
            return Ok(as_declared);
        }
        let of_decimals = failures(self, &compiler.with_decimals(&open).print(query)?)?;
        let floats = self.scans.aggregate(count_where(&compiler.has_float(&open)));
        Ok(format!("CASE WHEN {floats} > 0 THEN {as_declared} ELSE {of_decimals} END"))
    }

    /// 1 unless the query gives one number that meets the conditions.
    fn verdict(&mut self, query: &PrintedQuery, conditions: &[Condition]) -> Compiled {
        let [ty] = query.types.as_slice() else { return Ok("1".into()) };
        let holds = self.compiler.dialect.meets_bounds(&PrintedQuery::column_name(0), ty, conditions)?;
        let verdict = one_unless(&format!("count(*) = 1 AND {} = 1", count_where(&holds)));
        Ok(self.scans.select(&verdict, &format!("FROM ({}) AS cvc_query", query.sql)))
    }

    fn finish(self, relation: &str, rows: &[(&TableRule, String)]) -> String {
        let dialect = self.compiler.dialect;
        let mut measured = self.scans.finish();
        for (n, tests) in self.type_tests.chunks(super::scans::MAX_MEASURES).enumerate() {
            measured.push((
                format!("cvc_types_{}", n + 1),
                format!("{}\n  FROM {SHAPE}", select_list(tests.iter().cloned())),
            ));
        }
        // A copy of the table would be read in full, where each pass needs only some of its columns.
        let inline = dialect.features().not_materialized;
        let mut text = format!("WITH {DATA} AS {inline}(SELECT * FROM {relation})");
        for (name, query) in shape::relations(dialect).iter().chain(&measured) {
            text += &format!(",\n{name} AS (\n{query}\n)");
        }
        let [column, check] = ["column", "check"].map(|name| dialect.name(name));
        text += &format!("\nSELECT {column}, {check}, CAST(CASE cvc_place\n");
        text.extend(
            rows.iter().enumerate().map(|(place, (_, failures))| format!("  WHEN {} THEN {failures}\n", place + 1)),
        );
        let names = rows.iter().enumerate().map(|(place, (rule, _))| {
            let column = rule.column.as_ref().map_or(dialect.cast_to_text("NULL"), |column| dialect.text(column));
            format!("  ({}, {column}, {})", place + 1, dialect.text(&rule.name))
        });
        text += &format!(
            "END AS BIGINT) AS failures\nFROM (VALUES\n{}\n) AS cvc_checks(cvc_place, {column}, {check})\n",
            names.collect::<Vec<_>>().join(",\n")
        );
        text.extend(measured.iter().map(|(name, _)| format!("CROSS JOIN {name}\n")));
        text + "ORDER BY cvc_place;\n"
    }
}
