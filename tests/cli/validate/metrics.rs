//! Named metrics, `where`, composite references and `quarantine_limit`.

use super::with_contract;
use crate::support::Sandbox;

const TRIPS: &str = "depot,km,paid\nnorth,2,true\nnorth,4,false\nsouth,9,true\nsouth,,true\n,9,\n";
const COLUMNS: [&str; 3] = ["name: depot, type: string", "name: km, type: integer", "name: paid, type: boolean"];

fn with_check(keys: &str) -> Sandbox {
    with_contract(&format!("quality_checks: [{{name: x, {keys}}}]"), &COLUMNS)
}

#[test]
fn each_metric_measures_what_its_name_says() {
    let measures = [
        ("row_count", "5"),
        ("null_count, column: km", "1"),
        ("null_share, column: km", "20%"),
        ("distinct_count, column: km", "3"),
        ("min, column: km", "2"),
        ("max, column: km", "9"),
        ("sum, column: km", "24"),
        ("mean, column: km", "6"),
        ("mean, column: paid", "0.75"),
        ("stddev, column: km", "3.55902608401"),
        ("median, column: km", "6.5"),
        ("quantile, quantile: 0.25, column: km", "3.5"),
        ("sum, column: km, where: paid", "11"),
        ("mean, column: km, where: km > 100", "null"),
    ];
    for (metric, measure) in measures {
        let run = with_check(&format!("metric: {metric}, maximum: 0")).judge("d.csv", TRIPS);
        run.exits(1).finds(&[&format!("null x null {measure}")]);
    }
    with_check("metric: mean, column: km, minimum: 6, maximum: 6").judge("d.csv", TRIPS).exits(0).ends("passed");
}

#[test]
fn each_failing_group_is_one_case_in_the_order_of_the_keys() {
    let run = with_check("metric: sum, column: km, group_by: [depot], maximum: 8").judge("d.csv", TRIPS);
    run.exits(1).finds(&["null x null depot=south: 9", "null x null depot is null: 9"]).says("sum(km) by depot");
}

#[test]
fn a_share_is_written_as_a_percentage_or_a_fraction_and_counts_nan_as_null() {
    for (bound, code) in [("50%", 0), ("0.5", 0), ("49.9%", 1), ("0.49", 1)] {
        let check = format!("quality_checks: [{{metric: null_share, column: f, maximum: {bound}}}]");
        with_contract(&check, &["name: f, type: float"])
            .judge("d.csv", "f\nNaN\n1\n")
            .exits(code)
            .says("null_share(f)");
    }
}

#[test]
fn a_metric_reaches_the_fields_of_structs() {
    let column = "name: box, type: struct, fields: [{name: size, type: string}, {name: kg, type: float}]";
    let check = "quality_checks: [{name: x, metric: max, column: box.kg, group_by: box.size, maximum: 5}]";
    let rows = "{\"box\": {\"size\": \"s\", \"kg\": 7.5}}\n{\"box\": {\"size\": \"l\", \"kg\": 5}}\n";
    with_contract(check, &[column]).judge("d.jsonl", rows).finds(&["null x null box.size=s: 7.5"]);
}

#[test]
fn a_metric_hides_classified_keys_and_numbers_but_not_counts() {
    let columns = ["name: who, type: string, classification: pii", "name: pay, type: integer, classification: pii"];
    let checks = "quality_checks: [{name: a, metric: max, column: pay, maximum: 0}, \
        {name: b, metric: row_count, group_by: [who], maximum: 0}, {name: c, metric: distinct_count, column: who, maximum: 0}]";
    let run = with_contract(checks, &columns).judge("d.csv", "who,pay\nmarisol,7341\n");
    run.finds(&["null a null [redacted]", "null b null [redacted]", "null c null 1"]).never_says("7341");
}

#[test]
fn an_expression_with_where_judges_only_those_rows() {
    let run = with_check("expr: km < 3 -- short, where: depot = 'north'").judge("d.csv", TRIPS);
    run.exits(1).finds(&[r#"null x 1 {"depot":"north","km":4}"#]);
    let guarded = with_check("expr: CAST(depot AS INTEGER) > 0, where: km = 1");
    guarded.judge("d.csv", "depot,km,paid\n7,1,true\nnorth,2,true\n").exits(0);
}

#[test]
fn mistakes_in_a_metric_are_named() {
    let mistakes = [
        ("metric: meann, column: km, maximum: 1", "did you mean `mean`?"),
        ("metric: mean, maximum: 1", "`mean` needs a column"),
        ("metric: mean, column: kms, maximum: 1", "did you mean `km`?"),
        ("metric: mean, column: depot, maximum: 1", "`depot` has type string"),
        ("metric: mean, column: km", "could never fail"),
        ("metric: mean, column: km, minimum: 2, maximum: 1", "no number meets"),
        ("metric: mean, column: km, maximum: 5%", "is not a number"),
        ("metric: mean, column: km, quantile: 0.5, maximum: 1", "takes no `quantile`"),
        ("metric: quantile, column: km, maximum: 1", "which quantile"),
        ("metric: quantile, column: km, quantile: 95, maximum: 1", "is not a share"),
        ("metric: null_share, column: km, maximum: 5", "is not a share"),
        ("metric: row_count, column: km, maximum: 1", "takes no `column`"),
        ("metric: row_count, group_by: [depot, depot], maximum: 1", "twice"),
        ("metric: row_count, where: nowhere > 1, maximum: 1", "nowhere"),
        ("metric: row_count, maximum: 1, tolerance: 1", "no failing rows"),
        ("metric: row_count, expr: km > 1", "either `expr` or `metric`"),
        ("expr: km > 1, group_by: [depot]", "belongs to a `metric`"),
        ("query: SELECT 1 FROM t, where: km > 1, maximum: 1", "in a `query`, write WHERE"),
    ];
    for (keys, message) in mistakes {
        with_check(keys).cvc(&["lint", "c.yaml"]).exits(1).says(message);
    }
}

#[test]
fn a_reference_may_span_several_columns() {
    let sandbox = with_contract("references: [{from: [depot, km], to: [routes.start, routes.length]}]", &COLUMNS);
    sandbox.write("routes.csv", "start,length\nnorth,2\nsouth,4\nsouth,9\n").write("d.csv", TRIPS);
    let run = sandbox.validate(&["d.csv", "--ref", "routes=routes.csv"]);
    run.finds(&[r#"null references('routes.(start, length)') 1 {"depot":"north","km":4}"#]);
    let unpaired = with_contract("references: [{from: [depot, km], to: [routes.start]}]", &COLUMNS);
    unpaired.cvc(&["lint", "c.yaml"]).exits(1).says("do not pair up");
}

#[test]
fn past_the_quarantine_limit_nothing_is_published() {
    for (limit, status) in
        [("40%", "quarantined"), ("39%", "failed"), ("2", "quarantined"), ("1", "failed"), ("0", "failed")]
    {
        let top = format!("on_violation: quarantine\nquarantine_limit: {limit}");
        let sandbox = with_contract(&top, &["name: km, type: integer, maximum: 5, multiple_of: 2"]);
        let run = sandbox.write("d.csv", TRIPS).validate(&[
            "d.csv",
            "--valid-out",
            "good.csv",
            "--quarantine-out",
            "bad.csv",
        ]);
        assert_eq!(run.failures().len(), 4, "rows count once, and the limit adds no case");
        assert_eq!(sandbox.path("good.csv").exists(), status == "quarantined");
        assert_eq!(run.stdout.contains("2 of 5 rows would be quarantined"), status == "failed");
        run.ends(status);
    }
}

#[test]
fn the_new_keys_survive_both_exports() {
    let top = "on_violation: quarantine\nquarantine_limit: 5%\ndrift: {severity: error, ignore: [paid], row_count: 30%}\n\
        references: [{from: [depot, km], to: [routes.start, routes.length]}]\nquality_checks:\n\
        - {name: a, metric: quantile, quantile: 0.95, column: km, minimum: 1, maximum: 8}\n\
        - {name: b, metric: null_share, column: km, group_by: [depot], where: paid, maximum: 1.5%}\n\
        - {name: c, expr: km < 3, where: depot = 'north'}";
    let sandbox = with_contract(top, &COLUMNS);
    let native = |file: &str| sandbox.cvc(&["export", file, "--to", "native"]).exits(0).stdout;
    let odcs = sandbox.cvc(&["export", "c.yaml", "--to", "odcs"]).exits(0).stdout;
    sandbox.write("odcs.yaml", &odcs).write("native.yaml", native("c.yaml")).write("d.csv", TRIPS);
    assert!(native("c.yaml").contains("where: paid"), "{}", native("c.yaml"));
    assert_eq!(native("odcs.yaml"), native("c.yaml"));
    assert_eq!(native("native.yaml"), native("c.yaml"));

    // Other tools see only the queries, which must fail as the metrics do.
    sandbox.write("c.yaml", odcs.replace("named_metric", "x-metric"));
    let run = sandbox.validate(&["d.csv"]);
    run.finds(&["null a null 9", "null b null 1", r#"null c 1 {"depot":"north","km":4}"#]);
}
