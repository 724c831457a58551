//! What each rule means.

use super::*;

#[test]
fn failure_cases_come_in_panderas_order_with_their_check_numbers() {
    let columns = [
        "name: a, type: integer, nullable: false, unique: true, minimum: 0, maximum: 9, multiple_of: 2",
        "name: b, type: string",
        "name: gone, type: date, nullable: false",
    ];
    let top =
        "strict: true\nunique: [[a, b]]\nquality_checks: [{name: small, expr: a < 10}]\nsla: {row_count: {max: 2}}";
    let run =
        with_contract(top, &columns).judge("d.csv", "a,b,extra\n11,x,1\n11,x,1\n,y,1\nten,z,1\n1\n").exits(1).finds(&[
            "null column_in_schema null extra",
            "null malformed_row 4 1 cell where the header has 3",
            "a coerce_dtype('Int64') 3 ten",
            "null column_in_dataframe null gone",
            r#"null multiple_fields_uniqueness 0 {"a":11,"b":"x"}"#,
            r#"null multiple_fields_uniqueness 1 {"a":11,"b":"x"}"#,
            "a not_nullable 2 null",
            "a field_uniqueness 0 11",
            "a field_uniqueness 1 11",
            "a less_than_or_equal_to(9) 0 11",
            "a less_than_or_equal_to(9) 1 11",
            "a multiple_of(2) 0 11",
            "a multiple_of(2) 1 11",
            r#"null small 0 {"a":11}"#,
            r#"null small 1 {"a":11}"#,
            "null row_count null 5",
        ]);
    assert_eq!([9, 11].map(|case| run.json()["failure_cases"][case]["check_number"].clone()), [1, 2]);
}

#[test]
fn each_value_rule_passes_and_fails_where_it_should() {
    let cases: &[(&str, &[&str], &[&str])] = &[
        ("type: int8, minimum: 0.5, maximum: 1000", &["1", "127", "3.0", "1e2", " 7 "], &["0", "128", "2.5", "0x10"]),
        ("type: uint64, minimum: 18446744073709551615", &["18446744073709551615"], &["18446744073709551614", "-1"]),
        (
            "type: float, exclusive_minimum: 0, exclusive_maximum: 1",
            &["1e-300", ".5"],
            &["0", "-0.0", "1", "NaN", "inf", "1e999"],
        ),
        ("type: float, multiple_of: 0.1", &["0.3", "1e20", "-0.7"], &["0.35", "0.30000000000000004", "NaN"]),
        ("type: float32", &["0.1", "3.4e38"], &["1e39"]),
        ("type: 'decimal(4,2)', multiple_of: 0.05", &["99.95", "1.500", "0"], &["100", "0.051", "0.06"]),
        (
            "type: decimal, maximum: 0.1",
            &["0.1", "-1e37", "1e-38"],
            &["0.10000000000000000000000000000000000000001", "NaN"],
        ),
        (
            "type: number, maximum: 9007199254740992",
            &["9007199254740992", "0.1", "-inf"],
            &["9007199254740993", "NaN", "x"],
        ),
        ("type: number, nullable: false", &["1"], &["NaN", "9007199254740993x"]),
        ("type: boolean, allowed_values: [true]", &["true", "TRUE", "1", "yes"], &["false", "2"]),
        ("type: string, forbidden_values: [x, '']", &["y"], &["x", "\"\""]),
        (r"type: string, pattern: '\d{2}'", &["a12b"], &["a1b", "١٢"]),
        (r"type: string, pattern: '^[\w-.]+$'", &["a-b.c"], &["é", "\"a\n\""]),
        ("type: string, min_length: 2, max_length: 3", &["éé", "日本語"], &["é", "abcd"]),
        ("type: varchar(2)", &["ab"], &["abc"]),
        (
            "type: string, format: email",
            &["a.b+c@example.co.uk", "åsa@example.se"],
            &["a@b", "a b@example.com", "a..b@example.com"],
        ),
        (
            "type: string, format: uuid",
            &["123e4567-E89B-12d3-a456-426614174000"],
            &["123e4567e89b12d3a456426614174000"],
        ),
        ("type: string, format: uri", &["https://example.com/a?b=%20", "urn:x:y"], &["example.com", "https://a b"]),
        ("type: string, format: hostname", &["a-b.example.com", "localhost"], &["-a.com", "a_b.com"]),
        ("type: string, format: ipv4", &["192.0.2.255"], &["192.0.2.256", "192.0.2", "192.0.2.01"]),
        (
            "type: string, format: ipv6",
            &["::", "2001:db8::1", "::ffff:192.0.2.1", "1:2:3:4:5:6:7:8"],
            &["1::2::3", "1:2:3:4:5:6:7", "g::"],
        ),
        ("type: date, minimum: 2026-01-01", &["2026-01-01", "9999-12-31", "2028-02-29"], &["2025-12-31", "2026-02-29"]),
        ("type: time, exclusive_maximum: '12:00'", &["11:59:59.999999999", "00:00"], &["12:00:00", "24:00:00"]),
        (
            "type: timestamp, timezone: Europe/Oslo, maximum: 2026-06-01T10:00:00Z",
            &["2026-06-01 12:00:00", "2026-06-01T11:00+01:00", "0001-01-01T00:00:00Z"],
            &["2026-06-01 12:00:00.000000001", "2026-06-01T10:00:01Z", "2026-03-29 02:30:00"],
        ),
        ("type: duration, maximum: 90m", &["PT1H30M", "01:30:00", "-2 days"], &["1h 31m", "90", "P1M"]),
        ("type: binary, max_length: 2", &["é"], &["éa"]),
    ];
    for (rules, good, bad) in cases {
        let rows: String = good.iter().chain(*bad).map(|cell| format!("k,{cell}\n")).collect();
        let run = with_contract("", &[&format!("name: x, {rules}")]).judge("d.csv", format!("k,x\n{rows}")).exits(1);
        let mut failed: Vec<u64> = run.json()["failure_cases"]
            .as_array()
            .unwrap()
            .iter()
            .map(|case| case["index"].as_u64().unwrap())
            .collect();
        failed.sort();
        failed.dedup();
        assert_eq!(
            failed,
            (good.len() as u64..(good.len() + bad.len()) as u64).collect::<Vec<_>>(),
            "{rules}: {:?}",
            run.failures()
        );
    }
}

#[test]
fn expressions_are_exact_and_skip_bad_cells() {
    let cases = [
        ("int8", "a + b > 0", "100,100", "-100,-100"),
        ("int64", "a * b > 0", "4000000000,4000000000", "4000000000,-4000000000"),
        ("integer", "A / B = 0.5", "1,2", "2,2"),
        ("'decimal(6,2)'", "a * b < a", "0.01,0.99", "0.01,1.01"),
        ("'decimal(6,2)'", "a + b = 0.3", "0.1,0.2", "0.1,0.21"),
        ("date", "a >= '2026-01-01' AND b IS NOT NULL", "2026-01-01,2026-01-01", "2025-01-01,2026-01-01"),
        (
            "timestamp",
            "b - a <= INTERVAL '1 hour'",
            "2026-01-01T00:00Z,2026-01-01T03:00+02:00",
            "2026-01-01T00:00Z,2026-01-01T03:00Z",
        ),
        (
            "timestamp",
            "a < b AND a > '2025-01-01 00:00:00'",
            "2026-01-01T00:00Z,2026-01-01T00:00:00.000000001Z",
            "2026-01-01T00:00Z,2026-01-01T00:00Z",
        ),
        ("string", "a IN ('x', 'y') AND b LIKE 'p%' AND length(b) BETWEEN 1 AND 3", "x,pq", "x,q"),
        ("boolean", "a", "true,true", "false,true"),
    ];
    for (ty, expression, good, bad) in cases {
        let sandbox = with_contract(
            &format!("quality_checks: [{{name: rule, expr: \"{expression}\"}}]"),
            &[&format!("name: a, type: {ty}"), &format!("name: b, type: {ty}")],
        );
        let failures = sandbox.judge("d.csv", format!("a,b\n{good}\n{bad}\n")).exits(1).failures();
        assert!(failures.len() == 1 && failures[0].starts_with("null rule 1 "), "{expression}: {failures:?}");
    }
    with_contract("quality_checks: [{name: known, expr: a IS NOT NULL}]", &["name: a, type: integer"])
        .judge("d.csv", "a\nx\n")
        .finds(&["a coerce_dtype('Int64') 0 x"]);
}

#[test]
fn an_expression_that_cannot_run_is_no_pass() {
    for expression in ["a + 1", "rond(a) > 0", "a > 'x' + 1"] {
        with_contract(&format!("quality_checks: [{{name: odd, expr: \"{expression}\"}}]"), &["name: a, type: integer"])
            .judge("d.csv", "a\n1\n")
            .exits(2)
            .says("c.yaml:3")
            .says("odd");
    }
}

#[test]
fn a_query_must_give_one_number_within_its_bounds() {
    let cases = [
        ("SELECT avg(a) FROM t", "passed"),
        ("select SUM(A) from main.T", "failed"),
        ("SELECT count(*) FROM t", "passed"),
        ("SELECT count(*) FROM (SELECT DISTINCT b FROM t) AS rows", "passed"),
        ("WITH big AS (SELECT a FROM t WHERE a > 9) SELECT max(a) FROM big", "failed"),
        ("SELECT a FROM t", "failed"),
        ("SELECT min(a), max(a) FROM t", "failed"),
        ("SELECT min(b) FROM t", "failed"),
        ("SELECT count(*) FROM elsewhere", "not_checked"),
        ("SELECT max(absent) FROM t", "not_checked"),
    ];
    for (query, status) in cases {
        let columns = ["name: a, type: int8", "name: b, type: string", "name: absent, type: integer"];
        let sandbox = with_contract(
            &format!("quality_checks: [{{name: q, query: \"{query}\", minimum: 2, maximum: 3}}]"),
            &columns,
        );
        sandbox.write("1.csv", "a,b\n1,x\n2,y\n").write("2.jsonl", r#"{"a":3,"b":"z"}"#);
        assert_eq!(sandbox.validate(&["1.csv", "2.jsonl"]).status_of("q"), status, "{query}");
    }
}

#[test]
fn a_query_reads_nothing_but_the_tables_under_test() {
    for query in [
        "SELECT count(*) FROM read_csv('d.csv')",
        "SELECT count(*) FROM 'd.csv'",
        "DROP TABLE t",
        "SELECT (SELECT 1 FROM read_parquet('x'))",
    ] {
        let sandbox = with_contract(
            &format!("quality_checks: [{{name: q, query: \"{query}\", minimum: 0}}]"),
            &["name: a, type: integer"],
        );
        sandbox.judge("d.csv", "a\n1\n").exits(2).says("only read the tables under test");
    }
}

#[test]
fn tolerance_and_severity_turn_failures_into_warnings() {
    let data = "a\n-1\n1\n2\n3\n";
    for (leniency, status) in [
        ("tolerance: 1", "warned"),
        ("tolerance: 25%", "warned"),
        ("tolerance: 24.9%", "failed"),
        ("severity: warning", "warned"),
    ] {
        let sandbox = with_contract("", &[&format!("name: a, type: integer, minimum: 0, {leniency}")]);
        sandbox
            .judge("d.csv", data)
            .exits((status == "failed").into())
            .ends(status)
            .finds(&["a greater_than_or_equal_to(0) 0 -1"]);
        sandbox.validate(&["d.csv", "--fail-on", "warning"]).exits(1);
    }
}

#[test]
fn freshness_ignores_the_future_and_needs_a_time() {
    let sandbox = with_contract(
        "sla: {freshness: 1d, freshness_column: at}\nsemantics: {timezone: Asia/Tokyo}",
        &["name: at, type: timestamp"],
    );
    sandbox.write("d.csv", "at\n2026-03-01 09:00:00\n2027-01-01 00:00:00\n");
    sandbox.validate(&["d.csv", "--now", "2026-03-02"]).exits(0).ends("warned").says("later than now");
    sandbox.validate(&["d.csv", "--now", "2026-03-02T00:00:01Z"]).exits(1).finds(&["null freshness null 1d 1s"]);

    let sandbox = with_contract("sla: {freshness_hours: 1}", &["name: a, type: integer"]);
    assert_eq!(sandbox.judge("d.csv", "a\n1\n").exits(0).status_of("freshness"), "not_checked");
    sandbox.validate(&["d.csv", "--now", "2026-03-02T01:00Z", "--delivered-at", "2026-03-02"]).ends("passed");
    sandbox.validate(&["d.csv", "--now", "2026-03-02T01:01Z", "--delivered-at", "2026-03-02"]).exits(1);
}

#[test]
fn an_absent_column_is_filled_excused_or_missed() {
    let judge = |column: &str, header: &str| {
        with_contract("", &["name: id, type: integer", column]).judge("d.csv", format!("{header}\n1,\n"))
    };
    judge("name: note, type: string", "id,other").exits(0).ends("warned");
    judge("name: note, type: string, optional: false", "id,other").exits(1);
    judge("name: note, type: string, renamed_from: other", "id,other").exits(1);
    judge("name: unit_price, type: float", "id,unitPrice").exits(1).says("looks like");
    judge("name: price_usd, type: float, optional: true", "id,price").exits(0);
    judge("name: line_2, type: string", "id,line_1").exits(0);
    judge("name: kind, type: string, nullable: false, default: x", "id,other").ends("passed");
    judge("name: kind, type: string, nullable: false, default: x", "id,kind").finds(&["kind not_nullable 0 null"]);
}

#[test]
fn order_matters_only_when_declared() {
    let columns = ["name: a, type: integer", "name: b, type: integer", "name: c, type: integer"];
    with_contract("ordered: true", &columns)
        .judge("d.csv", "b,a,x,c\n1,2,3,4\n")
        .finds(&["null column_ordered null b", "null column_ordered null a"]);
    with_contract("ordered: true", &columns)
        .judge("d.jsonl", "{\"a\":1,\"c\":1}\n{\"a\":1,\"b\":1,\"c\":1}\n")
        .ends("passed");
}

#[test]
fn rules_reach_inside_lists_structs_and_maps_in_every_format() {
    let columns = [
        "name: lines, type: list, min_items: 1, items: {type: struct, fields: [{name: sku, type: string, nullable: false, unique: true}, {name: n, type: int8, minimum: 1}]}",
        "name: tags, type: list, unique_items: true, items: string",
        "name: sizes, type: map, fields: [{name: key, type: string, max_length: 1}, {name: value, type: float, maximum: 9}]",
    ];
    let data = r#"{"lines":[{"sku":"a","n":1},null],"tags":["x","y"],"sizes":{"s":1}}
{"lines":[],"tags":["x","x"],"sizes":{"xl":10}}
{"lines":[{"n":0},{"sku":"a"}]}
"#;
    let expected = [
        "lines list_length(1, None) 1 []",
        "lines[].sku not_nullable 2 null",
        "lines[].sku field_uniqueness 0 a",
        "lines[].sku field_uniqueness 2 a",
        "lines[].n greater_than_or_equal_to(1) 2 0",
        r#"tags unique_items 1 ["x","x"]"#,
        "sizes{} str_length(None, 1) 1 xl",
        "sizes[] less_than_or_equal_to(9) 1 10.0",
    ];
    let sandbox = with_contract("on_violation: warn", &columns);
    sandbox.judge("d.jsonl", data).finds(&expected);
    for copy in ["copy.parquet", "copy.csv", "copy.json"] {
        sandbox.validate(&["d.jsonl", "--valid-out", copy]).exits(0);
        sandbox.validate(&[copy]).finds(&expected);
    }
    sandbox.judge("d.jsonl", r#"{"lines":[{"sku":"a","n":"1"}],"tags":"x","sizes":{"s":1,"s":99}}"#).finds(&[
        "lines[].n coerce_dtype('Int8') 0 1",
        "tags coerce_dtype('List') 0 x",
        r#"sizes coerce_dtype('Map') 0 {"s":1,"s":99}"#,
    ]);
}

#[test]
fn classified_values_stay_out_of_every_output() {
    let top = "unique: [[id, secret]]\nquality_checks: [{name: e, expr: secret < id}, {name: q, query: SELECT max(secret) FROM t, maximum: 1}]";
    let columns = [
        "name: id, type: integer",
        "name: secret, type: integer, maximum: 1, classification: confidential",
        "name: box, type: struct, unique: true, fields: [{name: inner, type: string, classification: pii}]",
    ];
    let sandbox = with_contract(top, &columns);
    let row = r#"{"id":1,"secret":777001,"box":{"inner":"777002"}}"#;
    sandbox.write("d.jsonl", format!("{row}\n{row}\n{{\"secret\":\"777003\"}}\n{{\"secret\":777004\n"));
    for format in ["text", "json", "junit", "github", "sarif", "markdown", "html"] {
        sandbox
            .cvc(&["validate", "c.yaml", "d.jsonl", "--format", format, "--failures-out", "f.csv"])
            .exits(1)
            .says("redacted")
            .never_says("77700");
    }
    assert!(!sandbox.read("f.csv").contains("77700"));
    sandbox.validate(&["d.jsonl", "--show-sensitive"]).says("777001").says("777002").says("777003");
}

#[test]
fn what_a_shortened_run_did_not_read_is_not_checked() {
    let sandbox = with_contract("sla: {row_count: {min: 9}}", &["name: a, type: integer, minimum: 0, unique: true"]);
    sandbox.write("1.csv", "a\n-1\n").write("2.csv", "a\n-1\n");
    let run = sandbox.validate(&["1.csv", "2.csv", "--fail-fast"]).exits(1).reads(1);
    assert_eq!([run.status_of("field_uniqueness"), run.status_of("row_count")], ["not_checked", "not_checked"]);
    let run = sandbox.validate(&["1.csv", "--schema-only"]).exits(0).ends("warned");
    assert_eq!(
        [run.status_of("column_in_dataframe"), run.status_of("greater_than_or_equal_to(0)")],
        ["passed", "not_checked"]
    );
}

#[test]
fn counts_are_exact_beyond_the_listed_cases() {
    let sandbox = with_contract("", &["name: a, type: integer, maximum: 0"]);
    let run = sandbox.judge("d.csv", format!("a\n{}", "1\n".repeat(250)));
    assert_eq!((run.json()["failure_count"].clone(), run.failures().len()), (250.into(), 100));
    assert_eq!(sandbox.validate(&["d.csv", "--max-cases", "0"]).exits(1).failures().len(), 0);
}
