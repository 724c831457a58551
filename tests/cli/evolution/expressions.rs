//! An `expr` is judged by what it means, together with the keys beside it.

use super::{diff, each, verdict};

/// A table with one check, named `c`, and then the keys of `x`.
fn checked(expr: &str, column: &str) -> String {
    format!("quality_checks: [{{name: c, expr: \"{expr}\"}}] | {column}")
}

#[test]
fn a_rule_moves_between_a_key_and_an_expr_as_a_patch() {
    for (column, expr, keys) in [
        ("type: int", "x BETWEEN 1 AND 5", "minimum: 1, maximum: 5"),
        ("type: int", "NOT (x <= 0)", "minimum: 1"),
        ("type: int", "x % 5 = 0", "multiple_of: 5"),
        ("type: int", "coalesce(x, 0) >= 0", "minimum: 0"),
        ("type: int", "x NOT IN (0, 13)", "forbidden_values: [13, 0]"),
        ("type: 'decimal(5,2)'", "0 < x", "minimum: 0.01"),
        ("type: float", "x <= 1.5", "maximum: 1.5"),
        ("type: number, nullable: false", "x >= 0.1", "minimum: 0.1"),
        ("type: date", "x > DATE '2026-02-28'", "minimum: 2026-03-01"),
        (
            "type: timestamp, timezone: Asia/Tokyo",
            "x < '2026-03-01 09:00'",
            "exclusive_maximum: '2026-03-01T00:00:00Z'",
        ),
        ("type: duration", "x <= INTERVAL '2 hours'", "maximum: 120m"),
        ("type: bool", "x", "enum: [true]"),
        ("type: text", "x = 'a' OR x = 'b'", "enum: [b, a]"),
        ("type: text", "x <> ''", "min_length: 1"),
        ("type: text", "length(x) BETWEEN 2 AND 3", "min_length: 2, max_length: 3"),
        ("type: text", "x LIKE 'a.%'", r"pattern: '^a\.'"),
        ("type: text", "regexp_like(x, '^[a-c]$')", "enum: [a, b, c]"),
        ("type: list, items: int", "array_length(x) > 0", "min_items: 1"),
        ("type: text, optional: false", "x IS NOT NULL", "nullable: false"),
        ("type: float, optional: false", "x IS NOT NULL AND NOT isnan(x)", "nullable: false"),
    ] {
        let (as_expr, as_keys) = (checked(expr, column), format!("| {column}, {keys}"));
        for report in [diff(&as_expr, &as_keys), diff(&as_keys, &as_expr)] {
            assert!(
                each(&report["changes"], "rule").iter().all(|rule| *rule == "equivalent-rewrite"),
                "{expr}: {report}"
            );
            assert_eq!(verdict(&report), "PATCH yes yes");
        }
    }
    let field = |keys: &str| format!("type: struct, fields: [{{name: a, type: int{keys}}}]");
    assert_eq!(
        verdict(&diff(&checked("x.a > 0", &field("")), &format!("| {}", field(", minimum: 1")))),
        "PATCH yes yes"
    );
}

#[test]
fn a_move_that_changes_what_passes_says_what() {
    let report = diff(&checked("x >= 0", "type: float"), "| type: float, minimum: 0");
    assert_eq!((verdict(&report).as_str(), report["changes"][0]["witness"].as_str()), ("MAJOR no yes", Some("NaN")));
    let report = diff("| type: int, nullable: false", &checked("x IS NOT NULL", "type: int"));
    assert_eq!(verdict(&report), "MAJOR yes no");
    assert!(each(&report["changes"], "message")[0].contains("write `optional: false`"));
}

#[test]
fn a_changed_expr_has_its_rule_and_a_witness() {
    for (column, old, new, rule, witness) in [
        ("type: int", "x >= 0", "x > 0", "check-tightened", "0"),
        ("type: int, maximum: 9", "x <> 10 AND x > 3", "x > 2", "check-loosened", "3"),
        ("type: int", "x BETWEEN 1 AND 5", "x BETWEEN 2 AND 6", "check-changed", "1"),
        ("type: int", "abs(x) < 9", "abs(x) < 5", "check-tightened", "5"),
        ("type: date", "x >= '2020-01-01'", "x > '2019-12-30'", "check-loosened", "2019-12-31"),
        ("type: text", "x IN ('a', 'b')", "x = 'a'", "check-tightened", "b"),
        ("type: text", "length(x) < 3", "length(x) < 4", "check-loosened", "aaa"),
        ("type: int", "x IS NOT NULL AND x > 0", "x > 0", "nullable-added", ""),
    ] {
        let change = &diff(&checked(old, column), &checked(new, column))["changes"][0];
        let found = ["rule", "witness", "witness_column"].map(|key| change[key].as_str());
        assert_eq!(found, [Some(rule), Some(witness), Some("x")], "{old} to {new}");
    }
}

#[test]
fn a_window_around_now_is_compared_by_its_length_unless_that_varies() {
    let within = |length: &str| checked(&format!("x >= now() - INTERVAL '{length}'"), "type: timestamp");
    assert_eq!(verdict(&diff(&within("36 hours"), &within("2 days"))), "MINOR yes no");
    assert_eq!(verdict(&diff(&within("30 days"), &within("1 month"))), "MAJOR no no");
}

#[test]
fn not_null_is_a_guarantee_however_it_is_written() {
    for expr in ["x IS NOT NULL", "NOT x IS NULL", "(x > 0) IS TRUE", "coalesce(x, 0) > 0", "x IS NOT NULL AND id > 0"]
    {
        assert_eq!(verdict(&diff(&checked(expr, "type: int"), "| type: int")), "MAJOR yes no", "{expr}");
    }
    let firm = checked("x IS NOT NULL", "type: int");
    let report = diff(&firm, &firm.replace("name: c", "name: c, tolerance: 1%"));
    assert_eq!(each(&report["changes"], "rule"), ["guarantee-weakened"]);
    assert_eq!(verdict(&diff(&checked("x IS NOT NULL OR id = 0", "type: int"), "| type: int")), "MINOR yes no");
}

#[test]
fn a_check_says_nothing_where_one_of_its_columns_is_absent() {
    let verdict_for = |column| verdict(&diff(&checked("x > 0 AND id > 0", column), &checked("id > 0", column)));
    assert_eq!(verdict_for("type: int"), "MAJOR no no");
    assert_eq!(verdict_for("type: int, optional: false"), "MINOR yes no");
    assert_eq!(verdict_for("type: int, default: 1"), "MINOR yes no");
}

#[test]
fn a_new_column_may_bring_rules_that_old_data_cannot_fail() {
    for (new, expected) in [
        (checked("x > id", "type: int"), "MINOR yes yes"),
        (checked("x IS NOT NULL", "type: int"), "MINOR yes yes"),
        (checked("x > 0", "type: int, default: 1"), "MINOR yes yes"),
        (checked("x > id", "type: int, default: 1"), "MAJOR no yes"),
        ("quality_checks: [{query: SELECT min(x) FROM t, minimum: 0}] | type: int".into(), "MINOR yes yes"),
        ("unique: [[id, x]] | type: int".into(), "MINOR yes yes"),
        ("unique: [[id, x]] | type: int, default: 1".into(), "MAJOR no yes"),
    ] {
        assert_eq!(verdict(&diff("", &new)), expected, "{new}");
    }
    let (old, new) = (
        "| type: struct, fields: [{name: a, type: int}]",
        "type: struct, fields: [{name: a, type: int}, {name: b, type: int}]",
    );
    assert_eq!(verdict(&diff(old, &checked("x.b > x.a", new))), "MINOR yes yes");
    assert_eq!(verdict(&diff(old, &checked("x.b IS NOT NULL", new))), "MAJOR no yes");
}

#[test]
fn a_check_goes_with_its_column_unless_it_also_guarded_another() {
    let rules = |expr| each(&diff(&checked(expr, "type: int"), "")["changes"], "rule").join(" ");
    assert_eq!(rules("x > id"), "column-removed equivalent-rewrite");
    assert_eq!(rules("x > 0 AND id > 0"), "column-removed check-removed");
}

#[test]
fn a_guard_before_a_cast_must_stay_before_it() {
    let [guarded, exposed] =
        ["x = 'n/a' OR CAST(x AS INT) > 0", "CAST(x AS INT) > 0 OR x = 'n/a'"].map(|expr| checked(expr, "type: text"));
    assert_eq!(verdict(&diff(&guarded, &exposed)), "MAJOR no yes");
}

#[test]
fn a_query_is_the_same_if_its_plan_is() {
    let query =
        |text: &str, most: u8| format!("quality_checks: [{{name: q, query: '{text}', maximum: {most}}}] | type: int");
    let old = query("SELECT count(*) FROM t WHERE x > 0", 5);
    assert_eq!(verdict(&diff(&old, &query("SELECT COUNT(*) AS n FROM t o WHERE (o.x > 0)", 9))), "MINOR yes no");
    assert_eq!(verdict(&diff(&old, &query("SELECT count(*) FROM t WHERE id > 0", 5))), "MAJOR no no");
}

#[test]
fn a_proof_among_many_checks_ends() {
    let others: String = (0..300).map(|n| format!("{{expr: id + {n} > x OR x = {n}}}, ")).collect();
    let table = |expr: &str| format!("quality_checks: [{others}{{name: c, expr: {expr}}}] | type: int");
    assert_eq!(verdict(&diff(&table("x > 0"), &table("x > -1"))), "MINOR yes no");
}
