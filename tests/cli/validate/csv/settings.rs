//! The `csv:` settings that exports need, and the hints that name them.

use arrow_array::{Float64Array, StringArray};

use super::*;

const NOTES: [&str; 2] = ["name: n, type: integer", "name: note, type: string"];

/// The rows that were read under `pins`, as JSON Lines. Written as CSV under the same pins, they must read the same.
#[track_caller]
fn rows_under(pins: &str, content: &str) -> String {
    let sandbox = with_contract(&format!("csv: {{{pins}}}"), &NOTES);
    sandbox.write("d.txt", content).validate(&["d.txt", "--valid-out", "first.jsonl"]).ends("passed");
    sandbox.validate(&["d.txt", "--valid-out", "again.csv"]).ends("passed");
    sandbox.validate(&["again.csv", "--valid-out", "second.jsonl"]).ends("passed");
    assert_eq!(sandbox.read("first.jsonl"), sandbox.read("second.jsonl"), "{}", sandbox.read("again.csv"));
    sandbox.read("first.jsonl")
}

fn rows(notes: &[Option<&str>]) -> String {
    notes.iter().zip(1..).map(|(note, n)| format!("{}\n", serde_json::json!({"n": n, "note": note}))).collect()
}

#[test]
fn each_writer_of_escapes_is_read_as_it_meant() {
    let postgres = "1\ta\\tb\\nc\n2\t\\N\n3\t\\\\N\n4\t\"open\n";
    assert_eq!(
        rows_under("header: false, quote: none, escape: '\\'", postgres),
        rows(&[Some("a\tb\nc"), None, Some("\\N"), Some("\"open")])
    );
    let redshift = "n|note\n1|a\\|b\\\nc\n2|ends in\\\r\n";
    assert_eq!(rows_under("quote: none, escape: '\\'", redshift), rows(&[Some("a|b\nc"), Some("ends in\r")]));
    let spark = "n,note\n1,\"say \\\"hi\\\", \\\\\"\n2,C:\\temp\n3,\"\"\n";
    assert_eq!(rows_under("escape: '\\'", spark), rows(&[Some("say \"hi\", \\"), Some("C:\\temp"), Some("")]));
}

#[test]
fn quotes_delimiters_comments_and_footers_are_as_pinned() {
    assert_eq!(rows_under("quote: \"'\"", "n,'note'\n1,'it''s, ok'\n2,\"\n"), rows(&[Some("it's, ok"), Some("\"")]));
    assert_eq!(rows_under("quote: none", "n,note\n1,\"a\n2,b\"\n"), rows(&[Some("\"a"), Some("b\"")]));
    assert_eq!(rows_under("delimiter: '~|~'", "n~|~note\n1~|~a|b~\n2~|~\"~|~\"\n"), rows(&[Some("a|b~"), Some("~|~")]));
    assert_eq!(rows_under("delimiter: '§'", "n§note\n1§5°\n"), rows(&[Some("5°")]));
    let commented = "# by,\"me\nn,note\n#1,x\n1,#a\n2,\"b\n# c\"\n# done";
    assert_eq!(rows_under("comment: '#'", commented), rows(&[Some("#a"), Some("b\n# c")]));
    assert_eq!(rows_under("skip_footer: 2", "n,note\n1,a\n\n\"1 row, 0 errors\n\n"), rows(&[Some("a")]));
    assert_eq!(rows_under("header: false, skip_rows: 1", "HDR\n1|a|\n2||\n"), rows(&[Some("a"), None]));
}

#[test]
fn each_setting_is_a_flag_too() {
    let sandbox = with_contract("", &["name: n, type: integer, maximum: 1", "name: note, type: string, max_length: 4"]);
    let flags = "d.csv --no-header --delimiter :: --quote ' --escape \\ --comment=-- --skip-footer 1";
    sandbox.write("d.csv", "-- start\n1::'a\\'::'\n2::b\nend\n");
    let run = sandbox.validate(&flags.split(' ').collect::<Vec<_>>()).reads(2);
    assert_eq!(run.finds(&["n less_than_or_equal_to(1) 1 2"]).lines(), [3]);
    with_contract("csv: {header: false}", &NOTES)
        .write("d.csv", "note,n\na,1\n")
        .validate(&["d.csv", "--header"])
        .ends("passed");
    sandbox
        .validate(&["d.csv", "--delimiter", "'", "--quote", "'"])
        .exits(2)
        .says("both the quote and part of the delimiter");
    with_contract("csv: {delimiter: '\"'}", &NOTES).cvc(&["lint", "c.yaml"]).says("both the quote");
}

#[test]
fn a_file_without_a_header_binds_by_position_and_says_what_does_not_fit() {
    let sandbox = with_contract("csv: {header: false}", &NOTES);
    sandbox.judge("d.csv", "1,a\n2,b,c\n3,d\n").finds(&["null malformed_row 1 3 cells where most rows have 2"]);
    sandbox.judge("d.csv", "1,x,a\n2,y,b\n").ends("warned").says("1 column more than the contract");
    sandbox.judge("d.csv", "1\n2\n").ends("warned").says("`note` is absent");
    sandbox.judge("d.csv", "n,note\n1,a\n").exits(1).says("spells the names of the columns");
    sandbox.judge("d.csv", "").exits(0).reads(0);
    let referring =
        ["name: note, type: string", "name: id, type: integer", "name: boss, type: integer, references: t.id"];
    with_contract("csv: {header: false}", &referring)
        .judge("d.csv", "a,1,1\nb,2,3\n")
        .finds(&["boss references('t.id') 1 3"]);
}

#[test]
fn without_a_header_a_column_in_the_middle_is_a_breaking_change() {
    let version = |number: &str, columns: &[&str]| contract(number, "csv: {header: false}", columns);
    let added = "name: extra, type: string, optional: true";
    let sandbox = Sandbox::new();
    sandbox.write("old.yaml", version("1.0.0", &NOTES));
    sandbox.write("last.yaml", version("1.1.0", &[NOTES[0], NOTES[1], added]));
    sandbox.write("middle.yaml", version("1.1.0", &[NOTES[0], added, NOTES[1]]));
    sandbox.cvc(&["diff", "old.yaml", "last.yaml"]).exits(0);
    sandbox.cvc(&["diff", "old.yaml", "middle.yaml"]).exits(1).says("column 2 is now `extra`");
}

#[test]
fn a_footer_comments_and_escapes_hold_across_chunks() {
    let sandbox = with_contract(
        "csv: {skip_footer: 2, comment: '#', escape: '\\', quote: none}",
        &[
            "name: n, type: integer, forbidden_values: [29999]",
            "name: note, type: string, min_length: 82, max_length: 82",
        ],
    );
    let body: String = (0..30_000).map(|n| format!("# \\\n{n},{}\\,\\\n\n", "x".repeat(80))).collect();
    let run = sandbox.judge("d.csv", format!("n,note\n{body}Total,30000\nbye\n")).reads(30_000);
    assert_eq!(run.finds(&["n notin([29999]) 29999 29999"]).lines(), [90_000]);
}

#[test]
fn a_worksheet_may_have_a_footer_and_no_header() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 0, 7).unwrap().write(1, 0, 8).unwrap().write(1, 1, "two\nlines").unwrap();
    sheet.write(3, 0, "Total\nof all").unwrap();
    let sandbox = with_contract("csv: {header: false}", &NOTES);
    sandbox.judge("d.xlsx", workbook.save_to_buffer().unwrap()).exits(1).says("csv.skip_footer");
    sandbox.validate(&["d.xlsx", "--skip-footer", "1"]).ends("passed").reads(2);
}

#[test]
fn a_value_that_needs_quotes_is_not_written_without_them() {
    let sandbox = with_contract("csv: {quote: none}", &NOTES[1..]);
    sandbox.write("d.parquet", parquet(vec![("note", array(StringArray::from(vec!["a,b"])))]));
    sandbox.validate(&["d.parquet", "--valid-out", "v.csv"]).exits(2).says("without quotes");
    assert!(!sandbox.path("v.csv").exists());
}

#[test]
fn a_failure_names_the_setting_that_mends_it() {
    for (content, setting, flags) in [
        ("1,a\n2,b\n", "csv.header: false", &["--no-header"][..]),
        ("n,note\n1,\"a \\\"b\\\" c\"\n", "csv.escape", &["--escape", "\\"]),
        ("n,note\n1,'a, b'\n", "csv.quote", &["--quote", "'"]),
        ("'n','note'\n'1','a'\n", "csv.quote", &["--quote", "'"]),
        ("n,note\n1,\"Big\" Joe\n", "--quote to none", &["--quote", "none"]),
        ("n,note\n1,\"open\n", "csv.quote: none", &["--quote", "none"]),
        ("n,note\n1,a\n#later\n2,b\n", "csv.comment", &["--comment", "#"]),
        ("n,note\n1,a\n(1 row)\n", "csv.skip_footer", &["--skip-footer", "1"]),
        ("n,note\n1,a\nTotal,1\n", "csv.skip_footer", &["--skip-footer", "1"]),
        ("n~|~note\n1~|~a\n", "\"~|~\" stands between", &["--delimiter", "~|~"]),
        ("n,note\nNULL,a\n", "--null-value 'NULL'", &["--null-value", "NULL"]),
    ] {
        let sandbox = with_contract("", &NOTES);
        let run = sandbox.write("d.csv", content).cvc(&["validate", "c.yaml", "d.csv"]);
        let said = format!("{} {}", run.stdout, run.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(run.code != 0 && said.contains(setting), "{content}: {said}");
        sandbox.validate(&[&["d.csv"], flags].concat()).ends("passed").never_says("hints");
    }
}

#[test]
fn a_value_of_another_stored_type_names_coerce() {
    let sandbox = with_contract("", &NOTES[..1]);
    sandbox.judge("d.parquet", parquet(vec![("n", array(Float64Array::from(vec![1.0])))])).exits(1).says("--coerce");
    sandbox.judge("d.jsonl", "{\"n\":\"1\"}\n").exits(1).says("--coerce");
    sandbox.judge("d.jsonl", "{\"n\":\"one\"}\n").exits(1).never_says("--coerce");
}

#[test]
fn a_hint_is_no_warning() {
    with_contract("on_violation: quarantine", &NOTES)
        .write("d.csv", "n,note\nNA,a\n1,b\n")
        .validate(&["d.csv", "--valid-out", "v.csv", "--quarantine-out", "q.csv", "--fail-on", "warning"])
        .exits(0)
        .says("d.csv:2: if `NA` means null");
}

#[test]
fn a_quoted_null_mark_is_text_unless_every_cell_is_quoted() {
    assert_eq!(rows_under("null_values: [NA]", "n,note\n1,\"NA\"\n2,NA\n"), rows(&[Some("NA"), None]));
    assert_eq!(rows_under("null_values: [NA]", "\"n\",\"note\"\n\"1\",\"NA\"\n"), rows(&[None]));
    with_contract("csv: {null_values: [NA]}", &NOTES).judge("d.csv", "n,note\n\"NA\",a\n").ends("passed");
}

#[test]
fn infer_asks_about_a_first_row_of_values() {
    let sandbox = Sandbox::new();
    let infer =
        |content: &str, flags: &[&str]| sandbox.write("d.csv", content).cvc(&[&["infer", "d.csv"], flags].concat());
    for content in ["Oslo,0,0\nRome,3,4\n", "a,2026-01-31\nb,2026-02-01\n", "a;1,5\nb;2,5\n", "7\n8\n"] {
        infer(content, &[]).exits(2).says("--no-header");
        sandbox.write("c.yaml", infer(content, &["--no-header"]).exits(0).says("column_1").stdout);
        sandbox.validate(&["d.csv"]).ends("passed").reads(2);
    }
    for content in ["land,2024,2025\nNO,1.5,2.5\n", "id,7\n1,2\n", "city,1/22/20\nOslo,4\n", "a,b\nc,d\n"] {
        infer(content, &[]).exits(0);
    }
    infer("0,1\n5,6\n", &["--header"]).exits(0).never_says("header:");
    infer("a,b\n1,2,3\n4,5,6,7\n", &[]).exits(2).says("d.csv:2: every row is malformed");
}

#[test]
fn infer_leaves_out_columns_without_a_name() {
    let sandbox = Sandbox::new();
    let run = sandbox.write("d.csv", ",id,town,,\n0,4,Ely,x,\n1,5,Rye,,y\n").cvc(&["infer", "d.csv"]).exits(0);
    sandbox.write("c.yaml", run.says("3 columns with no name").stdout).validate(&["d.csv"]).ends("passed").reads(2);
}

#[test]
fn infer_leaves_out_json_keys_that_are_data() {
    let content: String = (0..3000).map(|n| format!("{{\"id\":{n},\"seen_{n}\":true}}\n")).collect();
    let sandbox = Sandbox::new();
    let run = sandbox.write("d.jsonl", content).cvc(&["infer", "d.jsonl"]).exits(0).says("leaves out 3,000 columns");
    sandbox.write("c.yaml", run.never_says("seen_").stdout).validate(&["d.jsonl"]).ends("passed").reads(3000);
}
