//! Whole reports in every format, so that any change to what users read shows in review.

use crate::gate::repository::Repository;
use crate::support::Sandbox;

const FORMATS: [&str; 6] = ["text", "json", "junit", "github", "sarif", "markdown"];

/// With [`DATA`], it has a check of every status, and a classified value to hide.
const CONTRACT: &str = "\
contract_version: 1.4.0
dataset: loans
schema:
  - {name: loan_id, type: integer, nullable: false, unique: true}
  - {name: branch, type: string, references: branches.code}
  - {name: reader, type: string, format: email, classification: pii}
  - {name: days, type: integer, minimum: 1, maximum: 60}
  - {name: shelf, type: string, allowed_values: [adult, child], severity: warning}
quality_checks:
  - Fines agree with the till.
sla:
  row_count: {min: 10}
";

const DATA: &str = "\
loan_id,branch,reader,days,shelf
1,north,a@example.com,14,adult
2,north,nobody,0,child
2,south,b@example.com,<two> & more,media
4,south,c@example.com,21
";

fn next_version() -> String {
    let edits = [("1.4.0", "1.5.0"), ("maximum: 60", "maximum: 30"), ("[adult, child]", "[adult, child, media]")];
    edits.iter().fold(CONTRACT.to_owned(), |text, (old, new)| text.replace(old, new))
}

#[track_caller]
fn snapshot(name: &str, report: &str) {
    let report = report.replace(env!("CARGO_PKG_VERSION"), "[version]");
    insta::with_settings!({prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(name.to_owned(), report);
    });
}

/// Runs a command that fails in each format. `{command}.{format}` names the snapshot.
fn snapshot_each_format(repository: &Repository, command: &str) {
    let name = command.split(' ').next().unwrap();
    for format in FORMATS {
        let run = repository.run_in("", &format!("{command} --format {format}")).exits(1);
        snapshot(&format!("{name}.{format}"), &run.stdout);
    }
}

#[test]
fn validate() {
    snapshot_each_format(&Repository::with(&[("c.yaml", CONTRACT), ("d.csv", DATA)]), "validate c.yaml d.csv");
}

#[test]
fn validate_as_html() {
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", CONTRACT).write("d.csv", DATA);
    let page = sandbox.cvc(&["validate", "c.yaml", "d.csv", "--format", "html"]).exits(1).stdout;
    // The style sheet is a source file of its own, and the page is one line until it is broken for reading.
    let (head, rest) = page.split_once("<style>").unwrap();
    let page = format!("{head}<style>…</style>{}", rest.split_once("</style>").unwrap().1);
    let blocks = regex::Regex::new("<(meta|body|header|section|details|footer|p|li|tr)[ >]").unwrap();
    snapshot("validate.html", &blocks.replace_all(&page, "\n$0"));
}

#[test]
fn diff() {
    let repository = Repository::with(&[("old.yaml", CONTRACT), ("new.yaml", &next_version())]);
    snapshot_each_format(&repository, "diff old.yaml new.yaml");
}

#[test]
fn lint() {
    let mistaken = CONTRACT.replace("minimum", "minimun").replace("format: email", "format: email, maximum: 3");
    snapshot_each_format(&Repository::with(&[("c.yaml", &mistaken)]), "lint c.yaml");
}

#[test]
fn check() {
    let repository = Repository::with(&[("loans.yaml", CONTRACT)]);
    repository.write("loans.yaml", next_version());
    snapshot_each_format(&repository, "check");
}
