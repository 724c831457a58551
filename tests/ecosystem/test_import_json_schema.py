"""An imported JSON Schema fails the rows that Python's jsonschema refuses."""

import json

import jsonschema
import pytest
from generated_rows import assert_agreement, imported, rows

DRAFTS = [jsonschema.Draft7Validator, jsonschema.Draft201909Validator, jsonschema.Draft202012Validator]
SCHEMA = {
    "title": "parcels",
    "type": "object",
    "required": ["id", "size", "address", "sent"],
    "dependentRequired": {"fee": ["code"]},
    "properties": {
        "id": {"$ref": "#/$defs/positive", "maximum": 1000},
        "size": {"enum": ["S", "M", "1"]},
        "fee": {"type": "number", "exclusiveMinimum": 0, "multipleOf": 0.25},
        "code": {"anyOf": [{"type": "string", "pattern": "^[A-Z]+\\d", "maxLength": 4}, {"type": "null"}]},
        "level": {"allOf": [{"$ref": "#/$defs/positive"}, {"not": {"const": 13}}]},
        "sent": {"type": "string", "format": "date-time"},
        "host": {"type": ["string", "null"], "format": "ipv4"},
        "tags": {"type": "array", "items": {"type": "string", "minLength": 2}, "maxItems": 2, "uniqueItems": True},
        "counts": {"type": "object", "additionalProperties": {"type": "integer"}, "propertyNames": {"maxLength": 2}},
        "address": {"type": "object", "required": ["zip"], "properties": {"zip": {"$ref": "#/$defs/positive"}}},
        "open": {"type": "boolean"},
    },
    "$defs": {"positive": {"type": "integer", "minimum": 1}},
}
ABSENT = object()
GOOD = {
    "id": [1, 1000, 2.0],
    "size": ["S", "1"],
    "fee": [0.25, 3, ABSENT],
    "code": ["A1", "AB1é"],
    "level": [12, ABSENT],
    "sent": ["2026-03-01T10:00:00Z", "2026-03-01T10:00:00.5+02:00"],
    "host": ["10.0.0.1", None, ABSENT],
    "tags": [[], ["ab", "éé"], ABSENT],
    "counts": [{}, {"a": 1}, ABSENT],
    "address": [{"zip": 1}, {"zip": 2, "more": "x"}],
    "open": [True, ABSENT],
}
OTHERS = {
    "id": [0, 1001, 1.5, "1", True, None, ABSENT],
    "size": ["s", "", 1, None, ABSENT],
    "fee": [0, 0.3, -1, "1"],
    "code": ["a1", "ABCD1", 1, ABSENT],
    "level": [13, 0],
    "sent": ["2026-02-30T10:00:00Z", "soon", 5, ABSENT],
    "host": ["10.0.0.256", "x"],
    "tags": [["a"], ["ab", "ab"], ["ab", "cd", "ef"], [None], [1], "ab"],
    "counts": [{"a": "1"}, {"abc": 1}, {"a": None}, []],
    "address": [{}, {"zip": 0}, {"zip": None}, [], None, ABSENT],
    "open": ["true", 1],
}


@pytest.mark.parametrize("draft", DRAFTS)
def test_the_same_rows_fail(tmp_path, draft):
    schema = {"$schema": draft.META_SCHEMA["$id"], **SCHEMA}
    if draft is jsonschema.Draft7Validator:
        schema["dependencies"] = schema.pop("dependentRequired")
    (tmp_path / "schema.json").write_text(json.dumps(schema))
    records = [{name: value for name, value in row.items() if value is not ABSENT} for row in rows(GOOD, OTHERS)]
    validator = draft(schema, format_checker=draft.FORMAT_CHECKER)
    assert_agreement(imported(tmp_path / "schema.json"), records, validator.is_valid)
