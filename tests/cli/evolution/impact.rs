//! `cvc diff --data`.

use serde_json::Value;

use super::{diff_in, pair};

fn impact(old: &str, new: &str, csv: &str) -> Value {
    let sandbox = pair(old, new);
    diff_in(sandbox.write("d.csv", csv), &["--data", "d.csv"]).exits(0).json()
}

/// Each change's rule and the rows that it would fail.
fn impacts(report: &Value) -> Vec<String> {
    let impact = |change: &Value| format!("{} {}", change["rule"].as_str().unwrap(), change["impact"]["rows"]);
    report["changes"].as_array().unwrap().iter().map(impact).collect()
}

#[test]
fn only_rows_that_pass_today_count_and_each_counts_once() {
    let report = impact(
        "| type: int, minimum: 0 | name: s, type: text",
        "| type: int, minimum: 1 | name: s, type: text, min_length: 2, max_length: 3",
        "id,x,s\n1,0,a\n2,0,ab\n3,-1,a\n,0,a\n5,5,abcd\n6,5,ab\n",
    );
    assert_eq!(impacts(&report), ["minimum-raised 2", "min-length-raised 1", "max-length-lowered 1"]);
    let totals = ["rows", "passing_rows", "newly_failing_rows"].map(|key| report["impact"][key].as_u64().unwrap());
    assert_eq!(totals, [6, 4, 3]);
    assert_eq!(report["changes"][0]["impact"]["examples"][0], "`0` (line 2)");
}

#[test]
fn every_kind_of_failure_finds_its_change() {
    for (old, new, expected) in [
        ("| type: int", "| type: int, unique: true", "unique-added 2"),
        ("| type: int", "unique: [[x, id]] | type: int", "unique-added 2"),
        ("", "semantics: {primary_key: id}", "primary-key-added 2"),
        ("| type: int", "| type: int8", "type-narrowed 1"),
        ("| type: int", "| type: int, nullable: false", "nullable-removed 1"),
        ("| type: int", "quality_checks: [{expr: x < 9}] | type: int", "check-added 1"),
        ("", "quality_checks: [{query: SELECT max(id) FROM t, maximum: 1}]", "check-added 4"),
        ("", "quality_checks: [{metric: row_count, group_by: [id], minimum: 9}]", "check-added 4"),
        ("| type: int, maximum: 9, tolerance: 1", "| type: int, maximum: 9", "enforcement-tightened 1"),
        ("| type: int", "| name: y, type: int, renamed_from: x", "column-renamed 4"),
        ("", "| name: y, type: int, nullable: false", "mandatory-column-added 4"),
        ("strict: true | type: int", "strict: true", "column-removed 4"),
        ("", "sla: {row_count: {max: 3}}", "row-count-tightened 4"),
        ("| type: int", "| type: int, minimum: 0", "minimum-raised 0"),
    ] {
        assert_eq!(impacts(&impact(old, new, "id,x\n1,5\n1,5\n3,300\n4,\n")), [expected], "{old} to {new}");
    }
}

#[test]
fn what_validation_cannot_see_is_not_called_harmless() {
    let report = impact("| type: int, unit: a", "| type: int, unit: b, references: u.id", "id,x\n1,5\n");
    assert_eq!(impacts(&report), ["unit-changed null", "reference-added null"]);
    assert!(report["impact"]["not_checked"][0].as_str().unwrap().contains("--ref"));
}

#[test]
fn values_that_either_version_classifies_are_redacted() {
    let sandbox = pair("| type: text, classification: pii", "| type: text, max_length: 3");
    sandbox.write("d.csv", "id,x\n1,lovelace\n");
    diff_in(&sandbox, &["--data", "d.csv"]).says("[redacted]").never_says("lovelace");
    diff_in(&sandbox, &["--data", "d.csv", "--show-sensitive"]).says("lovelace");
}

#[test]
fn the_text_report_has_the_counts_and_missing_data_is_an_error() {
    let sandbox = pair("| type: int", "| type: int, minimum: 1");
    sandbox.write("d.csv", "id,x\n1,0\n2,1\n");
    let run = sandbox.cvc(&["diff", "old.yaml", "new.yaml", "--data", "d.csv"]).exits(0);
    run.says("1 row that passes today would fail").says("Of 2 rows, 2 pass today, and 1 of those would fail");
    diff_in(&sandbox, &["--data", "none.csv"]).exits(2).says("none.csv");
}

#[test]
fn a_ref_that_neither_version_uses_is_refused() {
    let sandbox = pair("| type: int", "| type: int, references: users.id");
    sandbox.write("d.csv", "id,x\n1,1\n").write("users.csv", "id\n1\n");
    diff_in(&sandbox, &["--data", "d.csv", "--ref", "users=users.csv"]).exits(0);
    diff_in(&sandbox, &["--data", "d.csv", "--ref", "user=users.csv"]).exits(2).says("`users`");
}
