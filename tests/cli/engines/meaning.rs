//! A contract's SQL means on this machine what it means in a database.

use crate::support::{Run, Sandbox, contract};

const COLUMNS: [&str; 7] = [
    "name: a, type: int32",
    "name: m, type: 'decimal(9,2)'",
    "name: x, type: float64",
    "name: f, type: boolean",
    "name: s, type: string",
    "name: d, type: date",
    "name: e, type: date",
];

#[test]
fn expressions_and_queries_follow_sql() {
    let true_of_the_row = [
        "a % 3 = -1 AND mod(7, a + 3) = 3",
        "m + 0.2 = 0.45 AND a * 0.1 = -0.7",
        "m / a < 0 AND m / (a + 7) > 1e12",
        "round(m, 1) = 0.3 AND round(-m, 1) = -0.3 AND round(x) = 3 AND round(-x) = -3",
        "NOT (f IS TRUE) AND NOT (f IS FALSE) AND f IS NOT TRUE AND f IS NOT FALSE",
        "strpos(s, 'b') IS NULL AND POSITION('b' IN s) IS NULL",
        "a // 2 = -3 AND x // m = 10 AND a // 0 IS NULL AND x // (m - m) IS NULL",
        "d - e = 3 AND e + 3 = d",
    ];
    for condition in true_of_the_row {
        let checks = format!(
            "quality_checks:
  - {{name: opposite, expr: \"NOT ({condition})\"}}
  - {{name: rows, query: \"SELECT count(*) FROM t WHERE {condition}\", minimum: 1}}"
        );
        let sandbox = Sandbox::new();
        sandbox.write("c.yaml", contract("1.0.0", &checks, &COLUMNS));
        sandbox.write("t.csv", "a,m,x,f,s,d,e\n-7,0.25,2.5,,,2026-01-04,2026-01-01\n");
        let report = sandbox.cvc(&["validate", "c.yaml", "t.csv", "--format", "json"]).exits(1).json();
        let unmet = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] != "passed");
        assert_eq!(unmet.map(|check| &check["check"]).collect::<Vec<_>>(), ["opposite"], "{condition}");
    }
}

const EDGES: [&str; 13] = [
    "name: i, type: int64",
    "name: u, type: uint64",
    "name: p, type: 'decimal(9,2)'",
    "name: big, type: 'decimal(38,2)'",
    "name: x, type: float64",
    "name: f, type: boolean",
    "name: s, type: string",
    "name: l, type: list, items: integer",
    "name: d, type: date",
    "name: e, type: date",
    "name: a, type: timestamp",
    "name: b, type: timestamp",
    "name: gap, type: integer",
];

/// Validates three like rows, whose values are at the edges of their types.
fn at_the_edges(checks: &[String]) -> Run {
    let row = r#"{"i":9000000000000000000,"u":1,"p":0.04,"big":100000000000000000.01,"x":0.07,"f":true,"s":"ab","l":[1],
        "d":"2026-01-04","e":"2026-01-01","a":"2026-01-01T00:00:01Z","b":"9999-12-31T00:00:00Z","gap":null}"#;
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", contract("1.0.0", &format!("quality_checks: [{}]", checks.join(", ")), &EDGES));
    sandbox.write("t.jsonl", (row.replace('\n', "") + "\n").repeat(3));
    sandbox.cvc(&["validate", "c.yaml", "t.jsonl", "--format", "json", "--now", "2026-01-04T12:00:00Z"])
}

fn gives(query: &str, answer: &str) -> String {
    format!("{{name: q, query: \"{query}\", minimum: {answer}, maximum: {answer}}}")
}

fn opposite(condition: &str) -> String {
    format!("{{name: opposite, expr: \"NOT ({condition})\"}}")
}

fn unmet(run: Run) -> Vec<String> {
    let report = run.json();
    let checks = report["checks"].as_array().unwrap_or_else(|| panic!("{report}"));
    let unmet = checks.iter().filter(|check| check["status"] != "passed");
    unmet.map(|check| format!("{} {}", check["check"], check["status"]).replace('"', "")).collect()
}

#[test]
fn conditions_hold_at_the_edges_of_their_types() {
    for condition in [
        "length(s) - length('abc') = -1 AND strpos(s, '@') - 1 = -1 AND array_length(l) - 2 = -1",
        "substr(s, length(s) - 1, 1) = 'a' AND left(s, length(s)) = s",
        "EXTRACT(day FROM d) * 100 = 400 AND date_part('day', d) + 127 = 131",
        "u - 5 < 0",
        "-u < 0",
        "i + i > i AND i * i > i AND u * 2 * 3 = 6",
        "p * p = 0.0016",
        "big > 100000000000000000.00 AND 100000000000000000.02 > big AND big > 0.0000000000000000000000001",
        "big NOT BETWEEN 0.5 AND 100000000000000000.00 AND big NOT IN (100000000000000000.00)",
        "big BETWEEN 0.0000000000000000000000001 AND 1e30 AND big NOT IN (0.0000000000000000000000001)",
        "p < 99999999999999999999999999999999999999 AND i > 0.1000000000000000000000001",
        "i < 9000000000000000000.5 AND i < 10000000000000000000 AND u > 0.5",
        "p IN (0, 0.04, 0.19) AND x IN (0, 0.07) AND u IN (1, 2.5) AND p NOT IN (0, 1) AND (p IN (0, NULL)) IS NULL",
        "u + 1 IN (2, 3) AND s IN ('ab', 'c') AND d IN ('2026-01-04') AND f IN (true)",
        "a > '2026-01-01T00:00:00Z' AND '2026-01-01T02:00:01+02:00' = a AND a IN ('2026-01-01 00:00:01Z')",
        "a BETWEEN '2026-01-01' AND '2026-01-01T00:01Z' AND a = TIMESTAMP '2026-01-01T00:00:01Z'",
        "b > '2026-01-01T00:00:00Z' AND b = '9999-12-31T00:00:00Z' AND d > '2026-01-03T23:00:00Z'",
        "3 = d - e AND d - e BETWEEN 2 AND 4 AND abs(e - d) = 3 AND d - e + 1 = 4 AND d - e = INTERVAL '3 days'",
        "d = current_date AND now() = '2026-01-04T12:00Z' AND a < current_timestamp AND current_date - e = 3",
        "p / 0 > 1 AND p / 0.0 > 1 AND p / (p - p) > 1",
    ] {
        let checks = [opposite(condition), gives(&format!("SELECT count(*) FROM t WHERE {condition}"), "3")];
        assert_eq!(unmet(at_the_edges(&checks)), ["opposite failed"], "{condition}");
    }
}

#[test]
fn aggregates_are_exact_and_see_every_row() {
    for (query, answer) in [
        ("SELECT count(gap) - count(i) FROM t", "-3"),
        ("SELECT sum(NOT f) - sum(f) FROM t", "-3"),
        ("SELECT n - 4 FROM (SELECT count(*) AS n FROM t) z", "-1"),
        ("SELECT count(*) * 4000000000000000000 FROM t", "12000000000000000000"),
        ("SELECT sum(i) FROM t", "27000000000000000000"),
        ("SELECT sum(CASE WHEN f THEN 2000000000 ELSE 0 END) FROM t", "6000000000"),
        ("SELECT sum(p * p) FROM t", "0.0048"),
        ("SELECT avg(u + 1) + median(u) + stddev(u) FROM t", "3"),
        ("SELECT sum(1) FROM t", "3"),
        ("SELECT sum(0.5) + count(1 + 1) + count(1) + count(NULL) + max(2) FROM t", "9.5"),
        ("SELECT coalesce(sum(1), -1) FROM t WHERE NOT f", "-1"),
        ("SELECT sum(one) FROM (SELECT 1 AS one FROM t) z", "3"),
        ("SELECT max(n) FROM (SELECT u, sum(2) AS n FROM t GROUP BY u HAVING count(*) > 1) z", "6"),
        ("SELECT count(*) - count(DISTINCT i) FROM t", "2"),
        ("SELECT sum(t.u) FROM t JOIN t AS other ON t.i = other.i", "9"),
        ("SELECT sum(u) FROM t WHERE i IN (SELECT i FROM t)", "3"),
        ("SELECT count(*) FROM (SELECT max(d) hi, min(e) lo FROM t) z WHERE hi - lo = 3", "1"),
        ("SELECT count(*) FROM (SELECT d - e AS days FROM t) z WHERE days = 3", "3"),
        ("SELECT count(*) FROM t WHERE d = current_date AND now() = '2026-01-04T12:00Z' AND b > now()", "3"),
    ] {
        assert_eq!(unmet(at_the_edges(&[gives(query, answer)])), [""; 0], "{query}");
    }
}

#[test]
fn sql_without_a_right_answer_is_no_pass() {
    for condition in ["b - a >= 60", "60 < abs(b - a)", "b - a BETWEEN 1 AND 60", "b - a IN (1, 2)"] {
        at_the_edges(&[opposite(condition)]).exits(2).says("INTERVAL '60 seconds'");
    }
    let through_alias = "SELECT count(*) FROM (SELECT b - a AS wait FROM t) z WHERE wait > 60";
    at_the_edges(&[gives(through_alias, "3")]).exits(2).says("INTERVAL '60 seconds'");
    at_the_edges(&[opposite("d > 20260101")]).exits(2).says("with a number");
    at_the_edges(&[opposite("i * i * i < 0")]).exits(2);
    at_the_edges(&[gives("SELECT sum(big * big * 9000) FROM t", "0")]).exits(2).says("38 digits");
    at_the_edges(&[gives("SELECT (SELECT u FROM t)", "1")]).exits(2).says("several rows");
}
