//! `cvc compat` and `cvc diff --consumers`.

use super::{diff_in, each, pair, short};
use crate::support::Run;

fn compat(producer: &str, consumer: &str) -> Run {
    pair(producer, consumer).cvc(&["compat", "old.yaml", "new.yaml", "--format", "json"])
}

#[test]
fn a_consumer_may_ask_for_less_than_it_gets() {
    for (producer, consumer) in [
        ("| type: int | name: y, type: date", "owner: finance ; requires: ^1"),
        ("| type: int32, minimum: 1, nullable: false, unique: true", "| type: number, exclusive_minimum: 0"),
        ("| type: text, enum: [a, b]", "| type: text, pattern: '^[a-z]$'"),
        ("semantics: {grain: an order, timezone: UTC} ; csv: {decimal: ','} | type: int, unit: cents", "| type: int"),
        ("sla: {freshness: 1h, freshness_column: x} | type: date", "sla: {freshness: 1d}"),
        ("semantics: {primary_key: id} | type: int, required: true", "semantics: {primary_key: [id, x]} | type: int"),
        (
            "| type: text, nullable: false, enum: [ab]",
            "quality_checks: [{expr: x IS NOT NULL}, {expr: x LIKE 'a%' AND length(x) < 3}] | type: text",
        ),
        (
            "quality_checks: [{expr: x IS NOT NULL AND x > 0}] | type: int, optional: false",
            "| type: int, required: true, minimum: 1",
        ),
        ("on_violation: quarantine | type: int, minimum: 5", "quality_checks: [{expr: x > 0}] | type: int"),
    ] {
        assert_eq!(compat(producer, consumer).exits(0).json()["status"], "passed", "{producer} for {consumer}");
    }
}

#[test]
fn each_unmet_need_says_why() {
    for (producer, consumer, why) in [
        ("", "| type: int", "the producer has no column `x`"),
        ("| name: y, type: int, renamed_from: x", "| type: int", "it was renamed to `y`"),
        ("| type: int", "| type: int32", "it may send `x = 2147483648`"),
        ("| type: int", "| type: int, nullable: false", "the producer allows them"),
        ("| type: int, required: true, default: 1", "| type: int, required: true", "may leave it out"),
        ("| type: int", "| type: int, unique: true", "allows repeats"),
        ("| type: text, enum: [a, b]", "| type: text, enum: [a]", "it may send `x = \\\"b\\\"`"),
        ("| type: int, unit: cents", "| type: int, unit: EUR", "needs unit EUR, and the producer has unit cents"),
        ("| type: int", "| type: int, unit: EUR", "the producer has none"),
        ("| type: int, minimum: 0, severity: warning", "| type: int, minimum: 0", "severity"),
        ("sla: {freshness: 1d}", "sla: {freshness: 6h}", "sla.freshness 6h"),
        ("| type: int", "strict: true", "strict"),
        ("", "quality_checks: [{expr: id > 0}]", "nothing that the producer promises implies"),
        ("| type: int, minimum: 0", "quality_checks: [{expr: x > 0}] | type: int", "it may send `x = 0`"),
        ("", "requires: '>=1.2'", "the producer is at 1.0.0"),
    ] {
        let run = compat(producer, consumer).exits(1).says(why);
        assert_eq!(run.json()["consumers"][0]["compatible"], false);
    }
}

#[test]
fn only_a_deprecation_that_the_consumer_meets_warns() {
    let producer =
        "| type: int, deprecated: {since: 2026-03-01, replacement: y, removal_version: 3.0.0, guidance: Ask.}";
    compat(producer, "| type: int").exits(0).says("since 2026-03-01, and goes in 3.0.0; use `y`. Ask.");
    compat(producer, "").exits(0).never_says("deprecated");
    compat("deprecated: true", "").exits(0).says("the contract `t` is deprecated");
    pair(producer, "| type: int").cvc(&["compat", "old.yaml", "new.yaml", "--fail-on", "warning"]).exits(1);
}

#[test]
fn each_consumer_gets_its_own_verdict() {
    let sandbox = pair("| type: int", "");
    sandbox.write("c/a.yaml", short("1.0.0", "| type: int")).write("c/b.yaml", short("1.0.0", "| type: date"));
    let run = sandbox.cvc(&["compat", "old.yaml", "c"]).exits(1).says("meets the needs of 1 of 2 consumers");
    run.says("a.yaml: compatible").says("b.yaml: not compatible");
}

#[test]
fn diff_names_the_consumers_that_a_change_breaks() {
    let sandbox = pair("| type: text, enum: [a]", "| type: text, enum: [a, b]");
    sandbox.write("c/1.yaml", short("1.0.0", "owner: finance | type: text, enum: [a]"));
    sandbox.write("c/2.yaml", short("1.0.0", "| type: text"));
    sandbox.write("c/3.yaml", short("1.0.0", "| name: y, type: text"));
    sandbox.write("c/4.yaml", short("1.0.0", "requires: ^1 | name: y, type: text").replace("dataset: t", "dataset: u"));
    sandbox.write("c/5.yaml", short("1.0.0", "requires: ^1"));
    let report = diff_in(&sandbox, &["--consumers", "c"]).exits(0).json();
    assert_eq!(each(&report["consumers"], "status"), ["broken", "unaffected", "already_broken", "unrelated", "broken"]);
    let run = sandbox.cvc(&["diff", "old.yaml", "new.yaml", "--consumers", "c", "--fail-on", "warning"]).exits(1);
    run.says("This breaks 2 of 4 consumers").says("1.yaml (finance)");
}

#[test]
fn a_change_of_meaning_breaks_those_who_read_what_it_touches() {
    let (dollars, cents) = ("| type: int, unit: USD", "| type: int, unit: cents");
    let clock = |zone: &str| format!("semantics: {{timezone: {zone}}} | type: timestamp");
    for (old, new, consumer, status) in [
        (dollars, cents, "| type: int", "broken"),
        (dollars, cents, dollars, "broken"),
        (dollars, cents, cents, "unaffected"),
        (dollars, cents, "", "unaffected"),
        ("semantics: {grain: an order}", "semantics: {grain: a line}", "", "broken"),
        (&clock("UTC"), &clock("Asia/Tokyo"), "| type: timestamp", "broken"),
        (&clock("UTC"), &clock("Asia/Tokyo"), "", "unaffected"),
        (&clock("UTC"), &clock("Asia/Tokyo"), &clock("Japan"), "unaffected"),
        ("| type: timestamptz", "| type: timestamp_ntz", "| type: timestamp", "broken"),
    ] {
        let sandbox = pair(old, new);
        let report = diff_in(sandbox.write("c.yaml", short("1.0.0", consumer)), &["--consumers", "."]).json();
        assert_eq!(each(&report["consumers"], "status"), [status], "{new} for {consumer}");
    }
    let sandbox = pair("", "");
    sandbox
        .write("new.yaml", short("2.0.0", "").replace("dataset: t", "dataset: u"))
        .write("c.yaml", short("1.0.0", ""));
    assert_eq!(each(&diff_in(&sandbox, &["--consumers", "."]).json()["consumers"], "status"), ["broken"]);
}

#[test]
fn another_dataset_or_an_unshared_spelling_warns() {
    compat("", "quality_checks: [{expr: id > 0, severity: warning}]").exits(0).says("that the consumer warns of");
    compat("namespace: a", "namespace: b").exits(0).says("names the namespace `b`");
    compat("csv: {header: false}", "").exits(0).says("may misread");
    compat("csv: {null_values: [NA]}", "").exits(0).says("may misread");
    compat("| type: date, format: '%d.%m.%Y'", "| type: date").exits(0).says("may misread");
    let sandbox = pair("", "");
    sandbox.write("new.yaml", short("1.0.0", "").replace("dataset: t", "dataset: u"));
    sandbox.cvc(&["compat", "old.yaml", "new.yaml", "--fail-on", "warning"]).exits(1).says("names the dataset `u`");
}
