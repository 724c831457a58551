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
