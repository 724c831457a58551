//! Joins, windows and times in a `query` give a database's answer, or none.

use serde_json::{Value, json};

use crate::support::{Sandbox, contract};

const COLUMNS: [&str; 7] = [
    "name: id, type: int64",
    "name: parent, type: int64",
    "name: m, type: 'decimal(9,2)'",
    "name: s, type: string",
    "name: l, type: list, items: integer",
    "name: d, type: date",
    "name: at, type: timestamp",
];

const ROWS: &str = "\
id,parent,m,s,l,d,at
1,3,10.00,ÖS-1,[],2026-03-01,2026-03-01 03:00:00
2,1,-4.00,a,\"[1,2]\",2026-03-04,2026-03-04 12:00:00
3,,-9.00,a,,2026-04-01,2026-04-01 23:30:00
4,9,1.00,b,[3],,
";

fn check(top: &str, query: &str) -> Value {
    let (sandbox, checks) = (Sandbox::new(), format!("quality_checks: [{{name: q, query: \"{query}\", maximum: 99}}]"));
    sandbox.write("c.yaml", contract("1.0.0", &format!("{top}\n{checks}"), &COLUMNS)).write("t.csv", ROWS);
    let report = sandbox.cvc(&["validate", "c.yaml", "t.csv", "--format", "json"]).exits(0).json();
    report["checks"].as_array().unwrap().iter().find(|check| check["check"] == "q").unwrap().clone()
}

fn answers(cases: &[(&str, &str)]) {
    for (query, answer) in cases {
        let check = check("", query);
        assert_eq!(check["measure"], *answer, "{query}: {check}");
    }
}

#[test]
fn a_join_tests_each_condition_on_its_own_table() {
    answers(&[
        ("SELECT sum(a.id) FROM t a LEFT JOIN t p ON a.parent = p.id AND p.m > 0 WHERE p.id IS NULL", "8"),
        ("SELECT sum(a.id) FROM t a LEFT JOIN t p ON a.parent = p.id AND p.s = 'a' WHERE p.id IS NULL", "9"),
        ("SELECT sum(a.id) FROM t a ANTI JOIN t p ON a.parent = p.id AND p.m < 0", "9"),
        ("SELECT sum(a.id) FROM t a JOIN t p ON a.parent = p.id AND p.s = 'a'", "1"),
        ("SELECT count(*) FROM t a JOIN t b ON a.id < b.id", "6"),
        ("SELECT count(*) FROM t a JOIN t b ON a.id + b.parent > 5", "6"),
        ("SELECT count(*) FROM t a, t b WHERE a.id < b.id AND b.m > 0", "3"),
    ]);
}

#[test]
fn windows_groups_and_lists_count_as_in_a_database() {
    let running = "OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW)";
    let first =
        |order| format!("SELECT max(id) FROM (SELECT id, row_number() OVER (ORDER BY {order}) n FROM t) z WHERE n = 1");
    answers(&[
        (&format!("SELECT min(b) FROM (SELECT sum(m) {running} b FROM t) z"), "-3"),
        (&first("parent DESC NULLS LAST"), "4"),
        (&first("parent NULLS LAST"), "2"),
        (&first("parent DESC NULLS FIRST, id DESC"), "3"),
        ("SELECT count(*) FROM (SELECT max(id) AS n FROM t) z", "1"),
        ("WITH z AS (SELECT max(id) AS n FROM t WHERE id > 9) SELECT sum(id) FROM t CROSS JOIN z", "10"),
        ("SELECT sum(id) FROM t a WHERE NOT EXISTS (SELECT 1 FROM t p WHERE p.id = a.parent)", "7"),
        ("SELECT sum(CAST(m / 4 AS INT)) * 10 + max(CAST(m * 0.099 AS INT)) FROM t", "-10"),
        ("SELECT sum(id * n) FROM (SELECT id, rank() OVER (ORDER BY parent) n FROM t) z", "28"),
        ("SELECT sum(n) FROM (SELECT max(id) OVER () n FROM t) z", "16"),
        ("SELECT count(*) FROM (SELECT 1 FROM t GROUP BY s HAVING count(*) > 1) z", "1"),
        ("SELECT max(n) FROM (SELECT median(id) n FROM t GROUP BY m) z", "4"),
        ("SELECT count(*) FROM (SELECT unnest(l) FROM t) z", "3"),
        ("SELECT count(*) FROM t CROSS JOIN UNNEST(l) AS u(n)", "3"),
        ("SELECT max(strpos(s, '-')) FROM t", "3"),
        ("SELECT arg_max(id, parent) * 10 + arg_min(parent, m) FROM t", "41"),
        ("SELECT mode(m) FROM t", "-9"),
        (
            "SELECT sum(id) FROM t WHERE regexp_extract(s, '-([0-9])', 1) = '1' OR regexp_replace(s, 'b|c', '') = ''",
            "5",
        ),
        ("SELECT sum(id) FROM t WHERE last_day(d) = '2026-03-31' AND dayname(date_add(d, 1)) = 'Monday'", "1"),
        ("SELECT count(*) FROM t s WHERE EXISTS (SELECT 1 FROM t WHERE id = s.parent)", "2"),
    ]);
}

#[test]
fn dates_take_hours_and_differ_by_days() {
    answers(&[
        ("SELECT sum(id) FROM t WHERE at >= d + INTERVAL '9 hours'", "5"),
        ("SELECT sum(id) FROM t WHERE at < d + INTERVAL 4 HOUR", "1"),
        ("SELECT sum(id) FROM t WHERE d + INTERVAL '1' MONTH = DATE '2026-04-01'", "1"),
        ("SELECT max(d) - min(d) FROM t", "31"),
        ("SELECT sum(id) FROM t WHERE month(d) = 3 AND date_trunc('month', at) = d", "1"),
        ("SELECT min(extract(epoch FROM at - d)) / 3600 FROM t", "3"),
    ]);
}

#[test]
fn a_written_time_is_in_the_timezone_of_its_column() {
    let tokyo = "semantics: {timezone: Asia/Tokyo}";
    for (time, rows) in
        [("'2026-03-04 11:00:00'", "2"), ("TIMESTAMP '2026-03-04 11:00:00'", "2"), ("'2026-03-04T11:00:00Z'", "1")]
    {
        assert_eq!(check(tokyo, &format!("SELECT count(*) FROM t WHERE at > {time}"))["measure"], rows, "{time}");
    }
    for rows in ["(SELECT at AS x FROM t) z WHERE x", "t WHERE coalesce(at, '2026-03-04 10:00:00')"] {
        assert_eq!(
            check(tokyo, &format!("SELECT count(*) FROM {rows} > '2026-03-04 11:00:00'"))["measure"],
            "2",
            "{rows}"
        );
    }
    let sandbox = Sandbox::new();
    let top = format!("{tokyo}\nquality_checks: [{{expr: \"at <= '2026-04-01 23:00:00'\"}}]");
    sandbox.write("c.yaml", contract("1.0.0", &top, &COLUMNS)).write("t.csv", ROWS);
    sandbox.cvc(&["validate", "c.yaml", "t.csv"]).exits(1).says("t.csv:4");
    let sql = sandbox.cvc(&["export", "c.yaml", "--to", "sql", "--dialect", "duckdb"]).exits(0);
    sql.says("2026-04-01 14:00:00");
}

#[test]
fn outer_joins_windows_and_subqueries_combine() {
    answers(&[
        ("SELECT count(*) FROM t a LEFT JOIN t b ON a.id < b.id WHERE b.id IS NULL", "1"),
        ("SELECT count(*) FROM t a FULL JOIN t b ON a.parent = b.id AND b.m > 0", "7"),
        ("SELECT count(a.id) FROM t a RIGHT JOIN t b ON a.parent = b.id", "2"),
        ("SELECT min(n) FROM (SELECT avg(m) OVER (ORDER BY id) n FROM t) z", "-1"),
        ("SELECT min(n) FROM (SELECT sum(m) OVER (ORDER BY s) n FROM t) z", "-13"),
        (
            "SELECT sum(n) FROM (SELECT sum(id) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) n FROM t) z",
            "20",
        ),
        ("SELECT min(n) FROM (SELECT count(*) / sum(count(*)) OVER () n FROM t GROUP BY s) z", "0.25"),
        ("SELECT count(*) FROM t a WHERE id NOT IN (SELECT id FROM t b WHERE b.s = a.s)", "0"),
        ("SELECT count(*) FROM t WHERE id NOT IN (SELECT parent FROM t)", "0"),
        ("SELECT sum(id) FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.s = a.s AND b.m < a.m)", "2"),
        ("SELECT sum(id) FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.s = a.s AND b.id + a.id = 5)", "5"),
        ("SELECT sum(id) FROM t a WHERE (SELECT count(*) FROM t b WHERE b.parent = a.id) = 0", "6"),
        ("SELECT count(*) FROM (SELECT s FROM t EXCEPT SELECT s FROM t INTERSECT SELECT s FROM t) z", "0"),
        ("SELECT count(*) FROM (SELECT s FROM t EXCEPT ALL SELECT 'a') z", "3"),
        ("SELECT sum(id) FROM t GROUP BY s ORDER BY sum(id) DESC LIMIT 1", "5"),
    ]);
}

#[test]
fn valid_sql_that_cvc_cannot_run_is_not_checked() {
    for (query, reason) in [
        ("SELECT count(*) FROM staging.t a LEFT JOIN t b ON a.id = b.id WHERE b.id IS NULL", "`staging.t` and `t`"),
        ("SELECT count(*) FROM t a WHERE id > (SELECT max(id) FROM t b WHERE b.m < a.m)", "more than equalities"),
        ("SELECT approx_percentile(m, 0.5) FROM t", "approx_percentile"),
        ("SELECT count(*) FROM yesterday", "--ref yesterday=FILE"),
    ] {
        let check = check("", query);
        assert_eq!(check["status"], "not_checked", "{query}");
        assert!(check["reason"].as_str().unwrap().contains(reason), "{check}");
    }
}

#[test]
fn every_function_and_clause_of_the_reference_runs() {
    let sandbox = Sandbox::new();
    let reference = sandbox.cvc(&["explain", "sql", "--format", "json"]).exits(0).json();
    let entries = ["functions", "clauses"].into_iter().flat_map(|kind| reference[kind].as_array().unwrap());
    let checks: Vec<Value> = entries
        .enumerate()
        .map(|(number, entry)| json!({"name": format!("q{number}"), "query": entry["example"], "minimum": -999}))
        .collect();
    let columns = [
        "name: n, type: int32",
        "name: x, type: float64",
        "name: s, type: string",
        "name: b, type: boolean",
        "name: ts, type: timestamp",
        "name: l, type: list, items: int32",
        "name: r, type: struct, fields: [{name: f, type: int32}]",
    ];
    let row = |n: u8, s: &str| json!({"n": n, "x": 0.5, "s": s, "b": true, "ts": "2026-03-01T10:00:00Z", "l": [n], "r": {"f": 1}});
    sandbox.write("c.yaml", contract("1.0.0", &format!("quality_checks: {}", json!(checks)), &columns));
    sandbox.write("t.jsonl", format!("{}\n{}\n", row(1, "2026-01-31"), row(2, "2026-02-01")));
    let report = sandbox.cvc(&["validate", "c.yaml", "t.jsonl", "--format", "json"]).json();
    let ran = report["checks"].as_array().unwrap().iter().filter(|check| check["measure"].is_string());
    assert_eq!(ran.count(), checks.len(), "{report}");
}
