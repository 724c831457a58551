//! `--openlineage`, to a file and to a loopback server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use serde_json::Value;

use crate::support::{Run, Sandbox, contract};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", contract("1.2.0", "", &["name: id, type: int64, nullable: false, maximum: 5"]));
    sandbox.write("good.csv", "id\n1\n2\n").write("bad.csv", "id\n1\n777777777\n").write("broken.csv", "id\n\"1\n");
    sandbox
}

fn validate(sandbox: &Sandbox, data: &str, target: &str) -> Run {
    let mut command = sandbox.command(&["validate", "c.yaml", data, "--openlineage", target]);
    Run::of(
        command
            .env("NO_PROXY", "127.0.0.1")
            .env_remove("OPENLINEAGE_DISABLED")
            .env_remove("OPENLINEAGE_ENDPOINT")
            .env_remove("OPENLINEAGE_API_KEY"),
    )
}

#[test]
fn each_run_appends_a_start_and_an_end() {
    let sandbox = sandbox();
    for (data, code) in [("good.csv", 0), ("bad.csv", 1), ("broken.csv", 2)] {
        validate(&sandbox, data, "events.jsonl").exits(code);
    }
    let text = sandbox.read("events.jsonl");
    let events: Vec<Value> = text.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let kinds: Vec<&Value> = events.iter().map(|event| &event["eventType"]).collect();
    assert_eq!(kinds, ["START", "COMPLETE", "START", "FAIL", "START", "FAIL"]);
    assert_eq!(events[0]["run"]["runId"], events[1]["run"]["runId"]);
    assert_ne!(events[0]["run"]["runId"], events[2]["run"]["runId"]);
    let input = &events[3]["inputs"][0];
    assert_eq!(input["facets"]["version"]["datasetVersion"], "1.2.0");
    assert_eq!(input["inputFacets"]["dataQualityMetrics"]["rowCount"], 2);
    let assertions = input["inputFacets"]["dataQualityAssertions"]["assertions"].as_array().unwrap().iter();
    let failed: Vec<_> = assertions.filter(|each| each["success"] == false).map(|each| &each["assertion"]).collect();
    assert_eq!(failed, ["less_than_or_equal_to(5)"]);
    assert!(!text.contains("777777777"), "no failing value goes out");
}

#[test]
fn events_never_go_into_an_input() {
    let sandbox = sandbox();
    validate(&sandbox, "good.csv", "good.csv").exits(2).says("would replace an input");
    assert_eq!(sandbox.read("good.csv"), "id\n1\n2\n");
}

/// Answers one request with each status, and gives back their first lines.
fn serve(statuses: &'static [u16]) -> (String, std::thread::JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let answer = |(status, stream): (&u16, std::io::Result<std::net::TcpStream>)| {
        let mut stream = BufReader::new(stream.unwrap());
        let head: Vec<String> =
            stream.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
        stream.read_exact(&mut vec![0; length.parse().unwrap()]).unwrap();
        write!(stream.get_mut(), "HTTP/1.1 {status} X\r\ncontent-length: 0\r\nconnection: close\r\n\r\n").unwrap();
        head[0].clone()
    };
    (url, std::thread::spawn(move || statuses.iter().zip(listener.incoming()).map(answer).collect()))
}

#[test]
fn a_url_is_posted_to_at_the_lineage_endpoint() {
    for path in ["", "/", "/api/v1/lineage"] {
        let (url, server) = serve(&[201, 201]);
        validate(&sandbox(), "good.csv", &(url + path)).exits(0).never_says("warning");
        assert_eq!(server.join().unwrap(), ["POST /api/v1/lineage HTTP/1.1"; 2]);
    }
}

#[test]
fn an_outage_warns_and_keeps_the_verdict() {
    let sandbox = sandbox();
    let url = serve(&[500; 4]).0.replace("://", "://user:secret@");
    validate(&sandbox, "good.csv", &url).exits(0).says("answered 500").never_says("secret");
    validate(&sandbox, "bad.csv", "absent/events.jsonl").exits(1).says("warning: lineage");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", silent.local_addr().unwrap());
    validate(&sandbox, "good.csv", &url).exits(0).says("did not answer within 5 seconds");
}

#[test]
fn missing_data_is_a_failed_run_and_unread_rows_have_no_count() {
    let sandbox = sandbox();
    validate(&sandbox, "late.csv", "missing.jsonl").exits(2).says("late.csv");
    assert!(sandbox.read("missing.jsonl").lines().last().unwrap().contains(r#""eventType":"FAIL""#));
    sandbox.cvc(&["validate", "c.yaml", "good.csv", "--schema-only", "--openlineage", "header.jsonl"]).exits(0);
    assert!(!sandbox.read("header.jsonl").contains("rowCount"));
}

#[test]
fn a_server_error_is_tried_again_and_a_refusal_is_not() {
    let (url, server) = serve(&[503, 502, 201, 201]);
    validate(&sandbox(), "good.csv", &url).exits(0).never_says("warning");
    assert_eq!(server.join().unwrap().len(), 4);
    validate(&sandbox(), "good.csv", &serve(&[400]).0).exits(0).says("answered 400");
}

#[test]
fn the_standard_switch_turns_events_off() {
    for (value, sends) in [("true", false), ("True", false), ("false", true), ("", true)] {
        let sandbox = sandbox();
        let mut command = sandbox.command(&["validate", "c.yaml", "good.csv", "--openlineage", "events.jsonl"]);
        Run::of(command.env("OPENLINEAGE_DISABLED", value)).exits(0);
        assert_eq!(sandbox.path("events.jsonl").exists(), sends, "{value}");
    }
}
