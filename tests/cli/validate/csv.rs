//! CSV as people save it.

mod doubts;
mod settings;
mod times;

use super::*;

const COLUMNS: [&str; 3] = ["name: shop, type: string", "name: price, type: 'decimal(9,2)'", "name: day, type: date"];

/// The rows as cvc understood them, and the run that said so.
fn understood(top: &str, content: impl AsRef<[u8]>) -> (String, Run) {
    let sandbox = with_contract(top, &COLUMNS);
    let run = sandbox.write("d.csv", content).validate(&["d.csv", "--valid-out", "typed.parquet"]).exits(0);
    sandbox
        .write("c.yaml", contract("1.0.0", "", &COLUMNS))
        .validate(&["typed.parquet", "--valid-out", "plain.csv"])
        .exits(0);
    (sandbox.read("plain.csv"), run)
}

#[test]
fn every_ordinary_spelling_gives_the_same_values_and_is_reported() {
    let plain = "shop,price,day\nKöln,1234.50,2026-03-04\n\"a, b\",0.75,2026-12-25\n";
    let variants: Vec<(Vec<u8>, &str)> = vec![
        (plain.replace('\n', "\r\n").into(), "CRLF"),
        (plain.replace('\n', "\r").into(), "CR line ends"),
        (format!("\u{feff}{plain}").into(), "byte-order mark"),
        (encoding_rs::WINDOWS_1252.encode(plain).0.into(), "windows-1252"),
        (format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect(), "utf-16le"),
        (plain.encode_utf16().flat_map(u16::to_be_bytes).collect(), "utf-16be"),
        (format!("Weekly prices, all shops\nExported,today\n\n{plain}").into(), "title above the header (3 lines)"),
        (format!("Prices,,\n{plain},,\n,,\n").into(), "2 blank rows"),
        (plain.replace('\n', ",\n").into(), "1 empty column"),
        (plain.replace("shop,price", " Shop ,PRICE").into(), "is read as"),
        ("shop, price, day\nKöln, 1234.50, 2026-03-04\n\"a, b\", \"0.75\", 2026-12-25".into(), "a space after"),
        ("sep=|\nshop|price|day\nKöln|1234.5|2026-03-04\n\na, b|.75|2026-12-25\n".into(), "sep="),
        ("shop\tprice\tday\nKöln\t1,234.50\t03/04/2026\na, b\t0.75\t12/25/2026\n".into(), "%m/%d/%Y"),
        ("shop;price;day\nKöln;1.234,50;04.03.2026\na, b;0,75;25.12.2026\n".into(), "decimal commas"),
        ("shop;price;day\nKöln;1 234,5;4 Mar 2026\na, b;0,75;25 December 2026\n".into(), "thousands"),
        (plain.replace("-04\n", "-04 00:00:00\n").replace("-25\n", "-25 00:00:00\n").into(), "day spelt as"),
    ];
    for (content, said) in variants {
        let (rows, run) = understood("", content);
        assert_eq!(rows, plain, "{said}");
        run.says(said);
    }
}

#[test]
fn what_is_pinned_is_enforced() {
    let judge =
        |pins: &str, content: &[u8]| with_contract(&format!("csv: {{{pins}}}"), &COLUMNS).judge("d.csv", content);
    judge("delimiter: ';'", b"shop,price,day\na,1,2026-01-01\n").exits(1).says("column_in_dataframe");
    judge("decimal: '.'", b"shop;price;day\na;1,5;\n")
        .finds(&["price coerce_dtype('Decimal(precision=9, scale=2)') 0 1,5"]);
    judge("decimal: ','", b"shop;price;day\na;1.5;\n")
        .finds(&["price coerce_dtype('Decimal(precision=9, scale=2)') 0 1.5"]);
    judge("encoding: utf-8", b"shop,price,day\nK\xf6ln,1,\nb,2,\n")
        .exits(1)
        .reads(2)
        .says("not valid in the file's encoding");
    judge("encoding: windows-1252", b"\xef\xbb\xbfshop,price,day\n").exits(2).says("pinned");
    judge("skip_rows: 0", b"Title\nshop,price,day\na,1,\n").exits(1);
    assert_eq!(
        understood("csv: {skip_rows: 1, null_values: [NA, NULL]}", "a,b,c\nshop,price,day\nNULL,NA,NA\nx,1,\n").0,
        "shop,price,day\n,,\nx,1.00,\n"
    );
    with_contract("strict: true", &COLUMNS).judge("d.csv", "Shop,price,day\na,1,\n").exits(1).says("column_in_schema");
    with_contract("csv: {delimiter: ','}", &COLUMNS)
        .write("d.csv", "shop:price:day\na:1:\n")
        .validate(&["d.csv", "--delimiter", ":"])
        .ends("passed");
}

#[test]
fn what_is_ambiguous_names_the_key_that_settles_it() {
    let sandbox = with_contract("", &COLUMNS);
    sandbox.judge("d.csv", "shop;price;day\na;1,234;\n").exits(2).says("d.csv:2").says("decimal");
    sandbox
        .judge("d.csv", "shop,price,day\na,1,\nb,1,03/04/2026\n")
        .exits(2)
        .says("d.csv:3")
        .says("format: '%d/%m/%Y'");
    sandbox.judge("d.csv", encoding_rs::WINDOWS_1251.encode("shop,price,day\nМосква,1,\n").0).exits(2).says("encoding");
    sandbox.validate(&["d.csv", "--encoding", "windows-1251"]).ends("passed");
    let sandbox = with_contract("", &["name: n, type: integer, maximum: 10"]);
    sandbox.judge("d.csv", "n;s\n1.000;x\n5;y\n").exits(2).says("ambiguous");
    sandbox.validate(&["d.csv", "--decimal", ","]).finds(&["n less_than_or_equal_to(10) 0 1000"]);
}

#[test]
fn a_late_row_can_settle_the_date_order_or_the_encoding() {
    let early = "a shop with a long name to fill the first chunk soon,1,03/04/2026\n".repeat(20_000);
    let content = [format!("shop,price,day\n{early}").as_bytes(), b"K\xf6ln,1,25/04/2026\n"].concat();
    let sandbox = with_contract(
        "",
        &["name: shop, type: string, forbidden_values: [Köln]", "name: day, type: date, minimum: 2026-04-01"],
    );
    sandbox.judge("d.csv", content).finds(&["shop notin(['Köln']) 20000 Köln"]).says("windows-1252");
}

#[test]
fn dates_that_read_alike_both_ways_settle_nothing() {
    let early = format!("day,filler\n{}", format!("01/01/2026,{}\n", "x".repeat(500)).repeat(2500));
    let sandbox = with_contract("", &["name: day, type: date, maximum: 2026-01-31"]);
    sandbox.judge("d.csv", format!("{early}01/02/2026,\n")).exits(2).says("ambiguous");
    sandbox.judge("d.csv", format!("{early}01/02/2026,\n01/13/2026,\n")).ends("passed");
}

#[test]
fn a_single_column_may_have_a_title_and_decimal_commas() {
    let sandbox = with_contract("", &["name: price, type: float, maximum: 2"]);
    sandbox.judge("d.csv", "Prices this week\nprice\n1\n3\n").finds(&["price less_than_or_equal_to(2) 1 3.0"]);
    sandbox.judge("d.csv", "price\n1,5\n2,5\n").finds(&["price less_than_or_equal_to(2) 1 2.5"]);
    sandbox.judge("d.csv", "price\n1.5\n1,1\n").finds(&["null malformed_row 1 2 cells where the header has 1"]);
}

#[test]
fn one_odd_cell_does_not_change_how_the_others_are_read() {
    let run = with_contract("", &["name: x, type: float", "name: day, type: date"])
        .judge("d.csv", "x,day\n1.5,2026-01-02\n\"2,5\",03/04/2026\n\"1,500\",2026-01-03\n2.5,2026-01-04\n");
    run.finds(&[
        "x coerce_dtype('Float64') 1 2,5",
        "x coerce_dtype('Float64') 2 1,500",
        "day coerce_dtype('Date') 1 03/04/2026",
    ]);
}

#[test]
fn empty_cells_and_lines_mean_what_they_should() {
    with_contract("", &["name: a, type: integer, nullable: false"])
        .judge("d.csv", "a,b,c\n1,,\n,,\n,,\n")
        .ends("warned")
        .says("padding");
    let columns = ["name: s, type: string, nullable: false", "name: n, type: integer, nullable: false"];
    with_contract("", &columns).judge("d.csv", "s,n\n\"\",\"\"\n\n,\n").reads(2).finds(&[
        "s not_nullable 1 null",
        "n not_nullable 0 null",
        "n not_nullable 1 null",
    ]);
    with_contract("", &columns[1..]).judge("d.csv", "n\n1\n\n2\n\n\n").reads(3).finds(&["n not_nullable 1 null"]);
}

#[test]
fn rows_above_a_repeated_header_are_not_taken_for_a_title() {
    with_contract("", &["name: a, type: integer", "name: b, type: integer"])
        .judge("d.csv", "-1,-2\na,b\n1,2\n")
        .exits(1);
}

#[test]
fn quotes_never_swallow_rows_silently() {
    let sandbox = with_contract("", &["name: a, type: integer", "name: b, type: string"]);
    sandbox.judge("d.csv", "a,b\n1,x\n2,\"open\n3,y\n").exits(2).says("d.csv:3").says("never closes");
    sandbox
        .judge("d.csv", "a,b\n1,\"open\n2,\"y\"\n3,z\n")
        .finds(&["null malformed_row 0 text follows a closing quote"]);
}

#[test]
fn rows_and_lines_stay_true_across_chunks() {
    let filler = "x".repeat(90);
    let row = |n: u64| match n % 3 {
        0 => format!("{n},\"{filler}\n\"\"quoted\"\",\"\r\n"),
        1 => format!("{n},3\" {filler}\r\n\r\n"),
        _ => format!("{n},{filler}\r\n\r\n"),
    };
    let sandbox = with_contract(
        "",
        &[
            "name: n, type: integer, unique: true, forbidden_values: [0, 15000, 29999]",
            "name: s, type: string, min_length: 90, max_length: 100",
        ],
    );
    sandbox.write("d.csv", format!("n,s\r\n{}", (0..30_000).map(row).collect::<String>()));
    let runs = ["1", "3"].map(|threads| sandbox.validate(&["d.csv", "--threads", threads]).reads(30_000));
    assert_eq!(runs[0].lines(), [2, 30_002, 60_000]);
    assert_eq!(runs[0].stdout, runs[1].stdout);
}
