//! Formats, compression, and the ways to name files.

use arrow_array::Int64Array;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook};

use super::*;

const COLUMN: &str = "name: a, type: integer, minimum: 0";
const FAILURE: [&str; 1] = ["a greater_than_or_equal_to(0) 1 -1"];

#[test]
fn the_format_comes_from_the_content() {
    let table = batch(vec![("a", array(Int64Array::from(vec![1, -1])))]);
    let mut stream = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &table.schema()).unwrap();
    stream.write(&table).unwrap();
    let contents: [Vec<u8>; 8] = [
        parquet_in_groups(&table, 1),
        ipc(&table),
        stream.into_inner().unwrap(),
        "a\n1\n-1\n".into(),
        "a\tb\n1\tx\n-1\ty\n".into(),
        "{\"a\":1}\r\n\r\n{\"a\":-1}".into(),
        "[\n {\"a\": 1, \"s\": \"]\\\"}\"},\n {\"a\": -1}\n]\n".into(),
        "{\n  \"a\": 1\n}\n{\n  \"a\": -1\n}\n".into(),
    ];
    let sandbox = with_contract("", &[COLUMN]);
    for content in contents {
        sandbox.judge("data", &content).reads(2).finds(&FAILURE);
        sandbox.judge("misnamed.CSV.gz", gzip(&content)).finds(&FAILURE);
        sandbox.judge("data.zst", zstd::encode_all(&content[..], 1).unwrap()).finds(&FAILURE);
        Run::of(sandbox.command(&["validate", "c.yaml", "-", "--format", "json"]).write_stdin(content))
            .finds(&FAILURE)
            .says("<stdin>");
    }
    sandbox.write("d.json", "a\n1\n-1\n").validate(&["d.json", "--input-format", "csv"]).finds(&FAILURE);
}

#[test]
fn json_keeps_its_types_its_digits_and_its_late_keys() {
    let sandbox = with_contract(
        "",
        &[
            "name: n, type: uint64",
            "name: s, type: string",
            "name: f, type: float, minimum: 0",
            "name: late, type: boolean",
        ],
    );
    let data = format!(
        "{}{}",
        "{\"n\":18446744073709551615,\"s\":\"NaN\"}\n".repeat(200),
        "{\"n\":\"3\",\"s\":3,\"f\":NaN,\"late\":1}\n[1]\n{\"n\":1,\"n\":2}\n"
    );
    sandbox.judge("d.jsonl", data).reads(203).finds(&[
        "null malformed_row 201 not a JSON object",
        "null malformed_row 202 the key `n` is repeated",
        "n coerce_dtype('UInt64') 200 3",
        "s coerce_dtype('String') 200 3",
        "late coerce_dtype('Boolean') 200 1",
        "f greater_than_or_equal_to(0) 200 NaN",
    ]);
}

#[test]
fn a_workbook_is_read_from_the_sheet_with_the_columns() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().set_name("Notes").unwrap().write(0, 0, "Read me").unwrap();
    let sheet = workbook.add_worksheet().set_name("Sales").unwrap();
    sheet.write(0, 1, "Sales this week").unwrap().write_row(2, 1, ["a", "day", "zip"]).unwrap();
    let (day, format) = (ExcelDateTime::from_ymd(2026, 3, 4).unwrap(), Format::new().set_num_format("dd/mm/yyyy"));
    sheet.write(3, 1, 1).unwrap().write_with_format(3, 2, &day, &format).unwrap().write(3, 3, "two\nlines").unwrap();
    sheet.write(5, 1, -1).unwrap().write(5, 2, "05.03.2026").unwrap().write(5, 3, 1234).unwrap();
    sheet.write(6, 1, 2.5).unwrap();
    let sandbox = with_contract(
        "",
        &[COLUMN, "name: day, type: date, format: '%d.%m.%Y', minimum: 2026-03-04", "name: zip, type: string"],
    );
    let run = sandbox
        .judge("d.xlsx", workbook.save_to_buffer().unwrap())
        .reads(3)
        .finds(&["a coerce_dtype('Int64') 2 2.5", FAILURE[0]])
        .says("Sales");
    assert_eq!(run.lines(), [7, 6]);
    sandbox.validate(&["d.xlsx", "--sheet", "Notes"]).exits(1).says("column_in_dataframe");
    sandbox.validate(&["d.xlsx", "--sheet", "Sale"]).exits(2).says("did you mean `Sales`");
}

#[test]
fn a_formula_is_its_saved_result_and_an_error_is_no_value() {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet().write_row(0, 0, ["a", "s"]).unwrap();
    for (row, results) in [(1, ["7.000000000000001", "#N/A"]), (2, ["1", "fine"])] {
        sheet.write_row(row, 0, results.map(|result| Formula::new("=B9").set_result(result))).unwrap();
    }
    with_contract("", &[COLUMN, "name: s, type: string"])
        .judge("d.xlsx", workbook.save_to_buffer().unwrap())
        .finds(&["s coerce_dtype('String') 0 #N/A"]);
}

#[test]
fn a_formula_that_was_never_calculated_is_not_zero() {
    let mut workbook = Workbook::new();
    workbook.add_worksheet().write(0, 0, "a").unwrap().write(1, 0, Formula::new("=1-5")).unwrap();
    with_contract("", &[COLUMN]).judge("d.xlsx", workbook.save_to_buffer().unwrap()).exits(1).says("=1-5");
}

#[test]
fn a_stray_quote_does_not_hide_the_rows_of_a_tsv() {
    let sandbox = with_contract("", &[COLUMN]);
    sandbox.judge("d.tsv", "a\tnote\n1\t\"best\n-5\tx\n3\t5 inch\"\n").exits(1).says("a quote joins 3 lines");
    sandbox.judge("d.tsv", "a\tnote\n1\t\"two\nlines\"\n").exits(0).reads(1);
}

#[test]
fn a_json_key_that_is_absent_or_renamed_is_never_a_plain_pass() {
    let sandbox = with_contract(
        "",
        &["name: s, type: struct, fields: [{name: k, type: integer}, {name: price_usd, type: float, minimum: 0}]"],
    );
    sandbox.judge("d.jsonl", r#"{"s":{"k":1,"price":-1}}"#).finds(&["null column_in_dataframe null s.price_usd"]);
    assert_eq!(
        sandbox.judge("d.jsonl", r#"{"s":{"k":1}}"#).exits(0).status_of("greater_than_or_equal_to(0)"),
        "not_checked"
    );
    sandbox.judge("d.jsonl", "{\"s\":{\"k\":1}}\n{\"s\":{\"price_usd\":1}}").ends("passed");
    with_contract("", &[COLUMN]).judge("d.jsonl", "{\"a\":1}\n{\"A\":-1}").ends("warned").says("`A` looks like it");
}

#[test]
fn folders_and_globs_bring_their_partitions() {
    let sandbox = with_contract(
        "strict: true",
        &[COLUMN, "name: day, type: date, nullable: false", "name: shop, type: string, allowed_values: [a b]"],
    );
    let rows = |values: Vec<i64>| parquet(vec![("a", array(Int64Array::from(values)))]);
    sandbox
        .write("env=prod/t/day=2026-01-01/shop=a%20b/0.parquet", rows(vec![1, 2]))
        .write("env=prod/t/day=soon/shop=__HIVE_DEFAULT_PARTITION__/0.parquet", rows(vec![3]));
    sandbox.write("env=prod/t/_SUCCESS", "").write("env=prod/t/_temporary/1.parquet", "partial");
    for arguments in [&["env=prod/t"][..], &["env=prod/t/**/*.parquet"], &["env=prod/t", "env=prod/t/day=soon"]] {
        sandbox.validate(arguments).reads(3).finds(&["day coerce_dtype('Date') 0 soon"]);
    }
    sandbox.write("env=prod/t/README.md", "# t").validate(&["env=prod/t"]).reads(3).says("README.md is not data");
    sandbox.validate(&["nothing/*.csv"]).exits(2).says("nothing/*.csv: no file matches");
}

#[test]
fn a_sensitive_partition_is_hidden_in_file_names() {
    let sandbox = with_contract("", &[COLUMN, "name: who, type: string, classification: pii"]);
    sandbox.write("t/who=ada/day=1/0.csv", "a\n-1\n").write("t/who=ada/notes.md", "");
    let run = sandbox.validate(&["t", "--failures-out", "cases.csv"]).exits(1);
    run.says("t/who=[redacted]/day=1/0.csv").says("t/who=[redacted]/notes.md").never_says("ada");
    assert!(!sandbox.read("cases.csv").contains("ada"));
    sandbox.validate(&["t", "--show-sensitive"]).says("t/who=ada/day=1/0.csv");
}

#[test]
fn a_name_with_brackets_is_not_a_glob() {
    with_contract("", &[COLUMN]).write("d1.csv", "a\n1\n").judge("d[1].csv", "a\n1\n-1\n").finds(&FAILURE);
}

#[test]
fn table_formats_are_refused_by_name() {
    let (sandbox, rows) = (with_contract("", &[COLUMN]), parquet(vec![("a", array(Int64Array::from(vec![1])))]));
    sandbox
        .write("d/_delta_log/0.json", "{}")
        .write("d/0.parquet", &rows)
        .write("i/metadata/v1.metadata.json", "{}")
        .write("i/data/0.parquet", &rows);
    for (argument, kind) in [("d", "Delta"), ("d/*.parquet", "Delta"), ("i", "Iceberg"), ("i/data", "Iceberg")] {
        sandbox.validate(&[argument]).exits(2).says(kind);
    }
}

#[test]
fn each_checks_files_apart() {
    let sandbox = with_contract("sla: {row_count: {max: 1}}", &["name: a, type: integer, unique: true"]);
    sandbox.write("1.csv", "a\n1\n").write("2.csv", "a\n1\n");
    sandbox.validate(&["1.csv", "2.csv"]).exits(1);
    sandbox.validate(&["1.csv", "2.csv", "--each"]).ends("passed").reads(2);
}

#[test]
fn a_row_that_stands_for_a_missing_header_is_not_shown() {
    let sandbox = with_contract("strict: true", &[COLUMN, "name: email, type: string, classification: pii"]);
    sandbox.judge("d.csv", "1,ada@example.com\n2,b@example.com\n").exits(1).says("add a header").never_says("ada@");
    sandbox.cvc(&["infer", "d.csv"]).exits(2).says("header").never_says("ada@");
}

#[test]
fn one_last_row_of_nulls_in_a_saved_file_is_not_skipped_in_silence() {
    let sandbox = with_contract("", &["name: x, type: int, nullable: false", "name: y, type: int"]);
    sandbox.judge("d.csv", "x;y\n1;2\n;\n").ends("warned").says("bare delimiters");
}

#[test]
fn a_malformed_row_in_a_referenced_file_is_named() {
    let sandbox = with_contract("", &["name: id, type: int, references: u.id"]);
    sandbox.write("d.csv", "id\n7\n").write("u.csv", "id,n\n1,a\n7,b,c\n");
    sandbox.validate(&["d.csv", "--ref", "u=u.csv"]).exits(1).says("u.csv:3: a row is malformed");
}

#[test]
fn a_mistyped_service_level_counts_for_fail_on_warning() {
    let sandbox = with_contract("sla: {freshness: 24hs}", &[COLUMN]);
    sandbox.judge("d.csv", "a\n1\n").exits(0);
    sandbox.validate(&["d.csv", "--fail-on", "warning"]).exits(1);
}

#[test]
fn a_json_record_that_starts_like_the_first_is_still_read_for_itself() {
    let records = [
        r#"{"a":1,"b":"x","c":0}"#,
        r#"{"a":-2,"b":"\u00e9\"","c":[{"a":-9}]}"#,
        r#"{"a":-3,"c":0,"b":"long"}"#,
        r#"{"a":4,"b":"x","c":0,"a":-4}"#,
        r#"{"a":-5,"b":"x","c":0} oops"#,
        r#"{"a":-06,"b":"x","c":0}"#,
        r#"{"a":7,"b":"long","c":0"#,
        r#"{"a": -8,"b":null,"c":0}"#,
    ];
    let sandbox = with_contract("", &["name: a, type: integer, minimum: 0", "name: b, type: string, max_length: 1"]);
    let report = sandbox.judge("d.jsonl", records.join("\n")).reads(8).json();
    let found = |check: &str, key: &str| {
        let cases = report["failure_cases"].as_array().unwrap().iter();
        cases.filter(|case| plain(&case["check"]).starts_with(check)).map(|case| plain(&case[key])).collect::<Vec<_>>()
    };
    assert_eq!(found("malformed_row", "line"), ["4", "5", "6", "7"]);
    assert_eq!(found("greater_than", "failure_case"), ["-2", "-3", "-8"]);
    assert_eq!(found("str_length", "failure_case"), ["é\"", "long"]);
}

#[test]
fn json_lines_keep_their_numbers_across_reads_with_any_line_end() {
    let sandbox = with_contract("", &["name: a, type: integer, minimum: 0"]);
    // One of these paddings puts the end of the first megabyte inside a CRLF.
    let cases = [("\n", 0), ("\r", 0)].into_iter().chain((0..16).map(|padding| ("\r\n", padding)));
    for (end, padding) in cases {
        let text = " ".repeat(padding) + &format!("{{\"a\":12345678}}{end}").repeat(70_000) + end + "{\"a\":-1}";
        assert_eq!(sandbox.judge("d.jsonl", text).reads(70_001).lines(), [70_002], "{end:?} after {padding}");
    }
}
