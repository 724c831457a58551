//! `cvc migrate`.

use super::pair;
use crate::support::{Run, Sandbox};

fn migrate(sandbox: &Sandbox, data: &str, out: &str) -> Run {
    sandbox.cvc(&["migrate", "old.yaml", "new.yaml", data, "--out", out])
}

fn migrated(old: &str, new: &str, csv: &str) -> String {
    let sandbox = pair(old, new);
    migrate(sandbox.write("d.csv", csv), "d.csv", "o.csv").exits(0);
    sandbox.read("o.csv")
}

/// Also checks that the earlier output stands, and that nothing else is left behind.
fn refused(old: &str, new: &str, csv: &str) -> Run {
    let sandbox = pair(old, new);
    let run = migrate(sandbox.write("d.csv", csv).write("o.csv", "earlier"), "d.csv", "o.csv");
    assert_eq!((sandbox.read("o.csv").as_str(), std::fs::read_dir(sandbox.path("")).unwrap().count()), ("earlier", 4));
    run
}

#[test]
fn it_renames_fills_drops_casts_and_computes_in_every_format() {
    let sandbox = pair(
        "| name: price, type: 'decimal(9,2)', unit: EUR | name: n, type: float | name: who, type: text | name: junk, type: bool",
        "| name: cents, type: int, unit: cents, renamed_from: price, migrate: price * 100 | name: n, type: int8 \
         | name: buyer, type: text, renamed_from: who | name: shop, type: text, required: true, default: web | name: at, type: timestamp",
    );
    sandbox.write("d.csv", "id,price,n,who,junk,extra\n1,19.99,3.0,\"a,b\",true,007\n2,,,\"\",false,\n");
    migrate(&sandbox, "d.csv", "o.csv").exits(0).says("migrated 2 rows to o.csv").says("`junk`");
    let expected = "id,cents,n,buyer,shop,at,extra\n1,1999,3,\"a,b\",web,,007\n2,,,\"\",web,,\n";
    assert_eq!(sandbox.read("o.csv"), expected);
    for out in ["o.parquet", "o.jsonl"] {
        migrate(&sandbox, "d.csv", out).exits(0);
        sandbox.cvc(&["migrate", "new.yaml", "new.yaml", out, "--out", "back.csv"]).exits(0);
        assert_eq!(sandbox.read("back.csv"), expected, "{out}");
    }
}

#[test]
fn parquet_gets_the_declared_type() {
    let sandbox = pair("| type: int8", "| type: int64");
    migrate(sandbox.write("d.csv", "id,x\n1,5\n"), "d.csv", "o.parquet").exits(0);
    sandbox.cvc(&["validate", "old.yaml", "o.parquet"]).exits(1).says("Int64");
}

#[test]
fn the_output_is_spelt_as_the_new_version_pins() {
    let new = "csv: {delimiter: ';', decimal: ','} | type: float | name: d, type: date, format: '%d.%m.%Y'";
    assert_eq!(
        migrated("| type: float | name: d, type: text", new, "id,x,d\n1,2.5,01.03.2026\n"),
        "id;x;d\n1;2,5;01.03.2026\n"
    );
}

#[test]
fn nested_fields_are_renamed_dropped_cast_and_filled() {
    let lines = |fields: &str| format!("| type: list, items: {{type: struct, fields: [{fields}]}}");
    let sandbox = pair(
        &lines("{name: a, type: int}, {name: b, type: bool}"),
        &lines("{name: z, type: text, renamed_from: a}, {name: c, type: int, default: 7}"),
    );
    migrate(sandbox.write("d.jsonl", r#"{"id":1,"x":[{"a":5,"b":true}],"more":{"k":1}}"#), "d.jsonl", "o.jsonl")
        .exits(0);
    assert_eq!(sandbox.read("o.jsonl"), "{\"id\":1,\"x\":[{\"z\":\"5\",\"c\":7}],\"more\":{\"k\":1}}\n");
}

#[test]
fn an_expression_from_an_earlier_step_does_not_run_again() {
    let column = "| type: int, unit: cents, migrate: x * 100";
    assert_eq!(migrated(column, &format!("{column}, minimum: 0"), "id,x\n1,5\n"), "id,x\n1,5\n");
    assert_eq!(migrated("| type: int, unit: EUR", column, "id,x\n1,5\n"), "id,x\n1,500\n");
}

#[test]
fn an_expression_may_be_a_constant() {
    let new = "| name: y, type: int, migrate: 'NULL' | name: z, type: text, migrate: \"'web'\"";
    assert_eq!(migrated("| type: int", new, "id,x\n1,5\n2,6\n"), "id,y,z\n1,,web\n2,,web\n");
}

#[test]
fn a_number_keeps_every_digit() {
    let (sandbox, row) = (pair("| type: number", "| type: number"), "{\"id\":1,\"x\":12345678901234567890123}\n");
    migrate(sandbox.write("d.jsonl", row), "d.jsonl", "o.jsonl").exits(0);
    assert_eq!(sandbox.read("o.jsonl"), row);
}

#[test]
fn an_open_question_is_refused_with_the_line_to_add() {
    for (old, new, line) in [
        ("| type: int, unit: EUR", "| type: int, unit: cents", "migrate: x * FACTOR"),
        ("semantics: {timezone: UTC} | type: date", "semantics: {timezone: Europe/Oslo} | type: date", "migrate: x"),
        ("| type: int", "| name: y, type: int", "renamed_from: x"),
        ("| type: int, minimum: 0", "| name: y, type: int, minimum: 0", "is only a guess"),
        ("| name: price, type: float", "| name: price_cents, type: int", "renamed_from: price"),
        ("", "| name: y, type: int, required: true", "default: VALUE"),
        ("semantics: {grain: an order}", "semantics: {grain: a line}", "regroup"),
        ("| type: int", "| type: int, migrate: z + 1", "`z`"),
    ] {
        refused(old, new, "id,x\n1,\n").exits(2).says(line).says("new.yaml:");
    }
}

#[test]
fn no_value_is_lost_in_silence() {
    for (old, new, cell) in [
        ("float", "int", "2.5"),
        ("int", "int8", "300"),
        ("int", "float", "9007199254740993"),
        ("float", "float32", "0.123456789"),
        ("text", "int", "007"),
        ("timestamp", "date", "2026-03-01T17:30:00Z"),
        ("'decimal(5,3)'", "'decimal(5,2)'", "1.005"),
        ("int", "int", "n/a"),
    ] {
        let csv = format!("id,x\n1,{cell}\n");
        refused(&format!("| type: {old}"), &format!("| type: {new}"), &csv).exits(1).says(cell).says("d.csv:2");
    }
    refused("", "", "id\n1\n2,3\n").exits(1).says("malformed");
}

#[test]
fn only_output_that_validates_is_published_whatever_on_violation_says() {
    let new = "on_violation: warn | type: int, minimum: 1";
    refused("| type: int", new, "id,x\n1,0\n").exits(1).says("greater_than_or_equal_to(1)").says("was not written");
}

#[test]
fn data_of_another_version_and_an_input_as_output_are_refused() {
    refused("| type: int, required: true", "| type: int", "id,y\n1,2\n").exits(2).says("not data of the old version");
    let sandbox = pair("", "");
    migrate(sandbox.write("d.csv", "id\n1\n"), "d.csv", "./d.csv").exits(2).says("would replace an input");
}

#[test]
fn what_comes_from_a_classified_column_is_redacted() {
    let old = "| type: text, classification: pii";
    refused(old, "| type: int", "id,x\n1,lovelace\n").exits(1).says("[redacted]").never_says("lovelace");
    refused(old, "| name: y, type: text, max_length: 2, migrate: lower(x)", "id,x\n1,lovelace\n")
        .exits(1)
        .never_says("lovelace");
}

#[test]
fn lineage_names_the_source_of_each_column() {
    let sandbox = pair("| type: int", "| name: y, type: int, renamed_from: x, migrate: x + 1");
    sandbox.write("d.csv", "id,x\n1,5\n");
    sandbox
        .cvc(&["migrate", "old.yaml", "new.yaml", "d.csv", "--out", "o.csv", "--openlineage", "events.jsonl"])
        .exits(0);
    let last: serde_json::Value = serde_json::from_str(sandbox.read("events.jsonl").lines().last().unwrap()).unwrap();
    assert_eq!(last["eventType"], "COMPLETE");
    assert_eq!(last["outputs"][0]["facets"]["columnLineage"]["fields"]["y"]["inputFields"][0]["field"], "x");
}

#[test]
fn a_copy_with_another_meaning_needs_an_expression() {
    let (old, csv) = ("| type: int, unit: USD", "id,x\n1,5\n");
    let with_copy = |keys: &str| format!("{old} | name: y, type: int, renamed_from: x, {keys}");
    refused(old, &with_copy("unit: cents"), csv).exits(2).says("migrate: x * FACTOR");
    assert_eq!(migrated(old, &with_copy("unit: cents, migrate: x * 100"), csv), "id,x,y\n1,5,500\n");
    assert_eq!(migrated(old, &with_copy("unit: USD"), csv), "id,x,y\n1,5,5\n");
    let old = "| type: timestamp, timezone: UTC";
    let new = format!("{old} | name: y, type: timestamp, renamed_from: x, timezone: Asia/Tokyo");
    refused(old, &new, "id,x\n1,\n").exits(2).says("timezone changes");
}

#[test]
fn a_first_timezone_says_what_the_old_clocks_meant() {
    for new in ["| type: timestamp, timezone: Asia/Tokyo", "semantics: {timezone: Asia/Tokyo} | type: timestamp"] {
        assert_eq!(migrated("| type: timestamp", new, "id,x\n1,2026-01-02 00:00\n"), "id,x\n1,2026-01-01T15:00:00Z\n");
    }
}

#[test]
fn a_timestamp_is_a_date_at_its_own_midnight() {
    let (old, new) = ("| type: timestamp, timezone: America/New_York", "| type: date, timezone: America/New_York");
    assert_eq!(migrated(old, new, "id,x\n1,2026-01-01 00:00\n"), "id,x\n1,2026-01-01\n");
    refused(old, new, "id,x\n1,2026-01-01 19:00\n").exits(1);
}

#[test]
fn an_earlier_expression_that_was_laid_out_anew_does_not_run_again() {
    let (old, new) = ("| type: int, migrate: round(x*1000)", "| type: int, migrate: ROUND(x * 1000)");
    assert_eq!(migrated(old, new, "id,x\n1,115\n"), "id,x\n1,115\n");
}

#[test]
fn a_value_that_would_read_back_as_null_is_lost() {
    refused("| type: text", "csv: {null_values: [NA]} | type: text", "id,x\n1,NA\n").exits(1).says("null_values");
}

#[test]
fn a_dropped_column_beside_an_empty_one_of_its_type_is_a_question() {
    let (old, csv) = ("| name: town, type: text", "id,town\n1,Oslo\n");
    refused(old, "| name: city, type: varchar(9)", csv).exits(2).says("add `renamed_from: town` to `city`");
    assert_eq!(migrated(old, "| name: city, type: text, migrate: 'NULL'", csv), "id,city\n1,\n");
    assert_eq!(migrated(old, "| name: city, type: text, default: none", csv), "id,city\n1,none\n");
    assert_eq!(migrated(old, "| name: city, type: text", "id,town,city\n1,a,b\n"), "id,city\n1,b\n");
    assert_eq!(migrated(old, "| name: size, type: int", csv), "id,size\n1,\n");
}

#[test]
fn a_field_loses_no_value_unasked_either() {
    let column = |fields: &str| format!("| type: struct, fields: [{fields}]");
    let (old, csv) = (column("{name: town, type: text}"), "id,x\n1,\"{\"\"town\"\":\"\"Oslo\"\"}\"\n");
    refused(&old, &column("{name: city, type: text}"), csv).exits(2).says("add `renamed_from: town` to `x.city`");
    refused(&old, &column("{name: size, type: int, renamed_from: twon}"), csv).exits(2).says("`twon`");
    assert!(!migrated(&old, &column("{name: city, type: text, migrate: 'NULL'}"), csv).contains("Oslo"));
    let both = column("{name: town, type: text}, {name: city, type: text}");
    refused(&both, &column("{name: city, type: text, renamed_from: town}"), csv).exits(2).says("cannot be merged");
}

#[test]
fn a_renamed_from_must_name_a_column_unless_the_rename_is_past() {
    let (old, csv) = ("| name: amount, type: int", "id,amount\n1,5\n");
    refused(old, "| name: y, type: text, renamed_from: amuont", csv).exits(2).says("write `renamed_from: amount`");
    assert_eq!(migrated(old, "| name: amount, type: int, renamed_from: sum", csv), csv);
}

#[test]
fn an_expression_from_an_earlier_change_of_unit_does_not_settle_the_next() {
    let (old, csv) = ("| type: int, unit: g, migrate: x * 1000", "id,x\n1,5\n");
    refused(old, "| type: int, unit: mg, migrate: x * 1000", csv)
        .exits(2)
        .says("left over")
        .says("migrate: (x * 1000)");
    assert_eq!(migrated(old, "| type: int, unit: mg, migrate: (x * 1000)", csv), "id,x\n1,5000\n");
}

#[test]
fn the_end_of_a_dual_write_keeps_the_new_values_and_fills_their_gaps() {
    let csv = "id,x,y\n1,5,\n2,,7\n3,8,9\n4,,\n";
    let (renamed, in_cents) = (", renamed_from: x", ", unit: cents, renamed_from: x, migrate: x * 100");
    for (old_x, old_y, new_y, first) in [
        ("int", "int", format!("int{renamed}"), 5),
        ("text", &format!("int{renamed}"), format!("int{renamed}"), 5),
        ("int8", "int32", format!("int64{renamed}"), 5),
        ("int, unit: EUR", "int, unit: cents", format!("int{in_cents}"), 500),
        ("int, unit: EUR", &format!("int{in_cents}"), format!("int{in_cents}"), 500),
    ] {
        let (old, new) = (format!("| type: {old_x} | name: y, type: {old_y}"), format!("| name: y, type: {new_y}"));
        assert_eq!(migrated(&old, &new, csv), format!("id,y\n1,{first}\n2,7\n3,9\n4,\n"), "{old}");
    }
    let (old, new) =
        ("| type: int | name: y, type: int, default: 0", "| name: y, type: int, default: 0, renamed_from: x");
    assert_eq!(migrated(old, new, "id,x\n1,5\n"), "id,y\n1,5\n");
    let (old, new) = ("| type: text | name: y, type: int", "| name: y, type: int, renamed_from: x");
    assert_eq!(migrated(old, new, "id,x,y\n1,n/a,7\n"), "id,y\n1,7\n");
    refused(old, new, "id,x,y\n1,n/a,\n").exits(1).says("n/a");
    let old = "| type: int, unit: EUR | name: y, type: int, unit: cents";
    refused(old, "| name: y, type: int, unit: cents, renamed_from: x", csv).exits(2).says("migrate: x * FACTOR");
}

#[test]
fn merged_values_keep_their_json_type_and_their_precision() {
    for (ty, older, newer) in [
        ("any", "5", r#"{"k":1}"#),
        ("timestamp", r#""2026-01-01T00:00:00.123456789Z""#, r#""2026-01-02T00:00:00Z""#),
        ("list, items: int", "[1]", "[]"),
    ] {
        let sandbox =
            pair(&format!("| type: {ty} | name: y, type: {ty}"), &format!("| name: y, renamed_from: x, type: {ty}"));
        let rows = |first: &str| format!("{{\"id\":1,\"{first}\":{older}}}\n{{\"id\":2,\"y\":{newer}}}\n");
        migrate(sandbox.write("d.jsonl", rows("x")), "d.jsonl", "o.jsonl").exits(0);
        assert_eq!(sandbox.read("o.jsonl"), rows("y"));
    }
}
