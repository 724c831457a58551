//! Uniqueness and references.

use arrow_array::*;

use super::*;

#[test]
fn equal_values_are_equal_keys_in_any_layout() {
    let cases = [
        ("integer", "-7", array(Int8Array::from(vec![-7]))),
        ("float", "-0.0", array(Float32Array::from(vec![0.0]))),
        ("float", "0.1", array(Float32Array::from(vec![0.1]))),
        ("decimal", "1.5", array(Decimal128Array::from(vec![1500]).with_precision_and_scale(9, 3).unwrap())),
        ("number", "1e3", array(Int32Array::from(vec![1000]))),
        ("timestamp", "1970-01-01T02:00:01+02:00", array(TimestampNanosecondArray::from(vec![1_000_000_000]))),
        ("string", "é", array(LargeStringArray::from(vec!["é"]))),
    ];
    for (ty, text, stored) in cases {
        let sandbox = with_contract(
            "unique: [[k, x]]",
            &["name: k, type: integer", &format!("name: x, type: {ty}, unique: true")],
        );
        sandbox
            .write("1.csv", format!("k,x\n1,{text}\n2,\n2,\n"))
            .write("2.parquet", parquet(vec![("k", array(Int32Array::from(vec![1]))), ("x", stored)]));
        assert_eq!(sandbox.validate(&["1.csv", "2.parquet"]).json()["failure_count"], 4, "{ty} {text}");
    }
}

#[test]
fn different_keys_never_collide() {
    let strings = with_contract("unique: [[a, b]]", &["name: a, type: string", "name: b, type: string"]);
    strings.judge("d.csv", "a,b\nab,c\na,bc\n\"\",abc\n").ends("passed");
    let integers = with_contract("unique: [[a, b]]", &["name: a, type: integer", "name: b, type: integer"]);
    integers.judge("d.csv", "a,b\n4294967296,0\n0,1\n0,0\n-1,0\n4294967295,0\n0,4294967296\n").ends("passed");
}

#[test]
fn references_need_their_dataset() {
    let sandbox = with_contract(
        "",
        &[
            "name: id, type: integer",
            "name: user, type: int32, references: users.id",
            "name: parent, type: integer, references: t.id",
        ],
    );
    sandbox
        .write("d.csv", "id,user,parent\n1,7,\n2,8,1\n3,,4\n")
        .write("users.parquet", parquet(vec![("id", array(Int64Array::from(vec![7, 1 << 40])))]));
    assert_eq!(
        sandbox.validate(&["d.csv"]).finds(&["parent references('t.id') 2 4"]).status_of("references('users.id')"),
        "not_checked"
    );
    sandbox
        .validate(&["d.csv", "--ref", "users=users.parquet"])
        .finds(&["user references('users.id') 1 8", "parent references('t.id') 2 4"]);
    sandbox.validate(&["d.csv", "--ref", "user=users.parquet"]).exits(2).says("did you mean `users`");
    sandbox
        .write("other.csv", "name\nx\n")
        .validate(&["d.csv", "--ref", "users=other.csv"])
        .exits(2)
        .says("other.csv: it has no column `id`");
}

/// Several batches of keys, short and long, with repeats and dangling references far apart.
fn many_keys() -> Sandbox {
    let sandbox = with_contract(
        "",
        &["name: n, type: integer, unique: true", "name: s, type: string, unique: true, references: known.s"],
    );
    let numbers = || (0..20_000).map(|row| row % 19_990);
    let table = batch(vec![
        ("n", array(Int64Array::from_iter_values(numbers()))),
        ("s", array(StringArray::from_iter_values(numbers().map(|n| format!("key-{n}"))))),
    ]);
    sandbox
        .write("d.parquet", parquet_in_groups(&table, 1500))
        .write("known.parquet", parquet_in_groups(&table.slice(100, 19_800), 1500));
    std::fs::create_dir(sandbox.path("spill")).unwrap();
    sandbox
}

fn spilling(sandbox: &Sandbox, folder: &str, more: &[&str]) -> Run {
    let arguments = ["validate", "c.yaml", "d.parquet", "--ref", "known=known.parquet", "--format", "json"];
    Run::of(sandbox.command(&[&arguments, more].concat()).env("TMPDIR", sandbox.path(folder)))
}

#[test]
fn a_tiny_memory_limit_gives_the_same_report() {
    let sandbox = many_keys();
    let in_memory = spilling(&sandbox, "missing", &["--threads", "1"]).exits(1);
    assert_eq!(in_memory.json()["failure_count"], 20 + 20 + 200);
    for (limit, threads) in [("1", "1"), ("100KiB", "4")] {
        assert_eq!(
            spilling(&sandbox, "spill", &["--memory-limit", limit, "--threads", threads]).stdout,
            in_memory.stdout
        );
    }
    // Without a folder to spill to it fails, so the runs above did spill.
    spilling(&sandbox, "missing", &["--memory-limit", "100KiB"]).exits(2).says("cannot spill");
}

#[test]
fn no_spill_file_outlives_an_error() {
    let sandbox = many_keys();
    sandbox.write("cut.csv", "n,s\n1,\"open");
    spilling(&sandbox, "spill", &["cut.csv", "--memory-limit", "1"]).exits(2);
    assert_eq!(std::fs::read_dir(sandbox.path("spill")).unwrap().count(), 0);
}

#[test]
fn nested_and_untyped_keys_are_compared_by_value() {
    let cases = [
        ("any", r#"{"a":1,"b":[2]}"#, r#"{ "b": [2.0], "a": 1 }"#, 2),
        ("any", "100", "1e2", 2),
        ("any", r#""1.10""#, r#""1.1""#, 0),
        ("any", r#"{"a":1}"#, r#"{"a":"1"}"#, 0),
        ("any", "[9007199254740993]", "[9007199254740992]", 0),
        ("struct", r#"{"a":1,"b":2}"#, r#"{"b":2,"a":1}"#, 2),
        ("map, items: float", r#"{"a":NaN,"b":-0.0}"#, r#"{"b":0,"a":NaN}"#, 2),
        ("list", "[1,2]", "[2,1]", 0),
    ];
    for (ty, one, other, failures) in cases {
        let sandbox = with_contract("", &[&format!("name: x, unique: true, type: {ty}")]);
        let run = sandbox.judge("d.jsonl", format!("{{\"x\":{one}}}\n{{\"x\":{other}}}\n"));
        assert_eq!(run.json()["failure_count"], failures, "{ty}: {one} and {other}");
    }
}

#[test]
fn an_untyped_key_is_the_same_in_every_format() {
    let sandbox = with_contract("", &["name: x, type: any, unique: true"]);
    let point = StructArray::from(batch(vec![
        ("a", array(Int32Array::from(vec![1]))),
        ("b", array(Float64Array::from(vec![2.0]))),
    ]));
    sandbox.write("1.csv", "x\n\"{\"\"b\"\": 2, \"\"a\"\": 1}\"\n7\n1.10\n1.1\n");
    sandbox.write("2.parquet", parquet(vec![("x", array(point))])).write("3.jsonl", "{\"x\":7.0}\n");
    assert_eq!(sandbox.validate(&["1.csv", "2.parquet", "3.jsonl"]).json()["failure_count"], 4);
}

#[test]
fn items_are_compared_by_value() {
    let cases = [
        ("", r#"[1, 1.0]"#, true),
        ("", r#"[{"a":1,"b":2}, {"b":2,"a":1}]"#, true),
        ("", r#"["a", "\u0061"]"#, true),
        ("", r#"[1, "1", true, "true", {}, "{}", [1], null, null]"#, false),
        (", items: any", r#"[[1], [1.0]]"#, true),
        (", items: any", r#"[1, "1", true, "true", {}, "{}", "1.0"]"#, false),
        (", items: number", "[0.12345678901234567890123, 0.123456789012345678901230]", true),
        (", items: timestamp", r#"["2026-01-01T01:00:00+01:00", "2026-01-01T00:00:00Z"]"#, true),
        (", items: {type: map, items: integer}", r#"[{"a":1,"b":2}, {"b":2,"a":1}]"#, true),
        (", items: {type: struct, fields: [{name: v, type: any}]}", r#"[{"v":1}, {"v":"1"}]"#, false),
        (", items: {type: struct, fields: [{name: v, type: any}]}", r#"[{"v":1}, {"v":1.0}]"#, true),
    ];
    for (items, list, repeats) in cases {
        let sandbox = with_contract("", &[&format!("name: x, type: list, unique_items: true{items}")]);
        let run = sandbox.judge("d.jsonl", format!("{{\"x\":[]}}\n{{\"x\":{list}}}\n"));
        assert_eq!(run.status_of("unique_items"), if repeats { "failed" } else { "passed" }, "{items}: {list}");
    }
}

/// Keys of 512 KiB, so that a few in one partition overflow the smallest table and it is split.
#[test]
fn keys_that_overflow_their_table_are_all_settled() {
    let sandbox = with_contract("", &["name: s, type: string, unique: true, references: known.s"]);
    let key = |number: usize| format!("{number}{}", "k".repeat(1 << 19));
    let keys =
        |numbers: Vec<usize>| parquet(vec![("s", array(StringArray::from_iter_values(numbers.into_iter().map(key))))]);
    sandbox.write("d.parquet", keys((0..60).chain(0..60).collect())).write("known.parquet", keys((1..60).collect()));
    std::fs::create_dir(sandbox.path("spill")).unwrap();
    let run = spilling(&sandbox, "spill", &["--memory-limit", "1", "--max-cases", "0"]);
    assert_eq!(run.json()["failure_count"], 120 + 2);
}
