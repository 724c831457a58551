//! Avro schemas.

use super::support::{Imported, import, run};

fn record(fields: &str) -> Imported {
    let schema = format!(r#"{{"type": "record", "name": "shop.Sale", "doc": "One sale", "fields": [{fields}]}}"#);
    import("s.avsc", &schema, &[])
}

#[test]
fn types_and_logical_types_become_columns() {
    let cases = [
        (r#""int""#, "type: int32"),
        (r#"{"type": "int", "logicalType": "date"}"#, "type: date"),
        (r#"{"type": "long", "logicalType": "local-timestamp-micros"}"#, "type: timestamp"),
        (r#"{"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}"#, "type: 'decimal(9,2)'"),
        (r#"{"type": "string", "logicalType": "uuid"}"#, "type: string, format: uuid"),
        (r#"{"type": "fixed", "name": "Hash", "size": 4}"#, "type: binary, min_length: 4, max_length: 4"),
        (r#"{"type": "array", "items": ["null", "float"]}"#, "type: list, items: {type: float32}"),
        (r#"["int", "double"]"#, "type: number"),
    ];
    for (ty, keys) in cases {
        let imported = record(&format!(r#"{{"name": "x", "type": {ty}}}"#));
        imported.has_column("x", &format!("nullable: false, {keys}")).leaves_out_nothing();
    }
}

#[test]
fn names_defaults_aliases_and_docs_are_kept() {
    let fields = r#"{"name": "a", "type": {"type": "enum", "name": "Size", "symbols": ["S"]}, "default": "S"},
        {"name": "b", "type": ["null", "shop.Size"], "default": null, "aliases": ["old"], "doc": "Second"}"#;
    record(fields)
        .has("dataset", "Sale")
        .has("namespace", "shop")
        .has("description", "One sale")
        .has_column("a", "type: string, nullable: false, default: S, allowed_values: [S]")
        .has_column("b", "type: string, allowed_values: [S], description: Second, renamed_from: [old]");
}

#[test]
fn recursion_unions_and_unknown_types_are_named() {
    let fields = r#"{"name": "next", "type": ["null", "Sale"]}, {"name": "u", "type": ["string", "long"]},
        {"name": "far", "type": "other.Thing"}, {"name": "d", "type": {"type": "string", "logicalType": "date"}}"#;
    record(fields)
        .has_column("next", "type: struct")
        .leaves_out("recursive")
        .leaves_out("union of string, long")
        .leaves_out("other.Thing")
        .leaves_out("logical type `date`");
    run("s.avsc", "{\"type\": \"record\", \"name\": \"t\", \"fields\": [\n{\"name\": \"a\"}]}", &[])
        .exits(2)
        .says("s.avsc:2");
}

#[test]
fn a_record_that_another_holds_is_a_table_only_when_asked_for() {
    let schema = r#"[{"type": "record", "name": "Part", "fields": [{"name": "a", "type": "int"}]},
        {"type": "record", "name": "Whole", "fields": [{"name": "part", "type": "Part"}]}]"#;
    import("s.avsc", schema, &[]).has("dataset", "Whole");
    import("s.avsc", schema, &["--table", "Part"]).has_column("a", "type: int32, nullable: false");
}
