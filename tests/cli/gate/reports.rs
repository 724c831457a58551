//! The formats, for the commands that need no data.

use proptest::prelude::*;

use super::repository::{ID, Repository, cut, whole};
use crate::support::{Run, Sandbox, contract, seeded};

/// Text that means something to one format or another.
pub const MARKUP: &str =
    "<b>x</b> & \"q\" ]]> |a\\| `t` [l](u) *e* @all www.x.io\n::error::x%0A\r\u{1b}[2J\u{202e}\u{ffff}";

/// Holds each format to its own grammar, whatever text went in. `run` is given the format's name.
pub fn stays_text(run: impl Fn(&str) -> Run) {
    let is_plain = |text: &str| !text.contains(|c: char| (c.is_control() && c != '\n') || c == '\u{202e}');
    let reports = ["text", "junit", "github", "sarif", "markdown"].map(|format| run(format).exits(1).stdout);
    assert!(reports.iter().all(|report| is_plain(report)), "{reports:#?}");
    let [_, junit, github, sarif, markdown] = reports;

    let xml = roxmltree::Document::parse(&junit).unwrap();
    let tags = ["testsuites", "testsuite", "testcase", "failure", "skipped", "system-out"];
    assert!(xml.descendants().filter(|node| node.is_element()).all(|node| tags.contains(&node.tag_name().name())));

    let (annotations, _) = github.trim_end().rsplit_once('\n').unwrap();
    for line in annotations.lines() {
        let (command, properties) = line[2..].split_once("::").unwrap().0.split_once(' ').unwrap();
        let keys: Vec<&str> = properties.split(',').map(|pair| pair.split_once('=').unwrap().0).collect();
        assert!(
            ["error", "warning", "notice"].contains(&command) && keys == ["file", "line", "col", "title"],
            "{line}"
        );
    }

    assert!(serde_json::from_str::<serde_json::Value>(&sarif).is_ok() && !sarif.contains("]("));

    let ours = ["<code>", "</code>", "<br>", "<!---->", "<details>", "</details>", "<summary>", "</summary>"];
    let bare = ours.iter().fold(markdown.clone(), |text, tag| text.replace(tag, ""));
    assert!(!bare.contains('<') && !bare.contains("]("), "{markdown}");
    for table in markdown.split("\n\n").filter(|block| block.starts_with('|')) {
        let cells = |row: &str| row.replace("\\|", "").matches('|').count();
        assert!(table.lines().all(|row| cells(row) == cells(table.lines().next().unwrap())), "{table}");
    }
}

fn quoted(text: &str) -> String {
    format!("\"{}\"", text.chars().map(|c| format!("\\U{:08x}", u32::from(c))).collect::<String>())
}

#[test]
fn text_from_a_contract_stays_text() {
    let old = contract("1.0.0", "", &[ID, &format!("name: {}, type: string", quoted(MARKUP))]);
    let repository = Repository::with(&[("a,b.yaml", &old)]);
    repository.write("old.txt", &old).write("a,b.yaml", cut("1.0.0"));
    repository.write("typo.txt", whole("1.0.0") + &quoted(&MARKUP[..60]) + ": 1\n");
    for command in ["check", "diff old.txt a,b.yaml", "lint typo.txt"] {
        stays_text(|format| repository.run_in("", &format!("{command} --format {format}")));
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn any_text_stays_text(text in "[<>&\"'`|\\\\\\[\\]()*_:,%#@ \n\r\t\u{1b}a漢]{1,24}") {
        let sandbox = Sandbox::new();
        sandbox.write("c.yaml", whole("1.0.0") + &quoted(&format!("k{text}")) + ": 1\n");
        stays_text(|format| sandbox.cvc(&["lint", "c.yaml", "--format", format]));
    }
}

#[test]
fn every_format_points_at_the_contracts_line() {
    let repository = Repository::with(&[("c/a b.yaml", &whole("1.0.0"))]);
    repository.write("c/a b.yaml", contract("1.0.0", "", &[ID, "name: price, type: flaot"]));
    repository.check("--format github").exits(1).says("::error file=c/a b.yaml,line=6,col=25,title=invalid-value::");
    repository.check("--format junit").exits(1).says("file=\"c/a b.yaml\" line=\"6\"").says("failures=\"1\"");
    repository.check("--format markdown").exits(1).says("`c/a b.yaml:6`");
    repository.check("").exits(1).says("6 │   - {name: price, type: flaot}");
    let sarif = repository.check("--format sarif").exits(1).json();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!((&place["artifactLocation"]["uri"], &place["region"]["startLine"]), (&"c/a%20b.yaml".into(), &6.into()));
}

#[test]
fn a_refused_warning_is_a_failure_in_junit_too() {
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", whole("1.0.0").split_once('\n').unwrap().1);
    sandbox.cvc(&["lint", "c.yaml", "--format", "junit"]).exits(0).never_says("<failure");
    sandbox.cvc(&["lint", "c.yaml", "--format", "junit", "--fail-on", "warning"]).exits(1).says("<failure");
}

#[test]
fn output_writes_the_report_and_keeps_the_summary() {
    let repository = Repository::with(&[("a.yaml", &whole("1.0.0"))]);
    repository.write("a.yaml", cut("1.0.0"));
    repository.check("--output r.xml").exits(1).says("FAILED").says("r.xml").never_says("<testsuite");
    assert!(repository.read("r.xml").starts_with("<?xml"));
    repository.check("--output r.xml --format text --color always").exits(1);
    assert!(repository.read("r.xml").starts_with("FAILED"));
    repository.check("--format junit --output /dev/stdout").exits(1).says("<testsuite");
    for refused in ["--output ./a.yaml", "--output no/r.md", "--format html"] {
        repository.check(&format!("--fix {refused}")).exits(2);
    }
    assert_eq!(repository.read("a.yaml"), cut("1.0.0"));
}

#[test]
fn markdown_fits_a_comment() {
    let sandbox = Sandbox::new();
    let keys: String = (0..3000).map(|number| format!("unknown{number}: 1\n")).collect();
    sandbox.write("c.yaml", whole("1.0.0") + &keys);
    let run = sandbox.cvc(&["lint", "c.yaml", "--format", "markdown"]).exits(1).says("more, which");
    assert!(run.stdout.len() < 65_536);
}

#[test]
fn the_github_format_adds_to_the_job_summary() {
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", whole("1.0.0")).write("summary", "earlier\n");
    Run::of(sandbox.command(&["lint", "c.yaml", "--format", "github"]).env("GITHUB_STEP_SUMMARY", "summary")).exits(0);
    assert!(sandbox.read("summary").starts_with("earlier\n### ✅ PASSED"));
}

/// Asserts what GitHub's code scanning demands beyond the schema, and gives each result's file.
#[track_caller]
fn files_in_code_scanning(run: Run) -> Vec<String> {
    let sarif = run.json();
    let (rules, results) = (&sarif["runs"][0]["tool"]["driver"]["rules"], &sarif["runs"][0]["results"]);
    let file = |result: &serde_json::Value| {
        let rule = &rules[result["ruleIndex"].as_u64().unwrap() as usize];
        assert!(rule["id"] == result["ruleId"] && rule["id"].as_str().unwrap().len() <= 255, "{rule}");
        for key in ["shortDescription", "fullDescription", "help"] {
            assert!((1..=1024).contains(&rule[key]["text"].as_str().unwrap().len()), "{rule}");
        }
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap().to_owned()
    };
    results.as_array().unwrap().iter().map(file).collect()
}

#[test]
fn sarif_describes_every_rule_and_places_every_result() {
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", whole("1.0.0") + "strcit: true\n");
    let lint = sandbox.cvc(&["lint", "c.yaml", "absent.yaml", "--format", "sarif"]);
    assert_eq!(files_in_code_scanning(lint), ["c.yaml", "absent.yaml"]);
    assert!(files_in_code_scanning(sandbox.cvc(&["explain", "--format", "sarif"])).len() > 100);
}

#[cfg(feature = "data")]
#[test]
fn sarif_on_data_has_short_ids_and_places() {
    let sandbox = Sandbox::new();
    let column = format!("name: s, type: string, pattern: '{}'", "é".repeat(200));
    sandbox.write("c.yaml", contract("1.0.0", "", &[&column])).write("d.csv", "s\nx\n");
    assert_eq!(files_in_code_scanning(sandbox.cvc(&["validate", "c.yaml", "d.csv", "--format", "sarif"])), ["c.yaml"]);

    sandbox.write("old.yaml", whole("1.0.0")).write("new.yaml", cut("2.0.0")).write("d.csv", "id,price\n1,2\n");
    let migrate = sandbox.cvc(&["migrate", "old.yaml", "new.yaml", "d.csv", "--out", "o.csv", "--format", "sarif"]);
    assert_eq!(files_in_code_scanning(migrate.exits(0)), ["new.yaml"]);
}
