//! The variables of ODCS 3.2, and what a document's server says about its data.

use super::{assert_equivalent, diff, document};
use crate::support::{Run, Sandbox};

fn with_variables() -> String {
    document(
        &[
            "name: n, logicalType: integer, logicalTypeOptions: {minimum: '${LEAST:-1}', maximum: 7}",
            "name: state, logicalType: string, description: 'Of ${NOBODY}', enum: [{value: open}, {value: '${STATE}'}]",
        ],
        "quality: [{query: \"SELECT count(*) FROM ${table} WHERE state = '${STATE}'\", mustBeLessThan: '${MOST:-2}'},
              {metric: rowCount, mustBeGreaterThan: '${FEWEST:-0}'}]",
        "servers: [{server: files, type: local, path: '${FOLDER}/d.csv'}, {server: db, type: mysql, host: '${HOST}'}]",
    )
}

fn run(sandbox: &Sandbox, variables: &[(&str, &str)], args: &[&str]) -> Run {
    Run::of(sandbox.command(args).env_clear().envs(variables.iter().copied()))
}

#[test]
fn only_validation_reads_the_environment() {
    let (sandbox, text) = (Sandbox::new(), with_variables());
    sandbox.write("c.yaml", &text);
    run(&sandbox, &[], &["lint", "c.yaml", "--fail-on", "warning"]).exits(0);
    let export = |target| run(&sandbox, &[("STATE", "hush")], &["export", "c.yaml", "--to", target]).exits(0);
    let again = export("odcs").never_says("hush").says("${LEAST:-1}").says("metric: rowCount").stdout;
    assert_equivalent(&text, &again);
    let pandera = export("pandera").says("enum(state)");
    assert!(!pandera.stdout.contains("${STATE}"), "{}", pandera.stdout);
    for (from, to) in [("LEAST:-1", "LEAST:-2"), ("MOST:-2", "LIMIT:-2"), ("value: open", "value: shut")] {
        assert_eq!(diff(&text, &text.replace(from, to))["bump"], "MAJOR", "{to}");
    }
}

#[cfg(feature = "data")]
mod with_data {
    use super::*;

    #[test]
    fn values_decide_the_verdict_and_stay_out_of_reports() {
        let sandbox = Sandbox::new();
        sandbox.write("c.yaml", with_variables()).write("vault/d.csv", "n,state\n1,open\n7,hush\n8,hush\n3,lost\n");
        let variables = [("STATE", "hush"), ("FOLDER", "vault"), ("LEAST", "7"), ("MOST", "")];
        for format in ["text", "json", "junit", "sarif", "markdown", "html"] {
            let args = ["validate", "c.yaml", "--format", format, "--failures-out", "f.csv"];
            run(&sandbox, &variables, &args).exits(1).never_says("hush").never_says("vault");
        }
        assert!(!sandbox.read("f.csv").contains("hush"));
        let report = run(&sandbox, &variables, &["validate", "c.yaml", "--format", "json"]).json();
        let failed = report["checks"].as_array().unwrap().iter().filter(|check| check["status"] == "failed");
        assert_eq!(
            failed.map(|check| check["check"].as_str().unwrap()).collect::<Vec<_>>(),
            [
                "greater_than_or_equal_to(${LEAST})",
                "less_than_or_equal_to(7)",
                "isin(['open', '${STATE}'])",
                "SELECT count(*) FROM t WHERE state = '${STATE}'",
            ]
        );
    }

    #[test]
    fn a_variable_that_validation_needs_must_have_a_fitting_value() {
        let sandbox = Sandbox::new();
        sandbox.write("c.yaml", with_variables()).write("d.csv", "n,state\n1,open\n");
        run(&sandbox, &[], &["validate", "c.yaml", "d.csv"])
            .exits(2)
            .says("`STATE` is not set")
            .never_says("NOBODY` is");
        run(&sandbox, &[("STATE", "x")], &["validate", "c.yaml", "d.csv"]).exits(0);
        run(&sandbox, &[("STATE", "x")], &["validate", "c.yaml"]).exits(2).says("`FOLDER`");
        let unfit = [("STATE", "x"), ("LEAST", "hush")];
        run(&sandbox, &unfit, &["validate", "c.yaml", "d.csv"]).exits(2).says("${LEAST}").never_says("hush");
        let missing = [("STATE", "x"), ("FOLDER", "vault")];
        run(&sandbox, &missing, &["validate", "c.yaml"]).exits(2).says("${FOLDER}/d.csv").never_says("vault");
    }

    #[test]
    fn before_3_2_a_reference_is_text() {
        let sandbox = Sandbox::new();
        let odcs = document(&["name: x, logicalType: string, enum: ['${A}']"], "", "").replace("v3.2.0", "v3.1.0");
        sandbox.write("c.yaml", odcs).write("d.csv", "x\n${A}\n");
        run(&sandbox, &[("A", "a")], &["validate", "c.yaml", "d.csv"]).exits(0);
    }

    #[test]
    fn the_servers_format_says_how_its_files_are_read() {
        let sandbox = Sandbox::new();
        let top = |format| format!("servers: [{{server: s, type: local, path: d.txt, format: {format}}}]");
        let odcs = |format| document(&["name: x, logicalType: integer"], "", &top(format));
        sandbox.write("d.txt", "x\n1\n").write("csv.yaml", odcs("csv")).write("parquet.yaml", odcs("parquet"));
        sandbox.cvc(&["validate", "csv.yaml"]).exits(0);
        sandbox.cvc(&["validate", "parquet.yaml"]).exits(2);
        sandbox.cvc(&["validate", "parquet.yaml", "--input-format", "csv"]).exits(0);
    }

    /// A server on this machine that refuses every request, and the heads of those that it has had.
    fn refusing_server() -> (String, std::sync::mpsc::Receiver<String>) {
        use std::io::{BufRead, BufReader, Write};
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let (url, (sender, heads)) = (format!("http://{}", listener.local_addr().unwrap()), std::sync::mpsc::channel());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let head = BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
                let _ = sender.send(head.collect::<String>().to_lowercase());
                let _ = stream.write_all(b"HTTP/1.1 403 Forbidden\r\ncontent-length: 0\r\nconnection: close\r\n\r\n");
            }
        });
        (url, heads)
    }

    #[test]
    fn keys_go_only_to_an_endpoint_that_the_user_names() {
        let (sandbox, (url, heads)) = (Sandbox::new(), refusing_server());
        let top = format!("servers: [{{server: s, type: s3, location: 's3://lake/d.csv', endpointUrl: '{url}'}}]");
        sandbox.write("c.yaml", document(&["name: x"], "", &top));
        let home = sandbox.path("home").display().to_string();
        let variables = [("HOME", home.as_str()), ("AWS_ACCESS_KEY_ID", "id"), ("AWS_SECRET_ACCESS_KEY", "secret")];
        let signed = || heads.try_iter().map(|head| head.contains("authorization:")).max();
        run(&sandbox, &variables, &["validate", "c.yaml", "--server", "s"]).exits(2).says("--s3-endpoint");
        assert_eq!(signed(), None);
        run(&sandbox, &variables[..1], &["validate", "c.yaml", "--server", "s"]).exits(2);
        assert_eq!(signed(), Some(false));
        run(&sandbox, &variables, &["validate", "c.yaml", "--server", "s", "--s3-endpoint", &url]).exits(2);
        assert_eq!(signed(), Some(true));
    }

    #[test]
    fn a_variable_is_not_sent_to_a_url_unasked() {
        let (sandbox, (url, heads)) = (Sandbox::new(), refusing_server());
        let top = format!("servers: [{{server: s, type: local, path: '{url}/${{TOKEN}}.csv'}}]");
        sandbox.write("c.yaml", document(&["name: x"], "", &top));
        run(&sandbox, &[("TOKEN", "hush")], &["validate", "c.yaml"]).exits(2).says("--server s").never_says("hush");
        assert_eq!(heads.try_iter().count(), 0);
    }
}
