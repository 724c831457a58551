//! Service levels that are a value and then words.

use super::{diff, each, pair, short, verdict};

#[test]
fn the_leading_value_is_a_rule_and_the_rest_is_guidance() {
    for (old, new, expected) in [
        ("freshness: '1 day; else wait'", "freshness: '6 hours; else wait'", "freshness-tightened"),
        ("freshness: '1 day; else wait'", "freshness: '24h; else call us'", "prose-changed"),
        ("freshness: within 1 day", "freshness_hours: 24", "equivalent-rewrite"),
        ("freshness: 2 days after month end", "freshness: 1 day after month end", "prose-changed"),
        ("completeness: 10 to 50 rows", "completeness: 'at least 5 rows a day'", "row-count-loosened"),
        ("completeness: '1,000-2,000 rows'", "row_count: {min: 1000, max: 2000}", "equivalent-rewrite"),
    ] {
        let report = diff(&format!("sla: {{{old}}}"), &format!("sla: {{{new}}}"));
        assert_eq!(each(&report["changes"], "rule"), [expected], "{old} to {new}");
    }
}

#[test]
fn words_that_run_on_from_a_value_are_named_as_not_checked() {
    let sandbox = pair("sla: {freshness: 2 days after month end}", "");
    sandbox.cvc(&["lint", "old.yaml"]).exits(0).says("is not checked").says("any guidance");
}

const GUIDED: &str = "sla: {freshness: '1 day; else wait', freshness_column: x, completeness: '2 to 3 rows (fewer on Sundays)'} \
     ; versioning: {deprecation_notice: '1 year; by email'} | type: date";

#[test]
fn guidance_survives_an_export() {
    let sandbox = pair(GUIDED, "");
    for format in ["native", "odcs"] {
        let exported = sandbox.cvc(&["export", "old.yaml", "--to", format]).exits(0).says("else wait").says("by email");
        sandbox.write("new.yaml", exported.stdout);
        let report = sandbox.cvc(&["diff", "old.yaml", "new.yaml", "--format", "json"]).exits(0).json();
        assert_eq!(each(&report["changes"], "rule"), ["equivalent-rewrite"], "{format}");
    }
    sandbox.write("new.yaml", short("2.0.0", &GUIDED.replace("1 year", "6 months")));
    assert_eq!(verdict(&super::diff_in(&sandbox, &[]).json()), "MAJOR yes yes");
}

#[cfg(feature = "data")]
#[test]
fn the_leading_value_is_enforced() {
    let sandbox = pair(GUIDED, "");
    let validate =
        |csv: &str, now: &str| sandbox.write("d.csv", csv).cvc(&["validate", "old.yaml", "d.csv", "--now", now]);
    validate("id,x\n1,2026-03-01\n2,2026-03-01\n", "2026-03-02").exits(0);
    validate("id,x\n1,2026-03-01\n2,2026-03-01\n", "2026-03-09").exits(1).says("freshness");
    validate("id,x\n1,2026-03-01\n", "2026-03-02").exits(1).says("row_count");
}
