//! Queries run during the pass that checks their table where that is possible, and the report is the same either way.

use arrow_array::{Decimal128Array, Float64Array, Int64Array, NullArray, StringArray};
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::json;

use super::*;
use crate::support::seeded;

const QUERIES: [&str; 7] = [
    "SELECT sum(v) FROM t",
    "SELECT max(v) / 3 FROM t WHERE k > 1",
    "SELECT sum(k) FROM t",
    "SELECT count(*) FROM (SELECT DISTINCT * FROM t) z",
    "SELECT v FROM t",
    "SELECT sum(10 % (k - 2)) FROM t",
    "SELECT sum(CAST(v AS TINYINT) * CAST(k * 50 AS TINYINT)) FROM t",
];
const FLAGS: [&[&str]; 4] = [&[], &[], &["--fail-fast"], &["--where", "k > 1"]];

/// A file of `k`, which counts from 1, and of `v`, which holds `numbers` in the way that `kind` names.
fn file(kind: &str, numbers: &[i64]) -> (&'static str, Vec<u8>) {
    let text = |rest: &str| {
        numbers.iter().zip(1..).fold("k,v\n".to_owned(), |text, (v, k)| format!("{text}{k},{v}{rest}\n")).into_bytes()
    };
    let each = || numbers.iter().copied();
    let decimals = |scale: i8| {
        array(Decimal128Array::from_iter_values(each().map(i128::from)).with_precision_and_scale(9, scale).unwrap())
    };
    let (name, values) = match kind {
        "text" => return ("csv", text(".25")),
        "bad text" => return ("csv", text("x")),
        "integers" => ("v", array(Int64Array::from_iter_values(each()))),
        "floats" => ("v", array(Float64Array::from_iter_values(each().map(|number| number as f64 / 7.0)))),
        "tenths" => ("v", decimals(1)),
        "thousandths" => ("v", decimals(3)),
        "words" => ("v", array(StringArray::from_iter_values(each().map(|number| number.to_string())))),
        "nulls" => ("v", array(NullArray::new(numbers.len()))),
        _ => ("other", decimals(0)),
    };
    let keys = array(Int64Array::from_iter_values(1..=numbers.len() as i64));
    ("parquet", parquet_in_groups(&batch(vec![("k", keys), (name, values)]), 2))
}

fn kind() -> impl Strategy<Value = &'static str> {
    select(&["text", "bad text", "integers", "floats", "tenths", "thousandths", "words", "nulls", "absent"][..])
}

proptest! {
    #![proptest_config(seeded(128))]

    /// With many threads a lone query gets a pass of its own.
    #[test]
    fn one_pass_answers_as_two_passes_do(
        files in prop::collection::vec((kind(), prop::collection::vec(-99..99i64, 0..5)), 1..4),
        declared in select(&["number", "any", "float64"][..]),
        query in select(&QUERIES[..]),
        flags in select(&FLAGS[..]),
    ) {
        let checks = format!("quality_checks: {}", json!([{"query": query, "minimum": 0}]));
        let sandbox = with_contract(&checks, &["name: k, type: int64", &format!("name: v, type: {declared}, required: false")]);
        let mut arguments = vec!["--now".to_owned(), "2026-03-01T00:00:00Z".to_owned()];
        for (number, (kind, numbers)) in files.iter().enumerate() {
            let (extension, content) = file(kind, numbers);
            arguments.push(format!("{number}.{extension}"));
            sandbox.write(&arguments[number + 2], content);
        }
        let run = |threads: &str| {
            let arguments: Vec<&str> = arguments.iter().map(String::as_str).collect();
            let run = sandbox.validate(&[&arguments[..], flags, &["--threads", threads]].concat());
            (run.code, (run.code != 2).then(|| run.json()["checks"].clone()), run.stderr)
        };
        let (once, twice) = (run("1"), run("8"));
        prop_assert!(once.0 != 2 || once.2.contains("cannot run"), "{}", once.2);
        prop_assert_eq!(once, twice);
    }
}

#[test]
fn a_later_file_may_have_more_places_than_the_first() {
    let checks =
        json!([{"query": "SELECT sum(v) FROM t", "minimum": 0}, {"query": "SELECT min(v) FROM t", "minimum": 0}]);
    let sandbox =
        with_contract(&format!("quality_checks: {checks}"), &["name: k, type: int64", "name: v, type: number"]);
    sandbox.write("1.parquet", file("tenths", &[15]).1).write("2.parquet", file("thousandths", &[1]).1);
    let report = sandbox.validate(&["1.parquet", "2.parquet"]).exits(0).json();
    let measures: Vec<_> =
        report["checks"].as_array().unwrap().iter().filter_map(|it| it["measure"].as_str()).collect();
    assert_eq!(measures, ["1.501", "0.001"]);
}
