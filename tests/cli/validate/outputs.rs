//! What a run writes harms nothing: not its input, not a job's log, and not the people in its data.

use super::*;

#[cfg(unix)]
#[test]
fn an_output_never_replaces_the_file_on_standard_input() {
    let sandbox = with_contract("", &["name: a, type: integer"]);
    sandbox.write("d.csv", "a\n1\n");
    let validate = |flag: &str, output: &str| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_cvc"));
        command.current_dir(sandbox.path("")).args(["validate", "c.yaml", "-", flag, output]);
        command.stdin(std::fs::File::open(sandbox.path("d.csv")).unwrap()).output().unwrap()
    };
    for flag in ["--valid-out", "--quarantine-out", "--failures-out", "--output", "--openlineage"] {
        assert!(String::from_utf8_lossy(&validate(flag, "d.csv").stderr).contains("would replace an input"), "{flag}");
        assert_eq!(sandbox.read("d.csv"), "a\n1\n");
    }
    assert!(validate("--valid-out", "other.csv").status.success());
}

#[test]
fn no_format_lets_a_workflow_command_through() {
    let sandbox = with_contract("", &["name: '##[group]', type: integer"]);
    sandbox.write("d.csv", "x,##[group]\n1,###[error]no\n");
    let report = |format: &str| {
        let mut command = sandbox.command(&["validate", "c.yaml", "d.csv", "--format", format]);
        Run::of(command.env("GITHUB_ACTIONS", "true").env_remove("GITHUB_STEP_SUMMARY")).exits(1)
    };
    for format in ["text", "json", "junit", "github", "sarif", "markdown", "html"] {
        report(format).says("error").never_says("##[");
    }
    assert_eq!(report("json").json()["failure_cases"][0]["failure_case"], "###[error]no");
    let junit = report("junit").stdout;
    let junit = roxmltree::Document::parse(&junit).unwrap();
    assert!(junit.descendants().filter_map(|node| node.text()).any(|text| text.contains("###[error]no")));
}

#[test]
fn the_undeclared_keys_of_a_classified_struct_are_redacted() {
    let columns = [
        "name: who, type: struct, classification: pii, fields: [{name: home, type: string}]",
        "name: what, type: struct, fields: [{name: kind, type: string}]",
    ];
    let sandbox = with_contract("strict: true", &columns);
    sandbox.write(
        "d.jsonl",
        "{\"who\":{\"home\":\"x\"},\"what\":{\"kind\":\"a\",\"size\":1}}\n{\"who\":{\"home_of_kim\":1}}\n",
    );
    let run = sandbox.validate(&["d.jsonl", "--failures-out", "f.csv"]).never_says("kim");
    run.finds(&["null column_in_schema null who.[redacted]", "null column_in_schema null what.size"]);
    assert!(!sandbox.read("f.csv").contains("kim"));
    sandbox.validate(&["d.jsonl", "--show-sensitive"]).says("who.home_of_kim");

    let text = || array(arrow_array::StringArray::from(vec!["x"]));
    let who = arrow_array::StructArray::from(batch(vec![("home_of_kim", text())]));
    sandbox.judge("d.parquet", parquet(vec![("who", array(who))])).says("who.[redacted]").never_says("kim");

    let lenient = with_contract("", &columns[..1]);
    lenient.write("d.jsonl", r#"{"who":{"home":"x","kim":1}}"#);
    lenient.validate(&["d.jsonl", "--valid-out", "v.parquet"]).exits(2).says("who.[redacted]").never_says("kim");
}

#[test]
fn a_long_list_is_not_repeated_in_every_failure() {
    let members: Vec<String> = (1..=2000).map(|number| format!("é{number}")).collect();
    let sandbox = with_contract("", &[&format!("name: s, type: string, allowed_values: [{}]", members.join(", "))]);
    sandbox.write("d.csv", "s\né1000\nother\n");
    let report = sandbox.validate(&["d.csv", "--quarantine-out", "q.csv"]).exits(1).json();
    let name = report["failure_cases"][0]["check"].as_str().unwrap();
    assert!(
        name.starts_with("isin(['é1', 'é2', ") && name.contains("', …, '") && name.ends_with("'é2000'])"),
        "{name}"
    );
    assert!(report["failure_count"] == 1 && sandbox.read("q.csv").len() < 500);
}

#[test]
fn a_draft_keeps_a_workflow_command_as_an_escaped_value() {
    let sandbox = Sandbox::new();
    sandbox.write("d.csv", format!("status\n{}", "##[error]no\nok\n".repeat(12)));
    let draft = sandbox.cvc(&["infer", "d.csv"]).exits(0).says("allowed_values").never_says("##[");
    sandbox.write("c.yaml", draft.stdout).validate(&["d.csv"]).exits(0);
    sandbox.cvc(&["export", "c.yaml", "--to", "odcs"]).exits(0).never_says("##[");
}
