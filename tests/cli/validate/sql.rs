//! A contract's SQL in a run: its mistakes, its faults, the datasets that it reads, and what it must not show.

use arrow_array::{Float64Array, Int8Array, Int64Array, StructArray};
use serde_json::{Value, json};

use super::{array, batch, parquet, parquet_in_groups, with_contract};
use crate::support::{Run, Sandbox};

fn with_checks(checks: Value, columns: &[&str]) -> Sandbox {
    with_contract(&format!("quality_checks: {checks}"), columns)
}

fn measures(run: &Run) -> Vec<String> {
    let report = run.json();
    report["checks"].as_array().unwrap().iter().filter_map(|check| Some(check["measure"].as_str()?.into())).collect()
}

#[test]
fn lint_points_at_a_mistake_and_names_the_nearest_word() {
    let columns = ["name: qty, type: int64", "name: a, type: struct, fields: [{name: city, type: string}]"];
    for (key, sql, word, help) in [
        ("expr", "lenght(a.city) > 0", "lenght", "`length`"),
        ("expr", "qty > 0 AND a.ctiy <> ''", "ctiy", "`city`"),
        ("expr", "qty + 1", "qty + 1", "condition"),
        ("expr", "qty > 0 AND left(a.city) = 'a'", "left", "left(text, integer)"),
        ("query", "SELECT avg(qtty) FROM t", "qtty", "`qty`"),
    ] {
        let bound = if key == "query" { ", maximum: 1" } else { "" };
        let sandbox = with_contract(&format!("quality_checks: [{{name: x, {key}: \"{sql}\"{bound}}}]"), &columns);
        let report = sandbox.cvc(&["lint", "c.yaml", "--format", "json"]).exits(1).says(help).json();
        let (finding, text) = (&report["findings"][0], sandbox.read("c.yaml"));
        assert_eq!(finding["rule"], "sql-mistake", "{sql}");
        let line = text.lines().nth(finding["line"].as_u64().unwrap() as usize - 1).unwrap();
        assert!(line[finding["column"].as_u64().unwrap() as usize - 1..].starts_with(word), "{sql}: {finding}");
        sandbox.judge("t.jsonl", "{\"qty\": 1}\n").exits(2).says(help);
    }
}

#[test]
fn the_version_that_mends_a_mistake_can_be_compared_with_the_one_that_has_it() {
    let sandbox = with_checks(json!([{"name": "x", "expr": "lenght(s) > 0"}]), &["name: s, type: string"]);
    sandbox.write("new.yaml", sandbox.read("c.yaml").replace("lenght", "length").replace("1.0.0", "2.0.0"));
    sandbox.cvc(&["diff", "c.yaml", "new.yaml"]).exits(0);
}

#[test]
fn a_rule_that_did_not_run_is_never_hidden() {
    let sandbox =
        with_checks(json!([{"name": "sounds_right", "expr": "soundex(s) <> ''"}]), &["name: s, type: string"]);
    sandbox.cvc(&["lint", "c.yaml"]).exits(0).says("will not be checked");
    sandbox.write("t.csv", "s\na\n").cvc(&["validate", "c.yaml", "t.csv", "--quiet"]).exits(0).says("sounds_right");
    sandbox.cvc(&["validate", "c.yaml", "t.csv", "--fail-on", "unchecked"]).exits(1).says("--fail-on unchecked");
    let only_warns = with_contract("", &["name: n, type: int64, minimum: 0, severity: warning"]);
    only_warns.write("t.csv", "n\n-1\n").validate(&["t.csv", "--fail-on", "unchecked"]).exits(0);
}

#[test]
fn a_cast_fails_only_where_nothing_guards_it() {
    let (columns, rows) = (["name: s, type: string"], "s\n7\nseven\n-7\n");
    for guarded in [
        "CASE WHEN s ~ '^-?[0-9]+$' THEN CAST(s AS INTEGER) > 0 END",
        "s = 'seven' OR CAST(s AS INTEGER) > 0",
        "TRY_CAST(s AS INTEGER) > 0",
    ] {
        let run = with_checks(json!([{"name": "x", "expr": guarded}]), &columns).judge("t.csv", rows);
        run.exits(1).finds(&[r#"null x 2 {"s":"-7"}"#]);
    }
    let unguarded = json!([{"name": "x", "expr": "CAST(s AS INTEGER) > 0"}]);
    with_checks(unguarded, &columns).judge("t.csv", rows).exits(2).says("t.csv:3").says("'seven'").says("TRY_CAST");
}

#[test]
fn nothing_that_derives_from_a_classified_column_is_shown() {
    let columns = ["name: id, type: int64", "name: pay, type: string, classification: confidential"];
    for query in [
        "SELECT max(CAST(pay AS INTEGER)) FROM t",
        "SELECT max(n) FROM (SELECT CAST(p AS INTEGER) AS n FROM (SELECT * FROM t) z(i, p)) y",
        "WITH z AS (SELECT pay AS p FROM t UNION ALL SELECT '0') SELECT max(CAST(p AS INTEGER)) FROM z",
        "SELECT max(CAST(pay AS INTEGER)) FROM yesterday",
    ] {
        let sandbox = with_checks(json!([{"name": "x", "query": query, "maximum": 0}]), &columns);
        let args: &[&str] =
            if query.contains("yesterday") { &["t.csv", "--ref", "yesterday=t.csv"] } else { &["t.csv"] };
        let run = |rows: &str| sandbox.write("t.csv", rows).validate(args);
        run("id,pay\n1,48213\n").exits(1).says("[redacted]").never_says("48213");
        run("id,pay\n1,48213 EUR\n").exits(2).never_says("48213");
    }
    let person =
        ["name: p, type: struct, fields: [{name: zip, type: string}, {name: mail, type: string, classification: pii}]"];
    let sandbox = with_checks(json!([{"query": "SELECT max(CAST(p.zip AS INTEGER)) FROM t", "maximum": 0}]), &person);
    sandbox.judge("t.jsonl", r#"{"p": {"zip": "N1", "mail": "x@example.com"}}"#).exits(2).never_says("example.com");
    let sandbox = with_checks(json!([{"expr": "CAST(pay AS INTEGER) > 0"}]), &columns);
    sandbox.judge("t.csv", "id,pay\n1,48213 EUR\n").exits(2).never_says("48213");
}

#[test]
fn a_query_reads_a_ref_alike_from_text_and_from_a_typed_file() {
    let query = "SELECT sum(r.Rate * t.n) FROM t JOIN rates r ON r.id = t.n WHERE r.id < 10";
    let sandbox = with_checks(json!([{"query": query, "minimum": 0}]), &["name: n, type: int64"]);
    let (ids, rates) = (array(Int64Array::from(vec![2, 9, 11])), array(Float64Array::from(vec![0.5, 2.0, 7.0])));
    sandbox.write("t.csv", "n\n2\n9\n11\n").write("r.csv", "id,rate\n2,0.5\n9,2\n11,7\n");
    sandbox.write("r.parquet", parquet(vec![("id", ids), ("rate", rates)]));
    for rates in ["rates=r.csv", "RATES=r.parquet"] {
        assert_eq!(measures(&sandbox.validate(&["t.csv", "--ref", rates]).exits(0)), ["19"], "{rates}");
    }
    sandbox.write("r.csv", "id,price\n2,1\n").validate(&["t.csv", "--ref", "rates=r.csv"]).exits(2).says("Rate");
    sandbox.write("r.csv", "id,rate\n2,1\n9,2,3\n");
    sandbox.validate(&["t.csv", "--ref", "rates=r.csv", "--fail-on", "unchecked"]).exits(1).says("malformed");
}

#[test]
fn small_integers_in_a_struct_do_not_wrap_around() {
    let inner = StructArray::from(batch(vec![("n", array(Int8Array::from(vec![100, 1])))]));
    let data = parquet(vec![("r", array(inner))]);
    for column in ["name: r, type: struct, fields: [{name: n, type: int8}]", "name: r, type: any"] {
        let sandbox = with_checks(json!([{"name": "x", "expr": "r.n + r.n < 150"}]), &[column]);
        sandbox.judge("t.parquet", &data).exits(1).finds(&[r#"null x 0 {"r":{"n":100}}"#]);
    }
}

#[test]
fn no_answer_depends_on_row_groups_or_threads() {
    let keys: Vec<i64> = (0..40_000).map(|row| row * 7919 % 1009).collect();
    let values: Vec<f64> = (0..40_000).map(|row| f64::from(row * 31 % 977) * 1e-3 - 0.488).collect();
    let rows = batch(vec![("k", array(Int64Array::from(keys))), ("v", array(Float64Array::from(values)))]);
    let queries = [
        "SELECT sum(v) FROM t",
        "SELECT sum(v) FROM t GROUP BY k ORDER BY sum(v) DESC LIMIT 1",
        "SELECT k FROM t ORDER BY v LIMIT 1 OFFSET 20",
        "SELECT first(v) + last(v) + mode(k) FROM t",
        "SELECT sum(d * k) FROM (SELECT k, v - lag(v, 1, 0) OVER (PARTITION BY k) AS d FROM t) z",
        "SELECT a.v FROM t a LEFT JOIN (SELECT DISTINCT k FROM t WHERE k < 500) b ON a.k = b.k LIMIT 1 OFFSET 30000",
    ];
    let checks = queries.map(|query| json!({"query": query, "minimum": -1e9}));
    let sandbox = with_checks(json!(checks), &["name: k, type: int64", "name: v, type: float64"]);
    let answers = |group_rows: usize, threads: &str| {
        sandbox.write("t.parquet", parquet_in_groups(&rows, group_rows));
        measures(&sandbox.validate(&["t.parquet", "--threads", threads]).exits(0))
    };
    let in_one_group = answers(40_000, "1");
    assert_eq!(in_one_group.len(), queries.len());
    assert_eq!(answers(777, "4"), in_one_group);
}
