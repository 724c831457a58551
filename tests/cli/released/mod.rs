//! What an earlier release read and wrote still opens, with the same result.
//!
//! The files of a release's folder are as that release had them, and `reports/` has what it printed. Never edit them.

use serde_json::Value;

use crate::support::{Run, Sandbox, repository};

/// Keys whose values are sentences for people, which may be reworded.
const PROSE: [&str; 5] = ["message", "help", "reason", "detected", "warnings"];

fn released(name: &str) -> String {
    repository(&format!("tests/cli/released/0.1.0/{name}"))
}

fn cvc(words: &[&str]) -> Run {
    Run::of(Sandbox::new().command(words).current_dir(released("")))
}

/// Asserts that `now` has every key and value of `then`. Keys may be added, but none may go or change.
fn assert_keeps(then: &Value, now: &Value, path: &str) {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            for (key, value) in then {
                let kept = now.get(key).unwrap_or_else(|| panic!("{path}.{key} is gone"));
                if !PROSE.contains(&key.as_str()) {
                    assert_keeps(value, kept, &format!("{path}.{key}"));
                }
            }
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            for (position, (then, now)) in then.iter().zip(now).enumerate() {
                assert_keeps(then, now, &format!("{path}[{position}]"));
            }
        }
        _ => assert_eq!(then, now, "{path}"),
    }
}

#[track_caller]
fn reports_as_before(report: &str, code: i32, command: &str) {
    let then = std::fs::read_to_string(released(&format!("reports/{report}.json"))).unwrap();
    let words: Vec<&str> = command.split(' ').chain(["--format", "json"]).collect();
    assert_keeps(&serde_json::from_str(&then).unwrap(), &cvc(&words).exits(code).json(), report);
}

#[test]
fn contracts_load_and_diff_as_before() {
    cvc(&["lint", "every-key.yaml", "shop.odcs.yaml", "payments.yaml"]).exits(0);
    reports_as_before("diff", 0, "diff orders-1.0.0.yaml orders-2.0.0.yaml");
}

#[test]
fn an_odcs_export_still_says_the_same_as_its_contract() {
    reports_as_before("export", 0, "diff every-key.yaml every-key.odcs.yaml");
}

#[cfg(feature = "data")]
#[test]
fn contracts_drafts_and_exports_judge_data_as_before() {
    reports_as_before("payments", 0, "validate payments.yaml payments.csv");
    reports_as_before("inferred", 0, "validate inferred.yaml payments.csv");
    reports_as_before("orders", 1, "validate orders-1.0.0.yaml orders-faulty.csv");
    reports_as_before("odcs", 1, "validate orders.odcs.yaml orders-faulty.csv");
}

#[cfg(feature = "data")]
#[test]
fn published_and_quarantined_rows_read_as_before() {
    reports_as_before("valid", 0, "validate orders-1.0.0.yaml valid.parquet");
    reports_as_before("quarantine-csv", 1, "validate orders-1.0.0.yaml quarantine.csv");
    reports_as_before("quarantine-parquet", 1, "validate orders-1.0.0.yaml quarantine.parquet --coerce");
}

#[cfg(feature = "data")]
#[test]
fn quarantine_and_failure_files_are_written_as_before() {
    let sandbox = Sandbox::new();
    for (flag, file) in [("--quarantine-out", "quarantine.csv"), ("--failures-out", "failures.csv")] {
        cvc(&["validate", "orders-1.0.0.yaml", "orders-faulty.csv", flag, sandbox.path(file).to_str().unwrap()])
            .exits(1);
        assert_eq!(sandbox.read(file), std::fs::read_to_string(released(file)).unwrap());
    }
}
