//! `cvc import` of what `cvc export` wrote.

use super::support::{import, run};
use crate::support::{Sandbox, contract, repository};

const TARGETS: [(&str, &str); 6] = [
    ("ddl", "duckdb"),
    ("ddl", "postgres"),
    ("ddl", "spark"),
    ("dbt", "duckdb"),
    ("dbt", "postgres"),
    ("dbt", "spark"),
];

/// Asserts that each change is to a column or a check that the export named, and gives how many there are.
fn changes_after_round_trip(source: &str, target: &str, dialect: &str) -> usize {
    let sandbox = Sandbox::new();
    let export =
        sandbox.write("old.yaml", source).cvc(&["export", "old.yaml", "--to", target, "--dialect", dialect]).exits(0);
    let imported = run("exported.txt", &export.stdout, &[]).exits(0);
    let report =
        sandbox.write("new.yaml", &imported.stdout).cvc(&["diff", "old.yaml", "new.yaml", "--format", "json"]).json();
    let changes = report["changes"].as_array().unwrap().iter().filter(|change| change["rule"] != "equivalent-rewrite");
    let is_named = |change: &&serde_json::Value| {
        let is_about =
            |subject: &str| change["column"] == subject || change["message"].as_str().unwrap().contains(subject);
        let subjects = export.stderr.lines().filter_map(|line| line.split(": ").nth(1));
        subjects.map(|subject| subject.split('`').nth(1).unwrap_or(subject)).any(is_about)
    };
    let unnamed: Vec<_> = changes.clone().filter(|change| !is_named(change)).collect();
    assert!(unnamed.is_empty(), "{target} for {dialect}: {unnamed:#?}\n{}{}", export.stderr, imported.stdout);
    changes.count()
}

#[test]
fn only_what_the_export_named_differs() {
    for file in
        ["tests/cli/ecosystem/contracts/every-key.yaml", "contracts/payments.yaml", "contracts/orders-2.0.0.yaml"]
    {
        let source = std::fs::read_to_string(repository(file)).unwrap();
        // Spark has no keys, and its exports name those by their checks and not by their columns.
        for (target, dialect) in TARGETS.into_iter().filter(|(_, dialect)| *dialect != "spark") {
            changes_after_round_trip(&source, target, dialect);
        }
    }
}

fn source() -> String {
    let top =
        "owner: sales\ndescription: '{{ a }}'\nquality_checks: [{name: Paid late, expr: n * 2 > f, description: Why}]";
    let columns = [
        r"name: s, type: string, pattern: '^\d+$', max_length: 5, unit: code, description: One",
        r#"name: q, type: string, allowed_values: ["it's", 'a\b']"#,
        "name: wall, type: timestamp_ntz",
        "name: n, type: uint8, nullable: false, minimum: 1, forbidden_values: [7]",
        "name: f, type: float32, nullable: false, multiple_of: 0.5",
        "name: at, type: timestamp, timezone: Europe/Oslo, minimum: '2020-01-01 00:00'",
    ];
    contract("1.2.0", top, &columns)
}

#[test]
fn what_the_target_can_check_comes_back_unchanged() {
    for (target, dialect) in TARGETS {
        let changes = changes_after_round_trip(&source(), target, dialect);
        assert_eq!(changes == 0, (target, dialect) != ("ddl", "spark"), "{target} for {dialect}");
    }
}

#[test]
fn sql_that_was_edited_counts_over_what_the_export_carried() {
    for target in ["ddl", "dbt"] {
        let export = Sandbox::new().write("c.yaml", source()).cvc(&["export", "c.yaml", "--to", target]).exits(0);
        import("edited.txt", &export.stdout.replace("[0-9]+", "[1-9]+"), &[])
            .has_column("s", "type: string, pattern: '^[1-9]+$', max_length: 5, unit: code, description: One")
            .leaves_out("has been changed");
    }
}
