//! Archives, joined streams and workbooks, and what Parquet's annotations say about its bytes.

use std::io::{Cursor, Write};

use ::parquet::data_type::{ByteArrayType, DataType, FixedLenByteArrayType, Int96, Int96Type};
use ::parquet::file::metadata::KeyValue;
use ::parquet::file::writer::SerializedFileWriter;
use arrow_array::Int64Array;

use super::*;

const COLUMN: &str = "name: a, type: integer, minimum: 0";

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        let stored = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
        archive.start_file(*name, stored).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_zip_of_one_file_is_that_file() {
    let sandbox = with_contract("", &[COLUMN]);
    let table = parquet(vec![("a", array(Int64Array::from(vec![1, -1])))]);
    for (name, content) in [("x/d.csv", &b"a\n1\n-1\n"[..]), ("d.csv.gz", &gzip("a\n1\n-1\n")), ("d.parquet", &table)] {
        sandbox
            .judge("d.zip", zip(&[("__MACOSX/._d.csv", b"\0\x05"), (name, content)]))
            .finds(&["a greater_than_or_equal_to(0) 1 -1"])
            .says("\"zip\"");
    }
    sandbox.judge("d.zip", zip(&[("a.csv", b"a\n1\n"), ("b.csv", b"a\n-1\n")])).exits(2).says("holds 2 files");
    let whole = zip(&[("d.csv", b"a\n111\n")]);
    sandbox.judge("d.csv.zip", &whole[..50]).exits(2).says("not a readable zip").never_says("workbook");
    let mut altered = whole.clone();
    altered[whole.windows(3).position(|bytes| bytes == b"111").unwrap()] = b'2';
    sandbox.judge("d.csv.zip", altered).exits(2).says("cannot decompress it as zip");
}

#[test]
fn what_expands_without_end_is_refused() {
    let frame = |bytes: &[u8]| zstd::encode_all(bytes, 1).unwrap();
    let terabyte = [frame(b"PAR1\0"), frame(&vec![0; 16 << 20]).repeat(1 << 16)].concat();
    let sandbox = with_contract("", &[COLUMN]);
    sandbox.judge("d.parquet.zst", terabyte).exits(2).says("d.parquet.zst").says("256 MiB and 500 times");

    // The size that a member claims is in the archive's directory, 24 bytes into the member's entry.
    let mut workbook = zip(&[("xl/sharedStrings.xml", b"<sst/>")]);
    let entry = workbook.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    workbook[entry + 24..entry + 28].copy_from_slice(&(1u32 << 30).to_le_bytes());
    sandbox.judge("d.xlsx", workbook).exits(2).says("256 MiB and 500 times");
}

#[test]
fn a_cell_past_the_row_limit_is_refused() {
    let strings = [&b"<sst><si><t>"[..], &vec![b'x'; 65 << 20], b"</t></si></sst>"].concat();
    with_contract("", &[COLUMN]).judge("d.xlsx", zip(&[("xl/sharedStrings.xml", &strings)])).exits(2).says("64 MiB");
}

#[test]
fn an_opendocument_formula_without_a_result_is_no_null() {
    let number = r#"<table:table-cell table:formula="of:=1+1" office:value-type="float" office:value="2"/>"#;
    let rows = [
        r#"<table:table-cell office:value-type="string"><text:p>a</text:p></table:table-cell>"#,
        r#"<table:table-cell table:formula="of:=1-5"/>"#,
        number,
        r#"<table:table-cell table:formula="of:=1-6"/>"#,
    ];
    let rows = rows.map(|cell| format!("<table:table-row>{cell}</table:table-row>")).concat();
    let content =
        format!(r#"<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>"#);
    let workbook = zip(&[
        ("mimetype", b"application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", b"<manifest:manifest/>"),
        ("content.xml", content.as_bytes()),
    ]);
    with_contract("", &[COLUMN])
        .judge("d.ods", workbook)
        .reads(3)
        .finds(&["a coerce_dtype('Int64') 0 =1-5", "a coerce_dtype('Int64') 2 =1-6"]);
}

#[test]
fn every_arrow_stream_of_a_file_is_read() {
    let table = |name, value| batch(vec![(name, array(Int64Array::from(vec![value])))]);
    let stream = |table: RecordBatch| {
        let mut writer = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &table.schema()).unwrap();
        writer.write(&table).unwrap();
        writer.into_inner().unwrap()
    };
    let sandbox = with_contract("", &[COLUMN]);
    sandbox
        .judge("d.arrows", [1, 2, -3].map(|value| stream(table("a", value))).concat())
        .finds(&["a greater_than_or_equal_to(0) 2 -3"]);
    sandbox.judge("d.arrows", [stream(table("a", 1)), stream(table("b", 1))].concat()).exits(2).says("columns differ");
    sandbox.judge("d.arrow", [ipc(&table("a", 1)), ipc(&table("a", -1))].concat()).exits(2).says("joined");
}

#[test]
fn json_objects_need_nothing_between_them() {
    let sandbox = with_contract("", &[COLUMN]);
    let long = format!(r#"{{"a":1,"s":"{}"}}"#, "}{".repeat(5000));
    for first in [r#"{"a":1}"#, "{\"a\":1} ", "{\"a\":1}\n", &long] {
        sandbox
            .judge("d.json", format!(r#"{first}{{"a":2}}{{"a":-3}}"#))
            .reads(3)
            .finds(&["a greater_than_or_equal_to(0) 2 -3"]);
    }
    sandbox.judge("d.json", "{\"a\":1}\n{\"a\":2}{\"a\":\n{\"a\":3}\n").reads(3).exits(1).says("malformed_row");
}

#[test]
fn a_key_of_its_own_in_each_record_is_read() {
    let records: String = (0..30_000).map(|n| format!("{{\"a\":{},\"k{n}\":1}}\n", 29_998 - n)).collect();
    with_contract("", &[COLUMN, "name: absent, type: string, optional: true"])
        .judge("d.jsonl", records)
        .finds(&["a greater_than_or_equal_to(0) 29999 -1"]);
}

#[test]
fn what_an_encoding_forbids_fails_its_own_row() {
    let sandbox = with_contract("", &["name: s, type: string"]);
    let utf16 = |before: &str, after: &str| {
        let units = before.encode_utf16().chain([0xd800]).chain(after.encode_utf16());
        units.flat_map(u16::to_le_bytes).collect::<Vec<u8>>()
    };
    sandbox.judge("d.csv", utf16("s\né\nx", "y\nz\n")).reads(3).exits(1).says("not valid in the file's encoding");
    sandbox.judge("d.jsonl", utf16("{\"s\":\"é\"}\n{\"s\":\"", "\"}\n")).reads(2).exits(1).says("malformed_row");
    sandbox.write("d.csv", b"s\n\x93\x8c\n\x93\n").validate(&["d.csv", "--encoding", "shift_jis"]).reads(2).exits(1);
}

/// One value of one column, in a schema that Arrow's writer cannot give. No field may be optional.
fn one_value<T: DataType>(fields: &str, value: T::T, metadata_key: &str) -> Vec<u8> {
    let schema = ::parquet::schema::parser::parse_message_type(&format!("message m {{ {fields} }}")).unwrap();
    let mut writer = SerializedFileWriter::new(Vec::new(), Arc::new(schema), Default::default()).unwrap();
    writer.append_key_value_metadata(KeyValue::new(metadata_key.into(), "4.0.0".to_owned()));
    let mut group = writer.next_row_group().unwrap();
    let mut column = group.next_column().unwrap().unwrap();
    column.typed::<T>().write_batch(&[value], Some(&[1]), Some(&[0])).unwrap();
    column.close().unwrap();
    group.close().unwrap();
    writer.into_inner().unwrap()
}

#[test]
fn an_enum_and_a_nested_uuid_are_text() {
    let suit = one_value::<ByteArrayType>("required binary x (ENUM);", "CLUBS".into(), "writer");
    with_contract("", &["name: x, type: string, allowed_values: [HEARTS]"])
        .judge("d.parquet", &suit)
        .finds(&["x isin(['HEARTS']) 0 CLUBS"]);
    with_contract("", &["name: x, type: binary"]).judge("d.parquet", &suit).ends("passed");

    let (uuid, text) = ("fixed_len_byte_array(16) id (UUID);", "type: string, format: uuid, pattern: '^cd'");
    for (fields, declared) in [
        (format!("required group x {{ required {uuid} }}"), format!("struct, fields: [{{name: id, {text}}}]")),
        (
            format!("required group x (LIST) {{ repeated group list {{ required {uuid} }} }}"),
            format!("list, items: {{{text}}}"),
        ),
    ] {
        let run = with_contract("", &[&format!("name: x, type: {declared}")])
            .judge("d.parquet", one_value::<FixedLenByteArrayType>(&fields, vec![0xab; 16].into(), "writer"));
        assert_eq!(run.failures().len(), 1);
        run.says("str_matches('^cd')").says("abababab-abab-abab-abab-abababababab");
    }
    let nested = format!("required group x {{ required {uuid} }}");
    with_contract("", &["name: x, type: struct, fields: [{name: id, type: binary, max_length: 16}]"])
        .judge("d.parquet", one_value::<FixedLenByteArrayType>(&nested, vec![0xab; 16].into(), "writer"))
        .ends("passed");
}

#[test]
fn an_int96_from_spark_is_an_instant() {
    // Midnight on Julian day 2,461,101, which is 2026-03-01.
    let file = |key| one_value::<Int96Type>("required int96 x;", Int96::from(vec![0, 0, 2_461_101]), key);
    let sandbox = with_contract("", &["name: x, type: timestamp, timezone: Asia/Tokyo, minimum: 2026-03-01T00:00:00Z"]);
    sandbox.judge("d.parquet", file("org.apache.spark.version")).ends("passed");
    sandbox.judge("d.parquet", file("writer")).exits(1).says("2026-02-28T15:00:00Z");
}
