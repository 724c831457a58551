//! Text that could be misread without a word: it is read rightly, warned about, or asked about.

use super::*;

const STOCK: [&str; 2] = ["name: count, type: integer", "name: item, type: string, nullable: false"];

#[test]
fn two_stray_quotes_that_join_rows_are_a_warning_and_an_address_is_not() {
    let sandbox = with_contract("", &STOCK);
    sandbox
        .judge("d.csv", "count,item\n1,a\n2,\"pipe\n3,bolt\n4,tube 5\"\n")
        .ends("warned")
        .says("d.csv:3: quotes join");
    sandbox.validate(&["d.csv", "--quote", "\""]).ends("passed").reads(2);
    sandbox.validate(&["d.csv", "--quote", "none"]).ends("passed").reads(4);
    sandbox.judge("d.csv", "count,item\n1,\"4 High St\nLeeds, UK\"\n2,\"Flat 1\nYork,UK\"\n").ends("passed");
}

#[test]
fn a_null_mark_or_a_header_among_the_rows_is_a_warning() {
    let sandbox = with_contract("", &["name: a, type: string", "name: b, type: string"]);
    sandbox.judge("d.csv", "a,b\nx,y\nx,\\N\n").ends("warned").says("d.csv:3").says("null_values");
    sandbox.judge("d.csv", "a,b,other\nx,C:\\New,\\N\n").ends("passed");
    sandbox
        .judge("d.csv", "\u{feff}a,b\nx,y\n\u{feff}a,b\n")
        .ends("warned")
        .says("d.csv:3: this row repeats the header");
    sandbox.judge("d.csv", "a,b\na,c\nc,b\n").ends("passed");
}

#[test]
fn doubled_carriage_returns_end_a_line() {
    let run = with_contract("", &STOCK).judge("d.csv", "count,item\r\r\n1,\"a\"\r\r\n2,\r\r\n\r\r\n").reads(2);
    assert_eq!(run.finds(&["item not_nullable 1 null"]).lines(), [3]);
}

#[test]
fn a_replacement_character_in_valid_utf16_is_text() {
    let content: Vec<u8> = "\u{feff}count,item\n1,caf\u{fffd}\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    with_contract("", &STOCK).judge("d.csv", content).ends("passed").reads(1);
}

#[test]
fn a_long_preamble_is_passed_over() {
    let sandbox = with_contract("", &STOCK);
    for line in ["# sensor, recalibrated, twice\n", "a note\n"] {
        sandbox.judge("d.csv", format!("{}\ncount,item\n1,a\n", line.repeat(900))).ends("passed").reads(1);
        sandbox.cvc(&["infer", "d.csv"]).exits(0).says("name: item");
    }
}

#[test]
fn a_point_before_three_digits_asks_where_it_may_mark_thousands() {
    let sandbox = with_contract("", &["name: kg, type: float, maximum: 100"]);
    sandbox.judge("d.tsv", "kg\trate\n2.500\t0,5\n").exits(2).says("`2.500` in the column `kg` is ambiguous");
    sandbox.validate(&["d.tsv", "--decimal", ","]).finds(&["kg less_than_or_equal_to(100) 0 2500.0"]);
    sandbox.judge("d.csv", "kg;id\n2.500;a\n40;b\n").exits(2).says("ambiguous");
    sandbox.judge("d.csv", "kg;id\n2.500;a\n40.125;b\n").ends("passed");
    let late = format!("n;id\n{}1.000;b\n", "5;a\n".repeat(300_000));
    with_contract("", &["name: n, type: integer"]).judge("d.csv", late).exits(2).says("d.csv:300002");
}

#[test]
fn a_first_thousands_mark_counts_wherever_it_comes() {
    let sandbox = with_contract("", &["name: sum, type: 'decimal(9,2)', maximum: 2000"]);
    let early = format!("sum,id\n{}", "9.50,a\n".repeat(5000));
    sandbox
        .judge("d.csv", format!("{early}\"1,500\",b\n\"2,000.50\",c\n"))
        .finds(&["sum less_than_or_equal_to(2000) 5001 2000.50"])
        .says("between the thousands of sum");
    sandbox.write("d.csv", format!("{early}\"1,000.50\",c\n")).validate(&["d.csv", "--valid-out", "v.csv"]).exits(0);
    assert!(sandbox.read("v.csv").ends_with("\n1000.50,c\n"));
    sandbox
        .judge("d.csv", format!("{early}\"1,000.50\",b\n1500.00,c\n"))
        .finds(&["sum coerce_dtype('Decimal(precision=9, scale=2)') 5000 1,000.50"]);
}

#[test]
fn the_files_of_a_table_agree_on_day_and_month() {
    let sandbox = with_contract("", &["name: day, type: date"]);
    sandbox.write("a.csv", "day\n13/01/2026\n").write("b.csv", "day\n01/13/2026\n").write("c.csv", "day\n02/02/2026\n");
    sandbox.validate(&["a.csv", "b.csv"]).exits(2).says("b.csv: the column `day` has the month first, and in a.csv");
    sandbox.validate(&["a.csv", "b.csv", "--each"]).ends("passed");
    sandbox.validate(&["c.csv", "b.csv"]).ends("passed");
}

#[test]
fn what_pandas_writes_is_read() {
    let columns = ["name: ok, type: boolean, allowed_values: [true]", "name: lag, type: duration, minimum: -1h"];
    with_contract("", &columns).judge("d.csv", "ok,lag\n1.0,-1 days +23:00:00\n0.0,-1 days +22:00:00\n2.0,\n").finds(
        &["ok coerce_dtype('Boolean') 2 2.0", "ok isin([True]) 1 false", "lag greater_than_or_equal_to(-1h) 1 -2h"],
    );
}

#[test]
fn thousands_of_misnamed_columns_are_each_matched_to_their_lookalike() {
    let names = |suffix: &str| (0..5000).map(|number| format!("sensor_{number}{suffix}")).collect::<Vec<_>>();
    let columns: Vec<String> = names("").iter().map(|name| format!("name: {name}, type: integer")).collect();
    let sandbox = with_contract("", &columns.iter().map(String::as_str).collect::<Vec<_>>());
    let run = sandbox.judge("d.csv", names("_raw").join(",") + "\n").exits(1);
    assert_eq!(run.json()["failure_count"], 5000);
    run.says("`sensor_4999_raw`, which looks like `sensor_4999`");
}
