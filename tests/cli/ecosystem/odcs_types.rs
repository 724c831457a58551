//! Physical types, formats and the other things that published ODCS documents say in their own way.

use super::{assert_equivalent, document};
use crate::support::{Sandbox, contract};

fn on_server(kind: &str, property: &str) -> String {
    document(&[&format!("name: x, {property}")], "", &format!("servers: [{{server: s, type: {kind}}}]"))
}

/// The native column that `property` loads as, without what only describes it.
fn native_column(odcs: &str) -> serde_json::Value {
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", odcs).cvc(&["lint", "c.yaml", "--fail-on", "warning"]).exits(0);
    assert_equivalent(odcs, &sandbox.cvc(&["export", "c.yaml", "--to", "odcs"]).exits(0).stdout);
    let native = sandbox.cvc(&["export", "c.yaml", "--to", "native"]).exits(0).stdout;
    let mut column = serde_yaml::from_str::<serde_json::Value>(&native).unwrap()["schema"][0].take();
    fn strip(value: &mut serde_json::Value) {
        match value {
            serde_json::Value::Object(keys) => {
                keys.retain(|key, _| key != "x-odcs");
                keys.values_mut().for_each(strip);
            }
            serde_json::Value::Array(items) => items.iter_mut().for_each(strip),
            _ => {}
        }
    }
    strip(&mut column);
    column
}

#[test]
fn a_physical_type_means_what_its_server_means() {
    let digits = "customProperties: [{property: precision, value: '7'}, {property: scale, value: 3}]";
    let with_digits = format!("logicalType: number, physicalType: NUMERIC, {digits}");
    let cases = [
        ("local", "physicalType: int", "type: int64"),
        ("postgres", "physicalType: integer", "type: int64, minimum: -2147483648, maximum: 2147483647"),
        ("postgres", "physicalType: timestamptz", "type: timestamptz"),
        ("postgres", "physicalType: timestamp(3) without time zone", "type: timestamp_ntz"),
        ("postgres", "physicalType: int8", "type: int64"),
        ("postgres", "physicalType: uuid, logicalType: string", "type: string, format: uuid"),
        ("postgres", "physicalType: jsonb, logicalType: string", "type: string"),
        ("postgres", &with_digits, "type: 'decimal(7,3)'"),
        ("mysql", "physicalType: smallint(5) unsigned", "type: int64, minimum: 0, maximum: 65535"),
        ("mysql", "physicalType: BIGINT UNSIGNED", "type: uint64"),
        ("mysql", "physicalType: tinyint(1), logicalType: boolean", "type: boolean"),
        ("mysql", "physicalType: real", "type: float64"),
        ("mysql", "physicalType: varchar(8) character set latin1", "type: string, max_length: 8"),
        ("mysql", "physicalType: \"enum('S','it''s')\"", "type: string, allowed_values: [S, it's]"),
        ("sqlserver", "physicalType: tinyint", "type: int64, minimum: 0, maximum: 255"),
        ("sqlserver", "physicalType: nvarchar(MAX)", "type: string"),
        ("snowflake", "physicalType: TINYINT, logicalType: integer", "type: 'decimal(38,0)'"),
        ("bigquery", "physicalType: SMALLINT, logicalType: integer", "type: int64"),
        ("oracle", "physicalType: VARCHAR2(12 CHAR)", "type: string, max_length: 12"),
        ("oracle", "physicalType: 'NUMBER(*,0)', logicalType: integer", "type: 'decimal(38,0)'"),
        ("oracle", "physicalType: DATE, logicalType: timestamp", "type: timestamp"),
        ("oracle", "physicalType: DATE, logicalType: date", "type: date"),
        ("clickhouse", "physicalType: Nullable(UInt16)", "type: uint16"),
        ("local", "physicalType: 'varchar(3)[]'", "type: list, items: {type: string, max_length: 3}"),
        (
            "local",
            "logicalType: array, physicalType: array<smallint>, items: {logicalType: integer, required: true}",
            "type: list, items: {type: int16, nullable: false}",
        ),
        (
            "local",
            "physicalType: 'map<string,date>'",
            "type: map, fields: [{name: key, type: string}, {name: value, type: date}]",
        ),
        (
            "local",
            "physicalType: 'STRUCT<a BIGINT, b ARRAY<DATE>>', properties: [{name: A, required: true}]",
            "type: struct, fields: [{name: A, type: int64, nullable: false}, {name: b, type: list, items: {type: date}}]",
        ),
    ];
    for (server, property, native) in cases {
        let expected: serde_json::Value = serde_yaml::from_str(&format!("{{name: x, {native}}}")).unwrap();
        assert_eq!(native_column(&on_server(server, property)), expected, "{property} on {server}");
    }
}

#[test]
fn a_physical_type_that_goes_unchecked_warns() {
    for (property, why) in [
        ("logicalType: string, physicalType: PhoneNumber", "not one that cvc knows"),
        ("logicalType: number, physicalType: 'NUMBER(5,-2)'", "not one that cvc knows"),
        ("logicalType: integer, physicalType: varchar(5)", "holds no int64"),
        ("logicalType: number, customProperties: [{property: precision, value: 76}]", "decimal(76,0)"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("c.yaml", on_server("local", property)).write("d.csv", "x\n1\n");
        sandbox.cvc(&["lint", "c.yaml"]).exits(0).says("unchecked-type").says(why);
        #[cfg(feature = "data")]
        sandbox.cvc(&["validate", "c.yaml", "d.csv"]).exits(0).says("WARNED").says("`x` is checked only as");
    }
}

#[test]
fn formats_and_latencies_equal_their_native_twins() {
    let twins = [
        ("date", "yyyy-MM-ddTHH:mm:ssZ", "type: timestamp, format: '%Y-%m-%dT%H:%M:%S%z'"),
        ("date", "dd/MM/yy", "type: date, format: '%d/%m/%2y'"),
        ("string", "date-time", "type: string, format: date-time"),
    ];
    for (logical, format, native) in twins {
        let property = format!("name: x, logicalType: {logical}, logicalTypeOptions: {{format: '{format}'}}");
        assert_equivalent(&document(&[&property], "", ""), &contract("1.0.0", "", &[&format!("name: x, {native}")]));
    }
    for (period, days) in [("P1Y", 365), ("P2Y3D", 733)] {
        let top = format!("slaProperties: [{{property: latency, value: {period}}}]");
        let native = contract("1.0.0", &format!("sla: {{freshness: {days}d}}"), &["name: x, type: any"]);
        assert_equivalent(&document(&["name: x"], "", &top), &native);
    }
}

#[test]
fn a_latency_in_months_and_an_unreadable_format_are_not_taken_for_prose() {
    let sandbox = Sandbox::new();
    let property = "name: x, logicalType: date, logicalTypeOptions: {format: 'YYYY-ww HH:mm'}";
    sandbox.write("c.yaml", document(&[property], "", "slaProperties: [{property: latency, value: P1M}]"));
    sandbox.cvc(&["lint", "c.yaml"]).exits(0).says("no fixed length").says("cannot read `YYYY`");
    sandbox.cvc(&["export", "c.yaml", "--to", "native"]).exits(0).says("type: timestamp");
}

#[test]
fn an_extra_key_warns_where_the_standard_allows_one() {
    let edition = |version: &str, property: &str| {
        let top = "status: active\nteam: [{username: crew, desk: 4}]";
        document(&[&format!("name: x, {property}")], "", top).replace("v3.2.0", version)
    };
    let sandbox = Sandbox::new();
    sandbox.write("c.yaml", edition("v3.0.2", "remark: Old"));
    sandbox.cvc(&["lint", "c.yaml"]).exits(0).says("`remark` is not a key").says("`desk` is not a key");
    sandbox.cvc(&["export", "c.yaml", "--to", "odcs"]).exits(0).says("property: remark");
    assert_eq!(super::diff(&edition("v3.0.2", "remark: Old"), &edition("v3.0.2", "remark: New"))["bump"], "PATCH");
    for (version, property) in [("v3.1.0", "remark: Old"), ("v3.0.2", "requierd: true"), ("v3.0.2", "maxLength: 3")] {
        sandbox.write("c.yaml", edition(version, property)).cvc(&["lint", "c.yaml"]).exits(1);
    }
}

#[test]
fn a_missing_status_warns_in_the_editions_that_require_it() {
    let sandbox = Sandbox::new();
    sandbox.write("new.yaml", document(&["name: x"], "", ""));
    sandbox.write("old.yaml", sandbox.read("new.yaml").replace("v3.2.0", "v3.1.0"));
    sandbox.cvc(&["lint", "new.yaml", "--fail-on", "warning"]).exits(0);
    sandbox.cvc(&["lint", "old.yaml"]).exits(0).says("no `status`");
}

#[cfg(feature = "data")]
mod with_data {
    use super::*;

    fn failing_rows(property: &str, cells: &[&str]) -> Vec<u64> {
        let sandbox = Sandbox::new();
        sandbox.write("c.yaml", on_server("local", property)).write("d.csv", format!("x\n{}\n", cells.join("\n")));
        let report = sandbox.cvc(&["validate", "c.yaml", "d.csv", "--format", "json"]).json();
        report["failure_cases"].as_array().unwrap().iter().map(|case| case["index"].as_u64().unwrap()).collect()
    }

    #[test]
    fn a_string_may_be_a_date_or_a_date_time() {
        let format = |name| format!("logicalType: string, logicalTypeOptions: {{format: {name}}}");
        assert_eq!(failing_rows(&format("date"), &["2024-02-29", "2026-02-29", "1.3.2026"]), [1, 2]);
        assert_eq!(failing_rows(&format("date-time"), &["2026-03-01T10:00:00.5Z", "2026-03-01"]), [1]);
    }

    #[test]
    fn a_year_of_two_digits_is_in_this_century() {
        let property = "logicalType: date, logicalTypeOptions: {format: dd.MM.yy, maximum: '2050-01-01'}";
        assert_eq!(failing_rows(property, &["01.01.49", "01.01.85"]), [1]);
    }

    #[test]
    fn a_decimal_without_places_takes_stored_integers_that_fit() {
        let sandbox = Sandbox::new();
        sandbox.write("int.yaml", contract("1.0.0", "", &["name: x, type: int64"])).write("d.csv", "x\n7\n12345\n");
        sandbox.cvc(&["validate", "int.yaml", "d.csv", "--valid-out", "d.parquet"]).exits(0);
        let run = |physical: &str| {
            sandbox.write("c.yaml", on_server("oracle", &format!("logicalType: integer, physicalType: '{physical}'")));
            sandbox.cvc(&["validate", "c.yaml", "d.parquet"])
        };
        run("NUMBER(38,0)").exits(0).says("PASSED");
        run("NUMBER(4)").exits(1).says("1 failure").says("12345");
    }

    #[test]
    fn a_query_may_have_to_be_true() {
        let sandbox = Sandbox::new();
        let rule = "quality: [{query: 'SELECT max(x) < 5 FROM {object}', mustBe: true}]";
        sandbox.write("c.yaml", document(&["name: x, logicalType: integer"], rule, ""));
        sandbox.write("low.csv", "x\n4\n").cvc(&["validate", "c.yaml", "low.csv"]).exits(0).says("PASSED");
        sandbox.write("high.csv", "x\n5\n").cvc(&["validate", "c.yaml", "high.csv"]).exits(1);
    }

    #[test]
    fn ids_in_another_file_lead_to_its_names() {
        let sandbox = Sandbox::new();
        let other =
            document(&["id: c1, name: number, physicalName: NO_"], "id: t1", "").replace("name: t", "name: people");
        let property = "name: x, logicalType: integer, relationships: [{to: '../crm.yaml#/schema/t1/properties/c1'}]";
        sandbox.write("crm.yaml", other).write("shop/c.yaml", document(&[property], "", ""));
        sandbox.write("d.csv", "x\n1\n2\n").write("people.csv", "NO_\n1\n");
        let run = sandbox.cvc(&["validate", "shop/c.yaml", "d.csv", "--ref", "people=people.csv"]);
        run.exits(1).says("references('people.NO_')").says("1 failure");
        sandbox.write("crm.yaml", sandbox.read("crm.yaml").replace("c1", "c2"));
        sandbox.cvc(&["lint", "shop/c.yaml"]).exits(0).says("has no `c1`");
    }
}
