//! The checks that are a query of their own.

use super::examples::read;
use super::measure::Run;
use crate::contract::checklist::TableRule;
use crate::contract::sql::{Query, SqlType};
use crate::contract::value::parse_exact;
use crate::contract::{Condition, Type, Value};
use crate::diagnostics::error::Result;
use crate::engine::outcome::Tally;
use crate::interchange::sql::plan::DATA;
use crate::interchange::sql::{Compiled, PrintedQuery};

impl Run<'_> {
    pub fn query_check(&self, rule: &TableRule, query: &Query, conditions: &[Condition]) -> Result<Tally> {
        let rows = match self.result_of(rule, query, " LIMIT 2")? {
            Ok(rows) => rows,
            Err(reason) => return Ok(Tally::unchecked(reason)),
        };
        let not_one = |what: &str| Tally::measured(format!("{what}, where one number was expected"), false);
        Ok(match rows.as_slice() {
            [] => not_one("no row"),
            [row] => match row.as_slice() {
                [None] => Tally::measured("null", false),
                [Some(Value::Exact(number))] => Tally::number(number, conditions),
                // A float with a fraction counts to 13 digits. The rest depend on the order in which it was added up.
                [Some(value @ Value::Float(float))] => {
                    let rounded =
                        if float.fract() == 0.0 { value.as_exact() } else { parse_exact(&format!("{float:.12e}")) };
                    rounded
                        .map_or(Tally::measured(value.to_string(), false), |number| Tally::number(&number, conditions))
                }
                [Some(_)] => not_one("another kind of value"),
                several => not_one(&format!("{} columns", several.len())),
            },
            _ => not_one("several rows"),
        })
    }

    /// The rows of a contract's query, or why the engine cannot give them. `rest` ends the statement.
    fn result_of(&self, rule: &TableRule, query: &Query, rest: &str) -> Result<Compiled<Vec<Vec<Option<Value>>>>> {
        let printed = match self.printed(rule, query)? {
            Ok(printed) => printed,
            Err(reason) => return Ok(Err(reason)),
        };
        let dialect = self.compiler.dialect;
        let as_text = |(position, ty): (usize, &SqlType)| {
            let name = PrintedQuery::column_name(position);
            let value = match ty {
                SqlType::Binary => dialect.hex(&name),
                SqlType::List(_) | SqlType::Struct(_) | SqlType::Opaque => dialect.json_text(&name),
                _ => name.clone(),
            };
            format!("{} AS {name}", dialect.cast_to_text(&value))
        };
        let texts: Vec<String> = printed.types.iter().enumerate().map(as_text).collect();
        let statement = format!("SELECT {} FROM ({}) AS cvc_query{rest}", texts.join(", "), printed.sql);
        match self.ask(&statement)? {
            Ok(rows) => {
                let value = |(text, ty): (Option<String>, &SqlType)| Some(read_term(&text?, ty));
                Ok(Ok(rows.into_iter().map(|row| row.into_iter().zip(&printed.types).map(value).collect()).collect()))
            }
            Err(refusal) => self.cannot_plan(&statement)?.map(Err).ok_or_else(|| self.stopped(Some(rule), refusal)),
        }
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
