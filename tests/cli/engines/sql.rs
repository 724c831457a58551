use proptest::prelude::*;
use sqlparser::dialect::{DuckDbDialect, PostgreSqlDialect};
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::support::{Run, Sandbox, contract, seeded};

const DIALECTS: [&str; 3] = ["duckdb", "postgres", "spark"];

fn export(to: &str, dialect: &str, top: &str, columns: &[&str], more: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", contract("1.0.0", top, columns));
    sandbox.cvc(&[&["export", "c.yaml", "--to", to, "--dialect", dialect], more].concat())
}

#[test]
fn checks_are_named_as_in_reports() {
    let columns = ["name: n, type: int64, nullable: false, unique: true, minimum: 1"];
    for dialect in DIALECTS {
        let run = export("sql", dialect, "sla: {row_count: {min: 1}}", &columns, &[]).exits(0);
        let checks =
            ["'n', 'not_nullable')", "'n', 'field_uniqueness')", "'n', 'greater_than_or_equal_to(1)')", "'row_count')"];
        checks.into_iter().fold(run, Run::says).never_says("Not checked");
    }
}

#[test]
fn each_part_of_a_relation_is_quoted() {
    let columns = ["name: n, type: int64"];
    let relation = |dialect, name| export("sql", dialect, "", &columns, &["--relation", name]);
    relation("postgres", "Sales.\"a.b\"").exits(0).says(r#"FROM "Sales"."a.b")"#);
    relation("duckdb", "t\"; DROP TABLE t").exits(0).says(r#"FROM "t""; DROP TABLE t")"#);
    relation("spark", "parquet.`/data/a.parquet`").exits(0).says("FROM `parquet`.`/data/a.parquet`)");
    relation("spark", "${env:HOME}").exits(2).says("variable");
    relation("duckdb", "a..b").exits(2).says("--relation");
}

#[test]
fn what_a_dialect_cannot_express_is_named() {
    let columns = ["name: s, type: string, pattern: '^a{1001}$'"];
    let run = export("sql", "duckdb", "", &columns, &[]).exits(0).says("THEN NULL");
    assert!(run.stdout.contains("-- Not checked: s: str_matches") && run.stderr.contains("str_matches"), "{run:?}");
    export("sql", "postgres", "", &columns, &[]).exits(0).never_says("Not checked");
}

#[test]
fn a_contract_cannot_call_a_function_of_its_choosing() {
    let checks = "quality_checks:
  - {name: row, expr: \"reflect('java.lang.System', 'exit') = s\"}
  - {name: all, query: \"SELECT count(*) FROM t WHERE s IN (SELECT pg_read_file('x'))\", maximum: 0}";
    for dialect in DIALECTS {
        let run = export("sql", dialect, checks, &["name: s, type: string"], &[]).exits(0);
        let code: String = run.stdout.lines().filter(|line| !line.starts_with("--")).collect();
        assert!(!code.contains("reflect") && !code.contains("pg_read_file"), "{code}");
        run.says("Not checked: row").says("Not checked: all");
    }
}

#[test]
fn a_query_cannot_reach_past_the_relation() {
    let check = "quality_checks: [{name: q, query: 'WITH t AS (SELECT n FROM t) SELECT max(n) FROM t', maximum: 0}]";
    let run = export("sql", "postgres", check, &["name: n, type: int64"], &["--relation", "other"]);
    run.exits(0).says(r#"FROM "other")"#).never_says("Not checked").never_says("FROM t").never_says(r#""t""#);
}

#[test]
fn columns_that_a_dialect_cannot_tell_apart_are_refused() {
    let columns = ["name: id, type: int64", "name: ID, type: int64"];
    export("sql", "duckdb", "", &columns, &[]).exits(2).says("one name");
    export("sql", "postgres", "", &columns, &[]).exits(0);
}

#[test]
fn ddl_enforces_only_what_allows_no_failure() {
    let columns = ["name: id, type: uint8", "name: soft, type: int32, minimum: 0, tolerance: 1%"];
    let ddl = |dialect| export("ddl", dialect, "semantics: {primary_key: [id]}", &columns, &[]).exits(0);
    ddl("duckdb").says("\"id\" UTINYINT NOT NULL").says("PRIMARY KEY (\"id\")").never_says("CHECK");
    ddl("postgres").says("\"id\" smallint NOT NULL").says("BETWEEN 0 AND 255").says("Not enforced: soft");
    ddl("spark").says("`id` SMALLINT NOT NULL").says("Not enforced: id: field_uniqueness");
}

/// The statement with its names and text blanked out.
fn structure(sql: &str, dialect: &str) -> Vec<Token> {
    let syntax: &dyn sqlparser::dialect::Dialect =
        if dialect == "duckdb" { &DuckDbDialect {} } else { &PostgreSqlDialect {} };
    let blank = |token| match token {
        Token::SingleQuotedString(_) | Token::EscapedStringLiteral(_) => Some(Token::Placeholder("text".into())),
        Token::Word(word) if word.quote_style.is_some() => Some(Token::Placeholder("name".into())),
        Token::Whitespace(_) => None,
        other => Some(other),
    };
    Tokenizer::new(syntax, sql).tokenize().unwrap().into_iter().filter_map(blank).collect()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn no_name_or_value_changes_the_structure(text in r#"x['"`\\;$/*é -]{1,8}x"#) {
        for (to, dialect) in [("sql", "duckdb"), ("sql", "postgres"), ("ddl", "duckdb"), ("ddl", "postgres")] {
            let statement = |text: &str| {
                let text = serde_json::Value::from(text);
                let column = format!("name: {text}, type: string, unique: true, default: {text}, allowed_values: [{text}]");
                structure(&export(to, dialect, "", &[&column], &[]).exits(0).stdout, dialect)
            };
            prop_assert_eq!(statement(&text), statement("plain"));
        }
    }
}

#[test]
fn a_clock_in_a_constraint_and_strictness_in_a_struct_are_named_as_left_out() {
    let (sandbox, top) = (Sandbox::new(), "strict: true\nquality_checks: [{name: past, expr: at <= now()}]");
    let columns = ["name: at, type: timestamp", "name: s, type: struct, fields: [{name: k, type: int}]"];
    sandbox.write("c.yaml", contract("1.0.0", top, &columns));
    let export = |target| sandbox.cvc(&["export", "c.yaml", "--to", target, "--dialect", "duckdb"]).exits(0);
    export("ddl").says("cannot read the clock").never_says("current_timestamp");
    export("sql").says("undeclared fields in `s`");
}
