use super::server::{Request, Server, answer};
use crate::support::{Run, Sandbox, contract};

const ROWS: usize = 5000;
const KEYS: [(&str, &str); 3] =
    [("AWS_ACCESS_KEY_ID", "hush-id"), ("AWS_SECRET_ACCESS_KEY", "hush-key"), ("AWS_SESSION_TOKEN", "hush-token")];

/// Only its last row fails.
fn content() -> String {
    format!("n\n{}-1\n", "1\n".repeat(ROWS - 1))
}

/// With no variables but these, so that the machine's own credentials and proxies play no part.
fn validate(input: &str, variables: &[(&str, &str)], flags: &[&str]) -> Run {
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", contract("1.0.0", "", &["name: n, type: int64, minimum: 0"]));
    let mut command = sandbox.command(&[&["validate", "c.yaml", input, "--format", "json"], flags].concat());
    Run::of(command.env_clear().env("HOME", sandbox.path("home")).envs(variables.iter().copied())).never_says("hush")
}

/// The same server's file, once by its URL and once as an object in S3.
fn both_ways(respond: fn(&Request) -> String, flags: &[&str]) -> [Run; 2] {
    let (web, s3) = (Server::start(respond), Server::start(respond));
    let url = format!("{}/t.csv?signature=hush", web.url.replace("://", "://me:hush@"));
    [validate(&url, &[], flags), validate("s3://b/t.csv", &KEYS, &[flags, &["--s3-endpoint", &s3.url]].concat())]
}

#[track_caller]
fn reads_every_row(run: Run) {
    let report = run.exits(1).json();
    assert_eq!((&report["rows"], &report["failure_cases"][0]["index"]), (&ROWS.into(), &(ROWS - 1).into()));
}

fn reaches_the_end(request: &Request) -> bool {
    request.range().is_some_and(|range| range.end == content().len())
}

#[test]
fn a_file_is_read_in_ranges() {
    both_ways(|request| request.serve(&content(), "a"), &[]).into_iter().for_each(reads_every_row);
}

#[test]
fn queries_of_one_table_cost_no_further_download() {
    let requests_for = |queries: &[&str]| {
        let (sandbox, server) = (Sandbox::new(), Server::start(|request| request.serve(&content(), "a")));
        let checks: Vec<_> = queries.iter().map(|query| serde_json::json!({"query": query, "minimum": 1})).collect();
        let checks = format!("quality_checks: {}", serde_json::json!(checks));
        sandbox.write("c.yaml", contract("1.0.0", &checks, &["name: n, type: int64"]));
        let arguments = ["validate", "c.yaml", &format!("{}/t.csv", server.url), "--fail-on", "unchecked"];
        Run::of(sandbox.command(&arguments).env_clear()).exits(0);
        server.requests().len()
    };
    let plain = requests_for(&[]);
    assert_eq!(requests_for(&["SELECT sum(n) FROM t", "SELECT count(DISTINCT n) FROM t"]), plain);
    assert!(requests_for(&["SELECT count(*) FROM t WHERE n < (SELECT max(n) FROM t)"]) > plain);
}

#[test]
fn diff_and_migrate_read_urls_too() {
    let (sandbox, server) = (Sandbox::new(), Server::start(|request| request.serve(&content(), "a")));
    sandbox.write("old.yaml", contract("1.0.0", "", &["name: n, type: int64"]));
    sandbox.write("new.yaml", contract("2.0.0", "", &["name: n, type: int64, minimum: -1, maximum: 0"]));
    let url = format!("{}/t.csv", server.url);
    let run = |args: &[&str]| Run::of(sandbox.command(args).env_clear()).exits(0);
    let report = run(&["diff", "old.yaml", "new.yaml", "--data", &url, "--format", "json"]).json();
    assert_eq!(report["impact"]["newly_failing_rows"], ROWS - 1);
    run(&["migrate", "old.yaml", "old.yaml", &url, "--out", "out.csv"]);
    assert_eq!(sandbox.read("out.csv"), content());
}

#[test]
fn a_server_without_ranges_is_asked_once() {
    let server = Server::start(|_| answer("200 OK", "", &content()));
    reads_every_row(validate(&format!("{}/t.csv", server.url), &[], &[]));
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn a_broken_transfer_is_taken_up_again() {
    let respond = |request: &Request| {
        let whole = request.serve(&content(), "a");
        let breaks = reaches_the_end(request) && request.range().is_some_and(|range| range.start == 0);
        whole[..whole.len() - if breaks { 101 } else { 0 }].to_owned()
    };
    both_ways(respond, &[]).into_iter().for_each(reads_every_row);
}

#[test]
fn a_short_read_is_never_fewer_rows() {
    let respond = |request: &Request| {
        let whole = request.serve(&content(), "a");
        whole.strip_suffix("-1\n").unwrap_or(&whole).to_owned()
    };
    for run in both_ways(respond, &[]) {
        run.exits(2).says("t.csv: cannot read");
    }
    let cut = Server::start(|_| answer("200 OK", "", &content()).replace("-1\n", ""));
    validate(&format!("{}/t.csv", cut.url), &[], &[]).exits(2).says("broke off");
    let endless = Server::start(|_| "HTTP/1.0 200 OK\r\n\r\nn\n1\n".into());
    validate(&format!("{}/t.csv", endless.url), &[], &[]).exits(2).says("where the file ends");
}

#[test]
fn a_file_that_changes_is_refused() {
    for run in both_ways(|request| request.serve(&content(), if request.number < 2 { "old" } else { "new" }), &[]) {
        run.exits(2).says("changed while");
    }
}

#[test]
fn a_silent_server_is_given_up() {
    for run in both_ways(|_| String::new(), &["--read-timeout", "1"]) {
        run.exits(2).says("--read-timeout");
    }
}

#[test]
fn an_error_that_repeats_the_keys_is_not_shown() {
    let respond =
        |_: &Request| answer("403 Forbidden", "", "<Error><Code>ExpiredToken</Code><Token>hush-token</Token></Error>");
    let [web, s3] = both_ways(respond, &[]);
    web.exits(2).says("403");
    s3.exits(2).says("403").says("ExpiredToken");
}

#[test]
fn without_keys_nothing_is_asked_for_credentials() {
    let (s3, metadata) = (Server::start(|request| request.serve(&content(), "a")), Server::start(|_| String::new()));
    let names = ["AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_METADATA_ENDPOINT", "AWS_CONTAINER_CREDENTIALS_FULL_URI"];
    let variables = names.map(|name| (name, metadata.url.as_str()));
    reads_every_row(validate("s3://b/t.csv", &variables, &["--s3-endpoint", &s3.url]));
    assert!(metadata.requests().is_empty());
    assert!(s3.requests().iter().all(|request| !request.head.contains("authorization")));
}

#[test]
fn mistakes_are_named_and_secrets_are_not() {
    let server = Server::start(|_| String::new());
    let endpoint = ["--s3-endpoint", server.url.as_str()];
    validate("s3://id:hush@b/t.csv", &KEYS, &endpoint).exits(2).says("s3://BUCKET/KEY");
    validate("s3://b/t.csv", &KEYS[..1], &endpoint).exits(2).says("half of an AWS key");
    validate("s3://b/t.csv", &[KEYS[0], ("AWS_SECRET_ACCESS_KEY", "hush\nhush")], &endpoint).exits(2).says("a space");
    validate("s3://b/t.csv", &[("AWS_PROFILE", "absent")], &endpoint).exits(2).says("`absent` has no keys");
    validate("s3://b/t.csv", &KEYS, &["--s3-endpoint", &server.url.replace("://", "://id:hush@")])
        .exits(2)
        .says("endpoint");
    validate("gs://id:hush@b/t.csv", &[], &[]).exits(2).says("gs://");
    assert!(server.requests().is_empty());
}
