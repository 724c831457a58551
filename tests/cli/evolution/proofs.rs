//! Containment on the whole domain, its witnesses, and emptiness.

use super::{diff, each, short, verdict};
use crate::support::Sandbox;

fn column(old: &str, new: &str) -> serde_json::Value {
    diff(&format!("| {old}"), &format!("| {new}"))
}

#[test]
fn rules_that_admit_the_same_values_are_one_equivalent_rewrite() {
    for (old, new) in [
        ("type: int, exclusive_minimum: 0", "type: int, minimum: 0.5"),
        ("type: 'decimal(5,2)', exclusive_maximum: 1", "type: 'decimal(5,2)', maximum: 0.99"),
        ("type: date, exclusive_minimum: 2026-02-28", "type: date, minimum: 2026-03-01"),
        ("type: uint8", "type: uint8, minimum: 0, maximum: 255, multiple_of: 0.5"),
        ("type: int, minimum: 1, maximum: 9, multiple_of: 4", "type: int, enum: [8, 4]"),
        ("type: int, minimum: 0, forbidden_values: [0, 1]", "type: int, minimum: 2"),
        ("type: bool", "type: bool, enum: [true, false]"),
        ("type: text, enum: [ab, ac]", "type: text, pattern: '^a[bc]$'"),
        (r"type: text, pattern: '^\d{3}$'", "type: text, pattern: '^[0-9]*$', min_length: 3, max_length: 3"),
        ("type: text, pattern: '^(ab)*$', max_length: 5", "type: text, pattern: '^(ab)*$', max_length: 4"),
        (
            "type: text, pattern: '^(aa)*$', max_length: 16777217",
            "type: text, pattern: '^(aa)*$', max_length: 16777216",
        ),
        ("type: text, pattern: '(?i)^é$'", "type: text, enum: [É, é]"),
        ("type: text, format: uuid", "type: text, format: uuid, max_length: 36"),
        ("type: date, format: '%F'", "type: date, format: '%Y-%m-%d'"),
    ] {
        for report in [column(old, new), column(new, old)] {
            assert_eq!(each(&report["changes"], "rule"), ["equivalent-rewrite"], "{old} and {new}");
        }
    }
}

#[test]
fn a_change_of_values_has_its_verdict_and_a_plain_witness() {
    for (old, new, expected, witness) in [
        ("type: int, minimum: 0", "type: int, minimum: 1", "MAJOR no yes", "0"),
        ("type: int, maximum: 100", "type: int, maximum: 50", "MAJOR no yes", "51"),
        ("type: float, minimum: 0", "type: float, exclusive_minimum: 0", "MAJOR no yes", "0"),
        ("type: float, exclusive_minimum: 0", "type: float, minimum: 0.01", "MAJOR no yes", "0.009"),
        ("type: float, minimum: -.inf", "type: float", "MINOR yes no", "NaN"),
        ("type: float32", "type: float64", "MINOR yes no", "4e38"),
        ("type: int32", "type: int64", "MINOR yes no", "2147483648"),
        ("type: 'decimal(5,1)'", "type: 'decimal(6,2)'", "MINOR yes no", "0.01"),
        ("type: int", "type: text", "MAJOR no no", "a"),
        ("type: date", "type: timestamp", "MAJOR no no", "2026-11-23T17:30:45Z"),
        ("type: text, enum: [new, paid]", "type: text, pattern: '^[a-z]+$'", "MINOR yes no", "a"),
        ("type: text, enum: [new, NO]", "type: text, pattern: '^[a-z]+$'", "MAJOR no no", "NO"),
        ("type: text", "type: text, pattern: '^[a-z]+$'", "MAJOR no yes", "0"),
        ("type: text, pattern: '^[a-z ]+$'", "type: text, pattern: '^[a-z]+( [a-z]+)?$'", "MAJOR no yes", "a  a"),
        (r"type: text, pattern: '\bab'", "type: text, pattern: ab", "MINOR yes no", "aab"),
        ("type: text, pattern: '^(ab)+$'", "type: text, pattern: '^(ab)+$', max_length: 4", "MAJOR no yes", "ababab"),
        ("type: duration, maximum: 2h", "type: duration, maximum: 1h", "MAJOR no yes", "2h"),
        ("type: list, items: int8", "type: list, items: int8, unique_items: true", "MAJOR no yes", "[0,0]"),
        (
            "type: date, format: '%d.%m.%Y'",
            "type: date, format: '%d.%m.%Y', minimum: 2026-03-01",
            "MAJOR no yes",
            "28.02.2026",
        ),
    ] {
        let report = column(old, new);
        assert_eq!(
            (verdict(&report).as_str(), report["changes"][0]["witness"].as_str()),
            (expected, Some(witness)),
            "{old} to {new}"
        );
    }
}

#[test]
fn a_witness_follows_the_pinned_csv_spelling() {
    let top = "csv: {decimal: ',', null_values: [a]}";
    let report = diff(&format!("{top} | type: float, minimum: 0.5"), &format!("{top} | type: float, minimum: 0.6"));
    assert_eq!(report["changes"][0]["witness"], "0,5");
    let report = diff(&format!("{top} | type: text, pattern: '^[a-c]$'"), &format!("{top} | type: text, enum: [c]"));
    assert_eq!(report["changes"][0]["witness"], "b");
}

#[test]
fn a_stored_type_is_narrower_even_where_the_bounds_hide_it() {
    let report = column("type: int64, minimum: 0, maximum: 9", "type: int8, minimum: 0, maximum: 9");
    assert_eq!(verdict(&report), "MAJOR no yes");
    assert!(report["changes"][0]["witness"].is_null());
}

#[test]
fn patterns_past_the_budget_are_undecided_and_major() {
    let report = column("type: text, pattern: '^[ab]*a[ab]{24}$'", "type: text, pattern: '^(a|b)*a(a|b){24}$'");
    assert_eq!((verdict(&report).as_str(), each(&report["changes"], "rule")), ("MAJOR no no", vec!["undecided"]));
    assert!(each(&report["changes"], "message")[0].contains("undecided"));
}

#[test]
fn a_length_too_great_to_spell_is_still_decided() {
    let report = column("type: varchar(16777216)", "type: text");
    assert_eq!(verdict(&report), "MINOR yes no");
    assert!(report["changes"][0]["witness"].is_null());
}

#[test]
fn checks_are_compared_by_what_they_imply() {
    let check = |expr: &str| format!("quality_checks: [{{name: c, expr: \"{expr}\"}}] | type: int");
    for (old, new, expected) in [
        ("x >= id", "(ID <= X)", "PATCH yes yes"),
        ("x > 0 AND x < 10", "x BETWEEN 1 AND 9", "PATCH yes yes"),
        ("x > id", "x >= id", "MINOR yes no"),
        ("x IN (1, 2)", "x IN (3, 2, 1)", "MINOR yes no"),
        ("x > id", "x > id OR id = 0", "MINOR yes no"),
        ("x > id", "x > id AND id > 0", "MAJOR no yes"),
        ("x <= id + 5", "id >= x - 10", "MINOR yes no"),
        ("x + 1 > id", "x > id + 1", "MAJOR no yes"),
        ("x > id", "x < id", "MAJOR no no"),
        ("x - (id - 1) > 0", "x - id - 1 > 0", "MAJOR no no"),
    ] {
        assert_eq!(verdict(&diff(&check(old), &check(new))), expected, "{old} to {new}");
    }
}

#[test]
fn lint_proves_a_domain_empty_only_when_it_is() {
    for (column, code) in [
        ("type: int, exclusive_minimum: 1, exclusive_maximum: 2", 1),
        ("type: float, exclusive_minimum: 1, exclusive_maximum: 2", 0),
        ("type: float, minimum: 1, exclusive_maximum: 1", 1),
        ("type: 'decimal(4,1)', minimum: 0.11, maximum: 0.19", 1),
        ("type: decimal, minimum: 0.11, maximum: 0.19", 0),
        ("type: int8, minimum: 128", 1),
        ("type: float32, minimum: 1e39, maximum: 1e40", 1),
        ("type: int, minimum: 1, maximum: 4, multiple_of: 5", 1),
        ("type: int, minimum: 1, maximum: 2, forbidden_values: [1, 2]", 1),
        ("type: bool, forbidden_values: [true, false]", 1),
        (r"type: text, pattern: '^\d{4}$', max_length: 3", 1),
        (r"type: text, pattern: '^\d{4}$', max_length: 4", 0),
        (r"type: text, pattern: '^$\d+$'", 1),
        ("type: text, format: uuid, pattern: '@'", 1),
        ("type: list, min_items: 3, max_items: 2", 1),
    ] {
        let sandbox = Sandbox::new();
        let run = sandbox.write("c.yaml", short("1.0.0", &format!("| {column}"))).cvc(&["lint", "c.yaml"]);
        assert_eq!((run.code, run.stdout.contains("empty-domain")), (code, code == 1), "{column}\n{}", run.stdout);
    }
}

#[test]
fn a_check_on_one_column_is_part_of_its_domain() {
    let check = |expr: &str| format!("quality_checks: [{{name: c, expr: '{expr}'}}] | type: int");
    assert_eq!(diff(&check("x > 0"), "| type: int, minimum: 1")["bump"], "PATCH");
    let witness = |expr| diff(&check(expr), &(check(expr) + ", minimum: 9"))["changes"][0]["witness"].clone();
    assert!((5..9).contains(&witness("x >= 5").as_str().unwrap().parse().unwrap()));
    assert!(["1", "3", "5", "7"].contains(&witness("x % 2 = 1").as_str().unwrap()));
}

#[test]
fn one_tolerance_is_less_than_two() {
    let (bounds, listed) =
        ("| type: int, minimum: 0, maximum: 2, tolerance: 1", "| type: int, enum: [0, 1, 2], tolerance: 1");
    assert_eq!(verdict(&diff(bounds, listed)), "MAJOR no yes");
    assert_eq!(verdict(&diff(listed, bounds)), "MINOR yes no");
}

#[test]
fn a_unique_column_makes_its_groups_unique_even_with_nulls() {
    assert_eq!(diff("| type: int, unique: true", "unique: [[x, id]] | type: int, unique: true")["bump"], "PATCH");
}
