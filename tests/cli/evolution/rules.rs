//! A fixture for every rule in the table.

use std::collections::BTreeSet;

use super::{diff, diff_in, each, pair, short, verdict};
use crate::support::Sandbox;

const TABLES: [&str; 3] = [
    "kind: DataContract ; schema: [{name: a, properties: [{name: p, logicalType: string}]}]",
    "kind: DataContract ; schema: [{name: a, properties: [{name: p, logicalType: string}]}, {name: b}]",
    "kind: DataContract ; schema: [{name: z, properties: [{name: p, logicalType: string}]}]",
];
const SERVERS: [&str; 2] = [
    "kind: DataContract ; servers: [{server: s, type: local, path: a.csv, format: csv}]",
    "kind: DataContract ; servers: [{server: s, type: local, path: b.csv, format: csv}]",
];

const RETENTIONS: [&str; 2] = [
    "kind: DataContract ; schema: [{name: a}] ; slaProperties: [{property: retention, value: 3, unit: y}]",
    "kind: DataContract ; schema: [{name: a}] ; slaProperties: [{property: retention, value: 18, unit: months}]",
];

/// Two contracts, the one rule from the first to the second, and the one rule back, each with its verdict.
#[rustfmt::skip]
const CHANGES: &[(&str, &str, &str, &str)] = &[
    ("| type: int", "| type: BIGINT", "equivalent-rewrite PATCH yes yes", ""),
    ("description: a", "description: b", "description-changed PATCH yes yes", ""),
    ("owner: a", "owner: {team: a, person: b}", "owner-changed PATCH yes yes", ""),
    ("", "x-tier: gold", "metadata-changed PATCH yes yes", ""),
    ("| type: int", "| type: int, examples: [1]", "examples-changed PATCH yes yes", ""),
    ("| type: int", "| type: int, added_in: 1.0.0", "annotation-changed PATCH yes yes", ""),
    ("", "quality_checks: [Totals agree with the ledger]", "prose-changed PATCH yes yes", ""),
    (SERVERS[0], SERVERS[1], "server-changed PATCH yes yes", ""),
    ("requires: ^1", "requires: ^2", "requires-changed PATCH yes yes", ""),
    ("| type: int", "| type: int, unit: cents", "meaning-stated PATCH yes yes", "unit-changed MAJOR no no"),
    ("", "semantics: {timezone: UTC}", "meaning-stated PATCH yes yes", "timezone-changed MAJOR no no"),
    ("", "semantics: {grain: an order}", "meaning-stated PATCH yes yes", "grain-changed MAJOR no no"),
    ("deprecated: {guidance: a}", "deprecated: {guidance: b}", "deprecation-changed PATCH yes yes", ""),
    ("deprecated: 2026-01-01", "deprecated: 2026-02-01", "deprecation-changed PATCH yes yes", "promise-weakened MAJOR yes yes"),
    ("", "| type: int", "column-added MINOR yes yes", "column-removed MAJOR yes no"),
    ("", "| type: int, required: true, default: 1", "column-added MINOR yes yes", "column-removed MAJOR yes no"),
    ("strict: true", "strict: true | type: int", "column-added MINOR yes no", "column-removed MAJOR no no"),
    ("", "| type: int, nullable: false", "mandatory-column-added MAJOR no yes", "column-removed MAJOR yes no"),
    ("strict: true", "strict: true | type: int, nullable: false", "mandatory-column-added MAJOR no no", "column-removed MAJOR no no"),
    ("", "| type: int, default: 1, unique: true", "mandatory-column-added MAJOR no yes", "column-removed MAJOR yes no"),
    (TABLES[0], TABLES[1], "table-added MINOR yes yes", "table-removed MAJOR yes no"),
    (TABLES[0], TABLES[2], "table-renamed MAJOR no no", ""),
    ("| type: int", "| type: int, deprecated: true", "deprecated MINOR yes yes", "deprecation-withdrawn MINOR yes yes"),
    ("| type: int", "| type: int, classification: pii", "classification-raised MINOR yes yes", "classification-lowered MAJOR yes yes"),
    ("", "compatibility: backward", "promise-strengthened MINOR yes yes", "promise-weakened MAJOR yes yes"),
    ("compatibility: full", "compatibility: full-transitive", "promise-strengthened MINOR yes yes", "promise-weakened MAJOR yes yes"),
    ("", "versioning: {policy: additive-only}", "promise-strengthened MINOR yes yes", "promise-weakened MAJOR yes yes"),
    ("versioning: {deprecation_notice: 7d}", "versioning: {deprecation_notice: 30d}", "promise-strengthened MINOR yes yes", "promise-weakened MAJOR yes yes"),
    ("| type: int, minimum: 1", "| type: int, minimum: 0", "minimum-lowered MINOR yes no", "minimum-raised MAJOR no yes"),
    ("| type: date, maximum: 2026-01-01", "| type: date", "maximum-raised MINOR yes no", "maximum-lowered MAJOR no yes"),
    ("| type: int, multiple_of: 10", "| type: int, multiple_of: 5", "multiple-of-loosened MINOR yes no", "multiple-of-tightened MAJOR no yes"),
    ("| type: int, multiple_of: 2", "| type: int, multiple_of: 3", "multiple-of-changed MAJOR no no", ""),
    ("| type: text, enum: [a]", "| type: text, enum: [a, b]", "enum-widened MINOR yes no", "enum-narrowed MAJOR no yes"),
    ("| type: text, enum: [a]", "| type: text, enum: [b]", "enum-changed MAJOR no no", ""),
    ("| type: int, forbidden_values: [0]", "| type: int", "forbidden-values-removed MINOR yes no", "forbidden-values-added MAJOR no yes"),
    ("| type: int, forbidden_values: [0]", "| type: int, forbidden_values: [1]", "forbidden-values-changed MAJOR no no", ""),
    ("| type: text, pattern: ^ab", "| type: text, pattern: ab", "pattern-widened MINOR yes no", "pattern-narrowed MAJOR no yes"),
    ("| type: text, pattern: a", "| type: text, pattern: b", "pattern-changed MAJOR no no", ""),
    ("| type: text, min_length: 2", "| type: text", "min-length-lowered MINOR yes no", "min-length-raised MAJOR no yes"),
    ("| type: varchar(5)", "| type: varchar(9)", "max-length-raised MINOR yes no", "max-length-lowered MAJOR no yes"),
    ("| type: text, format: ipv4", "| type: text, format: hostname", "format-loosened MINOR yes no", "format-tightened MAJOR no yes"),
    ("| type: text, format: email", "| type: text, format: uuid", "format-changed MAJOR no no", ""),
    ("| type: date, format: '%d/%m/%Y'", "| type: date, format: '%m/%d/%Y'", "format-changed MAJOR no no", ""),
    ("| type: list, min_items: 1", "| type: list", "min-items-lowered MINOR yes no", "min-items-raised MAJOR no yes"),
    ("| type: map, max_items: 1", "| type: map, max_items: 2", "max-items-raised MINOR yes no", "max-items-lowered MAJOR no yes"),
    ("sla: {row_count: {max: 20}}", "sla: {row_count: {max: 50}}", "row-count-loosened MINOR yes no", "row-count-tightened MAJOR no yes"),
    ("sla: {availability: 99.9%}", "sla: {availability: 99.5 % a month}", "service-level-loosened MINOR yes no", "service-level-tightened MAJOR no yes"),
    ("sla: {availability: 99%}", "", "service-level-loosened MINOR yes no", "service-level-tightened MAJOR no yes"),
    ("sla: {availability: weekdays}", "sla: {availability: always}", "prose-changed PATCH yes yes", ""),
    ("deprecated: true", "deprecated: {since: 2027-06-01}", "deprecation-changed PATCH yes yes", "promise-weakened MAJOR yes yes"),
    ("", "| type: int, default: 1, references: users.id", "mandatory-column-added MAJOR no yes", "column-removed MAJOR yes no"),
    ("sla: {row_count: 5}", "sla: {row_count: 6}", "row-count-changed MAJOR no no", ""),
    ("sla: {freshness: 1h, freshness_column: x} | type: date", "| type: date", "freshness-loosened MINOR yes no", "freshness-tightened MAJOR no yes"),
    ("sla: {freshness: 1h, freshness_column: x} | type: date", "sla: {freshness: 1h} | type: date", "freshness-column-changed MAJOR no no", ""),
    ("quality_checks: [{name: c, expr: id > 5}]", "quality_checks: [{name: c, expr: id > 0}]", "check-loosened MINOR yes no", "check-tightened MAJOR no yes"),
    ("quality_checks: [{name: c, expr: id > 5}]", "", "check-removed MINOR yes no", "check-added MAJOR no yes"),
    ("quality_checks: [{name: c, query: SELECT max(id) FROM t, minimum: 1}]", "quality_checks: [{name: c, query: SELECT max(id) FROM t, maximum: 9}]", "check-changed MAJOR no no", ""),
    ("quality_checks: [{name: c, expr: id % 2 = 1}]", "quality_checks: [{name: c, expr: id % 4 = 1}]", "undecided MAJOR no no", ""),
    ("", "quality_checks: [{expr: id > 0, severity: warning}]", "warning-check-changed MINOR yes yes", ""),
    ("| type: int, minimum: 0", "| type: int, minimum: 0, tolerance: 1%", "enforcement-relaxed MINOR yes no", "enforcement-tightened MAJOR no yes"),
    ("| type: int, unique: true", "| type: int, unique: true, severity: warning", "guarantee-weakened MAJOR yes no", "enforcement-tightened MAJOR no yes"),
    ("| type: int, tolerance: 5", "| type: int, tolerance: 5%", "enforcement-changed MAJOR no no", ""),
    ("strict: true", "", "strict-removed MINOR yes no", "strict-added MAJOR no yes"),
    ("ordered: true", "", "ordered-removed MAJOR yes no", "ordered-added MAJOR no yes"),
    ("ordered: true | type: int | name: y, type: date", "ordered: true | name: y, type: date | type: int", "columns-reordered MAJOR no no", ""),
    ("| type: uint8", "| type: int16", "type-widened MINOR yes no", "type-narrowed MAJOR no yes"),
    ("| type: float", "| type: number", "type-widened MINOR yes no", "type-narrowed MAJOR no yes"),
    ("| type: int", "| type: float", "type-changed MAJOR no no", ""),
    ("| type: 'decimal(9,2)'", "| type: 'decimal(9,3)'", "type-changed MAJOR no no", ""),
    ("| type: int, nullable: false", "| type: int", "nullable-added MAJOR yes no", "nullable-removed MAJOR no yes"),
    ("| type: int, optional: false", "| type: int", "optional-added MAJOR yes no", "optional-removed MAJOR no yes"),
    ("| type: int, unique: true", "| type: int", "unique-removed MAJOR yes no", "unique-added MAJOR no yes"),
    ("unique: [[id, x]] | type: int", "| type: int", "unique-removed MAJOR yes no", "unique-added MAJOR no yes"),
    ("semantics: {primary_key: [id]}", "", "primary-key-removed MAJOR yes no", "primary-key-added MAJOR no yes"),
    ("semantics: {primary_key: [id]} | type: int, required: true", "semantics: {primary_key: [id, x]} | type: int", "primary-key-changed MAJOR no no", ""),
    ("| type: int, references: a.b", "| type: int", "reference-removed MAJOR yes no", "reference-added MAJOR no yes"),
    ("| type: int, references: a.b", "| type: int, references: a.c", "reference-changed MAJOR no no", ""),
    ("| type: int, id: 7", "| name: y, type: int, id: 7", "column-renamed MAJOR no no", ""),
    ("| type: int, minimum: 0", "| name: y, type: int, minimum: 0", "column-likely-renamed MAJOR no no", ""),
    ("| type: timestamptz", "| type: TIMESTAMP(6) WITHOUT TIME ZONE", "type-changed MAJOR no no", ""),
    ("semantics: {late_arrival: dropped}", "semantics: {late_arrival: merged}", "late-arrival-changed MAJOR no no", ""),
    ("| type: int, required: true", "| type: int, required: true, default: 1", "default-changed MAJOR no no", ""),
    ("", "on_violation: warn", "on-violation-changed MAJOR no no", ""),
    ("", "csv: {delimiter: ';'}", "csv-changed MAJOR no no", ""),
    ("namespace: a", "namespace: b", "identity-changed MAJOR no no", ""),
];

const NOTICE: &str = "versioning: {deprecation_notice: 30d}";

/// A rule that judges changes, a command, and the contracts `old.yaml` and `new.yaml`, the second at this version.
#[rustfmt::skip]
const JUDGEMENTS: &[(&str, &str, &str, &str, &str)] = &[
    ("version-too-low", "diff", "| type: int", "", "1.1.0"),
    ("version-fell", "diff", "", "", "0.9.0"),
    ("version-too-high", "diff", "", "| type: int", "2.0.0"),
    ("version-reused", "history", "", "| type: int", "1.0.0"),
    ("backward-broken", "diff --compat backward", "", "strict: true", "2.0.0"),
    ("forward-broken", "diff --compat forward", "| type: int", "", "2.0.0"),
    ("additive-only-broken", "diff", "versioning: {policy: additive-only} | type: int", "", "2.0.0"),
    ("new-column-rule", "diff", "", "unique: [[id, x]] | type: int", "1.1.0"),
    ("server-moved", "diff", SERVERS[0], SERVERS[1], "1.0.1"),
    ("retention-shortened", "diff", RETENTIONS[0], RETENTIONS[1], "1.0.1"),
    ("bump-refused", "diff --fail-on minor", "", "| type: int", "1.1.0"),
    ("column-reused", "history third.yaml", "| type: int", "", "2.0.0"),
    ("removed-without-deprecation", "diff", "versioning: {deprecation_notice: 30d} | type: int", NOTICE, "2.0.0"),
    ("removed-too-early", "diff", "| type: int, deprecated: {removal_version: 3.0.0}", "", "2.0.0"),
    ("removed-too-early", "diff", "deprecated: true | type: int, deprecated: {removal_version: 9.0.0}", "deprecated: true", "2.0.0"),
    ("timezone-shifts-rules", "diff", "| type: timestamp, minimum: 2026-01-01", "| type: timestamp, minimum: 2026-01-01, timezone: Asia/Tokyo", "2.0.0"),
    ("timezone-shifts-rules", "diff", "sla: {freshness: 1h, freshness_column: x} | type: timestamp", "sla: {freshness: 1h, freshness_column: x} ; semantics: {timezone: Asia/Tokyo} | type: timestamp", "1.0.1"),
    ("meaning-reworded", "diff", "description: In euros", "description: In dollars", "1.0.1"),
    ("lookalike-column", "diff", "| name: price, type: float", "| name: price_cents, type: int", "2.0.0"),
    ("transitive-unchecked", "diff --compat full-transitive", "", "", "1.0.0"),
    ("uses-deprecated", "compat", "| type: int, deprecated: true", "| type: int", "1.0.0"),
    ("need-uncertain", "compat", "on_violation: warn", "", "1.0.0"),
    ("column-missing", "compat", "", "| type: int", "1.0.0"),
    ("need-unmet", "compat", "| type: int", "| type: int32", "1.0.0"),
    ("requires-unmet", "compat", "", "requires: ^2", "1.0.0"),
    ("consumer-broken", "diff --consumers third.yaml", "| type: text", "", "2.0.0"),
    #[cfg(feature = "data")]
    ("value-lost", "migrate d.csv --out o.csv", "| type: float", "| type: int", "2.0.0"),
];

#[test]
fn each_change_has_its_rule_and_verdict_in_both_directions() {
    for &(first, second, there, back) in CHANGES {
        for (old, new, expected) in
            [(first, second, there), (second, first, if back.is_empty() { there } else { back })]
        {
            let report = diff(old, new);
            let found = format!("{} {}", each(&report["changes"], "rule").join(", "), verdict(&report));
            assert_eq!(found, expected, "from {old:?} to {new:?}");
        }
    }
}

#[test]
fn each_fixture_is_silent_against_itself() {
    for text in CHANGES.iter().flat_map(|fixture| [fixture.0, fixture.1]).collect::<BTreeSet<_>>() {
        let report = diff_in(&pair(text, text), &[]).exits(0).json();
        assert_eq!((verdict(&report).as_str(), each(&report["changes"], "rule")), ("NONE yes yes", vec![]), "{text}");
    }
}

#[test]
fn each_judgement_is_reached() {
    for &(rule, command, old, new, version) in JUDGEMENTS {
        let sandbox = pair(old, "");
        sandbox.write("new.yaml", short(version, new)).write("third.yaml", short("3.0.0", "| type: text"));
        sandbox.write("d.csv", "id,x\n1,2.5\n");
        let words: Vec<&str> = command.split(' ').collect();
        sandbox.cvc(&[&[words[0], "old.yaml", "new.yaml", "--format", "sarif"], &words[1..]].concat()).says(rule);
    }
}

#[test]
fn every_rule_has_a_fixture() {
    let table = Sandbox::new().cvc(&["explain", "--format", "json"]).exits(0).json();
    let rules = table["rules"].as_array().unwrap().iter().filter(|rule| rule["command"] == "diff");
    let rules = rules.filter(|rule| cfg!(feature = "data") || rule["group"] != "Migration");
    let changes =
        CHANGES.iter().flat_map(|fixture| [fixture.2, fixture.3]).filter_map(|line| line.split_whitespace().next());
    let covered: BTreeSet<&str> = changes.chain(JUDGEMENTS.iter().map(|fixture| fixture.0)).collect();
    assert_eq!(rules.map(|rule| rule["rule"].as_str().unwrap()).collect::<BTreeSet<_>>(), covered);
}
