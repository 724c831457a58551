//! JSON Schema.

use super::support::{Imported, import, run};

/// A schema whose one property, `x`, is required.
fn property(schema: &str, top: &str) -> Imported {
    import("t.json", &format!(r#"{{{top} "type": "object", "required": ["x"], "properties": {{"x": {schema}}}}}"#), &[])
}

#[test]
fn keywords_become_keys() {
    let cases = [
        (
            r#"{"type": "integer", "exclusiveMinimum": 0, "multipleOf": 2}"#,
            "type: int64, exclusive_minimum: 0, multiple_of: 2",
        ),
        (
            r#"{"type": "string", "format": "email", "maxLength": 9, "minimum": 1}"#,
            "type: string, format: email, max_length: 9",
        ),
        (r#"{"type": "string", "format": "date-time", "title": "When"}"#, "type: timestamp, description: When"),
        (r#"{"enum": [1, 2.5]}"#, "type: number, allowed_values: [1, 2.5]"),
        (
            r#"{"type": "string", "enum": ["1", 2], "not": {"const": "x"}}"#,
            "type: string, allowed_values: ['1'], forbidden_values: [x]",
        ),
        (r#"{"oneOf": [{"const": "a"}, {"const": "b"}]}"#, "type: string, allowed_values: [a, b]"),
        (
            r#"{"allOf": [{"type": "number", "maximum": 9}, {"type": "integer", "maximum": 5}]}"#,
            "type: int64, maximum: 5",
        ),
        (
            r#"{"type": "array", "minItems": 1, "items": {"type": ["boolean", "null"]}}"#,
            "type: list, min_items: 1, items: {type: boolean}",
        ),
    ];
    for (schema, keys) in cases {
        property(schema, "").has_column("x", &format!("nullable: false, {keys}")).leaves_out_nothing();
    }
}

#[test]
fn a_nullable_union_is_one_nullable_type() {
    let definitions = r#""$defs": {"a b": {"$anchor": "short", "type": "string", "maxLength": 2}},"#;
    for schema in [
        r#"{"type": ["string", "null"], "maxLength": 2}"#,
        r##"{"anyOf": [{"$ref": "#/$defs/a%20b"}, {"type": "null"}]}"##,
        r##"{"oneOf": [{"type": "null"}, {"$ref": "#short"}]}"##,
    ] {
        property(schema, definitions).has_column("x", "type: string, optional: false, max_length: 2");
    }
}

#[test]
fn what_stands_beside_a_reference_counts_only_after_draft_7() {
    let schema = r##"{"$ref": "#/definitions/n", "minimum": 1}"##;
    let top = |draft: &str| {
        format!(r#""$schema": "http://json-schema.org/{draft}/schema", "definitions": {{"n": {{"type": "integer"}}}},"#)
    };
    property(schema, &top("draft-07")).has_column("x", "type: int64, nullable: false").leaves_out("`minimum`");
    property(schema, &top("draft/2019-09")).has_column("x", "type: int64, nullable: false, minimum: 1");
}

#[test]
fn recursion_is_cut_and_nothing_is_fetched() {
    let tree = r##""$defs": {"tree": {"type": "object", "properties": {"next": {"$ref": "#/$defs/tree"}}}},"##;
    property(r##"{"$ref": "#/$defs/tree"}"##, tree)
        .has_column("x", "type: struct, nullable: false, fields: [{name: next, type: struct}]")
        .leaves_out("recursive");
    property(
        r##"{"$ref": "#/$defs/a"}"##,
        r##""$defs": {"a": {"anyOf": [{"$ref": "#/$defs/a"}, {"type": "null"}]}},"##,
    )
    .leaves_out("recursive");
    property(r#"{"$ref": "https://example.invalid/x.json"}"#, "").leaves_out("example.invalid");
    run("t.json", "{\"type\": \"object\", \"properties\":\n{\"x\": {\"$ref\": \"#/nowhere\"}}}", &[])
        .exits(2)
        .says("t.json:2");
}

#[test]
fn what_has_no_counterpart_is_named() {
    property(r#"{"type": "string", "pattern": "^(?!a)", "default": "b"}"#, r#""if": {"required": ["x"]},"#)
        .has_column("x", "type: string, nullable: false")
        .leaves_out("look-around")
        .leaves_out("the default `b`")
        .leaves_out("`if:");
    property(r#"{"type": ["string", "integer"]}"#, "")
        .has_column("x", "type: any, nullable: false")
        .leaves_out("choice");
}

#[test]
fn an_array_of_closed_objects_is_a_strict_table() {
    let rows = r#"{"type": "array", "minItems": 1, "items": {"type": "object", "additionalProperties": false,
        "dependentRequired": {"a": ["b"]}, "properties": {"a": {"type": "integer"}, "b": {}}}}"#;
    import("rows.schema.json", rows, &[])
        .has("dataset", "rows")
        .has("strict", "true")
        .has("sla", "row_count: {min: 1}")
        .has("quality_checks", "[{name: a_needs_b, expr: a IS NULL OR b IS NOT NULL}]")
        .leaves_out("`a` may be absent but not null");
}
