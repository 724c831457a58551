//! Shared definitions: `$ref`.

use super::repository::{ID, Repository};
use crate::support::{Sandbox, contract};

const COMMON: &str = "definitions:\n  code: {type: string, nullable: false, max_length: 3}\n  \
    currency: {$ref: '#/definitions/code', enum: [EUR, USD]}\n";
const CURRENCY: &str = "name: currency, $ref: '../shared/common.yaml#/definitions/currency'";

fn user(name: &str, version: &str) -> String {
    contract(version, "", &[ID, CURRENCY]).replace("dataset: t", &format!("dataset: {name}"))
}

fn two_users() -> Repository {
    Repository::with(&[
        ("shared/common.yaml", COMMON),
        ("a/a.yaml", &user("a", "1.0.0")),
        ("b/b.yaml", &user("b", "1.0.0")),
    ])
}

#[test]
fn a_reference_means_what_it_would_if_written_out() {
    let sandbox = Sandbox::new();
    let money =
        "definitions:\n  money: {type: struct, fields: [{name: unit, $ref: '../common.yaml#/definitions/code'}]}";
    sandbox.write("shared/common.yaml", COMMON).write("shared/more/money.yaml", money);
    let code = "type: string, nullable: false, max_length: 3";
    for (shared, written) in [
        (CURRENCY.to_owned(), format!("name: currency, {code}, enum: [EUR, USD]")),
        (
            format!("{CURRENCY}, required: false, allowed_values: [NOK]"),
            "name: currency, type: string, max_length: 3, enum: [NOK]".into(),
        ),
        (
            "name: x, type: list, items: {$ref: '../shared/more/money.yaml#/definitions/money'}".into(),
            format!("name: x, type: list, items: {{type: struct, fields: [{{name: unit, {code}}}]}}"),
        ),
        ("name: x, $ref: '#/definitions/own'".into(), "name: x, type: date".into()),
    ] {
        sandbox.write("c/shared.yaml", contract("1.0.0", "definitions: {own: {type: date}}", &[&shared]));
        sandbox.write("c/written.yaml", contract("1.0.0", "", &[&written]));
        let report = sandbox.cvc(&["diff", "c/written.yaml", "c/shared.yaml", "--format", "json"]).exits(0).json();
        assert_eq!(report["changes"][0]["rule"], "equivalent-rewrite", "{shared}");
    }
}

#[test]
fn a_wrong_reference_is_an_error_at_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write("common.yaml", format!("{COMMON}  here: {{$ref: 'other.yaml#/there'}}\n  typo: {{type: strnig}}\n"));
    sandbox.write("other.yaml", "there: {$ref: './common.yaml#/definitions/here'}").write("broken.yaml", "a: 1\nb: [");
    for (reference, says) in [
        ("common.yaml#/definitions/curency", "did you mean `currency`?"),
        ("common.yaml#/definitions/here", "form a circle"),
        ("#/schema/1", "form a circle"),
        ("common.yaml#/definitions/typo", "unknown type `strnig`"),
        ("common.yaml#/definitions/code/type", "is no column"),
        ("common.yaml", "names no definition"),
        ("missing.yaml#/a", "missing.yaml: no such file"),
        ("broken.yaml#/a", "not valid YAML"),
        ("https://example.com/c.yaml#/a", "only local files"),
        ("/c.yaml#/a", "only local files"),
    ] {
        sandbox.write("c.yaml", contract("1.0.0", "", &[ID, &format!("name: x, $ref: '{reference}'")]));
        let report = sandbox.cvc(&["lint", "c.yaml", "--format", "json"]).exits(1).says(says).json();
        assert_eq!((report["findings"].as_array().unwrap().len(), &report["findings"][0]["line"]), (1, &6.into()));
    }
}

#[test]
fn definitions_that_multiply_are_refused() {
    let level = |n: u32| {
        let field = |name| format!("{{name: {name}, $ref: '#/definitions/d{}'}}", n + 1);
        format!("  d{n}: {{type: struct, fields: [{}, {}, {}]}}\n", field("a"), field("b"), field("c"))
    };
    let definitions = format!("definitions:\n{}  d25: {{type: date}}", (0..25).map(level).collect::<String>());
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", contract("1.0.0", &definitions, &["name: x, $ref: '#/definitions/d0'"]));
    sandbox.cvc(&["lint", "c.yaml"]).exits(2).says("past the limit");
}

#[test]
fn a_changed_definition_is_judged_in_each_contract_that_uses_it() {
    let repository = two_users();
    repository.write("shared/common.yaml", format!("{COMMON}  unused: {{type: date}}\n"));
    repository.check("--fail-on warning").exits(0);
    repository.write("shared/common.yaml", COMMON.replace(", USD", ""));
    repository.check("shared/common.yaml").exits(1).says("2 failed").says("changed through `shared/common.yaml`");
    repository.run_in("b", "check --fix").exits(0);
    assert_eq!(repository.read("a/a.yaml"), user("a", "2.0.0"));
    repository.git("rm -qf shared/common.yaml").check("").exits(1).says("invalid-ref");
}

#[test]
fn definitions_come_from_the_same_commit_or_index_as_the_contract() {
    let repository = two_users();
    repository.write("cvc.toml", "exclude = ['shared']").write("shared/common.yaml", COMMON.replace(", USD", ""));
    repository.check("--staged").exits(0);
    repository.run_in("a", "diff HEAD:a.yaml a.yaml").exits(1).says("enum-narrowed");
    repository.run_in("", "diff HEAD:a/a.yaml :a/a.yaml").exits(0);
    repository.git("add -A").write("shared/common.yaml", COMMON);
    repository.check("--staged").exits(1);
    repository.git("commit -qm narrow").check("--base HEAD~1 --head HEAD").exits(1).says("enum-narrowed");
    repository.check("--base HEAD~1").exits(0);
}

#[test]
fn the_gate_reads_nothing_outside_the_repository() {
    let repository = Repository::new();
    repository.write("shared/common.yaml", COMMON).write("inner/a.yaml", user("a", "1.0.0"));
    repository.git("init -q inner").run_in("inner", "check").exits(1).says("outside the repository");
}
