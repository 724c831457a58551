//! What holds for every format.

use super::support::{import, run, yaml};
use crate::support::Sandbox;

const TWO_TABLES: &str = "CREATE TABLE buyers (id int PRIMARY KEY);\nCREATE TABLE sales (buyer int REFERENCES buyers);";

const SAMPLES: [(&str, &str); 5] = [
    ("ddl", "-- A note: with a colon\nCREATE TABLE t (id bigint);"),
    ("dbt", "version: 2\nmodels:\n  - name: t\n    columns: [{name: id, data_type: bigint}]\n"),
    ("jsonschema", r#"{"title": "t", "type": "object", "properties": {"id": {"type": ["integer", "null"]}}}"#),
    ("avro", r#"{"type": "record", "name": "t", "fields": [{"name": "id", "type": ["null", "long"]}]}"#),
    ("protobuf", "syntax = \"proto3\";\nmessage t { int64 id = 1; }"),
];

#[test]
fn each_format_is_recognised_by_its_content_and_as_windows_saves_it() {
    for (format, text) in SAMPLES {
        let plain = import("schema.txt", text, &[]);
        plain.has("dataset", "t").has_column("id", "type: int64").leaves_out_nothing();
        let saved = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(import("schema.txt", &saved, &["--from", format]).run.stdout, plain.run.stdout);
    }
}

#[test]
fn another_command_names_the_format_and_the_line_to_run() {
    for (format, text) in SAMPLES {
        let sandbox = Sandbox::new();
        sandbox.write("my schema.txt", text);
        let line = format!("cvc import 'my schema.txt' --from {format}");
        sandbox.cvc(&["lint", "my schema.txt"]).exits(1).says(&line).says("1 error");
        assert!(
            std::process::Command::new("git")
                .args(["init", "-q"])
                .current_dir(sandbox.path(""))
                .status()
                .unwrap()
                .success()
        );
        sandbox.cvc(&["check", "my schema.txt"]).exits(2).says(&line);
        let export = sandbox.cvc(&["export", "my schema.txt", "--to", "odcs"]).exits(2).says(&line);
        assert_eq!(export.stderr.matches("error").count(), 1, "{}", export.stderr);
    }
}

#[test]
fn what_is_no_schema_is_refused_with_the_way_on() {
    run("a.csv", "id,size\n1,S\n", &[]).exits(2).says("--from").says("cvc infer");
    run("a.yaml", "dataset: t\nschema: [{name: a, type: int}]", &[]).exits(2).says("cvc export");
    run("a.sql", "SELECT 1;", &[]).exits(2).says("defines no table");
    run("a.avsc", "{\"type\": \"record\",\n \"name\": }}", &[]).exits(2).says("a.avsc:2");
}

#[test]
fn several_tables_need_a_choice_a_folder_or_odcs() {
    run("shop.sql", TWO_TABLES, &[]).exits(2).says("--out-dir").says("buyers, sales");
    run("shop.sql", TWO_TABLES, &["--table", "sale"]).exits(2).says("did you mean `sales`?");
    import("shop.sql", TWO_TABLES, &["--table", "SALES"]).has_column("buyer", "type: int32, references: buyers.id");
    let document = import("shop.sql", TWO_TABLES, &["--to", "odcs"]);
    document.has("kind", "DataContract").has("name", "shop");
    assert_eq!(document.contract["schema"][1]["properties"][0]["relationships"][0]["to"], "buyers.id");
}

#[test]
fn a_folder_gets_every_contract_or_none_and_no_file_is_replaced() {
    let sandbox = Sandbox::new();
    let import = || sandbox.cvc(&["import", "shop.sql", "--out-dir", "out"]);
    sandbox.write("shop.sql", TWO_TABLES).write("out/sales.yaml", "edited");
    import().exits(2).says("sales.yaml").says("nothing was written");
    assert!(!sandbox.path("out/buyers.yaml").exists() && sandbox.read("out/sales.yaml") == "edited");
    std::fs::remove_dir_all(sandbox.path("out")).unwrap();
    import().exits(0).says("buyers.yaml");
    import().exits(0);
    assert_eq!(yaml(&sandbox.read("out/sales.yaml"))["dataset"], "sales");
}

#[test]
fn a_tables_name_chooses_no_other_folder() {
    let sandbox = Sandbox::new();
    sandbox.write("s.sql", r#"CREATE TABLE "../up" (a int); CREATE TABLE "__/up" (a int);"#);
    sandbox.cvc(&["import", "s.sql", "--out-dir", "out"]).exits(0);
    assert!(sandbox.path("out/___up.yaml").exists() && sandbox.path("out/___up_2.yaml").exists());
}

#[test]
fn a_note_stands_at_its_column_in_both_targets_and_stays_a_comment() {
    let script = "CREATE TABLE t (a int, b point DEFAULT f('x\nstrict: true'), c int);";
    for target in ["native", "odcs"] {
        let imported = import("t.sql", script, &["--to", target]);
        let mut from_b = imported.run.stdout.lines().skip_while(|line| !line.ends_with("name: b"));
        assert!(from_b.nth(1).unwrap().contains("# Not imported: the type `point`"), "{}", imported.run.stdout);
        imported.has("strict", "null").leaves_out("strict: true");
    }
}

#[test]
fn the_limits_of_a_contract_apply() {
    for depth in [40, 5000] {
        let nested = format!("CREATE TABLE t (a {}int{});", "STRUCT(f ".repeat(depth), ")".repeat(depth));
        run("t.sql", &nested, &[]).exits(2).says("64 levels");
    }
    let doubling = |level: usize| format!("message M{level} {{ M{0} a = 1; M{0} b = 2; }}\n", level + 1);
    let messages: String = (0..25).map(doubling).collect();
    run("t.proto", &format!("syntax = \"proto3\";\n{messages}"), &[]).exits(2).says("16 MiB");
}

#[test]
fn a_file_that_is_cut_anywhere_gives_a_contract_or_an_error() {
    let script = "CREATE TABLE t (a ARRAY<int>[2] DEFAULT (1) CHECK (a > 0), UNIQUE (a)); ALTER TABLE t ADD b int;";
    for (format, text) in SAMPLES.into_iter().chain([("ddl", script)]) {
        for end in (0..text.len()).step_by(5) {
            let cut = run("t.txt", &text[..end], &["--from", format]).never_says("internal error");
            assert!(cut.code == 0 || cut.code == 2 && cut.stderr.contains("t.txt"), "{cut:?}");
        }
    }
}
