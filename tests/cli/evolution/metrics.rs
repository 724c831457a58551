//! Named metrics, `where`, references from several columns, drift and the limit of a quarantine.

use super::{diff, each, verdict};

/// The rules of the changes, and their verdict.
fn judged(old: &str, new: &str) -> String {
    let report = diff(old, new);
    format!("{} {}", each(&report["changes"], "rule").join(", "), verdict(&report))
}

fn checked(keys: &str) -> String {
    format!("quality_checks: [{{name: c, {keys}}}] | type: int, optional: false | name: k, type: text, optional: false")
}

#[test]
fn a_metric_is_compared_by_its_bounds() {
    for (old, new, expected) in [
        ("mean, column: x, maximum: 60", "mean, column: x, maximum: 90", "check-loosened MINOR yes no"),
        ("mean, column: x, maximum: 60", "mean, column: x, minimum: 0, maximum: 60", "check-tightened MAJOR no yes"),
        ("sum, column: x, maximum: 9", "sum, column: x, minimum: 1", "check-changed MAJOR no no"),
        ("null_share, column: x, maximum: 1%", "null_share, column: x, maximum: 2%", "check-loosened MINOR yes no"),
        (
            "row_count, group_by: [k, x], minimum: 2",
            "row_count, group_by: [x, k], exclusive_minimum: 1",
            "equivalent-rewrite PATCH yes yes",
        ),
        (
            "median, column: x, maximum: 9",
            "quantile, quantile: 0.50, column: x, maximum: 10",
            "check-loosened MINOR yes no",
        ),
        (
            "max, column: x, where: id > 0, maximum: 9",
            "max, column: x, where: ID>0, maximum: 8",
            "check-tightened MAJOR no yes",
        ),
        (
            "mean, column: x, where: id > 0, maximum: 9",
            "mean, column: x, where: id > 1, maximum: 9",
            "undecided MAJOR no no",
        ),
        ("mean, column: x, maximum: 9", "mean, column: x, group_by: [k], maximum: 9", "undecided MAJOR no no"),
        ("null_count, column: x, maximum: 0", "null_count, column: x, maximum: 5", "nullable-added MAJOR yes no"),
    ] {
        let [before, after] = [old, new].map(|keys| checked(&format!("metric: {keys}")));
        assert_eq!(judged(&before, &after), expected, "{old} to {new}");
    }
}

#[test]
fn a_metric_may_say_what_a_key_or_an_expr_does() {
    let plain = "| type: int, optional: false | name: k, type: text, optional: false";
    let no_nulls = checked("metric: null_share, column: x, maximum: 0%");
    for (old, new) in [
        (checked("metric: row_count, minimum: 5"), format!("sla: {{row_count: {{min: 5}}}} {plain}")),
        (no_nulls.clone(), plain.replacen("optional", "nullable", 1)),
        (no_nulls.clone(), checked("query: SELECT COUNT(*) AS n FROM t WHERE X IS NULL, maximum: 0")),
        (checked("metric: row_count, minimum: 5"), checked("query: SELECT count(*) FROM t, exclusive_minimum: 4")),
        (no_nulls.clone(), checked("expr: x IS NOT NULL")),
    ] {
        assert_eq!([verdict(&diff(&old, &new)), verdict(&diff(&new, &old))], ["PATCH yes yes"; 2], "{new}");
    }
    assert_eq!(judged(&no_nulls, plain), "nullable-added MAJOR yes no");
}

#[test]
fn a_metric_follows_a_rename_and_may_come_with_a_new_column() {
    let version = |name: &str, more: &str| {
        let check = format!("{{name: c, metric: mean, column: {name}, where: {name} > 0, maximum: 9}}");
        format!(
            "drift: {{severity: error, ignore: [{name}]}} ; quality_checks: [{check}] | name: {name}, type: int{more}"
        )
    };
    assert_eq!(judged(&version("a", ""), &version("b", ", renamed_from: a")), "column-renamed MAJOR no no");
    assert_eq!(verdict(&diff("drift: {severity: error}", &version("a", ""))), "MINOR yes yes");
}

#[test]
fn a_where_beside_an_expr_is_part_of_its_meaning() {
    let paid = "expr: x > 0, where: \"k = 'paid'\"";
    for (new, expected) in [
        ("expr: x > 0, where: \"k IN ('paid', 'sent')\"", "check-tightened MAJOR no yes"),
        ("expr: x > 0, where: \"k = 'paid' AND id > 9\"", "check-loosened MINOR yes no"),
        ("expr: x >= 0, where: \"k = 'paid'\"", "check-loosened MINOR yes no"),
        ("expr: x > 0", "check-tightened MAJOR no yes"),
        ("expr: \"k <> 'paid' OR x >= 1\"", "equivalent-rewrite PATCH yes yes"),
    ] {
        assert_eq!(judged(&checked(paid), &checked(new)), expected, "{new}");
    }
}

#[test]
fn a_reference_from_several_columns_is_a_guarantee() {
    let refers = |from: &str, to: &str| format!("references: [{{from: [{from}], to: [{to}]}}] | type: int");
    let both = refers("id, x", "u.a, u.b");
    assert_eq!(judged("| type: int", &both), "reference-added MAJOR no yes");
    assert_eq!(judged(&both, "| type: int"), "reference-removed MAJOR yes no");
    assert_eq!(judged(&both, &refers("id, x", "u.b, u.a")), "reference-changed MAJOR no no");
    assert_eq!(judged(&both, &refers("x, id", "u.b, u.a")), "equivalent-rewrite PATCH yes yes");
    assert_eq!(judged("", &both), "column-added, new-column-rule MINOR yes yes");
}

#[test]
fn drift_binds_only_where_it_is_an_error() {
    for (old, new, expected) in [
        ("severity: warning", "severity: error", "enforcement-tightened MAJOR no yes"),
        ("severity: error", "severity: warning", "enforcement-relaxed MINOR yes no"),
        ("severity: warning", "severity: warning, ignore: [x]", "warning-check-changed MINOR yes yes"),
        ("severity: error", "severity: error, ignore: [x]", "check-loosened MINOR yes no"),
        ("severity: error, ignore: [x, id]", "severity: error, ignore: [id, x]", "equivalent-rewrite PATCH yes yes"),
        ("severity: error, row_count: 30%", "severity: error, row_count: 20%", "check-tightened MAJOR no yes"),
        ("severity: error", "severity: error, row_count: 20%", "check-changed MAJOR no no"),
    ] {
        let [before, after] = [old, new].map(|keys| format!("drift: {{{keys}}} | type: int"));
        assert_eq!(judged(&before, &after), expected, "{old} to {new}");
    }
}

#[test]
fn a_quarantine_limit_is_a_tolerance() {
    for (old, new, expected) in [
        ("", "5%", "enforcement-tightened MAJOR no yes"),
        ("5%", "", "enforcement-relaxed MINOR yes no"),
        ("5%", "10%", "enforcement-relaxed MINOR yes no"),
        ("10", "5", "enforcement-tightened MAJOR no yes"),
        ("0", "5%", "enforcement-relaxed MINOR yes no"),
        ("10", "5%", "enforcement-changed MAJOR no no"),
    ] {
        let [before, after] = [old, new].map(|limit| match limit {
            "" => "on_violation: quarantine".into(),
            _ => format!("on_violation: quarantine ; quarantine_limit: {limit}"),
        });
        assert_eq!(judged(&before, &after), expected, "{old} to {new}");
    }
}
