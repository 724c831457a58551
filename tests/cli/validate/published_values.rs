//! What `--valid-out` writes reads back as the rows and types that were checked.

use super::with_contract;

#[test]
fn a_number_with_many_digits_stays_a_number_or_stops_the_run() {
    let sandbox = with_contract("", &["name: x, type: number"]);
    sandbox.write("d.csv", "x\n0.1234567890123456789\n1\n");
    sandbox.validate(&["d.csv", "--valid-out", "v.jsonl"]).exits(0);
    assert_eq!(sandbox.read("v.jsonl"), "{\"x\":0.1234567890123456789}\n{\"x\":1}\n");
    sandbox.validate(&["d.csv", "--valid-out", "v.parquet"]).exits(2).says("the type of `x`");
}

#[test]
fn a_struct_without_fields_does_not_become_a_string() {
    let sandbox = with_contract("", &["name: p, type: struct"]);
    sandbox
        .write("d.jsonl", r#"{"p":{"a":1}}"#)
        .validate(&["d.jsonl", "--valid-out", "v.parquet"])
        .exits(2)
        .says("`p`");
}

#[test]
fn last_rows_of_nulls_are_still_rows_in_csv() {
    for columns in [&["name: x, type: int"][..], &["name: s, type: text", "name: x, type: int", "name: y, type: int"]] {
        let sandbox = with_contract("", columns);
        sandbox.write("d.jsonl", "{\"s\":\"a\",\"x\":1,\"y\":1}\n{}\n{}\n");
        sandbox.validate(&["d.jsonl", "--valid-out", "v.csv"]).exits(0);
        sandbox.validate(&["v.csv"]).exits(0).reads(3);
    }
}

#[test]
fn the_default_of_a_field_is_written() {
    let sandbox =
        with_contract("", &["name: p, type: struct, fields: [{name: c, type: text, nullable: false, default: DE}]"]);
    sandbox.write("d.jsonl", r#"{"p":{}}"#).validate(&["d.jsonl", "--valid-out", "v.jsonl"]).exits(0);
    assert_eq!(sandbox.read("v.jsonl"), "{\"p\":{\"c\":\"DE\"}}\n");
}

#[test]
fn quarantine_with_one_file_says_what_is_missing() {
    let sandbox = with_contract("on_violation: quarantine", &["name: x, type: int, minimum: 0"]);
    sandbox.write("d.csv", "x\n1\n-1\n").validate(&["d.csv", "--valid-out", "v.csv"]).exits(1).says("needs both");
}

#[test]
fn a_tolerated_cell_that_is_not_of_its_type_goes_to_quarantine() {
    for (top, leniency) in [("", ", tolerance: 50%"), ("", ", severity: warning"), ("on_violation: warn", "")] {
        let sandbox = with_contract(top, &[&format!("name: x, type: int, minimum: 0{leniency}")]);
        sandbox.write("d.csv", "x\n5\nfive\n-1\n7\n");
        sandbox.validate(&["d.csv", "--valid-out", "v.parquet", "--quarantine-out", "q.csv"]).exits(0).ends("warned");
        assert_eq!(sandbox.validate(&["v.parquet"]).exits(0).reads(3).status_of("dtype('Int64')"), "passed");
        assert!(sandbox.read("q.csv").ends_with("\nfive,x: coerce_dtype('Int64'),d.csv,1,3,\n"));
    }
}

#[test]
fn rows_that_are_set_aside_may_leave_too_few_to_publish() {
    let sandbox = with_contract("sla: {row_count: {min: 2}}", &["name: x, type: int, tolerance: 1"]);
    sandbox.write("d.csv", "x\n5\nfive\n");
    sandbox
        .validate(&["d.csv", "--valid-out", "v.csv", "--quarantine-out", "q.csv"])
        .exits(1)
        .says("row_count.min is 2");
    assert!(!sandbox.path("v.csv").exists());
}

#[test]
fn a_tolerance_that_the_valid_rows_alone_may_exceed_is_named() {
    let columns = ["name: x, type: int, minimum: 0, tolerance: 25%", "name: y, type: int, nullable: false"];
    let sandbox = with_contract("on_violation: quarantine", &columns);
    sandbox.write("d.csv", "x,y\n-1,1\n1,1\n1,\n1,\n");
    let run = sandbox.validate(&["d.csv", "--valid-out", "v.csv", "--quarantine-out", "q.csv"]).exits(0);
    run.says("not again on the valid ones: greater_than_or_equal_to(0)");
}

#[test]
fn a_nested_nan_stays_nested_in_json_lines() {
    let sandbox = with_contract("", &["name: xs, type: list, items: float", "name: m, type: map, items: float"]);
    sandbox
        .write("d.csv", "xs,m\n[NaN],\"{\"\"a\"\":-Infinity}\"\n")
        .validate(&["d.csv", "--valid-out", "v.jsonl"])
        .exits(0);
    assert_eq!(sandbox.read("v.jsonl"), "{\"xs\":[NaN],\"m\":{\"a\":-Infinity}}\n");
    sandbox.validate(&["v.jsonl"]).ends("passed");
}
