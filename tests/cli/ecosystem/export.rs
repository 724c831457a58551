//! `cvc export`. The real tools load the results in .ci/ecosystem.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::{assert_equivalent, own};
use crate::support::{Run, Sandbox, contract, seeded};

fn export(contract: &str, target: &str) -> Run {
    Sandbox::new().write("c.yaml", contract).cvc(&["export", "c.yaml", "--to", target]).exits(0)
}

fn every_key() -> String {
    std::fs::read_to_string(own("every-key.yaml")).unwrap()
}

fn parsed(run: Run) -> Value {
    serde_yaml::from_str(&run.stdout).unwrap()
}

#[track_caller]
fn assert_round_trip(native: &str) {
    let odcs = export(native, "odcs").stdout;
    assert_equivalent(native, &odcs);
    assert_equivalent(native, &export(&odcs, "native").stdout);
}

#[test]
fn every_native_key_survives_odcs() {
    assert_round_trip(&every_key());
    export(&every_key(), "odcs").says("not expressed:").says("on_violation").says("123456789012345678901234567890.25");
}

#[test]
fn every_odcs_section_survives_odcs() {
    let shop = std::fs::read_to_string(own("shop.odcs.yaml")).unwrap();
    assert_equivalent(&shop, &export(&shop, "odcs").stdout);
    let rare = [
        "name: a, logicalType: integer, physicalType: hugeint, logicalTypeOptions: {format: u128}",
        "name: b, logicalType: vector, logicalTypeOptions: {dimensions: 3, normalized: true}",
        "name: c, logicalType: object, physicalType: json",
    ];
    let rare = super::document(&rare, "", "");
    assert_equivalent(&rare, &export(&rare, "odcs").stdout);
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_text_survives_the_round_trip(
        texts in prop::collection::btree_set(
            prop_oneof![
                "[a-c#:'\"{}\\[\\],&*!|>%@`\\\\ \t\n\u{1b}\u{85}\u{2028}é😀.-]{1,6}",
                prop::sample::select(&["NO", "~", "null", "007", "1e3", "1_0", "12:30", "2026-01-01", "<<", "="][..]).prop_map(String::from),
            ],
            4,
        )
    ) {
        let texts = Vec::from_iter(texts);
        let native = json!({
            "contract_version": "1.0.0", "dataset": "t", "description": texts[0], "x-note": {&texts[1]: texts[2]},
            "schema": [{"name": texts[3], "type": "string", "allowed_values": texts, "default": texts[0], "unit": texts[1]}],
            "semantics": {"primary_key": [texts[3]], "grain": texts[2]},
        });
        assert_round_trip(&native.to_string());
    }
}

#[test]
fn each_target_gives_the_same_bytes_on_every_run() {
    for target in ["odcs", "native", "pandera", "dbt", "markdown", "openlineage", "sql", "ddl"] {
        let first = export(&every_key(), target).stdout;
        assert!(first.contains("left_at"), "{target}");
        assert_eq!(first, export(&every_key(), target).stdout, "{target}");
    }
}

#[test]
fn a_one_table_target_takes_table_and_uses_physical_names() {
    let (sandbox, shop) = (Sandbox::new(), own("shop.odcs.yaml"));
    for target in ["native", "pandera", "dbt", "openlineage"] {
        sandbox.cvc(&["export", &shop, "--to", target]).exits(2).says("--table").says("buyers, orders");
        let run = sandbox.cvc(&["export", &shop, "--to", target, "--table", "orders"]).exits(0);
        assert!(run.stdout.contains("order_rows") && run.stdout.contains("placed_at"), "{}", run.stdout);
        assert!(target == "openlineage" || run.stderr.contains("drift"), "{}", run.stderr);
    }
    sandbox.cvc(&["export", &shop, "--to", "dbt", "--table", "order"]).exits(2).says("did you mean `orders`?");
    sandbox.cvc(&["export", &shop, "--to", "odcs", "--relation", "a.b"]).exits(2).says("only for sql and ddl");
}

#[test]
fn pandera_anchors_only_what_the_contract_anchors() {
    for (pattern, check) in [("^a", "str_matches"), ("a$", "str_contains"), ("^a|b", "str_contains")] {
        let schema = parsed(export(
            &contract("1.0.0", "", &[&format!("name: x, type: string, pattern: '{pattern}'")]),
            "pandera",
        ));
        assert_eq!(schema["columns"]["x"]["checks"], json!([{"pattern": pattern, "options": {"check_name": check}}]));
    }
    export(&every_key(), "pandera").says("not expressed: `fee`: multiple_of(0.05)").says("the check `freshness`");
}

#[test]
fn dbt_has_an_enforced_contract_tests_and_meta() {
    let column = "name: x, type: int32, nullable: false, enum: [1, 2], added_in: 1.1.0, default: 1";
    let model = &parsed(export(&contract("1.1.0", "", &[column]), "dbt"))["models"][0];
    assert_eq!(model["config"]["contract"], json!({"enforced": true}));
    let tests = json!(["not_null", {"accepted_values": {"arguments": {"values": [1, 2], "quote": false}}}]);
    assert_eq!(model["columns"][0]["data_tests"], tests);
    assert_eq!(model["columns"][0]["config"]["meta"]["contract"], json!({"added_in": "1.1.0", "default": 1}));
}

#[test]
fn markdown_keeps_text_as_text_and_whole() {
    let description = format!("<script>a|b</script> {} end", "word ".repeat(300));
    let page =
        export(&contract("1.0.0", "", &[&format!("name: x, type: string, description: '{description}'")]), "markdown");
    page.says("# t 1.0.0").says("word end").never_says("<script>").never_says("a|b");
}

#[test]
fn openlineage_names_the_version_and_the_owners() {
    let facets = &export(&every_key(), "openlineage").json()["dataset"]["facets"];
    assert_eq!(facets["version"]["datasetVersion"], "2.1.0");
    assert_eq!(facets["ownership"]["owners"][0]["name"], "team:dispatch");
    assert_eq!(facets["schema"]["fields"][2]["type"], "decimal(38,2)");
}

#[test]
fn each_target_keeps_or_names_what_it_is_given() {
    let sandbox = Sandbox::new();
    let columns = [
        "name: n, logicalType: number",
        r"name: a, logicalType: string, logicalTypeOptions: {pattern: '^(?<first>a)\z'}",
        r"name: b, logicalType: string, logicalTypeOptions: {pattern: '^\p{Lu}+$'}",
        "name: c, quality: [{metric: invalidValues, arguments: {validValues: [open, shut]}, mustBeLessThan: 5}]",
    ];
    sandbox.write("c.yaml", super::document(&columns, "", ""));
    let export = |target| sandbox.cvc(&["export", "c.yaml", "--to", target]).exits(0);
    export("pandera").says("(?P<first>a)").says("`b`: str_matches").never_says(r"pattern: ^\p");
    export("markdown").says("Valid values").says("shut");
    export("dbt").says("`n` may be any number");
}
