"""Avro files that fastavro writes."""

import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import fastavro
import pytest
from support import ID, assert_same_rows

ADDRESS = {"type": "record", "name": "address", "fields": [{"name": "zip", "type": ["null", "int"]}]}
DECIMAL = {"logicalType": "decimal", "precision": 9, "scale": 2}
KEY = "0b1e4c1e-6f1a-4c59-9d3b-2f6f6f0c9a11"

# Each column's Avro type, its type in a contract, and a value.
COLUMNS = {
    "small": ("int", "int32", -7),
    "ratio": ("double", "float64", 0.5),
    "single": ("float", "float32", 0.25),
    "paid": ("boolean", "boolean", True),
    "city": ("string", "string", "São Paulo"),
    "blob": ("bytes", "binary", b"\x00\xff"),
    "code": ({"type": "fixed", "name": "code", "size": 2}, "binary", b"ab"),
    "state": ({"type": "enum", "name": "state", "symbols": ["open", "shut"]}, "string", "shut"),
    "key": ({"type": "string", "logicalType": "uuid"}, "string", KEY),
    "price": ({"type": "bytes", **DECIMAL}, "decimal(9,2)", Decimal("-12.50")),
    "cost": ({"type": "fixed", "name": "cost", "size": 4, **DECIMAL}, "decimal(9,2)", Decimal("0.01")),
    "day": ({"type": "int", "logicalType": "date"}, "date", date(2026, 3, 1)),
    "hour": ({"type": "int", "logicalType": "time-millis"}, "time", time(6, 30)),
    "sent": ({"type": "long", "logicalType": "timestamp-millis"}, "timestamp", datetime(2026, 3, 1, 6, tzinfo=UTC)),
    "tags": ({"type": "array", "items": "string"}, "list", ["a", "b"]),
    "address": (ADDRESS, "struct", {"zip": 1}),
    "billing": ("address", "struct", {"zip": None}),
    "labels": ({"type": "map", "values": "long"}, "map", {"k": 1}),
}


def write(path, types, rows, **options):
    fields = [{"name": name, "type": kind} for name, kind in types.items()]
    with path.open("wb") as file:
        fastavro.writer(file, {"type": "record", "name": "row", "fields": fields}, rows, **options)
    return path


@pytest.mark.parametrize("null_first", [True, False])
def test_every_type_meets_its_contract_and_keeps_its_value(cli, tmp_path, null_first):
    types = {name: ["null", kind] if null_first else [kind, "null"] for name, (kind, _, _) in COLUMNS.items()}
    row, nulls = {name: value for name, (_, _, value) in COLUMNS.items()}, dict.fromkeys(COLUMNS)
    file = write(tmp_path / "d.avro", types, [{**row, "key": uuid.UUID(KEY)}, nulls])
    assert cli.validate([{"name": name, "type": kind} for name, (_, kind, _) in COLUMNS.items()], file)["rows"] == 2
    assert_same_rows(cli.rows(COLUMNS, file), [{**row, "labels": [("k", 1)]}, nulls])


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"])
def test_a_failure_in_a_late_block_has_its_row_number(cli, tmp_path, codec):
    rows = ({"id": -1 if number == 39_000 else number} for number in range(40_000))
    report = cli.validate([ID], write(tmp_path / "d.avro", {"id": "long"}, rows, codec=codec), code=1)
    assert (report["rows"], [case["index"] for case in report["failure_cases"]]) == (40_000, [39_000])


def test_a_file_that_is_cut_short_is_refused(cli, tmp_path):
    file = write(tmp_path / "d.avro", {"id": "long"}, [{"id": number} for number in range(1000)])
    whole = file.read_bytes()
    for length in [3, 30, len(whole) // 2, len(whole) - 1]:
        file.write_bytes(whole[:length])
        assert "d.avro" in cli.refusal(file)


def test_a_file_without_rows_still_has_its_types(cli, tmp_path):
    assert cli.validate([ID], write(tmp_path / "d.avro", {"id": "long"}, []))["rows"] == 0
    assert cli.validate([ID], write(tmp_path / "d.avro", {"id": "string"}, []), code=1)["failure_count"] == 1


def test_a_union_of_several_types_is_text_and_its_null_is_null(cli, tmp_path):
    rows = [{"only": 1, "n": 1}, {"only": 2, "n": "x"}, {"only": 3, "n": None}]
    file = write(tmp_path / "d.avro", {"only": ["long"], "n": ["null", "long", "string"]}, rows)
    columns = [{"name": "only", "type": "int64"}, {"name": "n", "type": "int64", "nullable": False}]
    assert [case["column"] for case in cli.validate(columns, file, code=1)["failure_cases"]] == ["n"]
    cases = cli.validate(columns, file, "--coerce", code=1)["failure_cases"]
    assert [(case["index"], case["failure_case"]) for case in cases] == [(1, "x"), (2, None)]


def test_a_recursive_schema_is_refused(cli, tmp_path):
    file = write(tmp_path / "d.avro", {"id": "long", "next": ["null", "row"]}, [{"id": 1, "next": None}])
    assert "does not contain itself" in cli.refusal(file)
