//! Parquet and Arrow: stored types, and what the footer claims.

mod containers;

use arrow_array::types::{Int8Type, Int32Type};
use arrow_array::*;

use super::*;

#[test]
fn a_stored_type_must_be_of_the_family_and_no_wider() {
    let decimals = || array(Decimal128Array::from(vec![150]).with_precision_and_scale(6, 2).unwrap());
    let cases = [
        (array(Int16Array::from(vec![1])), "int32", "int8"),
        (array(UInt32Array::from(vec![1])), "int64", "int32"),
        (array(Int8Array::from(vec![1])), "number", "uint64"),
        (array(Float64Array::from(vec![1.0])), "double", "float32"),
        (array(Float32Array::from(vec![1.0])), "float", "integer"),
        (decimals(), "'decimal(7,3)'", "'decimal(6,3)'"),
        (decimals(), "decimal", "float"),
        (array(["x"].into_iter().collect::<DictionaryArray<Int8Type>>()), "string", "binary"),
        (array(LargeStringArray::from(vec!["x"])), "text", "date"),
        (array(TimestampSecondArray::from(vec![1]).with_timezone("+02:00")), "timestamp", "date"),
        (array(Time32MillisecondArray::from(vec![1])), "time", "duration"),
        (
            array(ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(1)])])),
            "list, items: int32",
            "list, items: int16",
        ),
    ];
    for (values, fits, does_not) in cases {
        let table = batch(vec![("x", values)]);
        for (name, content) in [("d.parquet", parquet_in_groups(&table, 9)), ("d.arrow", ipc(&table))] {
            with_contract("", &[&format!("name: x, type: {fits}, unique: true")]).judge(name, &content).ends("passed");
            let failures =
                with_contract("", &[&format!("name: x, type: {does_not}")]).judge(name, &content).exits(1).failures();
            assert!(failures.len() == 1 && failures[0].contains(" dtype('"), "{does_not}: {failures:?}");
        }
    }
}

#[test]
fn coerce_casts_each_cell_and_loses_nothing() {
    let sandbox = with_contract("", &["name: n, type: int8, minimum: 2", "name: day, type: date"]);
    let content = parquet(vec![
        ("n", array(Float64Array::from(vec![1.0, 2.5, 300.0]))),
        ("day", array(StringArray::from(vec![Some("2026-01-01"), Some("soon"), None]))),
    ]);
    assert_eq!(sandbox.judge("d.parquet", content).status_of("greater_than_or_equal_to(2)"), "not_checked");
    sandbox.validate(&["d.parquet", "--coerce"]).finds(&[
        "n coerce_dtype('Int8') 1 2.5",
        "n coerce_dtype('Int8') 2 300.0",
        "day coerce_dtype('Date') 1 soon",
        "n greater_than_or_equal_to(2) 0 1",
    ]);
}

#[test]
fn coerce_does_not_round_a_stored_number_to_a_float() {
    let sandbox = with_contract("", &["name: x, type: float"]);
    sandbox.write("d.parquet", parquet(vec![("x", array(Int64Array::from(vec![3, (1 << 53) + 1])))]));
    sandbox.validate(&["d.parquet", "--coerce"]).finds(&["x coerce_dtype('Float64') 1 9007199254740993"]);
}

/// One row of one fixed-length column, with a logical type that Arrow's writer does not give.
fn annotated(annotation: &str, value: &[u8]) -> Vec<u8> {
    use ::parquet::data_type::FixedLenByteArrayType;
    let message = format!("message m {{ required fixed_len_byte_array({}) x ({annotation}); }}", value.len());
    let schema = Arc::new(::parquet::schema::parser::parse_message_type(&message).unwrap());
    let mut writer =
        ::parquet::file::writer::SerializedFileWriter::new(Vec::new(), schema, Default::default()).unwrap();
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<FixedLenByteArrayType>().write_batch(&[value.to_vec().into()], None, None).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn a_uuid_is_text_or_bytes_and_an_interval_is_refused() {
    for ty in ["string, format: uuid, pattern: '^abab'", "binary, min_length: 16"] {
        with_contract("", &[&format!("name: x, type: {ty}")])
            .judge("d.parquet", annotated("UUID", &[0xab; 16]))
            .ends("passed");
    }
    crate::support::Sandbox::new()
        .write("d.parquet", annotated("UUID", &[0xab; 16]))
        .cvc(&["infer", "d.parquet"])
        .exits(0)
        .says("type: string");
    let sandbox = with_contract("", &["name: x, type: duration, maximum: 1d"]);
    sandbox
        .write("d.parquet", annotated("INTERVAL", &[3, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]))
        .validate(&["d.parquet", "--coerce"])
        .exits(2)
        .says("months");
}

#[test]
fn published_timestamps_stay_timestamps_when_files_differ_in_zone() {
    let sandbox = with_contract("", &["name: x, type: timestamp"]);
    sandbox.write("1.parquet", parquet(vec![("x", array(TimestampMillisecondArray::from(vec![1])))]));
    sandbox
        .write("2.parquet", parquet(vec![("x", array(TimestampNanosecondArray::from(vec![1]).with_timezone("UTC")))]));
    sandbox.validate(&["1.parquet", "2.parquet", "--valid-out", "o.parquet"]).exits(0);
    sandbox.validate(&["o.parquet"]).ends("passed").reads(2);
}

#[test]
fn a_float32_is_the_number_that_it_is_spelt_as() {
    let sandbox = with_contract(
        "quality_checks: [x <= 0.1, {name: e, expr: x <= 0.1}]",
        &["name: x, type: float, maximum: 0.1, allowed_values: [0.1], multiple_of: 0.1"],
    );
    sandbox.judge("d.parquet", parquet(vec![("x", array(Float32Array::from(vec![0.1])))])).exits(0).finds(&[]);
}

#[test]
fn a_timestamp_without_an_offset_is_on_the_declared_clock() {
    let sandbox = with_contract("", &["name: x, type: timestamp, timezone: Asia/Tokyo, minimum: 1970-01-01T00:00:00Z"]);
    let hours = || TimestampMillisecondArray::from(vec![8 * 3_600_000, 9 * 3_600_000]);
    sandbox
        .judge("d.parquet", parquet(vec![("x", array(hours()))]))
        .finds(&["x greater_than_or_equal_to(1970-01-01T00:00:00Z) 0 1969-12-31T23:00:00Z"]);
    sandbox.judge("d.parquet", parquet(vec![("x", array(hours().with_timezone("UTC")))])).ends("passed");
}

#[test]
fn a_column_of_nulls_meets_any_type_but_not_a_ban_on_nulls() {
    let content = parquet(vec![("x", array(NullArray::new(1)))]);
    with_contract("", &["name: x, type: date, minimum: 2026-01-01"]).judge("d.parquet", &content).ends("passed");
    with_contract("", &["name: x, type: date, nullable: false"])
        .judge("d.parquet", &content)
        .finds(&["x not_nullable 0 null"]);
}

#[test]
fn repeated_strings_are_judged_through_their_dictionary() {
    let values: StringArray =
        (0..5000).map(|row| if row == 4321 { Some("odd") } else { (row % 7 > 0).then_some("usual") }).collect();
    let sandbox = with_contract("", &["name: x, type: string, pattern: '^u', allowed_values: [usual]"]);
    sandbox
        .judge("d.parquet", parquet_in_groups(&batch(vec![("x", array(values))]), 2000))
        .finds(&["x isin(['usual']) 4321 odd", "x str_matches('^u') 4321 odd"]);
}

#[test]
fn statistics_are_never_believed() {
    let (honest, planted) = (77_777_777i64, -5i64);
    let mut content = parquet(vec![("x", array(Int64Array::from(vec![1, honest, 99_999_999])))]);
    let at = content.windows(8).position(|bytes| bytes == honest.to_le_bytes()).unwrap();
    content[at..at + 8].copy_from_slice(&planted.to_le_bytes());
    with_contract("", &["name: x, type: integer, minimum: 1"])
        .judge("d.parquet", content)
        .finds(&["x greater_than_or_equal_to(1) 1 -5"]);
}

#[test]
fn one_large_row_group_is_shared_without_losing_a_row() {
    let rows = 2_200_000;
    let content = parquet_in_groups(
        &batch(vec![("x", array(Int8Array::from_iter_values((0..rows).map(|row| i8::from(row % 1_099_999 == 0)))))]),
        rows,
    );
    let failure = |row: usize| format!("x less_than(1) {row} 1");
    assert_eq!(
        with_contract("", &["name: x, type: int8, exclusive_maximum: 1"])
            .judge("d.parquet", content)
            .reads(rows as u64)
            .failures(),
        [0, 1_099_999, 2_199_998].map(failure)
    );
}

#[test]
fn threads_share_the_columns_of_a_row_group_whose_pages_are_huge() {
    let rows = 1_100_000;
    let flags = |every: usize| array(Int8Array::from_iter_values((1..=rows).map(|row| i8::from(row % every == 0))));
    let columns = batch(vec![("x", flags(rows)), ("unread", flags(2)), ("y", flags(500_000)), ("z", flags(700_000))]);
    let properties =
        WriterProperties::builder().set_max_row_group_row_count(Some(rows)).set_data_page_row_count_limit(rows);
    let mut writer = ArrowWriter::try_new(Vec::new(), columns.schema(), Some(properties.build())).unwrap();
    writer.write(&columns).unwrap();
    let mut content = writer.into_inner().unwrap();
    let sandbox = with_contract(
        "",
        &["name: x, type: int8, maximum: 0", "name: y, type: int8, maximum: 0", "name: z, type: int8, maximum: 0"],
    );
    let expected = [("x", 1_099_999), ("y", 499_999), ("y", 999_999), ("z", 699_999)]
        .map(|(column, row)| format!("{column} less_than_or_equal_to(0) {row} 1"));
    for threads in ["1", "2", "5"] {
        let run = sandbox.write("d.parquet", &content).validate(&["d.parquet", "--threads", threads]);
        assert_eq!(run.reads(rows as u64).failures(), expected);
    }
    // The first page header, which one of the threads meets.
    content[4..24].fill(0xff);
    sandbox
        .write("d.parquet", &content)
        .validate(&["d.parquet", "--threads", "2"])
        .exits(2)
        .says("not a readable Parquet file");
}
