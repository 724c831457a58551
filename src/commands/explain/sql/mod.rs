//! `cvc explain sql`: every function and clause, with the engines that run it. The reference page is this in Markdown.
//!
//! No engine is listed by hand. Each entry has an example, and an engine is listed if cvc can write that example for it.

mod clauses;
mod report;

use serde_json::json;

use self::clauses::CLAUSES;
use crate::contract::checklist::Checklist;
use crate::contract::sql::Aggregate::{First, Last, ListAgg, StringAgg};
use crate::contract::sql::signatures::{Meaning, Parameter, SIGNATURES, Shorthand, Signature};
use crate::diagnostics::error::Result;
use crate::interchange::load;
use crate::interchange::sql::plan::Compiler;
use crate::interchange::sql::{DUCKDB, Dialect, POSTGRES, SPARK, other_relation};

pub struct SqlReference {
    functions: Vec<(&'static Signature, Support)>,
    clauses: Vec<(&'static str, Support)>,
}

struct Support {
    /// A query over the columns of [`support`]'s table.
    example: String,
    /// The SQL engines that run it. The local engine runs everything.
    engines: Vec<Dialect>,
}

const ENGINES: [Dialect; 3] = [DUCKDB, POSTGRES, SPARK];

pub fn sql_reference() -> Result<SqlReference> {
    let functions = SIGNATURES.iter().map(|signature| Ok((signature, support(example_of(signature))?)));
    let clauses = CLAUSES.iter().map(|(clause, example)| Ok((*clause, support((*example).into())?)));
    Ok(SqlReference { functions: functions.collect::<Result<_>>()?, clauses: clauses.collect::<Result<_>>()? })
}

fn support(example: String) -> Result<Support> {
    let contract = json!({
        "dataset": "t",
        "schema": [
            {"name": "n", "type": "int32"},
            {"name": "x", "type": "float64"},
            {"name": "s", "type": "string"},
            {"name": "b", "type": "boolean"},
            {"name": "ts", "type": "timestamp"},
            {"name": "l", "type": "list", "items": "int32"},
            {"name": "r", "type": "struct", "fields": [{"name": "f", "type": "int32"}]},
        ],
        "quality_checks": [{"name": "example", "query": example, "minimum": 0}],
    });
    let document = load::load_bytes("the example", contract.to_string().as_bytes())?;
    document.refuse_sql_mistakes()?;
    let (contract, list) = (&document.contract, Checklist::new(&document.contract.tables[0]));
    let runs = |dialect: &Dialect| {
        let relations = |name: &str| other_relation(contract, name, *dialect);
        let compiler = Compiler::new(*dialect, &list, &relations);
        list.rules.iter().filter(|rule| rule.name == "example").all(|rule| compiler.plan(rule).is_ok())
    };
    Ok(Support { engines: ENGINES.into_iter().filter(runs).collect(), example })
}

fn example_of(signature: &Signature) -> String {
    let argument = |(position, parameter): (usize, &Parameter)| match parameter {
        Parameter::Text if position > 0 => "','",
        Parameter::Value if matches!(signature.meaning, Meaning::Shorthand(Shorthand::Date | Shorthand::Timestamp)) => {
            "ts"
        }
        Parameter::Value if signature.meaning == Meaning::Shorthand(Shorthand::DateAdd) => "CAST(ts AS DATE)",
        Parameter::Value | Parameter::Number | Parameter::Amount | Parameter::Integer => "n",
        Parameter::Condition => "b",
        Parameter::Float => "x",
        Parameter::Text | Parameter::Characters | Parameter::Spelt => "s",
        Parameter::Timestamp | Parameter::Temporal => "ts",
        Parameter::List => "l",
        Parameter::Count => "2",
        Parameter::Share => "0.5",
        Parameter::Word => "','",
        Parameter::Unit => "'day'",
        Parameter::Regex => "'^a'",
        Parameter::TimePattern => "'%Y-%m-%d'",
        Parameter::Zone => "'Europe/Berlin'",
    };
    // Only `count` has nothing that it must be given and yet takes something.
    let given = signature.parameters.iter().take(signature.required.max(1));
    let arguments = given.enumerate().map(argument).collect::<Vec<_>>().join(", ");
    // A database's rows have no order of their own.
    let needs_order = matches!(signature.meaning, Meaning::OverRows(First | Last | StringAgg | ListAgg));
    let call = format!("{}({arguments}{})", signature.name(), if needs_order { " ORDER BY n" } else { "" });
    let over = if matches!(signature.meaning, Meaning::Window(_)) { " OVER (ORDER BY n)" } else { "" };
    format!("SELECT count(v) FROM (SELECT {call}{over} AS v FROM t) z")
}
