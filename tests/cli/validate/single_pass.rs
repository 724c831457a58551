//! Rows are written during the pass that checks them where that is possible, and the files are the same either way.

use arrow_array::{Int32DictionaryArray, Int64Array, StringArray};
use parquet::file::reader::{FileReader, SerializedFileReader};
use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::support::seeded;

/// The cells of a row after its id. Some break a rule or their type, or need a finer type than the rows before them.
fn row() -> impl Strategy<Value = [&'static str; 3]> {
    let usually = |usual: &'static str, odd: &'static [&'static str]| prop_oneof![6 => Just(usual), 1 => select(odd)];
    [
        usually("1", &["-1", "oops", ""]),
        usually("x", &["long", ""]),
        usually("2026-03-01T00:00:00Z", &["2026-03-01T00:00:00.000000001Z"]),
    ]
}

/// A file of the first so many of `id`, `a`, `b`, `at` and an undeclared column.
fn file(format: &str, width: usize, first_id: i64, rows: &[[&str; 3]]) -> Vec<u8> {
    let names = &["id", "a", "b", "at", "extra"][..width];
    let ids = first_id..first_id + rows.len() as i64;
    let cells =
        ids.clone().zip(rows).map(|(id, [a, b, at])| [id.to_string().as_str(), a, b, at, "e"].map(String::from));
    match format {
        "csv" => cells.fold(names.join(",") + "\n", |text, cells| text + &cells[..width].join(",") + "\n").into(),
        "jsonl" => {
            let value = |cell: String| cell.parse::<i64>().map_or(Value::from(cell), Value::from);
            let record = |cells: [String; 5]| Value::from_iter(names.iter().copied().zip(cells.map(value)));
            cells.map(|cells| format!("{}\n", record(cells))).collect::<String>().into()
        }
        _ => {
            let mut columns = vec![
                ("id", array(Int64Array::from_iter_values(ids))),
                ("a", array(rows.iter().map(|row| row[0].parse::<i64>().ok()).collect::<Int64Array>())),
                ("b", array(rows.iter().map(|row| Some(row[1])).collect::<StringArray>())),
            ];
            columns.extend((width == 5).then(|| ("extra", columns[2].1.clone())));
            parquet_in_groups(&batch(columns), 3)
        }
    }
}

proptest! {
    #![proptest_config(seeded(96))]

    /// A key that always holds makes cvc write the rows in a second pass, and changes nothing else.
    #[test]
    fn one_pass_writes_what_two_passes_do(
        files in prop::collection::vec((select(&[4, 4, 4, 3, 5][..]), prop::collection::vec(row(), 1..8)), 1..3),
        on_violation in select(&["quarantine", "quarantine", "warn", "reject"][..]),
        leniency in select(&["", "", ", severity: warning", ", tolerance: 1"][..]),
        from in select(&["csv", "jsonl", "parquet"][..]),
        to in select(&["csv", "jsonl", "parquet"][..]),
        outputs in select(&[0..4, 0..4, 0..2, 2..4][..]),
    ) {
        let (good, bad) = (format!("good.{to}"), format!("bad.{to}"));
        let run = |key: &str| {
            let (id, a) = (format!("name: id, type: int64{key}"), format!("name: a, type: int64, minimum: 0{leniency}"));
            let columns = [&id, &a, "name: b, type: string, max_length: 1", "name: at, type: timestamp, required: false"];
            let sandbox = with_contract(&format!("on_violation: {on_violation}"), &columns);
            for (number, (width, rows)) in files.iter().enumerate() {
                sandbox.write(&format!("in/{number}.{from}"), file(from, *width, 10 * number as i64, rows));
            }
            let flags = ["--valid-out", &good, "--quarantine-out", &bad];
            let run = sandbox.validate(&[&["in"], &flags[outputs.clone()]].concat());
            let left_over = std::fs::read_dir(sandbox.path("")).unwrap().flatten().map(|entry| entry.file_name());
            assert_eq!(left_over.filter(|name| name.to_string_lossy().ends_with(".tmp")).count(), 0);
            (run.code, run.stderr, [&good, &bad].map(|name| std::fs::read(sandbox.path(name)).ok()))
        };
        let (once, twice) = (run(""), run(", unique: true"));
        prop_assert!(!once.1.contains("c.yaml"), "{}", once.1);
        prop_assert_eq!(once, twice);
    }
}

#[test]
fn the_statistics_of_a_text_column_are_those_of_the_rows_in_that_file() {
    let long = "z".repeat(300);
    let column = |texts: [Option<&str>; 4]| array(texts.into_iter().cycle().take(400).collect::<StringArray>());
    let columns = vec![
        ("kind", column([Some("m"), Some("a"), None, Some("é")])),
        ("note", array((0..400).map(|row| Some(format!("{:03}", (row + 1) % 400))).collect::<StringArray>())),
        ("long", column([Some("b"), None, Some(&long), None])),
    ];
    let rules =
        ["name: kind, type: string, forbidden_values: [a]", "name: note, type: string", "name: long, type: string"];
    let sandbox = with_contract("on_violation: quarantine", &rules);
    let outputs = ["d.parquet", "--valid-out", "good.parquet", "--quarantine-out", "bad.parquet"];
    sandbox.write("d.parquet", parquet(columns)).validate(&outputs).exits(0);
    let statistics = |name: &str, column: usize| {
        let reader = SerializedFileReader::new(std::fs::File::open(sandbox.path(name)).unwrap()).unwrap();
        let found = reader.metadata().row_group(0).column(column).statistics().unwrap();
        let text = |bound: Option<&[u8]>| String::from_utf8_lossy(bound.unwrap_or(b"none")).into_owned();
        format!("{} to {}, {:?}", text(found.min_bytes_opt()), text(found.max_bytes_opt()), found.null_count_opt())
    };
    let of_file = |name: &str| [0, 1, 2].map(|column| statistics(name, column));
    assert_eq!(of_file("good.parquet"), ["m to é, Some(100)", "000 to 399, Some(0)", "none to none, Some(100)"]);
    assert_eq!(of_file("bad.parquet"), ["a to a, Some(0)", "002 to 398, Some(0)", "none to none, Some(100)"]);
}

#[test]
fn a_row_group_is_sized_by_its_texts_and_not_by_their_dictionary() {
    // Rows, the texts of their dictionary and the length of each, rows in a batch, and the groups to expect.
    let cases = [(40_000, 200, 1000, 5000, 2), (600_000, 10, 60, 10_000, 3), (2000, 20_000, 60, 100, 1)];
    for (rows, distinct, length, batch_rows, groups) in cases {
        let texts = array(StringArray::from_iter_values((0..distinct).map(|text| format!("{text:length$}"))));
        let keys = (0..batch_rows).map(|row| row % distinct).collect();
        let column = batch(vec![("s", array(Int32DictionaryArray::new(keys, texts)))]);
        let mut writer = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &column.schema()).unwrap();
        (0..rows / batch_rows).for_each(|_| writer.write(&column).unwrap());
        let sandbox = with_contract("", &["name: s, type: string"]);
        sandbox
            .write("d.arrow", writer.into_inner().unwrap())
            .validate(&["d.arrow", "--valid-out", "good.parquet"])
            .exits(0);
        let written = SerializedFileReader::new(std::fs::File::open(sandbox.path("good.parquet")).unwrap()).unwrap();
        assert_eq!(written.num_row_groups(), groups, "{rows} rows of {length} bytes");
    }
}
