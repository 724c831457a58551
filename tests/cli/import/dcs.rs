//! `cvc import` from the Data Contract Specification.

use serde_json::{Value, json};

use crate::support::{Run, Sandbox};

const SHOP: &str = include_str!("sources/shop.datacontract.yaml");

/// A document with one model `t`. `fields` is the inside of a flow map.
fn document(fields: &str, rest: &str) -> String {
    format!("dataContractSpecification: 1.1.0\nid: t\nmodels:\n  t:\n    fields: {{{fields}}}\n{rest}\n")
}

/// The imported contract, which must lint clean, and the run that printed it.
fn import(sandbox: &Sandbox, source: &str, more: &[&str]) -> (Value, Run) {
    let run = sandbox.write("dc.yaml", source).cvc(&[&["import", "dc.yaml"], more].concat()).exits(0);
    sandbox.write("c.yaml", &run.stdout).cvc(&["lint", "c.yaml", "--fail-on", "warning"]).exits(0);
    (serde_yaml::from_str(&run.stdout).unwrap(), run)
}

#[test]
fn a_field_becomes_its_native_twin() {
    let twins = [
        ("type: long, required: true, unique: true", "type: int64, nullable: false, unique: true"),
        ("type: decimal, precision: 7, scale: 2, exclusiveMinimum: 0", "type: 'decimal(7,2)', exclusive_minimum: 0"),
        ("type: number, maximum: 9.5", "type: number, maximum: 9.5"),
        ("type: text, enum: [NO, '007'], maxLength: 3", "type: string, allowed_values: ['NO', '007'], max_length: 3"),
        ("type: varchar, format: email, pii: true", "type: string, format: email, classification: pii"),
        ("type: date, format: dd.MM.yyyy", "type: date, format: '%d.%m.%Y'"),
        ("type: timestamp_tz, format: date-time, example: soon", "type: timestamptz, examples: [soon]"),
        ("type: bytes, description: ' Raw '", "type: binary, description: Raw"),
        ("type: variant", "type: any"),
        ("type: array, items: {type: int}, references: u.id", "type: list, items: {type: int64, references: u.id}"),
        ("type: record, fields: {a: {type: time}}", "type: struct, fields: [{name: a, type: time}]"),
        ("type: map, values: {type: double}", "type: map, items: {type: float64}"),
        ("type: int, quality: [{type: library, metric: nullValues, mustBe: 0}]", "type: int64, nullable: false"),
        (
            "type: int, config: {postgresType: smallint}",
            "type: int16, x-odcs: {customProperties: [{property: postgresType, value: smallint}]}",
        ),
    ];
    for (field, native) in twins {
        let (contract, run) = import(&Sandbox::new(), &document(&format!("x: {{{field}}}"), ""), &[]);
        let expected: Value = serde_yaml::from_str(&format!("{{name: x, {native}}}")).unwrap();
        assert_eq!((&contract["schema"][0], run.stderr.as_str()), (&expected, ""), "{field}");
    }
}

#[test]
fn what_has_no_counterpart_is_named_twice() {
    let losses = [
        ("type: string, format: iban", "format: iban"),
        ("type: string, pattern: '(?!a)b'", "look-around"),
        ("type: int, minLength: 2", "min_length: 2"),
        ("type: string, precision: 4", "precision"),
        ("type: string, nullable: false", "nullable: false"),
        ("type: string, required: maybe", "maybe"),
        ("type: postcode", "postcode"),
        ("$ref: 'https://example.com/x.yaml'", "no remote reference"),
        ("$ref: '#/definitions/gone'", "#/definitions/gone"),
        ("type: int, quality: [{type: sql, query: 'SELECT FROM (', mustBe: 0}]", "SELECT FROM ("),
        ("type: int, quality: [{type: sql, query: SELECT 1}]", "no operator"),
        ("type: int, quality: [{type: custom, engine: soda, implementation: x}]", "soda"),
    ];
    for (field, named) in losses {
        let (_, run) = import(&Sandbox::new(), &document(&format!("x: {{{field}}}"), ""), &[]);
        let has_comment = run.stdout.lines().any(|line| line.trim_start().starts_with("# Not") && line.contains(named));
        assert!(has_comment && run.stderr.contains(named), "{field}: {run:?}");
    }
    let older = document("x: {type: int}", "quality: {type: SodaCL, specification: x}\nexamples: [{type: csv}]");
    import(&Sandbox::new(), &older.replace("1.1.0", "0.9.3"), &[])
        .1
        .says("section `quality`")
        .says("section `examples`");
}

#[test]
fn definitions_come_from_the_document_and_from_local_files() {
    let sandbox = Sandbox::new();
    sandbox.write("terms/all.yaml", "code: {$ref: '#/short', minLength: 2}\nshort: {type: string, maxLength: 4}");
    let fields = "a: {$ref: '#/definitions/size', maximum: 5}, b: {$ref: 'terms/all.yaml#/code'}, \
        c: {$ref: '#/definitions/tree'}";
    let definitions = "definitions:\n  size: {type: int, minimum: 1, maximum: 9}\n  \
        tree: {type: object, fields: {left: {$ref: '#/definitions/tree'}}}";
    let (contract, run) = import(&sandbox, &document(fields, definitions), &[]);
    assert_eq!(
        contract["schema"],
        json!([
            {"name": "a", "type": "int64", "minimum": 1, "maximum": 5},
            {"name": "b", "type": "string", "min_length": 2, "max_length": 4},
            {"name": "c", "type": "struct", "fields": [{"name": "left", "type": "struct"}]},
        ])
    );
    run.says("cut where it repeats");
}

#[test]
fn a_whole_document_keeps_its_keys_rules_and_service_levels() {
    let sandbox = Sandbox::new();
    let (orders, _) = import(&sandbox, SHOP, &["--table", "orders"]);
    assert_eq!(orders["contract_version"], "2.1.0");
    assert_eq!(orders["owner"], json!({"team": "checkout", "email": "checkout@example.com"}));
    assert_eq!(orders["semantics"]["primary_key"], json!(["order_id"]));
    assert_eq!(
        (&orders["sla"]["freshness"], &orders["sla"]["freshness_column"]),
        (&"1d 1h".into(), &"placed_at".into())
    );
    assert_eq!(orders["quality_checks"][0]["name"], "the_mean_total_is_under_500");
    assert_eq!(orders["quality_checks"][1]["expr"], "loaded_at <= placed_at + INTERVAL '2 hours'");

    let unfinished = SHOP.replace("status: active", "status: in development");
    assert_eq!(import(&sandbox, &unfinished, &["--table", "lines"]).0["status"], "draft");

    let (odcs, run) = import(&sandbox, SHOP, &["--to", "odcs"]);
    assert_eq!((&odcs["id"], &odcs["name"]), (&"urn:shop:orders".into(), &"Shop orders".into()));
    assert_eq!(odcs["servers"][0]["path"], "{model}.csv");
    assert_eq!(odcs["description"]["usage"], "Reporting only.");
    assert_eq!(odcs["schema"][1]["properties"][1]["primaryKeyPosition"], 2);
    run.says("P3Y").never_says("not imported");
}

#[test]
fn other_commands_and_other_versions_get_one_clear_error() {
    let sandbox = Sandbox::new();
    let report = sandbox.write("dc.yaml", SHOP).cvc(&["lint", "dc.yaml", "--format", "json"]).exits(1).json();
    assert_eq!(report["findings"].as_array().unwrap().len(), 1);
    assert!(report["findings"][0]["help"].as_str().unwrap().contains("cvc import dc.yaml --from dcs"));
    sandbox.write("dc.yaml", SHOP.replace("1.2.0", "2.0.0")).cvc(&["import", "dc.yaml"]).exits(2).says("dc.yaml:1");
}
