//! The checks that are a query of their own.

use super::connection::Row;
use super::examples::read;
use super::measure::Run;
use crate::contract::checklist::TableRule;
use crate::contract::sql::{Query, SqlType};
use crate::contract::value::parse_exact;
use crate::contract::{Condition, NamedMetric, Type, Value};
use crate::diagnostics::error::Result;
use crate::diagnostics::text::REDACTED;
use crate::engine::outcome::{Case, Group, Tally, float_measure};
use crate::interchange::sql::plan::DATA;
use crate::interchange::sql::{Compiled, PrintedQuery};

impl Run<'_> {
    pub fn query_check(&self, rule: &TableRule, query: &Query, conditions: &[Condition]) -> Result<Tally> {
        let first_two = |printed: &PrintedQuery| {
            Ok(format!("SELECT {} FROM ({}) AS cvc_query LIMIT 2", self.texts(printed), printed.sql))
        };
        self.tally_of(rule, query, first_two, |rows, types| Ok(judge(rows, types, conditions)))
    }

    /// Of groups, only the number that fail comes back, with the first few.
    pub fn named_metric(&self, rule: &TableRule, metric: &NamedMetric, conditions: &[Condition]) -> Result<Tally> {
        let judge = |rows: Vec<Row>, types: &[SqlType]| {
            let group = |row: Row| {
                let mut keys = values(row, types);
                Group { measure: keys.pop().flatten(), keys }
            };
            Tally::named_metric(metric, conditions, rows.into_iter().map(group).collect())
        };
        let (dialect, keys) = (self.compiler.dialect, metric.definition.group_by.len());
        if keys == 0 {
            let whole = |printed: &PrintedQuery| {
                Ok(format!("SELECT {} FROM ({}) AS cvc_query", self.texts(printed), printed.sql))
            };
            return self.tally_of(rule, &metric.query, whole, |rows, types| Ok(judge(rows, types)));
        }
        let is_hidden = self.hides(rule);
        let first_failing = |printed: &PrintedQuery| {
            let shown = if is_hidden { String::new() } else { format!("{}, ", self.texts(printed)) };
            let order: Vec<String> =
                (0..keys).map(|key| format!("{} NULLS LAST", PrintedQuery::column_name(key))).collect();
            Ok(format!(
                "SELECT {shown}{} AS cvc_failures {} ORDER BY {} LIMIT {}",
                dialect.cast_to_text("count(*) OVER ()"),
                dialect.failing_groups(printed, conditions)?,
                order.join(", "),
                self.options.max_cases.clamp(1, i32::MAX as usize)
            ))
        };
        self.tally_of(rule, &metric.query, first_failing, |rows, types| {
            let failures = rows.first().map_or(Ok(0), |row| self.number(&row[row.len() - 1..]))?;
            let cases = if is_hidden { vec![Case::of(REDACTED); rows.len()] } else { judge(rows, types).cases };
            Ok(Tally { failures, cases, ..Tally::default() })
        })
    }

    /// Runs a statement around a contract's query, and has `judge` read its rows by the types of that query.
    fn tally_of(
        &self,
        rule: &TableRule,
        query: &Query,
        statement: impl FnOnce(&PrintedQuery) -> Compiled,
        judge: impl FnOnce(Vec<Row>, &[SqlType]) -> Result<Tally>,
    ) -> Result<Tally> {
        let (statement, types) = match self.printed(rule, query)?.and_then(|it| Ok((statement(&it)?, it.types))) {
            Ok(written) => written,
            Err(reason) => return Ok(Tally::unchecked(reason)),
        };
        match self.ask(&statement)? {
            Ok(rows) => judge(rows, &types),
            Err(refusal) => {
                self.cannot_plan(&statement)?.map(Tally::unchecked).ok_or_else(|| self.stopped(Some(rule), refusal))
            }
        }
    }

    /// The items of a `SELECT` that give each column of a query as text.
    fn texts(&self, query: &PrintedQuery) -> String {
        let dialect = self.compiler.dialect;
        let as_text = |(position, ty): (usize, &SqlType)| {
            let name = PrintedQuery::column_name(position);
            let value = if *ty == SqlType::Binary { dialect.hex(&name) } else { name };
            format!("{} AS cvc_text_{position}", dialect.cast_to_text(&value))
        };
        query.types.iter().enumerate().map(as_text).collect::<Vec<_>>().join(", ")
    }

    /// A decimal whose digits the schema does not tell is computed with exactly, unless one of its values has too many.
    fn printed(&self, rule: &TableRule, query: &Query) -> Result<Compiled<PrintedQuery>> {
        let compiler = self.compiler;
        let open = compiler.open_numbers(&compiler.columns_read(query));
        if open.is_empty() {
            return Ok(compiler.print(query));
        }
        let floats = self.ask(&format!("SELECT 'found' FROM {DATA} WHERE {} LIMIT 1", compiler.has_float(&open)))?;
        Ok(match floats.map_err(|refusal| self.stopped(Some(rule), refusal))?.is_empty() {
            true => compiler.with_decimals(&open).print(query),
            false => compiler.print(query),
        })
    }
}

/// A `query` check must give one number.
fn judge(rows: Vec<Row>, types: &[SqlType], conditions: &[Condition]) -> Tally {
    let not_a_number = |found: String| Tally::measured(format!("{found}, where one number was expected"), false);
    let rows: Vec<_> = rows.into_iter().map(|row| values(row, types)).collect();
    match (rows.as_slice(), types) {
        ([], _) => not_a_number("no row".into()),
        ([row], [ty]) => match &row[0] {
            None => Tally::measured("null", false),
            Some(Value::Exact(number)) => Tally::number(number, conditions),
            Some(Value::Boolean(flag)) => Tally::number(&u8::from(*flag).into(), conditions),
            Some(Value::Float(float)) => match float_measure(*float) {
                Some(number) => Tally::number(&number, conditions),
                None => Tally::measured(float.to_string().to_lowercase(), false),
            },
            Some(_) => not_a_number(ty.to_string()),
        },
        ([_], _) => not_a_number(format!("{} columns", types.len())),
        _ => not_a_number("several rows".into()),
    }
}

fn values(row: Row, types: &[SqlType]) -> Vec<Option<Value>> {
    row.into_iter().zip(types).map(|(text, ty)| Some(read_term(&text?, ty))).collect()
}

/// Reads the text of a value as a printed query holds it.
fn read_term(text: &str, ty: &SqlType) -> Value {
    let declared = match ty {
        SqlType::Time if let Ok(micros) = text.parse::<i64>() => return Value::Time(micros * 1000),
        SqlType::Decimal { scale } if let Some(number) = parse_exact(text) => {
            return Value::Exact(number.with_scale((*scale).into()));
        }
        SqlType::Integer | SqlType::Decimal { .. } => Type::Number,
        SqlType::Float => Type::FLOAT64,
        SqlType::Boolean => Type::Boolean,
        SqlType::Binary => Type::Binary,
        SqlType::Date => Type::Date,
        SqlType::Timestamp(_) => Type::Timestamp,
        SqlType::Interval => Type::Duration,
        _ => Type::String,
    };
    read(text, declared)
}
