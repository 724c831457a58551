//! Changes that only an ODCS document can make.

use super::{diff, each, verdict};

fn property(keys: &str) -> String {
    format!("kind: DataContract ; schema: [{{name: t, properties: [{{name: p, {keys}}}]}}]")
}

#[test]
fn a_table_that_is_renamed_with_its_document_is_renamed() {
    let named = |name: &str| format!("kind: DataContract ; name: {name} ; schema: [{{name: {name}}}]");
    for old in ["t", "orders"] {
        assert_eq!(verdict(&diff(&named(old), &named("sales"))), "MAJOR no no");
    }
}

#[test]
fn a_weaker_metric_only_loses_a_guarantee() {
    for (firm, weak) in [
        ("metric: duplicateValues, mustBe: 0", "metric: duplicateValues, mustBe: 0, severity: warning"),
        ("metric: nullValues, mustBe: 0", "metric: nullValues, mustBeLessThan: 5"),
        ("metric: nullValues, mustBe: 0", "metric: nullValues, mustBeLessThan: 5, unit: percent"),
    ] {
        let [firm, weak] = [firm, weak].map(|rule| property(&format!("logicalType: string, quality: [{{{rule}}}]")));
        assert_eq!(verdict(&diff(&firm, &weak)), "MAJOR yes no", "{weak}");
        assert_eq!(verdict(&diff(&weak, &firm)), "MAJOR no yes", "{weak}");
    }
}

#[test]
fn a_physical_type_is_decided_or_major() {
    for (logical, old, new, expected) in [
        ("integer", "bigint", "varchar(5)", "MAJOR no no"),
        ("integer", "bigint", "integer", "MAJOR no no"),
        ("string", "VARCHAR2(20 BYTE)", "VARCHAR2(10 BYTE)", "MAJOR no yes"),
        ("string", "VARCHAR2(20 BYTE)", "VARCHAR2(20 CHAR)", "MAJOR no no"),
        ("timestamp", "timestamptz", "timestamp", "MAJOR no no"),
        ("object", "geography", "variant", "MAJOR no no"),
        ("integer", "integer", "bigint", "MINOR yes no"),
        ("integer", "smallint", "bigint", "MINOR yes no"),
        ("string", "char(5)", "char(9)", "MINOR yes no"),
        ("string", "text", "VARCHAR", "PATCH yes yes"),
        ("integer", "int", "INTEGER", "PATCH yes yes"),
    ] {
        let [before, after] =
            [old, new].map(|name| property(&format!("logicalType: {logical}, physicalType: '{name}'")));
        let report = diff(&before, &after);
        assert_eq!(verdict(&report), expected, "{old} to {new}");
        assert_eq!(each(&report["changes"], "rule") == ["undecided"], expected == "MAJOR no no", "{old} to {new}");
    }
    for names in [["bigint", "bigint unsigned"], ["timestamptz", "timestamp_ntz"]] {
        let [before, after] = names.map(|name| property(&format!("physicalType: {name}")));
        assert_eq!(verdict(&diff(&before, &after)), "MAJOR no no", "{names:?}");
    }
    let first = diff(&property("logicalType: integer"), &property("logicalType: integer, physicalType: int"));
    assert_eq!(verdict(&first), "PATCH yes yes");
}

#[test]
fn denying_personal_data_lowers_a_classification() {
    let classed = |word: &str| property(&format!("logicalType: string, classification: {word}"));
    assert_eq!(verdict(&diff(&classed("PII"), &classed("no personal data"))), "MAJOR yes yes");
    assert_eq!(verdict(&diff(&classed("PII"), &classed("non-public personal information"))), "PATCH yes yes");
}

#[test]
fn a_service_level_is_judged_even_where_it_cannot_be_checked() {
    let sla = |entry: &str| format!("{} ; slaProperties: [{{{entry}}}]", property("logicalType: string"));
    let latency = |hours: u8| sla(&format!("property: latency, value: {hours}, unit: h, element: t.p"));
    assert_eq!(verdict(&diff(&latency(4), &latency(2))), "MAJOR no no");
    let availability = |share: &str| sla(&format!("property: availability, value: {share}, unit: percent"));
    assert_eq!(verdict(&diff(&availability("99"), &availability("99.9"))), "MAJOR no yes");
}

#[test]
fn a_server_warns_when_its_readers_would_lose_the_data() {
    let servers = |list: &str| format!("kind: DataContract ; servers: [{list}]");
    let old = "{server: s, type: postgres, host: a, port: 5432, database: d, schema: public}";
    for (new, warns) in [
        (old.replace("host: a", "host: b"), true),
        (String::new(), true),
        (old.replace("server: s", "server: main"), false),
        (old.replace("port", "description: Nightly, port"), false),
        (format!("{old}, {{server: t, type: local, path: t.csv, format: csv}}"), false),
    ] {
        assert_eq!(
            each(&diff(&servers(old), &servers(&new))["warnings"], "rule").contains(&"server-moved"),
            warns,
            "{new}"
        );
    }
}

#[test]
fn retention_warns_unless_it_is_known_to_be_no_shorter() {
    let kept = |value: &str| {
        format!("{} ; slaProperties: [{{property: retention, {value}}}]", property("logicalType: string"))
    };
    for (new, warns) in [
        (kept("value: 90, unit: d"), true),
        (kept("value: as long as needed"), true),
        (property("logicalType: string"), true),
        (kept("value: 12, unit: months"), false),
        (kept("value: P2Y"), false),
    ] {
        let report = diff(&kept("value: 1, unit: y"), &new);
        assert_eq!(each(&report["warnings"], "rule").contains(&"retention-shortened"), warns, "{new}");
    }
}
