//! `cvc import` from a Pandera schema.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox, contract};

/// The imported contract, which must lint clean, and the run that printed it.
fn import(schema: &str) -> (Value, Run) {
    let sandbox = Sandbox::new();
    let run = sandbox.write("t.yaml", format!("schema_type: dataframe\n{schema}")).cvc(&["import", "t.yaml"]).exits(0);
    sandbox.write("c.yaml", &run.stdout).cvc(&["lint", "c.yaml", "--fail-on", "warning"]).exits(0);
    (serde_yaml::from_str(&run.stdout).unwrap(), run)
}

#[test]
fn a_column_becomes_its_native_twin() {
    let twins = [
        ("dtype: UInt8, unique: true", "type: uint8, nullable: false, unique: true"),
        ("dtype: 'double[pyarrow]', nullable: true", "type: float64, optional: false"),
        ("dtype: bool, required: false", "type: boolean, nullable: false, optional: true"),
        ("dtype: 'datetime64[ns, Europe/Oslo]'", "type: timestamp, nullable: false, timezone: Europe/Oslo"),
        ("dtype: 'Decimal(precision=9, scale=2)'", "type: 'decimal(9,2)', nullable: false"),
        ("dtype: 'List(Int32)'", "type: list, nullable: false, items: {type: int32}"),
        ("dtype: 'timedelta64[ns]', less_than: 60000000000", "type: duration, nullable: false, exclusive_maximum: 1m"),
        ("dtype: str, str_matches: 'a|b'", "type: string, nullable: false, pattern: '^(?:a|b)'"),
        ("dtype: object, str_contains: '(?P<n>a{,2})'", "type: string, nullable: false, pattern: '(?<n>a{0,2})'"),
        ("dtype: str, str_endswith: .no", r"type: string, nullable: false, pattern: '\.no$'"),
        ("dtype: str, str_length: 2", "type: string, nullable: false, min_length: 2, max_length: 2"),
        (
            "dtype: int64, in_range: {min_value: 1, max_value: 5, include_max: false}, not_equal_to: 3",
            "type: int64, nullable: false, minimum: 1, exclusive_maximum: 5, forbidden_values: [3]",
        ),
        (
            "dtype: float64, nullable: true, required: false, greater_than: {min_value: 0, raise_warning: true}",
            "type: float64, exclusive_minimum: 0, severity: warning",
        ),
    ];
    for (column, native) in twins {
        let (contract, run) = import(&format!("columns: {{x: {{{column}}}}}"));
        let expected: Value = serde_yaml::from_str(&format!("{{name: x, {native}}}")).unwrap();
        assert_eq!((&contract["schema"][0], run.stderr.as_str()), (&expected, ""), "{column}");
    }
}

#[test]
fn every_layout_of_checks_and_columns_reads_alike() {
    let layouts = [
        "columns: {x: {dtype: str, checks: {isin: [a]}}}",
        "columns: {x: {dtype: str, checks: [{value: [a], options: {check_name: isin}}]}}",
        "columns: [{name: x, dtype: str, checks: [{allowed_values: [a], options: {check_name: isin}}]}]",
        "columns: {x: {dtype: str}}\nchecks: {isin: [a]}",
        "index: [{name: x, dtype: str, isin: [a]}]",
    ];
    for layout in layouts {
        let expected = json!([{"name": "x", "type": "string", "nullable": false, "allowed_values": ["a"]}]);
        assert_eq!(import(layout).0["schema"], expected, "{layout}");
    }
}

#[test]
fn what_has_no_counterpart_is_named_twice() {
    let (contract, run) = import(
        "strict: true\ncoerce: true\nindex: [{dtype: int64}]\ncolumns:
          a: {dtype: int64, is_prime: {}, default: 2, unique_values_eq: [2, 3]}
          b: {dtype: complex128}
          'n_.*': {dtype: int64, regex: true}",
    );
    for named in ["is_prime", "filling nulls", "unique_values_eq", "complex128", "n_.*", "`strict`", "coerce", "index"]
    {
        let has_comment = run.stdout.lines().any(|line| line.trim_start().starts_with("# Not") && line.contains(named));
        assert!(has_comment && run.stderr.contains(named), "{named}: {run:?}");
    }
    assert_eq!(contract["strict"], Value::Null);
}

#[test]
fn an_export_comes_back_as_its_source() {
    let source = contract(
        "1.0.0",
        "description: Readings\nstrict: true\nordered: true\nunique: [[id, day]]",
        &[
            "name: id, type: int32, nullable: false, unique: true, minimum: 1, forbidden_values: [13]",
            "name: day, type: date, nullable: false, exclusive_maximum: 2030-01-01",
            "name: mail, type: string, format: email, optional: false, description: Who to ask",
            "name: code, type: string, pattern: 'B[0-9]', max_length: 4, severity: warning",
            "name: price, type: 'decimal(9,2)', minimum: 0",
            "name: seen, type: timestamp, minimum: '2026-01-01T00:00:00Z'",
            "name: wait, type: duration, maximum: 90m",
        ],
    );
    let sandbox = Sandbox::new();
    let export = sandbox.write("c.yaml", source).cvc(&["export", "c.yaml", "--to", "pandera"]).exits(0);
    assert_eq!(export.stderr, "");
    sandbox.write("back.yaml", sandbox.write("p.yaml", export.stdout).cvc(&["import", "p.yaml"]).exits(0).stdout);
    let changes = &sandbox.cvc(&["diff", "c.yaml", "back.yaml", "--format", "json"]).json()["changes"];
    assert!(changes.as_array().unwrap().iter().all(|change| change["rule"] == "equivalent-rewrite"), "{changes}");
}

#[test]
fn the_export_names_the_meaning_that_does_not_come_back() {
    let source = contract("1.0.0", "owner: sales\nsemantics: {grain: a sale}", &["name: x, type: int64, unit: kg"]);
    let export = Sandbox::new().write("c.yaml", source).cvc(&["export", "c.yaml", "--to", "pandera"]).exits(0);
    export.says("the contract's owner, grain").says("`x`: its unit");
}

#[test]
fn the_export_lets_nulls_repeat() {
    let source = contract("1.0.0", "unique: [[x, y]]", &["name: x, type: int64, unique: true", "name: y, type: int64"]);
    let export = Sandbox::new().write("c.yaml", source).cvc(&["export", "c.yaml", "--to", "pandera"]).exits(0);
    let schema: Value = serde_yaml::from_str(&export.stdout).unwrap();
    assert_eq!((&schema["unique"], &schema["columns"]["x"]["unique"]), (&Value::Null, &false.into()));
    export.says("`x`: field_uniqueness").says("multiple_fields_uniqueness");
}
