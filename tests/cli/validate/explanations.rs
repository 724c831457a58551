//! What a report adds to the failure cases, so that a reader can act on them.

use serde_json::json;

use super::with_contract;
use crate::support::{Run, Sandbox};

impl Sandbox {
    fn report(&self, format: &str, args: &[&str]) -> Run {
        self.cvc(&[&["validate", "c.yaml", "d.csv", "--format", format], args].concat())
    }
}

fn parcels() -> String {
    let rows = (0..40).map(|row| format!("P-{row},{}\n", ["OSL", "XXA", "OSL", "XXB", "XXA"][row % 5]));
    format!("parcel,hub\n{}", rows.collect::<String>())
}

#[test]
fn the_commonest_failing_values_are_counted_over_all_the_rows() {
    for rule in ["allowed_values: [OSL]", "references: hubs.code"] {
        let sandbox = with_contract("", &["name: parcel, type: string", &format!("name: hub, type: string, {rule}")]);
        sandbox.write("d.csv", parcels()).write("hubs.csv", "code\nOSL\n");
        let args = if rule.contains("hubs") { &["--max-cases", "1", "--ref", "hubs=hubs.csv"][..] } else { &[] };
        for format in ["text", "html", "junit"] {
            sandbox.report(format, args).exits(1).says("2 values: XXA (16), XXB (8)");
        }
        let report = sandbox.report("json", args).json();
        let failed = report["checks"].as_array().unwrap().iter().find(|check| check["status"] == "failed").unwrap();
        assert_eq!(failed["common_values"], json!([{"value": "XXA", "count": 16}, {"value": "XXB", "count": 8}]));
    }
}

#[test]
fn a_failing_row_is_shown_with_its_key() {
    for rule in ["allowed_values: [OSL]", "unique: true"] {
        let columns = ["name: parcel, type: string", &format!("name: hub, type: string, {rule}")];
        let sandbox = with_contract("semantics: {primary_key: parcel}", &columns);
        sandbox.write("d.csv", parcels());
        sandbox.report("text", &[]).says("P-3  XXB");
        sandbox.report("html", &[]).says("parcel=P-3");
        sandbox.report("markdown", &[]).says("parcel=P-1");
        let report = sandbox.report("json", &[]).json();
        let case = report["failure_cases"].as_array().unwrap().iter().find(|case| case["index"] == 3).unwrap();
        assert_eq!(case["key"], json!({"parcel": "P-3"}));
    }
}

#[test]
fn neither_keys_nor_common_values_show_what_is_classified() {
    let columns = [
        "name: parcel, type: string, unique: true, classification: pii",
        "name: hub, type: string, allowed_values: [OSL], classification: confidential",
    ];
    let sandbox = with_contract("", &columns);
    sandbox.write("d.csv", parcels());
    for format in ["text", "json", "html", "markdown", "sarif"] {
        sandbox.report(format, &[]).exits(1).never_says("P-1").never_says("XXA");
    }
    sandbox.report("text", &["--show-sensitive"]).says("P-1").says("XXA (16)");
}

#[test]
fn the_headline_counts_warnings_apart_and_a_check_shows_its_description() {
    let checks = "quality_checks: [{name: a, expr: hub <> 'XXA', severity: warning}, \
        {name: b, expr: hub <> 'XXB', description: Ask the depot to reroute these}]";
    let sandbox = with_contract(checks, &["name: hub, type: string"]);
    sandbox.write("d.csv", parcels()).report("text", &[]).says("8 failures and 16 warnings in 40 rows");
    for format in ["text", "json", "html", "markdown", "sarif"] {
        sandbox.report(format, &[]).says("Ask the depot to reroute these");
    }
}

#[test]
fn a_contract_that_quarantines_says_why_it_failed() {
    let columns = ["name: hub, type: string, allowed_values: [OSL]"];
    let sandbox = with_contract("on_violation: quarantine", &columns);
    sandbox.write("d.csv", parcels()).report("text", &[]).exits(1).says("Nothing was published: quarantine needs both");
    let sandbox = with_contract("on_violation: quarantine\nsla: {row_count: {max: 5}}", &columns);
    let run = sandbox.write("d.csv", parcels()).report("json", &["--valid-out", "a.csv", "--quarantine-out", "b.csv"]);
    assert!(run.exits(1).json()["reason"].as_str().unwrap().ends_with("`row_count` fails for the whole table"));
}
