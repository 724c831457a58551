//! dbt's properties files and manifests.

use serde_json::json;

use super::support::{Imported, import, run};

/// The model `t`, with `keys` and a column for each of `columns`, which is the inside of a flow map.
fn model(keys: &str, columns: &[&str]) -> Imported {
    let columns: String = columns.iter().map(|column| format!("      - {{{column}}}\n")).collect();
    import("schema.yml", &format!("version: 2\nmodels:\n  - name: t\n    {keys}\n    columns:\n{columns}"), &[])
}

#[test]
fn a_test_that_a_key_can_state_becomes_that_key() {
    let cases = [
        ("[not_null, unique]", "type: any, nullable: false, unique: true"),
        ("[accepted_values: {values: [a, NO]}]", "type: any, allowed_values: [a, 'NO']"),
        ("[accepted_values: {arguments: {values: [1, 2], quote: false}}]", "type: number, allowed_values: [1, 2]"),
        (r#"[relationships: {to: "ref('shop', 'u', v=2)", field: id}]"#, "type: any, references: u.id"),
        ("[not_null: {config: {severity: warn}}]", "type: any, nullable: false, severity: warning"),
        ("[not_null: {config: {error_if: '>=5'}}]", "type: any, nullable: false, tolerance: '4'"),
        ("[not_null: {config: {enabled: false}}]", "type: any"),
        ("[dbt_utils.accepted_range: {min_value: 0, inclusive: false}]", "type: number, exclusive_minimum: 0"),
        ("[dbt_expectations.expect_column_values_to_be_of_type: {column_type: date}]", "type: date"),
        ("[dbt_expectations.expect_column_to_exist]", "type: any, optional: false"),
        ("[dbt_utils.not_accepted_values: {values: [x]}]", "type: any, forbidden_values: [x]"),
        ("[dbt_expectations.expect_column_values_to_be_between: {max_value: 9}]", "type: number, maximum: 9"),
        ("[dbt_expectations.expect_column_values_to_match_regex: {regex: ^a}]", "type: string, pattern: ^a"),
        (
            "[dbt_expectations.expect_column_value_lengths_to_equal: {value: 2}]",
            "type: string, min_length: 2, max_length: 2",
        ),
    ];
    for (tests, keys) in cases {
        model("", &[&format!("name: x, data_tests: {tests}")]).has_column("x", keys).leaves_out_nothing();
    }
}

#[test]
fn a_filter_or_another_severity_makes_a_check() {
    let tests =
        "[not_null: {severity: warn}, unique, dbt_utils.expression_is_true: {expression: '> low', where: low > 0}]";
    let checks = "[{name: x_expression_is_true, expr: x > low, where: low > 0}, \
        {name: x_not_null, expr: x IS NOT NULL, severity: warning}]";
    model("", &[&format!("name: x, data_type: int, tests: {tests}")])
        .has_column("x", "type: int32, unique: true")
        .has_column("low", "type: any")
        .has("quality_checks", checks);
}

#[test]
fn a_models_tests_become_keys_service_levels_and_queries() {
    let tests = "tests: [dbt_utils.unique_combination_of_columns: {combination_of_columns: [a, b]}, \
        dbt_utils.recency: {datepart: hour, field: at, interval: 6}, \
        dbt_expectations.expect_table_row_count_to_be_between: {min_value: 1}]";
    let mean = "dbt_expectations.expect_column_mean_to_be_between: {max_value: 5}";
    model(tests, &["name: a, tests: [not_null]", &format!("name: b, data_type: int, tests: [not_null, {mean}]")])
        .has("unique", "[[a, b]]")
        .has("sla", "{freshness: 6h, freshness_column: at, row_count: {min: 1}}")
        .has("quality_checks", "[{name: b_mean_to_be_between, query: SELECT avg(b) FROM t, maximum: 5}]");
}

#[test]
fn no_template_is_run_and_no_test_is_guessed_at() {
    let columns = [
        r#"name: a, description: "{{ doc('a') }}", tests: [accepted_values: {values: "{{ var('all') }}"}, is_even]"#,
        "name: b, tests: [dbt_utils.at_least_one: {group_by_columns: [a]}, other_package.not_null]",
    ];
    model("access: public", &columns)
        .has_column("a", "type: any")
        .has_column("b", "type: any")
        .has("quality_checks", "null")
        .leaves_out("doc('a')")
        .leaves_out("`accepted_values`: it is a template")
        .leaves_out("is_even")
        .leaves_out("group_by_columns")
        .leaves_out("other_package.not_null")
        .leaves_out("`access`");
}

#[test]
fn an_enforced_contract_its_constraints_and_its_meta_are_kept() {
    let keys = "config: {contract: {enforced: true}, meta: {contract: {version: 2.1.0, grain: one sale, colour: red}}}";
    let columns = [
        "name: id, data_type: bigint, constraints: [type: primary_key, {type: check, expression: id > 0}]",
        "name: fee, data_type: 'numeric(9,2)', description: Net, meta: {contract: {unit: EUR}}",
        "name: buyer, data_type: int, constraints: [{type: foreign_key, expression: shop.buyers (id)}]",
    ];
    model(keys, &columns)
        .has("contract_version", "2.1.0")
        .has("strict", "true")
        .has("semantics", "{grain: one sale, primary_key: [id]}")
        .has_column("id", "type: int64, nullable: false, exclusive_minimum: 0")
        .has_column("fee", "type: 'decimal(9,2)', optional: false, unit: EUR, description: Net")
        .has_column("buyer", "type: int32, optional: false, references: buyers.id")
        .leaves_out("colour");
}

#[test]
fn a_warning_does_not_soften_a_columns_other_rules() {
    let columns = [
        "name: a, data_type: int, tests: [not_null: {severity: warn, warn_if: '>3', description: Usually there}]",
        r#"name: b, tests: [not_null, relationships: {to: "ref('u')", field: id, severity: warn}]"#,
    ];
    let imported = model("config: {contract: {enforced: true}}", &columns);
    imported.has_column("a", "type: int32, optional: false").has_column("b", "type: any, nullable: false");
    let checks = &imported.leaves_out("warn_if").contract["quality_checks"];
    assert_eq!((&checks[0]["severity"], &checks[0]["description"]), (&json!("warning"), &json!("Usually there")));
    assert!(checks[1]["query"].as_str().unwrap().contains("b NOT IN (SELECT id FROM u"));
}

#[test]
fn each_version_is_a_contract_and_the_latest_is_printed() {
    let file = "models:\n  - name: t\n    latest_version: 2\n    columns: [name: a, name: b]\n    versions:\n      \
        - v: 1\n      - {v: 2, columns: [{include: all, exclude: [b]}, name: c]}\n      - v: 3\n";
    let latest = import("s.yml", file, &[]);
    latest.has("contract_version", "2.0.0").has("schema", "[{name: a, type: any}, {name: c, type: any}]");
    latest.leaves_out("--table t_v1");
    import("s.yml", file, &["--table", "t_v1"]).has("contract_version", "1.0.0").has_column("b", "type: any");
}

#[test]
fn a_source_has_its_freshness_and_a_table_without_columns_is_named() {
    let file = "sources:\n  - name: raw\n    loaded_at_field: at\n    freshness: {error_after: {count: 2, period: day}}\n    \
        tables:\n      - {name: t, columns: [name: id]}\n      - {name: bare, freshness: null}\n";
    run("s.yml", file, &[]).exits(0).says("bare: the file does not list its columns");
    import("s.yml", file, &["--table", "t"])
        .has("namespace", "raw")
        .has("sla", "{freshness: 2d, freshness_column: at}");
    run("s.yml", file, &["--table", "bare"]).exits(2).says("no columns");
}

#[test]
fn a_manifest_gives_its_tests_to_their_models() {
    let manifest = json!({
        "metadata": {"dbt_version": "1.9.0", "adapter_type": "duckdb"},
        "nodes": {
            "model.p.t": {"resource_type": "model", "name": "t", "description": "SMILE",
                "columns": {"x": {"name": "x", "data_type": "float"}}},
            "test.p.a": {"resource_type": "test", "name": "not_null_t_x", "attached_node": "model.p.t",
                "config": {"severity": "WARN"}, "test_metadata": {"name": "not_null", "kwargs": {"column_name": "x"}}},
            "test.p.b": {"resource_type": "test", "name": "totals_agree", "depends_on": {"nodes": ["model.p.t"]}},
        },
    });
    import("manifest.json", &manifest.to_string().replace("SMILE", r"\ud83d\ude00"), &[])
        .has("description", "😀")
        .has_column("x", "type: float32, nullable: false, severity: warning")
        .leaves_out("totals_agree");
}
