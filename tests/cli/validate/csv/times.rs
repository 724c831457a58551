//! Dates and times as exports spell them.

use arrow_array::Int64Array;

use super::*;

const BEFORE_NOON: &str = "name: at, type: timestamp, maximum: '2026-07-01T12:00:00Z'";
const TOO_LATE: &str = "at less_than_or_equal_to(2026-07-01T12:00:00Z) 1";

#[test]
fn a_named_zone_counts_with_and_without_a_format() {
    let content = "at\n2026-07-01 13:00:00 Europe/Paris\n2026-07-01 08:30:00 EDT\n2026-07-01 01:00:00 CST\n";
    for format in ["", ", format: '%Y-%m-%d %H:%M:%S %Z'"] {
        with_contract("", &[&format!("{BEFORE_NOON}{format}")])
            .judge("d.csv", content)
            .finds(&[
                "at coerce_dtype('Datetime') 2 2026-07-01 01:00:00 CST",
                &format!("{TOO_LATE} 2026-07-01T12:30:00Z"),
            ])
            .says("CST has several meanings");
    }
}

#[test]
fn an_epoch_is_the_same_instant_in_every_format() {
    let sandbox = with_contract("", &[&format!("{BEFORE_NOON}, format: epoch_ms, timezone: Asia/Tokyo")]);
    let counts = [1_782_907_200_000, 1_782_907_200_001];
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "at").unwrap().write_column(1, 0, counts.map(|count| count as f64)).unwrap();
    for (name, content) in [
        ("d.csv", format!("at\n{}\n{}\n", counts[0], counts[1]).into_bytes()),
        ("d.jsonl", format!("{{\"at\":{}}}\n{{\"at\":\"{}\"}}\n", counts[0], counts[1]).into_bytes()),
        ("d.xlsx", workbook.save_to_buffer().unwrap()),
        ("d.parquet", parquet(vec![("at", array(Int64Array::from(counts.to_vec())))])),
    ] {
        sandbox
            .write(name, content)
            .validate(&[name, "--coerce"])
            .finds(&[&format!("{TOO_LATE} 2026-07-01T12:00:00.001Z")]);
    }
    sandbox.write("d.csv", "at\n1500\n").validate(&["d.csv", "--valid-out", "v.jsonl"]).exits(0);
    assert_eq!(sandbox.read("v.jsonl"), "{\"at\":1500}\n");
    sandbox.write("o.yaml", sandbox.cvc(&["export", "c.yaml", "--to", "odcs"]).exits(0).stdout);
    sandbox.cvc(&["validate", "o.yaml", "d.csv"]).exits(0);
}

#[test]
fn a_count_that_fails_names_its_epoch() {
    with_contract("", &[BEFORE_NOON]).judge("d.csv", "at\n1782907200\n").exits(1).says("format: epoch_s");
    let in_seconds = with_contract("", &[&format!("{BEFORE_NOON}, format: epoch_s")]);
    in_seconds.judge("d.jsonl", "{\"at\":1782907200000000}\n").exits(1).says("format: epoch_us");
    with_contract("", &["name: on, type: date, format: epoch_s"]).cvc(&["lint", "c.yaml"]).says("type: timestamp");
}

#[test]
fn a_time_with_an_offset_and_a_timestamp_without_separators_are_read() {
    with_contract("", &[BEFORE_NOON, "name: opens, type: time, minimum: '09:00'"])
        .judge("d.csv", "at,opens\n20260701T140000+0200,09:00:00Z\n20260701T120001Z,10:30:00+02:00\n")
        .finds(&[&format!("{TOO_LATE} 2026-07-01T12:00:01Z"), "opens greater_than_or_equal_to(09:00) 1 08:30:00"]);
}

#[test]
fn a_number_in_a_worksheet_is_a_date_as_its_digits_are() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "day").unwrap().write_column(1, 0, [20260301, 20260230, 46082]).unwrap();
    let content = workbook.save_to_buffer().unwrap();
    for column in ["name: day, type: date, format: '%Y%m%d'", "name: day, type: date"] {
        with_contract("", &[column])
            .judge("d.xlsx", &content)
            .finds(&["day coerce_dtype('Date') 1 20260230", "day coerce_dtype('Date') 2 46082"]);
    }
}
