//! Files that cannot be checked, and the limits.

use arrow_array::Int64Array;
use proptest::prelude::*;
use proptest::sample::Index;

use super::*;
use crate::support::{repository, seeded};

#[test]
fn an_unreadable_file_is_exit_2_and_is_named() {
    let sandbox = with_contract("", &["name: a, type: integer"]);
    let table = batch(vec![("a", array(Int64Array::from_iter_values(0..999)))]);
    let half = |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec();
    let cases: [(&str, Vec<u8>, &str); 13] = [
        ("empty.csv", vec![], "is empty"),
        ("empty.parquet", vec![], "is empty"),
        ("blank.csv", "\n\n".into(), "is empty"),
        ("text.parquet", "a\n1\n".into(), "not a readable Parquet"),
        ("cut.parquet", half(parquet_in_groups(&table, 99)), "not a readable Parquet"),
        ("cut.arrow", half(ipc(&table)), "not a readable Arrow"),
        (
            "cut.csv.gz",
            half(gzip((0..9999).fold("a\n".to_owned(), |text, row| text + &format!("{row}\n")))),
            "cannot decompress",
        ),
        ("cut.json", "[{\"a\":1},{\"a\":2}".into(), "never closes"),
        ("text.jsonl", "a\n1\n".into(), "no record of this file is a JSON object"),
        ("text.xlsx", "a\n1\n".into(), "not a readable Excel"),
        ("page.csv", "<!DOCTYPE html><html>".into(), "HTML"),
        ("noise.csv", (0..=255).cycle().take(999).collect(), "binary"),
        ("other.yaml", "a: 1".into(), "YAML, not data"),
    ];
    for (name, content, cause) in cases {
        let run = sandbox.judge(name, content).exits(2).says(name).says(cause);
        assert_eq!(run.stdout, "");
    }
    sandbox.validate(&["missing.csv"]).exits(2).says("missing.csv: no such file");
    sandbox.validate(&[]).exits(2).says("no data");
}

/// With less address space than an unbounded reader would need.
#[cfg(target_os = "linux")]
fn in_little_memory(sandbox: &Sandbox, arguments: &str) -> Run {
    let mut shell = assert_cmd::Command::new("sh");
    shell.args(["-c", &format!("ulimit -v 1500000; exec \"$0\" {arguments}"), env!("CARGO_BIN_EXE_cvc")]);
    Run::of(shell.current_dir(sandbox.path("")).timeout(std::time::Duration::from_secs(120)))
}

#[cfg(target_os = "linux")]
#[test]
fn a_row_past_the_limit_is_refused() {
    let sandbox = with_contract("", &["name: a, type: string"]);
    let endless = zstd::encode_all(&vec![b'x'; 16 << 20][..], 1).unwrap().repeat(200);
    for (name, start) in [
        ("d.csv.zst", "a\n"),
        ("quoted.csv.zst", "a\n\""),
        ("d.jsonl.zst", "{\"a\":\"x\"}\n{\"a\":\""),
        ("d.json.zst", "[{\"a\":\""),
    ] {
        sandbox.write(name, [zstd::encode_all(start.as_bytes(), 1).unwrap(), endless.clone()].concat());
        in_little_memory(&sandbox, &format!("validate c.yaml {name} --threads 2")).exits(2).says(name).says("64 MiB");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_endless_line_on_standard_input_is_not_copied_forever() {
    in_little_memory(&with_contract("", &["name: a, type: string"]), "validate c.yaml - < /dev/zero")
        .exits(2)
        .says("<stdin>");
}

#[cfg(target_os = "linux")]
#[test]
fn a_contract_past_a_limit_is_refused() {
    let laughs = (1..12).fold("x-0: &a0 [a, a, a, a, a, a, a, a, a]\n".to_owned(), |text, level| {
        text + &format!("x-{level}: &a{level} [{}]\n", vec![format!("*a{}", level - 1); 9].join(", "))
    });
    let cases = [
        (format!("# {}", "x".repeat(16 << 20)), "16 MiB"),
        (format!("x-deep: {}", "[".repeat(100_000)), "64 levels"),
        (format!("x-deep:\n{}x", "- ".repeat(100_000)), "64 levels"),
        (laughs, "a million nodes"),
    ];
    for (top, limit) in cases {
        in_little_memory(&with_contract(&top, &["name: a, type: string"]), "lint c.yaml")
            .exits(2)
            .says("c.yaml")
            .says(limit);
    }
}

/// The payments fixture in each format that has a reader of its own, and its contract.
fn fixtures() -> &'static [(&'static str, Vec<u8>)] {
    static FIXTURES: std::sync::LazyLock<Vec<(&str, Vec<u8>)>> = std::sync::LazyLock::new(|| {
        let [contract, csv, parquet] =
            ["contracts/payments.yaml", "fixtures/payments.csv", "fixtures/payments.parquet"]
                .map(|path| std::fs::read(repository(path)).unwrap());
        let sandbox = Sandbox::new();
        sandbox.write("c.yaml", &contract).write("d.csv", &csv).validate(&["d.csv", "--valid-out", "d.json"]).exits(0);
        let table =
            parquet::arrow::arrow_reader::ParquetRecordBatchReader::try_new(bytes::Bytes::from(parquet.clone()), 99)
                .unwrap()
                .next()
                .unwrap()
                .unwrap();
        let mut workbook = rust_xlsxwriter::Workbook::new();
        workbook.set_properties(
            &rust_xlsxwriter::DocProperties::new()
                .set_creation_datetime(&rust_xlsxwriter::ExcelDateTime::from_ymd(2026, 1, 1).unwrap()),
        );
        workbook
            .add_worksheet()
            .write_row_matrix(0, 0, std::str::from_utf8(&csv).unwrap().lines().map(|line| line.split(',')))
            .unwrap();
        let others = [
            ("d.arrow", ipc(&table)),
            ("d.json", sandbox.read("d.json").into()),
            ("d.csv.gz", gzip(&csv)),
            ("d.xlsx", workbook.save_to_buffer().unwrap()),
        ];
        [("d.csv", csv), ("d.parquet", parquet), ("c.yaml", contract)].into_iter().chain(others).collect()
    });
    &FIXTURES
}

proptest! {
    #![proptest_config(seeded(140))]

    #[test]
    fn a_damaged_file_never_crashes_the_run(which in any::<Index>(), flips in prop::collection::vec((any::<Index>(), 0..8u8), 0..4), cut in any::<Index>()) {
        let (name, mut content) = which.get(fixtures()).clone();
        let length = content.len();
        flips.iter().for_each(|(at, bit)| content[at.index(length)] ^= 1 << bit);
        content.truncate(if flips.is_empty() { cut.index(length) } else { length });
        let sandbox = Sandbox::new();
        sandbox.write("c.yaml", &fixtures()[2].1).write("d.csv", &fixtures()[0].1).write(name, content);
        let run = sandbox.validate(&[if name == "c.yaml" { "d.csv" } else { name }]).never_says("panicked").never_says("internal error");
        prop_assert!(matches!(run.code, 0 | 1) || (run.code == 2 && (run.stderr.contains(name) || run.stderr.contains("out of memory"))), "{run:?}");
        let has_an_end_mark = !matches!(name, "d.csv" | "c.yaml");
        prop_assert!(run.code == 2 || !flips.is_empty() || !has_an_end_mark || cut.index(length) + 1 == length, "{run:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_query_that_is_not_to_be_run_takes_no_memory() {
    let hungry = "SELECT count(DISTINCT lpad(CAST(v AS TEXT), 10000, 'x')) FROM t";
    let checks = format!("quality_checks: [{{name: q, query: \"{hungry}\", minimum: 0}}]");
    let sandbox = with_contract(&checks, &["name: v, type: int64, minimum: 1"]);
    sandbox.write("d.csv", (0..200_000).fold("v\n".to_owned(), |text, row| text + &format!("{row}\n")));
    sandbox.write("other.csv", "w\n1\n");
    for rest in ["d.csv --fail-fast", "other.csv d.csv"] {
        let run = in_little_memory(&sandbox, &format!("validate c.yaml --format json --threads 2 {rest}")).exits(1);
        assert_eq!(run.status_of("q"), "not_checked", "{rest}");
    }
}
