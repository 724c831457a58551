//! One report in every format.

use super::{ID, named, shop};
use crate::support::Sandbox;

/// `orders` passes, and `users` fails on the value `<b>`.
fn failing() -> Sandbox {
    let shop = shop();
    shop.write("users.csv", "id\n7\n8\n<b>\n");
    shop
}

#[test]
fn every_format_has_the_verdict_and_the_failure() {
    let shop = failing();
    for (format, texts) in [
        ("text", ["FAILED  2 datasets: 1 failed, 1 passed", "orders  passed  2 rows", "users.csv:4"]),
        ("markdown", ["| `orders` | passed |", "| `users` | failed |", "users.csv:4"]),
        ("html", ["href=\"#dataset-0\"", "<article id=\"dataset-1\">", "&lt;b&gt;"]),
        ("github", ["::error file=cvc.toml,line=7,", "::error file=users.yaml,line=5,", "1 failed, 1 passed"]),
        ("sarif", ["users: verdict: failed", "\"uri\": \"users.yaml\"", "users.csv:4"]),
        ("junit", ["name=\"orders: verdict\"", "name=\"users: verdict\"", "<testsuite name=\"orders.yaml\""]),
    ] {
        texts.into_iter().fold(shop.run(&format!("--format {format}")).exits(1), |run, text| run.says(text));
    }
    assert_eq!(shop.run("--quiet").exits(1).stdout, "FAILED  2 datasets: 1 failed, 1 passed\n");
    shop.run("-o night.html").exits(1).says("The report is in night.html");
    assert_eq!(shop.read("night.html").matches("<html").count(), 1);
}

#[test]
fn a_datasets_json_is_that_of_validate() {
    let shop = failing();
    let alone = shop.cvc(&["validate", "users.yaml", "users.csv", "--format", "json"]).json();
    let report = shop.run("--format json").json();
    assert_eq!((&report["schema_version"], &report["status"]), (&1.into(), &"failed".into()));
    for (key, value) in alone.as_object().unwrap().iter().filter(|(key, _)| *key != "schema_version") {
        assert_eq!(&report["datasets"][1][key], value, "{key}");
    }
}

#[test]
fn markdown_fits_a_comment_however_much_fails() {
    let sandbox = Sandbox::new();
    let columns: Vec<String> = (0..400).map(|n| format!("name: column_{n}, type: int64, nullable: false")).collect();
    let columns: Vec<&str> = columns.iter().map(String::as_str).chain([ID]).collect();
    let header: String = (0..400).map(|n| format!("column_{n},")).collect();
    sandbox.write("c.yaml", named("wide", "", &columns)).write("d.csv", format!("{header}id\n{}1\n", ",".repeat(400)));
    sandbox.write("cvc.toml", "[[datasets]]\ncontract = 'c.yaml'\ndata = 'd.csv'\n".repeat(5));
    let comment = sandbox.run("--format markdown").exits(1).stdout;
    assert!(comment.len() < 65_536 && comment.matches("\n#### ").count() == 5, "{}", comment.len());
}

#[test]
fn each_dataset_is_a_lineage_job() {
    let shop = failing();
    shop.run("--openlineage events.jsonl").exits(1);
    let event = |line: &str| {
        let event: serde_json::Value = serde_json::from_str(line).unwrap();
        format!("{} {}", event["eventType"].as_str().unwrap(), event["job"]["name"].as_str().unwrap())
    };
    let events: Vec<String> = shop.read("events.jsonl").lines().map(event).collect();
    assert_eq!(
        events,
        ["START validate.orders", "START validate.users", "COMPLETE validate.orders", "FAIL validate.users"]
    );
}
